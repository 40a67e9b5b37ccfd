//! The parts of events that involve a person.

use belay_ir::time::Time;
use belay_ir::{FactRef, Name, Value};
use belay_policy::{Party, Quorum};
use serde::{Deserialize, Serialize};

use crate::log::call::{CallId, Origin};
use crate::model::is_default;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WaitKind {
    Question,
    Message,
    Approval,
    /// A write may or may not have happened.
    Outcome,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub id: String,
    pub kind: WaitKind,
    /// What the person is asked.
    pub prompt: String,
    pub on: WaitsOn,
    /// The call that it concerns.
    #[serde(default, skip_serializing_if = "is_default")]
    pub call: Option<(Name, Value)>,
    /// The type of the answer, as the language writes it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expects: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rules: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub of: Option<Party>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub expires: Option<Time>,
    /// Who must approve, if not any one approver, and who has so far.
    #[serde(default, skip_serializing_if = "is_default")]
    pub quorums: Vec<Quorum>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub agreed: Vec<String>,
}

impl Wait {
    /// The call of this agent that it is about.
    pub(crate) fn call_id(&self) -> Option<CallId> {
        match &self.on {
            WaitsOn::Result(call) | WaitsOn::Argument(call, _) | WaitsOn::Outcome(call) | WaitsOn::Sub(call) => {
                Some(*call)
            }
            WaitsOn::Approval(subject) => {
                subject.strip_prefix("call ").or(subject.strip_prefix("result "))?.split(' ').next()?.parse().ok()
            }
            WaitsOn::Input(_) | WaitsOn::Message => None,
        }
    }
}

/// Where the person's reply goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitsOn {
    Input(Name),
    Result(CallId),
    Argument(CallId, Name),
    Outcome(CallId),
    Approval(String),
    Message,
    /// The sub-agent of this call, which is itself waiting.
    Sub(CallId),
}

/// What a model says that the user meant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    Set { fact: FactRef, value: Value },
    Answer { question: Box<Wait>, value: Value },
    Lift { constraint: Name },
}

/// A constraint that the user added during the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UserConstraint {
    pub name: Name,
    /// The user's own words.
    pub quote: String,
    pub requirement: Requirement,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Requirement {
    /// Enforced by code. `path` is a fact, then fields or a key within it.
    Compare { path: Vec<Name>, op: Comparison, value: Value },
    /// Judged by a model, at checkpoints and before finishing.
    Judged(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Comparison {
    Equal,
    NotEqual,
    AtMost,
    AtLeast,
    Less,
    Greater,
    NotIn,
    In,
    Lacks,
    Contains,
}

impl Comparison {
    /// No sign comes after one that it contains.
    pub(crate) const SIGNS: [(&str, Self); 10] = [
        ("==", Self::Equal),
        ("!=", Self::NotEqual),
        ("<=", Self::AtMost),
        (">=", Self::AtLeast),
        ("<", Self::Less),
        (">", Self::Greater),
        ("not in", Self::NotIn),
        ("not contains", Self::Lacks),
        ("contains", Self::Contains),
        ("in", Self::In),
    ];
}

impl std::fmt::Display for Requirement {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Judged(text) => f.write_str(text),
            Self::Compare { path, op, value } => {
                let sign = Comparison::SIGNS.iter().find(|(_, known)| known == op).map_or("", |(sign, _)| sign);
                write!(f, "{} {sign} {value}", path.join("."))
            }
        }
    }
}

/// A fact that is kept for a principal's later runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    pub fact: FactRef,
    pub value: Value,
    pub at: Time,
    pub expires: Time,
    /// `untrusted` or `model`, if it was made from such a value.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Option<Origin>,
}
