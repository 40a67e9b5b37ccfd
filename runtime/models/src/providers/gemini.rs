//! Google's Gemini API, and with a `base_url` Vertex AI.

use reqwest::Url;

use super::{Provider, Quirks};
use crate::protocols::{self, Chat, Protocol};
use crate::{Error, Profile};

#[derive(Debug)]
pub(super) struct Gemini;

impl Provider for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn usual_address(&self) -> Option<&'static str> {
        Some("https://generativelanguage.googleapis.com/v1beta")
    }

    fn key_variable(&self) -> Option<&'static str> {
        Some("GEMINI_API_KEY")
    }

    fn protocol(&self, profile: &Profile) -> &'static dyn Protocol {
        if profile.base_url().is_some_and(imitates_openai) { &Chat } else { &protocols::Gemini }
    }

    fn quirks(&self, _: &Profile) -> Quirks {
        Quirks { max_tools: Some(512), needs_thought_signatures: true, ..Quirks::default() }
    }

    /// Google's own clients take the address without its version. Chat completions and embeddings are a level below.
    fn address(&self, profile: &Profile, protocol: &dyn Protocol) -> Result<Url, Error> {
        let mut address = super::address_or(profile, self.usual_address())?;
        if address.path() == "/" {
            address = belay_net::join(&address, "/v1beta");
        }
        if protocol.name() == Chat.name() && !imitates_openai(&address) {
            address = belay_net::join(&address, "/openai");
        }
        Ok(address)
    }
}

fn imitates_openai(address: &Url) -> bool {
    let last = address.path().trim_end_matches('/').rsplit('/').next();
    matches!(last, Some("openai" | "openapi"))
}
