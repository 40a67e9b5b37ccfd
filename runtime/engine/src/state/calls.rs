//! The calls of a run.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

use belay_ir::time::Time;
use belay_ir::{Action, FactRef, Map, Name, Pages, Value};
use belay_policy::Verdict;

use crate::log::{CallError, CallId, Chooser, ErrorKind, Grounds, Observed, Proposal, Refusal};
use crate::state::effect::Effect;
use crate::state::facts::{Basis, Entry, Facts, Seen};
use crate::state::hidden::HiddenValues;
use crate::state::lineage::Choice;
use crate::state::paths::Tried;

#[derive(Default)]
pub(crate) struct Calls {
    pub(crate) all: Vec<Call>,
    pub(crate) open: BTreeSet<CallId>,
    /// The calls that were made and have ended, in that order.
    pub(crate) history: Vec<CallId>,
    /// The open writes of which an attempt has ended without proof either way.
    pub(crate) unknown: BTreeSet<CallId>,
    pub(crate) tried: BTreeMap<Name, Tried>,
    /// The number of writes that took effect.
    pub(crate) writes: u32,
    pub(crate) seen_results: HashSet<(Name, Value)>,
}

pub(crate) struct Call {
    pub(crate) proposal: Proposal,
    /// A record: what was chosen, and once it is sent or refused, the bound arguments too.
    pub(crate) args: Value,
    pub(crate) phase: Phase,
    pub(crate) effect: Effect,
    pub(crate) attempts: u32,
    /// The attempts that brought a page or a poll's result, with those before them. They use up no retries.
    pub(crate) attempts_answered: u32,
    pub(crate) is_between_polls: bool,
    pub(crate) pages: Vec<Page>,
    pub(crate) first_sent_at: Time,
    pub(crate) sent_at: Time,
    pub(crate) result: Option<Value>,
    /// How many calls had ended when it was admitted.
    pub(crate) history_before: usize,
    pub(crate) grounds: Grounds,
    /// What its arguments and result rest on, and what else its admission saw.
    pub(crate) basis: Basis,
    pub(crate) guards: Seen,
    /// Those of them that a correction has reached since.
    pub(crate) corrected: BTreeSet<FactRef>,
    /// For a choice, the other choices that had been refused.
    pub(crate) passed_over: Vec<CallId>,
    pub(crate) provided: Vec<FactRef>,
    /// For a write, the remembered facts that it replaced.
    pub(crate) replaced: Vec<(FactRef, Entry)>,
    pub(crate) undo: Option<Value>,
    /// Its hidden arguments and the hidden parts of its result, which the rest of its reply may repeat.
    pub(crate) hidden: HiddenValues,
    pub(crate) booked: Booked,
    /// A person changed its arguments.
    pub(crate) is_amended: bool,
    /// The arguments that were not plainly code's when it was sent.
    pub(crate) choices: BTreeMap<Name, Arc<Choice>>,
    /// In a session, the gate's last word on it or on its result.
    pub(crate) verdict: Option<Box<Verdict>>,
    /// Why it has no result, though it was made.
    pub(crate) error: Option<CallError>,
    /// The run's counts of writes and of turns when it ended.
    pub(crate) writes: u32,
    pub(crate) turn: u32,
}

/// Where a call is among the run's entries in the books.
#[derive(Clone, Default)]
pub(crate) struct Booked {
    /// The entry that counts it as a call, whatever came of it.
    pub(crate) counted: Option<usize>,
    /// The entries that have not been released.
    pub(crate) standing: Range<usize>,
    pub(crate) is_in_flight: bool,
}

pub(crate) struct Page {
    pub(crate) items: Vec<Value>,
    pub(crate) digest: String,
    pub(crate) next: Value,
    pub(crate) bytes: usize,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Phase {
    Proposed,
    /// To be sent again at this time.
    Due(Time),
    InFlight,
    /// A session's client has been let make it, and has not said what came of it.
    Elsewhere,
    /// The question is with the user.
    Asking,
    /// A sub-agent is at work.
    Delegated,
    /// Its result waits for approval.
    Held(Box<Observed>),
    /// A person must say whether it happened.
    Unknown(CallError),
    /// It took effect.
    Done,
    Undone,
    Failed(CallError),
    Refused(Refusal, String),
    Dropped,
}

impl Call {
    pub(crate) fn new(proposal: Proposal, now: Time) -> Self {
        Self {
            args: proposal.args.clone(),
            proposal,
            phase: Phase::Proposed,
            effect: Effect::NotSent,
            attempts: 0,
            attempts_answered: 0,
            is_between_polls: false,
            is_amended: false,
            pages: Vec::new(),
            first_sent_at: now,
            result: None,
            sent_at: now,
            history_before: 0,
            grounds: Grounds::default(),
            basis: Basis::default(),
            guards: Seen::new(),
            corrected: BTreeSet::new(),
            passed_over: Vec::new(),
            provided: Vec::new(),
            replaced: Vec::new(),
            undo: None,
            hidden: HiddenValues::default(),
            booked: Booked::default(),
            choices: BTreeMap::new(),
            verdict: None,
            error: None,
            writes: 0,
            turn: 0,
        }
    }

    pub(crate) fn arg_map(&self) -> &Map {
        static NONE: Map = Map::new();
        self.args.as_map().unwrap_or(&NONE)
    }

    /// Whether it is in the middle of a list or a poll. A poll outlasts a fact's age, but follows a correction.
    pub(crate) fn goes_on(&self, facts: &Facts) -> bool {
        let is_corrected = || self.basis.values.iter().any(|(fact, seen)| facts.has_changed(fact, seen.as_ref()));
        !self.pages.is_empty() || (self.attempts_answered > 0 && !is_corrected())
    }

    /// The arguments of its next request, which differ from its own only in the page that they ask for.
    pub(crate) fn request_args(&self, action: &Action) -> Map {
        let mut args = self.arg_map().clone();
        let param = action.pages.as_ref().and_then(Pages::param);
        args.extend(param.cloned().zip(self.pages.last().map(|page| page.next.clone())));
        args
    }

    /// The query of its next request, if a `Link` header gave that.
    pub(crate) fn linked_query(&self, action: &Action) -> Option<&str> {
        self.pages.last().filter(|_| action.pages.as_ref().is_some_and(|pages| pages.param().is_none()))?.next.as_str()
    }

    /// Each fact that it was made or admitted on, with the value that it had then.
    pub(crate) fn saw(&self) -> impl Iterator<Item = &(FactRef, Option<Value>)> {
        self.basis.seen().chain(&self.guards)
    }

    /// Whether the action itself worked. Wrong arguments and refusals say nothing of that.
    pub(crate) fn worked(&self) -> Option<bool> {
        match &self.phase {
            Phase::Done | Phase::Undone => Some(true),
            Phase::Failed(error) if !matches!(error.kind, ErrorKind::InvalidArgs | ErrorKind::Denied) => Some(false),
            _ => None,
        }
    }
}

impl Calls {
    pub(crate) fn get(&self, id: CallId) -> Option<&Call> {
        self.all.get(id)
    }

    /// The id that the next call will have.
    pub(crate) fn next_id(&self) -> CallId {
        self.all.len()
    }

    /// The call that this one is, or is a fallback of.
    pub(crate) fn original(&self, mut id: CallId) -> CallId {
        while let Chooser::Fallback(earlier) = self[id].proposal.by {
            id = earlier;
        }
        id
    }

    pub(crate) fn first_chooser(&self, id: CallId) -> Chooser {
        self[self.original(id)].proposal.by
    }

    pub(crate) fn tried_mut(&mut self, action: &Name) -> &mut Tried {
        self.tried.entry(action.clone()).or_default()
    }

    /// The calls to an action that took effect and were not undone.
    pub(crate) fn successes(&self, action: &str) -> u32 {
        self.tried.get(action).map_or(0, |tried| tried.successes)
    }
}

impl Index<CallId> for Calls {
    type Output = Call;

    fn index(&self, id: CallId) -> &Call {
        &self.all[id]
    }
}

impl IndexMut<CallId> for Calls {
    fn index_mut(&mut self, id: CallId) -> &mut Call {
        &mut self.all[id]
    }
}
