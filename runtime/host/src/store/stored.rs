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
        let rows = self.query(
            "SELECT agent, program, origin, report, events FROM belay_runs WHERE id = $1",
            vec![id.as_str().into()],
        )?;
        let row = rows.first().ok_or_else(|| Error::Input(format!("{id} has been removed")))?;
        // Events that came since are left out, so that the report belongs to the last one.
        let is_counted = self.0.volatile.is_none() || row.optional(3).is_some();
        let records = self.events(&id, 0, if is_counted { row.count(4) } else { usize::MAX })?;
        if records.len() < row.count(4) {
            return Err(self.missing(&id, records.len()));
        }
        let origin = serde_json::from_str(row.text(2)).map_err(|error| self.explain(error))?;
        let report = row.optional(3).map(serde_json::from_str).transpose().map_err(|error| self.explain(error))?;
        Ok(Stored { catalog: self.catalog(row.text(1), row.text(0))?, id, origin, records, report })
    }

    #[doc(hidden)]
    pub fn events(&self, id: &str, from: usize, most: usize) -> Result<Vec<Record>, Error> {
        if let Some(volatile) = &self.0.volatile {
            return Ok(volatile.events(id, from, most));
        }
        let sql = "SELECT seq, record FROM belay_events WHERE run = $1 AND seq >= $2 ORDER BY seq LIMIT $3";
        let read = |(index, row): (usize, super::Row)| match row.count(0) == index {
            true => decode(row.text(1)).map_err(|error| {
                self.explain(StoreError::Other(format!("event {index} of {id} cannot be read: {error}")))
            }),
            false => Err(self.missing(id, index)),
        };
        (from..).zip(self.query(sql, vec![id.into(), from.into(), most.into()])?).map(read).collect()
    }

    fn missing(&self, id: &str, index: usize) -> Error {
        self.explain(StoreError::Other(format!("event {index} of {id} is missing")))
    }

    fn catalog(&self, hash: &str, agent: &str) -> Result<Arc<Catalog>, Error> {
        let (key, known) =
            ((hash.to_owned(), agent.to_owned()), || self.0.catalogs.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(catalog) = known().get(&key) {
            return Ok(catalog.clone());
        }
        let rows = self.query("SELECT ir FROM belay_programs WHERE hash = $1", vec![hash.into()])?;
        let program = Program::from_json(rows.first().map_or("", |row| row.text(0))).map_err(|error| error.to_string());
        let catalog = program.and_then(|program| Catalog::new(program.into(), Some(agent)));
        let (catalog, mut known) = (catalog.map_err(|problem| self.explain(StoreError::Other(problem)))?, known());
        if known.len() >= MOST_CATALOGS {
            known.clear();
        }
        Ok(known.entry(key).or_insert(catalog).clone())
    }
}

/// A row holds `[nanoseconds, event]`, which is a seventh smaller than the record's own JSON.
pub(super) fn encode(record: &Record) -> serde_json::Result<String> {
    serde_json::to_string(&(record.at.0, &record.event))
}

/// Rows that version 1 wrote hold the record's own JSON.
fn decode(row: &str) -> serde_json::Result<Record> {
    if row.starts_with('{') {
        return serde_json::from_str(row);
    }
    let (at, event) = serde_json::from_str(row)?;
    let at = Time(at).checked_add(Duration(0)).ok_or_else(|| serde::de::Error::custom("its time is out of range"))?;
    Ok(Record { at, event })
}
