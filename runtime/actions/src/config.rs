//! A `[servers.NAME]` table of `belay.toml`.

use std::collections::BTreeMap;

use belay_net::{Address, EnvName};
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::ProtocolVersion;
use serde::Deserialize;

use crate::secrets::is_secret;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerConfig {
    pub(crate) url: Option<Address>,
    pub(crate) command: Vec<String>,
    /// The variables that a stdio server gets, beside the basic ones.
    #[serde(deserialize_with = "variable_names")]
    pub(crate) env: Vec<EnvName>,
    /// Sent as a bearer token.
    pub(crate) token_env: Option<EnvName>,
    /// Each header with its value.
    pub(crate) headers: BTreeMap<String, String>,
    /// Each header with the variable that holds its value.
    pub(crate) headers_env: BTreeMap<String, EnvName>,
    pub(crate) oauth: Option<OAuthConfig>,
    /// The only revision of MCP to ask for.
    pub(crate) protocol: Option<ProtocolVersion>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct OAuthConfig {
    grant: Option<Grant>,
    pub(crate) client_id: Option<String>,
    pub(crate) client_secret_env: Option<EnvName>,
    /// Kept as it was written, since issuers are compared as text.
    pub(crate) issuer: Option<String>,
    pub(crate) token_url: Option<Address>,
    pub(crate) scopes: Vec<String>,
    /// Added to the request for a token or for a person's consent, such as `audience`.
    pub(crate) params: BTreeMap<String, String>,
    /// Where the browser comes back to, for a client that was registered with one port.
    pub(crate) redirect_port: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Grant {
    ClientCredentials,
    /// A person's `belay login`.
    AuthorizationCode,
}

/// Keys that are each right, and wrong together. It completes "the server `NAME` …".
#[derive(Debug, thiserror::Error)]
pub enum BadServer {
    #[error("needs either `url` or `command`, and not both")]
    NoPlace,
    #[error("has `{key}`, which is only for a server with `{needs}`; remove it")]
    Misplaced { key: &'static str, needs: &'static str },
    #[error("has both `oauth` and a fixed token; keep one of them")]
    TwoCredentials,
    #[error("needs `client_id` and `client_secret_env` under `oauth`")]
    HalfAClient,
    #[error("has an `issuer` that is not a URL; write one like \"https://login.example.com\"")]
    Issuer,
    #[error("has a `protocol` that is no revision of MCP; write one like \"{}\"", ProtocolVersion::LATEST)]
    Protocol,
    #[error("has a header {0:?} whose name or value HTTP cannot carry")]
    Header(String),
    #[error("has a secret in its header {0:?}; name a variable for it under `headers_env`")]
    WrittenSecret(String),
}

/// Other MCP hosts take a table of values here, which serde's own error would not explain.
fn variable_names<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<EnvName>, D::Error> {
    const FIX: &str = "list the variables by name, as in env = [\"GITHUB_TOKEN\"], and set them where Belay runs";
    Vec::deserialize(deserializer).map_err(|_| serde::de::Error::custom(FIX))
}

impl OAuthConfig {
    pub(crate) fn grant(&self) -> Grant {
        match (self.grant, &self.client_secret_env) {
            (Some(grant), _) => grant,
            (None, Some(_)) => Grant::ClientCredentials,
            (None, None) => Grant::AuthorizationCode,
        }
    }

    fn validate(&self) -> Result<(), BadServer> {
        let has_secret = self.client_secret_env.is_some();
        let needs_secret = self.grant() == Grant::ClientCredentials;
        if (has_secret && self.client_id.is_none()) || (needs_secret && !has_secret) {
            return Err(BadServer::HalfAClient);
        }
        if self.token_url.is_some() && !needs_secret {
            return Err(BadServer::Misplaced { key: "token_url", needs: "grant = \"client_credentials\"" });
        }
        match self.issuer.clone().map(Address::try_from) {
            Some(Err(_)) => Err(BadServer::Issuer),
            _ => Ok(()),
        }
    }
}

impl ServerConfig {
    pub fn validate(&self) -> Result<(), BadServer> {
        let is_remote = self.url.is_some();
        if is_remote != self.command.is_empty() {
            return Err(BadServer::NoPlace);
        }
        if is_remote && !self.env.is_empty() {
            return Err(BadServer::Misplaced { key: "env", needs: "command" });
        }
        for (key, is_set) in [("oauth", self.oauth.is_some()), ("headers", !self.headers.is_empty())] {
            if is_set && !is_remote {
                return Err(BadServer::Misplaced { key, needs: "url" });
            }
        }
        if self.protocol.as_ref().is_some_and(|revision| !ProtocolVersion::KNOWN_VERSIONS.contains(revision)) {
            return Err(BadServer::Protocol);
        }
        self.validate_headers()?;
        match &self.oauth {
            Some(_) if self.has_fixed_token() => Err(BadServer::TwoCredentials),
            Some(oauth) => oauth.validate(),
            None => Ok(()),
        }
    }

    fn validate_headers(&self) -> Result<(), BadServer> {
        for name in self.headers.keys().chain(self.headers_env.keys()) {
            if HeaderName::try_from(name).is_err() {
                return Err(BadServer::Header(name.clone()));
            }
        }
        for (name, value) in &self.headers {
            if HeaderValue::from_bytes(value.as_bytes()).is_err() {
                return Err(BadServer::Header(name.clone()));
            }
            if name.eq_ignore_ascii_case("authorization") {
                return Err(BadServer::WrittenSecret(name.clone()));
            }
        }
        Ok(())
    }

    pub(crate) fn has_fixed_token(&self) -> bool {
        self.token_env.is_some() || self.headers_env.keys().any(|name| name.eq_ignore_ascii_case("authorization"))
    }

    /// The variables that it names and that hold a secret. One that holds an ordinary value, such as a region, is
    /// left out.
    pub fn secret_variables(&self) -> Vec<String> {
        let mut secret = Vec::from_iter(&self.token_env);
        if let Some(oauth) = &self.oauth {
            secret.extend(&oauth.client_secret_env);
        }
        for (header, variable) in &self.headers_env {
            if is_secret(&[header, variable.name()], &variable.read().unwrap_or_default()) {
                secret.push(variable);
            }
        }
        for variable in &self.env {
            if is_secret(&[variable.name()], &variable.read().unwrap_or_default()) {
                secret.push(variable);
            }
        }
        secret.iter().map(|variable| variable.name().to_owned()).collect()
    }
}
