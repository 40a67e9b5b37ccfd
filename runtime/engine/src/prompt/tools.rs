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
/// A longer `in` list is checked at the call but not spelt out.
const LONGEST_ENUM: usize = 500;
/// The names are repeated for each tool, so more than this would make the grammar too large.
const MOST_CITABLE: usize = 24;

pub(super) fn offered(shown: Disclosure, has_grammar: bool) -> Vec<Tool> {
    let state = shown.state;
    // The system text says what this is for. It stays the same as facts come, so that a provider can cache the tools.
    let mut evidence = json!({ "type": "array", "items": { "type": "string" } });
    if has_grammar {
        spell_out_facts(shown, &mut evidence);
    }
    let mut tools = Vec::new();
    for action in state.round.offered.iter().filter_map(|name| state.catalog.action(name)) {
        let mut tool = tool(shown, action);
        tool.parameters["properties"]["_reason"] = json!({ "type": "string" });
        tool.parameters["properties"]["_evidence"] = evidence.clone();
        tools.push(tool);
    }
    if state.round.has_more {
        let about = "Only some tools are shown. If none of them fits, say in a few words what you need to do, and more will be.";
        tools.push(built_in(MORE_TOOLS, about, "need"));
    }
    tools.push(built_in(GIVE_UP, "Hands over if no tool can help.", "reason"));
    tools
}

fn built_in(name: &str, description: &str, param: &str) -> Tool {
    let parameters = json!({ "type": "object", "properties": { param: { "type": "string" } }, "required": [param] });
    Tool { name: name.into(), description: description.into(), parameters }
}

pub(crate) fn tool(shown: Disclosure, action: &Action) -> Tool {
    Tool { name: action.name.to_string(), description: description(action), parameters: parameters(shown, action) }
}

pub(super) fn description(action: &Action) -> String {
    let sample = |label: &str, sample: &Sample| match &sample.args {
        Some(args) => format!("{label}: {} => {args}", sample.situation),
        None => format!("{label}: {}", sample.situation),
    };
    let mut lines = vec![action.description.clone()];
    lines.extend(action.use_when.iter().map(|text| format!("Use when: {text}")));
    lines.extend(action.avoid_when.iter().map(|text| format!("Avoid when: {text}")));
    lines.extend(action.examples.iter().map(|each| sample("Example", each)));
    lines.extend(action.counterexamples.iter().map(|each| sample("Not for", each)));
    let facts: BTreeSet<&str> = action.provides.iter().map(|provide| &*provide.fact).collect();
    if !facts.is_empty() {
        lines.push(format!("Provides: {}", Vec::from_iter(facts).join(", ")));
    }
    lines.join("\n").trim().into()
}

fn parameters(shown: Disclosure, action: &Action) -> Json {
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
        leave_out_what_was_tried(shown.state, action, param, &mut choices);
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
