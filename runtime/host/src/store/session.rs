//! The PostgreSQL connection that holds this process's advisory locks, and hears of other replicas' events.
//!
//! The server ends the session, and so frees its locks, when the process stops sending heartbeats.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio_postgres::types::Type;
use tokio_postgres::{AsyncMessage, Client};

use super::StoreError;
use super::changes::Changes;
use super::database::{HEARTBEAT, LOCK_TIMEOUT};
use super::tls::Connector;

/// After the database restarts, the time that every replica has to take its locks back.
const RECOVERY: Duration = Duration::from_secs(4);

pub(super) struct Session {
    connector: Connector,
    changes: Arc<Changes>,
    /// Held while it connects.
    connecting: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    client: Option<Arc<Client>>,
    /// When the database was last found to have been out of reach.
    failed: Option<Instant>,
    /// Each lock, with the connection that has it.
    held: HashMap<i64, Arc<Client>>,
}

pub(super) struct Advisory {
    key: i64,
    session: Arc<Session>,
    executor: Handle,
}

pub(super) fn lock_key(run: &str) -> i64 {
    i64::from_str_radix(&belay_ir::digest(run)[..15], 16).unwrap_or_default()
}

impl Session {
    pub(super) fn new(connector: Connector, changes: Arc<Changes>) -> Self {
        Self { connector, changes, connecting: ().into(), state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) async fn lock(self: Arc<Self>, key: i64) -> Result<Option<Advisory>, StoreError> {
        let client = self.client().await?;
        if !try_lock(&client, key).await? {
            return Ok(None);
        }
        self.state().held.insert(key, client);
        Ok(Some(Advisory { key, session: self, executor: Handle::current() }))
    }

    pub(super) fn is_recovering(&self) -> bool {
        let state = self.state();
        let is_lost = state.client.as_ref().map_or(state.failed.is_some(), |client| client.is_closed());
        is_lost || state.failed.is_some_and(|at| at.elapsed() < RECOVERY)
    }

    /// It never returns.
    pub(super) async fn keep_alive(self: Arc<Self>) {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            let beat = async { Ok::<_, StoreError>(self.client().await?.batch_execute("SELECT 1").await?) };
            if !matches!(tokio::time::timeout(LOCK_TIMEOUT, beat).await, Ok(Ok(()))) {
                self.state().failed = Some(Instant::now());
            }
        }
    }

    async fn client(&self) -> Result<Arc<Client>, StoreError> {
        let _connecting = self.connecting.lock().await;
        let earlier = self.state().client.clone();
        if let Some(client) = earlier.as_ref().filter(|client| !client.is_closed()) {
            return Ok(client.clone());
        }
        let client = Arc::new(self.connect().await?);
        self.take_locks_back(&client).await?;
        let mut state = self.state();
        state.client = Some(client.clone());
        if earlier.is_some() || state.failed.is_some() {
            state.failed = Some(Instant::now());
        }
        Ok(client)
    }

    async fn connect(&self) -> Result<Client, StoreError> {
        let (client, mut connection) = self.connector.connect().await?;
        let changes = self.changes.clone();
        tokio::spawn(async move {
            while let Some(Ok(message)) = std::future::poll_fn(|context| connection.poll_message(context)).await {
                if let AsyncMessage::Notification(note) = message
                    && let Some((run, events)) = note.payload().split_once(' ')
                {
                    changes.tell(run, events.parse().unwrap_or(0));
                }
            }
        });
        // The first three find a machine that has vanished. Only PostgreSQL 14 and later have the last setting.
        let set_up = format!(
            "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3; LISTEN belay; \
             SELECT set_config(name, '{}', false) FROM pg_settings WHERE name = 'idle_session_timeout'",
            LOCK_TIMEOUT.as_millis()
        );
        client.batch_execute(&set_up).await?;
        Ok(client)
    }

    /// A run whose lock has gone to another process is left to the log's own fence.
    async fn take_locks_back(&self, client: &Arc<Client>) -> Result<(), StoreError> {
        let keys: Vec<i64> = self.state().held.keys().copied().collect();
        for key in keys {
            if !try_lock(client, key).await? {
                continue;
            }
            let holder = self.state().held.get_mut(&key).map(|holder| *holder = client.clone());
            if holder.is_none() {
                unlock(client, key).await;
            }
        }
        Ok(())
    }
}

async fn try_lock(client: &Client, key: i64) -> Result<bool, StoreError> {
    let row = client.query_typed_one("SELECT pg_try_advisory_lock($1)", &[(&key, Type::INT8)]).await?;
    Ok(row.try_get(0)?)
}

/// If the connection has gone, so has the lock.
async fn unlock(client: &Client, key: i64) {
    client.batch_execute(&format!("SELECT pg_advisory_unlock({key})")).await.ok();
}

impl Drop for Advisory {
    fn drop(&mut self) {
        let key = self.key;
        if let Some(client) = self.session.state().held.remove(&key) {
            self.executor.spawn(async move { unlock(&client, key).await });
        }
    }
}
