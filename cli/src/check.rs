//! `belay check`.

use std::collections::BTreeMap;

use belay::check::{Checked, Fixes};

use crate::args::{Check, Format, Shared};
use crate::terminal::{self, BAD, GOOD, WARY, count, paint};
use crate::{Exit, Outcome, load};

pub(crate) fn check(flags: &Check, shared: &Shared) -> Outcome {
    let project = load::project(&flags.paths, shared)?;
    let checked = if flags.unsafe_fixes {
        project.fix(Fixes::Guesses)?
    } else if flags.fix {
        project.fix(Fixes::Safe)?
    } else {
        project.check()?
    };
    match shared.format {
        Format::Json => terminal::out_json(&BTreeMap::from([("diagnostics", &checked.diagnostics)]))?,
        Format::Github => terminal::out(&checked.to_github_annotations())?,
        Format::Sarif => terminal::out_json(&checked.to_sarif())?,
        _ => terminal::out(&terminal::diagnostics(&checked.diagnostics))?,
    }
    if !shared.quiet && matches!(shared.format, Format::Human | Format::Github) {
        let files = count(project.files().len(), "file");
        terminal::log(&format!("Checked {files}: {}{}\n", findings(&checked), fixes(&checked)));
    }
    Ok(Exit::unless(checked.errors() > 0 || (flags.deny_warnings && checked.warnings() > 0)))
}

fn findings(checked: &Checked) -> String {
    match (checked.errors(), checked.warnings()) {
        (0, 0) => paint(GOOD, "no problems"),
        (0, warnings) => paint(WARY, count(warnings, "warning")),
        (errors, 0) => paint(BAD, count(errors, "error")),
        (errors, warnings) => paint(BAD, format!("{} and {}", count(errors, "error"), count(warnings, "warning"))),
    }
}

fn fixes(checked: &Checked) -> String {
    let offered = || checked.diagnostics.iter().filter_map(|diagnostic| diagnostic.fix());
    let mut said = String::new();
    for (number, words) in [
        (checked.fixed, "fixed"),
        (offered().filter(|fix| fix.is_safe).count(), "can be fixed with --fix"),
        (offered().filter(|fix| !fix.is_safe).count(), "can be guessed at with --unsafe-fixes"),
    ] {
        if number > 0 {
            said += &format!("; {number} {words}");
        }
    }
    said
}
