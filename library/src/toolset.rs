//! An agent that nobody wrote: another framework's tools, under a folder of policies.

use std::io;
use std::path::{Path, PathBuf};

use belay_ir::sources::Sources;
use belay_ir::{PolicySet, written};
use belay_runtime::internal::Origin;
use serde_json::Value as Json;

use crate::files::{absolute, folder_of};
use crate::import::{ImportOptions, Tools, Via};
use crate::serving::{ServeError, Served};
use crate::{Error, Program, RunError};

pub struct Toolset {
    /// Its path is that of a file beside the policies, which is never written.
    pub served: Served,
    name: String,
    /// The name of the policies' folder.
    root: String,
    declarations: String,
}

impl Toolset {
    /// `tools` is a list of tools as MCP gives it.
    pub fn new(name: &str, tools: Json, policies: &Path, config_file: Option<PathBuf>) -> Result<Self, Error> {
        let options = ImportOptions { via: Some(Via::Host), ..ImportOptions::default() };
        let imported = Tools::from_json("tools", tools).import(&options)?;
        if let Some(why) = imported.source.lines().find(|line| line.starts_with("// `") && line.contains("is left out"))
        {
            return Err(RunError::Definition(why.trim_start_matches("// ").into()).into());
        }
        let policies = absolute(policies)?;
        Ok(Self {
            served: Served { path: folder_of(&policies)?.join("<tools>.agent"), config_file, no_model: true },
            name: name.into(),
            root: policies.file_name().unwrap_or_default().to_string_lossy().into(),
            declarations: imported.source,
        })
    }

    /// It takes each ready-made policy that the data has settings for, so that adding one needs only a reload.
    pub fn compile(&self, sources: &dyn Sources) -> Result<Vec<(Program, Origin)>, ServeError> {
        let (folder, root) = (folder_of(&self.served.path)?, sources.policies_instead().first().unwrap_or(&self.root));
        let mut set = PolicySet::default();
        set.add(belay_engine::collect_policies(sources, &folder, root).map_err(Error::from)?);
        let roots = [vec![self.root.clone()], belay_policy::Rules::read(&set).configured()].concat();
        let roots = Vec::from_iter(roots.iter().map(|root| written::string(root))).join(", ");
        let agent = format!("agent {} {{\n  policy {roots}\n  use #tools\n}}\n", written::name(&self.name));
        let source = format!("{}\n{agent}", self.declarations);
        self.served.compile(&WithFile { sources, path: &self.served.path, source })
    }
}

struct WithFile<'a> {
    sources: &'a dyn Sources,
    path: &'a Path,
    source: String,
}

impl Sources for WithFile<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if path == self.path { Ok(self.source.clone().into()) } else { self.sources.read(path) }
    }

    fn list(&self, path: &Path) -> io::Result<Option<Vec<String>>> {
        if path == self.path { Ok(None) } else { self.sources.list(path) }
    }

    fn identify(&self, path: &Path) -> PathBuf {
        self.sources.identify(path)
    }

    fn list_in_passing(&self, path: &Path) -> io::Result<Option<Vec<String>>> {
        self.sources.list_in_passing(path)
    }

    fn policies_instead(&self) -> &[String] {
        self.sources.policies_instead()
    }
}
