//! Chat completions: OpenAI's older protocol, which most other servers imitate.

use reqwest::Url;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Assembler, NO_SIGNATURE, Progress, Protocol};
use crate::prompt::{Prompt, Said, Turn, only_text};
use crate::reply::{Ending, Piece, Reply, Usage};
use crate::wire::chat::{Function, Message, Part, ToolCall};
use crate::wire::{Content, or_default};
use crate::{Error, Rejection, json, schema};

/// The stop reasons that mean a whole reply, in OpenAI's words and in those of the servers that imitate it.
const WHOLE: &[&str] = &["stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "stop_sequence"];

#[derive(Debug)]
pub(crate) struct Chat;

impl Protocol for Chat {
    fn name(&self) -> &'static str {
        "chat"
    }

    fn url(&self, base: &Url, _: &Prompt) -> Url {
        belay_net::join(base, "/chat/completions")
    }

    fn needs_plain_parameters(&self) -> bool {
        false
    }

    fn body(&self, prompt: &Prompt) -> Json {
        let mut body = json!({ "model": prompt.profile.name, "messages": messages(prompt) });
        body[prompt.quirks.limit_field] = prompt.max_tokens.into();
        if let Some(temperature) = prompt.profile.temperature {
            body["temperature"] = temperature.into();
        }
        if prompt.streams {
            body["stream"] = true.into();
            if prompt.quirks.takes_stream_options {
                body["stream_options"] = json!({ "include_usage": true });
            }
        }
        // No `tool_choice`: some servers lack it, and the engine copes with plain text anyway.
        let mut tools = Vec::new();
        for tool in prompt.tools {
            let parameters = schema::portable(&tool.parameters);
            let function = json!({ "name": tool.name, "description": tool.description, "parameters": parameters });
            tools.push(json!({ "type": "function", "function": function }));
        }
        if !tools.is_empty() {
            body["tools"] = tools.into();
        }
        if let Some(wanted) = prompt.schema {
            body["response_format"] = match prompt.quirks.takes_schemas {
                true => json!({ "type": "json_schema", "json_schema": schema::for_openai(wanted) }),
                false => json!({ "type": "json_object" }),
            };
        }
        body
    }

    fn read(&self, reply: &Json) -> Result<Reply, Error> {
        let completion: Completion = json::read(reply)?;
        let Some(choice) = completion.choices.into_iter().next() else {
            return Err(Error::unexpected("it has no choices", reply));
        };
        if let Some(error) = &choice.error {
            return Err(Rejection::read(None, error).into());
        }
        let message = choice.message.ok_or_else(|| Error::unexpected("its choice has no message", reply))?;
        // A null says that it has not finished, which is more than giving no reason.
        let is_unfinished = reply["choices"][0].get("finish_reason").is_some_and(Json::is_null);
        into_reply(message, if is_unfinished { "null" } else { &choice.finish_reason }, completion.usage)
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::new(Stream::default())
    }
}

fn messages(prompt: &Prompt) -> Vec<Message> {
    let message = |role: &str, content| Message { role: role.into(), content, ..Message::default() };
    let mut messages = vec![message("system", Content::Text(prompt.system.into()))];
    for turn in &prompt.turns {
        match turn {
            Turn::User(parts) => messages.push(message("user", user_content(parts))),
            Turn::Assistant(pieces) => messages.push(assistant(prompt, pieces)),
            Turn::Results(results) => {
                for (call, result) in results {
                    let answer = message("tool", Content::Text(result.clone()));
                    messages.push(Message { tool_call_id: Some(call.id.clone()), ..answer });
                }
            }
        }
    }
    messages
}

fn user_content(parts: &[Said]) -> Content<Part> {
    if let Some(text) = only_text(parts) {
        return Content::Text(text);
    }
    let part = |said: &Said| match said {
        Said::Text(text) => Part::Text { text: text.clone() },
        Said::Image(file) => Part::ImageUrl { image_url: json!({ "url": file.data_url() }) },
        Said::Pdf(file) => Part::File { file: json!({ "filename": file.name, "file_data": file.data_url() }) },
    };
    Content::Parts(parts.iter().map(part).collect())
}

fn assistant(prompt: &Prompt, pieces: &[Piece]) -> Message {
    let mut message = Message { role: "assistant".into(), ..Message::default() };
    let mut words = String::new();
    for piece in pieces {
        match piece {
            Piece::Text { text, .. } => words.push_str(text),
            Piece::Reasoning(Json::String(reasoning)) => message.reasoning_content = Some(reasoning.clone()),
            Piece::Reasoning(detail) => message.reasoning_details.push(detail.clone()),
            Piece::Call { call, mark } => message.tool_calls.push(ToolCall {
                index: None,
                id: call.id.clone(),
                kind: "function".into(),
                function: Function {
                    name: call.name.clone(),
                    arguments: json::write(&json::arguments_object(&call.arguments)).into(),
                },
                extra_content: Some(mark.clone()).filter(|mark| !mark.is_null()),
            }),
        }
    }
    message.content = Content::Text(words);
    if prompt.quirks.needs_reasoning_content {
        message.reasoning_content.get_or_insert_default();
    } else if message.tool_calls.is_empty() {
        message.reasoning_content = None;
    }
    if let Some(first) = message.tool_calls.first_mut().filter(|_| prompt.quirks.needs_thought_signatures) {
        first.extra_content.get_or_insert_with(|| json!({ "google": { "thought_signature": NO_SIGNATURE } }));
    }
    message
}

/// A whole reply, or one chunk of a stream.
#[derive(Deserialize)]
struct Completion {
    #[serde(default, deserialize_with = "or_default")]
    choices: Vec<Choice>,
    usage: Option<Counts>,
    /// Groq streams its counts in here.
    x_groq: Option<GroqExtras>,
}

#[derive(Deserialize)]
struct GroqExtras {
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct Choice {
    message: Option<Message>,
    delta: Option<Message>,
    #[serde(default, deserialize_with = "or_default")]
    finish_reason: String,
    error: Option<Json>,
}

#[derive(Deserialize)]
struct Counts {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    total_tokens: Option<u64>,
    #[serde(default, deserialize_with = "or_default")]
    prompt_tokens_details: CacheCounts,
    /// DeepSeek's name for the cached tokens.
    prompt_cache_hit_tokens: Option<u64>,
}

#[derive(Default, Deserialize)]
pub(super) struct CacheCounts {
    pub(super) cached_tokens: Option<u64>,
    pub(super) cache_write_tokens: Option<u64>,
}

impl Counts {
    fn usage(self) -> Option<Usage> {
        let input = self.prompt_tokens.or(self.total_tokens)?;
        // Gemini counts thinking only in the total.
        let rest = self.total_tokens.unwrap_or(0).saturating_sub(input);
        let written = self.completion_tokens.filter(|_| self.prompt_tokens.is_some());
        Some(Usage {
            input,
            cache_read: self.prompt_tokens_details.cached_tokens.or(self.prompt_cache_hit_tokens).unwrap_or(0),
            cache_write: self.prompt_tokens_details.cache_write_tokens.unwrap_or(0),
            output: written.unwrap_or(0).max(rest),
        })
    }
}

fn text_of(content: Content<Part>) -> String {
    match content {
        Content::Text(text) => text,
        Content::Parts(parts) => parts
            .into_iter()
            .filter_map(|part| if let Part::Text { text } = part { Some(text) } else { None })
            .collect(),
    }
}

fn into_reply(message: Message, finish_reason: &str, counts: Option<Counts>) -> Result<Reply, Error> {
    let ending = match (finish_reason, message.refusal.filter(|refusal| !refusal.is_empty())) {
        ("error" | "network_error" | "insufficient_system_resource", _) => {
            return Err(Error::BrokenOff(format!("it ended with the stop reason `{finish_reason}`")));
        }
        (_, Some(refusal)) => Ending::Refused(refusal),
        ("content_filter" | "sensitive", _) => Ending::Refused("the provider's content filter stopped it".into()),
        ("length" | "model_length", _) => Ending::Length,
        // Some servers, such as Snowflake's, give no reasons at all.
        (reason, _) if reason.is_empty() || WHOLE.contains(&reason) => Ending::Whole,
        (reason, _) => Ending::other(reason),
    };
    let mut pieces = Vec::new();
    pieces.extend(message.reasoning_content.filter(|text| !text.is_empty()).map(|text| Piece::Reasoning(text.into())));
    pieces.extend(message.reasoning_details.into_iter().filter(Json::is_object).map(Piece::Reasoning));
    pieces.push(Piece::text(text_of(message.content)));
    for ToolCall { id, function, extra_content, .. } in message.tool_calls {
        let call = Piece::call(id, function.name, json::arguments_text(&function.arguments));
        pieces.push(call.marked(extra_content.unwrap_or_default()));
    }
    Ok(Reply { pieces, ending, usage: counts.and_then(Counts::usage) })
}

#[derive(Default)]
struct Stream {
    message: Message,
    text: String,
    finish_reason: String,
    counts: Option<Counts>,
    is_done: bool,
}

impl Assembler for Stream {
    fn push(&mut self, event: &Json) -> Result<Progress, Error> {
        let chunk: Completion = json::read(event)?;
        if let Some(counts) = chunk.usage.or(chunk.x_groq.and_then(|extras| extras.usage)) {
            self.counts = Some(counts);
        }
        let Some(choice) = chunk.choices.into_iter().next() else { return Ok(Progress::Other) };
        if let Some(error) = &choice.error {
            return Err(Rejection::read(None, error).into());
        }
        // A later chunk cannot make whole what an earlier one said is not.
        let is_open = self.finish_reason.is_empty() || WHOLE.contains(&self.finish_reason.as_str());
        if is_open && !choice.finish_reason.is_empty() {
            self.finish_reason = choice.finish_reason;
        }
        let delta = choice.delta.unwrap_or_default();
        let is_reasoning = delta.reasoning_content.as_ref().is_some_and(|text| !text.is_empty())
            || !delta.reasoning_details.is_empty()
            || event["choices"][0]["delta"]["reasoning"].is_string();
        append(&mut self.message.refusal, delta.refusal);
        append(&mut self.message.reasoning_content, delta.reasoning_content);
        for detail in delta.reasoning_details {
            self.add_detail(detail);
        }
        for piece in delta.tool_calls {
            self.add_to_call(piece);
        }
        let text = text_of(delta.content);
        self.text.push_str(&text);
        Ok(if text.is_empty() && is_reasoning { Progress::Reasoning } else { Progress::Text(text) })
    }

    fn done(&mut self) -> Progress {
        self.is_done = true;
        Progress::Last
    }

    fn finish(self: Box<Self>) -> Result<Reply, Error> {
        // A gateway may say `[DONE]` though its own source broke off. A reason, or the counts, show that it did not.
        if !self.is_done || (self.finish_reason.is_empty() && self.counts.is_none()) {
            return Err(Error::ended_early());
        }
        into_reply(Message { content: Content::Text(self.text), ..self.message }, &self.finish_reason, self.counts)
    }
}

impl Stream {
    fn add_to_call(&mut self, piece: ToolCall) {
        // Gemini gives every call the same index, or none, so a new id also begins a new call.
        let is_same = |call: &&mut ToolCall| {
            call.index == piece.index && (piece.id.is_empty() || call.id.is_empty() || call.id == piece.id)
        };
        let found = self.message.tool_calls.iter_mut().rev().find(is_same);
        let begins_anew = piece.index.is_none() && piece.id.is_empty() && !piece.function.name.is_empty();
        let Some(call) = found.filter(|_| !begins_anew) else { return self.message.tool_calls.push(piece) };
        if call.id.is_empty() {
            call.id = piece.id;
        }
        // Some servers repeat the name in every piece.
        if call.function.name != piece.function.name {
            call.function.name.push_str(&piece.function.name);
        }
        if piece.extra_content.is_some() {
            call.extra_content = piece.extra_content;
        }
        let more = json::arguments_text(&piece.function.arguments);
        match &mut call.function.arguments {
            Json::String(arguments) => arguments.push_str(&more),
            other => *other = (json::arguments_text(other) + &more).into(),
        }
    }

    /// OpenRouter streams the text of one detail in pieces, and its signature last.
    fn add_detail(&mut self, detail: Json) {
        let continues = |last: &&mut Json| {
            last["type"] == detail["type"] && last["index"] == detail["index"] && detail.get("data").is_none()
        };
        let last = self.message.reasoning_details.last_mut().filter(continues).and_then(Json::as_object_mut);
        let (Some(last), Json::Object(fields)) = (last, &detail) else {
            return self.message.reasoning_details.push(detail);
        };
        for (name, value) in fields {
            match (name.as_str(), last.entry(name).or_insert(Json::Null), value) {
                ("text" | "summary", Json::String(text), Json::String(more)) => text.push_str(more),
                (_, _, Json::Null) => {}
                (_, field, value) => *field = value.clone(),
            }
        }
    }
}

fn append(text: &mut Option<String>, more: Option<String>) {
    if let Some(more) = more {
        text.get_or_insert_default().push_str(&more);
    }
}
