//! Making the fixes that diagnostics offer.

use std::collections::BTreeMap;
use std::path::Path;

use belay_compiler::internal::Fix;
use belay_ir::sources::Unreadable;
use belay_ir::text;

use super::Checked;
use crate::files::replace;
use crate::{Diagnostic, Error, Project};

/// One fix may bring another fault to light.
const MAX_PASSES: usize = 10;

/// Which fixes to make.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fixes {
    /// Those that cannot change what was meant.
    Safe,
    /// Those too that are a guess, such as the nearest name.
    Guesses,
}

impl Project {
    /// Makes fixes in place, and gives what is left to mend.
    pub fn fix(&self, fixes: Fixes) -> Result<Checked, Error> {
        let mut checked = self.check()?;
        for _ in 0..MAX_PASSES {
            let made = apply(&checked.diagnostics, fixes)?;
            if made == 0 {
                break;
            }
            checked = Checked { fixed: checked.fixed + made, ..self.check()? };
        }
        Ok(checked)
    }
}

/// Gives how many were made.
fn apply(diagnostics: &[Diagnostic], wanted: Fixes) -> Result<usize, Error> {
    let mut by_file: BTreeMap<&str, (&str, Vec<&Fix>)> = BTreeMap::new();
    for diagnostic in diagnostics {
        let Some(fix) = diagnostic.fix() else { continue };
        if fix.is_safe || wanted == Fixes::Guesses {
            let checked_text = diagnostic.place().source_text();
            let (_, fixes) = by_file.entry(diagnostic.file()).or_insert((checked_text, Vec::new()));
            fixes.push(fix);
        }
    }
    let mut made = 0;
    for (file, (checked_text, fixes)) in by_file {
        made += apply_to(Path::new(file), checked_text, &fixes)?;
    }
    Ok(made)
}

/// Of two fixes that overlap, the later is left for the next pass.
fn apply_to(file: &Path, checked_text: &str, fixes: &[&Fix]) -> Result<usize, Error> {
    let changed = || Error::ChangedMeanwhile { path: file.into() };
    let saved = std::fs::read(file).map_err(|error| Unreadable::io(file, &error))?;
    if !text::decode(&saved).is_ok_and(|text| text == checked_text) {
        return Err(changed());
    }
    let mut edits: Vec<_> = fixes.iter().map(|fix| (fix.span.start..fix.span.end, &*fix.text)).collect();
    edits.sort_by_key(|(range, _)| range.start);
    edits.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
    let edited = text::edit(&saved, &edits).map_err(|_| changed())?;
    replace(file, &edited)?;
    Ok(edits.len())
}
