//! Looks for a short run that breaks a property, with few items in each collection.
//!
//! Its model of the engine is only a guide. What it finds is an itinerary for the simulator, which decides.

mod choice;
mod example;

use std::collections::{BTreeMap, BTreeSet};

use belay_ir::time::Duration as Span;
use belay_ir::{Action, Expr, Name, Type, Value, Window};
use belay_simulator::Itinerary;
use choice::{Choice, Event, chosen_args};
pub(crate) use example::{example, fresh_state};

use crate::admission::Call;
use crate::candidates::Cone;
use crate::effects::Reply;
use crate::expr::Scope;
use crate::proof::Property;
use crate::rego::input::{past_call, record_of};
use crate::smt::{Solver, Term, arena};
use crate::state::{State, nothing};
use crate::subject::Subject;
use crate::value::{Atom, Entry, Place, Size, Sym, same};

pub(crate) const MOST_STEPS: usize = 8;
/// How many itineraries of one length are tried.
const TRIES: usize = 3;

struct Search<'a> {
    subject: &'a Subject<'a>,
    loses_replies: bool,
    actions: Vec<&'a Action>,
    settable: Vec<Name>,
    size: Size,
    inputs: Vec<(Name, Sym)>,
    /// As each run starts, and after the steps so far.
    start: State<'a>,
    state: State<'a>,
    steps: Vec<Vec<Choice<'a>>>,
    /// What must be so for the steps to be taken.
    facts: Vec<Term>,
}

/// Gives the first thing that `replay` makes of an itinerary.
pub(crate) fn find<T>(
    solver: &mut Solver,
    subject: &Subject,
    property: &Property,
    mut replay: impl FnMut(&Itinerary) -> Option<T>,
) -> Option<T> {
    // A lost reply makes for short runs that the engine would refuse, so those come second.
    let has_writes = subject.agent.actions.iter().any(|action| !action.is_read());
    deepen(solver, Search::new(subject, property, false), property, &mut replay)
        .or_else(|| has_writes.then(|| deepen(solver, Search::new(subject, property, true), property, &mut replay))?)
}

fn deepen<T>(
    solver: &mut Solver,
    mut search: Search,
    property: &Property,
    replay: &mut impl FnMut(&Itinerary) -> Option<T>,
) -> Option<T> {
    let subject = search.subject;
    let target = match property.on {
        Some(name) => Some(subject.action(name)?),
        None => None,
    };
    for _ in 0..=MOST_STEPS {
        let (is_broken, last) = search.ending(target, property.holds);
        let mut facts = [&search.facts[..], &[is_broken]].concat();
        let choices = Vec::from_iter(search.steps.iter().flatten().chain(&last));
        let values =
            search.inputs.iter().map(|(_, value)| value).chain(choices.iter().flat_map(|choice| choice.event.values()));
        let mut wanted = Vec::from_iter(values.flat_map(Sym::terms));
        wanted.extend(choices.iter().flat_map(|choice| choice.flags()));
        for _ in 0..TRIES {
            let Some(model) = example(solver, &facts, &wanted) else { break };
            let chosen = Vec::from_iter(choices.iter().filter(|choice| model.holds(choice.is_chosen)));
            let inputs =
                search.inputs.iter().filter_map(|(name, value)| Some((name.clone(), value.read(&model)?))).collect();
            let legs = chosen.iter().filter_map(|choice| choice.event.read(&model)).collect();
            if let Some(found) = replay(&Itinerary { inputs, legs }) {
                return Some(found);
            }
            facts.push(!Term::all(chosen.iter().map(|choice| choice.is_chosen)));
        }
        if arena::is_exhausted() || !search.extend() {
            break;
        }
    }
    None
}

/// Collections get one member more than any small number that the agent or its policies compare with.
pub(crate) fn size_for(subject: &Subject, more: &[&Expr]) -> Size {
    let mut most = 2;
    for expr in subject.agent.exprs().chain(more.iter().copied()) {
        expr.walk(&mut |part| {
            if let Expr::Binary(_, left, right) = part
                && let (Expr::Call(belay_ir::Function::Count, _), Expr::Const(Value::Number(limit)))
                | (Expr::Const(Value::Number(limit)), Expr::Call(belay_ir::Function::Count, _)) = (&**left, &**right)
            {
                most =
                    usize::try_from(*limit).ok().filter(|limit| *limit <= 12).map_or(most, |limit| most.max(limit + 1));
            }
        });
    }
    Size::AtMost(most)
}

impl<'a> Search<'a> {
    fn new(subject: &'a Subject<'a>, property: &Property, loses_replies: bool) -> Self {
        let (agent, size) = (subject.agent, size_for(subject, &[property.holds]));
        let (mut state, mut inputs) = (fresh_state(subject, size), Vec::new());
        for (name, value) in &mut state.stored {
            let default = agent.facts.get(name).and_then(|fact| fact.default.as_ref());
            *value = match subject.given(name).or(default) {
                Some(known) => Sym::from(known).conformed(agent.type_of(name).unwrap_or(&Type::Json)),
                None if agent.input(name).is_some() => {
                    inputs.push((name.clone(), value.there()));
                    value.there()
                }
                None => nothing(agent, name),
            };
        }
        let posting = agent.actions.iter().filter(|action| !action.postings.is_empty()).map(|action| &action.name);
        let cone = Cone::of(subject, &[property.holds], &Vec::from_iter(property.on.into_iter().chain(posting)));
        let counts_all = subject.policies.iter().any(|policies| policies.reads("history"));
        let matters = |action: &&Action| {
            counts_all
                || cone.actions.iter().any(|own| own.name == action.name)
                || action.untrusted
                || action.invalidates.iter().any(|(fact, _)| cone.facts.contains(fact))
        };
        let settable = cone
            .facts
            .iter()
            .filter(|name| subject.traits[*name].is_settable && !agent.is_keyed(name))
            .cloned()
            .collect();
        let actions = agent.actions.iter().filter(matters).collect();
        Self {
            subject,
            loses_replies,
            actions,
            settable,
            size,
            inputs,
            start: state.clone(),
            state,
            steps: Vec::new(),
            facts: Vec::new(),
        }
    }

    /// That the property is broken after the steps so far, and the call that breaks it if it is about one.
    fn ending(&self, target: Option<&'a Action>, holds: &Expr) -> (Term, Option<Choice<'a>>) {
        let Some(action) = target else { return (!Scope::of(&self.state).holds(holds), None) };
        let (call, is_sent) = self.call(action);
        let result = Place::fresh().typed(&action.result, self.size);
        // A write whose reply is lost is sent again if that is harmless, and then counts itself.
        let is_lost = self.loss() & (action.idempotent && !self.subject.has_stub(action)).into();
        let mut watched = self.state.clone();
        watched.counts.entry(action.name.clone()).and_modify(|count| count.is_in_doubt = is_lost);
        let last = Choice { is_chosen: Term::TRUE, event: Event::of_call(&call, result, is_lost) };
        (is_sent & !call.scope(&self.state, &watched).holds(holds), Some(last))
    }

    /// That a reply is lost.
    fn loss(&self) -> Term {
        Place::fresh().flag("") & self.loses_replies.into()
    }

    /// A call, and that it is sent. A run that has met its goal makes none, and a write is not made twice.
    fn call(&self, action: &'a Action) -> (Call<'a>, Term) {
        let (subject, state) = (self.subject, &self.state);
        let call = Call::chosen(subject, state, action, self.size).gated(subject, state);
        let criteria = subject.agent.criteria().iter().map(|criterion| Scope::of(state).holds(&criterion.expr));
        let is_finished = Term::all(criteria) & subject.agent.goal.is_some().into();
        let is_counted = subject
            .agent
            .criteria()
            .iter()
            .any(|criterion| criterion.expr.contains(|part| *part == Expr::Called(action.name.clone())));
        let args = chosen_args(&call);
        let repeats = self.steps.iter().flatten().map(|choice| match &choice.event {
            Event::Call { action: other, args: theirs, .. }
                if other.name == action.name && !action.is_read() && !is_counted && !action.is_closed() =>
            {
                choice.is_chosen & same(&args, theirs)
            }
            _ => Term::FALSE,
        });
        let is_sent = call.is_sent() & !is_finished & !Term::any(repeats);
        (call, is_sent)
    }

    /// Adds a step, and says whether there is anything that could happen at it.
    fn extend(&mut self) -> bool {
        let (agent, selector) = (self.subject.agent, Place::fresh().whole(""));
        let (mut next, mut choices) = (self.state.clone(), Vec::new());
        let choose = |choices: &[Choice]| selector.equals(Term::number(choices.len()));
        for action in self.actions.clone() {
            let is_chosen = choose(&choices);
            choices.push(Choice { is_chosen, event: self.add_call(action, is_chosen, &mut next) });
        }
        for name in &self.settable {
            let (is_chosen, value) = (choose(&choices), self.state.any_value(name, self.size).there());
            self.facts.push(is_chosen.implies(!same(&self.state.stored[name], &value)));
            next.stored.insert(name.clone(), Sym::pick(is_chosen, value.clone(), next.stored[name].clone()));
            self.dirty(&mut next, name, is_chosen & self.state.stored[name].is_there());
            choices.push(Choice { is_chosen, event: Event::Correction(name.clone(), value) });
        }
        let windows = agent
            .ledgers
            .values()
            .filter_map(|ledger| if let Window::Last(length) = ledger.window { Some(length) } else { None });
        for length in BTreeSet::from_iter(agent.facts.values().filter_map(|fact| fact.expires).chain(windows)) {
            let (is_chosen, wait) = (choose(&choices), Span(length.0.saturating_add(Span::seconds(1).0)));
            for (name, _) in
                agent.facts.iter().filter(|(_, fact)| fact.expires.is_some_and(|lifetime| lifetime <= length))
            {
                self.lose(&mut next, name, is_chosen);
            }
            for (name, _) in
                agent.ledgers.iter().filter(|(_, ledger)| matches!(ledger.window, Window::Last(own) if own <= length))
            {
                next.books.clear(name, is_chosen);
            }
            next.now = is_chosen.pick(next.now.plus(Term::number(wait.0)), next.now);
            choices.push(Choice { is_chosen, event: Event::Wait(wait) });
        }
        if !agent.ledgers.is_empty() && !self.steps.is_empty() {
            let is_chosen = choose(&choices);
            self.start_again(&mut next, is_chosen);
            choices.push(Choice { is_chosen, event: Event::NewRun });
        }
        self.facts.push(Term::any(choices.iter().map(|choice| choice.is_chosen)));
        self.state = next;
        self.steps.push(choices);
        self.steps.last().is_some_and(|choices| !choices.is_empty())
    }

    fn add_call(&mut self, action: &'a Action, is_chosen: Term, next: &mut State<'a>) -> Event<'a> {
        let (call, is_sent) = self.call(action);
        let reply = Reply::to(self.subject, &self.state, &call, self.size);
        let may_be_lost = !action.is_read() && !self.subject.has_stub(action) && action.via.leaves_the_run();
        let is_lost = self.loss() & may_be_lost.into();
        self.facts.push(is_chosen.implies(is_sent & Term::all(reply.guards.iter().map(|guard| guard.holds))));

        let gives = is_chosen & !is_lost;
        for (name, _) in &action.invalidates {
            self.lose(next, name, gives);
        }
        let before =
            BTreeMap::from_iter(action.provides.iter().map(|each| (&each.fact, next.stored[&each.fact].clone())));
        reply.store(next, action, || gives, || Term::TRUE);
        for (name, old) in before.into_iter().filter(|(name, _)| !self.subject.agent.is_keyed(name)) {
            let has_changed = gives & old.is_there() & !same(&old, &next.stored[name]);
            self.dirty(next, name, has_changed);
        }
        if let Some(count) = next.counts.get_mut(&action.name) {
            count.done = count.done.plus(is_chosen.pick(Term::number(1), Term::number(0)));
        }
        let mut scope = Scope::of(&self.state).with_args(&call.args);
        for posting in &action.postings {
            let amount = scope.value(&posting.amount).as_number().unwrap_or_else(|| Term::number(0));
            next.books.add(
                &posting.ledger,
                &scope.value(&posting.key).there(),
                is_chosen.pick(amount, Term::number(0)),
            );
        }
        next.has_read_untrusted = next.has_read_untrusted | (is_chosen & action.untrusted.into());
        let made = past_call(action, record_of(&call.args).as_input(), Term::TRUE, self.state.now);
        next.past.get_or_insert_default().push(Entry::one(is_chosen, Atom::Null.into(), made));
        Event::of_call(&call, reply.free, is_lost)
    }

    /// Of a run, only the ledgers and the time carry over to the next.
    fn start_again(&self, state: &mut State, when: Term) {
        for (name, value) in &mut state.stored {
            *value = Sym::pick(when, self.start.stored[name].clone(), value.clone());
        }
        for count in state.counts.values_mut() {
            count.done = when.pick(Term::number(0), count.done);
        }
        for call in state.past.iter_mut().flatten() {
            call.guard = call.guard & !when;
        }
        state.has_read_untrusted = state.has_read_untrusted & !when;
    }

    fn lose(&self, state: &mut State, name: &Name, when: Term) {
        let default = self.subject.agent.facts.get(name).and_then(|fact| fact.default.as_ref());
        let Some(old) = state.stored.get_mut(name) else { return };
        *old = Sym::pick(when, default.map_or_else(|| nothing(self.subject.agent, name), Sym::from), old.clone());
    }

    /// What a read gave is no longer usable once something that it read has changed.
    fn dirty(&self, state: &mut State, changed: &Name, when: Term) {
        let (mut pending, mut seen) = (vec![changed.clone()], BTreeSet::from([changed.clone()]));
        while let Some(name) = pending.pop() {
            let reads_it =
                |action: &&&Action| action.is_read() && self.subject.agent.mentioned(action.exprs()).contains(&name);
            for provide in self.actions.iter().filter(reads_it).flat_map(|action| &action.provides) {
                if seen.insert(provide.fact.clone()) {
                    self.lose(state, &provide.fact, when);
                    pending.push(provide.fact.clone());
                }
            }
        }
    }
}
