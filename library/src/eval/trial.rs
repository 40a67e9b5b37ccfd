//! One run of one case.

use std::collections::BTreeMap;

use belay_engine::Tally;

use super::EvalOptions;
use super::cases::Case;
use super::judge::Judge;
use super::metrics::Metric;
use crate::{Agent, Config, Report, Request, RunError, Store};

/// What every trial shares.
pub(super) struct Bench<'a> {
    pub(super) options: &'a EvalOptions,
    pub(super) agent: Agent,
    pub(super) config: Config,
    pub(super) judge: Option<Judge>,
}

pub(super) struct Trial {
    pub(super) report: Report,
    pub(super) tally: Tally,
    /// Why the run would not take a reply of the case.
    pub(super) refusal: Option<String>,
    pub(super) scores: Vec<(Metric, f64)>,
}

impl Bench<'_> {
    pub(super) async fn run(&self, case: &Case) -> Result<Trial, RunError> {
        let store = match &self.options.store {
            Some(store) => store.clone(),
            None => Store::in_memory()?,
        };
        let runtime = crate::runs::runtime(self.config.clone(), store);
        let mut report = runtime.run(&self.agent, self.request(case)).await?;
        let mut refusal = None;
        for (number, answers) in (1..).zip(case.replies()) {
            match runtime.resume(&report.run, answers).await {
                Ok(next) => report = next,
                Err(error @ RunError::Input(_)) => {
                    let why = report.reason.clone().unwrap_or_else(|| error.to_string());
                    refusal = Some(format!("it did not take reply {number}: {why}"));
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        let stored = runtime.store().load(&report.run)?;
        let run = stored.fold()?;
        let scores = match &self.judge {
            Some(judge) => judge.score(&run).await?,
            None => Vec::new(),
        };
        Ok(Trial { report, tally: run.tally(&stored.records), refusal, scores })
    }

    /// What a case gives takes the place of the defaults.
    fn request(&self, case: &Case) -> Request {
        let defaults = self.options.defaults.clone().into_start();
        let mut inputs = BTreeMap::from_iter(defaults.inputs);
        inputs.extend(case.inputs());
        let mut facts = BTreeMap::from_iter(defaults.facts);
        facts.extend(case.facts());

        let mut request = Request::new();
        for (name, value) in inputs {
            request = request.input(name, value);
        }
        for (name, value) in facts {
            request = request.fact(name, value);
        }
        if let Some(message) = case.message.clone().or(defaults.message) {
            request = request.message(message);
        }
        if let Some(principal) = case.principal.clone().or(defaults.principal) {
            request = request.principal(principal);
        }
        request
    }
}
