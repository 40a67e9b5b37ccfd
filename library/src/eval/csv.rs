//! Cases as a spreadsheet saves them: a header, then a row for each.

use belay_ir::{Agent, Type, text};
use csv::{ReaderBuilder, StringRecord};
use serde_json::{Value as Json, json};

use super::cases::{CaseError, CasesError, Row, without_key};
use super::numbers::{self, Mark};
use crate::json::parse_json;

const PLAIN_COLUMNS: [&str; 5] = ["name", "id", "message", "principal", "replies"];

/// The cells of one row, with its line. `None` if a quote in it is never closed.
type Record = (usize, Option<StringRecord>);

struct Sheet {
    columns: Vec<Column>,
    may_have_decimal_commas: bool,
}

struct Column {
    name: String,
    /// Where its cells go in a case. It is empty for a column with no name.
    path: Vec<String>,
    holds: Holds,
}

#[derive(Clone, Copy, PartialEq)]
enum Holds {
    WholeNumbers,
    Numbers,
    /// Its type is not known, as in the output, so a cell that looks like a number may be one.
    Anything,
    NoNumbers,
}

pub(super) fn rows(written: &str, agent: &Agent) -> Result<Vec<Row>, CasesError> {
    // Spreadsheets write semicolons where the decimal mark is a comma, and may say so in a first line.
    let first = written.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let delimiter = delimiter_of(first);
    let is_hint = first.len() == 5 && first.starts_with("sep=");
    let body = if is_hint { written.replacen(first, "", 1) } else { written.into() };

    let records = records(&body, delimiter);
    let Some(((line, header), records)) = records.split_first() else { return Ok(Vec::new()) };
    let header = header.as_ref().ok_or(CasesError::OpenQuoteInHeader { line: *line })?;
    let columns = columns(header, agent)?;
    let marks = marks_in(&columns, records);
    let may_have_decimal_commas = marks.contains(&Mark::Comma) || (delimiter == b';' && !marks.contains(&Mark::Point));
    let sheet = Sheet { columns, may_have_decimal_commas };

    let mut rows = Vec::new();
    for (line, cells) in records {
        let case = cells.as_ref().ok_or(CaseError::OpenQuote).and_then(|cells| sheet.case(cells));
        rows.push((*line, case));
    }
    Ok(rows)
}

fn delimiter_of(line: &str) -> u8 {
    let times = |mark: &u8| line.bytes().filter(|byte| byte == mark).count();
    [b';', b'\t', b','].into_iter().max_by_key(times).unwrap_or(b',')
}

/// A quote that is never closed spoils only its own line, where `csv` would read on to the end.
fn records(mut rest: &str, delimiter: u8) -> Vec<Record> {
    let mut reader = ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false);
    let mut records = Vec::new();
    let mut line = 1;
    while !rest.is_empty() {
        let length = record_length(rest.as_bytes(), delimiter);
        let line_length = || rest.find('\n').map_or(rest.len(), |end| end + 1);
        let (written, after) = rest.split_at(length.unwrap_or_else(line_length));
        if length.is_none() {
            records.push((line, None));
        } else if let Some(Ok(cells)) = reader.from_reader(written.as_bytes()).into_records().next()
            && cells.iter().any(|cell| !cell.trim().is_empty())
        {
            records.push((line, Some(cells)));
        }
        line += written.matches('\n').count();
        rest = after;
    }
    records
}

/// Of the first record, with its line end. `None` if a quoted cell does not end with a quote.
fn record_length(bytes: &[u8], delimiter: u8) -> Option<usize> {
    let mut at = 0;
    loop {
        let is_quoted = bytes.get(at) == Some(&b'"');
        while is_quoted && bytes.get(at) == Some(&b'"') {
            at += bytes[at + 1..].iter().position(|byte| *byte == b'"')? + 2;
        }
        let rest_of_cell = bytes[at..].split(|byte| *byte == delimiter || *byte == b'\n').next()?;
        if is_quoted && !rest_of_cell.trim_ascii().is_empty() {
            return None;
        }
        at += rest_of_cell.len() + 1;
        if bytes.get(at - 1) != Some(&delimiter) {
            return Some(at.min(bytes.len()));
        }
    }
}

fn columns(header: &StringRecord, agent: &Agent) -> Result<Vec<Column>, CasesError> {
    let mut columns: Vec<Column> = Vec::new();
    for name in header.iter().map(str::trim) {
        // A spreadsheet's headers are often capitalised.
        let lower_case = name.to_lowercase();
        let path = path_of(name, agent).or_else(|unknown| path_of(&lower_case, agent).map_err(|_| unknown))?;
        if !path.is_empty() && columns.iter().any(|earlier| earlier.path == path) {
            return Err(CasesError::RepeatedColumn { name: path.join(".") });
        }
        let holds = holds(&path, agent);
        columns.push(Column { name: name.into(), path: path.into_iter().map(String::from).collect(), holds });
    }
    Ok(columns)
}

fn path_of<'a>(name: &'a str, agent: &Agent) -> Result<Vec<&'a str>, CasesError> {
    Ok(match name.split_once('.') {
        _ if name.is_empty() => Vec::new(),
        _ if agent.input(name).is_some() => vec!["inputs", name],
        _ if PLAIN_COLUMNS.contains(&name) => vec![name],
        Some(("input" | "inputs", input)) => vec!["inputs", input],
        Some(("fact" | "facts", fact)) => vec!["facts", fact],
        Some(("expect", _)) => name.split('.').collect(),
        _ => {
            let mut known = PLAIN_COLUMNS.to_vec();
            known.extend(agent.inputs.iter().map(|input| &*input.field.name));
            known.extend(["fact.NAME", "expect.status", "expect.output"]);
            let fix = text::suggest(name, known).unwrap_or_default();
            return Err(CasesError::UnknownColumn { name: name.into(), fix });
        }
    })
}

fn holds(path: &[&str], agent: &Agent) -> Holds {
    let name = match path {
        ["inputs" | "facts", name] | ["expect", "facts", name] => without_key(name),
        ["expect", "output" | "facts", ..] => return Holds::Anything,
        _ => return Holds::NoNumbers,
    };
    let input = agent.input(name).map(|input| &input.field.ty);
    let fact = agent.facts.get(name).map(|fact| &fact.ty);
    match input.or(fact).map(Type::present) {
        Some(Type::Int(_)) => Holds::WholeNumbers,
        Some(Type::Number(_)) => Holds::Numbers,
        Some(Type::Json) => Holds::Anything,
        _ => Holds::NoNumbers,
    }
}

/// The decimal marks that the file's numbers show.
fn marks_in(columns: &[Column], records: &[Record]) -> Vec<Mark> {
    let mut marks = Vec::new();
    for cells in records.iter().filter_map(|(_, cells)| cells.as_ref()) {
        for (column, cell) in columns.iter().zip(cells) {
            if column.holds != Holds::NoNumbers
                && let Some(mark) = numbers::mark_of(cell.trim())
                && !marks.contains(&mark)
            {
                marks.push(mark);
            }
        }
    }
    marks
}

impl Sheet {
    fn case(&self, cells: &StringRecord) -> Result<Json, CaseError> {
        let mut case = json!({});
        for (position, cell) in cells.iter().map(str::trim).enumerate() {
            if cell.is_empty() {
                continue;
            }
            let column = self.columns.get(position).filter(|column| !column.path.is_empty());
            let column = column.ok_or(CaseError::NoColumn { number: position + 1 })?;
            self.refuse_ambiguous_number(column, cell)?;
            *column.place_in(&mut case)? = column.value(cell)?;
        }
        Ok(case)
    }

    fn refuse_ambiguous_number(&self, column: &Column, cell: &str) -> Result<(), CaseError> {
        let Some(Mark::Either(mark)) = numbers::mark_of(cell) else { return Ok(()) };
        let is_ambiguous = match column.holds {
            Holds::NoNumbers => false,
            // Whatever else the file shows, few would write the whole number 15 as `15.000`.
            Holds::WholeNumbers => self.may_have_decimal_commas || mark == '.',
            Holds::Numbers | Holds::Anything => self.may_have_decimal_commas,
        };
        if !is_ambiguous {
            return Ok(());
        }
        let (thousands, fraction) = numbers::readings(cell, mark);
        Err(CaseError::AmbiguousNumber { column: column.name.clone(), cell: cell.into(), thousands, fraction })
    }
}

impl Column {
    fn value(&self, cell: &str) -> Result<Json, CaseError> {
        if matches!(self.holds, Holds::WholeNumbers | Holds::Numbers)
            && let Some(number) = numbers::plain(cell)
        {
            return Ok(number.into());
        }
        let path: Vec<&str> = self.path.iter().map(String::as_str).collect();
        Ok(match path[..] {
            ["inputs" | "facts" | "name" | "id" | "message", ..] => cell.into(),
            ["expect", "actions"] if !cell.starts_with('[') => {
                cell.split([' ', ',', ';']).filter(|name| !name.is_empty()).collect()
            }
            ["principal"] if !cell.starts_with('{') => json!({ "id": cell }),
            _ if cell.starts_with(['[', '{']) => {
                parse_json(cell).map_err(|source| CaseError::CellIsNotJson { column: self.name.clone(), source })?
            }
            _ => cell.into(),
        })
    }

    fn place_in<'a>(&self, case: &'a mut Json) -> Result<&'a mut Json, CaseError> {
        let mut place = case;
        for step in &self.path {
            let fields = place.as_object_mut().ok_or_else(|| CaseError::NestedColumn { column: self.name.clone() })?;
            place = fields.entry(step).or_insert(json!({}));
        }
        Ok(place)
    }
}
