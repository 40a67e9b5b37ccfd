//! From all actions to this round's candidates, with the reason for each that is left out.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use belay_ir::{Action, FactRef, Map, Value, Via, text};
use belay_policy::Finding;

use super::examine::{Examined, Mode};
use super::gap::Focus;
use crate::log::{CallId, Withheld};
use crate::state::State;
use crate::state::paths::Failure;

/// The most calls that one `each` makes in a round. The rest follow in later rounds.
pub(crate) const MAX_FAN_OUT: usize = 1000;

pub(crate) struct Candidate<'a> {
    pub(crate) action: &'a Action,
    /// How much of the gap it could close.
    pub(crate) closes: usize,
    /// For an action with no open argument: the calls that could teach something.
    pub(crate) fresh: Vec<Value>,
}

#[derive(Default)]
pub(crate) struct Narrowed<'a> {
    /// The best first.
    pub(crate) candidates: Vec<Candidate<'a>>,
    pub(crate) withheld: Vec<Withheld>,
    /// For the withheld actions that the gap needs: why, the facts behind that, and the last call that failed.
    pub(crate) obstacles: Vec<String>,
    pub(crate) behind: BTreeSet<FactRef>,
    pub(crate) failed_call: Option<CallId>,
}

struct Obstacle {
    finding: Finding,
    behind: Vec<FactRef>,
    call: Option<CallId>,
    /// It only waits for facts that are themselves in the gap.
    waits: bool,
}

impl Obstacle {
    fn new(rule: &str, why: impl Into<String>) -> Self {
        Self::plain(Finding::new(rule, why))
    }

    fn plain(finding: Finding) -> Self {
        Self { finding, behind: Vec::new(), call: None, waits: false }
    }

    fn of_failure(failure: &Failure) -> Self {
        Self {
            behind: failure.behind.iter().map(|(fact, _)| fact.clone()).collect(),
            call: failure.call,
            ..Self::new("failed_before", &failure.reason)
        }
    }

    fn of(examined: &Examined) -> Option<Self> {
        let (finding, behind) = (examined.objection()?.clone(), examined.needs.read.iter().cloned().collect());
        Some(Self { finding, behind, call: None, waits: examined.needs.wants_work() })
    }
}

impl State {
    /// `offer` gives the gate's objections to an action, which is at that position.
    pub(crate) fn narrow<'a>(
        &self,
        actions: &'a [Action],
        focus: &Focus,
        mut offer: impl FnMut(usize, &Action) -> Vec<Finding>,
    ) -> Narrowed<'a> {
        let mut narrowed = Narrowed::default();
        for (position, action) in actions.iter().enumerate() {
            let closes = focus.gap.closed_by(action, self);
            let gated = |fresh| {
                let mut findings = offer(position, action);
                if findings.len() > 1 {
                    findings[0].message = text::list(findings.iter().map(|finding| &finding.message), 4);
                }
                findings.into_iter().next().map_or(Ok(fresh), |finding| Err(Obstacle::plain(finding)))
            };
            match self.admit(position, action, focus).and_then(gated) {
                Ok(fresh) => narrowed.candidates.push(Candidate { action, closes, fresh }),
                Err(Obstacle { finding, behind, call, waits }) => {
                    if closes > 0 {
                        narrowed.obstacles.extend((!waits).then(|| format!("{}: {}", action.name, finding.message)));
                        narrowed.behind.extend(behind);
                        narrowed.failed_call = narrowed.failed_call.max(call);
                    }
                    narrowed.withheld.push(Withheld {
                        action: action.name.clone(),
                        rule: finding.rule,
                        why: finding.message,
                        at: finding.at,
                    });
                }
            }
        }
        narrowed.candidates.sort_by_key(|each| {
            (Reverse(each.closes), self.catalog.is_fallback(&each.action.name), !each.action.is_read())
        });
        narrowed
    }

    fn admit(&self, position: usize, action: &Action, focus: &Focus) -> Result<Vec<Value>, Obstacle> {
        if !focus.allows(action, self) {
            return Err(Obstacle::new("step", "no ready step uses it"));
        }
        if !self.catalog.unconditional[position] {
            Obstacle::of(&self.examine(action, &Map::new(), Mode::Offer)).map_or(Ok(()), Err)?;
        }
        if let Some(checked) = self.checks_before(&action.name).find(|checked| checked.needs.wants_work()) {
            let why = format!("its checkpoint needs {}", text::list(checked.needs.names(), 6));
            return Err(Obstacle { waits: true, ..Obstacle::new(&checked.checkpoint.name, why) });
        }
        // Only the `finish` gate or a checkpoint is holding the run, and the same effect again would not help.
        if !action.is_repeatable()
            && self.tried.get(&action.name).is_some_and(|tried| tried.successes > 0)
            && self.standing().is_met()
        {
            return Err(Obstacle::new("repeated", "it was already done, and the goal holds"));
        }
        self.barred(&action.name).map_or(Ok(()), |failure| Err(Obstacle::of_failure(failure)))?;
        let fresh = if action.is_closed() {
            self.ready_calls(action, focus)?
        } else {
            self.has_untried(action).map(|()| Vec::new())?
        };
        self.filtered(action).map_or(Ok(()), |finding| Err(Obstacle::new(&finding.rule, finding.message)))?;
        if let Some(until) = self.breaker_opens_until(&action.name) {
            let last =
                self.history.iter().rev().map(|id| &self.calls[*id]).find(|call| call.proposal.action == action.name);
            let error = last.and_then(|call| {
                if let crate::state::calls::Phase::Failed(error) = &call.phase {
                    Some(format!(" ({error})"))
                } else {
                    None
                }
            });
            let pause = belay_ir::time::Duration::seconds((until.since(self.now).0 + 999_999_999) / 1_000_000_000);
            return Err(Obstacle::new(
                "breaker",
                format!("it failed{}, so it rests for {pause}", error.unwrap_or_default()),
            ));
        }
        Ok(fresh)
    }

    /// An unknown `drop` drops. An unknown `only` does not apply, or what it needs could never be learnt.
    pub(crate) fn filtered(&self, action: &Action) -> Option<Finding> {
        let applies = |filter: &&belay_ir::Filter| match filter.only {
            true => !filter.actions.contains(&action.name) && self.view().truth(&filter.when) == Ok(true),
            false => filter.actions.contains(&action.name) && self.view().truth(&filter.when) != Ok(false),
        };
        self.agent().filters.iter().find(applies).map(|filter| Finding::new("filter", &filter.text))
    }

    fn ready_calls(&self, action: &Action, focus: &Focus) -> Result<Vec<Value>, Obstacle> {
        let items = self.each_item(action);
        let skips_known = action.is_read() || items.is_some();
        let (mut fresh, mut any_ready, mut obstacle) = (Vec::new(), false, None);
        for given in items.unwrap_or_else(|| vec![Map::new()]) {
            if fresh.len() == MAX_FAN_OUT || (skips_known && self.has_provided(action, &given, &focus.gap)) {
                continue;
            }
            let examined = self.examine(action, &given, Mode::Offer);
            let args = Value::from(examined.args.clone());
            match Obstacle::of(&examined).or_else(|| self.tried_before(action, &args)) {
                Some(found) => obstacle = obstacle.or(Some(found)),
                None => {
                    any_ready = true;
                    fresh
                        .extend((!action.is_read() || !self.is_spent(&action.name, &args)).then(|| Value::from(given)));
                }
            }
        }
        if any_ready {
            Ok(fresh)
        } else {
            Err(obstacle.unwrap_or_else(|| Obstacle::new("known", "what it provides is known")))
        }
    }

    fn tried_before(&self, action: &Action, args: &Value) -> Option<Obstacle> {
        let repeated = || self.forbidden_repeat(action, args).map(|_| Obstacle::new("repeated", "it was already done"));
        self.failed(&action.name, args).map(Obstacle::of_failure).or_else(repeated)
    }

    /// The same write again, unless the goal itself counts calls to it and wants more.
    pub(crate) fn forbidden_repeat(&self, action: &Action, args: &Value) -> Option<CallId> {
        self.repeats(action, args).filter(|_| !self.standing().needs.calls.contains(&action.name))
    }

    /// An action whose arguments can be listed is out when all of them have failed.
    fn has_untried(&self, action: &Action) -> Result<(), Obstacle> {
        let Some(last) = self.failures(&action.name).max_by_key(|failure| failure.call) else { return Ok(()) };
        let choices = self.choices(action);
        if choices.has_free
            || choices.all().any(|given| {
                self.failed(&action.name, &self.examine(action, &given, Mode::Offer).args.into()).is_none()
            })
        {
            return Ok(());
        }
        let behind =
            self.failures(&action.name).flat_map(|failure| &failure.behind).map(|(fact, _)| fact.clone()).collect();
        Err(Obstacle {
            behind,
            call: last.call,
            ..Obstacle::new("failed_before", format!("every choice has failed, the last because {}", last.reason))
        })
    }

    /// Reads with no open argument that are the only provider of something in the gap, and that do not affect each other.
    pub(crate) fn forced_moves<'n, 'a>(&self, narrowed: &'n Narrowed<'a>, focus: &Focus) -> Vec<&'n Candidate<'a>> {
        let mut forced: Vec<&Candidate> = Vec::new();
        for candidate in narrowed.candidates.iter().filter(|each| each.action.is_read() && !each.fresh.is_empty()) {
            let action = candidate.action;
            let is_rival = |other: &&Action| {
                other.name != action.name && action.fallback.as_ref() != Some(&other.name) && focus.allows(other, self)
            };
            let only_source = |name: &belay_ir::Name| {
                action.provides_fact(name) && !self.catalog.providers(name).any(|other| is_rival(&other))
            };
            let closes = |gap: &super::view::Needs| {
                gap.calls.contains(&action.name)
                    || gap.facts.iter().map(|fact| &fact.name).chain(&gap.more).any(only_source)
            };
            let touches = |first: &Action, second: &Action| {
                let mut changed = first
                    .provides
                    .iter()
                    .map(|provide| &provide.fact)
                    .chain(first.invalidates.iter().map(|(name, _)| name));
                changed.any(|name| second.provides_fact(name) || self.catalog.mentions(&second.name, name))
            };
            let is_free = !matches!(action.via, Via::User(_) | Via::Agent(_));
            if (closes(&focus.gap) || (is_free && closes(&focus.wished)))
                && !forced.iter().any(|other| touches(other.action, action) || touches(action, other.action))
            {
                forced.push(candidate);
            }
        }
        forced
    }
}
