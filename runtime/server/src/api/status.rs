//! What is served, and whether it is well.

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use belay_ir::{Field, Records, Type};
use belay_runtime::Error;
use prometheus_client::encoding::prometheus_text::CONTENT_TYPE;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Called, Served};
use crate::problem::Outcome;
use crate::reload::Status;
use crate::service::Counts;

#[derive(Serialize, schemars::JsonSchema)]
pub(super) struct Policy {
    #[serde(flatten)]
    status: Status,
    counts: Counts,
}

/// Read which revision is in force, and why the last reload failed
#[utoipa::path(get, path = "/v1/policy", responses((status = 200, description = "The status", body = ref("#/components/schemas/Policy"))))]
pub(super) async fn policy(State(service): State<Served>, Extension(caller): Called) -> Json<Policy> {
    let (status, counts) = (service.live().status(), service.counts());
    Json(match caller.is_admin() {
        true => Policy { status, counts },
        false => Policy { status: status.without_causes(), counts: counts.without_rules() },
    })
}

/// Read whom your credential stands for
#[utoipa::path(get, path = "/v1/caller", responses((status = 200, description = "The `principal`, and whether it is an `admin` and an `approver`", body = Object)))]
pub(super) async fn caller(Extension(caller): Called) -> Json<Value> {
    Json(json!({ "principal": caller.principal, "admin": caller.is_admin(), "approver": caller.is_approver() }))
}

/// List the agents, each with the JSON Schema of its inputs
#[utoipa::path(get, path = "/v1/agents", responses((status = 200, description = "The agents", body = Object)))]
pub(super) async fn agents(State(service): State<Served>) -> Outcome<Json<Value>> {
    let agents: Value = service.live().revision()?.agents().map(|agent| describe(agent.catalog.agent())).collect();
    Ok(Json(json!({ "agents": agents })))
}

fn describe(agent: &belay_ir::Agent) -> Value {
    let (mut fields, mut in_order) = (Vec::new(), Vec::new());
    for input in &agent.inputs {
        let Field { name, ty, .. } = &input.field;
        let default = input.default.as_ref().map(|value| value.to_text());
        let given = if default.is_some() { ty.clone().optional() } else { ty.clone() };
        fields.push(Field { ty: given, ..input.field.clone() });
        in_order.push(json!({ "name": name, "type": ty.to_string(), "default": default }));
    }
    json!({
        "name": agent.name,
        "description": agent.description,
        "inputs": Type::Record(fields.into_iter().collect()).schema(Records::Closed),
        "fields": in_order,
        "actions": Vec::from_iter(agent.actions.iter().map(|action| &action.name)),
    })
}

/// Read the metrics, in Prometheus's text format
#[utoipa::path(get, path = "/metrics", responses((status = 200, description = "The metrics", body = String)))]
pub(super) async fn metrics(State(service): State<Served>) -> impl IntoResponse {
    service.metrics().active_runs.set(service.active_runs() as i64);
    ([(header::CONTENT_TYPE, CONTENT_TYPE)], service.metrics().render())
}

/// Whether the process is alive
#[utoipa::path(get, path = "/healthz", security(()), responses((status = 200, description = "It is", body = String)))]
pub(super) async fn healthz() -> &'static str {
    "ok\n"
}

/// Whether a revision is in force, and the store can be written to
#[utoipa::path(get, path = "/readyz", security(()), responses((status = 200, description = "Both hold", body = String)))]
pub(super) async fn readyz(State(service): State<Served>) -> Outcome<&'static str> {
    service.live().revision()?;
    if !service.store_works().await {
        // It takes no credential, so it does not say where the store is.
        return Err(Error::Busy("the store cannot be written to".into()).into());
    }
    Ok("ok\n")
}
