//! The client credentials grant. It is made with oauth2, since rmcp's is only for MCP servers.

use std::sync::Arc;

use belay_ir::text;
use oauth2::basic::BasicTokenIntrospectionResponse;
use oauth2::basic::{BasicErrorResponse, BasicErrorResponseType, BasicRevocationErrorResponse};
use oauth2::{AuthType, ClientId, ClientSecret, RequestTokenError, Scope, StandardRevocableToken, TokenUrl};
use reqwest::Url;
use rmcp::transport::auth::OAuthTokenResponse;

use super::{OAuthError, Token, client_secret, issuer, now};
use crate::config::OAuthConfig;
use crate::server::Shared;

type Client = oauth2::Client<
    BasicErrorResponse,
    OAuthTokenResponse,
    BasicTokenIntrospectionResponse,
    StandardRevocableToken,
    BasicRevocationErrorResponse,
>;
type Failure = RequestTokenError<OAuthError, BasicErrorResponse>;

pub(super) async fn request_token(
    shared: &Arc<Shared>,
    server: &Url,
    oauth: &OAuthConfig,
) -> Result<Token, OAuthError> {
    let mut params = oauth.params.clone();
    let mut scopes = oauth.scopes.clone();
    let token_url = match &oauth.token_url {
        Some(address) => TokenUrl::from_url(address.0.clone()),
        None => {
            let issuer = issuer::discover(shared, server, oauth).await?;
            params.entry("resource".into()).or_insert_with(|| resource_name(server));
            if scopes.is_empty() {
                scopes = issuer.manager.select_initial_scopes(&[]).await;
                scopes.retain(|scope| scope != "offline_access");
            }
            TokenUrl::new(issuer.metadata.token_endpoint).map_err(|error| OAuthError::Protocol(error.to_string()))?
        }
    };
    let client = Client::new(ClientId::new(oauth.client_id.clone().unwrap_or_default()))
        .set_client_secret(ClientSecret::new(client_secret(oauth)?.unwrap_or_default()))
        .set_token_uri(token_url);

    let ask = |place: AuthType| {
        let client = client.clone().set_auth_type(place);
        let scopes = Vec::from_iter(scopes.iter().cloned().map(Scope::new));
        let (params, shared) = (params.clone(), shared.clone());
        async move {
            let mut request = client.exchange_client_credentials().add_scopes(scopes);
            for (name, value) in params {
                request = request.add_extra_param(name, value);
            }
            request.request_async(&move |request| issuer::send(shared.clone(), request)).await
        }
    };
    let response = match ask(AuthType::BasicAuth).await {
        // Every issuer should take the secret in a header, and some take it only in the form.
        Err(failure) if may_be_about_the_header(&failure) => ask(AuthType::RequestBody).await,
        outcome => outcome,
    };
    Ok(Token { response: response.map_err(explain)?, received_at: now() })
}

/// The server's address in the canonical form of RFC 8707.
fn resource_name(server: &Url) -> String {
    let path = if server.path() == "/" { "" } else { server.path() };
    format!("{}{path}", server.origin().ascii_serialization())
}

fn may_be_about_the_header(failure: &Failure) -> bool {
    match failure {
        Failure::Request(_) => false,
        Failure::ServerResponse(refusal) => *refusal.error() != BasicErrorResponseType::InvalidScope,
        Failure::Parse(..) | Failure::Other(_) => true,
    }
}

fn explain(failure: Failure) -> OAuthError {
    match failure {
        Failure::Request(error) => error,
        Failure::ServerResponse(refusal) => OAuthError::Refused(text::clip(&refusal.to_string(), 600)),
        // The body is left out, since it may hold a token.
        Failure::Parse(error, _) => OAuthError::Protocol(format!(
            "its issuer's reply is not a token (at `{}`); check the address",
            error.path()
        )),
        Failure::Other(problem) => OAuthError::Protocol(format!("its issuer gave no token: {problem}")),
    }
}
