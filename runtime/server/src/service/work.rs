//! A run in separate pieces of work, for an orchestrator that hands each to any worker.
//!
//! The pieces meet only in the store: one records intents, and another carries one out and records its reply.
//! An intent is named by its position in the log.

use std::sync::Arc;
use std::time::Duration;

use belay_engine::{Input, Lead};
use belay_runtime::internal::{ADMISSION_HOLDS_FOR, now, unanswered};
use belay_runtime::{Error, Status};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::Service;
use super::followed::Followed;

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

impl Service {
    /// A piece of work takes the run out, and puts it back only if it is as the store has it.
    fn kept(&self, id: &str) -> Arc<Mutex<Option<Followed>>> {
        self.followed.get((String::new(), id.into()), self.max_runs() as usize, Arc::default)
    }

    /// Takes the run as far as it goes with no call, which is where the gate is asked. It may be repeated.
    /// `lost` are intents that may or may not have been carried out, and `None` is all of them.
    pub async fn advance(self: &Arc<Self>, id: &str, lost: Option<&[usize]>) -> Result<Next, Error> {
        let (_place, kept) = (self.place()?, self.kept(id));
        let mut kept = kept.lock().await;
        loop {
            let mut followed = Followed::up_to_date(self, id, kept.take())?;
            let gone = followed.intents().filter(|intent| lost.is_none_or(|lost| lost.contains(&intent.position)));
            let mut inputs = Vec::from_iter(gone.map(|intent| intent.if_lost.clone()));
            let Followed { driver, runtime, .. } = &mut followed;
            runtime.preflight(&driver.agent, Lead::Own).await?;
            // A pending approval is decided again, and leaves no trace if it stands.
            let waiting = (driver.run.status() == Status::Waiting).then(|| driver.run.report().waiting);
            let approval = waiting.flatten().filter(|wait| wait.of.is_some());
            if approval.is_some() {
                inputs.push(Input::Recover);
            }
            let output = runtime.in_slice(&driver.agent, |context| driver.run.handle(inputs, context)).await??;
            if approval.is_some() && driver.run.report().waiting == approval {
                return Ok(Next::default());
            }
            if !followed.commit(output).await? {
                continue;
            }
            self.begin_new_task(&followed.driver).await?;
            let next = Next {
                intents: followed.intents().map(|intent| (intent.position, intent.about.clone())).collect(),
                wake_after: followed.driver.wake_at.map(|at| at.since(now()).to_std()),
                has_ended: !matches!(followed.driver.run.status(), Status::Running | Status::Waiting),
            };
            *kept = (!next.has_ended).then_some(followed);
            return Ok(next);
        }
    }

    /// Carries out an intent that still has no reply, and records the reply. It must be asked for only once.
    pub async fn perform(&self, id: &str, intent: usize) -> Result<(), Error> {
        let kept = self.kept(id);
        let (command, made_at, runtime, scope, known) = {
            let mut kept = kept.lock().await;
            let followed = Followed::up_to_date(self, id, kept.take())?;
            let followed = kept.insert(followed);
            let Some((command, made_at)) = followed.take_command(intent) else { return Ok(()) };
            (command, made_at, followed.runtime.clone(), followed.driver.scope(), followed.driver.position)
        };
        let place = self.place();
        let reply = if place.is_ok() && now().since(made_at).to_std() < ADMISSION_HOLDS_FOR {
            // It shows that the run is not stalled, however long the call takes.
            let _lease = self.store.lease(id);
            tokio::select! {
                reply = runtime.carry_out(command, &scope) => reply,
                () = self.stopped(id, known) => return Ok(()),
            }
        } else {
            unanswered(&command, "no worker took it in time", false)
        };

        let mut kept = kept.lock().await;
        loop {
            let mut followed = self.follow_patiently(id, kept.take()).await?;
            if followed.intents().all(|open| open.position != intent)
                || followed.runtime.step_patiently(&mut followed.driver, vec![reply.clone()]).await?
            {
                *kept = Some(followed);
                return Ok(());
            }
        }
    }

    /// A reply cannot be had again, so this waits for a store that is away.
    async fn follow_patiently(&self, id: &str, mut kept: Option<Followed>) -> Result<Followed, Error> {
        loop {
            match Followed::up_to_date(self, id, kept.take()) {
                Err(_) if self.store.head(id).is_err() => tokio::time::sleep(RETRY_STORE_EVERY).await,
                Err(_) => return Followed::up_to_date(self, id, None),
                followed => return followed,
            }
        }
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
