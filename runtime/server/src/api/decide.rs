//! The gate alone, for agents that run elsewhere.

use axum::extract::State;
use axum::{Extension, Json};
use belay_engine::{Audience, Audit, Finding, Recorded, Start, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::values::{Exact, Fields, Reading, even_null, no_arguments};
use super::{Called, Served};
use crate::problem::{Body, Outcome, Problem};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Question {
    /// It may be left out if only one is served.
    agent: Option<String>,
    action: String,
    #[serde(default = "no_arguments")]
    #[schema(value_type = Value)]
    args: Exact,
    /// Taken on trust, as verified. A keyed fact is an object.
    #[schema(value_type = Option<Object>)]
    facts: Option<Fields>,
    #[schema(value_type = Option<Object>)]
    inputs: Option<Fields>,
    /// Earlier calls, whose results give facts as they would in a run.
    #[serde(default)]
    history: Vec<Earlier>,
    /// An end user's id or principal. It takes the role `backend`.
    on_behalf_of: Option<Value>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Earlier {
    action: String,
    #[serde(default = "no_arguments")]
    #[schema(value_type = Value)]
    args: Exact,
    /// A string is the reply's text. With neither this nor `ok`, the call may or may not have happened.
    #[serde(default, deserialize_with = "even_null")]
    #[schema(value_type = Option<Value>)]
    result: Option<Exact>,
    /// False if the call failed.
    ok: Option<bool>,
}

impl Earlier {
    /// The reply's text, if the call is known to have ended.
    fn reply(&self) -> Option<String> {
        self.result.as_ref().map(Exact::as_reply).or_else(|| self.ok.map(|_| Value::Null.to_string()))
    }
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
    let agent = revision.select(question.agent.as_deref())?;
    let start = Start {
        principal: Some(caller.acting_for(question.on_behalf_of)?.principal),
        inputs: Reading::default().fields(question.inputs),
        facts: Reading::default().fields(question.facts),
        ..Start::default()
    };
    let call = Recorded { action: &question.action, arguments: Ok(question.args.0), result: None };
    let judge = |mut audit: Audit| recall(&mut audit, question.history).map(|()| verdict_on(&mut audit, &call));
    let verdict = service.compute(|| service.suppose(&revision, agent, &start, judge)).await??;
    service.count_call(&question.action, &verdict);
    Ok(Json(Decision {
        verdict: verdict.ruling().name(),
        rules: verdict.rules().into_iter().map(str::to_owned).collect(),
        revision: revision.id().to_string(),
        findings: verdict.grounds().into(),
        warnings: verdict.warn,
    }))
}

/// The caller hands a finding to its model, so it quotes no hidden value, whatever the caller's own role.
fn verdict_on(audit: &mut Audit, call: &Recorded) -> Verdict {
    let mut verdict = audit.call(call).verdict;
    for finding in verdict.deny.iter_mut().chain(&mut verdict.ask).chain(&mut verdict.warn) {
        // A rule that gives only a string is named by it.
        finding.rule = audit.disclose(&finding.rule, Audience::Model);
        finding.message = audit.disclose(&finding.message, Audience::Model);
    }
    verdict
}

fn recall(audit: &mut Audit, history: Vec<Earlier>) -> Outcome<()> {
    for (position, earlier) in history.into_iter().enumerate() {
        let reply = earlier.reply();
        let result = reply.as_deref().map(|text| (text, earlier.ok == Some(false)));
        // A rule on a fact that was lost would not fire.
        if let Some(why) = audit.recall(&Recorded { action: &earlier.action, arguments: Ok(earlier.args.0), result }) {
            return Err(Problem::invalid(format!("history[{position}] cannot be used: {why}")));
        }
    }
    Ok(())
}
