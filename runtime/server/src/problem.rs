//! Errors as RFC 9457 problem documents, and readers of requests that give no other kind.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderName, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use belay_ir::text;
use belay_runtime::Error;
use futures_util::StreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use utoipa::ToSchema;

use crate::api::Served;
use crate::auth::Caller;
use crate::reload::NoSuchAgent;

const BODY_TIMEOUT: Duration = Duration::from_secs(15);
/// This much is read and dropped beyond a limit, or a client that is still sending would never see the answer.
const DRAINED: usize = 64 << 20;

#[derive(Serialize, ToSchema)]
pub(crate) struct Problem {
    /// Always `about:blank`.
    r#type: &'static str,
    title: &'static str,
    status: u16,
    /// The cause and the fix.
    detail: String,
    #[serde(skip)]
    header: Option<Box<(HeaderName, String)>>,
    /// The same with the server's paths and addresses, if it names any.
    #[serde(skip)]
    for_admin: Option<Box<str>>,
}

/// Goes with a response, for [`tell_an_admin_more`].
#[derive(Clone)]
struct ForAdmin(Box<str>);

pub(crate) type Outcome<T = Response> = Result<T, Problem>;

impl Problem {
    pub(crate) fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        Self {
            r#type: "about:blank",
            title,
            status: status.as_u16(),
            detail: detail.into(),
            header: None,
            for_admin: None,
        }
    }

    pub(crate) fn with(self, name: HeaderName, value: impl ToString) -> Self {
        Self { header: Some(Box::new((name, value.to_string()))), ..self }
    }

    pub(crate) fn detail_for(self, caller: &Caller) -> String {
        self.for_admin.filter(|_| caller.is_admin()).map_or(self.detail, Into::into)
    }

    pub(crate) fn invalid(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    pub(crate) fn unauthorized(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, detail).with(header::WWW_AUTHENTICATE, "Bearer")
    }

    pub(crate) fn forbidden(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, detail)
    }

    /// Another's run is no different from one that does not exist.
    pub(crate) fn none(kind: &str, id: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("you have no {kind} `{}`", text::clip(id, 80)))
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let whole = without_flags(&error.to_string());
        let detail = without_paths(&whole);
        let for_admin = (detail != whole).then(|| whole.as_str().into());
        let problem = match error {
            Error::Input(_) => return Self::invalid(whole),
            Error::Conflict(_) => Self::new(StatusCode::CONFLICT, detail),
            Error::Busy(_) | Error::Store(_) => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, detail).with(header::RETRY_AFTER, 1)
            }
            _ => Self::new(StatusCode::INTERNAL_SERVER_ERROR, detail),
        };
        Self { for_admin, ..problem }
    }
}

/// The runtime words an error as its cause and then a fix. A fix by a flag is for the command line alone.
fn without_flags(message: &str) -> String {
    match message.rsplit_once("; ") {
        Some((cause, fix)) if fix.contains(" --") => cause.into(),
        _ => message.into(),
    }
}

fn without_paths(message: &str) -> String {
    let is_path = |word: &str| word.contains(['/', '\\']) && !word.starts_with("/v1/");
    Vec::from_iter(message.split(' ').map(|word| if is_path(word) { "…" } else { word })).join(" ")
}

/// Puts the paths back into a problem that goes to an admin.
pub(crate) async fn tell_an_admin_more(request: Request, next: Next) -> Response {
    let is_admin = request.extensions().get::<Arc<Caller>>().is_some_and(|caller| caller.is_admin());
    let mut response = next.run(request).await;
    if let Some(ForAdmin(detail)) = response.extensions_mut().remove().filter(|_| is_admin) {
        *response.body_mut() = Problem::new(response.status(), detail).into_response().into_body();
        response.headers_mut().remove(header::CONTENT_LENGTH);
    }
    response
}

impl From<NoSuchAgent> for Problem {
    fn from(error: NoSuchAgent) -> Self {
        match error {
            NoSuchAgent::Unnamed(_) => Self::invalid(error.to_string()),
            NoSuchAgent::Unknown { .. } => Self::new(StatusCode::NOT_FOUND, error.to_string()),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(mut self) -> Response {
        let (status, extra) =
            (StatusCode::from_u16(self.status).unwrap_or(StatusCode::BAD_REQUEST), self.header.take());
        let for_admin = self.for_admin.take().map(|detail| axum::Extension(ForAdmin(detail)));
        let kind = [(header::CONTENT_TYPE, "application/problem+json")];
        (status, extra.map(|extra| [*extra]), for_admin, kind, axum::Json(self)).into_response()
    }
}

/// A JSON body, whatever its `Content-Type` says. No body is `{}`.
pub(crate) struct Body<T>(pub(crate) T);

impl<T: DeserializeOwned> FromRequest<Served> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, service: &Served) -> Outcome<Self> {
        parse_body(&read_body(request, service.limits().max_body()).await?).map(Self)
    }
}

/// The caller's span, if it has named one and traces are sent.
pub(crate) struct Traceparent(pub(crate) Option<String>);

impl FromRequestParts<Served> for Traceparent {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &Served) -> Result<Self, Self::Rejection> {
        let header = parts.headers.get("traceparent").and_then(|value| value.to_str().ok());
        Ok(Self(header.and_then(belay_runtime::internal::trace_to_join)))
    }
}

/// A body that may carry attachments, which do not count towards the usual limit on its size.
pub(crate) struct BodyWithUploads<T>(pub(crate) T);

pub(crate) trait HasUploads {
    /// How much of the body they take.
    fn uploaded_bytes(&self) -> usize;
}

impl<T: DeserializeOwned + HasUploads> FromRequest<Served> for BodyWithUploads<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, service: &Served) -> Outcome<Self> {
        let limits = service.limits();
        let bytes = read_body(request, limits.max_body_with_attachments()).await?;
        let body = parse_body::<T>(&bytes);
        if bytes.len().saturating_sub(body.as_ref().map_or(0, T::uploaded_bytes)) > limits.max_body() {
            return Err(too_large(limits.max_body()));
        }
        body.map(Self)
    }
}

fn parse_body<T: DeserializeOwned>(bytes: &[u8]) -> Outcome<T> {
    let text = text::decode(bytes).map_err(|error| malformed(format!("the body is not UTF-8: {error}")))?;
    let json = match text.trim_start().chars().next() {
        None => "{}",
        // serde would take a list for the fields in order.
        Some('[') => return Err(Problem::invalid("the body must be a JSON object")),
        Some(_) => &text,
    };
    serde_json::from_str(json).map_err(|error| match error.is_data() {
        true => Problem::invalid(text::clip(&error.to_string(), 400)),
        false => malformed(format!("the body is not JSON: {error}")),
    })
}

fn too_large(limit: usize) -> Problem {
    let detail = format!("the body is over the limit of {limit} bytes, which `[serve] max_body` sets");
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
}

fn malformed(detail: impl Into<String>) -> Problem {
    Problem::new(StatusCode::BAD_REQUEST, detail)
}

pub(crate) async fn read_body(request: Request, limit: usize) -> Outcome<Vec<u8>> {
    let deadline = tokio::time::Instant::now() + BODY_TIMEOUT;
    let late = |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "the body took too long to arrive");
    let mut chunks = request.into_body().into_data_stream();
    let mut bytes = Vec::new();
    let mut size = 0;
    while size <= limit.saturating_add(DRAINED)
        && let Some(chunk) = tokio::time::timeout_at(deadline, chunks.next()).await.map_err(late)?
    {
        let chunk = chunk.map_err(|_| malformed("the body was cut off"))?;
        size += chunk.len();
        if size <= limit {
            bytes.extend_from_slice(&chunk);
        }
    }
    if size > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

pub(crate) struct Query<T>(pub(crate) T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Outcome<Self> {
        let read = axum::extract::Query::try_from_uri(&parts.uri);
        read.map(|query| Self(query.0)).map_err(|error| malformed(error.body_text()))
    }
}

/// The `{id}` of a route.
pub(crate) struct Id(pub(crate) String);

impl<S: Send + Sync> FromRequestParts<S> for Id {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Outcome<Self> {
        let read = axum::extract::Path::from_request_parts(parts, state).await;
        read.map(|path| Self(path.0)).map_err(|error| malformed(error.body_text()))
    }
}
