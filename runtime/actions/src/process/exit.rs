//! Tells a program that reports a failure from a wrapper that reports its child's death.

/// The signals that end a program from outside or in a crash.
const SIGNALS: [&str; 14] =
    ["ABRT", "ALRM", "BUS", "FPE", "HUP", "ILL", "INT", "KILL", "PIPE", "QUIT", "SEGV", "SYS", "TERM", "XCPU"];
/// What shells and `make` call them.
const DESCRIPTIONS: [&str; 8] = [
    "Alarm clock",
    "Bus error",
    "Floating point exception",
    "Hangup",
    "Illegal instruction",
    "Killed",
    "Segmentation fault",
    "Terminated",
];
/// How other wrappers say it.
const PHRASES: [&str; 7] = [
    "(core dumped)",
    "by signal",
    "with signal",
    "signal: killed",
    "signal: terminated",
    "subprocess.TimeoutExpired",
    "KeyboardInterrupt",
];
/// What comes before a child's exit status when Python, Node, Go or `make` quote it.
const QUOTES: [&str; 5] = ["exit status ", "exit code ", "exited with code ", "status: ", "] Error "];

/// Whether an exit status, with what was written to stderr, says that a process died by a signal.
pub(crate) fn reports_a_signal(code: i32, stderr: &str) -> bool {
    code != 0 && (is_signal_status(code) || stderr.lines().any(names_a_signal))
}

/// Shells give 128 + N, and a Python parent that passes on its child's -N gives 256 - N. `timeout` gives 124, and
/// `xargs` 125. On Windows a crash is a status beyond a byte.
fn is_signal_status(code: i32) -> bool {
    matches!(code, 124 | 125) || !(0..=128).contains(&code)
}

fn names_a_signal(line: &str) -> bool {
    for word in line.split(|c: char| !c.is_ascii_alphanumeric()) {
        if word.strip_prefix("SIG").is_some_and(|name| SIGNALS.contains(&name)) {
            return true;
        }
    }
    PHRASES.iter().any(|phrase| line.contains(phrase)) || describes_a_signal(line) || quotes_a_signal_status(line)
}

/// A description stands alone, ends a line of `make`, or follows a process id in a line of bash.
fn describes_a_signal(line: &str) -> bool {
    for description in DESCRIPTIONS {
        let Some((before, after)) = line.split_once(description) else { continue };
        let starts_well = before.is_empty() || before.trim_end().ends_with(|c: char| c.is_ascii_digit() || c == ']');
        let ends_well = after.is_empty() || after.starts_with("  ") || after.starts_with(':');
        if starts_well && ends_well {
            return true;
        }
    }
    false
}

/// Only a status that a wrapper would give counts here, since `status: 404` is likelier to be HTTP's.
fn quotes_a_signal_status(line: &str) -> bool {
    for quote in QUOTES {
        let Some((_, rest)) = line.split_once(quote) else { continue };
        let digits = rest.split(|c: char| !c.is_ascii_digit() && c != '-').next().unwrap_or_default();
        if matches!(digits.parse(), Ok(-31..=-1 | 124 | 129..=159)) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_says_no_in_its_own_words_is_believed() {
        for (code, stderr) in [
            (1, "card declined"),
            (1, "Terminated contracts cannot be paid"),
            (1, "account state: Terminated"),
            (1, "the SIGNATURE is wrong, status: 402"),
            (2, "make: *** [Makefile:2: pay] Error 1"),
            (128, "fatal: not a git repository"),
            (0, "Killed"),
        ] {
            assert!(!reports_a_signal(code, stderr), "{stderr}");
        }
    }
}
