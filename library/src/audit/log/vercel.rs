//! The parts of the Vercel AI SDK: those that it sends to a model, and those that it keeps for a user interface.

use serde_json::Value as Json;

use super::Problem;
use super::parts::{Call, Part, Reply, first_id, first_of, refuse_unknown_arguments, text_of};
use crate::gate::ToolResult;

pub(super) fn is_part(kind: &str) -> bool {
    ["tool-", "data-", "source"].iter().any(|start| kind.starts_with(start))
        || matches!(kind, "dynamic-tool" | "step-start")
}

/// The call that an approval is about stands beside it, and is judged there.
pub(super) fn is_approval(part: &Json) -> bool {
    matches!(part["type"].as_str(), Some("tool-approval-request" | "tool-approval-response"))
}

pub(super) fn read_part(kind: &str, part: &Json) -> Result<Option<Part>, Problem> {
    // In an interface's part, what follows `tool-` is the name of the tool.
    let is_for_interface = part["state"].is_string();
    Ok(Some(match kind {
        "tool-call" if !is_for_interface => Part::Call(Call::read(part)?),
        "tool-result" if !is_for_interface => Part::Reply(reply(part)),
        "tool-error" if !is_for_interface => {
            Part::Reply(Reply::new(first_id(part, &["toolCallId"]), &part["error"], true))
        }
        "tool-invocation" if !is_for_interface => Part::Call(invocation(&part["toolInvocation"])?),
        "dynamic-tool" => Part::Call(interface_call(part["toolName"].as_str().unwrap_or_default(), part)?),
        _ if is_approval(part) => return Ok(None),
        _ => match kind.strip_prefix("tool-") {
            Some(name) if is_for_interface => Part::Call(interface_call(name, part)?),
            Some(_) => return Err(Problem::UnknownPart(kind.into())),
            None => return Ok(None),
        },
    }))
}

fn reply(part: &Json) -> Reply {
    let id = first_id(part, &["toolCallId"]);
    let output = &part["output"];
    match output["type"].as_str() {
        Some("text" | "json" | "content") => Reply::new(id, &output["value"], false),
        Some("error-text" | "error-json") => Reply::new(id, &output["value"], true),
        Some("execution-denied") => Reply::new(id, &output["reason"], true),
        _ => Reply::new(id, first_of(part, &["output", "result"]).unwrap_or(&Json::Null), part["isError"] == true),
    }
}

fn interface_call(name: &str, part: &Json) -> Result<Call, Problem> {
    let arguments = first_of(part, &["input", "rawInput"]).cloned().unwrap_or_default();
    if arguments.is_null() {
        refuse_unknown_arguments(part)?;
    }
    let mut call = Call::new(first_id(part, &["toolCallId"]), name, arguments)?;
    call.call.result = match part["state"].as_str() {
        Some("output-available") => Some(ToolResult { text: text_of(&part["output"]), is_error: false }),
        Some("output-error" | "output-denied") => {
            Some(ToolResult { text: text_of(&part["errorText"]), is_error: true })
        }
        _ => None,
    };
    Ok(call)
}

/// A call with its result, as version 4 keeps it.
pub(super) fn invocation(json: &Json) -> Result<Call, Problem> {
    let mut call = Call::read(json)?;
    call.call.result = json.get("result").map(|result| ToolResult { text: text_of(result), is_error: false });
    Ok(call)
}
