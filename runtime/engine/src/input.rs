//! What reaches the engine from outside.

use std::collections::BTreeMap;

use belay_ir::time::Duration;
use belay_ir::{Mismatch, Type, Value};
use serde_json::Value as Json;

use crate::log::{CallError, CallId, Experience, Memory};
use crate::model::{Attachment, ModelError, ModelReply};

#[derive(Clone, Debug)]
pub enum Input {
    Action(Ticket, Result<Reply, ActionError>),
    Model(Ticket, Result<ModelReply, ModelError>),
    /// The time on the last receipt has come.
    Wake,
    /// A driver takes up a stored run. Whatever was in flight has been lost.
    Recover,
    /// From whoever can write to the store, and so has an admin's rights.
    Person(Answer),
    /// From someone whose identity is known, which is recorded.
    From(Sender, Answer),
    /// The client of the run asks for a call: an action, and its arguments as JSON text.
    Call(String, String),
    /// A session's client asks whether it may make a call with these arguments.
    Intent(String, Json),
    /// It tells the text of that call's reply.
    Told(CallId, String, CallEnding),
    /// It tells what the user said, with its own name for the message, if it has one.
    Said(String, Option<String>),
    /// A client's own name for the message that follows. One that the run has heard is refused.
    Name(String),
    /// The `traceparent` of whoever gives the inputs that follow.
    Trace(String),
    /// Ends the run for good, with who asked for that.
    Cancel(String),
}

/// How a call ended that a session's client made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CallEnding {
    Succeeded,
    /// It failed, and changed nothing.
    NotDone,
    /// It failed, and may have had its effect.
    Unknown,
}

/// Says which command an input answers.
#[derive(Clone, Debug, PartialEq)]
pub struct Ticket {
    /// The calls that lead to the sub-agent, from the top.
    pub(crate) path: Vec<CallId>,
    pub(crate) id: usize,
    pub(crate) attempt: u32,
}

impl Ticket {
    /// The calls that lead to its sub-agent, its call, and which attempt at that it is.
    pub fn parts(&self) -> (&[CallId], CallId, u32) {
        (&self.path, self.id, self.attempt)
    }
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
    /// The most tools that one request may have.
    pub max_tools: Option<usize>,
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
    /// A client's own name for it.
    pub message_id: Option<String>,
    pub attachments: Vec<Attachment>,
    pub experience: Experience,
    /// What this principal's earlier runs remembered.
    pub memories: Vec<Memory>,
    pub lead: Lead,
    /// The caller's span, as a W3C `traceparent`.
    pub traceparent: Option<String>,
}

/// Who picks a run's calls.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Lead {
    #[default]
    Own,
    /// A client outside, with `Input::Call`.
    Client,
    /// A client that also makes them, with `Input::Intent` and `Input::Told`.
    Session,
}

/// A value from a person or a program, not yet checked against its type.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Typed {
    /// As typed at a prompt or in a flag. Text needs no quotes.
    Text(String),
    /// A number that is too long for it can be given as `{"$number": "123…"}`.
    Json(Json),
}

impl Typed {
    pub(crate) fn read(&self, ty: &Type) -> Result<Value, Mismatch> {
        match self {
            Self::Text(text) => ty.read(text),
            Self::Json(json) => ty.conform(&Value::from_tagged_json(json)),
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

/// Who sent an answer.
#[derive(Clone, Debug, Default)]
pub struct Sender {
    pub id: String,
    /// `None` is every role.
    pub roles: Option<Vec<String>>,
    /// Only an admin can say whether a write happened, or supply its lost result.
    pub is_admin: bool,
    /// The principal that the run acts for from now on, if the sender's credential says so.
    pub principal: Option<Json>,
}

/// A ruling on a request for approval.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decision {
    pub approve: bool,
    /// It is recorded, and the model is told that of a rejection.
    pub reason: Option<String>,
    /// The arguments to change. The call is then gated again.
    pub args: Vec<(String, Typed)>,
    /// Who it is from, which matters when a rule asks for two people. A server knows that from the credential.
    pub by: Option<String>,
}

/// What a person tells a run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Answer {
    /// To the question that the run is waiting on.
    Value(Typed),
    Approve,
    Reject,
    /// Either of those, with more to say.
    Decide(Decision),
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
    /// Images and PDFs, for the message that follows.
    Attach(Vec<Attachment>),
    /// Says nothing, and has the run go on.
    Continue,
    /// An answer that holds only for the wait with this id, and is refused if the run waits for anything else.
    To(String, Box<Answer>),
}

/// What an action sent back, good or bad.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub raw: String,
    /// The result as JSON text, where the transport gives it as data rather than as text.
    pub data: Option<String>,
    /// Of an HTTP reply, by their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub attachments: Vec<Attachment>,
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
pub struct ActionError {
    pub error: CallError,
    /// False only when it is certain that the action never received it.
    pub maybe_sent: bool,
}
