//! Mistral.

use super::{Provider, Quirks};
use crate::Profile;

#[derive(Debug)]
pub(super) struct Mistral;

impl Provider for Mistral {
    fn name(&self) -> &'static str {
        "mistral"
    }

    fn usual_address(&self) -> Option<&'static str> {
        Some("https://api.mistral.ai/v1")
    }

    fn key_variable(&self) -> Option<&'static str> {
        Some("MISTRAL_API_KEY")
    }

    /// It counts a stream's tokens unasked, and refuses fields that it does not know.
    fn quirks(&self, _: &Profile) -> Quirks {
        Quirks { takes_stream_options: false, ..with_its_tokenizer(Quirks::default()) }
    }
}

/// Whether a model is one of Mistral's, wherever it is served.
pub(super) fn made(model: &str) -> bool {
    ["stral", "mixtral", "pixtral"].iter().any(|sign| model.to_lowercase().contains(sign))
}

/// Mistral's tokenizers check the history themselves, so their rules hold at any server.
pub(super) fn with_its_tokenizer(quirks: Quirks) -> Quirks {
    Quirks { short_call_ids: true, no_user_after_results: true, ..quirks }
}
