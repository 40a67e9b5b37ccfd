//! Finds a program's descendants on Linux, even those that left its process group, as `timeout` and daemons do.
//!
//! A program is marked with a number in its limit on file locks. Linux does not enforce that limit, shows it in
//! `/proc`, and hands it down to every descendant, whatever becomes of its parent, session or environment.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::process::{Pid, Resource, Rlimit, Signal, geteuid, getrlimit, kill_process, prlimit};

/// `None` takes a mark away. Where the system allows no mark, the process group alone is ended.
pub(super) fn set(process: Pid, mark: Option<u64>) {
    let maximum = getrlimit(Resource::Locks).maximum;
    prlimit(Some(process), Resource::Locks, Rlimit { current: mark.or(maximum), maximum }).ok();
}

/// Kills every process with the mark. One may fork meanwhile, so it looks until no new one is found.
pub(super) fn end(mark: u64) {
    let mut killed = BTreeSet::new();
    loop {
        let earlier = killed.len();
        for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
            if let Ok(id) = entry.file_name().to_string_lossy().parse()
                && mark_of(id) == Some(mark)
                && let Some(process) = Pid::from_raw(id)
                && killed.insert(id)
            {
                kill_process(process, Signal::KILL).ok();
            }
        }
        if killed.len() == earlier {
            return;
        }
    }
}

fn mark_of(process: i32) -> Option<u64> {
    let limits = fs::read_to_string(format!("/proc/{process}/limits")).ok()?;
    let (_, rest) = limits.split_once("Max file locks")?;
    rest.split_whitespace().next()?.parse().ok()
}

/// An empty file, named `RUN-MARK.N`, which says that the processes with that mark are making a call of that run.
pub(crate) struct Claim(Option<PathBuf>);

impl Claim {
    pub(super) fn new(run: &str, mark: u64) -> Self {
        DirBuilder::new().mode(0o700).create(claims_path()).ok();
        // Calls that a run makes at once may share a server.
        static MADE: AtomicU64 = AtomicU64::new(0);
        let name = format!("{}{mark}.{}", claim_prefix(run), MADE.fetch_add(1, Ordering::Relaxed));
        let path = claims_folder().map(|folder| folder.join(name));
        Self(path.filter(|path| File::create(path).is_ok()))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            fs::remove_file(path).ok();
        }
    }
}

/// Ends the commands and stdio servers that an earlier driver on this machine left in the middle of a run's call.
/// Whoever takes a run up calls it first, holding the run's lease.
///
/// The earlier driver's watchdog does the same, but may not have had its turn yet, and does nothing while that
/// driver is only hung.
pub fn end_orphans(run: &str) {
    let Some(folder) = claims_folder() else { return };
    let prefix = claim_prefix(run);
    for claim in fs::read_dir(folder).into_iter().flatten().flatten() {
        if let Some(rest) = claim.file_name().to_string_lossy().strip_prefix(&prefix)
            && let Some((mark, _)) = rest.split_once('.')
            && let Ok(mark) = mark.parse()
        {
            end(mark);
            fs::remove_file(claim.path()).ok();
        }
    }
}

fn claim_prefix(run: &str) -> String {
    format!("{}-", &belay_ir::digest(run)[..32])
}

/// In memory, so claims go when the machine's processes do, and the same whatever the store or `TMPDIR`.
fn claims_path() -> PathBuf {
    format!("/dev/shm/belay-{}", geteuid().as_raw()).into()
}

/// Only if no other user can put a claim there.
fn claims_folder() -> Option<PathBuf> {
    let path = claims_path();
    let about = fs::symlink_metadata(&path).ok()?;
    let is_private = about.is_dir() && about.uid() == geteuid().as_raw() && about.mode() & 0o077 == 0;
    is_private.then_some(path)
}
