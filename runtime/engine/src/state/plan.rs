//! The plan with its checkpoints, and the corrections that have been made or are under way.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use belay_ir::{FactRef, Name, Reach};

use crate::log::{Alarm, CallId, Cause, Experience, PlanSpec, Remedy, StepSpec};
use crate::state::facts::Seen;

#[derive(Default)]
pub(crate) struct PlanState {
    pub(crate) experience: Experience,
    /// Whether it is settled which plan, if any, the run follows.
    pub(crate) is_settled: bool,
    pub(crate) current: Option<PlanSpec>,
    /// The gap that the first plan was made for.
    pub(crate) made_for: Option<String>,
    pub(crate) draft: Option<Draft>,
    pub(crate) rejections: u32,
    /// The last rejected draft, and what was wrong with it.
    pub(crate) rejected: Option<PlanSpec>,
    pub(crate) issues: Vec<String>,
    /// The shapes of plans that failed, and the templates that are out.
    pub(crate) failed: BTreeSet<String>,
    pub(crate) skipped: BTreeSet<usize>,
    /// The last round that a model supervised, and how often it has found the run on track.
    pub(crate) supervised: u32,
    pub(crate) times_on_track: u32,
    /// The checkpoints that have come due, and those that have passed.
    pub(crate) armed: BTreeSet<Name>,
    pub(crate) passed: BTreeMap<Name, Passed>,
    /// The last round at which each `every` checkpoint came due.
    pub(crate) due_at: BTreeMap<Name, u32>,
}

pub(crate) struct Draft {
    pub(crate) plan: PlanSpec,
    pub(crate) verified: bool,
    /// Names it in a request for review.
    pub(crate) id: usize,
}

pub(crate) struct Passed {
    /// The number of calls before it.
    pub(crate) calls: usize,
    pub(crate) seen: Seen,
    pub(crate) writes: u32,
    pub(crate) refutations: u32,
}

impl PlanState {
    pub(crate) fn steps(&self) -> &[StepSpec] {
        self.current.as_ref().map_or(&[], |plan| &plan.steps)
    }

    /// These steps and all that wait for them.
    pub(crate) fn steps_from<'a>(&'a self, first: impl IntoIterator<Item = &'a Name>) -> BTreeSet<&'a Name> {
        steps_from(self.steps(), first)
    }
}

pub(crate) fn steps_from<'a>(steps: &'a [StepSpec], first: impl IntoIterator<Item = &'a Name>) -> BTreeSet<&'a Name> {
    let mut found: BTreeSet<&Name> = first.into_iter().collect();
    for step in steps {
        if step.after.iter().any(|earlier| found.contains(earlier)) {
            found.insert(&step.name);
        }
    }
    found
}

#[derive(Default)]
pub(crate) struct RecoveryState {
    /// Events that fired once. Those that are a standing condition are found afresh each round.
    pub(crate) pending: Vec<Alarm>,
    /// How often each rung was used, by an alarm's signature.
    pub(crate) used: BTreeMap<(String, usize), u32>,
    /// This round has had its correction.
    pub(crate) has_corrected: bool,
    pub(crate) corrections: Vec<Made>,
    pub(crate) replanning: Option<Replanning>,
    pub(crate) trial: Option<Trial>,
    /// Counts facts found wrong, after which passed checkpoints are checked again.
    pub(crate) refutations: u32,
    /// A value that a rollback went back to collect, and all that any has gone back for.
    pub(crate) wanted: Option<Cause>,
    pub(crate) sought: BTreeSet<FactRef>,
    /// Calls that were read again, and those second readings.
    pub(crate) reread: BTreeSet<CallId>,
    /// Writes to undo, in order, and the call whose facts go once that is done.
    pub(crate) undo: VecDeque<CallId>,
    pub(crate) retracting: Option<CallId>,
    pub(crate) undo_failed: Option<String>,
    /// Undone writes whose remembered facts have yet to be put back.
    pub(crate) to_restore: BTreeSet<CallId>,
    /// Calls that a corrected fact let through, and that have yet to be reviewed.
    pub(crate) reads_to_review: BTreeSet<CallId>,
    pub(crate) writes_to_review: BTreeSet<CallId>,
    /// Writes that would now go otherwise, and that nothing can undo.
    pub(crate) standing: BTreeSet<CallId>,
}

/// A correction that was made.
pub(crate) struct Made {
    pub(crate) round: u32,
    pub(crate) alarm: Alarm,
    pub(crate) remedy: Remedy,
    /// For a reading that was read again, whether it had been wrong.
    pub(crate) confirmed: Option<bool>,
    /// The goal's criteria that were false then.
    pub(crate) missed: BTreeSet<Name>,
}

#[derive(Clone)]
pub(crate) struct Replanning {
    pub(crate) alarm: Alarm,
    pub(crate) rung: usize,
    pub(crate) scope: Reach,
    pub(crate) probe: bool,
}

/// A plan on trial: `with probe`.
pub(crate) struct Trial {
    pub(crate) replanning: Replanning,
    /// The probe and the action that it tries, once it is made.
    pub(crate) probe: Option<(CallId, Name)>,
}

impl RecoveryState {
    pub(crate) fn raise(&mut self, alarm: Alarm) {
        self.pending.retain(|earlier| (earlier.signal, &earlier.subject) != (alarm.signal, &alarm.subject));
        self.pending.push(alarm);
    }

    pub(crate) fn use_rung(&mut self, signature: &str, rung: usize, times: u32) {
        let used = self.used.entry((signature.into(), rung)).or_default();
        *used = used.saturating_add(times);
    }

    pub(crate) fn times_used(&self, alarm: &Alarm, rung: usize) -> u32 {
        self.used.get(&(alarm.signature.clone(), rung)).copied().unwrap_or(0)
    }
}
