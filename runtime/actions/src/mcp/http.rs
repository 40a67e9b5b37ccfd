//! Makes rmcp's HTTP requests through [`Server::send`], and judges their statuses.

use std::collections::HashMap;
use std::sync::Arc;

use belay_engine::ActionError;
use belay_engine::log::{CallError, ErrorKind};
use belay_ir::text;
use belay_net::{Event, Events, MAX_RESULT};
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, WWW_AUTHENTICATE};
use reqwest::{Method, Response, StatusCode, Url};
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::auth::WWWAuthenticateParams;
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse,
};

use super::{McpError, is_refusal, numbers};
use crate::content::{self, is_stream};
use crate::outcome::Delivery;
use crate::server::{Request, Server};

const SESSION: &str = "mcp-session-id";
/// Every run of a process shares a connection, and a call that waited for its turn would look sent.
const MAX_IN_FLIGHT: usize = 4096;

type Headers = HashMap<HeaderName, HeaderValue>;
type Error = StreamableHttpError<McpError>;
type EventStream = BoxStream<'static, Result<Event, SseError>>;

#[derive(Clone)]
pub(super) struct Link {
    server: Arc<Server>,
    url: Url,
}

pub(super) fn transport(server: &Arc<Server>, url: &Url) -> StreamableHttpClientTransport<Link> {
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    // Whether a call is sent again is decided in one place, `Client::call_tool`.
    config.reinit_on_expired_session = false;
    config.max_concurrent_requests = MAX_IN_FLIGHT;
    StreamableHttpClientTransport::with_client(Link { server: server.clone(), url: url.clone() }, config)
}

impl StreamableHttpClient for Link {
    type Error = McpError;

    async fn post_message(
        &self,
        _uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Error> {
        self.post(&message, session.as_deref(), headers).await.map_err(Error::Client)
    }

    /// Only takes up the stream of a call that the server left early. Belay listens for nothing else.
    async fn get_stream(
        &self,
        _uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _token: Option<String>,
        mut headers: Headers,
    ) -> Result<EventStream, Error> {
        let last_event = last_event.and_then(|id| HeaderValue::try_from(id).ok());
        headers.insert(HeaderName::from_static("last-event-id"), last_event.ok_or(Error::ServerDoesNotSupportSse)?);
        // The call has begun by now, so no failure here may pass for a refusal.
        match self.send(Method::GET, session.as_deref(), headers, None).await {
            Ok(response) if response.status().is_success() && is_stream(&response) => Ok(events(response)),
            Ok(response) if !response.status().is_server_error() => Err(Error::ServerDoesNotSupportSse),
            _ => Err(Error::UnexpectedEndOfStream),
        }
    }

    async fn delete_session(
        &self,
        _uri: Arc<str>,
        session: Arc<str>,
        _token: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        self.send(Method::DELETE, Some(&session), headers, None).await.ok();
        Ok(())
    }
}

impl Link {
    async fn send(
        &self,
        method: Method,
        session: Option<&str>,
        headers: Headers,
        body: Option<String>,
    ) -> Result<Response, ActionError> {
        let mut headers = HeaderMap::from_iter(headers);
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        if body.is_some() {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        if let Some(session) = session.and_then(|id| HeaderValue::try_from(id).ok()) {
            headers.insert(SESSION, session);
        }
        self.server.send(&Request { method, url: self.url.clone(), headers, body }, &Delivery::default()).await
    }

    async fn post(
        &self,
        message: &ClientJsonRpcMessage,
        session: Option<&str>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, McpError> {
        let response = self.send(Method::POST, session, headers, Some(numbers::write(message))).await?;
        let id = if let JsonRpcMessage::Request(request) = message { Some(&request.id) } else { None };
        if response.status() == StatusCode::NOT_FOUND && session.is_some() {
            return Err(McpError::SessionExpired);
        }
        if !response.status().is_success() {
            return Err(self.judge(response, id).await);
        }
        if id.is_none() {
            return Ok(StreamableHttpPostResponse::Accepted);
        }

        let session = response.headers().get(SESSION).and_then(|id| id.to_str().ok()).map(str::to_owned);
        if is_stream(&response) {
            return Ok(StreamableHttpPostResponse::Sse(events(response), session));
        }
        let body = content::text(&content::unpacked_body(response).await?, None)?;
        match serde_json::from_str::<ServerJsonRpcMessage>(&numbers::quote_structured_content(&body)) {
            Ok(JsonRpcMessage::Error(failure)) => Err(McpError::Rpc(failure.error)),
            Ok(answer) => Ok(StreamableHttpPostResponse::Json(answer, session)),
            Err(_) => Err(McpError::Malformed("its reply is not JSON-RPC; check its `url`".into())),
        }
    }

    /// What a status that is not success proves.
    async fn judge(&self, response: Response, request: Option<&RequestId>) -> McpError {
        let status = response.status();
        let code = status.as_u16();
        let challenge = response.headers().get(WWW_AUTHENTICATE).and_then(|value| value.to_str().ok());
        let challenge = WWWAuthenticateParams::parse(challenge.unwrap_or_default(), &self.url);
        let body = content::unpacked_body(response).await.unwrap_or_default();

        let mut was_refused = status.is_client_error() && !matches!(code, 408 | 409 | 499);
        let words = match serde_json::from_slice::<ServerJsonRpcMessage>(&body) {
            Ok(JsonRpcMessage::Error(failure)) => {
                if matches!(code, 400 | 404) && is_refusal(failure.error.code) {
                    return McpError::Rpc(failure.error);
                }
                // An answer under the request's own id may come from its handler, whatever the status.
                if failure.id.as_ref() == request && !matches!(code, 401 | 403 | 429) {
                    was_refused = false;
                }
                failure.error.message.into_owned()
            }
            _ => content::lossy_text(&body, None),
        };

        let mut problem = format!("the MCP server `{}` answered HTTP {code}", self.server.name);
        if !words.trim().is_empty() {
            problem += &format!(": {}", text::clip(words.trim(), 300));
        }
        match code {
            403 if challenge.is_insufficient_scope() => {
                let scopes = text::clip(&challenge.scope.unwrap_or_default(), 300);
                problem +=
                    &format!("; its token needs the scopes `{scopes}`, so add them to `scopes` under its `oauth`");
                problem += " and, if it uses a login, log in again";
            }
            401 | 403 => problem += &format!("; {}", self.server.credential_fix()),
            300..=399 | 404 | 405 => problem += "; check its `url`",
            _ => {}
        }
        let error = CallError::new(ErrorKind::of_status(code.into()), problem);
        McpError::Judged(ActionError { error, maybe_sent: !was_refused })
    }
}

fn events(response: Response) -> EventStream {
    stream::try_unfold(Events::new(response, MAX_RESULT), next_event).boxed()
}

async fn next_event(mut events: Events) -> Result<Option<(Event, Events)>, SseError> {
    let next = events.next().await.map_err(|error| SseError::Body(error.into()))?;
    let Some(mut event) = next else { return Ok(None) };
    event.data = event.data.map(|data| numbers::quote_structured_content(&data).into_owned());
    Ok(Some((event, events)))
}
