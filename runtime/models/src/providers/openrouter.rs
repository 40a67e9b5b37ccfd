//! OpenRouter, which passes requests on to many others.

use super::{Provider, Quirks};
use crate::Profile;

#[derive(Debug)]
pub(super) struct OpenRouter;

impl Provider for OpenRouter {
    fn name(&self) -> &'static str {
        "openrouter"
    }

    fn usual_address(&self) -> Option<&'static str> {
        Some("https://openrouter.ai/api/v1")
    }

    fn key_variable(&self) -> Option<&'static str> {
        Some("OPENROUTER_API_KEY")
    }

    fn quirks(&self, profile: &Profile) -> Quirks {
        Quirks { max_tools: profile.name.starts_with("openai/").then_some(128), ..Quirks::default() }
    }
}
