//! The approver's side. An approver sees the call in question, and not the rest of the run.

use axum::extract::State;
use axum::{Extension, Json};
use belay_engine::Input;
use belay_engine::log::Event;
use belay_ir::time::Time;
use belay_runtime::internal::{Filter, Head, Told};
use belay_runtime::{Answer, Error, Report, WaitKind, Waiting};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::runs::{Page, WaitOption};
use super::{Called, Served};
use crate::problem::{Body, Id, Outcome, Problem, Query};

#[derive(Serialize, schemars::JsonSchema)]
pub(super) struct Approvals {
    approvals: Vec<Approval>,
    /// Null on the last page.
    next: Option<i64>,
}

#[derive(Serialize, schemars::JsonSchema)]
struct Approval {
    run: String,
    agent: String,
    /// The id of the principal whose run it is.
    owner: String,
    #[serde(flatten)]
    wait: Waiting,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Ruling {
    approve: bool,
}

fn pending(report: &Report) -> Option<&Waiting> {
    report.waiting.as_ref().filter(|wait| wait.kind == WaitKind::Approval)
}

fn owner(service: &Served, run: &Head) -> Result<String, Error> {
    Ok(match service.store().events(&run.id, 0, 1)?.first().map(|record| &record.event) {
        Some(Event::Started { principal, .. }) => principal.get("id").map(|id| id.to_text()).unwrap_or_default(),
        _ => String::new(),
    })
}

/// List the approvals that you can give, the newest run first
#[utoipa::path(get, path = "/v1/approvals", operation_id = "list_approvals", params(Page),
    responses((status = 200, description = "A page", body = ref("#/components/schemas/Approvals"))))]
pub(super) async fn list(
    State(service): State<Served>,
    Extension(caller): Called,
    Query(page): Query<Page>,
) -> Outcome<Json<Approvals>> {
    let only = (!caller.is_approver()).then(|| caller.id.clone());
    let mut approvals = Vec::new();
    for run in
        service.store().each(Filter { owner: only, only_approvals: true, before: page.before, ..Filter::default() })
    {
        let run = run?;
        let report = service.store().report_of(&run)?;
        let Some(wait) = pending(&report).filter(|wait| caller.may_approve(&run, wait).is_ok()).cloned() else {
            continue;
        };
        if approvals.len() == page.size() {
            return Ok(Json(Approvals { approvals, next: Some(run.number + 1) }));
        }
        approvals.push(Approval { owner: owner(&service, &run)?, run: run.id, agent: report.agent, wait });
    }
    Ok(Json(Approvals { approvals, next: None }))
}

/// Approve or reject a call. The gate is asked again before it is made
#[utoipa::path(post, path = "/v1/approvals/{id}", operation_id = "approve", params(("id" = String, Path), WaitOption), request_body = Ruling,
    responses((status = 200, description = "The run or, if you cannot see it, only its `run` and `status`", body = Object)))]
pub(super) async fn answer(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(id): Id,
    Query(wait_option): Query<WaitOption>,
    Body(Ruling { approve }): Body<Ruling>,
) -> Outcome<Json<serde_json::Value>> {
    let run = service.store().head(id.split('.').next().unwrap_or_default())?;
    let run =
        run.filter(|run| caller.is_approver() || caller.sees(run)).ok_or_else(|| Problem::none("approval", &id))?;
    let is_open = |report: &Report| {
        let gone = || {
            Error::Conflict("that approval is not open: it was answered, or the rules or the run have changed".into())
        };
        pending(report).filter(|wait| wait.id == id).cloned().ok_or_else(gone)
    };
    let wait = is_open(&service.store().report_of(&run)?)?;
    caller.may_approve(&run, &wait).map_err(Problem::forbidden)?;
    let has_expired =
        approve && wait.expires.as_deref().and_then(Time::parse).is_some_and(|at| at <= belay_runtime::internal::now());
    let answer =
        (!has_expired).then(|| Input::From(caller.sender(), if approve { Answer::Approve } else { Answer::Reject }));
    let report = service
        .tell(&run.id, Told { inputs: answer.into_iter().collect(), expects: &|report| is_open(report).map(drop) })
        .await?;
    if has_expired {
        return Err(Error::Conflict(
            "that approval has expired; if it is still needed, it is listed again with a new id".into(),
        )
        .into());
    }
    let report = wait_option.outlast(&service, report).await?;
    Ok(Json(if caller.sees(&run) { json!(report) } else { json!({ "run": report.run, "status": report.status }) }))
}
