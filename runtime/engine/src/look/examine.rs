//! What the agent's own definition says about one call: its arguments, `requires` and constraints.

use std::collections::BTreeSet;

use belay_ir::{Action, Condition, Expr, FactRef, Fill, Map, Name, Param, Unknown, Value, Var, Via, text};
use belay_policy::Finding;

use super::view::{Needs, Supposed, View, why_unknown};
use crate::log::Grounds;
use crate::state::State;

/// The items of one `each`.
pub(super) const MAX_EACH: usize = 10_000;

pub(crate) const BAD_ARGUMENTS: &str = "bad_arguments";
pub(crate) const REQUIRES: &str = "requires";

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
    /// Bad arguments or an unmet precondition. After one, nothing else is looked at.
    pub(crate) stopped: Option<Finding>,
    /// The hard constraints that refuse it.
    pub(crate) broken: Vec<Finding>,
    pub(crate) grounds: Grounds,
    /// What it waits for, and everything that was read on the way.
    pub(crate) needs: Needs,
}

impl Examined {
    pub(crate) fn objection(&self) -> Option<&Finding> {
        self.stopped.as_ref().or(self.broken.first())
    }

    fn stop(&mut self, rule: &str, message: String) {
        // Bad arguments come first, as they do when the schema finds them.
        if self.stopped.as_ref().is_none_or(|earlier| rule == BAD_ARGUMENTS && earlier.rule != rule) {
            self.stopped = Some(Finding::new(rule, message));
        }
    }

    fn rest_on(&mut self, read: &BTreeSet<FactRef>) {
        self.grounds.values.extend(read.iter().cloned());
        self.needs.read.extend(read.iter().cloned());
    }
}

impl State {
    pub(crate) fn examine(&self, action: &Action, given: &Map, mode: Mode) -> Examined {
        let mut seen = Examined { args: given.clone(), ..Examined::default() };
        if mode == Mode::Offer {
            let open = action
                .params
                .iter()
                .filter(|param| !matches!(param.fill, Fill::Bound(_)) && !given.contains_key(&param.field.name));
            seen.unfilled = open.map(|param| (param.field.name.clone(), Unknown::Open)).collect();
        }
        for param in &action.params {
            match &param.fill {
                Fill::Model => {}
                Fill::Bound(expr) => self.bind(param, expr, mode, &mut seen),
                Fill::Among(_) | Fill::Each(_) => self.check_membership(action, param, mode, &mut seen),
            }
        }
        let (args, unfilled) = (std::mem::take(&mut seen.args), std::mem::take(&mut seen.unfilled));
        let view = self.view().with_args(&args, &unfilled);
        for condition in &action.requires {
            let (objection, read) = object(view, condition, mode, &mut seen.needs);
            objection.into_iter().for_each(|message| seen.stop(REQUIRES, message));
            seen.rest_on(&read);
        }
        for condition in &action.constraints {
            let (objection, read) = object(view, condition, mode, &mut seen.needs);
            seen.broken.extend(objection.map(|message| Finding::new(&*condition.name, message)));
            seen.needs.read.extend(read);
        }
        if mode != Mode::Recorded {
            await_what_it_reads(action, view, mode, &mut seen);
        }
        if mode != Mode::Offer && seen.stopped.is_none() {
            let foreseen = self.foresee(action, &args, &mut seen.needs.read);
            seen.broken.extend(foreseen);
        }
        seen.grounds.values.sort();
        seen.grounds.values.dedup();
        Examined { args, unfilled, ..seen }
    }

    fn bind(&self, param: &Param, expr: &Expr, mode: Mode, seen: &mut Examined) {
        let name = &param.field.name;
        if mode == Mode::Fixed && seen.args.contains_key(name) {
            return;
        }
        let (outcome, trace) = self.view().with_args(&seen.args, &seen.unfilled).eval(expr);
        seen.rest_on(&trace.read);
        match outcome
            .and_then(|value| param.field.ty.conform(&value).map_err(|mismatch| Unknown::Error(mismatch.to_string())))
        {
            Ok(value) => {
                seen.grounds.lacked.extend(trace.missed);
                match seen.args.get(name) {
                    Some(sent) if mode == Mode::Recorded && *sent != value => {
                        seen.stop(BAD_ARGUMENTS, format!("`{name}` must be {}, not {}", value.brief(), sent.brief()));
                    }
                    _ if value == Value::Null && param.field.ty.is_optional() => drop(seen.args.remove(name)),
                    _ => drop(seen.args.insert(name.clone(), value)),
                }
            }
            Err(unknown) => {
                if unknown != Unknown::Open || mode != Mode::Offer {
                    seen.stop(REQUIRES, waiting(name, &unknown, &trace.missed));
                }
                seen.needs.facts.extend(trace.missed);
                seen.unfilled.push((name.clone(), unknown));
            }
        }
    }

    fn check_membership(&self, action: &Action, param: &Param, mode: Mode, seen: &mut Examined) {
        let name = &param.field.name;
        let list = self.listed(action, param, self.view().with_args(&seen.args, &seen.unfilled));
        let may_omit = param.is_open() && param.field.ty.is_optional() && !seen.args.contains_key(name);
        seen.needs.read.extend(list.needs.read.iter().cloned());
        match (&list.items, seen.args.get(name)) {
            (Ok(items), _)
                if items.len() > MAX_EACH && matches!(param.fill, Fill::Each(_)) && mode != Mode::Recorded =>
            {
                let message =
                    format!("the list for `{name}` has {} items, over the fan-out limit of {MAX_EACH}", items.len());
                seen.stop("limit", message + "; filter it, or have one call take many");
            }
            (Ok(_), Some(value)) if list.admits(param, value) => {
                seen.grounds.lists.push((name.clone(), list.needs.read.iter().cloned().collect()))
            }
            (Ok(items), Some(value)) => {
                let choices = text::list(items.iter().map(Value::brief), 12);
                seen.stop(BAD_ARGUMENTS, format!("`{name}` must be one of [{choices}], not {}", value.brief()));
            }
            _ if may_omit => {}
            (Ok(items), None) if items.is_empty() => {
                seen.needs.more.extend(
                    list.needs
                        .read
                        .iter()
                        .filter(|fact| fact.key.is_none() && self.agent().is_keyed(&fact.name))
                        .map(|fact| fact.name.clone()),
                );
                seen.stop(REQUIRES, format!("the list for `{name}` is empty"));
            }
            (Ok(_) | Err(Unknown::Open), None) if mode == Mode::Offer => {}
            (Ok(_), None) => seen.stop(BAD_ARGUMENTS, format!("`{name}` is missing")),
            (Err(unknown), _) => {
                seen.needs.facts.extend(list.needs.facts.iter().cloned());
                seen.stop(REQUIRES, waiting(name, unknown, &list.needs.facts));
            }
        }
    }

    /// The hard constraints that the call would make false, as far as its arguments alone tell.
    pub(crate) fn foresee(&self, action: &Action, args: &Map, read: &mut BTreeSet<FactRef>) -> Vec<Finding> {
        let hard = self.hard_constraints();
        if hard.is_empty() {
            return Vec::new();
        }
        let concluded: Vec<_> =
            (action.via == Via::Model).then(|| (Var::Result, args.clone().into())).into_iter().collect();
        let provided = self.foreseeable_facts(action, self.view().with_args(args, &[]).with_vars(&concluded));
        let changed = provided
            .iter()
            .filter(|each| self.facts.value(&each.fact).as_ref() != Some(&each.value))
            .map(|each| each.fact.clone());
        let dirtied = self.facts.downstream(changed, false).into_iter().map(|fact| (fact, None));
        let facts = dirtied.chain(provided.iter().map(|each| (each.fact.clone(), Some(each.value.clone())))).collect();
        let supposed = Supposed { facts, calls: Some((action.name.clone(), 1)) };
        let (now, then) = (self.view(), self.view().supposing(&supposed));
        let mut findings = Vec::new();
        for condition in &hard {
            let (after, before) = (then.weigh(&condition.expr), || now.weigh(&condition.expr));
            let sets_it = after.needs.read.iter().any(|fact| {
                fact.key.is_none()
                    && !self.agent().is_keyed(&fact.name)
                    && provided.iter().any(|each| each.fact == *fact)
            });
            // A constraint that is broken already refuses only a call that sets it wrong again.
            if after.truth == Ok(false)
                && after.needs.facts.is_empty()
                && (before().truth != Ok(false) || sets_it && after.is_broken())
            {
                findings.push(Finding::new(&*condition.name, then.complain(condition, &after)));
                read.extend(after.needs.read.into_iter().filter(|fact| !supposed.facts.contains_key(fact)));
            }
        }
        findings
    }
}

/// What is wrong with a condition, if anything, and the facts that it read.
fn object(view: View, condition: &Condition, mode: Mode, needs: &mut Needs) -> (Option<String>, BTreeSet<FactRef>) {
    let weighed = view.weigh(&condition.expr);
    needs.add(&weighed.needs);
    let passes = weighed.holds() || (mode == Mode::Offer && weighed.truth == Err(Unknown::Open));
    ((!passes).then(|| view.complain(condition, &weighed)), weighed.needs.read)
}

/// An action cannot run before the facts in its `via` are known, and would run for nothing
/// before those in its `provides` are.
fn await_what_it_reads(action: &Action, view: View, mode: Mode, seen: &mut Examined) {
    for expr in action.via.exprs() {
        let (outcome, trace) = view.eval(expr);
        seen.rest_on(&trace.read);
        match outcome {
            Err(Unknown::Missing) => {
                seen.stop(REQUIRES, why_unknown(&Unknown::Missing, &trace.missed));
                seen.needs.facts.extend(trace.missed);
            }
            _ => seen.grounds.lacked.extend(trace.missed),
        }
    }
    for provide in action.provides.iter().filter(|_| mode == Mode::Offer) {
        let mut evaluator = view.evaluator();
        let mut waits = false;
        evaluator.each(&provide.clauses, &mut |evaluator, bound| {
            let mut parts = provide.key.iter().chain([&provide.value]);
            waits |= bound == Err(Unknown::Missing)
                || (bound.is_ok() && parts.any(|part| evaluator.value(part) == Err(Unknown::Missing)));
        });
        if waits {
            let missed = evaluator.take_trace().missed;
            seen.stop(REQUIRES, why_unknown(&Unknown::Missing, &missed));
            seen.needs.facts.extend(missed);
        }
    }
}

fn waiting(param: &str, unknown: &Unknown, missed: &BTreeSet<FactRef>) -> String {
    match unknown {
        Unknown::Missing => why_unknown(unknown, missed),
        _ => format!("`{param}` has no value: {}", why_unknown(unknown, missed)),
    }
}

/// The part of a call's arguments that was chosen, rather than bound.
pub(crate) fn chosen(action: &Action, args: &Value) -> Value {
    let kept = action.params.iter().filter(|param| !matches!(param.fill, Fill::Bound(_)));
    kept.filter_map(|param| Some((param.field.name.clone(), args.get(&param.field.name)?.clone()))).collect()
}
