//! `via http`.

use belay_engine::log::ErrorKind;
use belay_engine::{ActionCall, ActionError, Body, Reply};
use belay_ir::Method;
use reqwest::header::{ACCEPT, CONTENT_TYPE};

use super::{broke, decode, unsent};
use crate::Runtime;
use crate::net::{self, Unread};

impl Runtime {
    pub(super) async fn call_http(
        &self,
        call: &ActionCall,
        name: &str,
        method: Method,
        path: &str,
        body: Option<&Body>,
    ) -> Result<Reply, ActionError> {
        let misconfigured = |problem: String| unsent(ErrorKind::Failed, format!("the server `{name}`: {problem}"));
        let configured = self.config.server(name).and_then(|server| Some((server, &server.url.as_ref()?.0)));
        let (server, base) = configured.ok_or_else(|| misconfigured("it has no `url`".into()))?;
        let method = match method {
            Method::Get => reqwest::Method::GET,
            Method::Post => reqwest::Method::POST,
            Method::Put => reqwest::Method::PUT,
            Method::Patch => reqwest::Method::PATCH,
            Method::Delete => reqwest::Method::DELETE,
        };
        let mut request = self.clients.for_url(base).map_err(misconfigured)?.request(method, net::join(base, path));
        request =
            request.header(ACCEPT, "application/json, */*;q=0.5").header("Idempotency-Key", call.idempotency_key());
        request = crate::telemetry::traceparent(call)
            .into_iter()
            .fold(request, |request, parent| request.header("traceparent", parent));
        if let Some(Body::Json(body)) = body {
            request = request.header(CONTENT_TYPE, "application/json").body(body.to_string());
        }
        let response =
            request.headers(net::server_headers(server).map_err(misconfigured)?).send().await.map_err(|error| {
                let origin = base.origin().ascii_serialization();
                match error.is_connect() || error.is_builder() {
                    true => unsent(
                        ErrorKind::Unavailable,
                        format!("cannot reach the server `{name}` at {origin}: {}", net::describe(&error)),
                    ),
                    false => broke(
                        ErrorKind::Unavailable,
                        format!("the server `{name}` at {origin} broke off: {}", net::describe(&error)),
                    ),
                }
            })?;
        let (status, retry_after) = (response.status(), net::retry_after(response.headers(), crate::drive::now()));
        let is_json = response
            .headers()
            .get(CONTENT_TYPE)
            .and_then(|value| value.to_str().ok())
            .is_some_and(|kind| kind.contains("json"));
        let bytes = net::read_body(response).await.map_err(|unread| match unread {
            Unread::TooLarge => broke(ErrorKind::BadResult, net::too_large()),
            Unread::Broken(cause) => {
                broke(ErrorKind::Unavailable, format!("the server `{name}` broke off its reply: {cause}"))
            }
        })?;
        let raw = decode(&bytes, !status.is_success())?;
        // Only a JSON string needs telling from plain text. The engine parses everything else.
        let data = (is_json && raw.trim_start().starts_with('"')).then(|| raw.clone());
        Ok(Reply {
            age: None,
            raw,
            data,
            status: status.as_u16().into(),
            failed: !status.is_success(),
            stderr: String::new(),
            retry_after,
            ..Reply::default()
        })
    }
}
