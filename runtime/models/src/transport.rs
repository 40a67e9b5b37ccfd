//! Sends one request and reads what comes back: a whole reply, server-sent events or AWS's binary frames.

use std::time::SystemTime;

use aws_smithy_eventstream::frame::{DecodedFrame, MessageFrameDecoder};
use aws_smithy_types::event_stream::Message as Frame;
use belay_engine::Secrets;
use belay_ir::text;
use belay_ir::time::{Duration, Time};
use belay_net::MAX_RESULT;
use bytes::BytesMut;
use reqwest::header::{CONNECTION, CONTENT_TYPE, HeaderValue};
use reqwest::{Method, Request, Response, Url};
use serde_json::{Value as Json, json};

use crate::credentials::{self, Credentials};
use crate::markup::Relay;
use crate::protocols::{Progress, Protocol};
use crate::reply::Reply;
use crate::{Asking, Error, Rejection, json};

/// Each word of a stream comes wrapped in an event many times its size.
const MAX_STREAM: usize = 8 * MAX_RESULT;
/// How long a stream is given to close after its last event, so that its connection can be used again.
const CLOSING: Duration = Duration(20_000_000);

pub(crate) async fn within<T>(limit: Duration, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let in_milliseconds = Duration(limit.0 / 1_000_000 * 1_000_000);
    tokio::time::timeout(limit.to_std(), work).await.unwrap_or(Err(Error::Timeout(in_milliseconds)))
}

/// Posts `body`, or with none gets the URL. A status that is not success is an error.
pub(crate) async fn send(
    asking: Asking<'_>,
    protocol: &dyn Protocol,
    url: Url,
    body: Option<String>,
) -> Result<Response, Error> {
    let profile = &asking.model.profile;
    let origin = url.origin().ascii_serialization();
    let client = asking.clients.get(&url).map_err(|cause| Error::Unsendable(cause.to_string()))?;
    let credentials = credentials::of(asking).await?;
    let request = build(asking, protocol, url, body, &credentials)?;
    let unreachable = |cause| Error::Unreachable { origin, cause: belay_net::describe(&cause) };
    let response = client.execute(request).await.map_err(unreachable)?;
    if response.status().is_success() {
        return Ok(response);
    }
    let mut rejection = rejection(response, asking.host.secrets(), &credentials).await?;
    rejection.quota_passes = profile.quirks().quota_passes;
    Err(rejection.into())
}

fn build(
    asking: Asking<'_>,
    protocol: &dyn Protocol,
    url: Url,
    body: Option<String>,
    credentials: &Credentials,
) -> Result<Request, Error> {
    let profile = &asking.model.profile;
    let mut request = Request::new(if body.is_some() { Method::POST } else { Method::GET }, url);
    *request.headers_mut() = credentials::own_headers(profile)?;
    if let Some(body) = body {
        request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        *request.body_mut() = Some(body.into());
    }
    protocol.add_headers(profile, request.headers_mut())?;
    profile.provider.authorize(profile, protocol, credentials, &mut request)?;
    // llama.cpp closes a connection after a stream without saying so, and the next request on it would fail. Without
    // TLS a new connection costs next to nothing.
    if request.url().scheme() == "http" {
        request.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    Ok(request)
}

async fn rejection(response: Response, secrets: &Secrets, credentials: &Credentials) -> Result<Rejection, Error> {
    let status = response.status().as_u16();
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let now = Time(since_epoch.as_nanos().try_into().unwrap_or_default());
    let retry_after = belay_net::retry_after(response.headers(), now);
    let mut written = read_text(response).await?;
    secrets.blank(&mut written);
    // The host does not know what a command printed.
    Secrets::new(credentials.values()).blank(&mut written);
    let body = serde_json::from_str(&written).unwrap_or(Json::String(written));
    Ok(Rejection { retry_after, ..Rejection::read(Some(status), &body) })
}

pub(crate) async fn read_text(response: Response) -> Result<String, Error> {
    let bytes = belay_net::read_body(response).await?;
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim().to_owned())
}

/// A reply or an event that came with a 200, and may be an error all the same.
pub(crate) fn parse(written: &str) -> Result<Json, Error> {
    // A provider that keeps a connection alive with blank lines may end it with nothing more.
    if written.is_empty() {
        return Err(Error::BrokenOff("it was empty".into()));
    }
    let json = json::parse(written).map_err(|_| Error::NotJson(written.into()))?;
    let error = &json.get(0).unwrap_or(&json)["error"];
    // OpenAI's `error` event has its fields at the top.
    if !error.is_null() || json["type"] == "error" || json["object"] == "error" {
        return Err(Rejection::read(None, &json).into());
    }
    Ok(json)
}

/// Asks for a reply. It is read in the form that it comes in, since a server may ignore `stream`.
pub(crate) async fn post(
    asking: Asking<'_>,
    protocol: &dyn Protocol,
    url: Url,
    body: String,
    relay: Option<&mut Relay<'_>>,
) -> Result<Reply, Error> {
    let timeout = asking.model.profile.timeout();
    let response = within(timeout, send(asking, protocol, url, Some(body))).await?;
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    let outcome = match kind.split(';').next().unwrap_or_default().trim().to_lowercase().as_str() {
        "text/event-stream" => {
            let events = belay_net::Events::new(response, MAX_RESULT);
            assemble(Source::Events(Box::new(events)), protocol, timeout, relay).await
        }
        "application/vnd.amazon.eventstream" => {
            let frames = Frames { response, decoder: MessageFrameDecoder::new(), unread: BytesMut::new(), bytes: 0 };
            assemble(Source::Frames(Box::new(frames)), protocol, timeout, relay).await
        }
        _ => parse(&within(timeout, read_text(response)).await?).and_then(|json| protocol.read(&json)),
    };
    outcome.map_err(|error| without_secrets(error, asking.host.secrets()))
}

/// Secrets are blanked before a text is shortened, or half of one could be left.
fn without_secrets(mut error: Error, secrets: &Secrets) -> Error {
    match &mut error {
        Error::Rejected(rejection) => _ = secrets.blank(&mut rejection.message),
        Error::NotJson(written) => {
            secrets.blank(written);
            *written = text::clip(written, 120);
        }
        _ => {}
    }
    error
}

async fn assemble(
    mut source: Source,
    protocol: &dyn Protocol,
    timeout: Duration,
    mut relay: Option<&mut Relay<'_>>,
) -> Result<Reply, Error> {
    let mut assembler = protocol.assembler();
    let mut bytes = 0;
    loop {
        let next = tokio::time::timeout(timeout.to_std(), source.next()).await;
        let Some(data) = next.map_err(|_| Error::Silence(timeout))?? else { break };
        bytes += data.len();
        if bytes > MAX_STREAM {
            return Err(Error::TooLarge);
        }
        let progress = match data.trim() {
            "[DONE]" => assembler.done(),
            data => assembler.push(&parse(data).map_err(unreadable_event)?)?,
        };
        match (progress, &mut relay) {
            (Progress::Last, _) => {
                within(CLOSING, source.next()).await.ok();
                break;
            }
            (Progress::Text(piece), Some(relay)) => relay.push(&piece),
            (Progress::Reasoning, Some(relay)) => relay.reasoning_is_apart(),
            _ => {}
        }
    }
    let reply = assembler.finish()?;
    if reply.bytes() > MAX_RESULT {
        return Err(Error::TooLarge);
    }
    Ok(reply)
}

/// An event that is not JSON was damaged on the way, and its text may be reasoning.
fn unreadable_event(error: Error) -> Error {
    match error {
        Error::NotJson(_) => Error::BrokenOff("an event of its stream is not JSON".into()),
        other => other,
    }
}

enum Source {
    Events(Box<belay_net::Events>),
    Frames(Box<Frames>),
}

impl Source {
    /// The data of the next event. Comments and empty events are passed over, so they count as silence.
    async fn next(&mut self) -> Result<Option<String>, Error> {
        match self {
            Self::Frames(frames) => frames.next().await,
            Self::Events(events) => {
                while let Some(event) = events.next().await? {
                    if let Some(data) = event.data.filter(|data| !data.trim().is_empty()) {
                        return Ok(Some(data));
                    }
                }
                Ok(None)
            }
        }
    }
}

struct Frames {
    response: Response,
    decoder: MessageFrameDecoder,
    unread: BytesMut,
    /// Received since the last whole frame.
    bytes: usize,
}

impl Frames {
    async fn next(&mut self) -> Result<Option<String>, Error> {
        loop {
            let decoded = self.decoder.decode_frame(&mut self.unread);
            if let DecodedFrame::Complete(frame) = decoded.map_err(|cause| Error::BrokenOff(cause.to_string()))? {
                self.bytes = 0;
                return frame_as_json(&frame).map(Some);
            }
            let chunk = self.response.chunk().await.map_err(|cause| Error::BrokenOff(belay_net::describe(&cause)))?;
            let Some(chunk) = chunk else { return Ok(None) };
            self.bytes += chunk.len();
            if self.bytes > MAX_RESULT {
                return Err(Error::TooLarge);
            }
            self.unread.extend_from_slice(&chunk);
        }
    }
}

/// `{KIND: PAYLOAD}`, as AWS's own libraries give an event.
fn frame_as_json(frame: &Frame) -> Result<String, Error> {
    let header = |name: &str| {
        let found = frame.headers().iter().find(|header| header.name().as_str() == name)?;
        Some(found.value().as_string().ok()?.as_str())
    };
    let payload = String::from_utf8_lossy(frame.payload());
    if header(":message-type") == Some("event") {
        return Ok(format!("{{{}:{payload}}}", json!(header(":event-type").unwrap_or_default())));
    }
    let body: Json = serde_json::from_str(&payload).unwrap_or_default();
    let error = json!({
        "code": header(":exception-type").or(header(":error-code")),
        "message": body["message"].as_str().or(header(":error-message")),
    });
    Err(Rejection::read(None, &error).into())
}
