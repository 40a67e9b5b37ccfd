//! A run's own entries in the books, and the totals that one decision reads.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use belay_ir::time::Time;
use belay_ir::{Decimal, Expr, Ledger, Name, Value};

use crate::books::{Book, Books, Entry, Fence, Sum};
use crate::state::calls::Booked;
use crate::state::paths::plain;

/// A run shares them with its sub-agents.
#[derive(Clone, Default)]
pub(crate) struct OwnBooks(Arc<Mutex<Kept>>);

#[derive(Default)]
pub(crate) struct Kept {
    pub(crate) entries: Vec<Entry>,
    /// The calls that have succeeded since `succeeded` was last asked.
    pub(crate) successes: Vec<(Name, Value)>,
    /// Each action alone, and with each of its arguments.
    succeeded: HashSet<(Name, Option<(Name, Value)>)>,
    /// Each with the start of its window, and the number of entries that it has been through.
    sums: HashMap<Sum, (Time, usize, Decimal)>,
}

impl OwnBooks {
    pub(crate) fn open(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn add_up(entries: &[Entry], sum: &Sum, from: Time) -> Decimal {
    let counted = entries.iter().filter(|entry| entry.at >= from && entry.book == sum.book);
    counted.fold(Decimal::ZERO, |total, entry| total.saturating_add(sum.share(&entry.action, &entry.amounts)))
}

impl Kept {
    fn added(&self, sum: &Sum, from: Time, positions: Range<usize>) -> Decimal {
        add_up(&self.entries[positions], sum, from)
    }

    fn total(&mut self, sum: &Sum, from: Time) -> Decimal {
        let (_, read, so_far) = self.sums.get(sum).filter(|kept| kept.0 == from).copied().unwrap_or_default();
        let total = so_far.saturating_add(self.added(sum, from, read..self.entries.len()));
        self.sums.insert(sum.clone(), (from, self.entries.len(), total));
        total
    }

    pub(crate) fn has_succeeded(&mut self, action: &Name, with: Option<(Name, Value)>) -> bool {
        for (action, args) in self.successes.drain(..) {
            let each = args.as_map().into_iter().flatten().map(|(name, value)| Some((name.clone(), value.clone())));
            self.succeeded.extend(each.chain([None]).map(|argument| (action.clone(), argument)));
        }
        self.succeeded.contains(&(action.clone(), with))
    }
}

/// Where a run's entries are: the first `stored` of them are in `books`, if there are any.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shelf<'a> {
    pub(crate) books: Option<&'a dyn Books>,
    pub(crate) stored: usize,
    /// Those of other runs, where there are no books.
    pub(crate) earlier: &'a [Entry],
}

#[derive(Clone, Default, PartialEq)]
pub(crate) enum AsOf {
    #[default]
    Now,
    /// As they would be if every write that other runs have in flight were released.
    Hoped,
    /// As an earlier decision read them. What it did not read was nothing to it.
    Then(BTreeMap<Name, Value>),
}

/// The totals of one decision.
pub(crate) struct Totals<'a> {
    pub(crate) shelf: Shelf<'a>,
    pub(crate) own: OwnBooks,
    pub(crate) now: Time,
    pub(crate) as_of: AsOf,
    /// The entries of the call in question, which is not counted against itself.
    pub(crate) booked: Booked,
    pub(crate) read: RefCell<BTreeMap<Name, Value>>,
    pub(crate) fences: RefCell<Vec<Fence>>,
    /// Some total could not be had.
    pub(crate) has_failed: Cell<bool>,
}

impl Totals<'_> {
    /// `name` is what it is recorded as.
    pub(crate) fn get(&self, name: &str, sum: &Sum) -> Option<Value> {
        if let AsOf::Then(read) = &self.as_of {
            return Some(read.get(name).cloned().unwrap_or_else(|| 0.into()));
        }
        let known = self.read.borrow().get(name).cloned();
        let total = known.or_else(|| self.work_out(sum).map(Value::Number));
        self.has_failed.set(self.has_failed.get() || total.is_none());
        self.read.borrow_mut().insert(name.into(), total.clone()?);
        total
    }

    pub(crate) fn of_ledger(&self, name: &Name, ledger: &Ledger, key: &Value) -> Option<Value> {
        let book = Book::of_ledger(name, ledger, &key_of(ledger, key));
        self.get(name, &Sum { book, action: None, amount: Entry::POSTED.into(), window: Some(ledger.window.clone()) })
    }

    fn work_out(&self, sum: &Sum) -> Option<Decimal> {
        let from =
            sum.window.as_ref().map_or(Some(Time(i128::MIN)), |window| window.start(self.now, sum.book.reach))?;
        let mut own = self.own.open();
        let total = match self.shelf.books.filter(|_| sum.window.is_some()) {
            None if sum.window.is_none() => own.total(sum, from),
            None => own.total(sum, from).checked_add(add_up(self.shelf.earlier, sum, from))?,
            Some(books) => {
                let (stored, fence) = books.total(sum, from)?;
                let unsure =
                    if self.as_of == AsOf::Hoped { books.in_flight(sum, from, &fence)? } else { Decimal::ZERO };
                self.fences.borrow_mut().push(fence);
                stored.checked_sub(unsure)?.checked_add(own.added(sum, from, self.shelf.stored..own.entries.len()))?
            }
        };
        let itself = match self.booked.counted {
            Some(at) if &*sum.amount == Entry::CALL => at..at + 1,
            _ => self.booked.standing.clone(),
        };
        total.checked_sub(own.added(sum, from, itself))
    }

    /// When the request was made that is this far from the end. The outer `None` is not knowing.
    pub(crate) fn latest(&self, book: &Book, from_the_end: usize) -> Option<Option<Time>> {
        let own = self.own.open();
        let unstored = own.entries[self.shelf.stored..].iter().rev().filter(|entry| entry.book.name == book.name);
        let times = Vec::from_iter(unstored.map(|entry| entry.at).take(from_the_end));
        let Some(books) = self.shelf.books else { return Some(times.get(from_the_end - 1).copied()) };
        let (stored, fence) = books.latest(book, (from_the_end - times.len()).max(1))?;
        self.fences.borrow_mut().push(fence);
        Some(times.get(from_the_end - 1).copied().or(stored))
    }
}

/// A model cannot open a new total by spelling an argument in another case, or with other spaces.
pub(crate) fn key_of(ledger: &Ledger, key: &Value) -> Name {
    let is_chosen = ledger.key.contains(|part| matches!(part, Expr::Arg(_)));
    belay_ir::digest(if is_chosen { plain(key) } else { key.clone() }.to_text())[..32].into()
}
