//! What reaches the engine from outside.

use std::collections::BTreeMap;

use belay_ir::time::{Duration, Time};
use belay_ir::{Mismatch, Type, Value};
use belay_policy::Policies;
use serde_json::Value as Json;

use crate::Ticket;
use crate::log::{CallError, Experience, Memory};
use crate::model::{ModelError, ModelReply};

/// What is live rather than pinned to the run.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub now: Time,
    /// One for each agent of the program, in its order.
    pub policies: &'a [Policies],
    /// The model profiles that are configured. Without one, the solver decides.
    pub profiles: &'a BTreeMap<String, Route>,
    pub witness: Option<&'a dyn crate::Witness>,
}

/// What the engine knows of a model profile.
#[derive(Clone, Debug, Default)]
pub struct Route {
    /// The profile to ask when this one cannot be had.
    pub fallback: Option<String>,
    /// The profile to ask when this one's answer was of no use.
    pub escalate: Option<String>,
    /// The tokens that a prompt may have.
    pub room: Option<u64>,
    /// Its decisions are held to a grammar, which is only as strict as the schemas are.
    pub has_grammar: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Start {
    /// Also seeds the jitter of retries.
    pub run: String,
    pub principal: Option<Json>,
    pub inputs: Vec<(String, Typed)>,
    /// Each is `name` or `name[key]`.
    pub facts: Vec<(String, Typed)>,
    pub message: Option<String>,
    pub experience: Experience,
    /// What this principal's earlier runs remembered.
    pub memories: Vec<Memory>,
    /// A client outside picks each call, with [`Input::Call`].
    pub has_client: bool,
}

/// A value from a person or a program, not yet checked against its type.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Typed {
    /// As typed at a prompt or in a flag. Text needs no quotes.
    Text(String),
    Json(Json),
}

impl Typed {
    pub(crate) fn read(&self, ty: &Type) -> Result<Value, Mismatch> {
        match self {
            Self::Text(text) => ty.read(text),
            Self::Json(json) => ty.conform(&Value::from_json(json)),
        }
    }
}

impl From<&str> for Typed {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Json> for Typed {
    fn from(json: Json) -> Self {
        Self::Json(json)
    }
}

#[derive(Clone, Debug)]
pub enum Input {
    Action(Ticket, Result<Reply, Broke>),
    Model(Ticket, Result<ModelReply, ModelError>),
    /// The time in [`crate::Output::wake_at`] has come.
    Wake,
    /// A driver takes up a stored run. Whatever was in flight has been lost.
    Recover,
    Person(Answer),
    /// The same from someone whose identity is known, which is recorded.
    From(String, Answer),
    /// The client of the run asks for a call: an action, and its arguments as JSON text.
    Call(String, String),
    /// Ends the run for good, with who asked for that.
    Cancel(String),
}

/// What a person tells a run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Answer {
    /// To the question that the run is waiting on.
    Value(Typed),
    Approve,
    Reject,
    Message(String),
    /// The write of unknown outcome happened, and this was its result if that is known.
    Done(Option<Typed>),
    NotDone,
    /// An input or a fact, as `name` or `name[key]`, and its right value.
    Correct(String, Typed),
    /// A fact that is wrong, and is to be read again.
    Dispute(String),
    /// `fact OP value`, as in `choice != "redis_cluster"`, or words for a model to judge.
    Constrain(String),
    /// The name of a constraint that the user added.
    Unconstrain(String),
}

/// What an action sent back, good or bad.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub raw: String,
    /// The result, where the transport gives it as data rather than as text.
    pub data: Option<Json>,
    /// The HTTP status or the exit code.
    pub status: i64,
    /// The transport's own test: a status that is not success, or MCP's `isError`.
    pub failed: bool,
    pub stderr: String,
    pub retry_after: Option<Duration>,
    /// How long ago it was read, if it comes from a cache.
    pub age: Option<Duration>,
}

/// A call that got no reply.
#[derive(Clone, Debug)]
pub struct Broke {
    pub error: CallError,
    /// False only when it is certain that the action never received it.
    pub maybe_sent: bool,
}

/// Input that the run cannot take. Nothing is recorded.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadInput(pub(crate) String);
