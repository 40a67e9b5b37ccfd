//! A person's replies to what the run is waiting for.

use belay_ir::{FactRef, Map, Purpose, Type, Value};

use super::Step;
use crate::log::Task;
use crate::log::{CallError, CallId, ErrorKind, Event, Status, Wait, WaitKind, WaitsOn};
use crate::state::Consult;
use crate::state::calls::Phase;
use crate::{Answer, BadInput, Typed};

impl Step<'_> {
    pub(super) fn hear(&mut self, answer: Answer) -> Result<(), BadInput> {
        if let Answer::To(id, answer) = answer {
            return match self.awaited() {
                Some(wait) if wait.id == id => self.hear(*answer),
                _ => Err(BadInput(format!("the run is no longer waiting for {id}; look at it again"))),
            };
        }
        let is_approval = matches!(answer, Answer::Approve | Answer::Reject);
        self.take_answer(answer)?;
        let is_speaking = |consult: &Consult| matches!(consult.task, Task::Decide | Task::Reply);
        // What the model is writing would be blind to this.
        if !is_approval && self.state.consult.as_ref().is_some_and(is_speaking) {
            self.emit(Event::ModelSkipped { why: "the user spoke meanwhile".into() });
        }
        Ok(())
    }

    fn take_answer(&mut self, answer: Answer) -> Result<(), BadInput> {
        if self.state.status == Status::Failed {
            return Err(BadInput(format!(
                "the run has ended for good ({}); start a new one",
                self.state.ending.reason.as_deref().unwrap_or_default()
            )));
        }
        let wait = self.awaited();
        let is_change =
            matches!(answer, Answer::Correct(..) | Answer::Dispute(_) | Answer::Constrain(_) | Answer::Unconstrain(_));
        if self.state.status != Status::Running {
            self.emit(Event::Resumed);
        }
        let delegated = self.state.subs.keys().next().copied();
        let is_for_sub = match &answer {
            Answer::Correct(name, _) | Answer::Dispute(name) => self.catalog.fact_ref(name).is_err(),
            Answer::Done(None) => wait.is_none(),
            _ => false,
        };
        if let Some(call) = delegated.filter(|_| is_for_sub) {
            return self.in_sub(call, |sub| sub.hear(answer));
        }
        // A person has finished the work of a sub-agent that stopped.
        if let (Some(call), Answer::Done(result), None) = (delegated, &answer, &wait) {
            return self.it_happened(call, result.clone());
        }
        match (answer, wait) {
            (answer, Some(Wait { on: WaitsOn::Sub(call), .. })) if !is_change => self.in_sub(call, |sub| sub.hear(answer)),
            (Answer::Correct(name, typed), _) => self.correct_fact(&name, &typed, None).map_err(BadInput),
            (Answer::Dispute(name), _) => self.dispute(&name, None).map_err(BadInput),
            (Answer::Constrain(written), _) => self.constrain(&written).map_err(BadInput),
            (Answer::Unconstrain(name), _) => self.unconstrain(&name).map_err(BadInput),
            (Answer::Message(text), wait) => self.message(text, wait),
            (Answer::Value(typed), Some(wait)) if matches!(wait.kind, WaitKind::Question | WaitKind::Message) => self.answer(&wait, &typed).map_err(BadInput),
            (answer @ (Answer::Approve | Answer::Reject), Some(Wait { on: WaitsOn::Approval(subject), of: Some(party), .. })) => {
                self.emit(Event::ApprovalAnswered { subject, party, granted: answer == Answer::Approve });
                Ok(())
            }
            (Answer::Done(result), Some(Wait { on: WaitsOn::Outcome(call), .. })) => self.it_happened(call, result),
            (Answer::NotDone, Some(Wait { on: WaitsOn::Outcome(call), .. })) if self.state.course.doubted.contains(&call) => {
                self.drop_outdated(call);
                Ok(())
            }
            (Answer::NotDone, Some(Wait { on: WaitsOn::Outcome(call), .. })) => {
                self.emit(Event::Retrying { call, error: CallError::new(ErrorKind::Failed, "a person says that it did not happen"), at: self.state.now });
                Ok(())
            }
            (Answer::Done(None), None) if !self.state.course.undo.is_empty() => {
                self.state.course.undo.front().copied().into_iter().for_each(|call| self.emit(Event::UndoneByHand { call }));
                Ok(())
            }
            (_, wait) => Err(BadInput(match wait.map(|wait| wait.kind) {
                Some(WaitKind::Question) => "the run is waiting for an answer; give --answer".into(),
                Some(WaitKind::Message) => "the run is waiting for a message; give --message".into(),
                Some(WaitKind::Approval) => "the run is waiting for approval; give --approve or --reject".into(),
                Some(WaitKind::Outcome) => "the run is waiting to hear whether a write happened; give --outcome done or --outcome not-done".into(),
                None => "the run is not waiting for that; resume it with no flag, or change something with --correct or --message".into(),
            })),
        }
    }

    /// What the run last asked, if that is still open. After a crash it is a write of unknown outcome.
    pub(super) fn awaited(&self) -> Option<Wait> {
        let state = &*self.state;
        let is_open = |wait: &Wait| match &wait.on {
            WaitsOn::Input(name) => state.facts.value(&FactRef::whole(name)).is_none(),
            WaitsOn::Result(call) | WaitsOn::Sub(call) => state.open.contains(call),
            WaitsOn::Argument(call, name) => state.open.contains(call) && state.calls[*call].args.get(name).is_none(),
            WaitsOn::Outcome(call) => {
                state.calls.get(*call).is_some_and(|call| matches!(call.phase, Phase::Unknown(_)))
            }
            WaitsOn::Approval(subject) => wait
                .of
                .and_then(|party| state.approvals.get(&(subject.clone(), party)))
                .is_some_and(|approval| approval.granted.is_none()),
            WaitsOn::Message => state.course.question.is_some() || (state.agent().goal.is_none() && !state.owes_reply),
        };
        let unknown = |id: &CallId| match &state.calls[*id].phase {
            Phase::Unknown(_) => self.wait_of(*id, self.action_of(*id)?),
            Phase::Delegated if state.subs.get(id).is_some_and(has_unknown_outcome) => {
                Some(self.wait(WaitKind::Outcome, String::new(), String::new(), WaitsOn::Sub(*id)))
            }
            _ => None,
        };
        state.wait.clone().filter(is_open).or_else(|| state.open.iter().find_map(unknown))
    }

    /// The type that a question's answer must have.
    pub(super) fn expected(&self, wait: &Wait) -> Option<Type> {
        match &wait.on {
            WaitsOn::Input(name) => self.catalog.agent().type_of(name).cloned(),
            WaitsOn::Result(call) => Some(self.action_of(*call)?.result.clone()),
            WaitsOn::Argument(call, name) => Some(self.action_of(*call)?.param(name)?.field.ty.clone()),
            WaitsOn::Message => Some(Type::STRING),
            _ => None,
        }
    }

    pub(super) fn answer(&mut self, wait: &Wait, typed: &Typed) -> Result<(), String> {
        let ty = self.expected(wait).ok_or("the run is not waiting for an answer")?;
        let value =
            typed.read(&ty).map_err(|mismatch| format!("that does not answer {:?}: {mismatch}", wait.prompt))?;
        match &wait.on {
            WaitsOn::Input(name) => self.emit(Event::UserSet { fact: FactRef::whole(name), value, quote: None }),
            WaitsOn::Argument(call, name) => self.emit(Event::ArgumentGiven { call: *call, name: name.clone(), value }),
            WaitsOn::Result(call) => self.take_result(*call, &value),
            _ => self.emit(Event::Message { text: value.to_text(), sort: self.sorts_messages() }),
        }
        Ok(())
    }

    /// In a conversation a message is just the next turn, so no model call is spent on sorting it.
    pub(super) fn sorts_messages(&self) -> bool {
        (self.catalog.agent().goal.is_some() || self.missing_input().is_some()) && self.has_model(Purpose::Classify)
    }

    fn take_result(&mut self, call: CallId, value: &Value) {
        let Some(action) = self.action_of(call) else { return };
        let observed =
            self.state.observe_value(action, self.state.calls[call].args.as_map().unwrap_or(&Map::new()), value);
        self.settle_call(call, action, observed, None);
    }

    fn it_happened(&mut self, call: CallId, result: Option<Typed>) -> Result<(), BadInput> {
        let Some(action) = self.action_of(call) else { return Ok(()) };
        let blind = self.state.observe_blindly(action, self.state.calls[call].args.as_map().unwrap_or(&Map::new()));
        match (result, blind) {
            (Some(typed), _) => {
                let value = typed
                    .read(&action.result)
                    .map_err(|mismatch| BadInput(format!("that is not a result of `{}`: {mismatch}", action.name)))?;
                self.take_result(call, &value);
            }
            (None, Some(observed)) => self.emit(Event::Succeeded { call, observed }),
            (None, None) => self.fail(
                call,
                action,
                CallError::new(ErrorKind::BadResult, "a person says that it happened, and gave no result"),
                true,
            ),
        }
        Ok(())
    }
}

fn has_unknown_outcome(state: &crate::state::State) -> bool {
    state.open.iter().any(|id| matches!(state.calls[*id].phase, Phase::Unknown(_)))
        || state.subs.values().any(has_unknown_outcome)
}
