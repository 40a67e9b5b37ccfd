//! Tools as MCP, OpenAI and Anthropic list them.

use belay_ir::written;
use serde_json::Value as Json;

use super::declaration::{Declaration, Obstacle, Tool};
use super::openapi::in_url;
use super::types::Types;
use super::{ImportError, ImportOptions, Tools, Via};

pub(super) fn listed<'a>(
    tools: &'a Tools,
    server: &str,
    options: &ImportOptions,
    types: &mut Types<'a>,
) -> Result<Vec<Tool>, ImportError> {
    let Tools { document, origin, .. } = tools;
    let places = [document, &document["tools"], &document["result"]["tools"], &document["functions"]];
    let Some(list) = places.into_iter().find_map(Json::as_array) else {
        return Err(ImportError::UnknownKind { origin: origin.clone() });
    };
    let mut all = Vec::new();
    for (number, entry) in (1..).zip(list) {
        let tool = entry.get("function").unwrap_or(entry);
        let name = tool["name"].as_str().filter(|name| !name.trim().is_empty());
        match (name, entry["type"].as_str()) {
            (Some(name), _) if !options.only.is_empty() && !options.only.iter().any(|wanted| wanted == name) => {}
            (Some(name), _) => {
                let via = via(tool, name, server, options.via);
                all.push(Tool { name: name.into(), declaration: declare(tool, via, types) });
            }
            (None, Some(kind)) if kind != "function" => {
                all.push(Tool { name: kind.into(), declaration: Err(Obstacle::BuiltIn) });
            }
            (None, _) => return Err(ImportError::ToolWithoutName { origin: origin.clone(), number }),
        }
    }
    Ok(all)
}

fn declare<'a>(tool: &'a Json, via: String, types: &mut Types<'a>) -> Result<Declaration, Obstacle> {
    let input = ["inputSchema", "input_schema", "parameters"].into_iter().find_map(|key| tool.get(key));
    let input = input.unwrap_or(&Json::Null);
    let mut notes = Vec::new();
    let params = types.within(input).parameters(input, &mut notes)?;
    let result = tool.get("outputSchema").map(|output| types.within(output).result(output, &mut notes));
    let descriptions = [&tool["description"], &tool["title"], &tool["annotations"]["title"]];
    let description = descriptions.into_iter().find_map(Json::as_str).unwrap_or_default().into();
    let is_untrusted = tool["annotations"]["openWorldHint"] == true;
    Ok(Declaration { description, params, result, effect: effect(tool), is_untrusted, via, fails_when: None, notes })
}

/// What a tool does not say of itself is taken at its worse.
fn effect(tool: &Json) -> &'static str {
    let hint = |name: &str| tool["annotations"][name] == true;
    match (hint("readOnlyHint"), hint("destructiveHint"), hint("idempotentHint")) {
        (true, false, _) => "read",
        (_, true, true) => "irreversible idempotent",
        (_, true, false) => "irreversible",
        (_, _, true) => "write idempotent",
        _ => "write",
    }
}

fn via(tool: &Json, name: &str, server: &str, chosen: Option<Via>) -> String {
    if let Some(function) = tool["python"].as_str().filter(|_| chosen.is_none()) {
        return format!("python {}", written::string(function));
    }
    let server = written::name(server);
    let usual = if tool.get("inputSchema").is_some() { Via::Mcp } else { Via::Host };
    match chosen.unwrap_or(usual) {
        Via::Mcp => format!("mcp {server} {}", written::string(name)),
        Via::Http => format!("http {server} POST {}", written::string(&format!("/{}", in_url(name)))),
        Via::Host => "host".into(),
    }
}
