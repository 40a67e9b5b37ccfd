//! From JSON Schema to the types of the language. What it cannot express becomes `json`, with a comment.

use std::collections::BTreeMap;

use belay_ir::{Decimal, Pattern, text, written};
use serde_json::{Map, Value as Json, json};

/// Named types count too, since the compiler expands them and has limits of its own.
const MAX_DEPTH: usize = 40;
const MAX_PARTS: usize = 5_000;
/// Keywords that narrow a value in a way that only the description can carry.
const TOLD: [&str; 10] = [
    "default",
    "format",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "uniqueItems",
    "multipleOf",
    "minProperties",
    "maxProperties",
];

pub(super) struct Field {
    pub(super) name: String,
    ty: Written,
    description: String,
}

#[derive(Clone, Default)]
struct Written {
    text: String,
    /// Why it is less exact than its schema.
    notes: Vec<String>,
    depth: usize,
    parts: usize,
}

pub(super) struct Types {
    /// What a `$ref` points into.
    root: Json,
    /// Those that were met, by their pointer. `None` while one is being written.
    named: BTreeMap<String, Option<Written>>,
    definitions: BTreeMap<String, String>,
    depth: usize,
}

fn plain(text: impl Into<String>) -> Written {
    Written { text: text.into(), notes: Vec::new(), depth: 1, parts: 1 }
}

fn any_json(why: impl Into<String>) -> Written {
    Written { notes: vec![format!("`json`, since {}.", why.into())], ..plain("json") }
}

impl Written {
    fn optional(self) -> Self {
        match (self.text.ends_with('?'), self.text.starts_with('"') && self.text.contains(" | ")) {
            (true, _) => self,
            (false, true) => Self { text: format!("({})?", self.text), ..self },
            (false, false) => Self { text: format!("{}?", self.text), ..self },
        }
    }

    fn inside(self, open: &str, close: &str) -> Self {
        Self { text: format!("{open}{}{close}", self.text), depth: self.depth + 1, parts: self.parts + 1, ..self }
    }
}

/// Each line of some text after a comment's mark.
pub(super) fn comment(mark: &str, words: &str) -> String {
    let safe = text::printable(&words.replace("\r\n", "\n"));
    safe.trim().lines().map(|line| format!("{mark} {line}").trim_end().to_owned() + "\n").collect()
}

/// The inside of a record or of a list of parameters.
pub(super) fn fields(fields: &[Field]) -> String {
    let write = |field: &Field| {
        let notes: String = field.ty.notes.iter().map(|note| comment("//", note)).collect();
        format!("{notes}{}{}: {}", comment("///", &field.description), written::name(&field.name), field.ty.text)
    };
    let all: Vec<String> = fields.iter().map(write).collect();
    if all.iter().any(|field| field.contains('\n')) { format!("\n{},\n", all.join(",\n")) } else { all.join(", ") }
}

impl Types {
    pub(super) fn new(root: &Json) -> Self {
        Self { root: root.clone(), named: BTreeMap::new(), definitions: BTreeMap::new(), depth: 0 }
    }

    /// For a schema that holds its own definitions.
    pub(super) fn within(&mut self, root: &Json) -> &mut Self {
        (self.root, self.named) = (root.clone(), BTreeMap::new());
        self
    }

    pub(super) fn definitions(&self) -> String {
        self.definitions.values().map(String::as_str).collect()
    }

    pub(super) fn result(&mut self, schema: &Json, notes: &mut Vec<String>) -> String {
        let ty = self.of(schema);
        notes.extend(ty.notes.iter().map(|note| format!("In its result: {note}")));
        ty.text
    }

    /// The fields of an object, and notes on it as a whole. The error is why it is no list of parameters.
    pub(super) fn parameters(&mut self, schema: &Json) -> Result<(Vec<Field>, Vec<String>), String> {
        let mut object = self.flattened(schema, 0);
        if let Some(reference) = object["$ref"].as_str() {
            return Err(unfollowed(reference));
        } else if object.get("type").is_some_and(|kind| !kinds(kind).contains(&"object")) {
            return Err("its arguments are not an object of named fields".into());
        }
        let (mut notes, shared) = (Vec::new(), object["properties"].as_object().cloned().unwrap_or_default());
        for options in
            ["anyOf", "oneOf"].into_iter().filter_map(|key| object.get(key)?.as_array().cloned()).collect::<Vec<_>>()
        {
            notes.push("Its arguments must take one of several forms, which is not checked here.".into());
            for (name, field) in
                options.iter().flat_map(|option| self.flattened(option, 0)["properties"].as_object().cloned()).flatten()
            {
                let mut known = object["properties"].as_object().cloned().unwrap_or_default();
                let is_shared = shared.contains_key(&name);
                known
                    .entry(name)
                    .and_modify(|earlier| {
                        if !is_shared {
                            *earlier = either_of(earlier, &field)
                        }
                    })
                    .or_insert(field);
                object["properties"] = known.into();
            }
        }
        let is_open = object.get("additionalProperties").is_some_and(|more| *more != false);
        notes.extend(is_open.then(|| "It takes further arguments of any name, which cannot be declared.".into()));
        let mut fields = self.fields_of(&object, true)?;
        let is_required =
            |name: &str| object["required"].as_array().is_some_and(|names| names.iter().any(|each| each == name));
        // An optional argument that is null is left out, which is not the same to the tool.
        for field in fields.iter_mut().filter(|field| is_required(&field.name) && field.ty.text.ends_with('?')) {
            field.ty = any_json(format!(
                "it must be sent even when it is null; otherwise it is {}",
                text::clip(&field.ty.text.replace('\n', " "), 120).trim_end_matches('?')
            ));
        }
        match fields.iter().find(|field| matches!(&*field.name, "_reason" | "_evidence")) {
            Some(field) => Err(format!("Belay itself uses the name of its parameter `{}`", field.name)),
            None => Ok((fields, notes)),
        }
    }

    fn fields_of(&mut self, object: &Json, is_sent: bool) -> Result<Vec<Field>, String> {
        let required = object["required"].as_array().map_or(&[][..], Vec::as_slice);
        let place = |name: &String| required.iter().position(|each| each == name).unwrap_or(usize::MAX);
        let mut all: Vec<(&String, &Json)> = object["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, field)| !is_sent || field["readOnly"] != true)
            .collect();
        all.sort_by_key(|(name, _)| place(name));
        // A field that is only ever sent, or only ever returned, is absent the other way.
        let is_there = |name: &String, field: &Json| {
            place(name) != usize::MAX && (is_sent || (field["readOnly"] != true && field["writeOnly"] != true))
        };
        all.into_iter().map(|(name, field)| self.field(name, field, is_there(name, field), None)).collect()
    }

    pub(super) fn field(
        &mut self,
        name: &str,
        schema: &Json,
        is_required: bool,
        description: Option<&str>,
    ) -> Result<Field, String> {
        if name.is_empty() || name.contains(|c: char| c == '`' || c.is_control()) {
            return Err(format!("no field can be named {name:?}"));
        }
        let ty = self.of(schema);
        let told = TOLD
            .into_iter()
            .filter_map(|key| Some(format!("{key}: {}", schema.get(key).filter(|value| !value.is_null())?)));
        let choices = schema.get("enum").filter(|_| !ty.text.contains('"')).map(|values| format!("one of {values}"));
        let told = text::list(told.chain(choices), TOLD.len());
        let words = description.or(schema["description"].as_str()).unwrap_or_default().trim();
        let description = if told.is_empty() { words.into() } else { format!("{words} ({told})") };
        Ok(Field { name: name.into(), ty: if is_required { ty } else { ty.optional() }, description })
    }

    /// With its `$ref` followed and its `allOf` merged.
    fn flattened(&self, schema: &Json, depth: usize) -> Json {
        let mut own = schema.as_object().cloned().unwrap_or_default();
        let target = schema["$ref"].as_str().and_then(|pointer| target(&self.root, pointer)).filter(|_| depth < 8);
        own.retain(|key, _| key != "allOf" && (key != "$ref" || target.is_none()));
        for part in target.into_iter().chain(schema["allOf"].as_array().into_iter().flatten().filter(|_| depth < 8)) {
            for (key, value) in self.flattened(part, depth + 1).as_object().cloned().unwrap_or_default() {
                match (own.entry(&key).or_insert(value.clone()), value) {
                    (Json::Object(known), Json::Object(more)) if key == "properties" => known.extend(more),
                    (Json::Array(known), Json::Array(more)) if key == "required" => known.extend(more),
                    _ => {}
                }
            }
        }
        own.into()
    }

    fn of(&mut self, schema: &Json) -> Written {
        self.depth += 1;
        let ty = if self.depth > MAX_DEPTH { any_json("it nests too deeply") } else { self.exact(schema) };
        self.depth -= 1;
        let ty = if ty.depth > MAX_DEPTH || ty.parts > MAX_PARTS { any_json("it is too large") } else { ty };
        if schema["nullable"] == true || schema["x-nullable"] == true { ty.optional() } else { ty }
    }

    fn exact(&mut self, schema: &Json) -> Written {
        if let Some(pointer) = schema["$ref"].as_str() {
            return self.reference(pointer);
        }
        if let Some(parts) = schema["allOf"].as_array() {
            let is_alone = parts.len() == 1 && schema.get("properties").is_none();
            return if is_alone { self.of(&parts[0]) } else { self.of(&self.flattened(schema, 0)) };
        }
        if let Some(options) =
            schema["anyOf"].as_array().or(schema["oneOf"].as_array()).filter(|_| schema.get("properties").is_none())
        {
            return self.either(options);
        }
        let values =
            schema["enum"].as_array().cloned().or_else(|| Some(vec![schema.get("const")?.clone()])).unwrap_or_default();
        let mut names: Vec<String> = Vec::new();
        values
            .iter()
            .filter_map(Json::as_str)
            .map(written::string)
            .for_each(|name| names.extend((!names.contains(&name)).then_some(name)));
        let mut kinds = schema.get("type").map(kinds).unwrap_or_default();
        let is_nullable = kinds.contains(&"null") || values.contains(&Json::Null);
        kinds.retain(|kind| *kind != "null");
        let ty = match kinds.as_slice() {
            _ if !names.is_empty() && values.iter().all(|value| value.is_string() || value.is_null()) => {
                plain(names.join(" | "))
            }
            ["string"] => string(schema),
            ["integer"] => number("int", schema),
            ["number"] | ["integer", "number"] | ["number", "integer"] => number("number", schema),
            ["boolean"] => plain("bool"),
            ["array"] if schema.get("prefixItems").is_some() || schema["items"].is_array() => {
                any_json("its items differ by position").inside("[", "]")
            }
            ["array"] => self.of(&schema["items"]).inside("[", "]"),
            ["object"] => self.object(schema),
            [] if schema.get("properties").is_some() => self.object(schema),
            [] => plain("json"),
            several => any_json(format!("it may be {}", several.join(" or "))),
        };
        if is_nullable { ty.optional() } else { ty }
    }

    fn either(&mut self, options: &[Json]) -> Written {
        let (nulls, others): (Vec<&Json>, Vec<&Json>) = options.iter().partition(|option| option["type"] == "null");
        let values =
            |option: &&Json| option["enum"].as_array().cloned().or_else(|| Some(vec![option.get("const")?.clone()]));
        let ty =
            match (others.as_slice(), others.iter().map(values).collect::<Option<Vec<_>>>().map(|all| all.concat())) {
                ([only], _) => self.of(only),
                (_, Some(values)) if !values.is_empty() && values.iter().all(Json::is_string) => {
                    self.of(&json!({ "enum": values }))
                }
                _ => {
                    let shown = |option: &&Json| text::clip(&without_prose(option).to_string(), 160);
                    any_json(format!("it is one of several types: {}", text::list(others.iter().map(shown), 4)))
                }
            };
        if nulls.is_empty() { ty } else { ty.optional() }
    }

    fn object(&mut self, schema: &Json) -> Written {
        let more = schema.get("additionalProperties").filter(|more| **more != false);
        match (schema["properties"].as_object().filter(|fields| !fields.is_empty()), more) {
            (None, more) => self.of(more.unwrap_or(&Json::Null)).inside("map<", ">"),
            (Some(named), Some(_)) => {
                any_json(format!("it has fields of any name beside {}", text::list(named.keys(), 12)))
            }
            (Some(_), None) => match self.fields_of(schema, false) {
                Ok(all) => Written {
                    text: format!("{{ {} }}", fields(&all)),
                    notes: Vec::new(),
                    depth: 1 + all.iter().map(|field| field.ty.depth + 1).max().unwrap_or(0),
                    parts: 1 + all.iter().map(|field| field.ty.parts + 1).sum::<usize>(),
                },
                Err(why) => any_json(why),
            },
        }
    }

    fn reference(&mut self, pointer: &str) -> Written {
        let Some(target) = target(&self.root, pointer).cloned() else {
            return any_json(unfollowed(pointer));
        };
        match self.named.get(pointer) {
            Some(Some(known)) => return known.clone(),
            Some(None) => return any_json("it contains itself"),
            None => self.named.insert(pointer.into(), None),
        };
        let ty = self.of(&target);
        let words = super::identifier(
            &percent_encoding::percent_decode_str(pointer.rsplit('/').next().unwrap_or_default()).decode_utf8_lossy(),
        );
        let capital = |word: &str| {
            word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>()
        };
        let base: String = words.split('_').map(capital).collect();
        let definition = |name: &str| {
            format!(
                "{}type {name} = {}\n",
                ty.notes.iter().map(|note| comment("//", note)).collect::<String>(),
                ty.text
            )
        };
        let names = (1..).map(|copy| written::name(&if copy == 1 { base.clone() } else { format!("{base}{copy}") }));
        let name = names
            .into_iter()
            .find(|name| self.definitions.get(name).is_none_or(|known| *known == definition(name)))
            .unwrap_or_default();
        self.definitions.insert(name.clone(), definition(&name));
        let named = Written { text: name, notes: Vec::new(), ..ty };
        self.named.insert(pointer.into(), Some(named.clone()));
        named
    }
}

/// What a `$ref` within the document points to.
pub(super) fn target<'a>(root: &'a Json, reference: &str) -> Option<&'a Json> {
    root.pointer(&percent_encoding::percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy())
}

pub(super) fn unfollowed(reference: &str) -> String {
    format!(
        "{reference} {}",
        if reference.starts_with('#') { "is not in this document" } else { "is in another file, which is not read" }
    )
}

fn either_of(earlier: &Json, other: &Json) -> Json {
    let mut options = earlier["anyOf"].as_array().cloned().unwrap_or_else(|| vec![earlier.clone()]);
    options.extend(options.iter().all(|known| without_prose(known) != without_prose(other)).then(|| other.clone()));
    json!({ "anyOf": options, "description": earlier["description"] })
}

fn kinds(kind: &Json) -> Vec<&str> {
    kind.as_array().map_or(std::slice::from_ref(kind), Vec::as_slice).iter().filter_map(Json::as_str).collect()
}

fn without_prose(schema: &Json) -> Json {
    let Json::Object(fields) = schema else { return schema.clone() };
    let kept =
        fields.iter().filter(|(key, value)| !(matches!(key.as_str(), "description" | "title") && value.is_string()));
    kept.map(|(key, value)| (key.clone(), without_prose(value))).collect::<Map<_, _>>().into()
}

fn string(schema: &Json) -> Written {
    let Some(pattern) = schema["pattern"].as_str().filter(|pattern| !pattern.is_empty()) else {
        return plain("string");
    };
    let escaped = pattern.replace("\\/", "/").replace('/', "\\/");
    let written = format!("string(/{escaped}/)");
    let is_read_alike = Pattern::try_from(escaped.clone()).is_ok()
        && belay_dsl::parse(&format!("belay 1\ntype T = {written}")).1.is_empty();
    match is_read_alike && text::printable(pattern) == pattern {
        true => plain(written),
        false => {
            Written { notes: vec![format!("It must match {pattern}, which is not checked here.")], ..plain("string") }
        }
    }
}

fn number(kind: &str, schema: &Json) -> Written {
    let read = |key: &str| {
        schema[key]
            .as_number()
            .and_then(|number| number.to_string().parse::<Decimal>().ok())
            .map(|number| number.normalize())
    };
    // Older drafts mark a bound as exclusive with a flag.
    let exclusive = |bound: &str, own: &str| read(own).or(read(bound).filter(|_| schema[own] == true));
    let (above, below, is_whole) =
        (exclusive("minimum", "exclusiveMinimum"), exclusive("maximum", "exclusiveMaximum"), kind == "int");
    let (low, high) = match is_whole {
        true => (
            above.map(|low| low.floor().saturating_add(Decimal::ONE)).or(read("minimum").map(|low| low.ceil())),
            below.map(|high| high.ceil().saturating_sub(Decimal::ONE)).or(read("maximum").map(|high| high.floor())),
        ),
        false => (above.or(read("minimum")), below.or(read("maximum"))),
    };
    let dots = if high.is_none() || (below.is_some() && !is_whole) { ".." } else { "..=" };
    let shown = |bound: Option<Decimal>| bound.map(|bound| bound.to_string()).unwrap_or_default();
    let is_empty = low.zip(high).is_some_and(|(low, high)| low > high || (low == high && dots == ".."));
    let ty = if low.or(high).is_none() || is_empty {
        plain(kind)
    } else {
        plain(format!("{kind}({}{dots}{})", shown(low), shown(high)))
    };
    Written {
        notes: above
            .filter(|_| !is_whole)
            .map(|low| format!("It must be above {low}, not equal to it."))
            .into_iter()
            .collect(),
        ..ty
    }
}
