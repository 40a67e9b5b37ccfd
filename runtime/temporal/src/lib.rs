//! The engine on Temporal. A run is a workflow, and each step of the engine, model call and action is an activity.
//!
//! The log stays in Belay's store, so the API and the commands see these runs like any other, and
//! no argument, result or prompt reaches a Temporal history. It has no stable Rust interface.

mod activities;
mod workflow;

use std::sync::Arc;

use belay_runtime::Error;
use belay_server::{Dispatch, Service};
use futures_util::FutureExt;
use temporalio_client::envconfig::LoadClientConfigProfileOptions;
use temporalio_client::{Client, ClientOptions, Connection, WorkflowStartOptions};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};
use workflow::{Begin, BelayRun};

#[derive(Debug, thiserror::Error)]
pub enum TemporalError {
    #[error("{0} is not an address; write it like 127.0.0.1:7233")]
    Address(String),
    #[error("cannot reach Temporal at {address}: {cause}; check that it is up and the address is right")]
    Unreachable { address: String, cause: String },
    #[error("the worker has failed: {0}")]
    Worker(String),
}

fn worker_failed(error: impl std::fmt::Display) -> TemporalError {
    TemporalError::Worker(error.to_string())
}

/// The namespace, TLS and any key come from Temporal's own variables and `temporal.toml`.
async fn connect(address: &str) -> Result<Client, TemporalError> {
    let failed = |error: &dyn std::error::Error| {
        let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
        TemporalError::Unreachable { address: address.into(), cause: cause.to_string() }
    };
    let (mut connection, client) =
        ClientOptions::load_from_config(LoadClientConfigProfileOptions::default()).map_err(|error| failed(&error))?;
    let scheme = if address.contains("://") {
        ""
    } else if connection.tls_options.is_some() {
        "https://"
    } else {
        "http://"
    };
    connection.target = format!("{scheme}{address}").parse().map_err(|_| TemporalError::Address(address.into()))?;
    Client::new(Connection::connect(connection).await.map_err(|error| failed(&error))?, client)
        .map_err(|error| failed(&error))
}

/// It signals a run's workflow, and starts one if it has none.
pub async fn dispatcher(address: &str, queue: &str) -> Result<Dispatch, TemporalError> {
    let (client, queue) = (connect(address).await?, queue.to_owned());
    Ok(Arc::new(move |run: String| {
        let (client, options) = (client.clone(), WorkflowStartOptions::new(&queue, &run).build());
        async move {
            let sent = client.signal_with_start_workflow(
                BelayRun::run,
                Begin { run, continues: false },
                BelayRun::answered,
                (),
                options,
            );
            sent.await
                .map(drop)
                .map_err(|error| Error::Store(format!("Temporal was not told, and will be again: {error}")))
        }
        .boxed()
    }))
}

/// Until the service stops and its activities have ended.
pub async fn work(service: Arc<Service>, address: &str, queue: &str) -> Result<(), TemporalError> {
    let runtime = Runtime::from_current_tokio(Default::default()).map_err(worker_failed)?;
    let options = WorkerOptions::new(queue).register_workflow::<BelayRun>().map_err(worker_failed)?;
    let options = options
        .register_activities(activities::Belay(service.clone()))
        .graceful_shutdown_period(service.limits().grace());
    let mut worker = Worker::new(&runtime, connect(address).await?, options.build()).map_err(worker_failed)?;
    tracing::info!("working on the task queue {queue}");
    let shut_down = worker.shutdown_handle();
    let stopped = async {
        service.stopping().await;
        shut_down();
        std::future::pending().await
    };
    tokio::select! {
        ended = worker.run() => ended.map_err(worker_failed),
        never = stopped => never,
    }
}
