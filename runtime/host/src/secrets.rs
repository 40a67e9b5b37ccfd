//! Blanks the values of secrets, wherever a server, a command or a person repeats them.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value as Json;

/// Each is `name=value,…`, and is a secret with or without a configuration.
const HEADER_LISTS: [&str; 2] = ["OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS"];
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Default)]
pub(crate) struct Secrets {
    /// The variables, which commands do not inherit.
    pub(crate) names: Vec<String>,
    /// The longest first.
    values: Vec<String>,
}

impl Secrets {
    pub(crate) fn new(mut names: Vec<String>) -> Self {
        let read = |name: &str| std::env::var(name).unwrap_or_default();
        let mut given: Vec<String> = names.iter().map(|name| read(name)).collect();
        for name in HEADER_LISTS {
            let list = read(name);
            let is_credential = |name: &str| {
                ["auth", "key", "token", "secret", "team"].iter().any(|word| name.to_lowercase().contains(word))
            };
            let headers =
                list.split(',').filter_map(|header| header.split_once('=')).filter(|(name, _)| is_credential(name));
            given.extend(headers.map(|(_, value)| percent_decode_str(value).decode_utf8_lossy().into_owned()));
            names.push(name.into());
        }
        if reqwest::Url::parse(&read("BELAY_STORE")).is_ok_and(|url| url.password().is_some()) {
            given.push(read("BELAY_STORE"));
            names.push("BELAY_STORE".into());
        }
        // A header's credential may come back without its scheme. A very short value would blank ordinary words.
        let parts = given
            .iter()
            .map(|value| value.trim())
            .flat_map(|value| [value, value.split_once(' ').map_or("", |(_, rest)| rest)]);
        let forms =
            |value: &str| [value.into(), value.replace('/', "\\/"), utf8_percent_encode(value, RESERVED).to_string()];
        let mut values: Vec<String> = parts.filter(|value| value.len() >= 6).flat_map(forms).collect();
        values.sort_by(|one, other| (other.len(), one).cmp(&(one.len(), other)));
        values.dedup();
        Self { names, values }
    }

    /// Gives whether there was any.
    pub(crate) fn blank(&self, text: &mut String) -> bool {
        let mut found = false;
        for value in &self.values {
            if text.contains(value) {
                (*text, found) = (text.replace(value, "[secret]"), true);
            }
        }
        // JSON may escape any character.
        if !self.values.is_empty()
            && text.contains('\\')
            && let Ok(mut json) = serde_json::from_str(text)
            && self.blank_json(&mut json)
        {
            (*text, found) = (json.to_string(), true);
        }
        found
    }

    pub(crate) fn blank_json(&self, json: &mut Json) -> bool {
        match json {
            _ if self.values.is_empty() => false,
            Json::String(text) => self.blank(text),
            Json::Array(items) => items.iter_mut().fold(false, |found, item| self.blank_json(item) | found),
            Json::Object(fields) => std::mem::take(fields).into_iter().fold(false, |found, (mut key, mut item)| {
                let found = found | self.blank(&mut key) | self.blank_json(&mut item);
                fields.insert(key, item);
                found
            }),
            _ => false,
        }
    }
}
