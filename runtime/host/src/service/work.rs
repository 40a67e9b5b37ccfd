//! A run in separate pieces of work, for an orchestrator that hands each to any worker.
//!
//! The pieces meet only in the store: one records intents, and another carries one out and records its reply.
//! An intent is named by its position in the log.

use std::sync::Arc;
use std::time::Duration;

use belay_engine::log::{CallError, ErrorKind};
use belay_engine::model::ModelError;
use belay_engine::{ActionError, Command, Input, Run};
use serde::{Deserialize, Serialize};

use super::Service;
use crate::drive::{Driver, now};
use crate::store::Stored;
use crate::{Error, Runtime, Status};

/// An older intent goes through the gate again, since the policies may have changed.
const FRESH: Duration = Duration::from_secs(60);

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
    fn open(&self, id: &str) -> Result<(Stored, Driver, Arc<Runtime>), Error> {
        let stored = self.store.load(id)?;
        self.claim(&stored).inspect_err(|refusal| self.log(true, &refusal.to_string()))?;
        let driver = Driver::of(&stored, self.agent_of(&stored)?, None)?;
        let runtime = self.runtime(&driver.agent.origin)?;
        Ok((stored, driver, runtime))
    }

    /// Takes the run as far as it goes with no call, which is where the gate is asked. It may be repeated.
    /// `lost` are intents that may or may not have been carried out, and `None` is all of them.
    pub async fn advance(self: &Arc<Self>, id: &str, lost: Option<&[usize]>) -> Result<Next, Error> {
        let _place = self.place()?;
        loop {
            let (mut stored, mut driver, runtime) = self.open(id)?;
            runtime.preflight(&driver.agent, false).await?;
            let (mut inputs, before) = (Vec::new(), driver.run.report().waiting.filter(|wait| wait.of.is_some()));
            for intent in driver
                .run
                .in_flight(&stored.records)
                .into_iter()
                .filter(|intent| lost.is_none_or(|lost| lost.contains(intent)))
            {
                inputs.extend(
                    command(&runtime, &stored, &driver, intent)?
                        .map(|command| unanswered(&command, "its worker was lost", true)),
                );
            }
            // A pending approval is decided again, and leaves no trace if it stands.
            inputs.extend(before.is_some().then_some(Input::Recover));
            let output = runtime.in_context(&driver.agent, |context| driver.run.handle(inputs, context))??;
            if before.is_some() && driver.run.report().waiting == before {
                return Ok(Next::default());
            }
            stored.records.extend(output.records().iter().cloned());
            if runtime.commit(&mut driver, output).await? {
                self.begin_new_task(&driver).await?;
                let named = |intent: usize| (intent, about(&stored, intent));
                return Ok(Next {
                    intents: driver.run.in_flight(&stored.records).into_iter().map(named).collect(),
                    wake_after: driver.wake_at.map(|at| at.since(now()).to_std()),
                    has_ended: !matches!(driver.run.status(), Status::Running | Status::Waiting),
                });
            }
        }
    }

    /// Carries out an intent that still has no reply, and records the reply. It must be asked for only once.
    pub async fn perform(&self, id: &str, intent: usize) -> Result<(), Error> {
        let (stored, mut driver, runtime) = self.open(id)?;
        let is_open = |stored: &Stored, driver: &Driver| driver.run.in_flight(&stored.records).contains(&intent);
        let Some(command) = command(&runtime, &stored, &driver, intent)?.filter(|_| is_open(&stored, &driver)) else {
            return Ok(());
        };
        let (place, is_fresh) = (self.place(), now().since(stored.records[intent].at).to_std() < FRESH);
        let (mut follower, mut known) = (self.store.follow(id), driver.position);
        let withdrawn = async {
            loop {
                follower.beyond(known).await;
                match self.store.head(id) {
                    Ok(Some(head)) if head.is_running() => known = head.events,
                    Ok(_) => return,
                    Err(_) => tokio::time::sleep(Duration::from_secs(1)).await,
                }
            }
        };
        let input = match place.is_ok() && is_fresh {
            false => unanswered(&command, "no worker took it in time", false),
            true => tokio::select! {
                input = runtime.carry_out(command, &driver.agent) => input,
                () = withdrawn => return Ok(()),
            },
        };

        while !runtime.step(&mut driver, vec![input.clone()]).await? {
            let (stored, current, _) = self.open(id)?;
            if !is_open(&stored, &current) {
                break;
            }
            driver = current;
        }
        Ok(())
    }
}

fn command(runtime: &Runtime, stored: &Stored, driver: &Driver, intent: usize) -> Result<Option<Command>, Error> {
    let Some(records) = stored.records.get(..=intent) else { return Ok(None) };
    Ok(runtime.in_context(&driver.agent, |context| Run::reissue(stored.catalog.clone(), records, context))??)
}

fn unanswered(command: &Command, why: &str, maybe_sent: bool) -> Input {
    match command {
        Command::Action(call) => Input::Action(
            call.ticket().clone(),
            Err(ActionError { error: CallError::new(ErrorKind::Unavailable, why), maybe_sent }),
        ),
        Command::Model(call) => Input::Model(call.ticket().clone(), Err(ModelError::new(why, true))),
    }
}

fn about(stored: &Stored, intent: usize) -> String {
    use belay_engine::log::Event;
    let Event::Sent { call, .. } = &stored.records[intent].event else {
        return if matches!(stored.records[intent].event, Event::Sub { .. }) { "sub-agent" } else { "model" }.into();
    };
    let action = |record: &belay_engine::log::Record| match &record.event {
        Event::Proposed { call: own, proposal } if own == call => Some(proposal.action.to_string()),
        _ => None,
    };
    stored.records[..intent].iter().rev().find_map(action).unwrap_or_default()
}
