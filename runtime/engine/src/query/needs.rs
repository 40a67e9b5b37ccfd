//! What an unmet condition still needs, and why it is not true.

use std::collections::BTreeSet;

use belay_ir::{Condition, Expr, FactRef, Map, Name, Scope, Unknown, Value, text};

use crate::state::needs::Needs;
use crate::state::view::{Supposed, View};

/// How many more calls are tried, in thought, to tell whether calling an action would help.
const MOST_WANTED_CALLS: u32 = 64;
/// So many calls settle any lower bound at once.
const A_GREAT_MANY: u32 = 1 << 24;

/// An expression's truth, with what it would take to be true.
pub(crate) struct Weighed {
    pub(crate) truth: Result<bool, Unknown>,
    pub(crate) needs: Needs,
}

impl Weighed {
    pub(crate) fn of(view: View, expr: &Expr) -> Self {
        let mut evaluator = view.evaluator();
        let truth = evaluator.truth(expr);
        let mut trace = evaluator.take_trace();
        if truth == Ok(true) {
            return Self { truth, needs: Needs { read: trace.read, ..Needs::default() } };
        }
        let mut calls = std::mem::take(&mut trace.counted);
        calls.retain(|action| would_calls_help(view, expr, action));
        let reads_a_map = trace.read.iter().any(|fact| view.state().catalog.is_whole_map(fact));
        let more = if reads_a_map { growing_maps(view, expr) } else { BTreeSet::new() };
        let truth = truth.map_err(|unknown| without_hidden_detail(view, unknown, &trace.read));
        Self { truth, needs: Needs { more, calls, ..trace.into() } }
    }

    pub(crate) fn holds(&self) -> bool {
        self.truth == Ok(true)
    }

    /// Not true, and nothing that is merely missing would make it so.
    pub(crate) fn is_broken(&self) -> bool {
        !self.holds() && self.truth != Err(Unknown::Open) && !self.needs.wants_work() && self.needs.unjudged.is_empty()
    }

    /// The author's description of the condition, or else why it is not true.
    pub(crate) fn complaint(&self, view: View, condition: &Condition) -> String {
        let why = match &self.truth {
            _ if self.needs.wants_work() => format!("it needs {}", text::list(self.needs.names(), 6)),
            Ok(_) => format!("`{}` is false", condition.text),
            Err(unknown) => format!("`{}` is unknown: {}", condition.text, why_unknown(unknown, &self.needs.facts)),
        };
        match &condition.description {
            Some(description) if self.truth == Ok(false) && !self.needs.wants_work() => view.say(description),
            Some(description) => format!("{}; {why}", view.say(description)),
            None => why,
        }
    }
}

fn would_calls_help(view: View, expr: &Expr, action: &Name) -> bool {
    let mut counts = [A_GREAT_MANY].into_iter().chain(1..=MOST_WANTED_CALLS);
    // With a fact missing the test cannot come true, so a count that is still zero is taken as wanted.
    counts.any(|more| view.after_calls(action, more).truth(expr) == Ok(true))
        || (view.called(action) == 0 && needs_a_call(view, expr, action))
}

/// Whether the expression is false for lack of a call, though one call alone would not make it true.
fn needs_a_call(view: View, expr: &Expr, action: &Name) -> bool {
    let Expr::And(left, right) = expr else { return false };
    let is_helped = |side: &Expr| view.truth(side) == Ok(false) && view.after_calls(action, 1).truth(side) == Ok(true);
    [left, right].into_iter().any(|side| is_helped(side) || needs_a_call(view, side, action))
}

/// `count(pages) >= 3` is false without any entries too, so it is unfinished rather than broken.
fn growing_maps(view: View, expr: &Expr) -> BTreeSet<Name> {
    if let Expr::And(left, right) = expr {
        return &growing_maps(view, left) | &growing_maps(view, right);
    }
    let (outcome, trace) = view.eval(expr);
    // What there is goes to its judge before more is asked for.
    let is_ready = |map: &FactRef| !trace.unjudged.is_empty() && view.fact(map) != Some(Map::new().into());
    let maps = trace.read.iter().filter(|fact| view.state().catalog.is_whole_map(fact) && !is_ready(fact));
    let emptied: Supposed = maps.map(|map| (map.clone(), Some(Map::new().into()))).collect();
    if outcome == Ok(Value::Bool(true)) || emptied.is_empty() || view.supposing(&emptied).truth(expr) == Ok(true) {
        return BTreeSet::new();
    }
    emptied.into_keys().map(|map| map.name).collect()
}

/// An error such as a bad index quotes the value that caused it.
pub(crate) fn without_hidden_detail(view: View, unknown: Unknown, read: &BTreeSet<FactRef>) -> Unknown {
    match (unknown, read.iter().find(|fact| view.state().catalog.is_hidden(&fact.name))) {
        (Unknown::Absent(_) | Unknown::Error(_), Some(hidden)) => {
            Unknown::Error(format!("it cannot be worked out from the hidden `{}`", hidden.name))
        }
        (unknown, _) => unknown,
    }
}

pub fn why_unknown(unknown: &Unknown, missed: &BTreeSet<FactRef>) -> String {
    match unknown {
        Unknown::Missing if missed.is_empty() => "it is not known yet".into(),
        Unknown::Missing => format!("it needs {}", text::list(missed, 6)),
        Unknown::Open => "it reads something that this call does not have".into(),
        Unknown::Absent(key) => format!("there is no field or key `{key}`"),
        Unknown::Error(reason) => reason.clone(),
    }
}
