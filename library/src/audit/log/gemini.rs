//! Gemini's parts, as the service or its Python library writes them.

use belay_models::wire::gemini;
use serde::Deserialize;
use serde_json::Value as Json;

use super::Problem;
use super::parts::{Call, Part, Reply, fields, letters, unknown_part};

/// Fields that are neither a call nor a result. Code that the service runs itself reaches none of the agent's tools.
const INERT: [&str; 6] =
    ["filedata", "videometadata", "mediaresolution", "partmetadata", "executablecode", "codeexecutionresult"];

pub(super) fn read_part(json: &Json) -> Result<Option<Part>, Problem> {
    let part = gemini::Part::deserialize(json).map_err(|_| unknown_part(json))?;
    for (key, value) in &part.other {
        if !value.is_null() && !INERT.contains(&letters(key).as_str()) {
            return Err(Problem::UnknownPart(key.clone()));
        }
    }
    if let Some(call) = part.function_call {
        return Ok(Some(Part::Call(Call::new(call.id, &call.name, call.args)?)));
    }
    if let Some(response) = part.function_response {
        return Ok(Some(Part::Reply(reply(response))));
    }
    Ok(part.text.filter(|_| part.thought != Some(true)).map(Part::Text))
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
