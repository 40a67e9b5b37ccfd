//! Carries out the calls that the gate has cleared.

mod cache;
mod command;
mod drift;
pub(crate) mod file;
mod http;
pub(crate) mod mcp;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use belay_engine::log::{CallError, ErrorKind};
use belay_engine::{ActionCall, ActionError, Reply, Target};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::Value as Json;

use crate::Runtime;

/// What a `via host` function is given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HostCall {
    /// Checked against the action's parameters.
    pub args: Json,
    /// The same for every attempt at one effect.
    pub idempotency_key: String,
}

pub(crate) type HostFunction = Box<dyn Fn(HostCall) -> BoxFuture<'static, Result<Json, String>> + Send + Sync>;

/// The action never received the call.
fn unsent(kind: ErrorKind, message: impl Into<String>) -> ActionError {
    ActionError { error: CallError::new(kind, message), maybe_sent: false }
}

fn broke(kind: ErrorKind, message: impl Into<String>) -> ActionError {
    ActionError { error: CallError::new(kind, message), maybe_sent: true }
}

fn decode(bytes: &[u8], failed: bool) -> Result<String, ActionError> {
    match belay_ir::text::decode(bytes) {
        Ok(text) => Ok(text),
        Err(_) if failed => Ok(String::from_utf8_lossy(bytes).into_owned()),
        Err(error) => Err(broke(ErrorKind::BadResult, format!("the reply is not text: {error}"))),
    }
}

impl Runtime {
    async fn send(&self, call: &ActionCall, folder: &Path) -> Result<Reply, ActionError> {
        // Starting an MCP server may use up the time before anything is sent.
        let sent = AtomicBool::new(!matches!(call.target(), Target::Mcp { .. }));
        // Boxed, or every call in flight would take the room of the largest kind.
        let work = async {
            match call.target() {
                Target::Http { server, method, path, body, .. } => {
                    Box::pin(self.call_http(call, server, *method, path, body.as_ref())).await
                }
                Target::Mcp { server, tool } => Box::pin(self.call_mcp(call, server, tool, &sent)).await,
                Target::Command { words, folder: inner } => {
                    Box::pin(command::run(call, words, &folder.join(inner), &self.secrets.names)).await
                }
                Target::File(path) => file::read(folder, path).await,
                Target::Host => self.call_host(call).await,
            }
        };
        let timed_out = |_| ActionError {
            maybe_sent: sent.load(Ordering::Relaxed),
            ..broke(ErrorKind::Timeout, format!("no reply within {}", rounded(call.timeout())))
        };
        let mut outcome = tokio::time::timeout(call.timeout().to_std(), work).await.map_err(timed_out).flatten();
        match &mut outcome {
            Ok(reply) => {
                [&mut reply.raw, &mut reply.stderr].into_iter().for_each(|text| _ = self.secrets.blank(text));
                reply.data.iter_mut().for_each(|data| _ = self.secrets.blank(data));
            }
            Err(broke) => _ = self.secrets.blank(&mut broke.error.message),
        }
        outcome
    }

    async fn call_host(&self, call: &ActionCall) -> Result<Reply, ActionError> {
        let function = self
            .functions
            .get(call.action())
            .ok_or_else(|| unsent(ErrorKind::Failed, "no host function is registered for it"))?;
        let work = async {
            function(HostCall { args: call.args().to_json(), idempotency_key: call.idempotency_key().into() }).await
        };
        match std::panic::AssertUnwindSafe(work).catch_unwind().await {
            Ok(Ok(data)) => Ok(Reply {
                raw: data.as_str().map_or_else(|| data.to_string(), str::to_owned),
                data: Some(data.to_string()),
                ..Reply::default()
            }),
            Ok(Err(raw)) => Ok(Reply { raw, status: 1, failed: true, ..Reply::default() }),
            Err(_) => Err(broke(ErrorKind::Failed, "the host function panicked")),
        }
    }
}

/// A timeout that the run's time limit cut is not a round number.
pub(crate) fn rounded(duration: belay_ir::time::Duration) -> belay_ir::time::Duration {
    belay_ir::time::Duration(duration.0 / 1_000_000 * 1_000_000)
}
