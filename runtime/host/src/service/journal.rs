//! Watches decisions: counts them, asks the shadow policies, and writes the decision log.
//! Those two have threads of their own, so no decision waits for a shadow rule.

use std::collections::BTreeMap;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use belay_engine::{DecisionObserver, Doc, Policies, Stage, Verdict};
use serde::Serialize;

use super::Log;
use super::decision_log::{Decision, DecisionLog};
use crate::Error;

const SHADOW_QUEUE: usize = 4096;
/// A rule's name may be worked out from its input, and the counts must not grow with that.
const MOST_RULES: usize = 200;

/// Since the process started.
#[derive(Clone, Default, Serialize, schemars::JsonSchema)]
pub struct Counts {
    /// By stage, then by verdict.
    pub decisions: BTreeMap<&'static str, BTreeMap<&'static str, u64>>,
    /// By rule.
    pub denials: BTreeMap<String, u64>,
    pub shadow_decisions: u64,
    /// The decisions that the shadow was too slow to be asked about.
    pub shadow_skipped: u64,
    /// By what would change, as in `refund: allow -> deny (limit)`.
    pub shadow_differences: BTreeMap<String, u64>,
}

fn add(counts: &mut BTreeMap<String, u64>, name: &str) -> u64 {
    let name = if counts.len() < MOST_RULES || counts.contains_key(name) { name } else { "(others)" };
    let count = counts.entry(name.into()).or_default();
    *count += 1;
    *count
}

#[derive(Clone, Default)]
struct Tally(Arc<Mutex<Counts>>);

impl Tally {
    fn lock(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Journal {
    tally: Tally,
    pub(super) file: Option<DecisionLog>,
    shadow: SyncSender<(Decision, Vec<Policies>)>,
}

impl Journal {
    pub(super) fn new(file: Option<DecisionLog>, log: Log) -> Result<Self, Error> {
        let ((shadow, queue), tally) = (sync_channel::<(Decision, Vec<Policies>)>(SHADOW_QUEUE), Tally::default());
        let (counts, own_file) = (tally.clone(), file.clone());
        let work = move || {
            queue
                .into_iter()
                .for_each(|(decision, shadows)| compare(decision, &shadows, &counts, own_file.as_ref(), &log))
        };
        let thread = std::thread::Builder::new().name("shadow".into()).stack_size(16 << 20).spawn(work);
        thread.map_err(|error| Error::Config(format!("cannot start a thread: {error}")))?;
        Ok(Self { tally, file, shadow })
    }

    pub(super) fn counts(&self) -> Counts {
        self.tally.lock().clone()
    }
}

impl DecisionObserver for Journal {
    fn wants_whole_input(&self) -> bool {
        self.file.is_some()
    }

    fn saw(&self, stage: Stage, input: &Doc, verdict: &Verdict, policies: &[&Policies]) {
        let mut counts = self.tally.lock();
        *counts.decisions.entry(stage.name()).or_default().entry(verdict.ruling().name()).or_default() += 1;
        verdict.deny.iter().for_each(|finding| _ = add(&mut counts.denials, &belay_ir::text::clip(&finding.rule, 80)));
        drop(counts);
        let shadows: Vec<Policies> = policies.iter().filter_map(|each| each.shadow().cloned()).collect();
        let Some(first) = policies.first().filter(|_| self.file.is_some() || !shadows.is_empty()) else { return };
        let decision = Decision::new(stage, input.clone(), verdict.clone(), first.revision().clone());
        self.file.iter().for_each(|file| file.write(decision.clone()));
        if !shadows.is_empty() && self.shadow.try_send((decision, shadows)).is_err() {
            self.tally.lock().shadow_skipped += 1;
        }
    }
}

fn compare(real: Decision, shadows: &[Policies], tally: &Tally, file: Option<&DecisionLog>, log: &Log) {
    let verdict: Verdict = shadows.iter().map(|shadow| shadow.decide(real.stage, &real.input)).collect();
    let differs = (verdict.ruling(), verdict.rules()) != (real.verdict.ruling(), real.verdict.rules());
    tally.lock().shadow_decisions += 1;
    if differs {
        let rules = belay_ir::text::list(verdict.rules().symmetric_difference(&real.verdict.rules()), 4);
        let about = real.input.action_name().unwrap_or(real.stage.name());
        let change = format!(
            "{about}: {} -> {} ({})",
            real.verdict.ruling().name(),
            verdict.ruling().name(),
            belay_ir::text::clip(&rules, 160)
        );
        if add(&mut tally.lock().shadow_differences, &change) == 1 {
            log(false, &format!("the shadow differs on {change}"));
        }
    }
    if let Some((file, shadow)) = file.zip(shadows.first()) {
        file.write(Decision {
            shadow_of: Some((real.id, differs)),
            ..Decision::new(real.stage, real.input, verdict, shadow.revision().clone())
        });
    }
}
