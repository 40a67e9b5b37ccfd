//! Google's `generateContent` protocol, of the Gemini API and of Vertex AI.

use reqwest::Url;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Assembler, NO_SIGNATURE, Progress, Protocol, path_segment};
use crate::prompt::{Prompt, Said, Turn};
use crate::reply::{Ending, Piece, Reply, Usage};
use crate::wire::gemini::{Content, FunctionCall, FunctionResponse, Part};
use crate::wire::or_default;
use crate::{Error, json};

const REFUSALS: &[&str] = &[
    "SAFETY",
    "RECITATION",
    "BLOCKLIST",
    "PROHIBITED_CONTENT",
    "SPII",
    "IMAGE_SAFETY",
    "IMAGE_PROHIBITED_CONTENT",
    "MODEL_ARMOR",
];

#[derive(Debug)]
pub(crate) struct Gemini;

impl Protocol for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn url(&self, base: &Url, prompt: &Prompt) -> Url {
        let model = path_segment(prompt.profile.name.trim_start_matches("models/"));
        let method = if prompt.streams { "streamGenerateContent?alt=sse" } else { "generateContent" };
        belay_net::join(base, &format!("/models/{model}:{method}"))
    }

    fn models_url(&self, base: &Url) -> Option<Url> {
        Some(belay_net::join(base, "/models?pageSize=1000"))
    }

    fn key_header(&self) -> Option<&'static str> {
        Some("x-goog-api-key")
    }

    fn body(&self, prompt: &Prompt) -> Json {
        let mut config = json!({ "maxOutputTokens": prompt.max_tokens });
        if let Some(temperature) = prompt.profile.temperature {
            config["temperature"] = temperature.into();
        }
        if let Some(schema) = prompt.schema {
            config["responseMimeType"] = "application/json".into();
            config["responseJsonSchema"] = schema.clone();
        }
        let mut body = json!({
            "systemInstruction": { "parts": [text_part(prompt.system)] },
            "contents": contents(prompt),
            "generationConfig": config,
        });
        let mut functions = Vec::new();
        for tool in prompt.tools {
            functions.push(json!({
                "name": tool.name,
                "description": tool.description,
                "parametersJsonSchema": tool.parameters,
            }));
        }
        if !functions.is_empty() {
            body["tools"] = json!([{ "functionDeclarations": functions }]);
        }
        body
    }

    fn read(&self, reply: &Json) -> Result<Reply, Error> {
        let mut stream = Box::new(Stream::default());
        // Asked to stream, a server that drops `alt=sse` gives its events as one list.
        for event in reply.as_array().map_or(std::slice::from_ref(reply), Vec::as_slice) {
            stream.push(event)?;
        }
        stream.finish().map_err(|_| Error::unexpected("it has no finish reason", reply))
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::new(Stream::default())
    }
}

/// Results and the user's words stay in contents of their own, since Gemini takes a mix for its own turn.
fn contents(prompt: &Prompt) -> Vec<Content> {
    let mut contents = Vec::new();
    for turn in &prompt.turns {
        let (role, parts) = match turn {
            Turn::User(parts) => ("user", parts.iter().map(user_part).collect()),
            Turn::Assistant(pieces) => ("model", earlier_parts(pieces)),
            Turn::Results(results) => {
                ("user", results.iter().map(|(call, result)| result_part(&call.id, &call.name, result)).collect())
            }
        };
        contents.push(Content { role: role.into(), parts });
    }
    contents
}

fn text_part(text: &str) -> Part {
    Part { text: Some(text.into()), ..Part::default() }
}

fn user_part(said: &Said) -> Part {
    match said {
        Said::Text(text) => text_part(text),
        Said::Image(file) | Said::Pdf(file) => {
            Part { inline_data: Some(json!({ "mimeType": file.media_type, "data": file.base64 })), ..Part::default() }
        }
    }
}

/// A result goes as text. As an object, a key such as `$ref` in a tool's data would mean something to Gemini.
fn result_part(id: &str, name: &str, result: &str) -> Part {
    let response = FunctionResponse { id: Some(id.into()), name: name.into(), response: json!({ "output": result }) };
    Part { function_response: Some(response), ..Part::default() }
}

fn earlier_parts(pieces: &[Piece]) -> Vec<Part> {
    let mut parts = Vec::new();
    for piece in pieces {
        let signed = |part, mark: &Json| Part { thought_signature: mark.as_str().map(Into::into), ..part };
        match piece {
            Piece::Text { text, mark } if text.is_empty() && mark.is_null() => {}
            Piece::Text { text, mark } => parts.push(signed(text_part(text), mark)),
            Piece::Reasoning(part) => parts.extend(Part::deserialize(part).ok()),
            Piece::Call { call, mark } => {
                let args = json::arguments_object(&call.arguments);
                let call = FunctionCall { id: Some(call.id.clone()), name: call.name.clone(), args };
                parts.push(signed(Part { function_call: Some(call), ..Part::default() }, mark));
            }
        }
    }
    // Only the first call of a turn is ever signed.
    if let Some(first) = parts.iter_mut().find(|part| part.function_call.is_some()) {
        first.thought_signature.get_or_insert_with(|| NO_SIGNATURE.into());
    }
    parts
}

/// A whole reply, or one event of a stream.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    #[serde(default, deserialize_with = "or_default")]
    candidates: Vec<Candidate>,
    #[serde(default, deserialize_with = "or_default")]
    prompt_feedback: Feedback,
    usage_metadata: Option<Counts>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Candidate {
    #[serde(default, deserialize_with = "or_default")]
    content: Content,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Feedback {
    block_reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counts {
    prompt_token_count: Option<u64>,
    tool_use_prompt_token_count: u64,
    cached_content_token_count: u64,
    candidates_token_count: u64,
    thoughts_token_count: u64,
}

impl Counts {
    fn usage(self) -> Option<Usage> {
        Some(Usage {
            input: self.prompt_token_count?.saturating_add(self.tool_use_prompt_token_count),
            cache_read: self.cached_content_token_count,
            cache_write: 0,
            output: self.candidates_token_count.saturating_add(self.thoughts_token_count),
        })
    }
}

#[derive(Default)]
struct Stream {
    pieces: Vec<Piece>,
    ending: Option<Ending>,
    usage: Option<Usage>,
}

impl Assembler for Stream {
    fn push(&mut self, event: &Json) -> Result<Progress, Error> {
        let response: Response = json::read(event)?;
        self.usage = response.usage_metadata.and_then(Counts::usage).or(self.usage);
        if let Some(reason) = response.prompt_feedback.block_reason {
            self.ending = Some(Ending::Refused(format!("the prompt was blocked ({reason})")));
        }
        let Some(candidate) = response.candidates.into_iter().next() else { return Ok(Progress::Other) };
        if let Some(reason) = candidate.finish_reason
            && matches!(self.ending, None | Some(Ending::Whole))
        {
            self.ending = Some(match reason.as_str() {
                "STOP" => Ending::Whole,
                "MAX_TOKENS" => Ending::Length,
                reason if REFUSALS.contains(&reason) => Ending::Refused(format!("the reply was blocked ({reason})")),
                reason => Ending::other(reason),
            });
        }
        let mut answer = String::new();
        for part in candidate.content.parts {
            self.add(part, &mut answer);
        }
        Ok(Progress::Text(answer))
    }

    fn finish(self: Box<Self>) -> Result<Reply, Error> {
        Ok(Reply { pieces: self.pieces, ending: self.ending.ok_or_else(Error::ended_early)?, usage: self.usage })
    }
}

impl Stream {
    fn add(&mut self, part: Part, answer: &mut String) {
        if part.thought == Some(true) && part.function_call.is_none() {
            // Without a signature it is only a summary, which Gemini does not want back.
            if part.thought_signature.is_some() {
                self.pieces.push(Piece::Reasoning(json!(part)));
            }
            return;
        }
        let signature = json!(part.thought_signature);
        if let Some(call) = part.function_call {
            let call = Piece::call(call.id.unwrap_or_default(), call.name, json::arguments_text(&call.args));
            self.pieces.push(call.marked(signature));
        } else if let Some(more) = part.text {
            answer.push_str(&more);
            match self.pieces.last_mut() {
                // A stream brings a text in pieces, and its signature on the last.
                Some(Piece::Text { text, mark: mark @ Json::Null }) => {
                    text.push_str(&more);
                    *mark = signature;
                }
                _ => self.pieces.push(Piece::text(more).marked(signature)),
            }
        }
    }
}
