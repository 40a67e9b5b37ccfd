//! What a run is started with: its principal, its inputs, and the facts that its user gives.

use belay_ir::{FactRef, Map, Type, Value, text};
use serde_json::Value as Json;

use crate::catalog::Catalog;
use crate::error::BadInput;
use crate::input::Typed;

pub(crate) type Given = Vec<(FactRef, Value)>;

pub(crate) fn by_user(
    catalog: &Catalog,
    inputs: &[(String, Typed)],
    facts: &[(String, Typed)],
) -> Result<Given, BadInput> {
    let agent = catalog.agent();
    if let Some((name, _)) = inputs.iter().find(|(name, _)| agent.input(name).is_none()) {
        let fix = match agent.facts.contains_key(name.as_str()) {
            true => Some("it is a fact; give it with --fact".into()),
            false => text::suggest(name, agent.inputs.iter().map(|input| &*input.field.name)),
        };
        let fix = fix.unwrap_or_else(|| "the agent takes none".into());
        return Err(BadInput::UnknownInput { name: name.clone(), fix });
    }
    let mut given = Given::new();
    for (name, typed) in inputs.iter().chain(facts) {
        let fact = catalog.fact_ref(name)?;
        if !catalog.user_may_set(&fact.name) {
            return Err(BadInput::NotGiven(name.clone()));
        }
        if given.iter().any(|(earlier, _)| *earlier == fact) {
            return Err(BadInput::GivenTwice(name.clone()));
        }
        given.push((fact.clone(), value_of(catalog, &fact, typed)?));
    }
    Ok(given)
}

/// From a caller that keeps the state itself, and so may state any fact. A keyed fact is an object.
pub(crate) fn supposed(catalog: &Catalog, facts: &[(String, Typed)]) -> Result<Given, BadInput> {
    let mut given = Given::new();
    for (name, typed) in facts {
        let fact = catalog.fact_ref(name)?;
        match typed {
            Typed::Json(Json::Null) => {}
            Typed::Json(Json::Object(entries)) if catalog.is_whole_map(&fact) => {
                for (key, json) in entries {
                    let entry = FactRef { key: Some(key.as_str().into()), ..fact.clone() };
                    given.push((entry.clone(), value_of(catalog, &entry, &Typed::Json(json.clone()))?));
                }
            }
            _ => given.push((fact.clone(), value_of(catalog, &fact, typed)?)),
        }
    }
    Ok(given)
}

pub(crate) fn add_defaults(catalog: &Catalog, given: &mut Given) {
    for input in &catalog.agent().inputs {
        if !given.iter().any(|(fact, _)| fact.name == input.field.name) {
            let default = input.default.clone().or_else(|| input.field.ty.is_optional().then_some(Value::Null));
            given.extend(default.map(|value| (FactRef::whole(&input.field.name), value)));
        }
    }
}

pub(crate) fn value_of(catalog: &Catalog, fact: &FactRef, typed: &Typed) -> Result<Value, BadInput> {
    if catalog.is_whole_map(fact) {
        return Err(BadInput::NeedsKey(fact.clone()));
    }
    let ty = catalog.agent().type_of(&fact.name).unwrap_or(&Type::Json);
    typed.read(ty).map_err(|mismatch| BadInput::BadValue { name: fact.to_string(), mismatch })
}

/// Every field is always there and of its type, so that no rule reads an absent one.
pub fn principal(json: Option<&Json>) -> Result<Value, BadInput> {
    let fields = [
        ("id", Type::STRING, Value::from("anonymous")),
        ("roles", Type::list(Type::STRING), Value::List([].into())),
        ("attrs", Type::Map(Type::Json.into()), Map::new().into()),
        ("grants", Type::Json, Value::List([].into())),
    ];
    let given = json.map_or_else(|| Map::new().into(), Value::from_tagged_json);
    let given = given.as_map().ok_or_else(|| BadInput::BadPrincipal("it must be an object".into()))?;
    if let Some(stray) = given.keys().find(|key| !fields.iter().any(|(name, ..)| *name == &***key)) {
        return Err(BadInput::BadPrincipal(format!("it has no field `{stray}` (other details go in `attrs`)")));
    }
    let mut principal = Map::new();
    for (name, ty, default) in fields {
        let value = given.get(name).map_or(Ok(default), |value| ty.conform(value));
        principal
            .insert(name.into(), value.map_err(|mismatch| BadInput::BadPrincipal(format!("in `{name}`, {mismatch}")))?);
    }
    Ok(principal.into())
}
