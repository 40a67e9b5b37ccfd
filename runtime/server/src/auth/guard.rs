//! What every request passes first: its host and origin, its credential, and its principal's rate.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::Next;

use crate::api::Served;
use crate::problem::{Outcome, Problem};

pub(crate) async fn sign_in(State(service): State<Served>, mut request: Request, next: Next) -> Outcome {
    let settings = service.settings();
    let caller = settings.access.caller(request.headers()).await?;
    settings.access.charge(&caller)?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

/// Without credentials, any web page that the user opens could otherwise call the server.
pub(crate) async fn refuse_foreigners(State(service): State<Served>, request: Request, next: Next) -> Outcome {
    if service.settings().access.is_open() && !is_local(request.headers()) {
        return Err(Problem::forbidden("with no [auth], only requests to localhost and from its own pages are taken"));
    }
    let mut response = next.run(request).await;
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    Ok(response)
}

fn is_local(headers: &HeaderMap) -> bool {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text(header::HOST).unwrap_or_default();
    is_loopback(host) && text(header::ORIGIN).is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
}

fn is_loopback(host: &str) -> bool {
    let name = match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    };
    name.eq_ignore_ascii_case("localhost")
        || name.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
