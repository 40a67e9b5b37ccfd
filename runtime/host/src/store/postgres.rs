//! The store in PostgreSQL. A lease is an advisory lock, and `NOTIFY` tells replicas of new events.

use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{Connect, Manager, Pool, PoolError};
use futures_util::future::{BoxFuture, join_all};
use tokio::task::JoinHandle;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config};

use super::StoreError;
use super::changes::Changes;
use super::database::{Cell, Database, Dialect, LOCK_TIMEOUT, Lock, Row, Statement, VERSION, migration};
use super::session::{Session, lock_key};
use super::tls::Connector;

const CONNECTIONS: usize = 8;
const TIMEOUT: Duration = Duration::from_secs(15);
/// It builds indexes over every stored run.
const MIGRATION_TIMEOUT: Duration = Duration::from_secs(600);
/// "BLAY". Replicas that start together migrate one at a time.
const MIGRATION_LOCK: i64 = 0x424C_4159;
const DIALECT: Dialect = Dialect { serial: "BIGSERIAL PRIMARY KEY", clustered: "", bytes: "BYTEA" };

pub(super) struct Postgres {
    /// Its own, so that a caller need be in none, or may be in any.
    executor: Option<tokio::runtime::Runtime>,
    pool: Pool,
    session: Arc<Session>,
}

impl Postgres {
    pub(super) fn open(url: &str, changes: Arc<Changes>) -> Result<Self, StoreError> {
        let connector = Connector::new(url)?;
        let manager = Manager::from_connect(Config::new(), connector.clone(), Default::default());
        let pool = Pool::builder(manager).max_size(CONNECTIONS).build();
        let pool = pool.map_err(|error| StoreError::Database(error.to_string()))?;
        let executor = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let executor = executor.map_err(StoreError::io("start a thread"))?;
        let session = Arc::new(Session::new(connector, changes));
        executor.spawn(session.clone().keep_alive());

        let this = Self { executor: Some(executor), pool: pool.clone(), session };
        let client = this.wait_for(TIMEOUT, async move { Ok(pool.get().await?) })?;
        this.wait_for(MIGRATION_TIMEOUT, migrate(client))?;
        Ok(this)
    }

    fn wait_for<T: Send + 'static>(
        &self,
        timeout: Duration,
        work: impl Future<Output = Result<T, StoreError>> + Send + 'static,
    ) -> Result<T, StoreError> {
        let (sender, outcome) = std::sync::mpsc::sync_channel(1);
        if let Some(executor) = &self.executor {
            executor.spawn(async move {
                if let Ok(done) = tokio::time::timeout(timeout, work).await {
                    sender.send(done).ok();
                }
            });
        }
        outcome.recv().unwrap_or_else(|_| Err(StoreError::Unreachable("it did not answer in time".into())))
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if let Some(executor) = self.executor.take() {
            executor.shutdown_background();
        }
    }
}

impl Connect for Connector {
    fn connect(&self, _: &Config) -> BoxFuture<'_, Result<(Client, JoinHandle<()>), tokio_postgres::Error>> {
        Box::pin(async {
            let (client, connection) = Connector::connect(self).await?;
            let task = tokio::spawn(async { drop(connection.await) });
            // A replica that hangs in the middle of a commit must not keep its rows from the others.
            let set_up = format!("SET idle_in_transaction_session_timeout = {}", LOCK_TIMEOUT.as_millis());
            client.batch_execute(&set_up).await?;
            Ok((client, task))
        })
    }
}

async fn migrate(mut client: deadpool_postgres::Client) -> Result<(), StoreError> {
    let transaction = client.transaction().await?;
    transaction.execute("SELECT pg_advisory_xact_lock($1)", &[&MIGRATION_LOCK]).await?;
    let is_new: bool = transaction.query_one("SELECT to_regclass('belay_version') IS NULL", &[]).await?.try_get(0)?;
    if is_new {
        transaction.batch_execute("CREATE TABLE belay_version AS SELECT 0::BIGINT AS version").await?;
    }
    let version = transaction.query_one("SELECT version FROM belay_version", &[]).await?.try_get(0)?;
    if let Some(sql) = migration(version, &DIALECT)? {
        transaction.batch_execute(&sql).await?;
        transaction.execute("UPDATE belay_version SET version = $1", &[&VERSION]).await?;
    }
    Ok(transaction.commit().await?)
}

impl Database for Postgres {
    fn commit(&self, statements: Arc<[Statement]>) -> Result<(), StoreError> {
        let pool = self.pool.clone();
        self.wait_for(TIMEOUT, async move {
            let mut client = pool.get().await?;
            let transaction = client.transaction().await?;
            let mut prepared = Vec::new();
            for Statement(sql, cells) in &*statements {
                prepared.push((transaction.prepare_cached(sql).await?, parameters(cells)));
            }
            // They are sent together, and run in order. Those after one that fails only say that it did.
            let sent = prepared.iter().map(|(statement, cells)| transaction.execute(statement, cells));
            for outcome in join_all(sent).await {
                outcome?;
            }
            Ok(transaction.commit().await?)
        })
    }

    fn query(&self, Statement(sql, cells): Statement) -> Result<Vec<Row>, StoreError> {
        let pool = self.pool.clone();
        self.wait_for(TIMEOUT, async move {
            let client = pool.get().await?;
            let rows = client.query(&client.prepare_cached(sql).await?, &parameters(&cells)).await?;
            rows.iter().map(read_row).collect()
        })
    }

    fn lock(&self, run: &str) -> Result<Option<Lock>, StoreError> {
        let lock = self.wait_for(TIMEOUT, self.session.clone().lock(lock_key(run)))?;
        Ok(lock.map(|lock| Box::new(lock) as Lock))
    }

    fn is_locked(&self, run: &str) -> Result<bool, StoreError> {
        let sql = "SELECT count(*) FROM pg_locks \
                   WHERE locktype = 'advisory' AND (classid::BIGINT << 32 | objid::BIGINT) = $1";
        let rows = self.query(Statement(sql, vec![Cell::Int(lock_key(run))]))?;
        Ok(rows.first().is_some_and(|row| row.int(0) > 0))
    }

    fn is_recovering(&self) -> bool {
        self.session.is_recovering()
    }

    fn announcement(&self, run: &str, events: usize) -> Option<Statement> {
        Some(Statement("SELECT pg_notify('belay', $1)", vec![format!("{run} {events}").into()]))
    }
}

fn read_row(row: &tokio_postgres::Row) -> Result<Row, StoreError> {
    let mut cells = Vec::with_capacity(row.len());
    for (index, column) in row.columns().iter().enumerate() {
        cells.push(match *column.type_() {
            Type::INT8 => Cell::Int(row.try_get(index)?),
            Type::BYTEA => Cell::Bytes(row.try_get(index)?),
            _ => Cell::Text(row.try_get(index)?),
        });
    }
    Ok(Row(cells))
}

fn parameters(cells: &[Cell]) -> Vec<&(dyn ToSql + Sync)> {
    let mut parameters = Vec::<&(dyn ToSql + Sync)>::new();
    for cell in cells {
        parameters.push(match cell {
            Cell::Int(number) => number,
            Cell::Text(text) => text,
            Cell::Bytes(bytes) => bytes,
        });
    }
    parameters
}

impl From<PoolError> for StoreError {
    fn from(error: PoolError) -> Self {
        match error {
            PoolError::Backend(error) => error.into(),
            other => Self::Unreachable(other.to_string()),
        }
    }
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(said) = error.as_db_error() else { return Self::Unreachable(belay_net::describe(&error)) };
        let message = said.message().to_owned();
        match (said.code(), &said.code().code()[..2]) {
            (&SqlState::UNIQUE_VIOLATION | &SqlState::FOREIGN_KEY_VIOLATION, _) => Self::Conflict,
            (&SqlState::DISK_FULL, _) => Self::DiskFull,
            // A broken connection, a rolled-back transaction, and a server that is stopping or starting.
            (_, "08" | "40" | "57") => Self::Unreachable(message),
            // Bad data, and data over a limit of the server's.
            (_, "22" | "54") => Self::Rejected(message),
            _ => Self::Database(message),
        }
    }
}
