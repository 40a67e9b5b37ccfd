use belay_dsl::ast::{Clause, ExprKind};
use belay_ir::{Action, Expr};

use super::{About, Code, Example};
use crate::Severity;
use crate::analysis::logic::{Formula, Logic};
use crate::analysis::{Placed, Subject};
use crate::diagnostic::Diagnostic;

pub(super) const ABOUT: About = About {
    name: "constant-condition",
    severity: Severity::Warning,
    can_be_allowed: true,
    summary: "A condition is always true, or always false.",
    why: "\
It then checks nothing, which usually means a wrong bound or a wrong unit. It is worked out from ranges and choices,
the declared types included. A condition that must hold and never can is a `contradiction`.",
    example: Example {
        agent: r#"
agent shop {
  input discount: number(0..=1)
  hard modest "At most a fifth off": discount <= 20
}"#,
        rego: "",
        fault: "discount <= 20",
        mended: "discount <= 20%",
    },
};

pub(super) fn check(subject: &Subject) {
    let (agent, syntax) = (subject.agent, subject.syntax);
    let checks = (0..agent.checkpoints.len()).flat_map(|checkpoint| subject.checks(checkpoint));
    subject.to_finish().into_iter().chain(checks).for_each(|condition| one(subject, None, &condition, true));

    let mut free =
        [subject.constraints("constraint", &agent.soft), subject.constraints("assumption", &agent.assumptions)]
            .concat();
    let mut add = |written: Option<_>, expr: Option<_>, title: &str| {
        free.extend(written.zip(expr).map(|(written, expr)| subject.placed(written, expr, title)))
    };
    agent
        .filters
        .iter()
        .zip(&syntax.filters)
        .for_each(|(filter, written)| add(written.when.as_ref(), Some(&filter.when), "the filter's `when`"));
    agent
        .triggers
        .iter()
        .zip(&syntax.triggers)
        .for_each(|(trigger, written)| add(written.when.as_ref(), trigger.when.as_ref(), "the trigger's `when`"));
    for (plan, written) in subject.plans() {
        add(written.when.as_ref(), plan.when.as_ref(), "the plan's `when`");
        plan.steps
            .iter()
            .zip(&written.steps)
            .for_each(|(step, written)| add(written.until.first(), Some(&step.until.expr), "the step's `until`"));
    }
    free.iter().for_each(|condition| one(subject, None, condition, false));

    for (position, (action, member)) in subject.actions().enumerate() {
        subject.requires(position).iter().for_each(|condition| one(subject, Some(action), condition, true));
        let written = member
            .syntax
            .clauses
            .iter()
            .find_map(|(_, clause)| if let Clause::FailsWhen(expr) = clause { Some(expr) } else { None });
        // `fails when false` is the way to say that no reply is a failure.
        if let Some((written, fails)) = written
            .zip(action.fails_when.as_ref())
            .filter(|(written, _)| !matches!(written.kind, ExprKind::Bool(false)))
        {
            one(
                subject,
                Some(action),
                &Placed { at: member.at, written, expr: &fails.expr, title: "the `fails when`".into() },
                false,
            );
        }
    }
    constraints_on_actions(subject);
    soft_against_hard(subject);
}

/// `must_hold`: if it never can, that is a contradiction and reported as one.
fn one(subject: &Subject, action: Option<&Action>, condition: &Placed, must_hold: bool) {
    if let Some(diagnostic) = constant_part(subject, action, condition, must_hold) {
        condition.at.report.push(diagnostic);
    }
}

fn constant_part(
    subject: &Subject,
    action: Option<&Action>,
    condition: &Placed,
    must_hold: bool,
) -> Option<Diagnostic> {
    let mut logic = Logic::new(subject.agent, action);
    let whole = logic.read(condition.expr);
    let is_switch = action.is_some() && matches!(whole, Formula::Const(_));
    if must_hold && !is_switch && !logic.can_be(&[&whole], true) {
        return None;
    }
    let mut pending = vec![condition.clone()];
    while let Some(part) = pending.pop() {
        let formula = logic.read(part.expr);
        if let Some(truth) = [true, false].into_iter().find(|truth| !logic.can_be(&[&formula], !truth)) {
            let title = if part.span() == condition.span() {
                part.title.clone()
            } else {
                format!("this part of {}", part.title)
            };
            let main = part.note(format!("{title} is always {truth}{}", logic.because(&part)));
            return Some(Diagnostic::new(
                Code::ConstantCondition,
                main,
                "check its bound and its unit, or remove it; to wait for a fact, write `known(…)`",
            ));
        }
        if let (Expr::And(left, right) | Expr::Or(left, right), ExprKind::Binary(_, first, second)) =
            (part.expr, &part.written.kind)
        {
            pending.extend([(right, second), (left, first)].map(|(expr, written)| Placed {
                expr,
                written,
                ..part.clone()
            }));
        }
    }
    None
}

/// One on a tag does its job if it can refuse a call to any of the actions.
fn constraints_on_actions(subject: &Subject) {
    let mut found = std::collections::BTreeMap::new();
    for (action, _) in subject.actions() {
        for condition in subject.constraints("constraint", &action.constraints) {
            let constant =
                found.entry(condition.span()).or_insert_with(|| constant_part(subject, Some(action), &condition, true));
            constant.take_if(|_| constant_part(subject, Some(action), &condition, true).is_none());
        }
    }
    found.into_values().flatten().for_each(|diagnostic| subject.at.report.push(diagnostic));
}

fn soft_against_hard(subject: &Subject) {
    let mut logic = Logic::new(subject.agent, None);
    let needed = if subject.agent.soft.is_empty() { Vec::new() } else { subject.to_finish() };
    let needed: Vec<(Formula, Placed)> =
        needed.into_iter().take(64).map(|condition| (logic.read(condition.expr), condition)).collect();
    for soft in subject.constraints("constraint", &subject.agent.soft) {
        let wish = logic.read(soft.expr);
        let rules_out = |(formula, _): &&(Formula, Placed)| {
            !logic.can_be(&[&wish, formula], true) && logic.can_be(&[formula], true)
        };
        if let Some((_, other)) = needed.iter().find(rules_out).filter(|_| logic.can_be(&[&wish], true)) {
            let main = soft.note(format!("{} is missed by every run that meets {}", soft.title, other.title));
            subject.at.report.push(
                Diagnostic::new(Code::ConstantCondition, main, "loosen one of them")
                    .noting([other.note("this must hold to finish")]),
            );
        }
    }
}
