//! The input of a decision.

use std::collections::BTreeMap;
use std::sync::Arc;

use belay_ir::{Agent, Name, Type, Value};
use regorus::Value as Rego;

use crate::value::json;

/// A JSON document in the evaluator's own form. Copies share their contents, so a run converts
/// each fact once and reuses it in every decision.
#[derive(Clone, Debug)]
pub struct Doc {
    pub(crate) value: Rego,
    pub(crate) fact_types: Option<FactTypes>,
}

/// What the gate must know of an agent's facts to tell what it means that one is absent. Copies share it.
#[derive(Clone, Debug)]
pub struct FactTypes(Arc<BTreeMap<Name, FactType>>);

#[derive(Debug)]
struct FactType {
    is_keyed: bool,
    may_be_false: bool,
}

impl FactTypes {
    pub fn of(agent: &Agent) -> Self {
        let mut types = BTreeMap::new();
        for (name, fact) in &agent.facts {
            let may_be_false = matches!(fact.ty, Type::Bool | Type::Json | Type::Optional(_));
            types.insert(name.clone(), FactType { is_keyed: fact.key.is_some(), may_be_false });
        }
        Self(types.into())
    }

    pub(crate) fn is_keyed(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|fact| fact.is_keyed)
    }

    /// Whether naming the fact on a line of its own can fail though it is known. Of a fact that only a calling agent
    /// declares, that cannot be told.
    pub(crate) fn may_be_false(&self, name: &str) -> bool {
        self.0.get(name).is_none_or(|fact| fact.may_be_false)
    }
}

impl Doc {
    fn new(value: impl Into<Rego>) -> Self {
        Self { value: value.into(), fact_types: None }
    }

    /// No input at all, as a test has.
    pub(crate) fn nothing() -> Self {
        Self::new(Rego::Undefined)
    }

    pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Doc)>) -> Self {
        Self::new(fields.into_iter().map(|(key, doc)| (Rego::from(key), doc.value)).collect::<BTreeMap<_, _>>())
    }

    pub fn list(items: impl IntoIterator<Item = Doc>) -> Self {
        Self::new(items.into_iter().map(|doc| doc.value).collect::<Vec<_>>())
    }

    /// For a whole input. Rules do not see them.
    pub fn set_fact_types(&mut self, types: FactTypes) {
        self.fact_types = Some(types);
    }

    /// Sets, or given `None` removes, a field of this object or of the object in `under`.
    pub fn set(&mut self, under: Option<&str>, key: &str, value: Option<Doc>) {
        let Ok(mut object) = self.value.as_object_mut() else { return };
        if let Some(under) = under {
            let Ok(inner) = object.get_or_insert_with(under.into(), Rego::new_object).as_object_mut() else { return };
            object = inner;
        }
        match value {
            Some(doc) => object.insert(key.into(), doc.value),
            None => object.remove(&key.into()),
        };
    }

    pub fn push(&mut self, item: Doc) {
        if let Ok(items) = self.value.as_array_mut() {
            items.push(item.value);
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        json::to_serde(&self.value)
    }

    pub fn action_name(&self) -> Option<&str> {
        crate::value::text(&self.value["action"]["name"])
    }
}

impl From<&Value> for Doc {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Self::new(Rego::Null),
            Value::Bool(flag) => (*flag).into(),
            Value::String(text) => Self::new(Rego::String(text.clone())),
            Value::Duration(_) | Value::Time(_) => value.to_text().as_str().into(),
            Value::Number(whole) if whole.scale() == 0 => whole.mantissa().into(),
            // A number too long to hold stays its text, with which no arithmetic succeeds.
            Value::Number(_) | Value::Wide(_) => {
                let written = value.to_text();
                Self::new(json::number(&written).unwrap_or_else(|_| written.into()))
            }
            Value::List(items) => Self::list(items.iter().map(Self::from)),
            Value::Map(fields) => {
                let fields = fields.iter().map(|(key, item)| (Rego::String(key.clone()), Self::from(item).value));
                Self::new(fields.collect::<BTreeMap<_, _>>())
            }
        }
    }
}

impl From<&str> for Doc {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<bool> for Doc {
    fn from(flag: bool) -> Self {
        Self::new(flag)
    }
}

impl From<i128> for Doc {
    fn from(number: i128) -> Self {
        Self::new(i64::try_from(number).map_or_else(|_| number.into(), Rego::from))
    }
}
