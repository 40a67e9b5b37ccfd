//! The values and files that a request carries.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use belay_ir::text;
use belay_runtime::{Attachment, Typed};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value as Json;
use utoipa::{IntoParams, ToSchema};

use crate::problem::{Outcome, Problem};

/// Any JSON, with every digit of its numbers.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Exact(#[serde(with = "belay_ir::exact_json")] pub(super) Json);

impl Exact {
    /// As the text of a tool's reply, which a string is already.
    pub(super) fn as_reply(&self) -> String {
        self.0.as_str().map_or_else(|| belay_ir::Value::from_tagged_json(&self.0).to_string(), str::to_owned)
    }
}

pub(super) fn no_arguments() -> Exact {
    Exact(Json::Object(Default::default()))
}

pub(super) type Fields = BTreeMap<String, Exact>;

/// For a field whose `null` is a value, and not its absence.
pub(super) fn even_null<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Exact>, D::Error> {
    Exact::deserialize(from).map(Some)
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Reading {
    /// Read each value that is a string as a person would type it, so that `"1,000"` can be a number.
    #[serde(default)]
    text: bool,
}

impl Reading {
    pub(super) fn value(&self, Exact(value): Exact) -> Typed {
        match value {
            Json::String(words) if self.text => Typed::Text(words),
            json => json.into(),
        }
    }

    pub(super) fn fields(&self, fields: Option<Fields>) -> Vec<(String, Typed)> {
        fields.into_iter().flatten().map(|(name, value)| (name, self.value(value))).collect()
    }
}

/// A PNG, JPEG, GIF or WebP image, or a PDF.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Upload {
    pub(super) name: String,
    /// In Base64.
    pub(super) data: String,
}

pub(super) fn size_of_uploads(uploads: &[Upload]) -> usize {
    uploads.iter().map(|upload| upload.data.len()).sum()
}

pub(super) fn read_uploads(uploads: Vec<Upload>) -> Outcome<Vec<Attachment>> {
    let mut attachments = Vec::new();
    for Upload { name, mut data } in uploads {
        let name = text::clip(&name, 200);
        // The `base64` command breaks its output into lines.
        data.retain(|c| !c.is_ascii_whitespace());
        let content = STANDARD.decode(data).map_err(|error| {
            Problem::invalid(format!("the `data` of the attachment `{name}` is not Base64: {error}"))
        })?;
        attachments.push(Attachment::read(name, content).map_err(|error| Problem::invalid(error.to_string()))?);
    }
    Ok(attachments)
}
