//! The parts of each message that the server reads.
//!
//! The protocol's own types refuse a whole message for a missing field that is of no use here, or for a URI with a
//! space or a Chinese name left unescaped, and some editors send both.

use lsp_types::{Position, Range, ReferenceContext, TextDocumentContentChangeEvent};
use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Located {
    pub(super) uri: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Initialize {
    pub(super) root_uri: Option<String>,
    pub(super) workspace_folders: Option<Vec<Located>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct OnDocument {
    pub(super) text_document: Located,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Open {
    pub(super) text_document: Opened,
}

#[derive(Deserialize)]
pub(super) struct Opened {
    pub(super) uri: String,
    pub(super) text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Change {
    pub(super) text_document: Located,
    pub(super) content_changes: Vec<TextDocumentContentChangeEvent>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AtCursor {
    pub(super) text_document: Located,
    pub(super) position: Position,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct InRange {
    pub(super) text_document: Located,
    pub(super) range: Range,
}

#[derive(Deserialize)]
pub(super) struct References {
    #[serde(flatten)]
    pub(super) at: AtCursor,
    pub(super) context: Option<ReferenceContext>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Rename {
    #[serde(flatten)]
    pub(super) at: AtCursor,
    pub(super) new_name: String,
}

#[derive(Deserialize)]
pub(super) struct Search {
    #[serde(default)]
    pub(super) query: String,
}
