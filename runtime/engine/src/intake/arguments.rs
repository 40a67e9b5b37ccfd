//! The arguments of a call, as a model, a client or a log gives them.

use belay_ir::{Action, FactRef, Fill, Map, Mismatch, Name, Type, Value, text};

use crate::catalog::open_type;
use crate::repair::NotJson;
use crate::state::State;

#[derive(Debug, thiserror::Error)]
pub(crate) enum BadArguments {
    #[error("the arguments cannot be read: {0}")]
    Unreadable(#[from] NotJson),
    #[error("the arguments do not fit: {0}")]
    Misfit(Mismatch),
    #[error("the arguments do not fit: `{name}` was unexpected; {fix}")]
    Undeclared { name: Name, fix: String },
    #[error("`_evidence` names {0}, which is not a usable fact; cite only facts that are listed, or none")]
    FalseEvidence(String),
}

/// What a model wrote for a call, apart from why.
pub(crate) struct Written {
    pub(crate) args: Value,
    pub(crate) reason: Option<String>,
    evidence: Vec<Value>,
}

impl Written {
    pub(crate) fn parse(arguments: &str) -> Result<Self, NotJson> {
        let value = if arguments.trim().is_empty() { Map::new().into() } else { crate::repair::read_value(arguments)? };
        let Some(mut args) = value.as_map().cloned() else {
            return Ok(Self { args: value, reason: None, evidence: Vec::new() });
        };
        let reason = args.remove("_reason").and_then(|reason| Some(text::clip(reason.as_str()?, 500)));
        let evidence = match args.remove("_evidence") {
            Some(Value::List(names)) => names.to_vec(),
            Some(Value::Null) | None => Vec::new(),
            Some(single) => vec![single],
        };
        Ok(Self { args: args.into(), reason, evidence })
    }

    /// The arguments as their types, which may hold no undeclared field.
    pub(crate) fn typed(&self, action: &Action) -> Result<Map, BadArguments> {
        let ty = open_type(action);
        let typed = ty.conform(&self.args).map_err(BadArguments::Misfit)?;
        check_declared(&ty, &self.args)?;
        Ok(typed.as_map().cloned().unwrap_or_default())
    }

    pub(crate) fn cited(&self, state: &State) -> Result<Vec<FactRef>, BadArguments> {
        let mut cited = Vec::new();
        for name in self.evidence.iter().filter(|name| name.as_str() != Some("")) {
            let entries = name.as_str().map(|name| usable_entries(state, name)).unwrap_or_default();
            if entries.is_empty() {
                return Err(BadArguments::FalseEvidence(name.brief()));
            }
            cited.extend(entries);
        }
        Ok(cited)
    }
}

fn check_declared(ty: &Type, value: &Value) -> Result<(), BadArguments> {
    match (ty.present(), value) {
        (Type::List(item), Value::List(items)) => items.iter().try_for_each(|each| check_declared(item, each)),
        (Type::Map(item), Value::Map(entries)) => entries.values().try_for_each(|each| check_declared(item, each)),
        (Type::Record(fields), Value::Map(entries)) => {
            for (name, item) in entries.iter() {
                let Some(field) = fields.iter().find(|field| field.name == *name) else {
                    let fix = text::suggest(name, fields.iter().map(|field| &*field.name));
                    let name = text::clip(name, 60).into();
                    return Err(BadArguments::Undeclared { name, fix: fix.unwrap_or_else(|| "it takes none".into()) });
                };
                check_declared(&field.ty, item)?;
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// `order`, `order.paid`, `detail[P1]` and `detail` all name entries.
fn usable_entries(state: &State, name: &str) -> Vec<FactRef> {
    let up_to_field = match name.find(']') {
        Some(end) => &name[..=end],
        None => name.split('.').next().unwrap_or(name),
    };
    let Ok(fact) = state.catalog.fact_ref(name).or_else(|_| state.catalog.fact_ref(up_to_field)) else {
        return Vec::new();
    };
    state.facts.within(&fact).filter(|(_, entry)| entry.is_usable()).map(|(fact, _)| fact.clone()).collect()
}

/// A logged call's declared arguments, each as its type if it fits and else as it was sent, and the first misfit.
pub(crate) fn recorded(action: &Action, sent: &Value) -> (Map, Option<String>) {
    let sent = match Type::Json.conform(sent) {
        Ok(Value::Map(sent)) => sent,
        Ok(_) => return (Map::new(), Some("the arguments are not a JSON object".into())),
        Err(mismatch) => return (Map::new(), Some(mismatch.to_string())),
    };
    let mut args = Map::new();
    let mut misfit = None;
    for param in &action.params {
        let (name, ty) = (&param.field.name, &param.field.ty);
        let Some(value) = sent.get(name).filter(|value| **value != Value::Null || !ty.is_optional()) else {
            if !ty.is_optional() && !matches!(param.fill, Fill::Bound(_)) {
                misfit.get_or_insert_with(|| format!("`{name}` is missing"));
            }
            continue;
        };
        let typed = ty.conform(value).unwrap_or_else(|mismatch| {
            misfit.get_or_insert_with(|| format!("`{name}`: {mismatch}"));
            value.clone()
        });
        args.insert(name.clone(), typed);
    }
    (args, misfit)
}
