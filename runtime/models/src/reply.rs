//! A reply in no vendor's terms, and how its opaque parts are kept and put back.

use std::borrow::Cow;

use belay_engine::Secrets;
use belay_engine::model::{Opaque, ToolCall, estimate_tokens};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

#[derive(Clone, Debug, Default)]
pub(crate) struct Reply {
    pub(crate) pieces: Vec<Piece>,
    pub(crate) ending: Ending,
    /// `None` if the provider did not say.
    pub(crate) usage: Option<Usage>,
}

/// A part of a reply. A `mark` is whatever the provider attached to the part and wants back on it, or null.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Piece {
    Text {
        text: String,
        mark: Json,
    },
    Call {
        call: ToolCall,
        mark: Json,
    },
    /// In the protocol's own form.
    Reasoning(Json),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Ending {
    #[default]
    Whole,
    /// It reached the limit on a reply.
    Length,
    Refused(String),
    Unusable(String),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    /// With the tokens that were read from the provider's cache or written to it.
    pub(crate) input: u64,
    pub(crate) cache_read: u64,
    pub(crate) cache_write: u64,
    /// With thinking.
    pub(crate) output: u64,
}

impl Ending {
    /// For a stop reason that is not known to mean a whole reply.
    pub(crate) fn other(reason: &str) -> Self {
        Self::Unusable(format!("the reply ended with the stop reason `{}`", belay_ir::text::clip(reason, 60)))
    }
}

impl Piece {
    pub(crate) fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into(), mark: Json::Null }
    }

    pub(crate) fn call(id: String, name: String, arguments: String) -> Self {
        Self::Call { call: ToolCall { id, name, arguments }, mark: Json::Null }
    }

    pub(crate) fn marked(mut self, with: Json) -> Self {
        if let Self::Text { mark, .. } | Self::Call { mark, .. } = &mut self {
            *mark = with;
        }
        self
    }

    /// Whether it holds something that only its provider can read.
    pub(crate) fn is_opaque(&self) -> bool {
        !matches!(self, Self::Text { mark: Json::Null, .. } | Self::Call { mark: Json::Null, .. })
    }

    fn written(&self) -> Cow<'_, str> {
        match self {
            Self::Text { text, .. } => text.into(),
            Self::Call { call, .. } => call.arguments.as_str().into(),
            Self::Reasoning(item) => item.to_string().into(),
        }
    }
}

impl Reply {
    pub(crate) fn text(&self) -> String {
        let mut whole = String::new();
        for piece in &self.pieces {
            if let Piece::Text { text, .. } = piece {
                whole.push_str(text);
            }
        }
        whole
    }

    /// Puts `text` in the place of all its text.
    pub(crate) fn set_text(&mut self, mut replacement: String) {
        for piece in &mut self.pieces {
            if let Piece::Text { text, .. } = piece {
                *text = std::mem::take(&mut replacement);
            }
        }
    }

    pub(crate) fn calls(&self) -> Vec<ToolCall> {
        let mut calls = Vec::new();
        for piece in &self.pieces {
            if let Piece::Call { call, .. } = piece {
                calls.push(call.clone());
            }
        }
        calls
    }

    /// It held a call that cannot be read. The rest of it is not acted on without that call.
    pub(crate) fn malformed_call(&mut self) {
        if self.ending == Ending::Whole {
            self.ending = Ending::Unusable("it held a malformed tool call".into());
        }
    }

    pub(crate) fn blank(&mut self, secrets: &Secrets) {
        // A secret may lie across two pieces.
        let mut text = self.text();
        if secrets.blank(&mut text) {
            self.set_text(text);
        }
        for piece in &mut self.pieces {
            match piece {
                Piece::Text { .. } => {}
                Piece::Call { call, .. } => {
                    secrets.blank(&mut call.name);
                    secrets.blank(&mut call.arguments);
                }
                Piece::Reasoning(item) => secrets.blank_json(item),
            }
        }
        if let Ending::Refused(detail) | Ending::Unusable(detail) = &mut self.ending {
            secrets.blank(detail);
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.pieces.iter().map(|piece| piece.written().len()).sum()
    }

    pub(crate) fn estimate_tokens(&self) -> u64 {
        self.pieces.iter().map(|piece| estimate_tokens(&piece.written())).sum()
    }
}

/// Who made a reply. Its opaque parts go back only when all three are the same, since a profile can be edited while a
/// run waits.
#[derive(Clone, Copy)]
pub(crate) struct Maker<'a> {
    pub(crate) profile: &'a str,
    pub(crate) model: &'a str,
    pub(crate) protocol: &'a str,
}

/// What a log keeps in [`Opaque::items`]. It repeats no text and no call: the engine has the say over those.
#[derive(Serialize, Deserialize)]
struct Layout {
    model: String,
    protocol: String,
    slots: Vec<Slot>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Slot {
    Text { bytes: usize, mark: Json },
    Call { mark: Json },
    Reasoning(Json),
}

impl Maker<'_> {
    /// `None` if the reply has nothing that its provider wants back.
    pub(crate) fn keep(self, pieces: &[Piece]) -> Option<Opaque> {
        if !pieces.iter().any(Piece::is_opaque) {
            return None;
        }
        let mut slots = Vec::new();
        for piece in pieces.iter().cloned() {
            slots.push(match piece {
                Piece::Text { text, mark } => Slot::Text { bytes: text.len(), mark },
                Piece::Call { mark, .. } => Slot::Call { mark },
                Piece::Reasoning(item) => Slot::Reasoning(item),
            });
        }
        let layout = Layout { model: self.model.into(), protocol: self.protocol.into(), slots };
        Some(Opaque { profile: self.profile.into(), items: json!(layout) })
    }

    /// The pieces of an earlier reply in their first order, or `None` if it is another's or has since lost a call.
    pub(crate) fn restore(self, opaque: &Opaque, text: &str, calls: &[ToolCall]) -> Option<Vec<Piece>> {
        let layout = Layout::deserialize(&opaque.items).ok()?;
        if &*opaque.profile != self.profile || layout.model != self.model || layout.protocol != self.protocol {
            return None;
        }
        let bytes_of = |slot: &Slot| if let Slot::Text { bytes, .. } = slot { *bytes } else { 0 };
        // If the engine has shortened or masked the text, all of it goes in the first slot.
        let is_unchanged = layout.slots.iter().map(bytes_of).fold(0, usize::saturating_add) == text.len();
        let mut pieces = Vec::new();
        let mut calls = calls.iter().cloned();
        let mut rest = text;
        for slot in layout.slots {
            pieces.push(match slot {
                Slot::Text { bytes, mark } => {
                    let (text, after) = rest.split_at_checked(if is_unchanged { bytes } else { rest.len() })?;
                    rest = after;
                    Piece::Text { text: text.into(), mark }
                }
                Slot::Call { mark } => Piece::Call { call: calls.next()?, mark },
                Slot::Reasoning(item) => Piece::Reasoning(item),
            });
        }
        (rest.is_empty() && calls.next().is_none()).then_some(pieces)
    }
}
