//! Strings and numbers, with the patterns, choices and bounds that their schemas give.

use belay_ir::{Decimal, Pattern, text, written};
use serde_json::Value as Json;

use super::declaration::Written;

pub(super) fn one_of(choices: &[Json]) -> Written {
    let mut names: Vec<String> = Vec::new();
    for name in choices.iter().filter_map(Json::as_str).map(written::string) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    Written::plain(names.join(" | "))
}

pub(super) fn string(schema: &Json) -> Written {
    let Some(pattern) = schema["pattern"].as_str().filter(|pattern| !pattern.is_empty()) else {
        return Written::plain("string");
    };
    let escaped = pattern.replace("\\/", "/").replace('/', "\\/");
    let refined = format!("string(/{escaped}/)");
    let (_, syntax_errors) = belay_dsl::parse(&format!("belay 1\ntype T = {refined}"));
    if syntax_errors.is_empty() && Pattern::try_from(escaped).is_ok() && text::printable(pattern) == pattern {
        return Written::plain(refined);
    }
    Written::plain("string").noting(format!("It must match {pattern}, which is not checked here."))
}

#[derive(Clone, Copy)]
struct Bound {
    at: Decimal,
    is_exclusive: bool,
}

fn bound(schema: &Json, inclusive: &str, exclusive: &str) -> Option<Bound> {
    let read = |key: &str| Some(schema[key].as_number()?.to_string().parse::<Decimal>().ok()?.normalize());
    match read(exclusive) {
        Some(at) => Some(Bound { at, is_exclusive: true }),
        // Older drafts mark a bound as exclusive with a flag.
        None => Some(Bound { at: read(inclusive)?, is_exclusive: schema[exclusive] == true }),
    }
}

pub(super) fn integer(schema: &Json) -> Written {
    let low = bound(schema, "minimum", "exclusiveMinimum")
        .map(|low| if low.is_exclusive { low.at.floor().saturating_add(Decimal::ONE) } else { low.at.ceil() });
    let high = bound(schema, "maximum", "exclusiveMaximum")
        .map(|high| if high.is_exclusive { high.at.ceil().saturating_sub(Decimal::ONE) } else { high.at.floor() });
    ranged("int", low, high.map(|at| Bound { at, is_exclusive: false }))
}

pub(super) fn number(schema: &Json) -> Written {
    let low = bound(schema, "minimum", "exclusiveMinimum");
    let ty = ranged("number", low.map(|low| low.at), bound(schema, "maximum", "exclusiveMaximum"));
    match low {
        Some(Bound { at, is_exclusive: true }) => ty.noting(format!("It must be above {at}, not equal to it.")),
        _ => ty,
    }
}

/// A range that holds nothing would not compile, so it is left off.
fn ranged(kind: &str, low: Option<Decimal>, high: Option<Bound>) -> Written {
    let from = low.map(|low| low.to_string()).unwrap_or_default();
    Written::plain(match (low, high) {
        (None, None) => kind.into(),
        (Some(low), Some(high)) if low > high.at || (low == high.at && high.is_exclusive) => kind.into(),
        (_, Some(Bound { at, is_exclusive: true })) => format!("{kind}({from}..{at})"),
        (_, Some(Bound { at, is_exclusive: false })) => format!("{kind}({from}..={at})"),
        (Some(_), None) => format!("{kind}({from}..)"),
    })
}
