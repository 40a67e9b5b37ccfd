//! The parts of events that describe plans and corrections.

use std::collections::{BTreeMap, BTreeSet};

use belay_ir::{FactRef, Name, Reach, Signal};
use serde::{Deserialize, Serialize};

use crate::log::call::{CallId, ErrorKind};
use crate::model::is_default;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlanSpec {
    pub origin: PlanOrigin,
    pub why: String,
    /// Other ways that were considered.
    #[serde(default, skip_serializing_if = "is_default")]
    pub alternatives: Vec<String>,
    /// Each step comes after those that it waits for.
    pub steps: Vec<StepSpec>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanOrigin {
    /// Its position among the agent's plans.
    Template(usize),
    Cached,
    Generated,
    Replanned,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepSpec {
    pub name: Name,
    pub description: String,
    /// Empty means every action.
    pub using: Vec<Name>,
    pub after: Vec<Name>,
    pub until: Until,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Until {
    /// The `until` of a template's step, by the positions of both.
    Template(usize, usize),
    Known(Vec<Name>),
}

/// An event that calls for a correction, with where it happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alarm {
    pub signal: Signal,
    /// The action, constraint, checkpoint, criterion or fact.
    pub subject: Option<Name>,
    pub message: String,
    /// The facts that the failed call or check read or looked for.
    pub facts: Vec<FactRef>,
    pub call: Option<CallId>,
    pub kind: Option<ErrorKind>,
    pub step: Option<Name>,
    /// Equal for the same failure on the same values. A ladder is climbed once for each.
    pub signature: String,
    /// When the run is stuck, and so opens no round: each action that it needs, and the rule that withholds it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub barred: Vec<(Name, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Remedy {
    /// The model is told, and the run goes on.
    Tell,
    Retry {
        call: CallId,
    },
    Rollback(Box<Rollback>),
    Replan {
        scope: Reach,
        by: Picker,
        why: String,
        changes: Vec<Change>,
        retracted: Option<Box<Rollback>>,
    },
    Clarify {
        question: String,
    },
    Interrupt,
}

/// Going back to a cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rollback {
    pub cause: Cause,
    pub by: Picker,
    /// The last checkpoint passed before the cause, or `None` for the start of the run.
    pub restored: Option<Name>,
    pub kept: Vec<Name>,
    pub redone: Vec<Name>,
    /// Writes to undo, the latest first, and writes that have no `undo`.
    pub undo: Vec<CallId>,
    pub standing: Vec<CallId>,
    /// The cause's path stays failed until one of these changes.
    pub behind: Vec<FactRef>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    pub kind: CauseKind,
    pub fact: FactRef,
    /// The action that gave the fact, or that should have.
    pub action: Name,
    pub call: Option<CallId>,
    /// Where the new plan starts.
    pub step: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CauseKind {
    /// A value that was never collected.
    Uncollected,
    /// Arguments that could have been others.
    Choice,
    /// A source for which there is another.
    Source,
    /// An unconfirmed reading, which is read again.
    Reading,
}

/// Who settled a correction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Picker {
    Code,
    Model,
    /// A past case with the same failure.
    Case,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub step: Name,
    pub change: ChangeKind,
    pub reason: String,
    pub evidence: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Kept,
    Modified,
    Cancelled,
    Added,
}

/// What earlier runs of the same agent found to work.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Experience {
    /// By failure: the event, its subject and its error kind.
    #[serde(skip_serializing_if = "is_default")]
    pub cases: BTreeMap<String, Case>,
    /// By the gap that the plan closed.
    #[serde(skip_serializing_if = "is_default")]
    pub plans: BTreeMap<String, PlanSpec>,
    /// For each action its recent calls, the latest first, with `1` for each that worked.
    #[serde(skip_serializing_if = "is_default")]
    pub outcomes: BTreeMap<Name, String>,
}

/// The root cause that a failure turned out to have. It holds names, never values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub fact: Name,
    pub action: Name,
}

impl PlanSpec {
    /// What the plan does, whatever its steps are called.
    pub(crate) fn shape(&self) -> String {
        let sorted = |names: &[Name]| names.iter().cloned().collect::<BTreeSet<_>>();
        let mut shapes: BTreeMap<&Name, String> = BTreeMap::new();
        for step in &self.steps {
            let after: BTreeSet<&String> = step.after.iter().filter_map(|name| shapes.get(name)).collect();
            let until = match &step.until {
                Until::Known(facts) => format!("{:?}", sorted(facts)),
                template => format!("{template:?}"),
            };
            let shape = belay_ir::digest(format!("{:?} {until} {after:?}", sorted(&step.using)));
            shapes.insert(&step.name, shape);
        }
        belay_ir::digest(format!("{:?}", shapes.into_values().collect::<BTreeSet<_>>()))
    }

    pub(crate) fn template(&self) -> Option<usize> {
        match self.origin {
            PlanOrigin::Template(template) => Some(template),
            _ => None,
        }
    }

    pub(crate) fn step(&self, name: &Name) -> Option<&StepSpec> {
        self.steps.iter().find(|step| step.name == *name)
    }
}

impl StepSpec {
    pub(crate) fn may_use(&self, action: &Name) -> bool {
        self.using.is_empty() || self.using.contains(action)
    }
}

impl Alarm {
    pub(crate) fn is_users_change(&self) -> bool {
        matches!(self.signal, Signal::GoalChanged | Signal::ConstraintAdded | Signal::FactInvalid)
    }

    /// As opposed to a condition, which stands until it is cured.
    pub(crate) fn fires_once(&self) -> bool {
        self.is_users_change() || matches!(self.signal, Signal::ActionFailed | Signal::Denied | Signal::Drift)
    }

    pub(crate) fn is_transient(&self) -> bool {
        self.kind.is_some_and(ErrorKind::is_transient)
    }

    pub(crate) fn new(signal: Signal, subject: Option<&Name>, message: String) -> Self {
        Self {
            signal,
            subject: subject.cloned(),
            message,
            barred: Vec::new(),
            facts: Vec::new(),
            call: None,
            kind: None,
            step: None,
            signature: String::new(),
        }
    }

    /// Signs it with whatever tells this occurrence from others of its kind.
    pub(crate) fn signed(mut self, occurrence: impl std::fmt::Display) -> Self {
        self.signature = belay_ir::digest(format!("{} {occurrence}", self.kind_of_failure()))[..16].into();
        self
    }

    /// What it has in common with the same failure in another run.
    pub(crate) fn kind_of_failure(&self) -> String {
        let kind = self.kind.map(|kind| format!(" {}", kind.name())).unwrap_or_default();
        format!("{}{kind}", self.title())
    }

    /// As a trigger would name it.
    pub fn title(&self) -> String {
        match &self.subject {
            Some(subject) => format!("{}({subject})", self.signal.name()),
            None => self.signal.name().into(),
        }
    }
}
