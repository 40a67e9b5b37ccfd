//! The store in a SQLite file.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, ToSql, TransactionBehavior, params_from_iter};

use super::database::{Cell, Database, Lock, MIGRATIONS, Row, Statement, StoreError, pending};

/// "BLAY", so that another program's database is never written to.
const APPLICATION: i64 = 0x424C_4159;

pub(super) struct Sqlite {
    connection: Mutex<Connection>,
    path: Option<PathBuf>,
}

impl Sqlite {
    /// With no path it is in memory.
    pub(super) fn open(path: Option<&Path>) -> Result<Self, StoreError> {
        let path = path.map(crate::agent::absolute);
        if let Some(folder) = path.as_deref().and_then(Path::parent) {
            std::fs::create_dir_all(folder)
                .map_err(|error| StoreError::Other(format!("cannot make its folder: {error}")))?;
        }
        let mut connection = path.as_ref().map_or_else(Connection::open_in_memory, Connection::open)?;
        connection.busy_timeout(std::time::Duration::from_secs(10))?;
        connection.set_prepared_statement_cache_capacity(32);
        migrate(&mut connection)?;
        // The switch does not wait for other users of the file. It is only faster, so a later opening can make it.
        connection.pragma_update(None, "journal_mode", "WAL").ok();
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")?;
        Ok(Self { connection: Mutex::new(connection), path: path.map(|path| path.canonicalize().unwrap_or(path)) })
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn migrate(connection: &mut Connection) -> Result<(), StoreError> {
    let number = |db: &Connection, sql| db.query_row(sql, [], |row| row.get::<_, i64>(0));
    let lacking = |db: &Connection| match (number(db, "PRAGMA application_id")?, number(db, "PRAGMA user_version")?) {
        (APPLICATION, version) => pending(version),
        (0, 0) if number(db, "SELECT count(*) FROM sqlite_schema")? == 0 => pending(0),
        _ => Err(StoreError::Other("it is another program's database; choose another path".into())),
    };
    if lacking(&*connection.transaction()?)?.is_empty() {
        return Ok(());
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have been quicker.
    for migration in lacking(&transaction)? {
        transaction.execute_batch(
            &migration.replace("{serial}", "INTEGER PRIMARY KEY").replace("{clustered}", " WITHOUT ROWID"),
        )?;
    }
    transaction
        .execute_batch(&format!("PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {}", MIGRATIONS.len()))?;
    Ok(transaction.commit()?)
}

impl Database for Sqlite {
    fn commit(&self, statements: Vec<Statement>) -> Result<(), StoreError> {
        let mut connection = self.connection();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for Statement(sql, cells) in statements {
            transaction.prepare_cached(&sql.replace('$', "?"))?.execute(params_from_iter(cells))?;
        }
        Ok(transaction.commit()?)
    }

    fn query(&self, Statement(sql, cells): Statement) -> Result<Vec<Row>, StoreError> {
        let connection = self.connection();
        let mut select = connection.prepare_cached(&sql.replace('$', "?"))?;
        let columns = 0..select.column_count();
        let cell = |row: &rusqlite::Row, column| match row.get_ref(column)? {
            ValueRef::Integer(number) => Ok(Cell::Int(number)),
            _ => row.get(column).map(Cell::Text),
        };
        let read =
            |row: &rusqlite::Row| columns.clone().map(|column| cell(row, column)).collect::<Result<_, _>>().map(Row);
        Ok(select.query_map(params_from_iter(cells), read)?.collect::<Result<_, _>>()?)
    }

    fn lock(&self, run: &str) -> Result<Option<Lock>, StoreError> {
        let Some(store) = &self.path else { return Ok(Some(Box::new(()))) };
        let path = store.with_added_extension(format!("{}.lock", &belay_ir::digest(run)[..16]));
        let failed = |error| StoreError::Other(format!("cannot lock the run: {error}"));
        let file = File::create(&path).map_err(failed)?;
        match file.try_lock() {
            // Its last holder removed it between the two calls.
            Ok(()) if is_removed(&file) => self.lock(run),
            Ok(()) => Ok(Some(Box::new(LockFile(path, file)))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(failed(error)),
        }
    }

    fn announcement(&self, _: &str, _: usize) -> Option<Statement> {
        None
    }
}

#[cfg(unix)]
fn is_removed(file: &File) -> bool {
    file.metadata().is_ok_and(|about| std::os::unix::fs::MetadataExt::nlink(&about) == 0)
}

#[cfg(not(unix))]
fn is_removed(_: &File) -> bool {
    false
}

struct LockFile(PathBuf, File);

impl Drop for LockFile {
    fn drop(&mut self) {
        std::fs::remove_file(&self.0).ok();
        self.1.unlock().ok();
    }
}

impl ToSql for Cell {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Int(number) => number.to_sql(place),
            Self::Text(text) => text.to_sql(place),
        }
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Other(match error.sqlite_error_code() {
            Some(ErrorCode::ConstraintViolation) => return Self::Conflict,
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                "it is not a SQLite database, or is damaged; restore it, or choose another path".into()
            }
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                "another program has kept it locked; try again when that has finished".into()
            }
            Some(ErrorCode::DiskFull) => "the disk is full; free some space and resume".into(),
            Some(ErrorCode::SystemIoFailure) => format!("{error}; check that the disk has room, and resume"),
            Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly) => {
                "it cannot be opened for writing; check the path and its permissions".into()
            }
            _ => error.to_string(),
        })
    }
}
