//! The event log and what is kept beside it, in SQLite or PostgreSQL.

mod attachments;
mod balances;
mod books;
mod cache;
mod changes;
mod database;
mod error;
mod lease;
mod list;
mod lock_files;
mod memory;
mod notices;
mod outage;
mod postgres;
mod prune;
mod revisions;
mod search;
mod session;
mod sqlite;
mod stored;
mod tls;
mod volatile;
mod write;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use belay_engine::Catalog;
pub(crate) use cache::{Key, Kind};
use changes::Changes;
pub(crate) use changes::Drafting;
pub use changes::{Draft, Follower};
use database::{Cell, Database, Row, Statement};
pub(crate) use error::StoreError;
pub use lease::Lease;
pub use list::{Filter, Head};
pub use memory::{ANONYMOUS, Remembered};
pub use notices::Notice;
pub(crate) use outage::Outage;
use postgres::Postgres;
pub use revisions::{KeptRevision, Revisions};
use sqlite::Sqlite;
pub use stored::Stored;
use tokio::runtime::{Handle, RuntimeFlavor};
use volatile::Volatile;
pub use write::IdempotencyKey;
pub(crate) use write::{Append, NewRun, Step};

use crate::Error;

/// Where runs are kept. Copies share it.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    database: Box<dyn Database>,
    /// Present in memory, where it takes the place of the table of events.
    volatile: Option<Volatile>,
    /// For messages, so it holds no password.
    name: String,
    /// Other people can connect to it, as they cannot open a file that is its owner's alone.
    is_remote: bool,
    changes: Arc<Changes>,
    /// The runs that this process is driving.
    leased: Mutex<BTreeSet<String>>,
    /// How many runs are waiting for it to work again.
    awaited: AtomicUsize,
    /// Steps that have lost a race for a total take turns, so that each does not lose again to all the others.
    turn: tokio::sync::Mutex<()>,
    /// By the program's hash and the agent.
    catalogs: Mutex<HashMap<(String, String), Arc<Catalog>>>,
}

impl Shared {
    fn new(name: String, database: Result<impl Database + 'static, StoreError>) -> Result<Self, Error> {
        Ok(Self {
            database: Box::new(database.map_err(|error| explain(&name, &error))?),
            volatile: None,
            name,
            is_remote: false,
            changes: Arc::default(),
            leased: Mutex::default(),
            awaited: AtomicUsize::new(0),
            turn: Default::default(),
            catalogs: Mutex::default(),
        })
    }
}

impl Store {
    /// Opens a SQLite file. If it or its folder is missing, it makes them for their owner alone.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Ok(Self(Shared::new(path.display().to_string(), Sqlite::open(path))?.into()))
    }

    /// Connects to PostgreSQL by a `postgres://` URL, and makes the tables if they are missing.
    pub fn connect(url: &str) -> Result<Self, Error> {
        let place = url.rsplit_once('@').or(url.split_once("://")).map_or("", |(_, place)| place);
        let name = format!("postgres://{}", place.split('?').next().unwrap_or_default());
        let changes = Arc::<Changes>::default();
        let shared = Shared::new(name, Postgres::open(url, changes.clone()))?;
        Ok(Self(Shared { changes, is_remote: true, ..shared }.into()))
    }

    /// A store that is gone when it is dropped.
    pub fn in_memory() -> Result<Self, Error> {
        let shared = Shared::new("in memory".into(), Sqlite::in_memory())?;
        Ok(Self(Shared { volatile: Some(Volatile::default()), ..shared }.into()))
    }

    #[doc(hidden)]
    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        self.0.volatile.is_some()
    }

    pub(crate) async fn take_a_turn(&self) -> tokio::sync::MutexGuard<'_, ()> {
        self.0.turn.lock().await
    }

    fn with<T>(&self, work: impl FnOnce(&dyn Database) -> T) -> T {
        blocking(|| work(&*self.0.database))
    }

    fn try_query(&self, sql: &'static str, cells: Vec<Cell>) -> Result<Vec<Row>, StoreError> {
        self.with(|database| database.query(Statement(sql, cells)))
    }

    fn query(&self, sql: &'static str, cells: Vec<Cell>) -> Result<Vec<Row>, Error> {
        self.try_query(sql, cells).map_err(|error| self.explain(error))
    }

    fn commit(&self, statements: Vec<Statement>) -> Result<(), Error> {
        self.with(|database| database.commit(statements.into())).map_err(|error| self.explain(error))
    }

    pub(crate) fn explain(&self, error: impl Into<StoreError>) -> Error {
        explain(&self.0.name, &error.into())
    }
}

/// Lets the executor's other tasks go on meanwhile, if it has threads to spare.
pub(crate) fn blocking<T>(work: impl FnOnce() -> T) -> T {
    match Handle::try_current().map(|executor| executor.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(work),
        _ => work(),
    }
}

fn explain(name: &str, error: &StoreError) -> Error {
    Error::Store(format!("cannot use the store {name}: {error}"))
}
