//! The values that must never be stored or shown, such as keys and tokens.

use belay_ir::Value;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// What stands in a secret's place.
pub(crate) const BLANK: &str = "[secret]";
/// A shorter value would blank ordinary words.
const SHORTEST: usize = 6;
/// What a URL cannot hold as it is.
pub(crate) const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Clone, Default)]
pub struct Secrets {
    /// Each secret in every form that it may come back in, the longest first.
    forms: Vec<String>,
}

impl Secrets {
    pub fn new(values: impl IntoIterator<Item = String>) -> Self {
        let mut forms = Vec::new();
        for value in values.into_iter().filter(|value| value.len() >= SHORTEST) {
            forms.push(value.replace('/', "\\/"));
            forms.push(utf8_percent_encode(&value, RESERVED).to_string());
            forms.push(value);
        }
        forms.sort_by(|one, other| (other.len(), one).cmp(&(one.len(), other)));
        forms.dedup();
        Self { forms }
    }

    pub(crate) fn none() -> &'static Self {
        static NONE: Secrets = Secrets { forms: Vec::new() };
        &NONE
    }

    /// Gives whether the text held a secret.
    pub fn blank(&self, text: &mut String) -> bool {
        let mut found = false;
        for form in &self.forms {
            if text.contains(form) {
                *text = text.replace(form, BLANK);
                found = true;
            }
        }
        // JSON may escape any character.
        if !self.forms.is_empty()
            && text.contains('\\')
            && let Ok(value) = Value::parse_json(text)
        {
            let blanked = self.blank_value(&value);
            if blanked != value {
                *text = blanked.to_string();
                found = true;
            }
        }
        found
    }

    /// How many bytes at the end of a text may be the start of a secret. A stream holds them back.
    pub fn unfinished(&self, text: &str) -> usize {
        let mut longest = 0;
        for form in &self.forms {
            for length in (longest + 1)..form.len() {
                if form.get(..length).is_some_and(|start| text.ends_with(start)) {
                    longest = length;
                }
            }
        }
        longest
    }

    pub fn blank_json(&self, json: &mut serde_json::Value) {
        if !self.forms.is_empty() {
            *json = self.blank_value(&Value::from_json(json)).to_json();
        }
    }

    fn blank_value(&self, value: &Value) -> Value {
        let blanked = |text: &str| {
            let mut text = text.to_owned();
            self.blank(&mut text);
            text.into()
        };
        match value {
            Value::String(text) => Value::String(blanked(text)),
            Value::List(items) => Value::List(items.iter().map(|item| self.blank_value(item)).collect()),
            Value::Map(fields) => fields.iter().map(|(name, item)| (blanked(name), self.blank_value(item))).collect(),
            plain => plain.clone(),
        }
    }
}
