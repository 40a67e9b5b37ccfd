//! Values as a model is shown them: JSON without quotes around plain names, and with records that are alike as a
//! table, so that their fields are named once. Nothing is left out.

use belay_ir::{Map, Name, Value};

/// Each record of a table, with what comes before its cells.
type Rows<'a> = Vec<(Option<String>, &'a Map)>;

pub(crate) fn write(value: &Value) -> String {
    written(value, true)
}

fn written(value: &Value, may_be_table: bool) -> String {
    if may_be_table && let Some(table) = rows(value).and_then(|(first, rows)| table(first, &rows)) {
        return table;
    }
    match value {
        Value::List(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(|item| written(item, may_be_table))).join(","))
        }
        Value::Map(fields) => {
            let field = |(key, item): (&Name, &Value)| format!("{}:{}", name(key), written(item, may_be_table));
            format!("{{{}}}", Vec::from_iter(fields.iter().map(field)).join(","))
        }
        other => other.to_string(),
    }
}

pub(crate) fn name(key: &str) -> String {
    let is_plain = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_plain { key.into() } else { Value::from(key).to_string() }
}

/// The records of a list, of a map, or of a list of lists, and the name of the column that tells them apart.
fn rows(value: &Value) -> Option<(Option<&'static str>, Rows<'_>)> {
    match value {
        Value::Map(entries) => {
            let rows =
                entries.iter().map(|(key, item)| Some((Some(Value::String(key.clone()).to_string()), item.as_map()?)));
            Some((Some("(key)"), rows.collect::<Option<_>>()?))
        }
        Value::List(lists) if lists.first()?.as_list().is_some() => {
            let mut rows = Vec::new();
            for (position, list) in lists.iter().enumerate() {
                for item in list.as_list().filter(|items| !items.is_empty())? {
                    rows.push((Some(position.to_string()), item.as_map()?));
                }
            }
            Some((Some("(list)"), rows))
        }
        _ => Some((None, value.as_list()?.iter().map(|item| Some((None, item.as_map()?))).collect::<Option<_>>()?)),
    }
}

/// `None` unless the records are alike enough for it to be shorter. A field that a record lacks is an empty cell.
fn table(first: Option<&str>, rows: &Rows) -> Option<String> {
    let cells: Vec<Vec<(String, &Value)>> = rows.iter().map(|(_, record)| flat("", record)).collect();
    let columns: std::collections::BTreeSet<&String> = cells.iter().flatten().map(|(column, _)| column).collect();
    let filled: usize = cells.iter().map(Vec::len).sum();
    if rows.len() < 2 || columns.len() < 2 || filled * 3 < rows.len() * columns.len() * 2 {
        return None;
    }
    let header = first.into_iter().chain(columns.iter().map(|column| column.as_str()));
    let mut lines = vec![format!("table({})[", Vec::from_iter(header).join(","))];
    for ((label, _), cells) in rows.iter().zip(&cells) {
        let cells: std::collections::BTreeMap<&String, &Value> =
            cells.iter().map(|(column, cell)| (column, *cell)).collect();
        let row = columns.iter().map(|column| cells.get(column).map_or_else(String::new, |cell| written(cell, false)));
        lines.push(Vec::from_iter(label.clone().into_iter().chain(row)).join(","));
    }
    Some(lines.join("\n") + "]")
}

/// A record's cells, with those of the records inside it under names like `price.amount`.
fn flat<'a>(prefix: &str, record: &'a Map) -> Vec<(String, &'a Value)> {
    let mut cells = Vec::new();
    for (key, item) in record {
        let column = format!("{prefix}{}", name(key));
        match item.as_map().filter(|inner| !inner.is_empty()) {
            Some(inner) => cells.extend(flat(&format!("{column}."), inner)),
            None => cells.push((column, item)),
        }
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(json: &str) -> String {
        write(&Value::parse_json(json).unwrap())
    }

    #[test]
    fn records_that_are_alike_name_their_fields_once() {
        assert_eq!(shown(r#"[{"a":1,"p":{"x":2}},{"a":"3,4","p":{"x":[5]}}]"#), "table(a,p.x)[\n1,2\n\"3,4\",[5]]");
        assert_eq!(shown(r#"{"k":{"a":1,"b":2},"l":{"a":3}}"#), "table((key),a,b)[\n\"k\",1,2\n\"l\",3,]");
        assert_eq!(shown(r#"[[{"a":1,"b":2}],[{"a":3,"b":4}]]"#), "table((list),a,b)[\n0,1,2\n1,3,4]");
    }

    #[test]
    fn a_name_or_a_text_cannot_pass_for_structure() {
        assert_eq!(shown(r#"{"a.b":"x\ny","c":{"d":null}}"#), r#"{"a.b":"x\ny",c:{d:null}}"#);
        assert_eq!(shown(r#"[{"a":1,"b":2},{"c":3,"d":4}]"#), "[{a:1,b:2},{c:3,d:4}]");
    }
}
