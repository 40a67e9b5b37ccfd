//! What open-weight models leave in their text: reasoning between `<think>` tags, and calls that the server failed to
//! take out. Neither is for the user, whether the text comes whole or piece by piece.

use serde::Deserialize;
use serde_json::Value as Json;

use crate::reply::{Ending, Piece, Reply};
use crate::{Host, json};

const THINK: &str = "<think>";
const END_THINK: &str = "</think>";
const CALL: &str = "<tool_call>";
const END_CALL: &str = "</tool_call>";
/// How the chat templates of Qwen, Mistral, Llama, DeepSeek and others begin a call.
const CALL_MARKS: &[&str] = &[
    CALL,
    "[TOOL_CALLS]",
    "<|python_tag|>",
    "<function=",
    "<function_calls>",
    "<functioncall>",
    "<｜tool▁call",
    "<｜DSML｜",
];

/// Where a mark first stands as markup. After a backtick it is only being spoken of.
fn find_mark(text: &str, mark: &str) -> Option<usize> {
    text.match_indices(mark).map(|(at, _)| at).find(|at| !text[..*at].ends_with('`'))
}

/// Where a text first holds a tool call in the markup of a chat template.
pub fn find_call(text: &str) -> Option<usize> {
    CALL_MARKS.iter().filter_map(|mark| find_mark(text, mark)).min()
}

/// Whether the text ends reasoning that it never began, because the chat template did.
fn has_unopened_reasoning(text: &str) -> bool {
    let is_json = || serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
    find_mark(text, END_THINK).is_some_and(|end| !text[..end].contains(THINK)) && !is_json()
}

/// What a model's text begins with. Some chat templates open `<think>` themselves, and then nothing but the closing
/// tag tells the reasoning from an answer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Opening {
    Answer,
    /// Going by the model's name.
    MaybeReasoning,
    Reasoning,
}

impl Opening {
    pub(crate) fn guess(model: &str) -> Self {
        const SIGNS: &[&str] = &["think", "reason", "qwq", "qwen3", "r1", "deepseek", "glm", "minimax", "nemotron"];
        let model = model.to_lowercase();
        if SIGNS.iter().any(|sign| model.contains(sign)) { Self::MaybeReasoning } else { Self::Answer }
    }

    /// What is known once this reply has been seen.
    pub(crate) fn after(self, reply: &Reply) -> Self {
        let text = reply.text();
        match self {
            _ if has_unopened_reasoning(&text) => Self::Reasoning,
            Self::MaybeReasoning if reply.ending == Ending::Whole => Self::Answer,
            _ => self,
        }
    }
}

pub(crate) fn drop_reasoning(reply: &mut Reply, opening: Opening) {
    let text = reply.text();
    let ended_while_thinking = opening != Opening::Answer && reply.ending != Ending::Whole;
    if text.trim_start().starts_with(THINK) || has_unopened_reasoning(&text) || ended_while_thinking {
        let answer = find_mark(&text, END_THINK).map_or("", |end| text[end + END_THINK.len()..].trim_start());
        reply.set_text(answer.into());
    }
}

#[derive(Deserialize)]
struct WrittenCall {
    name: String,
    #[serde(default, alias = "parameters")]
    arguments: Json,
}

/// Turns calls in a reply's text into calls. If one cannot be read, or none may be made, nothing of the reply is used.
pub(crate) fn lift_calls(reply: &mut Reply, may_call: bool) {
    let text = reply.text();
    let Some(start) = find_call(&text) else { return };
    let has_calls = !reply.calls().is_empty();
    match read_calls(&text[start..]) {
        _ if reply.ending != Ending::Whole || has_calls => {}
        Some(calls) if may_call => reply.pieces.extend(calls),
        _ if may_call => reply.ending = Ending::Unusable("a tool call was written as text; make it as a call".into()),
        _ => reply.ending = Ending::Unusable("it held a tool call, and only words are wanted".into()),
    }
    reply.set_text(text[..start].trim_end().into());
}

fn read_calls(markup: &str) -> Option<Vec<Piece>> {
    let mut calls = Vec::new();
    for block in markup.strip_prefix(CALL)?.split(CALL) {
        let (written, after) = block.split_once(END_CALL).unwrap_or((block, ""));
        if find_call(after).is_some() {
            return None;
        }
        let call = WrittenCall::deserialize(json::parse(written).ok()?).ok()?;
        calls.push(Piece::call(String::new(), call.name, json::arguments_text(&call.arguments)));
    }
    Some(calls)
}

/// Passes a reply's text to the host as it comes, holding back whatever may turn out to be reasoning, a call or a
/// secret.
pub(crate) struct Relay<'a> {
    host: &'a dyn Host,
    state: State,
    held: String,
    /// All that the host has been given.
    shown: String,
}

#[derive(PartialEq)]
enum State {
    Starting,
    Thinking,
    /// Between the reasoning and the answer's first word.
    Thought,
    Answering,
    /// Nothing more is shown before the reply is whole.
    Stopped,
}

impl<'a> Relay<'a> {
    pub(crate) fn new(host: &'a dyn Host, opening: Opening) -> Self {
        let state = if opening == Opening::Answer { State::Starting } else { State::Thinking };
        Self { host, state, held: String::new(), shown: String::new() }
    }

    /// Whether any text has come.
    pub(crate) fn has_begun(&self) -> bool {
        !self.shown.is_empty() || !self.held.is_empty()
    }

    /// The server gives the reasoning apart, so the text will not begin with it.
    pub(crate) fn reasoning_is_apart(&mut self) {
        if self.state == State::Thinking && self.held.is_empty() {
            self.state = State::Starting;
        }
    }

    pub(crate) fn push(&mut self, piece: &str) {
        if self.state == State::Stopped {
            return;
        }
        self.held.push_str(piece);
        if self.state == State::Starting {
            let start = self.held.trim_start();
            if start.starts_with(THINK) {
                self.state = State::Thinking;
            } else if !THINK.starts_with(start) {
                self.state = State::Answering;
            }
        }
        if self.state == State::Thinking {
            self.skip_reasoning();
        }
        if self.state == State::Thought && !self.held.trim_start().is_empty() {
            self.held = self.held.trim_start().into();
            self.state = State::Answering;
        }
        if self.state == State::Answering {
            self.show_what_is_safe();
        }
    }

    fn skip_reasoning(&mut self) {
        let skipped = match find_mark(&self.held, END_THINK) {
            Some(end) => {
                self.state = State::Thought;
                end + END_THINK.len()
            }
            None => self.held.floor_char_boundary(self.held.len().saturating_sub(END_THINK.len() + 1)),
        };
        self.held.drain(..skipped);
    }

    fn show_what_is_safe(&mut self) {
        let secrets = self.host.secrets();
        secrets.blank(&mut self.held);
        let marks = CALL_MARKS.iter().chain(&[END_THINK]);
        let mut safe = self.held.len() - secrets.unfinished(&self.held);
        for mark in marks {
            if let Some(start) = find_mark(&self.held, mark) {
                self.state = State::Stopped;
                safe = safe.min(start);
            }
            safe = safe.min(self.held.len() - unfinished(&self.held, mark));
        }
        // A backtick changes the meaning of a mark after it, and space before a call is dropped with the call.
        let safe = self.held[..safe].trim_end_matches(|c: char| c == '`' || c.is_whitespace()).len();
        let piece: String = self.held.drain(..safe).collect();
        self.show(&piece);
    }

    /// Shows what is left of the whole reply's text.
    pub(crate) fn finish(mut self, text: &str) {
        if let Some(rest) = text.strip_prefix(self.shown.as_str()) {
            self.show(rest);
        }
    }

    fn show(&mut self, piece: &str) {
        if !piece.is_empty() {
            self.host.text(piece);
            self.shown.push_str(piece);
        }
    }
}

/// How many bytes at the end of a text may be the start of a mark.
fn unfinished(text: &str, mark: &str) -> usize {
    let starts = mark.char_indices().rev().map(|(length, _)| &mark[..length]);
    starts.filter(|start| text.ends_with(start)).map(str::len).next().unwrap_or(0)
}
