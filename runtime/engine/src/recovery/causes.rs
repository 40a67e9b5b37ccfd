//! Walks back from a failure, through what each value rests on, to the causes that could be changed.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use belay_ir::{Action, Expr, FactRef, Map, Name, Via};

use crate::admission::filters;
use crate::log::{Alarm, CallError, CallId, Cause, CauseKind, Remedy};
use crate::query::attempts::Attempts;
use crate::query::checkpoints::is_before;
use crate::query::choices::{Choices, is_untried, keys_on_offer};
use crate::query::examine::{Examined, Foreseen, chosen, filled};
use crate::recovery::undo::has_undo;
use crate::state::State;
use crate::state::calls::{Call, Phase};
use crate::state::facts::Entry;
use crate::state::paths::{Failure, Lasts};
use crate::state::view::View;

/// How often arguments that cannot be listed are taken back, before the choice counts as used up.
const MAX_FREE_CHOICES: usize = 3;

pub(super) struct Suspect {
    pub(super) cause: Cause,
    /// The checkpoints passed since it happened.
    zone: usize,
    tier: Tier,
    distance: usize,
    /// There is no end to its alternatives.
    endless: bool,
}

/// The likeliest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    /// A value that the failure names.
    Named,
    Decision,
    Guess,
    Reading,
}

#[derive(Default)]
pub(super) struct Trail {
    /// The likeliest first.
    pub(super) suspects: Vec<Suspect>,
    /// How many of the first are equally likely.
    pub(super) tied: usize,
    /// Every fact that the failure rests on.
    pub(super) upstream: BTreeSet<FactRef>,
    /// Choices with no alternative left. The failure does not hang on which of them stands.
    pub(super) exhausted: Vec<CallId>,
}

/// A fact on the trail, with the call that gave it.
struct Link<'a> {
    fact: &'a FactRef,
    entry: &'a Entry,
    id: CallId,
    action: &'a Action,
    /// Only a call that gives the same key would take its place.
    keeps_key: bool,
}

/// An action whose answer could be different if it were asked again.
pub(super) fn reads_the_world(action: &Action) -> bool {
    action.is_read() && !matches!(action.via, Via::Eval(_) | Via::Model | Via::User(_))
}

impl Trail {
    /// `has_model`: free arguments can be chosen again.
    pub(super) fn back_from(state: &State, alarm: &Alarm, has_model: bool) -> Self {
        let mut trail = Self { suspects: uncollected(state, alarm), ..Self::default() };
        let mut queue: VecDeque<(FactRef, usize)> = alarm.facts.iter().map(|fact| (fact.clone(), 0)).collect();
        let mut visited = BTreeSet::new();
        while let Some((asked, distance)) = queue.pop_front() {
            if !trail.upstream.insert(asked.clone()) {
                continue;
            }
            for (fact, entry) in state.facts.within(&asked) {
                let source = entry.source.call();
                // What a write without an `undo` gave stays, whatever is changed behind it.
                if !entry.written || source.is_some_and(|id| has_undo(state, id)) {
                    queue.extend(entry.basis.facts().map(|ground| (ground.clone(), distance + 1)));
                }
                let source = source.filter(|id| entry.is_usable() && state.calls[*id].phase == Phase::Done);
                let Some((id, action)) =
                    source.filter(|id| visited.insert(*id)).and_then(|id| Some((id, state.action_of(id)?)))
                else {
                    continue;
                };
                // Another key would stand beside this entry, not in its place. So choosing one helps only
                // if the entry's being there is what failed.
                let is_blamed = |key: &Name| alarm.call.is_none() || has_word(&alarm.message, key);
                let keeps_key = fact.key.as_ref().is_some_and(|key| asked.key.is_some() || !is_blamed(key));
                let further = trail.consider(state, &Link { fact, entry, id, action, keeps_key }, distance, has_model);
                queue.extend(further.into_iter().map(|ground| (ground, distance + 1)));
            }
        }
        trail.rank(state, alarm);
        trail
    }

    /// Notes what could be done otherwise at one link. If nothing can, gives what its other values failed for, which
    /// is then part of this failure.
    fn consider(&mut self, state: &State, link: &Link, distance: usize, has_model: bool) -> Vec<FactRef> {
        let found = alternative(state, link, has_model);
        if let Some((kind, endless)) = found {
            let step = state.calls[link.id].proposal.step.clone();
            self.suspects.push(Suspect {
                cause: Cause {
                    kind,
                    fact: link.fact.clone(),
                    action: link.action.name.clone(),
                    call: Some(link.id),
                    step,
                },
                zone: state.plan.passed.keys().filter(|name| is_before(state, link.id, name)).count(),
                tier: if kind == CauseKind::Reading { Tier::Reading } else { Tier::Decision },
                distance,
                endless,
            });
        }
        let providers = state.catalog.providers(&link.fact.name);
        let failures: Vec<&Failure> = providers.flat_map(|other| Attempts::of(state, &other.name).failures()).collect();
        let was_a_choice = !link.action.is_closed() || failures.iter().any(|failure| failure.lasts == Lasts::Retracted);
        if !was_a_choice || matches!(found, Some((CauseKind::Choice | CauseKind::Source, _))) {
            return Vec::new();
        }
        self.exhausted.push(link.id);
        failures.into_iter().flat_map(Failure::facts).cloned().collect()
    }

    /// Each further failure of the same check reaches one checkpoint further back.
    fn rank(&mut self, state: &State, alarm: &Alarm) {
        let earlier = state.recovery.corrections.iter().filter(|made| made.alarm.title() == alarm.title());
        let reach = earlier.filter(|made| matches!(made.remedy, Remedy::Rollback(_))).count();
        let furthest = self.suspects.iter().map(|suspect| suspect.zone).max().unwrap_or(0);
        // Once one decision is used up, a second look at each reading costs less than trying decisions in combination.
        let reads_first = !self.exhausted.is_empty();
        let unlikelihood = |suspect: &Suspect| {
            let tier = if suspect.tier == Tier::Reading && reads_first { Tier::Named } else { suspect.tier };
            let has_had_its_turn = suspect.endless && suspect.zone < reach.min(furthest);
            (suspect.zone.saturating_sub(reach), has_had_its_turn, tier, suspect.distance)
        };
        self.suspects.sort_by_key(|suspect| (unlikelihood(suspect), Reverse(suspect.cause.call)));
        let best = self.suspects.first().map(unlikelihood);
        self.tied = self.suspects.iter().take_while(|suspect| Some(unlikelihood(suspect)) == best).count();
    }

    pub(super) fn causes(&self) -> impl Iterator<Item = &Cause> + Clone {
        self.suspects.iter().map(|suspect| &suspect.cause)
    }
}

/// What could be done otherwise than this call did, and whether without end.
fn alternative(state: &State, link: &Link, has_model: bool) -> Option<(CauseKind, bool)> {
    let action = link.action;
    if (!action.is_read() && action.undo.is_none()) || matches!(action.via, Via::User(_)) {
        return None;
    }
    if let Some(endless) = other_choice(state, link, has_model) {
        return Some((CauseKind::Choice, endless));
    }
    // A source of record is not second-guessed, or a check could shop for the answer that it likes.
    if link.entry.verified {
        return None;
    }
    let is_other_source = |other: &Action| {
        other.name != action.name
            && (other.is_read() || !action.is_read())
            && Attempts::of(state, &other.name).is_sound()
            && filters::objection(View::of(state), other, false).is_none()
    };
    if state.catalog.providers(&link.fact.name).any(is_other_source) {
        return Some((CauseKind::Source, false));
    }
    (reads_the_world(action) && !state.recovery.reread.contains(&link.id)).then_some((CauseKind::Reading, false))
}

/// If other arguments are left to try, whether they are without end.
fn other_choice(state: &State, link: &Link, has_model: bool) -> Option<bool> {
    let action = link.action;
    if action.is_closed() {
        return None;
    }
    let (choices, attempts) = (Choices::of(state, action), Attempts::of(state, &action.name));
    let current = chosen(action, &state.calls[link.id].args);
    let fixed = if link.keeps_key { params_in_key(action, &link.fact.name) } else { BTreeSet::new() };
    let is_other = |given: &Map| {
        let differing: Vec<&Name> = given.keys().filter(|name| current.get(*name) != given.get(*name)).collect();
        !differing.is_empty() && differing.iter().all(|name| !fixed.contains(*name))
    };
    let is_new = |given: &Map| {
        is_untried(state, action, given) || (has_model && attempts.failed(&filled(state, action, given)).is_none())
    };
    let is_allowed = |given: &Map| {
        Foreseen::of(View::of(state), action, &Examined::for_offer(state, action, given).args).broken.is_empty()
    };
    if choices.all().any(|given| is_other(&given) && is_new(&given) && is_allowed(&given)) {
        return Some(false);
    }
    let is_free = |name: &Name| !fixed.contains(name) && choices.of_param(name).is_none();
    let taken_back = attempts.failures().filter(|failure| failure.lasts == Lasts::Retracted).count();
    let has_free = action.open_params().any(|param| is_free(&param.field.name));
    (has_model && has_free && taken_back < MAX_FREE_CHOICES).then_some(true)
}

fn params_in_key(action: &Action, fact: &Name) -> BTreeSet<Name> {
    let mut params = BTreeSet::new();
    for key in action.provides.iter().filter(|each| each.fact == *fact).flat_map(|each| &each.key) {
        key.walk(&mut |part| {
            if let Expr::Arg(name) = part {
                params.insert(name.clone());
            }
        });
    }
    params
}

/// Facts that a failed call went without, and that some read could still collect.
fn uncollected(state: &State, alarm: &Alarm) -> Vec<Suspect> {
    let Some(call) = alarm.call.map(|id| &state.calls[id]) else { return Vec::new() };
    let Phase::Failed(error) = &call.phase else { return Vec::new() };
    if error.kind.is_transient() {
        return Vec::new();
    }
    let mut facts: BTreeSet<FactRef> = call.grounds.lacked.iter().cloned().collect();
    for (name, declared) in &state.agent().facts {
        if declared.key.is_none() {
            facts.insert(FactRef::whole(name));
        } else {
            let entries = state.catalog.providers(name).flat_map(|action| keys_on_offer(state, action));
            facts.extend(entries.filter(|entry| is_named(error, entry)));
        }
    }
    facts.retain(|fact| state.facts.value(fact).is_none() && !state.recovery.sought.contains(fact));
    facts.into_iter().filter_map(|fact| suspect_uncollected(state, call, error, fact)).collect()
}

fn suspect_uncollected(state: &State, call: &Call, error: &CallError, fact: FactRef) -> Option<Suspect> {
    let failed = &call.proposal;
    let provider =
        state.catalog.providers(&fact.name).find(|action| action.is_read() && action.name != failed.action)?;
    let comes_earlier = |name: &Name| {
        failed.step.as_ref().is_some_and(|step| step != name && state.plan.steps_from([name]).contains(step))
    };
    let mut earlier_steps = state.plan.steps().iter().filter(|step| comes_earlier(&step.name));
    let meant_to = earlier_steps.clone().find(|step| step.using.contains(&provider.name));
    let is_param = state.catalog.action(&failed.action).is_some_and(|action| action.param(&fact.name).is_some());
    let went_without = call.grounds.lacked.contains(&fact) || (is_param && call.args.get(&fact.name).is_none());
    let tier = if is_named(error, &fact) || went_without { Tier::Named } else { meant_to.map(|_| Tier::Guess)? };
    let step = meant_to.or_else(|| earlier_steps.rfind(|step| step.using.is_empty())).map(|step| step.name.clone());
    let distance = usize::from(!is_named(error, &fact));
    let cause = Cause { kind: CauseKind::Uncollected, fact, action: provider.name.clone(), call: None, step };
    Some(Suspect { cause, zone: 0, tier, distance, endless: false })
}

fn is_named(error: &CallError, fact: &FactRef) -> bool {
    has_word(&error.message, fact.key.as_ref().unwrap_or(&fact.name))
}

/// Whether an error's text has this name as a word. Chinese has no spaces to tell words by.
fn has_word(message: &str, name: &str) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let stands_alone =
        |at: usize| !message[..at].ends_with(is_word) && !message[at + name.len()..].starts_with(is_word);
    !name.is_empty() && message.match_indices(name).any(|(at, _)| !name.is_ascii() || stands_alone(at))
}
