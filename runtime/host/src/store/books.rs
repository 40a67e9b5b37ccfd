//! The books that runs share, and the totals in them.
//!
//! A total is kept in the cache as of some entry and some start of its window. Reading it takes in only the entries
//! that have come or lapsed since, so its cost does not grow with the book.

use std::collections::BTreeMap;

use belay_engine::Run;
use belay_engine::books::{Book, Books, Entry, Fence, Flight, Sum};
use belay_ir::time::Time;
use belay_ir::{Decimal, Name, digest};
use serde::{Deserialize, Serialize};

use super::database::{Cell, Row, Statement};
use super::{Key, Kind, Store, StoreError};
use crate::drive::now;

/// A total that took more entries than this to bring up to date is kept.
const WORTH_KEEPING: usize = 16;
/// How often entering the runs of an older store is tried, if other processes are in the way.
const ENTERING_TRIES: usize = 8;

#[derive(Serialize, Deserialize)]
struct Kept {
    total: String,
    /// In milliseconds.
    from: i64,
    entries: usize,
}

pub(super) fn hash_of(book: &Book) -> String {
    digest(&*book.name)[..32].into()
}

fn id(book: &Book) -> Cell {
    hash_of(book).into()
}

fn milliseconds(time: Time) -> i64 {
    (time.0 / 1_000_000).try_into().unwrap_or(i64::MAX)
}

/// They fail with a conflict if a book is no longer as a fence has it.
pub(super) fn statements(run: &str, entries: &[Entry], fences: &[Fence]) -> Result<Vec<Statement>, StoreError> {
    // In one order for everyone, so that no two transactions wait for each other.
    let mut books = BTreeMap::<&Name, (&Book, Vec<&Entry>)>::new();
    books.extend(fences.iter().map(|fence| (&fence.book.name, (&fence.book, Vec::new()))));
    for entry in entries {
        books.entry(&entry.book.name).or_insert((&entry.book, Vec::new())).1.push(entry);
    }
    let mut all = Vec::new();
    for (book, entries) in books.into_values() {
        let is_new = |entry: &&Entry| !matches!(entry.flight, Some(Flight::Ended { .. }));
        let (count, mut later) = (entries.iter().copied().filter(is_new).count(), 0..);
        let read = fences.iter().filter(|fence| fence.book.name == book.name).map(|fence| fence.entries).min();
        if count > 0 || read.is_some() {
            let sql = "INSERT INTO belay_books VALUES ($1, $2, $3, $4, $5) ON CONFLICT (book) DO UPDATE \
                       SET entries = belay_books.entries + excluded.entries, expires = CASE \
                       WHEN excluded.expires > belay_books.expires THEN excluded.expires ELSE belay_books.expires END, \
                       run = CASE WHEN excluded.entries > 0 THEN excluded.run ELSE belay_books.run END";
            let expires = now().after(book.reach);
            all.push(Statement(sql, vec![id(book), count.into(), expires.into(), book.kind().into(), run.into()]));
        }
        if let Some(read) = read {
            // The row is locked now, and adding it a second time breaks its key.
            let sql = "INSERT INTO belay_books SELECT * FROM belay_books WHERE book = $1 AND entries <> $2";
            all.push(Statement(sql, vec![id(book), (read + count).into()]));
        }
        for entry in entries {
            all.push(match &entry.flight {
                Some(Flight::Ended { call }) => {
                    let sql = "UPDATE belay_entries SET in_flight = 0, call = NULL \
                               WHERE book = $1 AND in_flight > 0 AND call = $2";
                    Statement(sql, vec![id(book), call.as_str().into()])
                }
                _ => adding(entry, count - 1 - later.next().unwrap_or(0))?,
            });
        }
    }
    Ok(all)
}

/// `after` is how many of the book's new entries come after it.
fn adding(entry: &Entry, after: usize) -> Result<Statement, StoreError> {
    let (call, until) = match &entry.flight {
        Some(Flight::Began { call, until }) => (Some(call.clone()), *until),
        _ => (None, Time(0)),
    };
    let amounts: BTreeMap<&Name, String> =
        entry.amounts.iter().map(|(name, amount)| (name, amount.to_string())).collect();
    let sql =
        "INSERT INTO belay_entries SELECT book, entries - $2, $3, $4, $5, $6, $7 FROM belay_books WHERE book = $1";
    let mut cells = vec![id(&entry.book), after.into(), entry.at.into()];
    cells.extend([serde_json::to_string(&(&entry.action, amounts))?.into(), Cell::Text(call), until.into()]);
    cells.push(entry.at.after(entry.book.reach).into());
    Ok(Statement(sql, cells))
}

/// Each row is an entry's amounts, number and time.
pub(super) fn add_up<'r>(sum: &Sum, mut rows: impl Iterator<Item = &'r Row>) -> Option<Decimal> {
    rows.try_fold(Decimal::ZERO, |total, row| {
        let (action, amounts): (String, BTreeMap<Name, String>) = serde_json::from_str(row.text(0)).ok()?;
        let amounts = amounts.into_iter().map(|(name, amount)| Some((name, amount.parse().ok()?)));
        total.checked_add(sum.share(&action, &amounts.collect::<Option<Vec<_>>>()?))
    })
}

impl Store {
    /// With the time until which the book is kept.
    fn head_of(&self, book: &Book) -> Option<(Fence, Time)> {
        let rows = self.try_query("SELECT entries, expires FROM belay_books WHERE book = $1", vec![id(book)]).ok()?;
        let (entries, expires) = rows.first().map(|row| (row.count(0), row.time(1))).unwrap_or_default();
        Some((Fence { book: book.clone(), entries }, expires))
    }

    pub(super) fn has_moved(&self, fence: &Fence) -> bool {
        self.head_of(&fence.book).is_none_or(|(now, _)| now != *fence)
    }

    fn between(&self, book: &Book, from: i64, until: i64) -> Option<Vec<Row>> {
        let sql = "SELECT amounts, seq, at FROM belay_entries WHERE book = $1 AND at >= $2 AND at < $3";
        if from == until {
            Some(Vec::new())
        } else {
            self.try_query(sql, vec![id(book), Cell::Int(from), Cell::Int(until)]).ok()
        }
    }

    /// The total as of the first `entries`, with the number of rows that it took.
    fn bring_up_to_date(&self, sum: &Sum, kept: Option<Kept>, from: i64, entries: usize) -> Option<(Decimal, usize)> {
        let Some(kept) = kept else {
            let all = self.between(&sum.book, from, i64::MAX)?;
            return Some((add_up(sum, all.iter().filter(|row| row.count(1) <= entries))?, all.len()));
        };
        // Another replica's clock may be ahead, so the window may have to grow.
        let moved = self.between(&sum.book, from.min(kept.from), from.max(kept.from))?;
        let lapsed = add_up(sum, moved.iter().filter(|row| row.count(1) <= kept.entries))?;
        let sql = "SELECT amounts, seq, at FROM belay_entries WHERE book = $1 AND seq > $2 AND seq <= $3";
        let new = self.try_query(sql, vec![id(&sum.book), kept.entries.into(), entries.into()]).ok()?;
        let change = add_up(sum, new.iter().filter(|row| row.int(2) >= from))?;
        let change = change.checked_sub(if from > kept.from { lapsed } else { -lapsed })?;
        Some((kept.total.parse::<Decimal>().ok()?.checked_add(change)?, moved.len() + new.len()))
    }

    /// Enters in this book, and in the principal's other one, what their runs did before there were books.
    fn enter_older_runs(&self, book: &Book, principal: &str) -> Option<()> {
        let list = || {
            let sql = "SELECT run, events FROM belay_unentered WHERE owner = $1 LIMIT 100";
            self.try_query(sql, vec![digest(principal).into()]).ok()
        };
        let mut conflicts = 0;
        while conflicts < ENTERING_TRIES {
            if list()?.is_empty() {
                return Some(());
            }
            // Whoever enters a run adds to this book, so of two who list the same runs only one succeeds.
            let (fence, _) = self.head_of(book)?;
            let mark =
                Entry { book: book.clone(), at: now(), action: Name::default(), amounts: Vec::new(), flight: None };
            let (mut entries, mut removals) = (vec![mark], Vec::new());
            let rows = list()?;
            for row in &rows {
                if let Some(stored) = self.read_run(row.text(0)).ok()? {
                    let run = Run::fold(stored.catalog.clone(), stored.records.get(..row.count(1))?).ok()?;
                    entries.extend(run.entries().into_iter().filter(|entry| entry.book.principal.is_some()));
                }
                removals.push(Statement("DELETE FROM belay_unentered WHERE run = $1", vec![row.text(0).into()]));
            }
            removals.extend(statements(rows.first().map_or("", |row| row.text(0)), &entries, &[fence]).ok()?);
            conflicts += usize::from(self.commit(removals).is_err());
        }
        None
    }
}

impl Books for Store {
    fn total(&self, sum: &Sum, from: Time) -> Option<(Decimal, Fence)> {
        if let Some(principal) = &sum.book.principal {
            self.enter_older_runs(&sum.book, principal)?;
        }
        let key = Key::new(Kind::Total, &(&sum.book.name, &sum.action, &sum.amount, &sum.window));
        // It is read first, so that it is never of more entries than the head has.
        let kept = self.cached::<Kept>(&key).map(|(kept, _)| kept);
        let (fence, expires) = self.head_of(&sum.book)?;
        let kept = kept.filter(|kept| kept.entries <= fence.entries);
        let (total, rows) = self.bring_up_to_date(sum, kept, milliseconds(from), fence.entries)?;
        if rows > WORTH_KEEPING {
            // It must not outlast an entry that it will have to take out again.
            let lifetime = from.after(sum.book.reach).min(expires).since(now());
            self.keep(
                &key,
                &Kept { total: total.to_string(), from: milliseconds(from), entries: fence.entries },
                lifetime,
            );
        }
        Some((total, fence))
    }

    fn in_flight(&self, sum: &Sum, from: Time, read: &Fence) -> Option<Decimal> {
        let sql = "SELECT amounts, seq, at FROM belay_entries WHERE book = $1 AND in_flight > 0 AND in_flight > $2";
        let rows = self.try_query(sql, vec![id(&sum.book), now().into()]).ok()?;
        add_up(sum, rows.iter().filter(|row| row.int(2) >= milliseconds(from))).filter(|_| !self.has_moved(read))
    }

    fn latest(&self, book: &Book, from_the_end: usize) -> Option<(Option<Time>, Fence)> {
        let (fence, _) = self.head_of(book)?;
        let seq = (fence.entries + 1).saturating_sub(from_the_end);
        let rows =
            self.try_query("SELECT at FROM belay_entries WHERE book = $1 AND seq = $2", vec![id(book), seq.into()]);
        // It was cut to the millisecond, and a rate is never to be exceeded.
        Some((rows.ok()?.first().map(|row| Time(row.time(0).0 + 1_000_000)), fence))
    }
}
