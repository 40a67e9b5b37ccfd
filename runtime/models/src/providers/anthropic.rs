//! Anthropic.

use super::Provider;
use crate::Profile;
use crate::protocols::{self, Protocol};

#[derive(Debug)]
pub(super) struct Anthropic;

impl Provider for Anthropic {
    fn name(&self) -> &'static str {
        "anthropic"
    }

    fn usual_address(&self) -> Option<&'static str> {
        Some("https://api.anthropic.com/v1")
    }

    fn key_variable(&self) -> Option<&'static str> {
        Some("ANTHROPIC_API_KEY")
    }

    fn protocol(&self, _: &Profile) -> &'static dyn Protocol {
        &protocols::Anthropic
    }
}
