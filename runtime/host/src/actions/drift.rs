//! Holds each action that is `via mcp` to the tool that its server has now.

use std::collections::BTreeMap;

use belay_ir::{Action, Agent, Effect, Type, Via, text};
use serde_json::Value as Json;

use crate::{Error, Runtime};

/// A server that is slower than this to list its tools is left for the first call to deal with.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(10);

impl Runtime {
    pub(crate) async fn check_tools(&self, agents: &[&Agent]) -> Result<(), Error> {
        let mut by_server: BTreeMap<&str, Vec<(&Action, &str)>> = BTreeMap::new();
        for action in agents.iter().flat_map(|agent| &agent.actions) {
            if let Via::Mcp { server, tool } = &action.via {
                by_server.entry(server).or_default().push((action, tool));
            }
        }
        let mut problems = Vec::new();
        for (server, actions) in by_server {
            let patience =
                actions.iter().map(|(action, _)| action.timeout.to_std()).max().unwrap_or(PATIENCE).min(PATIENCE);
            let Ok(Ok(tools)) = tokio::time::timeout(patience, self.list_tools(server)).await else { continue };
            for (action, name) in actions {
                let differences = match tools.iter().find(|tool| tool["name"] == name) {
                    Some(tool) => differences(action, tool),
                    None => {
                        let fix = text::suggest(name, tools.iter().filter_map(|tool| tool["name"].as_str()))
                            .unwrap_or("it lists none".into());
                        vec![format!("the server has no such tool; {fix}")]
                    }
                };
                let lines: String = differences.iter().map(|line| format!("\n  - {line}")).collect();
                problems.extend((!lines.is_empty()).then(|| {
                    format!(
                        "the action `{}` no longer matches the tool `{name}` of the server `{server}`:{lines}",
                        action.name
                    )
                }));
            }
        }
        if problems.is_empty() {
            Ok(())
        } else {
            Err(Error::Definition(
                problems.join("\n") + "\nchange the declaration; `belay import SERVER` shows the tools as they are now",
            ))
        }
    }
}

/// Only what would make a call go wrong. An action may be narrower than its tool, and leave optional arguments out.
fn differences(action: &Action, tool: &Json) -> Vec<String> {
    let mut found = Vec::new();
    let params = Type::Record(action.params.iter().map(|param| param.field.clone()).collect());
    compare("", &params, &tool["inputSchema"], &mut found);
    let is_destructive = tool["annotations"]["destructiveHint"] == true && tool["annotations"]["readOnlyHint"] != true;
    found.extend(
        (action.effect == Effect::Read && is_destructive)
            .then(|| "it is declared a read, and the tool says that it is destructive".into()),
    );
    found
}

fn compare(path: &str, declared: &Type, schema: &Json, found: &mut Vec<String>) {
    let kinds: Vec<&str> = schema["type"]
        .as_array()
        .map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice)
        .iter()
        .filter_map(Json::as_str)
        .collect();
    let fitting: &[&str] = match declared.present() {
        Type::Json | Type::Optional(_) => return,
        Type::Bool => &["boolean"],
        Type::Int(_) | Type::Number(_) => &["integer", "number"],
        Type::String(_) | Type::Enum(_) | Type::Time | Type::Duration(_) => &["string"],
        Type::List(_) => &["array"],
        Type::Map(_) | Type::Record(_) => &["object"],
    };
    if !kinds.is_empty() && !kinds.iter().any(|kind| fitting.contains(kind)) {
        return found.push(format!(
            "`{path}` is declared {}, and the tool takes {}",
            text::clip(&declared.to_string(), 60),
            kinds.join(" or ")
        ));
    }
    let inner = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
    match declared.present() {
        Type::Enum(names) => {
            let Some(taken) = schema["enum"].as_array() else { return };
            let stray = text::list(
                names.iter().filter(|name| taken.iter().all(|value| value != &***name)).map(|name| format!("{name:?}")),
                8,
            );
            found.extend(
                (!stray.is_empty())
                    .then(|| format!("`{path}` may be {stray}, and the tool takes only {}", text::list(taken, 12))),
            );
        }
        Type::List(item) => compare(&format!("{path}[…]"), item, &schema["items"], found),
        Type::Record(fields) => {
            let is_composed =
                ["anyOf", "oneOf", "allOf", "$ref", "patternProperties"].iter().any(|key| schema.get(key).is_some());
            let is_closed = !is_composed
                && schema
                    .get("additionalProperties")
                    .map_or(schema["properties"].as_object().is_some_and(|known| !known.is_empty()), |more| {
                        *more == false
                    });
            for field in fields.iter() {
                match schema["properties"].get(&*field.name) {
                    Some(own) => compare(&inner(&field.name), &field.ty, own, found),
                    None => {
                        found.extend(is_closed.then(|| {
                            format!("`{}` is declared, and the tool has no such argument", inner(&field.name))
                        }))
                    }
                }
            }
            let required = schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str);
            for name in required.filter(|name| {
                fields.iter().all(|field| &*field.name != *name) && schema["properties"][name]["readOnly"] != true
            }) {
                found.push(format!("the tool requires `{}`, which is not declared", inner(name)));
            }
        }
        _ => {}
    }
}
