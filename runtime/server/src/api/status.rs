//! What is served, and whether it is well.

use axum::extract::State;
use axum::{Extension, Json};
use belay_ir::Records;
use belay_runtime::internal::{Counts, ReloadReport};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Called, Served};
use crate::problem::Outcome;

#[derive(Serialize, schemars::JsonSchema)]
pub(super) struct Policy {
    #[serde(flatten)]
    enforced: ReloadReport,
    shadow: Option<ReloadReport>,
    counts: Counts,
}

/// Read which revision is in force, and why the last reload failed
#[utoipa::path(get, path = "/v1/policy", responses((status = 200, description = "The status", body = ref("#/components/schemas/Policy"))))]
pub(super) async fn policy(State(service): State<Served>, Extension(caller): Called) -> Json<Policy> {
    let ((enforced, shadow), mut counts) = (service.live().reports(), service.counts());
    // A rule may be named by its message, which may quote another's call.
    if !caller.is_admin() {
        (counts.denials, counts.shadow_differences) = Default::default();
    }
    Json(Policy { enforced, shadow, counts })
}

/// Read whom your credential stands for
#[utoipa::path(get, path = "/v1/caller", responses((status = 200, description = "The `principal`, and whether it is an `admin` and an `approver`", body = Object)))]
pub(super) async fn caller(Extension(caller): Called) -> Json<Value> {
    Json(json!({ "principal": caller.principal, "admin": caller.is_admin(), "approver": caller.is_approver() }))
}

/// List the agents, each with the JSON Schema of its inputs
#[utoipa::path(get, path = "/v1/agents", responses((status = 200, description = "The agents", body = Object)))]
pub(super) async fn agents(State(service): State<Served>) -> Outcome<Json<Value>> {
    let describe = |agent: &belay_runtime::Agent| {
        let agent = agent.parts().0.agent();
        let field = |input: &belay_ir::Input| match input.default {
            Some(_) => belay_ir::Field { ty: input.field.ty.clone().optional(), ..input.field.clone() },
            None => input.field.clone(),
        };
        let inputs = belay_ir::Type::Record(agent.inputs.iter().map(field).collect()).schema(Records::Closed);
        let actions: Vec<_> = agent.actions.iter().map(|action| &action.name).collect();
        let order: Vec<_> = agent.inputs.iter().map(|input| json!({ "name": input.field.name, "type": input.field.ty.to_string(), "default": input.default.as_ref().map(|value| value.to_text()) })).collect();
        json!({ "name": agent.name, "description": agent.description, "inputs": inputs, "fields": order, "actions": actions })
    };
    Ok(Json(json!({ "agents": service.live().revision()?.agents().map(describe).collect::<Value>() })))
}

/// Whether the process is alive
#[utoipa::path(get, path = "/healthz", security(()), responses((status = 200, description = "It is", body = String)))]
pub(super) async fn healthz() -> &'static str {
    "ok\n"
}

/// Whether a revision is in force
#[utoipa::path(get, path = "/readyz", security(()), responses((status = 200, description = "One is", body = String)))]
pub(super) async fn readyz(State(service): State<Served>) -> Outcome<&'static str> {
    Ok(service.live().revision().map(|_| "ok\n")?)
}
