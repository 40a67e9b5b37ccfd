//! The input of a decision.

use std::collections::BTreeMap;

use belay_ir::Value;
use regorus::Value as Rego;

/// A JSON document in the evaluator's own form. Copies share their contents, so a run converts
/// each fact once and reuses it in every decision.
#[derive(Clone, Debug)]
pub struct Doc(pub(crate) Rego);

impl Doc {
    pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Doc)>) -> Self {
        Self(fields.into_iter().map(|(key, doc)| (Rego::from(key), doc.0)).collect::<BTreeMap<_, _>>().into())
    }

    pub fn list(items: impl IntoIterator<Item = Doc>) -> Self {
        Self(items.into_iter().map(|doc| doc.0).collect::<Vec<_>>().into())
    }

    /// Sets, or given `None` removes, a field of this object or of the object in `under`.
    pub fn set(&mut self, under: Option<&str>, key: &str, value: Option<Doc>) {
        let Ok(mut object) = self.0.as_object_mut() else { return };
        if let Some(under) = under {
            let Ok(inner) = object.get_or_insert_with(under.into(), Rego::new_object).as_object_mut() else { return };
            object = inner;
        }
        match value {
            Some(doc) => object.insert(key.into(), doc.0),
            None => object.remove(&key.into()),
        };
    }

    pub fn push(&mut self, item: Doc) {
        if let Ok(items) = self.0.as_array_mut() {
            items.push(item.0);
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        serde_json::to_value(&self.0).unwrap_or_default()
    }

    pub fn action_name(&self) -> Option<&str> {
        if let Rego::String(name) = &self.0["action"]["name"] { Some(name) } else { None }
    }
}

impl From<&Value> for Doc {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Self(Rego::Null),
            Value::Bool(flag) => (*flag).into(),
            Value::String(text) => Self(Rego::String(text.clone())),
            Value::Duration(_) | Value::Time(_) => value.to_text().as_str().into(),
            Value::Number(_) | Value::Wide(_) => Self(value.to_json().into()),
            Value::List(items) => Self::list(items.iter().map(Self::from)),
            Value::Map(fields) => {
                let fields = fields.iter().map(|(key, item)| (Rego::String(key.clone()), Self::from(item).0));
                Self(fields.collect::<BTreeMap<_, _>>().into())
            }
        }
    }
}

impl From<&str> for Doc {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<bool> for Doc {
    fn from(flag: bool) -> Self {
        Self(flag.into())
    }
}

impl From<i128> for Doc {
    fn from(number: i128) -> Self {
        Self(i64::try_from(number).map_or_else(|_| number.into(), Rego::from))
    }
}
