//! What is in force: the agents that new runs take, and the policies that bind every run.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use belay_engine::Policies;
use belay_ir::{Name, PolicySet, digest, text};
use belay_runtime::internal::{Origin, load_policies};
use belay_runtime::{Agent, Error};

use super::loaded::{Loaded, roots};

/// Beyond this many replaced definitions, their runs go by what the store has of their last policies.
const MOST_REPLACED: usize = 256;

/// One for each agent of a program.
type ProgramPolicies = Arc<[Policies]>;

#[derive(Debug, thiserror::Error)]
pub enum NoSuchAgent {
    #[error("several agents are served; name one of {0}")]
    Unnamed(String),
    #[error("there is no agent `{name}`; {suggestion}")]
    Unknown { name: String, suggestion: String },
}

pub struct Revision {
    main: Arc<Loaded>,
    shadow: Option<Arc<Loaded>>,
    /// What each definition that has been replaced or removed had last.
    replaced: HashMap<String, ProgramPolicies>,
    /// What has been worked out so far.
    cache: Mutex<HashMap<String, ProgramPolicies>>,
}

impl Revision {
    pub(super) fn new(main: Arc<Loaded>, shadow: Option<Arc<Loaded>>, earlier: Option<&Self>) -> Self {
        let mut replaced = HashMap::new();
        if let Some(earlier) = earlier {
            if earlier.replaced.len() < MOST_REPLACED {
                replaced.clone_from(&earlier.replaced);
            }
            replaced.extend(earlier.agents().map(|agent| (agent.definition().into(), agent.policies.clone())));
        }
        for agent in main.agents.values() {
            replaced.remove(agent.definition());
        }
        Self { main, shadow, replaced, cache: Mutex::default() }
    }

    pub fn id(&self) -> &Name {
        &self.main.id
    }

    pub fn agents(&self) -> impl Iterator<Item = &Agent> {
        self.main.agents.values()
    }

    pub fn agent(&self, name: &str) -> Option<&Agent> {
        self.main.agents.get(name)
    }

    /// The name may be left out if there is only one.
    pub fn select(&self, name: Option<&str>) -> Result<&Agent, NoSuchAgent> {
        let names = || self.main.agents.keys().map(|name| &**name);
        let only = names().next().filter(|_| self.main.agents.len() == 1);
        let name = name.or(only).ok_or_else(|| NoSuchAgent::Unnamed(text::list(names(), 16)))?;
        self.agent(name).ok_or_else(|| NoSuchAgent::Unknown {
            name: text::clip(name, 80),
            suggestion: text::suggest(name, names()).unwrap_or_default(),
        })
    }

    /// Whether a run from there was of an agent that is, or was, served here under the same policies.
    pub(crate) fn covers(&self, origin: &Origin) -> bool {
        self.agents().any(|agent| agent.origin.is_ruled_like(origin))
    }

    fn cached(
        &self,
        key: String,
        make: impl FnOnce() -> Result<ProgramPolicies, Error>,
    ) -> Result<ProgramPolicies, Error> {
        let cache = || self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(policies) = cache().get(&key) {
            return Ok(policies.clone());
        }
        let policies = make()?;
        cache().insert(key, policies.clone());
        Ok(policies)
    }

    /// Loads the policies that a run brings with it.
    pub(crate) fn load(&self, sets: &[PolicySet], origin: &Origin) -> Result<ProgramPolicies, Error> {
        let load = || sets.iter().map(|set| load_policies(set, &origin.folder)).collect();
        self.cached(digest(serde_json::json!(sets).to_string()), load)
    }

    /// What binds a run of this agent now.
    pub(crate) fn policies_for(&self, agent: &Agent) -> Result<ProgramPolicies, Error> {
        if let Some(own) = same_definition(&self.main, agent).filter(|_| !agent.origin.has_moved) {
            return self.cached(agent.definition().into(), || Ok(self.with_shadow(agent, own)));
        }
        let mut key = format!("{} {}", agent.definition(), agent.origin.has_moved);
        key.extend(agent.policies.iter().map(|each| &**each.revision()));
        self.cached(key, || Ok(self.with_earlier_rules(agent)))
    }

    fn with_shadow(&self, agent: &Agent, own: &[Policies]) -> ProgramPolicies {
        let shadow = |position: usize| {
            let loaded = self.shadow.as_ref()?;
            Some(same_definition(loaded, agent)?.get(position)?.clone().named(loaded.id.clone()))
        };
        let bound =
            |(position, each): (usize, &Policies)| each.clone().shadowed(shadow(position)).named(self.id().clone());
        own.iter().enumerate().map(bound).collect()
    }

    /// Today's rules were written for another definition, and may not know this one's names, or for another release,
    /// and may be looser. So the last rules that the run had bind as well.
    fn with_earlier_rules(&self, main: &Agent) -> ProgramPolicies {
        let last_here = self.replaced.get(main.definition());
        let mut all = Vec::new();
        for (position, (agent, brought)) in main.catalog.program().agents.iter().zip(main.policies.iter()).enumerate() {
            let last_here = last_here.and_then(|policies| policies.get(position));
            let first = if main.origin.has_moved { brought } else { last_here.unwrap_or(brought) };
            let mut others = BTreeMap::new();
            for policies in self.related(main, agent).into_iter().chain(last_here) {
                others.insert(policies.revision(), policies);
            }
            others.remove(first.revision());
            all.push(others.into_values().fold(first.clone(), Policies::joined).named(self.id().clone()));
        }
        all.into()
    }

    /// Today's policies of the agents that have this one's name, or share a file or folder of policies with it.
    fn related(&self, main: &Agent, agent: &belay_ir::Agent) -> Vec<&Policies> {
        let own: Vec<String> = roots(main, agent).map(|root| root.absolute).collect();
        let mut related = Vec::new();
        for served in self.agents() {
            for (other, policies) in served.catalog.program().agents.iter().zip(served.policies.iter()) {
                if other.name == agent.name || roots(served, other).any(|root| own.contains(&root.absolute)) {
                    related.push(policies);
                }
            }
        }
        related
    }
}

fn same_definition<'a>(loaded: &'a Loaded, agent: &Agent) -> Option<&'a [Policies]> {
    let served = loaded.agents.get(&agent.catalog.agent().name)?;
    (served.definition() == agent.definition()).then_some(&served.policies)
}
