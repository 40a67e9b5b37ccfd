//! An agent's actions as an MCP server. Each connection is a run, whose facts narrow its list of tools.

pub(crate) mod http;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use axum::http::request::Parts;
use belay_engine::Start;
use belay_ir::{Effect, Value};
use belay_runtime::Error;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::{Mutex, OwnedMutexGuard, OwnedSemaphorePermit};

use crate::auth::Caller;
use crate::service::{Client, Service};

pub(crate) struct Connection {
    service: Arc<Service>,
    agent: String,
    start: Start,
    /// Held for a whole request, so each is checked against the state that the last one left.
    session: Arc<Mutex<Option<Session>>>,
    _place: Option<OwnedSemaphorePermit>,
}

struct Session {
    client: Client,
    listed: Vec<Tool>,
}

/// Until the client hangs up or the service stops.
pub async fn serve_stdio(service: Arc<Service>, agent: String, start: Start) -> Result<(), String> {
    let connection = Connection::new(service.clone(), agent, start, None);
    let served = async {
        let running = connection
            .serve(rmcp::transport::stdio())
            .await
            .map_err(|error| format!("no MCP client began a session: {error}"))?;
        running.waiting().await.map(drop).map_err(|error| error.to_string())
    };
    tokio::select! {
        ended = served => ended,
        () = service.stopping() => Ok(()),
    }
}

impl Connection {
    pub(crate) fn new(service: Arc<Service>, agent: String, start: Start, place: Option<OwnedSemaphorePermit>) -> Self {
        Self { service, agent, start, session: Arc::default(), _place: place }
    }

    /// It is made at the first request.
    async fn session(
        &self,
        context: &RequestContext<RoleServer>,
    ) -> Result<OwnedMutexGuard<Option<Session>>, ErrorData> {
        let mut slot = self.session.clone().lock_owned().await;
        if slot.is_none() {
            let revision = self.service.live().revision().map_err(failure)?;
            let agent =
                revision.select(Some(&self.agent)).map_err(|why| ErrorData::internal_error(why.to_string(), None))?;
            let caller = context.extensions.get::<Parts>().and_then(|parts| parts.extensions.get::<Arc<Caller>>());
            let principal = caller.map(|caller| caller.principal.clone()).or(self.start.principal.clone());
            let client =
                self.service.client(agent, Start { principal, ..self.start.clone() }).await.map_err(failure)?;
            *slot = Some(Session { client, listed: Vec::new() });
        }
        Ok(slot)
    }
}

impl Session {
    fn tools(&mut self) -> Result<Vec<Tool>, Error> {
        let mut offered = self.client.tools()?;
        offered.sort_by(|one, other| one.name.cmp(&other.name));
        let describe = |tool: belay_engine::model::Tool| {
            let action = self.client.agent().actions.iter().find(|action| *action.name == tool.name)?;
            let hints =
                ToolAnnotations::new().read_only(action.is_read()).destructive(action.effect == Effect::Irreversible);
            Some(
                Tool::new(tool.name, tool.description, tool.parameters.as_object()?.clone())
                    .annotate(hints.idempotent(action.is_repeatable())),
            )
        };
        Ok(offered.into_iter().filter_map(describe).collect())
    }

    async fn announce_changes(&mut self, peer: &Peer<RoleServer>) {
        if let Some(tools) = self.tools().ok().filter(|tools| *tools != self.listed) {
            self.listed = tools;
            tokio::time::timeout(Duration::from_secs(1), peer.notify_tool_list_changed()).await.ok();
        }
    }
}

impl ServerHandler for Connection {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build())
            .with_server_info(Implementation::new("belay", env!("CARGO_PKG_VERSION")))
            .with_instructions(
                "The list of tools changes as calls bring facts. A call may be refused, with the reason.",
            )
    }

    /// Later versions have no sessions, and so nowhere to keep facts.
    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        ProtocolVersion::KNOWN_VERSIONS.iter().filter(|version| version.has_initialize()).cloned().collect()
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let (session, mut revisions) = (Arc::downgrade(&self.session), self.service.live().changes());
        tokio::spawn(async move {
            while session.strong_count() > 0 {
                let changed = tokio::time::timeout(Duration::from_secs(60), revisions.changed()).await;
                if let (Ok(_), Some(slot)) = (changed, session.upgrade())
                    && let Some(session) = &mut *slot.lock().await
                {
                    session.announce_changes(&context.peer).await;
                }
            }
        });
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut slot = self.session(&context).await?;
        let Some(session) = &mut *slot else { return Ok(ListToolsResult::default()) };
        session.listed = session.tools().map_err(failure)?;
        Ok(ListToolsResult::with_all_items(session.listed.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (mut slot, arguments) =
            (self.session(&context).await?, serde_json::Value::from(request.arguments.unwrap_or_default()));
        // In a task of its own, so that its result is recorded even if the client gives up.
        let call = tokio::spawn(async move {
            let session = slot.as_mut()?;
            let outcomes = session.client.call(&request.name, &arguments.to_string()).await;
            session.announce_changes(&context.peer).await;
            Some(outcomes)
        });
        let outcomes = call
            .await
            .ok()
            .flatten()
            .ok_or_else(|| ErrorData::internal_error("this is a bug in Belay; please report it", None))?;
        Ok(result(&outcomes.map_err(failure)?).into())
    }
}

fn result(outcomes: &[Result<Value, String>]) -> CallToolResult {
    let content = outcomes
        .iter()
        .map(|outcome| ContentBlock::text(outcome.as_ref().map_or_else(String::clone, Value::to_text)))
        .collect();
    let mut result = if outcomes.iter().all(Result::is_ok) {
        CallToolResult::success(content)
    } else {
        CallToolResult::error(content)
    };
    if let [Ok(record @ Value::Map(_))] = outcomes {
        result.structured_content = Some(record.to_json());
    }
    result
}

fn failure(error: Error) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}
