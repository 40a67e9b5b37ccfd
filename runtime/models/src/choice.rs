//! A decision as one schema-constrained JSON choice, for models that are poor at tool calls.

use std::sync::Arc;

use belay_engine::model::{Message, ModelReply, ModelRequest, Stop, Tool, ToolCall, Wants};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::json;
use crate::prompt::result_as_text;

/// In a conversation, the choice that stands for plain text.
const SAY: &str = "say_to_user";
const FORM: &str = r#"{"choice": {"action": NAME, "arguments": {..., "_reason": WHY, "_evidence": [FACT NAMES]}}}"#;

#[derive(Deserialize)]
struct Chosen {
    #[serde(alias = "name")]
    action: String,
    #[serde(default, alias = "args")]
    arguments: Json,
}

/// The same request, with its tools as the options of a schema. `or_text` is as in [`Wants::Call`].
pub(crate) fn request(native: &ModelRequest, tools: &[Tool], or_text: bool) -> ModelRequest {
    let say = or_text.then(|| Tool {
        name: SAY.into(),
        description: "Answers the user.".into(),
        parameters: closed(json!({ "text": { "type": "string" } })),
    });
    let mut listed = String::new();
    let mut options = Vec::new();
    for tool in tools.iter().chain(&say) {
        let description = tool.description.replace('\n', " ");
        listed += &format!("- {}: {description} Arguments: {}\n", tool.name, json::write(&own_parameters(tool)));
        let action = json!({ "type": "string", "enum": [tool.name] });
        options.push(closed(json!({ "action": action, "arguments": tool.parameters })));
    }
    let mut messages = history(native, or_text);
    let instruction = format!("<tools>\n{listed}</tools>\nReply with one json object, and nothing else: {FORM}");
    messages.push(Message::User(instruction).into());
    // Strict modes take `anyOf` only below the root.
    let schema = closed(json!({ "choice": { "anyOf": options } }));
    ModelRequest { system: native.system.clone(), messages, wants: Wants::Json(schema) }
}

/// Earlier replies are shown in the form that is asked for.
fn history(native: &ModelRequest, or_text: bool) -> Vec<Arc<Message>> {
    let mut messages = Vec::new();
    for message in &native.messages {
        match &**message {
            Message::Assistant { calls, .. } if !calls.is_empty() => {
                for (call, result) in calls {
                    messages.push(written(&call.name, json::arguments_object(&call.arguments)));
                    messages.push(Message::User(result_as_text(result)).into());
                }
            }
            Message::Assistant { text, .. } if or_text => messages.push(written(SAY, json!({ "text": text }))),
            _ => messages.push(message.clone()),
        }
    }
    messages
}

/// The reply as it would have been with native tools.
pub(crate) fn reply(reply: ModelReply, or_text: bool) -> ModelReply {
    // Earlier replies go back rewritten, so nothing that was signed would fit them.
    let reply = ModelReply { opaque: None, ..reply };
    if reply.stop != Stop::Complete || !reply.calls.is_empty() {
        return reply;
    }
    let written = json::parse_leniently(&reply.text).unwrap_or_default();
    let Ok(chosen) = Chosen::deserialize(written.get("choice").unwrap_or(&written)) else {
        return ModelReply { stop: Stop::Unreadable, ..reply };
    };
    if or_text && chosen.action == SAY {
        return ModelReply { text: chosen.arguments["text"].as_str().unwrap_or_default().into(), ..reply };
    }
    let call = ToolCall { id: String::new(), name: chosen.action, arguments: json::arguments_text(&chosen.arguments) };
    ModelReply { text: String::new(), calls: vec![call], ..reply }
}

fn closed(properties: Json) -> Json {
    let required: Vec<&String> = properties.as_object().into_iter().flat_map(|properties| properties.keys()).collect();
    json!({ "type": "object", "required": required, "properties": properties, "additionalProperties": false })
}

fn own_parameters(tool: &Tool) -> Json {
    let mut properties = tool.parameters["properties"].as_object().cloned().unwrap_or_default();
    properties.remove("_reason");
    properties.remove("_evidence");
    properties.into()
}

fn written(action: &str, arguments: Json) -> Arc<Message> {
    let text = json::write(&json!({ "choice": { "action": action, "arguments": arguments } }));
    Message::Assistant { text, reasoning: None, opaque: None, calls: Vec::new() }.into()
}
