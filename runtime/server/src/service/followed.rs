//! A run as a worker keeps it between pieces of work. Each piece reads only the events that have been added since.

use std::collections::BTreeMap;
use std::sync::Arc;

use belay_engine::log::{Asked, Record};
use belay_engine::{Command, Input, Output};
use belay_ir::time::Time;
use belay_runtime::internal::{Driver, Stored, unanswered};
use belay_runtime::{Error, Runtime, Status};

use super::Service;

pub(super) struct Followed {
    pub(super) driver: Driver,
    pub(super) runtime: Arc<Runtime>,
    /// With only its first event, which is enough to tell whose run it is.
    stored: Stored,
    intents: BTreeMap<Asked, Intent>,
}

/// A stored call to an action or a model.
pub(super) struct Intent {
    pub(super) position: usize,
    /// What it is for, in a word that holds none of the run's data.
    pub(super) about: String,
    /// What the run is told if its worker is lost.
    pub(super) if_lost: Input,
    at: Time,
    /// Until this worker carries it out.
    command: Option<Command>,
}

impl Followed {
    /// Under the policies and settings that are in force now.
    pub(super) fn up_to_date(service: &Service, id: &str, kept: Option<Self>) -> Result<Self, Error> {
        let (mut followed, added) = match kept {
            Some(mut kept) => {
                kept.driver.agent = service.claimed_agent(&kept.stored)?;
                kept.runtime = service.runtime(&kept.driver.agent.origin)?;
                let added = service.store.events(id, kept.driver.position, usize::MAX)?;
                (kept, added)
            }
            None => {
                let mut stored = service.store.load(id)?;
                let added = stored.records.split_off(stored.records.len().min(1));
                let agent = service.claimed_agent(&stored)?;
                let runtime = service.runtime(&agent.origin)?;
                let driver = runtime.driver(&stored, agent, None)?;
                (Self { driver, runtime, stored, intents: BTreeMap::new() }, added)
            }
        };
        let commands = followed.runtime.follow(&mut followed.driver, &added)?;
        followed.note(&added, commands);
        Ok(followed)
    }

    /// False if someone else appended first.
    pub(super) async fn commit(&mut self, output: Output) -> Result<bool, Error> {
        let records = output.records().to_vec();
        let is_stored = self.runtime.commit(&mut self.driver, output).await?;
        if is_stored {
            let commands = self.driver.take_commands();
            self.note(&records, commands);
        }
        Ok(is_stored)
    }

    /// `records` are the last of the log, and the commands are those of intents among them.
    fn note(&mut self, records: &[Record], commands: Vec<Command>) {
        let positions = (self.driver.position - records.len()..).zip(records);
        let latest: BTreeMap<Asked, _> =
            positions.filter_map(|(position, record)| Some((record.event.asks()?, (position, record.at)))).collect();
        self.intents.retain(|asked, _| !latest.contains_key(asked));
        for command in commands {
            let asked = command.asks();
            let Some(&(position, at)) = latest.get(&asked) else { continue };
            let about = match &command {
                _ if !asked.path.is_empty() => "sub-agent",
                Command::Action(call) => call.action(),
                Command::Model(_) => "model",
            };
            let if_lost = unanswered(&command, "its worker was lost", true);
            self.intents.insert(asked, Intent { position, about: about.into(), if_lost, at, command: Some(command) });
        }
        self.intents.retain(|asked, _| self.driver.run.awaits(asked));
    }

    /// Those that have had no reply.
    pub(super) fn intents(&self) -> impl Iterator<Item = &Intent> {
        let run = &self.driver.run;
        let open = self.intents.iter().filter(|(asked, _)| run.status() == Status::Running && run.awaits(asked));
        open.map(|(_, intent)| intent)
    }

    /// That of an intent which has had no reply, with the time at which it was admitted.
    pub(super) fn take_command(&mut self, position: usize) -> Option<(Command, Time)> {
        self.intents().find(|intent| intent.position == position)?;
        let intent = self.intents.values_mut().find(|intent| intent.position == position)?;
        Some((intent.command.take()?, intent.at))
    }
}
