//! Anthropic's Messages protocol.

use std::collections::BTreeMap;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderValue};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Assembler, Progress, Protocol};
use crate::credentials::set_header;
use crate::prompt::{File, Prompt, Said, Turn};
use crate::reply::{Ending, Piece, Reply, Usage};
use crate::wire::anthropic::{Block, Message};
use crate::wire::{Content, or_default};
use crate::{Error, Profile, json, schema};

const BINDING_BETA: &str = "thinking-binding-controls-2026-08-01";

#[derive(Debug)]
pub(crate) struct Anthropic;

impl Protocol for Anthropic {
    fn name(&self) -> &'static str {
        "anthropic"
    }

    fn url(&self, base: &Url, _: &Prompt) -> Url {
        versioned(base, "/messages")
    }

    fn models_url(&self, base: &Url) -> Option<Url> {
        Some(versioned(base, "/models?limit=1000"))
    }

    fn key_header(&self) -> Option<&'static str> {
        Some("x-api-key")
    }

    fn add_headers(&self, profile: &Profile, headers: &mut HeaderMap) -> Result<(), Error> {
        headers.entry("anthropic-version").or_insert(HeaderValue::from_static("2023-06-01"));
        if !binds_thinking(profile) {
            return Ok(());
        }
        let own = headers.get("anthropic-beta").and_then(|betas| betas.to_str().ok());
        let betas = own.map_or(BINDING_BETA.into(), |own| format!("{own},{BINDING_BETA}"));
        set_header(headers, "anthropic-beta", &betas)
    }

    fn body(&self, prompt: &Prompt) -> Json {
        let mut body = json!({
            "model": prompt.profile.name,
            "max_tokens": prompt.max_tokens,
            "system": prompt.system,
            "messages": messages(prompt),
            "stream": prompt.streams,
        });
        if let Some(temperature) = prompt.profile.temperature {
            body["temperature"] = temperature.into();
        }
        if binds_thinking(prompt.profile) {
            let binding = json!({ "prefix_mismatch_behavior": "drop_block" });
            body["thinking"] = json!({ "type": "adaptive", "block_binding": binding });
        }
        let mut tools = Vec::new();
        for tool in prompt.tools {
            tools.push(json!({ "name": tool.name, "description": tool.description, "input_schema": tool.parameters }));
        }
        if !tools.is_empty() {
            body["tools"] = tools.into();
            mark_for_cache(&mut body["messages"]);
        }
        // A schema that cannot be closed is left to the prompt.
        if let Some(schema) = prompt.schema.and_then(schema::for_anthropic) {
            body["output_config"] = json!({ "format": { "type": "json_schema", "schema": schema } });
        }
        body
    }

    fn read(&self, reply: &Json) -> Result<Reply, Error> {
        let mut whole: Whole = json::read(reply)?;
        // Some servers that imitate it give no reasons at all.
        if reply.get("stop_reason").is_none() {
            whole.stop.stop_reason = Some("end_turn".into());
        }
        Ok(into_reply(whole.content.into_iter().map(Growing::new), whole.stop, whole.usage))
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::new(Stream::default())
    }
}

/// Anthropic's own clients take the address without its version.
fn versioned(base: &Url, path: &str) -> Url {
    let version = if base.path().trim_end_matches('/').ends_with("/v1") { "" } else { "/v1" };
    belay_net::join(base, &format!("{version}{path}"))
}

/// From version 5.1 on, Claude ties its thinking to the prompt before it, and Belay's prompt changes between rounds.
/// Those models are asked to drop what no longer fits. Older ones refuse to be asked.
fn binds_thinking(profile: &Profile) -> bool {
    let kind = profile.options.get("thinking").and_then(|thinking| thinking["type"].as_str());
    let Some((_, rest)) = profile.name.split_once("claude-") else { return false };
    // A longer number is a date.
    let mut numbers = rest.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<u8>().ok());
    let version = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
    version >= (5, 1) && matches!(kind, None | Some("adaptive" | "enabled"))
}

fn messages(prompt: &Prompt) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    for turn in &prompt.turns {
        let (role, blocks): (_, Vec<Block>) = match turn {
            Turn::User(parts) => ("user", parts.iter().map(user_block).collect()),
            Turn::Assistant(pieces) => ("assistant", pieces.iter().filter_map(earlier_block).collect()),
            Turn::Results(results) => {
                ("user", results.iter().map(|(call, text)| result_block(&call.id, text)).collect())
            }
        };
        match messages.last_mut() {
            Some(Message { role: last, content: Content::Parts(earlier) }) if last == role => earlier.extend(blocks),
            _ => messages.push(Message { role: role.into(), content: Content::Parts(blocks) }),
        }
    }
    messages
}

fn user_block(said: &Said) -> Block {
    let source = |file: &File| json!({ "type": "base64", "media_type": file.media_type, "data": file.base64 });
    match said {
        Said::Text(text) => Block::Text { text: text.clone() },
        Said::Image(file) => Block::Image { source: source(file) },
        Said::Pdf(file) => Block::Document { source: source(file) },
    }
}

fn result_block(id: &str, result: &str) -> Block {
    Block::ToolResult { tool_use_id: id.into(), content: Content::Text(result.into()), is_error: None }
}

fn earlier_block(piece: &Piece) -> Option<Block> {
    match piece {
        // A text block may not be empty.
        Piece::Text { text, .. } => (!text.trim().is_empty()).then(|| Block::Text { text: text.clone() }),
        Piece::Reasoning(block) => Some(Block::Other(block.clone())),
        Piece::Call { call, .. } => Some(Block::ToolUse {
            id: call.id.clone(),
            name: call.name.clone(),
            input: json::arguments_object(&call.arguments),
        }),
    }
}

/// Anthropic caches up to a mark. The last block changes every round, so the mark goes on the one before, unless that
/// is thinking, which takes none.
fn mark_for_cache(messages: &mut Json) {
    let contents =
        messages.as_array_mut().into_iter().flatten().filter_map(|message| message["content"].as_array_mut());
    let is_thinking = |block: &Json| block["type"] == "thinking" || block["type"] == "redacted_thinking";
    if let Some(block) = contents.flatten().rev().skip(1).find(|block| !is_thinking(block)) {
        block["cache_control"] = json!({ "type": "ephemeral" });
    }
}

#[derive(Deserialize)]
struct Whole {
    content: Vec<Block>,
    #[serde(flatten)]
    stop: Stop,
    #[serde(default, deserialize_with = "or_default")]
    usage: Counts,
}

#[derive(Default, Deserialize)]
struct Stop {
    stop_reason: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    stop_details: Refusal,
}

#[derive(Default, Deserialize)]
struct Refusal {
    category: Option<String>,
    explanation: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Counts {
    /// It leaves out what was read from the cache or written to it.
    input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

impl Counts {
    fn or(self, earlier: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.or(earlier.input_tokens),
            cache_read_input_tokens: self.cache_read_input_tokens.or(earlier.cache_read_input_tokens),
            cache_creation_input_tokens: self.cache_creation_input_tokens.or(earlier.cache_creation_input_tokens),
            output_tokens: self.output_tokens.or(earlier.output_tokens),
        }
    }

    fn usage(self) -> Option<Usage> {
        let cache_read = self.cache_read_input_tokens.unwrap_or(0);
        let cache_write = self.cache_creation_input_tokens.unwrap_or(0);
        let input = self.input_tokens?.saturating_add(cache_read).saturating_add(cache_write);
        Some(Usage { input, cache_read, cache_write, output: self.output_tokens? })
    }
}

impl Stop {
    fn ending(self) -> Ending {
        match self.stop_reason.as_deref().unwrap_or("null") {
            "end_turn" | "tool_use" | "stop_sequence" => Ending::Whole,
            "max_tokens" | "model_context_window_exceeded" => Ending::Length,
            "refusal" => {
                let Refusal { category, explanation } = self.stop_details;
                let explanation = explanation.unwrap_or_else(|| "it gave no reason".into());
                Ending::Refused(category.map_or(explanation.clone(), |category| format!("{explanation} ({category})")))
            }
            other => Ending::other(other),
        }
    }
}

/// A block, with the pieces of its arguments that a stream has brought.
struct Growing {
    block: Block,
    arguments: String,
}

impl Growing {
    fn new(block: Block) -> Self {
        Self { block, arguments: String::new() }
    }
}

fn into_reply(blocks: impl Iterator<Item = Growing>, stop: Stop, counts: Counts) -> Reply {
    let mut reply = Reply { pieces: Vec::new(), ending: stop.ending(), usage: counts.usage() };
    for Growing { block, arguments } in blocks {
        match block {
            Block::Text { text } => reply.pieces.push(Piece::text(text)),
            Block::ToolUse { id, name, input } => {
                let arguments = if arguments.is_empty() { json::arguments_text(&input) } else { arguments };
                reply.pieces.push(Piece::call(id, name, arguments));
            }
            Block::Thinking { .. } | Block::RedactedThinking(_) => reply.pieces.push(Piece::Reasoning(json!(block))),
            Block::Other(block) if block["type"] == "tool_use" => reply.malformed_call(),
            _ => {}
        }
    }
    reply
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    MessageStart {
        message: Start,
    },
    ContentBlockStart {
        index: u64,
        content_block: Block,
    },
    ContentBlockDelta {
        index: u64,
        delta: Delta,
    },
    MessageDelta {
        delta: Stop,
        #[serde(default, deserialize_with = "or_default")]
        usage: Counts,
    },
    MessageStop,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Start {
    #[serde(default, deserialize_with = "or_default")]
    usage: Counts,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Delta {
    #[serde(rename = "text_delta")]
    Text { text: String },
    #[serde(rename = "input_json_delta")]
    Arguments { partial_json: String },
    #[serde(rename = "thinking_delta")]
    Thinking { thinking: String },
    #[serde(rename = "signature_delta")]
    Signature { signature: String },
    #[serde(other)]
    Other,
}

#[derive(Default)]
struct Stream {
    blocks: BTreeMap<u64, Growing>,
    stop: Stop,
    counts: Counts,
    has_ended: bool,
}

impl Assembler for Stream {
    fn push(&mut self, event: &Json) -> Result<Progress, Error> {
        let mut progress = Progress::Other;
        match json::read(event)? {
            Event::MessageStart { message } => self.counts = message.usage,
            Event::ContentBlockStart { index, content_block } => {
                progress = match &content_block {
                    Block::Text { text } => Progress::Text(text.clone()),
                    Block::Thinking { .. } => Progress::Reasoning,
                    _ => Progress::Other,
                };
                self.blocks.insert(index, Growing::new(content_block));
            }
            Event::ContentBlockDelta { index, delta } => progress = self.grow(index, delta)?,
            Event::MessageDelta { delta, usage } => {
                self.counts = usage.or(self.counts);
                if delta.stop_reason.is_some() {
                    self.stop = delta;
                }
            }
            Event::MessageStop => {
                self.has_ended = true;
                progress = Progress::Last;
            }
            Event::Other => {}
        }
        Ok(progress)
    }

    fn finish(self: Box<Self>) -> Result<Reply, Error> {
        if !self.has_ended {
            return Err(Error::ended_early());
        }
        Ok(into_reply(self.blocks.into_values(), self.stop, self.counts))
    }
}

impl Stream {
    fn grow(&mut self, index: u64, delta: Delta) -> Result<Progress, Error> {
        let growing = self.blocks.get_mut(&index).ok_or_else(|| Error::BrokenOff("a block has no start".into()))?;
        match (&mut growing.block, delta) {
            (Block::Text { text }, Delta::Text { text: more }) => {
                text.push_str(&more);
                return Ok(Progress::Text(more));
            }
            (Block::Thinking { thinking, .. }, Delta::Thinking { thinking: more }) => thinking.push_str(&more),
            (Block::Thinking { signature, .. }, Delta::Signature { signature: more }) => signature.push_str(&more),
            (_, Delta::Arguments { partial_json }) => growing.arguments.push_str(&partial_json),
            _ => {}
        }
        Ok(Progress::Other)
    }
}
