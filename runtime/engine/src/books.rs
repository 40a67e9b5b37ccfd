//! What runs share: books of entries, from which totals and rates are worked out.
//!
//! Entries are only ever added. What did not happen, or was undone, is released by a second entry with the same time
//! and the opposite amounts. A step that has let a call out on a total is stored only if that book has not grown since
//! it was read, so the check and the reservation are one transaction with the intent.

use belay_ir::time::{Duration, Time};
use belay_ir::{Decimal, Ledger, Name, Value, Window};

const DAY: i64 = 86_400;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Book {
    /// It may hold a principal's id.
    pub name: Name,
    /// No total reaches further back than this.
    pub reach: Duration,
    /// If it is one of the two that every principal has.
    pub principal: Option<Name>,
}

impl Book {
    /// What it has in common with the books of the other keys. It holds no principal's id.
    pub fn kind(&self) -> String {
        let mut words = self.name.splitn(3, ' ');
        let (first, ledger) = (words.next().unwrap_or_default(), words.nth(1).unwrap_or_default());
        if matches!(first, "count" | "sum") { format!("{first} {ledger}") } else { first.into() }
    }

    fn of_principal(kind: &str, principal: &Value) -> Self {
        let id = Name::from(principal.get("id").map(Value::to_text).unwrap_or_default());
        Self { name: format!("{kind} {id}").into(), reach: Duration::seconds(92 * DAY), principal: Some(id) }
    }

    pub(crate) fn of_calls(principal: &Value) -> Self {
        Self::of_principal("calls", principal)
    }

    pub(crate) fn of_models(principal: &Value) -> Self {
        Self::of_principal("models", principal)
    }

    pub(crate) fn of_ledger(name: &str, ledger: &Ledger, key: &str) -> Self {
        let kind = if ledger.counts { "count" } else { "sum" };
        Self { name: format!("{kind} {key} {name}").into(), reach: Ledger::LONGEST, principal: None }
    }

    pub(crate) fn of_requests(service: &str, per: Duration) -> Self {
        Self { name: format!("requests {service}").into(), reach: per, principal: None }
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub book: Book,
    pub at: Time,
    pub action: Name,
    pub amounts: Vec<(Name, Decimal)>,
    pub flight: Option<Flight>,
}

impl Entry {
    /// The amount by which a call itself is counted. The others are named by its arguments.
    pub(crate) const CALL: &str = "#";
    pub(crate) const POSTED: &str = "posted";
    pub(crate) const TOKENS: &str = "tokens";
    pub(crate) const COST: &str = "cost";
}

/// A write whose reply is awaited, and which may yet be released. It is named by its run and its call.
#[derive(Clone, Debug)]
pub enum Flight {
    Began { call: String, until: Time },
    Ended { call: String },
}

/// One amount of the entries in a book.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sum {
    pub book: Book,
    /// `None` is every action.
    pub action: Option<Name>,
    pub amount: Name,
    /// `None` is the whole of one run.
    pub window: Option<Window>,
}

impl Sum {
    /// What an entry adds to it, if that is in the window.
    pub fn share(&self, action: &str, amounts: &[(Name, Decimal)]) -> Decimal {
        let own = amounts.iter().filter(|_| self.action.as_deref().is_none_or(|own| own == action));
        own.filter(|(name, _)| *name == self.amount).map(|(_, amount)| *amount).next().unwrap_or_default()
    }
}

/// How many entries a book had when it was read.
#[derive(Clone, Debug, PartialEq)]
pub struct Fence {
    pub book: Book,
    pub entries: usize,
}

/// The entries that are stored. Each method gives `None` if it cannot tell now.
pub trait Books: Sync {
    /// Of the entries from this time on.
    fn total(&self, sum: &Sum, from: Time) -> Option<(Decimal, Fence)>;

    /// The part of that total whose writes are still in flight, if the book is as it was.
    fn in_flight(&self, sum: &Sum, from: Time, read: &Fence) -> Option<Decimal>;

    /// The time of the entry that is this far from the end, if there is one. The last is the first from the end.
    fn latest(&self, book: &Book, from_the_end: usize) -> Option<(Option<Time>, Fence)>;
}
