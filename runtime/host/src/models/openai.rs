//! The chat completions protocol.

use belay_engine::model::{Message, ModelReply, ModelRequest, Stop, ToolCall, Wants};
use serde_json::{Value as Json, json};

use super::provider::Provider;
use super::{Answered, Used, arguments_object, schema};
use crate::config::Profile;

pub(super) fn body(profile: &Profile, request: &ModelRequest) -> Json {
    let limit = if profile.provider == Provider::Openai { "max_completion_tokens" } else { "max_tokens" };
    let mut body =
        json!({ "model": profile.name, "messages": messages(profile, request), limit: profile.max_tokens() });
    match &request.wants {
        // No `tool_choice`: some servers lack it, and the engine copes with plain text anyway.
        Wants::Call { tools, .. } => {
            let function = |tool: &belay_engine::model::Tool| json!({ "name": tool.name, "description": tool.description, "parameters": schema::portable(&tool.parameters) });
            body["tools"] =
                tools.iter().map(|tool| json!({ "type": "function", "function": function(tool) })).collect();
        }
        Wants::Json(wanted) if profile.provider.takes_schemas() => {
            let portable = schema::portable(wanted);
            let strict = schema::strict(&portable, false);
            body["response_format"] = json!({ "type": "json_schema", "json_schema": { "name": "answer", "strict": strict.is_some(), "schema": strict.unwrap_or(portable) } });
        }
        Wants::Json(_) => body["response_format"] = json!({ "type": "json_object" }),
        Wants::Text | Wants::Nearest { .. } => {}
    }
    body
}

fn messages(profile: &Profile, request: &ModelRequest) -> Vec<Json> {
    let mut messages = vec![json!({ "role": "system", "content": request.system })];
    for message in request.messages.iter().map(|message| &**message) {
        match (message, messages.last_mut()) {
            // Some chat templates refuse two user messages in a row.
            (Message::User(text), Some(last)) if last["role"] == "user" => {
                last["content"] = format!("{}\n\n{text}", last["content"].as_str().unwrap_or_default()).into()
            }
            (Message::User(text), _) => messages.push(json!({ "role": "user", "content": text })),
            (Message::Attachments(_), _) => {}
            (Message::Assistant { text, reasoning, calls, .. }, _) => {
                let mut reply = json!({ "role": "assistant", "content": text });
                if !calls.is_empty() {
                    let function = |call: &ToolCall| json!({ "name": call.name, "arguments": arguments_object(&call.arguments).to_string() });
                    reply["tool_calls"] = calls
                        .iter()
                        .map(|(call, _)| json!({ "id": call.id, "type": "function", "function": function(call) }))
                        .collect();
                }
                if let Some(reasoning) =
                    reasoning.as_ref().filter(|_| profile.provider == Provider::Deepseek || !calls.is_empty())
                {
                    reply["reasoning_content"] = json!(reasoning);
                }
                messages.push(reply);
                messages.extend(calls.iter().map(
                    |(call, observation)| json!({ "role": "tool", "tool_call_id": call.id, "content": observation }),
                ));
            }
        }
    }
    messages
}

pub(super) fn reply(json: &Json) -> Option<Answered> {
    let choice = &json["choices"][0];
    let message = choice.get("message").filter(|message| message.is_object())?;
    let text = match &message["content"] {
        Json::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    };
    // Open-weight models put their reasoning in the text. It is not for the user.
    let answer = text
        .trim_start()
        .strip_prefix("<think>")
        .map_or(text.as_str(), |rest| rest.split_once("</think>").map_or("", |(_, answer)| answer.trim_start()));
    let call = |call: &Json| ToolCall {
        id: call["id"].as_str().unwrap_or_default().into(),
        name: call["function"]["name"].as_str().unwrap_or_default().into(),
        arguments: match &call["function"]["arguments"] {
            Json::String(written) => written.clone(),
            Json::Null => String::new(),
            other => other.to_string(),
        },
    };
    let stop = match choice["finish_reason"].as_str() {
        Some("length" | "insufficient_system_resource") => Stop::CutOff,
        Some("content_filter") => Stop::Refused,
        _ if message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty()) => Stop::Refused,
        _ => Stop::Complete,
    };
    let calls = message["tool_calls"].as_array().into_iter().flatten().map(call).collect();
    let reply = ModelReply {
        text: answer.into(),
        calls,
        reasoning: message["reasoning_content"].as_str().map(Into::into),
        stop,
        ..ModelReply::default()
    };
    let count = |name: &str| json["usage"][name].as_u64();
    let cached = json["usage"]["prompt_tokens_details"]["cached_tokens"].as_u64().or(count("prompt_cache_hit_tokens"));
    let counts =
        count("prompt_tokens").zip(count("completion_tokens")).or(count("total_tokens").map(|total| (total, 0)));
    Some(Answered(
        reply,
        counts.map(|(input, output)| Used { input, output, cached: cached.unwrap_or(0), written_to_cache: 0 }),
    ))
}
