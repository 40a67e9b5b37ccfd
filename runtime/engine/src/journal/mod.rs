//! A run for the length of one step. Every layer above changes it only by adding events here.

pub(crate) mod context;
pub(crate) mod gate;
pub(crate) mod policy_input;
pub(crate) mod rulebook;
pub(crate) mod totals;

use belay_ir::time::{Duration, Time};
use belay_ir::{Action, Agent, Name, Purpose, Value, Var, text};
use belay_policy::{Doc, Offers, Ruling, Stage};

use crate::books::Fence;
use crate::catalog::Catalog;
use crate::error::{BadInput, Inconsistency};
use crate::fold;
use crate::journal::context::{Context, Ruled};
use crate::journal::rulebook::Rulebook;
use crate::log::{CallId, Chooser, Event, Proposal, Record, Status, Task, Wait};
use crate::query::standing::Standing;
use crate::query::waits::Waits;
use crate::state::State;
use crate::state::totals::{AsOf, Shelf, Totals};
use crate::state::usage::Spent;
use crate::state::view::View;

pub(crate) struct Journal<'a> {
    state: &'a mut State,
    pub(crate) catalog: &'a Catalog,
    pub(crate) context: Context<'a>,
    pub(crate) rules: Rulebook<'a>,
    /// The calls that lead to this sub-agent. Empty at the top.
    pub(crate) path: Vec<CallId>,
    /// Its limits, cut to what the agents above it have left.
    pub(crate) allowance: Spent,
    pub(crate) blockers: Blockers,
    pub(crate) shelf: Shelf<'a>,
    /// The books that calls of this step were let out on.
    pub(crate) fences: Vec<Fence>,
    pub(crate) ruled: Vec<Ruled>,
    records: Vec<Record>,
    /// In a sub-agent under test: the calls that the monitor has yet to be shown.
    sent: Vec<Watched>,
    fault: Option<Inconsistency>,
}

/// A call as a test is shown it.
pub(crate) struct Watched {
    pub(crate) action: Name,
    pub(crate) args: Value,
    /// What `approved`, `confirmed`, `trusted` and `untrusted` read.
    pub(crate) details: Value,
}

/// What keeps the run from going on, as found in the last pass.
#[derive(Default)]
pub(crate) struct Blockers {
    /// What people are being asked.
    pub(crate) waits: Vec<Wait>,
    /// Something else is under way.
    pub(crate) busy: bool,
    pub(crate) wake_at: Option<Time>,
}

/// What a part of a step came to.
pub(crate) enum Flow {
    /// It recorded something, so the state is to be looked at again.
    Again,
    Blocked,
}

impl<'a> Journal<'a> {
    /// `above` are the policies of the agents that this one works for.
    pub(crate) fn open(
        state: &'a mut State,
        catalog: &'a Catalog,
        context: Context<'a>,
        above: &[&'a belay_policy::Policies],
    ) -> Result<Self, BadInput> {
        let own = context.policies.get(catalog.index());
        let own = own.ok_or_else(|| BadInput::NoPolicies(catalog.agent().name.clone()))?;
        let rules = Rulebook { policies: [above, &[own]].concat(), observer: context.observer };
        Ok(Self::under(rules, state, catalog, context))
    }

    pub(crate) fn under(rules: Rulebook<'a>, state: &'a mut State, catalog: &'a Catalog, context: Context<'a>) -> Self {
        state.caches.revision = rules.revision();
        state.caches.policies_read_facts = ["facts", "trust", "history", "inputs"].iter().any(|part| rules.reads(part));
        let stored = if context.books.is_some() { state.books.open().entries.len() } else { 0 };
        Self {
            shelf: Shelf { books: context.books, stored, earlier: context.earlier },
            fences: Vec::new(),
            ruled: Vec::new(),
            context: Context { now: context.now.max(state.now), ..context },
            allowance: Spent::of(&catalog.agent().limits),
            path: Vec::new(),
            blockers: Blockers::default(),
            records: Vec::new(),
            sent: Vec::new(),
            fault: None,
            state,
            catalog,
            rules,
        }
    }

    /// The events of the step, and when to wake the run.
    pub(crate) fn close(self) -> Result<(Vec<Record>, Option<Time>), BadInput> {
        match self.fault {
            Some(fault) => Err(fault.into()),
            None => Ok((self.records, self.blockers.wake_at)),
        }
    }

    pub(crate) fn state(&self) -> &State {
        self.state
    }

    pub(crate) fn view(&self) -> View<'_> {
        View::of(self.state)
    }

    /// For one decision. `about` is its call, which may be in the books already.
    pub(crate) fn totals(&self, about: Option<CallId>, as_of: AsOf) -> Totals<'a> {
        let booked = about.map(|id| self.state.calls[id].booked.clone()).unwrap_or_default();
        Totals {
            shelf: self.shelf,
            own: self.state.books.clone(),
            now: self.state.now,
            as_of,
            booked,
            read: Default::default(),
            fences: Default::default(),
            has_failed: Default::default(),
        }
    }

    pub(crate) fn waits(&self) -> Waits<'_> {
        Waits { state: self.state, path: &self.path }
    }

    pub(crate) fn agent(&self) -> &'a Agent {
        self.catalog.agent()
    }

    pub(crate) fn action_of(&self, id: CallId) -> Option<&'a Action> {
        self.catalog.action(&self.state.calls.get(id)?.proposal.action)
    }

    pub(crate) fn emit(&mut self, event: Event) {
        self.ruled.extend(ruling_in(self.state, &event));
        let applied = self.check_effects(&event).and_then(|()| fold::apply(self.state, self.context.now, &event));
        if let Err(fault) = applied {
            return self.fail(fault);
        }
        if let Some(monitor) = self.context.monitor.filter(|_| self.path.is_empty()) {
            monitor.after_event(self.view().with_totals(&self.totals(None, AsOf::Now)), &event);
        }
        self.records.push(Record { at: self.context.now, event });
    }

    /// No event may close a write as not made while it may have happened.
    fn check_effects(&self, event: &Event) -> Result<(), Inconsistency> {
        match event {
            Event::Refused { call, .. }
            | Event::Dropped { call, .. }
            | Event::Failed { call, took_effect: false, .. }
                if self.state.calls.get(*call).is_some_and(|call| call.effect.may_have_happened()) =>
            {
                Err(Inconsistency::WriteForgotten(*call))
            }
            _ => Ok(()),
        }
    }

    /// Shows a test a call that was just sent. `own` is its id, unless a sub-agent sent it.
    pub(crate) fn show_call(&mut self, call: Watched, own: Option<CallId>) {
        let Some(monitor) = self.context.monitor.filter(|_| self.path.is_empty()) else { return self.sent.push(call) };
        let (totals, vars) = (self.totals(own, AsOf::Now), [(Var::Call, call.details)]);
        monitor.after_call(self.view().with_totals(&totals).with_vars(&vars), &call.action, &call.args);
    }

    /// Ends the step with nothing recorded. Only a bug in the engine leads here.
    pub(crate) fn fail(&mut self, fault: Inconsistency) {
        self.fault.get_or_insert(fault);
    }

    pub(crate) fn is_running(&self) -> bool {
        self.state.status == Status::Running && self.fault.is_none()
    }

    /// Whether the driver wants the step to end here. It has always got somewhere first.
    pub(crate) fn should_yield(&self) -> bool {
        !self.records.is_empty() && self.context.interrupt.is_some_and(|interrupt| interrupt())
    }

    pub(crate) fn pass_time(&mut self) {
        fold::pass_time(self.state, self.context.now);
    }

    pub(crate) fn want(&mut self, task: Task) -> Flow {
        self.emit(Event::ModelWanted { task, complaint: None });
        Flow::Again
    }

    pub(crate) fn propose(&mut self, proposal: Proposal) -> CallId {
        let call = self.state.calls.next_id();
        self.emit(Event::Proposed { call, proposal });
        call
    }

    /// Proposes a call that code makes because of an earlier one.
    pub(crate) fn propose_after(&mut self, earlier: CallId, action: &Action, args: Value, by: Chooser) {
        let Proposal { step, cited, .. } = self.state.calls[earlier].proposal.clone();
        let cited = if by.is_undo() { Vec::new() } else { cited };
        self.propose(Proposal { cited, ..Proposal::new(&action.name, args, by, step) });
    }

    pub(crate) fn wait_for(&mut self, wait: Wait) -> Flow {
        self.blockers.waits.push(wait);
        Flow::Blocked
    }

    pub(crate) fn wake_at(&mut self, at: Time) {
        self.blockers.busy = true;
        self.blockers.wake_at = Some(self.blockers.wake_at.map_or(at, |earlier| earlier.min(at)));
    }

    /// For a call that must look at the books again. Runs that wait for the same thing do not all look at once.
    pub(crate) fn wake_soon(&mut self, call: CallId) {
        let seed = belay_ir::digest(format!("{} {call} {}", self.state.run, self.state.now.0));
        let milliseconds = 50 + i64::from_str_radix(&seed[..2], 16).unwrap_or(0);
        self.wake_at(self.state.now.after(Duration(milliseconds * 1_000_000)));
    }

    pub(crate) fn end(&mut self, status: Status, reason: String) -> Flow {
        self.emit(Event::Ended { status, reason: Some(reason), reply: None });
        Flow::Again
    }

    /// Hands the run to a person.
    pub(crate) fn interrupt(&mut self, reason: String) -> Flow {
        self.end(Status::Interrupted, reason)
    }

    /// A conversation's limits count from each message, so a new message can take it up again.
    pub(crate) fn end_at_limit(&mut self, limit: &str) -> Flow {
        let mut reason = format!("it reached the {limit}");
        let missing = text::list(Standing::of(self.state).needs.names(), 8);
        if !missing.is_empty() {
            reason += &format!(", and still lacks {missing}");
        }
        self.end(if self.state.is_conversation() { Status::Interrupted } else { Status::Failed }, reason)
    }

    pub(crate) fn has_model(&self, purpose: Purpose) -> bool {
        self.context.profiles.contains_key(self.agent().profile(purpose))
            && self.context.monitor.is_none_or(|monitor| monitor.answers(purpose))
    }

    pub(crate) fn time_left(&self) -> Duration {
        Duration(self.allowance.time.0.saturating_sub(self.state.counted().time.0).max(0))
    }

    /// The limit that is used up, if one is. Rounds are checked apart, since a round in hand may finish.
    pub(crate) fn limit_reached(&self) -> Option<String> {
        let (used, allowed, own) = (self.state.counted(), self.allowance, Spent::of(&self.agent().limits));
        let (kind, own_limit) = if used.time >= allowed.time {
            ("time", (allowed.time == own.time).then(|| format!("time limit of {}", own.time)))
        } else if used.tokens >= allowed.tokens {
            ("tokens", (allowed.tokens == own.tokens).then(|| format!("limit of {} tokens", own.tokens)))
        } else if used.cost >= allowed.cost && !used.cost.is_zero() {
            ("cost", (allowed.cost == own.cost).then(|| format!("cost limit of {}", own.cost)))
        } else {
            return None;
        };
        Some(own_limit.unwrap_or_else(|| format!("limit on {kind} that its caller left it")))
    }

    /// When to try again: after 1, 2, 4… seconds with jitter, or when the server said. `None` if that is past the
    /// time limit.
    pub(crate) fn retry_time(&self, what: &str, attempt: u32, asked: Option<Duration>) -> Option<Time> {
        let seed = belay_ir::digest(format!("{} {:?} {what} {attempt}", self.state.run, self.path));
        let jitter = i64::from_str_radix(&seed[..2], 16).unwrap_or(0);
        let backoff = Duration::seconds(1 << attempt.saturating_sub(1).min(6)).0;
        let pause = asked.unwrap_or(Duration(backoff + backoff / 1024 * jitter));
        (pause < self.time_left()).then(|| self.state.now.after(pause))
    }

    /// What a stage gets, before its own parts are added. `admitting` is the call that it is asked about.
    pub(crate) fn policy_input(&mut self, stage: Stage, admitting: Option<CallId>) -> Doc {
        let mut input = match stage {
            Stage::Model | Stage::Replan => policy_input::with_last_values(self.state, &self.rules),
            _ => policy_input::current(self.state, &self.rules, admitting),
        };
        if matches!(stage, Stage::Offer | Stage::Model) && self.rules.totals().next().is_some() {
            let all = totals::for_policies((self.state, &self.rules), &self.totals(None, AsOf::Now), stage, None);
            input.set(None, "totals", Some(all));
        }
        input
    }

    /// The cache of `offer` verdicts, to take out and put back.
    pub(crate) fn offers(&mut self) -> &mut Offers {
        &mut self.state.caches.offers
    }

    pub(crate) fn note_memorized(&mut self) {
        self.state.caches.memorized_at = self.state.facts.clock;
    }

    /// Runs `work` on the sub-agent of a call, under this agent's limits and policies, and takes over its events.
    pub(crate) fn in_sub(
        &mut self,
        call: CallId,
        work: impl FnOnce(&mut Journal) -> Result<(), BadInput>,
    ) -> Result<(), BadInput> {
        let Some(action) = self.action_of(call).filter(|_| self.state.calls.open.contains(&call)) else {
            return Ok(());
        };
        let left = self.allowance.minus(self.state.counted());
        let state = fold::sub_agent(self.state, call, self.context.now)?;
        let (catalog, left) = (state.catalog.clone(), left.plus(state.counted()));
        let mut sub = Journal::open(state, &catalog, self.context, &self.rules.policies)?;
        sub.shelf = self.shelf;
        sub.path = [&self.path[..], &[call]].concat();
        sub.allowance = sub.allowance.least(left);
        // The default timeout suits one request, not a whole agent.
        if action.timeout != Action::DEFAULT_TIMEOUT {
            sub.allowance.time = sub.allowance.time.min(action.timeout);
        }
        work(&mut sub)?;

        let (busy, sent) = (sub.blockers.busy, std::mem::take(&mut sub.sent));
        self.fences.append(&mut sub.fences);
        self.ruled.append(&mut sub.ruled);
        let (records, wake_at) = sub.close()?;
        for call in sent {
            self.show_call(call, None);
        }
        for Record { at, event } in records {
            let event = Event::Sub { call, event: event.into() };
            fold::tick(self.state, at, &event);
            self.records.push(Record { at, event });
        }
        self.blockers.busy |= busy;
        if let Some(at) = wake_at {
            self.wake_at(at);
        }
        Ok(())
    }
}

/// The state is that before the event. Another attempt, page or request for approval is not another call.
fn ruling_in(state: &State, event: &Event) -> Option<Ruled> {
    let (id, ruling, findings) = match event {
        Event::Sent { call, .. } => (*call, Ruling::Allow, &[][..]),
        Event::Refused { call, findings, .. } => (*call, Ruling::Deny, &findings[..]),
        Event::ApprovalAsked { subject, .. } => {
            let id = subject.strip_prefix("call ")?.split(' ').next()?.parse().ok()?;
            if state.person.was_asked_about(id) || state.calls.get(id)?.is_amended {
                return None;
            }
            (id, Ruling::Ask, &[][..])
        }
        _ => return None,
    };
    let action = state.calls.get(id).filter(|call| call.attempts == 0)?.proposal.action.clone();
    Some(Ruled { action, ruling, rules: findings.iter().map(|finding| finding.rule.clone()).collect() })
}
