//! Reads JSON as models write it.
//!
//! Repair changes notation only. It never closes an open string or bracket, because what was cut
//! off (`"amount": 4` of `40`) must not be guessed. The libraries for this all do close them.

use belay_ir::Value;
use serde_json::Value as Json;

/// Text in which no repair finds one JSON object.
#[derive(Debug, thiserror::Error)]
#[error("it is not valid JSON: {0}")]
pub struct NotJson(serde_json::Error);

/// The one JSON object in `text`, with every digit of its numbers.
pub(crate) fn read_value(text: &str) -> Result<Value, NotJson> {
    let value = match Value::parse_json(text) {
        Ok(value) => value,
        Err(error) => mend(text).and_then(|mended| Value::parse_json(&mended).ok()).ok_or(NotJson(error))?,
    };
    // Some providers encode the arguments twice.
    let inner = value.as_str().and_then(|inner| Value::parse_json(inner).ok());
    Ok(inner.filter(|inner| inner.as_map().is_some()).unwrap_or(value))
}

/// The one JSON object in `text`, or the parser's own error if no repair finds it.
pub fn read_json(text: &str) -> Result<Json, NotJson> {
    Ok(read_value(text)?.to_json())
}

/// Drops prose and fences around the object, and mends quotes, bare keys, trailing commas,
/// Python's constants and full-width punctuation.
fn mend(text: &str) -> Option<String> {
    let text = text.rsplit_once("</think>").map_or(text, |(_, answer)| answer);
    let mut chars = text[text.find('{')?..].chars().peekable();
    let mut out = String::new();
    let mut depth = 0_usize;
    while let Some(c) = chars.next() {
        match c {
            '"' | '\'' | '“' => out.push_str(&string(&mut chars, if c == '“' { '”' } else { c })?),
            '{' | '[' => {
                depth += 1;
                out.push(c);
            }
            '}' | ']' => {
                out.truncate(out.trim_end().strip_suffix(',').map_or(out.len(), str::len));
                out.push(c);
                depth -= 1;
                if depth == 0 {
                    // With a second object there is no telling which was meant.
                    return (!chars.any(|later| later == '{')).then_some(out);
                }
            }
            '，' => out.push(','),
            '：' => out.push(':'),
            _ if (c.is_alphabetic() || c == '_') && !out.ends_with(|last: char| last.is_ascii_digit()) => {
                let rest = std::iter::from_fn(|| chars.next_if(|next| next.is_alphanumeric() || *next == '_'));
                let word: String = [c].into_iter().chain(rest).collect();
                while chars.next_if(|next| next.is_whitespace()).is_some() {}
                match (word.as_str(), chars.peek()) {
                    (_, Some(':' | '：')) => out.push_str(&format!("\"{word}\"")),
                    ("True" | "False", _) => out.push_str(&word.to_lowercase()),
                    ("None", _) => out.push_str("null"),
                    _ => out.push_str(&word),
                }
            }
            _ => out.push(c),
        }
    }
    None
}

fn string(chars: &mut impl Iterator<Item = char>, close: char) -> Option<String> {
    let mut out = String::from('"');
    loop {
        match chars.next()? {
            c if c == close => return Some(out + "\""),
            '\\' => match chars.next()? {
                '\'' => out.push('\''),
                escaped => out.extend(['\\', escaped]),
            },
            '"' => out.push_str("\\\""),
            c if c < ' ' => out.push_str(&format!("\\u{:04x}", u32::from(c))),
            c => out.push(c),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::read_json;

    #[test]
    fn notation_is_mended() {
        for written in [
            "```json\n{\"a\": \"it's\", \"b\": [true, null, 1e3]}\n```",
            "Sure! {'a': 'it\\'s', 'b': [True, None, 1e3,],} Done.",
            "<think>{no}</think>{a：“it's”，b: [true, null, 1e3]}",
            r#""{\"a\": \"it's\", \"b\": [true, null, 1e3]}""#,
        ] {
            assert_eq!(read_json(written).unwrap(), json!({"a": "it's", "b": [true, null, 1000]}), "{written}");
        }
    }

    #[test]
    fn what_is_cut_off_or_ambiguous_is_never_completed() {
        for written in
            ["{\"amount\": 4", "{\"a\": \"b", "{\"a\": [1, 2}", "{\"a\": 1} or {\"a\": 2}", "{\"a\": yes}", ""]
        {
            assert!(read_json(written).is_err(), "{written}");
        }
    }
}
