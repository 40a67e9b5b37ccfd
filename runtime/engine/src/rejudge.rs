//! Asks other policies the questions that a stored run's gate was asked, each on the state that the run had then.

use std::sync::Arc;

use belay_ir::{Name, Value};
use belay_policy::{Doc, Policies, Stage, Verdict};

use crate::Catalog;
use crate::gate::input::{Rulebook, action_doc};
use crate::log::{Event, Record, Refusal, Wait, WaitsOn};
use crate::state::State;

pub struct Rejudged {
    /// The position of the event that followed from the decision.
    pub event: usize,
    /// The action or, for another stage, its package.
    pub about: String,
    pub verdict: Verdict,
}

/// The same policies bind every agent of the run. A decision that let nothing happen is found again only for a call.
pub fn rejudge(catalog: Arc<Catalog>, records: &[Record], policies: &Policies) -> Result<Vec<Rejudged>, String> {
    let (mut top, mut all) =
        (State::new(catalog, records.first().map(|first| first.at).unwrap_or_default()), Vec::new());
    let rules = Rulebook(vec![policies], None);
    for (position, Record { at, event: outer }) in records.iter().enumerate() {
        let (mut state, mut event) = (&mut top, outer);
        while let Event::Sub { call, event: inner } = event {
            (state, event) = (state.sub(*call, *at)?, inner);
        }
        state.pass_time(*at);
        all.extend(ask(state, event, &rules).map(|(about, verdict)| Rejudged { event: position, about, verdict }));
        top.apply(*at, outer)?;
    }
    Ok(all)
}

fn ask(state: &mut State, event: &Event, rules: &Rulebook) -> Option<(String, Verdict)> {
    let catalog = state.catalog.clone();
    let on_call = |name: Name, args: &Value, state: &mut State| {
        Some((name.to_string(), rules.decide_call(state, catalog.action(&name)?, args)))
    };
    let (stage, parts) = match event {
        Event::Sent { call, args, .. } | Event::Refused { call, args, refusal: Refusal::Policy, .. } => {
            // One that was waited for has been judged at the wait.
            let made = state.calls.get(*call).filter(|made| made.attempts == 0)?;
            let was_asked = state.approvals.keys().any(|(subject, _)| subject.starts_with(&format!("call {call} ")));
            return on_call(made.proposal.action.clone(), args, state).filter(|_| !was_asked);
        }
        Event::Waiting { wait: wait @ Wait { on: WaitsOn::Approval(subject), call: Some((name, args)), .. } } => {
            let is_first = state.wait.as_ref().is_none_or(|earlier| earlier.on != wait.on);
            return on_call(name.clone(), args, state).filter(|_| is_first && subject.starts_with("call "));
        }
        Event::Admitted => (Stage::Start, Vec::new()),
        Event::ModelAsked { purpose, profile } => (
            Stage::Model,
            vec![("model", Doc::object([("profile", (&**profile).into()), ("purpose", purpose.name().into())]))],
        ),
        Event::Succeeded { call, observed } => {
            let made = state.calls.get(*call)?;
            let action = action_doc(catalog.action(&made.proposal.action)?);
            (
                Stage::Result,
                vec![("action", action), ("args", (&made.args).into()), ("result", (&observed.result).into())],
            )
        }
        Event::ReplanBegan { alarm, scope, .. } => {
            let replan =
                Doc::object([("event", alarm.signal.name().into()), ("scope", scope.to_string().as_str().into())]);
            (Stage::Replan, vec![("replan", replan)])
        }
        Event::Achieved { output } => (Stage::Finish, vec![("output", output.into())]),
        _ => return None,
    };
    Some((format!("belay.{}", stage.name()), rules.decide(stage, &state.gate_input(rules), &parts)))
}
