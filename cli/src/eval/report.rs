//! What an evaluation comes to, and how it compares with a baseline.

use std::collections::BTreeMap;
use std::path::Path;

use belay_ir::sources::read_text;
use belay_ir::text;
use belay_runtime::Disk;
use serde::{Deserialize, Serialize};

use super::cases::Bad;
use super::metrics::{ALL, Kind};
use crate::terminal::{BAD, BOLD, GOOD, PLAIN, count, paint, row, table};
use crate::{Failure, Outcome};

pub(super) const VERSION: u32 = 1;

pub(super) type Metrics = BTreeMap<String, Option<f64>>;

#[derive(Serialize)]
pub(super) struct Evaluation {
    pub(super) belay_eval: u32,
    pub(super) agent: String,
    pub(super) k: u16,
    pub(super) judged_by: Option<String>,
    pub(super) metrics: Metrics,
    pub(super) cases: Vec<Trials>,
    pub(super) bad: Vec<Bad>,
    pub(super) regressions: Vec<&'static str>,
}

#[derive(Serialize)]
pub(super) struct Trials {
    pub(super) name: String,
    pub(super) line: usize,
    pub(super) passed: usize,
    pub(super) failures: Vec<Failed>,
}

#[derive(Serialize)]
pub(super) struct Failed {
    /// Present if the run was kept.
    pub(super) run: Option<String>,
    pub(super) why: String,
}

#[derive(Deserialize)]
pub(super) struct Baseline {
    belay_eval: u32,
    agent: String,
    k: u16,
    pub(super) metrics: Metrics,
}

impl Baseline {
    pub(super) fn read(path: &Path, agent: &str, k: u16) -> Outcome<Self> {
        let refuse = |problem: String| Failure(format!("{}: {problem}", path.display()));
        let baseline: Self = serde_json::from_str(&read_text(&Disk, path)?)
            .map_err(|error| refuse(format!("it is not a baseline ({error}); write one with --save")))?;
        match baseline {
            Self { agent: other, .. } if other != agent => {
                Err(refuse(format!("it is of the agent `{other}`; write one of `{agent}` with --save")))
            }
            Self { belay_eval: VERSION, .. } if baseline.k == k => Ok(baseline),
            Self { belay_eval: VERSION, k, .. } => Err(refuse(format!("it was made with -k {k}, so give the same"))),
            _ => Err(refuse("it is from a later release; upgrade Belay".into())),
        }
    }

    pub(super) fn regressions(&self, now: &Metrics, tolerance: f64) -> Vec<&'static str> {
        let is_worse = |(name, _, kind): &&(&str, &str, Kind)| {
            let values = self.metrics.get(*name).copied().flatten().zip(now[*name]);
            values.is_some_and(|(before, now)| kind.has_worsened(before, now, tolerance))
        };
        ALL.iter().filter(is_worse).map(|(name, ..)| *name).collect()
    }
}

/// Those that nothing counted towards, now or before, are left out.
pub(super) fn metrics_table(now: &Metrics, before: Option<&Metrics>, regressions: &[&str]) -> String {
    let line = |(name, label, kind): &(&str, &str, Kind)| {
        let value = |metrics: &Metrics| {
            Some(match (metrics.get(*name).copied()??, kind) {
                (rate, Kind::Good | Kind::Bad) => format!("{:.1}%", rate * 100.0),
                (amount, _) if amount > 0.0 && amount < 0.1 => format!("{amount:.4}"),
                (amount, _) => format!("{amount:.1}"),
            })
        };
        let (now, before, is_worse) = (value(now), before.and_then(value), regressions.contains(name));
        now.as_ref().or(before.as_ref())?;
        let was = before.map(|before| format!("was {before}{}", if is_worse { ", and is worse" } else { "" }));
        Some((
            if is_worse { BAD } else { PLAIN },
            [label.to_string(), now.unwrap_or("none".into()), was.unwrap_or_default()],
        ))
    };
    table(ALL.iter().filter_map(line))
}

impl Evaluation {
    pub(super) fn for_a_person(&self, baseline: Option<&Baseline>) -> String {
        let failed = |case: &Trials| {
            let Failed { run, why } = case.failures.first()?;
            let run = run.as_ref().map(|run| format!(" ({run})")).unwrap_or_default();
            Some(row(
                BAD,
                &format!("{} of {}", case.passed, self.k),
                format!("{}: {}{run}", case.name, text::clip(why, 200)),
            ))
        };
        let title = format!("{}: {}, {} each", self.agent, count(self.cases.len(), "case"), count(self.k, "trial"));
        let verdict = baseline.map(|_| match self.regressions.len() {
            0 => paint(GOOD, "No worse than the baseline\n"),
            worse => paint(BAD, format!("Worse than the baseline in {}\n", count(worse, "metric"))),
        });
        let failures: String = self.cases.iter().filter_map(failed).collect();
        let metrics = metrics_table(&self.metrics, baseline.map(|baseline| &baseline.metrics), &self.regressions);
        format!("{}\n{failures}\n{metrics}{}", paint(BOLD, title), verdict.unwrap_or_default())
    }
}
