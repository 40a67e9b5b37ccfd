//! OpenAI, and with a `base_url` any server that imitates it, such as llama.cpp or vLLM.

use super::{Provider, Quirks, mistral};
use crate::Profile;
use crate::protocols::{Chat, Protocol, Responses};

/// Options that Responses has no counterpart for.
const ONLY_IN_CHAT: &[&str] = &["seed", "stop", "frequency_penalty", "presence_penalty", "logit_bias", "logprobs"];

#[derive(Debug)]
pub(super) struct OpenAi;

impl Provider for OpenAi {
    fn name(&self) -> &'static str {
        "openai"
    }

    fn usual_address(&self) -> Option<&'static str> {
        Some("https://api.openai.com/v1")
    }

    fn key_variable(&self) -> Option<&'static str> {
        Some("OPENAI_API_KEY")
    }

    /// OpenAI's current models take tools only through Responses, which few other servers have.
    fn protocol(&self, profile: &Profile) -> &'static dyn Protocol {
        let is_openai = |host: &str| host == "api.openai.com" || host.ends_with(".api.openai.com");
        match profile.base_url() {
            Some(url) if !url.domain().is_some_and(is_openai) => &Chat,
            _ if ONLY_IN_CHAT.iter().any(|option| profile.options.contains_key(*option)) => &Chat,
            _ => &Responses,
        }
    }

    fn quirks(&self, profile: &Profile) -> Quirks {
        if let Some(other) = super::at_base_url(profile).filter(|other| other.name() != self.name()) {
            return other.quirks(profile);
        }
        let quirks = Quirks {
            limit_field: "max_completion_tokens",
            max_tools: Some(128),
            needs_reasoning_content: profile.name.starts_with("deepseek-"),
            needs_thought_signatures: profile.name.trim_start_matches("models/").starts_with("gemini-"),
            ..Quirks::default()
        };
        if mistral::made(&profile.name) { mistral::with_its_tokenizer(quirks) } else { quirks }
    }
}
