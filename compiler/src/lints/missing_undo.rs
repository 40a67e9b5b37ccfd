use std::collections::{BTreeMap, BTreeSet};

use belay_ir::{Checkpoint, Correction, Due, Effect, Name, Signal, Trigger};

use super::{About, Code, Example};
use crate::Severity;
use crate::analysis::Subject;
use crate::diagnostic::{Diagnostic, Note};

pub(super) const ABOUT: About = About {
    name: "missing-undo",
    severity: Severity::Warning,
    can_be_allowed: true,
    summary: "A rollback can cross a write that has no `undo`.",
    why: "\
The write then stays in the world while the run tries something else, and no cause is looked for behind it. It
covers each `rollback` that is written out, and the one that a checkpoint makes by default.",
    example: Example {
        agent: r#"
agent shop {
  input days: int
  fact arrival: int
  goal "Ship in time" { in_time: arrival <= days }
  /// Books a carrier.
  action book(by: "air" | "sea") -> int { effect write; requires days > 0; via host; provides arrival = result }
  on goal_missed => rollback then interrupt
}"#,
        rego: "",
        fault: "provides arrival = result }",
        mended: "provides arrival = result; undo cancel() }\n  /// Cancels the booking.\n  action cancel() { effect write; requires known(arrival); via host }",
    },
};

pub(super) fn check(subject: &Subject) {
    let agent = subject.agent;
    let lacks_undo = |position: &usize| {
        let action = &agent.actions[*position];
        !action.is_read() && action.undo.is_none() && !subject.undos.contains(&action.name)
    };
    let mut exposed: BTreeSet<usize> = (0..agent.actions.len()).filter(lacks_undo).collect();
    let mut crossed: BTreeMap<usize, Note> = BTreeMap::new();
    let mut cross = |ladder: &[Correction], made: &dyn Fn() -> BTreeSet<usize>, note: Note| {
        for correction in ladder {
            let (Correction::Rollback(to), false) = (correction, exposed.is_empty()) else { continue };
            let kept = agent
                .checkpoints
                .iter()
                .filter(|checkpoint| Some(&checkpoint.name) == to.as_ref())
                .flat_map(|checkpoint| before(subject, checkpoint))
                .collect();
            crossed.extend(
                (&made() - &kept)
                    .into_iter()
                    .filter(|action| exposed.remove(action))
                    .map(|action| (action, note.clone())),
            );
        }
    };
    for (checkpoint, written) in agent.checkpoints.iter().zip(&subject.syntax.checkpoints) {
        let handles = |trigger: &Trigger| {
            trigger.signal == Signal::CheckpointFailed
                && trigger.subject.as_ref().is_none_or(|name| *name == checkpoint.name)
        };
        let default = [Correction::Rollback(None)];
        let ladder = match agent
            .triggers
            .iter()
            .filter(|trigger| handles(trigger))
            .min_by_key(|trigger| trigger.subject.is_none())
        {
            _ if !checkpoint.otherwise.is_empty() => &checkpoint.otherwise[..],
            Some(trigger) => &trigger.ladder,
            None => &default,
        };
        cross(
            ladder,
            &|| before(subject, checkpoint),
            subject.at.note(written.name.span, "if this checkpoint fails, the run rolls back"),
        );
    }
    for (trigger, written) in agent
        .triggers
        .iter()
        .zip(&subject.syntax.triggers)
        .filter(|(trigger, _)| trigger.signal != Signal::CheckpointFailed)
    {
        let made = || match (trigger.signal, &trigger.subject) {
            (Signal::ActionFailed | Signal::Denied, Some(action)) => before_action(subject, action),
            _ => (0..agent.actions.len()).collect(),
        };
        cross(&trigger.ladder, &made, subject.at.note(written.event.span, "this trigger rolls back"));
    }
    for (position, note) in crossed {
        let (action, member) = subject.action(position);
        let help = match action.effect {
            Effect::Irreversible => "make the check before it, or `rollback to` a checkpoint after it",
            _ => "add `undo ACTION(…)`, or `rollback to` a checkpoint after it",
        };
        let main = member.note(format!("a rollback can go back past the write `{}`, which has no `undo`", action.name));
        member.at.report.push(Diagnostic::new(Code::MissingUndo, main, help).noting([note]));
    }
}

/// The actions that can have been called when a checkpoint comes due.
fn before(subject: &Subject, checkpoint: &Checkpoint) -> BTreeSet<usize> {
    let checked = || {
        subject.upstream(
            subject
                .agent
                .checkpoints
                .iter()
                .filter(|each| each.name == checkpoint.name)
                .flat_map(|each| &each.checks)
                .map(|check| &check.expr),
        )
    };
    match &checkpoint.due {
        Due::AfterStep(last) => &up_to(subject, |step| step.name == *last, true) | &checked(),
        Due::BeforeAction(action) => (&before_action(subject, action) | &checked())
            .into_iter()
            .filter(|each| Some(*each) != subject.position(action))
            .collect(),
        Due::EveryRounds(_) => (0..subject.agent.actions.len()).collect(),
    }
}

fn before_action(subject: &Subject, name: &Name) -> BTreeSet<usize> {
    let Some(position) = subject.position(name) else { return BTreeSet::new() };
    let mut made = &subject.upstream(subject.agent.actions[position].exprs())
        | &up_to(subject, |step| step.using.contains(name), false);
    made.remove(&position);
    made
}

/// The actions of the steps that these wait for.
fn up_to(subject: &Subject, is_last: impl Fn(&belay_ir::Step) -> bool, with_own: bool) -> BTreeSet<usize> {
    let mut made = BTreeSet::new();
    for plan in &subject.agent.plans {
        let steps: BTreeSet<&Name> = plan
            .steps
            .iter()
            .filter(|step| is_last(step))
            .flat_map(|last| plan.before(last).into_iter().chain(with_own.then_some(&last.name)))
            .collect();
        made.extend(
            plan.steps.iter().filter(|step| steps.contains(&step.name)).flat_map(|step| subject.actions_of(plan, step)),
        );
    }
    made
}
