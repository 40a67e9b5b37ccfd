//! The entry point.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use belay_engine::log::{CallError, ErrorKind};
use belay_engine::{ActionCall, ActionError, Reply, Secrets};
use belay_ir::time::Duration;
use futures_util::FutureExt;
use serde_json::Value as Json;

use crate::config::ServerConfig;
use crate::outcome::{Delivery, Outcome};
use crate::secrets::Keyring;
use crate::server::{Server, Shared};
use crate::via::host::{FunctionCall, FunctionEnding, HostCall, HostFunction};
use crate::{mcp, python, via};

/// The servers of one `belay.toml`, and the functions of one host.
pub struct Actions {
    /// Each server, with the MCP client that speaks to it if an action is `via mcp`.
    pub(crate) servers: BTreeMap<String, (Arc<Server>, mcp::Client)>,
    pub(crate) functions: BTreeMap<String, HostFunction>,
    pub(crate) workers: python::Workers,
    pub(crate) shared: Arc<Shared>,
}

impl Actions {
    /// Starts nothing: a server is reached at its first use.
    ///
    /// `folder` is where stdio servers start. `secret_variables` names every variable that holds a secret, the
    /// [servers' own](ServerConfig::secret_variables) included.
    pub fn new(
        servers: impl IntoIterator<Item = (String, ServerConfig)>,
        folder: &Path,
        secret_variables: Vec<String>,
    ) -> Self {
        let keyring = Keyring::new(secret_variables);
        let shared = Arc::new(Shared { clients: Default::default(), keyring, folder: folder.to_owned() });
        let mut by_name = BTreeMap::new();
        for (name, config) in servers {
            let server = Arc::new(Server::new(name.clone(), config, shared.clone()));
            by_name.insert(name, (server.clone(), mcp::Client::new(server)));
        }
        Self { servers: by_name, functions: BTreeMap::new(), workers: python::Workers::default(), shared }
    }

    /// Registers the function behind an action that is `via host`. An error must mean that nothing was changed.
    pub fn register<F>(&mut self, action: String, function: impl Fn(HostCall) -> F + Send + Sync + 'static)
    where
        F: Future<Output = Result<Json, String>> + Send + 'static,
    {
        self.register_function(action, move |FunctionCall { args, idempotency_key, .. }| {
            let work = args.to_json_exactly().map(|args| function(HostCall { args, idempotency_key }));
            async move {
                match work {
                    Ok(work) => work
                        .await
                        .map_or_else(FunctionEnding::NotDone, |json| FunctionEnding::Returned(json.to_string())),
                    Err(inexact) => FunctionEnding::Unfit(inexact.to_string()),
                }
            }
        });
    }

    pub fn register_function<F>(&mut self, action: String, function: impl Fn(FunctionCall) -> F + Send + Sync + 'static)
    where
        F: Future<Output = FunctionEnding> + Send + 'static,
    {
        self.functions.insert(action, Box::new(move |call| function(call).boxed()));
    }

    /// The values that must not be stored or shown. Each OAuth token joins them when it is first used.
    pub fn secrets(&self) -> Arc<Secrets> {
        self.shared.keyring.secrets()
    }

    pub fn server_names(&self) -> impl Iterator<Item = &str> {
        self.servers.keys().map(String::as_str)
    }

    /// Makes one attempt at a call, within its timeout. `folder` is the agent's.
    ///
    /// Dropping the future ends a command's processes.
    pub async fn call(
        &self,
        call: &ActionCall,
        folder: &Path,
        traceparent: Option<String>,
    ) -> Result<Reply, ActionError> {
        let attempt = via::Attempt { actions: self, call, folder, traceparent, delivery: Delivery::default() };
        let mut outcome = match tokio::time::timeout(call.timeout().to_std(), via::send(&attempt)).await {
            Ok(outcome) => outcome,
            Err(_) => Err(timed_out(call.timeout(), &attempt.delivery)),
        };
        // A cache or a workflow's history keeps the outcome before the engine's intake has seen it.
        blank(&mut outcome, &self.secrets());
        outcome
    }
}

fn timed_out(timeout: Duration, delivery: &Delivery) -> ActionError {
    // A timeout that the run's time limit cut is not a round number.
    let whole_milliseconds = Duration(timeout.0 / 1_000_000 * 1_000_000);
    let error = CallError::new(ErrorKind::Timeout, format!("no reply within {whole_milliseconds}"));
    ActionError { error, maybe_sent: delivery.maybe_sent() }
}

fn blank(outcome: &mut Outcome, secrets: &Secrets) {
    let mut texts = Vec::new();
    match outcome {
        Ok(reply) => {
            texts.extend([&mut reply.raw, &mut reply.stderr]);
            texts.extend(&mut reply.data);
            texts.extend(reply.headers.values_mut());
        }
        Err(failure) => texts.push(&mut failure.error.message),
    }
    for text in texts {
        secrets.blank(text);
    }
}
