//! Reads a set of cases. A bad one is reported with its line, and the rest are kept.

use std::collections::BTreeMap;
use std::path::Path;

use belay_ir::sources::read_text;
use belay_ir::text;
use belay_runtime::{Answer, Disk, Status, Typed};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::{Failure, Outcome};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Case {
    #[serde(skip)]
    pub(super) line: usize,
    /// Its values were cells, and are read as a person would type them.
    #[serde(skip)]
    is_text: bool,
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

#[derive(Serialize)]
pub(super) struct Bad {
    pub(super) line: usize,
    pub(super) error: String,
}

impl Call {
    pub(super) fn parts(&self) -> (&str, Option<&Json>) {
        match self {
            Self::Name(action) => (action, None),
            Self::Whole { action, args } => (action, args.as_ref()),
        }
    }
}

impl Case {
    pub(super) fn name(&self) -> String {
        self.name.as_ref().map_or_else(
            || format!("line {}", self.line),
            |name| name.as_str().map_or_else(|| name.to_string(), str::to_owned),
        )
    }

    /// Its inputs, and its facts.
    pub(super) fn given(&self) -> [Vec<(String, Typed)>; 2] {
        let typed =
            |value: &Json| value.as_str().filter(|_| self.is_text).map_or_else(|| value.clone().into(), Typed::from);
        [&self.inputs, &self.facts]
            .map(|values| values.iter().map(|(name, value)| (name.clone(), typed(value))).collect())
    }

    pub(super) fn replies(&self) -> impl Iterator<Item = Vec<Answer>> {
        self.replies.iter().map(|reply| match reply {
            Reply::Answer(value) => vec![Answer::Value(value.clone().into())],
            Reply::Approve(is_given) => vec![if *is_given { Answer::Approve } else { Answer::Reject }],
            Reply::Message(text) => vec![Answer::Message(text.clone())],
            Reply::Constrain(text) => vec![Answer::Constrain(text.clone())],
            Reply::Correct(values) => {
                values.iter().map(|(name, value)| Answer::Correct(name.clone(), value.clone().into())).collect()
            }
        })
    }

    /// A misspelt name would otherwise only look like a miss.
    fn check(&self, agent: &belay_ir::Agent) -> Result<(), String> {
        let (actions, facts) = (|| agent.actions.iter().map(|action| &*action.name), || agent.value_names());
        let known =
            |kind: &str, name: &str, names: Vec<&str>| match names.contains(&name.split('[').next().unwrap_or(name)) {
                true => Ok(()),
                false => Err(format!(
                    "there is no {kind} `{}`; {}",
                    text::clip(name, 80),
                    text::suggest(name, names).unwrap_or_default()
                )),
            };
        self.expect
            .actions
            .iter()
            .flatten()
            .try_for_each(|call| known("action", call.parts().0, actions().collect()))?;
        self.expect.facts.keys().try_for_each(|name| known("fact", name, facts().collect()))?;
        // The steps of a generated plan have no names yet.
        let steps = agent.plans.iter().flat_map(|plan| &plan.steps).map(|step| &*step.name);
        if let Some(name) = self.expect.restart.as_ref().filter(|_| agent.generated.is_none()) {
            known("step or action", name, actions().chain(steps).collect())?;
        }
        self.expect
            .root_cause
            .iter()
            .try_for_each(|name| known("fact or action", name, actions().chain(facts()).collect()))
    }
}

pub(super) fn read(path: &Path, agent: &belay_ir::Agent) -> Outcome<(Vec<Case>, Vec<Bad>)> {
    let written = read_text(&Disk, path)?;
    let named =
        |kinds: [&str; 2]| path.extension().is_some_and(|end| kinds.iter().any(|kind| end.eq_ignore_ascii_case(kind)));
    let is_text =
        named(["csv", "tsv"]) || !(named(["jsonl", "ndjson"]) || written.trim_start().starts_with(['{', '[']));
    let refuse = |problem| Failure(format!("{}: {problem}", path.display()));
    let rows = if is_text { rows(&written, agent).map_err(refuse)? } else { lines(&written) };
    let (mut cases, mut bad) = (Vec::new(), Vec::new());
    for (line, row) in rows {
        let object =
            row.and_then(
                |json| if json.is_object() { Ok(json) } else { Err("a case is one JSON object on one line".into()) },
            );
        let case = object.and_then(|json| Case::deserialize(json).map_err(|error| text::clip(&error.to_string(), 300)));
        match case.and_then(|case| case.check(agent).map(|()| case)) {
            Ok(case) => cases.push(Case { line, is_text, ..case }),
            Err(error) => bad.push(Bad { line, error }),
        }
    }
    match cases.is_empty() && bad.is_empty() {
        true => Err(refuse(
            "it has no case; write one on each line, as in {\"inputs\": {…}, \"expect\": {\"output\": …}}".into(),
        )),
        false => Ok((cases, bad)),
    }
}

type Rows = Vec<(usize, Result<Json, String>)>;

fn lines(written: &str) -> Rows {
    let read = |line: &str| {
        serde_json::from_str(line)
            .map_err(|error| format!("it is not JSON, at column {}; put each case on one line", error.column()))
    };
    (1..)
        .zip(written.lines())
        .filter(|(_, line)| !line.trim().is_empty())
        .map(|(number, line)| (number, read(line.trim())))
        .collect()
}

fn rows(written: &str, agent: &belay_ir::Agent) -> Result<Rows, String> {
    // Spreadsheets write semicolons where the decimal mark is a comma, and may say so in a first line.
    let is_hint = |line: &str| line.len() == 5 && line.starts_with("sep=");
    let head = written.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let delimiter = [b';', b'\t', b','].into_iter().max_by_key(|mark| head.bytes().filter(|byte| byte == mark).count());
    let body = if is_hint(head) { written.replacen(head, "", 1) } else { written.into() };
    let mut records = records(&body, delimiter.unwrap_or(b',')).into_iter();
    let header = records.next().map(|(line, cells)| cells.map_err(|problem| format!("line {line}: {problem}")));
    let paths: Vec<Vec<String>> =
        header.transpose()?.iter().flatten().map(|name| column(name.trim(), agent)).collect::<Result<_, _>>()?;
    if let Some((_, twice)) =
        paths.iter().enumerate().find(|(position, path)| !path.is_empty() && paths[..*position].contains(path))
    {
        return Err(format!("the column `{}` is there twice; keep one", twice.join(".")));
    }
    Ok(records.map(|(line, cells)| (line, cells.and_then(|cells| case_of(&cells, &paths)))).collect())
}

/// Each with its line. A quote that is never closed spoils only its own line, where `csv` would read on to the end.
fn records(mut rest: &str, delimiter: u8) -> Vec<(usize, Result<csv::StringRecord, String>)> {
    let (mut all, mut line, mut settings) = (Vec::new(), 1, csv::ReaderBuilder::new());
    settings.delimiter(delimiter).has_headers(false);
    while !rest.is_empty() {
        let length = record_length(rest.as_bytes(), delimiter);
        let (written, after) = rest.split_at(length.or(rest.find('\n').map(|end| end + 1)).unwrap_or(rest.len()));
        let cells = settings.from_reader(written.as_bytes()).into_records().flatten().next();
        match length {
            Some(_) => all.extend(
                cells.filter(|cells| cells.iter().any(|cell| !cell.trim().is_empty())).map(|cells| (line, Ok(cells))),
            ),
            None => all
                .push((line, Err("a quote is not closed at the end of its cell; write \"\" for one within it".into()))),
        }
        (line, rest) = (line + written.matches('\n').count(), after);
    }
    all
}

/// Of the first record, with its line end. `None` if a quoted cell does not end with a quote.
fn record_length(bytes: &[u8], delimiter: u8) -> Option<usize> {
    let (mut at, is_end) = (0, |byte: &u8| [delimiter, b'\n'].contains(byte));
    loop {
        let is_quoted = bytes.get(at) == Some(&b'"');
        while is_quoted && bytes.get(at) == Some(&b'"') {
            at += bytes[at + 1..].iter().position(|byte| *byte == b'"')? + 2;
        }
        let cell = bytes[at..].split(is_end).next()?;
        if is_quoted && !cell.trim_ascii().is_empty() {
            return None;
        }
        at += cell.len() + 1;
        if bytes.get(at - 1) != Some(&delimiter) {
            return Some(at.min(bytes.len()));
        }
    }
}

/// Where a column's cells go in a case.
fn column(name: &str, agent: &belay_ir::Agent) -> Result<Vec<String>, String> {
    let plain = ["name", "id", "message", "principal", "replies"];
    let path = match name.split_once('.') {
        _ if name.is_empty() => Vec::new(),
        _ if agent.input(name).is_some() => vec!["inputs", name],
        _ if plain.contains(&name) => vec![name],
        Some(("input" | "inputs", input)) => vec!["inputs", input],
        Some(("fact" | "facts", fact)) => vec!["facts", fact],
        Some(("expect", _)) => name.split('.').collect(),
        _ => {
            let names = plain.into_iter().chain(agent.inputs.iter().map(|input| &*input.field.name));
            let fix =
                text::suggest(name, names.chain(["fact.NAME", "expect.status", "expect.output"])).unwrap_or_default();
            return Err(format!(
                "the header has a column `{}`, which is no part of a case; {fix}",
                text::clip(name, 80)
            ));
        }
    };
    Ok(path.into_iter().map(String::from).collect())
}

fn case_of(record: &csv::StringRecord, paths: &[Vec<String>]) -> Result<Json, String> {
    let mut case = json!({});
    for (position, cell) in record.iter().map(str::trim).enumerate().filter(|(_, cell)| !cell.is_empty()) {
        let path = paths.get(position).filter(|path| !path.is_empty());
        let path = path.ok_or_else(|| {
            format!("cell {} has no column; put quotes around a cell that holds a comma", position + 1)
        })?;
        let value = match path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["inputs" | "facts" | "name" | "id" | "message", ..] => cell.into(),
            ["expect", "actions"] if !cell.starts_with('[') => {
                cell.split([' ', ',', ';']).filter(|name| !name.is_empty()).collect()
            }
            ["principal"] if !cell.starts_with('{') => json!({ "id": cell }),
            _ if cell.starts_with(['[', '{']) => {
                serde_json::from_str(cell).map_err(|error| format!("`{}` is not JSON: {error}", path.join(".")))?
            }
            _ => cell.into(),
        };
        let place =
            path.iter().try_fold(&mut case, |part, step| Some(part.as_object_mut()?.entry(step).or_insert(json!({}))));
        *place.ok_or_else(|| format!("`{}` is within another column", path.join(".")))? = value;
    }
    Ok(case)
}
