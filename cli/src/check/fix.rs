//! `belay check --fix`.

use std::collections::BTreeMap;
use std::path::Path;

use belay_compiler::Diagnostic;
use belay_ir::text;

use crate::{Failure, Outcome, save};

/// Makes the fixes that do not overlap, and gives their number.
pub(super) fn apply(diagnostics: &[Diagnostic], also_guesses: bool) -> Outcome<usize> {
    let mut by_file: BTreeMap<&str, Vec<&Diagnostic>> = BTreeMap::new();
    for diagnostic in diagnostics.iter().filter(|each| each.fix().is_some_and(|fix| fix.is_safe || also_guesses)) {
        by_file.entry(diagnostic.file()).or_default().push(diagnostic);
    }
    let mut made = 0;
    for (file, diagnostics) in by_file {
        let saved = std::fs::read(file).map_err(|error| Failure(format!("cannot read {file} to fix it: {error}")))?;
        if text::decode(&saved).ok().as_deref() != Some(diagnostics[0].place().source_text()) {
            return Err(Failure(format!("{file} changed while it was being checked; run the command again")));
        }
        let mut edits: Vec<_> = diagnostics
            .iter()
            .filter_map(|each| each.fix())
            .map(|fix| (fix.span.start..fix.span.end, &*fix.text))
            .collect();
        edits.sort_by_key(|(range, _)| range.start);
        edits.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
        save::replace(
            Path::new(file),
            &text::edit(&saved, &edits).map_err(|error| Failure(format!("{file}: {error}")))?,
        )?;
        made += edits.len();
    }
    Ok(made)
}
