//! The outcome of tests, for a person and as JSON.

use serde_json::{Value as Json, json};

use super::coverage::{Coverage, Kind};
use super::{Case, Problem};
use crate::terminal::{BAD, DIM, GOOD, PLAIN, WARY, count, paint, row};

pub(super) fn place(case: &Case) -> String {
    let line = case.failure.as_ref().and_then(|failure| failure.line).or(case.line);
    format!("{}{}", case.file, line.map(|line| format!(":{line}")).unwrap_or_default())
}

pub(super) fn case(case: &Case) -> String {
    let name = paint(PLAIN, case.name.replace('\n', " "));
    match (&case.failure, case.runs) {
        (None, None) => format!("{} {name}\n", paint(GOOD, "ok    ")),
        (None, Some(runs)) => format!(
            "{} {name} {}\n",
            paint(GOOD, "ok    "),
            paint(DIM, format!("({} tried; a search, not a proof)", count(runs, "run")))
        ),
        (Some(problem), _) => format!("{} {name}\n{}\n", paint(BAD.bold(), "FAILED"), details(case, problem)),
    }
}

pub(super) fn details(case: &Case, problem: &Problem) -> String {
    let indented = |text: &str| text.lines().map(|line| format!("    {line}\n")).collect::<String>();
    let round = problem.round.map(|round| format!(", in round {round}")).unwrap_or_default();
    let mut shown = row(PLAIN, "at", format!("{}{round}", place(case)));
    shown.extend(problem.expected.iter().map(|line| row(PLAIN, "the line", line)));
    shown += &row(BAD, "but", &problem.why);
    shown.extend(case.runs.map(|runs| row(PLAIN, "found", format!("after {}", count(runs, "run")))));
    shown.extend((!problem.story.is_empty()).then(|| format!("\n{}", indented(&problem.story))));
    shown.extend(problem.shortest.iter().map(|test| {
        format!(
            "\n  The shortest run that was found, as a test to paste:\n\n{}",
            indented(&paint(PLAIN, test.trim_end()))
        )
    }));
    shown
}

/// `in_full` lists what no test reached.
pub(super) fn summary(cases: &[Case], coverage: &Coverage, in_full: bool) -> String {
    let failed = cases.iter().filter(|case| case.failure.is_some()).count();
    let verdict = match failed {
        0 => paint(GOOD, format!("{} passed", count(cases.len(), "test"))),
        _ => paint(BAD, format!("{failed} of {} failed", count(cases.len(), "test"))),
    };
    let kinds = Kind::ALL.map(|(kind, name)| (name, coverage.of(kind)));
    let shares: Vec<String> = kinds
        .iter()
        .filter(|(_, (all, _))| *all > 0)
        .map(|(name, (all, missed))| format!("{}/{all} {name}", all - missed.len()))
        .collect();
    let missed = kinds.iter().filter(|(_, (_, missed))| in_full && !missed.is_empty());
    let missed: String = missed.map(|(name, (_, missed))| row(WARY, name, missed.join("\n"))).collect();
    let heading = if missed.is_empty() { "" } else { "Not reached:\n" };
    format!(
        "\n{verdict}{}\n{heading}{missed}",
        if shares.is_empty() { String::new() } else { format!("; they reached {}", shares.join(", ")) }
    )
}

pub(super) fn json(cases: &[Case], coverage: &Coverage) -> Json {
    let one = |case: &Case| {
        let failure = case.failure.as_ref().map(|problem| {
            json!({ "line": problem.line, "expected": problem.expected, "round": problem.round, "why": problem.why, "shortest": problem.shortest })
        });
        json!({ "name": case.name, "file": case.file, "line": case.line, "passed": failure.is_none(), "runs": case.runs, "failure": failure })
    };
    let share = |(kind, name): (Kind, &str)| {
        let (all, missed) = coverage.of(kind);
        (name.to_owned(), json!({ "total": all, "reached": all - missed.len(), "missed": missed }))
    };
    let failed = cases.iter().filter(|case| case.failure.is_some()).count();
    json!({ "tests": cases.iter().map(one).collect::<Json>(), "passed": cases.len() - failed, "failed": failed, "coverage": Kind::ALL.map(share).into_iter().collect::<Json>() })
}
