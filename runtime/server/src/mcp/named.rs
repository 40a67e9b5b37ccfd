//! `/mcp/NAME`: a conversation that its application names, so that it needs no session. Its run is found in the store
//! by its principal and its name, so it outlasts the process and any replica can serve it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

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

const MAX_NAME: usize = 200;

struct Named {
    subject: Arc<Subject>,
    config: StreamableHttpServerConfig,
    /// By principal and name. Here their requests take turns, and their listeners hear of changes.
    recent: Mutex<HashMap<(String, String), Recent>>,
}

struct Recent {
    conversation: Arc<Conversation>,
    used: Instant,
}

pub(super) fn routes(subject: Arc<Subject>, mut config: StreamableHttpServerConfig) -> Router<Served> {
    config.legacy_session_mode = false;
    let named = Arc::new(Named { subject, config, recent: Mutex::default() });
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
    let conversation = named.conversation(&caller, name);
    let handler = move || Ok(Handler::for_one_request(conversation.clone()));
    let service = StreamableHttpService::new(handler, Arc::new(NeverSessionManager::default()), named.config.clone());
    Ok(service.handle(request).await.into_response())
}

impl Named {
    fn conversation(&self, caller: &Caller, name: String) -> Arc<Conversation> {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (caller.principal.to_string(), name.clone());
        if !recent.contains_key(&key) && recent.len() >= self.subject.service.limits().max_runs() as usize {
            // Its run stays in the store. One that has a request or a listener is the last to go.
            let least_needed =
                recent.iter().min_by_key(|(_, each)| (Arc::strong_count(&each.conversation) > 1, each.used));
            if let Some(key) = least_needed.map(|(key, _)| key.clone()) {
                recent.remove(&key);
            }
        }
        let begin =
            || Recent { conversation: Conversation::new(self.subject.clone(), Some(name)), used: Instant::now() };
        let entry = recent.entry(key).or_insert_with(begin);
        entry.used = Instant::now();
        entry.conversation.clone()
    }
}
