//! What a result proves: an action's `provides`, `invalidates` and `undo`, worked out on it.

use belay_ir::{Action, Evaluator, FactRef, Name, Provide, Scope, Type, Unknown, Value, Var};

use crate::log::{Observed, Provided};
use crate::query::needs::why_unknown;
use crate::state::view::View;

pub(crate) struct CannotProvide {
    pub(crate) fact: Name,
    pub(crate) why: String,
}

/// The view has the call's arguments and whatever is known of its reply.
pub(crate) fn observe(view: View, action: &Action) -> Result<Observed, CannotProvide> {
    let mut observed = Observed { result: view.var(Var::Result).unwrap_or_default(), ..Observed::default() };
    for provide in &action.provides {
        let facts = provided(view, provide).map_err(|unknown| CannotProvide {
            fact: provide.fact.clone(),
            why: why_unknown(&unknown, &Default::default()),
        })?;
        observed.facts.extend(facts);
    }
    for (name, key) in &action.invalidates {
        // Where the key cannot be told, every key is stale: too much is read again, never too little.
        let key = key.as_ref().and_then(|key| view.evaluator().key(key).ok());
        observed.invalidates.push(FactRef { name: name.clone(), key });
    }
    if let Some(undo) = &action.undo {
        observed.undo = undo.args.iter().map(|(name, expr)| Some((name.clone(), view.eval(expr).0.ok()?))).collect();
    }
    Ok(observed)
}

/// The facts that do not depend on what the action will reply.
pub(crate) fn foreseeable(view: View, action: &Action) -> Vec<Provided> {
    action.provides.iter().flat_map(|provide| provided(view, provide).unwrap_or_default()).collect()
}

fn provided(view: View, provide: &Provide) -> Result<Vec<Provided>, Unknown> {
    let mut evaluator = view.evaluator();
    evaluator.each(&provide.clauses, &mut |_, _| {});
    let read_by_clauses = evaluator.take_trace().read;

    let mut all = Vec::new();
    let mut problem = None;
    view.evaluator().each(&provide.clauses, &mut |evaluator, bound| {
        evaluator.take_trace();
        match bound.and_then(|()| one_fact(view, provide, evaluator)) {
            Ok(Some((fact, value))) => {
                let read = read_by_clauses.union(&evaluator.take_trace().read).cloned().collect();
                all.push(Provided { fact, value, verified: provide.verified, read });
            }
            // A fact that it needs is not usable, so this one stays missing.
            Ok(None) | Err(Unknown::Missing) => {}
            Err(unknown) => {
                problem.get_or_insert(unknown);
            }
        }
    });
    problem.map_or(Ok(all), Err)
}

/// `None` when the value is null and the fact cannot be: an absent optional field proves nothing.
fn one_fact(view: View, provide: &Provide, evaluator: &mut Evaluator) -> Result<Option<(FactRef, Value)>, Unknown> {
    let declared = view.state().agent().facts.get(&provide.fact).ok_or(Unknown::Missing)?;
    let fit = |ty: &Type, value: Value| ty.conform(&value).map_err(|mismatch| Unknown::Error(mismatch.to_string()));
    let key = match provide.key.as_ref().zip(declared.key.as_ref()) {
        Some((key, ty)) => Some(fit(ty, evaluator.value(key)?)?.to_text().into()),
        None => None,
    };
    match evaluator.value(&provide.value)? {
        Value::Null if !declared.ty.is_optional() => Ok(None),
        value => Ok(Some((FactRef { name: provide.fact.clone(), key }, fit(&declared.ty, value)?))),
    }
}
