//! What the model is shown of the past: a bounded window, so that late rounds cost no more than early ones.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, OnceLock};

use belay_ir::{Agent, FactRef, Name, Purpose};

use super::calls::Call;
use crate::log::{CallId, ErrorKind};
use crate::model::{Message, ModelReply};

const DEFAULT_WINDOW: u32 = 48;
/// Bytes of the user's earliest words and of their latest that are kept beyond the window.
const FIRST_WORDS: usize = 2000;
const LATE_WORDS: usize = 2000;
/// Observations shown for one tool call, or for one batch of calls that code made.
pub(crate) const MOST_OBSERVATIONS: usize = 12;

pub(crate) enum Turn {
    User(String),
    /// With the observations for each of its calls.
    Model(ModelReply, Vec<Batch>),
    Note(String),
    /// Calls that code chose.
    Auto(Batch),
}

#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) shown: Vec<Observation>,
    pub(crate) more: usize,
    is_unbounded: bool,
}

pub(crate) struct Observation {
    pub(crate) call: CallId,
    pub(crate) outcome: Observe,
}

pub(crate) enum Observe {
    Done { result: belay_ir::Value, new: Vec<FactRef>, contradicted: Vec<FactRef>, progress: bool },
    Refused(String),
    Failed(ErrorKind, String),
    NotRun(String),
}

#[derive(Default)]
pub(crate) struct Transcript {
    pub(crate) turns: VecDeque<Turn>,
    /// For each turn, its round and a cache of its message, if that cannot change.
    pub(crate) about: VecDeque<(u32, OnceLock<Option<Arc<Message>>>)>,
    round: u32,
    pub(crate) earlier: Earlier,
}

/// What is left of the turns before the window.
#[derive(Default)]
pub(crate) struct Earlier {
    pub(crate) rounds: u32,
    /// The user's messages: the first few, the number left out after those, and the last few.
    pub(crate) first_words: Vec<String>,
    pub(crate) left_out: usize,
    pub(crate) late_words: VecDeque<String>,
    /// For each action, the calls that succeeded and the rest.
    pub(crate) calls: BTreeMap<Name, (usize, usize)>,
    pub(crate) summary: String,
    /// The turns that a model has yet to add to the summary.
    pub(crate) unsummarized: Vec<Turn>,
}

impl Earlier {
    fn take(&mut self, turn: &Turn, calls: &[Call], is_declared: &dyn Fn(&Name) -> bool) {
        if let Turn::User(text) = turn {
            self.take_words(text);
        }
        for Observation { call, outcome } in turn.observations() {
            let Some(action) = Some(&calls[*call].proposal.action).filter(|name| is_declared(name)) else { continue };
            let (done, other) = self.calls.entry(action.clone()).or_default();
            *if matches!(outcome, Observe::Done { .. }) { done } else { other } += 1;
        }
    }

    /// The first message states the task, so it stays whole whatever its length.
    fn take_words(&mut self, text: &str) {
        let fits = self.first_words.iter().map(String::len).sum::<usize>() + text.len() <= FIRST_WORDS;
        if self.first_words.is_empty() || (fits && self.late_words.is_empty()) {
            return self.first_words.push(text.into());
        }
        self.late_words.push_back(text.into());
        while self.late_words.len() > 1 && self.late_words.iter().map(String::len).sum::<usize>() > LATE_WORDS {
            self.late_words.pop_front();
            self.left_out += 1;
        }
    }

    pub(super) fn summarize(&mut self, text: Option<&String>) {
        text.into_iter().for_each(|text| self.summary.clone_from(text));
        self.unsummarized.clear();
    }
}

impl Turn {
    pub(crate) fn observations(&self) -> impl Iterator<Item = &Observation> {
        let batches = match self {
            Self::User(_) | Self::Note(_) => &[],
            Self::Model(_, batches) => &batches[..],
            Self::Auto(batch) => std::slice::from_ref(batch),
        };
        batches.iter().flat_map(|batch| &batch.shown)
    }
}

impl Batch {
    fn add(&mut self, observation: Observation) {
        if self.is_unbounded || self.shown.len() < MOST_OBSERVATIONS {
            self.shown.push(observation)
        } else {
            self.more += 1
        }
    }
}

impl Transcript {
    /// It holds all the results of one request, and nothing earlier.
    pub(super) fn for_client() -> Self {
        let mut transcript = Self::default();
        transcript.push(Turn::Auto(Batch { is_unbounded: true, ..Batch::default() }));
        transcript
    }

    pub(super) fn push(&mut self, turn: Turn) {
        self.turns.push_back(turn);
        self.about.push_back((self.round, OnceLock::new()));
    }

    /// The window grows by half before it is cut back, so that the prompt's prefix changes rarely.
    pub(super) fn begin_round(&mut self, number: u32, agent: &Agent, calls: &[Call]) {
        if matches!(self.turns.front(), Some(Turn::Auto(Batch { is_unbounded: true, .. }))) {
            return;
        }
        // What the user said just now belongs to this round.
        let spoken = self.turns.iter().rev().take_while(|turn| matches!(turn, Turn::User(_))).count();
        self.about.iter_mut().rev().take(spoken).for_each(|(round, _)| *round = number);
        self.round = number;
        let window = agent.memory.window.map_or(DEFAULT_WINDOW, Into::into);
        if number.saturating_sub(self.earlier.rounds + 1) <= window.saturating_add(window / 2) {
            return;
        }
        self.earlier.rounds = number - 1 - window;
        let count = self.about.iter().take_while(|(round, _)| *round <= self.earlier.rounds).count();
        self.about.drain(..count);
        let aged: Vec<Turn> = self.turns.drain(..count).collect();
        let is_declared = |name: &Name| agent.actions.iter().any(|action| action.name == *name);
        aged.iter().for_each(|turn| self.earlier.take(turn, calls, &is_declared));
        if agent.models.contains_key(&Purpose::Summarize) {
            self.earlier.unsummarized = aged;
        }
    }

    /// All that is kept of what the user has said, in order.
    pub(crate) fn user_words(&self) -> impl DoubleEndedIterator<Item = &String> {
        let recent = self.turns.iter().filter_map(|turn| if let Turn::User(text) = turn { Some(text) } else { None });
        self.earlier.first_words.iter().chain(&self.earlier.late_words).chain(recent)
    }

    /// `slot` is the call's position in the model's last reply, if it came from there.
    pub(super) fn observe(&mut self, slot: Option<usize>, observation: Observation) {
        // It goes to the last reply or to the last turn, so the messages from that reply on are made again.
        let changed = self.turns.iter().rposition(|turn| matches!(turn, Turn::Model(..))).filter(|_| slot.is_some());
        let changed = changed.unwrap_or(self.turns.len().saturating_sub(1));
        self.about.range_mut(changed..).for_each(|(_, message)| drop(message.take()));
        let replies = self
            .turns
            .iter_mut()
            .rev()
            .filter_map(|turn| if let Turn::Model(_, batches) = turn { Some(batches) } else { None });
        if let Some(batch) = slot.and_then(|slot| replies.take(1).find_map(|batches| batches.get_mut(slot))) {
            return batch.add(observation);
        }
        match self.turns.back_mut() {
            Some(Turn::Auto(batch)) if self.about.back().is_some_and(|(round, _)| *round == self.round) => {
                batch.add(observation)
            }
            _ => self.push(Turn::Auto(Batch { shown: vec![observation], ..Batch::default() })),
        }
    }
}
