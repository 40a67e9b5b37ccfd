//! The store in PostgreSQL. A lease is an advisory lock, and `NOTIFY` tells replicas of new events.

use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{Manager, Pool, PoolError};
use futures_util::future::join_all;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{AsyncMessage, Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::changes::Changes;
use super::database::{Cell, Database, Lock, MIGRATIONS, Row, Statement, StoreError, pending};

const CONNECTIONS: usize = 8;
const PATIENCE: Duration = Duration::from_secs(15);
/// "BLAY". Replicas that start together migrate one at a time.
const MIGRATION_LOCK: i64 = 0x424C_4159;

pub(super) struct Postgres {
    /// Its own, so that a caller need be in none, or may be in any.
    executor: Option<tokio::runtime::Runtime>,
    link: Arc<Link>,
}

struct Link {
    pool: Pool,
    config: Config,
    tls: MakeRustlsConnect,
    /// The connection that holds this process's locks, and listens.
    session: tokio::sync::Mutex<Option<Arc<Client>>>,
    changes: Arc<Changes>,
}

impl Postgres {
    pub(super) fn open(url: &str, changes: Arc<Changes>) -> Result<Self, StoreError> {
        let (config, tls) = super::tls::read_url(url).map_err(StoreError::Other)?;
        let failed = |error: &dyn std::error::Error| StoreError::Other(error.to_string());
        let pool = Pool::builder(Manager::new(config.clone(), tls.clone())).max_size(CONNECTIONS).build();
        let link = Link { pool: pool.map_err(|error| failed(&error))?, config, tls, session: None.into(), changes };
        let executor = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let this = Self { executor: Some(executor.map_err(|error| failed(&error))?), link: link.into() };
        this.wait_for(|link| async move { link.migrate().await })?;
        Ok(this)
    }

    fn wait_for<T, F>(&self, work: impl FnOnce(Arc<Link>) -> F) -> Result<T, StoreError>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, StoreError>> + Send + 'static,
    {
        let (work, (sender, outcome)) = (work(self.link.clone()), std::sync::mpsc::sync_channel(1));
        let task = async move { tokio::time::timeout(PATIENCE, work).await.map(|done| sender.send(done).ok()) };
        self.executor.as_ref().map(|executor| executor.spawn(task));
        outcome.recv().unwrap_or_else(|_| Err(unreachable("it did not answer in time")))
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.executor.take().into_iter().for_each(tokio::runtime::Runtime::shutdown_background);
    }
}

impl Link {
    async fn migrate(&self) -> Result<(), StoreError> {
        let mut client = self.pool.get().await?;
        let transaction = client.transaction().await?;
        transaction.execute("SELECT pg_advisory_xact_lock($1)", &[&MIGRATION_LOCK]).await?;
        let is_new: bool =
            transaction.query_one("SELECT to_regclass('belay_version') IS NULL", &[]).await?.try_get(0)?;
        if is_new {
            transaction.batch_execute("CREATE TABLE belay_version AS SELECT 0::BIGINT AS version").await?;
        }
        let version = transaction.query_one("SELECT version FROM belay_version", &[]).await?.try_get(0)?;
        for migration in pending(version)? {
            let sql = migration.replace("{serial}", "BIGSERIAL PRIMARY KEY").replace("{clustered}", "");
            transaction
                .batch_execute(&format!("{sql} UPDATE belay_version SET version = {}", MIGRATIONS.len()))
                .await?;
        }
        Ok(transaction.commit().await?)
    }

    async fn session(&self) -> Result<Arc<Client>, StoreError> {
        let mut session = self.session.lock().await;
        if let Some(client) = session.as_ref().filter(|client| !client.is_closed()) {
            return Ok(client.clone());
        }
        let ((client, mut connection), changes) = (self.config.connect(self.tls.clone()).await?, self.changes.clone());
        tokio::spawn(async move {
            while let Some(Ok(message)) = std::future::poll_fn(|context| connection.poll_message(context)).await {
                if let AsyncMessage::Notification(note) = message
                    && let Some((run, events)) = note.payload().split_once(' ')
                {
                    changes.tell(run, events.parse().unwrap_or(0));
                }
            }
        });
        // The server then frees the locks of a machine that has vanished within half a minute.
        let set_up =
            "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3; LISTEN belay";
        client.batch_execute(set_up).await?;
        Ok(session.insert(client.into()).clone())
    }
}

impl Database for Postgres {
    fn commit(&self, statements: Vec<Statement>) -> Result<(), StoreError> {
        self.wait_for(|link| async move {
            let mut client = link.pool.get().await?;
            let transaction = client.transaction().await?;
            let mut prepared = Vec::new();
            for Statement(sql, cells) in &statements {
                prepared.push((transaction.prepare_cached(sql).await?, parameters(cells)));
            }
            // They are sent together, and run in order.
            let sent = prepared.iter().map(|(statement, cells)| transaction.execute(statement, cells));
            // Those after one that fails only say that the transaction is aborted.
            join_all(sent).await.into_iter().try_for_each(|outcome| outcome.map(drop))?;
            Ok(transaction.commit().await?)
        })
    }

    fn query(&self, Statement(sql, cells): Statement) -> Result<Vec<Row>, StoreError> {
        self.wait_for(|link| async move {
            let client = link.pool.get().await?;
            let rows = client.query(&client.prepare_cached(sql).await?, &parameters(&cells)).await?;
            let cell = |row: &tokio_postgres::Row, column: usize| match *row.columns()[column].type_() {
                Type::INT8 => row.try_get(column).map(Cell::Int),
                _ => row.try_get(column).map(Cell::Text),
            };
            let read = |row| {
                (0..tokio_postgres::Row::len(row)).map(|column| cell(row, column)).collect::<Result<_, _>>().map(Row)
            };
            Ok(rows.iter().map(read).collect::<Result<_, _>>()?)
        })
    }

    fn lock(&self, run: &str) -> Result<Option<Lock>, StoreError> {
        let key = i64::from_str_radix(&belay_ir::digest(run)[..15], 16).unwrap_or_default();
        self.wait_for(|link| async move {
            let session = link.session().await?;
            let is_free: bool =
                session.query_typed_one("SELECT pg_try_advisory_lock($1)", &[(&key, Type::INT8)]).await?.try_get(0)?;
            Ok(is_free
                .then(|| Box::new(Advisory { key, session, executor: tokio::runtime::Handle::current() }) as Lock))
        })
    }

    fn announcement(&self, run: &str, events: usize) -> Option<Statement> {
        Some(Statement("SELECT pg_notify('belay', $1)", vec![format!("{run} {events}").into()]))
    }
}

struct Advisory {
    key: i64,
    session: Arc<Client>,
    executor: tokio::runtime::Handle,
}

impl Drop for Advisory {
    fn drop(&mut self) {
        let (session, sql) = (self.session.clone(), format!("SELECT pg_advisory_unlock({})", self.key));
        // If the connection has gone, so has the lock.
        self.executor.spawn(async move { session.batch_execute(&sql).await.ok() });
    }
}

fn parameters(cells: &[Cell]) -> Vec<&(dyn ToSql + Sync)> {
    fn parameter(cell: &Cell) -> &(dyn ToSql + Sync) {
        match cell {
            Cell::Int(number) => number,
            Cell::Text(text) => text,
        }
    }
    cells.iter().map(parameter).collect()
}

fn unreachable(cause: &str) -> StoreError {
    StoreError::Unreachable(format!("{cause}; check that the server is up and the URL is right"))
}

impl From<PoolError> for StoreError {
    fn from(error: PoolError) -> Self {
        if let PoolError::Backend(error) = error { error.into() } else { unreachable(&error.to_string()) }
    }
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(said) = error.as_db_error() else { return unreachable(&crate::net::describe(&error)) };
        match said.code() {
            &SqlState::UNIQUE_VIOLATION | &SqlState::FOREIGN_KEY_VIOLATION => Self::Conflict,
            &SqlState::DISK_FULL => Self::Other("the server's disk is full; free some space and resume".into()),
            // The classes of a broken connection, a rolled-back transaction and a server that is stopping or starting.
            code if ["08", "40", "57"].contains(&&code.code()[..2]) => unreachable(said.message()),
            _ => Self::Other(said.message().into()),
        }
    }
}
