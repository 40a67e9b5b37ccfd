//! A `[models.NAME]` table of `belay.toml`.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};

use belay_engine::Route;
use belay_ir::Value;
use belay_ir::time::Duration;
use belay_net::{Address, EnvName};
use reqwest::Url;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value as Json};
use toml::Spanned;

use crate::Error;
use crate::protocols::{self, Protocol};
use crate::providers::{self, Provider, Quirks};
use crate::reply::Usage;

/// Thinking counts against the limit on a reply, so the default leaves room for it.
pub(crate) const DEFAULT_MAX_TOKENS: u32 = 32_000;
const DEFAULT_TIMEOUT: Duration = Duration::seconds(180);
/// The batches that were done by then are kept for the next try.
const EMBEDDING_TIMEOUT: Duration = Duration::seconds(30);
/// What Anthropic and OpenAI charge for a token that they put in their cache, as a multiple of the input price.
const CACHE_WRITE_RATE: f64 = 1.25;

/// A model, with how to reach it and what it costs.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    #[serde(default = "providers::usual", deserialize_with = "providers::named")]
    pub(crate) provider: &'static dyn Provider,
    pub(crate) name: String,
    #[serde(default, deserialize_with = "protocols::named")]
    pub(crate) protocol: Option<&'static dyn Protocol>,
    pub(crate) base_url: Option<Address>,
    pub(crate) region: Option<String>,
    pub(crate) api_key_env: Option<EnvName>,
    /// Prints credentials that expire.
    #[serde(default)]
    pub(crate) credentials_command: Vec<String>,
    #[serde(default)]
    pub(crate) headers: BTreeMap<String, String>,
    /// Each header with the variable that holds its value.
    #[serde(default)]
    pub(crate) headers_env: BTreeMap<String, EnvName>,
    #[serde(default)]
    pub(crate) choice: Choice,
    pub(crate) stream: Option<bool>,
    pub(crate) max_tokens: Option<NonZeroU32>,
    max_tools: Option<NonZeroUsize>,
    context_tokens: Option<u64>,
    pub(crate) temperature: Option<f64>,
    pub(crate) timeout: Option<Duration>,
    price: Option<Price>,
    fallback: Option<Spanned<String>>,
    escalate: Option<Spanned<String>>,
    /// How long a reply answers the same request from the same principal.
    pub(crate) cache: Option<Duration>,
    /// Merged into each request.
    #[serde(default)]
    pub(crate) options: Map<String, Json>,
}

/// How a model gives its decision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Choice {
    #[default]
    Tools,
    Schema,
}

/// For a million tokens.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Price {
    input: f64,
    #[serde(default)]
    output: f64,
    /// For input that the provider read from its cache.
    cached: Option<f64>,
    /// For input that the provider put in its cache.
    cache_write: Option<f64>,
}

impl Profile {
    /// The provider's name for the model.
    pub fn model(&self) -> &str {
        &self.name
    }

    pub fn provider(&self) -> &'static str {
        self.provider.name()
    }

    /// The profiles that this one may give way to, each with its place in the file.
    pub fn links(&self) -> Vec<&Spanned<String>> {
        self.fallback.iter().chain(&self.escalate).collect()
    }

    pub fn has_price(&self) -> bool {
        self.price.is_some()
    }

    /// The environment variables that hold its secrets.
    pub fn secret_names(&self) -> Vec<String> {
        let mut names = self.provider.secret_variables(self);
        names.extend(self.key_variable());
        names.extend(self.headers_env.values().map(|name| name.name().to_owned()));
        names
    }

    /// Finds what is missing, such as a key, without sending anything.
    pub fn check(&self) -> Result<(), Error> {
        self.address(self.protocol())?;
        crate::credentials::own_headers(self)?;
        if self.credentials_command.is_empty() {
            self.provider.credentials(self)?;
        }
        Ok(())
    }

    pub(crate) fn protocol(&self) -> &'static dyn Protocol {
        self.protocol.unwrap_or_else(|| self.provider.protocol(self))
    }

    pub(crate) fn quirks(&self) -> Quirks {
        self.provider.quirks(self)
    }

    pub(crate) fn base_url(&self) -> Option<&Url> {
        self.base_url.as_ref().map(|address| &address.0)
    }

    pub(crate) fn address(&self, protocol: &dyn Protocol) -> Result<Url, Error> {
        self.provider.address(self, protocol)
    }

    /// A provider's usual key is sent only to the provider itself.
    pub(crate) fn key_variable(&self) -> Option<String> {
        if let Some(name) = &self.api_key_env {
            return Some(name.name().to_owned());
        }
        let takes_usual_key = self.credentials_command.is_empty() && self.provider.is_own_address(self);
        self.provider.key_variable().filter(|_| takes_usual_key).map(str::to_owned)
    }

    pub(crate) fn route(&self) -> Route {
        let name = |link: &Option<Spanned<String>>| link.as_ref().map(ToString::to_string);
        // The reply needs room too, and the estimate is rough.
        let reply = u64::from(self.max_tokens.map_or(DEFAULT_MAX_TOKENS, NonZeroU32::get));
        let room = self.context_tokens().map(|all| all - (all / 4).min(reply) - all / 10);
        Route {
            fallback: name(&self.fallback),
            escalate: name(&self.escalate),
            room,
            has_grammar: self.choice == Choice::Schema,
            max_tools: self.max_tools(),
        }
    }

    pub(crate) fn max_tools(&self) -> Option<usize> {
        let of_provider = self.quirks().max_tools.filter(|_| self.choice == Choice::Tools);
        self.max_tools.map(NonZeroUsize::get).or(of_provider)
    }

    pub(crate) fn context_tokens(&self) -> Option<u64> {
        self.context_tokens.or(self.quirks().context_tokens)
    }

    /// How long the provider may stay silent.
    pub(crate) fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    pub(crate) fn embedding_timeout(&self) -> Duration {
        self.timeout.unwrap_or(EMBEDDING_TIMEOUT)
    }

    pub(crate) fn cost(&self, usage: Usage) -> Value {
        let Some(price) = self.price else { return Value::from_json(&Json::Null) };
        let plain = usage.input.saturating_sub(usage.cache_read).saturating_sub(usage.cache_write);
        let parts = [
            (price.input, plain),
            (price.cached.unwrap_or(price.input), usage.cache_read),
            (price.cache_write.unwrap_or(price.input * CACHE_WRITE_RATE), usage.cache_write),
            (price.output, usage.output),
        ];
        let millionths: f64 = parts.iter().map(|(price, tokens)| price.max(0.0) * *tokens as f64).sum();
        Value::from_json(&(millionths.round() / 1e6).into())
    }
}

/// Reads a name, and gives the one of `all` that has it.
pub(crate) fn one_of<'de, D: Deserializer<'de>, T: Copy>(
    deserializer: D,
    all: &[T],
    name_of: impl Fn(T) -> &'static str,
) -> Result<T, D::Error> {
    let name = String::deserialize(deserializer)?;
    if let Some(found) = all.iter().find(|each| name_of(**each) == name) {
        return Ok(*found);
    }
    let names: Vec<String> = all.iter().map(|each| format!("`{}`", name_of(*each))).collect();
    Err(serde::de::Error::custom(format!("unknown variant `{name}`, expected one of {}", names.join(", "))))
}
