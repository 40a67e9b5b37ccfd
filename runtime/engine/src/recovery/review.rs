//! After a correction, each call that a corrected fact let through is put to admission again.
//!
//! What it rested on is redone first. Only if the call would then go otherwise is it taken back, so that nothing is
//! repeated for nothing and the run still ends as a fresh one would.

use std::collections::BTreeSet;

use belay_ir::{Action, FactRef};
use belay_policy::{Finding, Stage};

use crate::admission::permit::subject;
use crate::admission::{Admission, Case};
use crate::journal::{Flow, Journal, gate};
use crate::log::{Alarm, CallId, Event};
use crate::recovery::undo::{split_by_undo, writes_following};
use crate::state::State;
use crate::state::calls::{Call, Phase};
use crate::state::lists::has_left_list;
use crate::state::needs::Needs;
use crate::state::view::{Supposed, View};

/// How many keyed facts, each listed from the keys of the last, are followed back.
const MAX_ORPHAN_CHAIN: usize = 32;

pub(crate) enum Review {
    /// Something was recorded.
    Made,
    /// These facts must be had first. None, if there is nothing to review.
    Awaits(Needs),
}

enum Judgement {
    Stands,
    WouldDiffer,
    /// Admission now reads facts that a fresh run would have fetched.
    Awaits(Vec<FactRef>),
}

impl Review {
    /// Reads come first, since what is taken back of them puts further writes in question.
    pub(crate) fn of(journal: &mut Journal) -> Self {
        match review_reads(journal) {
            Self::Awaits(needs) if !needs.wants_work() => review_writes(journal),
            reads => reads,
        }
    }

    pub(crate) fn awaited(self) -> Result<Needs, Flow> {
        match self {
            Self::Made => Err(Flow::Again),
            Self::Awaits(needs) => Ok(needs),
        }
    }
}

/// A check that fails on a write which is about to be reviewed may well pass once that is redone.
pub(crate) fn is_premature(state: &State, alarm: &Alarm) -> bool {
    let given = state.recovery.writes_to_review.iter().flat_map(|id| state.facts_from(*id));
    let in_question = state.facts.downstream(given, true);
    !alarm.fires_once() && alarm.facts.iter().any(|fact| in_question.iter().any(|other| other.overlaps(fact)))
}

fn review_reads(journal: &mut Journal) -> Review {
    let (mut kept, mut reopened, mut awaited) = (Vec::new(), Vec::new(), Needs::default());
    for id in journal.state().recovery.reads_to_review.clone() {
        let state = journal.state();
        let given = state.facts_from(id);
        let Some(action) = journal.action_of(id).filter(|_| !given.is_empty()) else {
            kept.push(id);
            continue;
        };
        // It may yet be redone. If it comes back as it was instead, it is reviewed then.
        if given.iter().all(|fact| state.facts.get(fact).is_some_and(|entry| entry.is_wrong())) {
            continue;
        }
        let to_redo = to_redo(state, &state.calls[id].corrected);
        match if to_redo.is_empty() { judge_read(journal, id, action) } else { Judgement::Awaits(to_redo) } {
            Judgement::Stands => kept.push(id),
            Judgement::Awaits(facts) => awaited.facts.extend(facts),
            Judgement::WouldDiffer => {
                // Later reads may rest on this one.
                reopened.push(id);
                break;
            }
        }
    }
    if kept.is_empty() && reopened.is_empty() {
        return Review::Awaits(awaited);
    }
    journal.emit(Event::ReadsReviewed { kept, reopened });
    Review::Made
}

fn judge_read(journal: &mut Journal, id: CallId, action: &Action) -> Judgement {
    let (state, call) = (journal.state(), &journal.state().calls[id]);
    let changed = changed_under(state, call);
    // Its result is not kept, so only reading again can show it to the `result` gate.
    let screened_by = gate::names_read(&journal.rules, journal.catalog, &[Stage::Result], action);
    if changed.iter().any(|fact| screened_by.contains(&fact.name) && !changes_itself(action, fact)) {
        return Judgement::WouldDiffer;
    }
    let passed_over = call.passed_over.clone();
    let judgement = admit_again(journal, id, action, &changed);
    let is_open_now =
        |other: &CallId| Admission::decide(journal, action, Case::Refused(*other)).verdict.deny.is_empty();
    if matches!(judgement, Judgement::Stands) && passed_over.iter().any(is_open_now) {
        return Judgement::WouldDiffer;
    }
    judgement
}

fn review_writes(journal: &mut Journal) -> Review {
    let state = journal.state();
    let in_question = state.recovery.writes_to_review.iter().copied();
    let made: Vec<CallId> = in_question.filter(|id| state.calls[*id].phase == Phase::Done).collect();
    let mut awaited = Needs::default();
    for id in &made {
        awaited.facts.extend(to_redo(state, state.calls[*id].saw().map(|(fact, _)| fact)));
    }
    if state.recovery.writes_to_review.is_empty() || awaited.wants_work() {
        return Review::Awaits(awaited);
    }

    let (mut wrong, mut standing) = (BTreeSet::new(), Vec::new());
    for id in made {
        let Some(action) = journal.action_of(id) else { continue };
        let changed = changed_under(journal.state(), &journal.state().calls[id]);
        // The write may have made that change itself, so a difference there proves nothing against it.
        if changed.iter().all(|fact| changes_itself(action, fact)) {
            standing.extend((!changed.is_empty()).then_some(id));
            continue;
        }
        match judge_write(journal, id, action, &changed) {
            Judgement::Stands => {}
            Judgement::WouldDiffer => {
                wrong.extend(writes_following(journal.state(), id, &mut BTreeSet::new(), |_| false))
            }
            Judgement::Awaits(facts) => return Review::Awaits(Needs::of_facts(facts)),
        }
    }
    let state = journal.state();
    let (undo, without_undo) = split_by_undo(state, state.writes_made().filter(|id| wrong.contains(id)).collect());
    standing.extend(without_undo);
    journal.emit(Event::WritesReviewed { undo, standing });
    Review::Made
}

fn judge_write(journal: &mut Journal, id: CallId, action: &Action, changed: &[FactRef]) -> Judgement {
    let call = &journal.state().calls[id];
    let view = View::of(journal.state()).with_args(call.arg_map());
    let went_elsewhere =
        action.via.exprs().iter().any(|expr| view.eval(expr).1.read.iter().any(|fact| changed.contains(fact)));
    if went_elsewhere || changed.iter().any(|fact| call.proposal.cited.contains(fact)) {
        return Judgement::WouldDiffer;
    }
    admit_again(journal, id, action, changed)
}

/// Asks admission on the facts as the call saw them, but for those that the correction has changed. Otherwise a
/// spending cap would count the call twice, and whatever later writes did would count against it.
fn admit_again(journal: &mut Journal, id: CallId, action: &Action, changed: &[FactRef]) -> Judgement {
    let call = &journal.state().calls[id];
    let as_it_saw = call.saw().filter(|(fact, _)| !changed.contains(fact) || changes_itself(action, fact));
    let facts: Supposed = as_it_saw.cloned().collect();
    let admission = Admission::decide(journal, action, Case::Made(id, &facts));

    let state = journal.state();
    let can_be_had = |fact: &&FactRef| {
        state.facts.value(fact).is_none()
            && !facts.contains_key(fact)
            && !is_orphan(state, fact, 0)
            && state.catalog.providers(&fact.name).any(Action::is_read)
    };
    let missing: Vec<FactRef> = admission.needs.facts.iter().filter(can_be_had).cloned().collect();
    let args = &state.calls[id].args;
    let was_approved = |ask: &Finding| {
        let approval = ask.of.and_then(|party| state.person.approval(&subject(id, action, args), party));
        approval.is_some_and(|approval| approval.granted == Some(true) && approval.rules.contains(&ask.rule))
    };
    // A judge is not asked about what is past.
    let is_refused = !admission.verdict.deny.is_empty() && admission.unjudged.is_none();
    if is_refused && !missing.is_empty() {
        Judgement::Awaits(missing)
    } else if is_refused || admission.args != *args || !admission.verdict.ask.iter().all(was_approved) {
        Judgement::WouldDiffer
    } else {
        Judgement::Stands
    }
}

/// The facts that a correction has reached, and that are not as the call saw them.
fn changed_under(state: &State, call: &Call) -> Vec<FactRef> {
    let is_as_seen =
        |fact: &FactRef| call.saw().any(|(seen, then)| seen == fact && !state.facts.has_changed(fact, then.as_ref()));
    call.corrected.iter().filter(|fact| !is_as_seen(fact)).cloned().collect()
}

fn changes_itself(action: &Action, fact: &FactRef) -> bool {
    action.provides_fact(&fact.name) || action.invalidates.iter().any(|(name, _)| *name == fact.name)
}

/// Those of the facts that are wrong, and that something will give again.
fn to_redo<'f>(state: &State, facts: impl IntoIterator<Item = &'f FactRef>) -> Vec<FactRef> {
    let mut wrong = Vec::new();
    for fact in facts {
        for (fact, entry) in state.facts.within(fact) {
            if entry.is_wrong() && !entry.written && !is_orphan(state, fact, 0) {
                wrong.push(fact.clone());
            }
        }
    }
    wrong
}

/// An entry whose key has left the list that it was made for, so that nothing will redo it.
fn is_orphan(state: &State, fact: &FactRef, depth: usize) -> bool {
    let (Some(key), Some(entry)) = (&fact.key, state.facts.get(fact)) else { return false };
    let Some(id) = entry.source.call().filter(|_| depth < MAX_ORPHAN_CHAIN) else { return false };
    entry.basis.lists.iter().any(|(param, seen)| {
        let mut wrong = seen.iter().flat_map(|(list, _)| state.facts.within(list)).filter(|(_, each)| each.is_wrong());
        let is_settled =
            |other: &FactRef| other.key.is_some() && (other.key != fact.key || is_orphan(state, other, depth + 1));
        state.calls[id].args.get(param).is_some_and(|item| item.to_text() == **key)
            && has_left_list(state, id, param)
            && wrong.all(|(other, _)| is_settled(other))
    })
}
