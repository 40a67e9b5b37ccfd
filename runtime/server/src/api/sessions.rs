//! A gate with a memory, for agents that run elsewhere.

use axum::extract::{Path, State};
use axum::{Extension, Json};
use belay_engine::{Answered, CallEnding, Finding, Input, Start};
use belay_runtime::Error;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::values::{Exact, Fields, Reading, even_null, no_arguments};
use super::{Called, Served};
use crate::auth::Caller;
use crate::problem::{Body, BodyWithUploads, HasUploads, Id, Outcome, Problem, Traceparent};
use crate::service::Visit;

const MAX_KEY: usize = 200;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Intent {
    /// It may be left out if only one is served, or if the session has begun.
    agent: Option<String>,
    action: String,
    #[serde(default = "no_arguments")]
    #[schema(value_type = Value)]
    args: Exact,
    /// Read only by the request that begins the session.
    #[schema(value_type = Option<Object>)]
    inputs: Option<Fields>,
    /// An end user's id or principal. It takes the role `backend`.
    on_behalf_of: Option<Value>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Reply {
    /// A string is the reply's text.
    #[serde(default, deserialize_with = "even_null")]
    #[schema(value_type = Option<Value>)]
    result: Option<Exact>,
    /// The call failed, and changed nothing unless `unknown` is true.
    #[schema(value_type = Option<Value>)]
    error: Option<Exact>,
    /// With `error`: it may have had its effect all the same.
    #[serde(default)]
    unknown: bool,
    on_behalf_of: Option<Value>,
}

/// A result may be as large here as in any run.
impl HasUploads for Reply {
    fn uploaded_bytes(&self) -> usize {
        belay_net::MAX_RESULT
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Said {
    agent: Option<String>,
    message: String,
    /// Your own name for it. A message whose name the session has heard is not recorded again.
    id: Option<String>,
    #[schema(value_type = Option<Object>)]
    inputs: Option<Fields>,
    on_behalf_of: Option<Value>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Gated {
    run: String,
    call: String,
    /// `allow`, `deny` or `ask`. Only `allow` is permission, to make the call or to show its result to a model.
    verdict: &'static str,
    rules: Vec<String>,
    #[schema(value_type = Vec<Object>)]
    findings: Vec<Finding>,
    #[schema(value_type = Vec<Object>)]
    warnings: Vec<Finding>,
    /// With `ask`, the id of the approval. Send the same request again once it is answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    approval: Option<String>,
    /// A person has been asked about this call. Left out if false.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    waited: bool,
    /// The result or the error as a model may see it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Value>)]
    result: Option<Exact>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Heard {
    run: String,
}

/// What begins a session, if this request is its first.
struct Opening {
    agent: Option<String>,
    inputs: Option<Fields>,
}

async fn visit(
    service: &Served,
    (user, key, Traceparent(traceparent)): (Caller, String, Traceparent),
    opening: Option<Opening>,
    input: Input,
) -> Outcome<(String, Option<Answered>)> {
    if key.len() > MAX_KEY {
        return Err(Problem::invalid(format!("a session's key may have at most {MAX_KEY} bytes")));
    }
    let mut start = Start { principal: Some(user.principal), traceparent, ..Start::default() };
    let agent = match (service.agent_of_session(&user.id, &key)?, opening) {
        (None, None) => return Err(Problem::none("session", &key)),
        (None, Some(Opening { agent, inputs })) => {
            start.inputs = Reading::default().fields(inputs);
            Some(service.live().revision()?.select(agent.as_deref())?.clone())
        }
        (Some(own), Some(Opening { agent: Some(named), .. })) if own != named => {
            return Err(Error::Conflict(format!("this session is with `{own}`; use another key for `{named}`")).into());
        }
        (Some(_), _) => None,
    };
    Ok(service.visit(user.id, Visit { key, start, agent, input }).await?)
}

fn gated((run, answered): (String, Option<Answered>)) -> Outcome<Json<Gated>> {
    let Answered { call, verdict, approval, waited, result } =
        answered.ok_or_else(|| Problem::none("call in", &run))?;
    Ok(Json(Gated {
        run,
        call: format!("c{call}"),
        verdict: verdict.ruling().name(),
        rules: verdict.rules().into_iter().map(str::to_owned).collect(),
        findings: verdict.grounds().into(),
        warnings: verdict.warn,
        waited,
        approval,
        result: result.map(|result| Exact(result.to_tagged_json())),
    }))
}

/// Ask whether a call may be made. If it may, it counts from now on
#[utoipa::path(post, path = "/v1/sessions/{key}/calls", operation_id = "session_call", params(("key" = String, Path)),
    request_body = Intent, responses((status = 200, description = "The verdict", body = Gated)))]
pub(super) async fn call(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(key): Id,
    trace: Traceparent,
    Body(Intent { agent, action, args, inputs, on_behalf_of }): Body<Intent>,
) -> Outcome<Json<Gated>> {
    let session = (caller.acting_for(on_behalf_of)?, key, trace);
    gated(visit(&service, session, Some(Opening { agent, inputs }), Input::Intent(action, args.0)).await?)
}

/// Say what came of a call that was allowed
#[utoipa::path(post, path = "/v1/sessions/{key}/calls/{call}/result", operation_id = "session_result",
    params(("key" = String, Path), ("call" = String, Path)), request_body = Reply,
    responses((status = 200, description = "The verdict on the result", body = Gated)))]
pub(super) async fn result(
    State(service): State<Served>,
    Extension(caller): Called,
    path: Result<Path<(String, String)>, axum::extract::rejection::PathRejection>,
    trace: Traceparent,
    BodyWithUploads(Reply { result, error, unknown, on_behalf_of }): BodyWithUploads<Reply>,
) -> Outcome<Json<Gated>> {
    let Path((key, call)) = path.map_err(|rejection| Problem::invalid(rejection.body_text()))?;
    let id =
        call.strip_prefix('c').and_then(|number| number.parse().ok()).ok_or_else(|| Problem::none("call", &call))?;
    let input = match (result, error) {
        (Some(result), None) if !unknown => Input::Told(id, result.as_reply(), CallEnding::Succeeded),
        (None | Some(Exact(Value::Null)), Some(error)) => {
            Input::Told(id, error.as_reply(), if unknown { CallEnding::Unknown } else { CallEnding::NotDone })
        }
        _ => return Err(Problem::invalid("give either `result` or `error`")),
    };
    gated(visit(&service, (caller.acting_for(on_behalf_of)?, key, trace), None, input).await?)
}

/// Record what the user said
#[utoipa::path(post, path = "/v1/sessions/{key}/messages", operation_id = "session_message", params(("key" = String, Path)),
    request_body = Said, responses((status = 200, description = "The session's run", body = Heard)))]
pub(super) async fn message(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(key): Id,
    trace: Traceparent,
    Body(Said { agent, message, id, inputs, on_behalf_of }): Body<Said>,
) -> Outcome<Json<Heard>> {
    let (session, input) = ((caller.acting_for(on_behalf_of)?, key, trace), Input::Said(message, id));
    Ok(Json(Heard { run: visit(&service, session, Some(Opening { agent, inputs }), input).await?.0 }))
}
