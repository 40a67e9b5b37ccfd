//! The input document of a decision. Only what the policies read is built, and only what changed
//! since the last decision is converted again.

use belay_ir::{Action, Value};
use belay_policy::{Doc, Finding, Offers, Policies, Stage, Verdict};

use crate::state::State;
use crate::state::calls::Phase;

pub(crate) struct Documents {
    inputs: Doc,
    facts: Doc,
    trust: Doc,
    history: Doc,
    /// How many calls `history` holds, or `None` before the first decision.
    synced: Option<usize>,
}

impl Default for Documents {
    fn default() -> Self {
        Self {
            inputs: Doc::object([]),
            facts: Doc::object([]),
            trust: Doc::object([]),
            history: Doc::list([]),
            synced: None,
        }
    }
}

/// Is shown each decision, and can change none.
pub trait DecisionObserver: Sync {
    /// Whether it wants the facts and the principal too, where no rule reads them.
    fn wants_whole_input(&self) -> bool;

    /// `policies` are those that decided, the top agent's first.
    fn saw(&self, stage: Stage, input: &Doc, verdict: &Verdict, policies: &[&Policies]);
}

/// The policies that bind one agent: its own, and those of every agent above it.
#[derive(Clone)]
pub(crate) struct Rulebook<'a>(pub(crate) Vec<&'a Policies>, pub(crate) Option<&'a dyn DecisionObserver>);

impl Rulebook<'_> {
    pub(crate) fn reads(&self, part: &str) -> bool {
        self.0.iter().any(|policies| policies.reads(part))
    }

    fn shadows(&self) -> impl Iterator<Item = &Policies> {
        self.0.iter().filter_map(|policies| policies.shadow())
    }

    /// Whether a part of the input is built. Unlike `reads`, it changes nothing in a run.
    fn builds(&self, part: &str) -> bool {
        self.reads(part)
            || self.shadows().any(|shadow| shadow.reads(part))
            || (part != "history" && self.1.is_some_and(DecisionObserver::wants_whole_input))
    }

    pub(crate) fn covers(&self, stage: Stage) -> bool {
        self.0.iter().copied().chain(self.shadows()).any(|policies| policies.covers(stage))
    }

    pub(crate) fn revision(&self) -> belay_ir::Name {
        let mut all: Vec<&str> = self.0.iter().map(|policies| &**policies.revision()).collect();
        all.dedup();
        all.join("+").into()
    }

    /// `base` is from [`State::gate_input`], and `parts` are what the stage adds.
    pub(crate) fn decide(&self, stage: Stage, base: &Doc, parts: &[(&str, Doc)]) -> Verdict {
        let mut verdict = Verdict::default();
        if self.covers(stage) {
            let mut input = base.clone();
            parts.iter().for_each(|(name, part)| input.set(None, name, Some(part.clone())));
            self.0.iter().for_each(|policies| verdict.merge(policies.decide(stage, &input)));
            self.1.iter().for_each(|witness| witness.saw(stage, &input, &verdict, &self.0));
        }
        verdict
    }

    /// What `offer` denies, by the position of the action. `offers` must have been reviewed for `base`.
    pub(crate) fn objections(&self, base: &Doc, offers: &mut Offers, position: usize, action: &Action) -> Vec<Finding> {
        let Some(verdict) = offers.get(position) else {
            let verdict = self.decide(Stage::Offer, base, &[("action", action_doc(action))]);
            offers.keep(position, &action.name, base, &verdict);
            return verdict.deny;
        };
        if let Some(witness) = self.1 {
            let mut input = base.clone();
            input.set(None, "action", Some(action_doc(action)));
            witness.saw(Stage::Offer, &input, verdict, &self.0);
        }
        verdict.deny.clone()
    }

    /// `offer`, then `call`.
    pub(crate) fn decide_call(&self, state: &mut State, action: &Action, args: &Value) -> Verdict {
        let about = action_doc(action);
        let bare = Doc::object([("action", about.clone())]);
        let is_unread = self.shadows().next().is_none()
            && !self.1.is_some_and(DecisionObserver::wants_whole_input)
            && self.0.iter().all(|each| each.is_silent(Stage::Offer, &bare) && each.is_silent(Stage::Call, &bare));
        let (base, parts) = match is_unread {
            true => (bare, Vec::new()),
            false => (state.gate_input(self), vec![("action", about), ("args", args.into())]),
        };
        let mut verdict = self.decide(Stage::Offer, &base, parts.get(..1).unwrap_or_default());
        verdict.merge(self.decide(Stage::Call, &base, &parts));
        verdict
    }
}

pub(crate) fn action_doc(action: &Action) -> Doc {
    Doc::object([
        ("name", (&*action.name).into()),
        ("effect", action.effect.name().into()),
        ("tags", Doc::list(action.tags.iter().map(|tag| (&**tag).into()))),
    ])
}

impl State {
    /// What every stage gets.
    pub(crate) fn gate_input(&mut self, rules: &Rulebook) -> Doc {
        let mut input = Doc::object([("now_ns", self.now.0.into())]);
        if ["inputs", "facts", "trust", "history"].iter().any(|part| rules.builds(part)) {
            self.sync(rules.builds("history"));
        }
        let mut add = |name, part: &dyn Fn() -> Doc| input.set(None, name, rules.builds(name).then(part));
        add("agent", &|| Doc::object([("name", (&*self.agent().name).into())]));
        add("run", &|| {
            Doc::object([
                ("id", (&*self.run).into()),
                ("round", i128::from(self.round.number).into()),
                ("usage", self.usage_doc()),
            ])
        });
        add("now", &|| self.now.to_string().as_str().into());
        add("principal", &|| (&self.principal).into());
        add("inputs", &|| self.documents.inputs.clone());
        add("facts", &|| self.documents.facts.clone());
        add("trust", &|| self.documents.trust.clone());
        add("history", &|| self.documents.history.clone());
        input
    }

    fn usage_doc(&self) -> Doc {
        (&Value::from_json(&serde_json::json!(self.usage()))).into()
    }

    fn sync(&mut self, with_history: bool) {
        let (documents, agent) = (&mut self.documents, self.catalog.agent());
        if documents.synced.is_none() {
            for name in agent.facts.keys().filter(|name| agent.is_keyed(name)) {
                documents.facts.set(None, name, Some(Doc::object([])));
                documents.trust.set(None, name, Some(Doc::object([])));
            }
        }
        for fact in std::mem::take(&mut self.facts.unsynced) {
            let (under, key) = fact.key.as_ref().map_or((None, &fact.name), |key| (Some(&*fact.name), key));
            // A null would compare as less than any number, so an optional value that is null is left out.
            let value = self.facts.value(&fact).filter(|value| *value != Value::Null).map(|value| Doc::from(&value));
            if agent.facts.contains_key(&fact.name) {
                documents.facts.set(under, key, value);
                documents.trust.set(under, key, self.facts.get(&fact).map(|entry| entry.trust().name().into()));
            } else {
                documents.inputs.set(under, key, value);
            }
        }
        let synced = documents.synced.get_or_insert(0);
        for call in self.history[*synced..].iter().filter(|_| with_history).map(|id| &self.calls[*id]) {
            let ok = !matches!(call.phase, Phase::Failed(_));
            documents.history.push(Doc::object([
                ("action", (&*call.proposal.action).into()),
                ("args", (&call.args).into()),
                ("ok", ok.into()),
                ("at_ns", call.sent_at.0.into()),
            ]));
            *synced += 1;
        }
    }
}
