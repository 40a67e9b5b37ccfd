//! Answers MCP's requests for a conversation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::request::Parts;
use belay_engine::Unserved;
use belay_ir::Value;
use belay_runtime::Error;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use serde_json::Value as Json;
use tokio::sync::OwnedSemaphorePermit;

use super::conversation::Conversation;
use crate::auth::Caller;

const INSTRUCTIONS: &str = "The list of tools changes as calls bring facts. A call may be refused, with the reason.";

pub(super) struct Handler {
    conversation: Arc<Conversation>,
    /// Its client stays connected, and is yet to be told of changes.
    is_to_be_told: AtomicBool,
    has_subscribed: Arc<AtomicBool>,
    _place: Option<OwnedSemaphorePermit>,
}

impl Handler {
    /// For a process or a session, which holds `place` for as long as it lasts.
    pub(super) fn lasting(conversation: Arc<Conversation>, place: Option<OwnedSemaphorePermit>) -> Self {
        Self { conversation, is_to_be_told: true.into(), has_subscribed: Arc::default(), _place: place }
    }

    pub(super) fn for_one_request(conversation: Arc<Conversation>) -> Self {
        Self { is_to_be_told: false.into(), ..Self::lasting(conversation, None) }
    }

    /// An SDK may move its application to revision 2026-07-28 unasked, where it would have to subscribe. One that does
    /// not is told all the same, or it would keep its first list of tools for ever.
    fn keep_telling(&self, peer: Peer<RoleServer>) {
        if !self.is_to_be_told.swap(false, Ordering::Relaxed) {
            return;
        }
        let mut changes = self.conversation.changes();
        let has_subscribed = self.has_subscribed.clone();
        tokio::spawn(async move {
            while changes.changed().await.is_ok() && !has_subscribed.load(Ordering::Relaxed) {
                peer.notify_tool_list_changed().await.ok();
            }
        });
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build())
            .with_server_info(Implementation::new("belay", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        self.keep_telling(context.peer);
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(requested.supported_by(&self.get_info().capabilities))
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        self.has_subscribed.store(true, Ordering::Relaxed);
        let mut changes = self.conversation.changes();
        loop {
            tokio::select! {
                () = context.cancelled() => return Ok(()),
                () = self.conversation.subject.service.stopping() => return Ok(()),
                Ok(()) = changes.changed() => {}
            }
            context.sink().notify_tool_list_changed().await.ok();
        }
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.keep_telling(context.peer.clone());
        let tools = self.conversation.list_tools(caller(&context)).await.map_err(failure)?;
        // The next call may change them, and they may name the run's own data.
        Ok(ListToolsResult::with_all_items(tools).with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let conversation = self.conversation.clone();
        let caller = caller(&context);
        let arguments = Value::from_tagged_json(&request.arguments.unwrap_or_default().into());
        // In a task of its own, so that its result is recorded even if the client gives up.
        let call = tokio::spawn(async move { conversation.call(caller, &request.name, &arguments).await });
        let outcomes =
            call.await.map_err(|_| ErrorData::internal_error("this is a bug in Belay; please report it", None))?;
        Ok(result(&outcomes.map_err(failure)?).into())
    }
}

fn caller(context: &RequestContext<RoleServer>) -> Option<Json> {
    let request = context.extensions.get::<Parts>()?;
    Some(request.extensions.get::<Arc<Caller>>()?.principal.clone())
}

fn result(outcomes: &[Result<Value, Unserved>]) -> CallToolResult {
    let mut content = Vec::new();
    for outcome in outcomes {
        content.push(ContentBlock::text(match outcome {
            Ok(value) => value.to_text(),
            Err(refusal) => refusal.to_string(),
        }));
    }
    if outcomes.iter().any(Result::is_err) {
        return CallToolResult::error(content);
    }
    let mut result = CallToolResult::success(content);
    // A record with a number that a float would round is given only as text.
    if let [Ok(record @ Value::Map(_))] = outcomes {
        result.structured_content = record.to_json_exactly().ok();
    }
    result
}

fn failure(error: Error) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}
