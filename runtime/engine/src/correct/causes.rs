//! Walks back from a failure, through what each value rests on, to the causes that could be changed.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use belay_ir::{Action, Expr, FactRef, Map, Name, Via};

use crate::log::{Alarm, CallId, Cause, CauseKind, Remedy};
use crate::look::examine::{Mode, chosen};
use crate::state::State;
use crate::state::calls::Phase;
use crate::state::facts::Entry;
use crate::state::paths::Lasts;

/// How often arguments that cannot be listed are taken back, before the choice counts as used up.
const MAX_FREE_CHOICES: usize = 3;

pub(super) struct Suspect {
    pub(super) cause: Cause,
    /// The checkpoints passed since it happened.
    zone: usize,
    /// Lower is likelier: a value that the failure names, then a decision, then a guess, then a reading.
    tier: u8,
    distance: usize,
    /// There is no end to its alternatives.
    endless: bool,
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

/// An action whose answer could be different if it were asked again.
pub(super) fn reads_the_world(action: &Action) -> bool {
    action.is_read() && !matches!(action.via, Via::Eval(_) | Via::Model | Via::User(_))
}

/// Whether an error's text has this name as a word. Chinese has no spaces to tell words by.
fn names(message: &str, name: &str) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    !name.is_empty()
        && message.match_indices(name).any(|(at, _)| {
            !name.is_ascii() || !(message[..at].ends_with(is_word) || message[at + name.len()..].starts_with(is_word))
        })
}

impl State {
    /// `has_model`: free arguments can be chosen again.
    pub(super) fn trace_back(&self, alarm: &Alarm, has_model: bool) -> Trail {
        let mut trail = Trail { suspects: self.uncollected(alarm), ..Trail::default() };
        let mut queue: VecDeque<(FactRef, usize)> = alarm.facts.iter().map(|fact| (fact.clone(), 0)).collect();
        let mut visited = BTreeSet::new();
        while let Some((asked, distance)) = queue.pop_front() {
            if !trail.upstream.insert(asked.clone()) {
                continue;
            }
            for (fact, entry) in self.facts.within(&asked) {
                // What a write without an `undo` gave stays, whatever is changed behind it.
                if !entry.written || entry.source.call().is_some_and(|id| self.has_undo(id)) {
                    queue.extend(entry.basis.facts().map(|ground| (ground.clone(), distance + 1)));
                }
                let source = entry
                    .source
                    .call()
                    .filter(|id| entry.is_usable() && self.calls[*id].phase == Phase::Done && visited.insert(*id));
                let Some((id, action)) =
                    source.and_then(|id| Some((id, self.catalog.action(&self.calls[id].proposal.action)?)))
                else {
                    continue;
                };
                // Another key would stand beside this entry, not in its place. So choosing one helps only
                // if the entry's being there is what failed.
                let is_blamed = |key: &Name| alarm.call.is_none() || names(&alarm.message, key);
                let same_key = fact.key.as_ref().is_some_and(|key| asked.key.is_some() || !is_blamed(key));
                let found = self.alternative(id, action, (fact, entry), same_key, has_model);
                let others_tried = || self.catalog.providers(&fact.name).flat_map(|other| self.failures(&other.name));
                let has_other = matches!(found, Some((CauseKind::Choice | CauseKind::Source, _)));
                if !has_other
                    && (!action.is_closed() || others_tried().any(|failure| failure.lasts == Lasts::Retracted))
                {
                    // Its other values failed too, so whatever they failed for is part of this failure.
                    trail.exhausted.push(id);
                    let behind = others_tried().flat_map(|failure| &failure.behind);
                    queue.extend(behind.map(|(ground, _)| (ground.clone(), distance + 1)));
                }
                trail.suspects.extend(found.map(|(kind, endless)| Suspect {
                    cause: Cause {
                        kind,
                        fact: fact.clone(),
                        action: action.name.clone(),
                        call: Some(id),
                        step: self.calls[id].proposal.step.clone(),
                    },
                    zone: self.course.passed.keys().filter(|name| self.is_before(id, name)).count(),
                    tier: if kind == CauseKind::Reading { 3 } else { 1 },
                    distance,
                    endless,
                }));
            }
        }
        self.rank(alarm, &mut trail);
        trail
    }

    /// Each further failure of the same check reaches one checkpoint further back.
    fn rank(&self, alarm: &Alarm, trail: &mut Trail) {
        let same = |made: &&crate::state::course::Made| {
            matches!(made.remedy, Remedy::Rollback(_)) && made.alarm.title() == alarm.title()
        };
        let reach = self.course.corrections.iter().filter(same).count();
        let furthest = trail.suspects.iter().map(|suspect| suspect.zone).max().unwrap_or(0);
        // Once one decision is used up, a second look at each reading costs less than trying decisions in combination.
        let tier =
            |s: &Suspect| if s.cause.kind == CauseKind::Reading && !trail.exhausted.is_empty() { 0 } else { s.tier };
        let likelihood = |s: &Suspect| {
            (s.zone.saturating_sub(reach), s.endless && s.zone < reach.min(furthest), tier(s), s.distance)
        };
        trail.suspects.sort_by_key(|suspect| (likelihood(suspect), Reverse(suspect.cause.call)));
        trail.tied = trail
            .suspects
            .iter()
            .take_while(|suspect| trail.suspects.first().map(likelihood) == Some(likelihood(suspect)))
            .count();
    }

    /// What could be done otherwise than this call did, and whether without end.
    fn alternative(
        &self,
        id: CallId,
        action: &Action,
        (fact, entry): (&FactRef, &Entry),
        same_key: bool,
        has_model: bool,
    ) -> Option<(CauseKind, bool)> {
        if (!action.is_read() && action.undo.is_none()) || matches!(action.via, Via::User(_)) {
            return None;
        }
        if !action.is_closed() {
            let (choices, current) = (self.choices(action), chosen(action, &self.calls[id].args));
            let mut in_key = BTreeSet::new();
            let keys =
                action.provides.iter().filter(|each| same_key && each.fact == fact.name).flat_map(|each| &each.key);
            keys.for_each(|key| {
                key.walk(&mut |part| in_key.extend(if let Expr::Arg(name) = part { Some(name.clone()) } else { None }))
            });
            let is_other = |given: &Map| {
                let mut differing = given.iter().filter(|(name, value)| current.get(name) != Some(value)).peekable();
                differing.peek().is_some() && differing.all(|(name, _)| !in_key.contains(name))
            };
            let is_free =
                |name: &Name| !in_key.contains(name) && choices.listed.iter().all(|(listed, _)| listed != name);
            let is_allowed = |given: &Map| {
                self.foresee(action, &self.examine(action, given, Mode::Call).args, &mut BTreeSet::new()).is_empty()
            };
            let is_new = |given: &Map| {
                self.is_untried(action, given)
                    || (has_model
                        && self.failed(&action.name, &self.examine(action, given, Mode::Call).args.into()).is_none())
            };
            if choices.all().any(|given| is_other(&given) && is_new(&given) && is_allowed(&given)) {
                return Some((CauseKind::Choice, false));
            }
            if has_model
                && action.open_params().any(|param| is_free(&param.field.name))
                && self.failures(&action.name).filter(|failure| failure.lasts == Lasts::Retracted).count()
                    < MAX_FREE_CHOICES
            {
                return Some((CauseKind::Choice, true));
            }
        }
        // A source of record is not second-guessed, or a check could shop for the answer that it likes.
        if entry.verified {
            return None;
        }
        let is_untried = |other: &Action| {
            other.name != action.name
                && (other.is_read() || !action.is_read())
                && self.failures(&other.name).next().is_none()
                && self.breaker_opens_until(&other.name).is_none()
        };
        if self.catalog.providers(&fact.name).any(|other| is_untried(other) && self.filtered(other).is_none()) {
            return Some((CauseKind::Source, false));
        }
        (reads_the_world(action) && !self.course.reread.contains(&id)).then_some((CauseKind::Reading, false))
    }

    /// Facts that a failed call went without, and that some read could still collect.
    fn uncollected(&self, alarm: &Alarm) -> Vec<Suspect> {
        let Some((call, Phase::Failed(error))) = alarm.call.map(|id| (&self.calls[id], &self.calls[id].phase)) else {
            return Vec::new();
        };
        let steps = || self.course.plan.iter().flat_map(|plan| &plan.steps);
        let comes_earlier = |name: &Name| {
            call.proposal.step.as_ref().is_some_and(|failed| failed != name && self.steps_from([name]).contains(failed))
        };
        let omitted = |name: &str| {
            self.catalog
                .action(&call.proposal.action)
                .is_some_and(|action| action.param(name).is_some() && call.args.get(name).is_none())
        };
        let is_named = |fact: &FactRef| names(&error.message, fact.key.as_ref().unwrap_or(&fact.name));
        let keyed = self.agent().facts.iter().filter(|(_, declared)| declared.key.is_some());
        let entries =
            keyed.flat_map(|(name, _)| self.catalog.providers(name)).flat_map(|action| self.keys_on_offer(action));
        let plain = self
            .agent()
            .facts
            .iter()
            .filter(|(_, declared)| declared.key.is_none())
            .map(|(name, _)| FactRef::whole(name));
        let mut suspects = Vec::new();
        for fact in
            plain.chain(entries.filter(is_named)).chain(call.grounds.lacked.iter().cloned()).collect::<BTreeSet<_>>()
        {
            let provider = self
                .catalog
                .providers(&fact.name)
                .find(|action| action.is_read() && action.name != call.proposal.action);
            let Some(provider) = provider.filter(|_| {
                self.facts.value(&fact).is_none() && !self.course.sought.contains(&fact) && !error.kind.is_transient()
            }) else {
                continue;
            };
            let meant_to = steps().find(|step| step.using.contains(&provider.name) && comes_earlier(&step.name));
            let tier = match (is_named(&fact), call.grounds.lacked.contains(&fact) || omitted(&fact.name), meant_to) {
                (true, ..) | (_, true, _) => 0,
                (_, _, Some(_)) => 2,
                _ => continue,
            };
            let step = meant_to
                .or_else(|| steps().rfind(|step| step.using.is_empty() && comes_earlier(&step.name)))
                .map(|step| step.name.clone());
            let distance = usize::from(!is_named(&fact));
            suspects.push(Suspect {
                cause: Cause { kind: CauseKind::Uncollected, fact, action: provider.name.clone(), call: None, step },
                zone: 0,
                tier,
                distance,
                endless: false,
            });
        }
        suspects
    }
}
