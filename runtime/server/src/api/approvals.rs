//! The approver's side. An approver sees the call in question, and not the rest of the run.

use axum::extract::State;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use belay_engine::Input;
use belay_ir::time::Time;
use belay_runtime::internal::{Filter, now};
use belay_runtime::{Answer, Decision, Error, Report, Waiting};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::runs::{Page, WaitOption};
use super::values::{Fields, Reading};
use super::{Called, Served};
use crate::auth::owner_of;
use crate::problem::{Body, Id, Outcome, Problem, Query};
use crate::service::Told;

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
    /// It is recorded, and the model is told that of a rejection.
    reason: Option<String>,
    /// The arguments to change. The call is then gated again.
    #[schema(value_type = Option<Object>)]
    args: Option<Fields>,
}

/// The approval with this id, if the run waits for it.
fn open_approval<'a>(report: &'a Report, id: &str) -> Result<&'a Waiting, Error> {
    report.open_approvals().find(|wait| wait.id == id).ok_or_else(|| {
        Error::Conflict("that approval is not open: it was answered, or the rules or the run have changed".into())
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
    let store = service.store();
    let owner = (!caller.has_roles()).then(|| caller.id.clone());
    let mut approvals = Vec::new();
    for run in store.each(Filter { owner, only_approvals: true, before: page.before, ..Filter::default() }) {
        let run = run?;
        let report = store.report_for(&run, caller.audience(&run))?;
        // Those of one run stay on one page.
        for (position, wait) in
            report.open_approvals().filter(|wait| caller.may_approve(&run, wait).is_ok()).enumerate()
        {
            if position == 0 && approvals.len() >= page.size() {
                return Ok(Json(Approvals { approvals, next: Some(run.number + 1) }));
            }
            let (run, owner) = (run.id.clone(), owner_of(store, &run)?);
            approvals.push(Approval { run, owner, agent: report.agent.clone(), wait: wait.clone() });
        }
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
    Body(Ruling { approve, reason, args }): Body<Ruling>,
) -> Outcome {
    let run = service.store().head(id.split('.').next().unwrap_or_default())?;
    let absent = || Problem::none("approval", &id);
    let run = run.filter(|run| caller.has_roles() || caller.sees(run)).ok_or_else(absent)?;
    let audience = caller.audience(&run);
    let report = service.report(&run, audience).await?;
    let wait = open_approval(&report, &id);
    if !(caller.is_approver() || caller.sees(&run) || wait.as_ref().is_ok_and(|wait| caller.is_needed_for(wait))) {
        return Err(absent());
    }
    let wait = wait?;
    // A run's user may always withdraw their own call.
    if approve || !caller.speaks_for(&run) {
        caller.may_approve(&run, wait).map_err(|refusal| Problem::forbidden(refusal.to_string()))?;
    }

    let expects = |report: &Report| open_approval(report, &id).map(drop);
    let has_expired = wait.expires.as_deref().and_then(Time::parse).is_some_and(|at| at <= now());
    if approve && has_expired {
        // The run decides again whether it needs one.
        service.tell(&run.id, Told { inputs: Vec::new(), audience, expects: &expects }).await?;
        let detail = "that approval has expired; if it is still needed, it is listed again with a new id";
        return Err(Error::Conflict(detail.into()).into());
    }
    let decision = Decision { approve, reason, args: Reading::default().fields(args), by: None };
    let answer = Answer::To(id.clone(), Answer::Decide(decision).into());
    let inputs = vec![Input::From(caller.as_judge(&run), answer)];
    let report = service.tell(&run.id, Told { inputs, audience, expects: &expects }).await?;
    let report = wait_option.outlast(&service, report, audience).await;
    if caller.sees(&run) {
        return Ok(Json(report).into_response());
    }
    Ok(Json(serde_json::json!({ "run": report.run, "status": report.status })).into_response())
}
