//! Runs over time.

use axum::extract::State;
use axum::{Extension, Json};
use belay_ir::time::{Duration, Time};
use belay_runtime::internal::{Filter, Head, now};
use belay_runtime::{Report, Status, WaitKind};
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use super::{Called, Served};
use crate::problem::{Outcome, Query};

const PERIODS: i64 = 24;
const MOST_RUNS: usize = 100_000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Scope {
    /// How far back, as in `7d`. A day by default.
    #[param(value_type = Option<String>)]
    since: Option<Duration>,
    agent: Option<String>,
}

#[derive(Serialize, schemars::JsonSchema)]
pub(super) struct Overview {
    /// The earliest first. A run counts in the period in which it began.
    periods: Vec<Period>,
    /// Only the latest 100,000 runs were counted.
    is_cut: bool,
    /// The median of all the periods' runs together.
    seconds: Option<f64>,
}

#[derive(Default, Serialize, schemars::JsonSchema)]
struct Period {
    from: String,
    runs: usize,
    /// Finished or, in a conversation, answered.
    succeeded: usize,
    /// Failed or interrupted.
    fell_short: usize,
    replans: u64,
    tokens: u64,
    cost: f64,
    /// The median from start to end of those that have ended, waits included.
    seconds: Option<f64>,
    #[serde(skip)]
    times: Vec<f64>,
}

impl Period {
    /// Adds a run that has stopped.
    fn count(&mut self, run: &Head, report: &Report) {
        let has_answered = report.waiting.as_ref().is_some_and(|wait| wait.kind == WaitKind::Message);
        self.succeeded += usize::from(report.status == Status::Finished || has_answered);
        self.fell_short += usize::from(matches!(report.status, Status::Failed | Status::Interrupted));
        self.replans += report.usage.replans;
        self.tokens = self.tokens.saturating_add(report.usage.tokens);
        self.cost += report.usage.cost;
        if report.status != Status::Waiting {
            self.times.push(run.updated.since(run.started).to_std().as_secs_f64());
        }
    }
}

/// Count your runs or, for an admin, all runs, in 24 periods
#[utoipa::path(get, path = "/v1/overview", params(Scope), responses((status = 200, description = "The counts", body = ref("#/components/schemas/Overview"))))]
pub(super) async fn overview(
    State(service): State<Served>,
    Extension(caller): Called,
    Query(scope): Query<Scope>,
) -> Outcome<Json<Overview>> {
    Ok(Json(service.compute(|| count(&service, caller.only_own(), scope)).await?))
}

fn count(service: &Served, owner: Option<String>, scope: Scope) -> Outcome<Overview> {
    let since = scope.since.unwrap_or(Duration::seconds(86_400)).0.max(PERIODS);
    let (first, length) = (now().0 - i128::from(since), i128::from(since / PERIODS));
    let mut periods = Vec::from_iter(
        (0..PERIODS.into())
            .map(|each: i128| Period { from: Time(first + each * length).to_string(), ..Period::default() }),
    );
    let filter = Filter { owner, agent: scope.agent, ..Filter::default() };
    for head in service.store().each(filter).take(MOST_RUNS) {
        let head = head?;
        let Ok(position) = usize::try_from((head.started.0 - first).div_euclid(length)) else { break };
        let period = &mut periods[position.min(PERIODS as usize - 1)];
        period.runs += 1;
        if head.is_running() {
            continue;
        }
        period.count(&head, &service.store().report_of(&head)?);
    }
    for period in &mut periods {
        period.seconds = median(period.times.clone());
    }
    let seconds = median(periods.iter().flat_map(|period| &period.times).copied().collect());
    Ok(Overview { is_cut: periods.iter().map(|period| period.runs).sum::<usize>() == MOST_RUNS, seconds, periods })
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let (lower, upper) = (values.len().checked_sub(1)? / 2, values.len() / 2);
    Some(values[lower].midpoint(values[upper]))
}
