//! Which arguments of a call need their origins looked for, and what code made each from.

use std::collections::BTreeMap;
use std::sync::Arc;

use belay_ir::{Action, Expr, Name, Value};

use crate::log::Grounds;
use crate::state::State;
use crate::state::lineage::{Choice, Lineage};

/// An argument that is left out is plainly code's.
pub(crate) fn choices(state: &State, action: &Action, args: &Value, grounds: &Grounds) -> BTreeMap<Name, Arc<Choice>> {
    let heard = state.passages.open().all.len();
    let mut all = BTreeMap::new();
    // What code binds may be made from what a model wrote, so that comes first.
    let (written, bound): (Vec<_>, Vec<_>) = action.params.iter().partition(|param| param.expr().is_none());
    for param in written.into_iter().chain(bound) {
        let Some(value) = args.get(&param.field.name) else { continue };
        let lineage = param.expr().map(|expr| made_from(state, expr, grounds, &all));
        if !lineage.as_ref().is_some_and(Lineage::is_plain) {
            all.insert(param.field.name.clone(), Choice::new(value, &param.field.ty, lineage, heard).into());
        }
    }
    all
}

fn made_from(state: &State, expr: &Expr, grounds: &Grounds, earlier: &BTreeMap<Name, Arc<Choice>>) -> Lineage {
    let named = state.agent().mentioned([expr]);
    let mut lineage = state.facts.lineage(grounds.read().filter(|fact| named.contains(&fact.name)));
    for (_, choice) in earlier.iter().filter(|(name, _)| expr.contains(|part| *part == Expr::Arg((*name).clone()))) {
        lineage.add_choice(choice, None);
    }
    lineage
}
