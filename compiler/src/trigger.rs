//! Triggers and their ladders of corrections.

use belay_dsl::ast;
use belay_ir::{Correction, Reach, Signal, Trigger};

use crate::expr::Checker;

pub(crate) fn lower(checker: &Checker, syntax: &ast::Agent, written: &ast::Trigger) -> Option<Trigger> {
    let at = checker.at;
    let ladder = ladder(checker, syntax, &written.ladder);
    let when = written.when.as_ref().map(|when| checker.in_trigger().boolean(when));
    let signal = at.one_of("event", &written.event, &Signal::ALL)?;
    if let Some(subject) = &written.subject {
        check_subject(checker, syntax, signal, subject);
    }
    if let Some(count) = written.count.as_ref().filter(|_| signal != Signal::NoProgress) {
        at.mismatch(count.span, format!("`{}` takes no count", signal.name()), "only `no_progress` counts rounds");
    }
    let rounds = written.count.as_ref().and_then(|count| at.count(count, 1));
    Some(Trigger {
        signal,
        subject: written.subject.as_ref().map(|name| name.text.as_str().into()),
        rounds,
        when,
        ladder,
    })
}

fn check_subject(checker: &Checker, syntax: &ast::Agent, signal: Signal, subject: &ast::Name) {
    let constraints = |strength: &str| {
        syntax.constraints.iter().filter(|c| c.strength.text == strength).map(|c| &c.rule.name).collect()
    };
    let facts = || syntax.facts.iter().map(|fact| &fact.field.name);
    let inputs = || syntax.inputs.iter().map(|input| &input.field.name);
    let (kind, known): (&str, Vec<&ast::Name>) = match signal {
        Signal::ActionFailed | Signal::Denied => return drop(checker.action_name(subject)),
        Signal::GoalChanged => ("input", inputs().collect()),
        Signal::CheckpointFailed => {
            ("checkpoint", syntax.checkpoints.iter().map(|checkpoint| &checkpoint.name).collect())
        }
        Signal::ConstraintViolated => ("hard constraint", constraints("hard")),
        Signal::AssumptionBroken => ("assumption", constraints("assume")),
        Signal::FactInvalid | Signal::ConstraintAdded => ("fact", facts().collect()),
        Signal::GoalMissed => (
            "criterion",
            syntax.goals.iter().flat_map(|goal| &goal.criteria).map(|criterion| &criterion.name).collect(),
        ),
        Signal::Stuck | Signal::NoProgress | Signal::Drift => {
            return checker.at.mismatch(
                subject.span,
                format!("`{}` cannot be narrowed by a name", signal.name()),
                "remove the name, or add a `when`",
            );
        }
    };
    if !known.iter().any(|name| name.text == subject.text) {
        checker.at.unknown(kind, subject, known.iter().map(|name| &*name.text), "");
    }
}

pub(crate) fn ladder(checker: &Checker, syntax: &ast::Agent, written: &[ast::Correction]) -> Vec<Correction> {
    let mut checker = checker.in_trigger();
    let mut rung = |correction: &ast::Correction| match correction {
        ast::Correction::Retry => Correction::Retry,
        ast::Correction::Replan { scope, probe } => {
            let scope = checker.at.one_of(
                "scope",
                scope,
                &[("step", Reach::Step), ("local", Reach::Local), ("global", Reach::Global)],
            );
            Correction::Replan { scope: scope.unwrap_or(Reach::Step), probe: *probe }
        }
        ast::Correction::Clarify(question) => Correction::Clarify(checker.text(question)),
        ast::Correction::Interrupt(reason) => Correction::Interrupt(reason.as_ref().map(|reason| checker.text(reason))),
        ast::Correction::Rollback(checkpoint) => {
            checkpoint.iter().for_each(|name| check_subject(&checker, syntax, Signal::CheckpointFailed, name));
            Correction::Rollback(checkpoint.as_ref().map(|name| name.text.as_str().into()))
        }
    };
    written.iter().map(&mut rung).collect()
}
