//! Calls, and the fold over their events.

use belay_ir::time::Time;
use belay_ir::{Action, FactRef, Signal, Value, Via, text};
use belay_policy::Finding;

use super::State;
use super::facts::{Arrival, Basis, Flaw, Seen};
use super::paths::Lasts;
use super::transcript::{Observation, Observe};
use super::usage::Spent;
use crate::log::{Alarm, CallError, CallId, Chooser, ErrorKind, Event, Grounds, Observed, Proposal, Refusal};

pub(crate) struct Call {
    pub(crate) proposal: Proposal,
    /// A record: what was chosen, and once it is sent or refused, the bound arguments too.
    pub(crate) args: Value,
    pub(crate) phase: Phase,
    pub(crate) attempts: u32,
    pub(crate) sent_at: Time,
    pub(crate) grounds: Grounds,
    /// The snapshot of what it saw.
    pub(crate) basis: Basis,
    /// What the constraints and checkpoints that let a write through saw.
    pub(crate) guards: Seen,
    pub(crate) provided: Vec<FactRef>,
    pub(crate) undo: Option<Value>,
    /// The run's counts of writes and of turns when it ended.
    pub(crate) writes: u32,
    pub(crate) turn: u32,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Phase {
    Proposed,
    /// To be sent again at this time.
    Due(Time),
    InFlight,
    /// The question is with the user.
    Asking,
    /// A sub-agent is at work.
    Delegated,
    Held(Box<Observed>),
    Unknown(CallError),
    /// It took effect.
    Done,
    Undone,
    Failed(CallError),
    /// Refused or dropped, with the refusal.
    NotMade(Option<(Refusal, String)>),
}

impl Call {
    /// Each fact that it was made or allowed on, with the value that it had then.
    pub(crate) fn saw(&self) -> impl Iterator<Item = &(FactRef, Option<Value>)> {
        self.basis.values.iter().chain(self.basis.lists.iter().flat_map(|(_, seen)| seen)).chain(&self.guards)
    }

    /// As a person would write it.
    pub(crate) fn title(&self) -> String {
        crate::report::call_title(&self.proposal.action, &self.args)
    }
}

impl State {
    /// `None` if the event is of another family.
    pub(super) fn apply_call(&mut self, event: &Event) -> Option<Result<(), String>> {
        use Event as E;
        let id = match event {
            E::Proposed { call, proposal } => return Some(self.propose(*call, proposal)),
            E::ArgumentGiven { call, .. }
            | E::Refused { call, .. }
            | E::Dropped { call, .. }
            | E::Sent { call, .. }
            | E::Throttled { call, .. }
            | E::Retrying { call, .. } => *call,
            E::Held { call, .. }
            | E::Succeeded { call, .. }
            | E::Failed { call, .. }
            | E::OutcomeUnknown { call, .. } => *call,
            _ => return None,
        };
        if !self.open.contains(&id) {
            return Some(Err(format!("call {id} is not open")));
        }
        let catalog = self.catalog.clone();
        match (event, catalog.action(&self.calls[id].proposal.action)) {
            (E::Dropped { why, .. }, _) => self.close(id, Phase::NotMade(None), Observe::NotRun(why.clone())),
            (E::Refused { args, refusal, findings, behind, .. }, _) => {
                self.refused(id, args, *refusal, findings, behind)
            }
            (E::ArgumentGiven { name, value, .. }, _) => {
                let given = self.calls[id]
                    .args
                    .as_map()
                    .into_iter()
                    .flatten()
                    .map(|(name, value)| (name.clone(), value.clone()));
                self.calls[id].args = given.chain([(name.clone(), value.clone())]).collect();
                self.progress();
            }
            (E::Sent { args, grounds, .. }, Some(action)) => self.sent(id, action, args, grounds),
            (E::Retrying { error, at, .. }, Some(action)) => {
                self.calls[id].phase = Phase::Due(*at);
                self.note_error(action, error, false);
            }
            (E::Throttled { until, .. }, _) => self.calls[id].phase = Phase::Due(*until),
            (E::Held { observed, .. }, _) => self.calls[id].phase = Phase::Held(observed.clone().into()),
            (E::OutcomeUnknown { error, .. }, _) => self.calls[id].phase = Phase::Unknown(error.clone()),
            (E::Succeeded { observed, .. }, Some(action)) => self.succeeded(id, action, observed),
            (E::Failed { error, took_effect, .. }, Some(action)) => self.call_failed(id, action, error, *took_effect),
            _ => return Some(Err(format!("call {id} is to an action that the agent does not have"))),
        }
        Some(Ok(()))
    }

    fn propose(&mut self, id: CallId, proposal: &Proposal) -> Result<(), String> {
        let refers_to = match proposal.by {
            Chooser::Fallback(other) | Chooser::Retry(other) | Chooser::Reread(other) | Chooser::Undo(other) => {
                Some(other)
            }
            _ => None,
        };
        if id != self.calls.len() || refers_to.is_some_and(|other| other >= id) {
            return Err(format!("call {id} is out of order"));
        }
        self.open.insert(id);
        self.calls.push(Call {
            proposal: proposal.clone(),
            args: proposal.args.clone(),
            phase: Phase::Proposed,
            attempts: 0,
            sent_at: self.now,
            grounds: Grounds::default(),
            basis: Basis::default(),
            guards: Seen::new(),
            provided: Vec::new(),
            undo: None,
            writes: 0,
            turn: 0,
        });
        // The fallback answers for the failure. If it fails too, that raises its own alarm.
        if let Chooser::Fallback(failed) = proposal.by {
            self.course.pending.retain(|alarm| alarm.call != Some(failed));
        }
        Ok(())
    }

    fn sent(&mut self, id: CallId, action: &Action, args: &Value, grounds: &Grounds) {
        let lists = grounds.lists.iter().map(|(param, facts)| (param.clone(), self.facts.see(facts))).collect();
        let (basis, now) = (Basis { values: self.facts.see(&grounds.values), lists }, self.now);
        let guards = self.guards_of(action, args);
        let call = &mut self.calls[id];
        // A write that is sent again keeps its arguments, so it still rests on what it first saw.
        if call.attempts == 0 || action.is_read() {
            (call.basis, call.guards) = (basis, guards);
        }
        (call.args, call.grounds, call.sent_at) = (args.clone(), grounds.clone(), now);
        call.phase = match action.via {
            Via::User(_) => Phase::Asking,
            Via::Agent(_) => Phase::Delegated,
            _ => Phase::InFlight,
        };
        call.attempts += 1;
        self.spent.action_calls += u64::from(call.attempts == 1);
        self.tried_mut(&action.name).note_sent(action, now);
    }

    fn guards_of(&self, action: &Action, args: &Value) -> Seen {
        let Some(args) = args.as_map().filter(|_| !action.is_read()) else { return Seen::new() };
        let view = self.view().with_args(args, &[]);
        let read: Vec<FactRef> = self.conditions_on(action).flat_map(|guard| view.eval(&guard.expr).1.read).collect();
        self.facts.see(&read)
    }

    fn refused(&mut self, id: CallId, args: &Value, refusal: Refusal, findings: &[Finding], behind: &[FactRef]) {
        let reason = text::list(findings, 8);
        self.calls[id].args = args.clone();
        let by_model = self.calls[id].proposal.by.is_told();
        let lasts = match refusal {
            Refusal::Unoffered => None,
            // A model is told and can do better. Code would only make the same call again.
            Refusal::Malformed => (!by_model).then_some(Lasts::UntilWrite),
            Refusal::Condition => Some(Lasts::UntilWrite),
            Refusal::Policy => {
                Some(Lasts::Denial { revision: self.live.revision.clone(), facts: Some(self.facts.clock) })
            }
            Refusal::Rejected => Some(Lasts::UntilPerson),
        };
        if let Some(lasts) = lasts {
            let signal = if refusal == Refusal::Malformed {
                (Signal::ActionFailed, ErrorKind::InvalidArgs)
            } else {
                (Signal::Denied, ErrorKind::Denied)
            };
            self.fail_path(id, &reason, self.facts.see(behind), Some(lasts), signal);
        }
        self.close(id, Phase::NotMade(Some((refusal, reason.clone()))), Observe::Refused(reason));
    }

    fn succeeded(&mut self, id: CallId, action: &Action, observed: &Observed) {
        self.took_effect(id, action);
        observed.invalidates.iter().for_each(|fact| self.mark(fact, &Flaw::Stale));
        let reread = matches!(self.calls[id].proposal.by, Chooser::Reread(_));
        let was_wrong =
            |fact: &FactRef, value: &Value| reread && self.facts.get(fact).is_some_and(|old| old.value != *value);
        let wrong: Vec<FactRef> = observed
            .facts
            .iter()
            .filter(|each| was_wrong(&each.fact, &each.value))
            .map(|each| each.fact.clone())
            .collect();
        if !wrong.is_empty() {
            self.confirm_cause(wrong);
        }
        let arrivals = self.provide(id, action, observed);
        let those = |wanted| {
            arrivals.iter().filter(|(_, arrival)| *arrival == wanted).map(|(fact, _)| fact.clone()).collect::<Vec<_>>()
        };
        let (new, contradicted) = (those(Arrival::New), those(Arrival::Contradicts));
        let unseen = self.seen_results.insert((action.name.clone(), observed.result.clone()));
        let progress = unseen || !new.is_empty() || !action.is_read() || matches!(action.via, Via::User(_));
        if progress {
            self.progress();
        }
        let call = &mut self.calls[id];
        (call.provided, call.undo) = (arrivals.into_iter().map(|(fact, _)| fact).collect(), observed.undo.clone());
        let result = crate::prompt::without_hidden(self.agent(), action, observed);
        self.close(id, Phase::Done, Observe::Done { result, new, contradicted, progress });
    }

    fn took_effect(&mut self, id: CallId, action: &Action) {
        match self.calls[id].proposal.by {
            Chooser::Undo(original) => self.undone(original),
            _ => self.writes += u32::from(!action.is_read()),
        }
        let (args, is_undo) = (self.calls[id].args.clone(), matches!(self.calls[id].proposal.by, Chooser::Undo(_)));
        let tried = self.tried_mut(&action.name);
        tried.close_breaker();
        tried.successes += 1;
        let path = tried.path(&args);
        (path.done, path.settled) = ((!is_undo).then_some(id), path.settled + 1);
    }

    fn call_failed(&mut self, id: CallId, action: &Action, error: &CallError, took_effect: bool) {
        let call = &self.calls[id];
        let (behind, args) = (self.facts.see(call.grounds.read().chain(&call.grounds.lacked)), call.args.clone());
        // Code does not send a write again that the server saw. A model may, if it was only turned away for now.
        let is_put_off = error.kind == ErrorKind::RateLimited && call.proposal.by.is_told();
        let lasts =
            (!error.kind.is_transient() || !(action.is_repeatable() || is_put_off)).then_some(Lasts::UntilWrite);
        self.note_error(action, error, true);
        if took_effect {
            self.took_effect(id, action);
            // Its facts are missing, so a second call with other arguments would look like progress.
            let lasts = if self.agent().goal.is_some() { Lasts::Retracted } else { Lasts::UntilPerson };
            let reason = format!("{} took effect, but its result is lost: {}", self.calls[id].title(), error.message);
            self.tried_mut(&action.name).barred = Some(self.failure(reason, Seen::new(), lasts, Some(id)));
        } else if !error.kind.is_transient() {
            self.tried_mut(&action.name).path(&args).settled += 1;
        }
        self.fail_path(id, &error.to_string(), behind, lasts, (Signal::ActionFailed, error.kind));
        let phase = if took_effect { Phase::Done } else { Phase::Failed(error.clone()) };
        self.close(id, phase, Observe::Failed(error.kind, error.message.clone()));
    }

    fn note_error(&mut self, action: &Action, error: &CallError, last: bool) {
        let now = self.now;
        if error.kind.is_transient() {
            self.tried_mut(&action.name).note_transient(last, now, error.not_before);
        }
    }

    fn fail_path(
        &mut self,
        id: CallId,
        reason: &str,
        behind: Seen,
        lasts: Option<Lasts>,
        (signal, kind): (Signal, ErrorKind),
    ) {
        let Call { proposal, args, .. } = &self.calls[id];
        let (action, args, by) = (proposal.action.clone(), args.clone(), proposal.by);
        let facts = behind.iter().map(|(fact, _)| fact.clone()).collect();
        let alarm = Alarm {
            facts,
            call: Some(id),
            kind: Some(kind),
            step: proposal.step.clone(),
            ..Alarm::new(signal, Some(&action), reason.into())
        };
        // These are parts of a correction, which deals with their failure itself.
        if matches!(by, Chooser::Undo(_) | Chooser::Reread(_) | Chooser::Probe) {
            return;
        }
        self.course.raise(alarm.signed(&args));
        if let Some(lasts) = lasts {
            let failure = self.failure(reason.into(), behind, lasts, Some(id));
            let failures = &mut self.tried_mut(&action).failing(&args).failures;
            failures.retain(|earlier| earlier.behind != failure.behind || earlier.lasts == Lasts::Retracted);
            failures.push(failure);
        }
    }

    fn close(&mut self, id: CallId, phase: Phase, outcome: Observe) {
        self.open.remove(&id);
        if let Some(sub) = self.subs.remove(&id) {
            self.spent = self.spent.plus(Spent { time: belay_ir::time::Duration(0), ..sub.spent() });
        }
        if matches!(phase, Phase::Done | Phase::Failed(_)) {
            self.history.push(id);
        }
        let call = &mut self.calls[id];
        (call.phase, call.writes, call.turn) = (phase, self.writes, self.turn);
        let slot = if let Chooser::Model(slot) = self.first_chooser(id) { slot } else { None };
        self.transcript.observe(slot, Observation { call: id, outcome });
        self.note_outcome(id);
        self.call_closed(id);
    }

    /// Who chose the call that this one is, or is the fallback of.
    pub(crate) fn first_chooser(&self, mut id: CallId) -> Chooser {
        while let Chooser::Fallback(earlier) = self.calls[id].proposal.by {
            id = earlier;
        }
        self.calls[id].proposal.by
    }
}
