//! Watches decisions: counts them, asks the shadow policies, and writes the decision log.
//! Those two have threads of their own, so no decision waits for a shadow rule.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use belay_engine::{DecisionObserver, Doc, Policies, Ruled, Stage, Verdict};
use belay_ir::text;
use belay_runtime::Error;
use belay_runtime::internal::now;
use serde::Serialize;

use super::decision_log::{Decision, DecisionLog, ShadowOf, spawn};
use crate::metrics::Metrics;
use crate::reload::Live;

const SHADOW_QUEUE: usize = 4096;
/// A rule's name may be worked out from its input, and the counts must not grow with that.
const MOST_RULES: usize = 200;

/// Since the process started.
#[derive(Clone, Default, Serialize, schemars::JsonSchema)]
pub(crate) struct Counts {
    /// By stage, then by verdict.
    decisions: BTreeMap<&'static str, BTreeMap<&'static str, u64>>,
    /// By action, then by verdict. A call counts once as `allow` or `deny`, and before that as `ask` if it waited.
    calls: BTreeMap<String, BTreeMap<&'static str, u64>>,
    /// By rule or constraint: the calls that it refused, and its denials at the other stages.
    denials: BTreeMap<String, u64>,
    /// The shadow's revision that the counts below are of. They start again with each.
    shadow_revision: Option<String>,
    shadow_decisions: u64,
    /// The decisions that the shadow was too slow to be asked about.
    shadow_skipped: u64,
    /// By what would change, as in `refund: allow -> deny (limit)`.
    shadow_differences: BTreeMap<String, u64>,
}

impl Counts {
    fn turn_to_shadow(&mut self, revision: Option<&str>) {
        if self.shadow_revision.as_deref() != revision {
            self.shadow_revision = revision.map(str::to_owned);
            (self.shadow_decisions, self.shadow_skipped) = (0, 0);
            self.shadow_differences.clear();
        }
    }

    /// A rule may be named by its message, which may quote another's call or a hidden value.
    pub(crate) fn without_rules(self) -> Self {
        Self { calls: BTreeMap::new(), denials: BTreeMap::new(), shadow_differences: BTreeMap::new(), ..self }
    }
}

/// Gives the new count.
fn add(counts: &mut BTreeMap<String, u64>, name: &str) -> u64 {
    let name = if counts.len() < MOST_RULES || counts.contains_key(name) { name } else { "(others)" };
    let count = counts.entry(name.into()).or_default();
    *count += 1;
    *count
}

#[derive(Clone)]
struct Tally {
    counts: Arc<Mutex<Counts>>,
    metrics: Arc<Metrics>,
}

impl Tally {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn count(&self, stage: Stage, verdict: &Verdict) {
        let ruling = verdict.ruling().name();
        self.metrics.decisions.get_or_create(&[("stage", stage.name()), ("verdict", ruling)]).inc();
        let mut counts = self.counts();
        *counts.decisions.entry(stage.name()).or_default().entry(ruling).or_default() += 1;
        // One call may be put to these two stages many times, so it is counted when it is settled.
        for finding in verdict.deny.iter().filter(|_| !matches!(stage, Stage::Offer | Stage::Call)) {
            add(&mut counts.denials, &text::clip(&finding.rule, 80));
        }
    }

    fn count_difference(&self, real: &Decision, shadow: &Verdict) {
        let about = real.input.action_name().unwrap_or(real.stage.name());
        let change = format!("{about}: {} -> {}", real.verdict.ruling().name(), shadow.ruling().name());
        let rules = text::list(shadow.rules().symmetric_difference(&real.verdict.rules()), 4);
        self.metrics.shadow_differences.inc();
        // The rules' names may quote a hidden value, and the server's log has more readers than admins.
        if add(&mut self.counts().shadow_differences, &format!("{change} ({})", text::clip(&rules, 160))) == 1 {
            tracing::info!("the shadow differs on {change}; /v1/policy names the rules");
        }
    }
}

pub(crate) struct Journal {
    live: Arc<Live>,
    tally: Tally,
    pub(super) file: Option<DecisionLog>,
    shadow: SyncSender<Decision>,
}

impl Journal {
    pub(super) fn new(file: Option<DecisionLog>, live: Arc<Live>, metrics: Arc<Metrics>) -> Result<Self, Error> {
        let (shadow, queue) = sync_channel(SHADOW_QUEUE);
        let journal = Self { live, tally: Tally { counts: Arc::default(), metrics }, file, shadow };
        let (tally, file) = (journal.tally.clone(), journal.file.clone());
        spawn("shadow", move || {
            for real in queue {
                let decision = ask_shadow(real, &tally);
                if let Some(file) = &file {
                    file.write(decision);
                }
            }
        })?;
        Ok(journal)
    }

    pub(super) fn counts(&self) -> Counts {
        let (status, mut counts) = (self.live.status(), self.tally.counts().clone());
        counts.turn_to_shadow(status.shadow_revision());
        counts
    }
}

impl DecisionObserver for Journal {
    fn wants_whole_input(&self) -> bool {
        self.file.is_some()
    }

    fn ruled(&self, call: &Ruled) {
        let mut counts = self.tally.counts();
        // A model may name any action.
        let is_listed = counts.calls.len() < MOST_RULES || counts.calls.contains_key(&*call.action);
        let action = if is_listed { text::clip(&call.action, 80) } else { "(others)".into() };
        *counts.calls.entry(action).or_default().entry(call.ruling.name()).or_default() += 1;
        for rule in BTreeSet::from_iter(&call.rules) {
            add(&mut counts.denials, &text::clip(rule, 80));
        }
    }

    fn saw(&self, stage: Stage, input: &Doc, verdict: &Verdict, policies: &[&Policies]) {
        self.tally.count(stage, verdict);
        let has_shadow = policies.iter().any(|each| each.shadow().is_some());
        let Some(first) = policies.first().filter(|_| self.file.is_some() || has_shadow) else { return };
        let decision = Decision {
            id: fastrand::u128(..),
            at: now(),
            stage,
            input: input.clone(),
            verdict: verdict.clone(),
            revision: first.revision().clone(),
            policies: policies.iter().copied().cloned().collect(),
            settings: self.live.settings(),
            shadow_of: None,
        };
        if let Some(file) = &self.file {
            file.write(decision.clone());
        }
        if has_shadow && self.shadow.try_send(decision).is_err() {
            self.tally.counts().shadow_skipped += 1;
            self.tally.metrics.shadow_skipped.inc();
        }
    }
}

/// Gives the shadow's own decision.
fn ask_shadow(mut real: Decision, tally: &Tally) -> Decision {
    let shadows: Vec<Policies> = real.policies.iter().filter_map(|each| each.shadow().cloned()).collect();
    let verdict: Verdict = shadows.iter().map(|shadow| shadow.decide(real.stage, &real.input)).collect();
    let differs = verdict.ruling() != real.verdict.ruling() || verdict.rules() != real.verdict.rules();
    let revision = shadows.first().map_or(&real.revision, Policies::revision).clone();
    tally.counts().turn_to_shadow(Some(&revision));
    tally.counts().shadow_decisions += 1;
    if differs {
        tally.count_difference(&real, &verdict);
    }
    // What the enforced policies keep out of the log stays out of the shadow's entry too.
    real.policies.extend(shadows);
    let shadow_of = Some(ShadowOf { id: real.id, differs });
    Decision { id: fastrand::u128(..), at: now(), verdict, revision, shadow_of, ..real }
}
