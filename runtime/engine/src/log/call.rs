//! The parts of events that describe a call.

use std::collections::BTreeMap;
use std::fmt;

use belay_ir::time::{Duration, Time};
use belay_ir::{FactRef, Name, Value};
use serde::{Deserialize, Serialize};

use crate::model::{Attachment, is_default};

/// Calls are numbered from 0, in the order that they were proposed.
pub type CallId = usize;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub action: Name,
    /// A record of what was chosen. Code adds the bound arguments when the call is checked.
    pub args: Value,
    pub by: Chooser,
    #[serde(default, skip_serializing_if = "is_default")]
    pub step: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cited: Vec<FactRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Chooser {
    Forced,
    Solver,
    /// With the position of the tool call in the model's reply, unless the reply was plain text.
    Model(Option<usize>),
    /// Each of these names the call that it stands in for, repeats or reverses.
    Fallback(CallId),
    Retry(CallId),
    Reread(CallId),
    Undo(CallId),
    Probe,
    /// The client that the actions are served to.
    Client,
    /// Made by another framework, which tells of it in a log or a session.
    Recorded,
}

impl Chooser {
    /// It hears why a call was refused, and can choose another.
    pub(crate) fn is_told(self) -> bool {
        matches!(self, Self::Model(_) | Self::Client)
    }

    pub(crate) fn is_undo(self) -> bool {
        matches!(self, Self::Undo(_))
    }

    /// The call is part of a correction, which deals with its failure itself.
    pub(crate) fn is_correction(self) -> bool {
        matches!(self, Self::Undo(_) | Self::Reread(_) | Self::Probe)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    /// Not offered, or tried before.
    Unoffered,
    /// The arguments or the cited facts are not valid.
    Malformed,
    /// `requires`, a hard constraint or a checkpoint.
    Condition,
    Policy,
    /// A person said no.
    Rejected,
}

/// What a call read before it was made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Grounds {
    #[serde(skip_serializing_if = "is_default")]
    pub values: Vec<FactRef>,
    /// For each `in` or `each` parameter, the facts that its list was made from.
    #[serde(skip_serializing_if = "is_default")]
    pub lists: Vec<(Name, Vec<FactRef>)>,
    /// Facts that it looked for and did without.
    #[serde(skip_serializing_if = "is_default")]
    pub lacked: Vec<FactRef>,
    /// What else its admission read: filters, constraints, checkpoints and policies.
    #[serde(skip_serializing_if = "is_default")]
    pub guards: Vec<FactRef>,
    /// The ledgers and caps that it read, as they stood without it.
    #[serde(skip_serializing_if = "is_default")]
    pub totals: BTreeMap<Name, Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub postings: Vec<Posted>,
}

/// What a call adds to a ledger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Posted {
    pub ledger: Name,
    /// A hash.
    pub key: Name,
    pub amount: Value,
}

/// Where a value came from. The later, the less it is to be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    User,
    Code,
    Trusted,
    Model,
    Untrusted,
}

impl Origin {
    pub(crate) fn is_good(self) -> bool {
        self < Self::Model
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Code => "code",
            Self::Trusted => "trusted",
            Self::Model => "model",
            Self::Untrusted => "untrusted",
        }
    }
}

impl Grounds {
    pub(crate) fn read(&self) -> impl Iterator<Item = &FactRef> {
        self.values.iter().chain(self.lists.iter().flat_map(|(_, facts)| facts))
    }
}

/// A result, and what it proves.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observed {
    pub result: Value,
    #[serde(skip_serializing_if = "is_default")]
    pub facts: Vec<Provided>,
    #[serde(skip_serializing_if = "is_default")]
    pub invalidates: Vec<FactRef>,
    /// The arguments for the action's `undo`.
    #[serde(skip_serializing_if = "is_default")]
    pub undo: Option<Value>,
    /// Of a result that came from the cache. Its facts expire that much sooner.
    #[serde(skip_serializing_if = "is_default")]
    pub age: Option<Duration>,
    #[serde(skip_serializing_if = "is_default")]
    pub attachments: Vec<Attachment>,
    /// While it waits for approval: the rest of the reply that reaches a fact, which the gate must see again.
    #[serde(skip_serializing_if = "is_default")]
    pub also: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provided {
    pub fact: FactRef,
    pub value: Value,
    #[serde(default, skip_serializing_if = "is_default")]
    pub verified: bool,
    /// The facts that its `provides` read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub read: Vec<FactRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    Timeout,
    Unavailable,
    RateLimited,
    InvalidArgs,
    BadResult,
    Failed,
    Denied,
}

impl ErrorKind {
    pub fn is_transient(self) -> bool {
        matches!(self, Self::Timeout | Self::Unavailable | Self::RateLimited)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Timeout => "timeout",
            Self::Unavailable => "unavailable",
            Self::RateLimited => "rate_limited",
            Self::InvalidArgs => "invalid_args",
            Self::BadResult => "bad_result",
            Self::Failed => "failed",
            Self::Denied => "denied",
        }
    }

    /// The kind of an HTTP status that is not a success.
    pub fn of_status(status: i64) -> Self {
        match status {
            408 | 504 => Self::Timeout,
            429 => Self::RateLimited,
            500..=599 if status != 501 => Self::Unavailable,
            400 | 422 => Self::InvalidArgs,
            401 | 403 => Self::Denied,
            _ => Self::Failed,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallError {
    pub kind: ErrorKind,
    pub message: String,
    /// When the server said to come back, if the call was not retried then.
    #[serde(default, skip_serializing_if = "is_default")]
    pub not_before: Option<Time>,
}

impl CallError {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), not_before: None }
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind.name(), self.message)
    }
}

/// Why an action was not offered in a round.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Withheld {
    pub action: Name,
    pub rule: String,
    pub why: String,
    /// The Rego rule, as `path:line`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub at: Option<Name>,
}

impl Withheld {
    /// The rule of the actions that a shortlist left out.
    pub(crate) const SHORTLIST: &str = "shortlist";

    pub(crate) fn new(action: &Name, rule: &str, why: impl Into<String>) -> Self {
        Self { action: action.clone(), rule: rule.into(), why: why.into(), at: None }
    }
}

impl Proposal {
    pub(crate) fn new(action: &Name, args: Value, by: Chooser, step: Option<Name>) -> Self {
        Self { action: action.clone(), args, by, step, reason: None, cited: Vec::new() }
    }
}
