//! Amazon Bedrock's Converse protocol. Few of its models take a schema for their answer, so that is left to the prompt.

use std::collections::BTreeMap;

use reqwest::Url;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Assembler, Progress, Protocol, path_segment};
use crate::prompt::{Prompt, Said, Turn};
use crate::reply::{Ending, Piece, Reply, Usage};
use crate::wire::bedrock::{Block, Message, ToolResult, ToolUse};
use crate::{Error, json};

#[derive(Debug)]
pub(crate) struct Converse;

impl Protocol for Converse {
    fn name(&self) -> &'static str {
        "converse"
    }

    fn url(&self, base: &Url, prompt: &Prompt) -> Url {
        let method = if prompt.streams { "converse-stream" } else { "converse" };
        belay_net::join(base, &format!("/model/{}/{method}", path_segment(&prompt.profile.name)))
    }

    /// Another service lists them.
    fn models_url(&self, _: &Url) -> Option<Url> {
        None
    }

    fn body(&self, prompt: &Prompt) -> Json {
        let mut body = json!({
            "system": [{ "text": prompt.system }],
            "messages": messages(prompt),
            "inferenceConfig": { "maxTokens": prompt.max_tokens },
        });
        if let Some(temperature) = prompt.profile.temperature {
            body["inferenceConfig"]["temperature"] = temperature.into();
        }
        let mut tools = Vec::new();
        for tool in prompt.tools {
            let mut spec = json!({ "name": tool.name, "inputSchema": { "json": tool.parameters } });
            // A description may not be empty.
            if !tool.description.is_empty() {
                spec["description"] = tool.description.as_str().into();
            }
            tools.push(json!({ "toolSpec": spec }));
        }
        if !tools.is_empty() {
            body["toolConfig"] = json!({ "tools": tools });
        }
        body
    }

    fn read(&self, reply: &Json) -> Result<Reply, Error> {
        let whole: Whole = json::read(reply)?;
        let blocks = whole.output.message.map(|message| message.content).unwrap_or_default();
        Ok(into_reply(blocks, &whole.stop_reason, whole.usage))
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::new(Stream::default())
    }
}

fn messages(prompt: &Prompt) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    let mut documents = 0;
    for turn in &prompt.turns {
        let (role, blocks): (_, Vec<Block>) = match turn {
            Turn::User(parts) => ("user", parts.iter().map(|said| user_block(said, &mut documents)).collect()),
            Turn::Assistant(pieces) => ("assistant", pieces.iter().filter_map(earlier_block).collect()),
            Turn::Results(results) => {
                ("user", results.iter().map(|(call, text)| result_block(&call.id, text)).collect())
            }
        };
        // Claude refuses a document in the message that holds a result.
        let has_results =
            messages.last().is_some_and(|last| matches!(last.content.first(), Some(Block::ToolResult(_))));
        if has_results && blocks.iter().any(|block| matches!(block, Block::Document(_))) {
            messages.push(Message { role: "assistant".into(), content: vec![Block::Text("OK".into())] });
        }
        match messages.last_mut() {
            Some(last) if last.role == role => last.content.extend(blocks),
            _ => messages.push(Message { role: role.into(), content: blocks }),
        }
    }
    if prompt.quirks.takes_cache_points && !prompt.tools.is_empty() {
        mark_for_cache(&mut messages);
    }
    messages
}

/// Bedrock caches up to a mark. The last block changes every round, so the mark goes before it.
fn mark_for_cache(messages: &mut [Message]) {
    let Some(Message { content, .. }) = messages.last_mut() else { return };
    if let [.., Block::Text(_) | Block::ToolResult(_), Block::Text(_)] = content[..] {
        content.insert(content.len() - 1, Block::CachePoint(json!({ "type": "default" })));
    }
}

fn user_block(said: &Said, documents: &mut usize) -> Block {
    match said {
        Said::Text(text) => Block::Text(text.clone()),
        Said::Image(file) => {
            let format = file.media_type.trim_start_matches("image/");
            Block::Image(json!({ "format": format, "source": { "bytes": file.base64 } }))
        }
        Said::Pdf(file) => {
            // Names must differ from each other, and may hold only a few characters.
            *documents += 1;
            let name = format!("Document {documents}");
            Block::Document(json!({ "format": "pdf", "name": name, "source": { "bytes": file.base64 } }))
        }
    }
}

fn result_block(id: &str, result: &str) -> Block {
    Block::ToolResult(ToolResult { tool_use_id: id.into(), content: vec![Block::Text(result.into())], status: None })
}

fn earlier_block(piece: &Piece) -> Option<Block> {
    match piece {
        // A text block may not be empty.
        Piece::Text { text, .. } => (!text.trim().is_empty()).then(|| Block::Text(text.clone())),
        Piece::Reasoning(content) => Some(Block::ReasoningContent(content.clone())),
        Piece::Call { call, .. } => Some(Block::ToolUse(ToolUse {
            tool_use_id: call.id.clone(),
            name: call.name.clone(),
            input: json::arguments_object(&call.arguments),
            kind: None,
        })),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Whole {
    output: Output,
    stop_reason: String,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct Output {
    message: Option<Message>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    /// It leaves out what was read from the cache or written to it.
    input_tokens: u64,
    cache_read_input_tokens: Option<u64>,
    cache_write_input_tokens: Option<u64>,
    output_tokens: u64,
}

impl Counts {
    fn usage(self) -> Usage {
        let cache_read = self.cache_read_input_tokens.unwrap_or(0);
        let cache_write = self.cache_write_input_tokens.unwrap_or(0);
        let input = self.input_tokens.saturating_add(cache_read).saturating_add(cache_write);
        Usage { input, cache_read, cache_write, output: self.output_tokens }
    }
}

fn into_reply(blocks: Vec<Block>, stop_reason: &str, counts: Option<Counts>) -> Reply {
    let ending = match stop_reason {
        "end_turn" | "tool_use" | "stop_sequence" => Ending::Whole,
        "max_tokens" | "model_context_window_exceeded" => Ending::Length,
        "guardrail_intervened" => Ending::Refused("a guardrail stopped it".into()),
        "content_filtered" => Ending::Refused("the provider's content filter stopped it".into()),
        other => Ending::other(other),
    };
    let mut reply = Reply { pieces: Vec::new(), ending, usage: counts.map(Counts::usage) };
    for block in blocks {
        match block {
            Block::Text(text) => reply.pieces.push(Piece::text(text)),
            Block::ToolUse(call) if call.kind.as_deref() != Some("server_tool_use") => {
                reply.pieces.push(Piece::call(call.tool_use_id, call.name, json::arguments_text(&call.input)));
            }
            Block::ReasoningContent(content) if is_signed(&content) => reply.pieces.push(Piece::Reasoning(content)),
            Block::Other(block) if block.get("toolUse").is_some() => reply.malformed_call(),
            _ => {}
        }
    }
    reply
}

/// Models that do not sign their reasoning refuse to be given it back.
fn is_signed(reasoning: &Json) -> bool {
    let has = |field: &Json| field.as_str().is_some_and(|text| !text.is_empty());
    has(&reasoning["reasoningText"]["signature"]) || has(&reasoning["redactedContent"])
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    content_block_start: Option<BlockStart>,
    content_block_delta: Option<BlockDelta>,
    message_stop: Option<MessageStop>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BlockStart {
    content_block_index: u64,
    start: Block,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BlockDelta {
    content_block_index: u64,
    delta: Delta,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Delta {
    text: Option<String>,
    tool_use: Option<Arguments>,
    reasoning_content: Option<Reasoning>,
}

#[derive(Deserialize)]
struct Arguments {
    input: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Reasoning {
    text: String,
    signature: String,
    redacted_content: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MessageStop {
    stop_reason: String,
}

#[derive(Deserialize)]
struct Metadata {
    usage: Option<Counts>,
}

/// What a stream has brought of one block.
#[derive(Default)]
struct Growing {
    /// Only a call has a start.
    start: Option<Block>,
    text: String,
    arguments: String,
    reasoning: Option<Reasoning>,
}

impl Growing {
    fn into_block(self) -> Block {
        match (self.start, self.reasoning) {
            (Some(Block::ToolUse(call)), _) => Block::ToolUse(ToolUse { input: self.arguments.into(), ..call }),
            (Some(other @ Block::Other(_)), _) if self.text.is_empty() => other,
            (_, Some(Reasoning { text, signature, redacted_content })) => {
                Block::ReasoningContent(match redacted_content.is_empty() {
                    true => json!({ "reasoningText": { "text": text, "signature": signature } }),
                    false => json!({ "redactedContent": redacted_content }),
                })
            }
            _ => Block::Text(self.text),
        }
    }
}

#[derive(Default)]
struct Stream {
    blocks: BTreeMap<u64, Growing>,
    stop_reason: Option<String>,
    metadata: Option<Metadata>,
}

impl Assembler for Stream {
    fn push(&mut self, event: &Json) -> Result<Progress, Error> {
        let event: Event = json::read(event)?;
        if let Some(BlockStart { content_block_index, start }) = event.content_block_start {
            self.blocks.entry(content_block_index).or_default().start = Some(start);
        }
        if let Some(BlockDelta { content_block_index, delta }) = event.content_block_delta {
            return Ok(grow(self.blocks.entry(content_block_index).or_default(), delta));
        }
        if let Some(stop) = event.message_stop {
            self.stop_reason = Some(stop.stop_reason);
        }
        if event.metadata.is_some() {
            self.metadata = event.metadata;
        }
        Ok(if self.stop_reason.is_some() && self.metadata.is_some() { Progress::Last } else { Progress::Other })
    }

    fn finish(self: Box<Self>) -> Result<Reply, Error> {
        let (stop_reason, metadata) = self.stop_reason.zip(self.metadata).ok_or_else(Error::ended_early)?;
        let blocks = self.blocks.into_values().map(Growing::into_block).collect();
        Ok(into_reply(blocks, &stop_reason, metadata.usage))
    }
}

fn grow(block: &mut Growing, delta: Delta) -> Progress {
    if let Some(more) = delta.tool_use {
        block.arguments.push_str(&more.input);
    }
    if let Some(more) = delta.reasoning_content {
        let reasoning = block.reasoning.get_or_insert_default();
        reasoning.text.push_str(&more.text);
        reasoning.signature.push_str(&more.signature);
        reasoning.redacted_content.push_str(&more.redacted_content);
        return Progress::Reasoning;
    }
    let Some(more) = delta.text else { return Progress::Other };
    block.text.push_str(&more);
    Progress::Text(more)
}
