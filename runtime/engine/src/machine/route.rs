//! Which model profile is asked, and when again after a failure.

use belay_ir::time::Time;
use belay_ir::{Name, Purpose};

use crate::journal::Journal;
use crate::log::Task;
use crate::model::ModelError;
use crate::state::round::Consult;

const RETRIES: u32 = 3;

/// The profiles that could answer for a purpose, the first choice first.
fn chain(journal: &Journal, purpose: Purpose, escalates: bool) -> Vec<Name> {
    let (profiles, own) = (journal.context.profiles, journal.agent().profile(purpose));
    let larger = profiles.get(own).and_then(|route| route.escalate.as_deref()).filter(|_| escalates);
    let fallbacks = std::iter::successors(Some(own), |name| profiles.get(*name)?.fallback.as_deref());
    let mut chain: Vec<Name> = Vec::new();
    for name in larger.into_iter().chain(fallbacks.take(profiles.len())) {
        if profiles.contains_key(name) && !chain.iter().any(|known| &**known == name) {
            chain.push(name.into());
        }
    }
    chain
}

fn chain_for(journal: &Journal, consult: &Consult) -> Vec<Name> {
    let has_failed = match consult.task {
        _ if consult.complaint.is_some() => true,
        // This round counts as one.
        Task::Decide => journal.state().round.idle > 1,
        Task::Plan => journal.state().plan.rejections > 0,
        Task::Outline => journal.state().inquiry.as_ref().is_some_and(|inquiry| !inquiry.issues.is_empty()),
        Task::Review => journal.state().inquiry.as_ref().is_some_and(|inquiry| inquiry.is_rereading),
        _ => false,
    };
    chain(journal, consult.task.purpose(), has_failed)
}

/// Those that may yet answer, with the one that has failed least first.
pub(super) fn profiles_to_ask(journal: &Journal, consult: &Consult) -> Vec<Name> {
    let mut chain = chain_for(journal, consult);
    chain.retain(|name| consult.failures_of(name) != Consult::RULED_OUT);
    chain.sort_by_key(|name| consult.failures_of(name));
    chain
}

/// The most tools that every profile which may be asked to decide will take.
pub(super) fn most_tools(journal: &Journal) -> Option<usize> {
    let chain = chain(journal, Purpose::Decide, true);
    chain.iter().filter_map(|name| journal.context.profiles.get(&**name)?.max_tools).min()
}

/// `None` if nothing is left to try.
pub(super) fn next_attempt(journal: &Journal, consult: &Consult, error: &ModelError) -> Option<Time> {
    let others = chain_for(journal, consult).into_iter().filter(|name| *name != consult.profile);
    let fewest = others.map(|name| consult.failures_of(&name)).min().unwrap_or(Consult::RULED_OUT);
    let has_untried_fallback = fewest == 0 && consult.failures_of(&consult.profile) == 0;
    if consult.can_shrink_for(error) || has_untried_fallback {
        return Some(journal.state().now);
    }
    // A profile that the gate refuses never fails, so it must not keep this one being asked.
    let count = match consult.failures_after(error) {
        Consult::RULED_OUT => fewest,
        failures => failures,
    };
    if count > RETRIES || matches!(consult.task, Task::Embed(_)) {
        return None;
    }
    journal.retry_time(&format!("model {}", consult.id), count, error.retry_after)
}
