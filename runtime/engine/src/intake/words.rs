//! Whether a value is in the user's own words. A model's report of what they said counts only if it is.

use belay_ir::{Decimal, Type, Value};

/// A message, with case, spacing, width and the style of apostrophes evened out.
pub(crate) struct UserWords(String);

impl UserWords {
    pub(crate) fn new(message: &str) -> Self {
        Self(plain(message))
    }

    /// Whether these are whole words of the message. Chinese has no spaces to tell words by.
    pub(crate) fn contains(&self, words: &str) -> bool {
        let words = plain(words);
        words.chars().any(char::is_alphanumeric)
            && self.0.match_indices(&words).any(|(at, _)| !self.joins(at) && !self.joins(at + words.len()))
    }

    /// Whether cutting here would cut a word, a number, an id or an address in two.
    fn joins(&self, edge: usize) -> bool {
        let is_word =
            |at: Option<usize>| at.and_then(|at| self.0.as_bytes().get(at)).is_some_and(u8::is_ascii_alphanumeric);
        let is_link =
            |at: Option<usize>| at.and_then(|at| self.0.as_bytes().get(at)).is_some_and(|byte| b".-@".contains(byte));
        let (before, after) = (edge.checked_sub(1), Some(edge));
        (is_word(before) && (is_word(after) || (is_link(after) && is_word(Some(edge + 1)))))
            || (is_word(after) && is_link(before) && is_word(edge.checked_sub(2)))
    }

    pub(crate) fn state(&self, value: &Value) -> bool {
        match value {
            Value::Null => false,
            Value::Bool(flag) => self.flag() == Some(*flag),
            Value::Number(number) => self.numbers().contains(number),
            Value::List(items) => !items.is_empty() && items.iter().all(|item| self.state(item)),
            Value::Map(fields) => !fields.is_empty() && fields.values().all(|item| self.state(item)),
            other => self.contains(&other.to_text()),
        }
    }

    /// Yes or no, if the message says one and not the other.
    fn flag(&self) -> Option<bool> {
        let words = self.0.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 1 || self.0.len() == 1);
        let mut flags = words.filter_map(|word| Type::Bool.read(word).ok());
        let first = flags.next()?;
        flags.all(|other| other == first).then_some(first == Value::Bool(true))
    }

    /// Each number that stands by itself, read with its scale: "5k" and "5千" are 5,000, and are not 5.
    fn numbers(&self) -> Vec<Decimal> {
        let text = &self.0;
        let mut numbers = Vec::new();
        let mut start = 0;
        while let Some(found) = text[start..].find(|c: char| c.is_ascii_digit()) {
            let at = start + found;
            let length =
                text[at..].find(|c: char| !c.is_ascii_digit() && !matches!(c, '.' | ',')).unwrap_or(text.len() - at);
            let digits = text[at..at + length].trim_end_matches(['.', ',']);
            start = at + length;
            let Ok(Value::Number(mut number)) = Type::NUMBER.read(digits) else { continue };
            let is_in_a_date = |sign: usize| {
                let around = text.as_bytes().get(sign.wrapping_sub(1)..sign.wrapping_add(2));
                matches!(around, Some([b'0'..=b'9', b'-' | b'/' | b':', b'0'..=b'9']))
            };
            if self.joins(at) || is_in_a_date(at.wrapping_sub(1)) || is_in_a_date(at + digits.len()) {
                continue;
            }
            if text[..at].ends_with('-') {
                number = -number;
            }
            numbers
                .extend(scales(&text[at + digits.len()..]).into_iter().filter_map(|scale| number.checked_mul(scale)));
        }
        numbers
    }
}

/// What a number may be multiplied by, given the text after it.
fn scales(after: &str) -> Vec<Decimal> {
    let after = after.trim_start();
    let word = after.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
    let scale = match (word, after.chars().next()) {
        (_, Some('%')) => return vec![Decimal::ONE, Decimal::new(1, 2)],
        ("k" | "thousand", _) | (_, Some('千')) => 1_000,
        (_, Some('万')) => 10_000,
        ("million", _) => 1_000_000,
        (_, Some('亿')) => 100_000_000,
        _ => 1,
    };
    vec![scale.into()]
}

fn plain(text: &str) -> String {
    let even = |c: char| match c {
        '’' => '\'',
        '_' => ' ',
        // A Chinese comma ends a clause, and never groups digits.
        '，' => ' ',
        '！'..='～' => char::from_u32(u32::from(c) - 0xFEE0).unwrap_or(c),
        _ => c,
    };
    let evened: String = text.chars().map(even).collect();
    Vec::from_iter(evened.to_lowercase().split_whitespace()).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn states(message: &str, value: &str) -> bool {
        UserWords::new(message).state(&Value::parse_json(value).unwrap())
    }

    #[test]
    fn a_value_is_found_however_people_write_it() {
        for (message, value) in [
            ("Make it 220,000 please.", "220000"),
            ("about 220k", "220000"),
            ("峰值是２２万，不是5万", "220000"),
            ("under $19.90", "19.9"),
            ("use Redis Cluster", r#""redis_cluster""#),
            ("订单A-17有问题", r#""A-17""#),
            ("Yes, go on", "true"),
            ("at -5 degrees", "-5"),
            ("blue and green", r#"["green", "blue"]"#),
        ] {
            assert!(states(message, value), "{value} in {message}");
        }
    }

    #[test]
    fn a_piece_of_a_word_a_number_or_an_id_is_no_value() {
        for (message, value) in [
            ("blue please", "999999"),
            ("blue please", r#""e""#),
            ("pay 1500", "500"),
            ("pay 1.50", "50"),
            ("pay 5k", "5"),
            ("order A-17", "17"),
            ("at 10:30", "30"),
            ("on 2025-03-18", "2025"),
            ("order A-17", r#""A""#),
            ("mail ana@example.com.cn", r#""ana@example.com""#),
            ("at -5 degrees", "5"),
            ("yes and no", "true"),
            ("anything", "null"),
            ("anything", r#""""#),
        ] {
            assert!(!states(message, value), "{value} in {message}");
        }
    }
}
