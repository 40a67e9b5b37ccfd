//! `/mcp/NAME`: a conversation that its application names, so that it needs no session. Its run is found in the store
//! by its principal and its name, so it outlasts the process and any replica can serve it.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Extension, Router};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use super::conversation::{Conversation, Subject};
use super::handler::Handler;
use crate::api::Served;
use crate::auth::Caller;
use crate::problem::{Id, Outcome, Problem};
use crate::service::Recent;

const MAX_NAME: usize = 200;

struct Named {
    subject: Arc<Subject>,
    config: StreamableHttpServerConfig,
    /// Their listeners hear of changes here.
    recent: Recent<Conversation>,
}

pub(super) fn routes(subject: Arc<Subject>, mut config: StreamableHttpServerConfig) -> Router<Served> {
    config.legacy_session_mode = false;
    let named = Arc::new(Named { subject, config, recent: Recent::default() });
    Router::new().route("/mcp/{name}", post(serve)).with_state(named)
}

async fn serve(
    State(named): State<Arc<Named>>,
    Extension(caller): Extension<Arc<Caller>>,
    Id(name): Id,
    request: Request,
) -> Outcome {
    if name.len() > MAX_NAME {
        return Err(Problem::invalid(format!("a conversation's name may have at most {MAX_NAME} bytes")));
    }
    let (key, most) =
        ((caller.principal.to_string(), name.clone()), named.subject.service.limits().max_runs() as usize);
    let conversation = named.recent.get(key, most, || Conversation::new(named.subject.clone(), Some(name)));
    let handler = move || Ok(Handler::for_one_request(conversation.clone()));
    let service = StreamableHttpService::new(handler, Arc::new(NeverSessionManager::default()), named.config.clone());
    Ok(service.handle(request).await.into_response())
}
