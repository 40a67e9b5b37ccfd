//! The agents and policies of one load, once their own tests have passed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use belay_engine::{Catalog, Policies, Stage, is_ready_made};
use belay_ir::sources::join;
use belay_ir::{Name, Program, Via, digest};

use super::Refused;
use crate::Agent;
use crate::agent::{Origin, compile};

pub(super) struct Loaded {
    /// A hash of everything in it.
    pub(super) id: Name,
    pub(super) bundle_revision: Option<String>,
    /// Not those that another uses, since calling one directly would go round its caller's policies.
    pub(super) agents: BTreeMap<Name, Agent>,
}

impl Loaded {
    pub(super) fn new(programs: Vec<(Program, Origin)>, bundle_revision: Option<String>) -> Result<Self, Refused> {
        let actions = programs.iter().flat_map(|(program, _)| &program.agents).flat_map(|agent| &agent.actions);
        let used: BTreeSet<Name> = actions
            .filter_map(|action| if let Via::Agent(name) = &action.via { Some(name.clone()) } else { None })
            .collect();
        let has_files = !programs.is_empty();
        let (mut agents, mut tested) = (BTreeMap::new(), BTreeMap::new());
        for (program, origin) in programs {
            let (program, origin) =
                (Arc::new(Program::new(program.agents, Vec::new())), Origin { served: true, ..origin });
            let policies = program.agents.iter().map(|agent| load_tested(agent, &origin, &mut tested));
            let policies: Arc<[Policies]> = policies.collect::<Result<_, _>>()?;
            for name in program
                .agents
                .iter()
                .filter(|agent| !agent.imported && !used.contains(&agent.name))
                .map(|agent| &agent.name)
            {
                let mut agent = Agent::served(Catalog::new(program.clone(), Some(name))?, origin.clone());
                agent.policies = policies.clone();
                if let Some(other) = agents.insert(name.clone(), agent) {
                    let (one, another) = (other.origin.folder.display(), origin.folder.display());
                    return Err(Refused::definition(format!(
                        "two agents are named `{name}`, in {one} and {another}; rename one"
                    )));
                }
            }
        }
        if agents.is_empty() && has_files {
            return Err(Refused::definition("the files declare no agent; add one with `agent NAME { … }`".into()));
        }
        // Paths are left out, so that replicas agree wherever their files lie.
        let parts = agents.values().flat_map(|agent| {
            [agent.definition()].into_iter().chain(agent.policies.iter().map(|each| &**each.revision()))
        });
        Ok(Self { id: digest(parts.collect::<String>())[..12].into(), bundle_revision, agents })
    }

    fn each_root(&self) -> impl Iterator<Item = (String, &str, &belay_ir::Agent)> {
        self.agents.values().flat_map(|main| {
            main.catalog
                .program()
                .agents
                .iter()
                .flat_map(move |agent| roots(main, agent).map(move |(whole, root)| (whole, root, agent)))
        })
    }

    pub(super) fn roots(&self) -> BTreeSet<String> {
        self.each_root().map(|(whole, ..)| whole).collect()
    }

    /// Those with a rule in some stage's package.
    pub(super) fn ruled_roots(&self) -> BTreeSet<String> {
        let speaking: BTreeSet<&str> =
            self.agents.values().flat_map(|agent| agent.policies.iter()).flat_map(Policies::deciding_files).collect();
        let is_ruled = |(_, root, agent): &(String, &str, &belay_ir::Agent)| {
            agent
                .policy
                .files
                .iter()
                .any(|file| std::path::Path::new(&file.path).starts_with(root) && speaking.contains(&*file.path))
        };
        self.each_root().filter(is_ruled).map(|(whole, ..)| whole).collect()
    }

    pub(super) fn has_rules(&self) -> bool {
        self.agents
            .values()
            .flat_map(|agent| agent.policies.iter())
            .any(|each| Stage::ALL.into_iter().any(|stage| each.covers(stage)))
    }
}

/// The files and folders that an agent of a program names, as absolute paths and as they are in its IR.
pub(super) fn roots<'a>(main: &'a Agent, agent: &'a belay_ir::Agent) -> impl Iterator<Item = (String, &'a str)> {
    let own = agent.policy.roots.iter().filter(|root| !is_ready_made(root));
    own.map(|root| (join(&main.origin.folder.to_string_lossy(), root), root.as_str()))
}

/// Agents that share all their files share the work.
fn load_tested(
    agent: &belay_ir::Agent,
    origin: &Origin,
    tested: &mut BTreeMap<String, Policies>,
) -> Result<Policies, String> {
    let key = digest(serde_json::json!(agent.policy.files).to_string());
    if let Some(policies) = tested.get(&key) {
        return Ok(policies.clone());
    }
    let policies = compile(&agent.policy, &origin.folder).map_err(|error| error.to_string())?;
    for test in policies.tests() {
        let place = origin.folder.join(test.id());
        policies
            .run_test(&test)
            .map_err(|why| format!("{}: the policy test `{}` fails: {why}", place.display(), test.name))?;
    }
    Ok(tested.entry(key).or_insert(policies).clone())
}
