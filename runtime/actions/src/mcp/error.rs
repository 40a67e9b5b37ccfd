//! What each kind of failure proves.

use belay_engine::ActionError;
use belay_engine::log::{CallError, ErrorKind};
use belay_ir::text;
use belay_net::describe;
use rmcp::ErrorData;
use rmcp::model::ErrorCode;
use rmcp::service::{ClientInitializeError, ServiceError};
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

use crate::content::ContentError;

/// The only codes that the specification ties to a request that was never begun. SDKs and gateways use others for a
/// timeout, a shutdown or a handler that threw.
pub(crate) fn is_refusal(code: ErrorCode) -> bool {
    matches!(code.0, -32700 | -32602..=-32600 | -32022..=-32020)
}

/// It completes "the MCP server `NAME` …".
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum McpError {
    /// The server's own answer.
    #[error("gave error {}: {}", .0.code.0, text::clip(&.0.message, 600))]
    Rpc(ErrorData),
    /// HTTP 404 to a POST in a session, which the server therefore did not begin. rmcp's error of this name also
    /// stands for a 404 to a stream that is being resumed, which proves nothing, so it never leads here.
    #[error("keeps ending its sessions")]
    SessionExpired,
    #[error("broke off: {0}")]
    BrokeOff(String),
    #[error("cannot be understood: {0}")]
    Malformed(String),
    #[error("stopped to ask for input, which Belay cannot give")]
    NeedsInput,
    /// Already worded and judged.
    #[error("{}", .0.error.message)]
    Judged(ActionError),
}

impl McpError {
    pub(crate) fn into_action_error(self, server: &str) -> ActionError {
        let (kind, maybe_sent) = match &self {
            Self::Judged(failure) => return failure.clone(),
            Self::Rpc(error) => (ErrorKind::Failed, !is_refusal(error.code)),
            Self::SessionExpired => (ErrorKind::Unavailable, false),
            Self::BrokeOff(_) => (ErrorKind::Unavailable, true),
            Self::Malformed(_) => (ErrorKind::BadResult, true),
            Self::NeedsInput => (ErrorKind::Failed, true),
        };
        ActionError { error: CallError::new(kind, format!("the MCP server `{server}` {self}")), maybe_sent }
    }

    /// For a failure on the way to a call, which says nothing of the call itself.
    pub(super) fn before_any_call(self, server: &str) -> Self {
        let is_judged = matches!(self, Self::Judged(_));
        let mut failure = self.into_action_error(server);
        failure.maybe_sent = false;
        if !is_judged {
            failure.error.kind = ErrorKind::Unavailable;
        }
        Self::Judged(failure)
    }

    /// For a failure after the server has begun the call, which no refusal can then undo.
    pub(super) fn after_work_began(self, server: &str) -> Self {
        Self::Judged(ActionError { maybe_sent: true, ..self.into_action_error(server) })
    }
}

impl From<ActionError> for McpError {
    fn from(failure: ActionError) -> Self {
        Self::Judged(failure)
    }
}

impl From<ContentError> for McpError {
    fn from(error: ContentError) -> Self {
        Self::Judged(error.into())
    }
}

impl From<DynamicTransportError> for McpError {
    fn from(error: DynamicTransportError) -> Self {
        match error.error.downcast_ref::<StreamableHttpError<Self>>() {
            Some(StreamableHttpError::Client(own)) => own.clone(),
            _ => Self::BrokeOff(describe(&error)),
        }
    }
}

impl From<ServiceError> for McpError {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => Self::Rpc(error),
            ServiceError::TransportSend(error) => error.into(),
            ServiceError::TransportClosed => Self::BrokeOff("the connection closed".into()),
            ServiceError::UnexpectedResponse => Self::Malformed("its result is not one that MCP defines".into()),
            ServiceError::ResponseDecode { .. } => Self::Malformed(error.to_string()),
            other => Self::BrokeOff(describe(&other)),
        }
    }
}

impl From<ClientInitializeError> for McpError {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::JsonRpcError(error) => Self::Rpc(error),
            ClientInitializeError::TransportError { error, .. } => error.into(),
            ClientInitializeError::ConnectionClosed(_) => Self::BrokeOff("the connection closed".into()),
            other => Self::Malformed(text::clip(&other.to_string(), 300)),
        }
    }
}
