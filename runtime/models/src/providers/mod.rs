//! Who serves a model: where it is, how it is paid for, which protocol it speaks, and how it differs from the rest.

mod anthropic;
mod azure;
mod bedrock;
mod deepseek;
mod gemini;
mod groq;
mod mistral;
mod ollama;
mod openai;
mod openrouter;
mod qwen;

use std::fmt::Debug;

use reqwest::{Request, Url};
use serde::Deserializer;

use crate::credentials::{self, Credentials, set_header};
use crate::protocols::{Chat, Protocol};
use crate::{Error, Profile};

const ALL: &[&dyn Provider] = &[
    &openai::OpenAi,
    &anthropic::Anthropic,
    &azure::Azure,
    &bedrock::Bedrock,
    &deepseek::DeepSeek,
    &gemini::Gemini,
    &groq::Groq,
    &mistral::Mistral,
    &ollama::Ollama,
    &openrouter::OpenRouter,
    &qwen::Qwen,
];

/// A provider that imitates OpenAI's chat completions needs only the first three methods.
pub(crate) trait Provider: Debug + Sync {
    /// Its name in `belay.toml`.
    fn name(&self) -> &'static str;

    /// Where it is, unless that differs from one customer to the next.
    fn usual_address(&self) -> Option<&'static str>;

    /// The environment variable that usually holds its key.
    fn key_variable(&self) -> Option<&'static str>;

    /// What it is spoken to in, unless the profile says.
    fn protocol(&self, _profile: &Profile) -> &'static dyn Protocol {
        &Chat
    }

    fn quirks(&self, _profile: &Profile) -> Quirks {
        Quirks::default()
    }

    /// The URL that the protocol's path is added to.
    fn address(&self, profile: &Profile, _protocol: &dyn Protocol) -> Result<Url, Error> {
        address_or(profile, self.usual_address())
    }

    /// Whether the profile points at the provider itself, which alone is sent the usual key.
    fn is_own_address(&self, profile: &Profile) -> bool {
        profile.base_url.is_none()
    }

    /// Reads them from the environment.
    fn credentials(&self, profile: &Profile) -> Result<Credentials, Error> {
        credentials::key(profile)
    }

    /// Reads what a `credentials_command` printed.
    fn printed_credentials(&self, printed: &str) -> Result<Credentials, Error> {
        Ok(Credentials::Bearer(printed.into()))
    }

    /// The variables with secrets that [`Provider::credentials`] reads, besides the key's.
    fn secret_variables(&self, _profile: &Profile) -> Vec<String> {
        Vec::new()
    }

    /// Puts the credentials on a request that is otherwise finished.
    fn authorize(
        &self,
        _profile: &Profile,
        protocol: &dyn Protocol,
        credentials: &Credentials,
        request: &mut Request,
    ) -> Result<(), Error> {
        authorize(request, credentials, protocol.key_header())
    }
}

/// Where a provider, or a family of models, departs from its protocol.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quirks {
    /// The field of a chat completion that limits the reply.
    pub(crate) limit_field: &'static str,
    /// Whether it can be held to a schema, or only to JSON.
    pub(crate) takes_schemas: bool,
    pub(crate) takes_stream_options: bool,
    pub(crate) takes_cache_points: bool,
    pub(crate) max_tools: Option<usize>,
    /// Assumed when the profile gives none.
    pub(crate) context_tokens: Option<u64>,
    /// How many texts are embedded in one request.
    pub(crate) embedding_batch: usize,
    /// Every assistant turn must have `reasoning_content`, if only an empty one.
    pub(crate) needs_reasoning_content: bool,
    /// Every turn's first call must have a thought signature, if only the stand-in.
    pub(crate) needs_thought_signatures: bool,
    /// A call's id must be nine letters or digits.
    pub(crate) short_call_ids: bool,
    /// An assistant turn must come between a result and the user's next words.
    pub(crate) no_user_after_results: bool,
    /// `insufficient_quota` is a passing throttle, and not an empty account.
    pub(crate) quota_passes: bool,
}

impl Default for Quirks {
    fn default() -> Self {
        Self {
            limit_field: "max_tokens",
            takes_schemas: true,
            takes_stream_options: true,
            takes_cache_points: false,
            max_tools: None,
            context_tokens: None,
            embedding_batch: 32,
            needs_reasoning_content: false,
            needs_thought_signatures: false,
            short_call_ids: false,
            no_user_after_results: false,
            quota_passes: false,
        }
    }
}

pub(crate) fn usual() -> &'static dyn Provider {
    &openai::OpenAi
}

pub(crate) fn named<'de, D: Deserializer<'de>>(deserializer: D) -> Result<&'static dyn Provider, D::Error> {
    crate::profile::one_of(deserializer, ALL, |provider| provider.name())
}

/// The provider whose usual host the profile's `base_url` has.
fn at_base_url(profile: &Profile) -> Option<&'static dyn Provider> {
    let host = profile.base_url()?.domain()?;
    let usual_url = |provider: &dyn Provider| Url::parse(provider.usual_address()?).ok();
    ALL.iter().copied().find(|provider| usual_url(*provider).is_some_and(|url| url.domain() == Some(host)))
}

fn address_or(profile: &Profile, usual: Option<&str>) -> Result<Url, Error> {
    let usual = || Url::parse(usual?).ok();
    profile.base_url().cloned().or_else(usual).ok_or(Error::Needs("a `base_url`"))
}

/// A key goes in `key_header` if there is one. Any other token goes as a bearer.
fn authorize(request: &mut Request, credentials: &Credentials, key_header: Option<&str>) -> Result<(), Error> {
    match (credentials, key_header) {
        (Credentials::Key(key), Some(header)) => set_header(request.headers_mut(), header, key),
        (Credentials::Key(token) | Credentials::Bearer(token), _) => {
            set_header(request.headers_mut(), "authorization", &format!("Bearer {token}"))
        }
        (Credentials::None | Credentials::Aws(_), _) => Ok(()),
    }
}
