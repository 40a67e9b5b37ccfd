//! Changing a fact, and dirtying exactly what rests on it.
//!
//! A value is dirty while something that it saw is wrong or different. So when a fact is redone
//! and comes out the same, what rested on it is good again without being redone.

use std::collections::{BTreeSet, HashSet, VecDeque};

use belay_ir::time::{Duration, Time};
use belay_ir::{Action, FactRef, Name, Type, Value, Via};

use crate::fold::lineage;
use crate::log::{CallId, Memory, Observed, Origin, Provided};
use crate::state::State;
use crate::state::facts::{Arrival, Basis, Entry, Flaw, Seen, Source};
use crate::state::hidden::{each_leaf, is_distinctive};
use crate::state::lineage::Lineage;
use crate::state::lists::has_left_list;

/// What a run starts with is its user's. What a sub-agent starts with is only what its caller made of it.
pub(super) fn set_given(state: &mut State, fact: &FactRef, value: &Value) {
    match state.inherited.as_ref().map(|all| all.get(&fact.name).cloned().unwrap_or_default()) {
        Some(lineage) => set(state, fact, value, true, lineage),
        None => set_by_user(state, fact, value, true),
    }
}

pub(super) fn set_by_user(state: &mut State, fact: &FactRef, value: &Value, verified: bool) {
    state.passages.add_users(value);
    set(state, fact, value, verified, Lineage::default());
}

fn set(state: &mut State, fact: &FactRef, value: &Value, verified: bool, lineage: Lineage) {
    let entry = Entry { verified, lineage, ..new_entry(state, fact, value, Source::User, state.now) };
    note_if_hidden(state, fact, value, None);
    receive(state, fact, entry);
    settle(state, [fact.clone()]);
}

pub(super) fn set_from_memory(state: &mut State, Memory { fact, value, at, origin, .. }: &Memory) {
    let entry = Entry { lineage: Lineage::tainted(*origin), ..new_entry(state, fact, value, Source::Memory, *at) };
    if *origin != Some(Origin::Model) {
        state.passages.add(origin.unwrap_or(Origin::Trusted), value, &fact.name, Lineage::default());
    }
    note_if_hidden(state, fact, value, None);
    receive(state, fact, entry);
}

pub(super) fn set_defaults(state: &mut State) {
    for name in state.catalog.clone().agent().facts.keys() {
        set_default(state, &FactRef::whole(name));
    }
}

fn set_default(state: &mut State, fact: &FactRef) {
    if let Some(value) = state.agent().facts.get(&fact.name).and_then(|declared| declared.default.clone()) {
        note_if_hidden(state, fact, &value, None);
        state.facts.store(fact, Entry { expires: None, ..new_entry(state, fact, &value, Source::Default, state.now) });
    }
}

/// Evidence rests on the earlier evidence that its question was made from, and on what its call saw.
pub(super) fn set_found(state: &mut State, fact: &FactRef, value: &Value, id: CallId, rests_on: &[FactRef]) {
    let call = &state.calls[id];
    let source = Source::Call { call: id, action: call.proposal.action.clone(), concluded: false };
    let mut entry = new_entry(state, fact, value, source, call.sent_at);
    if let Some(action) = state.action_of(id) {
        let found = Provided { fact: fact.clone(), value: value.clone(), verified: false, read: rests_on.to_vec() };
        entry.lineage = lineage::of_provided(state, id, action, &found);
    }
    // A model may cite any evidence for a call, but only the plan says what a hop depends on.
    let seen = call.basis.values.iter().filter(|(seen, _)| seen.name != fact.name).cloned();
    entry.basis.values = state.facts.see(rests_on).into_iter().chain(seen).collect();
    state.calls[id].provided.push(fact.clone());
    state.facts.store(fact, entry);
    settle(state, [fact.clone()]);
}

pub(super) fn set_derived(state: &mut State, fact: &FactRef, value: &Value, rests_on: &[FactRef]) {
    let mut entry = new_entry(state, fact, value, Source::Derived, state.now);
    entry.basis.values = state.facts.see(rests_on);
    // A model words the answer, and the plan that leads to it.
    entry.lineage = Lineage::tainted(state.facts.lineage(rests_on).taint.or(Some(Origin::Model)));
    state.facts.store(fact, entry);
    settle(state, [fact.clone()]);
}

/// Stores what a call provided, and says how each fact took it.
pub(super) fn provide(state: &mut State, id: CallId, action: &Action, observed: &Observed) -> Vec<(FactRef, Arrival)> {
    let read_at = state.now.after(Duration(-observed.age.map_or(0, |age| age.0.max(0))));
    // Nothing rests on its own earlier value, nor on what rested on that.
    let own = state.facts.downstream(observed.facts.iter().map(|each| each.fact.clone()), false);
    let own_names: BTreeSet<&Name> = own.iter().map(|fact| &fact.name).collect();
    let is_other = |fact: &FactRef| !own.contains(fact) && (fact.key.is_some() || !own_names.contains(&fact.name));
    let others = |seen: &Seen| seen.iter().filter(|(fact, _)| is_other(fact)).cloned().collect::<Seen>();

    let source = Source::Call { call: id, action: action.name.clone(), concluded: action.via == Via::Model };
    let mut entries = Vec::new();
    for each in &observed.facts {
        let saw = &state.calls[id].basis;
        let mut entry = new_entry(state, &each.fact, &each.value, source.clone(), read_at);
        entry.verified = (each.verified || matches!(action.via, Via::User(_))) && action.via != Via::Model;
        entry.written = !action.is_read();
        entry.lineage = lineage::of_provided(state, id, action, each);
        entry.basis.values = [others(&saw.values), others(&state.facts.see(&each.read))].concat();
        entry.basis.lists = saw.lists.iter().map(|(param, seen)| (param.clone(), others(seen))).collect();
        // What it saw may have changed while the call was in flight.
        entry.dirty = is_dirty(state, &entry);
        entries.push((each.fact.clone(), entry));
    }

    let mut arrivals = Vec::new();
    for (fact, entry) in entries {
        if entry.written {
            keep_replaced(state, id, &fact);
        }
        let arrival = receive(state, &fact, entry);
        arrivals.push((fact, arrival));
    }
    settle(state, arrivals.iter().map(|(fact, _)| fact.clone()));
    arrivals
}

/// Marks a fact, or every key of one. A worse flaw is never replaced by a lesser.
pub(super) fn mark(state: &mut State, fact: &FactRef, flaw: &Flaw) {
    let unrefuted = state.facts.within(fact).filter(|(_, entry)| entry.flaw != Some(Flaw::Refuted));
    let marked: Vec<FactRef> = unrefuted.map(|(fact, _)| fact.clone()).collect();
    for fact in &marked {
        state.facts.update(fact, |entry| entry.flaw = Some(flaw.clone()));
        // No read could mend it, so its default is all that can be said of it again.
        if *flaw == Flaw::Stale && !state.catalog.can_read_again(&fact.name) {
            set_default(state, fact);
        }
    }
    settle(state, marked);
}

/// Puts back the remembered facts that an undone write had replaced.
pub(super) fn restore(state: &mut State, id: CallId) {
    let still_its_own = state.facts_from(id);
    for (fact, entry) in std::mem::take(&mut state.calls[id].replaced) {
        if still_its_own.contains(&fact) {
            state.facts.store(&fact, entry);
            settle(state, [fact]);
        }
    }
}

/// Notes the hidden values in a call's arguments and, once there is one, in its result.
pub(super) fn note_hidden_of_call(state: &mut State, id: CallId, observed: Option<&Observed>) {
    let catalog = state.catalog.clone();
    let provenance = catalog.provenance(&state.calls[id].proposal.action);
    let mut parts: Vec<(Name, Value)> = Vec::new();
    for (param, fact) in &provenance.hidden_args {
        parts.extend(state.calls[id].args.get(param).map(|value| (fact.clone(), value.clone())));
    }
    if let Some(observed) = observed {
        provenance.hide_parts(&observed.result, &mut |fact, part| parts.push((fact.clone(), part.clone())));
        for each in &observed.facts {
            note_if_hidden(state, &each.fact, &each.value, Some(id));
        }
    }
    if parts.is_empty() {
        return;
    }
    let public = public_values(state, Some(id));
    for (fact, part) in parts {
        each_leaf(&part, &Type::Json, &mut |leaf| {
            if !public.contains(leaf) {
                state.calls[id].hidden.add(&fact, &leaf.to_text());
            }
        });
    }
}

fn note_if_hidden(state: &mut State, fact: &FactRef, value: &Value, call: Option<CallId>) {
    if !state.catalog.is_hidden(&fact.name) {
        return;
    }
    let (catalog, public, before) = (state.catalog.clone(), public_values(state, call), state.hidden.len());
    each_leaf(value, catalog.agent().type_of(&fact.name).unwrap_or(&Type::Json), &mut |leaf| {
        let text = leaf.to_text();
        if is_distinctive(leaf) && !public.contains(leaf) && fact.key.as_deref() != Some(&text) {
            state.hidden.add(&fact.name, &text);
        }
    });
    if state.hidden.len() != before {
        state.transcript.forget_messages(0);
    }
}

/// What is no secret though a hidden fact holds it too, such as the id that its record was read by.
fn public_values(state: &State, call: Option<CallId>) -> HashSet<Value> {
    let mut sources = Vec::from_iter(state.principal.get("id").cloned());
    for name in state.agent().inputs.iter().map(|input| &input.field.name) {
        sources.extend(state.facts.value(&FactRef::whole(name)).filter(|_| !state.catalog.is_hidden(name)));
    }
    if let Some(call) = call.map(|id| &state.calls[id]) {
        sources.push(state.catalog.provenance(&call.proposal.action).hide_args(&call.args));
    }
    let mut public = HashSet::new();
    for source in &sources {
        each_leaf(source, &Type::Json, &mut |leaf| public.extend([leaf.clone()]));
    }
    public
}

fn new_entry(state: &State, fact: &FactRef, value: &Value, source: Source, read_at: Time) -> Entry {
    let lifetime = state.agent().facts.get(&fact.name).and_then(|declared| declared.expires);
    Entry {
        value: value.clone(),
        source,
        verified: false,
        written: false,
        flaw: None,
        dirty: false,
        basis: Basis::default(),
        lineage: Lineage::default(),
        expires: lifetime.map(|lifetime| read_at.after(lifetime)),
    }
}

fn receive(state: &mut State, fact: &FactRef, entry: Entry) -> Arrival {
    state.lacked.retain(|lacked| !lacked.overlaps(fact));
    state.facts.receive(fact, entry)
}

/// A total that only writes give, from memory or from its default, would be lost for good when one is undone.
fn keep_replaced(state: &mut State, id: CallId, fact: &FactRef) {
    let has_default = state.agent().facts.get(&fact.name).is_some_and(|declared| declared.default.is_some());
    if (has_default || state.agent().memory.remember.contains_key(&fact.name))
        && !state.catalog.can_read_again(&fact.name)
        && let Some(old) = state.facts.get(fact).filter(|old| old.is_usable()).cloned()
    {
        state.calls[id].replaced.push((fact.clone(), old));
    }
}

fn settle(state: &mut State, changed: impl IntoIterator<Item = FactRef>) {
    let mut pending: VecDeque<FactRef> = changed.into_iter().collect();
    while let Some(fact) = pending.pop_front() {
        let flips = |next: &&FactRef| state.facts.get(next).is_some_and(|entry| entry.dirty != is_dirty(state, entry));
        let flipped: BTreeSet<FactRef> = state.facts.dependents(&fact).filter(flips).cloned().collect();
        for next in flipped {
            state.facts.update(&next, |entry| entry.dirty = !entry.dirty);
            pending.push_back(next);
        }
    }
}

fn is_dirty(state: &State, entry: &Entry) -> bool {
    if entry.written {
        return false;
    }
    let facts = &state.facts;
    let has_lost_its_item = |(param, seen): &(Name, Seen)| {
        let is_list_wrong = seen.iter().any(|(fact, _)| facts.get(fact).is_some_and(Entry::is_wrong));
        let has_left = || entry.source.call().is_some_and(|call| has_left_list(state, call, param));
        is_list_wrong || (facts.differ(seen) && has_left())
    };
    entry.basis.values.iter().any(|(fact, seen)| facts.has_changed(fact, seen.as_ref()))
        || entry.basis.lists.iter().any(has_lost_its_item)
}
