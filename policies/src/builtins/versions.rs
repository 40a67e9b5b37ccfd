//! Semantic versions. OPA also takes a leading `v`, and leading zeros.

use std::cmp::Ordering;

use super::{Operands, Outcome};
use crate::value::text;

struct Version<'a> {
    numbers: [i64; 3],
    prerelease: &'a str,
}

/// A number sorts before a word.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identifier<'a> {
    Number(i64),
    Word(&'a str),
}

fn parse(text: &str) -> Option<Version<'_>> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let (text, metadata) = text.split_once('+').unwrap_or((text, ""));
    let (numbers, prerelease) = text.split_once('-').unwrap_or((text, ""));
    let is_identifier = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    if [prerelease, metadata].iter().any(|parts| !parts.is_empty() && !parts.split('.').all(is_identifier)) {
        return None;
    }
    let numbers: Option<Vec<i64>> = numbers.split('.').map(|number| number.parse().ok()).collect();
    Some(Version { numbers: numbers?.try_into().ok()?, prerelease })
}

impl Version<'_> {
    fn identifiers(&self) -> impl Iterator<Item = Identifier<'_>> {
        self.prerelease.split('.').map(|part| part.parse().map_or(Identifier::Word(part), Identifier::Number))
    }

    /// A release comes after its prereleases.
    fn compare(&self, other: &Self) -> Ordering {
        let order = (self.numbers, self.prerelease.is_empty()).cmp(&(other.numbers, other.prerelease.is_empty()));
        order.then_with(|| self.identifiers().cmp(other.identifiers()))
    }
}

pub(super) fn is_valid(operands: &Operands) -> Outcome {
    Ok(text(operands.get(0)).and_then(parse).is_some().into())
}

pub(super) fn compare(operands: &Operands) -> Outcome {
    let version = |position| {
        parse(operands.text(position)?).ok_or_else(|| operands.refuse("the text is not a version such as 1.2.3"))
    };
    Ok((version(0)?.compare(&version(1)?) as i64).into())
}
