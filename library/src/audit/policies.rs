//! An agent under other policies than its own, which are typed against it as its own are.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use belay_compiler::internal::Workspace;
use belay_ir::sources::Sources;
use belay_runtime::Disk;
use belay_runtime::internal::{Origin, PolicySource};

use crate::files::absolute;
use crate::{Agent, Error, Project};

impl Project {
    /// With no paths, the agent has its own policies.
    pub(crate) fn agent_under(&self, name: Option<&str>, paths: &[PathBuf]) -> Result<Agent, Error> {
        let policies = if paths.is_empty() { PolicySource::Compiled } else { PolicySource::Instead(paths.into()) };
        let agent = Agent::load(Arc::new(self.build()?), name, Origin { policies, ..Origin::default() })?;
        for path in paths {
            self.type_policies(path, paths.len() == 1)?;
        }
        Ok(agent)
    }

    /// A path that is one of several may use the functions of another, and they have loaded together already.
    fn type_policies(&self, path: &Path, is_alone: bool) -> Result<(), Error> {
        let sources = Instead(absolute(path)?.to_string_lossy().into_owned());
        let mut workspace = Workspace::new(&sources, self.neighbours());
        let Err(Error::Compile { mut errors, .. }) = self.compile(&mut workspace, self.only_file()?) else {
            return Ok(());
        };
        // Trying rules that shut an action off is what an audit is for, so only a fault in the rules counts.
        errors.retain(|error| error.code().starts_with("policy-"));
        errors.retain(|error| is_alone || error.code() != "policy-unknown-function");
        if errors.is_empty() { Ok(()) } else { Err(Error::Compile { file: path.into(), errors }) }
    }

    /// The agents in and under the same folder, which the other policies may be meant for too.
    fn neighbours(&self) -> Vec<PathBuf> {
        let folder = self.only_file().and_then(crate::files::folder_of);
        folder.and_then(Project::open).map(|project| Vec::from_iter(project.files)).unwrap_or_default()
    }
}

/// The disk, with the absolute path of policies that every agent takes in place of its own.
struct Instead(String);

impl Sources for Instead {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Disk.read(path)
    }

    fn list(&self, path: &Path) -> io::Result<Option<Vec<String>>> {
        Disk.list(path)
    }

    fn identify(&self, path: &Path) -> PathBuf {
        Disk.identify(path)
    }

    fn policies_instead(&self) -> Option<&str> {
        Some(&self.0)
    }
}
