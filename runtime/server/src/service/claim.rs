//! Which stored runs this server may go on with, and under which rules.
//!
//! Other servers may share the store, and so may earlier releases of this one. None of that may loosen a run's rules.

use belay_ir::PolicySet;
use belay_runtime::internal::{Origin, Stored};
use belay_runtime::{Agent, Error};

use super::Service;
use crate::reload::Revision;

#[derive(PartialEq)]
enum Claim {
    /// It began here, or at a terminal under rules of its own.
    Own,
    /// Its agent is served here, and it began in another folder.
    Moved,
    /// The operator has said that the policies here replace those that it began under.
    Adopted,
    Foreign,
}

impl Service {
    fn claim(&self, revision: &Revision, stored: &Stored) -> Claim {
        let origin = &stored.origin;
        let here = revision.agent(&stored.catalog.agent().name).map(|agent| &agent.origin);
        if !origin.served {
            // Its own policies must not be a way round stricter ones for the same agent.
            let evades = here.is_some_and(|here| here.folder == origin.folder && !here.is_ruled_like(origin));
            return if evades { Claim::Foreign } else { Claim::Own };
        }
        match here {
            Some(here) if here.is_ruled_like(origin) => Claim::Own,
            Some(_) if self.limits().adopt => Claim::Adopted,
            Some(here) if here.folder != origin.folder => Claim::Moved,
            None if revision.covers(origin) => Claim::Own,
            _ => Claim::Foreign,
        }
    }

    /// The agent with which to go on with a run, or why this server must not.
    pub(super) fn claimed_agent(&self, stored: &Stored) -> Result<Agent, Error> {
        let revision = self.live().revision()?;
        let claim = self.claim(&revision, stored);
        if claim != Claim::Foreign {
            return self.agent_under(&revision, stored, claim == Claim::Moved);
        }
        let fix = match stored.origin.served {
            true => "go through a server that was started that way, or set `adopt = true` in [serve]",
            false => "go on with `belay resume`",
        };
        let place = stored.origin.describe();
        Err(Error::Conflict(format!("{} began in {place}, which is not what is served here; {fix}", stored.id)))
    }

    /// The same for any run, with which to record that it is cancelled.
    pub(super) fn unclaimed_agent(&self, stored: &Stored) -> Result<Agent, Error> {
        self.agent_under(&*self.live().revision()?, stored, true)
    }

    /// A run keeps its IR. Its files are where this process has them, which another replica may not.
    fn agent_under(&self, revision: &Revision, stored: &Stored, has_moved: bool) -> Result<Agent, Error> {
        let (catalog, began) = (&stored.catalog, &stored.origin);
        let name = &catalog.agent().name;
        if !began.served {
            return Agent::load(catalog.program().clone(), Some(name), began.clone());
        }
        let served = revision.agent(name);
        let here = served.map_or(began, |agent| &agent.origin).clone();
        let origin = Origin { on_workers: began.on_workers, no_model: began.no_model, has_moved, ..here };
        let mut agent = Agent::with_policies(catalog.clone(), origin, [].into());
        agent.policies = match served {
            Some(served) if !has_moved && served.definition() == agent.definition() => served.policies.clone(),
            _ => revision.load(&self.last_rules(stored, agent.definition())?, began)?,
        };
        Ok(agent)
    }

    /// The last policies that were served with a run's definition where it began or, failing that, those of its IR.
    fn last_rules(&self, stored: &Stored, definition: &str) -> Result<Vec<PolicySet>, Error> {
        let started = stored.records.first().map_or_else(belay_runtime::internal::now, |record| record.at);
        let own = || stored.catalog.program().agents.iter().map(|agent| agent.policy.clone()).collect();
        Ok(self.store.last_rules(&stored.origin, definition, started)?.unwrap_or_else(own))
    }
}
