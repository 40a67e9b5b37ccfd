//! Keeps a second process from taking up a run that is still being driven.
//!
//! The store's fence would stop it from acting twice, but only by making the first process give up.

use std::collections::BTreeSet;
use std::sync::{MutexGuard, PoisonError};

use belay_ir::time::Duration;

use super::database::Lock;
use super::{Head, Store};
use crate::Error;
use crate::drive::now;

/// A server takes up a run well within this time, if it can.
const STALLED_AFTER: Duration = Duration::seconds(5);
/// Workers hold no lease between the pieces of a run, so only a longer silence shows that none is at work.
const STALLED_ON_WORKERS_AFTER: Duration = Duration::seconds(60);

pub struct Lease {
    run: String,
    store: Store,
    lock: Option<Lock>,
}

impl Store {
    fn leased(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.0.leased.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if someone else has it.
    #[doc(hidden)]
    pub fn lease(&self, run: &str) -> Result<Option<Lease>, Error> {
        if !self.leased().insert(run.into()) {
            return Ok(None);
        }
        let mut lease = Lease { run: run.into(), store: self.clone(), lock: None };
        lease.lock = self.with(|database| database.lock(run)).map_err(|error| self.explain(error))?;
        Ok(lease.lock.is_some().then_some(lease))
    }

    /// Whether the database has just restarted, so that a run with no lease may yet have a driver.
    #[doc(hidden)]
    pub fn is_recovering(&self) -> bool {
        self.0.database.is_recovering()
    }

    /// Whether the run has work to do, and for some time nobody has been doing it.
    #[doc(hidden)]
    pub fn is_stalled(&self, run: &Head) -> Result<bool, Error> {
        let longest = if run.on_workers { STALLED_ON_WORKERS_AFTER } else { STALLED_AFTER };
        if !run.is_running()
            || now().since(run.updated.max(run.sleeps_until)) < longest
            || self.leased().contains(&run.id)
        {
            return Ok(false);
        }
        let is_locked = self.with(|database| database.is_locked(&run.id)).map_err(|error| self.explain(error))?;
        Ok(!is_locked)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.lock = None;
        self.store.leased().remove(&self.run);
    }
}
