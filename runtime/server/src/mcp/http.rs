//! MCP over streamable HTTP. At `/mcp` a conversation is a session, which belongs to the principal who opened it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};

use belay_runtime::Error;
use rmcp::model::{ErrorCode, ProtocolVersion};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value as Json, json};
use tokio::sync::{Mutex, Semaphore};

use super::conversation::{Conversation, Subject};
use super::handler::Handler;
use super::{named, numbers, oauth};
use crate::api::{self, Served};
use crate::auth::Caller;
use crate::problem::{Outcome, Problem, read_body};

/// A session that is silent for this long ends.
const SESSION_IDLE: Duration = Duration::from_secs(3600);
const SESSION: &str = "mcp-session-id";

struct Sessions {
    open: Arc<LocalSessionManager>,
    places: Arc<Semaphore>,
    owners: Mutex<HashMap<String, Arc<Caller>>>,
}

pub(crate) fn router(subject: Arc<Subject>) -> Router {
    let service = &subject.service.clone();
    let mut config = StreamableHttpServerConfig::default();
    // The guard has checked the host, and `read_whole` the size.
    config.allowed_hosts = Vec::new();
    config.max_request_body_bytes = usize::MAX;
    let streams = config.cancellation_token.clone();
    let stopped = service.clone();
    tokio::spawn(async move {
        stopped.stopping().await;
        stopped.stop().await;
        streams.cancel();
    });

    let routes = session_routes(subject.clone(), config.clone())
        .merge(named::routes(subject, config))
        .route_layer(from_fn(tag_numbers));
    oauth::advertise(api::beside(routes, service), service).layer(from_fn_with_state(service.clone(), read_whole))
}

fn session_routes(subject: Arc<Subject>, config: StreamableHttpServerConfig) -> Router<Served> {
    let mut open = LocalSessionManager::default();
    open.session_config.keep_alive = Some(SESSION_IDLE);
    let places = Arc::new(Semaphore::new(subject.service.limits().max_runs() as usize));
    let sessions = Arc::new(Sessions { open: open.into(), places: places.clone(), owners: Mutex::default() });
    let begin = move || {
        let place =
            places.clone().try_acquire_owned().map_err(|_| std::io::Error::other("there are too many sessions"))?;
        Ok(Handler::lasting(Conversation::new(subject.clone(), None), Some(place)))
    };
    Router::new()
        .route_service("/mcp", StreamableHttpService::new(begin, sessions.open.clone(), config))
        .route_layer(from_fn_with_state(sessions, keep_to_owner))
}

/// It comes before the guard. A 401 is how OAuth begins, and one that left the body unread would cost the client the
/// connection on which it is about to ask for the issuer.
async fn read_whole(State(service): State<Served>, request: Request, next: Next) -> Outcome {
    let (parts, body) = request.into_parts();
    let body = read_body(Request::new(body), service.limits().max_body()).await?;
    Ok(next.run(Request::from_parts(parts, body.into())).await)
}

async fn tag_numbers(request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
    parts.headers.remove(header::CONTENT_LENGTH);
    next.run(Request::from_parts(parts, Body::from(numbers::tag(body.into())))).await
}

/// A session's run has the roles that it began with, so a caller whose roles have changed must begin another.
async fn keep_to_owner(
    State(sessions): State<Arc<Sessions>>,
    Extension(caller): Extension<Arc<Caller>>,
    request: Request,
    next: Next,
) -> Outcome {
    let session = text_of(request.headers(), SESSION);
    if let Some(id) = &session {
        let is_own = sessions.owners.lock().await.get(id).is_some_and(|owner| owner.principal == caller.principal);
        if !is_own {
            return Err(Problem::none("session", id));
        }
    }
    // Revisions are dates, so they sort as text.
    if let Some(revision) = text_of(request.headers(), "mcp-protocol-version")
        && revision.as_str() > ProtocolVersion::LATEST_WITH_INITIALIZE.as_str()
    {
        return Ok(ask_for_a_name(revision, request).await);
    }
    if session.is_some() {
        return Ok(next.run(request).await);
    }

    if sessions.places.available_permits() == 0 {
        return Err(Error::Busy("as many sessions are open as `max_runs` allows; end one".into()).into());
    }
    let response = next.run(request).await;
    if let Some(id) = text_of(response.headers(), SESSION) {
        let mut owners = sessions.owners.lock().await;
        let open = sessions.open.sessions.read().await;
        owners.retain(|id, _| open.contains_key(id.as_str()));
        owners.insert(id, caller);
    }
    Ok(response)
}

fn text_of(headers: &HeaderMap, name: &str) -> Option<String> {
    Some(String::from_utf8_lossy(headers.get(name)?.as_bytes()).into_owned())
}

/// With no session and no name, nothing tells one conversation from another, and they would share their facts or lose
/// them. At this error a client that knows an older revision opens a session by itself.
async fn ask_for_a_name(requested: String, request: Request) -> Response {
    let body = to_bytes(request.into_body(), usize::MAX).await.unwrap_or_default();
    let message: Json = serde_json::from_slice(&body).unwrap_or_default();
    let supported = Vec::from_iter(ProtocolVersion::KNOWN_VERSIONS.iter().filter(|known| known.has_initialize()));
    let error = json!({
        "code": ErrorCode::UNSUPPORTED_PROTOCOL_VERSION,
        "message": "this revision has no sessions, so name the conversation in the address, as in /mcp/chat-42",
        "data": { "requested": requested, "supported": supported },
    });
    (StatusCode::BAD_REQUEST, axum::Json(json!({ "jsonrpc": "2.0", "id": message["id"], "error": error })))
        .into_response()
}
