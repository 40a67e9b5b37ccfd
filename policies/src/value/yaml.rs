//! YAML as OPA reads it, which is version 1.1: `no` is false, `1_000` is a number and `<<` merges.

use std::collections::BTreeMap;

use num_bigint::BigInt;
use regorus::Value;
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput, Tag};

use super::{DataError, Exact, MAX_DEPTH, json};

/// A few lines of aliases can stand for billions of items.
pub(super) const MAX_ITEMS: usize = 4_000_000;

/// The first document of the text.
pub(crate) fn parse(text: &str) -> Result<Value, DataError> {
    let events = Parser::new_from_str(text);
    let mut reader = Reader { events, at: Marker::new(0, 1, 0), anchors: BTreeMap::new(), items: 0, deepest: 0 };
    loop {
        match reader.next()? {
            Event::StreamStart | Event::DocumentStart(_) => {}
            Event::StreamEnd => return Ok(Value::Null),
            event => return reader.node(event, 0),
        }
    }
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    at: Marker,
    anchors: BTreeMap<usize, Anchor>,
    items: usize,
    /// The greatest depth within the node that is being read.
    deepest: usize,
}

#[derive(Clone)]
struct Anchor {
    value: Value,
    items: usize,
    height: usize,
}

fn malformed(cause: &str, at: &Marker) -> DataError {
    DataError::Malformed { cause: cause.into(), line: at.line(), column: at.col() + 1 }
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<Event<'a>, DataError> {
        match self.events.next() {
            Some(Ok((event, span))) => {
                self.at = span.start;
                Ok(event)
            }
            Some(Err(error)) => Err(malformed(error.info(), error.marker())),
            None => Err(malformed("the text ends too soon", &self.at)),
        }
    }

    fn count(&mut self, items: usize, depth: usize) -> Result<(), DataError> {
        self.items += items;
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH {
            return Err(DataError::TooDeep);
        }
        if self.items > MAX_ITEMS { Err(DataError::TooMany) } else { Ok(()) }
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Result<Value, DataError> {
        let items_before = self.items;
        let deepest_before = std::mem::take(&mut self.deepest);
        self.count(1, depth)?;
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => (scalar(&text, style, tag.as_deref())?, anchor),
            Event::SequenceStart(anchor, _) => (self.sequence(depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.mapping(depth)?, anchor),
            Event::Alias(anchor) => {
                let anchor = self.anchors.get(&anchor).cloned();
                let anchor = anchor.ok_or_else(|| malformed("this alias is inside its own anchor", &self.at))?;
                self.count(anchor.items, depth + anchor.height)?;
                (anchor.value, 0)
            }
            _ => return Err(malformed("a value is missing", &self.at)),
        };
        if anchor > 0 {
            let (items, height) = (self.items - items_before, self.deepest - depth);
            self.anchors.insert(anchor, Anchor { value: value.clone(), items, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(value)
    }

    fn sequence(&mut self, depth: usize) -> Result<Value, DataError> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(items.into()),
                event => items.push(self.node(event, depth + 1)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, DataError> {
        let mut fields = BTreeMap::new();
        loop {
            let event = self.next()?;
            if event == Event::MappingEnd {
                return Ok(fields.into());
            }
            let at = self.at;
            let is_merge = matches!(&event, Event::Scalar(text, ScalarStyle::Plain, ..) if text == "<<");
            let key = self.node(event, depth + 1)?;
            let event = self.next()?;
            let value = self.node(event, depth + 1)?;
            if is_merge {
                merge(&value, &mut fields).ok_or_else(|| malformed("`<<` takes a mapping, or a list of them", &at))?;
            } else if key == Value::Null || super::length(&key).is_some() {
                return Err(malformed("a key must be a string, a number or a boolean", &at));
            } else {
                fields.insert(json::as_text(&key).into(), value);
            }
        }
    }
}

/// As in OPA, a merge replaces the keys above it, and the first of several mappings wins.
fn merge(merged: &Value, fields: &mut BTreeMap<Value, Value>) -> Option<()> {
    let mappings = if let Value::Array(items) = merged { items.as_slice() } else { std::slice::from_ref(merged) };
    for mapping in mappings.iter().rev() {
        let Value::Object(mapping) = mapping else { return None };
        fields.extend(mapping.iter().map(|(key, value)| (key.clone(), value.clone())));
    }
    Some(())
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, DataError> {
    let tag = tag.map(|tag| if tag.is_yaml_core_schema() { tag.suffix.as_str() } else { "str" });
    match tag {
        Some("binary") => {
            let encoded: String = text.split_whitespace().collect();
            let bytes = data_encoding::BASE64.decode(encoded.as_bytes()).unwrap_or_default();
            Ok(String::from_utf8_lossy(&bytes).into_owned().into())
        }
        Some("int" | "float" | "bool" | "null") => plain(text),
        None if style == ScalarStyle::Plain => plain(text),
        _ => Ok(text.into()),
    }
}

fn plain(text: &str) -> Result<Value, DataError> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Ok(Value::Null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Ok(true.into()),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Ok(false.into()),
        _ if matches!(text.trim_start_matches(['+', '-']), ".inf" | ".Inf" | ".INF" | ".nan" | ".NaN" | ".NAN") => {
            Err(DataError::Number(text.into()))
        }
        _ => Ok(number(text).map_or_else(|| text.into(), Exact::into_value)),
    }
}

fn number(text: &str) -> Option<Exact> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) {
        return None;
    }
    let written = text.replace('_', "").to_ascii_lowercase();
    let unsigned = written.strip_prefix(['+', '-']).unwrap_or(&written);
    for (prefix, radix) in [("0x", 16), ("0b", 2), ("0o", 8), ("0", 8)] {
        if let Some(digits) = unsigned.strip_prefix(prefix)
            && !digits.starts_with('+')
            && let Ok(whole) = u64::from_str_radix(digits, radix)
        {
            let exact = Exact::from(BigInt::from(whole));
            return Some(if written.starts_with('-') { exact.negated() } else { exact });
        }
    }
    // What is too large for a float stays a string, such as the hash `12e456`.
    Exact::parse(&written).filter(|_| written.parse().is_ok_and(f64::is_finite))
}
