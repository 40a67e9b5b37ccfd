//! Adding to the store, and taking from it.

use belay_engine::Run;
use belay_engine::log::{Event, Experience, Record, Status};
use belay_ir::digest;
use belay_ir::time::Time;

use super::Store;
use super::database::{Cell, Statement, StoreError};
use crate::{Agent, Error};

/// What is stored with a run's first events.
pub(crate) struct New<'a> {
    pub(crate) agent: &'a Agent,
    pub(crate) owner: &'a str,
    /// An idempotency key, and the request that came with it.
    pub(crate) key: Option<(&'a str, &'a str)>,
}

impl New<'_> {
    /// What one principal's runs have learnt is never shown to another's.
    pub(super) fn lineage(&self) -> String {
        digest(format!("{} {}", self.agent.definition(), self.owner))
    }

    fn hashed_key(&self) -> Option<String> {
        self.key.map(|(key, _)| digest(digest(self.owner) + key))
    }
}

pub(super) fn millis(time: Time) -> Cell {
    Cell::Int((time.0 / 1_000_000).try_into().unwrap_or(i64::MAX))
}

impl Store {
    /// `position` is the number of events before these, and `run` is the state after them.
    pub(crate) fn append(
        &self,
        id: &str,
        new: Option<&New>,
        position: usize,
        records: &[Record],
        run: &Run,
    ) -> Result<(), StoreError> {
        let Some(last) = records.last() else { return Ok(()) };
        let mut statements = new.map(|new| creation(id, new, last.at)).transpose()?.unwrap_or_default();
        for (seq, record) in (position..).zip(records) {
            if self.0.volatile.is_none() {
                let cells = vec![id.into(), seq.into(), super::stored::encode(record)?.into()];
                statements.push(Statement("INSERT INTO belay_events VALUES ($1, $2, $3)", cells));
            }
            statements.extend(super::memory::statements(id, record, run)?);
            if let Event::Learned { experience } = &record.event {
                statements.extend(learning(id, experience)?);
            }
        }
        let changes_status = records
            .iter()
            .any(|record| matches!(record.event, Event::Resumed | Event::Waiting { .. } | Event::Ended { .. }));
        let events = position + records.len();
        // In memory, a run that only goes on is not counted until it stops.
        if self.0.volatile.is_none() || changes_status || run.status() != Status::Running {
            statements.push(heading(id, last.at, events, run)?);
        }
        // Apart from the rest, so that most steps leave its index alone.
        let sql = "UPDATE belay_runs SET status = $2 WHERE id = $1 AND status <> $2";
        statements.extend(changes_status.then(|| Statement(sql, vec![id.into(), run.status().name().into()])));
        statements.extend(self.0.database.announcement(id, events));
        let commit = || if statements.is_empty() { Ok(()) } else { self.with(|database| database.commit(statements)) };
        match &self.0.volatile {
            Some(volatile) => volatile.append(id, position, records, commit)?,
            None => commit()?,
        }
        self.0.changes.tell(id, events);
        Ok(())
    }

    /// The run that the key started, and whether the request was the same.
    pub(crate) fn started_by(&self, new: &New) -> Result<Option<(String, bool)>, Error> {
        let Some((_, request)) = new.key else { return Ok(None) };
        let rows =
            self.query("SELECT id, request FROM belay_runs WHERE key = $1", vec![Cell::Text(new.hashed_key())])?;
        Ok(rows.first().map(|row| (row.text(0).into(), row.text(1) == digest(request))))
    }

    pub(crate) fn experience(&self, new: &New) -> Result<Experience, Error> {
        let mut all = Experience { outcomes: self.outcomes(new)?, ..Experience::default() };
        for row in self.query("SELECT learnt FROM belay_experience WHERE lineage = $1", vec![new.lineage().into()])? {
            let one: Experience = serde_json::from_str(row.text(0)).map_err(|error| self.explain(error))?;
            all.cases.extend(one.cases);
            all.plans.extend(one.plans);
        }
        Ok(all)
    }

    /// Removes runs that have no more events than when they were listed, and the programs that only they used.
    #[doc(hidden)]
    pub fn remove(&self, runs: &[super::Head]) -> Result<(), Error> {
        let one = |run: &super::Head| {
            Statement(
                "DELETE FROM belay_runs WHERE id = $1 AND events = $2",
                vec![run.id.as_str().into(), run.events.into()],
            )
        };
        let unused =
            Statement("DELETE FROM belay_programs WHERE hash NOT IN (SELECT program FROM belay_runs)", Vec::new());
        self.commit(runs.iter().map(one).chain([unused]).collect())
    }
}

fn heading(id: &str, now: Time, events: usize, run: &Run) -> Result<Statement, StoreError> {
    let report = (run.status() != Status::Running).then(|| run.report());
    let party = report.as_ref().and_then(|report| report.waiting.as_ref()?.of.clone());
    let report = report.as_ref().map(serde_json::to_string).transpose()?;
    let sql = "UPDATE belay_runs SET updated = $2, events = $3, party = $4, report = $5 WHERE id = $1";
    Ok(Statement(sql, vec![id.into(), millis(now), events.into(), Cell::Text(party), Cell::Text(report)]))
}

fn creation(id: &str, new: &New, now: Time) -> Result<Vec<Statement>, StoreError> {
    let (agent, (hash, program)) = (new.agent, new.agent.stored_program());
    let run = "INSERT INTO belay_runs (id, agent, program, origin, owner, key, request, lineage, served, started, updated, events, status) \
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $10, 0, 'running')";
    let cells = vec![
        id.into(),
        (*agent.catalog.agent().name).into(),
        hash.into(),
        serde_json::to_string(&agent.origin)?.into(),
        digest(new.owner).into(),
        Cell::Text(new.hashed_key()),
        Cell::Text(new.key.map(|(_, request)| digest(request))),
        new.lineage().into(),
        Cell::Int(i64::from(agent.origin.served) + i64::from(agent.origin.on_workers)),
        millis(now),
    ];
    let program = Statement(
        "INSERT INTO belay_programs VALUES ($1, $2) ON CONFLICT DO NOTHING",
        vec![hash.into(), program.into()],
    );
    Ok(vec![program, Statement(run, cells)])
}

/// A row for each thing learnt, so that runs that end together lose nothing of each other's.
fn learning(id: &str, learnt: &Experience) -> Result<Vec<Statement>, StoreError> {
    let cases = learnt.cases.iter().map(|(about, case)| {
        (format!("case {about}"), Experience { cases: [(about.clone(), case.clone())].into(), ..Experience::default() })
    });
    let plans = learnt.plans.iter().map(|(about, plan)| {
        (format!("plan {about}"), Experience { plans: [(about.clone(), plan.clone())].into(), ..Experience::default() })
    });
    let sql = "INSERT INTO belay_experience SELECT lineage, $2, $3 FROM belay_runs WHERE id = $1 \
               ON CONFLICT (lineage, subject) DO UPDATE SET learnt = excluded.learnt";
    let row =
        |(about, one)| Ok(Statement(sql, vec![id.into(), digest(about).into(), serde_json::to_string(&one)?.into()]));
    cases.chain(plans).map(row).collect()
}
