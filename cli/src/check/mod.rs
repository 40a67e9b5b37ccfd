//! `belay check`.

mod find;
mod fix;
mod github;
mod sarif;

use std::path::PathBuf;

use belay_compiler::internal::{Levels, Workspace};
use belay_compiler::{Diagnostic, Severity};
use belay_runtime::Disk;
pub(crate) use find::{agent_files, agent_files_in};
pub(crate) use sarif::uri;

use crate::args::{Check, Format, Shared};
use crate::terminal::{self, BAD, GOOD, WARY, count, paint};
use crate::{Exit, Outcome, load};

/// One fix may bring another fault to light.
const MAX_PASSES: usize = 10;

pub(crate) fn check(check: &Check, shared: &Shared) -> Outcome {
    let files = agent_files(&check.paths)?;
    let mut sources = Vec::new();
    for file in &files {
        match load::built_text(file) {
            Some(text) => belay_runtime::internal::validate(&load::read_built(file, &text)?)?,
            None => sources.push((file.clone(), load::levels(file, shared)?)),
        }
    }
    let (mut diagnostics, mut fixed) = (diagnose(&sources), 0);
    for _ in (0..MAX_PASSES).filter(|_| check.fix || check.unsafe_fixes) {
        match fix::apply(&diagnostics, check.unsafe_fixes)? {
            0 => break,
            made => (diagnostics, fixed) = (diagnose(&sources), fixed + made),
        }
    }
    terminal::out(&match shared.format {
        Format::Json => terminal::json(&std::collections::BTreeMap::from([("diagnostics", &diagnostics)]))?,
        Format::Github => diagnostics.iter().map(github::annotation).collect(),
        Format::Sarif => terminal::json(&sarif::log(&diagnostics))?,
        _ => diagnostics.iter().map(|diagnostic| diagnostic.render(true) + "\n").collect(),
    })?;
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity() == Severity::Error).count();
    let warnings = diagnostics.len() - errors;
    if !shared.quiet && matches!(shared.format, Format::Human | Format::Github) {
        let found = match (errors, warnings) {
            (0, 0) => paint(GOOD, "no problems"),
            (0, _) => paint(WARY, count(warnings, "warning")),
            (_, 0) => paint(BAD, count(errors, "error")),
            _ => paint(BAD, format!("{} and {}", count(errors, "error"), count(warnings, "warning"))),
        };
        terminal::log(&format!(
            "Checked {}: {found}{}\n",
            count(files.len(), "file"),
            about_fixes(fixed, &diagnostics)
        ));
    }
    Ok(if errors > 0 || (check.deny_warnings && warnings > 0) { Exit::Short } else { Exit::Success })
}

fn diagnose(files: &[(PathBuf, Levels)]) -> Vec<Diagnostic> {
    let mut workspace = Workspace::new(&Disk, files.iter().map(|(file, _)| file.clone()));
    files.iter().for_each(|(file, levels)| workspace.check(file, levels));
    workspace.finish()
}

fn about_fixes(made: usize, left: &[Diagnostic]) -> String {
    let fixable = |safe| left.iter().filter(|each| each.fix().is_some_and(|fix| fix.is_safe == safe)).count();
    let parts = [
        (made, "fixed"),
        (fixable(true), "can be fixed with --fix"),
        (fixable(false), "can be guessed at with --unsafe-fixes"),
    ];
    parts.iter().filter(|(number, _)| *number > 0).map(|(number, words)| format!("; {number} {words}")).collect()
}
