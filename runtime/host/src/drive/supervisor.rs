//! What a server adds to a runtime.

use std::sync::Arc;

use belay_engine::{DecisionObserver, Policies};
use tokio::sync::{Semaphore, watch};

use crate::telemetry::Span;
use crate::{Agent, Error};

pub trait Supervisor: Send + Sync {
    /// The policies that bind a served run now, one for each agent of its program.
    fn policies_for(&self, agent: &Agent) -> Result<Arc<[Policies]>, Error>;

    fn observer(&self) -> &dyn DecisionObserver;

    fn span_ended(&self, span: &Span);

    /// Once it is true, no call is started.
    fn stop(&self) -> &watch::Sender<bool>;

    /// One permit for each thread that may compute at once.
    fn threads(&self) -> &Semaphore;
}

impl dyn Supervisor {
    /// Does work that may be long on a thread of its own, so that the executor goes on answering.
    pub async fn compute<T>(&self, work: impl FnOnce() -> T) -> T {
        let _thread = self.threads().acquire().await;
        crate::store::blocking(work)
    }
}
