//! A run in separate pieces of work, for an orchestrator that hands each to any worker.
//!
//! The pieces meet only in the store: one records intents, and another carries one out and records its reply.
//! An intent is named by its position in the log.

use std::sync::Arc;
use std::time::Duration;

use belay_engine::log::{Event, Record};
use belay_engine::{Command, Input, Lead, Run};
use belay_runtime::internal::{ADMISSION_HOLDS_FOR, Driver, Stored, now, unanswered};
use belay_runtime::{Error, Runtime, Status};
use serde::{Deserialize, Serialize};

use super::Service;

const RETRY_STORE_EVERY: Duration = Duration::from_secs(1);

/// What a run needs after a step. Workflow histories hold it, so fields are only ever added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Next {
    /// Every intent that has had no reply, with the action or the model that it is for.
    pub intents: Vec<(usize, String)>,
    pub wake_after: Option<Duration>,
    /// Only a person can have it go on, and none has been asked.
    pub has_ended: bool,
}

/// A run as one piece of work has read it.
struct Opened {
    stored: Stored,
    driver: Driver,
    runtime: Arc<Runtime>,
}

impl Opened {
    fn intents(&self) -> Vec<usize> {
        self.driver.run.in_flight(&self.stored.records)
    }

    fn command(&self, intent: usize) -> Result<Option<Command>, Error> {
        let Some(records) = self.stored.records.get(..=intent) else { return Ok(None) };
        let catalog = self.stored.catalog.clone();
        Ok(self.runtime.in_context(&self.driver.agent, |context| Run::reissue(catalog, records, context))??)
    }
}

impl Service {
    fn open(&self, id: &str) -> Result<Opened, Error> {
        let stored = self.store.load(id)?;
        let agent = self.claimed_agent(&stored)?;
        let runtime = self.runtime(&agent.origin)?;
        Ok(Opened { driver: runtime.driver(&stored, agent, None)?, stored, runtime })
    }

    /// Takes the run as far as it goes with no call, which is where the gate is asked. It may be repeated.
    /// `lost` are intents that may or may not have been carried out, and `None` is all of them.
    pub async fn advance(self: &Arc<Self>, id: &str, lost: Option<&[usize]>) -> Result<Next, Error> {
        let _place = self.place()?;
        loop {
            let opened = self.open(id)?;
            opened.runtime.preflight(&opened.driver.agent, Lead::Own).await?;
            let mut inputs = Vec::new();
            for intent in opened.intents() {
                if lost.is_none_or(|lost| lost.contains(&intent))
                    && let Some(command) = opened.command(intent)?
                {
                    inputs.push(unanswered(&command, "its worker was lost", true));
                }
            }
            let Opened { mut stored, mut driver, runtime } = opened;
            // A pending approval is decided again, and leaves no trace if it stands.
            let approval = driver.run.report().waiting.filter(|wait| wait.of.is_some());
            if approval.is_some() {
                inputs.push(Input::Recover);
            }
            let output = runtime.in_slice(&driver.agent, |context| driver.run.handle(inputs, context)).await??;
            if approval.is_some() && driver.run.report().waiting == approval {
                return Ok(Next::default());
            }
            stored.records.extend_from_slice(output.records());
            if !runtime.commit(&mut driver, output).await? {
                continue;
            }
            self.begin_new_task(&driver).await?;
            let intents = driver.run.in_flight(&stored.records).into_iter();
            return Ok(Next {
                intents: intents.map(|intent| (intent, label(&stored.records, intent))).collect(),
                wake_after: driver.wake_at.map(|at| at.since(now()).to_std()),
                has_ended: !matches!(driver.run.status(), Status::Running | Status::Waiting),
            });
        }
    }

    /// Carries out an intent that still has no reply, and records the reply. It must be asked for only once.
    pub async fn perform(&self, id: &str, intent: usize) -> Result<(), Error> {
        let mut opened = self.open(id)?;
        if !opened.intents().contains(&intent) {
            return Ok(());
        }
        let Some(command) = opened.command(intent)? else { return Ok(()) };
        let place = self.place();
        let is_fresh = now().since(opened.stored.records[intent].at).to_std() < ADMISSION_HOLDS_FOR;
        let reply = if place.is_ok() && is_fresh {
            // It shows that the run is not stalled, however long the call takes.
            let _lease = self.store.lease(id);
            let scope = opened.driver.scope();
            tokio::select! {
                reply = opened.runtime.carry_out(command, &scope) => reply,
                () = self.stopped(id, opened.driver.position) => return Ok(()),
            }
        } else {
            unanswered(&command, "no worker took it in time", false)
        };

        while !opened.runtime.step_patiently(&mut opened.driver, vec![reply.clone()]).await? {
            opened = self.open_patiently(id).await?;
            if !opened.intents().contains(&intent) {
                break;
            }
        }
        Ok(())
    }

    async fn open_patiently(&self, id: &str) -> Result<Opened, Error> {
        while self.store.head(id).is_err() {
            tokio::time::sleep(RETRY_STORE_EVERY).await;
        }
        self.open(id)
    }

    /// Returns once the run is no longer running, as when it is cancelled. It has `known` events so far.
    async fn stopped(&self, id: &str, mut known: usize) {
        let mut follower = self.store.follow(id);
        loop {
            follower.beyond(known).await;
            match self.store.head(id) {
                Ok(Some(head)) if head.is_running() => known = head.events,
                Ok(_) => return,
                Err(_) => tokio::time::sleep(RETRY_STORE_EVERY).await,
            }
        }
    }
}

/// What an intent is for, in a word that holds none of the run's data.
fn label(records: &[Record], intent: usize) -> String {
    let sent = match &records[intent].event {
        Event::Sent { call, .. } => call,
        Event::Sub { .. } => return "sub-agent".into(),
        _ => return "model".into(),
    };
    for record in records[..intent].iter().rev() {
        if let Event::Proposed { call, proposal } = &record.event
            && call == sent
        {
            return proposal.action.to_string();
        }
    }
    String::new()
}
