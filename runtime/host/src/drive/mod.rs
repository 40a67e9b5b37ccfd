//! The loop between the engine and the world: step, store, and only then call.

mod calls;
mod commit;
mod supervisor;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use belay_engine::log::{Event, Record, Status};
use belay_engine::{Command, Context, Input, Output, Run};
use belay_ir::time::Time;
pub use calls::unanswered;
use calls::{Calls, Paused};
pub(crate) use commit::check_attachments;
use commit::{Committed, Persistence, attachments_in};
use futures_util::FutureExt;
pub use supervisor::Supervisor;

use crate::store::{Lease, StoreError, Stored, blocking};
use crate::telemetry::Spans;
use crate::{Agent, Error, Runtime, WaitKind};

/// A step that has computed for this long is stored as far as it has come. The run then sees the time again, and the
/// process its signals.
const TIME_SLICE: Duration = Duration::from_millis(250);
/// A server looks for runs to take up about this often.
const SHORTEST_SLEEP: Duration = Duration::from_secs(2);
const RETRY_LEASE_EVERY: Duration = Duration::from_millis(200);
/// A call that was admitted longer ago than this is not sent, since the policies may have changed.
pub const ADMISSION_HOLDS_FOR: Duration = Duration::from_secs(60);

pub fn now() -> Time {
    Time(jiff::Timestamp::now().as_nanosecond())
}

/// A run that this process holds. Its state is that of the store.
pub struct Driver {
    pub id: String,
    pub agent: Agent,
    pub run: Run,
    /// The number of its events.
    pub position: usize,
    pub wake_at: Option<Time>,
    pub lease: Option<Lease>,
    /// It lets go of a run that has long to wait for its next poll, since a server will take the run up again.
    pub leaves_sleepers: bool,
    /// Otherwise it only records what it is told.
    pub decides: bool,
    /// Whose memory and cache it uses, if anyone's.
    pub(crate) sharer: Option<String>,
    /// What is to be done now that the last step is stored.
    pub(crate) commands: Vec<Command>,
    /// When that step was taken.
    pub(crate) stepped: Instant,
    /// The store may have events that this has not seen, and they must be read before any call.
    pub(crate) may_be_behind: bool,
    pub(crate) spans: Spans,
}

/// How a driver stands, once it has read what others added to the log.
#[derive(PartialEq)]
enum Standing {
    Current,
    /// Another process has taken the run up, and counted this one's calls as lost.
    Fenced,
}

impl Runtime {
    /// With the lease, it ends the commands that an earlier driver left. Without, it can only record what it is told.
    #[doc(hidden)]
    pub fn driver(&self, stored: &Stored, agent: Agent, lease: Option<Lease>) -> Result<Driver, Error> {
        if lease.is_some() {
            belay_actions::end_orphans(&stored.id);
        }
        let run = stored.fold()?;
        let owner = run.principal().get("id").map(|id| id.to_text()).unwrap_or_default();
        Ok(Driver {
            id: stored.id.clone(),
            position: stored.records.len(),
            spans: Spans::after(&stored.catalog, &stored.records),
            sharer: self.store.sharer(&stored.origin, &owner),
            ..Driver::new(agent, run, lease)
        })
    }

    /// Takes in events that another process stored, and gives the commands of those that may still await a reply.
    #[doc(hidden)]
    pub fn follow(&self, driver: &mut Driver, records: &[Record]) -> Result<Vec<Command>, Error> {
        let commands = self.in_context(&driver.agent, |context| driver.run.follow(records, context))??;
        driver.position += records.len();
        driver.spans.pass_over(records);
        Ok(commands)
    }

    /// The policies are looked up for each step, so a new revision binds the next decision.
    #[doc(hidden)]
    pub fn in_context<T>(&self, agent: &Agent, work: impl FnOnce(Context) -> T) -> Result<T, Error> {
        let policies = match &self.supervisor {
            Some(supervisor) if agent.origin.served => supervisor.policies_for(agent)?,
            _ => agent.policies.clone(),
        };
        let secrets = self.actions.secrets();
        let context =
            Context { secrets: &secrets, books: Some(&self.store), ..Context::new(now(), &policies, &self.profiles) };
        Ok(match &self.supervisor {
            // A rule may be slow, and a server has other requests to answer.
            Some(supervisor) => blocking(|| {
                work(Context { observer: Some(supervisor.observer()), breakers: Some(&self.breakers), ..context })
            }),
            None => work(context),
        })
    }

    /// The same for one time slice, during which a server's other tasks go on.
    #[doc(hidden)]
    pub async fn in_slice<T>(&self, agent: &Agent, work: impl FnOnce(Context) -> T) -> Result<T, Error> {
        let sliced = || {
            let started = Instant::now();
            let is_over = || started.elapsed() > TIME_SLICE;
            self.in_context(agent, |context| work(Context { interrupt: Some(&is_over), ..context }))
        };
        match &self.supervisor {
            Some(supervisor) => supervisor.compute(sliced).await,
            None => sliced(),
        }
    }

    /// Gives the run its inputs and stores what follows. False if someone else appended first.
    /// Unless it is true, the driver's state is no longer that of the store.
    #[doc(hidden)]
    pub async fn step(&self, driver: &mut Driver, inputs: Vec<Input>) -> Result<bool, Error> {
        self.step_with(driver, inputs, Persistence::Brief).await
    }

    /// The same for replies, which cannot be had again. It waits for the store for as long as that takes.
    #[doc(hidden)]
    pub async fn step_patiently(&self, driver: &mut Driver, inputs: Vec<Input>) -> Result<bool, Error> {
        self.step_with(driver, inputs, Persistence::Endless).await
    }

    async fn step_with(&self, driver: &mut Driver, inputs: Vec<Input>, how: Persistence) -> Result<bool, Error> {
        let attachments = attachments_in(&inputs)?;
        let decides = driver.decides && !self.is_stopping();
        let mut turn = None;
        loop {
            let (run, inputs) = (&mut driver.run, inputs.clone());
            let take = |context: Context| if decides { run.handle(inputs, context) } else { run.note(inputs, context) };
            let output: Output = self.in_slice(&driver.agent, take).await??;
            match self.commit_with(driver, output, &attachments, how).await? {
                Committed::Overtaken => {}
                committed => return Ok(committed == Committed::Yes),
            }
            let stored = self.load_patiently(&driver.id).await?;
            if stored.records.len() != driver.position {
                return Ok(false);
            }
            driver.run = stored.fold()?;
            if turn.is_none() {
                turn = Some(self.store.take_a_turn().await);
            }
        }
    }

    /// Until the run stops or, while the process is stopping, until nothing is in flight.
    #[doc(hidden)]
    pub async fn drive(&self, driver: &mut Driver) -> Result<(), Error> {
        while let Some(replies) = self.drive_until_fenced(driver).await? {
            if !self.hand_in(driver, replies).await? {
                return Err(self.store.explain(StoreError::Conflict));
            }
        }
        Ok(())
    }

    /// If another process takes the run up, it gives the replies that it had not yet stored.
    async fn drive_until_fenced(&self, driver: &mut Driver) -> Result<Option<Vec<Input>>, Error> {
        let scope = driver.scope();
        let mut follower = self.store.follow(&driver.id);
        let mut calls = Calls::new(driver.stepped);
        while driver.run.status() == Status::Running {
            if driver.may_be_behind {
                if self.catch_up(driver).await? == Standing::Fenced {
                    return Ok(Some(calls.take_replies()));
                }
                calls.confirm();
                continue;
            }
            for command in driver.commands.drain(..) {
                if driver.stepped.elapsed() > ADMISSION_HOLDS_FOR {
                    calls.add_reply(unanswered(&command, "it was held up for too long to be sent", false));
                } else {
                    calls.start(self.carry_out(command, &scope).boxed());
                }
            }

            let is_idle = calls.is_idle();
            let is_asleep = driver.run.sleeps_until().is_some_and(|until| until.since(now()).to_std() > SHORTEST_SLEEP);
            if is_idle && is_asleep && driver.leaves_sleepers && !self.store.is_in_memory() {
                break;
            }
            tokio::select! {
                biased;
                replied = calls.wait() => if let Err(Paused) = replied {
                    driver.may_be_behind = true;
                    continue;
                },
                () = self.stopping(), if is_idle => break,
                () = sleep_until(driver.wake_at), if !self.is_stopping() => {}
                () = follower.beyond(driver.position) => {
                    driver.may_be_behind = true;
                    continue;
                }
            }

            // Replies that came together share one commit, and the calls still in flight go on meanwhile.
            let mut inputs = calls.take_replies();
            if inputs.is_empty() {
                inputs.push(Input::Wake);
            }
            let standing = tokio::select! {
                biased;
                standing = self.keep(driver, &inputs) => standing?,
                never = calls.gather() => match never {},
            };
            if standing == Standing::Fenced {
                inputs.extend(calls.take_replies());
                return Ok(Some(inputs));
            }
        }
        Ok(None)
    }

    /// Stores a step on these inputs, after whatever others have added.
    async fn keep(&self, driver: &mut Driver, inputs: &[Input]) -> Result<Standing, Error> {
        while driver.run.status() == Status::Running && !self.step_patiently(driver, inputs.to_vec()).await? {
            if self.reload(driver).await? == Standing::Fenced {
                return Ok(Standing::Fenced);
            }
        }
        Ok(Standing::Current)
    }

    /// Takes in what a person added through another process, if anything.
    async fn catch_up(&self, driver: &mut Driver) -> Result<Standing, Error> {
        driver.may_be_behind = false;
        let new = self.persist(|| self.store.read_events(&driver.id, driver.position, 1)).await?;
        let is_removed = || self.store.head(&driver.id).is_ok_and(|head| head.is_none());
        if new.is_empty() && !is_removed() {
            return Ok(Standing::Current);
        }
        driver.wake_at = Some(now());
        self.reload(driver).await
    }

    async fn load_patiently(&self, id: &str) -> Result<Stored, Error> {
        let stored = self.persist(|| self.store.read_run(id)).await?;
        stored.ok_or_else(|| Error::Input(format!("{id} has been removed")))
    }

    async fn reload(&self, driver: &mut Driver) -> Result<Standing, Error> {
        let stored = self.load_patiently(&driver.id).await?;
        let new = stored.records.get(driver.position..).unwrap_or_default();
        if new.iter().any(|record| matches!(record.event, Event::Resumed)) {
            return Ok(Standing::Fenced);
        }
        self.observe(new);
        driver.run = stored.fold()?;
        driver.position = stored.records.len();
        driver.spans = Spans::after(&stored.catalog, &stored.records);
        Ok(Standing::Current)
    }

    /// Whoever took the run up will ask a person what became of a write. A reply in hand is proof, so it is given to
    /// the run in their place. Gives whether this process then has the run again.
    async fn hand_in(&self, driver: &mut Driver, mut replies: Vec<Input>) -> Result<bool, Error> {
        driver.lease = None;
        replies.retain(|reply| matches!(reply, Input::Action(_, Ok(_))));
        if replies.is_empty() {
            return Ok(false);
        }
        let lease = loop {
            match self.store.lease(&driver.id) {
                Ok(Some(lease)) => break lease,
                _ => tokio::time::sleep(RETRY_LEASE_EVERY).await,
            }
        };
        *driver = self.driver(&self.load_patiently(&driver.id).await?, driver.agent.clone(), Some(lease))?;
        let is_unknown = driver.run.report().waiting.is_some_and(|wait| wait.kind == WaitKind::Outcome);
        replies.insert(0, Input::Recover);
        Ok(is_unknown && self.step_patiently(driver, replies).await?)
    }

    fn is_stopping(&self) -> bool {
        self.supervisor.as_ref().is_some_and(|supervisor| *supervisor.stop().borrow())
    }

    async fn stopping(&self) {
        match &self.supervisor {
            Some(supervisor) => drop(supervisor.stop().subscribe().wait_for(|stop| *stop).await),
            None => std::future::pending().await,
        }
    }

    #[doc(hidden)]
    pub async fn carry_out(&self, command: Command, scope: &Scope) -> Input {
        match command {
            Command::Action(call) => Input::Action(call.ticket().clone(), self.call_action(&call, scope).await),
            Command::Model(call) => Input::Model(call.ticket().clone(), self.call_model(&call, scope).await),
        }
    }
}

/// What a run's calls may use.
pub struct Scope {
    pub(crate) run: String,
    pub(crate) folder: PathBuf,
    pub(crate) trace: u128,
    pub(crate) sharer: Option<String>,
}

impl Driver {
    /// For a run with no events yet.
    pub(crate) fn new(agent: Agent, run: Run, lease: Option<Lease>) -> Self {
        Self {
            id: String::new(),
            spans: Spans::after(&agent.catalog, &[]),
            agent,
            run,
            position: 0,
            wake_at: None,
            decides: lease.is_some(),
            leaves_sleepers: false,
            lease,
            sharer: None,
            commands: Vec::new(),
            stepped: Instant::now(),
            may_be_behind: false,
        }
    }

    /// Those of the last step, for a caller that has them carried out elsewhere.
    pub fn take_commands(&mut self) -> Vec<Command> {
        std::mem::take(&mut self.commands)
    }

    pub fn scope(&self) -> Scope {
        let (run, folder, sharer) = (self.id.clone(), self.agent.origin.folder.clone(), self.sharer.clone());
        Scope { trace: self.spans.trace(&run), run, folder, sharer }
    }
}

async fn sleep_until(time: Option<Time>) {
    let Some(time) = time else { return std::future::pending().await };
    // Even if the time has come, other tasks and signals have their turn first.
    tokio::task::yield_now().await;
    if time > now() {
        tokio::time::sleep(time.since(now()).to_std()).await;
    }
}
