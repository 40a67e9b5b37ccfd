//! Where an entry of a log keeps its messages.

use serde_json::Value as Json;

use super::Problem;
use super::parts::{fields, first_id, holds_call};
use super::transcript::Transcript;

/// The keys under which a conversation or a request lists its messages.
const HISTORIES: [&str; 6] = ["messages", "conversations", "conversation", "contents", "history", "items"];

pub(super) fn id(entry: &Json) -> Option<String> {
    first_id(entry, &["id", "conversation_id", "conversation"])
}

/// Whether it is one message by itself.
pub(super) fn is_message(entry: &Json) -> bool {
    let is_marked = ["role", "from", "type"].iter().any(|key| entry[key].is_string()) || entry["parts"].is_array();
    is_marked && history_key(entry).is_none()
}

fn history_key(entry: &Json) -> Option<&'static str> {
    HISTORIES.into_iter().find(|key| entry[key].is_array())
}

/// Reads a list of messages, a conversation, a request, a response, or a request with its response.
pub(super) fn read(entry: &Json) -> Result<Transcript, Problem> {
    let messages = messages_of(entry)?.ok_or(Problem::NoConversation)?;
    let mut transcript = Transcript::default();
    for message in messages {
        transcript.add_message(message)?;
    }
    Ok(transcript)
}

fn messages_of(entry: &Json) -> Result<Option<Vec<&Json>>, Problem> {
    if let Json::Array(messages) = entry {
        return Ok(Some(messages.iter().collect()));
    }
    if is_message(entry) {
        return Ok(Some(vec![entry]));
    }
    let history = history_key(entry).unwrap_or("input");
    let mut messages = Vec::new();
    let mut keys_read = Vec::new();
    for key in ["request", history, "response", "choices", "candidates", "output"] {
        if let Some(found) = messages_under(key, &entry[key], key == history)? {
            messages.extend(found);
            keys_read.push(key);
        }
    }
    if keys_read.is_empty() {
        return Ok(None);
    }
    for (key, value) in fields(entry) {
        if !keys_read.contains(&key.as_str()) && holds_call(key, value) {
            return Err(Problem::InConversation(Box::new(Problem::UnknownField(key.clone()))));
        }
    }
    Ok(Some(messages))
}

fn messages_under<'a>(key: &str, value: &'a Json, is_history: bool) -> Result<Option<Vec<&'a Json>>, Problem> {
    Ok(match (key, value) {
        (_, Json::Array(messages)) if is_history => Some(messages.iter().collect()),
        ("request" | "response", Json::Object(_)) => messages_of(value)?,
        // Chat completions, Gemini, Responses and Bedrock.
        ("choices", Json::Array(choices)) => choices.iter().map(|choice| choice.get("message")).collect(),
        ("candidates", Json::Array(candidates)) => {
            let contents = candidates.iter().map(|candidate| &candidate["content"]);
            Some(contents.filter(|content| !content.is_null()).collect())
        }
        ("output", Json::Array(items)) if items.iter().all(is_message) => Some(items.iter().collect()),
        ("output", _) if is_message(&value["message"]) => Some(vec![&value["message"]]),
        _ => None,
    })
}
