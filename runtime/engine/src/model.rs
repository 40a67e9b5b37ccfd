//! What the engine asks of a model and gets back, in no provider's terms.

use std::sync::Arc;

use belay_ir::time::Duration;
use belay_ir::{Name, Value};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

#[derive(Clone, Debug)]
pub struct ModelRequest {
    /// Stays the same from round to round, so that providers can cache it.
    pub system: String,
    /// Most are the same as in the last round, and are shared with it.
    pub messages: Vec<Arc<Message>>,
    pub wants: Wants,
}

#[derive(Clone, Debug)]
pub enum Wants {
    /// A call to one of these. `or_text`: words for the user will do as well.
    Call {
        tools: Vec<Tool>,
        or_text: bool,
    },
    /// One JSON object of this schema.
    Json(Json),
    Text,
    /// As JSON text, the documents that are nearest to the query: each one's position, with its nearness in thousandths.
    Nearest {
        /// Texts, each with how much it counts.
        query: Vec<(String, u32)>,
        /// Each is some passages.
        documents: Arc<[Vec<String>]>,
    },
}

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub parameters: Json,
}

#[derive(Clone, Debug)]
pub enum Message {
    User(String),
    /// Images and PDFs that came with the message or the results just before. They count as the user's turn.
    Attachments(Vec<Attachment>),
    /// A reply of the model, each of its calls with what came of it.
    Assistant {
        text: String,
        reasoning: Option<String>,
        /// Present only in a request to the profile that made it.
        opaque: Option<Opaque>,
        calls: Vec<(ToolCall, String)>,
    },
}

/// Items of a reply that only its provider can read, such as signed reasoning. No person is shown them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opaque {
    /// The profile that made them, and the only one that is given them back.
    pub profile: Name,
    pub items: Json,
}

/// An image or a PDF. A log holds only this reference, and the store holds the content once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// The SHA-256 of the content, in hexadecimal.
    pub id: String,
    pub media_type: String,
    pub name: String,
    pub bytes: u64,
    /// Present on the way in, until the host has stored it, and on the way out, once the host has fetched it.
    #[serde(skip)]
    pub content: Option<Arc<[u8]>>,
}

/// A file that cannot be attached.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum BadAttachment {
    #[error("{0:?} is larger than the attachment limit of {limit} MiB; shrink it or split it", limit = Attachment::MAX_BYTES >> 20)]
    TooLarge(String),
    #[error("{0:?} is not a PNG, JPEG, GIF or WebP image or a PDF; convert it to one, or give its text instead")]
    UnknownKind(String),
}

impl Attachment {
    pub const MAX_BYTES: usize = 8 << 20;

    /// Takes a file that came from outside. Its first bytes say what it is, since providers refuse a file whose
    /// declared type is wrong.
    pub fn read(name: impl Into<String>, content: Vec<u8>) -> Result<Self, BadAttachment> {
        if content.len() > Self::MAX_BYTES {
            return Err(BadAttachment::TooLarge(name.into()));
        }
        let media_type = match content.as_slice() {
            [0x89, b'P', b'N', b'G', ..] => "image/png",
            [0xff, 0xd8, 0xff, ..] => "image/jpeg",
            [b'G', b'I', b'F', b'8', ..] => "image/gif",
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
            [b'%', b'P', b'D', b'F', b'-', ..] => "application/pdf",
            _ => return Err(BadAttachment::UnknownKind(name.into())),
        };
        Ok(Self::new(name, media_type, content))
    }

    pub fn new(name: impl Into<String>, media_type: impl Into<String>, content: Vec<u8>) -> Self {
        Self {
            id: belay_ir::digest(&content),
            media_type: media_type.into(),
            name: name.into(),
            bytes: content.len() as u64,
            content: Some(content.into()),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelReply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// Some providers want it back with the calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opaque: Option<Opaque>,
    pub stop: Stop,
    /// The provider's own words for why the reply is not whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_detail: Option<String>,
    pub tokens: u64,
    /// The part of `tokens` that was sent.
    #[serde(skip_serializing_if = "is_default")]
    pub prompt_tokens: u64,
    /// It is the stored reply to the same request.
    #[serde(skip_serializing_if = "is_default")]
    pub cached: bool,
    /// A number, when the profile has prices.
    pub cost: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, which may not be JSON.
    pub arguments: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    #[default]
    Complete,
    CutOff,
    Refused,
    /// It should have been one JSON choice, and is not.
    Unreadable,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelError {
    pub message: String,
    pub transient: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<Duration>,
    /// The prompt is too long for the model's context.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overflow: bool,
    /// About how long it was, if the provider refused it for that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt_tokens: Option<u64>,
}

impl ModelError {
    pub fn new(message: impl Into<String>, transient: bool) -> Self {
        Self { message: message.into(), transient, ..Self::default() }
    }
}

/// About four ASCII characters to a token, and one for any other character.
pub fn estimate_tokens(text: &str) -> u64 {
    text.chars().map(|c| if c.is_ascii() { 1 } else { 4 }).sum::<u64>().div_ceil(4)
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
