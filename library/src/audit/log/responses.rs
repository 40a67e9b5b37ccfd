//! The items of OpenAI's Responses protocol that are not messages.

use belay_models::wire::responses::Item;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::Problem;
use super::parts::{Call, Part, Reply, first_id, first_of, text_of, unknown_part};
use crate::gate::ToolResult;

/// Tools that are built into the protocol. A call of one is judged as an action of that name.
const BUILT_IN_TOOLS: &[&str] = &[
    "apply_patch",
    "clock",
    "code_interpreter",
    "computer",
    "file_search",
    "image_generation",
    "local_shell",
    "shell",
    "tool_search",
    "video_metadata",
    "video_read",
    "web_search",
];
/// A request for approval is followed by the call itself, if that is made.
const INERT: &[&str] = &[
    "additional_tools",
    "compaction",
    "compaction_trigger",
    "configuration_update",
    "current_time_reminder",
    "mcp_approval_request",
    "mcp_approval_response",
    "mcp_list_tools",
    "reasoning_deadline",
    "tool_search_output",
];

pub(super) fn read(json: &Json) -> Result<Vec<Part>, Problem> {
    let part = match Item::deserialize(json) {
        Ok(Item::FunctionCall(call)) => Part::Call(Call::new(Some(call.call_id), &call.name, call.arguments.into())?),
        Ok(Item::Reasoning(_)) => return Ok(Vec::new()),
        _ => return Ok(Vec::from_iter(other_item(json)?)),
    };
    Ok(vec![part])
}

fn other_item(item: &Json) -> Result<Option<Part>, Problem> {
    let kind = item["type"].as_str().unwrap_or_default();
    let id = first_id(item, &["call_id", "id"]);
    Ok(Some(match kind {
        "function_call" | "custom_tool_call" => Part::Call(Call::read(item)?),
        "mcp_call" => {
            let mut call = Call::read(item)?;
            let is_error = !item["error"].is_null();
            let result = first_of(item, &["error", "output"]);
            call.call.result = result.map(|result| ToolResult { text: text_of(result), is_error });
            Part::Call(call)
        }
        "program" => Part::Call(Call::new(id, kind, json!({ "code": item["code"] }))?),
        "program_output" => Part::Reply(Reply::new(id, &item["result"], false)),
        _ if kind.ends_with("_call_output") => Part::Reply(Reply::new(id, &item["output"], item["status"] == "failed")),
        _ if let Some(tool) = kind.strip_suffix("_call").filter(|tool| BUILT_IN_TOOLS.contains(tool)) => {
            let arguments = first_of(item, &["action", "operation", "arguments"]).cloned();
            let arguments = arguments.unwrap_or_else(|| json!({ "code": item["code"], "queries": item["queries"] }));
            Part::Call(Call::new(id, tool, arguments)?)
        }
        _ if INERT.contains(&kind) => return Ok(None),
        _ => return Err(unknown_part(item)),
    }))
}
