//! From flags to an agent, its configuration and its store.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use belay_compiler::Severity;
use belay_compiler::internal::{Level, Levels, Workspace};
use belay_ir::sources::{is_agent_file, read_text};
use belay_runtime::internal::{LintLevel, Origin, PolicySource, config_path, lints};
use belay_runtime::{Agent, Config, Disk, Program, Store};

use crate::args::{Shared, Subject};
use crate::{Failure, Outcome, terminal};

/// The text of a file that `belay build` may have written. No source starts with a brace.
pub(crate) fn built_text(file: &Path) -> Option<String> {
    (!is_agent_file(file))
        .then(|| read_text(&Disk, file).ok())
        .flatten()
        .filter(|text| text.trim_start().starts_with('{'))
}

pub(crate) fn read_built(file: &Path, text: &str) -> Outcome<Program> {
    Program::from_json(text).map_err(|error| Failure(format!("{}: {error}", file.display())))
}

/// Compiles a source file or reads a built one, and says where its files and live policies are.
pub(crate) fn program(file: &Path, shared: &Shared) -> Outcome<(Arc<Program>, Origin)> {
    let file = &one_file(file)?;
    let program = program_in(&mut Workspace::new(&Disk, []), file, shared)?;
    let policies = if built_text(file).is_some() { PolicySource::Built(absolute(file)?) } else { PolicySource::Folder };
    Ok((Arc::new(program), Origin { folder: folder_of(file)?, policies, ..Origin::default() }))
}

/// Ready to run. `root` is where its files and commands start.
pub(crate) fn agent(
    subject: &Subject,
    root: Option<&Path>,
    no_model: bool,
    shared: &Shared,
) -> Outcome<(Agent, Config)> {
    let (program, origin) = program(&subject.file, shared)?;
    let config = config(shared, &origin)?;
    let folder = root.map_or(Ok(origin.folder.clone()), absolute)?;
    let origin = Origin { folder, config: config_path(&config), no_model, ..origin };
    Ok((
        Agent::load(program, subject.agent.as_deref(), origin)?,
        if no_model { config.without_models() } else { config },
    ))
}

/// A folder stands for its only `.agent` file.
fn one_file(path: &Path) -> Outcome<PathBuf> {
    let files = Vec::from_iter(crate::check::agent_files(&[path.into()])?);
    match files.as_slice() {
        [only] => Ok(only.clone()),
        several => Err(Failure(format!(
            "{} has several .agent files; name one of {}",
            path.display(),
            belay_ir::text::list(several.iter().map(|file| file.display()), 6)
        ))),
    }
}

/// Warnings are left to `belay check`.
pub(crate) fn program_in(workspace: &mut Workspace, file: &Path, shared: &Shared) -> Outcome<Program> {
    if let Some(text) = built_text(file) {
        return read_built(file, &text);
    }
    let compiled = workspace.compile(file, &levels(file, shared)?);
    compiled.program.ok_or_else(|| {
        let errors = compiled.diagnostics.iter().filter(|diagnostic| diagnostic.severity() == Severity::Error);
        errors.clone().for_each(|error| terminal::log(&(error.render(true) + "\n")));
        Failure(format!("{} has {}", file.display(), terminal::count(errors.count(), "error")))
    })
}

pub(crate) fn folder_of(file: &Path) -> Outcome<PathBuf> {
    Ok(absolute(file)?.parent().map(Path::to_owned).unwrap_or_default())
}

/// The `[lints]` that apply to an agent's file.
pub(crate) fn levels(file: &Path, shared: &Shared) -> Outcome<Levels> {
    let folder = folder_of(file)?;
    let mut levels = Levels::default();
    for lint in lints(&config(shared, &Origin { folder, ..Origin::default() })?) {
        let level = match lint.level {
            LintLevel::Allow => Level::Allow,
            LintLevel::Warn => Level::Warn,
            LintLevel::Deny => Level::Deny,
        };
        levels.set(&lint.name, level).map_err(|problem| Failure(format!("{}: {problem}", lint.place)))?;
    }
    Ok(levels)
}

pub(crate) fn absolute(path: &Path) -> Outcome<PathBuf> {
    std::path::absolute(path).map_err(|error| Failure(format!("cannot find `{}`: {error}", path.display())))
}

/// The flag, else what the run was started with, else the nearest file.
pub(crate) fn config(shared: &Shared, origin: &Origin) -> Outcome<Config> {
    let config = match shared.config.as_ref().or(origin.config.as_ref()) {
        Some(path) => Config::load(path)?,
        None => Config::nearest(&origin.folder)?,
    };
    Ok(if origin.no_model && shared.config.is_none() { config.without_models() } else { config })
}

/// `None` for PostgreSQL.
fn store_path(shared: &Shared) -> Outcome<Option<&Path>> {
    match shared.store.to_str().unwrap_or_default().split_once("://") {
        Some(("sqlite", path)) => Ok(Some(Path::new(path))),
        Some(("postgres" | "postgresql", _)) => Ok(None),
        // The rest may hold a password.
        Some((scheme, _)) => {
            Err(Failure(format!("there is no {scheme} store; give --store a SQLite file or a postgres:// URL")))
        }
        None => Ok(Some(&shared.store)),
    }
}

pub(crate) fn store(shared: &Shared) -> Outcome<Store> {
    Ok(store_path(shared)?.map_or_else(|| Store::connect(&shared.store.to_string_lossy()), Store::open)?)
}

/// For commands that read runs, which should leave no empty store behind.
pub(crate) fn store_if_any(shared: &Shared) -> Outcome<Option<Store>> {
    store_path(shared)?.is_none_or(Path::exists).then(|| store(shared)).transpose()
}

pub(crate) fn existing_store(shared: &Shared) -> Outcome<Store> {
    store_if_any(shared)?.ok_or_else(|| {
        let path = shared.store.display();
        Failure(format!(
            "there is no store at {path}; go to the folder where the run was started, or name its store with --store"
        ))
    })
}
