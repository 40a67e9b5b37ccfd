//! Keeps a second process from taking up a run that is still being driven.
//!
//! The store's fence would stop it from acting twice, but only by making the first process give up.

use std::sync::PoisonError;

use super::Store;
use super::database::Lock;
use crate::Error;

pub(crate) struct Lease {
    run: String,
    store: Store,
    lock: Option<Lock>,
}

impl Store {
    /// `None` if someone else has it.
    pub(crate) fn lease(&self, run: &str) -> Result<Option<Lease>, Error> {
        if !self.0.held.lock().unwrap_or_else(PoisonError::into_inner).insert(run.into()) {
            return Ok(None);
        }
        let mut lease = Lease { run: run.into(), store: self.clone(), lock: None };
        lease.lock = self.with(|database| database.lock(run)).map_err(|trouble| self.explain(trouble))?;
        Ok(lease.lock.is_some().then_some(lease))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.lock = None;
        self.store.0.held.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.run);
    }
}
