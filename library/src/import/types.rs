//! From JSON Schema to the types of the language. What it cannot express becomes `json`, with a comment.

use std::collections::BTreeMap;

use belay_ir::{text, written};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value as Json, json};

use super::declaration::{Field, Obstacle, Written};
use super::schema::{self, choices, flattened, further_fields, items, kinds, properties, required_at};
use super::{identifier, scalars};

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

/// Which way a value goes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    /// An argument is held to its schema as closely as the language allows.
    Sent,
    /// Services add choices, outgrow bounds and send null without saying so, and none of that may cost a whole reply.
    /// So a result's fields are all optional, and its values are held only to their kind.
    Received,
}

pub(super) struct Types<'a> {
    /// What a `$ref` points into.
    root: &'a Json,
    /// Those that were met, by their pointer. `None` while one is being written.
    named: BTreeMap<(String, Way), Option<Written>>,
    /// By name.
    definitions: BTreeMap<String, String>,
    depth: usize,
}

impl<'a> Types<'a> {
    pub(super) fn new(root: &'a Json) -> Self {
        Self { root, named: BTreeMap::new(), definitions: BTreeMap::new(), depth: 0 }
    }

    /// For a schema that holds its own definitions.
    pub(super) fn within(&mut self, root: &'a Json) -> &mut Self {
        self.root = root;
        self.named.clear();
        self
    }

    pub(super) fn definitions(&self) -> String {
        self.definitions.values().map(String::as_str).collect()
    }

    pub(super) fn result(&mut self, schema: &Json, notes: &mut Vec<String>) -> String {
        let ty = self.of(schema, Way::Received);
        notes.extend(ty.notes.iter().map(|note| format!("In its result: {note}")));
        ty.text
    }

    /// The fields of an object, as parameters.
    pub(super) fn parameters(&mut self, schema: &Json, notes: &mut Vec<String>) -> Result<Vec<Field>, Obstacle> {
        let mut object = flattened(self.root, schema);
        if let Some(reference) = object["$ref"].as_str() {
            return Err(Obstacle::unfollowed(reference));
        }
        if object.get("type").is_some() && !kinds(&object).contains(&"object") {
            return Err(Obstacle::UnnamedArguments);
        }
        if object["anyOf"].is_array() || object["oneOf"].is_array() {
            notes.push("Its arguments must take one of several forms, which is not checked here.".into());
            object["properties"] = self.properties_of_every_form(&object).into();
        }
        if further_fields(&object).is_some() {
            notes.push("It takes further arguments of any name, which cannot be declared.".into());
        }
        if let Some(Json::Object(properties)) = object.get_mut("properties") {
            properties.retain(|_, property| property["readOnly"] != true);
        }

        let mut fields = self.fields(&object, Way::Sent)?;
        for field in &mut fields {
            if matches!(&*field.name, "_reason" | "_evidence") {
                return Err(Obstacle::ReservedName(field.name.clone()));
            }
            // An optional argument that is null is left out, which is not the same to the tool.
            if field.ty.is_optional() && required_at(&object, &field.name).is_some() {
                let otherwise = text::clip(&field.ty.text.replace('\n', " "), 120);
                let otherwise = otherwise.trim_end_matches('?');
                field.ty =
                    Written::json_since(format!("it must be sent even when it is null; otherwise it is {otherwise}"));
            }
        }
        Ok(fields)
    }

    fn properties_of_every_form(&self, object: &Json) -> Map<String, Json> {
        let mut all = object["properties"].as_object().cloned().unwrap_or_default();
        for form in items(&object["anyOf"]).iter().chain(items(&object["oneOf"])) {
            for (name, property) in properties(&flattened(self.root, form)) {
                let is_shared = object["properties"].get(name).is_some();
                match all.get_mut(name) {
                    Some(_) if is_shared => {}
                    Some(earlier) => *earlier = schema::either_of(earlier, property),
                    None => _ = all.insert(name.clone(), property.clone()),
                }
            }
        }
        all
    }

    /// Those that are required come first.
    fn fields(&mut self, object: &Json, way: Way) -> Result<Vec<Field>, Obstacle> {
        let mut properties: Vec<_> = properties(object).collect();
        properties.sort_by_key(|(name, _)| required_at(object, name).unwrap_or(usize::MAX));
        let mut fields = Vec::new();
        for (name, property) in properties {
            let is_required = way == Way::Sent && required_at(object, name).is_some() && property["readOnly"] != true;
            let field = self.field(name, property, property["description"].as_str(), way)?;
            fields.push(if is_required { field } else { Field { ty: field.ty.optional(), ..field } });
        }
        Ok(fields)
    }

    pub(super) fn parameter(
        &mut self,
        name: &str,
        schema: &Json,
        is_required: bool,
        description: Option<&str>,
    ) -> Result<Field, Obstacle> {
        let field = self.field(name, schema, description.or(schema["description"].as_str()), Way::Sent)?;
        Ok(if is_required { field } else { Field { ty: field.ty.optional(), ..field } })
    }

    fn field(&mut self, name: &str, schema: &Json, description: Option<&str>, way: Way) -> Result<Field, Obstacle> {
        if name.is_empty() || name.contains(|c: char| c == '`' || c.is_control()) {
            return Err(Obstacle::BadName(name.into()));
        }
        let ty = self.of(schema, way);
        let mut told = Vec::new();
        for key in TOLD.into_iter().filter(|key| !schema[key].is_null()) {
            told.push(format!("{key}: {}", schema[key]));
        }
        if let Some(choices) = schema::follow(self.root, schema).get("enum")
            && (way == Way::Received || !is_choice_of_strings(items(choices)))
        {
            told.push(format!("one of {choices}"));
        }
        let mut description = description.unwrap_or_default().trim().to_owned();
        if !told.is_empty() {
            description += &format!(" ({})", told.join(", "));
        }
        Ok(Field { name: name.into(), ty, description })
    }

    fn of(&mut self, schema: &Json, way: Way) -> Written {
        self.depth += 1;
        let mut ty =
            if self.depth > MAX_DEPTH { Written::json_since("it nests too deeply") } else { self.exact(schema, way) };
        self.depth -= 1;
        if ty.depth > MAX_DEPTH || ty.parts > MAX_PARTS {
            ty = Written::json_since("it is too large");
        }
        if schema["nullable"] == true || schema["x-nullable"] == true { ty.optional() } else { ty }
    }

    fn exact(&mut self, schema: &Json, way: Way) -> Written {
        let has_properties = schema.get("properties").is_some();
        if let Some(pointer) = schema["$ref"].as_str() {
            return self.reference(pointer, way);
        }
        match schema["allOf"].as_array().map(Vec::as_slice) {
            Some([only]) if !has_properties => return self.of(only, way),
            Some(_) => return self.of(&flattened(self.root, schema), way),
            None => {}
        }
        if !has_properties && let Some(options) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
            return self.either(options, way);
        }

        let mut kinds = kinds(schema);
        let is_nullable = kinds.contains(&"null") || choices(schema).contains(&Json::Null);
        kinds.retain(|kind| *kind != "null");
        if is_choice_of_strings(choices(schema)) {
            kinds = vec!["string"];
        }
        let ty = match (kinds.as_slice(), way) {
            (["string"], Way::Received) => Written::plain("string"),
            (["string"], Way::Sent) if is_choice_of_strings(choices(schema)) => scalars::one_of(choices(schema)),
            (["string"], Way::Sent) => scalars::string(schema),
            (["integer"], Way::Received) => Written::plain("int"),
            (["integer"], Way::Sent) => scalars::integer(schema),
            (["number"] | ["integer", "number"] | ["number", "integer"], Way::Received) => Written::plain("number"),
            (["number"] | ["integer", "number"] | ["number", "integer"], Way::Sent) => scalars::number(schema),
            (["boolean"], _) => Written::plain("bool"),
            (["array"], _) if schema.get("prefixItems").is_some() || schema["items"].is_array() => {
                Written::json_since("its items differ by position").inside("[", "]")
            }
            (["array"], _) => self.of(&schema["items"], way).inside("[", "]"),
            (["object"], _) => self.object(schema, way),
            ([], _) if has_properties => self.object(schema, way),
            ([], _) => Written::plain("json"),
            (several, _) => Written::json_since(format!("it may be {}", several.join(" or "))),
        };
        if is_nullable { ty.optional() } else { ty }
    }

    fn either(&mut self, options: &[Json], way: Way) -> Written {
        let others: Vec<&Json> = options.iter().filter(|option| option["type"] != "null").collect();
        let is_listed = |option: &&Json| !choices(option).is_empty() && choices(option).iter().all(Json::is_string);
        let ty = match others.as_slice() {
            [only] => self.of(only, way),
            [_, ..] if others.iter().all(is_listed) => {
                let all: Vec<&Json> = others.iter().flat_map(|option| choices(option)).collect();
                self.of(&json!({ "enum": all }), way)
            }
            _ => {
                let shown = others.iter().map(|option| text::clip(&schema::without_prose(option).to_string(), 160));
                Written::json_since(format!("it is one of several types: {}", text::list(shown, 4)))
            }
        };
        if others.len() < options.len() { ty.optional() } else { ty }
    }

    fn object(&mut self, schema: &Json, way: Way) -> Written {
        let further = further_fields(schema);
        if properties(schema).next().is_none() {
            return self.of(further.unwrap_or(&Json::Null), way).inside("map<", ">");
        }
        if further.is_some() {
            let named = text::list(properties(schema).map(|(name, _)| name), 12);
            return Written::json_since(format!("it has fields of any name beside {named}"));
        }
        match self.fields(schema, way) {
            Ok(fields) => Written::record(&fields),
            Err(why) => Written::json_since(why),
        }
    }

    fn reference(&mut self, pointer: &str, way: Way) -> Written {
        let Some(target) = schema::target(self.root, pointer) else {
            return Written::json_since(Obstacle::unfollowed(pointer));
        };
        let key = (pointer.to_owned(), way);
        match self.named.get(&key) {
            Some(Some(known)) => return known.clone(),
            Some(None) => return Written::json_since("it contains itself"),
            None => self.named.insert(key.clone(), None),
        };
        let ty = self.of(target, way);
        let named = Written { text: self.define(&type_name(pointer), &ty, way), notes: Vec::new(), ..ty };
        self.named.insert(key, Some(named.clone()));
        named
    }

    /// Gives the name that it gets, which is another if `wanted` stands for another type already.
    fn define(&mut self, wanted: &str, ty: &Written, way: Way) -> String {
        let suffix = if way == Way::Sent { "Input" } else { "Result" };
        let mut name = written::name(wanted);
        for copy in 1.. {
            let definition = ty.definition(&name);
            if *self.definitions.entry(name.clone()).or_insert_with(|| definition.clone()) == definition {
                break;
            }
            let number = if copy == 1 { String::new() } else { copy.to_string() };
            name = written::name(&format!("{wanted}{suffix}{number}"));
        }
        name
    }
}

fn is_choice_of_strings(choices: &[Json]) -> bool {
    choices.iter().any(Json::is_string) && choices.iter().all(|choice| choice.is_string() || choice.is_null())
}

/// `PetOwner` for `#/components/schemas/pet-owner`.
fn type_name(pointer: &str) -> String {
    let last = percent_decode_str(pointer.rsplit('/').next().unwrap_or_default()).decode_utf8_lossy();
    let mut name = String::new();
    for word in identifier(&last).split('_') {
        let mut letters = word.chars();
        name.extend(letters.next().into_iter().flat_map(char::to_uppercase));
        name.extend(letters);
    }
    name
}
