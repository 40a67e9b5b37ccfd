//! A request made ready for one profile, so that a protocol has only to write it down.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use belay_engine::model::{Attachment, Message, ModelRequest, Opaque, Tool, ToolCall, Wants, estimate_tokens};
use belay_ir::text;
use serde_json::{Value as Json, json};

use crate::providers::Quirks;
use crate::reply::{Maker, Piece};
use crate::{Host, Profile, json};

/// Providers refuse a request of much more than this, so older attachments give way to newer ones.
const MAX_ATTACHED_BYTES: u64 = 14 << 20;
const MAX_ATTACHMENTS: usize = 20;
/// About what a full-size image costs. Only the provider can count it exactly.
const TOKENS_PER_ATTACHMENT: u64 = 1500;

pub(crate) struct Prompt<'a> {
    pub(crate) profile: &'a Profile,
    pub(crate) quirks: Quirks,
    pub(crate) system: &'a str,
    pub(crate) turns: Vec<Turn>,
    /// Empty unless a call is wanted.
    pub(crate) tools: &'a [Tool],
    /// Of the one JSON object that is wanted.
    pub(crate) schema: Option<&'a Json>,
    pub(crate) max_tokens: u32,
    pub(crate) streams: bool,
}

/// No two of the same kind follow each other but the assistant's, and none is empty.
pub(crate) enum Turn {
    User(Vec<Said>),
    Assistant(Vec<Piece>),
    /// Each call of the turn before, with what came of it.
    Results(Vec<(ToolCall, String)>),
}

pub(crate) enum Said {
    Text(String),
    Image(File),
    Pdf(File),
}

pub(crate) struct File {
    pub(crate) name: String,
    pub(crate) media_type: String,
    pub(crate) base64: String,
}

impl File {
    pub(crate) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64)
    }
}

/// How a request is to be sent.
pub(crate) struct Manner<'a> {
    /// Whose opaque parts go back, if anyone's.
    pub(crate) maker: Option<Maker<'a>>,
    pub(crate) max_tokens: u32,
    pub(crate) streams: bool,
}

impl<'a> Prompt<'a> {
    pub(crate) fn new(profile: &'a Profile, request: &'a ModelRequest, manner: Manner, host: &dyn Host) -> Self {
        let (tools, schema): (&[Tool], _) = match &request.wants {
            Wants::Call { tools, .. } => (tools, None),
            Wants::Json(schema) => (&[], Some(schema)),
            Wants::Text | Wants::Nearest { .. } => (&[], None),
        };
        let mut prompt = Self {
            profile,
            quirks: profile.quirks(),
            system: &request.system,
            turns: Vec::new(),
            tools,
            schema,
            max_tokens: manner.max_tokens,
            streams: manner.streams,
        };
        let mut fitting = fitting_attachments(request).into_iter();
        for message in &request.messages {
            match &**message {
                Message::User(text) => prompt.say(if text.trim().is_empty() { "(empty)" } else { text }),
                Message::Attachments(attachments) => {
                    for (attachment, fits) in attachments.iter().zip(&mut fitting) {
                        prompt.attach(attachment, fits, host);
                    }
                }
                Message::Assistant { text, opaque, calls, .. } => {
                    prompt.replied(text, calls, manner.maker.zip(opaque.as_ref()));
                }
            }
        }
        prompt
    }

    /// Some chat templates refuse two user messages in a row, so they are joined.
    fn user_turn(&mut self, said: Said) {
        if self.quirks.no_user_after_results && matches!(self.turns.last(), Some(Turn::Results(_))) {
            self.turns.push(Turn::Assistant(vec![Piece::text("OK")]));
        }
        match self.turns.last_mut() {
            Some(Turn::User(parts)) => parts.push(said),
            _ => self.turns.push(Turn::User(vec![said])),
        }
    }

    fn say(&mut self, text: &str) {
        self.user_turn(Said::Text(text.into()));
    }

    /// The model is told of an attachment that it cannot be shown.
    fn attach(&mut self, attachment: &Attachment, fits: bool, host: &dyn Host) {
        let name = text::clip(&attachment.name, 100);
        let label = format!("Attached file {}", json!(name));
        let as_said = match attachment.media_type.as_str() {
            "application/pdf" => Said::Pdf,
            "image/png" | "image/jpeg" | "image/gif" | "image/webp" => Said::Image,
            _ => return self.say(&format!("{label} is neither an image nor a PDF, and cannot be shown.")),
        };
        if !fits {
            return self.say(&format!("{label} is left out, to make room for later ones."));
        }
        let base64 = match &attachment.content {
            Some(content) => Some(BASE64_STANDARD.encode(content)),
            None => host.content(attachment).map(|content| BASE64_STANDARD.encode(content)),
        };
        let Some(base64) = base64 else { return self.say(&format!("{label} is no longer stored.")) };
        self.say(&format!("{label}:"));
        self.user_turn(as_said(File { name, media_type: attachment.media_type.clone(), base64 }));
    }

    fn replied(&mut self, text: &str, answered: &[(ToolCall, String)], opaque: Option<(Maker, &Opaque)>) {
        if self.tools.is_empty() && !answered.is_empty() {
            return self.retell(text, answered);
        }
        if text.trim().is_empty() && answered.is_empty() {
            return;
        }
        let calls: Vec<ToolCall> = answered.iter().map(|(call, _)| call.clone()).collect();
        let restored = opaque.and_then(|(maker, opaque)| maker.restore(opaque, text, &calls));
        let pieces = restored.unwrap_or_else(|| {
            let calls = calls.into_iter().map(|call| Piece::Call { call, mark: Json::Null });
            [Piece::text(text)].into_iter().chain(calls).collect()
        });
        self.turns.push(Turn::Assistant(pieces));
        if !answered.is_empty() {
            self.turns.push(Turn::Results(answered.to_vec()));
        }
    }

    /// Providers refuse calls in the history of a request that offers no tools, so they are told as text.
    fn retell(&mut self, text: &str, answered: &[(ToolCall, String)]) {
        let mut told = text.to_owned();
        for (call, _) in answered {
            told +=
                &format!("\nI called {} with {}.", call.name, json::write(&json::arguments_object(&call.arguments)));
        }
        self.turns.push(Turn::Assistant(vec![Piece::text(told.trim())]));
        for (_, result) in answered {
            self.say(&result_as_text(result));
        }
    }

    /// About how many tokens `body`, which was written from this prompt, will count as.
    pub(crate) fn estimate_tokens(&self, body: &str) -> u64 {
        let mut tokens = estimate_tokens(body);
        for turn in &self.turns {
            let Turn::User(parts) = turn else { continue };
            for part in parts {
                if let Said::Image(file) | Said::Pdf(file) = part {
                    tokens = tokens.saturating_sub(file.base64.len() as u64 / 4) + TOKENS_PER_ATTACHMENT;
                }
            }
        }
        tokens
    }
}

/// A result for a user's turn, marked so that it cannot pass for the user's words.
pub(crate) fn result_as_text(result: &str) -> String {
    format!("<result>{}</result>", result.replace("</", "<\\/"))
}

/// A user's turn as one text, if it holds nothing else.
pub(crate) fn only_text(parts: &[Said]) -> Option<String> {
    let mut texts = Vec::new();
    for part in parts {
        let Said::Text(text) = part else { return None };
        texts.push(text.as_str());
    }
    Some(texts.join("\n\n"))
}

/// For each attachment of a request, whether there is room for it beside the later ones.
fn fitting_attachments(request: &ModelRequest) -> Vec<bool> {
    let mut fitting = Vec::new();
    let mut bytes = 0_u64;
    for message in request.messages.iter().rev() {
        let Message::Attachments(attachments) = &**message else { continue };
        for attachment in attachments.iter().rev() {
            bytes = bytes.saturating_add(attachment.bytes);
            fitting.push(bytes <= MAX_ATTACHED_BYTES && fitting.len() < MAX_ATTACHMENTS);
        }
    }
    fitting.reverse();
    fitting
}
