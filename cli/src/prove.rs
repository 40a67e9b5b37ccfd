//! `belay prove`.

use std::path::PathBuf;

use belay::prove::{Claim, ProofReport, ProveOptions, Standing};
use clap::Args;

use crate::args::{Format, Shared};
use crate::terminal::{self, BAD, GOOD, PLAIN, WARY, paint, show_errors};
use crate::{Exit, Failure, Outcome, load};

#[derive(Args)]
pub(crate) struct Prove {
    /// Files, or folders to search for .agent files
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only the tests with these words in their name; may repeat
    #[arg(long, short = 'k', value_name = "WORDS", conflicts_with = "against")]
    filter: Vec<String>,
    /// Look for a call that these policies and the agent's own judge differently, or prove that there is none
    #[arg(long, value_name = "DIR")]
    against: Vec<PathBuf>,
    /// The time for the whole command, in seconds or as in 2m; what is not decided by then is unknown
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = time)]
    timeout: std::time::Duration,
    /// Write JUnit XML to this file too
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
#[error("write a time above zero, such as 30s or 2m")]
struct BadTime;

fn time(written: &str) -> Result<std::time::Duration, BadTime> {
    let length = belay::Duration::parse(written).or_else(|| belay::Duration::parse(&format!("{written}s")));
    length.filter(|length| length.0 > 0).map(belay::Duration::to_std).ok_or(BadTime)
}

pub(crate) fn prove(flags: &Prove, shared: &Shared) -> Outcome {
    let options =
        ProveOptions { filters: flags.filter.clone(), against: flags.against.clone(), timeout: flags.timeout };
    let mut last_test = None;
    let show = |claim: &Claim| {
        if shared.format == Format::Human && (!shared.quiet || claim.result != Standing::Proved) {
            let is_first = last_test.replace((claim.file.clone(), claim.test.clone())) != last_test;
            // If stdout cannot be written, the summary fails in the same way.
            terminal::out(&line(claim, is_first)).ok();
        }
    };
    let report = load::project(&flags.paths, shared)?.prove_with_progress(&options, show).map_err(show_errors)?;
    if let Some(file) = &flags.junit {
        terminal::save(Some(file), &report.to_junit())?;
    }
    match shared.format {
        Format::Json => terminal::out_json(&report.to_json())?,
        Format::Sarif => terminal::out_json(&report.to_sarif())?,
        Format::Junit => terminal::out(&report.to_junit())?,
        _ => terminal::out(&summary(&report))?,
    }
    if report.results.is_empty() {
        let fix = "add a test with `against any model` and an `always` line";
        return Err(Failure(format!("there is nothing to prove here; {fix}")));
    }
    Ok(Exit::unless(report.count(Standing::Proved) < report.results.len()))
}

fn line(claim: &Claim, is_first_of_its_test: bool) -> String {
    let label = match claim.result {
        Standing::Proved => paint(GOOD, "proved "),
        Standing::Refuted => paint(BAD.bold(), "REFUTED"),
        Standing::Unknown => paint(WARY.bold(), "UNKNOWN"),
    };
    let on_one_line = |text: &str| Vec::from_iter(text.lines().map(str::trim)).join(" ");
    let title = if is_first_of_its_test { paint(PLAIN.bold(), on_one_line(&claim.test)) + "\n" } else { String::new() };
    format!("{title}{label} {}\n{}\n", paint(PLAIN, on_one_line(&claim.text)), claim.explain())
}

fn summary(report: &ProofReport) -> String {
    let mut said = String::new();
    for finding in &report.findings {
        said += &format!("{} {}\n", paint(WARY, "warning"), paint(PLAIN, finding));
    }
    let kinds = [(Standing::Proved, GOOD), (Standing::Refuted, BAD), (Standing::Unknown, WARY)];
    let counts = kinds.into_iter().filter(|(kind, _)| report.count(*kind) > 0);
    let counts =
        Vec::from_iter(counts.map(|(kind, style)| paint(style, format!("{} {}", report.count(kind), kind.name()))));
    if counts.is_empty() { said } else { format!("{said}{}\n", counts.join(", ")) }
}
