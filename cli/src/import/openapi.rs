//! The operations of an OpenAPI 3 or Swagger 2 document.

use belay_ir::written;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;

use super::types::{Field, Types};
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
    let next = |part: &&'a Json| document.pointer(part["$ref"].as_str()?.strip_prefix('#')?);
    std::iter::successors(Some(part), next).take(16).last().unwrap_or(part)
}

/// The schema of a body that is JSON.
fn json_schema(body: &Json) -> Option<&Json> {
    let mut kinds = body["content"].as_object().into_iter().flatten();
    body.get("schema").or_else(|| Some(&kinds.find(|(kind, _)| kind.contains("json") || *kind == "*/*")?.1["schema"]))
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
                (place @ ("path" | "query"), is_required) => {
                    query.extend((place == "query" && has_body).then_some(name));
                    params.push(types.field(
                        name,
                        param.get("schema").unwrap_or(param),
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
        if let Some(body) = body {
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
        let mut successes =
            self.own["responses"].as_object().into_iter().flatten().filter(|(status, _)| status.starts_with('2'));
        let result = successes
            .find_map(|(_, reply)| json_schema(follow(self.document, reply)))
            .map(|schema| types.result(schema, &mut notes));
        let mut words: Vec<&str> =
            [&self.own["summary"], &self.own["description"]].into_iter().filter_map(Json::as_str).collect();
        words.dedup();
        notes.extend((self.own["deprecated"] == true).then(|| "It is deprecated.".into()));
        let via = format!("http {} {} {path}", written::name(server), self.method.to_uppercase());
        Ok(Declaration { name: name.into(), description: words.join("\n"), params, result, effect, via, notes })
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
