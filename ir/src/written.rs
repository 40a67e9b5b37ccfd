//! Names and values as they are written in the language, for tools that write source.

use crate::Value;

/// In backticks if it is no identifier. It cannot hold a backtick or a line break.
pub fn name(name: &str) -> String {
    let is_letter = |c: char| c.is_ascii_alphabetic() || c == '_' || ('\u{4e00}'..='\u{9fff}').contains(&c);
    let is_plain = name.starts_with(is_letter) && name.chars().all(|c| is_letter(c) || c.is_ascii_digit());
    if is_plain { name.into() } else { format!("`{name}`") }
}

pub fn string(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '{' | '}' => format!("{c}{c}"),
        '\n' => "\\n".into(),
        '\t' => "\\t".into(),
        _ if crate::text::printable(&c.to_string()).len() != c.len_utf8() => format!("\\u{{{:x}}}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

pub fn value(written: &Value) -> String {
    match written {
        Value::String(_) | Value::Time(_) => string(&written.to_text()),
        Value::List(items) => format!("[{}]", items.iter().map(value).collect::<Vec<_>>().join(", ")),
        Value::Map(map) if map.is_empty() => "{}".into(),
        Value::Map(_) => format!("{{ {} }}", fields(written)),
        _ => written.to_text(),
    }
}

/// The inside of a record, or of a call's brackets.
pub fn fields(record: &Value) -> String {
    let key = |key: &str| if name(key) == key { key.into() } else { string(key) };
    record
        .as_map()
        .into_iter()
        .flatten()
        .map(|(name, item)| format!("{}: {}", key(name), value(item)))
        .collect::<Vec<_>>()
        .join(", ")
}
