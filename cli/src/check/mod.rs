//! `belay check` and `belay build`.

mod find;
mod github;
mod sarif;

use std::collections::BTreeSet;
use std::path::Path;

use belay_compiler::{Diagnostic, Severity};
use belay_runtime::Disk;

use crate::args::{Build, Check, Format, Shared};
use crate::terminal::{self, BAD, GOOD, WARY, count, paint};
use crate::{Exit, Failure, Outcome, load};

pub(crate) fn check(check: &Check, shared: &Shared) -> Outcome {
    let files = find::agent_files(&check.paths)?;
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    for file in &files {
        match load::built_text(file) {
            Some(text) => belay_runtime::internal::validate(&load::read_built(file, &text)?)?,
            None => diagnostics.extend(belay_compiler::compile(file, &Disk).diagnostics),
        }
    }
    // A file that several others import is reported once.
    let mut seen = BTreeSet::new();
    diagnostics.retain(|diagnostic| seen.insert(diagnostic.to_string()));
    terminal::out(&match shared.format {
        Format::Human => diagnostics.iter().map(|diagnostic| diagnostic.render(true) + "\n").collect(),
        Format::Json => terminal::json(&std::collections::BTreeMap::from([("diagnostics", &diagnostics)]))?,
        Format::Github => diagnostics.iter().map(github::annotation).collect(),
        Format::Sarif => terminal::json(&sarif::log(&diagnostics))?,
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
        terminal::log(&format!("Checked {}: {found}\n", count(files.len(), "file")));
    }
    Ok(if errors > 0 || (check.deny_warnings && warnings > 0) { Exit::Short } else { Exit::Success })
}

pub(crate) fn build(build: &Build) -> Outcome {
    let (program, _) = load::program(&build.file)?;
    let json = program.to_json() + "\n";
    match build.output.as_deref().filter(|path| *path != Path::new("-")) {
        None => terminal::out(&json)?,
        Some(path) if path.extension().is_some_and(|extension| extension == "agent" || extension == "rego") => {
            return Err(Failure(format!("{} names a source file; write the IR to a .json file", path.display())));
        }
        Some(path) => {
            replace(path, &json).map_err(|error| Failure(format!("cannot write {}: {error}", path.display())))?
        }
    }
    Ok(Exit::Success)
}

/// Runs read their policies from this file again, so they must never find half of one.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    if path.symlink_metadata().is_ok_and(|existing| !existing.is_file()) {
        return std::fs::write(path, text);
    }
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let draft = path.with_added_extension(format!("{}.tmp", std::process::id()));
    std::fs::write(&draft, text).and_then(|()| std::fs::rename(&draft, path)).inspect_err(|_| {
        std::fs::remove_file(&draft).ok();
    })
}
