//! Open calls: which may start, and the checks between a proposal and its intent.

use belay_ir::time::Duration;
use belay_ir::{Action, FactRef, Map, Unknown, Value, Via};
use belay_policy::Finding;

use super::{Flow, Step};
use crate::gate::Pass;
use crate::log::Task;
use crate::log::{CallError, CallId, Chooser, ErrorKind, Event, Proposal, Refusal, Wait, WaitKind, WaitsOn};
use crate::look::examine::{BAD_ARGUMENTS, Examined, Mode, chosen};
use crate::look::observe::Unusable;
use crate::look::target::target;
use crate::look::view::why_unknown;
use crate::state::State;
use crate::state::calls::Phase;
use crate::state::paths::Lasts;

/// The most calls of one run that are in flight at once.
const MAX_IN_FLIGHT: usize = 16;

impl<'a> Step<'a> {
    pub(crate) fn propose(&mut self, proposal: Proposal) -> CallId {
        let call = self.state.calls.len();
        self.emit(Event::Proposed { call, proposal });
        call
    }

    /// Proposes a call that code makes because of an earlier one.
    pub(crate) fn propose_after(&mut self, earlier: CallId, action: &Action, args: Value, by: Chooser) -> CallId {
        let Proposal { step, cited, .. } = self.state.calls[earlier].proposal.clone();
        let cited = if matches!(by, Chooser::Undo(_)) { Vec::new() } else { cited };
        self.propose(Proposal { action: action.name.clone(), args, by, step, reason: None, cited })
    }

    pub(crate) fn action_of(&self, id: CallId) -> Option<&'a Action> {
        self.catalog.action(&self.state.calls.get(id)?.proposal.action)
    }

    pub(super) fn drive_calls(&mut self) -> Option<Flow> {
        let mut open: Vec<CallId> = self.state.open.iter().copied().collect();
        // A fallback takes the place of the call that it stands in for.
        open.sort_by_key(|id| {
            std::iter::successors(Some(*id), |id| {
                if let Chooser::Fallback(earlier) = self.state.calls[*id].proposal.by { Some(earlier) } else { None }
            })
            .last()
        });
        let first = *open.first()?;
        let (before, mut in_flight) =
            (self.state.events, open.iter().filter(|id| self.state.calls[**id].phase == Phase::InFlight).count());
        for id in open {
            let action = self.action_of(id)?;
            let may_start = in_flight < MAX_IN_FLIGHT && (id == first || self.may_overlap(first, id));
            match self.state.calls[id].phase.clone() {
                Phase::Due(at) if at > self.state.now => self.wake_at(at),
                Phase::Proposed | Phase::Due(_) if may_start && self.state.consult.is_none() => {
                    self.try_to_send(id, action);
                    in_flight += usize::from(self.state.calls[id].phase == Phase::InFlight);
                }
                Phase::InFlight => self.busy = true,
                Phase::Held(observed) => self.release(id, action, *observed),
                Phase::Delegated
                    if self.state.course.doubted.contains(&id)
                        && !self.state.subs.get(&id).is_some_and(State::has_written) =>
                {
                    self.drop_outdated(id)
                }
                Phase::Delegated => self.drive_sub(id, action),
                Phase::Asking | Phase::Unknown(_) => self.waits.extend(self.wait_of(id, action)),
                _ => {}
            }
        }
        Some(if self.state.events == before { Flow::Blocked } else { Flow::Again })
    }

    /// Reads of one decision may overlap, unless a rule counts calls and so must see each end first.
    fn may_overlap(&self, first: CallId, other: CallId) -> bool {
        let is_free =
            |id| self.action_of(id).is_some_and(|action| action.is_read() && !self.catalog.counts_calls(action));
        self.state.first_chooser(first) == self.state.first_chooser(other)
            && is_free(first)
            && is_free(other)
            && !self.rules.reads("history")
    }

    pub(super) fn wait_of(&self, id: CallId, action: &Action) -> Option<Wait> {
        let call = &self.state.calls[id];
        let wait = match (&call.phase, &action.via) {
            (Phase::Asking, Via::User(question)) => {
                let question = self.state.view().with_args(call.args.as_map()?, &[]).say(question);
                Wait {
                    expects: Some(action.result.to_string()),
                    ..self.wait(WaitKind::Question, format!("c{id}"), question, WaitsOn::Result(id))
                }
            }
            (Phase::Unknown(error), _) => {
                let prompt = format!("Did {} take effect? It may have been received ({error})", call.title());
                let needs_result = self
                    .state
                    .observe_blindly(action, call.args.as_map()?)
                    .is_none_or(|blind| blind.undo.is_none() && action.undo.is_some());
                let expects = needs_result.then(|| action.result.to_string());
                Wait { expects, ..self.wait(WaitKind::Outcome, format!("c{id}"), prompt, WaitsOn::Outcome(id)) }
            }
            _ => return None,
        };
        Some(Wait { call: Some((action.name.clone(), call.args.clone())), ..wait })
    }

    fn try_to_send(&mut self, id: CallId, action: &Action) {
        if self.drop_if_unwanted(id) || self.ask_for_argument(id, action) {
            return;
        }
        let call = &self.state.calls[id];
        let is_fixed = matches!(call.proposal.by, Chooser::Undo(_)) || (call.attempts > 0 && !action.is_read());
        let (given, mode) =
            if is_fixed { (call.args.clone(), Mode::Fixed) } else { (chosen(action, &call.args), Mode::Call) };
        let mut examined = self.state.examine(action, given.as_map().unwrap_or(&Map::new()), mode);
        let args = Value::from(examined.args.clone());
        let target = match self.objection(id, action, &args, &examined) {
            Some(objection) => Err(objection),
            None => target(action, &examined.args, self.state.view().with_args(&examined.args, &[]))
                .map_err(|why| (Refusal::Malformed, vec![Finding::new(BAD_ARGUMENTS, why)])),
        };
        let behind: Vec<FactRef> = examined.needs.read.iter().chain(&examined.needs.facts).cloned().collect();
        let target = match target {
            Ok(target) => target,
            // The first try may have got through, and a second can no longer tell.
            Err(_) if self.state.course.doubted.contains(&id) => {
                let error = CallError::new(ErrorKind::Unavailable, "it cannot be sent again on the corrected facts");
                return self.emit(Event::OutcomeUnknown { call: id, error });
            }
            Err((refusal, findings)) => return self.emit(Event::Refused { call: id, args, refusal, findings, behind }),
        };
        if !self.passes_checkpoints(id, action, &args) {
            return;
        }
        if let Some(until) = self.state.throttled_until(action) {
            let until = until.min(self.state.now.after(self.time_left()));
            // A long wait is recorded, so that it is not taken for a hang.
            let is_long = until.since(self.state.now) > Duration::seconds(2);
            return if is_long { self.emit(Event::Throttled { call: id, until }) } else { self.wake_at(until) };
        }
        let call = &self.state.calls[id];
        examined.grounds.values.extend(call.proposal.cited.iter().cloned().chain(if is_fixed {
            call.grounds.values.clone()
        } else {
            Vec::new()
        }));
        examined.grounds.values.sort();
        examined.grounds.values.dedup();
        match self.send_call(id, action, &args, examined.grounds, target) {
            Pass::Cleared => self.carry_out_here(id, action, &examined.args),
            Pass::Denied(refusal, findings) => self.emit(Event::Refused { call: id, args, refusal, findings, behind }),
            Pass::Waiting => {}
        }
    }

    pub(super) fn drop_outdated(&mut self, call: CallId) {
        self.emit(Event::Dropped { call, why: "a fact that it rested on was corrected first".into() });
    }

    /// Later calls of a reply are not made once the goal holds, and none is made once time is up.
    fn drop_if_unwanted(&mut self, id: CallId) -> bool {
        let (call, first) = (&self.state.calls[id], self.state.round.first_call);
        let follows_another = matches!(call.proposal.by, Chooser::Model(_))
            && id > first
            && self.state.calls[id - 1].proposal.by != call.proposal.by;
        let why = if follows_another && call.attempts == 0 && self.state.standing().is_met() {
            "the goal was already reached"
        } else if self.time_left().0 == 0 && !matches!(call.proposal.by, Chooser::Undo(_)) {
            "the time limit was reached"
        } else {
            return false;
        };
        self.emit(Event::Dropped { call: id, why: why.into() });
        true
    }

    /// The solver asks the user for what it cannot list, and for every argument of a write.
    fn ask_for_argument(&mut self, id: CallId, action: &Action) -> bool {
        let call = &self.state.calls[id];
        let lacks = |param: &&belay_ir::Param| {
            call.proposal.by == Chooser::Solver
                && !param.field.ty.is_optional()
                && call.args.get(&param.field.name).is_none()
        };
        let Some(param) = action.open_params().find(lacks) else { return false };
        let (name, about) =
            (&param.field.name, param.field.description.as_ref().map(|text| format!(" ({text})")).unwrap_or_default());
        let earlier = self
            .state
            .failures(&action.name)
            .max_by_key(|failure| failure.call)
            .map(|failure| format!("The last try failed: {}. ", failure.reason));
        let listed = self.state.choices(action).listed.into_iter().find(|(listed, _)| listed == name);
        let expects = listed.map_or_else(
            || param.field.ty.to_string(),
            |(_, values)| values.iter().map(Value::brief).collect::<Vec<_>>().join(" | "),
        );
        let prompt = format!("{}What is `{name}`{about} for {}?", earlier.unwrap_or_default(), action.name);
        let wait = self.wait(WaitKind::Question, format!("c{id}.{name}"), prompt, WaitsOn::Argument(id, name.clone()));
        self.waits.push(Wait { expects: Some(expects), call: Some((action.name.clone(), call.args.clone())), ..wait });
        true
    }

    fn objection(
        &self,
        id: CallId,
        action: &Action,
        args: &Value,
        examined: &Examined,
    ) -> Option<(Refusal, Vec<Finding>)> {
        let (state, call) = (&*self.state, &self.state.calls[id]);
        if let Some(stopped) = &examined.stopped {
            return Some((
                if stopped.rule == BAD_ARGUMENTS { Refusal::Malformed } else { Refusal::Condition },
                vec![stopped.clone()],
            ));
        }
        if !examined.broken.is_empty() {
            return Some((Refusal::Condition, examined.broken.clone()));
        }
        if call.attempts > 0 || matches!(call.proposal.by, Chooser::Undo(_)) {
            return None;
        }
        let repeated = state
            .forbidden_repeat(action, args)
            .map(|_| Finding::new("repeated", "this write was already made, and is not made twice"));
        // A denial is simply decided again, so that the model hears the rule's own words.
        let is_deliberate = matches!(call.proposal.by, Chooser::Retry(_) | Chooser::Reread(_));
        let failed = state.barred(&action.name).or_else(|| {
            state
                .failed(&action.name, args)
                .filter(|failure| !is_deliberate && !matches!(failure.lasts, Lasts::Denial { .. }))
        });
        let failed = failed.map(|failure| {
            Finding::new("failed_before", format!("this was tried and nothing has changed since: {}", failure.reason))
        });
        let filtered = || state.filtered(action).filter(|_| call.proposal.by.is_told());
        repeated.or(failed).or_else(filtered).map(|finding| (Refusal::Unoffered, vec![finding]))
    }

    fn passes_checkpoints(&mut self, id: CallId, action: &Action, args: &Value) -> bool {
        let checks: Vec<_> = self
            .state
            .checks_before(&action.name)
            .map(|each| (each.checkpoint.name.clone(), each.passes, each.failed, each.needs))
            .collect();
        for (name, passes, failed, needs) in checks {
            let behind: Vec<FactRef> = needs.read.iter().chain(&needs.facts).cloned().collect();
            match needs.unjudged.first() {
                // After a correction it passes anew, so that what was redone lies before it.
                _ if passes && self.state.has_passed(&name) && !self.state.was_refuted_since(&name) => continue,
                _ if passes => {
                    self.emit(Event::CheckpointPassed { name, read: behind });
                    continue;
                }
                Some(judgement) if !needs.wants_work() => self.want(Task::Judge(judgement.clone())),
                _ => {
                    let why = if failed.is_empty() {
                        why_unknown(&Unknown::Missing, &needs.facts)
                    } else {
                        belay_ir::text::list(failed, 8)
                    };
                    self.emit(Event::CheckpointDue { name: name.clone() });
                    self.emit(Event::Refused {
                        call: id,
                        args: args.clone(),
                        refusal: Refusal::Condition,
                        findings: vec![Finding::new(&*name, why)],
                        behind,
                    });
                }
            }
            return false;
        }
        true
    }

    /// The actions that need no host.
    fn carry_out_here(&mut self, id: CallId, action: &Action, args: &Map) {
        let result = match &action.via {
            Via::Eval(expr) => {
                let (outcome, trace) = self.state.view().with_args(args, &[]).eval(expr);
                outcome.map_err(|unknown| why_unknown(&unknown, &trace.missed))
            }
            Via::Model => Ok(args.clone().into()),
            Via::Agent(_) => return self.start_sub(id, action, args),
            _ => return,
        };
        let failed = |why| Unusable::Failed(CallError::new(ErrorKind::Failed, why), String::new());
        let observed = result.map_err(failed).and_then(|value| self.state.observe_value(action, args, &value));
        self.settle_call(id, action, observed, None);
    }
}
