//! OpenTelemetry's GenAI spans, as OTLP JSON or as an SDK's console exporter writes them.
//!
//! A conversation's spans lie anywhere in a log, so they are held until its end. One call may be in several: in a
//! model's output, in the span that ran it, and in the input of every later request. It counts once.

use std::collections::BTreeMap;

use belay_ir::time::Time;
use serde_json::{Map, Value as Json};

use super::parts::{Call, Part, Reply, fields, first_id, first_of, holds_call, letters, list, text_of};
use super::{Conversation, LoggedCall, Problem, Unread, message};
use crate::gate::{Arguments, ToolResult};
use crate::json::parse_json;

/// The most text that is held, in bytes.
const MAX_HELD: usize = 1 << 30;

const INPUT: &str = "gen_ai.input.messages";
const OUTPUT: &str = "gen_ai.output.messages";
const ARGUMENTS: &str = "gen_ai.tool.call.arguments";

pub(super) fn are_spans(entry: &Json) -> bool {
    first_of(entry, &["resourceSpans", "resource_spans"]).is_some() || trace_id(entry).is_some()
}

fn trace_id(span: &Json) -> Option<String> {
    let own = || first_id(span, &["traceId", "trace_id"]).filter(|_| first_of(span, &["spanId", "span_id"]).is_some());
    first_id(&span["context"], &["trace_id"]).or_else(own).filter(|_| span["messages"].is_null())
}

/// The spans so far, by their trace, in the order that the traces were met.
#[derive(Default)]
pub(super) struct Traces {
    positions: BTreeMap<String, usize>,
    traces: Vec<Trace>,
    held: usize,
}

struct Trace {
    /// That of its conversation, if any span gives it, and else its own.
    id: String,
    spans: Vec<Span>,
}

struct Span {
    line: usize,
    name: String,
    time: i128,
    content: Result<Content, Problem>,
}

enum Content {
    /// A request to a model or an agent. `history` may repeat what earlier spans hold, and `output` is new.
    Messages { history: Vec<Part>, output: Vec<Part> },
    /// A request whose reply was not captured, and may have held calls.
    Uncaptured,
    /// A tool was run. Its arguments are null if they were not captured.
    Tool(Call),
}

impl Traces {
    pub(super) fn add(&mut self, entry: &Json, line: usize) -> Result<(), Problem> {
        let Some(resources) = first_of(entry, &["resourceSpans", "resource_spans"]) else {
            return self.add_span(entry, line);
        };
        for resource in resources.as_array().ok_or(Problem::NotAList("resourceSpans"))? {
            for scope in list(resource, "scopeSpans")?.iter().chain(list(resource, "scope_spans")?) {
                for span in list(scope, "spans")? {
                    self.add_span(span, line)?;
                }
            }
        }
        Ok(())
    }

    fn add_span(&mut self, span: &Json, line: usize) -> Result<(), Problem> {
        let trace_id = trace_id(span).ok_or(Problem::NoConversation)?;
        let attributes = attributes(span)?;
        let content = content(span, &attributes).transpose();
        let conversation = first_id(&attributes, &["gen_ai.conversation.id"]);
        if content.is_none() && conversation.is_none() {
            return Ok(());
        }
        self.held += fields(&attributes).map(|(_, value)| text_of(value).len()).sum::<usize>();
        if self.held > MAX_HELD {
            return Err(Problem::TooManySpans(MAX_HELD >> 20));
        }
        let position = *self.positions.entry(trace_id.clone()).or_insert(self.traces.len());
        if position == self.traces.len() {
            self.traces.push(Trace { id: trace_id.trim_start_matches("0x").into(), spans: Vec::new() });
        }
        let trace = &mut self.traces[position];
        if let Some(id) = conversation {
            trace.id = id;
        }
        if let Some(content) = content {
            let name = span["name"].as_str().unwrap_or_default().into();
            trace.spans.push(Span { line, name, time: time_of(span, &attributes), content });
        }
        Ok(())
    }

    pub(super) fn into_conversations(self) -> Vec<Result<Conversation, Unread>> {
        let mut positions = BTreeMap::new();
        let mut conversations: Vec<Trace> = Vec::new();
        for trace in self.traces {
            let position = *positions.entry(trace.id.clone()).or_insert(conversations.len());
            match conversations.get_mut(position) {
                Some(conversation) => conversation.spans.extend(trace.spans),
                None => conversations.push(trace),
            }
        }
        conversations.into_iter().map(Trace::into_conversation).collect()
    }
}

/// Those of the span and of its events, as one object.
fn attributes(span: &Json) -> Result<Json, Problem> {
    let mut all = Map::new();
    for owner in list(span, "events")?.iter().chain([span]) {
        match &owner["attributes"] {
            Json::Array(pairs) => all.extend(key_values(pairs)),
            object => all.extend(fields(object).map(|(key, value)| (key.clone(), value.clone()))),
        }
    }
    Ok(all.into())
}

fn key_values(pairs: &[Json]) -> Map<String, Json> {
    pairs.iter().map(|pair| (text_of(&pair["key"]), any_value(&pair["value"]))).collect()
}

/// OTLP wraps each value in an object that names its kind.
fn any_value(wrapped: &Json) -> Json {
    let Some((kind, value)) = fields(wrapped).next() else { return Json::Null };
    let values = value["values"].as_array().map_or(&[][..], Vec::as_slice);
    match (letters(kind).as_str(), value) {
        ("arrayvalue", _) => values.iter().map(any_value).collect(),
        ("kvlistvalue", _) => key_values(values).into(),
        ("intvalue", Json::String(digits)) => parse_json(digits).unwrap_or_else(|_| value.clone()),
        _ => value.clone(),
    }
}

fn is_agent(attributes: &Json) -> bool {
    matches!(attributes["gen_ai.operation.name"].as_str(), Some("invoke_agent" | "invoke_workflow"))
}

/// When it began, in nanoseconds. An agent's span sums up those within it, so it counts from its end.
fn time_of(span: &Json, attributes: &Json) -> i128 {
    let keys = match is_agent(attributes) {
        true => ["endTimeUnixNano", "end_time_unix_nano", "end_time"],
        false => ["startTimeUnixNano", "start_time_unix_nano", "start_time"],
    };
    let written = first_of(span, &keys).map(text_of).unwrap_or_default();
    written.parse().ok().or_else(|| Some(Time::parse(&written)?.0)).unwrap_or_default()
}

/// `None` for a span that has nothing to do with calls.
fn content(span: &Json, attributes: &Json) -> Result<Option<Content>, Problem> {
    let operation = attributes["gen_ai.operation.name"].as_str().unwrap_or_default();
    let has_failed = !attributes["error.type"].is_null()
        || first_of(&span["status"], &["code", "status_code"])
            .is_some_and(|code| *code == 2 || text_of(code).ends_with("ERROR"));
    if operation == "execute_tool" || attributes["gen_ai.tool.name"].is_string() {
        return tool(attributes, has_failed).map(Some);
    }
    let mut history = messages(attributes, INPUT)?;
    let mut output = messages(attributes, OUTPUT)?;
    if attributes[OUTPUT].is_null() {
        refuse_other_conventions(attributes)?;
        let is_inference = matches!(operation, "chat" | "generate_content" | "text_completion");
        if is_inference && !has_failed && may_have_called(attributes) {
            return Ok(Some(Content::Uncaptured));
        }
    }
    if is_agent(attributes) {
        history.append(&mut output);
    }
    Ok((!history.is_empty() || !output.is_empty()).then_some(Content::Messages { history, output }))
}

fn tool(attributes: &Json, has_failed: bool) -> Result<Content, Problem> {
    let name = attributes["gen_ai.tool.name"].as_str().unwrap_or_default();
    let mut call = Call::new(first_id(attributes, &["gen_ai.tool.call.id"]), name, attributes[ARGUMENTS].clone())?;
    let result = &attributes["gen_ai.tool.call.result"];
    if has_failed || !result.is_null() {
        call.call.result = Some(ToolResult { text: text_of(result), is_error: has_failed });
    }
    Ok(Content::Tool(call))
}

/// A span's attribute can hold no object, so messages are usually JSON in a string.
fn messages(attributes: &Json, key: &'static str) -> Result<Vec<Part>, Problem> {
    let parsed;
    let messages = match &attributes[key] {
        Json::String(text) => {
            parsed = parse_json(text).unwrap_or_default();
            parsed.as_array().ok_or(Problem::NotAList(key))?
        }
        _ => list(attributes, key)?,
    };
    let mut parts = Vec::new();
    for message in messages {
        parts.extend(message::read(message)?);
    }
    Ok(parts)
}

/// Gemini says `stop` after a call too, so only other providers are believed.
fn may_have_called(attributes: &Json) -> bool {
    let provider = first_of(attributes, &["gen_ai.provider.name", "gen_ai.system"]).map(text_of).unwrap_or_default();
    let reasons = text_of(&attributes["gen_ai.response.finish_reasons"]).to_lowercase();
    let is_gemini = ["gcp", "gemini", "vertex", "google"].iter().any(|word| provider.contains(word));
    is_gemini || reasons.is_empty() || reasons.contains("tool") || reasons.contains("function")
}

/// Older conventions and other vendors' keep calls in attributes of their own.
fn refuse_other_conventions(attributes: &Json) -> Result<(), Problem> {
    if is_agent(attributes) {
        return Ok(());
    }
    for (key, value) in fields(attributes) {
        let words = letters(key);
        let is_named_so = words.contains("toolcall") || words.contains("functioncall") || words == "toolname";
        let is_marked_so = key != INPUT && holds_call(key, &parse_json(&text_of(value)).unwrap_or_default());
        if (is_named_so && !value.is_boolean() && !value.is_number()) || is_marked_so {
            return Err(Problem::UnknownField(key.clone()));
        }
    }
    Ok(())
}

impl Trace {
    fn into_conversation(mut self) -> Result<Conversation, Unread> {
        self.spans.sort_by_key(|span| span.time);
        let are_tools_traced = self.spans.iter().any(|span| matches!(span.content, Ok(Content::Tool(_))));
        let mut merged = Merged::default();
        for (position, Span { line, name, content, .. }) in self.spans.into_iter().enumerate() {
            let added = match content {
                // Where tools are traced, their own spans hold whatever was run.
                Ok(Content::Uncaptured) if are_tools_traced => Ok(()),
                Ok(Content::Uncaptured) => Err(Problem::NotCaptured(OUTPUT)),
                Ok(Content::Messages { history, output }) => {
                    merged.add_messages(position, history, output);
                    Ok(())
                }
                Ok(Content::Tool(call)) => merged.add_run(position, call),
                Err(problem) => Err(problem),
            };
            added.map_err(|problem| Unread { line, problem: Problem::InSpan { name, problem: problem.into() } })?;
        }
        Ok(Conversation { id: self.id, calls: merged.calls })
    }
}

/// What tells a call from others: its action, and its id or, with none, its arguments.
type Key = (String, String);

fn key_of(call: &Call) -> Key {
    let arguments = || call.call.arguments.to_json().unwrap_or_default().to_string();
    (call.call.action.clone(), call.id.clone().unwrap_or_else(arguments))
}

/// The calls of a conversation, each once.
#[derive(Default)]
struct Merged {
    calls: Vec<LoggedCall>,
    /// The positions of the calls with each key, since ids repeat.
    by_key: BTreeMap<Key, Vec<usize>>,
    /// The calls that a model made and that no tool's span has claimed.
    not_run: Vec<usize>,
    user_said: Vec<String>,
}

impl Merged {
    fn push(&mut self, span: usize, call: Call) -> usize {
        let at = self.calls.len();
        self.by_key.entry(key_of(&call)).or_default().push(at);
        let position = self.calls.last().filter(|last| last.message == span).map_or(0, |last| last.position + 1);
        let user_said = std::mem::take(&mut self.user_said);
        self.calls.push(LoggedCall { message: span, position, user_said, call: call.call, id: call.id });
        at
    }

    fn add_messages(&mut self, span: usize, history: Vec<Part>, output: Vec<Part>) {
        let mut times_met: BTreeMap<Key, usize> = BTreeMap::new();
        let mut open = Vec::new();
        let parts = history.into_iter().map(|part| (part, false)).chain(output.into_iter().map(|part| (part, true)));
        for (part, is_new) in parts {
            match part {
                Part::Text(text) if self.user_said.contains(&text) => {}
                Part::Text(text) => self.user_said.push(text),
                Part::Reply(reply) => self.answer(&mut open, reply),
                Part::Call(call) if is_new => {
                    let at = self.push(span, call);
                    self.not_run.push(at);
                    open.push(at);
                }
                Part::Call(call) => {
                    let key = key_of(&call);
                    let times = times_met.entry(key.clone()).or_default();
                    let known = self.by_key.get(&key).and_then(|positions| positions.get(*times)).copied();
                    *times += 1;
                    open.push(known.unwrap_or_else(|| self.push(span, call)));
                    // What the user said before it was heard then.
                    self.user_said.clear();
                }
            }
        }
    }

    /// A tool's own span knows better whether it failed, so its result stays.
    fn answer(&mut self, open: &mut Vec<usize>, reply: Reply) {
        let is_answered = |at: &usize| reply.id.is_none() || self.calls[*at].id == reply.id;
        if let Some(place) = open.iter().position(is_answered) {
            self.calls[open.remove(place)].call.result.get_or_insert(reply.result);
        }
    }

    fn add_run(&mut self, span: usize, run: Call) -> Result<(), Problem> {
        let has_arguments = run.call.arguments != Arguments::Json(Json::Null);
        let is_this = |at: &usize| {
            let made = &self.calls[*at];
            made.call.action == run.call.action
                && match (&made.id, &run.id) {
                    (Some(own), Some(other)) => own == other,
                    _ => !has_arguments || made.call.arguments.to_json().ok() == run.call.arguments.to_json().ok(),
                }
        };
        match self.not_run.iter().position(is_this) {
            Some(place) => {
                let made = &mut self.calls[self.not_run.remove(place)].call;
                made.result = run.call.result;
                if has_arguments {
                    made.arguments = run.call.arguments;
                }
            }
            None if has_arguments => {
                self.push(span, run);
            }
            None => return Err(Problem::NotCaptured(ARGUMENTS)),
        }
        Ok(())
    }
}
