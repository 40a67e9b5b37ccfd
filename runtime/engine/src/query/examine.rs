//! What an action's own definition says about one call: its arguments, `requires` and constraints.

use std::collections::BTreeSet;

use belay_ir::{
    Action, Condition, Decimal, Expr, FactRef, Fill, Map, Name, Param, Posting, Unknown, Value, Var, Via, text,
};
use belay_policy::Finding;

use crate::log::{Grounds, Posted};
use crate::query::needs::{Weighed, why_unknown, without_hidden_detail};
use crate::query::provides::foreseeable;
use crate::query::standing::hard_constraints;
use crate::state::State;
use crate::state::caches::Listed;
use crate::state::lists::{admits, listed};
use crate::state::needs::Needs;
use crate::state::totals::key_of;
use crate::state::view::{Supposed, View};

/// The items of one `each`.
pub(crate) const MAX_EACH: usize = 10_000;
pub(crate) const BAD_ARGUMENTS: &str = "bad_arguments";
const REQUIRES: &str = "requires";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// Before a decision. Arguments that are not given are still open.
    Offer,
    Call,
    /// A call whose bound arguments are already fixed: an `undo`, or a write that is sent again.
    Fixed,
    /// A call from a log, whose bound arguments must be what code would have sent.
    Recorded,
}

#[derive(Default)]
pub(crate) struct Examined {
    pub(crate) args: Map,
    pub(crate) unfilled: Vec<(Name, Unknown)>,
    /// Bad arguments or an unmet precondition.
    pub(crate) stopped: Option<Finding>,
    /// The hard constraints on the action that refuse it.
    pub(crate) broken: Vec<Finding>,
    pub(crate) grounds: Grounds,
    /// What it waits for, and everything that was read on the way.
    pub(crate) needs: Needs,
}

impl Examined {
    pub(crate) fn for_offer(state: &State, action: &Action, given: &Map) -> Self {
        Self::of(View::of(state), action, given, Mode::Offer)
    }

    pub(crate) fn of(view: View, action: &Action, given: &Map, mode: Mode) -> Self {
        let mut examined = Self { args: given.clone(), ..Self::default() };
        if mode == Mode::Offer {
            let unbound = action.params.iter().filter(|param| !matches!(param.fill, Fill::Bound(_)));
            let open = unbound.map(|param| &param.field.name).filter(|name| !given.contains_key(*name));
            examined.unfilled = open.map(|name| (name.clone(), Unknown::Open)).collect();
        }
        for param in &action.params {
            match &param.fill {
                Fill::Model => {}
                Fill::Bound(expr) => examined.bind(view, param, expr, mode),
                Fill::Among(_) | Fill::Each(_) => examined.check_membership(view, action, param, mode),
            }
        }

        let args = std::mem::take(&mut examined.args);
        let unfilled = std::mem::take(&mut examined.unfilled);
        let view = view.with_some_args(&args, &unfilled);
        for condition in &action.requires {
            let (objection, read) = examined.weigh(view, condition, mode);
            if let Some(message) = objection {
                examined.stop(REQUIRES, message);
            }
            examined.rest_on(&read);
        }
        for condition in &action.constraints {
            let (objection, _) = examined.weigh(view, condition, mode);
            examined.broken.extend(objection.map(|message| Finding::new(&*condition.name, message)));
        }
        for posting in &action.postings {
            examined.post(view, posting, mode);
        }
        if mode != Mode::Recorded {
            examined.await_via(view, action);
        }
        if mode == Mode::Offer {
            examined.await_provides(view, action);
        }
        examined.grounds.values.sort();
        examined.grounds.values.dedup();
        Self { args, unfilled, ..examined }
    }

    pub(crate) fn objection(&self) -> Option<&Finding> {
        self.stopped.as_ref().or(self.broken.first())
    }

    /// The state with this call's arguments, as far as they are known.
    pub(crate) fn view<'a>(&'a self, state: &'a State) -> View<'a> {
        View::of(state).with_some_args(&self.args, &self.unfilled)
    }

    fn stop(&mut self, rule: &str, message: String) {
        // Bad arguments come first, as they do when they do not fit their types.
        if self.stopped.as_ref().is_none_or(|earlier| rule == BAD_ARGUMENTS && earlier.rule != rule) {
            self.stopped = Some(Finding::new(rule, message));
        }
    }

    fn rest_on(&mut self, read: &BTreeSet<FactRef>) {
        self.grounds.values.extend(read.iter().cloned());
        self.needs.read.extend(read.iter().cloned());
    }

    /// What is wrong with a condition, if anything, and the facts that it read.
    fn weigh(&mut self, view: View, condition: &Condition, mode: Mode) -> (Option<String>, BTreeSet<FactRef>) {
        let weighed = Weighed::of(view, &condition.expr);
        self.needs.add(&weighed.needs);
        let passes = weighed.holds() || (mode == Mode::Offer && weighed.truth == Err(Unknown::Open));
        ((!passes).then(|| weighed.complaint(view, condition)), weighed.needs.read)
    }

    fn bind(&mut self, view: View, param: &Param, expr: &Expr, mode: Mode) {
        let (name, ty) = (&param.field.name, &param.field.ty);
        if mode == Mode::Fixed && self.args.contains_key(name) {
            return;
        }
        let (outcome, trace) = view.with_some_args(&self.args, &self.unfilled).eval(expr);
        self.rest_on(&trace.read);
        let typed =
            outcome.and_then(|value| ty.conform(&value).map_err(|mismatch| Unknown::Error(mismatch.to_string())));
        let value = match typed.map_err(|unknown| without_hidden_detail(view, unknown, &trace.read)) {
            Ok(value) => value,
            Err(unknown) => {
                if unknown != Unknown::Open || mode != Mode::Offer {
                    self.stop(REQUIRES, has_no_value(name, &unknown, &trace.missed));
                }
                self.needs.facts.extend(trace.missed);
                return self.unfilled.push((name.clone(), unknown));
            }
        };
        self.grounds.lacked.extend(trace.missed);
        if let Some(sent) = self.args.get(name).filter(|sent| mode == Mode::Recorded && **sent != value) {
            let wanted = if reads_hidden(view, &trace.read) { "another value".into() } else { value.brief() };
            self.stop(BAD_ARGUMENTS, format!("`{name}` must be {wanted}, not {}", sent.brief()));
        } else if value == Value::Null && ty.is_optional() {
            self.args.remove(name);
        } else {
            self.args.insert(name.clone(), value);
        }
    }

    fn check_membership(&mut self, view: View, action: &Action, param: &Param, mode: Mode) {
        let name = &param.field.name;
        let list = listed(view.with_some_args(&self.args, &self.unfilled), action, param);
        self.needs.read.extend(list.read.iter().cloned());
        let is_too_long = |items: &[Value]| items.len() > MAX_EACH && !param.is_open() && mode != Mode::Recorded;
        match (&list.items, self.args.get(name)) {
            (Ok(items), _) if is_too_long(items) => {
                let count = items.len();
                let problem = format!("the list for `{name}` has {count} items, over the fan-out limit of {MAX_EACH}");
                self.stop("limit", problem + "; filter it, or have one call take many");
            }
            (Ok(_), Some(value)) if admits(&list, param, value) => {
                self.grounds.lists.push((name.clone(), list.read.iter().cloned().collect()));
            }
            (Ok(_), Some(_)) if view.state().catalog.provenance(&action.name).hidden_args.contains_key(name) => {
                self.stop(BAD_ARGUMENTS, format!("`{name}` must be one of the choices that are offered"));
            }
            (Ok(items), Some(value)) => {
                let choices = text::list(items.iter().map(Value::brief), 12);
                self.stop(BAD_ARGUMENTS, format!("`{name}` must be one of [{choices}], not {}", value.brief()));
            }
            (_, None) if param.is_open() && param.field.ty.is_optional() => {}
            (Ok(items), None) if items.is_empty() => {
                self.needs.more.extend(maps_behind(view, &list));
                self.stop(REQUIRES, format!("the list for `{name}` is empty"));
            }
            (Ok(_) | Err(Unknown::Open), None) if mode == Mode::Offer => {}
            (Ok(_), None) => self.stop(BAD_ARGUMENTS, format!("`{name}` is missing")),
            (Err(unknown), _) => {
                let unknown = without_hidden_detail(view, unknown.clone(), &list.read);
                self.needs.facts.extend(list.missed.iter().cloned());
                self.stop(REQUIRES, has_no_value(name, &unknown, &list.missed));
            }
        }
    }

    /// A call whose place in a ledger cannot be told is not made, and no amount may lower a total.
    fn post(&mut self, view: View, Posting { ledger, key, amount }: &Posting, mode: Mode) {
        let mut evaluator = view.evaluator();
        let (key, amount) = (evaluator.value(key), evaluator.value(amount));
        let trace = evaluator.take_trace();
        self.rest_on(&trace.read);
        match (key, amount, view.state().agent().ledgers.get(ledger)) {
            (Err(Unknown::Missing), ..) | (_, Err(Unknown::Missing), _) => self.wait_for(trace.missed),
            _ if mode == Mode::Offer => {}
            (Ok(key), Ok(Value::Number(amount)), Some(declared)) if amount >= Decimal::ZERO => {
                let (key, amount) = (key_of(declared, &key), Value::Number(amount));
                self.grounds.postings.push(Posted { ledger: ledger.clone(), key, amount });
            }
            (Err(_), ..) => self.stop(ledger, format!("the key of the ledger `{ledger}` has no value")),
            _ => self.stop(ledger, format!("the amount for the ledger `{ledger}` must be a number, and not negative")),
        }
    }

    /// An action cannot run before the facts in its `via` are known.
    fn await_via(&mut self, view: View, action: &Action) {
        for expr in action.via.exprs().into_iter().chain(action.repeat_exprs()) {
            let (outcome, trace) = view.eval(expr);
            self.rest_on(&trace.read);
            match outcome {
                Err(Unknown::Missing) => self.wait_for(trace.missed),
                _ => self.grounds.lacked.extend(trace.missed),
            }
        }
    }

    /// It would run for nothing before the facts in its `provides` are known.
    fn await_provides(&mut self, view: View, action: &Action) {
        for provide in &action.provides {
            let mut evaluator = view.evaluator();
            let mut waits = false;
            evaluator.each(&provide.clauses, &mut |evaluator, bound| {
                let mut parts = provide.key.iter().chain([&provide.value]);
                waits |= match bound {
                    Ok(()) => parts.any(|part| evaluator.value(part) == Err(Unknown::Missing)),
                    Err(unknown) => unknown == Unknown::Missing,
                };
            });
            if waits {
                self.wait_for(evaluator.take_trace().missed);
            }
        }
    }

    fn wait_for(&mut self, missed: BTreeSet<FactRef>) {
        self.stop(REQUIRES, why_unknown(&Unknown::Missing, &missed));
        self.needs.facts.extend(missed);
    }
}

fn reads_hidden(view: View, read: &BTreeSet<FactRef>) -> bool {
    read.iter().any(|fact| view.state().catalog.is_hidden(&fact.name))
}

/// The keyed facts that a list was made from, more entries of which would make it longer.
fn maps_behind(view: View, list: &Listed) -> Vec<Name> {
    list.read.iter().filter(|fact| view.state().catalog.is_whole_map(fact)).map(|fact| fact.name.clone()).collect()
}

fn has_no_value(param: &str, unknown: &Unknown, missed: &BTreeSet<FactRef>) -> String {
    match unknown {
        Unknown::Missing => why_unknown(unknown, missed),
        _ => format!("`{param}` has no value: {}", why_unknown(unknown, missed)),
    }
}

/// The hard constraints of the whole run that a call would make false, as far as its arguments alone tell.
#[derive(Default)]
pub(crate) struct Foreseen {
    pub(crate) broken: Vec<Finding>,
    /// The facts that those read, beside the ones that the call would change.
    pub(crate) read: BTreeSet<FactRef>,
}

impl Foreseen {
    pub(crate) fn of(view: View, action: &Action, args: &Map) -> Self {
        let state = view.state();
        let mut foreseen = Self::default();
        let hard = hard_constraints(state);
        if hard.is_empty() {
            return foreseen;
        }
        let concluded = Vec::from_iter((action.via == Via::Model).then(|| (Var::Result, args.clone().into())));
        let provided = foreseeable(view.with_args(args).with_vars(&concluded), action);
        let changed = provided.iter().filter(|each| state.facts.value(&each.fact).as_ref() != Some(&each.value));
        let dirtied = state.facts.downstream(changed.map(|each| each.fact.clone()), false);
        let mut supposed: Supposed = dirtied.into_iter().map(|fact| (fact, None)).collect();
        supposed.extend(provided.iter().map(|each| (each.fact.clone(), Some(each.value.clone()))));

        let then = view.supposing(&supposed).after_calls(&action.name, 1);
        let is_set = |fact: &FactRef| fact.key.is_none() && provided.iter().any(|each| each.fact == *fact);
        for condition in &hard {
            let after = Weighed::of(then, &condition.expr);
            if after.truth != Ok(false) || !after.needs.facts.is_empty() {
                continue;
            }
            // A constraint that is broken already refuses only a call that sets it wrong again.
            let sets_it_wrong = after.is_broken() && after.needs.read.iter().any(is_set);
            if sets_it_wrong || view.truth(&condition.expr) != Ok(false) {
                foreseen.broken.push(Finding::new(&*condition.name, after.complaint(then, condition)));
                foreseen.read.extend(after.needs.read.into_iter().filter(|fact| !supposed.contains_key(fact)));
            }
        }
        foreseen
    }
}

/// The part of a call's arguments that was chosen, rather than bound.
pub(crate) fn chosen(action: &Action, args: &Value) -> Map {
    let unbound = action.params.iter().filter(|param| !matches!(param.fill, Fill::Bound(_)));
    unbound.filter_map(|param| Some((param.field.name.clone(), args.get(&param.field.name)?.clone()))).collect()
}

/// All the arguments of a call, with those that code binds.
pub(crate) fn filled(state: &State, action: &Action, given: &Map) -> Value {
    Examined::for_offer(state, action, given).args.into()
}
