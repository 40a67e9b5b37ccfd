//! One small shell that outlives Belay just long enough to end what Belay started.
//!
//! It reads a pipe that only Belay can write to, so the end of that pipe is the end of Belay, however it came.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};

use rustix::process::{Pid, Signal, kill_process_group};

use super::marks;

const SCRIPT: &str = include_str!("watchdog.sh");
/// A mark is nine digits that are the same throughout this process, and then ten that count.
const MARKS: u64 = 10_000_000_000;

static PREFIX: LazyLock<u64> = LazyLock::new(|| 100_000_000 + RandomState::new().hash_one(()) % 800_000_000);
static STARTED: AtomicU64 = AtomicU64::new(0);
static WATCHDOG: Mutex<Option<Child>> = Mutex::new(None);

/// A program and its descendants, which end when this is dropped.
pub(super) struct Watch {
    group: Pid,
    pub(super) mark: u64,
    is_spared: bool,
}

/// The child must lead a process group, and must not have started anything yet.
pub(super) fn watch(child: &tokio::process::Child) -> io::Result<Watch> {
    let id = child.id().and_then(|id| i32::try_from(id).ok());
    let group = id.and_then(Pid::from_raw).ok_or(io::ErrorKind::NotFound)?;
    let mark = *PREFIX * MARKS + STARTED.fetch_add(1, Ordering::Relaxed) % MARKS;
    marks::set(group, Some(mark));
    tell("watch", group)?;
    Ok(Watch { group, mark, is_spared: false })
}

impl Watch {
    pub(super) fn spare(&mut self) {
        self.is_spared = true;
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if !self.is_spared {
            kill_process_group(self.group, Signal::KILL).ok();
            marks::end(self.mark);
        }
        // The group's number may soon be another's.
        tell("forget", self.group).ok();
    }
}

fn tell(order: &str, group: Pid) -> io::Result<()> {
    let mut slot = WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner);
    slot.take_if(|watchdog| !matches!(watchdog.try_wait(), Ok(None)));
    let watchdog = match &mut *slot {
        Some(watchdog) => watchdog,
        None => slot.insert(start()?),
    };
    let pipe = watchdog.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
    pipe.write_all(format!("{order} {}\n", group.as_raw_nonzero()).as_bytes())
}

fn start() -> io::Result<Child> {
    let mut command = Command::new("/bin/sh");
    // Its command line does not name Belay, so that it survives whoever kills Belay by name.
    command.args(["-c", r#"eval "$SCRIPT""#, "command-watchdog", &PREFIX.to_string()]);
    command
        .env_clear()
        .env("SCRIPT", SCRIPT)
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .current_dir("/");
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    // In a group of its own, it survives a signal to Belay's.
    let watchdog = command.process_group(0).spawn()?;
    // If this Belay is another's command, its watchdog must outlive it all the same.
    marks::set(Pid::from_child(&watchdog), None);
    Ok(watchdog)
}
