//! The lists behind `in` and `each` parameters.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use belay_ir::{Action, Expr, Fill, Function, Name, Param, Type, Unknown, Value};

use super::view::{Needs, View};
use crate::state::State;

pub(crate) struct Listed {
    /// In order, without repeats.
    pub(crate) items: Result<Vec<Value>, Unknown>,
    pub(crate) needs: Needs,
    members: HashSet<Value>,
}

impl Listed {
    pub(crate) fn admits(&self, param: &Param, value: &Value) -> bool {
        match value.as_list() {
            Some(several) if takes_several(param) => several.iter().all(|item| self.members.contains(item)),
            _ => self.members.contains(value),
        }
    }
}

/// `ids: [string] in list` takes any number of the list's items.
pub(crate) fn takes_several(param: &Param) -> bool {
    matches!((&param.fill, param.field.ty.present()), (Fill::Among(_), Type::List(_)))
}

/// Each of n calls checks its membership, so a list is kept until a fact that it names changes.
#[derive(Default)]
pub(crate) struct Lists(Mutex<BTreeMap<(Name, Name), Kept>>);

struct Kept {
    list: Arc<Listed>,
    names: BTreeSet<Name>,
    clock: u64,
}

impl State {
    pub(crate) fn listed(&self, action: &Action, param: &Param, view: View) -> Arc<Listed> {
        let key = (action.name.clone(), param.field.name.clone());
        let mut kept = self.lists.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(kept) =
            kept.get(&key).filter(|kept| kept.names.iter().all(|name| self.facts.changed_at(name) <= kept.clock))
        {
            return kept.list.clone();
        }
        let list = Arc::new(evaluate(param, view));
        let varies = |expr: &Expr| {
            expr.contains(|part| matches!(part, Expr::Arg(_) | Expr::Called(_) | Expr::Call(Function::Now, _)))
        };
        let through_lets = param.expr().is_some_and(|expr| expr.contains(|part| matches!(part, Expr::Let(_))))
            && self.agent().lets.values().any(varies);
        if !param.expr().is_some_and(varies) && !through_lets {
            kept.insert(
                key,
                Kept { list: list.clone(), names: self.agent().mentioned(param.expr()), clock: self.facts.clock },
            );
        }
        list
    }
}

fn evaluate(param: &Param, view: View) -> Listed {
    let (outcome, trace) =
        param.expr().map_or_else(|| (Err(Unknown::Open), Default::default()), |expr| view.eval(expr));
    let ty = if takes_several(param) { param.field.ty.present().clone() } else { Type::list(param.field.ty.clone()) };
    let mut members = HashSet::new();
    let items = outcome.and_then(|list| ty.conform(&list).map_err(|mismatch| Unknown::Error(mismatch.to_string())));
    let items = items.map(|list| {
        list.as_list().unwrap_or_default().iter().filter(|item| members.insert((*item).clone())).cloned().collect()
    });
    let mut needs = Needs::from(trace);
    if items.is_ok() {
        needs.facts.clear();
    }
    Listed { items, needs, members }
}
