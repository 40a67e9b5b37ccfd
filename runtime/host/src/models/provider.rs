//! What differs between model providers.

use belay_engine::Route;
use belay_ir::Value;
use serde::Deserialize;
use serde_json::Value as Json;

use super::Used;
use crate::config::{Choice, EnvName, Profile};

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Provider {
    /// Also any server that speaks its protocol, such as llama.cpp or vLLM.
    #[default]
    Openai,
    Anthropic,
    Deepseek,
    Qwen,
    Ollama,
}

impl Provider {
    /// The default address, and the variable that holds its key.
    fn preset(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Openai => ("https://api.openai.com/v1", Some("OPENAI_API_KEY")),
            Self::Anthropic => ("https://api.anthropic.com/v1", Some("ANTHROPIC_API_KEY")),
            Self::Deepseek => ("https://api.deepseek.com/v1", Some("DEEPSEEK_API_KEY")),
            Self::Qwen => ("https://dashscope.aliyuncs.com/compatible-mode/v1", Some("DASHSCOPE_API_KEY")),
            Self::Ollama => ("http://127.0.0.1:11434/v1", None),
        }
    }

    /// DeepSeek and Qwen promise JSON, but not a schema.
    pub(super) fn takes_schemas(self) -> bool {
        !matches!(self, Self::Deepseek | Self::Qwen)
    }

    /// Whether trying again could help.
    pub(super) fn is_transient(self, status: u16, error: &Json) -> bool {
        let is = |code: &str| error["code"] == code || error["type"] == code;
        // Qwen uses `insufficient_quota` for a passing throttle, and `Arrearage` for an empty account.
        let out_of_money = is("Arrearage") || (is("insufficient_quota") && self != Self::Qwen);
        matches!(status, 408 | 409 | 429 | 500..) && !out_of_money
    }
}

/// Providers have no code in common for it, so their words are read as well.
pub(super) fn is_overflow(status: u16, error: &Json) -> bool {
    let said = error.to_string().to_lowercase();
    let signs = [
        "context_length",
        "context length",
        "context size",
        "context_size",
        "context window",
        "prompt is too long",
        "input length",
    ];
    status == 413 || (matches!(status, 400 | 422 | 500) && signs.iter().any(|sign| said.contains(sign)))
}

impl Profile {
    /// A provider's usual key is sent only to its usual address.
    pub(crate) fn key_env(&self) -> Option<EnvName> {
        self.api_key_env
            .clone()
            .or_else(|| self.provider.preset().1.filter(|_| self.base_url.is_none()).map(|name| EnvName(name.into())))
    }

    pub(crate) fn route(&self) -> Route {
        let name = |link: &Option<toml::Spanned<String>>| link.as_ref().map(ToString::to_string);
        // The reply needs room too, and the estimate is rough.
        let room = self.context_tokens().map(|all| all - (all / 4).min(self.max_tokens().into()) - all / 10);
        Route {
            fallback: name(&self.fallback),
            escalate: name(&self.escalate),
            room,
            has_grammar: self.choice == Choice::Schema,
            max_tools: None,
        }
    }

    pub(super) fn cost(&self, used: Used) -> Value {
        let cost = self.price.map(|price| {
            let parts = [
                (price.input, used.input.saturating_sub(used.cached)),
                (price.cached.unwrap_or(price.input), used.cached),
                // Anthropic charges a quarter more for what it puts in its cache.
                (price.input / 4.0, used.written_to_cache),
                (price.output, used.output),
            ];
            parts.iter().map(|(price, tokens)| price.max(0.0) * *tokens as f64).sum::<f64>().round() / 1e6
        });
        Value::from_json(&serde_json::json!(cost))
    }

    pub(super) fn endpoint(&self, embeds: bool) -> Result<reqwest::Url, String> {
        let base = self.base_url.as_ref().map_or_else(
            || self.provider.preset().0.parse().map_err(|_| "the preset has no address"),
            |url| Ok(url.0.clone()),
        )?;
        let path = match self.provider {
            _ if embeds => "/embeddings",
            // Anthropic's own clients take the address without its version.
            Provider::Anthropic if base.path().trim_end_matches('/').ends_with("/v1") => "/messages",
            Provider::Anthropic => "/v1/messages",
            _ => "/chat/completions",
        };
        Ok(crate::net::join(&base, path))
    }

    pub(super) fn max_tokens(&self) -> u32 {
        self.max_tokens.map_or(4096, std::num::NonZeroU32::get)
    }

    /// Ollama drops old messages without a word when its context is full, so its default is assumed.
    pub(super) fn context_tokens(&self) -> Option<u64> {
        self.context_tokens.or((self.provider == Provider::Ollama).then_some(4096))
    }
}
