//! Every key's total under one limit, for an operator to look at.

use std::collections::BTreeMap;

use belay_engine::Limit;
use belay_ir::Decimal;

use super::Store;
use super::books::{add_up, hash_of};
use super::database::Row;
use crate::Error;
use crate::drive::now;

pub struct Balance {
    /// `None` if the run that last added to it is gone, since the books keep only a hash.
    pub key: Option<String>,
    pub total: Decimal,
}

impl Store {
    /// The largest totals that are not zero, and how many such totals there are.
    #[doc(hidden)]
    pub fn balances(&self, limit: &Limit, most: usize) -> Result<(Vec<Balance>, usize), Error> {
        let unreadable = || Error::Store(format!("the total `{}` cannot be worked out", limit.name));
        let from = limit.window.start(now(), limit.sum.book.reach).ok_or_else(unreadable)?;
        let sql = "SELECT amounts, belay_books.book, run FROM belay_books \
                   JOIN belay_entries ON belay_entries.book = belay_books.book WHERE kind = $1 AND at >= $2";
        let rows = self.query(sql, vec![limit.sum.book.kind().into(), from.into()])?;
        let mut books = BTreeMap::<(&str, &str), Vec<&Row>>::new();
        for row in &rows {
            books.entry((row.text(1), row.text(2))).or_default().push(row);
        }
        let mut totals = Vec::new();
        for (book, entries) in books {
            totals.push((add_up(&limit.sum, entries.into_iter()).ok_or_else(unreadable)?, book));
        }
        totals.retain(|(total, _)| !total.is_zero());
        totals.sort_by_key(|(total, _)| std::cmp::Reverse(*total));
        let largest =
            totals.iter().take(most).map(|(total, (book, run))| Balance { key: self.key_of(book, run), total: *total });
        Ok((largest.collect(), totals.len()))
    }

    fn key_of(&self, book: &str, run: &str) -> Option<String> {
        let keys = self.read_run(run).ok()??.fold().ok()?.keys_of_books();
        keys.into_iter().find(|(known, _)| hash_of(known) == book).map(|(_, key)| key)
    }
}
