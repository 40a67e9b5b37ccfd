//! The fold over requests for approval, and what people make of them.

use belay_ir::Value;

use crate::error::Inconsistency;
use crate::log::{CallId, Event};
use crate::state::State;
use crate::state::person::Approval;
use crate::state::transcript::Turn;

pub(super) fn apply(state: &mut State, event: &Event) -> Result<(), Inconsistency> {
    match event {
        Event::ApprovalAsked { subject, party, rules, expires, quorums } => {
            let (id, rules, quorums) = (state.events, rules.clone(), quorums.clone());
            let approval = Approval { id, rules, quorums, expires: *expires, ..Approval::default() };
            state.person.approvals.insert((subject.clone(), *party), approval);
        }
        Event::ApprovalAnswered { subject, party, granted, by, roles, reason } => {
            let approval = state.person.approvals.get_mut(&(subject.clone(), *party));
            let approval = approval.ok_or(Inconsistency::Missing("such request for approval"))?;
            approval.agreed.extend(granted.then(|| (by.clone(), roles.clone())));
            approval.granted = (!granted || approval.has_its_quorums()).then_some(*granted);
            approval.reason.clone_from(reason);
        }
        Event::Amended { call, changed } => amend(state, *call, changed)?,
        _ => {}
    }
    Ok(())
}

fn amend(state: &mut State, id: CallId, changed: &Value) -> Result<(), Inconsistency> {
    if !state.calls.open.contains(&id) {
        return Err(Inconsistency::NotOpen(id));
    }
    let mut args = state.calls[id].arg_map().clone();
    args.extend(changed.as_map().cloned().unwrap_or_default());
    args.retain(|_, value| *value != Value::Null);
    state.calls[id].args = args.into();
    state.calls[id].is_amended = true;
    state.person.approvals.retain(|(subject, _), _| !subject.starts_with(&format!("call {id} ")));
    state
        .passages
        .add_users(&Value::List(changed.as_map().into_iter().flat_map(|all| all.values()).cloned().collect()));
    state.transcript.push(Turn::Note(format!("A person changed your call to {}.", state.title(id))));
    Ok(())
}
