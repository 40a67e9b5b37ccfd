//! Keeps a second process from taking up a run that is still being driven.
//!
//! The store's fence would stop it from acting twice, but only by making the first process fail.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// The runs that this process is driving.
pub(super) type Held = Arc<Mutex<BTreeSet<String>>>;

/// The system releases the lock if the process dies.
pub(crate) struct Lease {
    run: String,
    held: Held,
    file: Option<(PathBuf, File)>,
}

impl Lease {
    /// `Ok(None)` if someone else has it.
    pub(super) fn take(run: &str, held: &Held, store: Option<&Path>) -> std::io::Result<Option<Self>> {
        if !held.lock().unwrap_or_else(PoisonError::into_inner).insert(run.into()) {
            return Ok(None);
        }
        let mut lease = Self { run: run.into(), held: held.clone(), file: None };
        if let Some(store) = store {
            let path = store.with_added_extension(format!("{}.lock", &belay_ir::digest(run)[..16]));
            let file = File::create(&path)?;
            match file.try_lock() {
                Ok(()) => lease.file = Some((path, file)),
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
        Ok(Some(lease))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.file.iter().for_each(|(path, _)| drop(std::fs::remove_file(path)));
        self.held.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.run);
    }
}
