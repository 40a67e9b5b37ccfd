//! From OpenAI and Anthropic messages to calls, each with its recorded result.

use std::collections::{BTreeSet, VecDeque};
use std::io::Read;

use serde_json::Value as Json;

use super::split::{Broken, Piece, Splitter};

pub(super) struct Conversation {
    pub(super) id: String,
    pub(super) calls: Vec<Call>,
}

pub(super) struct Call {
    /// The positions of its message in the conversation, and of the call in that message.
    pub(super) message: usize,
    pub(super) position: usize,
    pub(super) action: String,
    pub(super) arguments: Result<Json, String>,
    pub(super) result: Option<ToolResult>,
    pub(super) id: Option<String>,
}

pub(super) struct ToolResult {
    pub(super) text: String,
    pub(super) is_error: bool,
    id: Option<String>,
}

/// Each entry of a log is a conversation or a list of messages. Messages by themselves are one conversation.
pub(super) struct Conversations<R> {
    pieces: Splitter<R>,
    loose: Option<(usize, Vec<Json>)>,
    ready: VecDeque<Result<Conversation, Broken>>,
    /// A conversation without an id is named by its position.
    count: usize,
}

impl<R: Read> Conversations<R> {
    pub(super) fn new(log: R) -> Self {
        Self { pieces: Splitter::new(log), loose: None, ready: VecDeque::new(), count: 0 }
    }

    fn finish_loose(&mut self) {
        if let Some((line, messages)) = self.loose.take() {
            self.add(line, &Json::Array(messages));
        }
    }

    fn add(&mut self, line: usize, entry: &Json) {
        self.count += 1;
        let id = ["id", "conversation_id", "conversation"].iter().find_map(|key| id_of(&entry[key]));
        let calls = match entry.as_array().or(entry["messages"].as_array()) {
            Some(messages) => calls_of(messages),
            None => Err("this is no conversation; write each as {\"id\": \"…\", \"messages\": […]}".into()),
        };
        let conversation = calls.map(|calls| Conversation { id: id.unwrap_or_else(|| self.count.to_string()), calls });
        self.ready.push_back(conversation.map_err(|problem| Broken { line, problem }));
    }
}

impl<R: Read> Iterator for Conversations<R> {
    type Item = Result<Conversation, Broken>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            match self.pieces.next() {
                Some(Ok(Piece::Value(line, message)))
                    if message["role"].is_string() && message["messages"].is_null() =>
                {
                    self.loose.get_or_insert((line, Vec::new())).1.push(message);
                }
                Some(piece) => {
                    self.finish_loose();
                    match piece {
                        Ok(Piece::Value(line, entry)) => self.add(line, &entry),
                        Ok(Piece::EndOfArray) => {}
                        Err(broken) => self.ready.push_back(Err(broken)),
                    }
                }
                None => {
                    self.finish_loose();
                    break;
                }
            }
        }
        self.ready.pop_front()
    }
}

fn id_of(value: &Json) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string)).filter(|id| !id.is_empty())
}

fn calls_of(messages: &[Json]) -> Result<Vec<Call>, String> {
    let (mut calls, mut results) = (Vec::<Call>::new(), Vec::new());
    // The calls from here on are those that the results being gathered answer.
    let mut open = 0;
    for (index, message) in messages.iter().enumerate() {
        let made = made_by(index, message).map_err(|problem| format!("message {index} {problem}"))?;
        if !made.is_empty() && !results.is_empty() {
            pair(&mut calls[open..], std::mem::take(&mut results));
            open = calls.len();
        }
        calls.extend(made);
        results.extend(results_in(message).filter(|_| open < calls.len()));
    }
    pair(&mut calls[open..], results);
    Ok(calls)
}

/// By id where ids tell the calls apart, and else in order. Real logs repeat ids, so those of other turns never count.
fn pair(calls: &mut [Call], results: Vec<ToolResult>) {
    let ids: BTreeSet<&String> = calls.iter().filter_map(|call| call.id.as_ref()).collect();
    let answered: BTreeSet<&String> = results.iter().filter_map(|result| result.id.as_ref()).collect();
    if ids.len() == calls.len() && answered.len() == results.len() && !answered.is_disjoint(&ids) {
        let mut by_id: std::collections::BTreeMap<_, _> =
            results.into_iter().map(|result| (result.id.clone(), result)).collect();
        calls.iter_mut().for_each(|call| call.result = by_id.remove(&call.id));
    } else {
        let last = calls.last().map(|call| call.message);
        let answers_all = results.len() == calls.len();
        let answered = calls.iter_mut().filter(|call| answers_all || Some(call.message) == last);
        answered.zip(results).for_each(|(call, result)| call.result = Some(result));
    }
}

fn blocks<'a>(message: &'a Json, kinds: &'a [&str]) -> impl Iterator<Item = &'a Json> {
    message["content"].as_array().into_iter().flatten().filter(|block| kinds.iter().any(|kind| block["type"] == *kind))
}

fn made_by(index: usize, message: &Json) -> Result<Vec<Call>, String> {
    // A call in a shape that is not read here would pass unjudged.
    if !message["role"].is_string() || (message["content"].is_null() && message["parts"].is_array()) {
        return Err("is not an OpenAI or Anthropic message; it needs a `role`, and `content` or `tool_calls`".into());
    }
    let listed = match &message["tool_calls"] {
        Json::Null => &[][..],
        Json::Array(listed) => listed,
        _ => return Err("has `tool_calls` that is not a list".into()),
    };
    let legacy = Some(&message["function_call"]).filter(|call| !call.is_null() && listed.is_empty());
    let used = blocks(message, &["tool_use", "mcp_tool_use", "server_tool_use"]).filter(|_| listed.is_empty());
    let read = |(position, call): (usize, &Json)| {
        let function = call.get("function").unwrap_or(call);
        let action = function["name"]
            .as_str()
            .ok_or_else(|| format!("has a tool call without a name, at position {position}"))?;
        let arguments = match ["arguments", "input", "args"].iter().find_map(|key| function.get(key)) {
            Some(Json::String(text)) if !text.trim().is_empty() => {
                serde_json::from_str(text).map_err(|error| format!("the arguments are not valid JSON: {error}"))
            }
            None | Some(Json::Null | Json::String(_)) => Ok(Json::Object(Default::default())),
            Some(given) => Ok(given.clone()),
        };
        Ok(Call { message: index, position, action: action.into(), arguments, result: None, id: id_of(&call["id"]) })
    };
    listed.iter().chain(legacy).chain(used).enumerate().map(read).collect()
}

fn results_in(message: &Json) -> impl Iterator<Item = ToolResult> {
    let whole = matches!(message["role"].as_str(), Some("tool" | "function")).then_some(message);
    whole.into_iter().chain(blocks(message, &["tool_result", "mcp_tool_result"])).map(|result| ToolResult {
        text: text_of(&result["content"]),
        is_error: result["is_error"] == true || result["status"] == "error",
        id: id_of(&result["tool_call_id"]).or_else(|| id_of(&result["tool_use_id"])),
    })
}

fn text_of(content: &Json) -> String {
    match content {
        Json::Null => String::new(),
        Json::String(text) => text.clone(),
        Json::Array(parts) if parts.iter().any(|part| part["type"] == "text" && part["text"].is_string()) => {
            parts.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n")
        }
        data => data.to_string(),
    }
}
