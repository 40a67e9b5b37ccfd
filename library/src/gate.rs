//! The gate alone, for an agent that runs elsewhere.

use belay_engine::{Audience, Audit, Policies, Recorded};
use belay_runtime::internal::now;
use serde_json::Value as Json;

use crate::json::{json_text, parse_json};
use crate::{Agent, Error, Project, Request, Verdict};

/// Says whether a call may be made, with the checks of a live run. It makes no call and stores nothing.
#[derive(Clone)]
pub struct Gate {
    agent: Agent,
}

/// Something that happened earlier in a conversation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Turn {
    /// The user spoke, and so may have asked for the same write again.
    User(String),
    /// A write with no result counts as one that may have happened.
    Call(ToolCall),
}

/// A call of a tool and, once it has been made, what came back.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolCall {
    pub action: String,
    pub arguments: Arguments,
    pub result: Option<ToolResult>,
}

/// The arguments of a call, as its model gave them.
#[derive(Clone, Debug, PartialEq)]
pub enum Arguments {
    Json(Json),
    /// JSON in a string, as OpenAI sends it. It may well be broken, which the gate denies.
    Text(String),
}

/// What a tool sent back.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolResult {
    pub text: String,
    pub is_error: bool,
}

impl ToolCall {
    pub fn new(action: impl Into<String>, arguments: Json) -> Self {
        Self { action: action.into(), arguments: Arguments::Json(arguments), result: None }
    }

    /// The call succeeded. A string is the text of the reply, and any other value is the reply as JSON.
    pub fn returned(self, result: Json) -> Self {
        let text = match result {
            Json::String(text) => text,
            data => json_text(&data),
        };
        Self { result: Some(ToolResult { text, is_error: false }), ..self }
    }

    pub fn failed(self, message: impl Into<String>) -> Self {
        Self { result: Some(ToolResult { text: message.into(), is_error: true }), ..self }
    }

    pub(crate) fn recorded(&self) -> Recorded<'_> {
        Recorded {
            action: &self.action,
            arguments: self.arguments.to_json(),
            result: self.result.as_ref().map(|result| (result.text.as_str(), result.is_error)),
        }
    }
}

impl Arguments {
    /// Null and blank text stand for no arguments.
    pub fn to_json(&self) -> Result<Json, serde_json::Error> {
        match self {
            Self::Text(text) if !text.trim().is_empty() => parse_json(text),
            Self::Text(_) | Self::Json(Json::Null) => Ok(Json::Object(Default::default())),
            Self::Json(json) => Ok(json.clone()),
        }
    }
}

impl Project {
    /// The gate of an agent, with its policies as they are now. The name may be left out if there is one main agent.
    pub fn gate(&self, agent: Option<&str>) -> Result<Gate, Error> {
        Ok(Gate::new(self.agent(agent)?))
    }
}

impl Gate {
    pub fn new(agent: Agent) -> Self {
        Self { agent }
    }

    /// Judges `call` on what came before it. Only [`Ruling::Allow`](crate::Ruling) is permission.
    ///
    /// `request` gives the principal, the inputs and any facts, which are taken on trust. The verdict's messages
    /// can be passed on to a model: they show no more of a `hidden` fact than a live run would.
    pub fn decide(&self, request: &Request, history: &[Turn], call: &ToolCall) -> Result<Verdict, Error> {
        let catalog = self.agent.parts().0.clone();
        let start = request.clone().into_start();
        let mut audit = Audit::supposing(catalog, (policies_of(&self.agent)?, None), &start, now())?;
        for (position, turn) in history.iter().enumerate() {
            match turn {
                Turn::User(text) => audit.hear(text),
                Turn::Call(earlier) => {
                    if let Some(why) = audit.recall(&earlier.recorded()) {
                        return Err(Error::UnusableHistory { position, why: why.to_string() });
                    }
                }
            }
        }
        let mut verdict = audit.call(&Recorded { result: None, ..call.recorded() }).verdict;
        for finding in verdict.deny.iter_mut().chain(&mut verdict.ask).chain(&mut verdict.warn) {
            // A rule that gives only a string is named by it.
            finding.rule = audit.disclose(&finding.rule, Audience::Model);
            finding.message = audit.disclose(&finding.message, Audience::Model);
        }
        Ok(verdict)
    }
}

pub(crate) fn policies_of(agent: &Agent) -> Result<&Policies, Error> {
    agent.parts().1.ok_or(Error::Bug("the agent's policies were not loaded"))
}
