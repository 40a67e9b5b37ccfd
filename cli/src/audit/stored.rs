//! Auditing the runs of a store. Each is told to the tally as a conversation whose messages are its events.

use belay_engine::{Judged, Rejudged, rejudge};
use belay_runtime::Agent;
use belay_runtime::internal::{Filter, Stored};

use super::messages::{Call, Conversation};
use super::tally::Tally;
use crate::args::Shared;
use crate::{Failure, Outcome, load, terminal};

pub(super) fn audit(agent: &Agent, other: Option<&Agent>, tally: &mut Tally, shared: &Shared) -> Outcome<()> {
    let (store, name) = (load::existing_store(shared)?, agent.parts().0.agent().name.to_string());
    for head in store.each(Filter { agent: Some(name.clone()), ..Filter::default() }) {
        let stored = store.load(&head?.id)?;
        let (own, theirs) = (judge(&stored, agent)?, other.map(|other| judge(&stored, other)).transpose()?);
        let call = |each: &Rejudged| Call {
            message: each.event,
            position: 0,
            action: each.about.clone(),
            arguments: Ok(Default::default()),
            result: None,
            id: None,
        };
        let conversation = Conversation { id: stored.id, calls: own.iter().map(call).collect() };
        let judged = |all: Vec<Rejudged>| {
            Vec::from_iter(all.into_iter().map(|each| Judged { verdict: each.verdict, unusable_result: None }))
        };
        terminal::out(&tally.add(&conversation, &judged(own), theirs.map(judged).as_deref())?)?;
    }
    (tally.conversations > 0)
        .then_some(())
        .ok_or_else(|| Failure(format!("the store {} has no run of `{name}`", store.name())))
}

fn judge(run: &Stored, agent: &Agent) -> Outcome<Vec<Rejudged>> {
    let policies = agent.parts().1.ok_or_else(|| Failure("the agent's policies were not loaded".into()))?;
    rejudge(run.catalog.clone(), &run.records, policies)
        .map_err(|problem| Failure(format!("the log of {} is damaged: {problem}", run.id)))
}
