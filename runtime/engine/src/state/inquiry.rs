//! The open question in hand. Its evidence is not here but among the facts, where it has trust and can be refuted.

use belay_ir::{FactRef, Name, Research, Value};

use crate::log::{CallId, Need, Verification};

#[derive(Default)]
pub(crate) struct Inquiry {
    pub(crate) question: String,
    pub(crate) is_chat: bool,
    pub(crate) goal: String,
    pub(crate) needs: Vec<Need>,
    /// A plan is to be written, with these issues in mind.
    pub(crate) wants_plan: bool,
    pub(crate) issues: Vec<String>,
    pub(crate) rejections: u32,
    /// It has been replanned, and has found nothing since.
    pub(crate) is_replanned_in_vain: bool,
    /// Positions in the history of calls: where the question began, and how far the verifier has read.
    pub(crate) begun: usize,
    pub(crate) read: usize,
    /// Earlier calls were made for a question that has since been corrected.
    pub(crate) first_source: CallId,
    /// What the model has been shown of large values since the verifier last read.
    pub(crate) excerpts: Vec<String>,
    /// The round that last brought evidence or a plan, and the first call after it.
    pub(crate) gained_in: u32,
    pub(crate) gained_before: CallId,
    pub(crate) verification: Option<Verification>,
    /// The clock of the evidence that the verifier spoke of. `None` once its word no longer holds.
    pub(crate) verified_at: Option<u64>,
    /// The verifier is reading the same results a second time, since its evidence was refused.
    pub(crate) is_rereading: bool,
    /// The evidence that a user has refuted, which is not taken again from the same place.
    pub(crate) refuted: Vec<Value>,
}

pub(crate) fn evidence_for(question: &Name) -> FactRef {
    FactRef { name: Research::EVIDENCE.into(), key: Some(question.clone()) }
}

pub(crate) fn all_evidence() -> FactRef {
    FactRef::whole(&Research::EVIDENCE.into())
}

pub(crate) fn answer() -> FactRef {
    FactRef::whole(&Research::ANSWER.into())
}
