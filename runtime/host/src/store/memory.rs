//! What outlasts a run: the facts that `remember` names, the cases and plans that it learnt, and how its calls went.
//!
//! Each belongs to a *sharer*, who is the run's principal. A run that has none adds nothing and is given nothing.

use std::collections::BTreeMap;

use belay_engine::log::{Event, Experience, Memory, Record};
use belay_ir::time::{Duration, Time};
use belay_ir::{FactRef, Name, digest};
use serde::{Deserialize, Serialize};

use super::database::{Cell, Statement};
use super::{Step, Store, StoreError};
use crate::drive::now;
use crate::{Agent, Error, Origin};

/// The id that the engine gives to a run with no principal.
pub const ANONYMOUS: &str = "anonymous";
/// An action that is withheld makes no more calls, so its failures must lapse for it to be tried again.
const OUTCOMES_COUNT_FOR: Duration = Duration::seconds(3600);
/// The most rows of each kind that one run starts by reading, the latest first.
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

/// Runs of one definition and sharer have the same.
pub(super) fn lineage(agent: &Agent, sharer: &str) -> String {
    digest(format!("{} {sharer}", agent.definition()))
}

/// It starts with the hash of the name alone, by which all of a keyed fact is found.
fn hashed(fact: &FactRef) -> Cell {
    (digest(&*fact.name) + &digest(serde_json::json!(fact).to_string())).into()
}

/// They are committed with the event, so memory never says what no log does.
pub(super) fn statements(step: &Step, Record { at, event }: &Record) -> Result<Vec<Statement>, StoreError> {
    let mut all = Vec::new();
    let Some(sharer) = step.sharer else { return Ok(all) };
    let agent = step.run.agent_name();
    match event {
        // The run may not have recalled what it invalidates.
        Event::Succeeded { observed, .. } => {
            let stale = observed.invalidates.iter().filter(|fact| step.run.remembers(&fact.name));
            all.extend(stale.map(|fact| forgetting(sharer, agent, fact)));
        }
        Event::Remembered { facts, forgotten } => {
            all.push(Statement("DELETE FROM belay_memories WHERE expires <= $1", vec![(*at).into()]));
            all.extend(forgotten.iter().map(|fact| forgetting(sharer, agent, fact)));
            for memory in facts {
                let memory = memory.clone();
                let run = step.id.into();
                all.push(remembering(&Remembered { principal: sharer.into(), agent: agent.into(), run, memory })?);
            }
        }
        Event::Learned { experience } => all.extend(learning(step.id, *at, experience)?),
        _ => {}
    }
    if let Event::Succeeded { call, .. } | Event::Failed { call, .. } = event
        && let Some((action, worked)) = step.run.outcome_of(*call)
    {
        let sql = "INSERT INTO belay_outcomes (lineage, action, worked, expires) \
                   SELECT lineage, $2, $3, $4 FROM belay_runs WHERE id = $1";
        let expires = at.after(OUTCOMES_COUNT_FOR);
        all.push(Statement("DELETE FROM belay_outcomes WHERE expires <= $1", vec![(*at).into()]));
        all.push(Statement(sql, vec![step.id.into(), action.into(), Cell::Int(worked.into()), expires.into()]));
    }
    Ok(all)
}

fn remembering(whole: &Remembered) -> Result<Statement, StoreError> {
    let sql = "INSERT INTO belay_memories VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (owner, agent, fact) \
               DO UPDATE SET memory = excluded.memory, at = excluded.at, expires = excluded.expires";
    let cells = vec![
        digest(&whole.principal).into(),
        whole.agent.as_str().into(),
        hashed(&whole.memory.fact),
        serde_json::to_string(whole)?.into(),
        whole.memory.at.into(),
        whole.memory.expires.into(),
    ];
    Ok(Statement(sql, cells))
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

/// A row for each thing learnt, so that runs that end together lose nothing of each other's.
fn learning(run: &str, at: Time, learnt: &Experience) -> Result<Vec<Statement>, StoreError> {
    let sql = "INSERT INTO belay_experience SELECT lineage, $2, $3, $4 FROM belay_runs WHERE id = $1 \
               ON CONFLICT (lineage, subject) DO UPDATE SET learnt = excluded.learnt, at = excluded.at";
    let row = |subject: String, one: Experience| -> Result<Statement, StoreError> {
        Ok(Statement(sql, vec![run.into(), digest(subject).into(), serde_json::to_string(&one)?.into(), at.into()]))
    };
    let mut rows = Vec::new();
    for (about, case) in &learnt.cases {
        let cases = [(about.clone(), case.clone())].into();
        rows.push(row(format!("case {about}"), Experience { cases, ..Experience::default() })?);
    }
    for (about, plan) in &learnt.plans {
        let plans = [(about.clone(), plan.clone())].into();
        rows.push(row(format!("plan {about}"), Experience { plans, ..Experience::default() })?);
    }
    Ok(rows)
}

impl Store {
    /// Whose memory and cache a run of this principal uses. A server's callers who have no principal are not known
    /// to be one person, so they have none. Elsewhere such a run is the local user's.
    pub(crate) fn sharer(&self, origin: &Origin, principal: &str) -> Option<String> {
        if principal != ANONYMOUS {
            return Some(principal.into());
        }
        if origin.served {
            return None;
        }
        if !self.0.is_remote {
            return Some(ANONYMOUS.into());
        }
        let user = std::env::var("USER").or_else(|_| std::env::var("USERNAME")).unwrap_or_default();
        Some(if user.is_empty() { ANONYMOUS.into() } else { format!("{ANONYMOUS}@{user}") })
    }

    pub(crate) fn recall(&self, agent: &Agent, sharer: &str) -> Result<Vec<Memory>, Error> {
        let agent = agent.catalog.agent();
        if agent.memory.remember.is_empty() {
            return Ok(Vec::new());
        }
        let sql = "SELECT memory FROM belay_memories WHERE owner = $1 AND agent = $2 AND expires > $3 \
                   ORDER BY at DESC LIMIT $4";
        let cells = vec![digest(sharer).into(), (*agent.name).into(), now().into(), MOST_READ.into()];
        Ok(self.read_memories(sql, cells)?.into_iter().map(|each| each.memory).collect())
    }

    /// Of every principal, the latest first.
    #[doc(hidden)]
    pub fn memories(&self) -> Result<Vec<Remembered>, Error> {
        self.read_memories("SELECT memory FROM belay_memories WHERE expires > $1 ORDER BY at DESC", vec![now().into()])
    }

    #[doc(hidden)]
    pub fn forget(&self, memories: &[Remembered]) -> Result<(), Error> {
        self.commit(memories.iter().map(|each| forgetting(&each.principal, &each.agent, &each.memory.fact)).collect())
    }

    fn read_memories(&self, sql: &'static str, cells: Vec<Cell>) -> Result<Vec<Remembered>, Error> {
        let mut memories = Vec::new();
        for row in self.query(sql, cells)? {
            memories.push(serde_json::from_str(row.text(0)).map_err(|error| self.explain(error))?);
        }
        Ok(memories)
    }

    pub(crate) fn experience(&self, agent: &Agent, sharer: &str) -> Result<Experience, Error> {
        let lineage = lineage(agent, sharer);
        let mut all = Experience { outcomes: self.outcomes(agent, &lineage)?, ..Experience::default() };
        let sql = "SELECT learnt FROM belay_experience WHERE lineage = $1 ORDER BY at DESC LIMIT $2";
        for row in self.query(sql, vec![lineage.into(), MOST_READ.into()])? {
            let one: Experience = serde_json::from_str(row.text(0)).map_err(|error| self.explain(error))?;
            all.cases.extend(one.cases);
            all.plans.extend(one.plans);
        }
        Ok(all)
    }

    /// For each action, a `1` or a `0` for each of its latest calls.
    fn outcomes(&self, agent: &Agent, lineage: &str) -> Result<BTreeMap<Name, String>, Error> {
        let mut all = BTreeMap::<Name, String>::new();
        let Some(least) = agent.catalog.agent().funnel.min_success else { return Ok(all) };
        let sql = "SELECT action, worked FROM belay_outcomes WHERE lineage = $1 AND expires > $2 \
                   ORDER BY number DESC LIMIT $3";
        for row in self.query(sql, vec![lineage.into(), now().into(), MOST_READ.into()])? {
            let marks = all.entry(row.text(0).into()).or_default();
            if marks.len() < least.calls as usize {
                marks.push(if row.int(1) == 1 { '1' } else { '0' });
            }
        }
        Ok(all)
    }
}
