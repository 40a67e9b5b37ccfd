//! The policies that bind one agent: its own, and those of every agent above it.

use belay_ir::Name;
use belay_policy::{Doc, Policies, Stage, Total, Verdict};

use crate::journal::context::DecisionObserver;

#[derive(Clone)]
pub(crate) struct Rulebook<'a> {
    pub(crate) policies: Vec<&'a Policies>,
    pub(crate) observer: Option<&'a dyn DecisionObserver>,
}

impl Rulebook<'_> {
    /// Whether a rule that binds reads this part of the input.
    pub(crate) fn reads(&self, part: &str) -> bool {
        self.policies.iter().any(|policies| policies.reads(part))
    }

    fn shadows(&self) -> impl Iterator<Item = &Policies> {
        self.policies.iter().filter_map(|policies| policies.shadow())
    }

    fn is_observed_whole(&self) -> bool {
        self.observer.is_some_and(DecisionObserver::wants_whole_input)
    }

    /// Whether a part of the input is built. Unlike `reads`, it changes nothing in a run.
    pub(crate) fn builds(&self, part: &str) -> bool {
        self.is_read_by_any(part) || (part != "history" && self.is_observed_whole())
    }

    /// By a rule that binds, or by one on trial.
    pub(crate) fn is_read_by_any(&self, part: &str) -> bool {
        self.reads(part) || self.shadows().any(|shadow| shadow.reads(part))
    }

    /// Those that the rules want in their input.
    pub(crate) fn totals(&self) -> impl Iterator<Item = &Total> {
        self.policies.iter().copied().chain(self.shadows()).flat_map(Policies::totals)
    }

    pub(crate) fn covers(&self, stage: Stage) -> bool {
        self.policies.iter().copied().chain(self.shadows()).any(|policies| policies.covers(stage))
    }

    /// Whether nobody needs more of the input than its action, since no rule speaks of calls to that.
    pub(crate) fn ignores_calls(&self, action_alone: &Doc) -> bool {
        let is_silent =
            |each: &&Policies| each.is_silent(Stage::Offer, action_alone) && each.is_silent(Stage::Call, action_alone);
        self.shadows().next().is_none() && !self.is_observed_whole() && self.policies.iter().all(is_silent)
    }

    pub(crate) fn revision(&self) -> Name {
        let mut all: Vec<&str> = self.policies.iter().map(|policies| &**policies.revision()).collect();
        all.dedup();
        all.join("+").into()
    }

    /// `base` is what every stage gets, and `parts` are what this one adds.
    pub(crate) fn decide(&self, stage: Stage, base: &Doc, parts: &[(&str, Doc)]) -> Verdict {
        if !self.covers(stage) {
            return Verdict::default();
        }
        let input = with_parts(base, parts);
        let verdict = self.policies.iter().map(|policies| policies.decide(stage, &input)).collect();
        self.show(stage, &input, &verdict);
        verdict
    }

    pub(crate) fn show(&self, stage: Stage, input: &Doc, verdict: &Verdict) {
        if let Some(observer) = self.observer {
            observer.saw(stage, input, verdict, &self.policies);
        }
    }
}

pub(crate) fn with_parts(base: &Doc, parts: &[(&str, Doc)]) -> Doc {
    let mut input = base.clone();
    for (name, part) in parts {
        input.set(None, name, Some(part.clone()));
    }
    input
}
