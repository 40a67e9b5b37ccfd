//! How a prompt is written for a server, and how its reply is read.

mod anthropic;
mod bedrock;
mod chat;
mod gemini;
mod responses;

use std::fmt::Debug;

pub(crate) use anthropic::Anthropic;
pub(crate) use bedrock::Converse;
pub(crate) use chat::Chat;
pub(crate) use gemini::Gemini;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;
use reqwest::header::HeaderMap;
pub(crate) use responses::Responses;
use serde::Deserializer;
use serde_json::{Map, Value as Json};

use crate::prompt::Prompt;
use crate::reply::Reply;
use crate::{Error, Profile};

const ALL: &[&dyn Protocol] = &[&Responses, &Chat, &Anthropic, &Gemini, &Converse];

/// Gemini's stand-in for the thought signature of a call that it did not make.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

pub(crate) trait Protocol: Debug + Sync {
    /// Its name in `belay.toml`.
    fn name(&self) -> &'static str;

    fn url(&self, base: &Url, prompt: &Prompt) -> Url;

    /// Where the server lists its models, if it does.
    fn models_url(&self, base: &Url) -> Option<Url> {
        Some(belay_net::join(base, "/models"))
    }

    /// The header for a key, unless it goes as a bearer token.
    fn key_header(&self) -> Option<&'static str> {
        None
    }

    /// `headers` already holds the profile's own.
    fn add_headers(&self, _profile: &Profile, _headers: &mut HeaderMap) -> Result<(), Error> {
        Ok(())
    }

    /// Whether the names of parameters are held to the rule for the names of tools.
    fn needs_plain_parameters(&self) -> bool {
        true
    }

    fn body(&self, prompt: &Prompt) -> Json;

    /// What is merged into the body last.
    fn options(&self, profile: &Profile) -> Map<String, Json> {
        profile.options.clone()
    }

    /// Reads a reply that came whole.
    fn read(&self, reply: &Json) -> Result<Reply, Error>;

    fn assembler(&self) -> Box<dyn Assembler>;
}

/// Puts a reply together from the events of its stream.
pub(crate) trait Assembler: Send {
    fn push(&mut self, event: &Json) -> Result<Progress, Error>;

    /// The stream said `[DONE]`.
    fn done(&mut self) -> Progress {
        Progress::Last
    }

    /// Fails if the last event never came.
    fn finish(self: Box<Self>) -> Result<Reply, Error>;
}

/// What an event brought.
pub(crate) enum Progress {
    /// More of the answer.
    Text(String),
    Reasoning,
    Other,
    Last,
}

pub(crate) fn named<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'static dyn Protocol>, D::Error> {
    crate::profile::one_of(deserializer, ALL, |protocol| protocol.name()).map(Some)
}

/// A model's name as one part of a path. Bedrock's may be an ARN, with colons and slashes.
fn path_segment(name: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(name, RESERVED).to_string()
}
