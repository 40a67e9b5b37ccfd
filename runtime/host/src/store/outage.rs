//! Waiting for a store that fails.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::database::Statement;
use super::{Store, StoreError};
use crate::Error;
use crate::drive::now;

/// The waits between one run's attempts. The operator is told when the first run begins to wait, and the last ends.
pub(crate) struct Outage<'a> {
    store: &'a Store,
    has_begun: bool,
}

impl<'a> Outage<'a> {
    pub(crate) fn of(store: &'a Store) -> Self {
        Self { store, has_begun: false }
    }

    pub(crate) async fn wait(&mut self, error: &StoreError) {
        if !self.has_begun && self.store.0.awaited.fetch_add(1, Ordering::Relaxed) == 0 {
            tracing::warn!("waiting for the store {}, with every result kept: {error}", self.store.name());
        }
        self.has_begun = true;
        tokio::time::sleep(Duration::from_millis(fastrand::u64(200..700))).await;
    }

    /// An attempt has worked.
    pub(crate) fn end(self) {
        if self.has_begun && self.store.0.awaited.load(Ordering::Relaxed) == 1 {
            tracing::info!("the store {} works again", self.store.name());
        }
    }
}

impl Drop for Outage<'_> {
    fn drop(&mut self) {
        if self.has_begun {
            self.store.0.awaited.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

impl Store {
    /// Shows that the store can be written to. It changes a row at most once a second, however often it is asked.
    #[doc(hidden)]
    pub fn probe(&self) -> Result<(), Error> {
        let sql = "INSERT INTO belay_cache VALUES ('probe', '', '', $1, 0) \
                   ON CONFLICT (kind, key) DO UPDATE SET at = excluded.at WHERE belay_cache.at + 1000 < excluded.at";
        self.commit(vec![Statement(sql, vec![now().into()])])
    }

    /// Whether any run of this process is waiting for the store to work again.
    #[doc(hidden)]
    pub fn is_awaited(&self) -> bool {
        self.0.awaited.load(Ordering::Relaxed) > 0
    }
}
