//! Wakes those in this process who follow a run, when it has new events or its model has written more.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;

use super::Store;

/// SQLite tells no other process, and PostgreSQL tells none while it is disconnected.
const POLL_EVERY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Changes {
    followed: Mutex<HashMap<String, watch::Sender<usize>>>,
    drafts: Mutex<HashMap<String, Draft>>,
}

/// What a model has written for a run's user so far. Only the process that asked the model has it.
#[derive(Clone, Default, PartialEq)]
pub struct Draft {
    pub speech: usize,
    pub text: String,
}

/// The draft goes when this does.
pub(crate) struct Drafting<'a> {
    changes: &'a Changes,
    run: &'a str,
    speech: usize,
}

impl Drafting<'_> {
    pub(crate) fn push(&self, piece: &str) {
        if let Some(draft) = self.changes.drafts().get_mut(self.run).filter(|draft| draft.speech == self.speech) {
            draft.text += if draft.text.is_empty() { piece.trim_start() } else { piece };
        }
        self.changes.tell(self.run, 0);
    }
}

impl Drop for Drafting<'_> {
    fn drop(&mut self) {
        let mut drafts = self.changes.drafts();
        if drafts.get(self.run).is_some_and(|draft| draft.speech == self.speech) {
            drafts.remove(self.run);
        }
    }
}

impl Changes {
    fn followed(&self) -> MutexGuard<'_, HashMap<String, watch::Sender<usize>>> {
        self.followed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn drafts(&self) -> MutexGuard<'_, HashMap<String, Draft>> {
        self.drafts.lock().unwrap_or_else(PoisonError::into_inner)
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
    pub(crate) fn begin_draft<'a>(&'a self, run: &'a str, speech: usize) -> Drafting<'a> {
        self.0.changes.drafts().insert(run.into(), Draft { speech, text: String::new() });
        Drafting { changes: &self.0.changes, run, speech }
    }

    #[doc(hidden)]
    pub fn follow(&self, run: &str) -> Follower {
        let events = self.0.changes.followed().entry(run.into()).or_default().subscribe();
        Follower { store: self.clone(), run: run.into(), events }
    }
}

impl Follower {
    /// Returns once the run has more events than this.
    pub async fn beyond(&mut self, events: usize) {
        self.beyond_or_draft(events, |_| false).await;
    }

    /// The same, or returns earlier with a draft that is wanted.
    pub async fn beyond_or_draft(&mut self, events: usize, is_wanted: impl Fn(&Draft) -> bool) -> Option<Draft> {
        let mut found = None;
        loop {
            let has_news = |known: &usize| {
                found = self.store.0.changes.drafts().get(&*self.run).filter(|draft| is_wanted(draft)).cloned();
                found.is_some() || *known > events
            };
            if tokio::time::timeout(POLL_EVERY, self.events.wait_for(has_news)).await.is_ok() {
                return found;
            }
            // On another thread, since the caller may have calls in flight that a slow store must not hold up.
            let (store, run) = (self.store.clone(), self.run.clone());
            if let Ok(Ok(head)) = tokio::task::spawn_blocking(move || store.head(&run)).await
                && head.is_none_or(|head| head.events > events)
            {
                return None;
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
