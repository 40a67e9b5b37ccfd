//! What a model replies to each task that asks for JSON, and what is wrong with a reply that cannot be used.
//!
//! Small models leave fields out, or write null or a number where text belongs, so the types take those.

use belay_ir::{Decimal, Name, Reach, Value, text};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use crate::log::ChangeKind;
use crate::repair::{NotJson, read_value};

/// Why a reply is not used. The model is told this when it is asked again.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Complaint {
    #[error("the reply was cut off, so none of it was used; reply more briefly")]
    CutOff,
    #[error("{}", .0.as_deref().unwrap_or(r#"the reply was not one JSON object with "action" and "arguments""#))]
    Unreadable(Option<String>),
    #[error("the reply was empty")]
    Empty,
    #[error(transparent)]
    NotJson(#[from] NotJson),
    #[error("it does not have the form that was asked for: {0}")]
    WrongForm(#[from] serde_json::Error),
    #[error(r#""score" must be a number from 0 to 1"#)]
    BadScore,
    #[error(r#""cause" must be one of the listed facts"#)]
    UnknownCause,
    #[error(r#"each step needs a "name""#)]
    UnnamedStep,
    #[error(r#"the "change" of `{0}` must be kept, modified, cancelled or added"#)]
    UnknownChange(Name),
    #[error("a replan changes steps only, and cannot touch \"{0}\"")]
    BeyondSteps(String),
    #[error("the step `{0}` exists, so it cannot be added")]
    StepExists(Name),
    #[error("there is no step `{0}`")]
    NoSuchStep(Name),
    #[error("adding `{0}` is outside the scope of one step")]
    AddedOutOfScope(Name),
    #[error("the step `{step}` is outside the {scope} scope, which is {in_scope}")]
    OutOfScope { step: Name, scope: Reach, in_scope: String },
    #[error("the change to `{0}` needs a reason and evidence")]
    Unsupported(Name),
    #[error("`{cited}` is not evidence that this run has; cite from {at_hand}")]
    FalseEvidence { cited: String, at_hand: String },
    #[error(
        "this would loosen the checkpoint `{checkpoint}`: `{step}` must keep its facts, and later steps must still \
         wait for it"
    )]
    LoosensCheckpoint { checkpoint: Name, step: Name },
    #[error("this is a plan that has already failed, so going back to it would only oscillate")]
    Oscillates,
    #[error("{}", .0.join("; "))]
    BadPlan(Vec<String>),
}

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Complaint> {
    Ok(serde_json::from_value(read_value(text)?.to_tagged_json())?)
}

/// Any JSON value as text. Null is no text.
#[derive(Clone, Default)]
pub(crate) struct Words(pub(crate) String);

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::from_tagged_json(&serde_json::Value::deserialize(deserializer)?) {
            Value::Null => Ok(Self::default()),
            value => Ok(Self(value.to_text())),
        }
    }
}

impl Words {
    pub(crate) fn clip(&self, most: usize) -> String {
        text::clip(&self.0, most)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.trim().is_empty()
    }
}

/// A list of texts, which may be null.
#[derive(Default, Deserialize)]
pub(crate) struct WordList(Option<Vec<Words>>);

impl WordList {
    const MOST: usize = 256;

    pub(crate) fn is_given(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn clipped(&self, most: usize) -> impl Iterator<Item = String> {
        self.0.iter().flatten().take(Self::MOST).map(move |words| words.clip(most))
    }

    pub(crate) fn names(&self) -> Vec<Name> {
        self.clipped(80).map(Name::from).collect()
    }
}

/// A judge's score, or a plan's from its verifier.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Scoring {
    score: Value,
    pub(crate) reason: Words,
    pub(crate) issues: WordList,
}

impl Scoring {
    /// A number alone will do.
    pub(crate) fn parse(text: &str) -> Result<(Decimal, Self), Complaint> {
        let scoring = match read_value(text)? {
            score @ Value::Number(_) => Self { score, ..Self::default() },
            _ => parse(text)?,
        };
        match scoring.score {
            Value::Number(score) if (Decimal::ZERO..=Decimal::ONE).contains(&score) => Ok((score, scoring)),
            _ => Err(Complaint::BadScore),
        }
    }
}

/// What a user's message gives or changes.
#[derive(Deserialize)]
pub(crate) struct Reading {
    pub(crate) changes: Vec<Quoted>,
}

#[derive(Deserialize)]
pub(crate) struct Quoted {
    /// The user's words that the change rests on.
    #[serde(default)]
    pub(crate) quote: Words,
    #[serde(flatten)]
    pub(crate) change: UserChange,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum UserChange {
    Answer {
        #[serde(default)]
        value: Words,
    },
    /// With no value, the user says only that it is wrong.
    #[serde(alias = "input")]
    Fact {
        #[serde(default)]
        name: Words,
        #[serde(default)]
        value: Words,
    },
    Constraint {
        #[serde(default)]
        name: Words,
        #[serde(default)]
        op: Words,
        #[serde(default)]
        value: Words,
    },
    Lift {
        #[serde(default)]
        name: Words,
    },
    NewTask,
    #[serde(other)]
    Other,
}

impl UserChange {
    pub(crate) fn title(&self) -> String {
        match self {
            Self::Answer { .. } => "answer".into(),
            Self::Fact { name, .. } => format!("fact {}", name.clip(40)),
            Self::Constraint { name, .. } => format!("constraint {}", name.clip(40)),
            Self::Lift { name } => format!("lift {}", name.clip(40)),
            Self::NewTask => "new_task".into(),
            Self::Other => "change".into(),
        }
    }
}

/// A first plan, or a change to one.
#[derive(Deserialize)]
pub(crate) struct PlanDraft {
    #[serde(default)]
    pub(crate) why: Words,
    pub(crate) steps: Vec<StepDraft>,
    #[serde(default)]
    pub(crate) alternatives: WordList,
    #[serde(flatten)]
    pub(crate) others: std::collections::BTreeMap<String, serde::de::IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct StepDraft {
    pub(crate) name: Words,
    pub(crate) description: Words,
    pub(crate) using: WordList,
    pub(crate) after: WordList,
    pub(crate) facts: WordList,
    /// These three are only in a change.
    pub(crate) change: Option<ChangeKind>,
    pub(crate) reason: Words,
    pub(crate) evidence: WordList,
}

#[derive(Deserialize)]
pub(crate) struct Triage {
    pub(crate) replan: bool,
    #[serde(default)]
    pub(crate) scope: Words,
    #[serde(default)]
    pub(crate) reason: Words,
}

#[derive(Deserialize)]
pub(crate) struct Diagnosis {
    pub(crate) cause: Words,
}

#[derive(Deserialize)]
pub(crate) struct Supervision {
    pub(crate) on_track: bool,
    #[serde(default)]
    pub(crate) reason: Words,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Shortlist {
    pub(crate) actions: WordList,
}

/// The arguments of Belay's own tools.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Plea {
    pub(crate) reason: Words,
    pub(crate) need: Words,
    pub(crate) handle: Words,
    pub(crate) query: Words,
    pub(crate) from: Words,
}

/// The plan for an open question.
#[derive(Deserialize)]
pub(crate) struct Outline {
    #[serde(default)]
    pub(crate) goal: Words,
    pub(crate) needs: Vec<NeedDraft>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct NeedDraft {
    pub(crate) question: Words,
    pub(crate) using: Words,
}

/// The verifier's reply.
#[derive(Deserialize)]
pub(crate) struct Review {
    #[serde(default)]
    pub(crate) evidence: Vec<Offered>,
    #[serde(default)]
    pub(crate) reason: Words,
    pub(crate) verdict: Sufficiency,
    #[serde(default)]
    pub(crate) wording: Words,
}

#[derive(Deserialize)]
pub(crate) struct Sufficiency {
    pub(crate) can_answer: bool,
    #[serde(default)]
    pub(crate) missing_evidence: WordList,
}

/// Evidence, as the verifier points at it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Offered {
    need: Words,
    pub(crate) path: Words,
    pub(crate) quote: Words,
    pub(crate) value: Words,
}

impl Offered {
    pub(crate) fn is_for(&self, label: &str) -> bool {
        self.need.0.trim() == label && !(self.path.is_empty() && self.quote.is_empty() && self.value.is_empty())
    }
}
