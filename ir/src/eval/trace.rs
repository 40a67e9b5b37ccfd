//! What an evaluation sees, and what it reports.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::time::Time;
use crate::{Decimal, Name, Value, Var};

/// An input, a fact, or one key of a keyed fact. A keyed fact without a key means all of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FactRef {
    pub name: Name,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<Name>,
}

impl FactRef {
    pub fn whole(name: &Name) -> Self {
        Self { name: name.clone(), key: None }
    }

    /// Whether the two share a value: they are equal, or one is a key of the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.name == other.name && (self.key.is_none() || other.key.is_none() || self.key == other.key)
    }
}

impl fmt::Display for FactRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.key {
            Some(key) => write!(f, "{}[{key}]", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// Why an expression has no value.
#[derive(Clone, Debug, PartialEq)]
pub enum Unknown {
    /// It reads a fact that is not usable, or a score that no judge has given.
    Missing,
    /// It reads an argument or a result that does not exist yet.
    Open,
    /// It reads a field or key that the value lacks. `??` replaces this one.
    Absent(Name),
    Error(String),
}

pub type Outcome = Result<Value, Unknown>;

/// A value that a model is to score against a rubric.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Judgement {
    pub value: Value,
    pub rubric: String,
}

/// The state of a run, as expressions see it.
pub trait Scope {
    /// The value of a usable fact. A keyed fact without a key is the map of its usable entries.
    fn fact(&self, fact: &FactRef) -> Option<Value>;
    fn is_verified(&self, fact: &FactRef) -> bool;
    /// The number of successful calls.
    fn called(&self, action: &str) -> u32;
    fn arg(&self, name: &str) -> Outcome;
    fn var(&self, var: Var) -> Outcome;
    fn now(&self) -> Time;
    fn score(&self, judgement: &Judgement) -> Option<Decimal>;

    /// Only a call that is being admitted has totals.
    fn total(&self, _ledger: &Name, _key: &Value) -> Outcome {
        Err(Unknown::Open)
    }
}

/// What a constant sees.
pub struct NoRun;

impl Scope for NoRun {
    fn fact(&self, _: &FactRef) -> Option<Value> {
        None
    }

    fn is_verified(&self, _: &FactRef) -> bool {
        false
    }

    fn called(&self, _: &str) -> u32 {
        0
    }

    fn arg(&self, _: &str) -> Outcome {
        Err(Unknown::Open)
    }

    fn var(&self, _: Var) -> Outcome {
        Err(Unknown::Open)
    }

    fn now(&self) -> Time {
        Time::default()
    }

    fn score(&self, _: &Judgement) -> Option<Decimal> {
        None
    }
}

/// The evidence and the gap of an evaluation.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// Facts whose values were read.
    pub read: BTreeSet<FactRef>,
    /// Facts that would have to be usable for the value to be known, or for it to be true.
    pub missed: BTreeSet<FactRef>,
    /// Actions whose calls were counted.
    pub counted: BTreeSet<Name>,
    /// Scores that no judge has given yet.
    pub unjudged: Vec<Judgement>,
}
