//! What a call's result does to the state.

use std::collections::HashMap;

use belay_ir::{Action, Expr, Gives, Provide, Type, Var, Via};
use belay_policy::Stage;

use crate::admission::{Call, Guard};
use crate::expr::{Args, Scope, field};
use crate::rego::input::{Input, record_of};
use crate::rego::rules_at;
use crate::smt::{Sort, Term};
use crate::state::State;
use crate::subject::Subject;
use crate::value::{Atom, Collection, Dialect, Entry, Kind, Lack, Place, Size, Sym, same};

/// What comes back from a call.
pub(crate) struct Reply {
    /// What a tool is free to give, where no stub and no code decides.
    pub(crate) free: Sym,
    /// The result is usable, and it is certain that it will be.
    pub(crate) is_certain: Term,
    /// All of these hold if it gives facts.
    pub(crate) guards: Vec<Guard>,
    /// Each `provides`, with an entry for the facts that it gives.
    provided: Vec<Vec<Entry>>,
}

impl Reply {
    /// `state` is the one in which it arrives.
    pub(crate) fn to(subject: &Subject, state: &State, call: &Call, size: Size) -> Self {
        let (action, place) = (call.action, Place::fresh());
        let free = place.part("result").typed(&action.result, size);
        let scope = |result: &Sym| {
            let raw = result.as_text().filter(|_| size != Size::Unbounded).unwrap_or(place.leaf("raw", Sort::Text));
            (Scope::of(state).with_args(&call.args).with_var(Var::Result, result.clone()))
                .with_var(Var::Raw, Atom::Text(raw).into())
                .with_var(Var::Stderr, Atom::Text(place.leaf("stderr", Sort::Text)).into())
                .with_var(Var::Status, Atom::Number(place.whole("status")).into())
                .with_var(Var::Headers, place.part("headers").typed(&Type::Map(Type::STRING.into()), size))
        };

        let (mut result, mut is_certain, mut guards) = (free.clone(), Term::FALSE, Vec::new());
        if let Some((decided, title)) = decided(subject, state, call, &place) {
            let mut scope = scope(&decided.there());
            let is_readable = action.fails_when.as_ref().map_or(Term::TRUE, |test| scope.value(&test.expr).is_there());
            let is_usable = decided.is_there() & is_readable & !provided(&mut scope, state, action).1;
            // A person gives the result of a write whose reply is of no use.
            let is_free = match action.is_read() {
                true => decided.lacks(|lack| lack == Lack::Error) & subject.has_stub(action).into(),
                false => !is_usable,
            };
            let is_decided = place.flag("decided");
            result = Sym::pick(is_decided & !is_free, decided.there(), free.clone());
            is_certain = is_decided & is_usable & (action.fails_when.is_none() && !subject.gates_results()).into();
            guards.push(Guard { title, holds: is_decided & (is_free | decided.is_there()) });
        }

        let mut scope = scope(&result);
        let (provided, fails) = provided(&mut scope, state, action);
        if action.is_read() {
            let mut require =
                |title: &str, holds| guards.push(Guard { title: format!("{title} of `{}`", action.name), holds });
            require("the `provides`", !fails);
            if let Some(test) = action.fails_when.as_ref().filter(|_| action.pages.is_none()) {
                require("the `fails when`", scope.value(&test.expr).is(false));
            }
            if let Some(poll) = &action.poll {
                require("the `poll`", scope.holds(&poll.until.expr));
            }
            guards.extend(screened(subject, state, call, &result));
        }
        guards.retain(|guard| guard.holds != Term::TRUE);
        Self { free, is_certain, guards, provided }
    }

    /// Stores the facts of each `provides` for which `gives` holds. `is_taken` says whether a value that does not
    /// settle a fact replaces the one that is there.
    pub(crate) fn store(
        &self,
        state: &mut State,
        action: &Action,
        gives: impl Fn() -> Term,
        is_taken: impl Fn() -> Term,
    ) {
        for (provide, entries) in action.provides.iter().zip(&self.provided) {
            let is_decisive = action.via != Via::Model && (provide.verified || !action.is_read());
            let (name, gives) = (&provide.fact, gives());
            for entry in entries {
                let replaces = Term::from(is_decisive) | is_taken();
                let entry = Entry { guard: gives & entry.guard, ..entry.clone() };
                let Some(old) = state.stored.get(name) else { continue };
                let new = match state.agent.is_keyed(name) {
                    true => with_entry(state.entries(name), entry, replaces),
                    false => {
                        let (one, is_given) = (chosen(&entry, &Place::fresh()), entry.some(Term::TRUE));
                        let item = match entry.variables.is_empty() {
                            true => one.item,
                            false => Sym::pick(one.guard, one.item, state.any_value(name, Size::Unbounded).there()),
                        };
                        Sym::pick(is_given & (replaces | !old.is_there()), item, old.clone())
                    }
                };
                state.stored.insert(name.clone(), new);
            }
        }
    }
}

/// One of the members that an entry stands for. Its guard says whether the choice is of one.
fn chosen(entry: &Entry, place: &Place) -> Entry {
    let choice = |(position, variable): (usize, &Term)| (*variable, place.leaf(&position.to_string(), variable.sort()));
    let mut by = HashMap::from_iter(entry.variables.iter().enumerate().map(choice));
    Entry { variables: Vec::new(), ..entry.replaced(&mut by) }
}

/// The entries of a keyed fact once more have come.
fn with_entry(old: Vec<Entry>, new: Entry, replaces: Term) -> Sym {
    let has_old = |key: &Sym| Collection::keyed(Kind::Map, old.clone()).get(key, Dialect::Agent).is_there();
    let new = if new.variables.is_empty() {
        Entry { guard: new.guard & (replaces | !has_old(&new.key)), ..new }
    } else {
        // Each key takes the value of some member that has it. A key may be left out, which only allows more.
        let key = Term::variable(Sort::Text);
        let (one, key_value) = (chosen(&new, &Place::fresh().at(key)), Sym::from(Atom::Text(key)));
        Entry { variables: vec![key], guard: one.guard & same(&one.key, &key_value), key: key_value, item: one.item }
    };
    let added = Collection::keyed(Kind::Map, vec![new.clone()]);
    let kept = |entry: &Entry| Entry {
        guard: entry.guard & !added.get(&entry.key, Dialect::Agent).is_there(),
        ..entry.clone()
    };
    Collection::keyed(Kind::Map, old.iter().map(kept).chain([new]).collect()).into()
}

/// The result, if code or the test's stubs decide it, and which. It is [`Lack::Absent`] if the call fails.
fn decided(subject: &Subject, state: &State, call: &Call, place: &Place) -> Option<(Sym, String)> {
    let (action, name) = (call.action, &call.action.name);
    let mut scope = Scope::of(state).with_args(&call.args);
    let (value, title) = match &action.via {
        Via::Model => (record_of(&call.args), format!("that `{name}` gives back its arguments")),
        Via::Eval(expr) if !subject.has_stub(action) => (scope.value(expr), format!("the `via eval` of `{name}`")),
        _ => {
            let (mut narrow, mut general) = (Vec::new(), Vec::new());
            for (args, gives) in subject.stubs(action)? {
                let value = match gives {
                    Gives::Result(expr) => scope.value(expr).as_input().or_else(|_| Lack::Absent.into()),
                    Gives::Failure(..) => Lack::Absent.into(),
                };
                let is_chosen = place.flag(&format!("stub {}", narrow.len() + general.len()));
                match args.as_map().filter(|args| !args.is_empty()) {
                    Some(args) => narrow.push((is_chosen & has_arguments(&call.args, args), value)),
                    None => general.push((is_chosen, value)),
                }
            }
            let (_, last) = general.pop()?;
            (Sym::first([narrow, general].concat(), last), format!("the test's stub of `{name}`"))
        }
    };
    Some((value.conformed(&action.result), title))
}

/// That a stub for these arguments may fit.
fn has_arguments(args: &Args, wanted: &belay_ir::Map) -> Term {
    let args = record_of(args).as_input();
    Term::all(wanted.iter().map(|(name, value)| same(&field(&args, name), &Sym::from(value).as_input())))
}

/// The facts that each `provides` gives, and whether any of them fails.
fn provided(scope: &mut Scope, state: &State, action: &Action) -> (Vec<Vec<Entry>>, Term) {
    let mut fails = Term::FALSE;
    let mut all = Vec::new();
    for provide in &action.provides {
        let mut entries = Vec::new();
        for entry in scope.turns(&provide.clauses, &mut |scope| one_fact(scope, state, provide)).entries {
            fails = fails | entry.some(entry.item.lacks(|lack| lack != Lack::Missing));
            let (guard, fact) = (entry.guard & entry.item.is_there(), entry.item.there());
            entries.push(Entry {
                guard,
                key: field(&fact, "key").there(),
                item: field(&fact, "value").there(),
                ..entry
            });
        }
        entries.retain(|entry| entry.guard != Term::FALSE);
        all.push(entries);
    }
    (all, fails)
}

/// A record of its key and its value. It is [`Lack::Missing`] if it is just not given.
fn one_fact(scope: &mut Scope, state: &State, provide: &Provide) -> Sym {
    let Some(fact) = state.agent.facts.get(&provide.fact) else { return Lack::Missing.into() };
    let key = match provide.key.as_ref().zip(fact.key.as_ref()) {
        Some((key, ty)) => scope.value(key).conformed(ty),
        None => Sym::text(""),
    };
    let value = scope.value(&provide.value);
    let is_left_out = value.is_null() & (!fact.ty.is_optional()).into();
    let value = Sym::pick(is_left_out, Lack::Missing.into(), value.conformed(&fact.ty));
    let text = key.there().map(|atom| Atom::Text(atom.as_text()).into());
    let whole = Collection::record([("key", text), ("value", value.there())]);
    Sym::first([(!key.is_there(), key.only_lacking()), (!value.is_there(), value.only_lacking())], whole.into())
}

/// The rules of `belay.result`, which a result has passed by the time that it gives facts.
fn screened(subject: &Subject, state: &State, call: &Call, result: &Sym) -> Vec<Guard> {
    let absent = ["ledgers", "totals"].map(|part| (part, Sym::from(Lack::Absent)));
    let given = absent.into_iter().chain([("result", result.as_input())]);
    let input = Input::new(state, (call.action, &call.args), &subject.policies, given);
    let rules = subject.policies.iter().flat_map(|policies| rules_at(policies, Stage::Result, &input));
    rules.map(|rule| Guard { title: rule.title, holds: !rule.denies }).collect()
}

/// That a `hard` constraint of the whole run is sure to refuse a call, which would make it false.
pub(crate) fn foreseen(subject: &Subject, state: &State, call: &Call, holds: &Expr) -> Term {
    let (action, names) = (call.action, subject.agent.mentioned([holds]));
    let mut then = state.with_facts_as_seen(&names);
    if let Some(count) = then.counts.get_mut(&action.name) {
        count.done = count.done.plus(Term::number(1));
    }
    let mut scope = Scope::of(state).with_args(&call.args).with_var(Var::Result, record_of(&call.args));
    let mut is_sure = Term::TRUE;
    for name in &names {
        let provides = Vec::from_iter(action.provides.iter().filter(|each| each.fact == *name));
        let is_foreseeable = |expr: &Expr| {
            !expr.contains(|part| matches!(part, Expr::Var(var) if *var != Var::Principal && (*var, &action.via) != (Var::Result, &Via::Model)))
        };
        match provides.as_slice() {
            _ if subject.agent.is_keyed(name) => return Term::FALSE,
            [only] if only.clauses.is_empty() && is_foreseeable(&only.value) => {
                let value = field(&one_fact(&mut scope, state, only), "value");
                is_sure = is_sure & value.is_there();
                then.stored.insert(name.clone(), value.there());
            }
            // What the call provides may put in question a fact that rests on it.
            [] if action.provides.is_empty() || subject.agent.input(name).is_some() => {
                is_sure = is_sure & state.fact(name).is_there()
            }
            _ => return Term::FALSE,
        }
    }
    let asks_more = |expr: &Expr| expr.contains(|part| matches!(part, Expr::Verified(..) | Expr::Judge(..)));
    if asks_more(holds) || subject.agent.lets.values().any(asks_more) {
        return Term::FALSE;
    }
    is_sure & Scope::of(&then).value(holds).is(false) & !Scope::of(state).value(holds).is(false)
}
