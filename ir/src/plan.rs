//! Plans, checkpoints and the corrections that triggers choose.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Condition, Expr, Name, Value, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub when: Option<Expr>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub why: Option<Expr>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub name: Name,
    /// The actions that the step may use. Empty means all.
    #[serde(default, skip_serializing_if = "is_default")]
    pub using: Vec<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub after: Vec<Name>,
    /// It carries the step's description.
    pub until: Condition,
}

impl Correction {
    /// What the author has it say.
    pub fn text(&self) -> Option<&Expr> {
        match self {
            Self::Clarify(text) | Self::Interrupt(Some(text)) => Some(text),
            _ => None,
        }
    }
}

impl Plan {
    /// The steps that one waits for, directly or not.
    pub fn before<'a>(&'a self, step: &'a Step) -> BTreeSet<&'a Name> {
        let by_name: BTreeMap<&Name, &Step> = self.steps.iter().map(|step| (&step.name, step)).collect();
        let (mut found, mut pending) = (BTreeSet::new(), vec![step]);
        while let Some(step) = pending.pop() {
            pending.extend(step.after.iter().filter(|name| found.insert(*name)).filter_map(|name| by_name.get(name)));
        }
        found
    }
}

/// How a model may write the plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Generated {
    pub min_steps: u32,
    pub max_steps: u32,
    /// The score that the verifier must give.
    #[serde(default, skip_serializing_if = "is_default")]
    pub verify: Option<Value>,
    pub revisions: u32,
    pub review: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    pub name: Name,
    pub due: Due,
    pub checks: Vec<Condition>,
    /// Its own corrections. Empty leaves the choice to the triggers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub otherwise: Vec<Correction>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Due {
    AfterStep(Name),
    BeforeAction(Name),
    EveryRounds(u32),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    pub signal: Signal,
    /// The action, constraint, checkpoint, criterion or fact that it is narrowed to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject: Option<Name>,
    /// For `no_progress`, after how many rounds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rounds: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub when: Option<Expr>,
    pub ladder: Vec<Correction>,
}

/// An event that calls for a correction. The order is their priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    GoalChanged,
    CheckpointFailed,
    ConstraintViolated,
    ConstraintAdded,
    AssumptionBroken,
    FactInvalid,
    ActionFailed,
    Denied,
    GoalMissed,
    Stuck,
    NoProgress,
    Drift,
}

impl Signal {
    pub const ALL: [(&str, Self); 12] = [
        ("goal_changed", Self::GoalChanged),
        ("checkpoint_failed", Self::CheckpointFailed),
        ("constraint_violated", Self::ConstraintViolated),
        ("constraint_added", Self::ConstraintAdded),
        ("assumption_broken", Self::AssumptionBroken),
        ("fact_invalid", Self::FactInvalid),
        ("action_failed", Self::ActionFailed),
        ("denied", Self::Denied),
        ("goal_missed", Self::GoalMissed),
        ("stuck", Self::Stuck),
        ("no_progress", Self::NoProgress),
        ("drift", Self::Drift),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL.iter().find(|(_, signal)| *signal == self).map_or("", |(name, _)| name)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Correction {
    Retry,
    Replan {
        scope: Reach,
        probe: bool,
    },
    Clarify(Expr),
    /// Optionally back to a checkpoint.
    Rollback(Option<Name>),
    Interrupt(Option<Expr>),
}

/// How much of a plan a replan may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    Step,
    Local,
    Global,
}

impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Step => "step",
            Self::Local => "local",
            Self::Global => "global",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Supervise {
    pub every: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub profile: Option<Name>,
}
