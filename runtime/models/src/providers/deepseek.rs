//! DeepSeek, whose models think by default.

use super::{Provider, Quirks};
use crate::Profile;

#[derive(Debug)]
pub(super) struct DeepSeek;

impl Provider for DeepSeek {
    fn name(&self) -> &'static str {
        "deepseek"
    }

    fn usual_address(&self) -> Option<&'static str> {
        Some("https://api.deepseek.com/v1")
    }

    fn key_variable(&self) -> Option<&'static str> {
        Some("DEEPSEEK_API_KEY")
    }

    fn quirks(&self, _: &Profile) -> Quirks {
        Quirks { takes_schemas: false, needs_reasoning_content: true, max_tools: Some(128), ..Quirks::default() }
    }
}
