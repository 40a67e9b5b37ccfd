//! OpenAI's Responses protocol, without state: nothing is left in OpenAI's store, and reasoning travels encrypted.

use reqwest::Url;
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};

use super::chat::CacheCounts;
use super::{Assembler, Progress, Protocol};
use crate::prompt::{Prompt, Said, Turn, only_text};
use crate::reply::{Ending, Piece, Reply, Usage};
use crate::wire::responses::{FunctionCall, Item, Message, Part};
use crate::wire::{Content, or_default};
use crate::{Error, Profile, Rejection, json, schema};

#[derive(Debug)]
pub(crate) struct Responses;

impl Protocol for Responses {
    fn name(&self) -> &'static str {
        "responses"
    }

    fn url(&self, base: &Url, _: &Prompt) -> Url {
        belay_net::join(base, "/responses")
    }

    fn needs_plain_parameters(&self) -> bool {
        false
    }

    fn body(&self, prompt: &Prompt) -> Json {
        let mut body = json!({
            "model": prompt.profile.name,
            "instructions": prompt.system,
            "input": input(prompt),
            "max_output_tokens": prompt.max_tokens,
            "store": false,
            "stream": prompt.streams,
        });
        // Models that cannot reason refuse to be asked for it.
        if !["gpt-3", "gpt-4", "chatgpt-"].iter().any(|old| prompt.profile.name.starts_with(old)) {
            body["include"] = json!(["reasoning.encrypted_content"]);
        }
        if let Some(temperature) = prompt.profile.temperature {
            body["temperature"] = temperature.into();
        }
        let mut tools = Vec::new();
        for tool in prompt.tools {
            // Strict mode would make every optional parameter required.
            tools.push(json!({
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": schema::portable(&tool.parameters),
                "strict": false,
            }));
        }
        if !tools.is_empty() {
            body["tools"] = tools.into();
        }
        if let Some(wanted) = prompt.schema {
            body["text"]["format"] = schema::for_openai(wanted);
            body["text"]["format"]["type"] = "json_schema".into();
        }
        body
    }

    /// Belay picks between OpenAI's two protocols, so an option that they name differently works under either name.
    fn options(&self, profile: &Profile) -> Map<String, Json> {
        let mut options = profile.options.clone();
        for (in_chat, table, name) in [("reasoning_effort", "reasoning", "effort"), ("verbosity", "text", "verbosity")]
        {
            if let Some(value) = options.remove(in_chat) {
                json::merge(options.entry(table).or_insert(Json::Null), &json!({ name: value }));
            }
        }
        options
    }

    fn read(&self, reply: &Json) -> Result<Reply, Error> {
        if reply.get("output").is_none() {
            return Err(Error::unexpected("it has no output", reply));
        }
        json::read::<Response>(reply)?.into_reply()
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::new(Stream::default())
    }
}

fn input(prompt: &Prompt) -> Vec<Item> {
    let mut items = Vec::new();
    for turn in &prompt.turns {
        match turn {
            Turn::User(parts) => {
                items.push(Item::Message(Message {
                    role: "user".into(),
                    content: user_content(parts),
                    ..Message::default()
                }));
            }
            Turn::Assistant(pieces) => items.extend(pieces.iter().filter_map(earlier_item)),
            Turn::Results(results) => {
                for (call, result) in results {
                    let output = Content::Text(result.clone());
                    items.push(Item::FunctionCallOutput { call_id: call.id.clone(), output });
                }
            }
        }
    }
    items
}

fn user_content(parts: &[Said]) -> Content<Part> {
    if let Some(text) = only_text(parts) {
        return Content::Text(text);
    }
    let part = |said: &Said| match said {
        Said::Text(text) => Part::InputText { text: text.clone() },
        Said::Image(file) => Part::InputImage { image_url: Some(file.data_url()), detail: Some("auto".into()) },
        Said::Pdf(file) => Part::InputFile { filename: Some(file.name.clone()), file_data: Some(file.data_url()) },
    };
    Content::Parts(parts.iter().map(part).collect())
}

/// An item keeps its id, since OpenAI refuses reasoning that comes back without the item that followed it.
fn earlier_item(piece: &Piece) -> Option<Item> {
    let field = |mark: &Json, name: &str| mark[name].as_str().map(str::to_owned);
    match piece {
        Piece::Reasoning(item) => item.as_object().cloned().map(Item::Reasoning),
        Piece::Call { call, mark } => Some(Item::FunctionCall(FunctionCall {
            id: field(mark, "id"),
            call_id: call.id.clone(),
            name: call.name.clone(),
            arguments: json::write(&json::arguments_object(&call.arguments)),
        })),
        Piece::Text { text, mark } => {
            let id = field(mark, "id");
            let content = match id {
                Some(_) => {
                    let part = Part::OutputText { text: text.clone(), annotations: Vec::new(), logprobs: Vec::new() };
                    Content::Parts(vec![part])
                }
                None if text.trim().is_empty() => return None,
                None => Content::Text(text.clone()),
            };
            let status = id.as_ref().map(|_| "completed".into());
            Some(Item::Message(Message { role: "assistant".into(), content, id, status, phase: field(mark, "phase") }))
        }
    }
}

#[derive(Deserialize)]
struct Response {
    #[serde(default, deserialize_with = "or_default")]
    status: String,
    #[serde(default, deserialize_with = "or_default")]
    output: Vec<Item>,
    #[serde(default, deserialize_with = "or_default")]
    incomplete_details: Incomplete,
    error: Option<Json>,
    usage: Option<Counts>,
}

#[derive(Default, Deserialize)]
struct Incomplete {
    reason: Option<String>,
}

#[derive(Deserialize)]
struct Counts {
    input_tokens: u64,
    #[serde(default, deserialize_with = "or_default")]
    input_tokens_details: CacheCounts,
    output_tokens: u64,
}

impl Response {
    fn into_reply(self) -> Result<Reply, Error> {
        if let Some(error) = &self.error {
            return Err(Rejection::read(None, error).into());
        }
        let ending = match (self.status.as_str(), self.incomplete_details.reason.as_deref()) {
            ("completed", _) => Ending::Whole,
            ("failed", _) => return Err(Error::BrokenOff("it ended with the status `failed`".into())),
            (_, Some("max_output_tokens")) => Ending::Length,
            (_, Some("content_filter")) => Ending::Refused("the provider's content filter stopped it".into()),
            (status, reason) => Ending::other(reason.unwrap_or(status)),
        };
        let usage = self.usage.map(|counts| Usage {
            input: counts.input_tokens,
            cache_read: counts.input_tokens_details.cached_tokens.unwrap_or(0),
            cache_write: counts.input_tokens_details.cache_write_tokens.unwrap_or(0),
            output: counts.output_tokens,
        });
        let mut reply = Reply { pieces: Vec::new(), ending, usage };
        for item in self.output {
            add_item(&mut reply, item);
        }
        Ok(reply)
    }
}

fn add_item(reply: &mut Reply, item: Item) {
    // An id matters only after reasoning that will go back.
    let follows_reasoning = reply.pieces.iter().any(|piece| matches!(piece, Piece::Reasoning(_)));
    let mark = |id: Option<String>, phase: Option<String>| match (id.filter(|_| follows_reasoning), phase) {
        (None, None) => Json::Null,
        (id, phase) => json!({ "id": id, "phase": phase }),
    };
    match item {
        Item::Reasoning(mut item) => {
            item.retain(|name, value| name != "status" && !value.is_null());
            // With nothing but an id it would be looked up in the store, where it is not.
            let has_content = item.get("content").and_then(Json::as_array).is_some_and(|parts| !parts.is_empty());
            if has_content || item.contains_key("encrypted_content") {
                reply.pieces.push(Piece::Reasoning(item.into()));
            }
        }
        Item::FunctionCall(call) => {
            reply.pieces.push(Piece::call(call.call_id, call.name, call.arguments).marked(mark(call.id, None)));
        }
        Item::Message(message) | Item::Untyped(message) => {
            let text = text_of(message.content, &mut reply.ending);
            reply.pieces.push(Piece::text(text).marked(mark(message.id, message.phase)));
        }
        Item::Other(item) if item["type"] == "function_call" => reply.malformed_call(),
        Item::FunctionCallOutput { .. } | Item::Other(_) => {}
    }
}

fn text_of(content: Content<Part>, ending: &mut Ending) -> String {
    let parts = match content {
        Content::Text(text) => return text,
        Content::Parts(parts) => parts,
    };
    let mut whole = String::new();
    for part in parts {
        match part {
            Part::OutputText { text, .. } => whole.push_str(&text),
            Part::Refusal { refusal } => *ending = Ending::Refused(refusal),
            _ => {}
        }
    }
    whole
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Event {
    #[serde(rename = "response.output_text.delta")]
    Text { delta: String },
    #[serde(rename = "response.output_item.done")]
    Item { item: Item },
    #[serde(rename = "response.completed", alias = "response.incomplete", alias = "response.failed")]
    End { response: Response },
    #[serde(other)]
    Other,
}

#[derive(Default)]
struct Stream {
    items: Vec<Item>,
    end: Option<Response>,
}

impl Assembler for Stream {
    fn push(&mut self, event: &Json) -> Result<Progress, Error> {
        match json::read(event)? {
            Event::Text { delta } => return Ok(Progress::Text(delta)),
            Event::Item { item } => self.items.push(item),
            Event::End { response } => {
                self.end = Some(response);
                return Ok(Progress::Last);
            }
            Event::Other => {}
        }
        Ok(Progress::Other)
    }

    fn finish(self: Box<Self>) -> Result<Reply, Error> {
        let mut response = self.end.ok_or_else(Error::ended_early)?;
        // The last event repeats the items, but not at every server.
        if self.items.len() >= response.output.len() {
            response.output = self.items;
        }
        response.into_reply()
    }
}
