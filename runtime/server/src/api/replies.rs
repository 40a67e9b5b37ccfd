//! The user's side of a run: messages, answers, corrections and cancelling.

use axum::extract::State;
use axum::{Extension, Json};
use belay_engine::Input;
use belay_runtime::internal::Told;
use belay_runtime::{Answer, Error, Report, Status, WaitKind};
use serde::{Deserialize, Deserializer};
use utoipa::ToSchema;

use super::runs::{Reading, WaitOption};
use super::{Called, Fields, Served};
use crate::problem::{Body, Id, Outcome, Problem, Query};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Message {
    #[serde(alias = "text")]
    message: String,
}

/// With nothing in it, an interrupted run goes on.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Reply {
    /// The `waiting.id` that this answers. If the run has moved on, nothing is changed.
    id: Option<String>,
    /// To the open question or, with `outcome`, the write's result.
    #[serde(default, alias = "value", deserialize_with = "even_null")]
    answer: Option<serde_json::Value>,
    /// Only from an admin.
    outcome: Option<Happened>,
    #[schema(value_type = Option<Object>)]
    correct: Option<Fields>,
    #[serde(default)]
    dispute: Vec<String>,
    #[serde(default)]
    constrain: Vec<String>,
    #[serde(default)]
    drop_constraint: Vec<String>,
}

#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
enum Happened {
    Done,
    NotDone,
}

fn even_null<'de, D: Deserializer<'de>>(from: D) -> Result<Option<serde_json::Value>, D::Error> {
    Deserialize::deserialize(from).map(Some)
}

fn has_not_failed(report: &Report) -> Result<(), Error> {
    match report.status {
        Status::Failed => Err(Error::Conflict(format!(
            "the run has ended for good ({}); start a new one",
            report.reason.as_deref().unwrap_or_default()
        ))),
        _ => Ok(()),
    }
}

/// Send the run a message
#[utoipa::path(post, path = "/v1/runs/{id}/messages", params(("id" = String, Path), WaitOption), request_body = Message,
    responses((status = 200, description = "The run", body = ref("#/components/schemas/Report"))))]
pub(super) async fn message(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(id): Id,
    Query(wait_option): Query<WaitOption>,
    Body(Message { message }): Body<Message>,
) -> Outcome<Json<Report>> {
    caller.run(&service, &id)?;
    let inputs = vec![Input::From(caller.sender(), Answer::Message(message))];
    Ok(Json(wait_option.outlast(&service, service.tell(&id, Told { inputs, expects: &has_not_failed }).await?).await?))
}

/// Answer the run's question, correct it, or have it go on
#[utoipa::path(post, path = "/v1/runs/{id}/answers", params(("id" = String, Path), WaitOption, Reading), request_body = Reply,
    responses((status = 200, description = "The run", body = ref("#/components/schemas/Report"))))]
pub(super) async fn answer(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(id): Id,
    Query(wait_option): Query<WaitOption>,
    Query(reading): Query<Reading>,
    Body(reply): Body<Reply>,
) -> Outcome<Json<Report>> {
    caller.run(&service, &id)?;
    let first = match (reply.outcome, reply.answer.map(|value| reading.value(value))) {
        // A user who could say this could have a refund made twice, or make up its receipt.
        (Some(_), _) if !caller.is_admin() => {
            return Err(Problem::forbidden("saying whether a write happened takes the `admin` role"));
        }
        (Some(Happened::NotDone), Some(_)) => {
            return Err(Problem::invalid("a write that did not happen has no result; leave out `answer`"));
        }
        (Some(Happened::NotDone), None) => Some(Answer::NotDone),
        (Some(Happened::Done), result) => Some(Answer::Done(result)),
        (None, value) => value.map(Answer::Value),
    };
    let expects = |report: &Report| {
        has_not_failed(report)?;
        let kind = report.waiting.as_ref().map(|wait| wait.kind);
        let fits = match &first {
            Some(Answer::Value(_)) => matches!(kind, Some(WaitKind::Question | WaitKind::Message)),
            // It may also be of an undo or a sub-agent, after the run has handed over.
            Some(_) => kind == Some(WaitKind::Outcome) || report.status == Status::Interrupted,
            None => true,
        };
        let is_same = reply.id.as_ref().is_none_or(|id| report.waiting.as_ref().is_some_and(|wait| wait.id == *id));
        (fits && is_same)
            .then_some(())
            .ok_or_else(|| Error::Conflict("the run is not waiting for that; read it again".into()))
    };
    let answers = (first
        .clone()
        .into_iter()
        .chain(reading.fields(reply.correct).into_iter().map(|(name, value)| Answer::Correct(name, value))))
    .chain(reply.dispute.into_iter().map(Answer::Dispute))
    .chain(reply.drop_constraint.into_iter().map(Answer::Unconstrain))
    .chain(reply.constrain.into_iter().map(Answer::Constrain));
    let inputs = answers.map(|answer| Input::From(caller.sender(), answer)).collect();
    Ok(Json(wait_option.outlast(&service, service.tell(&id, Told { inputs, expects: &expects }).await?).await?))
}

/// End the run for good
#[utoipa::path(post, path = "/v1/runs/{id}/cancel", params(("id" = String, Path)),
    responses((status = 200, description = "The run", body = ref("#/components/schemas/Report"))))]
pub(super) async fn cancel(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(id): Id,
) -> Outcome<Json<Report>> {
    caller.run(&service, &id)?;
    let expects = |report: &Report| match report.status {
        Status::Finished | Status::Failed => Err(Error::Conflict("the run has already ended".into())),
        _ => Ok(()),
    };
    Ok(Json(service.tell(&id, Told { inputs: vec![Input::Cancel(caller.id.clone())], expects: &expects }).await?))
}
