//! The texts by which a run is found. They are put in lower case here, since each database does that its own way.

use belay_engine::log::{Event, Record};
use belay_engine::{Audience, Run};
use serde_json::Value as Json;

use super::database::{Cell, Statement};
use super::list::comparable;
use super::{Store, StoreError};
use crate::{Error, Report};

/// A message is kept under the position of its event. The values of the report come before those: as the owner sees
/// them and, if anything is hidden, as an admin does.
const OWNERS_REPORT: i64 = -1;
const WHOLE_REPORT: i64 = -2;

/// What a search asks for. A run must have every word, in any order and in any of its texts.
pub(super) struct Words {
    /// The longest first.
    all: Vec<String>,
    pub(super) first_text: i64,
}

impl Words {
    pub(super) fn new(typed: &str, sees_hidden: bool) -> Self {
        let mut all: Vec<String> = folded(typed).split_whitespace().map(|word| id_in(word).into()).collect();
        all.sort_by_key(|word| std::cmp::Reverse(word.len()));
        Self { all, first_text: if sees_hidden { WHOLE_REPORT } else { OWNERS_REPORT } }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The `LIKE` pattern by which the database narrows the runs down. It is empty if there are no words.
    pub(super) fn pattern(&self) -> String {
        let escaped = |word: &String| word.replace('!', "!!").replace('%', "!%").replace('_', "!_");
        self.all.first().map(|word| format!("%{}%", escaped(word))).unwrap_or_default()
    }
}

/// An id may be pasted in quotes, in a link, or as the start of an approval's id.
fn id_in(word: &str) -> &str {
    const LENGTH: usize = "run_".len() + 14;
    let id = word.find("run_").and_then(|start| word.get(start..start + LENGTH));
    id.filter(|id| id[4..].bytes().all(|byte| byte.is_ascii_alphanumeric())).unwrap_or(word)
}

/// By the character, since a Greek sigma's lower case otherwise depends on where it stands.
fn folded(text: &str) -> String {
    comparable(text).chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}

fn keeping(run: &str, position: i64, text: &str) -> Statement {
    let sql = "INSERT INTO belay_texts VALUES ($1, $2, $3) ON CONFLICT (run, seq) DO UPDATE SET words = excluded.words";
    Statement(sql, vec![run.into(), Cell::Int(position), folded(text).into()])
}

/// `position` is that of the first record.
pub(super) fn of_messages(run: &str, position: usize, records: &[Record]) -> Vec<Statement> {
    let mut statements = Vec::new();
    for (position, record) in (position as i64..).zip(records) {
        if let Event::Message { text, .. }
        | Event::Said { text }
        | Event::SaidAside { text }
        | Event::Ended { reply: Some(text), .. } = &record.event
        {
            statements.push(keeping(run, position, text));
        }
    }
    statements
}

pub(super) fn of_report(run: &Run, has_hidden_facts: bool) -> Vec<Statement> {
    let of = |position, report: Report| keeping(&report.run, position, &values_in(&report));
    let mut statements = vec![of(OWNERS_REPORT, run.report_for(Audience::Owner))];
    statements.extend(has_hidden_facts.then(|| of(WHOLE_REPORT, run.report())));
    statements
}

fn values_in(report: &Report) -> String {
    let mut text = String::new();
    let waits = || report.waiting.iter().chain(&report.approvals);
    let words = [&report.run, &report.agent].into_iter().chain(&report.reason).chain(report.constraints.values());
    let asked = waits().flat_map(|wait| [&wait.prompt].into_iter().chain(&wait.action).chain(&wait.rules));
    let failures = report.corrections.iter().map(|correction| &correction.message);
    let keys = report.facts.values().flat_map(|fact| fact.keys.keys());
    for each in words.chain(asked).chain(failures).chain(keys).chain(&report.standing).chain(&report.unknown) {
        text.extend([each, "\n"]);
    }
    let facts = report.facts.values().map(|fact| &fact.value);
    for value in report.inputs.values().chain(facts).chain([&report.output]).chain(waits().map(|wait| &wait.args)) {
        add_values(value, &mut text);
    }
    text
}

fn add_values(json: &Json, text: &mut String) {
    match json {
        Json::Null => {}
        Json::Array(items) => items.iter().for_each(|item| add_values(item, text)),
        Json::Object(fields) => fields.values().for_each(|item| add_values(item, text)),
        Json::String(words) => text.extend([words, "\n"]),
        other => text.extend([&other.to_string(), "\n"]),
    }
}

impl Store {
    /// Whether a run that has the first word has the others too.
    pub(super) fn has_all(&self, run: &str, words: &Words) -> Result<bool, Error> {
        if words.all.len() < 2 {
            return Ok(true);
        }
        let sql = "SELECT words FROM belay_texts WHERE run = $1 AND seq >= $2";
        let texts = self.query(sql, vec![run.into(), Cell::Int(words.first_text)])?;
        Ok(words.all.iter().all(|word| texts.iter().any(|row| row.text(0).contains(word))))
    }

    /// Keeps the texts of the runs that were stored before there were any.
    pub(super) fn index_older_runs(&self) -> Result<(), Error> {
        loop {
            let mut statements = Vec::new();
            for row in self.query("SELECT run FROM belay_unindexed LIMIT 100", Vec::new())? {
                let id = row.text(0);
                match self.read_run(id) {
                    Ok(Some(stored)) => {
                        statements.extend(of_messages(id, 0, &stored.records));
                        let hides = stored.catalog.has_hidden_facts();
                        statements.extend(stored.fold().iter().flat_map(|run| of_report(run, hides)));
                    }
                    // One damaged run must not stop every search.
                    Ok(None) | Err(StoreError::Damaged(_)) => {}
                    Err(error) => return Err(self.explain(error)),
                }
                statements.push(Statement("DELETE FROM belay_unindexed WHERE run = $1", vec![id.into()]));
            }
            if statements.is_empty() {
                return Ok(());
            }
            self.commit(statements)?;
        }
    }
}
