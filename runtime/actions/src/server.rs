//! Sends HTTP requests to a configured server, with its headers and its credentials.

use std::path::PathBuf;
use std::sync::Arc;

use belay_engine::ActionError;
use belay_engine::log::ErrorKind;
use belay_net::{BadHeader, ClientError, Clients, Unset, describe, sensitive_header};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName};
use reqwest::{Method, Response, StatusCode, Url};

use crate::config::{Grant, ServerConfig};
use crate::oauth::{OAuthError, Tokens};
use crate::outcome::{Delivery, maybe_sent, not_sent};
use crate::secrets::Keyring;

/// What the servers of one configuration have in common.
pub(crate) struct Shared {
    pub(crate) clients: Clients,
    pub(crate) keyring: Keyring,
    /// Where stdio servers start.
    pub(crate) folder: PathBuf,
}

pub(crate) struct Server {
    pub(crate) name: String,
    pub(crate) config: ServerConfig,
    pub(crate) shared: Arc<Shared>,
    pub(crate) tokens: Tokens,
}

pub(crate) struct Request {
    pub(crate) method: Method,
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Option<String>,
}

/// Why a server's settings cannot be used in this environment.
#[derive(Debug, thiserror::Error)]
pub enum SettingError {
    #[error(transparent)]
    Unset(#[from] Unset),
    #[error(transparent)]
    Header(#[from] BadHeader),
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error("it has no `url`")]
    NoUrl,
}

impl Server {
    pub(crate) fn new(name: String, config: ServerConfig, shared: Arc<Shared>) -> Self {
        Self { name, config, shared, tokens: Tokens::default() }
    }

    pub(crate) fn url(&self) -> Result<&Url, SettingError> {
        self.config.url.as_ref().map(|address| &address.0).ok_or(SettingError::NoUrl)
    }

    pub(crate) fn misconfigured(&self, error: impl Into<SettingError>) -> ActionError {
        not_sent(ErrorKind::Failed, format!("the server `{}`: {}", self.name, error.into()))
    }

    /// The headers that `belay.toml` gives every request.
    pub(crate) fn fixed_headers(&self) -> Result<HeaderMap, SettingError> {
        let mut written = Vec::from_iter(self.config.headers.clone());
        if let Some(variable) = &self.config.token_env {
            written.push((AUTHORIZATION.to_string(), format!("Bearer {}", variable.read()?)));
        }
        for (name, variable) in &self.config.headers_env {
            written.push((name.clone(), variable.read()?));
        }
        let mut headers = HeaderMap::new();
        for (name, value) in written {
            headers.insert(HeaderName::try_from(name).map_err(|_| BadHeader)?, sensitive_header(&value)?);
        }
        Ok(headers)
    }

    /// Sends a request once. Only if its OAuth token is answered with 401, which comes before any work, is it sent
    /// again with a new one.
    pub(crate) async fn send(&self, request: &Request, delivery: &Delivery) -> Result<Response, ActionError> {
        let token = self.token(None, delivery).await?;
        let response = self.send_with(request, token.as_deref()).await?;
        if token.is_none() || response.status() != StatusCode::UNAUTHORIZED {
            return Ok(response);
        }
        let renewed = self.token(token.as_deref(), delivery).await?;
        self.send_with(request, renewed.as_deref()).await
    }

    pub(crate) async fn token(
        &self,
        rejected: Option<&str>,
        delivery: &Delivery,
    ) -> Result<Option<String>, ActionError> {
        let token = delivery.preparing(Box::pin(self.tokens.access_token(self, rejected))).await;
        token.map_err(|error| {
            let kind = match error {
                OAuthError::Unreachable(_) => ErrorKind::Unavailable,
                _ => ErrorKind::Denied,
            };
            not_sent(kind, format!("cannot get a token for the server `{}`: {error}", self.name))
        })
    }

    async fn send_with(&self, request: &Request, token: Option<&str>) -> Result<Response, ActionError> {
        // The server's own headers come last, so that no action can replace a credential.
        let mut headers = request.headers.clone();
        headers.extend(self.fixed_headers().map_err(|error| self.misconfigured(error))?);
        if let Some(token) = token {
            let bearer = sensitive_header(&format!("Bearer {token}")).map_err(|error| self.misconfigured(error))?;
            headers.insert(AUTHORIZATION, bearer);
        }
        let client = self.shared.clients.get(&request.url).map_err(|error| self.misconfigured(error))?;
        let mut builder = client.request(request.method.clone(), request.url.clone()).headers(headers);
        if let Some(body) = &request.body {
            builder = builder.body(body.clone());
        }
        builder.send().await.map_err(|error| {
            let place = format!("the server `{}` at {}", self.name, request.url.origin().ascii_serialization());
            if error.is_connect() || error.is_builder() {
                not_sent(ErrorKind::Unavailable, format!("cannot reach {place}: {}", describe(&error)))
            } else {
                maybe_sent(ErrorKind::Unavailable, format!("{place} broke off: {}", describe(&error)))
            }
        })
    }

    /// What to do about a 401 or a 403.
    pub(crate) fn credential_fix(&self) -> String {
        if self.config.has_fixed_token() {
            "check the token, and what it is allowed to do".into()
        } else if self.config.oauth.as_ref().is_some_and(|oauth| oauth.grant() == Grant::ClientCredentials) {
            "check the `scopes` and `params` under its `oauth`".into()
        } else {
            format!("run `belay login {}`, or give it `token_env` or `oauth` in belay.toml", self.name)
        }
    }
}
