//! Lowering types to JSON Schema.

use serde_json::{Value as Json, json};

use crate::{Range, Type};

/// Whether records refuse fields that they do not declare.
#[derive(Clone, Copy, PartialEq)]
pub enum Records {
    /// Arguments.
    Closed,
    /// Results.
    Open,
}

impl Type {
    pub fn schema(&self, records: Records) -> Json {
        match self {
            Self::Json => json!({}),
            Self::Bool => json!({ "type": "boolean" }),
            Self::Time => json!({ "type": "string", "format": "date-time" }),
            Self::Duration(_) => {
                json!({ "type": "string", "description": "A duration such as 250ms, 30s, 10m, 24h or 7d" })
            }
            Self::String(None) => json!({ "type": "string" }),
            Self::String(Some(pattern)) => json!({ "type": "string", "pattern": pattern.portable() }),
            Self::Int(range) => bounded("integer", range),
            Self::Number(range) => bounded("number", range),
            Self::Enum(names) => json!({ "type": "string", "enum": names }),
            Self::List(item) => json!({ "type": "array", "items": item.schema(records) }),
            Self::Map(item) => json!({ "type": "object", "additionalProperties": item.schema(records) }),
            Self::Optional(inner) => nullable(inner.present().schema(records)),
            Self::Record(fields) => {
                let required: Vec<_> =
                    fields.iter().filter(|field| !field.ty.is_optional()).map(|field| &field.name).collect();
                let mut schema = json!({ "type": "object", "properties": {}, "required": required });
                for field in fields.iter() {
                    let mut property = field.ty.schema(records);
                    if let Some(description) = &field.description {
                        let format = property["description"].as_str().map(|format| format!(". {format}"));
                        property["description"] = json!(format!("{description}{}", format.unwrap_or_default()));
                    }
                    schema["properties"][&*field.name] = property;
                }
                if records == Records::Closed {
                    schema["additionalProperties"] = json!(false);
                }
                schema
            }
        }
    }
}

fn bounded(kind: &str, range: &Range) -> Json {
    let mut schema = json!({ "type": kind });
    if let Some(min) = &range.min {
        schema["minimum"] = min.to_json();
    }
    if let Some(max) = &range.max {
        schema[if range.exclusive { "exclusiveMaximum" } else { "maximum" }] = max.to_json();
    }
    schema
}

fn nullable(mut schema: Json) -> Json {
    if let Some(kind) = schema.get_mut("type") {
        *kind = json!([kind, "null"]);
    }
    if let Some(Json::Array(choices)) = schema.get_mut("enum") {
        choices.push(Json::Null);
    }
    schema
}
