//! `via command`: the arguments as JSON on stdin, and the result on stdout. No shell reads its words.

use belay_engine::Reply;
use belay_engine::log::ErrorKind;
use belay_ir::text;
use belay_net::{BodyError, MAX_RESULT};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStdin, ChildStdout};

use super::Attempt;
use crate::content::{self, ContentError};
use crate::outcome::{Outcome, maybe_sent, not_sent};
use crate::process::{Program, Started, Tail, reports_a_signal};

const MAX_STDERR: usize = 64 << 10;

pub(super) async fn send(attempt: &Attempt<'_>, words: &[String], folder: &str) -> Outcome {
    let name = words.first().map_or("", String::as_str);
    let mut program = Program::new(words, &attempt.folder.join(folder));
    for variable in &attempt.actions.shared.keyring.variables {
        program.command.env_remove(variable);
    }
    program.command.env("BELAY_IDEMPOTENCY_KEY", attempt.call.idempotency_key());
    if let Some(traceparent) = &attempt.traceparent {
        program.command.env("TRACEPARENT", traceparent);
    }
    let Started { mut process, gate, stdout, stderr } =
        program.start().map_err(|error| not_sent(ErrorKind::Failed, format!("cannot start `{name}`: {error}")))?;
    let _claim = process.claim_for(&attempt.call.caller().run);
    let stdin = gate.open().await;

    let last_words = Tail::new(MAX_STDERR);
    let talk = async {
        tokio::join!(feed(stdin, format!("{}\n", attempt.call.args())), last_words.follow(stderr));
        Ok(())
    };
    let (output, ()) = tokio::try_join!(read_output(stdout), talk)?;
    let status = process.wait().await;
    let status = status.map_err(|error| maybe_sent(ErrorKind::Failed, format!("lost track of `{name}`: {error}")))?;
    let stderr = last_words.text();

    let Some(code) = status.code() else {
        return Err(maybe_sent(ErrorKind::Failed, format!("`{name}` was ended by {status}")));
    };
    if attempt.call.is_write() && reports_a_signal(code, &stderr) {
        let mut problem = format!("`{name}` was cut short (exit status {code})");
        if let Some(last_line) = stderr.trim().lines().last() {
            problem += &format!(": {}", text::clip(last_line, 300));
        }
        return Err(maybe_sent(ErrorKind::Failed, problem));
    }
    let failed = code != 0;
    let output = if failed { content::lossy_text(&output, None) } else { content::text(&output, None)? };
    Ok(Reply { raw: without_lone_line_ending(output), status: code.into(), failed, stderr, ..Reply::default() })
}

async fn feed(mut stdin: ChildStdin, arguments: String) {
    // A program need not read its arguments, so a closed pipe is no error.
    stdin.write_all(arguments.as_bytes()).await.ok();
}

async fn read_output(stdout: ChildStdout) -> Result<Vec<u8>, ContentError> {
    let mut output = Vec::new();
    let read = stdout.take(MAX_RESULT as u64 + 1).read_to_end(&mut output).await;
    read.map_err(|error| BodyError::Broken(error.to_string()))?;
    if output.len() > MAX_RESULT { Err(BodyError::TooLarge.into()) } else { Ok(output) }
}

/// One line is a value, and `print` or `echo` added its ending. Several lines are a text, which is kept whole.
fn without_lone_line_ending(output: String) -> String {
    match output.strip_suffix('\n') {
        Some(line) if !line.contains('\n') => line.strip_suffix('\r').unwrap_or(line).to_owned(),
        _ => output,
    }
}
