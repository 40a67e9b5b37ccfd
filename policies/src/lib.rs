//! The Rego gate: loads policies, types them against an agent, splits their rules by action, and
//! evaluates them with the regorus interpreter.
//!
//! A decision is a pure function of its input and the policies' revision. Whatever goes wrong is
//! a denial. This crate reads no files, and serves the other Belay crates only.

mod builtins;
mod check;
mod collect;
mod doc;
mod heads;
mod input;
mod load;
mod ready_made;
mod schema;
mod slice;
mod split;
mod testing;
mod tree;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use belay_ir::PolicySet;
pub use check::{Declared, Remark, Rules, Spot, Typing};
pub use collect::collect;
pub use doc::Doc;
pub use load::{Fault, PolicyError};
pub use ready_made::{is_ready_made, ready_made, root_of};
pub use schema::input_schema;
use serde::{Deserialize, Serialize};
use slice::Slice;
pub use testing::{RuleAt, take_fired};
pub use verdict::{Finding, Party, Ruling, Verdict};

/// A point at which the gate is asked. Each is a package under `belay`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Start,
    Offer,
    Model,
    Call,
    Result,
    Replan,
    Finish,
}

impl Stage {
    pub const ALL: [Self; 7] =
        [Self::Start, Self::Offer, Self::Model, Self::Call, Self::Result, Self::Replan, Self::Finish];

    pub fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Offer => "offer",
            Self::Model => "model",
            Self::Call => "call",
            Self::Result => "result",
            Self::Replan => "replan",
            Self::Finish => "finish",
        }
    }
}

/// One revision of an agent's policies, ready to decide.
pub struct Policies {
    revision: belay_ir::Name,
    modules: Vec<tree::Module>,
    data: regorus::Value,
    stages: BTreeSet<Stage>,
    /// The top-level parts of the input that any rule reads. `None` when that cannot be told.
    reads: Option<BTreeSet<String>>,
    whole: Slice,
    /// For each action that a guard names, the rules that can apply to it. Built at first use.
    guarded: BTreeMap<String, OnceLock<Slice>>,
    unguarded: OnceLock<Slice>,
}

impl Policies {
    pub fn load(set: &PolicySet) -> Result<Self, Vec<PolicyError>> {
        load::load(set)
    }

    /// A hash of the sources.
    pub fn revision(&self) -> &belay_ir::Name {
        &self.revision
    }

    /// Whether any rule speaks at this stage. If none does, everything is allowed there.
    pub fn covers(&self, stage: Stage) -> bool {
        self.stages.contains(&stage)
    }

    /// Whether a top-level part of the input, such as `history`, is worth building.
    pub fn reads(&self, part: &str) -> bool {
        self.reads.as_ref().is_none_or(|parts| parts.contains(part))
    }

    pub fn decide(&self, stage: Stage, input: &Doc) -> Verdict {
        let action = input.action_name().and_then(|name| self.guarded.get_key_value(name));
        let slice = match action {
            Some((name, slice)) => slice.get_or_init(|| self.slice_for(Some(name))),
            None if self.guarded.is_empty() => &self.whole,
            None => self.unguarded.get_or_init(|| self.slice_for(None)),
        };
        slice.decide(stage, input)
    }

    /// The same decision from every rule as written, with no shortcut. Tests hold `decide` to it.
    pub fn decide_plainly(&self, stage: Stage, input: &Doc) -> Verdict {
        self.whole.decide(stage, input)
    }

    fn slice_for(&self, action: Option<&str>) -> Slice {
        // Splitting only saves time, so a slice that does not build gives way to the whole.
        split::slice_for(&self.modules, &self.data, action).unwrap_or_else(|_| self.whole.clone())
    }
}
