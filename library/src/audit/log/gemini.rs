//! Gemini's parts, as the service or its Python library writes them.

use belay_models::wire::gemini;
use serde::Deserialize;
use serde_json::Value as Json;

use super::Problem;
use super::parts::{Call, Part, Reply, fields, first_id, first_of, letters, refuse_unknown_arguments, unknown_part};

pub(super) fn read_part(json: &Json) -> Result<Option<Part>, Problem> {
    let part = gemini::Part::deserialize(json).map_err(|_| unknown_part(json))?;
    let mut built_in = None;
    for (key, value) in part.other.iter().filter(|(_, value)| !value.is_null()) {
        built_in = built_in.or(other_field(key, value)?);
    }
    if let Some(call) = part.function_call {
        if call.args.is_null() {
            refuse_unknown_arguments(first_of(json, &["functionCall", "function_call"]).unwrap_or(json))?;
        }
        return Ok(Some(Part::Call(Call::new(call.id, &call.name, call.args)?)));
    }
    if let Some(response) = part.function_response {
        return Ok(Some(Part::Reply(reply(response))));
    }
    let text = part.text.filter(|_| part.thought != Some(true));
    Ok(built_in.or(text.map(Part::Text)))
}

/// A tool that is built into the service is judged as an action of its name.
fn other_field(key: &str, value: &Json) -> Result<Option<Part>, Problem> {
    let id = first_id(value, &["id"]);
    Ok(Some(match letters(key).as_str() {
        "executablecode" => Part::Call(Call::new(id, "code_execution", value.clone())?),
        "codeexecutionresult" => Part::Reply(Reply::new(id, &value["output"], value["outcome"] != "OUTCOME_OK")),
        "toolcall" if let Some(tool) = first_of(value, &["toolType", "tool_type"]).and_then(Json::as_str) => {
            Part::Call(Call::new(id, &tool.to_lowercase(), value["args"].clone())?)
        }
        "toolresponse" => Part::Reply(Reply::new(id, &value["response"], false)),
        "filedata" | "mediaresolution" | "mediaprocessing" | "audiotranscription" => return Ok(None),
        word if word.ends_with("metadata") => return Ok(None),
        _ => return Err(Problem::UnknownPart(key.into())),
    }))
}

/// A response must be an object, so libraries put any other result under `output` or `result`, and a failure under
/// `error`.
fn reply(gemini::FunctionResponse { id, name, response, .. }: gemini::FunctionResponse) -> Reply {
    let inside: Vec<_> = fields(&response).filter(|(key, value)| !(*key == "name" && **value == *name)).collect();
    let reply = match inside[..] {
        [(key, error)] if key == "error" => Reply::new(id, error, true),
        [(key, result)] if matches!(key.as_str(), "output" | "result" | "content") => Reply::new(id, result, false),
        _ => Reply::new(id, &response, false),
    };
    Reply { name: Some(name), ..reply }
}
