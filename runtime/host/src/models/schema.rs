//! Sends each provider only the schema keywords that it takes. What is taken out moves to the
//! description, and the engine enforces it either way.

use serde_json::{Value as Json, json};

fn children(schema: &mut Json) -> Vec<&mut Json> {
    let inner = |(keyword, value): (&String, &'_ mut Json)| -> bool {
        matches!(keyword.as_str(), "properties" | "anyOf" | "items" | "additionalProperties") && !value.is_boolean()
    };
    let mut found = Vec::new();
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (inner((keyword, value)), keyword.as_str(), value) {
            (false, ..) => {}
            (_, "properties", Json::Object(properties)) => found.extend(properties.values_mut()),
            (_, _, Json::Array(options)) => found.extend(options),
            (_, _, single) => found.push(single),
        }
    }
    found
}

fn demote(schema: &mut Json, keyword: &str) {
    if let Some(value) = schema.as_object_mut().and_then(|schema| schema.remove(keyword)) {
        schema["description"] =
            format!("{} ({keyword}: {value})", schema["description"].as_str().unwrap_or_default()).trim().into();
    }
}

/// llama.cpp refuses a pattern that is not anchored at both ends, and drops its grammar on a class escape.
pub(super) fn portable(schema: &Json) -> Json {
    fn visit(schema: &mut Json) {
        let is_simple = |pattern: &str| {
            pattern.starts_with('^')
                && pattern.ends_with('$')
                && !pattern.contains("(?")
                && !pattern.split('\\').skip(1).any(|rest| rest.starts_with(char::is_alphabetic))
        };
        if schema["pattern"].as_str().is_some_and(|pattern| !is_simple(pattern)) {
            demote(schema, "pattern");
        }
        children(schema).into_iter().for_each(visit);
    }
    let mut schema = schema.clone();
    visit(&mut schema);
    schema
}

/// Every object closed and every field required, or `None` if some part is a map or `json`.
/// `plain` is for Anthropic, which takes no bounds and lets fields stay optional.
pub(super) fn strict(schema: &Json, plain: bool) -> Option<Json> {
    fn visit(schema: &mut Json, plain: bool) -> Option<()> {
        schema.get("type").or(schema.get("anyOf"))?;
        if schema.get("additionalProperties").is_some_and(|open| *open != false) {
            return None;
        }
        if schema.get("properties").is_some() {
            schema["additionalProperties"] = false.into();
        }
        if plain {
            ["minimum", "maximum", "exclusiveMaximum", "pattern", "maxItems"]
                .iter()
                .for_each(|keyword| demote(schema, keyword));
        } else if let Some(properties) = schema["properties"].as_object() {
            schema["required"] = json!(properties.keys().collect::<Vec<_>>());
        }
        children(schema).into_iter().try_for_each(|child| visit(child, plain))
    }
    let mut schema = schema.clone();
    visit(&mut schema, plain).map(|()| schema)
}
