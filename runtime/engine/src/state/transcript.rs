//! What the model is shown of the past: a bounded window, so that late rounds cost no more than early ones.

use std::collections::VecDeque;

use belay_ir::FactRef;

use crate::log::{CallId, ErrorKind};
use crate::model::ModelReply;

/// Turns kept, of the agent's work and of talk with the user. Half are dropped at once, so that
/// the prompt's prefix changes rarely.
const WORK_WINDOW: usize = 64;
const TALK_WINDOW: usize = 200;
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
    /// Some turns have left the window.
    pub(crate) trimmed: bool,
}

impl Turn {
    fn is_talk(&self) -> bool {
        matches!(self, Self::User(_)) || matches!(self, Self::Model(reply, _) if reply.calls.is_empty())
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
        Self { turns: [Turn::Auto(Batch { is_unbounded: true, ..Batch::default() })].into(), trimmed: false }
    }

    pub(super) fn push(&mut self, turn: Turn) {
        let (talk, window) = if turn.is_talk() { (true, TALK_WINDOW) } else { (false, WORK_WINDOW) };
        self.turns.push_back(turn);
        if self.turns.iter().filter(|turn| turn.is_talk() == talk).count() > window {
            let mut position = 0;
            // The first message states the task, so it stays.
            let dropped = usize::from(talk)..window / 2;
            self.turns.retain(|turn| {
                position += usize::from(turn.is_talk() == talk);
                turn.is_talk() != talk || !dropped.contains(&(position - 1))
            });
            self.trimmed = true;
        }
    }

    /// `slot` is the call's position in the model's last reply, if it came from there.
    pub(super) fn observe(&mut self, slot: Option<usize>, observation: Observation) {
        let replies = self
            .turns
            .iter_mut()
            .rev()
            .filter_map(|turn| if let Turn::Model(_, batches) = turn { Some(batches) } else { None });
        if let Some(batch) = slot.and_then(|slot| replies.take(1).find_map(|batches| batches.get_mut(slot))) {
            return batch.add(observation);
        }
        match self.turns.back_mut() {
            Some(Turn::Auto(batch)) => batch.add(observation),
            _ => self.push(Turn::Auto(Batch { shown: vec![observation], ..Batch::default() })),
        }
    }
}
