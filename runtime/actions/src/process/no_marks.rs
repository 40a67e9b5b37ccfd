//! Only Linux can mark a program's descendants. Elsewhere the process group is all that is known of them.

#[cfg(unix)]
pub(super) fn set(_process: rustix::process::Pid, _mark: Option<u64>) {}

#[cfg(unix)]
pub(super) fn end(_mark: u64) {}

pub(crate) struct Claim;

impl Claim {
    pub(super) fn new(_run: &str, _mark: u64) -> Self {
        Self
    }
}

/// Does nothing on this system, where the watchdog alone ends what an earlier driver left.
pub fn end_orphans(_run: &str) {}
