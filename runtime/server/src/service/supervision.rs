//! What the runtimes of a service share.

use std::sync::Arc;

use belay_engine::{DecisionObserver, Policies};
use belay_runtime::internal::{Span, Supervisor, Work};
use belay_runtime::{Agent, Error};
use tokio::sync::{Semaphore, watch};

use super::journal::Journal;
use crate::metrics::Metrics;
use crate::reload::Live;

/// Far more than there are cores, so that a quick decision shares one with slow ones and does not queue behind them.
const COMPUTING_THREADS: usize = 32;

pub(super) struct Supervision {
    pub(super) live: Arc<Live>,
    pub(super) journal: Journal,
    pub(super) metrics: Arc<Metrics>,
    pub(super) stop: watch::Sender<bool>,
    threads: Semaphore,
    logs_runs: bool,
}

impl Supervision {
    pub(super) fn new(live: Arc<Live>, journal: Journal, metrics: Arc<Metrics>, logs_runs: bool) -> Self {
        let threads = Semaphore::new(COMPUTING_THREADS + std::thread::available_parallelism().map_or(1, usize::from));
        Self { live, journal, metrics, stop: watch::Sender::new(false), threads, logs_runs }
    }
}

impl Supervisor for Supervision {
    fn policies_for(&self, agent: &Agent) -> Result<Arc<[Policies]>, Error> {
        self.live.revision()?.policies_for(agent)
    }

    fn observer(&self) -> &dyn DecisionObserver {
        &self.journal
    }

    fn span_ended(&self, span: &Span) {
        self.metrics.count(span);
        if self.logs_runs && matches!(span.work, Work::Agent { is_main: true }) {
            tracing::info!(run = %span.run, "{} of {} is {}", span.run, span.agent, span.outcome);
        }
    }

    fn stop(&self) -> &watch::Sender<bool> {
        &self.stop
    }

    fn threads(&self) -> &Semaphore {
        &self.threads
    }
}
