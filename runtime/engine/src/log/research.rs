//! The events of an open question.

use belay_ir::{FactRef, Name, Value};
use serde::{Deserialize, Serialize};

use crate::log::call::CallId;
use crate::model::is_default;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ResearchStep {
    Asked {
        question: String,
    },
    /// The message asks for no facts, and gets an ordinary turn.
    Chatted,
    Planned {
        goal: String,
        needs: Vec<Need>,
    },
    PlanRejected {
        issues: Vec<String>,
    },
    /// Evidence that code has found in a call's result, under the question that it answers.
    Found {
        question: Name,
        evidence: Value,
        call: CallId,
        rests_on: Vec<FactRef>,
    },
    /// The verifier has read the calls of the history before `read`.
    Verified {
        read: usize,
        finding: Verification,
    },
    Replanning {
        why: String,
    },
    Answered {
        answer: Value,
        rests_on: Vec<FactRef>,
    },
    Unanswered {
        why: String,
    },
}

/// One sub-question. `<1>` in it stands for the answer to the first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Need {
    pub question: String,
    #[serde(rename = "using")]
    pub how: How,
}

/// How a need is met: from a result, or by code from the needs that its question names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum How {
    #[default]
    Find,
    /// Once for each item of the first need that it names.
    FindEach,
    Count,
    Sum,
    Average,
    Min,
    Max,
    Difference,
    Less,
    Greater,
    Equal,
}

/// What the verifier said, and what code made of its evidence.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Verification {
    pub can_answer: bool,
    pub missing_evidence: Vec<String>,
    pub reason: String,
    /// The verifier's words for the answer.
    #[serde(skip_serializing_if = "is_default")]
    pub answer: String,
    /// Why code did not take some of the evidence.
    #[serde(skip_serializing_if = "is_default")]
    pub refused: Vec<String>,
    /// No evidence could meet the plan as it stands.
    #[serde(skip_serializing_if = "is_default")]
    pub blames_plan: bool,
    /// The evidence has become whole only with this reply, and the verifier is to be shown it whole.
    #[serde(skip_serializing_if = "is_default")]
    pub is_early: bool,
}

impl How {
    pub const ALL: [(&str, Self); 11] = [
        ("find", Self::Find),
        ("find_each", Self::FindEach),
        ("count", Self::Count),
        ("sum", Self::Sum),
        ("average", Self::Average),
        ("min", Self::Min),
        ("max", Self::Max),
        ("difference", Self::Difference),
        ("less", Self::Less),
        ("greater", Self::Greater),
        ("equal", Self::Equal),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL.iter().find(|(_, how)| *how == self).map_or("", |(name, _)| name)
    }

    pub fn is_computed(self) -> bool {
        !matches!(self, Self::Find | Self::FindEach)
    }
}

impl Need {
    /// The numbers of the needs that it names, each once, in the order that they are written.
    pub(crate) fn refs(&self) -> Vec<usize> {
        let mut refs = Vec::new();
        for number in self.question.split('<').skip(1).filter_map(|rest| rest.split_once('>')?.0.parse().ok()) {
            if !refs.contains(&number) {
                refs.push(number);
            }
        }
        refs
    }

    /// The question, with `answer` for each need that it names and that has one.
    pub(crate) fn filled(&self, answer: impl Fn(usize) -> Option<String>) -> String {
        let mut pieces = self.question.split('<');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let replaced = piece.split_once('>').and_then(|(number, rest)| Some(answer(number.parse().ok()?)? + rest));
            filled += &replaced.unwrap_or_else(|| format!("<{piece}"));
        }
        filled
    }
}
