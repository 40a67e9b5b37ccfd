//! The events of a store in memory, which stay as they are, with nothing written out or read back.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use belay_engine::log::Record;

use super::StoreError;

#[derive(Default)]
pub(super) struct Volatile(Mutex<HashMap<String, Vec<Record>>>);

impl Volatile {
    fn logs(&self) -> MutexGuard<'_, HashMap<String, Vec<Record>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// With the same fence as a database. `commit` stores what goes with them.
    pub(super) fn append(
        &self,
        id: &str,
        position: usize,
        records: &[Record],
        commit: impl FnOnce() -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let mut logs = self.logs();
        if logs.get(id).map_or(0, Vec::len) != position {
            return Err(StoreError::Conflict);
        }
        commit()?;
        logs.entry(id.into()).or_default().extend_from_slice(records);
        Ok(())
    }

    pub(super) fn events(&self, id: &str, from: usize, most: usize) -> Vec<Record> {
        self.logs().get(id).into_iter().flatten().skip(from).take(most).cloned().collect()
    }
}
