//! A profile that points at a scripted server, and the requests and replies that most tests use.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use belay_engine::Secrets;
use belay_engine::model::{Attachment, Message, ModelReply, ModelRequest, Tool, ToolCall, Wants};
use belay_ir::time::Duration;
use belay_models::{Cached, Error, Host, Models};
use serde_json::{Value as Json, json};

use crate::server::{Response, Server};

pub(crate) const PROTOCOLS: [&str; 5] = ["chat", "responses", "anthropic", "gemini", "converse"];
pub(crate) const SECRET: &str = "sk-very-secret";
/// These three are in the files of `replies/`.
pub(crate) const ANSWER: &str = "它是一种饮料。";
pub(crate) const SIGNATURE: &str = "c2lnbmVk";
pub(crate) const THOUGHT: &str = "private thought";

/// A reply from `replies/`.
#[derive(Clone)]
pub(crate) struct Sample {
    pub(crate) protocol: &'static str,
    pub(crate) body: String,
    pub(crate) events: Vec<String>,
}

impl Sample {
    pub(crate) fn new(protocol: &'static str, kind: &str) -> Self {
        let path = format!("{}/tests/replies/{protocol}-{kind}.jsonl", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(path).unwrap();
        let mut lines = text.lines().map(str::to_owned);
        Self { protocol, body: lines.next().unwrap(), events: lines.collect() }
    }

    pub(crate) fn replace(self, old: &str, new: &str) -> Self {
        assert!(self.body.contains(old), "{old} is not in {}", self.body);
        let events = self.events.iter().map(|event| event.replace(old, new)).collect();
        Self { body: self.body.replace(old, new), events, ..self }
    }

    pub(crate) fn whole(&self) -> Response {
        Response::whole(200, &self.body)
    }

    pub(crate) fn streamed(&self) -> Response {
        Response::stream(self.protocol, &self.events)
    }

    pub(crate) fn both_ways(&self) -> [Response; 2] {
        [self.whole(), self.streamed()]
    }
}

/// A chat completion of plain text, streamed in these pieces.
pub(crate) fn says(pieces: &[&str]) -> Response {
    let chunk = |piece| json!({ "choices": [{ "delta": { "content": piece } }] }).to_string();
    let mut events: Vec<String> = pieces.iter().map(chunk).collect();
    events.push(json!({ "choices": [{ "delta": {}, "finish_reason": "stop" }] }).to_string());
    events.push("[DONE]".into());
    Response::stream("chat", &events)
}

pub(crate) fn rejects(status: u16, code: &str, message: &str) -> Response {
    Response::whole(status, json!({ "error": { "code": code, "message": message } }))
}

pub(crate) struct Watcher {
    secrets: Secrets,
    pub(crate) shown: Mutex<Vec<String>>,
    pub(crate) files: BTreeMap<String, Vec<u8>>,
    cache: Mutex<BTreeMap<String, Json>>,
}

impl Host for Watcher {
    fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    fn content(&self, attachment: &Attachment) -> Option<Vec<u8>> {
        self.files.get(&attachment.id).cloned()
    }

    fn cached(&self, _: Cached, key: &str) -> Option<Json> {
        self.cache.lock().unwrap().get(key).cloned()
    }

    fn keep(&self, _: Cached, key: &str, value: Json, _: Duration) {
        self.cache.lock().unwrap().insert(key.into(), value);
    }

    fn text(&self, piece: &str) {
        self.shown.lock().unwrap().push(piece.into());
    }
}

pub(crate) struct Rig {
    pub(crate) server: Server,
    pub(crate) models: Models,
    pub(crate) host: Watcher,
}

impl Rig {
    /// The profiles `default` and `twin` are both `profile`, with `URL` standing for the server's address.
    pub(crate) fn with_profile(profile: &str, script: impl IntoIterator<Item = Response>) -> Self {
        let server = Server::new(script);
        let mut written = profile.replace("URL", &server.url);
        if !written.contains("name =") {
            written += "\nname = \"m\"";
        }
        if !written.contains("base_url =") {
            written += &format!("\nbase_url = \"{}/v1\"", server.url);
        }
        let profiles = ["default", "twin"].map(|name| (name.to_owned(), toml::from_str(&written).unwrap()));
        let host = Watcher {
            secrets: Secrets::new([SECRET.to_owned()]),
            shown: Mutex::default(),
            files: BTreeMap::new(),
            cache: Mutex::default(),
        };
        Self { server, models: Models::new(profiles.into()), host }
    }

    pub(crate) fn new(protocol: &str, script: impl IntoIterator<Item = Response>) -> Self {
        Self::with_profile(&format!("protocol = \"{protocol}\""), script)
    }

    pub(crate) fn ask_profile(&self, profile: &str, request: &ModelRequest) -> Result<ModelReply, Error> {
        block_on(self.models.ask(profile, request, Duration::seconds(60), &self.host))
    }

    pub(crate) fn ask(&self, request: &ModelRequest) -> Result<ModelReply, Error> {
        self.ask_profile("default", request)
    }

    pub(crate) fn last_body(&self) -> Json {
        self.server.received().pop().unwrap().body
    }

    /// What the host has been given to show since this was last asked.
    pub(crate) fn shown(&self) -> Vec<String> {
        std::mem::take(&mut self.host.shown.lock().unwrap())
    }
}

pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

pub(crate) fn tool(name: &str) -> Tool {
    let parameters = json!({ "type": "object", "properties": { "word": { "type": "string" } } });
    Tool { name: name.into(), description: "Looks a word up.".into(), parameters }
}

/// The start of a conversation with one tool.
pub(crate) fn question() -> ModelRequest {
    ModelRequest {
        system: "Be brief.".into(),
        messages: vec![Arc::new(Message::User("What is tea?".into()))],
        wants: Wants::Call { tools: vec![tool("look_up")], or_text: true },
    }
}

/// The conversation after a reply, which has been through the log.
pub(crate) fn after(reply: &ModelReply) -> ModelRequest {
    let reply: ModelReply = serde_json::from_str(&serde_json::to_string(reply).unwrap()).unwrap();
    let calls = reply.calls.into_iter().map(|call| (call, "a drink".into())).collect();
    let mut request = question();
    request.messages.push(Message::Assistant { text: reply.text, reasoning: None, opaque: reply.opaque, calls }.into());
    request.messages.push(Message::User("<facts/>".into()).into());
    request
}

/// The conversation after a call that some other model made.
pub(crate) fn after_a_strangers_call() -> ModelRequest {
    let call = ToolCall { id: "toolu_01:a".into(), name: "look_up".into(), arguments: "{}".into() };
    after(&ModelReply { calls: vec![call], ..ModelReply::default() })
}
