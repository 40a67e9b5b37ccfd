//! Adding to the store.

use std::borrow::Cow;
use std::sync::Arc;

use belay_engine::books::{Entry, Fence};
use belay_engine::log::{Event, Record, Status};
use belay_engine::model::Attachment;
use belay_engine::{Audience, Run};
use belay_ir::digest;
use belay_ir::time::Time;

use super::database::{Cell, Statement};
use super::{Store, StoreError, attachments, books, memory, notices, search};
use crate::{Agent, Error};

/// Makes a request that is sent twice start one run.
#[derive(Clone, Copy)]
pub struct IdempotencyKey<'a> {
    pub key: &'a str,
    /// What came with it, which must be the same each time.
    pub request: &'a str,
}

impl IdempotencyKey<'_> {
    fn hashed(self, owner: &str) -> String {
        digest(digest(owner) + self.key)
    }
}

/// What is stored with a run's first events.
pub(crate) struct NewRun<'a> {
    pub(crate) owner: &'a str,
    pub(crate) key: Option<IdempotencyKey<'a>>,
}

/// One step of a run, as it is to be stored.
pub(crate) struct Step<'a> {
    pub(crate) id: &'a str,
    pub(crate) agent: &'a Agent,
    /// Whose memory the run adds to, if anyone's.
    pub(crate) sharer: Option<&'a str>,
    pub(crate) new: Option<NewRun<'a>>,
    /// The number of events before these.
    pub(crate) position: usize,
    pub(crate) records: &'a [Record],
    pub(crate) attachments: &'a [Attachment],
    pub(crate) postings: (&'a [Entry], &'a [Fence]),
    /// The state after them.
    pub(crate) run: &'a Run,
}

/// A step that is ready to be committed, as often as that takes.
pub(crate) struct Append {
    id: String,
    position: usize,
    statements: Arc<[Statement]>,
    fences: Vec<Fence>,
}

impl Store {
    pub(crate) fn prepare(&self, step: &Step) -> Result<Append, StoreError> {
        let (statements, fences) = (self.statements(step)?.into(), step.postings.1.into());
        Ok(Append { id: step.id.into(), position: step.position, statements, fences })
    }

    /// `records` are those that it was prepared from.
    pub(crate) fn append(&self, append: &Append, records: &[Record]) -> Result<(), StoreError> {
        if records.is_empty() {
            return Ok(());
        }
        let commit = || match append.statements.is_empty() {
            true => Ok(()),
            false => self.with(|database| database.commit(append.statements.clone())).map_err(|error| match error {
                StoreError::Conflict if append.fences.iter().any(|fence| self.has_moved(fence)) => {
                    StoreError::Overtaken
                }
                other => other,
            }),
        };
        match &self.0.volatile {
            Some(volatile) => volatile.append(&append.id, append.position, records, commit)?,
            None => commit()?,
        }
        self.0.changes.tell(&append.id, append.position + records.len());
        Ok(())
    }

    /// Whether an earlier attempt went through, and only its answer was lost.
    pub(crate) fn is_appended(&self, append: &Append, records: &[Record]) -> Result<bool, StoreError> {
        let stored = self.read_events(&append.id, append.position, records.len())?;
        Ok(serde_json::to_string(&stored)? == serde_json::to_string(records)?)
    }

    fn statements(&self, step: &Step) -> Result<Vec<Statement>, StoreError> {
        let Some(last) = step.records.last() else { return Ok(Vec::new()) };
        let mut statements = Vec::new();
        if let Some(new) = &step.new {
            statements.extend(creation(step, new, step.records[0].at)?);
        }
        for (seq, record) in (step.position..).zip(step.records) {
            if !self.is_in_memory() {
                let cells = vec![step.id.into(), seq.into(), super::stored::encode(record)?.into()];
                statements.push(Statement("INSERT INTO belay_events VALUES ($1, $2, $3)", cells));
            }
            statements.extend(memory::statements(step, record)?);
        }
        for attachment in step.attachments {
            statements.extend(attachments::statements(step.id, attachment));
        }

        let events = step.position + step.records.len();
        let changes_status = step
            .records
            .iter()
            .any(|record| matches!(record.event, Event::Resumed | Event::Waiting { .. } | Event::Ended { .. }));
        // In memory, a run that only goes on is not counted until it stops.
        if !self.is_in_memory() || changes_status || step.run.status() != Status::Running {
            statements.push(heading(step, last.at, events)?);
        }
        // Apart from the rest, so that most steps leave its index alone.
        if changes_status {
            let sql = "UPDATE belay_runs SET status = $2 WHERE id = $1 AND status <> $2";
            statements.push(Statement(sql, vec![step.id.into(), step.run.status().name().into()]));
        }
        // Nobody else looks into a store in memory that no server has.
        let has_readers = step.agent.origin.served || !self.is_in_memory();
        let has_stopped = changes_status && step.run.status() != Status::Running;
        if has_readers {
            statements.extend(search::of_messages(step.id, step.position, step.records));
            let sets_input = step.records.iter().any(|record| matches!(record.event, Event::UserSet { .. }));
            if step.new.is_some() || sets_input || has_stopped {
                statements.extend(search::of_report(step.run, step.agent.catalog.has_hidden_facts()));
            }
        }
        if has_readers && has_stopped {
            statements.extend(notices::statements(&step.run.report_for(Audience::Owner), step.records, events));
        }
        statements.extend(self.0.database.announcement(step.id, events));
        // They come last, since a book is locked from here to the commit.
        let (entries, fences) = step.postings;
        statements.extend(books::statements(step.id, &self.worth_keeping(step.agent, entries), fences)?);
        Ok(statements)
    }

    /// A principal's books are for caps that may be added later. A store in memory that no server reloads has no later.
    fn worth_keeping<'e>(&self, agent: &Agent, entries: &'e [Entry]) -> Cow<'e, [Entry]> {
        let has_caps = || agent.policies.iter().flat_map(|each| each.totals()).any(|total| total.window.is_some());
        match !self.is_in_memory() || agent.origin.served || has_caps() {
            true => entries.into(),
            false => entries.iter().filter(|entry| entry.book.principal.is_none()).cloned().collect(),
        }
    }

    /// The run that this owner's key started, and whether the request was the same.
    #[doc(hidden)]
    pub fn started_by(&self, owner: &str, key: IdempotencyKey) -> Result<Option<(String, bool)>, Error> {
        let rows = self.query("SELECT id, request FROM belay_runs WHERE key = $1", vec![key.hashed(owner).into()])?;
        Ok(rows.first().map(|row| (row.text(0).into(), row.text(1) == digest(key.request))))
    }
}

fn heading(step: &Step, now: Time, events: usize) -> Result<Statement, StoreError> {
    let (mut party, mut report, mut owner_report) = (None, None, None);
    if step.run.status() != Status::Running {
        let whole = step.run.report_for(Audience::Admin);
        report = Some(serde_json::to_string(&whole)?);
        party = whole.waiting.and_then(|waiting| waiting.of);
        owner_report = Some(match step.agent.catalog.has_hidden_facts() {
            true => serde_json::to_string(&step.run.report_for(Audience::Owner))?,
            false => String::new(),
        });
    }
    let sql = "UPDATE belay_runs SET updated = $2, events = $3, party = $4, report = $5, owner_report = $6, sleeps_until = $7, asks = $8 WHERE id = $1";
    let mut cells = vec![step.id.into(), now.into(), events.into()];
    cells.extend([party, report, owner_report].map(Cell::Text));
    cells.push(step.run.sleeps_until().unwrap_or_default().into());
    cells.push(Cell::Int(step.run.needs_a_person().into()));
    Ok(Statement(sql, cells))
}

fn creation(step: &Step, new: &NewRun, now: Time) -> Result<[Statement; 2], StoreError> {
    let agent = step.agent;
    let (hash, program) = agent.stored_program();
    let insert_program = "INSERT INTO belay_programs VALUES ($1, $2) ON CONFLICT DO NOTHING";
    let insert_run = "INSERT INTO belay_runs \
                      (id, agent, program, origin, owner, key, request, lineage, served, started, updated, events, status) \
                      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $10, 0, 'running')";
    let run = vec![
        step.id.into(),
        (*agent.catalog.agent().name).into(),
        hash.into(),
        serde_json::to_string(&agent.origin)?.into(),
        digest(new.owner).into(),
        Cell::Text(new.key.map(|key| key.hashed(new.owner))),
        Cell::Text(new.key.map(|key| digest(key.request))),
        memory::lineage(agent, step.sharer.unwrap_or(step.id)).into(),
        Cell::Int(i64::from(agent.origin.served) + i64::from(agent.origin.on_workers)),
        now.into(),
    ];
    Ok([Statement(insert_program, vec![hash.into(), program.into()]), Statement(insert_run, run)])
}
