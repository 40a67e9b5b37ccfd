//! The totals that an agent is held to across runs, and their limits, for an operator to look at.

use belay_ir::{Agent, BinaryOp, Decimal, Expr, Name, Value, Window};
use belay_policy::{Measure, Policies};

use crate::books::{Book, Entry, Sum};
use crate::state::State;
use crate::state::totals::key_of;
use crate::state::view::View;

/// A ledger, or a cap of `std:caps`.
pub struct Limit {
    pub name: String,
    /// Its book stands for all of the same [kind](Book::kind), one for each key.
    pub sum: Sum,
    pub window: Window,
    /// The lowest number that it is held under, if any rule names one.
    pub most: Option<Decimal>,
    /// The constraints that read it, as their author wrote them.
    pub rules: Vec<String>,
}

pub fn limits_of(agent: &Agent, policies: &Policies) -> Vec<Limit> {
    let mut limits = Vec::new();
    for (name, ledger) in &agent.ledgers {
        let constraints = agent.actions.iter().flat_map(|action| &action.constraints);
        let mut reading = Vec::from_iter(constraints.filter(|condition| reads(&condition.expr, name)));
        reading.dedup_by_key(|condition| &condition.name);
        let (book, window) = (Book::of_ledger(name, ledger, "*"), ledger.window.clone());
        limits.push(Limit {
            name: name.to_string(),
            sum: Sum { book, action: None, amount: Entry::POSTED.into(), window: Some(window.clone()) },
            window,
            most: reading.iter().filter_map(|condition| ceiling(&condition.expr, name)).min(),
            rules: reading.iter().map(|condition| condition.text.clone()).collect(),
        });
    }
    for total in policies.totals() {
        let Some(window) = total.window.clone() else { continue };
        let (calls, models) = (Book::of_calls(&Value::Null), Book::of_models(&Value::Null));
        let (name, book, action, amount) = match &total.of {
            Measure::Calls { action } => (format!("calls.{action}"), calls, Some(action), Entry::CALL),
            Measure::Spend { action, argument } => (format!("{action}.{argument}"), calls, Some(action), &**argument),
            Measure::Tokens => ("tokens".into(), models, None, Entry::TOKENS),
            Measure::Cost => ("cost".into(), models, None, Entry::COST),
            Measure::Successes { .. } => continue,
        };
        let action = action.filter(|action| &***action != "*").cloned();
        let sum = Sum { book, action, amount: amount.into(), window: Some(window.clone()) };
        limits.push(Limit { name, sum, window, most: total.most, rules: Vec::new() });
    }
    limits
}

fn reads(expr: &Expr, ledger: &Name) -> bool {
    expr.contains(|part| matches!(part, Expr::Total(name, _) if name == ledger))
}

/// The number in `total + amount <= 200`, or in the same written from the other side.
fn ceiling(expr: &Expr, ledger: &Name) -> Option<Decimal> {
    let (total, bound) = match expr {
        Expr::And(left, right) => return [left, right].into_iter().filter_map(|part| ceiling(part, ledger)).min(),
        Expr::Binary(BinaryOp::AtMost | BinaryOp::Less, total, bound)
        | Expr::Binary(BinaryOp::AtLeast | BinaryOp::Greater, bound, total) => (&**total, &**bound),
        _ => return None,
    };
    let is_total = |part: &Expr| matches!(part, Expr::Total(name, _) if name == ledger);
    let is_plain = match total {
        Expr::Binary(BinaryOp::Add, left, right) => is_total(left) || is_total(right),
        other => is_total(other),
    };
    if let (true, Expr::Const(Value::Number(most))) = (is_plain, bound) { Some(*most) } else { None }
}

/// The books that a run may have added to, each with its key in words. A store keeps only a hash of those.
pub(crate) fn keys(state: &State) -> Vec<(Book, String)> {
    let owner = state.principal.get("id").cloned().unwrap_or_default();
    let mut keys =
        vec![(Book::of_calls(&state.principal), owner.to_text()), (Book::of_models(&state.principal), owner.to_text())];
    for (name, ledger) in state.catalog.program().agents.iter().flat_map(|agent| &agent.ledgers) {
        keys.push((Book::of_ledger(name, ledger, &key_of(ledger, &owner)), owner.to_text()));
    }
    for (id, call) in state.calls.all.iter().enumerate() {
        for posting in state.action_of(id).into_iter().flat_map(|action| &action.postings) {
            let key = View::of(state).with_args(call.arg_map()).eval(&posting.key).0;
            if let (Ok(key), Some(ledger)) = (key, state.agent().ledgers.get(&posting.ledger)) {
                let words = if key == Value::Null { String::new() } else { key.to_text() };
                keys.push((Book::of_ledger(&posting.ledger, ledger, &key_of(ledger, &key)), words));
            }
        }
    }
    keys
}
