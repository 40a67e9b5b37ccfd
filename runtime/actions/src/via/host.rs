//! `via host`: a function of the program that embeds Belay.

use std::panic::AssertUnwindSafe;

use belay_engine::Reply;
use belay_engine::log::ErrorKind;
use belay_ir::{Value, text};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Deserialize;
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

/// A call to a function, here or in a worker.
pub struct FunctionCall {
    pub action: String,
    pub args: Value,
    pub idempotency_key: String,
    pub traceparent: Option<String>,
    pub timeout: std::time::Duration,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FunctionEnding {
    /// JSON text.
    Returned(String),
    /// It could not take the arguments, and so never ran.
    Unfit(String),
    /// It failed, and says that it changed nothing.
    NotDone(String),
    /// It failed somewhere on its way.
    Raised(String),
}

pub(crate) type HostFunction = Box<dyn Fn(FunctionCall) -> BoxFuture<'static, FunctionEnding> + Send + Sync>;

pub(super) async fn send(attempt: &Attempt<'_>) -> Outcome {
    let Some(function) = attempt.actions.functions.get(attempt.call.action()) else {
        return Err(not_sent(ErrorKind::Failed, "no host function is registered for it"));
    };
    let ending = AssertUnwindSafe(async { function(FunctionCall::of(attempt)).await }).catch_unwind().await;
    ending.map_err(|_| maybe_sent(ErrorKind::Failed, "the host function panicked"))?.into_outcome(attempt)
}

impl FunctionCall {
    pub(super) fn of(Attempt { call, traceparent, .. }: &Attempt) -> Self {
        Self {
            action: call.action().into(),
            args: call.args().clone(),
            idempotency_key: call.idempotency_key().into(),
            traceparent: traceparent.clone(),
            timeout: call.timeout().to_std(),
        }
    }

    /// As the Python package reads it. A number that a float would round is `{"$number": "123…"}`.
    pub fn to_json(&self) -> Json {
        serde_json::json!({
            "action": self.action,
            "args": with_iso_durations(&self.args).to_tagged_json(),
            "idempotency_key": self.idempotency_key,
            "traceparent": self.traceparent,
            "timeout": self.timeout.as_secs_f64(),
        })
    }
}

fn with_iso_durations(value: &Value) -> Value {
    match value {
        Value::Duration(length) => {
            let (sign, nanos) = (if length.0 < 0 { "-" } else { "" }, length.0.unsigned_abs());
            format!("{sign}PT{}.{:06}S", nanos / 1_000_000_000, nanos % 1_000_000_000 / 1000).as_str().into()
        }
        Value::List(items) => Value::List(items.iter().map(with_iso_durations).collect()),
        Value::Map(fields) => fields.iter().map(|(name, item)| (name.clone(), with_iso_durations(item))).collect(),
        other => other.clone(),
    }
}

impl FunctionEnding {
    pub(super) fn into_outcome(self, attempt: &Attempt) -> Outcome {
        match self {
            Self::Returned(data) if data.len() > belay_net::MAX_RESULT => {
                Err(crate::content::ContentError::from(belay_net::BodyError::TooLarge).into())
            }
            Self::Returned(data) => {
                let raw = serde_json::from_str(&data).unwrap_or_else(|_| data.clone());
                Ok(Reply { raw, data: Some(data), ..Reply::default() })
            }
            Self::Unfit(why) => Err(not_sent(ErrorKind::InvalidArgs, text::clip(&why, 600))),
            Self::Raised(why) if attempt.call.is_write() => Err(maybe_sent(ErrorKind::Failed, text::clip(&why, 600))),
            Self::NotDone(raw) | Self::Raised(raw) => Ok(Reply { raw, status: 1, failed: true, ..Reply::default() }),
        }
    }
}
