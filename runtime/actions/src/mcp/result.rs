//! What a tool gives back: text, structured content, resources, links and images.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use belay_engine::log::ErrorKind;
use belay_engine::model::Attachment;
use belay_engine::{ActionError, Reply};
use mime::Mime;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde::de::IgnoredAny;
use serde_json::Value as Json;

use crate::content;
use crate::outcome::maybe_sent;

/// Every block leaves a line or more in the reply's text.
pub(crate) fn into_reply(result: CallToolResult, tool: &str) -> Result<Reply, ActionError> {
    let data = match result.structured_content {
        // The transport has quoted it.
        Some(Json::String(structured)) => Some(structured),
        _ => json_among(&result.content),
    };
    let failed = result.is_error == Some(true);
    let mut reply = Reply { data, status: failed.into(), failed, ..Reply::default() };
    let mut lines = Vec::new();
    for block in result.content {
        lines.push(read_block(block, tool, &mut reply.attachments)?);
    }
    reply.raw = lines.join("\n");
    Ok(reply)
}

/// A record or a list that comes as the only text, beside links or images whose lines would spoil it as JSON.
fn json_among(blocks: &[ContentBlock]) -> Option<String> {
    let texts = Vec::from_iter(blocks.iter().filter_map(ContentBlock::as_text));
    let [only] = texts[..] else { return None };
    let text = &only.text;
    let is_json = text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(text).is_ok();
    (blocks.len() > 1 && is_json).then(|| text.clone())
}

fn read_block(block: ContentBlock, tool: &str, attachments: &mut Vec<Attachment>) -> Result<String, ActionError> {
    let unknown = || Ok("[content of a kind that Belay cannot read]".into());
    match block {
        ContentBlock::Text(block) => Ok(block.text),
        ContentBlock::ResourceLink(link) => Ok(format!("[{}]({})", link.name, link.uri)),
        ContentBlock::Image(image) => read_bytes(tool, &image.mime_type, &image.data, attachments),
        ContentBlock::Audio(audio) => read_bytes(tool, &audio.mime_type, &audio.data, attachments),
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => Ok(text),
            ResourceContents::BlobResourceContents { uri, mime_type, blob, .. } => {
                read_bytes(&uri, &mime_type.unwrap_or_default(), &blob, attachments)
            }
            _ => unknown(),
        },
        _ => unknown(),
    }
}

fn read_bytes(
    name: &str,
    media_type: &str,
    encoded: &str,
    attachments: &mut Vec<Attachment>,
) -> Result<String, ActionError> {
    let bytes = BASE64
        .decode(encoded.replace(['\r', '\n'], ""))
        .map_err(|error| maybe_sent(ErrorKind::BadResult, format!("the content of `{name}` is not base64: {error}")))?;
    let media_type: Mime = media_type.parse().unwrap_or(mime::APPLICATION_OCTET_STREAM);
    let essence = media_type.essence_str();

    if let Some(attachment) = content::attachment(name, &media_type, &bytes) {
        let caption = content::caption(&attachment);
        attachments.push(attachment);
        Ok(caption)
    } else if media_type.type_() == mime::TEXT || essence.ends_with("json") || essence.ends_with("xml") {
        Ok(content::text(&bytes, Some(&media_type))?)
    } else {
        Ok(format!("[{name}: {essence}, {} bytes, which Belay cannot read]", bytes.len()))
    }
}
