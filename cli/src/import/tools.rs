//! Tools as MCP, OpenAI and Anthropic list them.

use belay_ir::written;
use serde_json::Value as Json;

use super::types::Types;
use super::{Declaration, Imported};
use crate::args::Carrier;

pub(super) fn tools(
    document: &Json,
    server: &str,
    via: Option<Carrier>,
    types: &mut Types,
    only: &[String],
) -> Result<Vec<Imported>, String> {
    let lists = [document, &document["tools"], &document["result"]["tools"], &document["functions"]];
    let list = lists
        .into_iter()
        .find_map(Json::as_array)
        .ok_or("it is not a `tools/list` result, a list of OpenAI tools or an OpenAPI document")?;
    let mut all = Vec::new();
    for (position, entry) in list.iter().enumerate() {
        let tool = entry.get("function").unwrap_or(entry);
        let imported = match (tool["name"].as_str().filter(|name| !name.trim().is_empty()), entry["type"].as_str()) {
            (Some(name), _) if !only.is_empty() && !only.iter().any(|wanted| wanted == name) => continue,
            (Some(name), _) => declare(tool, name, server, via, types).map_err(|why| (name.into(), why)),
            (None, Some(kind)) if kind != "function" => {
                Err((kind.into(), "it is built into a provider, and is no function".into()))
            }
            (None, _) => return Err(format!("tool {} has no `name`; give it one, or remove it", position + 1)),
        };
        all.push(imported);
    }
    Ok(all)
}

fn declare(
    tool: &Json,
    name: &str,
    server: &str,
    via: Option<Carrier>,
    types: &mut Types,
) -> Result<Declaration, String> {
    let input =
        ["inputSchema", "input_schema", "parameters"].into_iter().find_map(|key| tool.get(key)).unwrap_or(&Json::Null);
    let (params, mut notes) = types.within(input).parameters(input)?;
    let result = tool.get("outputSchema").map(|output| types.within(output).result(output, &mut notes));
    let hint = |name: &str| tool["annotations"][name] == true;
    // What a tool does not say of itself is taken at its worse.
    let effect = match (hint("readOnlyHint"), hint("destructiveHint"), hint("idempotentHint")) {
        (true, false, _) => "read",
        (_, true, true) => "irreversible idempotent",
        (_, true, false) => "irreversible",
        (_, _, true) => "write idempotent",
        _ => "write",
    };
    let server = written::name(server);
    let via = match via.unwrap_or(if tool.get("inputSchema").is_some() { Carrier::Mcp } else { Carrier::Host }) {
        Carrier::Mcp => format!("mcp {server} {}", written::string(name)),
        Carrier::Http => {
            format!("http {server} POST {}", written::string(&format!("/{}", super::openapi::in_url(name))))
        }
        Carrier::Host => "host".into(),
    };
    let description = [&tool["description"], &tool["title"], &tool["annotations"]["title"]]
        .into_iter()
        .find_map(Json::as_str)
        .unwrap_or_default();
    Ok(Declaration { name: name.into(), description: description.into(), params, result, effect, via, notes })
}
