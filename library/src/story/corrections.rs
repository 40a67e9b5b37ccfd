//! Plans and corrections: what fired, the root cause, what was kept, and why.

use belay_engine::log::{
    Alarm, CallId, CauseKind, Change, ChangeKind, Event, Picker, PlanOrigin, PlanSpec, Remedy, Rollback,
};
use belay_ir::{Name, Signal, text};

use super::Story;
use crate::style::{BAD, DIM, GOOD, NOTED, PLAIN, WARY, paint, row};

impl Story {
    pub(super) fn tell_correction(&self, event: &Event) -> Option<String> {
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
            Event::ReadsReviewed { reopened, .. } => reopened
                .iter()
                .map(|call| {
                    row(WARY, "reopened", format!("{}, let through on a fact since corrected", self.title(*call)))
                })
                .collect(),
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
        let mut lines = row(NOTED, "plan", format!("{} ({origin})", self.words(&plan.why)).trim_start());
        for step in &plan.steps {
            let mut said = format!("{}: {}", step.name, self.words(&step.description));
            if !step.after.is_empty() {
                said += &format!(" (after {})", step.after.join(", "));
            }
            lines += &row(DIM, "step", said);
        }
        lines
    }

    fn correction(&self, alarm: &Alarm, remedy: &Remedy) -> String {
        let what_fired = format!("{}: {}", alarm.title(), self.words(&alarm.message));
        let heading = |name: &str| {
            format!("{}\n{}", paint(WARY.bold(), format!("Correction · {name}")), row(BAD, "fired", &what_fired))
        };
        match remedy {
            // The call's own line has already said it.
            Remedy::Tell if matches!(alarm.signal, Signal::ActionFailed | Signal::Denied) => String::new(),
            Remedy::Tell => row(WARY, "noted", &what_fired),
            Remedy::Retry { .. } => heading("retry"),
            Remedy::Clarify { .. } => heading("clarify"),
            Remedy::Interrupt => heading("interrupt"),
            Remedy::Rollback(rollback) => heading("rollback") + &self.rollback(alarm, rollback),
            Remedy::Replan { scope, by, why, changes, retracted } => {
                let mut lines = heading(&format!("replan {scope}"));
                lines += &row(PLAIN, "why", format!("{} ({})", self.words(why), picked(*by)));
                if let Some(rollback) = retracted {
                    lines += &self.rollback(alarm, rollback);
                }
                for change in changes {
                    lines += &self.change(change);
                }
                lines
            }
        }
    }

    fn rollback(&self, alarm: &Alarm, rollback: &Rollback) -> String {
        let failed = match alarm.call {
            Some(call) => self.title(call),
            None => alarm.subject.as_deref().unwrap_or("the run").into(),
        };
        let restored = match &rollback.restored {
            Some(name) => format!("the checkpoint {name}"),
            None => "the start".into(),
        };
        let next = rollback.cause.step.as_ref().unwrap_or(&rollback.cause.action);

        let mut lines = row(PLAIN, "failed at", failed + &in_step(alarm.step.as_ref()));
        let label = if rollback.cause.kind == CauseKind::Reading { "suspect" } else { "root cause" };
        lines += &row(PLAIN, label, format!("{} ({})", self.root_cause(rollback), picked(rollback.by)));
        lines += &row(PLAIN, "back to", format!("{restored}, going on from {next}"));
        if !rollback.kept.is_empty() {
            let kept = text::list(&rollback.kept, self.most(12));
            lines += &row(GOOD, "kept", format!("{kept} (none rests on the cause)"));
        }
        if !rollback.redone.is_empty() {
            let redone = text::list(&rollback.redone, self.most(12));
            lines += &row(WARY, "redone", format!("{redone} (the cause and what rests on it)"));
        }
        lines + &self.writes(&rollback.undo, &rollback.standing)
    }

    fn root_cause(&self, rollback: &Rollback) -> String {
        let cause = &rollback.cause;
        let fact = &cause.fact;
        let step = in_step(cause.step.as_ref());
        let source = match cause.call {
            Some(call) => self.title(call),
            None => cause.action.to_string(),
        };
        match cause.kind {
            CauseKind::Uncollected => format!("{fact} was never collected{step}; {source} can supply it"),
            CauseKind::Choice => format!("{fact}, from {source}{step}; another choice is open"),
            CauseKind::Source => format!("{fact}, from {source}{step}; it has another source"),
            CauseKind::Reading => format!("{fact}, from {source}{step}; no other source confirms it"),
        }
    }

    fn writes(&self, undo: &[CallId], standing: &[CallId]) -> String {
        let mut lines = String::new();
        for call in undo {
            lines += &row(WARY, "to undo", self.title(*call));
        }
        for call in standing {
            lines += &row(BAD, "stands", format!("{}, though what it rested on has changed", self.title(*call)));
        }
        lines
    }

    fn change(&self, change: &Change) -> String {
        let (style, label) = match change.change {
            ChangeKind::Kept => (GOOD, "kept"),
            ChangeKind::Modified => (WARY, "modified"),
            ChangeKind::Cancelled => (WARY, "cancelled"),
            ChangeKind::Added => (NOTED, "added"),
        };
        let mut said = format!("step {}: {}", change.step, self.words(&change.reason));
        if !change.evidence.is_empty() {
            said += &format!(" ({})", text::list(&change.evidence, self.most(8)));
        }
        row(style, label, said)
    }
}

fn in_step(step: Option<&Name>) -> String {
    step.map(|step| format!(" in step {step}")).unwrap_or_default()
}

fn picked(by: Picker) -> &'static str {
    match by {
        Picker::Code => "settled by code",
        Picker::Model => "settled by the model",
        Picker::Case => "as in an earlier run",
    }
}
