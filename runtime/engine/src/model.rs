//! What the engine asks of a model and gets back, in no provider's terms.

use std::sync::Arc;

use belay_ir::time::Duration;
use belay_ir::{Judgement, Name, Purpose, Reach, Value};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::log::{Alarm, Cause, is_default};

#[derive(Clone, Debug)]
pub struct ModelRequest {
    /// Stays the same from round to round, so that providers can cache it.
    pub system: String,
    /// Most are the same as in the last round, and are shared with it.
    pub messages: Vec<Arc<Message>>,
    pub wants: Wants,
}

#[derive(Clone, Debug)]
pub enum Wants {
    /// A call to one of these. `or_text`: words for the user will do as well.
    Call {
        tools: Vec<Tool>,
        or_text: bool,
    },
    /// One JSON object of this schema.
    Json(Json),
    Text,
    /// As JSON text, the documents that are nearest to the query: each one's position, with its nearness in thousandths.
    Nearest {
        /// Texts, each with how much it counts.
        query: Vec<(String, u32)>,
        /// Each is some passages.
        documents: Arc<[Vec<String>]>,
    },
}

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub parameters: Json,
}

#[derive(Clone, Debug)]
pub enum Message {
    User(String),
    /// A reply of the model, each of its calls with what came of it.
    Assistant {
        text: String,
        reasoning: Option<String>,
        calls: Vec<(ToolCall, String)>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelReply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// Some providers want it back with the calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    pub stop: Stop,
    pub tokens: u64,
    /// The part of `tokens` that was sent.
    #[serde(skip_serializing_if = "is_default")]
    pub prompt_tokens: u64,
    /// It is the stored reply to the same request.
    #[serde(skip_serializing_if = "is_default")]
    pub cached: bool,
    /// A number, when the profile has prices.
    pub cost: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, which may not be JSON.
    pub arguments: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    #[default]
    Complete,
    CutOff,
    Refused,
    /// It should have been one JSON choice, and is not.
    Unreadable,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelError {
    pub message: String,
    pub transient: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<Duration>,
    /// The prompt is too long for the model's context.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overflow: bool,
    /// About how long it was, if the provider refused it for that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt_tokens: Option<u64>,
}

impl ModelError {
    pub fn new(message: impl Into<String>, transient: bool) -> Self {
        Self { message: message.into(), transient, ..Self::default() }
    }
}

/// About four ASCII characters to a token, and one for any other character.
pub fn estimate_tokens(text: &str) -> u64 {
    text.chars().map(|c| if c.is_ascii() { 1 } else { 4 }).sum::<u64>().div_ceil(4)
}

/// A question for a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Decide,
    Judge(Judgement),
    Reply,
    /// Read missing inputs from a message.
    Extract,
    /// Read an answer and changes from a message.
    Classify,
    Plan,
    Verify,
    Triage,
    Replan(Reach),
    Diagnose {
        alarm: Box<Alarm>,
        rung: usize,
        causes: Vec<Cause>,
    },
    Supervise,
    /// Which actions are nearest to these texts.
    Embed(Vec<(String, u32)>),
    Shortlist {
        among: Vec<Name>,
        most: usize,
    },
    Summarize,
}

impl Task {
    pub fn purpose(&self) -> Purpose {
        match self {
            Self::Decide => Purpose::Decide,
            Self::Judge(_) => Purpose::Judge,
            Self::Reply => Purpose::Reply,
            Self::Extract => Purpose::Extract,
            Self::Classify => Purpose::Classify,
            Self::Plan => Purpose::Plan,
            Self::Verify => Purpose::Verify,
            Self::Triage => Purpose::Triage,
            Self::Replan(_) => Purpose::Replan,
            Self::Diagnose { .. } => Purpose::Diagnose,
            Self::Supervise => Purpose::Supervise,
            Self::Embed(_) => Purpose::Embed,
            Self::Shortlist { .. } => Purpose::Shortlist,
            Self::Summarize => Purpose::Summarize,
        }
    }
}
