//! What the store needs of a database. The SQL is the same for each, with `$1` for a parameter.

/// Each takes the schema from one version to the next. A released one is never edited.
pub(super) const MIGRATIONS: [&str; 2] = [include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];

pub(super) trait Database: Send + Sync {
    /// All of them or none, and durably.
    fn commit(&self, statements: Vec<Statement>) -> Result<(), StoreError>;

    fn query(&self, statement: Statement) -> Result<Vec<Row>, StoreError>;

    /// A lock that ends when it is dropped or the process dies. `None` if another process has it.
    fn lock(&self, run: &str) -> Result<Option<Lock>, StoreError>;

    /// Tells other processes that a run has this many events, if the database has a way to.
    fn announcement(&self, run: &str, events: usize) -> Option<Statement>;
}

pub(super) type Lock = Box<dyn Send + Sync>;

pub(super) struct Statement(pub(super) &'static str, pub(super) Vec<Cell>);

#[derive(Clone, Debug)]
pub(super) enum Cell {
    Int(i64),
    Text(Option<String>),
}

pub(super) struct Row(pub(super) Vec<Cell>);

pub(crate) enum StoreError {
    /// A unique key is taken.
    Conflict,
    /// It may pass. A commit may have happened all the same.
    Unreachable(String),
    Other(String),
}

/// The migrations that a store of this version lacks.
pub(super) fn pending(version: i64) -> Result<&'static [&'static str], StoreError> {
    usize::try_from(version).ok().and_then(|done| MIGRATIONS.get(done..)).ok_or_else(|| {
        let newest = MIGRATIONS.len();
        StoreError::Other(format!("it is of version {version}, and this release reads up to {newest}; upgrade Belay"))
    })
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

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Other(format!("it holds a record that cannot be read ({error})"))
    }
}
