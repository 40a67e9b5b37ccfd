//! The revisions that have been in force, and holding every replica to one of them.

use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use belay_ir::text;
use belay_runtime::Error;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Called, Served};
use crate::auth::Caller;
use crate::problem::{Body, Outcome, Problem};

/// Loading a revision runs its policies' tests.
const PIN_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Serialize, ToSchema)]
pub(super) struct Revisions {
    /// The latest first.
    revisions: Vec<Listed>,
}

#[derive(Serialize, ToSchema)]
struct Listed {
    revision: String,
    /// What the bundle's manifest calls it.
    bundle_revision: Option<String>,
    /// When it last came into force from its source.
    activated_at: String,
    /// It is in force on the replica that answers.
    active: bool,
    pinned: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Pin {
    /// By default, the one in force.
    revision: Option<String>,
}

fn require_admin(caller: &Caller) -> Outcome<()> {
    if caller.is_admin() { Ok(()) } else { Err(Problem::forbidden("revisions take the `admin` role")) }
}

fn revisions(service: &Served) -> Outcome<Vec<Listed>> {
    tokio::task::block_in_place(|| service.live().keep_revision())?;
    let active = service.live().revision().ok();
    let mut revisions = Vec::new();
    for kept in service.live().revisions.list()? {
        revisions.push(Listed {
            active: active.as_ref().is_some_and(|active| **active.id() == kept.id),
            revision: kept.id,
            bundle_revision: kept.bundle_revision,
            activated_at: kept.activated.to_string(),
            pinned: kept.is_pinned,
        });
    }
    Ok(revisions)
}

/// Returns once this replica has followed.
async fn set_pin(service: &Served, caller: &Caller, id: Option<&str>) -> Outcome<Json<Revisions>> {
    let live = service.live();
    live.revisions.pin(id)?;
    tracing::info!("{} has set the pinned revision to {}", caller.id, id.unwrap_or("none"));
    live.check_pin();
    let followed = async {
        while live.pinned_id().as_deref() != id {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    let late = |_| Error::Busy("the pin is stored, and this replica has not followed it yet".into());
    tokio::time::timeout(PIN_TIMEOUT, followed).await.map_err(late)?;
    let revisions = revisions(service)?;
    if revisions.iter().any(|each| each.pinned && !each.active) {
        return Err(Error::Conflict("the revision is pinned, and does not load; /v1/policy says why".into()).into());
    }
    Ok(Json(Revisions { revisions }))
}

/// List the revisions that are kept. It takes an admin
#[utoipa::path(get, path = "/v1/policy/revisions", operation_id = "list_revisions",
    responses((status = 200, description = "The revisions", body = Revisions)))]
pub(super) async fn list(State(service): State<Served>, Extension(caller): Called) -> Outcome<Json<Revisions>> {
    require_admin(&caller)?;
    Ok(Json(Revisions { revisions: revisions(&service)? }))
}

/// Keep one revision in force on every replica, whatever is pushed. It takes an admin
#[utoipa::path(post, path = "/v1/policy/pin", request_body = Pin,
    responses((status = 200, description = "The revisions", body = Revisions)))]
pub(super) async fn pin(
    State(service): State<Served>,
    Extension(caller): Called,
    Body(Pin { revision }): Body<Pin>,
) -> Outcome<Json<Revisions>> {
    require_admin(&caller)?;
    let id = match revision {
        Some(id) => id,
        None => service.live().revision()?.id().to_string(),
    };
    if !revisions(&service)?.iter().any(|each| each.revision == id) {
        let detail = format!("no revision `{}` is kept; /v1/policy/revisions lists them", text::clip(&id, 80));
        return Err(Problem::new(StatusCode::NOT_FOUND, detail));
    }
    set_pin(&service, &caller, Some(&id)).await
}

/// Follow the source again. It takes an admin
#[utoipa::path(delete, path = "/v1/policy/pin", responses((status = 200, description = "The revisions", body = Revisions)))]
pub(super) async fn unpin(State(service): State<Served>, Extension(caller): Called) -> Outcome<Json<Revisions>> {
    require_admin(&caller)?;
    set_pin(&service, &caller, None).await
}

/// Pin the revision before the one in force or, if none is, the latest. It takes an admin
#[utoipa::path(post, path = "/v1/policy/rollback", responses((status = 200, description = "The revisions", body = Revisions)))]
pub(super) async fn rollback(State(service): State<Served>, Extension(caller): Called) -> Outcome<Json<Revisions>> {
    require_admin(&caller)?;
    let all = revisions(&service)?;
    let before = all.iter().position(|each| each.active).map_or(0, |active| active + 1);
    let earlier = all.get(before).ok_or_else(|| Error::Conflict("no earlier revision is kept".into()))?;
    set_pin(&service, &caller, Some(&earlier.revision)).await
}
