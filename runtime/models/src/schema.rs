//! Sends each provider only the schema keywords that it takes. What is taken out moves to the description, and the
//! engine enforces it either way.

use serde_json::{Value as Json, json};

/// llama.cpp refuses a pattern that is not anchored at both ends, and drops its grammar on a class escape.
pub(crate) fn portable(schema: &Json) -> Json {
    let mut schema = schema.clone();
    visit(&mut schema, &mut |part| {
        if part["pattern"].as_str().is_some_and(|pattern| !is_simple(pattern)) {
            demote(part, "pattern");
        }
    });
    schema
}

fn is_simple(pattern: &str) -> bool {
    let has_class = pattern.split('\\').skip(1).any(|rest| rest.starts_with(char::is_alphabetic));
    pattern.starts_with('^') && pattern.ends_with('$') && !pattern.contains("(?") && !has_class
}

/// The name, schema and strictness of a JSON answer, as both of OpenAI's protocols take them. In strict mode every
/// field is required.
pub(crate) fn for_openai(schema: &Json) -> Json {
    let portable = portable(schema);
    let Some(mut strict) = closed(&portable) else {
        return json!({ "name": "answer", "strict": false, "schema": portable });
    };
    visit(&mut strict, &mut |part| {
        if let Some(properties) = part["properties"].as_object() {
            part["required"] = json!(properties.keys().collect::<Vec<_>>());
        }
    });
    json!({ "name": "answer", "strict": true, "schema": strict })
}

/// Anthropic takes no bounds, and no `enum` beside a list of types.
pub(crate) fn for_anthropic(schema: &Json) -> Option<Json> {
    let mut schema = closed(schema)?;
    visit(&mut schema, &mut |part| {
        for keyword in ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "pattern", "maxItems"] {
            demote(part, keyword);
        }
        if let Some(fields) = part.as_object_mut()
            && fields.contains_key("enum")
            && fields.get("type").is_some_and(Json::is_array)
        {
            fields.remove("type");
        }
    });
    Some(schema)
}

/// Every object closed, or `None` if some part is a map or any JSON.
fn closed(schema: &Json) -> Option<Json> {
    let mut schema = schema.clone();
    let mut is_open = false;
    visit(&mut schema, &mut |part| {
        is_open |= part.get("type").is_none() && part.get("anyOf").is_none();
        is_open |= part.get("additionalProperties").is_some_and(|more| *more != false);
        if part.get("properties").is_some() {
            part["additionalProperties"] = false.into();
        }
    });
    (!is_open).then_some(schema)
}

/// Calls `change` on a schema and on each schema inside it.
fn visit(schema: &mut Json, change: &mut dyn FnMut(&mut Json)) {
    if !schema.is_object() {
        return;
    }
    change(schema);
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        let inner: Vec<&mut Json> = match (keyword.as_str(), value) {
            ("properties", Json::Object(properties)) => properties.values_mut().collect(),
            ("anyOf", Json::Array(options)) => options.iter_mut().collect(),
            ("items" | "additionalProperties", single) => vec![single],
            _ => continue,
        };
        for part in inner {
            visit(part, change);
        }
    }
}

fn demote(schema: &mut Json, keyword: &str) {
    let Some(value) = schema.as_object_mut().and_then(|schema| schema.remove(keyword)) else { return };
    let description = format!("{} ({keyword}: {value})", schema["description"].as_str().unwrap_or_default());
    schema["description"] = description.trim().into();
}
