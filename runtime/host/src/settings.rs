//! The parts of `belay.toml` that a server reads.

use std::num::{NonZeroU32, NonZeroUsize};

use belay_ir::time::Duration;
use belay_net::{Address, EnvName};
use serde::Deserialize;
use serde_json::Value as Json;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Auth {
    pub tokens: Vec<Token>,
    pub jwt: Option<Jwt>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Token {
    pub env: EnvName,
    pub principal: Json,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Jwt {
    /// A URL or a file.
    pub jwks: String,
    pub issuer: String,
    pub audience: String,
    /// With dots for a claim within a claim.
    pub roles_claim: Option<String>,
    /// The claims that become the principal's `attrs`.
    #[serde(default)]
    pub attrs: Vec<String>,
}

/// What is left out has the default that the method of its name gives.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub rate: Option<NonZeroU32>,
    pub burst: Option<NonZeroU32>,
    max_body: Option<NonZeroUsize>,
    max_connections: Option<NonZeroU32>,
    max_runs: Option<NonZeroU32>,
    grace: Option<Duration>,
    /// Take up the runs of these agents that began under another source of policies, and hold them to this one alone.
    pub adopt: bool,
    /// The web pages that may call the server.
    pub cors: Vec<WebOrigin>,
}

/// As a browser writes it in `Origin`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct WebOrigin(pub String);

impl TryFrom<String> for WebOrigin {
    type Error = &'static str;

    fn try_from(written: String) -> Result<Self, Self::Error> {
        match Address::try_from(written) {
            Ok(Address(url)) if url.path() == "/" && !url.as_str().contains(['*', '?', '#']) => {
                Ok(Self(url.origin().ascii_serialization()))
            }
            _ => Err("this is not an origin; name each in full, with no path, like \"https://app.example.com\""),
        }
    }
}

impl Limits {
    pub fn max_body(&self) -> usize {
        self.max_body.map_or(1 << 20, NonZeroUsize::get)
    }

    /// The same for a body with attachments, which by default may have 16 MiB of them besides.
    pub fn max_body_with_attachments(&self) -> usize {
        self.max_body.map_or(17 << 20, NonZeroUsize::get)
    }

    pub fn max_connections(&self) -> u32 {
        self.max_connections.map_or(4096, NonZeroU32::get)
    }

    pub fn max_runs(&self) -> u32 {
        self.max_runs.map_or(2048, NonZeroU32::get)
    }

    pub fn grace(&self) -> std::time::Duration {
        self.grace.unwrap_or(Duration::seconds(25)).to_std()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PolicySettings {
    /// Each is a folder, a bundle's file or a bundle's URL.
    pub source: Option<String>,
    pub shadow: Option<String>,
    pub poll: Option<Duration>,
    pub token_env: Option<EnvName>,
    /// A PEM file, or the variable with a shared secret. With either, a bundle must be signed.
    pub public_key: Option<String>,
    pub secret_env: Option<EnvName>,
    pub scope: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    pub url: Address,
    pub secret_env: EnvName,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LogSettings {
    pub path: Option<String>,
    pub erase: Vec<Pointer>,
    pub mask: Vec<Pointer>,
}

/// A JSON pointer into a log entry, in which `*` is any one step.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pointer(pub Vec<String>);

impl TryFrom<String> for Pointer {
    type Error = &'static str;

    fn try_from(written: String) -> Result<Self, Self::Error> {
        let steps: Vec<_> = written.split('/').map(|step| step.replace("~1", "/").replace("~0", "~")).collect();
        match steps.as_slice() {
            [start, root, ..] if start.is_empty() && (root == "input" || root == "result") => {
                Ok(Self(steps[1..].into()))
            }
            _ => Err("a path starts with /input or /result, as in \"/input/args/card\""),
        }
    }
}
