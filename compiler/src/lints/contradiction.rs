use std::collections::{BTreeMap, BTreeSet};

use belay_ir::{Action, Due, text};

use super::{About, Code, Example};
use crate::Severity;
use crate::analysis::logic::{Formula, Logic};
use crate::analysis::{Placed, Subject};
use crate::diagnostic::Diagnostic;

pub(super) const ABOUT: About = About {
    name: "contradiction",
    severity: Severity::Error,
    can_be_allowed: true,
    summary: "Conditions that must hold together never can.",
    why: "\
The criteria and the hard constraints must all hold to finish. An action's `requires`, the constraints on it and the
checkpoints before it must all hold to call it. They are compared by ranges and choices, the declared types
included.",
    example: Example {
        agent: r#"
agent shop {
  fact stock: int
  goal "Keep enough" { enough: stock >= 100 }
  hard fits "It fits the shelf": stock < 80
  /// Counts the stock.
  action count_stock() -> int { effect read; via host; provides stock = result }
}"#,
        rego: "",
        fault: "stock < 80",
        mended: "stock < 180",
    },
};

/// A condition is compared with this many of the earlier ones that share a term with it.
const MAX_RELATED: usize = 16;

pub(super) fn check(subject: &Subject) {
    together(subject, None, &subject.to_finish());
    let mut before: BTreeMap<&str, Vec<Placed>> = BTreeMap::new();
    for (position, checkpoint) in subject.agent.checkpoints.iter().enumerate() {
        match &checkpoint.due {
            Due::BeforeAction(action) => before.entry(action).or_default().extend(subject.checks(position)),
            _ => together(subject, None, &subject.checks(position)),
        }
    }
    for (position, (action, _)) in subject.actions().enumerate() {
        let guards = before.remove(&*action.name).unwrap_or_default();
        together(
            subject,
            Some(action),
            &[subject.requires(position), subject.constraints("constraint", &action.constraints), guards].concat(),
        );
    }
}

fn together(subject: &Subject, action: Option<&Action>, conditions: &[Placed]) {
    let mut logic = Logic::new(subject.agent, action);
    let formulas: Vec<Formula> = conditions.iter().map(|condition| logic.read(condition.expr)).collect();
    let mut by_term: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (position, formula) in formulas.iter().enumerate() {
        // A plain `false` switches an action off, which `constant-condition` mentions.
        if action.is_some() && matches!(formula, Formula::Const(_)) {
            continue;
        }
        let terms = formula.terms();
        let sharing = |terms: &BTreeSet<usize>| {
            terms
                .iter()
                .filter_map(|term| by_term.get(term))
                .flat_map(|earlier| earlier.iter().rev().take(MAX_RELATED))
                .copied()
                .collect::<BTreeSet<usize>>()
        };
        let near = sharing(&terms);
        let further = sharing(&near.iter().flat_map(|earlier| formulas[*earlier].terms()).collect());
        let mut related: Vec<usize> = near.iter().chain(further.difference(&near)).copied().take(MAX_RELATED).collect();
        let can_hold = |related: &[usize]| {
            logic.can_be(&related.iter().map(|earlier| &formulas[*earlier]).chain([formula]).collect::<Vec<_>>(), true)
        };
        if can_hold(&related) {
            terms.into_iter().for_each(|term| by_term.entry(term).or_default().push(position));
            continue;
        }
        for earlier in related.clone() {
            let others: Vec<usize> = related.iter().copied().filter(|other| *other != earlier).collect();
            if !can_hold(&others) {
                related = others;
            }
        }
        report(&logic, &conditions[position], related.iter().map(|earlier| &conditions[*earlier]).collect());
    }
}

fn report(logic: &Logic, condition: &Placed, others: Vec<&Placed>) {
    let (message, help) = match others.as_slice() {
        [] => (
            format!("{} is never true{}", condition.title, logic.because(condition)),
            "change the comparison, or widen the type",
        ),
        _ => (
            format!(
                "{} cannot hold together with {}",
                condition.title,
                text::list(others.iter().map(|other| &other.title), 4)
            ),
            "loosen one of them",
        ),
    };
    let notes = others.iter().map(|other| other.note("this must hold too"));
    condition.at.report.push(Diagnostic::new(Code::Contradiction, condition.note(message), help).noting(notes));
}
