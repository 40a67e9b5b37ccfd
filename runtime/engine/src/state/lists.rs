//! The lists behind `in` and `each` parameters.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, PoisonError};

use belay_ir::{Action, Expr, Fill, Param, Type, Unknown, Value};

use crate::catalog::changes_between_facts;

use crate::log::CallId;
use crate::state::State;
use crate::state::caches::{KeptList, Listed};
use crate::state::view::View;

/// `ids: [string] in list` takes any number of the list's items.
pub(crate) fn takes_several(param: &Param) -> bool {
    matches!((&param.fill, param.field.ty.present()), (Fill::Among(_), Type::List(_)))
}

pub(crate) fn admits(list: &Listed, param: &Param, value: &Value) -> bool {
    match value.as_list() {
        Some(several) if takes_several(param) => several.iter().all(|item| list.members.contains(item)),
        _ => list.members.contains(value),
    }
}

pub(crate) fn listed(view: View, action: &Action, param: &Param) -> Arc<Listed> {
    if view.is_hypothetical() {
        return Arc::new(evaluate(param, view));
    }
    let state = view.state();
    let key = (action.name.clone(), param.field.name.clone());
    let mut kept = state.caches.lists.lock().unwrap_or_else(PoisonError::into_inner);
    let is_current = |kept: &&KeptList| state.facts.are_unchanged(&kept.names, kept.clock);
    if let Some(kept) = kept.get(&key).filter(is_current) {
        return kept.list.clone();
    }
    let list = Arc::new(evaluate(param, view));
    let varies = |part: &Expr| matches!(part, Expr::Arg(_) | Expr::Var(_)) || changes_between_facts(part);
    if !state.agent().uses(param.expr(), varies) {
        let names = state.agent().mentioned(param.expr());
        kept.insert(key, KeptList { list: list.clone(), names, clock: state.facts.clock });
    }
    list
}

/// Whether the value that a call took from a list is no longer in it.
pub(crate) fn has_left_list(state: &State, id: CallId, param: &str) -> bool {
    let Some(action) = state.action_of(id) else { return false };
    let args = state.calls[id].arg_map();
    let (Some(param), Some(value)) = (action.param(param), args.get(param)) else { return false };
    let list = listed(View::of(state).with_args(args), action, param);
    list.items.is_ok() && !admits(&list, param, value)
}

fn evaluate(param: &Param, view: View) -> Listed {
    let (outcome, trace) = match param.expr() {
        Some(expr) => view.unrecorded().eval(expr),
        None => (Err(Unknown::Open), Default::default()),
    };
    let ty = if takes_several(param) { param.field.ty.present().clone() } else { Type::list(param.field.ty.clone()) };
    let mut members = HashSet::new();
    let list = outcome.and_then(|list| ty.conform(&list).map_err(|mismatch| Unknown::Error(mismatch.to_string())));
    let items = list.map(|list| {
        let items = list.as_list().unwrap_or_default().iter().cloned();
        items.filter(|item| members.insert(item.clone())).collect()
    });
    let missed = if items.is_ok() { BTreeSet::new() } else { trace.missed };
    Listed { items, members, read: trace.read, missed }
}
