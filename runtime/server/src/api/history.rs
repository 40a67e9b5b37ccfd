//! A run as it was after any of its events.

use axum::extract::State;
use axum::{Extension, Json};
use belay_engine::Picture;
use belay_runtime::internal::Stored;
use serde::Deserialize;
use serde_json::json;
use utoipa::IntoParams;

use super::{Called, Served};
use crate::problem::{Id, Outcome, Problem, Query};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Moment {
    /// The id of an event. The latest by default.
    at: Option<usize>,
}

impl Moment {
    fn of(&self, service: &Served, id: &str) -> Outcome<Stored> {
        let mut stored = service.store().load(id)?;
        stored.records.truncate(self.at.map_or(usize::MAX, |at| at.saturating_add(1)));
        Ok(stored)
    }
}

/// Read a run's goal, plan and evidence as they were after an event
#[utoipa::path(get, path = "/v1/runs/{id}/state", params(("id" = String, Path), Moment),
    responses((status = 200, description = "The state", body = ref("#/components/schemas/Picture"))))]
pub(super) async fn state(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(id): Id,
    Query(moment): Query<Moment>,
) -> Outcome<Json<Picture>> {
    let audience = caller.audience(&caller.run(service.store(), &id)?);
    let stored = moment.of(&service, &id)?;
    Ok(Json(service.compute(|| stored.fold().map(|run| run.picture_for(audience))).await?))
}

/// Read what a model was sent at a `model_asked` event. It holds the agent's instructions, so it takes an admin
#[utoipa::path(get, path = "/v1/runs/{id}/prompt", params(("id" = String, Path), Moment),
    responses((status = 200, description = "`prompt` is a list of `{role, text}`", body = Object)))]
pub(super) async fn prompt(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(id): Id,
    Query(moment): Query<Moment>,
) -> Outcome<Json<serde_json::Value>> {
    caller.run(service.store(), &id)?;
    if !caller.is_admin() {
        return Err(Problem::forbidden("reading a prompt takes the `admin` role"));
    }
    let stored = moment.of(&service, &id)?;
    let prompt = service.compute(|| belay_engine::prompt_of(stored.catalog, &stored.records)).await;
    Ok(Json(json!({ "prompt": prompt.ok_or_else(|| Problem::invalid("give `at` the id of a `model_asked` event"))? })))
}
