//! How `belay.toml` names an address and a secret.

use reqwest::Url;
use serde::Deserialize;

/// An HTTP or HTTPS URL with no password in it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Address(pub Url);

#[derive(Debug, thiserror::Error)]
pub enum BadAddress {
    #[error("a URL must not hold a password; name a variable with `token_env`, `headers_env` or `api_key_env`")]
    HasPassword,
    #[error("this is not a URL; write one like \"http://127.0.0.1:8080\"")]
    NotUrl,
}

impl TryFrom<String> for Address {
    type Error = BadAddress;

    fn try_from(written: String) -> Result<Self, BadAddress> {
        match Url::parse(written.trim()) {
            Ok(url) if url.password().is_some() => Err(BadAddress::HasPassword),
            Ok(url) if matches!(url.scheme(), "http" | "https") && url.has_host() => Ok(Self(url)),
            _ => Err(BadAddress::NotUrl),
        }
    }
}

/// The name of an environment variable.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct EnvName(String);

/// What was written is not repeated, since it may be the secret itself.
#[derive(Debug, thiserror::Error)]
#[error("this must be the name of an environment variable, such as \"OPENAI_API_KEY\", not its value")]
pub struct BadEnvName;

#[derive(Debug, thiserror::Error)]
#[error("the environment variable {0} is not set")]
pub struct Unset(String);

impl TryFrom<String> for EnvName {
    type Error = BadEnvName;

    fn try_from(name: String) -> Result<Self, BadEnvName> {
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_name { Ok(Self(name)) } else { Err(BadEnvName) }
    }
}

impl EnvName {
    pub fn new(name: &str) -> Self {
        Self(name.into())
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    /// Its value, without the spaces or the line ending that a secret file leaves around it.
    pub fn read(&self) -> Result<String, Unset> {
        match std::env::var(&self.0).unwrap_or_default().trim() {
            "" => Err(Unset(self.0.clone())),
            value => Ok(value.to_owned()),
        }
    }
}
