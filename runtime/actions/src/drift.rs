//! Holds each action that is `via mcp` to the tool that its server has now.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use belay_ir::{Action, Agent, Effect, Field, Type, Via, text};
use serde_json::Value as Json;

use crate::Actions;

/// A server that is slower than this to list its tools is left for the first call to deal with.
const TIMEOUT: Duration = Duration::from_secs(10);

/// The actions that no longer match their tools.
#[derive(Debug, thiserror::Error)]
pub struct Drift(Vec<Mismatch>);

#[derive(Debug)]
struct Mismatch {
    action: String,
    server: String,
    tool: String,
    differences: Vec<String>,
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Mismatch { action, server, tool, differences } in &self.0 {
            writeln!(f, "the action `{action}` no longer matches the tool `{tool}` of the server `{server}`:")?;
            for difference in differences {
                writeln!(f, "  - {difference}")?;
            }
        }
        f.write_str("change the declaration; `belay import SERVER` shows the tools as they are now")
    }
}

impl Actions {
    pub async fn check_tools(&self, agents: &[&Agent]) -> Result<(), Drift> {
        let mut by_server: BTreeMap<&str, Vec<(&Action, &str)>> = BTreeMap::new();
        for action in agents.iter().flat_map(|agent| &agent.actions) {
            if let Via::Mcp { server, tool } = &action.via {
                by_server.entry(server).or_default().push((action, tool));
            }
        }
        let mut mismatches = Vec::new();
        for (server, actions) in by_server {
            let slowest = actions.iter().map(|(action, _)| action.timeout.to_std()).max();
            let timeout = slowest.unwrap_or(TIMEOUT).min(TIMEOUT);
            let Ok(Ok(tools)) = tokio::time::timeout(timeout, self.list_tools(server)).await else { continue };
            for (action, tool) in actions {
                let differences = differences(action, tool, &tools);
                if !differences.is_empty() {
                    let action = action.name.to_string();
                    mismatches.push(Mismatch { action, server: server.into(), tool: tool.into(), differences });
                }
            }
        }
        if mismatches.is_empty() { Ok(()) } else { Err(Drift(mismatches)) }
    }
}

/// Only what would make a call go wrong. An action may be narrower than its tool, and leave optional arguments out.
fn differences(action: &Action, name: &str, tools: &[Json]) -> Vec<String> {
    let Some(tool) = tools.iter().find(|tool| tool["name"] == name) else {
        let names = tools.iter().filter_map(|tool| tool["name"].as_str());
        let fix = text::suggest(name, names).unwrap_or("it lists none".into());
        return vec![format!("the server has no such tool; {fix}")];
    };
    let mut found = Vec::new();
    let params = Type::Record(action.params.iter().map(|param| param.field.clone()).collect());
    compare("", &params, &tool["inputSchema"], &mut found);

    let hints = &tool["annotations"];
    if action.effect == Effect::Read && hints["destructiveHint"] == true && hints["readOnlyHint"] != true {
        found.push("it is declared a read, and the tool says that it is destructive".into());
    }
    found
}

fn compare(path: &str, declared: &Type, schema: &Json, found: &mut Vec<String>) {
    let kinds: Vec<&str> = match &schema["type"] {
        Json::Array(kinds) => kinds.iter().filter_map(Json::as_str).collect(),
        kind => kind.as_str().into_iter().collect(),
    };
    let fitting: &[&str] = match declared.present() {
        Type::Json | Type::Optional(_) => return,
        Type::Bool => &["boolean"],
        Type::Int(_) | Type::Number(_) => &["integer", "number"],
        Type::String(_) | Type::Enum(_) | Type::Time | Type::Duration(_) => &["string"],
        Type::List(_) => &["array"],
        Type::Map(_) | Type::Record(_) => &["object"],
    };
    if !kinds.is_empty() && !kinds.iter().any(|kind| fitting.contains(kind)) {
        let declared = text::clip(&declared.to_string(), 60);
        found.push(format!("`{path}` is declared {declared}, and the tool takes {}", kinds.join(" or ")));
        return;
    }
    match declared.present() {
        Type::Enum(names) => {
            let Some(taken) = schema["enum"].as_array() else { return };
            let stray = names.iter().filter(|name| taken.iter().all(|value| value != &***name));
            let stray = text::list(stray.map(|name| format!("{name:?}")), 8);
            if !stray.is_empty() {
                found.push(format!("`{path}` may be {stray}, and the tool takes only {}", text::list(taken, 12)));
            }
        }
        Type::List(item) => compare(&format!("{path}[…]"), item, &schema["items"], found),
        Type::Record(fields) => compare_fields(path, fields, schema, found),
        _ => {}
    }
}

fn compare_fields(path: &str, fields: &[Field], schema: &Json, found: &mut Vec<String>) {
    let inner = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
    for field in fields {
        if let Some(own) = schema["properties"].get(&*field.name) {
            compare(&inner(&field.name), &field.ty, own, found);
        } else if is_closed(schema) {
            found.push(format!("`{}` is declared, and the tool has no such argument", inner(&field.name)));
        }
    }
    for name in schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str) {
        let is_declared = fields.iter().any(|field| &*field.name == name);
        if !is_declared && schema["properties"][name]["readOnly"] != true {
            found.push(format!("the tool requires `{}`, which is not declared", inner(name)));
        }
    }
}

/// Whether an object takes only the properties that it lists. A tool that lists some and says no more is taken to.
fn is_closed(schema: &Json) -> bool {
    if ["anyOf", "oneOf", "allOf", "$ref", "patternProperties"].iter().any(|key| schema.get(key).is_some()) {
        return false;
    }
    match schema.get("additionalProperties") {
        Some(more) => *more == false,
        None => schema["properties"].as_object().is_some_and(|known| !known.is_empty()),
    }
}
