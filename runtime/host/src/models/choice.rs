//! A decision as one schema-constrained JSON choice, for models that are poor at tool calls.

use belay_engine::model::{Message, ModelReply, ModelRequest, Stop, Tool, ToolCall, Wants};
use serde_json::{Value as Json, json};

use super::arguments_object;

/// In a conversation, the choice that stands for plain text.
const SAY: &str = "say_to_user";

pub(super) fn request(native: &ModelRequest) -> ModelRequest {
    let Wants::Call { tools, or_text } = &native.wants else { return native.clone() };
    let say = or_text.then(|| Tool {
        name: SAY.into(),
        description: "Answers the user.".into(),
        parameters: closed(json!({ "text": { "type": "string" } })),
    });
    let tools: Vec<&Tool> = tools.iter().chain(&say).collect();
    let mut messages = Vec::new();
    for message in native.messages.iter().map(|message| &**message) {
        match message {
            Message::Assistant { text, calls, .. } if calls.is_empty() && *or_text => {
                messages.push(written(SAY, json!({ "text": text })))
            }
            Message::Assistant { calls, .. } if !calls.is_empty() => {
                messages.extend(calls.iter().flat_map(|(call, result)| {
                    [
                        written(&call.name, arguments_object(&call.arguments)),
                        Message::User(format!("<result>{}</result>", result.replace("</", "<\\/"))),
                    ]
                }));
            }
            other => messages.push(other.clone()),
        }
    }
    let listed: Vec<String> = tools
        .iter()
        .map(|tool| {
            format!("- {}: {} Arguments: {}", tool.name, tool.description.replace('\n', " "), own_parameters(tool))
        })
        .collect();
    let form = r#"{"choice": {"action": NAME, "arguments": {..., "_reason": WHY, "_evidence": [FACT NAMES]}}}"#;
    messages.push(Message::User(format!(
        "<tools>\n{}\n</tools>\nReply with one json object, and nothing else: {form}",
        listed.join("\n")
    )));
    // Strict modes take `anyOf` only below the root.
    let options: Vec<Json> = tools
        .iter()
        .map(|tool| {
            closed(json!({ "action": { "type": "string", "enum": [tool.name] }, "arguments": tool.parameters }))
        })
        .collect();
    ModelRequest {
        system: native.system.clone(),
        messages: messages.into_iter().map(Into::into).collect(),
        wants: Wants::Json(closed(json!({ "choice": { "anyOf": options } }))),
    }
}

pub(super) fn reply(native: &ModelRequest, reply: ModelReply) -> ModelReply {
    if reply.stop != Stop::Complete || !reply.calls.is_empty() {
        return reply;
    }
    let json = belay_engine::read_json(&reply.text).unwrap_or_default();
    let choice = json.get("choice").unwrap_or(&json);
    let arguments = choice.get("arguments").or(choice.get("args"));
    match (choice["action"].as_str().or(choice["name"].as_str()), &native.wants) {
        (Some(SAY), Wants::Call { or_text: true, .. }) => {
            ModelReply { text: arguments.and_then(|args| args["text"].as_str()).unwrap_or_default().into(), ..reply }
        }
        (Some(name), _) => {
            let call = ToolCall {
                id: String::new(),
                name: name.into(),
                arguments: arguments.map(Json::to_string).unwrap_or_default(),
            };
            ModelReply { text: String::new(), calls: vec![call], ..reply }
        }
        (None, _) => ModelReply { stop: Stop::Unreadable, ..reply },
    }
}

fn closed(properties: Json) -> Json {
    let required: Vec<&String> = properties.as_object().into_iter().flat_map(|properties| properties.keys()).collect();
    json!({ "type": "object", "required": required, "properties": properties, "additionalProperties": false })
}

fn own_parameters(tool: &Tool) -> Json {
    let properties = tool.parameters["properties"].as_object().into_iter().flatten();
    properties
        .filter(|(name, _)| !matches!(name.as_str(), "_reason" | "_evidence"))
        .map(|(name, schema)| (name.clone(), schema.clone()))
        .collect()
}

fn written(action: &str, arguments: Json) -> Message {
    Message::Assistant {
        text: json!({ "choice": { "action": action, "arguments": arguments } }).to_string(),
        reasoning: None,
        opaque: None,
        calls: Vec::new(),
    }
}
