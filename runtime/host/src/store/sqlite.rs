//! The store in a SQLite file.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, ToSql, TransactionBehavior, params_from_iter};

use super::StoreError;
use super::database::{Cell, Database, Dialect, Lock, Row, Statement, VERSION, migration};
use super::lock_files::LockFiles;

/// "BLAY", so that another program's database is never written to.
const APPLICATION: i64 = 0x424C_4159;
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);
const DIALECT: Dialect = Dialect { serial: "INTEGER PRIMARY KEY", clustered: " WITHOUT ROWID", bytes: "BLOB" };

pub(super) struct Sqlite {
    writer: Mutex<Connection>,
    /// Absent in memory.
    file: Option<OnDisk>,
}

struct OnDisk {
    /// Reads go on through this one while a write waits for another program.
    reader: Mutex<Connection>,
    locks: LockFiles,
}

impl Sqlite {
    pub(super) fn in_memory() -> Result<Self, StoreError> {
        Ok(Self { writer: set_up(Connection::open_in_memory()?)?, file: None })
    }

    pub(super) fn open(path: &Path) -> Result<Self, StoreError> {
        let path = crate::agent::absolute(path);
        create(&path)?;
        let writer = set_up(Connection::open(&path)?)?;
        let reader = Connection::open(&path)?;
        reader.busy_timeout(BUSY_TIMEOUT)?;
        let locks = LockFiles::beside(path.canonicalize().unwrap_or(path));
        Ok(Self { writer, file: Some(OnDisk { reader: Mutex::new(reader), locks }) })
    }
}

/// Opens a file for writing. If it is new, only its owner can read it.
pub(super) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// SQLite would make the file readable by all. It gives its side files the same permissions as this one.
fn create(path: &Path) -> Result<(), StoreError> {
    // Closing a file drops the locks that SQLite has on it in this process, so one that exists is left unopened.
    if path.exists() {
        return Ok(());
    }
    let mut folders = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
    let folder = path.parent().unwrap_or(path);
    folders.recursive(true).create(folder).map_err(StoreError::io("make its folder"))?;
    match private_file().open(path) {
        Ok(_) => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Err(StoreError::ReadOnly),
        Err(cause) => Err(StoreError::Io { doing: "make it", cause }),
    }
}

fn set_up(mut connection: Connection) -> Result<Mutex<Connection>, StoreError> {
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(32);
    migrate(&mut connection)?;
    // The switch does not wait for other users of the file. It is only faster, so a later opening can make it.
    connection.pragma_update(None, "journal_mode", "WAL").ok();
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")?;
    Ok(Mutex::new(connection))
}

fn migrate(connection: &mut Connection) -> Result<(), StoreError> {
    if lacking(&*connection.transaction()?)?.is_none() {
        return Ok(());
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have been quicker.
    if let Some(sql) = lacking(&transaction)? {
        transaction.execute_batch(&sql)?;
        transaction
            .execute_batch(&format!("PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {VERSION}"))?;
    }
    Ok(transaction.commit()?)
}

fn lacking(connection: &Connection) -> Result<Option<String>, StoreError> {
    let number = |sql| connection.query_row(sql, [], |row| row.get::<_, i64>(0));
    match (number("PRAGMA application_id")?, number("PRAGMA user_version")?) {
        (APPLICATION, version) => migration(version, &DIALECT),
        (0, 0) if number("SELECT count(*) FROM sqlite_schema")? == 0 => migration(0, &DIALECT),
        _ => Err(StoreError::Foreign),
    }
}

impl Database for Sqlite {
    fn commit(&self, statements: Arc<[Statement]>) -> Result<(), StoreError> {
        let mut connection = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for Statement(sql, cells) in &*statements {
            transaction.prepare_cached(&sql.replace('$', "?"))?.execute(params_from_iter(cells))?;
        }
        Ok(transaction.commit()?)
    }

    fn query(&self, Statement(sql, cells): Statement) -> Result<Vec<Row>, StoreError> {
        let connection = self.file.as_ref().map_or(&self.writer, |file| &file.reader);
        let connection = connection.lock().unwrap_or_else(PoisonError::into_inner);
        let mut select = connection.prepare_cached(&sql.replace('$', "?"))?;
        let columns = select.column_count();
        let rows = select.query_map(params_from_iter(cells), |row| read_row(row, columns))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    fn lock(&self, run: &str) -> Result<Option<Lock>, StoreError> {
        let Some(file) = &self.file else { return Ok(Some(Box::new(()))) };
        let lock = file.locks.lock(run).map_err(StoreError::io("lock the run"))?;
        Ok(lock.map(|lock| Box::new(lock) as Lock))
    }

    fn is_locked(&self, run: &str) -> Result<bool, StoreError> {
        Ok(self.file.as_ref().is_some_and(|file| file.locks.is_locked(run)))
    }
}

fn read_row(row: &rusqlite::Row, columns: usize) -> rusqlite::Result<Row> {
    let mut cells = Vec::with_capacity(columns);
    for column in 0..columns {
        cells.push(match row.get_ref(column)? {
            ValueRef::Integer(number) => Cell::Int(number),
            ValueRef::Blob(bytes) => Cell::Bytes(bytes.into()),
            _ => Cell::Text(row.get(column)?),
        });
    }
    Ok(Row(cells))
}

impl ToSql for Cell {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Int(number) => number.to_sql(place),
            Self::Text(text) => text.to_sql(place),
            Self::Bytes(bytes) => bytes.to_sql(place),
        }
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::ConstraintViolation) => Self::Conflict,
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => Self::NotADatabase,
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Locked,
            Some(ErrorCode::DiskFull) => Self::DiskFull,
            Some(ErrorCode::SystemIoFailure) if has_file_size_limit() => Self::FileSizeLimit,
            Some(ErrorCode::SystemIoFailure) => Self::Database(format!("{error}; check that the disk has room")),
            Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly) => Self::ReadOnly,
            Some(ErrorCode::TooBig) => Self::Rejected(error.to_string()),
            _ => Self::Database(error.to_string()),
        }
    }
}

#[cfg(unix)]
fn has_file_size_limit() -> bool {
    rustix::process::getrlimit(rustix::process::Resource::Fsize).current.is_some()
}

#[cfg(not(unix))]
fn has_file_size_limit() -> bool {
    false
}
