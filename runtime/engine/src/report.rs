//! A run as the outside sees it. The JSON field names are fixed.
//!
//! A number that `serde_json::Value` would round is held as `{"$number": "123…"}`, and is written as its digits.

use std::collections::BTreeMap;

use belay_ir::{Value, exact_json, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::log::Change;
pub use crate::log::{Status, WaitKind};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    pub run: String,
    pub agent: String,
    pub status: Status,
    pub reason: Option<String>,
    /// Null until the run has finished.
    #[serde(with = "exact_json")]
    #[schemars(with = "Json")]
    pub output: Json,
    /// The last thing that the agent said.
    pub reply: Option<String>,
    /// The user has spoken since that.
    #[serde(skip)]
    pub is_reply_outdated: bool,
    /// `None` is unknown.
    pub criteria: BTreeMap<String, Option<bool>>,
    pub soft_misses: Vec<String>,
    #[serde(with = "exact_fields")]
    #[schemars(with = "BTreeMap<String, Json>")]
    pub inputs: BTreeMap<String, Json>,
    pub facts: BTreeMap<String, FactReport>,
    /// What the goal still lacks.
    pub missing: Vec<String>,
    pub waiting: Option<Waiting>,
    /// Every approval that is open, unless that is just `waiting`. Those of one reply wait together.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approvals: Vec<Waiting>,
    pub usage: Usage,
    /// The constraints that the user added, by name.
    #[serde(default)]
    pub constraints: BTreeMap<String, String>,
    #[serde(default)]
    pub corrections: Vec<Correction>,
    /// Writes that rest on a fact that has since been corrected, and were not undone.
    #[serde(default)]
    pub standing: Vec<String>,
    /// Writes that were sent, and that may or may not have happened.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unknown: Vec<String>,
    /// With `research`, the question that is in hand or was last answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<QuestionReport>,
}

impl Report {
    pub fn open_approvals(&self) -> impl Iterator<Item = &Waiting> {
        let only = self.waiting.iter().filter(|wait| wait.kind == WaitKind::Approval && self.approvals.is_empty());
        self.approvals.iter().chain(only)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct QuestionReport {
    pub question: String,
    pub goal: String,
    pub needs: Vec<NeedReport>,
    /// Every need is met, and the verifier finds nothing missing.
    pub can_answer: bool,
    /// These two are the verifier's last word.
    pub missing_evidence: Vec<String>,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NeedReport {
    pub question: String,
    /// `find`, `find_each`, or what code works out, such as `count`.
    pub using: String,
    /// Null until the need is met.
    #[serde(with = "exact_json")]
    #[schemars(with = "Json")]
    pub value: Json,
    pub collected: Vec<EvidenceReport>,
    /// The questions of the evidence that is being looked for.
    pub missing: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EvidenceReport {
    /// As in `2`, or `2.1` for one item of a `find_each`.
    pub label: String,
    pub question: String,
    #[serde(with = "exact_json")]
    #[schemars(with = "Json")]
    pub value: Json,
    pub quote: Option<String>,
    /// The call, and the path into its result.
    pub source: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FactReport {
    /// For a keyed fact, an object of all its entries.
    #[serde(with = "exact_json")]
    #[schemars(with = "Json")]
    pub value: Json,
    /// For a keyed fact, that of its least trusted entry.
    pub trust: Trust,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub keys: BTreeMap<String, Trust>,
}

/// From least to most trusted. Only the last two are usable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Trust {
    Invalid,
    Dirty,
    Suspicious,
    Available,
    Verified,
}

impl Trust {
    pub fn name(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Dirty => "dirty",
            Self::Suspicious => "suspicious",
            Self::Available => "available",
            Self::Verified => "verified",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Waiting {
    pub id: String,
    pub kind: WaitKind,
    /// The question, the rules' messages, or in a conversation what the agent last said.
    pub prompt: String,
    /// The type of the answer.
    pub expects: Option<String>,
    pub action: Option<String>,
    #[serde(with = "exact_json")]
    #[schemars(with = "Json")]
    pub args: Json,
    pub rules: Vec<String>,
    /// For an approval: `user` or `approver`, and until when.
    pub of: Option<String>,
    pub expires: Option<String>,
    /// Who must approve, if not any one approver.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Needed>,
    /// Who has, while it needs more.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approved_by: Vec<String>,
}

/// So many different people, each with this role.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Needed {
    pub role: String,
    pub people: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Usage {
    pub rounds: u64,
    pub model_calls: u64,
    pub action_calls: u64,
    pub tokens: u64,
    pub replans: u64,
    pub cost: f64,
}

/// One correction, with its four points.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Correction {
    /// The round after which it fired.
    pub round: u32,
    pub event: String,
    pub message: String,
    /// `retry`, `rollback`, `replan step`, `replan local`, `replan global`, `clarify` or `interrupt`.
    pub correction: String,
    pub failed_at: Point,
    pub root_cause: Option<Point>,
    /// For a reading that was read again: whether it had been wrong.
    pub confirmed: Option<bool>,
    /// A checkpoint, or `start`.
    pub restored: Option<String>,
    /// The step, or without a plan the action, from which work starts again.
    pub restart: Option<String>,
    pub kept: Vec<String>,
    pub redone: Vec<String>,
    pub undone: Vec<String>,
    #[doc(hidden)]
    #[schemars(with = "Vec<Json>")]
    pub steps: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Point {
    pub step: Option<String>,
    /// The action, or for a failed check its name.
    pub name: Option<String>,
    pub fact: Option<String>,
}

/// A call as a person would write it.
#[doc(hidden)]
pub fn call_title(action: &str, args: &Value) -> String {
    let fields = args.as_map().into_iter().flatten().map(|(name, value)| format!("{name}: {}", value.brief()));
    format!("{action}({})", text::list(fields, 8))
}

/// As `exact_json`, for a map.
mod exact_fields {
    use std::collections::BTreeMap;

    use belay_ir::exact_json;
    use serde::{Deserializer, Serializer};
    use serde_json::Value as Json;

    pub(super) fn serialize<S: Serializer>(fields: &BTreeMap<String, Json>, serializer: S) -> Result<S::Ok, S::Error> {
        exact_json::serialize(&fields.clone().into_iter().collect(), serializer)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, Json>, D::Error> {
        match exact_json::deserialize(deserializer)? {
            Json::Object(fields) => Ok(fields.into_iter().collect()),
            _ => Err(serde::de::Error::custom("expected an object")),
        }
    }
}
