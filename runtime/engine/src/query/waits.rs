//! What a run is asking a person.

use belay_ir::{Field, Type, Via};

use crate::log::{CallId, Status, Wait, WaitKind, WaitsOn};
use crate::query::provides::observe;
use crate::state::State;
use crate::state::calls::Phase;
use crate::state::view::View;

/// The waits of one agent of a run.
#[derive(Clone, Copy)]
pub(crate) struct Waits<'a> {
    pub(crate) state: &'a State,
    /// The calls that lead to this sub-agent. Empty at the top.
    pub(crate) path: &'a [CallId],
}

impl<'a> Waits<'a> {
    /// `label` tells it from every other wait of this agent, so that an answer can name it.
    pub(crate) fn new_wait(self, kind: WaitKind, label: &str, prompt: String, on: WaitsOn) -> Wait {
        let path: String = self.path.iter().map(|call| format!("c{call}.")).collect();
        let id = format!("{}.{path}{label}", self.state.run);
        let (rules, quorums, agreed) = (Vec::new(), Vec::new(), Vec::new());
        Wait { id, kind, prompt, on, call: None, expects: None, rules, of: None, expires: None, quorums, agreed }
    }

    /// All that are open. They can be answered in any order, also while the run goes on with an earlier one.
    pub(crate) fn approvals(self) -> Vec<Wait> {
        let is_open =
            |wait: &&Wait| match wait.on {
                WaitsOn::Sub(call) => self.state.subs.get(&call).is_some_and(|state| {
                    Waits { state, path: &[] }.approvals().iter().any(|inner| inner.id == wait.id)
                }),
                _ => self.is_open(wait) && wait.call_id().is_none_or(|call| self.state.calls.open.contains(&call)),
            };
        let all = self.state.wait.iter().chain(&self.state.other_waits);
        all.filter(|wait| wait.kind == WaitKind::Approval).filter(is_open).cloned().collect()
    }

    pub(crate) fn named(self, id: &str) -> Option<Wait> {
        self.awaited().into_iter().chain(self.approvals()).chain(self.unknown_outcomes()).find(|wait| wait.id == id)
    }

    /// All that a person is being asked, whatever else the run is doing. A conversation's next message is no request.
    pub(crate) fn requests(self) -> Vec<Wait> {
        if matches!(self.state.status, Status::Finished | Status::Failed) {
            return Vec::new();
        }
        let question = self.state.wait.clone().filter(|wait| wait.kind == WaitKind::Question && self.is_open(wait));
        self.unknown_outcomes().into_iter().chain(question).chain(self.approvals()).collect()
    }

    /// What the run last asked, if that is still open. After a crash it is a write of unknown outcome.
    pub(crate) fn awaited(self) -> Option<Wait> {
        self.state.wait.clone().filter(|wait| self.is_open(wait)).or_else(|| self.unknown_outcomes().into_iter().next())
    }

    /// The open wait, if it is for a value.
    pub(crate) fn question(self) -> Option<Wait> {
        self.awaited().filter(|wait| wait.kind == WaitKind::Question && wait.on != WaitsOn::Message)
    }

    pub(crate) fn is_open(self, wait: &Wait) -> bool {
        let (state, calls) = (self.state, &self.state.calls);
        match &wait.on {
            WaitsOn::Input(name) => !state.facts.is_known(name),
            WaitsOn::Result(call) | WaitsOn::Sub(call) => calls.open.contains(call),
            WaitsOn::Argument(call, name) => calls.open.contains(call) && calls[*call].args.get(name).is_none(),
            WaitsOn::Outcome(call) => calls.get(*call).is_some_and(|call| matches!(call.phase, Phase::Unknown(_))),
            WaitsOn::Approval(subject) => {
                let approval = wait.of.and_then(|party| state.person.approval(subject, party));
                approval.is_some_and(|approval| approval.granted.is_none())
            }
            WaitsOn::Message => {
                state.person.question.is_some() || (state.is_conversation() && !state.person.owed_reply)
            }
        }
    }

    fn unknown_outcomes(self) -> Vec<Wait> {
        let mut waits = Vec::new();
        for id in &self.state.calls.open {
            match (&self.state.calls[*id].phase, self.state.subs.get(id)) {
                (Phase::Unknown(_), _) => waits.extend(self.of_call(*id)),
                (Phase::Delegated, Some(state)) => {
                    let inner = Waits { state, path: &[self.path, &[*id]].concat() }.unknown_outcomes();
                    waits.extend(inner.into_iter().map(|wait| Wait { on: WaitsOn::Sub(*id), ..wait }));
                }
                _ => {}
            }
        }
        waits
    }

    /// What a person must say before this call can go on, if anything.
    pub(crate) fn of_call(self, id: CallId) -> Option<Wait> {
        let (call, action) = (&self.state.calls[id], self.state.action_of(id)?);
        let view = View::of(self.state).with_args(call.arg_map());
        let mut wait = match (&call.phase, &action.via) {
            (Phase::Asking, Via::User(question)) => {
                self.new_wait(WaitKind::Question, &format!("c{id}"), view.say(question), WaitsOn::Result(id))
            }
            (Phase::Unknown(error), _) => {
                // Each attempt is another question, so that an answer about one is not taken for the next.
                let label = if call.attempts > 1 { format!("c{id}t{}", call.attempts) } else { format!("c{id}") };
                let prompt = format!("Did {} take effect? It may have been received ({error})", self.state.title(id));
                self.new_wait(WaitKind::Outcome, &label, prompt, WaitsOn::Outcome(id))
            }
            _ => return None,
        };
        let args_suffice = || observe(view, action).is_ok_and(|blind| blind.undo.is_some() || action.undo.is_none());
        if wait.kind == WaitKind::Question || !args_suffice() {
            wait.expects = Some(action.result.to_string());
        }
        wait.call = Some((action.name.clone(), call.args.clone()));
        Some(wait)
    }

    /// The type that a question's answer must have.
    pub(crate) fn expected(self, wait: &Wait) -> Option<Type> {
        match &wait.on {
            WaitsOn::Input(name) => self.state.agent().type_of(name).cloned(),
            WaitsOn::Result(call) => Some(self.state.action_of(*call)?.result.clone()),
            WaitsOn::Argument(call, name) => Some(self.state.action_of(*call)?.param(name)?.field.ty.clone()),
            WaitsOn::Message => Some(Type::STRING),
            _ => None,
        }
    }

    pub(crate) fn missing_input(self) -> Option<&'a Field> {
        let mut fields = self.state.agent().inputs.iter().map(|input| &input.field);
        fields.find(|field| !self.state.facts.is_known(&field.name))
    }
}
