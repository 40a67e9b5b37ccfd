//! What a message comes to in any shape, and the ways of writing a call or a result that several shapes share.

use serde_json::{Map, Value as Json};

use super::Problem;
use crate::gate::{Arguments, ToolCall, ToolResult};
use crate::json::json_text;

const NAME_KEYS: [&str; 3] = ["name", "toolName", "tool_name"];
const ARGUMENT_KEYS: [&str; 4] = ["arguments", "input", "args", "parameters"];
const CALL_ID_KEYS: [&str; 5] = ["call_id", "toolCallId", "toolUseId", "tool_call_id", "id"];
/// Objects that stand beside a call's name and are not its arguments.
const CALL_METADATA: &[&str] = &[
    "approval",
    "cache_control",
    "caller",
    "callProviderMetadata",
    "extra_content",
    "extras",
    "output",
    "providerMetadata",
    "providerOptions",
    "result",
];

pub(super) enum Part {
    /// Whose it is depends on the role of its message.
    Text(String),
    /// Some shapes keep a call's result with it.
    Call(Call),
    Reply(Reply),
}

pub(super) struct Call {
    pub(super) id: Option<String>,
    pub(super) call: ToolCall,
}

/// A result, with whatever tells which call it answers.
pub(super) struct Reply {
    pub(super) id: Option<String>,
    pub(super) name: Option<String>,
    pub(super) result: ToolResult,
}

impl Call {
    pub(super) fn new(id: Option<String>, name: &str, arguments: Json) -> Result<Self, Problem> {
        if name.is_empty() {
            return Err(Problem::CallWithoutName);
        }
        let arguments = match arguments {
            Json::String(text) => Arguments::Text(text),
            json => Arguments::Json(json),
        };
        Ok(Self { id: id.filter(|id| !id.is_empty()), call: ToolCall { action: name.into(), arguments, result: None } })
    }

    /// An object with a name and arguments, under any of the usual keys, or with those under `function`.
    pub(super) fn read(json: &Json) -> Result<Self, Problem> {
        let function = ["function", "custom"].iter().map(|key| &json[key]).find(|inner| inner.is_object());
        let function = function.unwrap_or(json);
        let name = first_of(function, &NAME_KEYS).and_then(Json::as_str).ok_or(Problem::CallWithoutName)?;
        let arguments = match first_of(function, &ARGUMENT_KEYS) {
            Some(arguments) => arguments.clone(),
            None => {
                refuse_unknown_arguments(function)?;
                Json::Null
            }
        };
        Self::new(first_id(json, &CALL_ID_KEYS), name, arguments)
    }

    /// Frameworks often keep a call twice: in their own form, and as the provider sent it.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.call.action == other.call.action
            && match (&self.id, &other.id) {
                (Some(own), Some(other)) => own == other,
                _ => self.call.arguments.to_json().ok() == other.call.arguments.to_json().ok(),
            }
    }
}

/// A call that seems to have no arguments may have them under a key that is not known here.
pub(super) fn refuse_unknown_arguments(function: &Json) -> Result<(), Problem> {
    for (key, value) in fields(function) {
        let is_object = value.is_object() || value.as_str().is_some_and(|text| text.trim_start().starts_with('{'));
        if is_object && !CALL_METADATA.contains(&key.as_str()) {
            return Err(Problem::UnknownField(key.clone()));
        }
    }
    Ok(())
}

impl Reply {
    pub(super) fn new(id: Option<String>, content: &Json, is_error: bool) -> Self {
        Self { id, name: None, result: ToolResult { text: text_of(content), is_error } }
    }
}

/// A result is text, a list of text parts, or data.
pub(super) fn text_of(content: &Json) -> String {
    let parts = match content {
        Json::Null => return String::new(),
        Json::String(text) => return text.clone(),
        Json::Array(parts) => parts.as_slice(),
        _ => &[],
    };
    let texts: Vec<&str> = parts.iter().filter_map(text_of_part).collect();
    if texts.is_empty() { json_text(content) } else { texts.join("\n") }
}

fn text_of_part(part: &Json) -> Option<&str> {
    let is_text = matches!(part["type"].as_str(), Some("text" | "input_text" | "output_text"));
    first_of(part, &["text", "value"]).filter(|_| is_text)?.as_str()
}

/// The first of these fields that is there and not null.
pub(super) fn first_of<'a>(json: &'a Json, keys: &[&str]) -> Option<&'a Json> {
    keys.iter().map(|key| &json[key]).find(|value| !value.is_null())
}

pub(super) fn first_id(json: &Json, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| match &json[key] {
        Json::String(id) if !id.is_empty() => Some(id.clone()),
        Json::Number(id) => Some(id.to_string()),
        _ => None,
    })
}

/// The items of a field, which may be absent.
pub(super) fn list<'a>(json: &'a Json, key: &'static str) -> Result<&'a [Json], Problem> {
    match &json[key] {
        Json::Null => Ok(&[]),
        Json::Array(items) => Ok(items),
        _ => Err(Problem::NotAList(key)),
    }
}

/// Those that are not null. Python's libraries write every field that a type has.
pub(super) fn fields(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flat_map(Map::iter).filter(|(_, value)| !value.is_null())
}

/// Named by its `type` or, with none, by its first key.
pub(super) fn unknown_part(part: &Json) -> Problem {
    let name = part["type"].as_str().or_else(|| fields(part).next().map(|(key, _)| key.as_str()));
    Problem::UnknownPart(name.map_or_else(|| part.to_string(), String::from))
}

/// In lower case with only its letters, so that `toolCalls` and `tool_calls` are one word.
pub(super) fn letters(word: &str) -> String {
    word.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect()
}

/// Whether a field, or anything within it, is marked as a call in the way that some protocol marks one.
pub(super) fn holds_call(key: &str, value: &Json) -> bool {
    let is_call_word = |word: &str| {
        let word = letters(word);
        matches!(word.trim_end_matches('s'), "toolcall" | "functioncall" | "tooluse" | "toolinvocation")
    };
    match value {
        Json::String(text) if matches!(key, "response" | "completion" | "output" | "chosen" | "rejected") => {
            belay_models::wire::find_call(text).is_some()
        }
        Json::String(word) => matches!(key, "type" | "role" | "from" | "part_kind") && is_call_word(word),
        Json::Array(items) => items.iter().any(|item| holds_call(key, item)),
        Json::Object(_) => {
            let is_named = || value["function"].is_object() || first_of(value, &NAME_KEYS).is_some();
            // A name alone under this key is a request's choice of tool.
            let is_choice = key == "function_call" && fields(value).count() == 1;
            let is_call = is_call_word(key) && is_named() && !is_choice;
            is_call || fields(value).any(|(key, value)| holds_call(key, value))
        }
        _ => false,
    }
}
