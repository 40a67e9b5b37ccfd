//! The end of the funnel: from the candidates that may be called to the few that a model is shown.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use belay_ir::{Action, Name, Purpose};

use crate::admission::offer::Narrowed;
use crate::journal::{Flow, Journal};
use crate::log::{Event, Task, Withheld};
use crate::machine::route::most_tools;
use crate::query::findings::open_inquiry;
use crate::query::focus::Focus;
use crate::query::relevance::{self, keep};
use crate::replies::Shortlist;
use crate::state::State;

/// `give_up`, `_more_tools`, `_search` and `_read`.
const OWN_TOOLS: usize = 4;

/// What a round offers, the best first, and what the funnel took out.
#[derive(Default)]
pub(super) struct Offer {
    pub(super) offered: Vec<Name>,
    pub(super) withheld: Vec<Withheld>,
    /// Those that recall left out are only counted, since there may be thousands.
    pub(super) unrecalled: usize,
}

/// The actions that may be called and have lately worked often enough.
pub(super) fn candidates<'a>(journal: &mut Journal<'a>, focus: &Focus) -> Narrowed<'a> {
    let mut narrowed = Narrowed::of(journal, focus);
    let Some(least) = journal.agent().funnel.min_success else { return narrowed };
    let too_few = |action: &Action| {
        successes(journal.state(), &action.name, least.calls).filter(|count| *count < least.successes)
    };
    let mut actions: Vec<&Action> = narrowed.candidates.iter().map(|candidate| candidate.action).collect();
    for action in keep(&mut actions, &focus.gap, |_, action| too_few(action).is_none()) {
        let why = format!("only {} of its last {} calls succeeded", too_few(action).unwrap_or(0), least.calls);
        narrowed.withheld.push(Withheld::new(&action.name, "min_success", why));
        narrowed.candidates.retain(|candidate| candidate.action.name != action.name);
    }
    narrowed
}

/// Of an action's last calls, in this run and in recent ones. `None` until there are that many.
fn successes(state: &State, action: &Name, calls: u32) -> Option<u32> {
    let own = state.funnel.outcomes.get(action).into_iter().flatten().copied();
    let marks = state.plan.experience.outcomes.get(action).map_or("", String::as_str);
    let last: Vec<bool> = own.chain(marks.chars().map(|mark| mark == '1')).take(calls as usize).collect();
    (last.len() == calls as usize).then(|| last.into_iter().map(u32::from).sum())
}

impl Offer {
    pub(super) fn of_all(narrowed: &Narrowed) -> Self {
        Self {
            offered: narrowed.candidates.iter().map(|candidate| candidate.action.name.clone()).collect(),
            ..Self::default()
        }
    }

    /// The error means that a model is asked something first.
    pub(super) fn for_a_model(journal: &mut Journal, focus: &Focus, narrowed: &Narrowed) -> Result<Self, Flow> {
        let (state, settings) = (journal.state(), &journal.agent().funnel);
        if !state.transcript.earlier.unsummarized.is_empty() && journal.has_model(Purpose::Summarize) {
            return Err(journal.want(Task::Summarize));
        }
        // Each time that the model asks for more, twice as many are shown.
        let widenings = state.funnel.needs.len().min(16);
        let most = |count: Option<NonZeroU32>| {
            count.map_or(usize::MAX, |count| (count.get() as usize).saturating_mul(1 << widenings))
        };
        let room = most_tools(journal).map_or(usize::MAX, |most| most.saturating_sub(OWN_TOOLS).max(1));
        let recalled = most(settings.recall).min(room);
        let listed = if widenings == 0 || settings.recall.is_none() { most(settings.shortlist) } else { usize::MAX };

        let mut actions: Vec<&Action> = narrowed.candidates.iter().map(|candidate| candidate.action).collect();
        let mut offer = Self::default();
        if actions.len() > recalled.min(listed) || open_inquiry(state).is_some() {
            let topic = relevance::topic(state, focus);
            if settings.recall.is_some() && wants_vectors(journal, &topic) {
                return Err(journal.want(Task::Embed(topic)));
            }
            relevance::rank(state, &mut actions, &topic, &focus.gap);
            keep(&mut actions, &focus.gap, |position, _| position < recalled);
            // What was kept for the gap comes last, so room is made before it.
            let excess = actions.len().saturating_sub(room);
            let cut_from = recalled.saturating_sub(excess).min(actions.len() - excess);
            actions.drain(cut_from..cut_from + excess);
            offer.unrecalled = narrowed.candidates.len() - actions.len();
        }
        if actions.len() > listed {
            offer.withheld = shorten(journal, focus, &mut actions, listed)?;
        }
        Ok(Self { offered: actions.iter().map(|action| action.name.clone()).collect(), ..offer })
    }
}

fn wants_vectors(journal: &Journal, topic: &[(String, u32)]) -> bool {
    let state = journal.state();
    let is_resting = state.funnel.rests_until.is_some_and(|until| until > state.now);
    !topic.is_empty()
        && !is_resting
        && journal.has_model(Purpose::Embed)
        && state.funnel.ranked_for != relevance::key(topic)
}

/// Cuts the actions to the shortlist or, without one, to the first few. Gives the rest.
fn shorten(
    journal: &mut Journal,
    focus: &Focus,
    actions: &mut Vec<&Action>,
    most: usize,
) -> Result<Vec<Withheld>, Flow> {
    let state = journal.state();
    let among: Vec<Name> = actions.iter().map(|action| action.name.clone()).collect();
    let is_current = state.funnel.listed_for == shortlist_key(state, &among, most);
    if !is_current && journal.has_model(Purpose::Shortlist) {
        return Err(journal.want(Task::Shortlist { among, most }));
    }
    let picked = &state.funnel.shortlist;
    let is_listed = |position: usize, action: &Action| match is_current && !picked.is_empty() {
        true => picked.contains(&action.name),
        false => position < most,
    };
    let left_out = keep(actions, &focus.gap, is_listed);
    Ok(left_out
        .iter()
        .map(|action| Withheld::new(&action.name, Withheld::SHORTLIST, "it is not on the shortlist"))
        .collect())
}

/// A shortlist holds for one turn of the user's, one step and one gap.
fn shortlist_key(state: &State, among: &[Name], most: usize) -> String {
    relevance::key(&(BTreeSet::from_iter(among), most, state.person.turn, state.facts.clock))
}

/// The reply is each near action's position with its nearness, in thousandths of the best.
pub(super) fn ranked(journal: &mut Journal, topic: &[(String, u32)], reply: &str, error: Option<String>) {
    let near: Vec<(usize, i32)> = serde_json::from_str(reply).unwrap_or_default();
    let actions = &journal.agent().actions;
    let nearest = near.into_iter().filter_map(|(position, score)| Some((actions.get(position)?.name.clone(), score)));
    journal.emit(Event::Ranked { query: relevance::key(topic), nearest: nearest.collect(), trouble: error });
}

/// With no usable name, the best by recall are taken.
pub(super) fn shortlisted(journal: &mut Journal, among: &[Name], most: usize, reply: &Shortlist) {
    let actions = reply.actions.names().into_iter().filter(|name| among.contains(name)).take(most).collect();
    journal.emit(Event::Shortlisted { key: shortlist_key(journal.state(), among, most), actions });
}
