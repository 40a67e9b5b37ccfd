//! The types of the language, with named types expanded.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::operators::order;
use crate::{Name, Pattern, Value, is_default, text};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    Json,
    Bool,
    Time,
    String(Option<Pattern>),
    Int(Range),
    Number(Range),
    Duration(Range),
    Enum(Arc<[Name]>),
    List(Arc<Type>),
    Map(Arc<Type>),
    Record(Arc<[Field]>),
    /// May be absent or null.
    Optional(Arc<Type>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Field {
    pub name: Name,
    #[serde(rename = "type")]
    pub ty: Type,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

/// Bounds on a number or a duration.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Range {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<Arc<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<Arc<Value>>,
    /// Whether `max` itself lies outside the range.
    #[serde(skip_serializing_if = "is_default")]
    pub exclusive: bool,
}

impl Range {
    pub const ANY: Self = Self { min: None, max: None, exclusive: false };

    pub fn contains(&self, value: &Value) -> bool {
        let below = |ordering: Ordering| ordering.is_lt() || (ordering.is_eq() && !self.exclusive);
        self.min.as_ref().is_none_or(|min| order(value, min).is_some_and(Ordering::is_ge))
            && self.max.as_ref().is_none_or(|max| order(value, max).is_some_and(below))
    }
}

impl Type {
    pub const STRING: Self = Self::String(None);
    pub const INT: Self = Self::Int(Range::ANY);
    pub const NUMBER: Self = Self::Number(Range::ANY);
    pub const DURATION: Self = Self::Duration(Range::ANY);

    pub fn list(item: Type) -> Self {
        Self::List(Arc::new(item))
    }

    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Type)>) -> Self {
        Self::Record(fields.into_iter().map(|(name, ty)| Field { name: name.into(), ty, description: None }).collect())
    }

    pub fn optional(self) -> Self {
        if self.is_optional() { self } else { Self::Optional(Arc::new(self)) }
    }

    pub fn is_optional(&self) -> bool {
        matches!(self, Self::Optional(_))
    }

    /// The type of the value when it is there.
    pub fn present(&self) -> &Type {
        if let Self::Optional(inner) = self { inner.present() } else { self }
    }

    /// Every value of the type, when they can be listed.
    pub fn choices(&self) -> Option<Vec<Value>> {
        match self.present() {
            Self::Enum(names) => Some(names.iter().cloned().map(Value::String).collect()),
            Self::Bool => Some(vec![Value::Bool(true), Value::Bool(false)]),
            _ => None,
        }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.min.is_none() && self.max.is_none() {
            return Ok(());
        }
        let bound = |bound: &Option<Arc<Value>>| bound.as_ref().map(|value| value.to_text()).unwrap_or_default();
        let dots = if self.max.is_some() && !self.exclusive { "..=" } else { ".." };
        write!(f, "({}{dots}{})", bound(&self.min), bound(&self.max))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Json => f.write_str("json"),
            Self::Bool => f.write_str("bool"),
            Self::Time => f.write_str("time"),
            Self::String(None) => f.write_str("string"),
            Self::String(Some(pattern)) => write!(f, "string(/{}/)", pattern.source()),
            Self::Int(range) => write!(f, "int{range}"),
            Self::Number(range) => write!(f, "number{range}"),
            Self::Duration(range) => write!(f, "duration{range}"),
            Self::Enum(names) => {
                f.write_str(&names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(" | "))
            }
            Self::List(item) => write!(f, "[{item}]"),
            Self::Map(item) => write!(f, "map<{item}>"),
            Self::Record(fields) => {
                write!(f, "{{ {} }}", text::list(fields.iter().map(|field| format!("{}: {}", field.name, field.ty)), 8))
            }
            Self::Optional(inner) => write!(f, "{inner}?"),
        }
    }
}
