//! Reading a JSON Schema.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value as Json, json};

/// A chain of `$ref` or `allOf` is followed no further, since it may be a loop.
const MAX_HOPS: usize = 8;

/// What a `$ref` within the document points to.
pub(super) fn target<'a>(root: &'a Json, reference: &str) -> Option<&'a Json> {
    root.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy())
}

/// Through any `$ref` within the document.
pub(super) fn follow<'a>(root: &'a Json, mut part: &'a Json) -> &'a Json {
    for _ in 0..2 * MAX_HOPS {
        match part["$ref"].as_str().and_then(|reference| target(root, reference)) {
            Some(next) => part = next,
            None => break,
        }
    }
    part
}

/// With its `$ref` followed and its `allOf` merged.
pub(super) fn flattened(root: &Json, schema: &Json) -> Json {
    flatten(root, schema, MAX_HOPS).into()
}

fn flatten(root: &Json, schema: &Json, hops_left: usize) -> Map<String, Json> {
    let mut own = schema.as_object().cloned().unwrap_or_default();
    own.remove("allOf");
    if hops_left == 0 {
        return own;
    }
    let target = schema["$ref"].as_str().and_then(|reference| target(root, reference));
    if target.is_some() {
        own.remove("$ref");
    }
    for part in target.into_iter().chain(items(&schema["allOf"])) {
        for (key, value) in flatten(root, part, hops_left - 1) {
            match (own.get_mut(&key), value) {
                (Some(Json::Object(known)), Json::Object(more)) if key == "properties" => known.extend(more),
                (Some(Json::Array(known)), Json::Array(more)) if key == "required" => known.extend(more),
                (Some(_), _) => {}
                (None, value) => _ = own.insert(key, value),
            }
        }
    }
    own
}

/// None, unless it is a list.
pub(super) fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn properties(schema: &Json) -> impl Iterator<Item = (&String, &Json)> {
    schema["properties"].as_object().into_iter().flatten()
}

/// Where a field stands among those that an object requires.
pub(super) fn required_at(object: &Json, name: &str) -> Option<usize> {
    items(&object["required"]).iter().position(|required| required == name)
}

/// What its `type` names.
pub(super) fn kinds(schema: &Json) -> Vec<&str> {
    match &schema["type"] {
        Json::String(kind) => vec![kind],
        several => items(several).iter().filter_map(Json::as_str).collect(),
    }
}

/// The values that its `enum` or its `const` allows. None if it has neither.
pub(super) fn choices(schema: &Json) -> &[Json] {
    match schema.get("const") {
        Some(only) if !schema["enum"].is_array() => std::slice::from_ref(only),
        _ => items(&schema["enum"]),
    }
}

/// The schema of the fields that it does not name, if it says that there may be any.
pub(super) fn further_fields(object: &Json) -> Option<&Json> {
    object.get("additionalProperties").filter(|further| **further != false)
}

pub(super) fn either_of(earlier: &Json, other: &Json) -> Json {
    let mut options = earlier["anyOf"].as_array().cloned().unwrap_or_else(|| vec![earlier.clone()]);
    if options.iter().all(|known| without_prose(known) != without_prose(other)) {
        options.push(other.clone());
    }
    json!({ "anyOf": options, "description": earlier["description"] })
}

pub(super) fn without_prose(schema: &Json) -> Json {
    let Json::Object(fields) = schema else { return schema.clone() };
    let mut kept = Map::new();
    for (key, value) in fields {
        let is_prose = matches!(key.as_str(), "description" | "title") && value.is_string();
        if !is_prose {
            kept.insert(key.clone(), without_prose(value));
        }
    }
    kept.into()
}
