//! The metrics, each a ratio of two sums, and what one run adds to them.

use std::collections::BTreeMap;

use belay_engine::Tally;
use serde::{Deserialize, Serialize, Serializer};

use crate::{Report, Status, WaitKind};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A rate from 0 to 1, the higher the better.
    Good,
    /// A rate from 0 to 1, the lower the better.
    Bad,
    /// A mean that had better not grow.
    Cost,
    /// It is never a regression.
    Neutral,
}

macro_rules! metrics {
    ($($variant:ident: $name:literal, $label:literal, $kind:ident;)*) => {
        /// Something that is measured. The manual's page on evaluation defines each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Metric {
            $($variant,)*
        }

        impl Metric {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// As in JSON.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// As in a table.
            pub fn label(self) -> &'static str {
                match self {
                    $(Self::$variant => $label,)*
                }
            }

            fn kind(self) -> Kind {
                match self {
                    $(Self::$variant => Kind::$kind,)*
                }
            }
        }
    };
}

metrics! {
    TaskSuccess: "task_success", "task success", Good;
    PassK: "pass_k", "pass^k", Good;
    PlanCompletion: "plan_completion", "plan completion", Good;
    StepSuccess: "step_success", "step success", Good;
    PlannedSteps: "planned_steps", "planned steps", Neutral;
    ExecutedSteps: "executed_steps", "executed steps", Neutral;
    PlanRevisions: "plan_revisions", "plan revisions", Neutral;
    ReplanRate: "replan_rate", "replan rate", Bad;
    UserCorrectionRate: "user_correction_rate", "user-correction rate", Bad;
    RecoveryRate: "recovery_rate", "recovery rate", Good;
    ReuseRate: "reuse_rate", "reuse rate", Good;
    OscillationRate: "oscillation_rate", "oscillation rate", Bad;
    RootCauseAccuracy: "root_cause_accuracy", "root-cause accuracy", Good;
    ReplanStartAccuracy: "replan_start_accuracy", "replan-start accuracy", Good;
    ActionAccuracy: "action_accuracy", "action accuracy", Good;
    ArgumentAccuracy: "argument_accuracy", "argument accuracy", Good;
    StopAccuracy: "stop_accuracy", "stop accuracy", Good;
    JudgedFactExtraction: "judged_fact_extraction", "fact extraction (judged by a model)", Good;
    JudgedEvidence: "judged_evidence", "evidence (judged by a model)", Good;
    Rounds: "rounds", "rounds", Cost;
    ModelCalls: "model_calls", "model calls", Cost;
    ActionCalls: "action_calls", "action calls", Cost;
    Tokens: "tokens", "tokens", Cost;
    Cost: "cost", "cost", Cost;
    Seconds: "seconds", "seconds", Neutral;
    SecondsP50: "seconds_p50", "seconds, median", Neutral;
    SecondsP95: "seconds_p95", "seconds, 95th percentile", Neutral;
}

impl Metric {
    /// Whether it is a share from 0 to 1, and not a mean.
    pub fn is_rate(self) -> bool {
        matches!(self.kind(), Kind::Good | Kind::Bad)
    }

    fn has_worsened(self, before: f64, now: f64, tolerance: f64) -> bool {
        let tolerance = tolerance + 1e-9;
        match self.kind() {
            Kind::Good => before - now > tolerance,
            Kind::Bad => now - before > tolerance,
            Kind::Cost => now > before * (1.0 + tolerance),
            Kind::Neutral => false,
        }
    }
}

impl Serialize for Metric {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The value of each metric.
#[derive(Debug, Serialize, Deserialize)]
pub struct Metrics(BTreeMap<String, Option<f64>>);

impl Metrics {
    /// `None` if nothing counted towards it.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        *self.0.get(metric.name())?
    }

    pub(super) fn worse_than(&self, baseline: &Self, tolerance: f64) -> Vec<Metric> {
        let mut worse = Vec::new();
        for &metric in Metric::ALL {
            if let (Some(before), Some(now)) = (baseline.get(metric), self.get(metric))
                && metric.has_worsened(before, now, tolerance)
            {
                worse.push(metric);
            }
        }
        worse
    }
}

/// It reached its goal or, in a conversation, has answered.
pub(super) fn has_succeeded(report: &Report) -> bool {
    report.status == Status::Finished || report.waiting.as_ref().is_some_and(|wait| wait.kind == WaitKind::Message)
}

#[derive(Default)]
pub(super) struct Sums {
    ratios: BTreeMap<Metric, Ratio>,
    seconds: Vec<f64>,
}

#[derive(Default)]
struct Ratio {
    part: f64,
    whole: f64,
}

impl Sums {
    /// Adds one value to a mean.
    pub(super) fn sample(&mut self, metric: Metric, value: f64) {
        let ratio = self.ratios.entry(metric).or_default();
        ratio.part += value;
        ratio.whole += 1.0;
    }

    pub(super) fn count(&mut self, metric: Metric, holds: bool) {
        self.sample(metric, holds.into());
    }

    fn share(&mut self, metric: Metric, part: usize, whole: usize) {
        let ratio = self.ratios.entry(metric).or_default();
        ratio.part += part as f64;
        ratio.whole += whole as f64;
    }

    /// All that needs no label, but for success itself.
    pub(super) fn add_run(&mut self, report: &Report, tally: &Tally) {
        let revisions = report.corrections.iter().filter(|each| each.correction.starts_with("replan")).count();
        self.share(Metric::PlanCompletion, tally.done_steps, tally.final_steps);
        self.share(Metric::StepSuccess, tally.clean_steps, tally.executed_steps);
        if tally.planned_steps > 0 {
            self.sample(Metric::PlannedSteps, tally.planned_steps as f64);
            self.sample(Metric::ExecutedSteps, tally.executed_steps as f64);
            self.sample(Metric::PlanRevisions, revisions as f64);
        }

        self.count(Metric::ReplanRate, revisions > 0);
        self.count(Metric::UserCorrectionRate, tally.is_corrected_by_user);
        self.count(Metric::OscillationRate, tally.has_oscillated);
        if tally.has_stumbled {
            self.count(Metric::RecoveryRate, has_succeeded(report));
        }
        for correction in &report.corrections {
            self.share(Metric::ReuseRate, correction.kept.len(), correction.kept.len() + correction.redone.len());
        }

        let usage = &report.usage;
        self.sample(Metric::Rounds, usage.rounds as f64);
        self.sample(Metric::ModelCalls, usage.model_calls as f64);
        self.sample(Metric::ActionCalls, usage.action_calls as f64);
        self.sample(Metric::Tokens, usage.tokens as f64);
        self.sample(Metric::Cost, usage.cost);
        self.sample(Metric::Seconds, tally.seconds);
        self.seconds.push(tally.seconds);
    }

    pub(super) fn finish(mut self) -> Metrics {
        self.seconds.sort_by(f64::total_cmp);
        for (metric, percent) in [(Metric::SecondsP50, 50), (Metric::SecondsP95, 95)] {
            let rank = (self.seconds.len() * percent).div_ceil(100);
            if rank > 0 {
                self.sample(metric, self.seconds[rank - 1]);
            }
        }
        let mut metrics = BTreeMap::new();
        for metric in Metric::ALL {
            let ratio = self.ratios.get(metric).filter(|ratio| ratio.whole > 0.0);
            let rounded = ratio.map(|ratio| (ratio.part / ratio.whole * 1e6).round() / 1e6);
            metrics.insert(metric.name().into(), rounded);
        }
        Metrics(metrics)
    }
}
