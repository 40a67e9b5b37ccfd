//! What an agent needs from its configuration, checked before a run starts rather than halfway.

use std::collections::BTreeSet;
use std::sync::PoisonError;

use belay_engine::Lead;
use belay_ir::{Agent, Expr, Program, Purpose, Via, text};
use belay_models::Profile;

use crate::{Error, Runtime};

impl Runtime {
    #[doc(hidden)]
    pub async fn preflight(&self, main: &crate::Agent, lead: Lead) -> Result<(), Error> {
        // Its client has the tools and the model.
        if lead == Lead::Session {
            return Ok(());
        }
        self.check_config(main, lead == Lead::Client)?;
        let checked = || self.checked.lock().unwrap_or_else(PoisonError::into_inner);
        if !checked().contains(main.definition()) {
            let agents = reachable(main.catalog.program(), main.catalog.agent());
            self.actions.check_tools(&agents).await.map_err(|drift| Error::Definition(drift.to_string()))?;
            self.actions.check_python(&agents, &main.origin.folder).await.map_err(Error::Definition)?;
            checked().insert(main.definition().into());
        }
        Ok(())
    }

    /// The part that asks no server.
    #[doc(hidden)]
    pub fn check_config(&self, main: &crate::Agent, has_client: bool) -> Result<(), Error> {
        let mut problems = BTreeSet::new();
        for agent in reachable(main.catalog.program(), main.catalog.agent()) {
            for action in &agent.actions {
                if let Err(unready) = self.actions.check(action, &self.config.file_name()) {
                    problems.insert(unready.to_string());
                }
            }
            // A client decides in place of the main agent's model.
            if !(has_client && agent.name == main.catalog.agent().name) {
                problems.extend(self.check_models(agent));
            }
        }
        if problems.is_empty() { Ok(()) } else { Err(Error::Config(Vec::from_iter(problems).join("\n"))) }
    }

    fn check_models(&self, agent: &Agent) -> Vec<String> {
        let (models, file) = (&self.config.models, self.config.file_name());
        let judges = agent.exprs().any(|expr| expr.contains(|part| matches!(part, Expr::Judge(..))));
        let mut problems = Vec::new();
        for (_, purpose) in Purpose::ALL {
            let name = agent.profile(purpose);
            let why = match purpose {
                Purpose::Decide if agent.goal.is_none() => Some("is a conversation"),
                Purpose::Judge if judges => Some("uses `judge`"),
                Purpose::Embed if !agent.models.contains_key(&purpose) => None,
                // With other profiles there, one that the agent names and that is missing is a slip, not a wish for the solver.
                _ if text::nearest(name, models.keys().map(String::as_str)).is_some() => {
                    Some("is given one with nearly that name")
                }
                _ => (name != Agent::DEFAULT_PROFILE && !models.is_empty()).then_some("names it"),
            };
            problems.extend(match models.get(name) {
                Some(_) if purpose == Purpose::Embed && agent.funnel.recall.is_none() => None,
                Some(_) => self.linked(name).into_iter().find_map(|(name, profile)| {
                    Some(format!("{file}: for the model `{name}`, {}", profile.check().err()?))
                }),
                None => why.map(|why| {
                    format!(
                        "`{}` needs the model profile `{name}`, since it {why}; add [models.{name}] to {file}",
                        agent.name
                    )
                }),
            });
        }
        problems
    }

    /// A profile, and those that it may give way to.
    fn linked<'a>(&'a self, name: &'a str) -> Vec<(&'a str, &'a Profile)> {
        let (models, route) = (&self.config.models, |name: &str| self.profiles.get(name));
        let fallbacks = std::iter::successors(Some(name), |name| route(name)?.fallback.as_deref()).take(models.len());
        let names = fallbacks.chain(route(name).and_then(|route| route.escalate.as_deref()));
        names.filter_map(|name| Some((name, models.get(name)?))).collect()
    }

    /// Why a `cost` limit that the agent declares cannot bind, if it cannot.
    #[doc(hidden)]
    pub fn unpriced(&self, agent: &Agent) -> Option<String> {
        let purposes =
            Purpose::ALL.into_iter().filter(|(_, purpose)| *purpose != Purpose::Embed || agent.funnel.recall.is_some());
        let mut profiles = purposes.flat_map(|(_, purpose)| self.linked(agent.profile(purpose)));
        let (name, _) = profiles.find(|(_, profile)| !profile.has_price()).filter(|_| agent.limits.cost.is_some())?;
        Some(format!("the model `{name}` has no `price`, so its calls do not count towards the `cost` limit"))
    }
}

fn reachable<'a>(program: &'a Program, main: &'a Agent) -> Vec<&'a Agent> {
    let mut found = vec![main];
    let mut next = 0;
    while let Some(agent) = found.get(next).copied() {
        for action in &agent.actions {
            if let Via::Agent(name) = &action.via
                && !found.iter().any(|known| known.name == *name)
            {
                found.extend(program.agents.iter().find(|other| other.name == *name));
            }
        }
        next += 1;
    }
    found
}
