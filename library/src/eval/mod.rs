//! Running a set of cases against real models and tools, measuring how it went, and comparing that with a baseline.

mod baseline;
mod cases;
mod csv;
mod grade;
mod judge;
mod metrics;
mod numbers;
mod stats;
mod trial;

use std::path::{Path, PathBuf};

pub use baseline::{Baseline, BaselineError};
use cases::Case;
pub use cases::{BadCase, CaseError, CasesError};
use futures_util::{StreamExt, stream};
use judge::Judge;
use metrics::Sums;
pub use metrics::{Metric, Metrics};
use serde::Serialize;
pub use stats::{Stats, stats};
use trial::{Bench, Trial};

use crate::files::replace;
use crate::{Error, Project, Request, RunError, Store};

/// How to run the cases.
#[derive(Clone)]
pub struct EvalOptions {
    /// It may be left out if the file has one main agent.
    pub agent: Option<String>,
    /// The inputs, facts and principal of a case that gives none of its own.
    pub defaults: Request,
    /// How many times each case is run.
    pub trials: u16,
    /// How many trials run at once.
    pub jobs: u16,
    /// A model profile that scores each run's facts and evidence.
    pub judge: Option<String>,
    /// Where to keep the runs. Without it each trial has a store of its own, so that none learns from another.
    pub store: Option<Store>,
    /// A saved evaluation to compare with.
    pub baseline: Option<PathBuf>,
    /// How far a rate may fall short of the baseline's, and by what share a cost may grow.
    pub tolerance: f64,
}

impl Default for EvalOptions {
    fn default() -> Self {
        Self {
            agent: None,
            defaults: Request::new(),
            trials: 1,
            jobs: 4,
            judge: None,
            store: None,
            baseline: None,
            tolerance: 0.05,
        }
    }
}

/// What an evaluation came to. Its JSON is a baseline for a later one.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    belay_eval: u32,
    pub agent: String,
    #[serde(rename = "k")]
    pub trials: u16,
    pub judged_by: Option<String>,
    pub metrics: Metrics,
    pub cases: Vec<CaseResult>,
    /// Those that could not be read or started.
    pub bad: Vec<BadCase>,
    /// The metrics that are worse than the baseline's.
    pub regressions: Vec<Metric>,
    #[serde(skip)]
    pub baseline: Option<Baseline>,
}

/// How the trials of one case went.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct CaseResult {
    pub name: String,
    pub line: usize,
    pub passed: usize,
    pub failures: Vec<FailedTrial>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct FailedTrial {
    /// Its id, if the runs were kept.
    pub run: Option<String>,
    pub why: String,
}

impl Evaluation {
    /// Every case could be run, and every trial succeeded or, given a baseline, nothing is worse than it.
    pub fn passed(&self) -> bool {
        let has_held = match self.baseline {
            Some(_) => self.regressions.is_empty(),
            None => self.cases.iter().all(|case| case.failures.is_empty()),
        };
        has_held && self.bad.is_empty()
    }

    /// Saves it as a baseline. One that did not pass is never saved over the baseline that it was held to, or the
    /// next try would pass against the worse figures.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        if !self.passed() && self.baseline.as_ref().is_some_and(|baseline| baseline.is_at(path)) {
            return Err(Error::Baseline { path: path.into(), source: BaselineError::Kept });
        }
        let json = serde_json::to_string(self).map_err(|_| Error::Bug("an evaluation cannot be written as JSON"))?;
        replace(path, format!("{json}\n").as_bytes())
    }
}

impl Project {
    /// Runs the cases of a JSON Lines or CSV file. Real models and actions are called.
    pub async fn evaluate(&self, cases: impl AsRef<Path>, options: &EvalOptions) -> Result<Evaluation, Error> {
        self.evaluate_with_progress(cases.as_ref(), options, &mut |_, _| {}).await
    }

    /// As [`evaluate`](Self::evaluate), and tells `progress` how many trials have ended, and of how many.
    pub async fn evaluate_with_progress(
        &self,
        cases: &Path,
        options: &EvalOptions,
        progress: &mut (dyn FnMut(usize, usize) + Send),
    ) -> Result<Evaluation, Error> {
        let agent = self.agent(options.agent.as_deref())?;
        let definition = agent.parts().0.agent();
        let name = definition.name.to_string();
        let baseline = match &options.baseline {
            Some(path) => Some(Baseline::read(path, &name, options.trials)?),
            None => None,
        };
        let (cases, mut bad) = cases::read(cases, definition)?;
        let judge = match &options.judge {
            Some(profile) => Some(Judge::new(profile, self.config_with_models()?)?),
            None => None,
        };
        let bench = Bench { options, agent, config: self.config()?, judge };

        let mut sums = Sums::default();
        let mut results = Vec::new();
        for (case, trials) in cases.iter().zip(run_all(&bench, &cases, progress).await?) {
            match trials {
                Ok(trials) => results.push(grade::case(case, &trials, options.store.is_some(), &mut sums)),
                Err(error) => bad.push(BadCase { line: case.line, error }),
            }
        }
        bad.sort_by_key(|case| case.line);
        let metrics = sums.finish();
        Ok(Evaluation {
            belay_eval: baseline::VERSION,
            agent: name,
            trials: options.trials,
            judged_by: options.judge.clone(),
            regressions: match &baseline {
                Some(baseline) => metrics.worse_than(&baseline.metrics, options.tolerance),
                None => Vec::new(),
            },
            metrics,
            cases: results,
            bad,
            baseline,
        })
    }
}

/// For each case its trials, or why it cannot be run.
async fn run_all(
    bench: &Bench<'_>,
    cases: &[Case],
    progress: &mut (dyn FnMut(usize, usize) + Send),
) -> Result<Vec<Result<Vec<Trial>, CaseError>>, Error> {
    let each = usize::from(bench.options.trials.max(1));
    let total = cases.len() * each;
    let run = |number: usize| async move { (number / each, bench.run(&cases[number / each]).await) };
    let mut trials = stream::iter(0..total).map(run).buffer_unordered(bench.options.jobs.max(1).into());

    let mut by_case: Vec<Result<Vec<Trial>, CaseError>> = cases.iter().map(|_| Ok(Vec::new())).collect();
    let mut ended = 0;
    progress(ended, total);
    while let Some((position, trial)) = trials.next().await {
        match trial {
            Ok(trial) => {
                if let Ok(earlier) = &mut by_case[position] {
                    earlier.push(trial);
                }
            }
            Err(error @ RunError::Input(_)) => by_case[position] = Err(CaseError::Run(error)),
            Err(error) => return Err(error.into()),
        }
        ended += 1;
        progress(ended, total);
    }
    Ok(by_case)
}
