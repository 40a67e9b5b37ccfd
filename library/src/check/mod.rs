//! Compiling agents with their policies, and reporting every problem.

mod fix;
mod github;
pub(crate) mod sarif;

use belay_compiler::internal::Workspace;
use belay_runtime::Disk;
pub use fix::Fixes;

use crate::project::{built_text, lint_levels, read_built};
use crate::{Diagnostic, Error, Project, Severity};

/// What a check found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Checked {
    /// In order of file and place.
    pub diagnostics: Vec<Diagnostic>,
    /// How many fixes were made before these were found.
    pub fixed: usize,
}

impl Checked {
    pub fn errors(&self) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity() == Severity::Error).count()
    }

    pub fn warnings(&self) -> usize {
        self.diagnostics.len() - self.errors()
    }

    /// As a SARIF 2.1.0 log, for code scanning.
    pub fn to_sarif(&self) -> serde_json::Value {
        sarif::log(&self.diagnostics)
    }

    /// As GitHub workflow commands, one on each line.
    pub fn to_github_annotations(&self) -> String {
        self.diagnostics.iter().map(github::annotation).collect()
    }
}

impl Project {
    /// Compiles every agent with its policies. A fault in them is a diagnostic, not an error.
    pub fn check(&self) -> Result<Checked, Error> {
        let mut sources = Vec::new();
        for file in &self.files {
            match built_text(&Disk, file) {
                Some(text) => belay_runtime::internal::validate(&read_built(file, &text)?)?,
                None => sources.push(file.clone()),
            }
        }
        let mut workspace = Workspace::new(&Disk, sources.iter().cloned());
        for file in &sources {
            workspace.check(file, &lint_levels(file, self.config_file.as_deref())?);
        }
        Ok(Checked { diagnostics: workspace.finish(), fixed: 0 })
    }
}
