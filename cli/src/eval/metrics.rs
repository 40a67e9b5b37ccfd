//! The metrics, each a ratio of two sums, and what one run adds to them.

use std::collections::BTreeMap;

use belay_engine::Tally;
use belay_runtime::{Report, Status, WaitKind};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// From 0 to 1. The higher the better, or the lower.
    Good,
    Bad,
    /// A mean that had better not grow.
    Cost,
    /// It is never a regression.
    Neutral,
}

/// The name in JSON, the label, and the kind.
pub(super) const ALL: [(&str, &str, Kind); 27] = [
    ("task_success", "task success", Kind::Good),
    ("pass_k", "pass^k", Kind::Good),
    ("plan_completion", "plan completion", Kind::Good),
    ("step_success", "step success", Kind::Good),
    ("planned_steps", "planned steps", Kind::Neutral),
    ("executed_steps", "executed steps", Kind::Neutral),
    ("plan_revisions", "plan revisions", Kind::Neutral),
    ("replan_rate", "replan rate", Kind::Bad),
    ("user_correction_rate", "user-correction rate", Kind::Bad),
    ("recovery_rate", "recovery rate", Kind::Good),
    ("reuse_rate", "reuse rate", Kind::Good),
    ("oscillation_rate", "oscillation rate", Kind::Bad),
    ("root_cause_accuracy", "root-cause accuracy", Kind::Good),
    ("replan_start_accuracy", "replan-start accuracy", Kind::Good),
    ("action_accuracy", "action accuracy", Kind::Good),
    ("argument_accuracy", "argument accuracy", Kind::Good),
    ("stop_accuracy", "stop accuracy", Kind::Good),
    ("judged_fact_extraction", "fact extraction (judged by a model)", Kind::Good),
    ("judged_evidence", "evidence (judged by a model)", Kind::Good),
    ("rounds", "rounds", Kind::Cost),
    ("model_calls", "model calls", Kind::Cost),
    ("action_calls", "action calls", Kind::Cost),
    ("tokens", "tokens", Kind::Cost),
    ("cost", "cost", Kind::Cost),
    ("seconds", "seconds", Kind::Neutral),
    ("seconds_p50", "seconds, median", Kind::Neutral),
    ("seconds_p95", "seconds, 95th percentile", Kind::Neutral),
];

#[derive(Default)]
pub(super) struct Sums {
    ratios: BTreeMap<&'static str, (f64, f64)>,
    seconds: Vec<f64>,
}

/// It reached its goal or, in a conversation, has answered.
pub(super) fn has_succeeded(report: &Report) -> bool {
    report.status == Status::Finished || report.waiting.as_ref().is_some_and(|wait| wait.kind == WaitKind::Message)
}

impl Sums {
    pub(super) fn add(&mut self, name: &'static str, part: f64, whole: f64) {
        let sums = self.ratios.entry(name).or_default();
        *sums = (sums.0 + part, sums.1 + whole);
    }

    pub(super) fn count(&mut self, name: &'static str, holds: bool) {
        self.add(name, holds.into(), 1.0);
    }

    /// All that needs no label, but for success itself.
    pub(super) fn add_run(&mut self, report: &Report, tally: &Tally) {
        let (usage, corrections) = (&report.usage, &report.corrections);
        let revisions = corrections.iter().filter(|each| each.correction.starts_with("replan")).count();
        let (kept, redone) =
            corrections.iter().fold((0, 0), |sum, each| (sum.0 + each.kept.len(), sum.1 + each.redone.len()));
        let planned = usize::from(tally.planned_steps > 0);
        for (name, part, whole) in [
            ("plan_completion", tally.done_steps, tally.final_steps),
            ("step_success", tally.clean_steps, tally.executed_steps),
            ("planned_steps", tally.planned_steps, planned),
            ("executed_steps", tally.executed_steps, planned),
            ("plan_revisions", revisions * planned, planned),
            ("replan_rate", (revisions > 0).into(), 1),
            ("user_correction_rate", tally.is_corrected_by_user.into(), 1),
            ("recovery_rate", (tally.has_stumbled && has_succeeded(report)).into(), tally.has_stumbled.into()),
            ("reuse_rate", kept, kept + redone),
            ("oscillation_rate", tally.has_oscillated.into(), 1),
        ] {
            self.add(name, part as f64, whole as f64);
        }
        let counts = [
            ("rounds", usage.rounds),
            ("model_calls", usage.model_calls),
            ("action_calls", usage.action_calls),
            ("tokens", usage.tokens),
        ];
        let spent = counts
            .map(|(name, count)| (name, count as f64))
            .into_iter()
            .chain([("cost", usage.cost), ("seconds", tally.seconds)]);
        spent.for_each(|(name, amount)| self.add(name, amount, 1.0));
        self.seconds.push(tally.seconds);
    }

    /// `None` is a metric that nothing counted towards.
    pub(super) fn finish(mut self) -> BTreeMap<String, Option<f64>> {
        self.seconds.sort_by(f64::total_cmp);
        for (name, percent) in [("seconds_p50", 50), ("seconds_p95", 95)] {
            let rank = (self.seconds.len() * percent).div_ceil(100).checked_sub(1);
            rank.into_iter().for_each(|rank| self.add(name, self.seconds[rank], 1.0));
        }
        let value = |name| {
            self.ratios
                .get(name)
                .filter(|(_, whole)| *whole > 0.0)
                .map(|(part, whole)| (part / whole * 1e6).round() / 1e6)
        };
        ALL.iter().map(|(name, ..)| (name.to_string(), value(name))).collect()
    }
}

impl Kind {
    pub(super) fn has_worsened(self, before: f64, now: f64, tolerance: f64) -> bool {
        let tolerance = tolerance + 1e-9;
        match self {
            Self::Good => before - now > tolerance,
            Self::Bad => now - before > tolerance,
            Self::Cost => now > before * (1.0 + tolerance),
            Self::Neutral => false,
        }
    }
}
