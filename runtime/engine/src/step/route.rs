//! Which model profile is asked, and when again after a failure.

use belay_ir::Name;
use belay_ir::time::Time;

use super::Step;
use crate::log::Task;
use crate::model::ModelError;
use crate::state::Consult;

const RETRIES: u32 = 3;

impl Step<'_> {
    /// The profiles that could answer, the first choice first.
    fn chain(&self, consult: &Consult) -> Vec<Name> {
        let (profiles, own) = (self.context.profiles, self.catalog.agent().profile(consult.task.purpose()));
        let has_failed = consult.complaint.is_some()
            || match consult.task {
                // This round counts as one.
                Task::Decide => self.state.round.idle > 1,
                Task::Plan => self.state.course.rejections > 0,
                _ => false,
            };
        let larger = profiles.get(own).and_then(|route| route.escalate.as_deref()).filter(|_| has_failed);
        let fallbacks = std::iter::successors(Some(own), |name| profiles.get(*name)?.fallback.as_deref());
        let mut chain: Vec<Name> = Vec::new();
        for name in larger.into_iter().chain(fallbacks.take(profiles.len())).filter(|name| profiles.contains_key(*name))
        {
            chain.extend(Some(name.into()).filter(|name| !chain.contains(name)));
        }
        chain
    }

    /// Those that may yet answer, with the one that has failed least first.
    pub(super) fn profiles_to_ask(&self, consult: &Consult) -> Vec<Name> {
        let mut chain = self.chain(consult);
        chain.retain(|name| consult.failures_of(name) != u32::MAX);
        chain.sort_by_key(|name| consult.failures_of(name));
        chain
    }

    /// `None` if nothing is left to try.
    pub(super) fn next_attempt(&self, consult: &Consult, error: &ModelError) -> Option<Time> {
        let (failures, others) =
            (consult.failures_after(error), self.chain(consult).into_iter().filter(|name| *name != consult.profile));
        let fewest = others.map(|name| consult.failures_of(&name)).min().unwrap_or(u32::MAX);
        if consult.can_shrink_for(error) || (fewest == 0 && consult.failures_of(&consult.profile) == 0) {
            return Some(self.state.now);
        }
        // A profile that the gate refuses never fails, so it must not keep this one being asked.
        let count = if failures == u32::MAX { fewest } else { failures };
        let may_retry = count <= RETRIES && !matches!(consult.task, Task::Embed(_));
        self.retry_time(&format!("model {}", consult.id), count, error.retry_after).filter(|_| may_retry)
    }
}
