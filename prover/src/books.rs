//! The totals of ledgers, as a function from a key to a number.

use std::collections::BTreeMap;

use belay_ir::{Expr, Ledger, Name};

use crate::smt::{Sort, Term};
use crate::value::{Atom, Place, Sym};

#[derive(Clone)]
pub(crate) struct Books<'a> {
    ledgers: &'a BTreeMap<Name, Ledger>,
    /// What has happened since every total was zero.
    changes: Vec<Change>,
}

#[derive(Clone)]
enum Change {
    Any(Place),
    /// Entries leave their window, or are released.
    Shrink(Place),
    Add {
        ledger: Name,
        key: Term,
        amount: Term,
    },
    Clear {
        ledger: Name,
        when: Term,
    },
}

impl<'a> Books<'a> {
    pub(crate) fn empty(ledgers: &'a BTreeMap<Name, Ledger>) -> Self {
        Self { ledgers, changes: Vec::new() }
    }

    pub(crate) fn any(ledgers: &'a BTreeMap<Name, Ledger>) -> Self {
        Self { ledgers, changes: vec![Change::Any(Place::fresh())] }
    }

    pub(crate) fn shrink(&mut self) {
        self.changes.push(Change::Shrink(Place::fresh()));
    }

    pub(crate) fn add(&mut self, ledger: &Name, key: &Sym, amount: Term) {
        self.changes.push(Change::Add { ledger: ledger.clone(), key: self.key(ledger, key), amount });
    }

    pub(crate) fn clear(&mut self, ledger: &Name, when: Term) {
        self.changes.push(Change::Clear { ledger: ledger.clone(), when });
    }

    pub(crate) fn total(&self, name: &Name, key: &Sym) -> Term {
        let (key, zero) = (self.key(name, key), Term::number(0));
        let any = |place: &Place| match self.ledgers.get(name).is_some_and(|ledger| ledger.counts) {
            true => place.part(name).at(key).count(""),
            false => place.part(name).at(key).leaf("", Sort::Real).at_least(zero),
        };
        self.changes.iter().fold(zero, |total, change| match change {
            Change::Any(place) => any(place),
            Change::Shrink(place) => any(place).below(total).pick(any(place), total),
            Change::Add { ledger, key: own, amount } if ledger == name => {
                total.plus(own.equals(key).pick(*amount, zero))
            }
            Change::Clear { ledger, when } if ledger == name => when.pick(zero, total),
            _ => total,
        })
    }

    /// A key that a model chooses is read without its case and spacing, so two such keys may share a total.
    fn key(&self, ledger: &Name, key: &Sym) -> Term {
        let text = key.map(|atom| Atom::Text(atom.as_text()).into()).as_text().unwrap_or_else(|| Term::text(""));
        if !self.ledgers.get(ledger).is_some_and(|ledger| ledger.key.contains(|part| matches!(part, Expr::Arg(_)))) {
            return text;
        }
        let plain = Place::of("plain", std::slice::from_ref(key)).leaf("", Sort::Text);
        plain.hinted(plain.equals(text))
    }
}
