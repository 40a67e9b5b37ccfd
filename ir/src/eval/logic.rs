//! Three-valued logic, and which misses still matter once a result is settled.

use super::{Evaluator, FactRef, Unknown, as_bool, graver};
use crate::{Expr, Name, Value};

/// A running `and` or `or`.
struct Connective {
    /// The operand value that decides the whole: true for `or`, false for `and`.
    decider: bool,
    /// The length of the miss list when the connective began.
    misses: usize,
    /// An operand decided it, and no fact that is still to come could change that operand.
    settled: bool,
    decided: bool,
    unknown: Option<Unknown>,
}

impl Connective {
    fn result(self) -> Result<bool, Unknown> {
        match self.unknown {
            Some(unknown) if !self.decided => Err(unknown),
            _ => Ok(self.decider == self.decided),
        }
    }
}

impl Evaluator<'_> {
    pub(super) fn not(&mut self, inner: &Expr) -> Result<bool, Unknown> {
        let misses = self.missed.len();
        self.negated = !self.negated;
        let truth = self.truth(inner);
        self.negated = !self.negated;
        if truth == Ok(false) {
            // `not known(x)` holds, so nobody is waiting for x.
            self.missed.truncate(misses);
        }
        truth.map(|holds| !holds)
    }

    pub(super) fn connect(&mut self, decider: bool, operands: [&Expr; 2]) -> Result<bool, Unknown> {
        let mut connective = self.begin(decider);
        for operand in operands {
            self.feed(&mut connective, &mut |this| this.truth(operand));
        }
        connective.result()
    }

    /// `all` and `any`: an unknown item matters only if no other item decides.
    pub(super) fn quantify(&mut self, decider: bool, items: &Expr) -> Result<bool, Unknown> {
        let mut connective = self.begin(decider);
        match items {
            Expr::List(items) => items.iter().for_each(|item| self.feed(&mut connective, &mut |this| this.truth(item))),
            Expr::Comprehension(item, clauses) => self.each(clauses, &mut |this, bound| {
                this.feed(&mut connective, &mut |this| bound.clone().and_then(|()| this.truth(item)));
            }),
            other => match self.value(other)? {
                Value::List(items) => {
                    items.iter().for_each(|item| self.feed(&mut connective, &mut |_| as_bool(Ok(item.clone()))))
                }
                other => return Err(Unknown::Error(format!("`all` and `any` need a list, not {}", other.kind()))),
            },
        }
        if connective.settled {
            self.missed.truncate(connective.misses);
        }
        connective.result()
    }

    fn begin(&self, decider: bool) -> Connective {
        Connective { decider, misses: self.missed.len(), settled: false, decided: false, unknown: None }
    }

    fn feed(&mut self, connective: &mut Connective, operand: &mut dyn FnMut(&mut Self) -> Result<bool, Unknown>) {
        if connective.settled {
            return;
        }
        let misses = self.missed.len();
        match operand(self) {
            Ok(value) if value == connective.decider => {
                connective.decided = true;
                // A false `known` is only false for now, so the other operands still add to the gap.
                connective.settled = value || self.missed.len() == misses;
                if connective.settled {
                    self.missed.truncate(connective.misses);
                }
            }
            Ok(_) => {}
            Err(second) => {
                // Where one operand is enough, an open argument may still make the whole hold.
                let one_is_enough = connective.decider != self.negated;
                connective.unknown = Some(match connective.unknown.take() {
                    Some(first) if one_is_enough && (first == Unknown::Open || second == Unknown::Open) => {
                        Unknown::Open
                    }
                    Some(first) => graver(first, second),
                    None => second,
                });
            }
        }
    }

    pub(super) fn known(&mut self, inner: &Expr) -> Result<bool, Unknown> {
        let reads = self.read.len();
        let outcome = self.value(inner);
        // That a fact exists is no evidence for anything, so its value was not "read".
        self.read.truncate(reads);
        match outcome {
            Err(Unknown::Open) => Err(Unknown::Open),
            other => Ok(other.is_ok()),
        }
    }

    pub(super) fn verified(&mut self, name: &Name, key: Option<&Expr>) -> Result<bool, Unknown> {
        let key = match key.map(|key| self.key(key)).transpose() {
            Ok(key) => key,
            Err(Unknown::Open) => return Err(Unknown::Open),
            Err(_) => return Ok(false),
        };
        let fact = FactRef { name: name.clone(), key };
        let verified = self.scope.is_verified(&fact);
        if !verified {
            self.missed.push(fact);
        }
        Ok(verified)
    }
}
