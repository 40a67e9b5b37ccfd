//! YAML as the JSON that it stands for. The parser's own tree has no room for an integer beyond 64 bits, which
//! JavaScript tools write as the bounds of an `int64`.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, EnumAccess, IgnoredAny, MapAccess, SeqAccess, VariantAccess};
use serde_json::{Map, Value as Json};

pub(super) fn parse(text: &str) -> Result<Json, yaml_serde::Error> {
    yaml_serde::from_str(text).map(|Node(json)| json)
}

struct Node(Json);

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Visitor).map(Node)
    }
}

struct Visitor;

macro_rules! visit_scalars {
    ($($method:ident($from:ty) as $to:ty;)*) => {
        $(fn $method<E>(self, value: $from) -> Result<Json, E> {
            Ok(Json::from(value as $to))
        })*
    };
}

impl<'de> de::Visitor<'de> for Visitor {
    type Value = Json;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any YAML value")
    }

    // A longer integer becomes a float, as it does in JSON.
    visit_scalars! {
        visit_bool(bool) as bool;
        visit_str(&str) as &str;
        visit_i64(i64) as i64;
        visit_u64(u64) as u64;
        visit_f64(f64) as f64;
        visit_i128(i128) as f64;
        visit_u128(u128) as f64;
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_none<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Json, A::Error> {
        let mut items = Vec::new();
        while let Some(Node(item)) = sequence.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut mapping: A) -> Result<Json, A::Error> {
        let mut fields = Map::new();
        while let Some((Node(key), Node(value))) = mapping.next_entry()? {
            match key {
                Json::String(key) if key == "<<" => merge(&mut fields, value),
                Json::String(key) => _ = fields.insert(key, value),
                // As in `200:`.
                other => _ = fields.insert(other.to_string(), value),
            }
        }
        Ok(fields.into())
    }

    /// A tag means nothing to OpenAPI.
    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<Json, A::Error> {
        let (IgnoredAny, content) = tagged.variant()?;
        content.newtype_variant().map(|Node(json)| json)
    }
}

/// A mapping's own keys come before those that it merges in, and an earlier mapping before a later.
fn merge(fields: &mut Map<String, Json>, merged: Json) {
    match merged {
        Json::Object(more) => {
            for (key, value) in more {
                fields.entry(key).or_insert(value);
            }
        }
        Json::Array(mappings) => {
            for mapping in mappings {
                merge(fields, mapping);
            }
        }
        _ => {}
    }
}
