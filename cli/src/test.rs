//! `belay test`.

use belay::test::{TestOptions, TestReport, TestResult};
use serde_json::{Value as Json, json};

use crate::args::{Format, Shared, Test};
use crate::terminal::{self, BAD, DIM, GOOD, PLAIN, WARY, count, paint, row, show_errors};
use crate::{Exit, Outcome, load};

pub(crate) fn test(flags: &Test, shared: &Shared) -> Outcome {
    let options = TestOptions { filters: flags.filter.clone(), runs: flags.runs, seed: flags.seed };
    let show = |test: &TestResult| {
        if shared.format == Format::Human && (!shared.quiet || test.failure.is_some()) {
            // If stdout cannot be written, the summary fails in the same way.
            terminal::out(&line(test)).ok();
        }
    };
    let report = load::project(&flags.paths, shared)?.test_with_progress(&options, show).map_err(show_errors)?;
    if let Some(file) = &flags.junit {
        terminal::save(Some(file), &report.to_junit())?;
    }
    match shared.format {
        Format::Json => terminal::out_json(&to_json(&report))?,
        Format::Junit => terminal::out(&report.to_junit())?,
        _ if flags.coverage => terminal::out(&(summary(&report) + &not_reached(&report)))?,
        _ => terminal::out(&summary(&report))?,
    }
    Ok(Exit::unless(report.failed() > 0))
}

fn line(test: &TestResult) -> String {
    let name = paint(PLAIN, test.name.replace('\n', " "));
    if let Some(details) = test.explain() {
        return format!("{} {name}\n{details}\n", paint(BAD.bold(), "FAILED"));
    }
    let mut line = format!("{} {name}", paint(GOOD, "ok    "));
    if let Some(runs) = test.runs {
        line += &format!(" {}", paint(DIM, format!("({} tried; a search, not a proof)", count(runs, "run"))));
    }
    line + "\n"
}

fn summary(report: &TestReport) -> String {
    let tests = count(report.tests.len(), "test");
    let mut said = match report.failed() {
        0 => paint(GOOD, format!("{tests} passed")),
        failed => paint(BAD, format!("{failed} of {tests} failed")),
    };
    let mut shares = Vec::new();
    for (kind, share) in report.coverage.kinds() {
        if share.total > 0 {
            shares.push(format!("{}/{} {kind}", share.reached, share.total));
        }
    }
    if !shares.is_empty() {
        said += &format!("; they reached {}", shares.join(", "));
    }
    format!("\n{said}\n")
}

fn not_reached(report: &TestReport) -> String {
    let mut rows = String::new();
    for (kind, share) in report.coverage.kinds() {
        if !share.missed.is_empty() {
            rows += &row(WARY, kind, share.missed.join("\n"));
        }
    }
    if rows.is_empty() { rows } else { format!("Not reached:\n{rows}") }
}

fn to_json(report: &TestReport) -> Json {
    let mut tests = Vec::new();
    for TestResult { name, file, line, runs, failure, .. } in &report.tests {
        tests.push(json!({
            "name": name,
            "file": file,
            "line": line,
            "passed": failure.is_none(),
            "runs": runs,
            "failure": failure,
        }));
    }
    let failed = report.failed();
    json!({ "tests": tests, "passed": report.tests.len() - failed, "failed": failed, "coverage": report.coverage })
}
