//! The rules as they are rewritten, for a tool that reasons about them and does not run them.

pub use regorus::Value as Constant;

use crate::budget::Budget;
pub use crate::entry::Kind as EntryKind;
use crate::load::RuleSet;
pub use crate::rewrite::form::{Body, Call, Callee, Collection, Op, Root, Statement, Term, Var};
use crate::rewrite::{Action, Documents};
pub use crate::rewrite::{Definition, Node, NodeId, NodeKind};
use crate::value::{self, Exact, json};
use crate::{Doc, Policies, Stage};

/// One set of rules, with its data.
#[derive(Clone, Copy)]
pub struct Rules<'a>(&'a RuleSet);

impl Policies {
    /// All must agree.
    pub fn rule_sets(&self) -> impl Iterator<Item = Rules<'_>> {
        self.sets.iter().map(|set| Rules(set))
    }
}

impl<'a> Rules<'a> {
    pub const ROOT: NodeId = Documents::ROOT;

    pub fn node(self, id: NodeId) -> &'a Node {
        &self.0.documents.nodes[id]
    }

    /// What is stored under `data`.
    pub fn data(self) -> &'a Constant {
        &self.0.data
    }

    /// The documents that the gate reads at a stage.
    pub fn entries(self, stage: Stage) -> Vec<(EntryKind, NodeId)> {
        self.0.entries(stage).collect()
    }

    /// A node's definitions, less those that are guarded by another action than this `input.action`.
    pub fn definitions(self, id: NodeId, action: &Constant) -> Vec<&'a Definition> {
        self.node(id).applicable(Some(&Action::of(action)))
    }
}

/// What a built-in function gives, or `None` for an error.
pub fn apply(callee: Callee, operands: &[Constant]) -> Option<Constant> {
    let Callee::Builtin(builtin) = callee else { return None };
    builtin.call(operands, &Budget::default()).ok()
}

pub fn constant(doc: Doc) -> Constant {
    doc.value
}

/// The numerator and the denominator of a number, in digits.
pub fn fraction(number: &Constant) -> Option<(String, String)> {
    Exact::of(number).map(|exact| exact.fraction())
}

/// The keys and values of a collection, in the order of a loop.
pub fn members(collection: &Constant) -> Option<Vec<(Constant, &Constant)>> {
    value::members(collection)
}

/// As it is written in a policy.
pub fn written(constant: &Constant) -> String {
    if value::is_undefined(constant) { "undefined".into() } else { json::as_rego(constant) }
}
