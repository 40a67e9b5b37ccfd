//! Everything that runs are asking of people, and what became of each request.

use axum::extract::State;
use axum::{Extension, Json};
use belay_engine::{Audience, Briefing, Lead, Settlement};
use belay_ir::time::Time;
use belay_runtime::internal::{Filter, Head, now};
use belay_runtime::{Error, Report, Status, WaitKind, Waiting};
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use super::{Called, Served};
use crate::auth::{Caller, owner_of};
use crate::problem::{Id, Outcome, Problem, Query};
use crate::service::Told;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Scope {
    /// All that this run is asking, also of other people.
    run: Option<String>,
}

#[derive(Serialize, schemars::JsonSchema)]
pub(super) struct Inbox {
    /// Writes of unknown outcome come first. Otherwise the oldest run does.
    requests: Vec<String>,
    /// How many are writes of unknown outcome.
    unknown: usize,
    /// With `run`: whether this server would take a correction or a constraint for it, and a message.
    takes_changes: bool,
    takes_messages: bool,
}

#[derive(Serialize, schemars::JsonSchema)]
pub(super) struct Request {
    id: String,
    run: String,
    agent: String,
    /// The id of the principal whose run it is.
    owner: String,
    /// Null if the run was handed over.
    wait: Option<Waiting>,
    /// Why the run has stopped, if it has.
    reason: Option<String>,
    is_open: bool,
    /// It is an approval that can only be rejected or renewed.
    has_expired: bool,
    /// Why the caller cannot answer it, if it is open and they cannot.
    refusal: Option<String>,
    /// The caller may read the run.
    sees_run: bool,
    /// The caller may reject it, if only because the call is their own.
    may_reject: bool,
    /// A write whose undo has failed, and which an admin can say that they have undone.
    to_undo: Option<String>,
    answers: Vec<Settlement>,
    briefing: Briefing,
}

/// A run that is handed over again is another request.
fn handover_id(run: &Head) -> String {
    format!("{}.h{}", run.id, run.events)
}

fn refusal(caller: &Caller, run: &Head, wait: Option<&Waiting>) -> Option<String> {
    match wait {
        Some(wait) if wait.kind == WaitKind::Approval => caller.may_approve(run, wait).err().map(|why| why.to_string()),
        Some(wait) if wait.kind == WaitKind::Outcome && !caller.is_admin() => {
            Some("saying whether a write happened takes the `admin` role".into())
        }
        _ => (!caller.sees(run)).then(|| "only the run's user can answer this".into()),
    }
}

/// `None` is the run itself, if it was handed over. That is no request while a write's outcome is unknown.
fn open_requests(service: &Served, caller: &Caller, run: &Head) -> Outcome<Vec<Option<Waiting>>> {
    let (store, audience) = (service.store(), caller.audience(run));
    let saved: Option<Report> = if run.is_running() { None } else { Some(store.report_for(run, audience)?) };
    let waits = match &saved {
        Some(report) if report.unknown.is_empty() => {
            let asks = |wait: &&Waiting| matches!(wait.kind, WaitKind::Question | WaitKind::Outcome);
            report.waiting.iter().filter(asks).chain(report.open_approvals()).cloned().collect()
        }
        _ => store.load(&run.id)?.fold()?.requests(audience),
    };
    let is_handed_over = saved.is_some_and(|report| report.status == Status::Interrupted);
    Ok(if waits.is_empty() && is_handed_over { vec![None] } else { waits.into_iter().map(Some).collect() })
}

/// List the ids of all the approvals, questions, unknown outcomes and handovers that you can answer
#[utoipa::path(get, path = "/v1/inbox", operation_id = "list_requests", params(Scope),
    responses((status = 200, description = "The ids", body = ref("#/components/schemas/Inbox"))))]
pub(super) async fn list(
    State(service): State<Served>,
    Extension(caller): Called,
    Query(scope): Query<Scope>,
) -> Outcome<Json<Inbox>> {
    let gather = || -> Outcome<Inbox> {
        let owner = (!caller.has_roles()).then(|| caller.id.clone());
        let runs = match &scope.run {
            Some(id) => vec![caller.run(service.store(), id)?],
            None => service
                .store()
                .each(Filter { owner, only_asking: true, ..Filter::default() })
                .collect::<Result<_, _>>()?,
        };
        let mut requests = Vec::new();
        for run in runs.iter().rev() {
            for wait in open_requests(&service, &caller, run)? {
                if scope.run.is_some() || refusal(&caller, run, wait.as_ref()).is_none() {
                    let can_wait = wait.as_ref().is_none_or(|wait| wait.kind != WaitKind::Outcome);
                    requests.push((can_wait, wait.map_or_else(|| handover_id(run), |wait| wait.id)));
                }
            }
        }
        requests.sort_by_key(|(can_wait, _)| *can_wait);
        let (mut takes_changes, mut takes_messages) = (false, false);
        if let Some(id) = &scope.run {
            let stored = service.store().load(id)?;
            let run = stored.fold()?;
            let is_steered_here = run.status() != Status::Failed && run.lead() == Lead::Own;
            if is_steered_here && let Ok(reads) = service.suppose_in(&stored, |context| Ok(run.reads_messages(context)))
            {
                (takes_changes, takes_messages) = (true, reads);
            }
        }
        let unknown = requests.iter().filter(|(can_wait, _)| !can_wait).count();
        Ok(Inbox { requests: requests.into_iter().map(|(_, id)| id).collect(), unknown, takes_changes, takes_messages })
    };
    Ok(Json(service.compute(gather).await?))
}

/// Read one request: what is behind it while it is open, and afterwards who answered it and how
#[utoipa::path(get, path = "/v1/inbox/{id}", operation_id = "read_request", params(("id" = String, Path)),
    responses((status = 200, description = "The request", body = ref("#/components/schemas/Request"))))]
pub(super) async fn read(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(id): Id,
) -> Outcome<Json<Request>> {
    let request = service.compute(|| describe(&service, &caller, &id)).await?;
    Ok(Json(request.ok_or_else(|| Problem::none("request", &id))?))
}

/// Have the run ask again for an approval that has expired, under a new id. It approves nothing
#[utoipa::path(post, path = "/v1/inbox/{id}/renew", params(("id" = String, Path)), responses((status = 200, description = "Nothing", body = Object)))]
pub(super) async fn renew(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(id): Id,
) -> Outcome<Json<serde_json::Value>> {
    let request = service.compute(|| describe(&service, &caller, &id)).await?;
    let request = request.ok_or_else(|| Problem::none("request", &id))?;
    let expects = |report: &Report| match request.has_expired && report.open_approvals().any(|wait| wait.id == id) {
        true => Ok(()),
        false => Err(Error::Conflict("that is not an open approval that has expired".into())),
    };
    service.tell(&request.run, Told { inputs: Vec::new(), audience: Audience::Approver, expects: &expects }).await?;
    Ok(Json(serde_json::json!({})))
}

fn describe(service: &Served, caller: &Caller, id: &str) -> Outcome<Option<Request>> {
    let (run_id, label) = id.split_once('.').unwrap_or((id, ""));
    let head = service.store().head(run_id)?;
    let Some(head) = head.filter(|run| caller.has_roles() || caller.sees(run)) else { return Ok(None) };
    let (stored, audience) = (service.store().load(run_id)?, caller.audience(&head));
    let mut run = stored.fold()?;
    let open = run.requests(audience).into_iter().find(|wait| wait.id == id);
    let is_open = open.is_some() || (run.status() == Status::Interrupted && id == handover_id(&head));
    let (wait, answers) = match run.fate_of(&stored.records, id, audience) {
        Some(fate) => (open.or(Some(fate.wait)), fate.answers),
        None => (open, Vec::new()),
    };
    let is_handover = label.strip_prefix('h').is_some_and(|events| events.parse::<usize>().is_ok());
    let is_asked_of_them = |wait: &Waiting| wait.of.as_deref() == Some("approver") && caller.is_needed_for(wait);
    if !(wait.is_some() || is_handover) || !(caller.sees(&head) || wait.as_ref().is_some_and(is_asked_of_them)) {
        return Ok(None);
    }

    let (mut refusal, mut briefing) = (refusal(caller, &head, wait.as_ref()), Briefing::default());
    let mut may_reject = refusal.is_none() || caller.speaks_for(&head);
    if is_open {
        match service.suppose_in(&stored, |context| run.briefing(id, context, audience)) {
            Ok(found) => briefing = found,
            // An answer would fail for the same reason.
            Err(error) => (refusal, may_reject) = (Some(Problem::from(error).detail_for(caller)), false),
        }
    }
    Ok(Some(Request {
        id: id.into(),
        run: run_id.into(),
        agent: run.agent_name().into(),
        owner: owner_of(service.store(), &head)?,
        reason: caller.sees(&head).then(|| run.report_for(audience).reason).flatten(),
        refusal: refusal.filter(|_| is_open),
        sees_run: caller.sees(&head),
        to_undo: run.write_to_undo().filter(|_| caller.is_admin() && wait.is_none()),
        has_expired: wait.as_ref().and_then(|wait| Time::parse(wait.expires.as_deref()?)).is_some_and(|at| at <= now()),
        wait,
        is_open,
        may_reject,
        answers,
        briefing,
    }))
}
