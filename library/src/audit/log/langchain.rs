//! LangChain's messages, as `dumpd`, `messages_to_dict` and `model_dump` write them.

use serde_json::Value as Json;

use super::Problem;
use super::message::{Role, read_as, refuse_unknown_calls};
use super::parts::{Call, Part, first_of, list};

/// `None` if it is not one of LangChain's.
pub(super) fn read(message: &Json) -> Result<Option<Vec<Part>>, Problem> {
    let Some((class, fields)) = class_and_fields(message) else { return Ok(None) };
    let role = match class.trim_end_matches("Chunk").trim_end_matches("Message").to_lowercase().as_str() {
        "system" => Role::System,
        "human" => Role::User,
        "ai" => Role::Assistant,
        "tool" | "function" => Role::Tool,
        "chat" if fields["role"].is_string() => return super::message::read(fields).map(Some),
        _ if message["lc"].is_null() => return Ok(None),
        _ => return Err(Problem::UnknownPart(class.into())),
    };
    let parts = read_as(role, fields, other_calls(fields)?)?;
    if role == Role::Assistant && parts.is_empty() {
        refuse_unknown_calls(&fields["additional_kwargs"])?;
    }
    Ok(Some(parts))
}

fn class_and_fields(message: &Json) -> Option<(&str, &Json)> {
    if !message["lc"].is_null() {
        return Some((message["id"].as_array()?.last()?.as_str()?, message.get("kwargs")?));
    }
    let fields = if message["data"].is_object() { &message["data"] } else { message };
    Some((message["type"].as_str()?, fields))
}

/// Calls whose arguments did not parse, and calls as the provider sent them, which old releases kept alone.
fn other_calls(fields: &Json) -> Result<Vec<Call>, Problem> {
    let raw = &fields["additional_kwargs"];
    let mut calls: Vec<Call> = Vec::new();
    let written = list(fields, "invalid_tool_calls")?.iter().chain(list(raw, "tool_calls")?);
    for json in written.chain(first_of(raw, &["function_call"])) {
        let call = Call::read(json)?;
        if !calls.iter().any(|known| known.is_same_as(&call)) {
            calls.push(call);
        }
    }
    Ok(calls)
}
