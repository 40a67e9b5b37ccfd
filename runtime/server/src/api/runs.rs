//! Starting, listing and reading runs.

use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use belay_engine::{Audience, Start};
use belay_runtime::internal::{Filter, IdempotencyKey};
use belay_runtime::{Report, Status};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::values::{Fields, Reading, Upload, read_uploads, size_of_uploads};
use super::{Called, Served};
use crate::problem::{BodyWithUploads, HasUploads, Id, Outcome, Problem, Query, Traceparent};

const LONGEST_WAIT: Duration = Duration::from_secs(60);

#[derive(Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewRun {
    /// It may be left out if only one is served.
    agent: Option<String>,
    #[schema(value_type = Option<Object>)]
    inputs: Option<Fields>,
    /// Only those that are `correctable` or come `via user`.
    #[schema(value_type = Option<Object>)]
    facts: Option<Fields>,
    message: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    attachments: Vec<Upload>,
    /// An end user's id or principal, whose run it will be. It takes the role `backend`.
    #[serde(skip_serializing_if = "Option::is_none")]
    on_behalf_of: Option<serde_json::Value>,
}

impl HasUploads for NewRun {
    fn uploaded_bytes(&self) -> usize {
        size_of_uploads(&self.attachments)
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct WaitOption {
    /// Answer when the run has stopped or after this many seconds, at most 60, rather than at once.
    wait: Option<u32>,
}

impl WaitOption {
    pub(super) async fn outlast(&self, service: &Served, report: Report, audience: Audience) -> Report {
        let Some(seconds) = self.wait.filter(|_| report.status == Status::Running) else { return report };
        let timeout = Duration::from_secs(seconds.into()).min(LONGEST_WAIT);
        // The request has had its effect, so it must not now seem to have failed.
        service.settled(&report.run, timeout, audience).await.unwrap_or(report)
    }
}

fn idempotency_key(headers: &HeaderMap) -> Outcome<Option<&str>> {
    match headers.get("idempotency-key").map(|key| key.to_str()) {
        None => Ok(None),
        Some(Ok(key)) if (1..=255).contains(&key.len()) => Ok(Some(key)),
        Some(_) => Err(Problem::invalid("an Idempotency-Key is 1 to 255 ASCII characters")),
    }
}

/// Start a run
#[utoipa::path(post, path = "/v1/runs", request_body = NewRun,
    params(WaitOption, Reading, ("Idempotency-Key" = Option<String>, Header, description = "The same key gives the same run")),
    responses((status = 201, description = "The run", body = ref("#/components/schemas/Report")),
              (status = 200, description = "The run that this key started before", body = ref("#/components/schemas/Report"))))]
pub(super) async fn start(
    State(service): State<Served>,
    Extension(caller): Called,
    Query(wait): Query<WaitOption>,
    Query(reading): Query<Reading>,
    headers: HeaderMap,
    Traceparent(traceparent): Traceparent,
    BodyWithUploads(new): BodyWithUploads<NewRun>,
) -> Outcome {
    let key = idempotency_key(&headers)?;
    let request = key.map(|_| serde_json::json!(new).to_string()).unwrap_or_default();
    let key = key.map(|key| IdempotencyKey { key, request: &request });
    let revision = service.live().revision()?;
    let agent = revision.select(new.agent.as_deref())?;
    let start = Start {
        principal: Some(caller.acting_for(new.on_behalf_of)?.principal),
        inputs: reading.fields(new.inputs),
        facts: reading.fields(new.facts),
        message: new.message,
        attachments: read_uploads(new.attachments)?,
        traceparent,
        ..Start::default()
    };
    let audience = if caller.is_admin() { Audience::Admin } else { Audience::Owner };
    let (report, is_new) = service.begin(agent, start, key, audience).await?;
    let status = if is_new { StatusCode::CREATED } else { StatusCode::OK };
    let location = [(header::LOCATION, format!("/v1/runs/{}", report.run))];
    Ok((status, location, Json(wait.outlast(&service, report, audience).await)).into_response())
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Page {
    /// 100 by default, and at most 1,000.
    limit: Option<usize>,
    /// The `next` of the page before.
    pub(super) before: Option<i64>,
}

impl Page {
    pub(super) fn size(&self) -> usize {
        self.limit.unwrap_or(100).clamp(1, 1000)
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Wanted {
    agent: Option<String>,
    #[param(value_type = Option<String>)]
    status: Option<Status>,
    /// Words that the run's id, messages and values hold between them, in any order and case.
    q: Option<String>,
}

#[derive(Serialize, schemars::JsonSchema)]
struct Listed {
    #[serde(flatten)]
    report: Report,
    started: String,
    updated: String,
    /// It is running, and no process is driving it. The server's log says why. Left out if false.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stalled: bool,
}

#[derive(Serialize, schemars::JsonSchema)]
pub(super) struct Runs {
    runs: Vec<Listed>,
    /// Null on the last page.
    next: Option<i64>,
}

/// List your runs or, for an admin, all runs, the newest first
#[utoipa::path(get, path = "/v1/runs", operation_id = "list_runs", params(Page, Wanted),
    responses((status = 200, description = "A page", body = ref("#/components/schemas/Runs"))))]
pub(super) async fn list(
    State(service): State<Served>,
    Extension(caller): Called,
    Query(page): Query<Page>,
    Query(Wanted { agent, status, q }): Query<Wanted>,
) -> Outcome<Json<Runs>> {
    let filter = Filter { owner: caller.only_own(), agent, status, text: q, before: page.before, ..Filter::default() };
    let heads = service.store().list(&filter, page.size() + 1)?;
    let mut runs = Vec::new();
    for head in heads.iter().take(page.size()) {
        runs.push(Listed {
            report: service.report(head, caller.audience(head)).await?,
            started: head.started.to_string(),
            updated: head.updated.to_string(),
            stalled: service.store().is_stalled(head)?,
        });
    }
    Ok(Json(Runs { runs, next: heads.get(page.size()).map(|beyond| beyond.number + 1) }))
}

/// Read a run
#[utoipa::path(get, path = "/v1/runs/{id}", params(("id" = String, Path), WaitOption),
    responses((status = 200, description = "The run", body = ref("#/components/schemas/Report"))))]
pub(super) async fn read(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(id): Id,
    Query(wait): Query<WaitOption>,
) -> Outcome<Json<Report>> {
    let run = caller.run(service.store(), &id)?;
    let audience = caller.audience(&run);
    let report = service.report(&run, audience).await?;
    Ok(Json(wait.outlast(&service, report, audience).await))
}
