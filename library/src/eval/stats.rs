//! The same measures, of stored runs.

use std::collections::BTreeMap;

use belay_runtime::internal::{Filter, now};
use serde::Serialize;

use super::metrics::{Metric, Metrics, Sums, has_succeeded};
use crate::{Duration, Error, Status, Store};

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Stats {
    pub runs: usize,
    /// How many have each status.
    pub statuses: BTreeMap<&'static str, usize>,
    /// Of those that have ended or answered.
    pub metrics: Metrics,
}

/// Measures the runs of a store: all of them, or only one agent's, or only those that began within some time.
pub fn stats(store: &Store, agent: Option<&str>, within: Option<Duration>) -> Result<Stats, Error> {
    let now = now();
    let mut sums = Sums::default();
    let mut statuses = BTreeMap::new();
    for head in store.each(Filter { agent: agent.map(str::to_owned), ..Filter::default() }) {
        let head = head?;
        if within.is_some_and(|within| now.since(head.started) > within) {
            break;
        }
        let stored = store.load(&head.id)?;
        let run = stored.fold()?;
        let report = run.report();
        *statuses.entry(report.status.name()).or_default() += 1;
        // One that is still under way has neither succeeded nor failed.
        if has_succeeded(&report) || matches!(report.status, Status::Failed | Status::Interrupted) {
            sums.count(Metric::TaskSuccess, has_succeeded(&report));
            sums.add_run(&report, &run.tally(&stored.records));
        }
    }
    Ok(Stats { runs: statuses.values().sum(), statuses, metrics: sums.finish() })
}
