//! `via http`. Every status is handed to the engine, which knows what each proves.

use std::collections::BTreeMap;

use belay_engine::log::ErrorKind;
use belay_engine::{ActionError, Body, Reply};
use belay_ir::Method;
use belay_ir::time::Time;
use reqwest::Response;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::Attempt;
use crate::content;
use crate::outcome::{Outcome, not_sent};
use crate::server::Request;

pub(super) async fn send(
    attempt: &Attempt<'_>,
    server: &str,
    method: Method,
    path: &str,
    own_headers: &[(String, String)],
    body: Option<&Body>,
) -> Outcome {
    let (server, _) = attempt.server(server)?;
    let base = server.url().map_err(|error| server.misconfigured(error))?;
    let (content_type, body) = match body {
        Some(Body::Json(text)) => (Some("application/json"), Some(text.clone())),
        Some(Body::Form(text)) => (Some("application/x-www-form-urlencoded"), Some(text.clone())),
        None => (None, None),
    };
    let method = match method {
        Method::Get => reqwest::Method::GET,
        Method::Post => reqwest::Method::POST,
        Method::Put => reqwest::Method::PUT,
        Method::Patch => reqwest::Method::PATCH,
        Method::Delete => reqwest::Method::DELETE,
    };
    let headers = request_headers(attempt, content_type, own_headers)?;
    let request = Request { method, url: belay_net::join(base, path), headers, body };

    let response = server.send(&request, &attempt.delivery).await?;
    read_reply(response, attempt.call.action()).await
}

fn request_headers(
    attempt: &Attempt,
    content_type: Option<&str>,
    own_headers: &[(String, String)],
) -> Result<HeaderMap, ActionError> {
    let mut written = vec![
        ("accept", "application/json, */*;q=0.5"),
        ("accept-encoding", "gzip"),
        ("idempotency-key", attempt.call.idempotency_key()),
    ];
    written.extend(content_type.map(|value| ("content-type", value)));
    written.extend(attempt.traceparent.as_deref().map(|value| ("traceparent", value)));
    // The action's own replace those above.
    written.extend(own_headers.iter().map(|(name, value)| (name.as_str(), value.as_str())));

    let mut headers = HeaderMap::new();
    for (name, value) in written {
        let (Ok(checked_name), Ok(checked_value)) =
            (HeaderName::try_from(name), HeaderValue::from_bytes(value.as_bytes()))
        else {
            let problem = format!("the header {name:?} holds a line break or another character that HTTP cannot carry");
            return Err(not_sent(ErrorKind::InvalidArgs, problem));
        };
        headers.insert(checked_name, checked_value);
    }
    Ok(headers)
}

async fn read_reply(response: Response, action: &str) -> Outcome {
    let now = Time(jiff::Timestamp::now().as_nanosecond());
    let mut reply = Reply {
        status: response.status().as_u16().into(),
        failed: !response.status().is_success(),
        headers: reply_headers(response.headers()),
        retry_after: belay_net::retry_after(response.headers(), now),
        ..Reply::default()
    };
    let media_type = content::media_type(response.headers());
    let essence = media_type.as_ref().map_or("", |media_type| media_type.essence_str());
    let body = content::unpacked_body(response).await?;

    if reply.failed {
        reply.raw = content::lossy_text(&body, media_type.as_ref());
    } else if let Some(declared) = &media_type
        && let Some(attachment) = content::attachment(action, declared, &body)
    {
        reply.raw = content::caption(&attachment);
        reply.attachments.push(attachment);
    } else {
        reply.raw = content::text(&body, media_type.as_ref())?;
    }
    // Only a JSON string needs telling from plain text. The engine parses everything else.
    if essence.contains("json") && serde_json::from_str::<String>(&reply.raw).is_ok() {
        reply.data = Some(reply.raw.clone());
    }
    Ok(reply)
}

/// A header that is repeated has its values joined by commas.
fn reply_headers(headers: &HeaderMap) -> BTreeMap<String, String> {
    let mut joined = BTreeMap::new();
    for name in headers.keys() {
        let values = headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
        joined.insert(name.to_string(), Vec::from_iter(values).join(", "));
    }
    joined
}
