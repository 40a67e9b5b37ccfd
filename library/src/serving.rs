//! Compiling what a server serves. The server asks again whenever a file that was read changes.

use std::path::{Path, PathBuf};

use belay_compiler::Compiled;
use belay_compiler::internal::{Level, Workspace};
use belay_ir::sources::{Sources, is_agent_file};
use belay_runtime::internal::{Origin, PolicySource, config_path};

use crate::files::{agent_files, folder_of};
use crate::project::{built_text, config_for, lint_levels, read_built};
use crate::{Diagnostic, Error, Program, RunError, Severity};

/// So that the reason for a failed reload can be read at a glance. `belay check` lists them all.
const MOST_ERRORS: usize = 10;
const UNREACHABLE: &str = "unreachable-goal";

/// What is served.
pub struct Served {
    /// An absolute path.
    pub path: PathBuf,
    pub config_file: Option<PathBuf>,
    pub no_model: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error(transparent)]
    Project(#[from] Error),
    #[error("other policies are typed against the source, so serve the .agent file")]
    BuiltUnderOtherPolicies,
    #[error("{}", lines(.0))]
    Compile(Vec<Diagnostic>),
}

impl ServeError {
    /// Whether a better push of the policies may mend it.
    pub fn is_in_policies(&self) -> bool {
        let Self::Compile(errors) = self else { return false };
        errors
            .iter()
            .any(|error| !is_agent_file(error.file().as_ref()) || error.message().starts_with("cannot load policies"))
    }
}

fn lines(errors: &[Diagnostic]) -> String {
    let mut lines = Vec::new();
    for error in errors.iter().take(MOST_ERRORS) {
        let (line, column) = error.line_column();
        lines.push(format!(
            "{}:{line}:{column}: {} ({}); {}",
            error.file(),
            error.message(),
            error.code(),
            error.help()
        ));
    }
    lines.join("\n")
}

impl Served {
    /// Each program, with where its files, policies and configuration are.
    pub fn compile(&self, sources: &dyn Sources) -> Result<Vec<(Program, Origin)>, ServeError> {
        let files = agent_files(sources, std::slice::from_ref(&self.path))?;
        let mut workspace = Workspace::new(sources, files.iter().cloned());
        let mut programs = Vec::new();
        let mut errors = Vec::new();
        for file in &files {
            // It is read so that it is watched, whether it exists or not.
            sources.read(&file.with_file_name("belay.toml")).ok();
            let origin = self.origin(file)?;
            if let Some(text) = built_text(sources, file) {
                if !sources.policies_instead().is_empty() {
                    return Err(ServeError::BuiltUnderOtherPolicies);
                }
                let policies = PolicySource::Built(file.clone());
                programs.push((read_built(file, &text)?, Origin { policies, ..origin }));
                continue;
            }
            let Compiled { program, diagnostics, .. } = self.compile_source(&mut workspace, file)?;
            for diagnostic in diagnostics {
                // A warning that [lints] denies stops no run, but does stop a policy.
                let would_stop = program.is_none() || diagnostic.code().starts_with("policy-");
                if diagnostic.severity() == Severity::Error && would_stop {
                    errors.push(diagnostic);
                }
            }
            if let Some(program) = program {
                programs.push((program, origin));
            }
        }
        if errors.is_empty() { Ok(programs) } else { Err(ServeError::Compile(errors)) }
    }

    /// An operator may shut an action off, even if no run can then reach its goal.
    fn compile_source(&self, workspace: &mut Workspace, file: &Path) -> Result<Compiled, Error> {
        let mut levels = lint_levels(file, self.config_file.as_deref())?;
        let compiled = workspace.compile(file, &levels);
        if !compiled.diagnostics.iter().any(is_goal_shut_off_by_policy) {
            return Ok(compiled);
        }
        levels.set(UNREACHABLE, Level::Allow).map_err(|problem| RunError::Config(problem.to_string()))?;
        Ok(workspace.compile(file, &levels))
    }

    fn origin(&self, file: &Path) -> Result<Origin, Error> {
        let mut origin = Origin {
            folder: folder_of(file)?,
            policies: PolicySource::Folder,
            no_model: self.no_model,
            ..Origin::default()
        };
        origin.config = config_path(&config_for(&origin, self.config_file.as_deref())?);
        Ok(origin)
    }
}

fn is_goal_shut_off_by_policy(diagnostic: &Diagnostic) -> bool {
    diagnostic.code() == UNREACHABLE && diagnostic.notes().iter().any(|note| !is_agent_file(note.file().as_ref()))
}
