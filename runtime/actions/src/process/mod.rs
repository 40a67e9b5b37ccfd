//! Starts programs so that neither they nor anything that they start outlives Belay.
//!
//! On Unix a program is held at a gate until three things know of it:
//!
//! - its [`Process`], which ends it when a call times out or is dropped;
//! - the [watchdog], which ends it when Belay does, even by `kill -9`;
//! - a [claim](marks::Claim), by which whoever takes the run up makes sure of that before going on.

mod exit;
#[cfg(target_os = "linux")]
mod marks;
#[cfg(not(target_os = "linux"))]
#[path = "no_marks.rs"]
mod marks;
#[cfg(unix)]
mod watchdog;

use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc;

pub(crate) use exit::reports_a_signal;
pub use marks::end_orphans;

/// Waits for one line, and then becomes the program. If Belay has died meanwhile, the program never starts.
const GATE: &str = r#"read -r belay_gate && exec "$@""#;

/// A program that is yet to start. Its environment may still be changed.
pub(crate) struct Program {
    pub(crate) command: Command,
    path: PathBuf,
    folder: PathBuf,
}

pub(crate) struct Started {
    pub(crate) process: Process,
    pub(crate) gate: Gate,
    pub(crate) stdout: ChildStdout,
    pub(crate) stderr: ChildStderr,
}

pub(crate) struct Gate(ChildStdin);

/// Dropping it ends the program and all that it started, unless the program has succeeded.
pub(crate) struct Process {
    child: Child,
    #[cfg(unix)]
    watch: watchdog::Watch,
}

impl Program {
    pub(crate) fn new(words: &[String], folder: &Path) -> Self {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        let name = words.first().map_or("", String::as_str);
        // Whether a relative path starts before or after the change of folder depends on the platform.
        let path = if name.contains('/') { folder.join(name) } else { PathBuf::from(name) };

        let mut command = Command::new(if cfg!(unix) { Path::new("/bin/sh") } else { &path });
        if cfg!(unix) {
            command.args(["-c", GATE, "belay"]).arg(&path);
        }
        #[cfg(unix)]
        command.process_group(0);
        command.args(words.iter().skip(1)).current_dir(&folder).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self { command, path, folder }
    }

    pub(crate) fn start(mut self) -> io::Result<Started> {
        #[cfg(unix)]
        self.locate()?;
        let mut child = self.command.spawn()?;
        let (Some(stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let process = Process {
            #[cfg(unix)]
            watch: watchdog::watch(&child)?,
            child,
        };
        Ok(Started { process, gate: Gate(stdin), stdout, stderr })
    }

    /// Behind the gate, a program that is missing could not be told from one that ran and failed.
    #[cfg(unix)]
    fn locate(&self) -> io::Result<()> {
        use rustix::fs::{Access, access};

        if self.path.is_absolute() {
            return Ok(access(&self.path, Access::EXEC_OK)?);
        }
        let search_path = std::env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
        for place in std::env::split_paths(&search_path) {
            let candidate = self.folder.join(place).join(&self.path);
            if candidate.is_file() && access(&candidate, Access::EXEC_OK).is_ok() {
                return Ok(());
            }
        }
        Err(io::Error::new(io::ErrorKind::NotFound, "there is no such program on the PATH"))
    }
}

impl Gate {
    /// Lets the program run, and gives its stdin.
    pub(crate) async fn open(mut self) -> ChildStdin {
        if cfg!(unix) {
            // If the gate has died, waiting for the process says so.
            self.0.write_all(b"\n").await.ok();
        }
        self.0
    }
}

impl Process {
    /// Notes that the process is at work for a run, for as long as the claim is kept.
    pub(crate) fn claim_for(&self, run: &str) -> marks::Claim {
        #[cfg(unix)]
        return marks::Claim::new(run, self.watch.mark);
        #[cfg(not(unix))]
        marks::Claim::new(run, 0)
    }

    /// What a program that succeeded leaves in the background may go on until Belay ends.
    pub(crate) async fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.child.wait().await?;
        #[cfg(unix)]
        if status.success() {
            self.watch.spare();
        }
        Ok(status)
    }
}

/// As a task of its own, so that a call that is dropped never leaves half a line.
pub(crate) async fn write_lines(mut stdin: ChildStdin, mut lines: mpsc::UnboundedReceiver<String>) {
    while let Some(line) = lines.recv().await {
        if stdin.write_all(line.as_bytes()).await.is_err() {
            return;
        }
    }
}

/// The end of what a program wrote to stderr, which is where it says why it stopped.
#[derive(Clone)]
pub(crate) struct Tail {
    bytes: Arc<Mutex<Vec<u8>>>,
    limit: usize,
}

impl Tail {
    pub(crate) fn new(limit: usize) -> Self {
        Self { bytes: Arc::default(), limit }
    }

    /// Reads to the end, so that the program is never blocked on a full pipe.
    pub(crate) async fn follow(&self, mut stderr: ChildStderr) {
        let mut chunk = vec![0; 8192];
        while let Ok(read @ 1..) = stderr.read(&mut chunk).await {
            let mut bytes = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
            bytes.extend_from_slice(&chunk[..read]);
            let excess = bytes.len().saturating_sub(self.limit);
            bytes.drain(..excess);
        }
    }

    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap_or_else(PoisonError::into_inner)).into_owned()
    }
}
