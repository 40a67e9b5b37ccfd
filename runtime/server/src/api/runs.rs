//! Starting, listing and reading runs.

use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use belay_engine::Start;
use belay_runtime::internal::{Filter, Head};
use belay_runtime::{Report, Status, Typed};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Called, Fields, Served};
use crate::problem::{Body, Id, Outcome, Problem, Query};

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
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct WaitOption {
    /// Answer when the run has stopped or after this many seconds, at most 60, rather than at once.
    wait: Option<u32>,
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Reading {
    /// Read each value that is a string as a person would type it, so that `"1,000"` can be a number.
    #[serde(default)]
    text: bool,
}

impl Reading {
    pub(super) fn value(&self, value: serde_json::Value) -> Typed {
        match value {
            serde_json::Value::String(words) if self.text => Typed::Text(words),
            json => json.into(),
        }
    }

    pub(super) fn fields(&self, fields: Option<Fields>) -> Vec<(String, Typed)> {
        fields.into_iter().flatten().map(|(name, value)| (name, self.value(value))).collect()
    }
}

impl WaitOption {
    pub(super) async fn outlast(&self, service: &Served, report: Report) -> Outcome<Report> {
        let Some(seconds) = self.wait.filter(|_| report.status == Status::Running) else { return Ok(report) };
        // The request has had its effect, so it must not now seem to have failed.
        Ok(service.settled(&report.run, Duration::from_secs(seconds.into()).min(LONGEST_WAIT)).await.unwrap_or(report))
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
    Query(wait_option): Query<WaitOption>,
    Query(reading): Query<Reading>,
    headers: HeaderMap,
    Body(new): Body<NewRun>,
) -> Outcome {
    let key = headers.get("idempotency-key").map(|key| key.to_str().ok().filter(|key| (1..=255).contains(&key.len())));
    let key = key
        .map(|key| key.ok_or_else(|| Problem::invalid("an Idempotency-Key is 1 to 255 ASCII characters")))
        .transpose()?;
    let (revision, request) = (service.live().revision()?, serde_json::json!(new).to_string());
    let agent = super::agent(&revision, new.agent.as_deref())?;
    let (principal, inputs, facts) =
        (Some(caller.principal.clone()), reading.fields(new.inputs), reading.fields(new.facts));
    let start = Start { principal, inputs, facts, message: new.message, ..Start::default() };
    let (report, is_new) = service.begin(agent, start, key.map(|key| (key, &*request))).await?;
    let (status, place) =
        (if is_new { StatusCode::CREATED } else { StatusCode::OK }, format!("/v1/runs/{}", report.run));
    Ok((status, [(header::LOCATION, place)], Json(wait_option.outlast(&service, report).await?)).into_response())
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
    /// Words that the run's JSON holds, such as part of its id or an input's value.
    q: Option<String>,
}

#[derive(Serialize, schemars::JsonSchema)]
struct Listed {
    #[serde(flatten)]
    report: Report,
    started: String,
    updated: String,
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
    let owner = (!caller.is_admin()).then(|| caller.id.clone());
    let mut heads = service
        .store()
        .list(&Filter { owner, agent, status, text: q, before: page.before, ..Filter::default() }, page.size() + 1)?;
    let next = heads.drain(page.size().min(heads.len())..).next().map(|beyond| beyond.number + 1);
    let listed = |head: &Head| {
        Ok(Listed {
            report: service.store().report_of(head)?,
            started: head.started.to_string(),
            updated: head.updated.to_string(),
        })
    };
    Ok(Json(Runs { runs: heads.iter().map(listed).collect::<Outcome<_>>()?, next }))
}

/// Read a run
#[utoipa::path(get, path = "/v1/runs/{id}", params(("id" = String, Path), WaitOption),
    responses((status = 200, description = "The run", body = ref("#/components/schemas/Report"))))]
pub(super) async fn read(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(id): Id,
    Query(wait_option): Query<WaitOption>,
) -> Outcome<Json<Report>> {
    let report = service.store().report_of(&caller.run(&service, &id)?)?;
    Ok(Json(wait_option.outlast(&service, report).await?))
}
