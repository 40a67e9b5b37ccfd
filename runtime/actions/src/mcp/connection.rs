//! One running server or one session: agrees on a revision, and then lists and calls tools.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use belay_engine::log::ErrorKind;
use rmcp::RoleClient;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ClientCapabilities, ClientConfig, ErrorCode,
    Implementation, ProtocolVersion,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService, ServiceError};
use serde_json::{Value as Json, json};

use super::stdio::{self, Child};
use super::{McpError, ToolCall, http};
use crate::server::Server;

/// Before a call that the server asked to have continued.
const PAUSE: Duration = Duration::from_millis(100);
/// The errors which say that what was agreed with the server no longer holds.
const STALE: [ErrorCode; 3] =
    [ErrorCode::INVALID_REQUEST, ErrorCode::HEADER_MISMATCH, ErrorCode::UNSUPPORTED_PROTOCOL_VERSION];

pub(super) struct Connection {
    name: String,
    service: RunningService<RoleClient, ClientConfig>,
    child: Option<Child>,
    /// Calls that are under way go on, and the next gets a new connection.
    is_retired: AtomicBool,
    has_listed: AtomicBool,
}

impl Connection {
    pub(super) async fn open(server: &Arc<Server>) -> Result<Self, McpError> {
        if let Some(pinned) = &server.config.protocol {
            return Self::open_at(server, pinned.clone()).await;
        }
        let (stateless, handshake) = (ProtocolVersion::V_2026_07_28, ProtocolVersion::LATEST_WITH_INITIALIZE);
        if server.config.url.is_some() {
            return match Self::open_at(server, stateless).await {
                Err(McpError::Judged(failure)) if failure.error.kind == ErrorKind::Denied => Err(failure.into()),
                Err(_) => Self::open_at(server, handshake).await,
                connected => connected,
            };
        }
        // On stdio some older servers exit or fall silent if anything comes before `initialize`. Every newer one
        // answers it, if only with an error.
        match Self::open_at(server, handshake).await {
            Err(refusal @ McpError::Rpc(_)) => Self::open_at(server, stateless).await.or(Err(refusal)),
            outcome => outcome,
        }
    }

    async fn open_at(server: &Arc<Server>, revision: ProtocolVersion) -> Result<Self, McpError> {
        let mut client =
            ClientConfig::new(ClientCapabilities::default(), Implementation::new("belay", env!("CARGO_PKG_VERSION")));
        let lifecycle = if revision.has_initialize() {
            client.protocol_version = revision;
            ClientLifecycleMode::Initialize
        } else {
            ClientLifecycleMode::Discover { preferred_versions: vec![revision] }
        };
        let (service, child) = match &server.config.url {
            Some(url) => (client.serve_with_lifecycle(http::transport(server, &url.0), lifecycle).await, None),
            None => {
                let (child, transport) = stdio::start(server).await?;
                (client.serve_with_lifecycle(transport, lifecycle).await, Some(child))
            }
        };
        let service = match service {
            Ok(service) => service,
            Err(error) => return Err(explain(error.into(), child.as_ref()).await),
        };
        Ok(Self { name: server.name.clone(), service, child, is_retired: false.into(), has_listed: false.into() })
    }

    pub(super) fn is_usable(&self) -> bool {
        !self.service.is_transport_closed() && !self.is_retired.load(Ordering::Relaxed)
    }

    pub(super) fn revision(&self) -> String {
        self.service.peer_info().map(|server| server.protocol_version.to_string()).unwrap_or_default()
    }

    pub(super) async fn list_tools(&self) -> Result<Vec<Json>, McpError> {
        let tools = self.checked(self.service.list_all_tools().await).await?;
        self.has_listed.store(true, Ordering::Relaxed);
        Ok(tools.iter().map(|tool| json!(tool)).collect())
    }

    /// Revision 2026-07-28 repeats some arguments in HTTP headers, and rmcp learns which from the list of tools.
    pub(super) async fn learn_headers(&self) -> Result<(), McpError> {
        let is_stateless = self.service.peer_info().is_some_and(|server| !server.protocol_version.has_initialize());
        if is_stateless && self.child.is_none() && !self.has_listed.load(Ordering::Relaxed) {
            self.list_tools().await?;
        }
        Ok(())
    }

    pub(super) async fn call_tool(&self, call: &ToolCall<'_>) -> Result<CallToolResult, McpError> {
        let mut request = CallToolRequestParams::new(call.tool.to_owned());
        if let Json::Object(arguments) = call.arguments.to_tagged_json() {
            request = request.with_arguments(arguments);
        }
        if let Some(traceparent) = call.traceparent {
            request.meta.get_or_insert_default().set_traceparent(traceparent);
        }
        let _claim = self.child.as_ref().map(|child| child.process.claim_for(call.run));

        let mut response = self.call_once(request.clone()).await?;
        loop {
            request.request_state = match response {
                CallToolResponse::Complete(result) => return Ok(result),
                // It needs nothing but to be asked again.
                CallToolResponse::InputRequired(interim)
                    if interim.request_state.is_some() && interim.input_requests.iter().flatten().next().is_none() =>
                {
                    interim.request_state
                }
                _ => return Err(McpError::NeedsInput),
            };
            tokio::time::sleep(PAUSE).await;
            response = self.call_once(request.clone()).await.map_err(|error| error.after_work_began(&self.name))?;
        }
    }

    async fn call_once(&self, request: CallToolRequestParams) -> Result<CallToolResponse, McpError> {
        self.checked(self.service.call_tool_once(request).await).await
    }

    async fn checked<T>(&self, outcome: Result<T, ServiceError>) -> Result<T, McpError> {
        let error = match outcome {
            Ok(value) => return Ok(value),
            Err(error) => McpError::from(error),
        };
        let is_sound = match (&error, &self.child) {
            (McpError::BrokeOff(_), _) => false,
            (_, Some(_)) => true,
            // A remote server may have restarted, without the session or with other revisions and tools.
            (McpError::Rpc(error), None) => !STALE.contains(&error.code),
            (McpError::Judged(failure), None) => failure.error.kind == ErrorKind::RateLimited,
            (_, None) => false,
        };
        if !is_sound {
            self.is_retired.store(true, Ordering::Relaxed);
        }
        Err(explain(error, self.child.as_ref()).await)
    }
}

async fn explain(error: McpError, child: Option<&Child>) -> McpError {
    match (error, child) {
        (McpError::BrokeOff(_), Some(child)) => child.why_it_stopped().await,
        (error, _) => error,
    }
}
