//! Plans and corrections: what fired, the root cause, what was kept, and why.

use belay_engine::log::{
    Alarm, CallId, CauseKind, Change, ChangeKind, Event, Picker, PlanOrigin, PlanSpec, Remedy, Rollback,
};
use belay_ir::{Signal, text};

use super::Story;
use crate::terminal::{BAD, DIM, GOOD, NOTED, PLAIN, WARY, paint, row};

impl Story {
    pub(super) fn tell_course(&self, event: &Event) -> Option<String> {
        Some(match event {
            Event::Planned { plan: Some(plan), .. } => self.plan(plan),
            Event::Planned { note: Some(note), .. } => row(WARY, "no plan", self.words(note)),
            Event::PlanVerified { score } => row(GOOD, "verified", format!("the draft plan scored {score}")),
            Event::PlanRejected { issues } => {
                issues.iter().map(|issue| row(BAD, "bad draft", self.words(issue))).collect()
            }
            Event::CheckpointPassed { name, .. } => row(GOOD, "checkpoint", format!("{name} holds")),
            Event::Supervised { drift: Some(drift) } => row(WARY, "drift", self.words(drift)),
            Event::RungSpent { why, .. } => row(WARY, "no replan", self.words(why)),
            Event::Probing { action: Some(action), .. } => row(NOTED, "trying", format!("{action}, by its probe")),
            Event::WritesReviewed { undo, standing } => self.writes(undo, standing),
            Event::UndoneByHand { call } => row(NOTED, "undone", format!("{}, by a person", self.title(*call))),
            Event::Corrected { alarm, remedy, .. } => self.correction(alarm, remedy),
            _ => return None,
        })
    }

    fn plan(&self, plan: &PlanSpec) -> String {
        let origin = match plan.origin {
            PlanOrigin::Template(_) => "declared",
            PlanOrigin::Cached => "from an earlier run",
            PlanOrigin::Generated => "generated",
            PlanOrigin::Replanned => "replanned",
        };
        let step = |step: &belay_engine::log::StepSpec| {
            let after =
                if step.after.is_empty() { String::new() } else { format!(" (after {})", step.after.join(", ")) };
            row(DIM, "step", format!("{}: {}{after}", step.name, self.words(&step.description)))
        };
        row(NOTED, "plan", format!("{} ({origin})", self.words(&plan.why)).trim_start())
            + &plan.steps.iter().map(step).collect::<String>()
    }

    fn correction(&self, alarm: &Alarm, remedy: &Remedy) -> String {
        let (name, details) = match remedy {
            // The call's own line has already said it.
            Remedy::Tell if matches!(alarm.signal, Signal::ActionFailed | Signal::Denied) => return String::new(),
            Remedy::Tell => return row(WARY, "noted", format!("{}: {}", alarm.title(), self.words(&alarm.message))),
            Remedy::Retry { .. } => ("retry".into(), String::new()),
            Remedy::Clarify { .. } => ("clarify".into(), String::new()),
            Remedy::Interrupt => ("interrupt".into(), String::new()),
            Remedy::Rollback(rollback) => ("rollback".into(), self.rollback(alarm, rollback)),
            Remedy::Replan { scope, by, why, changes, retracted } => {
                let retracted = retracted.as_ref().map(|rollback| self.rollback(alarm, rollback)).unwrap_or_default();
                let changes: String = changes.iter().map(|change| self.change(change)).collect();
                (
                    format!("replan {scope}"),
                    row(PLAIN, "why", format!("{} ({})", self.words(why), picked(*by))) + &retracted + &changes,
                )
            }
        };
        let fired = row(BAD, "fired", format!("{}: {}", alarm.title(), self.words(&alarm.message)));
        format!("{}\n{fired}{details}", paint(WARY.bold(), format!("Correction · {name}")))
    }

    fn rollback(&self, alarm: &Alarm, rollback: &Rollback) -> String {
        let (cause, step) = (&rollback.cause, |step: &Option<belay_ir::Name>| {
            step.as_ref().map(|step| format!(" in step {step}")).unwrap_or_default()
        });
        let failed =
            alarm.call.map_or_else(|| alarm.subject.as_deref().unwrap_or("the run").into(), |call| self.title(call));
        let source = cause.call.map_or_else(|| cause.action.to_string(), |call| self.title(call));
        let blame = match cause.kind {
            CauseKind::Uncollected => {
                format!("{} was never collected{}; {source} can supply it", cause.fact, step(&cause.step))
            }
            CauseKind::Choice => format!("{}, from {source}{}; another choice is open", cause.fact, step(&cause.step)),
            CauseKind::Source => format!("{}, from {source}{}; it has another source", cause.fact, step(&cause.step)),
            CauseKind::Reading => {
                format!("{}, from {source}{}; no other source confirms it", cause.fact, step(&cause.step))
            }
        };
        let restored =
            rollback.restored.as_ref().map_or_else(|| "the start".into(), |name| format!("the checkpoint {name}"));
        let listed = |style, label, names: &[belay_ir::Name], why| match names {
            [] => String::new(),
            _ => row(style, label, format!("{} ({why})", text::list(names, self.most(12)))),
        };
        [
            row(PLAIN, "failed at", failed + &step(&alarm.step)),
            row(PLAIN, "root cause", format!("{blame} ({})", picked(rollback.by))),
            row(
                PLAIN,
                "back to",
                format!("{restored}, going on from {}", cause.step.as_ref().unwrap_or(&cause.action)),
            ),
            listed(GOOD, "kept", &rollback.kept, "none rests on the cause"),
            listed(WARY, "redone", &rollback.redone, "the cause and what rests on it"),
            self.writes(&rollback.undo, &rollback.standing),
        ]
        .concat()
    }

    fn writes(&self, undo: &[CallId], standing: &[CallId]) -> String {
        let undo = undo.iter().map(|call| row(WARY, "to undo", self.title(*call)));
        undo.chain(
            standing
                .iter()
                .map(|call| row(BAD, "stands", format!("{}, though what it rested on has changed", self.title(*call)))),
        )
        .collect()
    }

    fn change(&self, change: &Change) -> String {
        let (style, label) = match change.change {
            ChangeKind::Kept => (GOOD, "kept"),
            ChangeKind::Modified => (WARY, "modified"),
            ChangeKind::Cancelled => (WARY, "cancelled"),
            ChangeKind::Added => (NOTED, "added"),
        };
        let evidence = if change.evidence.is_empty() {
            String::new()
        } else {
            format!(" ({})", text::list(&change.evidence, self.most(8)))
        };
        row(style, label, format!("step {}: {}{evidence}", change.step, self.words(&change.reason)))
    }
}

fn picked(by: Picker) -> &'static str {
    match by {
        Picker::Code => "settled by code",
        Picker::Model => "settled by the model",
        Picker::Case => "as in an earlier run",
    }
}
