//! The totals in a policy's input.

use belay_ir::{Action, Map, Name, Value};
use belay_policy::{Doc, Measure, Stage, Total};

use crate::books::{Book, Entry, Sum};
use crate::journal::rulebook::Rulebook;
use crate::state::State;
use crate::state::totals::Totals;
use crate::state::view::View;

/// Those that the ready-made policies have asked for, and that bear on this stage and this call.
pub(crate) fn for_policies(
    (state, rules): (&State, &Rulebook),
    totals: &Totals,
    stage: Stage,
    call: Option<(&Action, &Value)>,
) -> Doc {
    let value = |Total { name, of, window, .. }: &Total| {
        let sum = |book, action: Option<&Name>, amount: &str| {
            totals.get(name, &Sum { book, action: action.cloned(), amount: amount.into(), window: window.clone() })
        };
        let of_calls = |named: &Name, amount| {
            let named = Some(named).filter(|name| &***name != "*");
            let bears = call.is_some_and(|(action, _)| named.is_none_or(|name| *name == action.name));
            bears.then(|| sum(Book::of_calls(&state.principal), named, amount))?
        };
        match (of, stage) {
            (Measure::Tokens, Stage::Model) => sum(Book::of_models(&state.principal), None, Entry::TOKENS),
            (Measure::Cost, Stage::Model) => sum(Book::of_models(&state.principal), None, Entry::COST),
            (Measure::Calls { action }, _) => of_calls(action, Entry::CALL),
            (Measure::Spend { action, argument }, _) => of_calls(action, argument),
            (Measure::Successes { action, same, parameter }, Stage::Offer | Stage::Call) => {
                let with = match same {
                    Some(same) => Some((parameter.as_ref().unwrap_or(same).clone(), call?.1.get(same)?.clone())),
                    None => None,
                };
                Some(i64::from(state.books.open().has_succeeded(action, with)).into())
            }
            _ => None,
        }
    };
    Doc::object(rules.totals().filter_map(|total| Some((&*total.name, Doc::from(&value(total)?)))))
}

/// The agent's ledgers whose keys this call can work out.
pub(crate) fn ledgers(view: View, totals: &Totals, args: &Map) -> Doc {
    let all = view.state().agent().ledgers.iter().filter_map(|(name, ledger)| {
        let key = view.with_args(args).eval(&ledger.key).0.ok()?;
        Some((&**name, Doc::from(&totals.of_ledger(name, ledger, &key)?)))
    });
    Doc::object(all)
}
