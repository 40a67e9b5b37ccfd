//! The end of the funnel: from the candidates that may be called to the few that a model is shown.

use std::num::NonZeroU32;

use belay_ir::{Action, Name, Purpose, digest, text};
use serde_json::Value as Json;

use super::Step;
use crate::log::Task;
use crate::log::{Event, Withheld};
use crate::look::gap::Focus;
use crate::look::narrow::Narrowed;
use crate::state::State;

/// The rule of the actions that a shortlist left out.
pub(crate) const SHORTLIST: &str = "shortlist";

/// The share of a score that comes from vectors, when there are any.
const BY_VECTOR: f64 = 0.55;
/// Added for closing some of the gap.
const FOR_THE_GAP: f64 = 0.5;

/// What a round offers, the best first, and what the funnel took out.
#[derive(Default)]
pub(super) struct Offer {
    pub(super) offered: Vec<Name>,
    pub(super) withheld: Vec<Withheld>,
    /// Those that recall left out are only counted, since there may be thousands.
    pub(super) unrecalled: usize,
}

impl Offer {
    pub(super) fn of_all(narrowed: &Narrowed) -> Self {
        Self {
            offered: narrowed.candidates.iter().map(|candidate| candidate.action.name.clone()).collect(),
            ..Self::default()
        }
    }
}

impl<'a> Step<'a> {
    pub(super) fn drop_unreliable(&self, focus: &Focus, narrowed: &mut Narrowed<'a>) {
        let Some(least) = self.catalog.agent().funnel.min_success else { return };
        let too_few =
            |action: &Action| self.state.successes(&action.name, least.calls).filter(|count| *count < least.successes);
        let mut actions: Vec<&Action> = narrowed.candidates.iter().map(|candidate| candidate.action).collect();
        for action in keep(&mut actions, focus, |_, action| too_few(action).is_none()) {
            let why = format!("only {} of its last {} calls succeeded", too_few(action).unwrap_or(0), least.calls);
            narrowed.withheld.push(Withheld { action: action.name.clone(), rule: "min_success".into(), why, at: None });
            narrowed.candidates.retain(|candidate| candidate.action.name != action.name);
        }
    }

    /// `None` if a model must be asked something first.
    pub(super) fn funnel(&mut self, focus: &Focus, narrowed: &Narrowed<'a>) -> Option<Offer> {
        if !self.state.transcript.earlier.unsummarized.is_empty() && self.has_model(Purpose::Summarize) {
            self.want(Task::Summarize);
            return None;
        }
        let (settings, mut offer) = (&self.catalog.agent().funnel, Offer::default());
        let mut actions: Vec<&Action> = narrowed.candidates.iter().map(|candidate| candidate.action).collect();
        let widenings = self.state.funnel.needs.len().min(16);
        let most = |count: Option<NonZeroU32>| {
            count.map_or(usize::MAX, |count| (count.get() as usize).saturating_mul(1 << widenings))
        };
        let (recalled, listed) = (
            most(settings.recall),
            if widenings == 0 || settings.recall.is_none() { most(settings.shortlist) } else { usize::MAX },
        );
        if actions.len() > recalled.min(listed) {
            let query = self.state.query(focus);
            let key = key(&query);
            let is_due = self.state.funnel.ranked_for != key
                && self.state.funnel.rests_until.is_none_or(|until| until <= self.state.now);
            if settings.recall.is_some() && !query.is_empty() && is_due && self.has_model(Purpose::Embed) {
                self.want(Task::Embed(query));
                return None;
            }
            self.state.rank_actions(&mut actions, &query, focus);
            offer.unrecalled = keep(&mut actions, focus, |position, _| position < recalled).len();
        }
        if actions.len() > listed {
            let task =
                Task::Shortlist { among: actions.iter().map(|action| action.name.clone()).collect(), most: listed };
            let (is_current, picked) =
                (self.state.funnel.listed_for == self.state.shortlist_key(&task), self.state.funnel.shortlist.clone());
            if self.has_model(Purpose::Shortlist) && !is_current {
                self.want(task);
                return None;
            }
            let picked = Some(picked).filter(|picked| is_current && !picked.is_empty());
            let cut = keep(&mut actions, focus, |position, action| {
                picked.as_ref().map_or(position < listed, |picked| picked.contains(&action.name))
            });
            let left_out = |action: &Action| Withheld {
                action: action.name.clone(),
                rule: SHORTLIST.into(),
                why: "it is not on the shortlist".into(),
                at: None,
            };
            offer.withheld = cut.into_iter().map(left_out).collect();
        }
        Some(Offer { offered: actions.iter().map(|action| action.name.clone()).collect(), ..offer })
    }

    /// The reply is each near action's position with its nearness, in thousandths of the best.
    pub(super) fn receive_ranking(&mut self, query: &[(String, u32)], reply: Result<&str, String>) {
        let near: Vec<(usize, i32)> =
            reply.as_ref().ok().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        let name =
            |(position, score): (usize, i32)| Some((self.catalog.agent().actions.get(position)?.name.clone(), score));
        self.emit(Event::Ranked {
            query: key(query),
            nearest: near.into_iter().filter_map(name).collect(),
            trouble: reply.err(),
        });
    }

    /// With no usable reply, the best by recall are taken.
    pub(super) fn receive_shortlist(&mut self, task: &Task, reply: &Json) {
        let Task::Shortlist { among, most } = task else { return };
        let names = reply["actions"].as_array().into_iter().flatten();
        let actions =
            names.filter_map(|name| among.iter().find(|known| *name == ***known).cloned()).take(*most).collect();
        self.emit(Event::Shortlisted { key: self.state.shortlist_key(task), actions });
    }
}

fn key(about: &(impl serde::Serialize + ?Sized)) -> String {
    digest(serde_json::json!(about).to_string())[..16].into()
}

/// Keeps what is wanted and, for each thing in the gap, at least its first provider. Gives the rest.
fn keep<'a>(
    actions: &mut Vec<&'a Action>,
    focus: &Focus,
    is_wanted: impl Fn(usize, &Action) -> bool,
) -> Vec<&'a Action> {
    let mut stays: Vec<bool> = actions
        .iter()
        .enumerate()
        .map(|(position, action)| is_wanted(position, action) || focus.gap.calls.contains(&action.name))
        .collect();
    let missing: std::collections::BTreeSet<&Name> =
        focus.gap.facts.iter().map(|fact| &fact.name).chain(&focus.gap.more).collect();
    for fact in missing {
        let providers: Vec<usize> =
            (0..actions.len()).filter(|position| actions[*position].provides_fact(fact)).collect();
        if let Some(first) = providers.first().filter(|_| providers.iter().all(|position| !stays[*position])) {
            stays[*first] = true;
        }
    }
    let mut stays = stays.into_iter();
    actions.extract_if(.., |_| stays.next() != Some(true)).collect()
}

impl State {
    /// Of an action's last calls, in this run and in recent ones. `None` until there are that many.
    fn successes(&self, action: &Name, calls: u32) -> Option<u32> {
        let own = self.funnel.outcomes.get(action).into_iter().flatten().copied();
        let earlier = self
            .course
            .experience
            .outcomes
            .get(action)
            .into_iter()
            .flat_map(|marks| marks.chars())
            .map(|mark| mark == '1');
        let last: Vec<bool> = own.chain(earlier).take(calls as usize).collect();
        (last.len() == calls as usize).then(|| last.into_iter().map(u32::from).sum())
    }

    /// What the round is about: what the model asked for, the user's latest words, the step, the goal and the gap.
    fn query(&self, focus: &Focus) -> Vec<(String, u32)> {
        let mut said = self.transcript.user_words().rev().cloned();
        let (latest, earlier) = (said.next(), said.next());
        // "Yes, do that" means whatever came before it.
        let earlier_weight = if latest.as_ref().is_some_and(|text| text.len() < 24) { 100 } else { 25 };
        let steps = self
            .course
            .plan
            .iter()
            .flat_map(|plan| &plan.steps)
            .filter(|step| focus.steps.iter().any(|(name, ..)| *name == step.name));
        let describe = |name: String| {
            format!(
                "{name} {}",
                self.agent().facts.get(name.as_str()).and_then(|fact| fact.description.as_deref()).unwrap_or_default()
            )
        };
        let names: std::collections::BTreeSet<String> =
            focus.gap.facts.iter().map(|fact| fact.name.to_string()).collect();
        let parts = [
            (self.funnel.needs.last().cloned(), 200),
            (latest, 100),
            (earlier, earlier_weight),
            (Some(text::list(steps.map(|step| &step.description), 8)), 100),
            (self.agent().goal.as_ref().map(|goal| self.view().say(&goal.text)), 70),
            (Some(text::list(names.into_iter().map(describe), 8)), 40),
        ];
        parts
            .into_iter()
            .filter_map(|(part, weight)| Some((text::clip(part?.trim(), 1000), weight)))
            .filter(|(part, _)| !part.is_empty())
            .collect()
    }

    pub(crate) fn query_now(&self) -> Vec<(String, u32)> {
        let needs = self.standing().needs;
        self.query(&self.focus(&needs, &self.plan_progress(&needs), Default::default()))
    }

    /// With `recall`, those that provide a fact or are in the plan, and twice its number of the nearest by text.
    pub(crate) fn actions_to_plan_with(&self) -> Vec<&Action> {
        let mut actions: Vec<&Action> = self.agent().actions.iter().collect();
        if let Some(most) = self.agent().funnel.recall.map(|most| most.get() as usize * 2) {
            self.rank_actions(&mut actions, &self.query_now(), &Focus::default());
            let (steps, called) = (self.course.plan.iter().flat_map(|plan| &plan.steps), self.standing().needs.calls);
            let is_needed = |action: &Action| {
                !action.provides.is_empty()
                    || called.contains(&action.name)
                    || steps.clone().any(|step| step.using.contains(&action.name))
            };
            keep(&mut actions, &Focus::default(), |position, action| position < most || is_needed(action));
        }
        actions
    }

    /// A shortlist holds for one turn of the user's, one step and one gap.
    fn shortlist_key(&self, task: &Task) -> String {
        let Task::Shortlist { among, most } = task else { return String::new() };
        key(&(std::collections::BTreeSet::from_iter(among), most, self.turn, self.facts.clock))
    }

    fn rank_actions(&self, actions: &mut [&Action], query: &[(String, u32)], focus: &Focus) {
        let by_text = self.catalog.recall_index().scores(query);
        let nearest =
            Some(&self.funnel.nearest).filter(|nearest| !nearest.is_empty() && self.funnel.ranked_for == key(query));
        let score = |action: &Action| {
            let by_text = self.catalog.position(&action.name).map_or(0.0, |position| by_text[position]);
            let by_vector =
                nearest.map(|nearest| nearest.get(&action.name).map_or(0.0, |score| f64::from(*score) / 1000.0));
            let for_the_gap = if focus.gap.closed_by(action, self) > 0 { FOR_THE_GAP } else { 0.0 };
            by_vector.map_or(by_text, |by_vector| BY_VECTOR * by_vector + (1.0 - BY_VECTOR) * by_text) + for_the_gap
        };
        actions.sort_by_cached_key(|action| std::cmp::Reverse((score(action) * 1e9) as i64));
    }
}
