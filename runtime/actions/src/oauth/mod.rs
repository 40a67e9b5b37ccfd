//! OAuth tokens for a server: by client credentials, or from a person's `belay login`.
//!
//! rmcp and oauth2 speak the protocol. This module chooses the grant, keeps the tokens, and makes them secrets.

mod credentials;
mod issuer;
mod login;
mod refresh;
mod saved;

use std::io;
use std::path::PathBuf;

use belay_net::Unset;
use oauth2::TokenResponse;
use rmcp::transport::auth::{AuthError, OAuthTokenResponse};
use tokio::sync::Mutex;

use crate::config::{Grant, OAuthConfig};
use crate::server::Server;

pub use login::Login;

/// A token is renewed this many seconds early, so that it does not expire on its way.
const MARGIN: u64 = 30;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OAuthError {
    #[error("there is no such server; {0}")]
    NoSuchServer(String),
    #[error("it needs no login, since {0}")]
    NeedsNoLogin(&'static str),
    #[error(transparent)]
    Unset(#[from] Unset),
    /// It may pass.
    #[error("{0}")]
    Unreachable(String),
    #[error("its issuer refused: {0}")]
    Refused(String),
    /// The server or its issuer does not do what OAuth asks.
    #[error("{0}")]
    Protocol(String),
    #[error("it does not say who issues its tokens; for client credentials, add `token_url` under its `oauth`")]
    NoIssuer,
    #[error("it names the issuer {0}; if that may have the client's secret, add `issuer = \"{0}\"` under its `oauth`")]
    UntrustedIssuer(String),
    #[error("its issuer registers no clients by itself; register one there, and add `client_id` under its `oauth`")]
    NoRegistration,
    #[error("nobody is logged in; run `belay login {0}`")]
    NotLoggedIn(String),
    #[error("the login has ended, since {reason}; run `belay login {server}`")]
    LoginEnded { server: String, reason: String },
    #[error("there is nowhere to keep a login; set XDG_STATE_HOME or HOME")]
    NoHome,
    #[error("cannot use {}: {cause}", path.display())]
    Storage { path: PathBuf, cause: io::Error },
    #[error("cannot listen for the browser on loopback: {0}")]
    Listen(io::Error),
}

impl From<AuthError> for OAuthError {
    fn from(error: AuthError) -> Self {
        match error {
            AuthError::DiscoveryRequestFailed { source, .. } => Self::Unreachable(source.to_string()),
            AuthError::TokenRefreshFailed(_) => Self::Unreachable(error.to_string()),
            other => Self::Protocol(belay_ir::text::clip(&other.to_string(), 600)),
        }
    }
}

#[derive(Clone)]
struct Token {
    response: OAuthTokenResponse,
    /// In seconds since 1970.
    received_at: u64,
}

impl Token {
    fn access_token(&self) -> &str {
        self.response.access_token().secret()
    }

    /// One that names no lifetime is used until it is rejected.
    fn is_usable(&self, rejected: Option<&str>) -> bool {
        let age = now().saturating_sub(self.received_at);
        let lifetime = self.response.expires_in().map(|lifetime| lifetime.as_secs());
        let is_due = lifetime.is_some_and(|lifetime| age >= lifetime - MARGIN.min(lifetime / 2));
        !is_due && rejected != Some(self.access_token())
    }

    fn make_secret(&self, server: &Server) {
        server.shared.keyring.learn(&server.name, self.access_token());
        if let Some(refresh_token) = self.response.refresh_token() {
            server.shared.keyring.learn(&server.name, refresh_token.secret());
        }
    }
}

/// The token that a server's client credentials last bought. A login's is in its file, which other processes share.
#[derive(Default)]
pub(crate) struct Tokens(Mutex<Option<Token>>);

impl Tokens {
    /// `None` if the server has no use for one. `rejected` is a token that it has just answered with 401.
    pub(crate) async fn access_token(
        &self,
        server: &Server,
        rejected: Option<&str>,
    ) -> Result<Option<String>, OAuthError> {
        let Some(url) = server.url().ok().filter(|_| !server.config.has_fixed_token()) else { return Ok(None) };
        let token = match &server.config.oauth {
            Some(oauth) if oauth.grant() == Grant::ClientCredentials => {
                let mut held = self.0.lock().await;
                match &*held {
                    Some(token) if token.is_usable(rejected) => token.clone(),
                    _ => held.insert(credentials::request_token(&server.shared, url, oauth).await?).clone(),
                }
            }
            configured => match refresh::current_token(server, url, rejected).await? {
                Some(token) => token,
                None if configured.is_some() => return Err(OAuthError::NotLoggedIn(server.name.clone())),
                None => return Ok(None),
            },
        };
        token.make_secret(server);
        Ok(Some(token.access_token().to_owned()))
    }
}

fn client_secret(oauth: &OAuthConfig) -> Result<Option<String>, Unset> {
    oauth.client_secret_env.as_ref().map(|variable| variable.read()).transpose()
}

fn now() -> u64 {
    jiff::Timestamp::now().as_second().unsigned_abs()
}
