//! Reads a set of cases. A bad one is reported with its line, and the rest are kept.

use std::collections::BTreeMap;
use std::path::Path;

use belay_ir::sources::read_text;
use belay_ir::{Agent, text};
use belay_runtime::Disk;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value as Json;

use super::csv;
use crate::json::parse_json;
use crate::{Answer, Error, RunError, Status, Typed};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Case {
    #[serde(skip)]
    pub(super) line: usize,
    /// Its values were cells, and are read as a person would type them.
    #[serde(skip)]
    is_from_csv: bool,
    #[serde(alias = "id")]
    name: Option<Json>,
    #[serde(default)]
    inputs: BTreeMap<String, Json>,
    #[serde(default)]
    facts: BTreeMap<String, Json>,
    pub(super) message: Option<String>,
    pub(super) principal: Option<Json>,
    /// One for each time that the run stops.
    #[serde(default)]
    replies: Vec<Reply>,
    #[serde(default)]
    pub(super) expect: Expect,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reply {
    Answer(Json),
    Approve(bool),
    Message(String),
    Correct(BTreeMap<String, Json>),
    Constrain(String),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Expect {
    pub(super) status: Option<Status>,
    pub(super) output: Option<Json>,
    pub(super) facts: BTreeMap<String, Json>,
    pub(super) actions: Option<Vec<Call>>,
    pub(super) root_cause: Option<String>,
    pub(super) restart: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "an action is a name, or {\"action\": NAME, \"args\": {…}}")]
pub(super) enum Call {
    Name(String),
    Whole { action: String, args: Option<Json> },
}

/// A case that could not be read or started.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct BadCase {
    pub line: usize,
    pub error: CaseError,
}

/// What is wrong with one case. It serialises as its message.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CaseError {
    #[error("it is not JSON, at column {column}; put each case on one line")]
    NotJson { column: usize },
    #[error("a case is one JSON object on one line")]
    NotAnObject,
    #[error("{}", text::clip(&.0.to_string(), 300))]
    Malformed(serde_json::Error),
    #[error("there is no {kind} `{}`; {fix}", text::clip(name, 80))]
    UnknownName { kind: &'static str, name: String, fix: String },
    #[error("a quote is not closed at the end of its cell; write \"\" for one within it")]
    OpenQuote,
    #[error("cell {number} has no column; put quotes around a cell that holds a comma")]
    NoColumn { number: usize },
    #[error("`{column}` is not JSON: {source}")]
    CellIsNotJson { column: String, source: serde_json::Error },
    #[error("`{column}` is within another column")]
    NestedColumn { column: String },
    #[error(
        "`{column}` is {cell}, which may mean {thousands} or {fraction}, as a file may have decimal commas or decimal \
         points; write {thousands} or {fraction}"
    )]
    AmbiguousNumber { column: String, cell: String, thousands: String, fraction: String },
    /// The run would not start with it, or the judge gave no score.
    #[error(transparent)]
    Run(RunError),
}

impl Serialize for CaseError {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What is wrong with a file of cases as a whole.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CasesError {
    #[error("it has no case; write one on each line, as in {{\"inputs\": {{…}}, \"expect\": {{\"output\": …}}}}")]
    Empty,
    #[error("line {line}: {}", CaseError::OpenQuote)]
    OpenQuoteInHeader { line: usize },
    #[error("the header has a column `{}`, which is no part of a case; {fix}", text::clip(name, 80))]
    UnknownColumn { name: String, fix: String },
    #[error("the column `{name}` is there twice; keep one")]
    RepeatedColumn { name: String },
}

/// A case as JSON, with its line.
pub(super) type Row = (usize, Result<Json, CaseError>);

pub(super) fn read(path: &Path, agent: &Agent) -> Result<(Vec<Case>, Vec<BadCase>), Error> {
    let refuse = |source| Error::Cases { path: path.into(), source };
    let written = read_text(&Disk, path)?;
    let is_csv = is_csv(path, &written);
    let rows = if is_csv { csv::rows(&written, agent).map_err(refuse)? } else { json_lines(&written) };
    if rows.is_empty() {
        return Err(refuse(CasesError::Empty));
    }
    let mut cases = Vec::new();
    let mut bad = Vec::new();
    for (line, row) in rows {
        match row.and_then(|json| Case::from_json(json, agent)) {
            Ok(case) => cases.push(Case { line, is_from_csv: is_csv, ..case }),
            Err(error) => bad.push(BadCase { line, error }),
        }
    }
    Ok((cases, bad))
}

fn is_csv(path: &Path, written: &str) -> bool {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("csv" | "tsv") => true,
        Some("jsonl" | "ndjson") => false,
        _ => !written.trim_start().starts_with(['{', '[']),
    }
}

fn json_lines(written: &str) -> Vec<Row> {
    let mut rows = Vec::new();
    for (number, line) in (1..).zip(written.lines().map(str::trim)) {
        if !line.is_empty() {
            let json = parse_json(line).map_err(|error| CaseError::NotJson { column: error.column() });
            rows.push((number, json));
        }
    }
    rows
}

/// `orders` for `orders[A-1]`.
pub(super) fn without_key(name: &str) -> &str {
    name.split_once('[').map_or(name, |(name, _)| name)
}

impl Call {
    pub(super) fn action(&self) -> &str {
        match self {
            Self::Name(action) | Self::Whole { action, .. } => action,
        }
    }

    pub(super) fn args(&self) -> Option<&Json> {
        match self {
            Self::Name(_) => None,
            Self::Whole { args, .. } => args.as_ref(),
        }
    }
}

impl Case {
    fn from_json(json: Json, agent: &Agent) -> Result<Self, CaseError> {
        if !json.is_object() {
            return Err(CaseError::NotAnObject);
        }
        let case = Self::deserialize(json).map_err(CaseError::Malformed)?;
        case.expect.check_names(agent)?;
        Ok(case)
    }

    pub(super) fn name(&self) -> String {
        match &self.name {
            Some(Json::String(name)) => name.clone(),
            Some(other) => other.to_string(),
            None => format!("line {}", self.line),
        }
    }

    pub(super) fn inputs(&self) -> Vec<(String, Typed)> {
        self.typed(&self.inputs)
    }

    pub(super) fn facts(&self) -> Vec<(String, Typed)> {
        self.typed(&self.facts)
    }

    fn typed(&self, values: &BTreeMap<String, Json>) -> Vec<(String, Typed)> {
        let mut all = Vec::new();
        for (name, value) in values {
            let typed = match value {
                Json::String(cell) if self.is_from_csv => Typed::Text(cell.clone()),
                _ => Typed::Json(value.clone()),
            };
            all.push((name.clone(), typed));
        }
        all
    }

    pub(super) fn replies(&self) -> Vec<Vec<Answer>> {
        self.replies.iter().map(Reply::answers).collect()
    }
}

impl Reply {
    fn answers(&self) -> Vec<Answer> {
        match self {
            Self::Answer(value) => vec![Answer::Value(value.clone().into())],
            Self::Approve(true) => vec![Answer::Approve],
            Self::Approve(false) => vec![Answer::Reject],
            Self::Message(text) => vec![Answer::Message(text.clone())],
            Self::Constrain(text) => vec![Answer::Constrain(text.clone())],
            Self::Correct(values) => {
                values.iter().map(|(name, value)| Answer::Correct(name.clone(), value.clone().into())).collect()
            }
        }
    }
}

impl Expect {
    /// A misspelt name would otherwise only look like a miss.
    fn check_names(&self, agent: &Agent) -> Result<(), CaseError> {
        let actions: Vec<&str> = agent.actions.iter().map(|action| &*action.name).collect();
        let facts: Vec<&str> = agent.value_names().collect();
        for call in self.actions.iter().flatten() {
            check_name("action", call.action(), &actions)?;
        }
        for name in self.facts.keys() {
            check_name("fact", name, &facts)?;
        }
        // The steps of a generated plan have no names yet.
        if let Some(name) = &self.restart
            && agent.generated.is_none()
        {
            let mut starts = actions.clone();
            starts.extend(agent.plans.iter().flat_map(|plan| &plan.steps).map(|step| &*step.name));
            check_name("step or action", name, &starts)?;
        }
        if let Some(name) = &self.root_cause {
            check_name("fact or action", name, &[actions, facts].concat())?;
        }
        Ok(())
    }
}

fn check_name(kind: &'static str, name: &str, known: &[&str]) -> Result<(), CaseError> {
    if known.contains(&without_key(name)) {
        return Ok(());
    }
    let fix = text::suggest(name, known.iter().copied()).unwrap_or_default();
    Err(CaseError::UnknownName { kind, name: name.into(), fix })
}
