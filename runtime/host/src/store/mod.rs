//! The event log, in SQLite.

mod lease;
mod stored;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use belay_engine::log::{Event, Experience, Record};
use lease::{Held, Lease};
use rusqlite::{Connection, ErrorCode, OptionalExtension, Transaction, TransactionBehavior, params};
pub use stored::Stored;

use crate::{Agent, Error, Report};

/// The version of the tables and of the events in them.
const VERSION: i64 = 1;
/// "BLAY", so that another program's database is never written to.
const APPLICATION: i64 = 0x424C_4159;

/// Where runs are kept.
pub struct Store {
    connection: Mutex<Connection>,
    path: Option<PathBuf>,
    held: Held,
}

/// What can go wrong inside a transaction.
enum Trouble {
    Sql(rusqlite::Error),
    Other(String),
}

impl From<rusqlite::Error> for Trouble {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sql(error)
    }
}

impl From<serde_json::Error> for Trouble {
    fn from(error: serde_json::Error) -> Self {
        Self::Other(format!("it holds a record that cannot be read ({error})"))
    }
}

impl Store {
    /// Opens a SQLite file, and makes it and its folder if they are missing.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let made = path
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .map_err(|error| Trouble::Other(format!("cannot make its folder: {error}")));
        Self::prepare(made.and_then(|()| Ok(Connection::open(crate::agent::absolute(path))?)), Some(path.into()))
    }

    /// A store that is gone when it is dropped.
    pub fn in_memory() -> Result<Self, Error> {
        Self::prepare(Connection::open_in_memory().map_err(Trouble::Sql), None)
    }

    fn prepare(connection: Result<Connection, Trouble>, path: Option<PathBuf>) -> Result<Self, Error> {
        match connection.and_then(|mut connection| set_up(&mut connection).map(|()| connection)) {
            Ok(connection) => Ok(Self { connection: Mutex::new(connection), path, held: Held::default() }),
            Err(trouble) => Err(explain(path.as_deref(), trouble)),
        }
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Transaction) -> Result<T, Trouble>,
    ) -> Result<T, Error> {
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let done = connection.transaction_with_behavior(behavior).map_err(Trouble::Sql).and_then(|transaction| {
            let value = work(&transaction)?;
            Ok(transaction.commit().map(|()| value)?)
        });
        done.map_err(|trouble| explain(self.path.as_deref(), trouble))
    }

    fn read<T>(&self, work: impl FnOnce(&Transaction) -> Result<T, Trouble>) -> Result<T, Error> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    pub(crate) fn lease(&self, run: &str) -> Result<Lease, Error> {
        let lease = Lease::take(run, &self.held, self.path.as_deref())
            .map_err(|error| explain(self.path.as_deref(), Trouble::Other(format!("cannot lock the run: {error}"))))?;
        lease.ok_or_else(|| {
            Error::Store(format!("{run} is being run by another process; wait for it, or stop it first"))
        })
    }

    /// A run counts as existing from its first event.
    pub(crate) fn create(&self, run: &str, agent: &Agent, program: &str, lineage: &str) -> Result<(), Error> {
        self.transact(TransactionBehavior::Immediate, |db| {
            let (hash, origin) = (belay_ir::digest(program), serde_json::to_string(&agent.origin)?);
            db.execute("INSERT OR IGNORE INTO programs VALUES (?1, ?2)", params![hash, program])?;
            db.execute(
                "INSERT INTO runs VALUES (?1, ?2, ?3, ?4, ?5, NULL)",
                params![run, &*agent.catalog.agent().name, hash, origin, lineage],
            )?;
            Ok(())
        })
    }

    /// `position` is the number of events that the run has so far. `report` is given when it stops.
    pub(crate) fn append(
        &self,
        run: &str,
        position: usize,
        records: &[Record],
        report: Option<&Report>,
    ) -> Result<(), Error> {
        if records.is_empty() {
            return Ok(());
        }
        self.transact(TransactionBehavior::Immediate, |db| {
            let mut insert = db.prepare_cached("INSERT INTO events VALUES (?1, ?2, ?3)")?;
            for (seq, record) in (position as i64..).zip(records) {
                insert.execute(params![run, seq, serde_json::to_string(record)?])?;
                if let Event::Learned { experience } = &record.event {
                    learn(db, run, experience)?;
                }
            }
            let report = report.map(serde_json::to_string).transpose()?;
            db.prepare_cached("UPDATE runs SET report = ?2 WHERE id = ?1 AND report IS NOT ?2")?
                .execute(params![run, report])?;
            Ok(())
        })
    }

    pub(crate) fn experience(&self, lineage: &str) -> Result<Experience, Error> {
        self.read(|db| learnt(db, lineage))
    }

    /// The id of a run, from its start or from the word `last`.
    pub(crate) fn find(&self, name: &str) -> Result<String, Error> {
        let found: Vec<String> = self.read(|db| {
            let sql = "SELECT id FROM runs WHERE (?1 = 'last' OR substr(id, 1, length(?1)) = ?1) AND id IN (SELECT run FROM events WHERE seq = 0) ORDER BY rowid DESC LIMIT 2";
            Ok(db.prepare(sql)?.query_map([name], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })?;
        match found.as_slice() {
            [only] if !name.is_empty() => Ok(only.clone()),
            [latest, _] if name == "last" => Ok(latest.clone()),
            [] => Err(Error::Input(format!(
                "there is no run `{name}` in {}; `belay runs` lists them, and --store names another store",
                place(self.path.as_deref())
            ))),
            _ => Err(Error::Input(format!("several runs start with `{name}`; give more of the id"))),
        }
    }

    /// A run as its events have it.
    pub fn report(&self, run: &str) -> Result<Report, Error> {
        Ok(self.load(run)?.fold()?.report())
    }

    /// The latest runs, newest first.
    pub fn runs(&self, most: usize) -> Result<Vec<Report>, Error> {
        let rows: Vec<(String, Option<String>)> = self.read(|db| {
            let sql = "SELECT id, report FROM runs WHERE id IN (SELECT run FROM events WHERE seq = 0) ORDER BY rowid DESC LIMIT ?1";
            Ok(db.prepare(sql)?.query_map([i64::try_from(most).unwrap_or(i64::MAX)], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?)
        })?;
        rows.iter()
            .map(|(id, saved)| {
                saved.as_ref().and_then(|saved| serde_json::from_str(saved).ok()).map_or_else(|| self.report(id), Ok)
            })
            .collect()
    }
}

fn set_up(connection: &mut Connection) -> Result<(), Trouble> {
    let number = |db: &Connection, sql| db.query_row(sql, [], |row| row.get::<_, i64>(0));
    let is_new = |db: &Connection| match number(db, "SELECT application_id + 0 FROM pragma_application_id")
        .and_then(|id| Ok((id, number(db, "PRAGMA user_version")?)))?
    {
        (APPLICATION, VERSION) => Ok(false),
        (APPLICATION, newer) => Err(Trouble::Other(format!(
            "it is of version {newer}, and this release reads up to {VERSION}; upgrade Belay"
        ))),
        (0, 0) if number(db, "SELECT count(*) FROM sqlite_schema")? == 0 => Ok(true),
        _ => Err(Trouble::Other("it is another program's database; choose another path".into())),
    };
    connection.busy_timeout(std::time::Duration::from_secs(10))?;
    if is_new(&*connection.transaction()?)? {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another process may have been quicker.
        if is_new(&transaction)? {
            transaction.execute_batch(&format!(
                "{} PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {VERSION};",
                include_str!("schema.sql")
            ))?;
        }
        transaction.commit()?;
    }
    // The switch does not wait for other users of the file. It is only faster, so a later opening can make it.
    connection.pragma_update(None, "journal_mode", "WAL").ok();
    Ok(connection.pragma_update(None, "synchronous", "FULL")?)
}

fn learnt(db: &Connection, lineage: &str) -> Result<Experience, Trouble> {
    let saved: Option<String> =
        db.query_row("SELECT learnt FROM experience WHERE lineage = ?1", [lineage], |row| row.get(0)).optional()?;
    Ok(saved.map(|saved| serde_json::from_str(&saved)).transpose()?.unwrap_or_default())
}

fn learn(db: &Connection, run: &str, new: &Experience) -> Result<(), Trouble> {
    let lineage: String = db.query_row("SELECT lineage FROM runs WHERE id = ?1", [run], |row| row.get(0))?;
    let mut all = learnt(db, &lineage)?;
    all.cases.extend(new.cases.clone());
    all.plans.extend(new.plans.clone());
    db.execute("INSERT OR REPLACE INTO experience VALUES (?1, ?2)", params![lineage, serde_json::to_string(&all)?])?;
    Ok(())
}

fn place(path: Option<&Path>) -> String {
    path.map_or("the store in memory".into(), |path| format!("the store {}", path.display()))
}

fn explain(path: Option<&Path>, trouble: Trouble) -> Error {
    let problem = match trouble {
        Trouble::Other(problem) => problem,
        Trouble::Sql(error) => match error.sqlite_error_code() {
            Some(ErrorCode::ConstraintViolation) => {
                "another process has gone on with this run, so this one stopped without acting".into()
            }
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                "it is not a SQLite database, or is damaged; restore it, or choose another path".into()
            }
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                "another program has kept it locked; try again when that has finished".into()
            }
            Some(ErrorCode::DiskFull) => "the disk is full; free some space and resume".into(),
            Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly) => {
                "it cannot be opened for writing; check the path and its permissions".into()
            }
            _ => error.to_string(),
        },
    };
    Error::Store(format!("cannot use {}: {problem}", place(path)))
}
