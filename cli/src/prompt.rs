//! Asks the person at the terminal what a run is waiting for.

use std::io::{BufRead, IsTerminal};

use belay_runtime::{Answer, WaitKind, Waiting};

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
    terminal::log(&format!("\n{}\n", paint(BOLD, question(waiting))));
    loop {
        terminal::log(&format!("{}> ", paint(DIM, &hint)));
        let line = read_line().await?;
        match (waiting.kind, agrees(&line)) {
            (WaitKind::Approval, Some(yes)) => return Some(if yes { Answer::Approve } else { Answer::Reject }),
            (WaitKind::Outcome, Some(yes)) => return Some(if yes { Answer::Done(None) } else { Answer::NotDone }),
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
        Some(String::from_utf8_lossy(&bytes).trim().to_owned())
    });
    read.await.ok().flatten()
}
