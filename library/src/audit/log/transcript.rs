//! Gathers a conversation's calls, and pairs each with its result.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::parts::{Call, Part, Reply};
use super::{LoggedCall, Problem, message};

#[derive(Default)]
pub(super) struct Transcript {
    calls: Vec<LoggedCall>,
    messages: usize,
    /// What the user has said since the last call.
    user_said: Vec<String>,
    /// The calls from here on are one turn's, which `replies` answer.
    turn: usize,
    replies: Vec<Reply>,
    /// By id, the latest call of an earlier turn that has no result yet.
    unanswered: BTreeMap<String, usize>,
}

impl Transcript {
    pub(super) fn add_message(&mut self, json: &Json) -> Result<(), Problem> {
        let message = self.messages;
        self.messages += 1;
        let parts =
            message::read(json).map_err(|problem| Problem::InMessage { position: message, problem: problem.into() })?;
        let mut position = 0;
        for part in parts {
            match part {
                Part::Text(text) => self.user_said.push(text),
                Part::Reply(reply) => self.replies.push(reply),
                Part::Call(Call { id, call }) => {
                    self.end_turn();
                    let user_said = std::mem::take(&mut self.user_said);
                    self.calls.push(LoggedCall { message, position, user_said, call, id });
                    position += 1;
                }
            }
        }
        Ok(())
    }

    pub(super) fn into_calls(mut self) -> Vec<LoggedCall> {
        self.end_turn();
        self.calls
    }

    /// Pairs by id where ids tell the turn's calls apart, and else in order, since real logs repeat ids.
    fn end_turn(&mut self) {
        if self.replies.is_empty() {
            return;
        }
        let replies = std::mem::take(&mut self.replies);
        let open: Vec<usize> =
            (self.turn..self.calls.len()).filter(|at| self.calls[*at].call.result.is_none()).collect();
        if self.do_ids_tell(&open, &replies) {
            self.pair_by_id(&open, replies);
        } else {
            self.pair_in_order(open, replies);
        }
        self.turn = self.calls.len();
    }

    fn do_ids_tell(&self, open: &[usize], replies: &[Reply]) -> bool {
        let called: BTreeSet<&String> = open.iter().filter_map(|at| self.calls[*at].id.as_ref()).collect();
        let answered: BTreeSet<&String> = replies.iter().filter_map(|reply| reply.id.as_ref()).collect();
        let is_awaited = |id: &&String| called.contains(id) || self.unanswered.contains_key(*id);
        called.len() == open.len() && answered.len() == replies.len() && answered.iter().any(is_awaited)
    }

    /// A slow call may be answered only after the next turn's calls.
    fn pair_by_id(&mut self, open: &[usize], replies: Vec<Reply>) {
        for &at in open {
            if let Some(id) = &self.calls[at].id {
                self.unanswered.insert(id.clone(), at);
            }
        }
        for reply in replies {
            if let Some(at) = reply.id.and_then(|id| self.unanswered.remove(&id)) {
                self.calls[at].call.result = Some(reply.result);
            }
        }
    }

    /// A result that names its tool goes to the first open call of that tool.
    fn pair_in_order(&mut self, mut open: Vec<usize>, replies: Vec<Reply>) {
        // With too few results, it is the earlier messages' calls that were never made.
        if replies.len() != open.len() {
            let last = open.last().map(|at| self.calls[*at].message);
            open.retain(|at| Some(self.calls[*at].message) == last);
        }
        let mut open = std::collections::VecDeque::from(open);
        for reply in replies {
            let is_named = |at: &usize| Some(&self.calls[*at].call.action) == reply.name.as_ref();
            let place = if reply.name.is_some() { open.iter().position(is_named) } else { None };
            let Some(at) = open.remove(place.unwrap_or(0)) else { break };
            self.calls[at].call.result = Some(reply.result);
        }
    }
}
