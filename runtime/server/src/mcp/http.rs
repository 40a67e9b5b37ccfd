//! MCP over streamable HTTP. A session belongs to the principal who opened it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::{Extension, Router};
use belay_engine::Start;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::{Mutex, Semaphore};

use super::Connection;
use crate::auth::Caller;
use crate::problem::{Outcome, Problem};
use crate::service::Service;

/// A session that is silent for this long ends.
const SESSION_IDLE: Duration = Duration::from_secs(3600);
const SESSION: &str = "mcp-session-id";

struct Owners {
    sessions: Arc<LocalSessionManager>,
    places: Arc<Semaphore>,
    by_session: Mutex<HashMap<String, Arc<Caller>>>,
}

pub(crate) fn router(service: &Arc<Service>, agent: String, start: Start) -> Router<Arc<Service>> {
    let (mut sessions, mut config) = (LocalSessionManager::default(), StreamableHttpServerConfig::default());
    sessions.session_config.keep_alive = Some(SESSION_IDLE);
    // The guard has checked the host.
    (config.allowed_hosts, config.max_request_body_bytes) = (Vec::new(), service.limits().max_body());
    let (stopped, streams) = (service.clone(), config.cancellation_token.clone());
    tokio::spawn(async move {
        stopped.stopping().await;
        stopped.stop().await;
        streams.cancel();
    });
    let (service, places) = (service.clone(), Arc::new(Semaphore::new(service.limits().max_runs() as usize)));
    let owners = Arc::new(Owners { sessions: sessions.into(), places: places.clone(), by_session: Mutex::default() });
    let connect = move || {
        let place =
            places.clone().try_acquire_owned().map_err(|_| std::io::Error::other("there are too many sessions"))?;
        Ok(Connection::new(service.clone(), agent.clone(), start.clone(), Some(place)))
    };
    Router::new()
        .route_service("/mcp", StreamableHttpService::new(connect, owners.sessions.clone(), config))
        .route_layer(from_fn_with_state(owners, keep_to_owner))
}

/// A session's run has the roles that it began with, so a caller whose roles have changed must begin another.
async fn keep_to_owner(
    State(owners): State<Arc<Owners>>,
    Extension(caller): Extension<Arc<Caller>>,
    request: Request,
    next: Next,
) -> Outcome {
    if let Some(id) = request.headers().get(SESSION).map(|id| id.to_str().unwrap_or_default()) {
        let is_own = owners.by_session.lock().await.get(id).is_some_and(|owner| owner.principal == caller.principal);
        return if is_own { Ok(next.run(request).await) } else { Err(Problem::none("session", id)) };
    }
    if owners.places.available_permits() == 0 {
        return Err(belay_runtime::Error::Busy("as many sessions are open as `max_runs` allows; end one".into()).into());
    }
    let response = next.run(request).await;
    if let Some(id) = response.headers().get(SESSION).and_then(|id| id.to_str().ok()).map(str::to_owned) {
        let (mut all, open) = (owners.by_session.lock().await, owners.sessions.sessions.read().await);
        all.retain(|id, _| open.contains_key(id.as_str()));
        all.insert(id, caller);
    }
    Ok(response)
}
