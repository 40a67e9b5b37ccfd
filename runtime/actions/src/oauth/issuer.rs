//! Finds who issues a server's tokens, and reaches them through Belay's own client.

use std::sync::Arc;
use std::time::Duration;

use belay_net::describe;
use oauth2::{HttpRequest, HttpResponse};
use reqwest::Url;
use rmcp::transport::auth::{
    AuthorizationManager, AuthorizationMetadata, OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRequest,
};

use super::OAuthError;
use crate::config::OAuthConfig;
use crate::server::Shared;

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_DOCUMENT: usize = 1 << 20;

pub(super) struct Issuer {
    pub(super) manager: AuthorizationManager,
    pub(super) metadata: AuthorizationMetadata,
}

/// Sends only GETs, which do no work.
pub(super) async fn discover(shared: &Arc<Shared>, server: &Url, oauth: &OAuthConfig) -> Result<Issuer, OAuthError> {
    let http = Arc::new(Http(shared.clone()));
    let mut manager = AuthorizationManager::new_with_oauth_http_client(server.clone(), http).await?;
    if let Some(issuer) = &oauth.issuer {
        manager.set_expected_issuer(issuer)?;
    }
    let found = manager.resolve_metadata().await?;
    if !found.source.is_discovered() {
        return Err(OAuthError::NoIssuer);
    }
    let metadata = found.metadata;

    // Otherwise any server could name an issuer of its own and be handed the secret.
    let is_servers_own = Url::parse(&metadata.token_endpoint).is_ok_and(|url| url.origin() == server.origin());
    if oauth.client_secret_env.is_some() && oauth.issuer.is_none() && !is_servers_own {
        return Err(metadata.issuer.map_or(OAuthError::NoIssuer, OAuthError::UntrustedIssuer));
    }
    // The first goes to a browser, and the second gets secrets.
    for endpoint in [&metadata.authorization_endpoint, &metadata.token_endpoint] {
        if !Url::parse(endpoint).is_ok_and(|url| url.scheme() == "https" || url.scheme() == server.scheme()) {
            return Err(OAuthError::Protocol(format!("its issuer names {endpoint:?}, which is not an HTTPS address")));
        }
    }
    manager.set_metadata(metadata.clone());
    Ok(Issuer { manager, metadata })
}

struct Http(Arc<Shared>);

impl OAuthHttpClient for Http {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async { Ok(send(self.0.clone(), request.request).await?) })
    }
}

pub(super) async fn send(shared: Arc<Shared>, request: HttpRequest) -> Result<HttpResponse, OAuthError> {
    let mut request = reqwest::Request::try_from(request).map_err(|error| OAuthError::Protocol(describe(&error)))?;
    *request.timeout_mut() = Some(TIMEOUT);
    let origin = request.url().origin().ascii_serialization();
    let unreachable = |cause: String| OAuthError::Unreachable(format!("cannot reach {origin}: {cause}"));

    let client = shared.clients.get(request.url()).map_err(|error| unreachable(error.to_string()))?;
    let response = client.execute(request).await.map_err(|error| unreachable(describe(&error)))?;
    if matches!(response.status().as_u16(), 429 | 502..=504) {
        return Err(unreachable(format!("it answered HTTP {}", response.status().as_u16())));
    }
    let mut reply = HttpResponse::new(Vec::new());
    *reply.status_mut() = response.status();
    *reply.headers_mut() = response.headers().clone();
    // A server that needs no token may answer the first GET with a stream that never ends.
    if !crate::content::is_stream(&response) {
        let body = belay_net::read_at_most(response, MAX_DOCUMENT).await;
        *reply.body_mut() = body.map_err(|_| unreachable("its reply is cut off, or larger than 1 MiB".into()))?;
    }
    Ok(reply)
}
