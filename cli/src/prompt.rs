//! Asks the person at the terminal what a run is waiting for.

use std::io::{BufRead, IsTerminal};

use belay_runtime::{Answer, Typed, WaitKind, Waiting};

use crate::story::summary::question;
use crate::terminal::{self, BOLD, DIM, paint};

pub(crate) fn is_possible() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// `None` when the person leaves it for later, with Ctrl-D.
pub(crate) async fn ask(waiting: &Waiting) -> Option<Answer> {
    let hint = match waiting.kind {
        WaitKind::Approval => "approve? [y/n] ".into(),
        WaitKind::Outcome => "did it happen? [y/n] ".into(),
        _ => waiting.expects.as_ref().filter(|ty| *ty != "string").map(|ty| format!("{ty} ")).unwrap_or_default(),
    };
    if matches!(waiting.kind, WaitKind::Approval | WaitKind::Outcome) {
        forget_typed_ahead();
    }
    terminal::log(&format!("\n{}\n", paint(BOLD, question(waiting))));
    loop {
        terminal::log(&format!("{}> ", paint(DIM, &hint)));
        let line = read_line().await?;
        match (waiting.kind, agrees(&line)) {
            (WaitKind::Approval, Some(yes)) => return Some(if yes { Answer::Approve } else { Answer::Reject }),
            (WaitKind::Outcome, Some(false)) => return Some(Answer::NotDone),
            (WaitKind::Outcome, Some(true)) => {
                let Some(ty) = &waiting.expects else { return Some(Answer::Done(None)) };
                terminal::log(&format!(
                    "{}> ",
                    paint(DIM, format!("its result, as {ty}, or Enter if it is not known "))
                ));
                return Some(Answer::Done(
                    Some(read_line().await?).filter(|result| !result.is_empty()).map(Typed::Text),
                ));
            }
            (WaitKind::Approval | WaitKind::Outcome, None) => {}
            _ if line.is_empty() => {}
            // A reply in words may also add a constraint or correct a fact.
            (WaitKind::Question, _) if !line.contains(char::is_whitespace) && line.is_ascii() => {
                return Some(Answer::Value(line.as_str().into()));
            }
            _ => return Some(Answer::Message(line)),
        }
    }
}

/// A `y` that was typed before the question was on the screen must not answer it.
fn forget_typed_ahead() {
    #[cfg(unix)]
    rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush).ok();
}

fn agrees(line: &str) -> Option<bool> {
    match line.to_lowercase().as_str() {
        "y" | "yes" | "是" => Some(true),
        "n" | "no" | "否" => Some(false),
        _ => None,
    }
}

/// On a thread of its own, so that Ctrl-C is still heard.
async fn read_line() -> Option<String> {
    let read = tokio::task::spawn_blocking(|| {
        let mut bytes = Vec::new();
        std::io::stdin().lock().read_until(b'\n', &mut bytes).ok().filter(|length| *length > 0)?;
        // An arrow key arrives as an escape sequence.
        Some(anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string().trim().to_owned())
    });
    read.await.ok().flatten()
}
