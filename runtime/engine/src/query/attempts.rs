//! What has come of the calls to one action, as far as it still bears on the next.

use belay_ir::Value;
use belay_ir::time::Time;

use crate::state::State;
use crate::state::facts::{Entry, Flaw};
use crate::state::paths::{Failure, Lasts, Path, Tried};

#[derive(Clone, Copy)]
pub(crate) struct Attempts<'a> {
    state: &'a State,
    tried: Option<&'a Tried>,
}

impl<'a> Attempts<'a> {
    pub(crate) fn of(state: &'a State, action: &str) -> Self {
        Self { state, tried: state.calls.tried.get(action) }
    }

    fn path(self, args: &Value) -> Option<&'a Path> {
        self.tried?.paths.get(&args.to_string())
    }

    fn stands(self, failure: &Failure) -> bool {
        let state = self.state;
        let no_write = failure.writes == state.calls.writes;
        let no_person = failure.turn == state.person.turn;
        let lasts = match &failure.lasts {
            Lasts::UntilWrite => no_write && no_person,
            Lasts::Denial { revision, clock } => {
                let same_facts = *clock == state.facts.clock || !state.caches.policies_read_facts;
                no_write && no_person && same_facts && *revision == state.caches.revision
            }
            Lasts::UntilPerson => no_person,
            Lasts::Retracted => true,
        };
        lasts && !state.facts.differ(&failure.behind)
    }

    /// The failure that blocks the action whatever its arguments.
    pub(crate) fn barred(self) -> Option<&'a Failure> {
        self.tried?.barred.as_ref().filter(|failure| self.stands(failure))
    }

    pub(crate) fn failed(self, args: &Value) -> Option<&'a Failure> {
        self.path(args)?.failures.iter().rev().find(|failure| self.stands(failure))
    }

    /// Every failure that still stands.
    pub(crate) fn failures(self) -> impl Iterator<Item = &'a Failure> {
        self.tried.into_iter().flat_map(Tried::failures).filter(move |failure| self.stands(failure))
    }

    pub(crate) fn last_failure(self) -> Option<&'a Failure> {
        self.failures().max_by_key(|failure| failure.call)
    }

    /// Nothing has gone wrong with it that still stands.
    pub(crate) fn is_sound(self) -> bool {
        self.failures().next().is_none() && self.rests_until().is_none()
    }

    /// Whether making this read again could teach nothing.
    pub(crate) fn is_spent(self, args: &Value) -> bool {
        let Some(id) = self.path(args).and_then(|path| path.done) else { return false };
        let (state, call) = (self.state, &self.state.calls[id]);
        let needs_redoing = |entry: &Entry| entry.dirty || matches!(entry.flaw, Some(Flaw::Stale | Flaw::Refuted));
        call.writes == state.calls.writes
            && call.turn == state.person.turn
            && !state.facts.differ(&call.basis.values)
            && !state.facts_from(id).iter().filter_map(|fact| state.facts.get(fact)).any(needs_redoing)
    }

    /// Until when its breaker is open.
    pub(crate) fn rests_until(self) -> Option<Time> {
        self.tried?.breaker.rests_until.filter(|until| *until > self.state.now)
    }
}
