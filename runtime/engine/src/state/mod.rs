//! The state of a run. Only the fold changes it, caches aside, and it knows nothing of the layers above.

pub(crate) mod caches;
pub(crate) mod calls;
pub(crate) mod choices;
pub(crate) mod effect;
pub(crate) mod facts;
pub(crate) mod hidden;
pub(crate) mod inquiry;
pub(crate) mod lineage;
pub(crate) mod lists;
pub(crate) mod needs;
pub(crate) mod paths;
pub(crate) mod person;
pub(crate) mod plan;
pub(crate) mod round;
pub(crate) mod totals;
pub(crate) mod transcript;
pub(crate) mod usage;
pub(crate) mod view;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use belay_ir::time::Time;
use belay_ir::{Action, Agent, Decimal, FactRef, Judgement, Name, Value};

use crate::catalog::Catalog;
use crate::log::{CallId, Status, Wait};
use crate::report::call_title;
use crate::state::caches::Caches;
use crate::state::calls::{Calls, Phase};
use crate::state::effect::Effect;
use crate::state::facts::Facts;
use crate::state::hidden::HiddenValues;
use crate::state::inquiry::Inquiry;
use crate::state::lineage::{Lineage, Passages};
use crate::state::person::Person;
use crate::state::plan::{PlanState, RecoveryState};
use crate::state::round::{Consult, Funnel, Round};
use crate::state::totals::OwnBooks;
use crate::state::transcript::Transcript;
use crate::state::usage::Spent;

pub(crate) struct State {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) run: Name,
    pub(crate) principal: Value,
    pub(crate) status: Status,
    pub(crate) now: Time,
    /// The number of events so far, which names waits and requests.
    pub(crate) events: usize,
    /// The `start` gate has passed on the inputs as they are.
    pub(crate) admitted: bool,
    pub(crate) has_client: bool,
    /// Its client also makes the calls.
    pub(crate) is_session: bool,
    /// The call that a session's client is asking about, and the last that it asked about.
    pub(crate) requested: Option<CallId>,
    pub(crate) last_requested: Option<CallId>,
    pub(crate) wait: Option<Wait>,
    /// The approvals that wait with it.
    pub(crate) other_waits: Vec<Wait>,
    pub(crate) ending: Ending,

    pub(crate) facts: Facts,
    pub(crate) hidden: HiddenValues,
    /// Facts for want of which a policy has withheld something.
    pub(crate) lacked: BTreeSet<FactRef>,
    /// What this run has had remembered, with `None` for what it has had forgotten.
    pub(crate) memorized: BTreeMap<FactRef, Option<Value>>,
    /// Each with the judge's reason.
    pub(crate) scores: HashMap<Judgement, (Decimal, String)>,
    pub(crate) inquiry: Option<Inquiry>,
    pub(crate) person: Person,
    pub(crate) books: OwnBooks,
    pub(crate) passages: Passages,
    /// In a sub-agent, what each input was made from.
    pub(crate) inherited: Option<BTreeMap<Name, Lineage>>,

    pub(crate) round: Round,
    pub(crate) consult: Option<Consult>,
    pub(crate) funnel: Funnel,
    pub(crate) transcript: Transcript,

    pub(crate) calls: Calls,
    pub(crate) subs: BTreeMap<CallId, State>,
    pub(crate) plan: PlanState,
    pub(crate) recovery: RecoveryState,

    /// Its own and its ended sub-agents', in all and at the point from which limits count.
    pub(crate) own_spending: Spent,
    pub(crate) baseline: Spent,
    pub(crate) caches: Caches,
}

#[derive(Clone, Default)]
pub(crate) struct Ending {
    /// Set once the goal is reached, until something changes.
    pub(crate) output: Option<Value>,
    pub(crate) reason: Option<String>,
    pub(crate) reply: Option<String>,
    pub(crate) is_reply_outdated: bool,
    /// A message that asked for something else, for a new run to take.
    pub(crate) new_task: Option<String>,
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
            is_session: false,
            requested: None,
            last_requested: None,
            wait: None,
            other_waits: Vec::new(),
            ending: Ending::default(),
            facts: Facts::new(catalog.agent()),
            hidden: HiddenValues::default(),
            lacked: BTreeSet::new(),
            memorized: BTreeMap::new(),
            scores: HashMap::new(),
            inquiry: None,
            person: Person::default(),
            books: OwnBooks::default(),
            passages: Passages::default(),
            inherited: None,
            round: Round::default(),
            consult: None,
            funnel: Funnel::default(),
            transcript: Transcript::default(),
            calls: Calls::default(),
            subs: BTreeMap::new(),
            plan: PlanState::default(),
            recovery: RecoveryState::default(),
            own_spending: Spent::default(),
            baseline: Spent::default(),
            caches: Caches::default(),
            catalog,
        }
    }

    pub(crate) fn agent(&self) -> &Agent {
        self.catalog.agent()
    }

    pub(crate) fn is_conversation(&self) -> bool {
        self.agent().goal.is_none()
    }

    /// The sub-agent that these calls lead to.
    pub(crate) fn descend(&self, path: &[CallId]) -> Option<&Self> {
        path.iter().try_fold(self, |state, call| state.subs.get(call))
    }

    pub(crate) fn action_of(&self, id: CallId) -> Option<&Action> {
        self.catalog.action(&self.calls.get(id)?.proposal.action)
    }

    /// A call as a person would write it. It goes into messages for anyone, so it has no hidden argument.
    pub(crate) fn title(&self, id: CallId) -> String {
        let call = &self.calls[id];
        let action = &call.proposal.action;
        call_title(action, &self.catalog.provenance(action).hide_args(&call.args))
    }

    /// The facts that a call is still the source of.
    pub(crate) fn facts_from(&self, id: CallId) -> Vec<FactRef> {
        let is_source = |fact: &&FactRef| self.facts.get(fact).is_some_and(|entry| entry.source.call() == Some(id));
        self.calls[id].provided.iter().filter(is_source).cloned().collect()
    }

    /// Whether it, or a sub-agent at work for it, has made a write or may have.
    pub(crate) fn has_written(&self) -> bool {
        let may_have = |id: &CallId| match self.subs.get(id) {
            Some(sub) => sub.has_written(),
            None => self.calls[*id].effect.may_have_happened(),
        };
        self.writes_made().next().is_some() || self.calls.open.iter().any(may_have)
    }

    /// If the run has nothing to do but poll, when it next does.
    pub(crate) fn sleeps_until(&self) -> Option<Time> {
        let wakes = |id: &CallId| match (&self.calls[*id].phase, self.subs.get(id)) {
            (Phase::Delegated, Some(sub)) => sub.sleeps_until(),
            (Phase::Due(at), _) if self.calls[*id].is_between_polls => Some(*at),
            _ => None,
        };
        // A call that is only proposed waits its turn behind the poll.
        let begun = self.calls.open.iter().filter(|id| self.calls[**id].phase != Phase::Proposed);
        let times: Vec<Time> = begun.map(wakes).collect::<Option<_>>()?;
        times.into_iter().min().filter(|_| self.status == Status::Running && self.consult.is_none())
    }

    /// The writes that took effect and were not undone, in order.
    pub(crate) fn writes_made(&self) -> impl DoubleEndedIterator<Item = CallId> {
        self.calls.history.iter().copied().filter(|id| {
            let call = &self.calls[*id];
            call.phase == Phase::Done && call.effect == Effect::Happened && !call.proposal.by.is_undo()
        })
    }

    /// In all, with its sub-agents. Their time passes on the parent's own clock.
    pub(crate) fn spent(&self) -> Spent {
        self.subs.values().fold(self.own_spending, |all, sub| all.plus(sub.spent().without_time()))
    }

    /// What counts against the limits: all of it, or since the last message or reopening.
    pub(crate) fn counted(&self) -> Spent {
        self.spent().minus(self.baseline)
    }
}
