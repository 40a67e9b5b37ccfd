//! `via command`: no shell, the arguments as JSON on stdin, the result on stdout.

use std::path::Path;
use std::process::Stdio;

use belay_engine::log::ErrorKind;
use belay_engine::{ActionCall, ActionError, Reply};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use super::{broke, decode, unsent};
use crate::net::{MAX_RESULT, too_large};

const MAX_STDERR: u64 = 64 << 10;

/// A program that runs in `folder`, without Belay's secrets, and in a process group of its own.
pub(super) fn prepare(words: &[String], folder: &Path, secrets: &[String]) -> Command {
    let program = words.first().map_or("", String::as_str);
    // Whether a relative path starts before or after the change of folder depends on the platform.
    let mut command = Command::new(if program.contains('/') { folder.join(program) } else { program.into() });
    command.args(words.iter().skip(1)).current_dir(folder).kill_on_drop(true);
    for name in secrets {
        command.env_remove(name);
    }
    #[cfg(unix)]
    command.process_group(0);
    command
}

/// Ends a process and everything that it started, when a call times out or the run is stopped.
pub(super) struct Group(pub(super) Option<u32>);

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = self.0.and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
            rustix::process::kill_process_group(leader, rustix::process::Signal::KILL).ok();
        }
    }
}

pub(super) async fn run(
    call: &ActionCall,
    words: &[String],
    folder: &Path,
    secrets: &[String],
) -> Result<Reply, ActionError> {
    let program = words.first().map_or("", String::as_str);
    let mut command = prepare(words, folder, secrets);
    command
        .env("BELAY_IDEMPOTENCY_KEY", call.idempotency_key())
        .envs(crate::telemetry::traceparent(call).map(|parent| ("TRACEPARENT", parent)))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child =
        command.spawn().map_err(|error| unsent(ErrorKind::Failed, format!("cannot start `{program}`: {error}")))?;
    let mut group = Group(child.id());
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let feed = async {
        // A program need not read its arguments, so a closed pipe is no error.
        if let Some(mut stdin) = stdin {
            stdin.write_all(format!("{}\n", call.args()).as_bytes()).await.ok();
        }
        Ok(())
    };
    let result = async {
        let bytes = read(stdout, MAX_RESULT as u64 + 1, false).await;
        if bytes.len() > MAX_RESULT { Err(broke(ErrorKind::BadResult, too_large())) } else { Ok(bytes) }
    };
    let ((), stdout, stderr) = tokio::try_join!(feed, result, async { Ok(read(stderr, MAX_STDERR, true).await) })?;
    let status =
        child.wait().await.map_err(|error| broke(ErrorKind::Failed, format!("lost track of `{program}`: {error}")))?;
    group.0 = None;
    let code = status.code().ok_or_else(|| broke(ErrorKind::Failed, format!("`{program}` was ended by {status}")))?;
    let raw = decode(&stdout, code != 0)?;
    let raw = raw.strip_suffix('\n').unwrap_or(&raw).to_owned();
    Ok(Reply {
        raw,
        status: code.into(),
        failed: code != 0,
        stderr: String::from_utf8_lossy(&stderr).into_owned(),
        ..Reply::default()
    })
}

/// `drain` reads on past the limit, so that the program is never blocked on a full pipe.
async fn read(pipe: Option<impl AsyncRead + Unpin>, limit: u64, drain: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        (&mut pipe).take(limit).read_to_end(&mut bytes).await.ok();
        if drain {
            tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await.ok();
        }
    }
    bytes
}
