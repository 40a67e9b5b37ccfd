//! Starting runs, and telling them things.

use std::sync::Arc;
use std::time::{Duration, Instant};

use belay_engine::{Input, Start};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::OwnedSemaphorePermit;

use super::Service;
use crate::drive::Driver;
use crate::store::New;
use crate::{Agent, Error, Report, Runtime, Status};

/// A run that has stopped is let go of at once, so this is ample.
const LEASE_PATIENCE: Duration = Duration::from_secs(5);

/// Something for a run, and the test that the run must pass to be told it.
pub struct Told<'a> {
    pub inputs: Vec<Input>,
    pub expects: &'a (dyn Fn(&Report) -> Result<(), Error> + Sync),
}

impl Service {
    /// `key` is an idempotency key with its request. Gives the run, and whether it is new.
    pub async fn begin(
        self: &Arc<Self>,
        agent: &Agent,
        start: Start,
        key: Option<(&str, &str)>,
    ) -> Result<(Report, bool), Error> {
        let mut agent = agent.clone();
        agent.origin.on_workers = self.dispatch.is_some();
        let agent = &agent;
        let owner =
            start.principal.as_ref().and_then(|principal| principal["id"].as_str()).unwrap_or_default().to_owned();
        let earlier = || match self.store.started_by(&New { agent, owner: &owner, key })? {
            Some((_, false)) => {
                Err(Error::Input("this Idempotency-Key came with another request before; use a new one".into()))
            }
            found => found.map(|(id, _)| Ok((self.store.report(&id)?, false))).transpose(),
        };
        if let Some(run) = earlier()? {
            return Ok(run);
        }
        let (place, runtime) = (self.place()?, self.runtime(&agent.origin)?);
        match runtime.begin(agent, start, key).await? {
            Some(driver) => Ok((self.launch(runtime, driver, place), true)),
            None => earlier()?.ok_or_else(|| Error::Busy("the store changed meanwhile; try again".into())),
        }
    }

    /// Returns once it is stored. If another process is driving the run, that one hears of it through the store.
    pub async fn tell(self: &Arc<Self>, id: &str, told: Told<'_>) -> Result<Report, Error> {
        let (started, is_cancel) = (Instant::now(), matches!(told.inputs[..], [Input::Cancel(_)]));
        while started.elapsed() < LEASE_PATIENCE {
            let lease = if is_cancel { None } else { self.store.lease(id)? };
            let stored = self.store.load(id)?;
            if !is_cancel {
                self.claim(&stored)?;
            }
            let on_workers = stored.origin.on_workers;
            if on_workers && self.dispatch.is_none() {
                return Err(Error::Conflict("the run is on Temporal, so send this to a server with --temporal".into()));
            }
            let mut driver = Driver::of(&stored, self.agent_of(&stored)?, lease.filter(|_| !on_workers))?;
            (told.expects)(&driver.run.report())?;
            let (runtime, mut inputs, mut place) = (self.runtime(&driver.agent.origin)?, told.inputs.clone(), None);
            if on_workers {
                place = Some(self.place()?);
                inputs.splice(..0, (driver.run.status() != Status::Running && !is_cancel).then_some(Input::Recover));
            } else if driver.decides {
                place = Some(self.place()?);
                runtime.preflight(&driver.agent, driver.run.has_client()).await?;
                inputs.insert(0, Input::Recover);
            }
            let can_hear = place.is_some() || is_cancel || driver.run.status() == Status::Running;
            if can_hear && runtime.step(&mut driver, inputs).await? {
                return Ok(match place.filter(|_| driver.position > stored.records.len()) {
                    Some(place) => self.launch(runtime, driver, place),
                    None => driver.run.report(),
                });
            }
            drop(driver);
            tokio::time::sleep(Duration::from_millis(fastrand::u64(5..25))).await;
        }
        Err(Error::Busy(format!("another process has {id}; try again")))
    }

    /// Drives it in the background, and gives its state as it is now.
    pub(super) fn launch(
        self: &Arc<Self>,
        runtime: Arc<Runtime>,
        mut driver: Driver,
        place: OwnedSemaphorePermit,
    ) -> Report {
        let (service, report) = (self.clone(), driver.run.report());
        if report.status != Status::Running && driver.new_task().is_none() && !driver.agent.origin.on_workers {
            return report;
        }
        tokio::spawn(async move {
            let driven = match &service.dispatch {
                Some(dispatch) if driver.agent.origin.on_workers => {
                    dispatch(driver.id.clone()).await.map_err(Error::Busy)
                }
                _ => runtime.drive(&mut driver).await,
            };
            drop((driver.lease.take(), place));
            if let Err(error) = async {
                driven?;
                service.begin_new_task(&driver).await
            }
            .await
            {
                service.log(true, &format!("{} stopped here: {error}", driver.id));
            }
        });
        report
    }

    pub(super) fn begin_new_task<'a>(self: &'a Arc<Self>, driver: &'a Driver) -> BoxFuture<'a, Result<(), Error>> {
        let (request, name) = (driver.new_task(), &driver.agent.catalog.agent().name);
        async move {
            let (Some(request), revision) = (request, self.live().revision()?) else { return Ok(()) };
            let key = format!("{} {}", driver.id, driver.position);
            self.begin(revision.agent(name).unwrap_or(&driver.agent), request.into_start(), Some((&key, "")))
                .await
                .map(drop)
        }
        .boxed()
    }

    /// The run once it is no longer running or, at the latest, after this long.
    pub async fn settled(&self, id: &str, patience: Duration) -> Result<Report, Error> {
        let (deadline, mut follower) = (tokio::time::Instant::now() + patience, self.store.follow(id));
        loop {
            let head = self.store.head(id)?.ok_or_else(|| Error::Input(format!("{id} has been removed")))?;
            let goes_on = head.is_running()
                && tokio::select! {
                    biased;
                    () = tokio::time::sleep_until(deadline) => false,
                    () = self.stopping() => false,
                    () = follower.beyond(head.events) => true,
                };
            if !goes_on {
                return self.store.report_of(&head);
            }
        }
    }
}
