//! `regex.globs_match`: whether two simple patterns have a text in common.
//!
//! OPA's search misses some, such as `a` for `ab*` and `a`. This one goes the same way, so that it gives the same answer.

use std::ops::RangeInclusive;

use regorus::Value;

use super::{Operands, Outcome};
use crate::error::Failure;

/// The search is by recursion, and tests every pair of ranges.
const MAX_PATTERN_BYTES: usize = 256;

#[derive(PartialEq)]
struct Token {
    /// `None` is any character.
    ranges: Option<Vec<RangeInclusive<char>>>,
    repeat: Option<char>,
}

impl Token {
    fn meets(&self, other: &Self) -> bool {
        let (Some(own), Some(others)) = (&self.ranges, &other.ranges) else { return true };
        own.iter().any(|one| others.iter().any(|other| one.start() <= other.end() && other.start() <= one.end()))
    }

    fn is_single(&self) -> bool {
        self.repeat.is_none()
    }
}

fn parse(pattern: &str) -> Option<Vec<Token>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut rest = pattern.chars().peekable();
    while let Some(character) = rest.next() {
        let ranges = match character {
            '.' => None,
            ']' | '*' | '+' => return None,
            '[' => {
                let mut ranges = Vec::new();
                while rest.next_if_eq(&']').is_none() {
                    let low = rest.next().filter(|low| *low != '-')?;
                    let low = if low == '\\' { rest.next()? } else { low };
                    let high =
                        if rest.next_if_eq(&'-').is_some() { rest.next().filter(|high| *high >= low)? } else { low };
                    ranges.push(low..=high);
                }
                Some(ranges)
            }
            '\\' => Some(vec![rest.next().map(|escaped| escaped..=escaped)?]),
            _ => Some(vec![character..=character]),
        };
        let token = Token { ranges, repeat: rest.next_if(|next| matches!(next, '*' | '+')) };
        match tokens.last_mut() {
            Some(last) if last.ranges == token.ranges && !last.is_single() && !token.is_single() => {
                last.repeat = last.repeat.max(token.repeat);
            }
            _ => tokens.push(token),
        }
    }
    Some(tokens)
}

pub(super) fn globs_match(operands: &Operands) -> Outcome {
    let tokens = |position| {
        let pattern = Some(operands.text(position)?).filter(|pattern| pattern.len() <= MAX_PATTERN_BYTES);
        pattern.and_then(parse).ok_or_else(|| operands.refuse("the pattern is malformed, or longer than 256 bytes"))
    };
    let (one, other) = (tokens(0)?, tokens(1)?);
    let are_single = |(one, other): &(&Token, &Token)| one.is_single() && other.is_single();
    let start = one.iter().zip(&other).take_while(are_single).count();
    if one.iter().zip(&other).take(start).any(|(one, other)| !one.meets(other)) {
        return Ok(Value::Bool(false));
    }
    // One pair of the common start stays, and one of the common end.
    let (one, other) = (&one[start.saturating_sub(1)..], &other[start.saturating_sub(1)..]);
    let ends: Vec<_> = one.iter().rev().zip(other.iter().rev()).take_while(are_single).collect();
    let cut = ends.len().saturating_sub(1);
    let ends_meet = ends.iter().all(|(one, other)| one.meets(other));
    Ok((ends_meet && overlap(operands, &one[..one.len() - cut], &other[..other.len() - cut])?).into())
}

fn overlap(operands: &Operands, one: &[Token], other: &[Token]) -> Result<bool, Failure> {
    operands.budget.spend(1 + other.len() / 8)?;
    let (repeated, mut rest) = match (one.first(), other.first()) {
        (None, None) => return Ok(true),
        (None, _) | (_, None) => return Ok(false),
        (Some(first), _) if !first.is_single() => (one, other),
        (_, Some(first)) if !first.is_single() => (other, one),
        (Some(first), Some(second)) => return Ok(first.meets(second) && overlap(operands, &one[1..], &other[1..])?),
    };
    if repeated[0].repeat == Some('+') {
        if !repeated[0].meets(&rest[0]) {
            return Ok(false);
        }
        if !rest[0].is_single() && overlap(operands, &repeated[1..], rest)? {
            return Ok(true);
        }
        rest = &rest[1..];
    }
    for (position, token) in rest.iter().enumerate() {
        if repeated.get(1).is_some_and(|next| next.meets(token))
            && overlap(operands, &repeated[1..], &rest[position..])?
        {
            return Ok(true);
        }
        if !repeated[0].meets(token) {
            return Ok(false);
        }
    }
    Ok(repeated.len() == 1)
}
