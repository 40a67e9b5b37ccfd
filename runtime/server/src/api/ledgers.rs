//! The totals that runs share, against their limits.

use axum::extract::State;
use axum::{Extension, Json};
use belay_engine::{Limit, limits_of};
use belay_ir::Window;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Called, Served};
use crate::problem::{Outcome, Problem};

const MOST_KEYS: usize = 20;

#[derive(Serialize, ToSchema)]
pub(super) struct Ledgers {
    ledgers: Vec<Ledger>,
}

#[derive(Serialize, ToSchema)]
struct Ledger {
    agent: String,
    /// A ledger's name. For a cap of `std:caps` it is `ACTION.ARGUMENT`, `calls.ACTION`, `tokens` or `cost`.
    name: String,
    /// A length such as `24h`, or `day` or `month` in the `zone`.
    over: String,
    zone: Option<String>,
    /// A decimal. It is null unless a constraint or a cap names a number.
    most: Option<String>,
    /// The constraints that read it.
    rules: Vec<String>,
    /// How many keys have a total that is not zero, and the 20 largest of those.
    keys: usize,
    totals: Vec<Total>,
}

#[derive(Serialize, ToSchema)]
struct Total {
    /// Null if the run that last added to it has been pruned.
    key: Option<String>,
    /// A decimal.
    total: String,
}

/// List each ledger and each cap across runs, with its largest totals. It takes an admin
#[utoipa::path(get, path = "/v1/policy/ledgers", operation_id = "list_ledgers",
    responses((status = 200, description = "The ledgers", body = Ledgers)))]
pub(super) async fn list(State(service): State<Served>, Extension(caller): Called) -> Outcome<Json<Ledgers>> {
    if !caller.is_admin() {
        return Err(Problem::forbidden("reading the ledgers takes the `admin` role"));
    }
    let (revision, mut ledgers) = (service.live().revision()?, Vec::new());
    for served in revision.agents() {
        let policies = revision.policies_for(served)?;
        for (agent, policies) in served.catalog.program().agents.iter().zip(policies.iter()) {
            if ledgers.iter().any(|listed: &Ledger| *listed.agent == *agent.name) {
                continue;
            }
            for limit in limits_of(agent, policies) {
                ledgers.push(service.compute(|| describe(&service, &agent.name, limit)).await?);
            }
        }
    }
    Ok(Json(Ledgers { ledgers }))
}

fn describe(service: &Served, agent: &str, limit: Limit) -> Outcome<Ledger> {
    let (balances, keys) = service.store().balances(&limit, MOST_KEYS)?;
    let (over, zone) = match &limit.window {
        Window::Last(length) => (length.to_string(), None),
        Window::Day(zone) => ("day".into(), Some(zone.to_string())),
        Window::Month(zone) => ("month".into(), Some(zone.to_string())),
    };
    let totals = balances.into_iter().map(|each| Total { key: each.key, total: each.total.normalize().to_string() });
    Ok(Ledger {
        agent: agent.into(),
        name: limit.name,
        over,
        zone,
        most: limit.most.map(|most| most.normalize().to_string()),
        rules: limit.rules,
        keys,
        totals: totals.collect(),
    })
}
