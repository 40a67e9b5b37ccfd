//! Starting runs, and telling them things.

use std::sync::Arc;
use std::time::{Duration, Instant};

use belay_engine::{Audience, BadInput, Context, Input, Start};
use belay_runtime::internal::{Driver, Head, IdempotencyKey, Stored};
use belay_runtime::{Agent, Error, Report, Runtime, Status};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::OwnedSemaphorePermit;

use super::Service;

/// A run that has stopped is let go of at once, so this is ample.
const LEASE_TIMEOUT: Duration = Duration::from_secs(5);

/// Something for a run, and the test that the run must pass to be told it.
pub(crate) struct Told<'a> {
    pub(crate) inputs: Vec<Input>,
    /// Whom the reports are rendered for: the one that is tested, and the one that is given back.
    pub(crate) audience: Audience,
    pub(crate) expects: &'a (dyn Fn(&Report) -> Result<(), Error> + Sync),
}

fn successor_key(run: &str, events: usize) -> String {
    format!("{run} {events}")
}

impl Service {
    /// Gives the run, and whether it is new.
    pub(crate) async fn begin(
        self: &Arc<Self>,
        agent: &Agent,
        start: Start,
        key: Option<IdempotencyKey<'_>>,
        audience: Audience,
    ) -> Result<(Report, bool), Error> {
        let principal = belay_engine::principal(start.principal.as_ref())?;
        let owner = principal.get("id").map(|id| id.to_text()).unwrap_or_default();
        if let Some(report) = self.started_before(&owner, key, audience)? {
            return Ok((report, false));
        }
        let mut agent = agent.clone();
        agent.origin.on_workers = self.dispatch.is_some();
        let place = self.place()?;
        let runtime = self.runtime(&agent.origin)?;
        let Some(driver) = runtime.begin(&agent, start, key).await? else {
            let raced = self.started_before(&owner, key, audience)?;
            return Ok((raced.ok_or_else(|| Error::Busy("the store changed meanwhile; try again".into()))?, false));
        };
        let report = driver.run.report_for(audience);
        self.launch(runtime, driver, place);
        Ok((report, true))
    }

    fn started_before(
        &self,
        owner: &str,
        key: Option<IdempotencyKey>,
        audience: Audience,
    ) -> Result<Option<Report>, Error> {
        let Some(key) = key else { return Ok(None) };
        match self.store.started_by(owner, key)? {
            None => Ok(None),
            Some((id, true)) => Ok(Some(self.store.load(&id)?.fold()?.report_for(audience))),
            Some((_, false)) => {
                Err(Error::Input("this Idempotency-Key came with another request before; use a new one".into()))
            }
        }
    }

    /// Returns once it is stored. If another process is driving the run, that one hears of it through the store.
    pub(crate) async fn tell(self: &Arc<Self>, id: &str, told: Told<'_>) -> Result<Report, Error> {
        let started = Instant::now();
        while started.elapsed() < LEASE_TIMEOUT {
            if let Some(report) = self.try_to_tell(id, &told).await? {
                return Ok(report);
            }
            tokio::time::sleep(Duration::from_millis(fastrand::u64(5..25))).await;
        }
        Err(Error::Busy(format!("another process has {id}; try again")))
    }

    /// `None` if another process was in the way.
    async fn try_to_tell(self: &Arc<Self>, id: &str, told: &Told<'_>) -> Result<Option<Report>, Error> {
        let is_cancel = matches!(told.inputs[..], [Input::Cancel(_)]);
        let lease = if is_cancel { None } else { self.store.lease(id)? };
        let stored = self.store.load(id)?;
        let agent = if is_cancel { self.unclaimed_agent(&stored)? } else { self.claimed_agent(&stored)? };
        let on_workers = stored.origin.on_workers;
        if on_workers && self.dispatch.is_none() {
            return Err(Error::Conflict("the run is on Temporal, so send this to a server that uses Temporal".into()));
        }
        let runtime = self.runtime(&agent.origin)?;
        let mut driver = self.compute(|| runtime.driver(&stored, agent, lease.filter(|_| !on_workers))).await?;
        (told.expects)(&driver.run.report_for(told.audience))?;

        let is_running = driver.run.status() == Status::Running;
        let goes_on_here = driver.decides || on_workers;
        // Its driver has stopped, and has not let go of it yet.
        if !goes_on_here && !is_running && !is_cancel {
            return Ok(None);
        }
        let place = if goes_on_here { Some(self.place()?) } else { None };
        if driver.decides {
            runtime.preflight(&driver.agent, driver.run.lead()).await?;
        }
        let mut inputs = told.inputs.clone();
        if driver.decides || (on_workers && !is_running && !is_cancel) {
            inputs.insert(0, Input::Recover);
        }
        if !runtime.step(&mut driver, inputs).await? {
            return Ok(None);
        }
        let report = driver.run.report_for(told.audience);
        if let Some(place) = place.filter(|_| driver.position > stored.records.len()) {
            self.launch(runtime, driver, place);
        }
        Ok(Some(report))
    }

    /// Gives `work` what a step of this run would have here. Whatever it does is not stored.
    pub(crate) fn suppose_in<T>(
        &self,
        stored: &Stored,
        work: impl FnOnce(Context) -> Result<T, BadInput>,
    ) -> Result<T, Error> {
        let agent = self.claimed_agent(stored)?;
        Ok(self.runtime(&agent.origin)?.in_context(&agent, work)??)
    }

    /// Drives it in the background.
    pub(super) fn launch(self: &Arc<Self>, runtime: Arc<Runtime>, mut driver: Driver, place: OwnedSemaphorePermit) {
        let on_workers = driver.agent.origin.on_workers;
        if driver.run.status() != Status::Running && driver.new_task().is_none() && !on_workers {
            return;
        }
        driver.leaves_sleepers = true;
        let service = self.clone();
        tokio::spawn(async move {
            let mut outcome = match &service.dispatch {
                Some(dispatch) if on_workers => dispatch(driver.id.clone()).await,
                _ => runtime.drive(&mut driver).await,
            };
            driver.lease = None;
            drop(place);
            if outcome.is_ok() {
                outcome = service.begin_new_task(&driver).await;
            }
            if let Err(error) = outcome {
                tracing::warn!(run = %driver.id, "{} stopped here: {error}", driver.id);
            }
        });
    }

    /// Starts the run that a message asked for in place of this one, if it did.
    pub(super) fn begin_new_task<'a>(self: &'a Arc<Self>, driver: &'a Driver) -> BoxFuture<'a, Result<(), Error>> {
        let request = driver.new_task();
        let begin = async move {
            let Some(request) = request else { return Ok(()) };
            let revision = self.live().revision()?;
            let agent = revision.agent(&driver.agent.catalog.agent().name).unwrap_or(&driver.agent);
            let key = IdempotencyKey { key: &successor_key(&driver.id, driver.position), request: "" };
            self.begin(agent, request.into_start(), Some(key), Audience::Admin).await?;
            Ok(())
        };
        begin.boxed()
    }

    pub(crate) fn successor_of(&self, owner: &str, run: &Head) -> Result<Option<String>, Error> {
        let key = IdempotencyKey { key: &successor_key(&run.id, run.events), request: "" };
        Ok(self.store.started_by(owner, key)?.map(|(id, _)| id))
    }

    /// The run once it is no longer running or, at the latest, after this long.
    pub(crate) async fn settled(&self, id: &str, timeout: Duration, audience: Audience) -> Result<Report, Error> {
        let deadline = tokio::time::Instant::now() + timeout;
        let mut follower = self.store.follow(id);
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
                return self.report(&head, audience).await;
            }
        }
    }

    pub(crate) async fn report(&self, run: &Head, audience: Audience) -> Result<Report, Error> {
        // One that is running has no saved report, and its log may be long.
        if run.is_running() {
            return self.compute(|| self.store.report_for(run, audience)).await;
        }
        self.store.report_for(run, audience)
    }
}
