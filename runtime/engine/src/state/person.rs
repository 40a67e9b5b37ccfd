//! What people have said to a run, and what they have been asked.

use std::collections::{BTreeMap, VecDeque};

use belay_ir::Name;
use belay_ir::time::Time;
use belay_policy::{Party, Quorum};

use crate::log::{Claim, UserConstraint, Wait};

#[derive(Default)]
pub(crate) struct Person {
    pub(crate) constraints: Vec<UserConstraint>,
    /// How many have ever been added, which names the next.
    pub(crate) constraints_added: u32,
    /// By subject and party.
    pub(crate) approvals: BTreeMap<(String, Party), Approval>,
    /// Messages that a model has yet to sort.
    pub(crate) inbox: VecDeque<String>,
    pub(crate) claims: VecDeque<OpenClaim>,
    /// The names that a client gave to its messages.
    pub(crate) message_ids: std::collections::BTreeSet<String>,
    /// What a correction has asked them.
    pub(crate) question: Option<String>,
    /// In a conversation, the user spoke last.
    pub(crate) owed_reply: bool,
    /// They did so while calls were open, and no model has been asked since.
    pub(crate) spoke_meanwhile: bool,
    /// Counts the times that a person spoke or took over, each of which reopens failed paths.
    pub(crate) turn: u32,
}

#[derive(Default)]
pub(crate) struct Approval {
    pub(crate) id: usize,
    pub(crate) rules: Vec<String>,
    pub(crate) expires: Time,
    pub(crate) granted: Option<bool>,
    /// Empty if any one person will do.
    pub(crate) quorums: Vec<Quorum>,
    /// Each who has, with their roles among those.
    pub(crate) agreed: Vec<(String, Vec<Name>)>,
    /// That of the last ruling.
    pub(crate) reason: String,
}

impl Approval {
    pub(crate) fn has_its_quorums(&self) -> bool {
        let agreed = |role| self.agreed.iter().filter(|(_, roles)| roles.contains(role)).count();
        self.quorums.iter().all(|quorum| agreed(&quorum.role) >= quorum.people)
    }
}

/// A model's reading of a message, which the user has yet to confirm.
pub(crate) struct OpenClaim {
    pub(crate) id: usize,
    pub(crate) claim: Claim,
    /// What the run had been waiting for, which it waits for again afterwards.
    pub(crate) earlier_wait: Option<Wait>,
}

impl Person {
    pub(crate) fn was_asked_about(&self, call: crate::log::CallId) -> bool {
        let about = format!("call {call} ");
        self.approvals.keys().any(|(subject, _)| subject.starts_with(&about))
    }

    pub(crate) fn approval(&self, subject: &str, party: Party) -> Option<&Approval> {
        self.approvals.get(&(subject.to_owned(), party))
    }
}
