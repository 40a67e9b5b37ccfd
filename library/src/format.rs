//! Putting `.agent` files in the one style.

use std::path::{Path, PathBuf};

use belay_ir::sources::{Sources, Unreadable, is_agent_file};
use belay_ir::text::{self, NotText};
use belay_runtime::Disk;

use crate::files::replace;
use crate::{Diagnostic, Error, Project};

/// What formatting a project changed, or would change.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Formatted {
    pub changed: Vec<PathBuf>,
    /// These stay as they were.
    pub broken: Vec<(PathBuf, FormatError)>,
}

/// Why a source cannot be formatted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    #[error("{0}; {fix}", fix = NotText::FIX)]
    NotText(#[from] NotText),
    #[error("it does not parse")]
    Syntax(Vec<Diagnostic>),
}

impl Project {
    /// Formats every file in place.
    pub fn format(&self) -> Result<Formatted, Error> {
        self.format_with(replace)
    }

    /// Says what [`format`](Self::format) would change, and changes nothing.
    pub fn check_format(&self) -> Result<Formatted, Error> {
        self.format_with(|_, _| Ok(()))
    }

    fn format_with(&self, save: fn(&Path, &[u8]) -> Result<(), Error>) -> Result<Formatted, Error> {
        let mut formatted = Formatted::default();
        for file in &self.files {
            if !is_agent_file(file) {
                return Err(Error::NotAnAgentFile { path: file.clone() });
            }
            let saved = Disk.read(file).map_err(|error| Unreadable::io(file, &error))?;
            match source(&file.display().to_string(), &saved) {
                Ok(new) if new == saved => {}
                Ok(new) => {
                    save(file, &new)?;
                    formatted.changed.push(file.clone());
                }
                Err(error) => formatted.broken.push((file.clone(), error)),
            }
        }
        Ok(formatted)
    }
}

/// Formats one source, in the same encoding and with the same line ending. Diagnostics call it `name`.
pub fn source(name: &str, saved: &[u8]) -> Result<Vec<u8>, FormatError> {
    let new = belay_compiler::internal::format(name, &text::decode(saved)?).map_err(FormatError::Syntax)?;
    Ok(text::encode_like(saved, &new)?)
}
