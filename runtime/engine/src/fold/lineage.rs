//! The fold over where values came from.

use belay_ir::{Action, Expr, FactRef, Name, Value, Via};

use crate::log::{CallId, Origin, Provided, Wait, WaitKind};
use crate::state::State;
use crate::state::choices::choices;
use crate::state::lineage::Lineage;

pub(super) fn note_sent(state: &mut State, id: CallId, action: &Action) {
    let chosen = choices(state, action, &state.calls[id].args, &state.calls[id].grounds);
    for choice in chosen.values().filter(|_| action.via.leaves_the_run()) {
        state.passages.add(Origin::Model, &choice.value, &action.name, Lineage::default());
    }
    state.calls[id].choices = chosen;
}

pub(super) fn note_asked<'a>(state: &State, waits: impl Iterator<Item = &'a Wait>) {
    for (_, args) in waits.filter(|wait| wait.kind == WaitKind::Approval).filter_map(|wait| wait.call.as_ref()) {
        args.as_map().into_iter().flatten().for_each(|(_, value)| state.passages.open().question(value));
    }
}

pub(super) fn note_result(state: &State, id: CallId, action: &Action, result: &Value) {
    let origin = match action.via {
        _ if action.untrusted => Origin::Untrusted,
        Via::User(_) => Origin::User,
        Via::Model => return,
        _ => Origin::Trusted,
    };
    state.passages.add(origin, result, &action.name, of_result(state, id, action, result, |_| false));
}

/// A model reads the text of a failure too.
pub(super) fn note_failure(state: &State, action: &Action, text: &str) {
    if action.untrusted {
        state.passages.add(Origin::Untrusted, &text.into(), &action.name, Lineage::default());
    }
}

pub(super) fn of_provided(state: &State, id: CallId, action: &Action, provided: &Provided) -> Lineage {
    let exprs = || action.provides.iter().filter(|each| each.fact == provided.fact.name).flat_map(|each| each.exprs());
    let is_named = |param: &Name| exprs().any(|expr| expr.contains(|part| *part == Expr::Arg(param.clone())));
    let mut lineage = of_result(state, id, action, &provided.value, is_named);
    lineage.add(&state.facts.lineage(&provided.read));
    lineage
}

/// Of a result, or a value from one. `is_named` says which arguments it is certain to be made from.
fn of_result(state: &State, id: CallId, action: &Action, value: &Value, is_named: impl Fn(&Name) -> bool) -> Lineage {
    let call = &state.calls[id];
    let mut lineage = Lineage::tainted(action.untrusted.then_some(Origin::Untrusted));
    for (param, choice) in &call.choices {
        match action.via {
            _ if is_named(param) => lineage.add_choice(choice, None),
            Via::Model | Via::Eval(_) => lineage.add_choice(choice, None),
            // A sub-agent follows its own inputs, and a user's answer is the user's.
            Via::Agent(_) | Via::User(_) if !state.is_session => {}
            _ => lineage.add_choice(choice, Some(value)),
        }
    }
    if matches!(action.via, Via::Eval(_) | Via::Model) {
        lineage.add(&state.facts.lineage(call.grounds.read()));
    }
    if let Some(sub) = state.subs.get(&id) {
        let behind = Vec::from_iter(sub.agent().mentioned(&sub.agent().output).iter().map(FactRef::whole));
        lineage.add(&sub.facts.lineage(&behind));
    }
    lineage
}
