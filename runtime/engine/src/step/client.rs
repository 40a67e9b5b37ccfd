//! A run whose calls are picked by a client outside. Each request is a round, with the same checks as a model's.

use belay_ir::{Value, Via};

use super::{Flow, Step};
use crate::BadInput;
use crate::log::{Chooser, Event, Status, WaitKind, WaitsOn, Withheld};
use crate::look::gap::Focus;
use crate::look::narrow::Narrowed;
use crate::model::{Tool, ToolCall};
use crate::state::State;
use crate::state::calls::Phase;
use crate::state::transcript::{Observation, Observe, Turn};

impl<'a> Step<'a> {
    pub(super) fn await_client(&mut self) -> Option<Flow> {
        self.state.has_client.then(|| {
            let (label, prompt) = (format!("r{}", self.state.round.number), "It is the client's turn".into());
            self.waits.push(self.wait(WaitKind::Message, label, prompt, WaitsOn::Message));
            Flow::Blocked
        })
    }

    /// The client is not the user, so it is not let answer for them.
    fn narrow_for_client(&mut self) -> Narrowed<'a> {
        let mut narrowed = self.narrow(&Focus::default());
        let asking = narrowed.candidates.extract_if(.., |candidate| matches!(candidate.action.via, Via::User(_)));
        narrowed.withheld.extend(asking.map(|candidate| Withheld {
            action: candidate.action.name.clone(),
            rule: "user".into(),
            why: "it asks a person, and none is connected".into(),
            at: None,
        }));
        narrowed
    }

    pub(crate) fn tools(&mut self) -> Vec<Tool> {
        if self.state.status == Status::Failed {
            return Vec::new();
        }
        // Nothing is recorded here, so what has expired since is only dropped at the next request.
        let narrowed = self.narrow_for_client();
        narrowed.candidates.iter().map(|candidate| crate::prompt::tool(self.state, candidate.action)).collect()
    }

    pub(super) fn take_request(&mut self, name: String, arguments: String) -> Result<(), BadInput> {
        if !self.state.awaits_client() {
            return Err(BadInput("the run is not waiting for a call".into()));
        }
        self.emit(Event::Resumed);
        self.emit(Event::Requested);
        self.expire_facts();
        let Narrowed { candidates, withheld, .. } = self.narrow_for_client();
        let offered = candidates.iter().map(|candidate| candidate.action.name.clone()).collect();
        let number = self.state.round.number.saturating_add(1);
        self.emit(Event::Round { number, steps: Vec::new(), gap: Vec::new(), offered, withheld, unrecalled: 0 });
        self.tool_call(Chooser::Client, &ToolCall { id: String::new(), name, arguments });
        Ok(())
    }
}

impl State {
    pub(crate) fn awaits_client(&self) -> bool {
        self.has_client
            && self.status == Status::Waiting
            && self.wait.as_ref().is_some_and(|wait| wait.on == WaitsOn::Message)
    }

    pub(crate) fn served(&self) -> Vec<Result<Value, String>> {
        let was_replaced = |call| self.calls[call..].iter().any(|later| later.proposal.by == Chooser::Fallback(call));
        let batches = self
            .transcript
            .turns
            .iter()
            .filter_map(|turn| if let Turn::Auto(batch) = turn { Some(batch) } else { None });
        let outcome = |Observation { call, outcome }: &Observation| match outcome {
            Observe::Done { result, .. } => Ok(result.clone()),
            Observe::Refused(why) => Err(format!("Refused: {why}")),
            Observe::Failed(_, why) if self.calls[*call].phase == Phase::Done => {
                Err(format!("It took effect, but {why}"))
            }
            Observe::Failed(kind, why) => Err(format!("Failed ({}): {why}", kind.name())),
            Observe::NotRun(why) => Err(format!("Not run: {why}")),
        };
        let own = batches
            .flat_map(|batch| &batch.shown)
            .filter(|each| each.call >= self.round.first_call && !was_replaced(each.call));
        own.map(outcome).collect()
    }
}
