//! Tells an MCP client where to get a token, when `[auth.jwt]` names an issuer (RFC 9728).

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use reqwest::Url;
use serde_json::json;

use crate::api::Served;

const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";

pub(super) fn advertise(router: Router, service: &Served) -> Router {
    router.layer(from_fn_with_state(service.clone(), point_to_issuer))
}

async fn point_to_issuer(State(service): State<Served>, request: Request, next: Next) -> Response {
    let jwt = service.settings().config.auth.as_ref().and_then(|auth| auth.jwt.clone());
    let Some(jwt) = jwt else { return next.run(request).await };
    let Some(resource) = own_address(&jwt.audience, request.headers()) else { return next.run(request).await };

    let asks_for_metadata = request
        .uri()
        .path()
        .strip_prefix(WELL_KNOWN)
        .is_some_and(|rest| request.method() == Method::GET && (rest.is_empty() || rest == resource.path()));
    if asks_for_metadata {
        return axum::Json(json!({ "resource": resource.as_str(), "authorization_servers": [jwt.issuer] }))
            .into_response();
    }

    let mut response = next.run(request).await;
    let place = format!("{}{WELL_KNOWN}{}", resource.origin().ascii_serialization(), resource.path());
    if response.status() == StatusCode::UNAUTHORIZED
        && let Ok(challenge) = HeaderValue::try_from(format!("Bearer resource_metadata=\"{place}\""))
    {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
    }
    response
}

/// The audience, if that is the endpoint's address as MCP asks, and else the address that the client used.
fn own_address(audience: &str, headers: &HeaderMap) -> Option<Url> {
    if let Ok(url) = Url::parse(audience)
        && url.path().ends_with("/mcp")
        && matches!(url.scheme(), "http" | "https")
    {
        return Some(url);
    }
    let is_behind_tls = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let scheme = if is_behind_tls { "https" } else { "http" };
    Url::parse(&format!("{scheme}://{}/mcp", headers.get(header::HOST)?.to_str().ok()?)).ok()
}
