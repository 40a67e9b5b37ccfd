//! What is remembered about calls that were tried: failures, repeats, rates and breakers.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use belay_ir::time::{Duration, Time};
use belay_ir::{Action, Name, Value};

use super::State;
use super::facts::{Flaw, Seen};
use crate::log::CallId;

/// Transient failures in a row that open an action's breaker: one call with the default retries.
const BREAKER_FAILURES: u32 = 4;
const BREAKER_PAUSE: Duration = Duration::seconds(30);

#[derive(Clone)]
pub(crate) struct Failure {
    pub(crate) reason: String,
    pub(crate) behind: Seen,
    pub(crate) lasts: Lasts,
    pub(crate) call: Option<CallId>,
    pub(crate) writes: u32,
    pub(crate) turn: u32,
}

/// What reopens a failed path, beside a change to the facts behind it.
#[derive(Clone, PartialEq)]
pub(crate) enum Lasts {
    /// A write that succeeds, or a person's word.
    UntilWrite,
    /// Those, another revision, or any change of facts if the policies read facts.
    Denial { revision: Name, facts: Option<u64> },
    /// Only a person's word.
    UntilPerson,
    /// Nothing else: it was backed out of, and undoing its writes must not bring it back.
    Retracted,
}

/// One action with one set of arguments.
#[derive(Default)]
pub(crate) struct Path {
    pub(crate) failures: Vec<Failure>,
    /// The last call that took effect.
    pub(crate) done: Option<CallId>,
    /// Calls that ended for certain. While one may have got through, its key is used again.
    pub(crate) settled: u32,
}

#[derive(Default)]
pub(crate) struct Tried {
    pub(crate) paths: BTreeMap<String, Path>,
    /// The keys of those that have ever failed, so that finding them does not grow with the run.
    failed: BTreeSet<String>,
    pub(crate) successes: u32,
    /// Blocks the action whatever its arguments.
    pub(crate) barred: Option<Failure>,
    sent_at: VecDeque<Time>,
    transient_failures: u32,
    open_until: Option<Time>,
}

impl Tried {
    pub(super) fn path(&mut self, args: &Value) -> &mut Path {
        self.paths.entry(args.to_string()).or_default()
    }

    /// A path that is about to be given a failure.
    pub(super) fn failing(&mut self, args: &Value) -> &mut Path {
        self.failed.insert(args.to_string());
        self.path(args)
    }

    pub(super) fn note_sent(&mut self, action: &Action, at: Time) {
        if let Some(rate) = action.rate {
            self.sent_at.push_back(at);
            self.sent_at.drain(..self.sent_at.len().saturating_sub(rate.calls as usize));
        }
    }

    /// `last` is whether the call has no retry left.
    pub(super) fn note_transient(&mut self, last: bool, at: Time, not_before: Option<Time>) {
        self.transient_failures += 1;
        if last && self.transient_failures >= BREAKER_FAILURES {
            self.open_until = Some(at.after(BREAKER_PAUSE));
        }
        self.open_until = self.open_until.max(not_before);
    }

    pub(super) fn close_breaker(&mut self) {
        (self.transient_failures, self.open_until) = (0, None);
    }
}

impl State {
    pub(super) fn tried_mut(&mut self, action: &Name) -> &mut Tried {
        self.tried.entry(action.clone()).or_default()
    }

    pub(crate) fn path(&self, action: &str, args: &Value) -> Option<&Path> {
        self.tried.get(action)?.paths.get(&args.to_string())
    }

    pub(super) fn failure(&self, reason: String, behind: Seen, lasts: Lasts, call: Option<CallId>) -> Failure {
        Failure { reason, behind, lasts, call, writes: self.writes, turn: self.turn }
    }

    fn stands(&self, failure: &Failure) -> bool {
        let (no_write, no_person) = (failure.writes == self.writes, failure.turn == self.turn);
        !self.facts.differ(&failure.behind)
            && match &failure.lasts {
                Lasts::UntilWrite => no_write && no_person,
                Lasts::Denial { revision, facts } => {
                    no_write
                        && no_person
                        && *revision == self.live.revision
                        && facts.is_none_or(|clock| clock == self.facts.clock || !self.live.reads_facts)
                }
                Lasts::UntilPerson => no_person,
                Lasts::Retracted => true,
            }
    }

    pub(crate) fn barred(&self, action: &str) -> Option<&Failure> {
        self.tried.get(action)?.barred.as_ref().filter(|failure| self.stands(failure))
    }

    pub(crate) fn failed(&self, action: &str, args: &Value) -> Option<&Failure> {
        self.path(action, args)?.failures.iter().rev().find(|failure| self.stands(failure))
    }

    /// Every failure of the action that still stands.
    pub(crate) fn failures(&self, action: &str) -> impl Iterator<Item = &Failure> {
        let tried = self.tried.get(action).into_iter();
        tried
            .flat_map(|tried| {
                tried
                    .failed
                    .iter()
                    .filter_map(|args| tried.paths.get(args))
                    .flat_map(|path| &path.failures)
                    .chain(&tried.barred)
            })
            .filter(|failure| self.stands(failure))
    }

    /// The earlier call that this write would repeat.
    pub(crate) fn repeats(&self, action: &Action, args: &Value) -> Option<CallId> {
        let id = self.path(&action.name, args)?.done.filter(|_| !action.is_read())?;
        let earlier = &self.calls[id];
        // In a conversation the user may ask for the same again. Setting A, then B, then A is no repeat either.
        let asked_again = self.agent().goal.is_none() && earlier.turn != self.turn;
        let overwritten = action.idempotent && earlier.writes != self.writes;
        (!asked_again && !overwritten).then_some(id)
    }

    /// Whether making this read again could teach nothing.
    pub(crate) fn is_spent(&self, action: &str, args: &Value) -> bool {
        let Some(id) = self.path(action, args).and_then(|path| path.done) else { return false };
        let call = &self.calls[id];
        let needs_redoing = |fact| {
            self.facts
                .get(&fact)
                .is_some_and(|entry| entry.dirty || matches!(entry.flaw, Some(Flaw::Stale | Flaw::Refuted)))
        };
        call.writes == self.writes
            && call.turn == self.turn
            && !self.facts.differ(&call.basis.values)
            && !self.facts_from(id).into_iter().any(needs_redoing)
    }

    pub(crate) fn breaker_opens_until(&self, action: &str) -> Option<Time> {
        self.tried.get(action)?.open_until.filter(|until| *until > self.now)
    }

    /// When the action's rate next allows a call, if not now.
    pub(crate) fn throttled_until(&self, action: &Action) -> Option<Time> {
        let (rate, sent_at) = (action.rate?, &self.tried.get(&action.name)?.sent_at);
        let oldest = sent_at.front().filter(|_| sent_at.len() >= rate.calls as usize)?;
        Some(oldest.after(rate.per)).filter(|until| *until > self.now)
    }
}
