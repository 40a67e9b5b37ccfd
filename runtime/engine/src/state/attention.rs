//! The fold over the funnel's events and those of memory.

use std::collections::{BTreeMap, VecDeque};

use belay_ir::time::{Duration, Time};
use belay_ir::{FactRef, Name, Value};

use super::State;
use super::calls::{Call, Phase};
use super::facts::Flaw;
use crate::log::{CallId, ErrorKind, Event};

/// An embedding service that has failed is not waited for again at once.
const REST: Duration = Duration::seconds(60);

#[derive(Default)]
pub(crate) struct Funnel {
    /// What the model has asked for since it last got something done.
    pub(crate) needs: Vec<String>,
    pub(crate) ranked_for: String,
    pub(crate) nearest: BTreeMap<Name, i32>,
    pub(crate) rests_until: Option<Time>,
    pub(crate) listed_for: String,
    pub(crate) shortlist: Vec<Name>,
    /// Whether each of an action's last calls worked, the latest first.
    pub(crate) outcomes: BTreeMap<Name, VecDeque<bool>>,
}

#[derive(Default)]
pub(crate) struct Memorized {
    /// What this run has written, with `None` for what it has had forgotten.
    pub(crate) facts: BTreeMap<FactRef, Option<Value>>,
    /// A cache: the clock of the facts when they were last compared with that.
    pub(crate) as_of: u64,
}

impl Call {
    /// Whether the action itself worked. Wrong arguments and refusals say nothing of that.
    pub(crate) fn worked(&self) -> Option<bool> {
        match &self.phase {
            Phase::Done | Phase::Undone => Some(true),
            Phase::Failed(error) if !matches!(error.kind, ErrorKind::InvalidArgs | ErrorKind::Denied) => Some(false),
            _ => None,
        }
    }
}

impl State {
    /// `None` if the event is of another family.
    pub(super) fn apply_attention(&mut self, event: &Event) -> Option<Result<(), String>> {
        let funnel = &mut self.funnel;
        match event {
            Event::Ranked { query, nearest, trouble } => {
                (funnel.ranked_for, funnel.nearest) = (query.clone(), nearest.iter().cloned().collect());
                funnel.rests_until = trouble.as_ref().map(|_| self.now.after(REST));
            }
            Event::Shortlisted { key, actions } => {
                (funnel.listed_for, funnel.shortlist) = (key.clone(), actions.clone())
            }
            Event::Widened { need } => funnel.needs.push(need.clone()),
            Event::Summarized { text } => self.transcript.earlier.summarize(text.as_ref()),
            Event::Recalled { facts } => facts.iter().for_each(|memory| self.set_from_memory(memory)),
            Event::Doubted { facts } => {
                self.refute(facts.clone());
                facts.iter().for_each(|fact| self.mark(fact, &Flaw::Refuted));
            }
            Event::Remembered { facts, forgotten } => {
                let written = facts.iter().map(|memory| (memory.fact.clone(), Some(memory.value.clone())));
                self.memorized.facts.extend(written.chain(forgotten.iter().map(|fact| (fact.clone(), None))));
            }
            _ => return None,
        }
        Some(Ok(()))
    }

    pub(super) fn note_outcome(&mut self, id: CallId) {
        let call = &self.calls[id];
        if call.phase == Phase::Done && call.proposal.by.is_told() {
            self.funnel.needs.clear();
        }
        if let Some((worked, least)) = call.worked().zip(self.catalog.agent().funnel.min_success) {
            let last = self.funnel.outcomes.entry(call.proposal.action.clone()).or_default();
            last.push_front(worked);
            last.truncate(least.calls as usize);
        }
    }
}
