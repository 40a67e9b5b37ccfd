//! What is kept only to save work. A state that is folded afresh has none of it, and decides alike.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, Mutex};

use belay_ir::{FactRef, Name, Unknown, Value};
use belay_policy::{Doc, Finding, Offers};

use crate::state::needs::Needs;

#[derive(Default)]
pub(crate) struct Caches {
    /// What the last decision knew of the policies.
    pub(crate) revision: Name,
    pub(crate) policies_read_facts: bool,
    pub(crate) documents: Option<Documents>,
    pub(crate) offers: Offers,
    /// By action and parameter. Each of n calls checks its membership, so a list is kept until a fact in it changes.
    pub(crate) lists: Mutex<BTreeMap<(Name, Name), KeptList>>,
    /// By the position of an action.
    pub(crate) readiness: Mutex<Vec<Option<Arc<Readiness>>>>,
    /// The clock of the facts when they were last compared with what is remembered.
    pub(crate) memorized_at: u64,
}

/// The parts of a policy's input that change little from one decision to the next.
pub(crate) struct Documents {
    pub(crate) inputs: Doc,
    pub(crate) facts: Doc,
    pub(crate) trust: Doc,
    pub(crate) history: Doc,
    /// How many calls `history` holds.
    pub(crate) calls: usize,
}

/// Whether an action could be called, as far as that does not depend on what is chosen.
pub(crate) struct Readiness {
    pub(crate) objection: Option<Finding>,
    pub(crate) needs: Needs,
    /// That of the facts when it was worked out.
    pub(crate) clock: u64,
}

/// The list behind an `in` or `each` parameter.
pub(crate) struct Listed {
    /// In order, without repeats.
    pub(crate) items: Result<Vec<Value>, Unknown>,
    pub(crate) members: HashSet<Value>,
    pub(crate) read: BTreeSet<FactRef>,
    pub(crate) missed: BTreeSet<FactRef>,
}

pub(crate) struct KeptList {
    pub(crate) list: Arc<Listed>,
    pub(crate) names: BTreeSet<Name>,
    pub(crate) clock: u64,
}
