//! Each stage's input as JSON Schema, for `opa check --schema` and editors.

use std::collections::BTreeMap;

use belay_ir::{Action, Agent, Effect, Records, Type};
use serde_json::{Value as Json, json};

use crate::Stage;
use crate::input::{COMMON, choice, plain_part, trust};

/// The input that any of these agents, each with the type of its output, gives at a stage or, given none, at any.
pub fn input_schema(agents: &[(&Agent, &Type)], stage: Option<Stage>) -> Json {
    let stages = Stage::ALL.into_iter().filter(|each| stage.is_none_or(|only| only == *each));
    let names: Vec<&str> = COMMON.into_iter().chain(stages.flat_map(|stage| stage.adds()).copied()).collect();
    let mut schema = object(names.iter().map(|name| (*name, part(name, agents))));
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!(format!("The input of belay.{}", stage.map_or("*", Stage::name)));
    let mut actions = agents.iter().flat_map(|(agent, _)| &agent.actions).peekable();
    if let Some(stage) = stage.filter(|stage| stage.adds().contains(&"args") && actions.peek().is_some()) {
        // OPA reads only `properties`, which holds what any action takes. A validator also reads this.
        schema["oneOf"] = json!([{ "anyOf": actions.map(|action| exactly(action, stage)).collect::<Json>() }]);
    }
    schema
}

fn exactly(action: &Action, stage: Stage) -> Json {
    let args = Type::Record(action.params.iter().map(|param| param.field.clone()).collect());
    let mut parts = json!({ "action": { "properties": { "name": { "const": action.name } } }, "args": closed(&args) });
    if stage == Stage::Result {
        parts["result"] = either([closed(&action.result), closed(&Type::STRING)]);
    }
    json!({ "properties": parts })
}

fn part(name: &str, typed: &[(&Agent, &Type)]) -> Json {
    let agents: Vec<&Agent> = typed.iter().map(|(agent, _)| *agent).collect();
    let actions = || agents.iter().flat_map(|agent| &agent.actions);
    let names = || closed(&choice(actions().map(|action| &*action.name)));
    let args = || {
        object(actions().flat_map(|action| &action.params).map(|param| (&*param.field.name, closed(&param.field.ty))))
    };
    let facts = |of_entry: &dyn Fn(&Type) -> Type| {
        object(agents.iter().flat_map(|agent| &agent.facts).map(|(name, fact)| {
            let entry = of_entry(&fact.ty);
            (&**name, closed(&if fact.key.is_some() { Type::Map(entry.into()) } else { entry }))
        }))
    };
    match name {
        "action" => {
            let tags = choice(actions().flat_map(|action| &action.tags).map(|tag| &**tag));
            let tags = json!({ "type": "array", "items": closed(&tags) });
            object([("name", names()), ("effect", closed(&choice(Effect::ALL.map(|(name, _)| name)))), ("tags", tags)])
        }
        "args" => args(),
        // Each has only the fields that this call has.
        "ledgers" | "origins" if let Some(Type::Record(fields)) = plain_part(name, &agents) => {
            object(fields.iter().map(|field| (&*field.name, closed(&field.ty))))
        }
        // An error's text passes this gate too.
        "result" => either(actions().map(|action| closed(&action.result)).chain([closed(&Type::STRING)])),
        "output" => either(typed.iter().map(|(_, output)| closed(output))),
        "inputs" => object(
            agents.iter().flat_map(|agent| &agent.inputs).map(|input| (&*input.field.name, closed(&input.field.ty))),
        ),
        "facts" => facts(&Type::clone),
        "trust" => facts(&|_| trust()),
        "history" => {
            let call = [
                ("action", names()),
                ("args", args()),
                ("ok", closed(&Type::Bool)),
                ("unknown", closed(&Type::Bool)),
                ("at_ns", closed(&Type::INT)),
            ];
            json!({ "type": "array", "items": object(call) })
        }
        _ => closed(&plain_part(name, &agents).unwrap_or(Type::Json)),
    }
}

fn closed(ty: &Type) -> Json {
    match ty {
        // A schema may not have an empty `enum`.
        Type::Enum(names) if names.is_empty() => json!({ "type": "string" }),
        _ => ty.schema(Records::Closed),
    }
}

/// A name that comes twice may have either schema.
fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Json)>) -> Json {
    let mut by_name: BTreeMap<&str, Vec<Json>> = BTreeMap::new();
    fields.into_iter().for_each(|(name, schema)| by_name.entry(name).or_default().push(schema));
    let properties: Json = by_name.into_iter().map(|(name, schemas)| (name, either(schemas))).collect();
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn either(schemas: impl IntoIterator<Item = Json>) -> Json {
    let distinct: BTreeMap<String, Json> = schemas.into_iter().map(|schema| (schema.to_string(), schema)).collect();
    match Vec::from_iter(distinct.into_values()).as_slice() {
        [only] => only.clone(),
        several if several.iter().any(|schema| schema.get("type").is_none()) => json!({}),
        several => json!({ "anyOf": several }),
    }
}
