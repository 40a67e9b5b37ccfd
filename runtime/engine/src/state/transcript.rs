//! What the model is shown of the past: a bounded window, so that late rounds cost no more than early ones.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, OnceLock};

use belay_ir::{Agent, FactRef, Name, Purpose, Value};

use crate::log::{Alarm, CallId, ErrorKind, Remedy};
use crate::model::{Attachment, Message, ModelReply};
use crate::state::calls::Calls;

const DEFAULT_WINDOW: u32 = 48;
/// Bytes of the user's earliest words and of their latest that are kept beyond the window.
const FIRST_WORDS: usize = 2000;
const LATE_WORDS: usize = 2000;
/// The user's latest attachments that are kept beyond the window.
const LATE_ATTACHMENTS: usize = 8;
/// Observations shown for one tool call, or for one batch of calls that code made.
const MOST_OBSERVATIONS: usize = 12;

pub(crate) enum Turn {
    User(String),
    Attached {
        attachments: Vec<Attachment>,
        by_user: bool,
    },
    /// With the observations for each of its calls.
    Model(ModelReply, Vec<Batch>),
    Note(String),
    Correction(Box<(Alarm, Remedy)>),
    /// A choice that a correction has taken back.
    Reopened(CallId),
    /// Calls that code chose.
    Auto(Batch),
}

#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) shown: Vec<Observation>,
    pub(crate) more: usize,
    /// The answer to one of Belay's own tools.
    pub(crate) excerpt: Option<String>,
    is_unbounded: bool,
}

pub(crate) struct Observation {
    pub(crate) call: CallId,
    pub(crate) outcome: CallOutcome,
}

pub(crate) enum CallOutcome {
    Done { result: Value, new: Vec<FactRef>, contradicted: Vec<FactRef>, progress: bool },
    Refused(String),
    Failed(ErrorKind, String),
    NotRun(String),
}

pub(crate) struct Line {
    pub(crate) turn: Turn,
    round: u32,
    /// A cache of its message, which holds `None` if that depends on what comes later.
    pub(crate) message: OnceLock<Option<Arc<Message>>>,
}

#[derive(Default)]
pub(crate) struct Transcript {
    pub(crate) lines: VecDeque<Line>,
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
    pub(crate) attachments: Vec<Attachment>,
    /// For each action, the calls that succeeded and the rest.
    pub(crate) calls: BTreeMap<Name, (usize, usize)>,
    pub(crate) summary: String,
    /// The turns that a model has yet to add to the summary.
    pub(crate) unsummarized: Vec<Turn>,
}

impl Earlier {
    fn take(&mut self, turn: &Turn, agent: &Agent, calls: &Calls) {
        match turn {
            Turn::User(text) => self.take_words(text),
            Turn::Attached { attachments, by_user: true } => {
                self.attachments.extend(attachments.iter().cloned());
                self.attachments.drain(..self.attachments.len().saturating_sub(LATE_ATTACHMENTS));
            }
            _ => {}
        }
        for Observation { call, outcome } in turn.observations() {
            let name = &calls[*call].proposal.action;
            if !agent.actions.iter().any(|action| action.name == *name) {
                continue;
            }
            let (done, other) = self.calls.entry(name.clone()).or_default();
            match outcome {
                CallOutcome::Done { .. } => *done += 1,
                _ => *other += 1,
            }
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
}

impl Turn {
    pub(crate) fn observations(&self) -> impl Iterator<Item = &Observation> {
        let batches = match self {
            Self::Model(_, batches) => &batches[..],
            Self::Auto(batch) => std::slice::from_ref(batch),
            _ => &[],
        };
        batches.iter().flat_map(|batch| &batch.shown)
    }

    pub(crate) fn is_users(&self) -> bool {
        matches!(self, Self::User(_) | Self::Attached { by_user: true, .. })
    }
}

impl Batch {
    fn add(&mut self, observation: Observation) {
        if self.is_unbounded || self.shown.len() < MOST_OBSERVATIONS {
            self.shown.push(observation);
        } else {
            self.more += 1;
        }
    }
}

impl Transcript {
    /// It holds all the results of one request, and nothing earlier.
    pub(crate) fn for_client() -> Self {
        let mut transcript = Self::default();
        transcript.push(Turn::Auto(Batch { is_unbounded: true, ..Batch::default() }));
        transcript
    }

    fn is_for_client(&self) -> bool {
        matches!(self.turns().next(), Some(Turn::Auto(Batch { is_unbounded: true, .. })))
    }

    pub(crate) fn turns(&self) -> impl DoubleEndedIterator<Item = &Turn> {
        self.lines.iter().map(|line| &line.turn)
    }

    pub(crate) fn push(&mut self, turn: Turn) {
        self.lines.push_back(Line { turn, round: self.round, message: OnceLock::new() });
    }

    /// The window grows by half before it is cut back, so that the prompt's prefix changes rarely.
    pub(crate) fn begin_round(&mut self, number: u32, agent: &Agent, calls: &Calls) {
        if self.is_for_client() {
            return;
        }
        // What the user said just now belongs to this round.
        for line in self.lines.iter_mut().rev().take_while(|line| line.turn.is_users()) {
            line.round = number;
        }
        self.round = number;
        let window = agent.memory.window.map_or(DEFAULT_WINDOW, Into::into);
        if number.saturating_sub(self.earlier.rounds + 1) <= window.saturating_add(window / 2) {
            return;
        }
        self.earlier.rounds = number - 1 - window;
        let count = self.lines.iter().take_while(|line| line.round <= self.earlier.rounds).count();
        let aged: Vec<Turn> = self.lines.drain(..count).map(|line| line.turn).collect();
        for turn in &aged {
            self.earlier.take(turn, agent, calls);
        }
        if agent.models.contains_key(&Purpose::Summarize) {
            self.earlier.unsummarized = aged;
        }
    }

    /// All that is kept of what the user has said, in order.
    pub(crate) fn user_words(&self) -> impl DoubleEndedIterator<Item = &String> {
        let recent = self.turns().filter_map(|turn| if let Turn::User(text) = turn { Some(text) } else { None });
        self.earlier.first_words.iter().chain(&self.earlier.late_words).chain(recent)
    }

    /// The messages from this line on must be made again.
    pub(crate) fn forget_messages(&mut self, from: usize) {
        for line in self.lines.range_mut(from..) {
            line.message.take();
        }
    }

    pub(crate) fn excerpt(&mut self, slot: usize, text: &str) {
        if let Some(Line { turn: Turn::Model(_, batches), message, .. }) = self.lines.back_mut()
            && let Some(batch) = batches.get_mut(slot)
        {
            batch.excerpt = Some(text.into());
            message.take();
        }
    }

    /// `slot` is the call's position in the model's last reply, if it came from there.
    pub(crate) fn observe(&mut self, slot: Option<usize>, observation: Observation) {
        if let Some(slot) = slot
            && let Some(position) = self.lines.iter().rposition(|line| matches!(line.turn, Turn::Model(..)))
            && let Turn::Model(_, batches) = &mut self.lines[position].turn
            && let Some(batch) = batches.get_mut(slot)
        {
            batch.add(observation);
            return self.forget_messages(position);
        }
        self.forget_messages(self.lines.len().saturating_sub(1));
        match self.lines.back_mut() {
            Some(Line { turn: Turn::Auto(batch), round, .. }) if *round == self.round => batch.add(observation),
            _ => self.push(Turn::Auto(Batch { shown: vec![observation], ..Batch::default() })),
        }
    }
}
