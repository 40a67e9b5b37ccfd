//! `via host`: a function of the program that embeds Belay.

use std::panic::AssertUnwindSafe;

use belay_engine::Reply;
use belay_engine::log::ErrorKind;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::Value as Json;

use super::Attempt;
use crate::outcome::{Outcome, maybe_sent, not_sent};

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

pub(super) async fn send(attempt: &Attempt<'_>) -> Outcome {
    let Some(function) = attempt.actions.functions.get(attempt.call.action()) else {
        return Err(not_sent(ErrorKind::Failed, "no host function is registered for it"));
    };
    let args = attempt.call.args().to_json_exactly().map_err(|error| not_sent(ErrorKind::InvalidArgs, error))?;
    let call = HostCall { args, idempotency_key: attempt.call.idempotency_key().into() };

    match AssertUnwindSafe(async { function(call).await }).catch_unwind().await {
        Ok(Ok(result)) => {
            let data = result.to_string();
            let raw = result.as_str().unwrap_or(&data).to_owned();
            Ok(Reply { raw, data: Some(data), ..Reply::default() })
        }
        Ok(Err(raw)) => Ok(Reply { raw, status: 1, failed: true, ..Reply::default() }),
        Err(_) => Err(maybe_sent(ErrorKind::Failed, "the host function panicked")),
    }
}
