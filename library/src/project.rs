//! A project: `.agent` files, with their policies and their configuration.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use belay_compiler::internal::{Level, Levels, Workspace};
use belay_compiler::{Compiled, Severity};
use belay_ir::sources::{Sources, is_agent_file, read_text};
use belay_runtime::Disk;
use belay_runtime::internal::{LintLevel, Origin, PolicySource, config_path, lints};

use crate::files::{absolute, agent_files, folder_of};
use crate::{Agent, Config, Error, Program, RunError, Runtime, Stage, Store};

/// Some `.agent` files, or what `belay build` wrote.
///
/// Opening a project only finds its files. Each method reads them afresh, with their policies and `belay.toml`.
#[derive(Clone, Debug)]
pub struct Project {
    pub(crate) files: BTreeSet<PathBuf>,
    pub(crate) config_file: Option<PathBuf>,
    root: Option<PathBuf>,
    no_model: bool,
}

impl Project {
    /// Opens a file, or every `.agent` file in and under a folder.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_all([path])
    }

    /// Opens several files and folders as one project, so that agents which share a policy are checked together.
    pub fn open_all(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Error> {
        let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().into()).collect();
        Ok(Self { files: agent_files(&Disk, &paths)?, config_file: None, root: None, no_model: false })
    }

    /// Uses this configuration in place of the nearest `belay.toml` above each agent.
    pub fn with_config(self, file: impl Into<PathBuf>) -> Self {
        Self { config_file: Some(file.into()), ..self }
    }

    /// Starts `via file` and `via command` here in place of the agent's own folder.
    pub fn with_root(self, folder: impl Into<PathBuf>) -> Self {
        Self { root: Some(folder.into()), ..self }
    }

    /// Lets the built-in solver decide, whatever models are configured.
    pub fn without_models(self) -> Self {
        Self { no_model: true, ..self }
    }

    /// Its files, in order.
    pub fn files(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.files.iter().map(PathBuf::as_path)
    }

    /// Compiles the project's one file, with its policies. Warnings are left to [`check`](Self::check).
    pub fn build(&self) -> Result<Program, Error> {
        self.compile(&mut Workspace::new(&Disk, []), self.only_file()?)
    }

    /// Compiles an agent that is ready to run. The name may be left out if the file has one main agent.
    pub fn agent(&self, name: Option<&str>) -> Result<Agent, Error> {
        let program = self.build()?;
        let file = self.only_file()?;
        let origin = Origin {
            folder: match &self.root {
                Some(root) => absolute(root)?,
                None => folder_of(file)?,
            },
            policies: match built_text(&Disk, file) {
                Some(_) => PolicySource::Built(absolute(file)?),
                None => PolicySource::Folder,
            },
            config: config_path(&self.config_with_models()?),
            no_model: self.no_model,
            ..Origin::default()
        };
        Ok(Agent::load(Arc::new(program), name, origin)?)
    }

    /// The models and servers of the project's one file.
    pub fn config(&self) -> Result<Config, Error> {
        let config = self.config_with_models()?;
        Ok(if self.no_model { config.without_models() } else { config })
    }

    /// A runtime with the project's configuration, which keeps its runs in `store`.
    pub fn runtime(&self, store: Store) -> Result<Runtime, Error> {
        Ok(crate::runs::runtime(self.config()?, store))
    }

    /// The JSON Schema of what the policies are given at a stage or, with none, at any.
    pub fn input_schema(&self, stage: Option<Stage>) -> Result<serde_json::Value, Error> {
        let mut workspace = Workspace::new(&Disk, []);
        for file in &self.files {
            // The schema is for mending policies with, so only a fault in an agent itself stands in its way.
            let errors = workspace.definition_errors(file);
            if !errors.is_empty() {
                return Err(Error::Compile { file: file.clone(), errors });
            }
        }
        Ok(workspace.input_schema(&self.files, stage))
    }

    pub(crate) fn config_with_models(&self) -> Result<Config, Error> {
        let origin = Origin { folder: folder_of(self.only_file()?)?, ..Origin::default() };
        config_for(&origin, self.config_file.as_deref())
    }

    pub(crate) fn only_file(&self) -> Result<&Path, Error> {
        match self.files.first() {
            Some(file) if self.files.len() == 1 => Ok(file),
            _ => Err(Error::SeveralAgentFiles { files: self.files.iter().cloned().collect() }),
        }
    }

    /// Compiles a source file, or reads a built one.
    pub(crate) fn compile(&self, workspace: &mut Workspace, file: &Path) -> Result<Program, Error> {
        if let Some(text) = built_text(&Disk, file) {
            return read_built(file, &text);
        }
        let levels = lint_levels(file, self.config_file.as_deref())?;
        let Compiled { program, mut diagnostics, .. } = workspace.compile(file, &levels);
        diagnostics.retain(|diagnostic| diagnostic.severity() == Severity::Error);
        program.ok_or_else(|| Error::Compile { file: file.into(), errors: diagnostics })
    }
}

/// The text of a file that `belay build` may have written. No source starts with a brace.
pub(crate) fn built_text(sources: &dyn Sources, file: &Path) -> Option<String> {
    if is_agent_file(file) {
        return None;
    }
    read_text(sources, file).ok().filter(|text| text.trim_start().starts_with('{'))
}

pub(crate) fn read_built(file: &Path, text: &str) -> Result<Program, Error> {
    Program::from_json(text).map_err(|source| Error::BadBuild { path: file.into(), source })
}

/// The file that was `named`, else what the run was started with, else the nearest `belay.toml`.
pub fn config_for(origin: &Origin, named: Option<&Path>) -> Result<Config, Error> {
    if let Some(file) = named {
        return Ok(Config::load(file)?);
    }
    let config = match &origin.config {
        Some(file) => Config::load(file)?,
        None => Config::nearest(&origin.folder)?,
    };
    Ok(if origin.no_model { config.without_models() } else { config })
}

/// The `[lints]` that apply to an agent's file.
pub fn lint_levels(file: &Path, config_file: Option<&Path>) -> Result<Levels, Error> {
    let origin = Origin { folder: folder_of(file)?, ..Origin::default() };
    let config = config_for(&origin, config_file)?;
    let mut levels = Levels::default();
    for lint in lints(&config) {
        let level = match lint.level {
            LintLevel::Allow => Level::Allow,
            LintLevel::Warn => Level::Warn,
            LintLevel::Deny => Level::Deny,
        };
        if let Err(problem) = levels.set(&lint.name, level) {
            return Err(RunError::Config(format!("{}: {problem}", lint.place)).into());
        }
    }
    Ok(levels)
}
