//! What a server does unasked: it takes up runs that nobody is driving, and decides pending approvals again.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use belay_engine::Input;

use super::Service;
use crate::drive::Driver;
use crate::store::{Filter, Head};
use crate::{Error, Status};

const SWEEP_EVERY: Duration = Duration::from_secs(2);

impl Service {
    /// Until the service stops.
    pub fn keep_up(self: &Arc<Self>) {
        let service = self.clone();
        tokio::spawn(async move {
            let (filter, mut said) =
                (Filter { status: Some(Status::Running), only_served: true, ..Filter::default() }, HashSet::new());
            while !service.is_stopping() {
                service.take_up_all(filter.clone(), &mut said).await;
                tokio::time::timeout(SWEEP_EVERY, service.live().changes().changed()).await.ok();
            }
        });
        let service = self.clone();
        tokio::spawn(async move {
            let (filter, mut changes) =
                (Filter { only_approvals: true, only_served: true, ..Filter::default() }, service.live().changes());
            while !service.is_stopping() {
                service.take_up_all(filter.clone(), &mut HashSet::new()).await;
                changes.changed().await.ok();
            }
        });
    }

    /// A server may have died between storing something and telling them. It is done ever more rarely, since each is kept in a history.
    async fn remind_workers(&self, run: &Head, is_approval: bool) -> Result<(), Error> {
        let sweeps = crate::drive::now().since(run.updated).to_std().as_secs() / SWEEP_EVERY.as_secs();
        match &self.dispatch {
            Some(dispatch) if is_approval || (sweeps >= 4 && (sweeps.is_power_of_two() || fastrand::u8(..30) == 0)) => {
                dispatch(run.id.clone()).await.map_err(Error::Store)
            }
            _ => Ok(()),
        }
    }

    /// `said` holds the problems of the last pass, which are not logged again.
    async fn take_up_all(self: &Arc<Self>, filter: Filter, said: &mut HashSet<String>) {
        let earlier = std::mem::take(said);
        for head in self.store.each(filter.clone()).take_while(|_| self.live().revision().is_ok()) {
            let problem = match head {
                Ok(head) => match self.take_up(&head, filter.only_approvals).await {
                    Ok(()) | Err(Error::Busy(_)) => continue,
                    Err(error) => format!("cannot take up {}: {error}", head.id),
                },
                Err(error) => error.to_string(),
            };
            if said.insert(problem.clone()) && !earlier.contains(&problem) {
                self.log(true, &problem);
            }
        }
    }

    async fn take_up(self: &Arc<Self>, head: &Head, is_approval: bool) -> Result<(), Error> {
        tokio::task::yield_now().await;
        let id = &head.id;
        if head.on_workers {
            return self.remind_workers(head, is_approval).await;
        }
        let Some(lease) = self.store.lease(id)? else { return Ok(()) };
        let (place, stored) = (self.place()?, self.store.load(id)?);
        if self.claim(&stored).is_err() {
            return Ok(());
        }
        let mut driver = Driver::of(&stored, self.agent_of(&stored)?, Some(lease))?;
        let (before, runtime) = (driver.run.report().waiting, self.runtime(&driver.agent.origin)?);
        let is_as_listed = if is_approval {
            before.as_ref().is_some_and(|wait| wait.of.is_some())
        } else {
            driver.run.status() == Status::Running
        };
        if !is_as_listed {
            return Ok(());
        }
        runtime.preflight(&driver.agent, driver.run.has_client()).await?;
        let output =
            runtime.in_context(&driver.agent, |context| driver.run.handle(vec![Input::Recover], context))??;
        // An approval that stands as it was leaves no trace, however often the policies change.
        if !(is_approval && driver.run.report().waiting == before) && runtime.commit(&mut driver, output).await? {
            self.launch(runtime, driver, place);
        }
        Ok(())
    }
}
