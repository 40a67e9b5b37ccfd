//! The loop between the engine and the world.

use std::time::{Duration, Instant};

use belay_engine::log::{Event, Record, Status};
use belay_engine::{Command, Context, Input, Output, Receipt, Run};
use belay_ir::time::Time;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};

use crate::store::{Lease, StoreError};
use crate::telemetry::Spans;
use crate::{Agent, Answer, Error, Runtime};

/// How long a result is kept for a store that cannot be reached, before the run is left to be taken up again.
const STORE_PATIENCE: Duration = Duration::from_secs(30);

pub fn now() -> Time {
    Time(jiff::Timestamp::now().as_nanosecond())
}

/// A run that this process holds. Its state is that of the store.
pub(crate) struct Driver {
    pub(crate) id: String,
    pub(crate) agent: Agent,
    pub(crate) run: Run,
    /// The number of its events.
    pub(crate) position: usize,
    /// What is to be done now that they are stored.
    pub(crate) commands: Vec<Command>,
    pub(crate) wake_at: Option<Time>,
    pub(crate) lease: Option<Lease>,
    /// Otherwise it only records what it is told.
    pub(crate) decides: bool,
    pub(crate) spans: Spans,
}

impl Runtime {
    /// The policies are looked up for each step, so a new revision binds the next decision.
    pub(crate) fn in_context<T>(&self, agent: &Agent, work: impl FnOnce(Context) -> T) -> Result<T, Error> {
        let served = self.serving.as_ref().filter(|_| agent.origin.served);
        let policies = served.map_or_else(|| Ok(agent.policies.clone()), |serving| serving.live.policies_for(agent))?;
        let observer = self.serving.as_ref().map(|serving| &serving.journal as _);
        Ok(work(Context { observer, secrets: &self.secrets.values, ..Context::new(now(), &policies, &self.profiles) }))
    }

    /// Until the run stops or, while the process is stopping, until nothing is in flight.
    pub(crate) async fn drive(&self, driver: &mut Driver) -> Result<(), Error> {
        let (agent, mut follower) = (driver.agent.clone(), self.store.follow(&driver.id));
        let mut in_flight = FuturesUnordered::new();
        while driver.run.status() == Status::Running {
            in_flight.extend(driver.commands.drain(..).map(|command| self.carry_out(command, &agent).boxed()));
            let (wake_at, is_idle) = (driver.wake_at, in_flight.is_empty());
            let wake = async {
                match wake_at {
                    Some(at) => tokio::time::sleep(at.since(now()).to_std()).await,
                    None => std::future::pending().await,
                }
            };
            let mut inputs = vec![tokio::select! {
                biased;
                Some(input) = in_flight.next() => input,
                () = self.stopping(), if is_idle => break,
                () = wake, if !self.is_stopping() => Input::Wake,
                () = follower.beyond(driver.position) => {
                    self.catch_up(driver)?;
                    Input::Wake
                }
            }];
            // Replies that came together share one commit.
            inputs.extend(std::iter::from_fn(|| in_flight.next().now_or_never().flatten()));
            while driver.run.status() == Status::Running && !self.step(driver, inputs.clone()).await? {
                self.catch_up(driver)?;
            }
        }
        Ok(())
    }

    /// Gives the run its inputs and stores what follows. False if someone else appended first.
    /// Unless it is true, the driver's state is no longer that of the store.
    pub(crate) async fn step(&self, driver: &mut Driver, mut inputs: Vec<Input>) -> Result<bool, Error> {
        for input in &mut inputs {
            if let Input::Person(Answer::Message(text)) | Input::From(_, Answer::Message(text)) = input {
                self.secrets.blank(text);
            }
        }
        let output = self.in_context(&driver.agent, |context| match driver.decides && !self.is_stopping() {
            true => driver.run.handle(inputs, context),
            false => driver.run.note(inputs, context),
        })??;
        self.commit(driver, output).await
    }

    /// The intent is durable before anything is sent.
    pub(crate) async fn commit(&self, driver: &mut Driver, mut output: Output) -> Result<bool, Error> {
        let (started, mut is_retry) = (Instant::now(), false);
        let receipt = loop {
            let append =
                |records: &[Record]| match self.store.append(&driver.id, None, driver.position, records, &driver.run) {
                    // The commit went through, and only its answer was lost.
                    Err(StoreError::Conflict)
                        if is_retry && self.is_stored(driver, records).is_ok_and(|stored| stored) =>
                    {
                        Ok(())
                    }
                    appended => appended,
                };
            match output.commit(append) {
                Ok(receipt) => break receipt,
                Err(StoreError::Conflict) => return Ok(false),
                Err(StoreError::Unreachable(_)) if started.elapsed() < STORE_PATIENCE => is_retry = true,
                Err(trouble) => return Err(self.store.explain(trouble)),
            }
            tokio::time::sleep(Duration::from_millis(fastrand::u64(200..700))).await;
        };
        self.note_stored(driver, output.records(), receipt);
        Ok(true)
    }

    /// Only if nothing has followed them, since whoever took the run up has counted their calls as lost.
    fn is_stored(&self, driver: &Driver, records: &[Record]) -> Result<bool, Error> {
        let stored = self.store.events(&driver.id, driver.position, records.len() + 1)?;
        Ok(serde_json::json!(stored) == serde_json::json!(records))
    }

    pub(crate) fn note_stored(&self, driver: &mut Driver, records: &[Record], receipt: Receipt) {
        driver.position += records.len();
        self.trace(driver, records);
        (driver.commands, driver.wake_at) = (receipt.commands, receipt.wake_at);
        self.observer.iter().for_each(|observer| records.iter().for_each(observer));
    }

    /// Takes in what a person added through another process. If another has taken the run up, this one must stop.
    fn catch_up(&self, driver: &mut Driver) -> Result<(), Error> {
        let stored = self.store.load(&driver.id)?;
        let new = stored.records.get(driver.position..).unwrap_or_default();
        if new.iter().any(|record| record.event == Event::Resumed) {
            return Err(self.store.explain(StoreError::Conflict));
        }
        self.observer.iter().for_each(|observer| new.iter().for_each(observer));
        (driver.run, driver.position, driver.spans) =
            (stored.fold()?, stored.records.len(), Spans::after(&stored.records));
        Ok(())
    }

    fn is_stopping(&self) -> bool {
        self.serving.as_ref().is_some_and(|serving| *serving.stop.borrow())
    }

    async fn stopping(&self) {
        match &self.serving {
            Some(serving) => drop(serving.stop.subscribe().wait_for(|stop| *stop).await),
            None => std::future::pending().await,
        }
    }

    pub(crate) async fn carry_out(&self, command: Command, agent: &Agent) -> Input {
        match command {
            Command::Action(call) => {
                Input::Action(call.ticket().clone(), self.call_action(&call, &agent.origin.folder).await)
            }
            Command::Model(call) => Input::Model(call.ticket().clone(), self.call_model(&call).await),
        }
    }
}
