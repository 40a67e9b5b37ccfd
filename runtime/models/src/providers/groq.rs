//! Groq.

use super::{Provider, Quirks};
use crate::Profile;

#[derive(Debug)]
pub(super) struct Groq;

impl Provider for Groq {
    fn name(&self) -> &'static str {
        "groq"
    }

    fn usual_address(&self) -> Option<&'static str> {
        Some("https://api.groq.com/openai/v1")
    }

    fn key_variable(&self) -> Option<&'static str> {
        Some("GROQ_API_KEY")
    }

    fn quirks(&self, _: &Profile) -> Quirks {
        Quirks { limit_field: "max_completion_tokens", max_tools: Some(128), ..Quirks::default() }
    }
}
