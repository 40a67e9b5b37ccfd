//! Carries numbers of any length past rmcp, which would hold them as floats.

use std::borrow::Cow;

use belay_ir::Value;
use rmcp::model::ClientJsonRpcMessage;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};

/// One line of JSON, in which the [tagged](Value::to_tagged_json) numbers of a call's arguments are numbers again.
pub(super) fn write(message: &ClientJsonRpcMessage) -> String {
    Value::from_tagged_json(&json!(message)).to_string()
}

/// The same message with its `structuredContent` as a string of JSON text, which rmcp leaves as it is.
pub(super) fn quote_structured_content(message: &str) -> Cow<'_, str> {
    #[derive(Deserialize)]
    struct Response<'a> {
        #[serde(borrow)]
        result: ToolResult<'a>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct ToolResult<'a> {
        #[serde(borrow)]
        structured_content: &'a RawValue,
    }

    let content = match serde_json::from_str::<Response>(message) {
        Ok(response) if response.result.structured_content.get() != "null" => response.result.structured_content.get(),
        _ => return message.into(),
    };
    // It was borrowed from the message, so their addresses give its place.
    let start = content.as_ptr().addr() - message.as_ptr().addr();
    format!("{}{}{}", &message[..start], Json::from(content), &message[start + content.len()..]).into()
}
