//! Anthropic's messages protocol.

use belay_engine::model::{Message, ModelReply, ModelRequest, Stop, ToolCall, Wants};
use serde_json::{Value as Json, json};

use super::{Answered, Used, arguments_object, schema};
use crate::config::Profile;

pub(super) fn body(profile: &Profile, request: &ModelRequest) -> Json {
    let mut body = json!({ "model": profile.name, "max_tokens": profile.max_tokens(), "system": request.system, "messages": messages(request) });
    match &request.wants {
        Wants::Call { tools, .. } => {
            body["tools"] = tools.iter().map(|tool| json!({ "name": tool.name, "description": tool.description, "input_schema": tool.parameters })).collect();
        }
        // A schema that cannot be closed is left to the prompt.
        Wants::Json(wanted) => schema::strict(wanted, true).into_iter().for_each(|strict| {
            body["output_config"] = json!({ "format": { "type": "json_schema", "schema": strict } })
        }),
        Wants::Text | Wants::Nearest { .. } => {}
    }
    body
}

fn messages(request: &ModelRequest) -> Vec<Json> {
    let mut turns: Vec<(&str, Vec<Json>)> = Vec::new();
    let mut add = |role, block: Json| match turns.last_mut() {
        Some((last, blocks)) if *last == role => blocks.push(block),
        _ => turns.push((role, vec![block])),
    };
    // A text block may not be empty.
    let words = |text: &str| (!text.trim().is_empty()).then(|| json!({ "type": "text", "text": text }));
    for message in request.messages.iter().map(|message| &**message) {
        match message {
            Message::Attachments(_) => {}
            Message::User(text) => {
                add("user", words(text).unwrap_or_else(|| json!({ "type": "text", "text": "(empty)" })))
            }
            Message::Assistant { text, calls, .. } => {
                let uses = calls.iter().map(|(call, _)| json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": arguments_object(&call.arguments) }));
                words(text).into_iter().chain(uses).for_each(|block| add("assistant", block));
                calls.iter().for_each(|(call, observation)| {
                    add("user", json!({ "type": "tool_result", "tool_use_id": call.id, "content": observation }))
                });
            }
        }
    }
    // Anthropic caches up to a mark. The last block changes every round, so the mark goes on the one before.
    let settled = turns.iter_mut().flat_map(|(_, blocks)| blocks).nth_back(1);
    if let (Some(block), Wants::Call { .. }) = (settled, &request.wants) {
        block["cache_control"] = json!({ "type": "ephemeral" });
    }
    turns.into_iter().map(|(role, content)| json!({ "role": role, "content": content })).collect()
}

pub(super) fn reply(json: &Json) -> Option<Answered> {
    let blocks = |kind: &'static str| {
        json["content"].as_array().map(|blocks| blocks.iter().filter(move |block| block["type"] == kind))
    };
    let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
    let calls = blocks("tool_use")?
        .map(|block| ToolCall {
            id: text(&block["id"]),
            name: text(&block["name"]),
            arguments: block["input"].to_string(),
        })
        .collect();
    let stop = match json["stop_reason"].as_str() {
        Some("max_tokens" | "model_context_window_exceeded") => Stop::CutOff,
        Some("refusal") => Stop::Refused,
        _ => Stop::Complete,
    };
    let count = |name: &str| json["usage"][name].as_u64();
    // `input_tokens` leaves out what was cached.
    let [written_to_cache, cached] =
        ["cache_creation_input_tokens", "cache_read_input_tokens"].map(|name| count(name).unwrap_or(0));
    let input = count("input_tokens").map(|input| input.saturating_add(cached).saturating_add(written_to_cache));
    let usage =
        input.zip(count("output_tokens")).map(|(input, output)| Used { input, cached, written_to_cache, output });
    Some(Answered(
        ModelReply {
            text: blocks("text")?.map(|block| text(&block["text"])).collect(),
            calls,
            stop,
            ..ModelReply::default()
        },
        usage,
    ))
}
