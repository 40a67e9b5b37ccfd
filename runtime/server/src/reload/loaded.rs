//! The agents and policies of one load, once their own tests have passed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use belay_engine::{Catalog, Policies, Stage, is_ready_made};
use belay_ir::sources::join;
use belay_ir::{Name, Program, Via, digest};
use belay_runtime::internal::{KeptRevision, Origin, load_policies};
use belay_runtime::{Agent, Error};
use serde::{Deserialize, Serialize};

use super::LoadError;
use crate::service::Options;

pub(super) struct Loaded {
    /// A hash of everything in it.
    pub(super) id: Name,
    pub(super) bundle_revision: Option<String>,
    /// Not those that another uses, since calling one directly would go round its caller's policies.
    pub(super) agents: BTreeMap<Name, Agent>,
    programs: Vec<(Arc<Program>, Origin)>,
}

/// One file of a revision, as the store keeps it. The IR holds its policies.
#[derive(Serialize, Deserialize)]
struct KeptFile {
    ir: String,
    origin: Origin,
}

/// A file or folder that an agent's `policy` line names.
pub(super) struct Root<'a> {
    pub(super) absolute: String,
    /// As it is in the IR.
    written: &'a str,
    agent: &'a belay_ir::Agent,
}

impl Loaded {
    pub(super) fn new(files: Vec<(Program, Origin)>, bundle_revision: Option<String>) -> Result<Self, LoadError> {
        let mut programs = Vec::new();
        for (program, origin) in files {
            programs.push((Arc::new(Program::new(program.agents, Vec::new())), Origin { served: true, ..origin }));
        }
        let used = sub_agents(&programs);
        let mut agents = BTreeMap::new();
        let mut tested = BTreeMap::new();
        for (program, origin) in &programs {
            let policies = program.agents.iter().map(|agent| load_tested(agent, origin, &mut tested));
            let policies: Arc<[Policies]> = policies.collect::<Result<_, _>>()?;
            for main in program.agents.iter().filter(|agent| !agent.imported && !used.contains(&agent.name)) {
                let catalog = Catalog::new(program.clone(), Some(&main.name));
                let catalog = catalog.map_err(|error| LoadError::Agent(error.to_string()))?;
                let agent = Agent::with_policies(catalog, origin.clone(), policies.clone());
                if let Some(earlier) = agents.insert(main.name.clone(), agent) {
                    let name = main.name.to_string();
                    return Err(LoadError::SameName { name, one: earlier.origin.folder, other: origin.folder.clone() });
                }
            }
        }
        if agents.is_empty() && !programs.is_empty() {
            return Err(LoadError::NoAgent);
        }
        Ok(Self { id: revision_id(&agents), bundle_revision, agents, programs })
    }

    pub(super) fn content(&self) -> Result<String, Error> {
        let file =
            |(program, origin): &(Arc<Program>, Origin)| KeptFile { ir: program.to_json(), origin: origin.clone() };
        serde_json::to_string(&Vec::from_iter(self.programs.iter().map(file)))
            .map_err(|error| Error::Definition(error.to_string()))
    }

    /// Agents and policies are as they were. Files and `belay.toml` are as they are now.
    pub(super) fn from_content(content: &str, kept: &KeptRevision, options: &Options) -> Result<Self, LoadError> {
        let damaged = |error: &dyn std::fmt::Display| LoadError::Agent(error.to_string());
        let mut files = Vec::new();
        for KeptFile { ir, origin } in serde_json::from_str::<Vec<_>>(content).map_err(|error| damaged(&error))? {
            let program = Program::from_json(&ir).map_err(|error| damaged(&error))?;
            files.push((program, Origin { config: options.config_for(&origin.folder), ..origin }));
        }
        // It keeps its name, although a newer release of Belay may hash it otherwise.
        Ok(Self { id: kept.id.as_str().into(), ..Self::new(files, kept.bundle_revision.clone())? })
    }

    fn each_root(&self) -> Vec<Root<'_>> {
        let mut all = Vec::new();
        for main in self.agents.values() {
            for agent in &main.catalog.program().agents {
                all.extend(roots(main, agent));
            }
        }
        all
    }

    fn policies(&self) -> impl Iterator<Item = &Policies> {
        self.agents.values().flat_map(|agent| agent.policies.iter())
    }

    pub(super) fn roots(&self) -> BTreeSet<String> {
        self.each_root().into_iter().map(|root| root.absolute).collect()
    }

    /// Those with a rule in some stage's package.
    pub(super) fn ruled_roots(&self) -> BTreeSet<String> {
        let deciding: BTreeSet<&str> = self.policies().flat_map(Policies::deciding_files).collect();
        let is_ruled = |root: &Root| {
            let mut files = root.agent.policy.files.iter();
            files.any(|file| Path::new(&file.path).starts_with(root.written) && deciding.contains(&*file.path))
        };
        self.each_root().into_iter().filter(is_ruled).map(|root| root.absolute).collect()
    }

    pub(super) fn has_rules(&self) -> bool {
        self.policies().any(|each| Stage::ALL.into_iter().any(|stage| each.covers(stage)))
    }
}

fn sub_agents(programs: &[(Arc<Program>, Origin)]) -> BTreeSet<Name> {
    let mut used = BTreeSet::new();
    for agent in programs.iter().flat_map(|(program, _)| &program.agents) {
        for action in &agent.actions {
            if let Via::Agent(name) = &action.via {
                used.insert(name.clone());
            }
        }
    }
    used
}

/// Paths are left out, so that replicas agree wherever their files lie.
fn revision_id(agents: &BTreeMap<Name, Agent>) -> Name {
    let mut parts = String::new();
    for agent in agents.values() {
        parts += agent.definition();
        parts.extend(agent.policies.iter().map(|each| &**each.revision()));
    }
    digest(parts)[..12].into()
}

/// The roots of one agent of a program, but for the ready-made ones.
pub(super) fn roots<'a>(main: &'a Agent, agent: &'a belay_ir::Agent) -> impl Iterator<Item = Root<'a>> {
    let own = agent.policy.roots.iter().filter(|root| !is_ready_made(root));
    own.map(move |written| Root { absolute: join(&main.origin.folder.to_string_lossy(), written), written, agent })
}

/// Agents that share all their files share the work.
fn load_tested(
    agent: &belay_ir::Agent,
    origin: &Origin,
    tested: &mut BTreeMap<String, Policies>,
) -> Result<Policies, LoadError> {
    let key = digest(serde_json::json!(agent.policy).to_string());
    if let Some(policies) = tested.get(&key) {
        return Ok(policies.clone());
    }
    let policies = load_policies(&agent.policy, &origin.folder)?;
    for test in policies.tests() {
        if let Err(cause) = policies.run_test(&test) {
            let place = origin.folder.join(test.id());
            return Err(LoadError::PolicyTest { place, name: test.name.to_string(), cause: cause.to_string() });
        }
    }
    Ok(tested.entry(key).or_insert(policies).clone())
}
