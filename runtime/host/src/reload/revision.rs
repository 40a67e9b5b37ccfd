//! What is in force: the agents that new runs take, and the policies that bind every run.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use belay_engine::Policies;
use belay_ir::{Name, text};

use super::loaded::{Loaded, roots};
use crate::agent::compile;
use crate::{Agent, Error};

/// The policies of more replaced definitions than this are read from their runs' own IR.
const MOST_REPLACED: usize = 256;

/// By an agent's definition, one for each agent of its program.
type ByDefinition = HashMap<String, Arc<[Policies]>>;

pub struct Revision {
    pub(super) main: Arc<Loaded>,
    shadow: Option<Arc<Loaded>>,
    /// What each definition that has been replaced or removed had last.
    replaced: ByDefinition,
    bound: Mutex<ByDefinition>,
}

impl Revision {
    pub(super) fn new(main: Arc<Loaded>, shadow: Option<Arc<Loaded>>, earlier: Option<&Self>) -> Self {
        let mut replaced =
            earlier.map(|earlier| earlier.replaced.clone()).filter(|all| all.len() < MOST_REPLACED).unwrap_or_default();
        let outgoing = earlier.iter().flat_map(|earlier| earlier.main.agents.values());
        replaced.extend(outgoing.map(|agent| (agent.definition().into(), agent.policies.clone())));
        main.agents.values().for_each(|agent| drop(replaced.remove(agent.definition())));
        Self { main, shadow, replaced, bound: Mutex::default() }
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
    pub fn select(&self, name: Option<&str>) -> Result<&Agent, String> {
        let names = || self.main.agents.keys().map(|name| &**name);
        let name = name.or(names().next().filter(|_| self.main.agents.len() == 1));
        let name = name.ok_or_else(|| format!("several agents are served; name one of {}", text::list(names(), 16)))?;
        let unknown = || {
            format!(
                "there is no agent `{}`; {}",
                text::clip(name, 80),
                text::suggest(name, names()).unwrap_or_default()
            )
        };
        self.agent(name).ok_or_else(unknown)
    }

    /// Whether a run from there was of an agent that is, or was, served here under the same policies.
    pub(crate) fn covers(&self, origin: &crate::agent::Origin) -> bool {
        self.agents().any(|agent| agent.origin.is_ruled_like(origin))
    }

    /// One for each agent of its program.
    pub fn policies_for(&self, agent: &Agent) -> Result<Arc<[Policies]>, Error> {
        let bound = || self.bound.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(policies) = bound().get(agent.definition()) {
            return Ok(policies.clone());
        }
        let policies: Arc<[Policies]> = match current(&self.main, agent) {
            Some(own) => {
                let shadows = self.shadow.as_ref().and_then(|shadow| Some((current(shadow, agent)?, &shadow.id)));
                let shadow =
                    |position: usize| shadows.and_then(|(all, id)| Some(all.get(position)?.clone().named(id.clone())));
                own.iter()
                    .enumerate()
                    .map(|(position, each)| each.clone().shadowed(shadow(position)))
                    .collect::<Vec<_>>()
            }
            None => self.for_replaced(agent)?,
        }
        .into_iter()
        .map(|each| each.named(self.id().clone()))
        .collect();
        bound().insert(agent.definition().into(), policies.clone());
        Ok(policies)
    }

    /// Today's rules were written for another definition, and may not know this one's names.
    /// So the last that did know them bind as well.
    fn for_replaced(&self, main: &Agent) -> Result<Vec<Policies>, Error> {
        let today = || {
            self.agents().flat_map(|main| {
                main.catalog.program().agents.iter().zip(main.policies.iter()).map(move |pair| (main, pair))
            })
        };
        let one = |(position, agent): (usize, &belay_ir::Agent)| {
            let last = self.replaced.get(main.definition()).and_then(|all| all.get(position).cloned());
            let last = last.map_or_else(|| compile(&agent.policy, &main.origin.folder), Ok)?;
            let own: Vec<String> = roots(main, agent).map(|(whole, _)| whole).collect();
            let related = today().filter(|(other_main, (other, _))| {
                other.name == agent.name || roots(other_main, other).any(|(whole, _)| own.contains(&whole))
            });
            let distinct: HashMap<&Name, &Policies> =
                related.map(|(_, (_, policies))| (policies.revision(), policies)).collect();
            Ok(distinct.into_values().fold(last, Policies::joined))
        };
        main.catalog.program().agents.iter().enumerate().map(one).collect()
    }
}

fn current<'a>(loaded: &'a Loaded, agent: &Agent) -> Option<&'a [Policies]> {
    let same = loaded.agents.get(&agent.catalog.agent().name).filter(|own| own.definition() == agent.definition())?;
    Some(&same.policies)
}
