//! A run as it was stored.

use std::sync::{Arc, PoisonError};

use belay_engine::log::Record;
use belay_engine::{Catalog, Run};
use belay_ir::Program;
use belay_ir::time::{Duration, Time};
use serde_json::Value as Json;

use super::{Store, StoreError};
use crate::agent::Origin;
use crate::{Error, Report};

/// A server meets few programs at a time, so when there are more than this they are all read again.
const MOST_CATALOGS: usize = 256;

pub struct Stored {
    pub id: String,
    pub catalog: Arc<Catalog>,
    pub origin: Origin,
    pub records: Vec<Record>,
    /// What the process that ran it reported when it last stopped.
    pub report: Option<Json>,
}

impl Stored {
    pub fn fold(&self) -> Result<Run, Error> {
        Run::fold(self.catalog.clone(), &self.records)
            .map_err(|error| Error::Store(format!("the log of {} is damaged: {error}", self.id)))
    }
}

impl Store {
    /// A run as its events have it.
    pub fn report(&self, run: &str) -> Result<Report, Error> {
        Ok(self.load(run)?.fold()?.report())
    }

    #[doc(hidden)]
    pub fn load(&self, run: &str) -> Result<Stored, Error> {
        let id = self.find(run)?;
        let stored = self.read_run(&id).map_err(|error| self.explain(error))?;
        stored.ok_or_else(|| Error::Input(format!("{id} has been removed")))
    }

    pub(crate) fn read_run(&self, id: &str) -> Result<Option<Stored>, StoreError> {
        let sql = "SELECT agent, program, origin, report, events FROM belay_runs WHERE id = $1";
        let Some(row) = self.try_query(sql, vec![id.into()])?.pop() else { return Ok(None) };
        let (report, events) = (row.optional(3), row.count(4));
        // Events that came since are left out, so that the report belongs to the last one.
        let is_counted = !self.is_in_memory() || report.is_some();
        let records = self.read_events(id, 0, if is_counted { events } else { usize::MAX })?;
        if records.len() < events {
            return Err(missing(id, records.len()));
        }
        Ok(Some(Stored {
            id: id.into(),
            catalog: self.catalog(row.text(1), row.text(0))?,
            origin: serde_json::from_str(row.text(2))?,
            records,
            report: report.map(serde_json::from_str).transpose()?,
        }))
    }

    #[doc(hidden)]
    pub fn events(&self, id: &str, from: usize, most: usize) -> Result<Vec<Record>, Error> {
        self.read_events(id, from, most).map_err(|error| self.explain(error))
    }

    pub(crate) fn read_events(&self, id: &str, from: usize, most: usize) -> Result<Vec<Record>, StoreError> {
        if let Some(volatile) = &self.0.volatile {
            return Ok(volatile.events(id, from, most));
        }
        let sql = "SELECT seq, record FROM belay_events WHERE run = $1 AND seq >= $2 ORDER BY seq LIMIT $3";
        let mut records = Vec::new();
        for (index, row) in (from..).zip(self.try_query(sql, vec![id.into(), from.into(), most.into()])?) {
            if row.count(0) != index {
                return Err(missing(id, index));
            }
            let unreadable = |error| StoreError::Damaged(format!("event {index} of {id} cannot be read: {error}"));
            records.push(decode(row.text(1)).map_err(unreadable)?);
        }
        Ok(records)
    }

    /// The IR that a run began with, without reading its events.
    #[doc(hidden)]
    pub fn catalog_of(&self, id: &str) -> Result<Arc<Catalog>, Error> {
        let rows = self.query("SELECT program, agent FROM belay_runs WHERE id = $1", vec![id.into()])?;
        let row = rows.first().ok_or_else(|| Error::Input(format!("{id} has been removed")))?;
        self.catalog(row.text(0), row.text(1)).map_err(|error| self.explain(error))
    }

    fn catalog(&self, hash: &str, agent: &str) -> Result<Arc<Catalog>, StoreError> {
        let key = (hash.to_owned(), agent.to_owned());
        let known = || self.0.catalogs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(catalog) = known().get(&key) {
            return Ok(catalog.clone());
        }
        let rows = self.try_query("SELECT ir FROM belay_programs WHERE hash = $1", vec![hash.into()])?;
        let json = rows.first().map_or("", |row| row.text(0));
        let program = Program::from_json(json).map_err(|error| StoreError::Damaged(error.to_string()))?;
        let catalog = Catalog::new(program.into(), Some(agent));
        let catalog = catalog.map_err(|error| StoreError::Damaged(error.to_string()))?;
        let mut known = known();
        if known.len() >= MOST_CATALOGS {
            known.clear();
        }
        Ok(known.entry(key).or_insert(catalog).clone())
    }
}

fn missing(id: &str, index: usize) -> StoreError {
    StoreError::Damaged(format!("event {index} of {id} is missing"))
}

/// A row holds `[nanoseconds, event]`, which is a seventh smaller than the record's own JSON.
pub(super) fn encode(record: &Record) -> serde_json::Result<String> {
    serde_json::to_string(&(record.at.0, &record.event))
}

fn decode(row: &str) -> serde_json::Result<Record> {
    let (at, event) = serde_json::from_str(row)?;
    let at = Time(at).checked_add(Duration(0)).ok_or_else(|| serde::de::Error::custom("its time is out of range"))?;
    Ok(Record { at, event })
}
