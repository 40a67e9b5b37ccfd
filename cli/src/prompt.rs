//! Asks the person at the terminal what a run is waiting for.

use std::io::{BufRead, IsTerminal};

use belay::story::{question, without_colour};
use belay::{Answer, Typed, WaitKind, Waiting};

use crate::terminal::{self, BOLD, DIM, paint};

pub(crate) fn is_possible() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// `None` when the person leaves it for later, with Ctrl-D.
pub(crate) async fn ask(waiting: &Waiting) -> Option<Answer> {
    if matches!(waiting.kind, WaitKind::Approval | WaitKind::Outcome) {
        forget_typed_ahead();
    }
    terminal::log(&format!("\n{}\n", paint(BOLD, question(waiting))));
    match waiting.kind {
        WaitKind::Approval => Some(if agrees("approve? [y/n] ").await? { Answer::Approve } else { Answer::Reject }),
        WaitKind::Outcome => ask_outcome(waiting).await,
        _ => ask_words(waiting).await,
    }
}

async fn ask_outcome(waiting: &Waiting) -> Option<Answer> {
    if !agrees("did it happen? [y/n] ").await? {
        return Some(Answer::NotDone);
    }
    let Some(ty) = &waiting.expects else { return Some(Answer::Done(None)) };
    let result = read_line(&format!("its result, as {ty}, or Enter if it is not known ")).await?;
    Some(Answer::Done((!result.is_empty()).then_some(Typed::Text(result))))
}

async fn ask_words(waiting: &Waiting) -> Option<Answer> {
    let hint = match waiting.expects.as_deref() {
        None | Some("string") => String::new(),
        Some(ty) => format!("{ty} "),
    };
    let mut line = String::new();
    while line.is_empty() {
        line = read_line(&hint).await?;
    }
    // A reply in words may also add a constraint or correct a fact.
    let is_value = waiting.kind == WaitKind::Question && line.is_ascii() && !line.contains(char::is_whitespace);
    Some(if is_value { Answer::Value(Typed::Text(line)) } else { Answer::Message(line) })
}

/// A `y` that was typed before the question was on the screen must not answer it.
fn forget_typed_ahead() {
    #[cfg(unix)]
    rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush).ok();
}

async fn agrees(hint: &str) -> Option<bool> {
    loop {
        match read_line(hint).await?.to_lowercase().as_str() {
            "y" | "yes" | "是" => return Some(true),
            "n" | "no" | "否" => return Some(false),
            _ => {}
        }
    }
}

/// On a thread of its own, so that Ctrl-C is still heard.
async fn read_line(hint: &str) -> Option<String> {
    terminal::log(&format!("{}> ", paint(DIM, hint)));
    let read = tokio::task::spawn_blocking(|| {
        let mut bytes = Vec::new();
        let length = std::io::stdin().lock().read_until(b'\n', &mut bytes).ok()?;
        // An arrow key arrives as an escape sequence.
        (length > 0).then(|| without_colour(&String::from_utf8_lossy(&bytes)).trim().to_owned())
    });
    read.await.ok().flatten()
}
