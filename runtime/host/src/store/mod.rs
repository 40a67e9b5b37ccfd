//! The event log, in SQLite or PostgreSQL.

mod cache;
mod changes;
mod database;
mod lease;
mod list;
mod memory;
mod postgres;
mod sqlite;
mod stored;
mod tls;
mod volatile;
mod write;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex};

use belay_engine::Catalog;
pub(crate) use cache::{Key, Kind};
use changes::Changes;
pub use changes::Follower;
pub(crate) use database::StoreError;
use database::{Database, Row, Statement};
pub(crate) use lease::Lease;
pub use list::{Filter, Head};
pub use memory::Remembered;
pub use stored::Stored;
use tokio::runtime::{Handle, RuntimeFlavor};
pub(crate) use write::New;

use crate::Error;

/// Where runs are kept. Copies share it.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

struct Shared {
    database: Box<dyn Database>,
    /// Present in memory, where it takes the place of the table of events.
    volatile: Option<volatile::Volatile>,
    /// For messages, so it holds no password.
    name: String,
    changes: Arc<Changes>,
    /// The runs that this process is driving.
    held: Mutex<BTreeSet<String>>,
    /// By the program's hash and the agent.
    catalogs: Mutex<HashMap<(String, String), Arc<Catalog>>>,
}

impl Store {
    /// Opens a SQLite file, and makes it and its folder if they are missing.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(path.as_ref().display().to_string(), None, |_| sqlite::Sqlite::open(Some(path.as_ref())))
    }

    /// Connects to PostgreSQL by a `postgres://` URL, and makes the tables if they are missing.
    pub fn connect(url: &str) -> Result<Self, Error> {
        let place = url.rsplit_once('@').or(url.split_once("://")).map_or("", |(_, place)| place);
        let name = format!("postgres://{}", place.split('?').next().unwrap_or_default());
        Self::new(name, None, |changes| postgres::Postgres::open(url, changes))
    }

    /// A store that is gone when it is dropped.
    pub fn in_memory() -> Result<Self, Error> {
        Self::new("in memory".into(), Some(Default::default()), |_| sqlite::Sqlite::open(None))
    }

    fn new<D: Database + 'static>(
        name: String,
        volatile: Option<volatile::Volatile>,
        open: impl FnOnce(Arc<Changes>) -> Result<D, StoreError>,
    ) -> Result<Self, Error> {
        let changes = Arc::<Changes>::default();
        let database = Box::new(open(changes.clone()).map_err(|trouble| explain(&name, trouble))?);
        Ok(Self(Arc::new(Shared {
            database,
            volatile,
            name,
            changes,
            held: Mutex::default(),
            catalogs: Mutex::default(),
        })))
    }

    #[doc(hidden)]
    pub fn name(&self) -> &str {
        &self.0.name
    }

    fn with<T>(&self, work: impl FnOnce(&dyn Database) -> T) -> T {
        blocking(|| work(&*self.0.database))
    }

    fn query(&self, sql: &'static str, cells: Vec<database::Cell>) -> Result<Vec<Row>, Error> {
        self.with(|database| database.query(Statement(sql, cells))).map_err(|trouble| self.explain(trouble))
    }

    fn commit(&self, statements: Vec<Statement>) -> Result<(), Error> {
        self.with(|database| database.commit(statements)).map_err(|trouble| self.explain(trouble))
    }

    pub(crate) fn explain(&self, trouble: impl Into<StoreError>) -> Error {
        explain(&self.0.name, trouble.into())
    }
}

/// Lets the executor's other tasks go on meanwhile, if it has threads to spare.
fn blocking<T>(work: impl FnOnce() -> T) -> T {
    match Handle::try_current().map(|executor| executor.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(work),
        _ => work(),
    }
}

fn explain(name: &str, trouble: StoreError) -> Error {
    let problem = match trouble {
        StoreError::Other(problem) | StoreError::Unreachable(problem) => problem,
        StoreError::Conflict => "another process has gone on with this run, so this one stopped without acting".into(),
    };
    Error::Store(format!("cannot use the store {name}: {problem}"))
}
