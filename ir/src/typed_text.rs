//! Reading what a person typed as a value of a type.

use crate::{Decimal, Mismatch, Type, Value};

impl Type {
    /// Reads an answer or a `k=v` flag. Text needs no quotes; lists and records are JSON.
    pub fn read(&self, typed: &str) -> Result<Value, Mismatch> {
        let narrow: String = typed.trim().chars().map(half_width).collect();
        let json = Value::parse_json(typed);
        let value = match self.present() {
            Self::String(_) => {
                return self
                    .conform(&typed.into())
                    .or_else(|error| self.conform(&narrow.as_str().into()).or(Err(error)));
            }
            _ if self.is_optional() && matches!(narrow.as_str(), "" | "null") => Value::Null,
            Self::Int(_) | Self::Number(_) => number(&narrow).map_or_else(|| typed.into(), Value::Number),
            Self::Bool => flag(&narrow).map_or_else(|| typed.into(), Value::Bool),
            Self::Enum(names) if names.iter().any(|name| &**name == typed) => typed.into(),
            Self::Enum(_) | Self::Duration(_) | Self::Time => narrow.trim_matches('"').into(),
            Self::Json => json.unwrap_or_else(|_| typed.into()),
            _ => json.map_err(|error| Mismatch::new(format!("expected {self} written as JSON: {error}")))?,
        };
        self.conform(&value)
    }
}

/// Chinese input methods type digits and punctuation at full width.
fn half_width(c: char) -> char {
    match c {
        '！'..='～' => char::from_u32(u32::from(c) - 0xFEE0).unwrap_or(c),
        _ => c,
    }
}

fn number(text: &str) -> Option<Decimal> {
    let scales = [("%", Decimal::new(1, 2)), ("万", Decimal::from(10_000)), ("亿", Decimal::from(100_000_000))];
    let scaled = scales.into_iter().find_map(|(suffix, scale)| Some((text.strip_suffix(suffix)?.trim_end(), scale)));
    let (digits, scale) = scaled.unwrap_or((text, Decimal::ONE));
    // Commas count as grouping only in threes, so the decimal comma of "1,5" is refused, not misread.
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut groups = whole.trim_start_matches('-').split(',');
    let first = groups.next()?;
    let grouped = (1..=3).contains(&first.len()) && !first.starts_with('0') && groups.all(|group| group.len() == 3);
    if fraction.contains(',') || (whole.contains(',') && !grouped) {
        return None;
    }
    let digits = digits.replace(',', "");
    Decimal::from_str_exact(&digits).or_else(|_| Decimal::from_scientific(&digits)).ok()?.checked_mul(scale)
}

fn flag(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "y" | "是" | "是的" | "对" => Some(true),
        "false" | "no" | "n" | "否" | "不" | "不是" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_people_type_them() {
        for typed in ["150000", " 150_000 ", "150,000", "１５００００", "15万", "1.5e5"] {
            assert_eq!(Type::INT.read(typed), Ok(Value::from(150_000)), "{typed}");
        }
    }

    #[test]
    fn an_ambiguous_number_is_refused() {
        for typed in ["1,5", "0,500", "1.000,50", "", "many"] {
            assert!(Type::NUMBER.read(typed).is_err(), "{typed}");
        }
    }

    #[test]
    fn text_that_looks_like_json_stays_text() {
        assert_eq!(Type::STRING.read("007"), Ok(Value::from("007")));
        assert_eq!(Type::STRING.read("null"), Ok(Value::from("null")));
    }
}
