//! Compiles what is served, each time that the server asks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use belay_compiler::Severity;
use belay_compiler::internal::{Level, Workspace};
use belay_ir::sources::{Sources, is_agent_file, read_text};
use belay_runtime::internal::{Origin, PolicySource, config_path};
use belay_server::{Compile, LoadError};

use crate::args::Shared;
use crate::{Failure, Outcome, check, load};

/// So that the reason for a failed reload can be read at a glance. `belay check` lists them all.
const MOST_ERRORS: usize = 10;
const UNREACHABLE: &str = "unreachable-goal";

pub(super) fn compiler(path: &Path, shared: &Shared, no_model: bool) -> Outcome<Compile> {
    let (path, shared) = (load::absolute(path)?, shared.clone());
    Ok(Arc::new(move |sources| compile(&path, sources, &shared, no_model)))
}

fn compile(
    path: &Path,
    sources: &dyn Sources,
    shared: &Shared,
    no_model: bool,
) -> Result<Vec<(belay_ir::Program, Origin)>, LoadError> {
    let broken = |Failure(why)| LoadError::Agent(why);
    let files = check::agent_files_in(sources, &[path.into()]).map_err(broken)?;
    let (mut workspace, mut programs, mut errors) =
        (Workspace::new(sources, files.iter().cloned()), Vec::new(), Vec::new());
    for file in &files {
        // It is read so that it is watched, whether it exists or not.
        sources.read(&file.with_file_name("belay.toml")).ok();
        let origin = origin(file, shared, no_model).map_err(broken)?;
        if let Some(text) =
            read_text(sources, file).ok().filter(|text| !is_agent_file(file) && text.trim_start().starts_with('{'))
        {
            if sources.policies_instead().is_some() {
                return Err(LoadError::Agent(
                    "other policies are typed against the source, so serve the .agent file".into(),
                ));
            }
            programs.push((
                load::read_built(file, &text).map_err(broken)?,
                Origin { policies: PolicySource::Built(file.clone()), ..origin },
            ));
            continue;
        }
        let mut levels = load::levels(file, shared).map_err(broken)?;
        let mut compiled = workspace.compile(file, &levels);
        // An operator may shut an action off, even if no run can then reach its goal.
        if compiled.diagnostics.iter().any(|each| {
            each.code() == UNREACHABLE && each.notes().iter().any(|note| !is_agent_file(note.file().as_ref()))
        }) {
            levels.set(UNREACHABLE, Level::Allow).map_err(|error| LoadError::Policy(error.to_string()))?;
            compiled = workspace.compile(file, &levels);
        }
        // A warning that [lints] denies stops no run, but does stop a policy.
        let blocks = |each: &belay_compiler::Diagnostic| {
            each.severity() == Severity::Error && (compiled.program.is_none() || each.code().starts_with("policy-"))
        };
        errors.extend(compiled.diagnostics.into_iter().filter(blocks));
        programs.extend(compiled.program.map(|program| (program, origin)));
    }
    let line = |error: &belay_compiler::Diagnostic| {
        let (line, column) = error.line_column();
        format!("{}:{line}:{column}: {} ({}); {}", error.file(), error.message(), error.code(), error.help())
    };
    let is_about_policies = |error: &belay_compiler::Diagnostic| {
        !is_agent_file(error.file().as_ref()) || error.message().starts_with("cannot load policies")
    };
    let why = errors.iter().take(MOST_ERRORS).map(line).collect::<Vec<_>>().join("\n");
    if errors.is_empty() {
        Ok(programs)
    } else if errors.iter().any(is_about_policies) {
        Err(LoadError::Policy(why))
    } else {
        Err(LoadError::Agent(why))
    }
}

fn origin(file: &Path, shared: &Shared, no_model: bool) -> Outcome<Origin> {
    let origin =
        Origin { folder: load::folder_of(file)?, policies: PolicySource::Folder, no_model, ..Origin::default() };
    let config: Option<PathBuf> = config_path(&load::config(shared, &origin)?);
    Ok(Origin { config, ..origin })
}
