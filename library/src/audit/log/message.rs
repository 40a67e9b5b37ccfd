//! One message, in whichever shape. Most shapes are a role with content, and differ only in their kinds of part.

use belay_models::wire::{anthropic, bedrock, find_call};
use serde::Deserialize;
use serde_json::Value as Json;

use super::parts::{Call, Part, Reply, fields, first_id, first_of, holds_call, letters, list, text_of, unknown_part};
use super::{Problem, gemini, langchain, responses, vercel};
use crate::gate::ToolResult;
use crate::json::{json_text, parse_json};

/// The fields of a message that are read here.
const FIELDS: &[&str] =
    &["role", "from", "content", "parts", "value", "tool_calls", "toolCalls", "function_call", "toolInvocations"];
/// What a model's message may have in place of content.
const BARE_FIELDS: &[&str] = &["id", "name", "type", "status", "refusal", "audio", "reasoning", "reasoning_content"];
/// Kinds of part that are neither a call, a result nor words of the user's.
const INERT_PARTS: &[&str] = &[
    // OpenAI and compatible servers.
    "refusal",
    "image_url",
    "input_audio",
    "input_image",
    "input_file",
    "file",
    "video_url",
    "audio_url",
    // Anthropic.
    "search_result",
    "container_upload",
    "compaction",
    "fallback",
    "mcp_tool_listing",
    "tool_addition",
    "tool_removal",
    "image",
    "document",
    "thinking",
    "redacted_thinking",
    // LangChain, OpenTelemetry and the Vercel AI SDK.
    "reasoning",
    "reasoning_content",
    "redacted-reasoning",
    "reasoning-file",
    "audio",
    "video",
    "media",
    "text-plain",
    "blob",
    "uri",
    "citation",
    "cache_point",
];
const INERT_BEDROCK_BLOCKS: &[&str] =
    &["video", "audio", "guardContent", "citationsContent", "searchResult", "toolAddition", "toolRemoval"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    System,
    User,
    Assistant,
    /// Its text is a call, as JSON.
    Call,
    Tool,
}

impl Role {
    fn named(name: &str) -> Result<Self, Problem> {
        Ok(match letters(name).as_str() {
            "system" | "developer" => Self::System,
            "user" | "human" | "customer" => Self::User,
            "assistant" | "ai" | "model" | "gpt" | "chatgpt" | "agent" | "bot" => Self::Assistant,
            "toolcall" | "functioncall" => Self::Call,
            "tool" | "function" | "observation" | "ipython" | "toolresponse" | "functionresponse" => Self::Tool,
            _ => return Err(Problem::UnknownRole(name.into())),
        })
    }
}

/// Its calls and results, in order. The only text that is left is the user's.
pub(super) fn read(message: &Json) -> Result<Vec<Part>, Problem> {
    if let Some(name) = first_of(message, &["role", "from"]).and_then(Json::as_str) {
        return read_as(Role::named(name)?, message, Vec::new());
    }
    if message["parts"].is_array() {
        // Gemini takes content without a role as the user's.
        return read_as(Role::User, message, Vec::new());
    }
    if let Some(parts) = langchain::read(message)? {
        return Ok(parts);
    }
    match message["type"] {
        Json::String(_) => responses::read(message),
        _ => Err(Problem::NoMessage),
    }
}

/// `copies` are calls that the message may also have in its usual fields.
pub(super) fn read_as(role: Role, message: &Json, copies: Vec<Call>) -> Result<Vec<Part>, Problem> {
    let mut parts = match role {
        Role::Tool => tool_parts(message)?,
        _ => content_parts(message)?,
    };
    add_listed_calls(message, copies, &mut parts)?;
    if !parts.iter().any(|part| matches!(part, Part::Call(_))) {
        if role != Role::Tool {
            refuse_unknown_calls(message)?;
        }
        if role == Role::Assistant {
            refuse_unknown_content(message)?;
        }
        parts = read_texts(role, parts)?;
    }
    // Anthropic and Bedrock send results as the user, with notes that no person wrote.
    let is_from_person = role == Role::User && parts.iter().all(|part| matches!(part, Part::Text(_)));
    parts.retain(|part| is_from_person || !matches!(part, Part::Text(_)));
    Ok(parts)
}

fn content_parts(message: &Json) -> Result<Vec<Part>, Problem> {
    let mut parts = Vec::new();
    for key in ["content", "value", "parts"] {
        match &message[key] {
            Json::Null => {}
            Json::Array(items) => {
                for item in items {
                    parts.extend(read_part(item)?);
                }
            }
            one => parts.extend(read_part(one)?),
        }
    }
    Ok(parts)
}

/// A tool's message is one result as a whole, unless its parts are results themselves.
fn tool_parts(message: &Json) -> Result<Vec<Part>, Problem> {
    let content = first_of(message, &["content", "value", "parts"]).unwrap_or(&Json::Null);
    let id = first_id(message, &["tool_call_id", "toolCallId"]);
    let is_result = |item: &Json| matches!(read_part(item), Ok(Some(Part::Reply(_)))) || vercel::is_approval(item);
    if content.as_array().is_some_and(|items| items.iter().any(is_result)) {
        return content_parts(message);
    }
    if let Some(text) = content.as_str().filter(|text| text.trim_start().starts_with("<tool_response>")) {
        return Ok(replies_in_text(text));
    }
    let is_error = message["is_error"] == true || message["status"] == "error";
    let name = message["name"].as_str().map(String::from);
    Ok(vec![Part::Reply(Reply { name, ..Reply::new(id, content, is_error) })])
}

/// Adds the calls that stand beside the content. One that is there twice, in two forms, counts once.
fn add_listed_calls(message: &Json, copies: Vec<Call>, parts: &mut Vec<Part>) -> Result<(), Problem> {
    let read_list = |key| list(message, key)?.iter().map(Call::read).collect::<Result<Vec<_>, _>>();
    let legacy = first_of(message, &["function_call"]).map(Call::read).transpose()?;
    let invocations = list(message, "toolInvocations")?.iter().map(vercel::invocation).collect::<Result<_, _>>()?;

    // The framework's own list comes first, since it is what the framework ran.
    let listed = read_list("tool_calls")?;
    if !listed.is_empty() {
        parts.retain(|part| !matches!(part, Part::Call(call) if listed.iter().any(|own| own.is_same_as(call))));
        parts.extend(listed.into_iter().map(Part::Call));
    }
    for mut calls in [read_list("toolCalls")?, Vec::from_iter(legacy), invocations, copies] {
        calls.retain(|call| !parts.iter().any(|part| matches!(part, Part::Call(known) if known.is_same_as(call))));
        parts.extend(calls.into_iter().map(Part::Call));
    }
    Ok(())
}

/// Messages carry all sorts of metadata. In one that seems to make no call, none of it may look like a call.
pub(super) fn refuse_unknown_calls(message: &Json) -> Result<(), Problem> {
    for (key, value) in fields(message).filter(|(key, _)| !FIELDS.contains(&key.as_str())) {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        if holds_call(key, value) || items.iter().any(|item| looks_like_call(key, item)) {
            return Err(Problem::UnknownField(key.clone()));
        }
    }
    Ok(())
}

/// A model's message that has no content under any known key has it under another.
fn refuse_unknown_content(message: &Json) -> Result<(), Problem> {
    if ["content", "parts", "value"].iter().any(|key| message.get(key).is_some()) {
        return Ok(());
    }
    for (key, value) in fields(message) {
        let is_known = FIELDS.contains(&key.as_str()) || BARE_FIELDS.contains(&key.as_str());
        if !is_known && (value.is_string() || value.as_array().is_some_and(|items| !items.is_empty())) {
            return Err(Problem::UnknownField(key.clone()));
        }
    }
    Ok(())
}

fn looks_like_call(key: &str, value: &Json) -> bool {
    let key = letters(key);
    let is_named_so = ["toolcall", "functioncall", "tooluse"].iter().any(|word| key.contains(word));
    let has_arguments = first_of(value, &["arguments", "args", "kwargs", "input", "tool_input"]).is_some();
    match value {
        Json::Object(fields) if is_named_so => !fields.is_empty(),
        Json::String(text) if is_named_so => text.trim_start().starts_with(['{', '[']) && text.len() > 2,
        _ => has_arguments && first_of(value, &["name", "tool", "toolName", "tool_name", "action"]).is_some(),
    }
}

/// `None` for a part that has no bearing on an audit.
fn read_part(part: &Json) -> Result<Option<Part>, Problem> {
    if let Json::String(text) = part {
        return Ok(Some(Part::Text(text.clone())));
    }
    let Some(kind) = part["type"].as_str() else { return untyped_part(part) };
    Ok(Some(match kind {
        "text" | "input_text" | "output_text" => {
            Part::Text(first_of(part, &["text", "content", "value"]).map(text_of).unwrap_or_default())
        }
        "tool_use" | "tool_result" => anthropic_block(part)?,
        // LLaMA-Factory keeps the call as text.
        "tool_call" if part["value"].is_string() => Part::Call(call_in_text(&text_of(&part["value"]))?),
        "tool_call" | "tool_call_chunk" | "invalid_tool_call" | "server_tool_call" | "server_tool_use"
        | "mcp_tool_use" => Part::Call(Call::read(part)?),
        "tool_call_response" | "server_tool_call_response" => {
            let content = first_of(part, &["response", "result", "server_tool_call_response"]).unwrap_or(&Json::Null);
            Part::Reply(Reply::new(first_id(part, &["id"]), content, false))
        }
        // LangChain's wrapper for a provider's own part.
        "non_standard" => return read_part(&part["value"]),
        _ if kind.ends_with("_tool_result") => Part::Reply(block_result(part)),
        _ if INERT_PARTS.contains(&kind) => return Ok(None),
        _ if vercel::is_part(kind) => return vercel::read_part(kind, part),
        // LangChain keeps the items of Responses among a message's parts.
        _ => return Ok(responses::read(part)?.into_iter().next()),
    }))
}

fn anthropic_block(part: &Json) -> Result<Part, Problem> {
    Ok(match anthropic::Block::deserialize(part) {
        Ok(anthropic::Block::ToolUse { id, name, input, .. }) if !input.is_null() => {
            Part::Call(Call::new(Some(id), &name, input)?)
        }
        // Logs that were converted or trimmed often lack what the protocol requires.
        _ if part["type"] == "tool_use" => Part::Call(Call::read(part)?),
        _ => Part::Reply(block_result(part)),
    })
}

fn block_result(part: &Json) -> Reply {
    let content = first_of(part, &["content", "output"]).unwrap_or(&Json::Null);
    let is_error = part["is_error"] == true || part["status"] == "error";
    Reply::new(first_id(part, &["tool_use_id", "tool_call_id"]), content, is_error)
}

/// Bedrock and Gemini tell the kind of a part by its key.
fn untyped_part(part: &Json) -> Result<Option<Part>, Problem> {
    if !part.is_object() {
        return Err(unknown_part(part));
    }
    Ok(Some(match bedrock::Block::deserialize(part) {
        Ok(bedrock::Block::Text(text)) => Part::Text(text),
        Ok(bedrock::Block::ToolUse(call)) if call.input.is_null() => Part::Call(Call::read(&part["toolUse"])?),
        Ok(bedrock::Block::ToolUse(call)) => Part::Call(Call::new(Some(call.tool_use_id), &call.name, call.input)?),
        Ok(bedrock::Block::ToolResult(result)) => Part::Reply(bedrock_result(result)),
        Ok(bedrock::Block::Other(_)) | Err(_) => {
            let is_inert = fields(part).all(|(key, _)| INERT_BEDROCK_BLOCKS.contains(&key.as_str()));
            return if is_inert { Ok(None) } else { gemini::read_part(part) };
        }
        Ok(_) => return Ok(None),
    }))
}

fn bedrock_result(result: bedrock::ToolResult) -> Reply {
    let mut texts = Vec::new();
    for block in result.content {
        match block {
            bedrock::Block::Text(text) => texts.push(text),
            bedrock::Block::Json(data) => texts.push(json_text(&data)),
            _ => {}
        }
    }
    let is_error = result.status.as_deref() == Some("error");
    Reply { id: Some(result.tool_use_id), name: None, result: ToolResult { text: texts.join("\n"), is_error } }
}

/// Training sets and open-weight models write calls and results into the text.
fn read_texts(role: Role, parts: Vec<Part>) -> Result<Vec<Part>, Problem> {
    let mut read = Vec::new();
    for part in parts {
        match (role, part) {
            (Role::Call | Role::Assistant, Part::Text(text)) if let Some(start) = find_call(&text) => {
                read.extend(tagged_calls(&text[start..])?);
            }
            (Role::Call, Part::Text(text)) => read.extend(listed_calls(&text)?),
            (Role::User, Part::Text(text)) if text.trim_start().starts_with("<tool_response>") => {
                read.extend(replies_in_text(&text));
            }
            (_, part) => read.push(part),
        }
    }
    if role == Role::Call && read.is_empty() {
        return Err(Problem::CallWithoutName);
    }
    Ok(read)
}

/// JSON, or an object as Python prints one.
fn json_in_text(text: &str) -> Option<Json> {
    let mended = || belay_engine::read_json(text).ok().filter(|_| text.trim_start().starts_with('{'));
    parse_json(text).ok().or_else(mended)
}

fn call_in_text(text: &str) -> Result<Call, Problem> {
    Call::read(&json_in_text(text).ok_or_else(|| Problem::CallInText(text.trim().into()))?)
}

/// One call as JSON, or a list of them, perhaps after some reasoning.
fn listed_calls(text: &str) -> Result<Vec<Part>, Problem> {
    let text = text.split_once("</think>").map_or(text, |(_, rest)| rest);
    match parse_json(text) {
        Ok(Json::Array(calls)) => calls.iter().map(|call| Call::read(call).map(Part::Call)).collect(),
        _ => Ok(vec![Part::Call(call_in_text(text)?)]),
    }
}

/// Each is JSON between `<tool_call>` tags. Any other markup is refused.
fn tagged_calls(mut markup: &str) -> Result<Vec<Part>, Problem> {
    let mut calls = Vec::new();
    loop {
        let inside = markup.strip_prefix("<tool_call>").ok_or_else(|| Problem::CallInText(markup.into()))?;
        let (written, after) = inside.split_once("</tool_call>").unwrap_or((inside, ""));
        calls.push(Part::Call(call_in_text(written)?));
        let Some(next) = find_call(after) else { return Ok(calls) };
        markup = &after[next..];
    }
}

fn replies_in_text(text: &str) -> Vec<Part> {
    let mut replies = Vec::new();
    for block in text.split("<tool_response>").skip(1) {
        let written = block.split_once("</tool_response>").map_or(block, |(written, _)| written).trim();
        // Hermes wraps the result with the name of its tool.
        let wrapped = json_in_text(written).filter(|json| json["name"].is_string() && fields(json).count() <= 3);
        let reply = match wrapped.as_ref().and_then(|json| Some((json["name"].as_str()?, json.get("content")?))) {
            Some((name, content)) => Reply { name: Some(name.into()), ..Reply::new(None, content, false) },
            None => Reply::new(None, &written.into(), false),
        };
        replies.push(Part::Reply(reply));
    }
    replies
}
