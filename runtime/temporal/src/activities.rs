//! What a worker does for a workflow.

use std::sync::Arc;
use std::time::Duration;

use belay_runtime::Error;
use belay_server::{Next, Service};
use serde::{Deserialize, Serialize};
use temporalio_macros::activities;
use temporalio_sdk::ApplicationFailure;
use temporalio_sdk::activities::{ActivityContext, ActivityError};

pub(crate) const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Belay(pub(crate) Arc<Service>);

#[derive(Serialize, Deserialize)]
pub(crate) struct Decide {
    pub(crate) run: String,
    /// The intents whose activities failed. `None` is all that are open.
    pub(crate) lost: Option<Vec<usize>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Call {
    pub(crate) run: String,
    pub(crate) intent: usize,
}

#[activities]
impl Belay {
    /// Steps the engine, which asks the gate.
    #[activity(name = "belay.decide")]
    pub(crate) async fn decide(
        self: Arc<Self>,
        context: ActivityContext,
        Decide { run, lost }: Decide,
    ) -> Result<Next, ActivityError> {
        if self.0.store().head(&run).is_ok_and(|head| head.is_none()) {
            let why = format!(
                "{run} is not in the store {}; a worker must have the same --store as the server",
                self.0.store().name()
            );
            return self.attend(&context, &run, async { Err(Error::Store(why)) }).await;
        }
        self.attend(&context, &run, self.0.advance(&run, lost.as_deref())).await
    }

    /// Calls an action or a model.
    #[activity(name = "belay.call")]
    pub(crate) async fn call(
        self: Arc<Self>,
        context: ActivityContext,
        Call { run, intent }: Call,
    ) -> Result<(), ActivityError> {
        self.attend(&context, &run, self.0.perform(&run, intent)).await
    }
}

impl Belay {
    async fn attend<T>(
        &self,
        context: &ActivityContext,
        run: &str,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, ActivityError> {
        let beat = async {
            loop {
                tokio::time::sleep(HEARTBEAT_TIMEOUT / 5).await;
                context.record_heartbeat(()).await.ok();
            }
        };
        let done = tokio::select! {
            done = work => done,
            never = beat => never,
        };
        done.map_err(|error| {
            tracing::warn!(%run, "{run}: {error}");
            ApplicationFailure::new(error).into()
        })
    }
}
