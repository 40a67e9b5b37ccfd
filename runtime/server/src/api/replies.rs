//! The user's side of a run: messages, answers, corrections and cancelling.

use axum::extract::State;
use axum::{Extension, Json};
use belay_engine::{Input, Preview};
use belay_runtime::{Answer, Error, Report, Status, WaitKind};
use serde::Deserialize;
use utoipa::ToSchema;

use super::runs::WaitOption;
use super::values::{Exact, Fields, Reading, Upload, even_null, read_uploads, size_of_uploads};
use super::{Called, Served};
use crate::problem::{Body, BodyWithUploads, HasUploads, Id, Outcome, Problem, Query};
use crate::service::Told;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Message {
    #[serde(alias = "text")]
    message: String,
    #[serde(default)]
    attachments: Vec<Upload>,
}

impl HasUploads for Message {
    fn uploaded_bytes(&self) -> usize {
        size_of_uploads(&self.attachments)
    }
}

/// With nothing in it, an interrupted run goes on.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Reply {
    /// The `waiting.id` that this answers. If the run has moved on, nothing is changed.
    id: Option<String>,
    /// To the open question or, with `outcome`, the write's result.
    #[serde(default, alias = "value", deserialize_with = "even_null")]
    #[schema(value_type = Option<serde_json::Value>)]
    answer: Option<Exact>,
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

impl Reply {
    /// The answer to what the run waits for, if any, comes first.
    fn into_answers(self, reading: &Reading) -> Outcome<Vec<Answer>> {
        let mut answers = Vec::new();
        match (self.outcome, self.answer.map(|value| reading.value(value))) {
            (Some(Happened::NotDone), Some(_)) => {
                return Err(Problem::invalid("a write that did not happen has no result; leave out `answer`"));
            }
            (Some(Happened::NotDone), None) => answers.push(Answer::NotDone),
            (Some(Happened::Done), result) => answers.push(Answer::Done(result)),
            (None, value) => answers.extend(value.map(Answer::Value)),
        }
        answers.extend(reading.fields(self.correct).into_iter().map(|(name, value)| Answer::Correct(name, value)));
        answers.extend(self.dispute.into_iter().map(Answer::Dispute));
        answers.extend(self.drop_constraint.into_iter().map(Answer::Unconstrain));
        answers.extend(self.constrain.into_iter().map(Answer::Constrain));
        if answers.is_empty() {
            answers.push(Answer::Continue);
        }
        Ok(answers)
    }
}

fn has_not_failed(report: &Report) -> Result<(), Error> {
    if report.status != Status::Failed {
        return Ok(());
    }
    let reason = report.reason.as_deref().unwrap_or_default();
    Err(Error::Conflict(format!("the run has ended for good ({reason}); start a new one")))
}

/// `id` is the wait that the caller means, if they named one.
fn waits_for(report: &Report, answer: Option<&Answer>, id: Option<&str>) -> Result<(), Error> {
    has_not_failed(report)?;
    let kind = report.waiting.as_ref().map(|wait| wait.kind);
    // A write's outcome stays in question while the run reads a message, or is handed over. The engine checks its id.
    let is_outcome = matches!(answer, Some(Answer::Done(_) | Answer::NotDone));
    if is_outcome
        && id.is_some()
        && !report.unknown.is_empty()
        && (kind != Some(WaitKind::Outcome) || report.unknown.len() > 1)
    {
        return Ok(());
    }
    let fits = match answer {
        Some(Answer::Value(_)) => matches!(kind, Some(WaitKind::Question | WaitKind::Message)),
        // It may also be of an undo or a sub-agent, after the run has handed over.
        Some(Answer::Done(_) | Answer::NotDone) => {
            kind == Some(WaitKind::Outcome) || report.status == Status::Interrupted
        }
        _ => true,
    };
    let is_same = id.is_none_or(|id| report.waiting.as_ref().is_some_and(|wait| wait.id == id));
    if fits && is_same { Ok(()) } else { Err(Error::Conflict("the run is not waiting for that; read it again".into())) }
}

/// Send the run a message
#[utoipa::path(post, path = "/v1/runs/{id}/messages", params(("id" = String, Path), WaitOption), request_body = Message,
    responses((status = 200, description = "The run", body = ref("#/components/schemas/Report"))))]
pub(super) async fn message(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(id): Id,
    Query(wait): Query<WaitOption>,
    BodyWithUploads(Message { message, attachments }): BodyWithUploads<Message>,
) -> Outcome<Json<Report>> {
    let run = caller.run(service.store(), &id)?;
    let sender = caller.as_author(service.store(), &run)?;
    let mut inputs = Vec::new();
    if !attachments.is_empty() {
        inputs.push(Input::From(sender.clone(), Answer::Attach(read_uploads(attachments)?)));
    }
    inputs.push(Input::From(sender, Answer::Message(message)));
    let audience = caller.audience(&run);
    let report = service.tell(&id, Told { inputs, audience, expects: &has_not_failed }).await?;
    Ok(Json(wait.outlast(&service, report, audience).await))
}

/// Answer the run's question, correct it, or have it go on
#[utoipa::path(post, path = "/v1/runs/{id}/answers", params(("id" = String, Path), WaitOption, Reading), request_body = Reply,
    responses((status = 200, description = "The run", body = ref("#/components/schemas/Report"))))]
pub(super) async fn answer(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(id): Id,
    Query(wait): Query<WaitOption>,
    Query(reading): Query<Reading>,
    Body(mut reply): Body<Reply>,
) -> Outcome<Json<Report>> {
    let run = caller.run(service.store(), &id)?;
    // A user who could say this could have a refund made twice, or make up its receipt.
    if reply.outcome.is_some() && !caller.is_admin() {
        return Err(Problem::forbidden("saying whether a write happened takes the `admin` role"));
    }
    let wait_id = reply.id.take();
    let answers = reply.into_answers(&reading)?;
    let sender = match answers[..] {
        [Answer::Continue | Answer::Done(_) | Answer::NotDone] => caller.as_judge(&run),
        _ => caller.as_author(service.store(), &run)?,
    };
    let addressed = |answer: &Answer| match (answer, &wait_id) {
        (Answer::Done(_) | Answer::NotDone, Some(id)) => Answer::To(id.clone(), answer.clone().into()),
        _ => answer.clone(),
    };
    let inputs = answers.iter().map(|answer| Input::From(sender.clone(), addressed(answer))).collect();
    let expects = |report: &Report| waits_for(report, answers.first(), wait_id.as_deref());
    let audience = caller.audience(&run);
    let report = service.tell(&id, Told { inputs, audience, expects: &expects }).await?;
    Ok(Json(wait.outlast(&service, report, audience).await))
}

/// See what a correction would do, with nothing stored and nothing called
#[utoipa::path(post, path = "/v1/runs/{id}/preview", params(("id" = String, Path), Reading), request_body = Reply,
    responses((status = 200, description = "What is at stake", body = ref("#/components/schemas/Preview"))))]
pub(super) async fn preview(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(id): Id,
    Query(reading): Query<Reading>,
    Body(reply): Body<Reply>,
) -> Outcome<Json<Preview>> {
    let run = caller.run(service.store(), &id)?;
    let answers = reply.into_answers(&reading)?;
    if matches!(answers[..], [Answer::Continue | Answer::Value(_) | Answer::Done(_) | Answer::NotDone, ..]) {
        return Err(Problem::invalid("a preview is of `correct`, `dispute`, `constrain` or `drop_constraint`"));
    }
    let (sender, stored) = (caller.as_author(service.store(), &run)?, service.store().load(&id)?);
    let inputs = answers.into_iter().map(|answer| Input::From(sender.clone(), answer)).collect();
    let (log, audience) = ((stored.catalog.clone(), &stored.records[..]), caller.audience(&run));
    let work = || service.suppose_in(&stored, |context| belay_engine::preview(log, inputs, context, audience));
    Ok(Json(service.compute(work).await?))
}

/// End the run for good
#[utoipa::path(post, path = "/v1/runs/{id}/cancel", params(("id" = String, Path)),
    responses((status = 200, description = "The run", body = ref("#/components/schemas/Report"))))]
pub(super) async fn cancel(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(id): Id,
) -> Outcome<Json<Report>> {
    let run = caller.run(service.store(), &id)?;
    let expects = |report: &Report| match report.status {
        Status::Finished | Status::Failed => Err(Error::Conflict("the run has already ended".into())),
        _ => Ok(()),
    };
    let told =
        Told { inputs: vec![Input::Cancel(caller.id.clone())], audience: caller.audience(&run), expects: &expects };
    Ok(Json(service.tell(&id, told).await?))
}
