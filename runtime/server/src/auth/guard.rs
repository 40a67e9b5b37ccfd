//! What every request passes first: its host and origin, its credential, and its principal's rate.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::Next;
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer};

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
    if service.settings().access.is_open() && !is_local(&service, request.headers()) {
        return Err(Problem::forbidden("with no [auth], only requests to localhost and from its own pages are taken"));
    }
    let mut response = next.run(request).await;
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    Ok(response)
}

/// Lets the pages that `[serve] cors` names read replies. They bring a bearer token, and never a cookie.
pub(crate) fn cors(service: &Served) -> CorsLayer {
    let service = service.clone();
    CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(move |origin, _| is_allowed(&service, origin.as_bytes())))
        .allow_methods(AllowMethods::mirror_request())
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([header::RETRY_AFTER, header::LOCATION])
        .max_age(std::time::Duration::from_secs(600))
}

fn is_allowed(service: &Served, origin: &[u8]) -> bool {
    service.settings().config.serve.cors.iter().any(|allowed| allowed.0.as_bytes() == origin)
}

fn is_local(service: &Served, headers: &HeaderMap) -> bool {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text(header::HOST).unwrap_or_default();
    let is_known =
        |origin: &str| origin.strip_prefix("http://") == Some(host) || is_allowed(service, origin.as_bytes());
    is_loopback(host) && text(header::ORIGIN).is_none_or(is_known)
}

fn is_loopback(host: &str) -> bool {
    let name = match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    };
    name.eq_ignore_ascii_case("localhost")
        || name.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
