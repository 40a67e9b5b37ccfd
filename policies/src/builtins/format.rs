//! `sprintf`, as Go formats the values that OPA hands to it: whole numbers, floats, and the text of anything else.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use regorus::Value;

use super::{Operands, Outcome};
use crate::value::{Exact, json};

/// Go takes no larger width or precision.
const MAX_WIDTH: usize = 1_000_000;

enum Argument {
    Whole(BigInt),
    Float(f64),
    Text(String),
}

impl Argument {
    fn of(value: &Value) -> Self {
        match Exact::of(value) {
            Some(number) => {
                number.integer().map_or_else(|| Self::Float(number.approximate()), |whole| Self::Whole(whole.clone()))
            }
            None => Self::Text(json::as_text(value)),
        }
    }

    fn type_name(&self) -> &'static str {
        match self {
            Self::Whole(_) => "int",
            Self::Float(_) => "float64",
            Self::Text(_) => "string",
        }
    }
}

/// What stands between a `%` and its verb.
#[derive(Default)]
struct Style<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
}

pub(super) fn sprintf(operands: &Operands) -> Outcome {
    let mut rest = operands.text(0)?;
    operands.budget.build(operands.budget.measure(operands.get(1))?)?;
    let arguments: Vec<Argument> = operands.array(1)?.iter().map(Argument::of).collect();
    let mut written = String::new();
    let mut next = 0;
    let mut is_reordered = false;
    while let Some((before, after)) = rest.split_once('%') {
        written.push_str(before);
        let (style, position, after) = style(after)
            .ok_or_else(|| operands.refuse("the format has a width or an index that is not a plain number"))?;
        let Some(verb) = after.chars().next() else { return Ok((written + "%!(NOVERB)").into()) };
        rest = &after[verb.len_utf8()..];
        is_reordered |= position.is_some();
        next = position.unwrap_or(next);
        let piece = match arguments.get(next) {
            _ if verb == '%' => "%".into(),
            None if position.is_some() => format!("%!{verb}(BADINDEX)"),
            None => format!("%!{verb}(MISSING)"),
            Some(argument) => {
                next += 1;
                style.argument(argument, verb).ok_or_else(|| {
                    operands.refuse(format!("`%{}{verb}` is not available for this value; use `%v`", style.flags))
                })?
            }
        };
        operands.budget.grow(written.len(), piece.len())?;
        written.push_str(&piece);
    }
    written.push_str(rest);
    if next < arguments.len() && !is_reordered {
        let extra: Vec<String> = arguments[next..].iter().map(|argument| Style::default().typed(argument)).collect();
        written += &format!("%!(EXTRA {})", extra.join(", "));
    }
    Ok(written.into())
}

/// Reads a style, and the position of the value if it names one as in `%[2]d`.
fn style(text: &str) -> Option<(Style<'_>, Option<usize>, &str)> {
    let (flags, mut rest) = text.split_at(text.find(|c| !"+-# 0".contains(c)).unwrap_or(text.len()));
    let number = |rest: &mut &str| {
        let (digits, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        *rest = after;
        if digits.is_empty() { Some(0) } else { digits.parse().ok().filter(|number| *number <= MAX_WIDTH) }
    };
    let mut style = Style { flags, width: number(&mut rest)?, precision: None };
    if let Some(after) = rest.strip_prefix('.') {
        rest = after;
        style.precision = Some(number(&mut rest)?).filter(|precision| *precision <= u16::MAX.into());
        style.precision?;
    }
    let mut position = None;
    if let Some(after) = rest.strip_prefix('[') {
        rest = after;
        position = Some(number(&mut rest)?.checked_sub(1)?);
        rest = rest.strip_prefix(']')?;
    }
    (!rest.starts_with(|c: char| c == '*' || c == '.' || c.is_ascii_digit())).then_some((style, position, rest))
}

impl Style<'_> {
    /// `None` for the few forms that Go has and this has not.
    fn argument(&self, argument: &Argument, verb: char) -> Option<String> {
        if self.flags.contains('#') {
            return None;
        }
        Some(match (argument, verb) {
            (_, 'T') => self.text(argument.type_name()),
            (Argument::Text(text), 's' | 'v') => self.text(text),
            (Argument::Text(text), 'q') if !self.flags.contains('+') => self.padded(&quoted(self.cut(text))?),
            (Argument::Text(text), 'x' | 'X') if self.precision.is_none() && !self.flags.contains(' ') => {
                self.padded(&cased(data_encoding::HEXLOWER.encode(text.as_bytes()), verb))
            }
            (Argument::Whole(whole), 'v' | 'd') => self.whole(whole, 10, verb),
            (Argument::Whole(whole), 's') if whole.to_i64().is_none() => self.whole(whole, 10, verb),
            (Argument::Whole(whole), 'b') => self.whole(whole, 2, verb),
            (Argument::Whole(whole), 'o') => self.whole(whole, 8, verb),
            (Argument::Whole(whole), 'x' | 'X') => self.whole(whole, 16, verb),
            (Argument::Whole(whole), 'c') => self.padded(&char::from_u32(whole.to_u32()?)?.to_string()),
            // OPA takes `3.0` for a float and `3` for none. Here they are one number.
            (Argument::Whole(whole), 'f' | 'F' | 'e' | 'E' | 'g' | 'G') => self.float(whole.to_f64()?, verb),
            (Argument::Float(float), 'v' | 'f' | 'F' | 'e' | 'E' | 'g' | 'G') => self.float(*float, verb),
            (Argument::Text(_), 'q' | 'x' | 'X')
            | (Argument::Whole(_), 'q' | 'U' | 'O')
            | (Argument::Float(_), 'b' | 'x' | 'X') => return None,
            _ => format!("%!{verb}({})", self.typed(argument)),
        })
    }

    fn typed(&self, argument: &Argument) -> String {
        let verb = match argument {
            Argument::Whole(_) => 'd',
            Argument::Float(_) => 'g',
            Argument::Text(_) => 's',
        };
        format!("{}={}", argument.type_name(), self.argument(argument, verb).unwrap_or_default())
    }

    fn cut<'t>(&self, text: &'t str) -> &'t str {
        let end = self.precision.and_then(|most| text.char_indices().nth(most));
        end.map_or(text, |(end, _)| &text[..end])
    }

    fn text(&self, text: &str) -> String {
        self.padded(self.cut(text))
    }

    fn fills_with_zeros(&self) -> bool {
        self.flags.contains('0') && !self.flags.contains('-')
    }

    fn padded(&self, text: &str) -> String {
        self.filled(text, if self.fills_with_zeros() { "0" } else { " " })
    }

    fn filled(&self, text: &str, fill: &str) -> String {
        let padding = fill.repeat(self.width.saturating_sub(text.chars().count()));
        if self.flags.contains('-') { text.to_owned() + &padding } else { padding + text }
    }

    /// Zeros go between the sign and the digits.
    fn signed(&self, is_negative: bool, digits: &str, verb: char, may_fill: bool) -> String {
        let sign = match is_negative {
            true => "-",
            false if self.flags.contains('+') && verb != 'v' => "+",
            false if self.flags.contains(' ') => " ",
            false => "",
        };
        let zeros =
            if may_fill && self.fills_with_zeros() { self.width.saturating_sub(sign.len() + digits.len()) } else { 0 };
        self.filled(&format!("{sign}{}{digits}", "0".repeat(zeros)), " ")
    }

    fn whole(&self, whole: &BigInt, radix: u32, verb: char) -> String {
        let digits = cased(whole.abs().to_str_radix(radix), verb);
        let digits = match self.precision {
            Some(0) if digits == "0" => String::new(),
            least => "0".repeat(least.unwrap_or(0).saturating_sub(digits.len())) + &digits,
        };
        self.signed(whole.is_negative(), &digits, verb, self.precision.is_none())
    }

    fn float(&self, float: f64, verb: char) -> String {
        let (size, places) = (float.abs(), self.precision.unwrap_or(6));
        let digits = match verb.to_ascii_lowercase() {
            'f' => format!("{size:.places$}"),
            'e' => with_go_exponent(&format!("{size:.places$e}")),
            _ => shortest(size, self.precision),
        };
        self.signed(float < 0.0, &cased(digits, verb), verb, true)
    }
}

fn cased(digits: String, verb: char) -> String {
    if verb.is_ascii_uppercase() { digits.to_ascii_uppercase() } else { digits }
}

/// `1.5e3` as `1.5e+03`.
fn with_go_exponent(scientific: &str) -> String {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    format!("{mantissa}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

/// `%g`: no needless digit, and an exponent for what is very small or large.
fn shortest(size: f64, digits: Option<usize>) -> String {
    let digits = digits.map(|digits| digits.max(1));
    let rounded = digits.and_then(|digits| format!("{size:.*e}", digits - 1).parse().ok()).unwrap_or(size);
    let scientific = format!("{rounded:e}");
    let exponent: i32 = scientific.split_once('e').and_then(|(_, exponent)| exponent.parse().ok()).unwrap_or(0);
    if exponent < -4 || exponent >= digits.unwrap_or(6) as i32 {
        with_go_exponent(&scientific)
    } else {
        rounded.to_string()
    }
}

/// `%q`, for text whose characters are all printable or common.
fn quoted(text: &str) -> Option<String> {
    let is_escaped_alike = |c: char| matches!(c, '"' | '\'' | '\\' | '\n' | '\r' | '\t') || c.escape_debug().len() == 1;
    text.chars().all(is_escaped_alike).then(|| serde_json::Value::from(text).to_string())
}
