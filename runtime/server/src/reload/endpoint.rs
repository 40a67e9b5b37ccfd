//! A webhook of `belay.toml`, with its key.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use belay_runtime::Error;
use belay_runtime::internal::settings::Webhook;
use hmac::{Hmac, KeyInit};
use reqwest::Url;
use sha2::Sha256;

/// In bytes, as Standard Webhooks has it.
const SHORTEST_KEY: usize = 24;

pub(crate) struct Endpoint {
    pub(crate) url: Url,
    pub(crate) key: Hmac<Sha256>,
}

impl Endpoint {
    pub(super) fn new(Webhook { url, secret_env }: &Webhook, file: &str) -> Result<Self, Error> {
        let refuse = |problem: String| Error::Config(format!("{file}: a webhook cannot be signed: {problem}"));
        let secret = secret_env.read().map_err(|unset| refuse(unset.to_string()))?;
        let bytes = STANDARD.decode(secret.strip_prefix("whsec_").unwrap_or(&secret)).ok();
        let key = bytes.filter(|bytes| bytes.len() >= SHORTEST_KEY).and_then(|bytes| Hmac::new_from_slice(&bytes).ok());
        let key = key.ok_or_else(|| {
            refuse(format!(
                "{} must hold `whsec_` and at least {SHORTEST_KEY} bytes in Base64; make one with `echo whsec_$(openssl \
                 rand -base64 32)`",
                secret_env.name()
            ))
        })?;
        Ok(Self { url: url.0.clone(), key })
    }
}
