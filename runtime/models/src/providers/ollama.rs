//! Ollama, on this machine.

use super::{Provider, Quirks};
use crate::Profile;

#[derive(Debug)]
pub(super) struct Ollama;

impl Provider for Ollama {
    fn name(&self) -> &'static str {
        "ollama"
    }

    fn usual_address(&self) -> Option<&'static str> {
        Some("http://127.0.0.1:11434/v1")
    }

    fn key_variable(&self) -> Option<&'static str> {
        None
    }

    /// Ollama drops old messages without a word when its context is full, so its default is assumed.
    fn quirks(&self, _: &Profile) -> Quirks {
        Quirks { context_tokens: Some(4096), ..Quirks::default() }
    }
}
