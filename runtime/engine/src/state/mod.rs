//! The state of a run: a fold over its events. Nothing else changes it, caches aside.

mod apply;
mod attention;
pub(crate) mod calls;
pub(crate) mod course;
mod evidence;
pub(crate) mod facts;
pub(crate) mod paths;
mod person;
pub(crate) mod transcript;
pub(crate) mod usage;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use attention::{Funnel, Memorized};
use belay_ir::time::Time;
use belay_ir::{Agent, Decimal, Judgement, Name, Value};
use belay_policy::Party;
use calls::Call;
use course::Course;
use facts::Facts;
use paths::Tried;
use transcript::Transcript;
use usage::Spent;

use crate::Catalog;
use crate::gate::input::Documents;
use crate::log::Task;
use crate::log::{CallId, Status, UserConstraint, Wait, Withheld};
use crate::look::lists::Lists;
use crate::model::ModelError;
use crate::rehearse::watch::Watch;

pub(crate) struct State {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) run: Name,
    pub(crate) principal: Value,
    pub(crate) status: Status,
    pub(crate) now: Time,
    /// The number of events so far, which names waits and requests.
    pub(crate) events: usize,
    pub(crate) admitted: bool,
    pub(crate) has_client: bool,
    pub(crate) wait: Option<Wait>,
    pub(crate) ending: Ending,

    pub(crate) facts: Facts,
    pub(crate) scores: HashMap<Judgement, Decimal>,
    pub(crate) constraints: Vec<UserConstraint>,
    pub(crate) approvals: BTreeMap<(String, Party), Approval>,
    /// Messages that a model has yet to sort.
    pub(crate) inbox: VecDeque<String>,
    /// In a conversation, the user spoke last.
    pub(crate) owes_reply: bool,
    /// Counts the times that a person spoke or took over, each of which reopens failed paths.
    pub(crate) turn: u32,

    pub(crate) round: Round,
    pub(crate) consult: Option<Consult>,
    pub(crate) transcript: Transcript,
    pub(crate) funnel: Funnel,
    pub(crate) memorized: Memorized,
    /// By profile, the tokens of the smallest prompt that was too long.
    pub(crate) refused_prompts: BTreeMap<Name, u64>,
    pub(crate) calls: Vec<Call>,
    pub(crate) open: BTreeSet<CallId>,
    /// The calls that were made and have ended, in that order.
    pub(crate) history: Vec<CallId>,
    pub(crate) tried: BTreeMap<Name, Tried>,
    /// The number of writes that took effect.
    pub(crate) writes: u32,
    seen_results: HashSet<(Name, Value)>,
    pub(crate) subs: BTreeMap<CallId, State>,
    pub(crate) course: Course,

    /// Its own and its ended sub-agents', in all and at the point from which limits count.
    spent: Spent,
    baseline: Spent,

    pub(crate) live: Live,
    pub(crate) documents: Documents,
    pub(crate) offers: belay_policy::Offers,
    pub(crate) lists: Lists,
    /// Present in a test.
    pub(crate) watch: Option<Box<Watch>>,
}

/// What the last decision knew of the policies.
#[derive(Default)]
pub(crate) struct Live {
    pub(crate) revision: Name,
    pub(crate) reads_facts: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Ending {
    /// Set once the goal is reached, until something changes.
    pub(crate) output: Option<Value>,
    pub(crate) reason: Option<String>,
    pub(crate) reply: Option<String>,
    /// A message that asked for something else, for a new run to take.
    pub(crate) new_task: Option<String>,
}

#[derive(Default)]
pub(crate) struct Round {
    pub(crate) number: u32,
    pub(crate) steps: Vec<Name>,
    pub(crate) gap: Vec<String>,
    pub(crate) offered: Vec<Name>,
    pub(crate) withheld: Vec<Withheld>,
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

/// The question that a model is being asked.
pub(crate) struct Consult {
    pub(crate) id: usize,
    pub(crate) task: Task,
    pub(crate) complaint: Option<String>,
    pub(crate) attempts: u32,
    /// The profile that was asked last.
    pub(crate) profile: Name,
    /// By profile. [`u32::MAX`] is a failure that will not pass.
    pub(crate) failures: BTreeMap<Name, u32>,
    /// The prompt has been too long once.
    pub(crate) has_overflowed: bool,
    /// `None` while it is in flight.
    pub(crate) due: Option<Time>,
}

impl Consult {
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
            _ => u32::MAX,
        }
    }
}

pub(crate) struct Approval {
    pub(crate) id: usize,
    pub(crate) rules: Vec<String>,
    pub(crate) expires: Time,
    pub(crate) granted: Option<bool>,
}

impl State {
    /// A state to which `Started` has yet to be applied.
    pub(crate) fn new(catalog: Arc<Catalog>, now: Time) -> Self {
        Self {
            run: Name::default(),
            principal: Value::Null,
            status: Status::Running,
            now,
            events: 0,
            admitted: false,
            has_client: false,
            wait: None,
            ending: Ending::default(),
            facts: Facts::new(catalog.agent()),
            scores: HashMap::new(),
            constraints: Vec::new(),
            approvals: BTreeMap::new(),
            inbox: VecDeque::new(),
            owes_reply: false,
            turn: 0,
            round: Round::default(),
            consult: None,
            transcript: Transcript::default(),
            funnel: Funnel::default(),
            memorized: Memorized::default(),
            refused_prompts: BTreeMap::new(),
            calls: Vec::new(),
            open: BTreeSet::new(),
            history: Vec::new(),
            tried: BTreeMap::new(),
            writes: 0,
            seen_results: HashSet::new(),
            subs: BTreeMap::new(),
            course: Course::default(),
            spent: Spent::default(),
            baseline: Spent::default(),
            live: Live::default(),
            documents: Documents::default(),
            offers: Default::default(),
            lists: Lists::default(),
            watch: None,
            catalog,
        }
    }

    pub(crate) fn agent(&self) -> &Agent {
        self.catalog.agent()
    }

    fn progress(&mut self) {
        self.round.idle = 0;
        self.round.advances += 1;
    }
}
