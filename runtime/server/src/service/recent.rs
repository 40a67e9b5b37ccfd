//! The conversations that this process has met lately. Here their requests take turns.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

/// A principal, and their name for the conversation.
type Key = (String, String);

/// Each with when it was last used. One that is dropped is found in the store again.
pub(crate) struct Recent<T>(Mutex<HashMap<Key, (Arc<T>, Instant)>>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Recent<T> {
    pub(crate) fn get(&self, key: Key, most: usize, begin: impl FnOnce() -> Arc<T>) -> Arc<T> {
        let mut recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !recent.contains_key(&key) && recent.len() >= most {
            // One that has a request or a listener is the last to go.
            let least_needed = recent.iter().min_by_key(|(_, (each, used))| (Arc::strong_count(each) > 1, *used));
            if let Some(key) = least_needed.map(|(key, _)| key.clone()) {
                recent.remove(&key);
            }
        }
        let (conversation, used) = recent.entry(key).or_insert_with(|| (begin(), Instant::now()));
        *used = Instant::now();
        conversation.clone()
    }
}
