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
        if !paths.is_empty() {
            self.type_policies(paths)?;
        }
        Ok(agent)
    }

    /// They are typed together, since one may use the rules and data of another.
    fn type_policies(&self, paths: &[PathBuf]) -> Result<(), Error> {
        let roots = paths.iter().map(|path| Ok(absolute(path)?.to_string_lossy().into_owned()));
        let sources = Instead(roots.collect::<Result<_, Error>>()?);
        let mut workspace = Workspace::new(&sources, self.neighbours());
        let Err(Error::Compile { mut errors, .. }) = self.compile(&mut workspace, self.only_file()?) else {
            return Ok(());
        };
        // Trying rules that shut an action off is what an audit is for, so only a fault in the rules counts.
        errors.retain(|error| error.code().starts_with("policy-"));
        let file = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy())).join(" with ").into();
        if errors.is_empty() { Ok(()) } else { Err(Error::Compile { file, errors }) }
    }

    /// The agents in and under the same folder, which the other policies may be meant for too.
    fn neighbours(&self) -> Vec<PathBuf> {
        let folder = self.only_file().and_then(crate::files::folder_of);
        folder.and_then(Project::open).map(|project| Vec::from_iter(project.files)).unwrap_or_default()
    }
}

/// The disk, with the absolute paths of policies that every agent takes in place of its own.
struct Instead(Vec<String>);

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

    fn policies_instead(&self) -> &[String] {
        &self.0
    }
}
