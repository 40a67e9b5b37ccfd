//! The values that the solver gave to terms.

use std::collections::HashMap;

use belay_ir::{Decimal, Value};

use super::Term;

/// A fraction that does not end is cut here. Whatever is built from it is replayed before it is believed.
const PLACES: u32 = 12;

#[derive(Default)]
pub(crate) struct Model(HashMap<Term, Value>);

enum Expression {
    Word(String),
    Text(String),
    List(Vec<Expression>),
}

impl Model {
    /// From the reply to `get-value`. A value that cannot be read, such as a root of a polynomial, is left out.
    pub(super) fn read(wanted: &[Term], reply: &str) -> Self {
        let Some(Expression::List(pairs)) = parse(reply) else { return Self::default() };
        let of_pair = |pair: &Expression| if let Expression::List(pair) = pair { value(pair.get(1)?) } else { None };
        Self(wanted.iter().zip(&pairs).filter_map(|(term, pair)| Some((*term, of_pair(pair)?))).collect())
    }

    pub(crate) fn get(&self, term: Term) -> Option<Value> {
        self.0.get(&term).cloned()
    }

    pub(crate) fn holds(&self, term: Term) -> bool {
        self.get(term) == Some(Value::Bool(true))
    }
}

fn parse(reply: &str) -> Option<Expression> {
    let mut open: Vec<Vec<Expression>> = vec![Vec::new()];
    let mut chars = reply.chars().peekable();
    while let Some(c) = chars.next() {
        let next = match c {
            _ if c.is_whitespace() => continue,
            '(' if open.len() > 64 => return None,
            '(' => {
                open.push(Vec::new());
                continue;
            }
            ')' => Expression::List(open.pop()?),
            '"' => {
                let mut text = String::new();
                // Two quotes stand for one.
                while let Some(c) = chars.next().filter(|c| *c != '"' || chars.next_if_eq(&'"').is_some()) {
                    text.push(c);
                }
                Expression::Text(unescaped(&text))
            }
            _ => {
                let rest = std::iter::from_fn(|| chars.next_if(|c| !c.is_whitespace() && !"()".contains(*c)));
                Expression::Word([c].into_iter().chain(rest).collect())
            }
        };
        open.last_mut()?.push(next);
    }
    open.pop()?.pop()
}

fn unescaped(text: &str) -> String {
    let mut pieces = text.split("\\u{");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (digits, rest) = piece.split_once('}').unwrap_or(("", piece));
        plain.push(u32::from_str_radix(digits, 16).ok().and_then(char::from_u32).unwrap_or('\u{fffd}'));
        plain += rest;
    }
    plain
}

fn value(written: &Expression) -> Option<Value> {
    match written {
        Expression::Text(text) => Some(text.as_str().into()),
        Expression::Word(word) if let Ok(holds) = word.parse() => Some(Value::Bool(holds)),
        _ => Some(Value::Number(number(written)?.round_dp(PLACES).normalize())),
    }
}

fn number(written: &Expression) -> Option<Decimal> {
    match written {
        Expression::Word(digits) => digits.trim_end_matches(".0").parse().ok(),
        Expression::List(parts) => match parts.as_slice() {
            [Expression::Word(minus), inner] if minus == "-" => Some(-number(inner)?),
            [Expression::Word(over), above, below] if over == "/" => number(above)?.checked_div(number(below)?),
            _ => None,
        },
        Expression::Text(_) => None,
    }
}
