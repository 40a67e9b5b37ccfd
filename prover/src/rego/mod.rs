//! Rego on symbolic values, from the form that the gate itself evaluates.
//!
//! A rule is encoded as OPA evaluates it. The gate stops more than that: a rule that lacks something, and any error.
//! Both are bounded. What the gate is sure to stop is for proofs, and what it may stop is for comparing policies.

mod body;
mod builtins;
mod constants;
mod documents;
pub(crate) mod fingerprint;
pub(crate) mod input;
mod reads;
mod verdict;

use std::collections::BTreeMap;

use belay_policy::analysis::{Constant, NodeId, Rules};
use input::Input;
pub(crate) use verdict::{Demand, Rule, rules_at};

use crate::smt::Term;
use crate::value::{Atom, Dialect, Lack, Need, Place, Sym};

/// One decision of one set of rules.
struct Evaluator<'a> {
    rules: Rules<'a>,
    input: &'a Input<'a>,
    /// `input.action`.
    action: Constant,
    /// For whatever is not modelled in this decision.
    place: Place,
    documents: BTreeMap<NodeId, (Sym, Unsure)>,
    unsure: Unsure,
    depth: usize,
}

/// Where the gate may stop a call that OPA would let through.
#[derive(Clone, Copy)]
struct Unsure {
    /// Something was absent, and may be doubted.
    missed: Term,
    errs: Term,
}

impl Unsure {
    const NOWHERE: Self = Self { missed: Term::FALSE, errs: Term::FALSE };
}

impl Evaluator<'_> {
    /// Keeps what the work is unsure of apart.
    fn watching<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Unsure) {
        let outer = std::mem::replace(&mut self.unsure, Unsure::NOWHERE);
        let result = work(self);
        (result, std::mem::replace(&mut self.unsure, outer))
    }

    fn may_miss(&mut self, when: Term) {
        self.unsure.missed = self.unsure.missed | when;
    }

    fn may_err(&mut self, when: Term) {
        self.unsure.errs = self.unsure.errs | when;
    }

    /// Any value or none, for something that is not modelled and may have missed or failed on the way.
    fn anything(&mut self, place: Place) -> Sym {
        self.may_miss(place.flag("misses"));
        self.may_err(place.flag("errs"));
        Sym::pick(place.flag("undefined"), undefined(), Atom::Any(place, Dialect::Rego).into())
    }

    /// For something that reads the input as well as its arguments.
    fn place_of(&self, what: &str, args: &[Sym]) -> Place {
        Place::of(what, &[args, &[Atom::Any(self.place.clone(), Dialect::Rego).into()]].concat())
    }
}

fn undefined() -> Sym {
    Lack::Undefined(Need::Never).into()
}

/// That it is lacking, and that the gate needs it at least this much.
fn is_needed(value: &Sym, least: Need) -> Term {
    value.lacks(|lack| matches!(lack, Lack::Undefined(need) if need >= least))
}

/// That it is there and not `false`.
fn is_truthy(value: &Sym) -> Term {
    value.is_there() & !value.is(false)
}

/// The result of an operation that is undefined if any operand is. It is needed as much as the least needed of those.
fn strictly(operands: &[Sym], operation: impl FnOnce(&[Sym]) -> Sym) -> Sym {
    let lacking = [Need::Never, Need::AgainstArguments, Need::AsLimit, Need::Always].map(|need| {
        let is_so = |lack| matches!(lack, Lack::Undefined(other) if other.min(Need::Always) == need);
        (Term::any(operands.iter().map(|operand| operand.lacks(is_so))), Lack::Undefined(need).into())
    });
    if operands.iter().any(|operand| operand.is_there() == Term::FALSE) {
        return Sym::first(lacking, undefined());
    }
    Sym::first(lacking, operation(&Vec::from_iter(operands.iter().map(Sym::there))))
}
