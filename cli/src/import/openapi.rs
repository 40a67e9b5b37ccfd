//! The operations of an OpenAPI 3 or Swagger 2 document.

use belay_ir::written;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;

use super::types::{Field, Types, target, unfollowed};
use super::{Declaration, Imported, identifier};

const METHODS: [(&str, Option<&str>); 8] = [
    ("get", Some("read")),
    ("post", Some("write")),
    ("put", Some("write idempotent")),
    ("patch", Some("write")),
    ("delete", Some("irreversible idempotent")),
    ("head", None),
    ("options", None),
    ("trace", None),
];

pub(super) fn in_url(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

pub(super) fn operations(document: &Json, server: &str, types: &mut Types, only: &[String]) -> Vec<Imported> {
    let mut all = Vec::new();
    for (path, item) in document["paths"].as_object().into_iter().flatten().filter(|(path, _)| path.starts_with('/')) {
        let item = follow(document, item);
        all.extend(
            item["$ref"]
                .as_str()
                .filter(|_| only.is_empty())
                .map(|reference| Err((path.clone(), unfollowed(reference)))),
        );
        for (method, effect) in METHODS.into_iter().filter(|(method, _)| item[method].is_object()) {
            let operation = Operation { document, path, method, item, own: &item[method] };
            let name = identifier(
                &operation.own["operationId"]
                    .as_str()
                    .map_or_else(|| format!("{method} {}", path.replace('{', "by ")), str::to_owned),
            );
            if only.is_empty() || only.contains(&name) {
                let effect = effect.ok_or_else(|| format!("`via http` has no {}", method.to_uppercase()));
                all.push(
                    effect
                        .and_then(|effect| operation.declare(&name, effect, server, types))
                        .map_err(|why| (name, why)),
                );
            }
        }
    }
    all
}

/// Through any `$ref` within the document.
fn follow<'a>(document: &'a Json, part: &'a Json) -> &'a Json {
    let next = |part: &&'a Json| target(document, part["$ref"].as_str()?);
    std::iter::successors(Some(part), next).take(16).last().unwrap_or(part)
}

/// The schema of a body that is JSON.
fn json_schema(body: &Json) -> Option<&Json> {
    let mut kinds = body["content"].as_object().into_iter().flatten();
    body.get("schema").or_else(|| Some(&kinds.find(|(kind, _)| kind.contains("json") || *kind == "*/*")?.1["schema"]))
}

fn schema_of(param: &Json) -> &Json {
    param.get("schema").unwrap_or(param)
}

struct Operation<'a> {
    document: &'a Json,
    path: &'a str,
    method: &'a str,
    item: &'a Json,
    own: &'a Json,
}

impl Operation<'_> {
    fn declare(
        &self,
        name: &str,
        effect: &'static str,
        server: &str,
        types: &mut Types,
    ) -> Result<Declaration, String> {
        let has_body = !matches!(self.method, "get" | "delete");
        let (mut params, mut notes, mut query) = (Vec::<Field>::new(), Vec::new(), Vec::new());
        let mut body = self.own.get("requestBody").map(|body| follow(self.document, body));
        let listed = [self.own, self.item].into_iter().filter_map(|owner| owner["parameters"].as_array()).flatten();
        for param in listed.map(|param| follow(self.document, param)) {
            let name = param["name"].as_str().ok_or("a parameter has no name, or lies in another file")?;
            match (param["in"].as_str().unwrap_or_default(), param["required"] == true) {
                ("body", _) => body = Some(param),
                _ if params.iter().any(|known| known.name == name) => {}
                ("query", false) if has_body => notes.push(format!(
                    "The optional query parameter `{name}` is left out, since the other arguments go in the body."
                )),
                ("query", is_required) if follow(self.document, schema_of(param))["type"] == "object" => {
                    let why = format!("its query parameter `{name}` is an object, and `via http` cannot spread one");
                    if is_required {
                        return Err(why);
                    }
                    notes.push(format!("Left out: {why}."));
                }
                (place @ ("path" | "query"), is_required)
                    if let Some(mark) = self.separator(param, place == "path" || has_body) =>
                {
                    query.extend((place == "query" && has_body).then_some(name));
                    let about = format!(
                        "{} (a list in one string, with {mark:?} between its items)",
                        param["description"].as_str().unwrap_or_default()
                    );
                    params.push(types.field(
                        name,
                        &serde_json::json!({ "type": "string" }),
                        is_required || place == "path",
                        Some(&about),
                    )?);
                }
                (place @ ("path" | "query"), is_required) => {
                    query.extend((place == "query" && has_body).then_some(name));
                    params.push(types.field(
                        name,
                        schema_of(param),
                        is_required || place == "path",
                        param["description"].as_str(),
                    )?);
                }
                ("formData", _) => return Err("its body is a form, and `via http` sends JSON".into()),
                (place, _) => notes.push(format!(
                    "The {place} `{name}` is not sent. A fixed header goes in `headers_env` in belay.toml."
                )),
            }
        }
        if let Some(reference) = body.and_then(|body| body["$ref"].as_str()) {
            return Err(unfollowed(reference));
        } else if let Some(body) = body {
            let (fields, more) = types.parameters(
                json_schema(body).filter(|_| has_body).ok_or("its body is not JSON, or its method sends none")?,
            )?;
            notes.extend(more);
            for field in fields {
                match params.iter().any(|known| known.name == field.name) {
                    true => notes.push(format!(
                        "The body's `{}` is not sent, since the URL has a parameter of that name.",
                        field.name
                    )),
                    false => params.push(field),
                }
            }
        }
        let path = self.path_with(&query, &mut params, types)?;
        let result = self.result().map(|schema| types.result(&schema, &mut notes));
        let mut words: Vec<&str> =
            [&self.own["summary"], &self.own["description"]].into_iter().filter_map(Json::as_str).collect();
        words.dedup();
        notes.extend((self.own["deprecated"] == true).then(|| "It is deprecated.".into()));
        let via = format!("http {} {} {path}", written::name(server), self.method.to_uppercase());
        Ok(Declaration { name: name.into(), description: words.join("\n"), params, result, effect, via, notes })
    }

    /// One schema for every reply that is a success. A reply with no body is null.
    fn result(&self) -> Option<Json> {
        let successes = self.own["responses"].as_object()?.iter().filter(|(status, _)| status.starts_with('2'));
        let (mut options, nothing) = (Vec::new(), serde_json::json!({ "type": "null" }));
        for schema in successes.map(|(_, reply)| json_schema(follow(self.document, reply)).unwrap_or(&nothing)) {
            options.extend((!options.contains(&schema)).then_some(schema));
        }
        options.iter().any(|schema| **schema != nothing).then(|| serde_json::json!({ "anyOf": options }))
    }

    /// What is between the items of a list that is sent as one value. `via http` only repeats the name.
    fn separator(&self, param: &Json, is_one_value: bool) -> Option<&'static str> {
        let style = match self.document.get("swagger") {
            _ if follow(self.document, schema_of(param))["type"] != "array" => return None,
            Some(_) => param["collectionFormat"].as_str().unwrap_or("csv"),
            None => param["style"].as_str().unwrap_or("form"),
        };
        let repeats = param["explode"].as_bool().unwrap_or(matches!(style, "form" | "multi"));
        (is_one_value || !repeats).then_some(match style {
            "ssv" | "spaceDelimited" => " ",
            "pipes" | "pipeDelimited" => "|",
            "tsv" => "\t",
            _ => ",",
        })
    }

    /// The path as a string of the language. A name in it that is not declared becomes a parameter too.
    fn path_with(&self, query: &[&str], params: &mut Vec<Field>, types: &mut Types) -> Result<String, String> {
        let (mut written, literal) =
            (String::new(), |text: &str| written::string(text)[1..].strip_suffix('"').unwrap_or_default().to_owned());
        let hole = |name: &str| format!("{{args.{}}}", written::name(name));
        for piece in self.path.split_inclusive('}') {
            let Some((before, name)) = piece.strip_suffix('}').and_then(|piece| piece.split_once('{')) else {
                written += &literal(piece);
                continue;
            };
            if params.iter().all(|param| param.name != name) {
                params.insert(0, types.field(name, &serde_json::json!({ "type": "string" }), true, None)?);
            }
            written += &(literal(before) + &hole(name));
        }
        for name in query {
            written += &format!("{}{}={}", if written.contains('?') { '&' } else { '?' }, in_url(name), hole(name));
        }
        Ok(format!("\"{written}\""))
    }
}
