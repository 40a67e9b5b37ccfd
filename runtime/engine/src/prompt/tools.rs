//! This round's candidates as tools.

use belay_ir::{Action, Fill, Map, Records, Sample, Value};
use serde_json::{Value as Json, json};

use crate::Catalog;
use crate::look::examine::Mode;
use crate::look::lists::takes_several;
use crate::model::Tool;
use crate::state::State;

pub(crate) const GIVE_UP: &str = "give_up";
pub(crate) const MORE_TOOLS: &str = "_more_tools";

/// A longer `in` list is checked at the call but not spelt out.
const LONGEST_ENUM: usize = 500;
/// The names are repeated for each tool, so more than this would make the grammar too large.
const MOST_CITABLE: usize = 24;

pub(super) fn offered(state: &State, has_grammar: bool) -> Vec<Tool> {
    let actions = state.round.offered.iter().filter_map(|name| state.catalog.action(name));
    let for_model = |action| {
        let mut tool = tool(state, action);
        // The system text says what these are for. They stay the same as facts come, so that a provider can cache the tools.
        tool.parameters["properties"]["_reason"] = json!({ "type": "string" });
        tool.parameters["properties"]["_evidence"] = json!({ "type": "array", "items": { "type": "string" } });
        if has_grammar {
            spell_out_facts(state, &mut tool.parameters["properties"]["_evidence"]);
        }
        tool
    };
    let mut tools: Vec<Tool> = actions.map(for_model).collect();
    let more =
        "Only some tools are shown. If none of them fits, say in a few words what you need to do, and more will be.";
    tools.extend(state.round.has_more.then(|| built_in(MORE_TOOLS, more, "need")));
    tools.push(built_in(GIVE_UP, "Hands over if no tool can help.", "reason"));
    tools
}

fn built_in(name: &str, description: &str, param: &str) -> Tool {
    Tool {
        name: name.into(),
        description: description.into(),
        parameters: json!({ "type": "object", "properties": { param: { "type": "string" } }, "required": [param] }),
    }
}

pub(crate) fn tool(state: &State, action: &Action) -> Tool {
    Tool { name: action.name.to_string(), description: description(action), parameters: parameters(state, action) }
}

pub(super) fn description(action: &Action) -> String {
    let sample = |label: &str, sample: &Sample| {
        format!(
            "{label}: {}{}",
            sample.situation,
            sample.args.as_ref().map(|args| format!(" => {args}")).unwrap_or_default()
        )
    };
    let mut lines = vec![action.description.clone()];
    lines.extend(action.use_when.iter().map(|text| format!("Use when: {text}")));
    lines.extend(action.avoid_when.iter().map(|text| format!("Avoid when: {text}")));
    lines.extend(action.examples.iter().map(|each| sample("Example", each)));
    lines.extend(action.counterexamples.iter().map(|each| sample("Not for", each)));
    let facts: std::collections::BTreeSet<&str> = action.provides.iter().map(|provide| &*provide.fact).collect();
    lines.extend((!facts.is_empty()).then(|| format!("Provides: {}", Vec::from_iter(facts).join(", "))));
    lines.join("\n").trim().into()
}

fn parameters(state: &State, action: &Action) -> Json {
    let mut schema = Catalog::open_type(action).schema(Records::Closed);
    let examined = state.examine(action, &Map::new(), Mode::Offer);
    for param in action.open_params().filter(|param| matches!(param.fill, Fill::Among(_))) {
        let list = state.listed(action, param, state.view().with_args(&examined.args, &examined.unfilled));
        let Some(items) = list.items.as_ref().ok().filter(|items| items.len() <= LONGEST_ENUM) else { continue };
        let name = &*param.field.name;
        let nullable = (param.field.ty.is_optional() && !takes_several(param)).then_some(Json::Null);
        let choices: Json = items.iter().map(Value::to_json).chain(nullable).collect();
        match (items.is_empty(), takes_several(param)) {
            // An empty enum is an error to some providers, and the parameter is optional or the action would not be offered.
            (true, _) => drop(schema["properties"].as_object_mut().map(|properties| properties.remove(name))),
            (false, true) => schema["properties"][name]["items"]["enum"] = choices,
            (false, false) => schema["properties"][name]["enum"] = choices,
        }
    }
    leave_out_what_was_tried(state, action, &mut schema);
    schema
}

/// A small model makes names up, or repeats one without end, unless its grammar stops it.
fn spell_out_facts(state: &State, evidence: &mut Json) {
    let usable = state.facts.iter().filter(|(_, entry)| entry.is_usable()).take(MOST_CITABLE + 1);
    let citable: Vec<String> = usable.map(|(fact, _)| fact.to_string()).collect();
    evidence["maxItems"] = citable.len().into();
    if (1..=MOST_CITABLE).contains(&citable.len()) {
        evidence["items"]["enum"] = citable.into();
    }
}

/// Where one choice is the whole call, those that failed or whose facts are known are not offered again.
fn leave_out_what_was_tried(state: &State, action: &Action, schema: &mut Json) {
    let ([only], true) = (&action.open_params().collect::<Vec<_>>()[..], state.tried.contains_key(&action.name)) else {
        return;
    };
    let name = &only.field.name;
    let Some(Json::Array(choices)) = schema["properties"].get_mut(&**name).and_then(|param| param.get_mut("enum"))
    else {
        return;
    };
    let is_left = |choice: &&Json| {
        let given = Map::from([(name.clone(), Value::from_json(choice))]);
        let args = state.examine(action, &given, Mode::Offer).args.into();
        let is_known = action.is_read()
            && state.is_spent(&action.name, &args)
            && action.provides.iter().any(|provide| provide.key.is_some());
        state.failed(&action.name, &args).is_none() && !is_known
    };
    let left: Vec<Json> = choices.iter().filter(is_left).cloned().collect();
    if !left.is_empty() {
        *choices = left;
    }
}
