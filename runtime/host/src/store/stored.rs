//! A run as it was stored.

use std::sync::Arc;

use belay_engine::log::{Event, Record};
use belay_engine::{Catalog, Run};
use belay_ir::Program;
use serde_json::Value as Json;

use super::{Store, Trouble};
use crate::Error;
use crate::agent::Origin;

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

    pub(crate) fn principal(&self) -> Json {
        self.records
            .iter()
            .find_map(|record| {
                if let Event::Started { principal, .. } = &record.event { Some(principal.to_json()) } else { None }
            })
            .unwrap_or_default()
    }
}

impl Store {
    #[doc(hidden)]
    pub fn load(&self, run: &str) -> Result<Stored, Error> {
        let id = self.find(run)?;
        self.read(|db| {
            let sql = "SELECT agent, ir, origin, report FROM runs JOIN programs ON hash = program WHERE id = ?1";
            let (agent, ir, origin, report): (String, String, String, Option<String>) =
                db.query_row(sql, [&id], |row| row.try_into())?;
            let program = Program::from_json(&ir).map_err(|error| Trouble::Other(error.to_string()))?;
            let mut select = db.prepare("SELECT seq, record FROM events WHERE run = ?1 ORDER BY seq")?;
            let mut records = Vec::new();
            for row in select.query_map([&id], |row| <(i64, String)>::try_from(row))? {
                let ((seq, record), index) = (row?, records.len());
                if usize::try_from(seq) != Ok(index) {
                    return Err(Trouble::Other(format!("event {index} of {id} is missing")));
                }
                records.push(
                    serde_json::from_str(&record)
                        .map_err(|error| Trouble::Other(format!("event {index} of {id} cannot be read: {error}")))?,
                );
            }
            let catalog = Catalog::new(Arc::new(program), Some(&agent)).map_err(Trouble::Other)?;
            let report = report.map(|report| serde_json::from_str(&report)).transpose()?;
            Ok(Stored { id: id.clone(), catalog, origin: serde_json::from_str(&origin)?, records, report })
        })
    }
}
