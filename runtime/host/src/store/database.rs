//! What the store needs of a database. The SQL is the same for each, with `$1` for a parameter.

use std::sync::Arc;
use std::time::Duration;

use belay_ir::time::Time;

use super::StoreError;

/// The version of the schema that this release writes.
pub(super) const VERSION: i64 = 3;
/// The first makes the oldest schema that was released, and each later one gives the next. A released one is never edited.
const MIGRATIONS: [&str; 2] = [include_str!("migrations/2.sql"), include_str!("migrations/3.sql")];
const OLDEST_VERSION: i64 = 2;

/// How often a process shows that it is alive, for as long as it holds locks.
pub(super) const HEARTBEAT: Duration = Duration::from_secs(1);
/// A process that has been silent for this long has hung, and loses its locks.
pub(super) const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) trait Database: Send + Sync {
    /// All of them or none, and durably.
    fn commit(&self, statements: Arc<[Statement]>) -> Result<(), StoreError>;

    fn query(&self, statement: Statement) -> Result<Vec<Row>, StoreError>;

    /// A lock that ends when it is dropped, or the process dies or hangs. `None` if another process has it.
    fn lock(&self, run: &str) -> Result<Option<Lock>, StoreError>;

    /// Whether a live process has the run's lock.
    fn is_locked(&self, run: &str) -> Result<bool, StoreError>;

    /// Whether the database has just lost every lock, so that a free one may be about to go back to its holder.
    fn is_recovering(&self) -> bool {
        false
    }

    /// Tells other processes that a run has this many events, if the database has a way to.
    fn announcement(&self, _run: &str, _events: usize) -> Option<Statement> {
        None
    }
}

pub(super) type Lock = Box<dyn Send + Sync>;

pub(super) struct Statement(pub(super) &'static str, pub(super) Vec<Cell>);

#[derive(Clone, Debug)]
pub(super) enum Cell {
    Int(i64),
    Text(Option<String>),
    Bytes(Vec<u8>),
}

pub(super) struct Row(pub(super) Vec<Cell>);

/// The words for what SQLite and PostgreSQL spell differently.
pub(super) struct Dialect {
    pub(super) serial: &'static str,
    pub(super) clustered: &'static str,
    pub(super) bytes: &'static str,
}

/// The SQL that brings a store of this version up to date. Version 0 is an empty database.
pub(super) fn migration(version: i64, dialect: &Dialect) -> Result<Option<String>, StoreError> {
    let done = match version {
        0 => 0,
        VERSION => return Ok(None),
        OLDEST_VERSION..VERSION => (version - OLDEST_VERSION + 1) as usize,
        ..OLDEST_VERSION => return Err(StoreError::Unreleased(version)),
        _ => return Err(StoreError::Newer(version)),
    };
    let sql = MIGRATIONS[done..]
        .concat()
        .replace("{serial}", dialect.serial)
        .replace("{clustered}", dialect.clustered)
        .replace("{bytes}", dialect.bytes);
    Ok(Some(sql))
}

impl Row {
    pub(super) fn optional(&self, column: usize) -> Option<&str> {
        if let Some(Cell::Text(text)) = self.0.get(column) { text.as_deref() } else { None }
    }

    pub(super) fn text(&self, column: usize) -> &str {
        self.optional(column).unwrap_or_default()
    }

    pub(super) fn int(&self, column: usize) -> i64 {
        if let Some(Cell::Int(number)) = self.0.get(column) { *number } else { 0 }
    }

    pub(super) fn count(&self, column: usize) -> usize {
        self.int(column).try_into().unwrap_or(0)
    }

    pub(super) fn time(&self, column: usize) -> Time {
        Time(i128::from(self.int(column)) * 1_000_000)
    }

    pub(super) fn into_bytes(self, column: usize) -> Option<Vec<u8>> {
        if let Some(Cell::Bytes(bytes)) = self.0.into_iter().nth(column) { Some(bytes) } else { None }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(Some(text.into()))
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(Some(text))
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Int(count.try_into().unwrap_or(i64::MAX))
    }
}

/// Times are kept in milliseconds.
impl From<Time> for Cell {
    fn from(time: Time) -> Self {
        Self::Int((time.0 / 1_000_000).try_into().unwrap_or(i64::MAX))
    }
}
