//! Wakes those in this process who follow a run, when it has new events.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;

use super::Store;

/// SQLite tells no other process, and PostgreSQL tells none while it is disconnected.
const POLL_EVERY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Changes(Mutex<HashMap<String, watch::Sender<usize>>>);

impl Changes {
    fn followed(&self) -> MutexGuard<'_, HashMap<String, watch::Sender<usize>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn tell(&self, run: &str, events: usize) {
        if let Some(sender) = self.followed().get(run) {
            sender.send_modify(|known| *known = events.max(*known));
        }
    }
}

pub struct Follower {
    store: Store,
    run: Arc<str>,
    events: watch::Receiver<usize>,
}

impl Store {
    #[doc(hidden)]
    pub fn follow(&self, run: &str) -> Follower {
        let events = self.0.changes.followed().entry(run.into()).or_default().subscribe();
        Follower { store: self.clone(), run: run.into(), events }
    }
}

impl Follower {
    /// Returns once the run has more events than this.
    pub async fn beyond(&mut self, events: usize) {
        while tokio::time::timeout(POLL_EVERY, self.events.wait_for(|known| *known > events)).await.is_err() {
            // On another thread, since the caller may have calls in flight that a slow store must not hold up.
            let (store, run) = (self.store.clone(), self.run.clone());
            if let Ok(Ok(head)) = tokio::task::spawn_blocking(move || store.head(&run)).await
                && head.is_none_or(|head| head.events > events)
            {
                return;
            }
        }
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        let mut followed = self.store.0.changes.followed();
        // Its own receiver goes while the map is locked, so that the last of two sees that it is the last.
        self.events = watch::channel(0).1;
        if followed.get(&*self.run).is_some_and(|sender| sender.receiver_count() == 0) {
            followed.remove(&*self.run);
        }
    }
}
