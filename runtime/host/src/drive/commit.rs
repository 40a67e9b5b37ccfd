//! Storing a step. Its commands are had only in exchange for that.

use std::time::{Duration, Instant};

use belay_engine::log::Record;
use belay_engine::model::Attachment;
use belay_engine::{Answer, Input, Output, Receipt};

use super::Driver;
use crate::store::{Append, Outage, Step, StoreError};
use crate::{Error, Runtime, Store};

/// How long a person's request waits for a database that cannot be reached.
const BRIEF: Duration = Duration::from_secs(30);

/// What to do while the store fails.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Persistence {
    /// Give up soon, since whoever asked can ask again.
    Brief,
    /// Keep trying, since a reply cannot be had again.
    Endless,
}

/// What came of storing a step.
#[derive(PartialEq)]
pub(super) enum Committed {
    Yes,
    /// Someone else appended to the run first.
    Fenced,
    /// Another run changed a total first.
    Overtaken,
}

struct Commit {
    store: Store,
    append: Append,
    output: Output,
    is_retry: bool,
}

impl Commit {
    fn attempt(&mut self) -> Result<Receipt, StoreError> {
        self.output.commit(|records| match self.store.append(&self.append, records) {
            Err(StoreError::Conflict | StoreError::Overtaken)
                if self.is_retry && self.store.is_appended(&self.append, records)? =>
            {
                Ok(())
            }
            appended => appended,
        })
    }
}

impl Runtime {
    /// False if someone else appended first.
    #[doc(hidden)]
    pub async fn commit(&self, driver: &mut Driver, output: Output) -> Result<bool, Error> {
        Ok(self.commit_with(driver, output, &[], Persistence::Brief).await? == Committed::Yes)
    }

    pub(super) async fn commit_with(
        &self,
        driver: &mut Driver,
        output: Output,
        attachments: &[Attachment],
        persistence: Persistence,
    ) -> Result<Committed, Error> {
        let started = Instant::now();
        let append = self.store.prepare(&driver.step(&output, attachments));
        let append = append.map_err(|error| self.store.explain(error))?;
        let mut commit = Commit { store: self.store.clone(), append, output, is_retry: false };
        let mut outage = Outage::of(&self.store);
        let receipt = loop {
            let outcome;
            if persistence == Persistence::Brief || self.store.is_in_memory() {
                outcome = commit.attempt();
            } else {
                // On another thread, so that a store that hangs holds up neither other calls nor a signal.
                let attempt = tokio::task::spawn_blocking(move || (commit.attempt(), commit)).await;
                (outcome, commit) = attempt.map_err(|_| Error::Busy("the process is stopping".into()))?;
            }
            let error = match outcome {
                Ok(receipt) => break receipt,
                Err(StoreError::Conflict) => return Ok(Committed::Fenced),
                Err(StoreError::Overtaken) => return Ok(Committed::Overtaken),
                Err(error) => error,
            };
            let tries_again = match persistence {
                Persistence::Brief => matches!(error, StoreError::Unreachable(_)) && started.elapsed() < BRIEF,
                Persistence::Endless => !error.is_permanent(),
            };
            if !tries_again {
                return Err(self.store.explain(error));
            }
            commit.is_retry = true;
            outage.wait(&error).await;
        };
        outage.end();
        driver.stepped = started;
        driver.may_be_behind |= commit.is_retry;
        self.note_stored(driver, commit.output.records(), receipt);
        Ok(Committed::Yes)
    }

    /// Reads from the store, and waits for it for as long as that takes.
    pub(super) async fn persist<T>(&self, read: impl Fn() -> Result<T, StoreError>) -> Result<T, Error> {
        let mut outage = Outage::of(&self.store);
        loop {
            match read() {
                Ok(value) => {
                    outage.end();
                    return Ok(value);
                }
                Err(error) if error.is_permanent() => return Err(self.store.explain(error)),
                Err(error) => outage.wait(&error).await,
            }
        }
    }

    pub(crate) fn note_stored(&self, driver: &mut Driver, records: &[Record], receipt: Receipt) {
        driver.position += records.len();
        driver.commands = receipt.commands;
        driver.wake_at = receipt.wake_at;
        if let Some(supervisor) = &self.supervisor {
            for call in &receipt.ruled {
                supervisor.observer().ruled(call);
            }
        }
        self.trace(driver, records);
        self.observe(records);
    }

    pub(super) fn observe(&self, records: &[Record]) {
        if let Some(observer) = &self.observer {
            for record in records {
                observer(record);
            }
        }
    }
}

impl Driver {
    pub(crate) fn step<'a>(&'a self, output: &'a Output, attachments: &'a [Attachment]) -> Step<'a> {
        Step {
            id: &self.id,
            agent: &self.agent,
            sharer: self.sharer.as_deref(),
            new: None,
            position: self.position,
            records: output.records(),
            attachments,
            postings: output.postings(),
            run: &self.run,
        }
    }
}

/// The images and PDFs that come with these inputs.
pub(super) fn attachments_in(inputs: &[Input]) -> Result<Vec<Attachment>, Error> {
    let mut all = Vec::new();
    for input in inputs {
        match input {
            Input::Action(_, Ok(reply)) => all.extend_from_slice(&reply.attachments),
            Input::Person(answer) | Input::From(_, answer) => {
                all.extend_from_slice(check_attachments(attached(answer))?)
            }
            _ => {}
        }
    }
    Ok(all)
}

fn attached(answer: &Answer) -> &[Attachment] {
    match answer {
        Answer::Attach(attachments) => attachments,
        Answer::To(_, answer) => attached(answer),
        _ => &[],
    }
}

/// Content is shared between runs by its hash, so a hash is never taken on trust.
pub(crate) fn check_attachments(attachments: &[Attachment]) -> Result<&[Attachment], Error> {
    for attachment in attachments {
        if attachment.content.as_deref().map(belay_ir::digest).as_ref() != Some(&attachment.id) {
            return Err(Error::Input(format!(
                "the attachment `{}` lacks the content that its id names; make it with `Attachment::read`",
                attachment.name
            )));
        }
    }
    Ok(attachments)
}
