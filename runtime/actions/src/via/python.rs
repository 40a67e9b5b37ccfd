//! `via python`: a function in a worker that is kept.

use belay_engine::log::ErrorKind;
use serde_json::json;

use super::Attempt;
use super::host::{FunctionCall, FunctionEnding};
use crate::outcome::{Outcome, maybe_sent, not_sent};

pub(super) async fn send(attempt: &Attempt<'_>, folder: &str, function: &str) -> Outcome {
    let (actions, folder) = (attempt.actions, attempt.folder.join(folder));
    let ready = actions.workers.with_function(&folder, function, &actions.shared.keyring.variables);
    let worker = attempt.delivery.preparing(ready).await.map_err(|problem| not_sent(ErrorKind::Failed, problem))?;
    let _claim = worker.process.claim_for(&attempt.call.caller().run);
    let request = json!({ "function": function, "call": FunctionCall::of(attempt).to_json() });
    let ending = worker.ask::<FunctionEnding>(request).await;
    ending.map_err(|problem| maybe_sent(ErrorKind::Failed, problem))?.into_outcome(attempt)
}
