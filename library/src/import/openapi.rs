//! The operations of an OpenAPI 3 or Swagger 2 document.

use belay_ir::written;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

use super::declaration::{Declaration, Field, Obstacle, Tool};
use super::identifier;
use super::schema::{choices, flattened, follow, items, kinds, properties, required_at};
use super::types::Types;

const FORM: &str = "application/x-www-form-urlencoded";
/// Each with the effect that it is taken to have, if `via http` has it.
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

pub(super) fn operations<'a>(document: &'a Json, server: &str, only: &[String], types: &mut Types<'a>) -> Vec<Tool> {
    let mut tools = Vec::new();
    for (path, item) in document["paths"].as_object().into_iter().flatten().filter(|(path, _)| path.starts_with('/')) {
        let item = follow(document, item);
        if let Some(reference) = item["$ref"].as_str().filter(|_| only.is_empty()) {
            tools.push(Tool { name: path.clone(), declaration: Err(Obstacle::unfollowed(reference)) });
        }
        for (method, effect) in METHODS.into_iter().filter(|(method, _)| item[method].is_object()) {
            let name = match item[method]["operationId"].as_str() {
                Some(id) => identifier(id),
                None => identifier(&format!("{method} {}", path.replace('{', "by "))),
            };
            if !only.is_empty() && !only.contains(&name) {
                continue;
            }
            let operation = Operation {
                document,
                item,
                own: &item[method],
                method,
                types,
                params: Vec::new(),
                query: Vec::new(),
                is_form: false,
                notes: Vec::new(),
            };
            let declaration = match effect {
                Some(effect) => operation.declare(path, effect, server),
                None => Err(Obstacle::Method(method)),
            };
            tools.push(Tool { name, declaration });
        }
    }
    tools
}

/// An operation, and what has been made of it so far.
struct Operation<'a, 't> {
    document: &'a Json,
    /// The path's item, which holds what its operations share.
    item: &'a Json,
    own: &'a Json,
    method: &'static str,
    types: &'t mut Types<'a>,
    params: Vec<Field>,
    /// The parameters that the path must name in its query, since the others go in the body.
    query: Vec<&'a str>,
    is_form: bool,
    notes: Vec<String>,
}

impl<'a> Operation<'a, '_> {
    fn declare(mut self, path: &str, effect: &'static str, server: &str) -> Result<Declaration, Obstacle> {
        let mut body = self.own.get("requestBody").map(|body| follow(self.document, body));
        for param in items(&self.own["parameters"]).iter().chain(items(&self.item["parameters"])) {
            let param = follow(self.document, param);
            match param["in"].as_str() {
                Some("body") => body = Some(param),
                place => self.add_parameter(param, place.unwrap_or_default())?,
            }
        }
        if let Some(body) = body {
            self.add_body(body)?;
        }
        let mut via = format!("http {} {} {}", written::name(server), self.method.to_uppercase(), self.path(path)?);
        if self.is_form {
            via += " form";
        }
        let schema = self.result();
        let result = schema.as_ref().map(|schema| self.types.result(schema, &mut self.notes));
        let fails_when = schema.and_then(|schema| self.failure_test(&schema));
        if self.own["deprecated"] == true {
            self.notes.push("It is deprecated.".into());
        }
        let mut words: Vec<&str> = ["summary", "description"].iter().filter_map(|key| self.own[key].as_str()).collect();
        words.dedup();
        Ok(Declaration {
            description: words.join("\n"),
            params: self.params,
            result,
            effect,
            is_untrusted: false,
            via,
            fails_when,
            notes: self.notes,
        })
    }

    fn has_body(&self) -> bool {
        !matches!(self.method, "get" | "delete")
    }

    fn is_declared(&self, name: &str) -> bool {
        self.params.iter().any(|param| param.name == name)
    }

    /// What cannot be sent stops the whole operation only if it is required.
    fn leave_out(&mut self, why: Obstacle, is_required: bool) -> Result<(), Obstacle> {
        if is_required {
            return Err(why);
        }
        self.notes.push(format!("Left out: {why}."));
        Ok(())
    }

    fn add_parameter(&mut self, param: &'a Json, place: &str) -> Result<(), Obstacle> {
        let name = param["name"].as_str().ok_or(Obstacle::UnnamedParameter)?;
        if self.is_declared(name) {
            return Ok(());
        }
        let schema = param.get("schema").unwrap_or(param);
        let kinds = kinds(follow(self.document, schema));
        let is_required = param["required"] == true || place == "path";
        match place {
            "path" => {}
            "query" if kinds.contains(&"object") => {
                return self.leave_out(Obstacle::ObjectInQuery(name.into()), is_required);
            }
            "query" if self.has_body() => self.query.push(name),
            "query" => {}
            "formData" if kinds.contains(&"file") => return self.leave_out(Obstacle::File(name.into()), is_required),
            "formData" if !self.has_body() => return self.leave_out(Obstacle::BodyOnMethod(self.method), is_required),
            "formData" if !self.consumes_form() => return Err(Obstacle::BodyKind),
            "formData" => self.is_form = true,
            _ => {
                let note =
                    format!("The {place} `{name}` is not sent. A fixed header goes in `headers_env` in belay.toml.");
                self.notes.push(note);
                return Ok(());
            }
        }
        let description = param["description"].as_str();
        let field = match self.separator(param, place) {
            Some(mark) if kinds.contains(&"array") => self.joined_list(name, mark, is_required, description)?,
            _ => self.types.parameter(name, schema, is_required, description)?,
        };
        self.params.push(field);
        Ok(())
    }

    /// Swagger says for the whole operation how its form is encoded.
    fn consumes_form(&self) -> bool {
        let kinds = items(self.own.get("consumes").unwrap_or(&self.document["consumes"]));
        let has = |start: &str| kinds.iter().filter_map(Json::as_str).any(|kind| kind.starts_with(start));
        has(FORM) || !has("multipart/")
    }

    /// What is between the items of a list that is sent as one value. `None` if its name is repeated for each.
    fn separator(&self, param: &Json, place: &str) -> Option<&'static str> {
        let style = match self.document.get("swagger") {
            Some(_) => param["collectionFormat"].as_str().unwrap_or("csv"),
            None => param["style"].as_str().unwrap_or("form"),
        };
        let repeats = param["explode"].as_bool().unwrap_or(matches!(style, "form" | "multi"));
        match style {
            _ if repeats && place != "path" => None,
            "ssv" | "spaceDelimited" => Some(" "),
            "pipes" | "pipeDelimited" => Some("|"),
            "tsv" => Some("\t"),
            _ => Some(","),
        }
    }

    /// `via http` can only repeat a name, so such a list is declared as a string.
    fn joined_list(
        &mut self,
        name: &str,
        mark: &str,
        is_required: bool,
        about: Option<&str>,
    ) -> Result<Field, Obstacle> {
        let about = format!("{} (a list in one string, with {mark:?} between its items)", about.unwrap_or_default());
        self.types.parameter(name, &json!({ "type": "string" }), is_required, Some(&about))
    }

    fn add_body(&mut self, body: &'a Json) -> Result<(), Obstacle> {
        if let Some(reference) = body["$ref"].as_str() {
            return Err(Obstacle::unfollowed(reference));
        }
        let is_required = body["required"] == true;
        let (schema, form) = match (json_schema(body), content(body, |kind| kind.starts_with(FORM))) {
            (Some(schema), _) => (schema, None),
            (None, Some(form)) => (&form["schema"], Some(form)),
            (None, None) => return Err(Obstacle::BodyKind),
        };
        let object = flattened(self.document, schema);
        if !self.has_body() {
            // Stripe gives every operation a form, though it is empty.
            let is_empty = properties(&object).next().is_none() && kinds(&object) == ["object"];
            let is_needed = is_required || !items(&object["required"]).is_empty();
            return if is_empty { Ok(()) } else { self.leave_out(Obstacle::BodyOnMethod(self.method), is_needed) };
        }
        self.is_form = form.is_some();
        for field in self.types.parameters(schema, &mut self.notes)? {
            let name = &field.name;
            if self.is_declared(name) {
                self.notes
                    .push(format!("The body's `{name}` is not sent, since the URL has a parameter of that name."));
                continue;
            }
            let field = match form {
                Some(form) => self.form_field(field, &object, form)?,
                None => field,
            };
            self.params.push(field);
        }
        Ok(())
    }

    /// `via http` repeats a list's name and spreads an object over `name[key]`. A field that the service takes in
    /// another way is declared so that it is sent in that way.
    fn form_field(&mut self, field: Field, object: &Json, form: &Json) -> Result<Field, Obstacle> {
        let name = &field.name;
        let property = flattened(self.document, &object["properties"][name]);
        let encoding = &form["encoding"][name];
        let is_required = required_at(object, name).is_some();
        let about = property["description"].as_str();
        let is_deep = encoding["style"] == "deepObject";
        match kinds(&property)[..] {
            ["array", ..] if is_deep && !kinds(follow(self.document, &property["items"])).contains(&"object") => {
                Ok(Field { name: format!("{name}[]"), ..field })
            }
            _ if is_deep => Ok(field),
            ["array", ..] if let Some(mark) = self.separator(encoding, "form") => {
                self.joined_list(name, mark, is_required, about)
            }
            ["object", ..] => {
                let about = format!("{} (a JSON object in one string)", about.unwrap_or_default());
                self.types.parameter(name, &json!({ "type": "string" }), is_required, Some(&about))
            }
            _ => Ok(field),
        }
    }

    /// One schema for every reply that is a success. A reply with no body is null.
    fn result(&self) -> Option<Json> {
        let nothing = json!({ "type": "null" });
        let mut options = Vec::new();
        for (status, reply) in self.own["responses"].as_object()? {
            let schema = json_schema(follow(self.document, reply)).unwrap_or(&nothing);
            if status.starts_with('2') && !options.contains(&schema) {
                options.push(schema);
            }
        }
        options.iter().any(|schema| **schema != nothing).then(|| json!({ "anyOf": options }))
    }

    /// Slack and others answer a failure with 200 too, and say that a success must have `ok: true`. Every field of an
    /// imported result is optional, so such a failure would otherwise fit it.
    fn failure_test(&self, result: &Json) -> Option<String> {
        let [success] = items(&result["anyOf"]) else { return None };
        let success = flattened(self.document, success);
        let must_be_true = |name: &&str| {
            let property = follow(self.document, &success["properties"][name]);
            required_at(&success, name).is_some() && choices(property) == [true]
        };
        let flag = ["ok", "success"].into_iter().find(must_be_true)?;
        Some(format!("result.{flag} == false"))
    }

    /// The path as a string of the language. A name in it that is not declared becomes a parameter too.
    fn path(&mut self, template: &str) -> Result<String, Obstacle> {
        let hole = |name: &str| format!("{{args.{}}}", written::name(name));
        let mut path = String::new();
        for piece in template.split_inclusive('}') {
            let Some((before, name)) = piece.strip_suffix('}').and_then(|piece| piece.split_once('{')) else {
                path += &literal(piece);
                continue;
            };
            if !self.is_declared(name) {
                self.params.insert(0, self.types.parameter(name, &json!({ "type": "string" }), true, None)?);
            }
            path += &literal(before);
            path += &hole(name);
        }
        for name in &self.query {
            path.push(if path.contains('?') { '&' } else { '?' });
            path += &format!("{}={}", in_url(name), hole(name));
        }
        Ok(format!("\"{path}\""))
    }
}

/// Text as it stands inside a string of the language.
fn literal(text: &str) -> String {
    let quoted = written::string(text);
    quoted[1..quoted.len() - 1].to_owned()
}

/// What a body or a reply says of the first media type that is wanted.
fn content(body: &Json, is_wanted: fn(&str) -> bool) -> Option<&Json> {
    let (_, content) = body["content"].as_object()?.iter().find(|(kind, _)| is_wanted(kind))?;
    Some(content)
}

/// The schema of a body that is JSON.
fn json_schema(body: &Json) -> Option<&Json> {
    let in_swagger = body.get("schema");
    in_swagger.or_else(|| Some(&content(body, |kind| kind.contains("json") || kind == "*/*")?["schema"]))
}
