//! Writes whose grounds have gone: each is undone by its `undo`, or reported as standing.

use std::collections::BTreeSet;

use belay_ir::{Action, FactRef, Map, text};

use crate::log::{Alarm, CallId, Chooser, Event};
use crate::look::examine::{Mode, chosen};
use crate::look::view::{Needs, Supposed};
use crate::state::State;
use crate::state::calls::{Call, Phase};
use crate::step::{Flow, Step};

/// How many keyed facts, each listed from the keys of the last, are followed back.
const MAX_ORPHAN_CHAIN: usize = 32;

impl State {
    /// The writes that follow from a call, itself included. What undoing them takes away is added to `affected`.
    pub(super) fn writes_following(
        &self,
        cause: CallId,
        affected: &mut BTreeSet<FactRef>,
        also: impl Fn(CallId) -> bool,
    ) -> Vec<CallId> {
        let first_step = self.calls[cause].proposal.step.as_ref();
        let later_steps = self.steps_from(first_step);
        let mut writes = Vec::new();
        for id in self.writes_made() {
            let call @ Call { proposal, .. } = &self.calls[id];
            let rests_on_it = |fact: &FactRef| {
                call.saw().any(|(ground, _)| ground.overlaps(fact))
                    || (fact.key.is_none() && self.catalog.mentions(&proposal.action, &fact.name))
            };
            let in_later_step =
                proposal.step.as_ref().is_some_and(|step| Some(step) != first_step && later_steps.contains(step));
            // A model saw every fact when it filled in the arguments, whatever it cited.
            let models_choice = matches!(self.first_chooser(id), Chooser::Model(_))
                && self.catalog.action(&proposal.action).is_some_and(|action| !action.is_closed());
            if id == cause
                || also(id)
                || (id > cause && (in_later_step || models_choice || affected.iter().any(rests_on_it)))
            {
                if self.has_undo(id) {
                    affected.extend(self.facts.downstream(self.facts_from(id), false));
                }
                writes.push(id);
            }
        }
        writes
    }

    /// A check that fails on a write which is about to be reviewed may well pass once that is redone.
    pub(crate) fn rests_on_doubted_write(&self, alarm: &Alarm) -> bool {
        let in_doubt = self.facts.downstream(self.course.doubted.iter().flat_map(|id| self.facts_from(*id)), true);
        !super::fires_once(alarm.signal)
            && alarm.facts.iter().any(|fact| in_doubt.iter().any(|other| other.overlaps(fact)))
    }

    /// Those that can be undone, the latest first, and those that cannot.
    pub(super) fn split_by_undo(&self, writes: Vec<CallId>) -> (Vec<CallId>, Vec<CallId>) {
        writes.into_iter().rev().partition(|id| self.has_undo(*id))
    }

    pub(super) fn has_undo(&self, id: CallId) -> bool {
        self.catalog.action(&self.calls[id].proposal.action).is_some_and(|action| action.undo.is_some())
    }

    /// The writes that stand on a corrected fact, or wait to be undone or reviewed.
    pub(crate) fn writes_in_question(&self) -> impl Iterator<Item = CallId> {
        let course = &self.course;
        let all: BTreeSet<CallId> =
            course.standing.iter().chain(&course.undo).chain(&course.doubted).copied().collect();
        all.into_iter().filter(|id| self.calls[*id].phase == Phase::Done)
    }

    /// An entry whose key has left the list that it was made for, so that nothing will redo it.
    fn is_orphan(&self, fact: &FactRef, depth: usize) -> bool {
        let (Some(key), Some(entry)) = (&fact.key, self.facts.get(fact).filter(|_| depth < MAX_ORPHAN_CHAIN)) else {
            return false;
        };
        let Some(id) = entry.source.call() else { return false };
        entry.basis.lists.iter().any(|(param, seen)| {
            let mut wrong =
                seen.iter().flat_map(|(list, _)| self.facts.within(list)).filter(|(_, each)| each.is_wrong());
            self.calls[id].args.get(param).is_some_and(|item| item.to_text() == **key)
                && self.has_left_list(id, param)
                && wrong.all(|(other, _)| {
                    other.key.is_some() && (other.key != fact.key || self.is_orphan(other, depth + 1))
                })
        })
    }

    /// The facts that a write saw and that differ now.
    fn changed_under(&self, call: &Call) -> Vec<FactRef> {
        call.saw().filter(|(fact, then)| self.has_changed(fact, then.as_ref())).map(|(fact, _)| fact.clone()).collect()
    }

    /// Whether the write would be made differently, or not at all, on the facts as they are now.
    fn would_differ(&self, call: &Call, action: &Action, changed: &[FactRef]) -> bool {
        let now = self.examine(action, chosen(action, &call.args).as_map().unwrap_or(&Map::new()), Mode::Call);
        // Its conditions are weighed on the state before it, or a spending cap would count it twice.
        let own = call.saw().filter(|(fact, _)| changes_itself(action, fact)).cloned();
        let before = Supposed { facts: own.collect(), calls: None };
        let view = self.view().with_args(&now.args, &[]).supposing(&before);
        let reads_changed = |read: &BTreeSet<FactRef>| changed.iter().any(|fact| read.contains(fact));
        let breaks = |condition: &belay_ir::Condition| {
            Some(view.weigh(&condition.expr))
                .is_some_and(|weighed| weighed.is_broken() && reads_changed(&weighed.needs.read))
        };
        Some(&now.args) != call.args.as_map()
            || now.stopped.is_some_and(|finding| finding.rule == crate::look::examine::BAD_ARGUMENTS)
            || changed.iter().any(|fact| call.proposal.cited.contains(fact))
            || action.via.exprs().iter().any(|expr| reads_changed(&view.eval(expr).1.read))
            || action.requires.iter().chain(self.conditions_on(action)).any(breaks)
    }
}

fn changes_itself(action: &Action, fact: &FactRef) -> bool {
    action.provides_fact(&fact.name) || action.invalidates.iter().any(|(name, _)| *name == fact.name)
}

impl Step<'_> {
    /// After a correction, what a write rested on is redone first. Only if the write would then
    /// differ is it undone, so that none is repeated for nothing. Gives the facts still awaited.
    pub(crate) fn review_writes(&mut self) -> Result<Needs, Flow> {
        let state = &*self.state;
        let doubted = || state.course.doubted.iter().copied().filter(|id| state.calls[*id].phase == Phase::Done);
        let saw = doubted().flat_map(|id| state.calls[id].saw()).flat_map(|(fact, _)| state.facts.within(fact));
        let to_redo = saw.filter(|(fact, entry)| entry.is_wrong() && !entry.written && !state.is_orphan(fact, 0));
        let awaited = Needs { facts: to_redo.map(|(fact, _)| fact.clone()).collect(), ..Needs::default() };
        if state.course.doubted.is_empty() || awaited.wants_work() {
            return Ok(awaited);
        }
        let (mut wrong, mut standing) = (BTreeSet::new(), Vec::new());
        for (id, action) in doubted().filter_map(|id| Some((id, self.action_of(id)?))) {
            let changed = state.changed_under(&state.calls[id]);
            // The write may have made that change itself, so a difference there proves nothing against it.
            if changed.iter().all(|fact| changes_itself(action, fact)) {
                standing.extend((!changed.is_empty()).then_some(id));
            } else if state.would_differ(&state.calls[id], action, &changed) {
                wrong.extend(state.writes_following(id, &mut BTreeSet::new(), |_| false));
            }
        }
        let (undo, without_undo) = state.split_by_undo(state.writes_made().filter(|id| wrong.contains(id)).collect());
        standing.extend(without_undo);
        self.emit(Event::WritesReviewed { undo, standing });
        Err(Flow::Again)
    }

    /// One `undo` at a time, through the same checks and gate as any call. The first that fails stops the run.
    pub(crate) fn undo_next(&mut self) -> Option<Flow> {
        let write = *self.state.course.undo.front()?;
        let action = self.action_of(write).and_then(|action| self.catalog.action(&action.undo.as_ref()?.action));
        let args = action.zip(self.state.calls[write].undo.as_ref()).and_then(|(action, args)| {
            let given = action.params.iter().filter(|param| args.get(&param.field.name).is_some());
            belay_ir::Type::Record(given.map(|param| param.field.clone()).collect()).conform(args).ok()
        });
        let problem = match (&self.state.course.undo_failed, action.zip(args)) {
            (Some(problem), _) => problem.clone(),
            (None, None) => format!("the arguments to undo {} are not known", self.state.calls[write].title()),
            (None, Some((action, args))) => {
                self.propose_after(write, action, args, Chooser::Undo(write));
                return Some(Flow::Again);
            }
        };
        let course = &self.state.course;
        let stands = text::list(course.undo.iter().chain(&course.standing).map(|id| self.state.calls[*id].title()), 16);
        Some(self.interrupt(format!("an undo failed ({problem}). These writes still stand: {stands}")))
    }
}
