//! What outlasts a run: the facts that `remember` names, and how an action's recent calls went.

use std::collections::BTreeMap;

use belay_engine::Run;
use belay_engine::log::{Event, Memory, Record};
use belay_ir::time::Duration;
use belay_ir::{FactRef, Name, digest};
use serde::{Deserialize, Serialize};

use super::database::{Cell, Statement, StoreError};
use super::write::millis;
use super::{New, Store};
use crate::Error;
use crate::drive::now;

/// An action that is withheld makes no more calls, so its failures must lapse for it to be tried again.
const OUTCOMES_COUNT_FOR: Duration = Duration::seconds(3600);
/// The most that one run starts by reading, the latest first.
const MOST_READ: usize = 10_000;

#[derive(Serialize, Deserialize)]
pub struct Remembered {
    pub principal: String,
    pub agent: String,
    /// The run that wrote it.
    pub run: String,
    #[serde(flatten)]
    pub memory: Memory,
}

/// It starts with the hash of the name alone, by which all of a keyed fact is found.
fn hashed(fact: &FactRef) -> Cell {
    (digest(&*fact.name) + &digest(serde_json::json!(fact).to_string())).into()
}

/// They are committed with the event, so memory never says what no log does.
pub(super) fn statements(id: &str, Record { at, event }: &Record, run: &Run) -> Result<Vec<Statement>, StoreError> {
    let (mut all, agent) = (Vec::new(), run.agent_name());
    let principal = || run.principal().get("id").map(|id| id.to_text()).unwrap_or_default();
    // The run may not have recalled what it invalidates.
    if let Event::Succeeded { observed, .. } = event {
        let stale = observed.invalidates.iter().filter(|fact| run.remembers(&fact.name));
        all.extend(stale.map(|fact| forgetting(&principal(), agent, fact)));
    }
    match event {
        Event::Remembered { facts, forgotten } => {
            let principal = principal();
            all.push(Statement("DELETE FROM belay_memories WHERE expires <= $1", vec![millis(*at)]));
            all.extend(forgotten.iter().map(|fact| forgetting(&principal, agent, fact)));
            for memory in facts {
                let sql = "INSERT INTO belay_memories VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (owner, agent, fact) \
                           DO UPDATE SET memory = excluded.memory, at = excluded.at, expires = excluded.expires";
                let whole = Remembered {
                    principal: principal.clone(),
                    agent: agent.into(),
                    run: id.into(),
                    memory: memory.clone(),
                };
                let key = [digest(&principal).into(), agent.into(), hashed(&memory.fact)];
                let rest = [serde_json::to_string(&whole)?.into(), millis(memory.at), millis(memory.expires)];
                all.push(Statement(sql, [key, rest].concat()));
            }
        }
        Event::Succeeded { call, .. } | Event::Failed { call, .. }
            if let Some((action, worked)) = run.outcome_of(*call) =>
        {
            let sql = "INSERT INTO belay_outcomes (lineage, action, worked, expires) SELECT lineage, $2, $3, $4 FROM belay_runs WHERE id = $1";
            all.push(Statement("DELETE FROM belay_outcomes WHERE expires <= $1", vec![millis(*at)]));
            all.push(Statement(
                sql,
                vec![id.into(), action.into(), Cell::Int(worked.into()), millis(at.after(OUTCOMES_COUNT_FOR))],
            ));
        }
        _ => {}
    }
    Ok(all)
}

fn forgetting(principal: &str, agent: &str, fact: &FactRef) -> Statement {
    let (sql, key) = match fact.key {
        Some(_) => ("DELETE FROM belay_memories WHERE owner = $1 AND agent = $2 AND fact = $3", hashed(fact)),
        None => (
            "DELETE FROM belay_memories WHERE owner = $1 AND agent = $2 AND substr(fact, 1, 64) = $3",
            digest(&*fact.name).into(),
        ),
    };
    Statement(sql, vec![digest(principal).into(), agent.into(), key])
}

impl Store {
    pub(crate) fn recall(&self, new: &New) -> Result<Vec<Memory>, Error> {
        let agent = new.agent.catalog.agent();
        if agent.memory.remember.is_empty() {
            return Ok(Vec::new());
        }
        let sql = "SELECT memory FROM belay_memories WHERE owner = $1 AND agent = $2 AND expires > $3 ORDER BY at DESC LIMIT $4";
        let all = self.read_memories(
            sql,
            vec![digest(new.owner).into(), (*agent.name).into(), millis(now()), MOST_READ.into()],
        )?;
        Ok(all.into_iter().map(|each| each.memory).collect())
    }

    /// Of every principal, the latest first.
    #[doc(hidden)]
    pub fn memories(&self) -> Result<Vec<Remembered>, Error> {
        self.read_memories("SELECT memory FROM belay_memories WHERE expires > $1 ORDER BY at DESC", vec![millis(now())])
    }

    #[doc(hidden)]
    pub fn forget(&self, memories: &[Remembered]) -> Result<(), Error> {
        self.commit(memories.iter().map(|each| forgetting(&each.principal, &each.agent, &each.memory.fact)).collect())
    }

    fn read_memories(&self, sql: &'static str, cells: Vec<Cell>) -> Result<Vec<Remembered>, Error> {
        self.query(sql, cells)?
            .iter()
            .map(|row| serde_json::from_str(row.text(0)).map_err(|error| self.explain(error)))
            .collect()
    }

    pub(super) fn outcomes(&self, new: &New) -> Result<BTreeMap<Name, String>, Error> {
        let (mut all, Some(least)) = (BTreeMap::<Name, String>::new(), new.agent.catalog.agent().funnel.min_success)
        else {
            return Ok(BTreeMap::new());
        };
        let sql = "SELECT action, worked FROM belay_outcomes WHERE lineage = $1 AND expires > $2 ORDER BY number DESC LIMIT $3";
        for row in self.query(sql, vec![new.lineage().into(), millis(now()), MOST_READ.into()])? {
            let marks = all.entry(row.text(0).into()).or_default();
            marks.extend((marks.len() < least.calls as usize).then_some(if row.int(1) == 1 { '1' } else { '0' }));
        }
        Ok(all)
    }
}
