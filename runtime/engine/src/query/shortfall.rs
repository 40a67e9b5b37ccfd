//! What there is to say of a false condition besides that it is false: the item that failed, and a judge's reason.

use belay_ir::{Clause, Condition, Evaluator, Expr, Function, Judgement, Name, text};

use crate::log::{CauseKind, Remedy};
use crate::state::State;
use crate::state::plan::Made;
use crate::state::view::View;

const MOST_ITEMS: usize = 3;

/// Nothing, if the condition reads a hidden fact.
pub(crate) fn shortfall(view: View, expr: &Expr) -> Vec<String> {
    let state = view.state();
    let mut details = Vec::new();
    if !state.agent().mentioned([expr]).iter().any(|name| state.catalog.is_hidden(name)) {
        explain(state, &mut view.evaluator(), expr, &mut details);
    }
    details
}

/// The criteria that failed each choice which was taken back since the user last changed something.
pub(crate) fn missed_by_every_choice(state: &State) -> Option<String> {
    let is_taken_back = |made: &&Made| matches!(&made.remedy, Remedy::Rollback(back) if matches!(back.cause.kind, CauseKind::Choice | CauseKind::Source));
    let since_change = state.recovery.corrections.iter().rev().take_while(|made| !made.alarm.is_users_change());
    let mut tries: Vec<&Made> = since_change.filter(is_taken_back).collect();
    // The last choice is not taken back, if the run is handed over on it.
    tries
        .extend(state.recovery.corrections.last().filter(|last| last.remedy == Remedy::Interrupt && !tries.is_empty()));
    tries.retain(|made| !made.missed.is_empty());
    let is_unmet = |criterion: &&Condition| View::of(state).truth(&criterion.expr) != Ok(true);
    let named = |is_named: &dyn Fn(&Name) -> bool| {
        let criteria = state.agent().criteria().iter().filter(|criterion| is_named(&criterion.name)).filter(is_unmet);
        text::list(criteria.map(|criterion| format!("{} (`{}`)", criterion.name, criterion.text)), 8)
    };
    let always = named(&|name| tries.iter().all(|made| made.missed.contains(name)));
    let ever = named(&|name| tries.iter().any(|made| made.missed.contains(name)));
    (!ever.is_empty()).then(|| match always.is_empty() {
        true => format!("no choice meets these at once: {ever}"),
        false => format!("no choice meets {always}"),
    })
}

fn explain(state: &State, evaluator: &mut Evaluator, expr: &Expr, details: &mut Vec<String>) {
    match expr {
        _ if evaluator.truth(expr) != Ok(false) => {}
        Expr::And(left, right) => [left, right].into_iter().for_each(|side| explain(state, evaluator, side, details)),
        Expr::Call(Function::All, args) if let [Expr::Comprehension(test, clauses)] = &args[..] => {
            let mut failed = 0;
            evaluator.each(clauses, &mut |evaluator, bound| {
                if bound.is_ok() && failed < MOST_ITEMS && evaluator.truth(test) == Ok(false) {
                    failed += 1;
                    details.push(format!("it fails for {}", bindings(evaluator, clauses)));
                    explain(state, evaluator, test, details);
                }
            });
        }
        _ => expr.walk(&mut |part| {
            let Expr::Judge(value, rubric) = part else { return };
            let (Ok(value), Ok(rubric)) = (evaluator.value(value), evaluator.value(rubric)) else { return };
            if let Some((score, reason)) = state.scores.get(&Judgement { value, rubric: rubric.to_text() }) {
                let reason = if reason.is_empty() { String::new() } else { format!(" ({reason})") };
                details.push(format!("the judge gave {score}{reason}"));
            }
        }),
    }
}

fn bindings(evaluator: &mut Evaluator, clauses: &[Clause]) -> String {
    let binding = |clause: &Clause| {
        let Clause::For(name, _) = clause else { return None };
        Some(format!("{name} = {}", evaluator.value(&Expr::Local(name.clone())).ok()?.brief()))
    };
    text::list(clauses.iter().filter_map(binding), 4)
}
