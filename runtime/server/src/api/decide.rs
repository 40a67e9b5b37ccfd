//! The gate alone, for agents that run elsewhere.

use axum::extract::State;
use axum::{Extension, Json};
use belay_engine::{Finding, Recorded, Start};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::runs::Reading;
use super::{Called, Fields, Served};
use crate::problem::{Body, Outcome, Problem};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Question {
    /// It may be left out if only one is served.
    agent: Option<String>,
    action: String,
    #[serde(default = "no_arguments")]
    args: Value,
    /// Taken on trust, as verified. A keyed fact is an object.
    #[schema(value_type = Option<Object>)]
    facts: Option<Fields>,
    #[schema(value_type = Option<Object>)]
    inputs: Option<Fields>,
    /// Earlier calls, whose results give facts as they would in a run.
    #[serde(default)]
    history: Vec<Earlier>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Earlier {
    action: String,
    #[serde(default = "no_arguments")]
    args: Value,
    /// A string is the reply's text.
    #[serde(default)]
    result: Value,
    /// False if the call failed.
    ok: Option<bool>,
}

fn no_arguments() -> Value {
    Fields::new().into()
}

#[derive(Serialize, ToSchema)]
pub(super) struct Decision {
    /// `allow`, `deny` or `ask`. Only `allow` is permission.
    verdict: &'static str,
    rules: Vec<String>,
    revision: String,
    /// Each of those rules, with its `message` and, for Rego, where it is `at`.
    #[schema(value_type = Vec<Object>)]
    findings: Vec<Finding>,
    #[schema(value_type = Vec<Object>)]
    warnings: Vec<Finding>,
}

/// Ask the gate about one call
#[utoipa::path(post, path = "/v1/decide", request_body = Question, responses((status = 200, description = "The verdict", body = Decision)))]
pub(super) async fn decide(
    State(service): State<Served>,
    Extension(caller): Called,
    Body(question): Body<Question>,
) -> Outcome<Json<Decision>> {
    let revision = service.live().revision()?;
    let (agent, principal) = (super::agent(&revision, question.agent.as_deref())?, Some(caller.principal.clone()));
    let start = Start {
        principal,
        inputs: Reading::default().fields(question.inputs),
        facts: Reading::default().fields(question.facts),
        ..Start::default()
    };
    let verdict = service.suppose(&revision, agent, &start, |mut audit| {
        for (position, Earlier { action, args, result, ok }) in question.history.into_iter().enumerate() {
            let raw = result.as_str().map_or_else(|| result.to_string(), str::to_owned);
            // A rule on a fact that was lost would not fire.
            if let Some(why) = audit.recall(&Recorded {
                action: &action,
                arguments: Ok(args),
                result: Some((&raw, ok == Some(false))),
            }) {
                return Err(Problem::invalid(format!("history[{position}] cannot be used: {why}")));
            }
        }
        Ok(audit.call(&Recorded { action: &question.action, arguments: Ok(question.args), result: None }).verdict)
    })??;
    let (rules, findings) = (verdict.rules().into_iter().map(str::to_owned).collect(), verdict.grounds().into());
    Ok(Json(Decision {
        verdict: verdict.ruling().name(),
        rules,
        revision: revision.id().to_string(),
        findings,
        warnings: verdict.warn,
    }))
}
