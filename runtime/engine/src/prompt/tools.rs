//! This round's candidates as tools.

use std::collections::BTreeSet;

use belay_ir::{Action, Fill, Map, Param, Records, Sample, Value};
use serde_json::{Value as Json, json};

use crate::catalog::open_type;
use crate::disclosure::Disclosure;
use crate::disclosure::handles::Handles;
use crate::model::Tool;
use crate::query::attempts::Attempts;
use crate::query::examine::{Examined, filled};
use crate::state::State;
use crate::state::lists::{listed, takes_several};

pub(crate) const GIVE_UP: &str = "give_up";
pub(crate) const MORE_TOOLS: &str = "_more_tools";
pub(crate) const SEARCH: &str = "_search";
pub(crate) const READ: &str = "_read";
/// A longer `in` list is checked at the call but not spelt out.
const LONGEST_ENUM: usize = 500;
/// The names are repeated for each tool, so more than this would make the grammar too large.
const MOST_CITABLE: usize = 24;

/// `has_handle`: the prompt leaves a large value out.
pub(super) fn offered(shown: Disclosure, has_grammar: bool, has_handle: bool) -> Vec<Tool> {
    let state = shown.state;
    // The system text says what this is for. It stays the same as facts come, so that a provider can cache the tools.
    let mut evidence = json!({ "type": "array", "items": { "type": "string" } });
    if has_grammar {
        spell_out_facts(shown, &mut evidence);
    }
    let mut tools = Vec::new();
    let listed = state.funnel.tools.iter().filter(|name| !has_grammar || state.round.offered.contains(name));
    for action in listed.filter_map(|name| state.catalog.action(name)) {
        let mut tool = tool(shown, action, has_grammar);
        if takes_grounds(state, action) {
            tool.parameters["properties"]["_reason"] = json!({ "type": "string" });
            tool.parameters["properties"]["_evidence"] = evidence.clone();
        }
        if !has_grammar {
            shorten(&mut tool.parameters);
        }
        tools.push(tool);
    }
    if has_handle {
        tools.push(built_in(SEARCH, "Finds passages in a value that is not shown.", &["handle", "query"]));
        let about = "Reads part of a value that is not shown, from a character or an item. A handle may go on, as in r3.items[0].";
        let mut read = built_in(READ, about, &["handle"]);
        read.parameters["properties"]["from"] = json!({ "type": "integer" });
        tools.push(read);
    }
    if state.round.has_more {
        let about = "Only some tools are shown. If none of them fits, say in a few words what you need to do, and more will be.";
        tools.push(built_in(MORE_TOOLS, about, &["need"]));
    }
    tools.push(built_in(GIVE_UP, "Hands over if no tool can help.", &["reason"]));
    tools
}

/// Whether a call's `_reason` and `_evidence` are worth asking for. In a conversation that is a write which rests on
/// something that the user could correct, and an open question has its own evidence.
pub(super) fn takes_grounds(state: &State, action: &Action) -> bool {
    let agent = state.agent();
    match state.is_conversation() {
        true => !action.is_read() && agent.value_names().any(|name| state.catalog.user_may_set(name)),
        false => !action.is_read() || agent.research.is_none(),
    }
}

/// Without a grammar these keywords bind no model, and intake holds each call to them anyway.
fn shorten(schema: &mut Json) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, value| match keyword.as_str() {
        "additionalProperties" => *value != false,
        "required" => *value != json!([]),
        _ => true,
    });
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Json::Object(properties)) => properties.values_mut().for_each(shorten),
            ("items" | "additionalProperties", inner) => shorten(inner),
            _ => {}
        }
    }
}

fn built_in(name: &str, description: &str, params: &[&str]) -> Tool {
    let properties: Json = params.iter().map(|param| (*param, json!({ "type": "string" }))).collect();
    let parameters = json!({ "type": "object", "properties": properties, "required": params });
    Tool { name: name.into(), description: description.into(), parameters }
}

/// `is_exact`: choices that were tried are left out. That changes the tool, so it is worth it only where it binds.
pub(crate) fn tool(shown: Disclosure, action: &Action, is_exact: bool) -> Tool {
    // A conversation has no criteria to name its facts, so what provides one matters only if something waits for it.
    let mut waiting = shown.state.agent().actions.iter().map(|other| shown.state.catalog.mentions(&other.name));
    let is_awaited = !shown.state.is_conversation()
        || waiting.any(|mentions| mentions.iter().any(|fact| action.provides_fact(fact)));
    let description = if is_awaited { description(action) } else { hints(action) };
    Tool { name: action.name.to_string(), description, parameters: parameters(shown, action, is_exact) }
}

pub(super) fn description(action: &Action) -> String {
    let facts: BTreeSet<&str> = action.provides.iter().map(|provide| &*provide.fact).collect();
    let provides =
        if facts.is_empty() { String::new() } else { format!("\nProvides: {}", Vec::from_iter(facts).join(", ")) };
    (hints(action) + &provides).trim().into()
}

fn hints(action: &Action) -> String {
    let sample = |label: &str, sample: &Sample| match &sample.args {
        Some(args) => format!("{label}: {} => {args}", sample.situation),
        None => format!("{label}: {}", sample.situation),
    };
    let mut lines = vec![action.description.clone()];
    lines.extend(action.use_when.iter().map(|text| format!("Use when: {text}")));
    lines.extend(action.avoid_when.iter().map(|text| format!("Avoid when: {text}")));
    lines.extend(action.examples.iter().map(|each| sample("Example", each)));
    lines.extend(action.counterexamples.iter().map(|each| sample("Not for", each)));
    lines.join("\n").trim().into()
}

fn parameters(shown: Disclosure, action: &Action, is_exact: bool) -> Json {
    let mut schema = open_type(action).schema(Records::Closed);
    let Some(properties) = schema["properties"].as_object_mut() else { return schema };
    for param in action.open_params() {
        let name = &*param.field.name;
        let Some(property) = properties.get_mut(name) else { continue };
        let mut choices = match choices(shown, action, param, property) {
            Some(choices) if !choices.is_empty() => choices,
            // An empty enum is an error to some providers. The parameter is optional, or the action would not be offered.
            Some(_) => {
                properties.remove(name);
                continue;
            }
            None => continue,
        };
        if is_exact {
            leave_out_what_was_tried(shown.state, action, param, &mut choices);
        }
        let place = if takes_several(param) { &mut property["items"] } else { property };
        place["enum"] = choices.into_iter().map(|(shown, _)| shown).collect();
    }
    schema
}

/// Each value that the parameter may take, as it is shown and as it is. `None` if they are not spelt out.
fn choices(shown: Disclosure, action: &Action, param: &Param, schema: &mut Json) -> Option<Vec<(Json, Value)>> {
    let state = shown.state;
    if !matches!(param.fill, Fill::Among(_)) {
        let declared = schema.get("enum")?.as_array()?;
        return Some(declared.iter().map(|choice| (choice.clone(), Value::from_json(choice))).collect());
    }
    let mut choices: Vec<(Json, Value)> = if let Some(handles) = Handles::of(state, action, param) {
        let about = param.field.description.as_deref().unwrap_or("One of a hidden list, by its place");
        *schema = match (takes_several(param), param.field.ty.is_optional()) {
            (true, _) => json!({ "type": "array", "items": { "type": "string" }, "description": about }),
            (false, true) => json!({ "type": ["string", "null"], "description": about }),
            (false, false) => json!({ "type": "string", "description": about }),
        };
        handles.all().take(LONGEST_ENUM).map(|(handle, item)| (handle.into(), item.clone())).collect()
    } else {
        let examined = Examined::for_offer(state, action, &Map::new());
        let list = listed(examined.view(state), action, param);
        let items = list.items.as_ref().ok().filter(|items| items.len() <= LONGEST_ENUM)?;
        items.iter().map(|item| (shown.value(item).to_json(), item.clone())).collect()
    };
    if !choices.is_empty() && param.field.ty.is_optional() && !takes_several(param) {
        choices.push((Json::Null, Value::Null));
    }
    Some(choices)
}

/// Where one choice is the whole call, those that failed or whose facts are known are not offered again.
fn leave_out_what_was_tried(state: &State, action: &Action, param: &Param, choices: &mut Vec<(Json, Value)>) {
    if action.open_params().count() > 1 || takes_several(param) || !state.calls.tried.contains_key(&action.name) {
        return;
    }
    let attempts = Attempts::of(state, &action.name);
    let fills_a_key = action.is_read() && action.provides.iter().any(|provide| provide.key.is_some());
    let is_left = |(_, value): &&(Json, Value)| {
        let args = filled(state, action, &Map::from([(param.field.name.clone(), value.clone())]));
        attempts.failed(&args).is_none() && !(fills_a_key && attempts.is_spent(&args))
    };
    let left: Vec<(Json, Value)> = choices.iter().filter(is_left).cloned().collect();
    if !left.is_empty() {
        *choices = left;
    }
}

/// A small model makes names up, or repeats one without end, unless its grammar stops it.
fn spell_out_facts(shown: Disclosure, evidence: &mut Json) {
    let usable = shown.state.facts.iter().filter(|(_, entry)| entry.is_usable()).take(MOST_CITABLE + 1);
    let citable: Vec<String> = usable.map(|(fact, _)| shown.fact_ref(fact).to_string()).collect();
    evidence["maxItems"] = citable.len().into();
    if (1..=MOST_CITABLE).contains(&citable.len()) {
        evidence["items"]["enum"] = citable.into();
    }
}
