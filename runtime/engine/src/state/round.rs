//! The round in hand, and the question that a model is being asked in it.

use std::collections::{BTreeMap, HashMap, VecDeque};

use belay_ir::Name;
use belay_ir::time::Time;

use crate::log::{CallId, Task, Withheld};
use crate::model::ModelError;

/// A round that withholds no more actions than this records them all.
const MOST_REPEATED: usize = 24;

#[derive(Default)]
pub(crate) struct Round {
    pub(crate) number: u32,
    pub(crate) steps: Vec<Name>,
    pub(crate) gap: Vec<String>,
    pub(crate) offered: Vec<Name>,
    pub(crate) withheld: HashMap<Name, Withheld>,
    /// Some candidates were not shown.
    pub(crate) has_more: bool,
    pub(crate) by_model: bool,
    /// The model has had its one chance to mend a malformed reply.
    pub(crate) reasked: bool,
    /// The first call of this round.
    pub(crate) first_call: CallId,
    /// Rounds in a row without progress. This one counts until it makes some.
    pub(crate) idle: u32,
    /// Counts progress, so that one stall can be told from a later one.
    pub(crate) advances: u32,
}

impl Round {
    /// What the next round must record of the actions that it withholds, and how many it leaves as they are in this one.
    pub(crate) fn changes_to(&self, offered: &[Name], mut withheld: Vec<Withheld>) -> (Vec<Withheld>, usize) {
        let all = withheld.len();
        let names = offered.iter().chain(withheld.iter().map(|each| &each.action));
        // An action that is now neither offered nor withheld could not be told from one that stays withheld.
        if all > MOST_REPEATED && names.filter(|name| self.withheld.contains_key(*name)).count() == self.withheld.len()
        {
            withheld.retain(|each| self.withheld.get(&each.action) != Some(each));
        }
        let as_before = all - withheld.len();
        (withheld, as_before)
    }

    pub(crate) fn note_progress(&mut self) {
        self.idle = 0;
        self.advances += 1;
    }
}

/// What narrows many candidates to the few that a model is shown.
#[derive(Default)]
pub(crate) struct Funnel {
    /// What the model has asked for since it last got something done.
    pub(crate) needs: Vec<String>,
    pub(crate) ranked_for: String,
    pub(crate) nearest: BTreeMap<Name, i32>,
    pub(crate) rests_until: Option<Time>,
    pub(crate) listed_for: String,
    pub(crate) shortlist: Vec<Name>,
    /// The actions in the last list of tools, which may be more than are offered.
    pub(crate) tools: Vec<Name>,
    /// How many calls there were before a model first decided.
    pub(crate) first_decision: Option<CallId>,
    /// Whether each of an action's last calls worked, the latest first.
    pub(crate) outcomes: BTreeMap<Name, VecDeque<bool>>,
    /// By profile, the tokens of the smallest prompt that was too long.
    pub(crate) refused_prompts: BTreeMap<Name, u64>,
}

/// The question that a model is being asked.
#[derive(Clone)]
pub(crate) struct Consult {
    pub(crate) id: usize,
    pub(crate) task: Task,
    pub(crate) complaint: Option<String>,
    pub(crate) attempts: u32,
    /// The profile that was asked last.
    pub(crate) profile: Name,
    /// By profile.
    pub(crate) failures: BTreeMap<Name, u32>,
    /// The prompt has been too long once.
    pub(crate) has_overflowed: bool,
    /// `None` while it is in flight.
    pub(crate) due: Option<Time>,
}

impl Consult {
    /// The count of a profile whose failure will not pass.
    pub(crate) const RULED_OUT: u32 = u32::MAX;

    pub(crate) fn is_in_flight(&self) -> bool {
        self.due.is_none()
    }

    pub(crate) fn failures_of(&self, profile: &str) -> u32 {
        self.failures.get(profile).copied().unwrap_or(0)
    }

    /// Only a decision's prompt has a past to cut.
    pub(crate) fn can_shrink_for(&self, error: &ModelError) -> bool {
        error.overflow && !self.has_overflowed && self.task == Task::Decide
    }

    /// What the count of the profile that was asked last comes to.
    pub(crate) fn failures_after(&self, error: &ModelError) -> u32 {
        match self.failures_of(&self.profile) {
            before if self.can_shrink_for(error) => before,
            before if error.transient => before.saturating_add(1),
            _ => Self::RULED_OUT,
        }
    }
}
