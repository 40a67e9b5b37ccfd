//! Walks back from a failure, through what each value rests on, to the causes that could be changed.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use belay_ir::{Action, FactRef, Map, Name, Via};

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
                queue.extend(entry.basis.facts().map(|ground| (ground.clone(), distance + 1)));
                let source = entry
                    .source
                    .call()
                    .filter(|id| entry.is_usable() && self.calls[*id].phase == Phase::Done && visited.insert(*id));
                let Some((id, action)) =
                    source.and_then(|id| Some((id, self.catalog.action(&self.calls[id].proposal.action)?)))
                else {
                    continue;
                };
                let found = self.alternative(id, action, fact, entry, has_model);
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
                    zone: self.course.passed.values().filter(|passed| passed.calls > id).count(),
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
        fact: &FactRef,
        entry: &Entry,
        has_model: bool,
    ) -> Option<(CauseKind, bool)> {
        if (!action.is_read() && action.undo.is_none()) || matches!(action.via, Via::User(_)) {
            return None;
        }
        if !action.is_closed() {
            let (choices, current) = (self.choices(action), chosen(action, &self.calls[id].args));
            let is_other = |given: &Map| given.iter().any(|(name, value)| current.get(name) != Some(value));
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
                && choices.has_free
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
        let is_named = |name: &str| {
            error.message.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
                || (!name.is_ascii() && error.message.contains(name))
        };
        let plain = self
            .agent()
            .facts
            .iter()
            .filter(|(_, declared)| declared.key.is_none())
            .map(|(name, _)| FactRef::whole(name));
        let mut suspects = Vec::new();
        for fact in plain.chain(call.grounds.lacked.iter().cloned()).collect::<BTreeSet<_>>() {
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
            let tier =
                match (is_named(&fact.name), call.grounds.lacked.contains(&fact) || omitted(&fact.name), meant_to) {
                    (true, ..) | (_, true, _) => 0,
                    (_, _, Some(_)) => 2,
                    _ => continue,
                };
            let step = meant_to
                .or_else(|| steps().rfind(|step| step.using.is_empty() && comes_earlier(&step.name)))
                .map(|step| step.name.clone());
            let distance = usize::from(!is_named(&fact.name));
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
