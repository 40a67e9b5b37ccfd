//! How a call ends: a result, a retry, a fallback, a failure, or an outcome that nobody knows.

use belay_ir::time::Duration;
use belay_ir::{Action, Via, text};

use super::Step;
use crate::gate::Pass;
use crate::log::Task;
use crate::log::{CallError, CallId, Chooser, ErrorKind, Event, Observed, Status};
use crate::look::examine::chosen;
use crate::look::observe::Unusable;
use crate::model::ModelError;
use crate::state::calls::Phase;
use crate::{ActionError, BadInput, Reply, Ticket};

impl Step<'_> {
    pub(super) fn action_returned(&mut self, ticket: &Ticket, outcome: Result<Reply, ActionError>) {
        let id = ticket.id;
        let awaited =
            self.state.calls.get(id).filter(|call| call.phase == Phase::InFlight && call.attempts == ticket.attempt);
        let (Some(args), Some(action)) = (awaited.and_then(|call| call.args.as_map()), self.action_of(id)) else {
            return;
        };
        match outcome {
            Ok(reply) => match self.state.observe(action, args, &reply) {
                Err(_) if reply.age.is_some() => {
                    let error = CallError::new(ErrorKind::BadResult, "the cached result is of no use");
                    self.emit(Event::Retrying { call: id, error, at: self.state.now });
                }
                observed => self.settle_call(id, action, observed, Some(&reply)),
            },
            Err(ActionError { error, maybe_sent: true }) if !action.is_repeatable() => {
                self.emit(Event::OutcomeUnknown { call: id, error })
            }
            Err(ActionError { error, maybe_sent }) => self.retry_or_fail(id, action, error, None, maybe_sent),
        }
    }

    /// `reply` is absent for an action that the engine carried out itself.
    pub(super) fn settle_call(
        &mut self,
        id: CallId,
        action: &Action,
        observed: Result<Observed, Unusable>,
        reply: Option<&Reply>,
    ) {
        match observed {
            Ok(observed) => self.release(id, action, Observed { age: reply.and_then(|reply| reply.age), ..observed }),
            // It said that it succeeded, so asking a model to try again could do it twice.
            Err(Unusable::Malformed(error)) if reply.is_some() && !action.is_repeatable() => {
                self.emit(Event::OutcomeUnknown { call: id, error })
            }
            Err(Unusable::Malformed(error)) => {
                self.fail(id, action, error, !action.is_read() && !matches!(action.via, Via::Eval(_) | Via::Model))
            }
            Err(Unusable::Failed(mut error, words)) => {
                let words = self.screen_error(id, action, &words);
                if !words.is_empty() {
                    error.message = format!("{}: {words}", error.message);
                }
                match error.kind {
                    // A server that broke down may have done the work first.
                    ErrorKind::Timeout | ErrorKind::Unavailable if !action.is_repeatable() => {
                        self.emit(Event::OutcomeUnknown { call: id, error })
                    }
                    // This is how a form says "done, see there".
                    _ if !action.is_read()
                        && matches!(action.via, Via::Http { .. })
                        && reply.is_some_and(|reply| matches!(reply.status, 302 | 303)) =>
                    {
                        self.emit(Event::OutcomeUnknown { call: id, error })
                    }
                    _ => self.retry_or_fail(
                        id,
                        action,
                        error,
                        reply.and_then(|reply| reply.retry_after),
                        !action.is_repeatable(),
                    ),
                }
            }
        }
    }

    /// Passes a result through the `result` gate.
    pub(super) fn release(&mut self, id: CallId, action: &Action, observed: Observed) {
        match self.pass_result(id, action, &observed.result) {
            Pass::Cleared => self.emit(Event::Succeeded { call: id, observed }),
            Pass::Denied(_, findings) => {
                let error =
                    CallError::new(ErrorKind::Denied, format!("its result is withheld: {}", text::list(findings, 8)));
                self.emit(Event::Failed { call: id, error, took_effect: !action.is_read() });
            }
            Pass::Waiting if matches!(self.state.calls[id].phase, Phase::Held(_)) => {}
            Pass::Waiting => self.emit(Event::Held { call: id, observed }),
        }
    }

    /// `was_sent`: a write may have been received, and either gave no reply or must not be sent again.
    fn retry_or_fail(
        &mut self,
        id: CallId,
        action: &Action,
        error: CallError,
        asked: Option<Duration>,
        was_sent: bool,
    ) {
        let attempts = self.state.calls[id].attempts;
        let may_retry =
            error.kind.is_transient() && attempts <= action.retries && (action.is_repeatable() || !was_sent);
        match self.retry_time(&format!("call {id}"), attempts, asked).filter(|_| may_retry) {
            Some(at) => self.emit(Event::Retrying { call: id, error, at }),
            // Only the same call again is harmless. A fallback, or other arguments, would be a second effect.
            None if was_sent && action.idempotent => self.emit(Event::OutcomeUnknown { call: id, error }),
            None => {
                let not_before = asked.filter(|_| error.kind.is_transient()).map(|pause| self.state.now.after(pause));
                self.fail(id, action, CallError { not_before, ..error }, false)
            }
        }
    }

    pub(super) fn fail(&mut self, id: CallId, action: &Action, error: CallError, took_effect: bool) {
        let is_correction =
            matches!(self.state.calls[id].proposal.by, Chooser::Undo(_) | Chooser::Reread(_) | Chooser::Probe);
        // A fallback must not be a way round a refusal.
        let falls_back = !took_effect && !is_correction && error.kind != ErrorKind::Denied;
        self.emit(Event::Failed { call: id, error, took_effect });
        if let Some(fallback) =
            action.fallback.as_ref().filter(|_| falls_back).and_then(|name| self.catalog.action(name))
        {
            let args = chosen(fallback, &self.state.calls[id].args);
            let checked = |(name, value): (&belay_ir::Name, &belay_ir::Value)| {
                Some((name.clone(), fallback.param(name)?.field.ty.conform(value).ok()?))
            };
            if let Some(args) = args.as_map().and_then(|args| args.iter().map(checked).collect()) {
                self.propose_after(id, fallback, args, Chooser::Fallback(id));
            }
        }
    }

    /// Whatever was in flight is lost. What is safe to send again is sent again, with the same key.
    pub(super) fn recover(&mut self) -> Result<(), BadInput> {
        if matches!(self.state.status, Status::Finished | Status::Failed) {
            return Ok(());
        }
        self.emit(Event::Resumed);
        let (lost, now) = ("the run was stopped while it was in flight", self.state.now);
        for id in self.state.open.clone() {
            let error = CallError::new(ErrorKind::Unavailable, lost);
            match self.state.calls[id].phase {
                Phase::InFlight if self.action_of(id).is_some_and(Action::is_repeatable) => {
                    self.emit(Event::Retrying { call: id, error, at: now })
                }
                Phase::InFlight => self.emit(Event::OutcomeUnknown { call: id, error }),
                Phase::Delegated => self.in_sub(id, |sub| sub.recover())?,
                _ => {}
            }
        }
        // What the round offered may have expired since, or be about to be corrected.
        if self.state.consult.as_ref().is_some_and(|consult| consult.due.is_none() && consult.task == Task::Decide) {
            self.emit(Event::ModelSkipped { why: lost.into() });
        } else if self.state.consult.as_ref().is_some_and(|consult| consult.due.is_none()) {
            self.emit(Event::ModelFailed { error: ModelError::new(lost, true), retry_at: Some(now) });
        }
        Ok(())
    }
}
