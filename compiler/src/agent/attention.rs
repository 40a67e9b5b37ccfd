//! Lowers `min_success`, `recall`, `shortlist` and `memory`.

use std::num::NonZeroU32;

use belay_dsl::ast;
use belay_ir::{Agent, Decimal, MinSuccess, Purpose};

use crate::diagnostic::Code;
use crate::report::At;

/// Each call's outcome is read at the start of a run.
const MOST_CALLS: u32 = 1000;

pub(super) fn lower(at: At, syntax: &ast::Agent, agent: &mut Agent) {
    let count = |literal| NonZeroU32::new(at.count(literal, 1)?);
    let least = at.single("min_success", &syntax.min_success, |(share, _)| share.span);
    agent.funnel.min_success = least.and_then(|(share, calls)| min_success(at, share, calls));
    agent.funnel.recall = at.single("recall", &syntax.recall, |most| most.span).and_then(count);
    if let Some((most, profile)) = at.single("shortlist", &syntax.shortlist, |(most, _)| most.span) {
        agent.funnel.shortlist = count(most);
        if agent.funnel.shortlist.zip(agent.funnel.recall).is_some_and(|(listed, recalled)| listed >= recalled) {
            at.mismatch(
                most.span,
                "this shortlist is no shorter than what `recall` leaves",
                "shorten it, or remove it",
            );
        }
        if let Some(profile) = profile
            && agent.models.insert(Purpose::Shortlist, profile.text.as_str().into()).is_some()
        {
            at.error(Code::DuplicateName, profile.span, "the shortlist's model is named twice", "keep only one");
        }
    }
    agent.memory.window = at.single("window", &syntax.window, |rounds| rounds.span).and_then(count);
    at.distinct("remembered fact", syntax.remember.iter().map(|(fact, _)| fact));
    for (fact, lifetime) in &syntax.remember {
        match agent.facts.get_key_value(&*fact.text) {
            Some((name, _)) => {
                agent.memory.remember.extend(at.positive_duration(lifetime).map(|span| (name.clone(), span)))
            }
            None if agent.input(&fact.text).is_some() => {
                let message = format!("`{}` is an input, which each run is given anew", fact.text);
                at.mismatch(fact.span, message, "make it a `correctable` fact, or one that comes `via user`");
            }
            None => at.unknown("fact", fact, agent.facts.keys().map(|name| &**name), "declare it with `fact`"),
        }
    }
}

fn min_success(at: At, share: &ast::Literal, calls: &ast::Literal) -> Option<MinSuccess> {
    let (part, count) = (at.number(share)?, at.count::<u32>(calls, 1)?);
    if part.is_zero() || part > Decimal::ONE {
        at.mismatch(share.span, "a share must be above 0% and at most 100%", "write one like `50%`");
    } else if count > MOST_CALLS {
        at.error(Code::LimitExceeded, calls.span, format!("this is over the limit of {MOST_CALLS} calls"), "lower it");
    }
    Some(MinSuccess { successes: part.checked_mul(count.into())?.ceil().try_into().ok()?, calls: count })
}
