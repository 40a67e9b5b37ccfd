//! The locks of a SQLite store: a file beside it for each run that is being driven.
//!
//! The system frees the lock of a process that dies. One that hangs keeps it, but stops touching the file, and then
//! another process replaces the file.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::SystemTime;

use super::database::{HEARTBEAT, LOCK_TIMEOUT};
use super::sqlite::private_file;

pub(super) struct LockFiles {
    store: PathBuf,
    held: Arc<Mutex<Held>>,
}

#[derive(Default)]
struct Held {
    files: Vec<Weak<File>>,
    /// A thread is touching them.
    is_beating: bool,
}

pub(super) struct LockFile {
    path: PathBuf,
    file: Arc<File>,
}

impl LockFiles {
    pub(super) fn beside(store: PathBuf) -> Self {
        Self { store, held: Arc::default() }
    }

    fn path(&self, run: &str) -> PathBuf {
        self.store.with_added_extension(format!("{}.lock", &belay_ir::digest(run)[..16]))
    }

    pub(super) fn is_locked(&self, run: &str) -> bool {
        is_fresh(&self.path(run))
    }

    pub(super) fn lock(&self, run: &str) -> io::Result<Option<LockFile>> {
        let path = self.path(run);
        loop {
            let file = private_file().open(&path)?;
            match file.try_lock() {
                // Its last holder removed it between the two calls.
                _ if is_removed(&file) => {}
                Ok(()) => return self.hold(path, file).map(Some),
                Err(TryLockError::WouldBlock) if is_fresh(&path) => return Ok(None),
                Err(TryLockError::WouldBlock) => {
                    if std::fs::remove_file(&path).is_err() {
                        return Ok(None);
                    }
                }
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    fn hold(&self, path: PathBuf, file: File) -> io::Result<LockFile> {
        touch(&file);
        let lock = LockFile { path, file: Arc::new(file) };
        let mut held = self.held.lock().unwrap_or_else(PoisonError::into_inner);
        if !held.is_beating {
            let shared = self.held.clone();
            std::thread::Builder::new().name("heartbeat".into()).spawn(move || beat(&shared))?;
            held.is_beating = true;
        }
        held.files.push(Arc::downgrade(&lock.file));
        Ok(lock)
    }
}

/// Until no lock is held.
fn beat(held: &Mutex<Held>) {
    loop {
        std::thread::sleep(HEARTBEAT);
        let mut held = held.lock().unwrap_or_else(PoisonError::into_inner);
        held.files.retain(|file| file.strong_count() > 0);
        if held.files.is_empty() {
            held.is_beating = false;
            return;
        }
        for file in held.files.iter().filter_map(Weak::upgrade) {
            touch(&file);
        }
    }
}

/// A failure can only cost the lock, and the log's own fence then keeps the run safe.
fn touch(file: &File) {
    file.set_modified(SystemTime::now()).ok();
}

fn is_fresh(path: &Path) -> bool {
    let Ok(touched) = path.metadata().and_then(|about| about.modified()) else { return false };
    touched.elapsed().unwrap_or_default() < LOCK_TIMEOUT
}

#[cfg(unix)]
fn is_removed(file: &File) -> bool {
    file.metadata().is_ok_and(|about| std::os::unix::fs::MetadataExt::nlink(&about) == 0)
}

#[cfg(not(unix))]
fn is_removed(_: &File) -> bool {
    false
}

impl Drop for LockFile {
    fn drop(&mut self) {
        // If this process hung, the file at that path is now another's.
        if !is_removed(&self.file) {
            std::fs::remove_file(&self.path).ok();
        }
        self.file.unlock().ok();
    }
}
