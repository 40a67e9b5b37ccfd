//! A client of MCP's tools, over stdio or streamable HTTP, at every revision.
//!
//! rmcp speaks the protocol. This module gives it transports that keep Belay's rules on processes, credentials and
//! numbers, and says of each failure whether the server can have begun the work.

mod connection;
mod error;
mod http;
mod numbers;
mod result;
mod stdio;

use std::sync::Arc;

use belay_ir::Value;
use rmcp::model::{CallToolResult, ErrorCode};
use serde_json::Value as Json;
use tokio::sync::Mutex;

use crate::outcome::Delivery;
use crate::server::Server;
use connection::Connection;

pub(crate) use error::{McpError, is_refusal};
pub(crate) use result::into_reply;

pub(crate) struct ToolCall<'a> {
    pub(crate) run: &'a str,
    pub(crate) tool: &'a str,
    pub(crate) arguments: &'a Value,
    pub(crate) traceparent: Option<&'a str>,
}

/// Connects at first use, and again when the server has died or has ended the session.
pub(crate) struct Client {
    server: Arc<Server>,
    connection: Mutex<Option<Arc<Connection>>>,
}

impl Client {
    pub(crate) fn new(server: Arc<Server>) -> Self {
        Self { server, connection: Mutex::default() }
    }

    pub(crate) async fn call_tool(&self, call: &ToolCall<'_>, delivery: &Delivery) -> Result<CallToolResult, McpError> {
        match self.ready(delivery).await?.call_tool(call).await {
            // Both come before any work, and a new connection mends both.
            Err(McpError::SessionExpired) => {}
            Err(McpError::Rpc(error)) if error.code == ErrorCode::HEADER_MISMATCH => {}
            outcome => return outcome,
        }
        self.ready(delivery).await?.call_tool(call).await
    }

    /// The revision that is spoken, and the tools as the server has them now.
    pub(crate) async fn list_tools(&self) -> Result<(String, Vec<Json>), McpError> {
        let mut connection = self.connection().await?;
        let mut tools = connection.list_tools().await;
        if matches!(tools, Err(McpError::SessionExpired)) {
            connection = self.connection().await?;
            tools = connection.list_tools().await;
        }
        Ok((connection.revision(), tools?))
    }

    /// Does all that comes before a call, so that a failure or a timeout in it is known to have sent nothing.
    async fn ready(&self, delivery: &Delivery) -> Result<Arc<Connection>, McpError> {
        self.server.token(None, delivery).await?;
        let prepare = async {
            let connection = self.connection().await?;
            connection.learn_headers().await?;
            Ok(connection)
        };
        delivery.preparing(prepare).await.map_err(|error: McpError| error.before_any_call(&self.server.name))
    }

    async fn connection(&self) -> Result<Arc<Connection>, McpError> {
        let mut slot = self.connection.lock().await;
        if let Some(connection) = slot.as_ref().filter(|connection| connection.is_usable()) {
            return Ok(connection.clone());
        }
        *slot = None;
        let connection = Connection::open(&self.server).await?;
        Ok(slot.insert(Arc::new(connection)).clone())
    }
}
