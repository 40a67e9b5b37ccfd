//! The Rego gate: loads policies, types them against an agent, and evaluates them with regorus so that they give
//! OPA's answer, and so that no `deny` or `ask` falls silent for lack of something that it needs.
//!
//! A module is parsed in `source`, rewritten once in `rewrite`, and evaluated in `eval` with the functions of
//! `builtins`. `gate` turns the result into a verdict, and `check` types the rules.
//!
//! A decision is a pure function of its input and the policies' revision. Whatever goes wrong is
//! a denial. This crate reads no files, and serves the other Belay crates only.

pub mod analysis;
mod budget;
mod builtins;
mod check;
mod collect;
mod doc;
mod entry;
mod error;
mod eval;
mod gate;
mod input;
mod load;
mod mask;
mod offers;
mod reads;
mod ready_made;
mod rewrite;
mod schema;
mod source;
mod testing;
mod totals;
mod tree;
mod value;
mod verdict;

use std::sync::Arc;

use belay_ir::PolicySet;
pub use check::{Declared, Remark, Rules, Spot, Typing};
pub use collect::{collect, is_policy_file};
pub use doc::{Doc, FactTypes};
pub use error::EvalError;
pub use eval::take_fired;
use load::RuleSet;
pub use load::{Fault, PolicyError};
pub use offers::Offers;
pub use reads::{Names, Reads};
pub use ready_made::{is_ready_made, ready_made, root_of};
pub use schema::input_schema;
use serde::{Deserialize, Serialize};
pub use testing::{RuleAt, TestFailure};
pub use totals::{Measure, Total};
pub use verdict::{Finding, LackedFact, Party, Quorum, Ruling, Verdict};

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

    /// A run must start, ask its model and replan in order to learn anything, so those stages wait for no fact.
    pub(crate) fn waits_for_facts(self) -> bool {
        !matches!(self, Self::Start | Self::Model | Self::Replan)
    }
}

/// One revision of an agent's policies, ready to decide. Copies share it.
#[derive(Clone)]
pub struct Policies {
    revision: belay_ir::Name,
    /// All must agree.
    sets: Vec<Arc<RuleSet>>,
    totals: Arc<[Total]>,
    shadow: Option<Arc<Policies>>,
}

impl Policies {
    pub fn load(set: &PolicySet) -> Result<Self, Vec<PolicyError>> {
        let sources: Vec<_> = set.files.iter().map(|file| (&file.mount, belay_ir::digest(&file.text))).collect();
        let revision = belay_ir::digest(serde_json::json!(sources).to_string())[..12].into();
        let loaded = load::read(set);
        let rules = loaded.rules.ok_or(loaded.errors)?;
        Ok(Self { revision, totals: totals::asked_for(&rules).into(), sets: vec![rules], shadow: None })
    }

    /// As part of a revision that holds more than these.
    pub fn named(self, revision: belay_ir::Name) -> Self {
        Self { revision, ..self }
    }

    /// With other rules that bind as well.
    pub fn joined(mut self, other: &Self) -> Self {
        self.sets.extend(other.sets.iter().cloned());
        self.totals = [&*self.totals, &*other.totals].concat().into();
        self
    }

    /// With rules on trial, which a driver may ask too, and which bind nothing.
    pub fn shadowed(self, shadow: Option<Self>) -> Self {
        Self { shadow: shadow.map(Arc::new), ..self }
    }

    pub fn shadow(&self) -> Option<&Self> {
        self.shadow.as_deref()
    }

    /// What they want to find in `input.totals`.
    pub fn totals(&self) -> &[Total] {
        &self.totals
    }

    /// A hash of the sources.
    pub fn revision(&self) -> &belay_ir::Name {
        &self.revision
    }

    /// Whether any rule speaks at this stage. If none does, everything is allowed there.
    pub fn covers(&self, stage: Stage) -> bool {
        self.sets.iter().any(|set| set.entries(stage).next().is_some())
    }

    /// Whether a top-level part of the input, such as `history`, is worth building.
    pub fn reads(&self, part: &str) -> bool {
        let mut parts = self.sets.iter().flat_map(|set| &set.parts_read);
        parts.any(|read| read.as_ref().is_none_or(|read| read == part))
    }

    /// The facts and inputs that the rules of a stage can read. `action` is that part of the input, and leaves out the
    /// rules that are guarded by another name, effect or tag.
    pub fn reads_at(&self, stage: Stage, action: Option<&Doc>) -> Reads {
        let each = self.sets.iter().map(|set| set.reads_at(stage, action.map(|action| &action.value)));
        each.reduce(Reads::and).unwrap_or_default()
    }

    /// Whether no rule can speak of this input's action, whatever the rest of the input is.
    pub fn is_silent(&self, stage: Stage, input: &Doc) -> bool {
        self.sets.iter().all(|set| set.is_silent(stage, input))
    }

    pub fn decide(&self, stage: Stage, input: &Doc) -> Verdict {
        self.sets.iter().map(|set| set.decide(stage, input, true)).collect()
    }

    /// The same decision from every rule, with no shortcut. Tests hold `decide` to it.
    pub fn decide_plainly(&self, stage: Stage, input: &Doc) -> Verdict {
        self.sets.iter().map(|set| set.decide(stage, input, false)).collect()
    }
}
