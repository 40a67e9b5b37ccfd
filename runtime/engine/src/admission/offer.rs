//! From all actions to this round's candidates, with the reason for each that is left out.
//!
//! This only spares a model the calls that could not pass or would teach nothing. Each call is still admitted.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use belay_ir::time::Duration;
use belay_ir::{Action, FactRef, Map, Value, text};
use belay_policy::{Doc, Finding, Offers, Stage};

use crate::admission::{filters, repeats};
use crate::journal::rulebook::with_parts;
use crate::journal::{Journal, gate};
use crate::log::{CallId, Withheld};
use crate::query::attempts::Attempts;
use crate::query::checkpoints::checks_before;
use crate::query::choices::{Choices, each_item, has_provided};
use crate::query::examine::{Examined, filled};
use crate::query::focus::Focus;
use crate::query::gap::supplied_by;
use crate::query::readiness::readiness;
use crate::state::State;
use crate::state::calls::Phase;
use crate::state::needs::Needs;
use crate::state::paths::{Failure, Lasts};
use crate::state::view::View;

/// The most calls that one `each` makes in a round. The rest follow in later rounds.
pub(crate) const MAX_FAN_OUT: usize = 1000;

pub(crate) struct Candidate<'a> {
    pub(crate) action: &'a Action,
    /// How much of the gap it could close.
    pub(crate) closes: usize,
    /// For an action with no open argument: the calls that could teach something.
    pub(crate) fresh: Vec<Map>,
}

#[derive(Default)]
pub(crate) struct Narrowed<'a> {
    /// The best first.
    pub(crate) candidates: Vec<Candidate<'a>>,
    pub(crate) withheld: Vec<Withheld>,
    /// For the withheld actions that the gap needs: why, the facts behind that, and the last call that failed.
    pub(crate) obstacles: Vec<Withheld>,
    pub(crate) behind: BTreeSet<FactRef>,
    pub(crate) failed_call: Option<CallId>,
    /// The facts for want of which a policy withholds an action that is worth having.
    pub(crate) lacked: BTreeSet<FactRef>,
}

struct Obstacle {
    finding: Finding,
    behind: Vec<FactRef>,
    call: Option<CallId>,
    /// It only waits for facts that are themselves in the gap.
    waits: bool,
}

type Offer<T = ()> = Result<T, Box<Obstacle>>;

impl Obstacle {
    fn new(finding: Finding) -> Box<Self> {
        Box::new(Self { finding, behind: Vec::new(), call: None, waits: false })
    }

    fn of_definition(finding: &Finding, needs: &Needs) -> Box<Self> {
        let behind = needs.read.iter().cloned().collect();
        Box::new(Self { finding: finding.clone(), behind, call: None, waits: needs.wants_work() })
    }

    fn of_failure(failure: &Failure) -> Box<Self> {
        let rule = if matches!(failure.lasts, Lasts::Denial { .. }) { "denied_before" } else { "failed_before" };
        let finding = Finding::new(rule, &failure.reason);
        Box::new(Self { finding, behind: failure.facts().cloned().collect(), call: failure.call, waits: false })
    }
}

fn unless(objection: Option<Finding>) -> Offer {
    objection.map_or(Ok(()), |finding| Err(Obstacle::new(finding)))
}

impl<'a> Narrowed<'a> {
    pub(crate) fn of(journal: &mut Journal<'a>, focus: &Focus) -> Self {
        let actions = &journal.agent().actions;
        let input = journal.rules.covers(Stage::Offer).then(|| journal.policy_input(Stage::Offer, None));
        let mut offers = std::mem::take(journal.offers());
        if let Some(input) = &input {
            offers.review(&journal.rules.policies, input, actions.len());
        }

        let state = journal.state();
        let mut narrowed = Self::default();
        for (position, action) in actions.iter().enumerate() {
            let closes = supplied_by(state, &focus.gap, action);
            let offer = by_the_agent(state, position, action, focus).and_then(|fresh| {
                let denials =
                    input.as_ref().map(|input| by_the_policies(journal, input, &mut offers, position, action));
                let denials = denials.unwrap_or_default();
                if closes > 0 || state.is_conversation() {
                    narrowed.lacked.extend(gate::lacked(&denials));
                }
                unless(as_one(denials)).map(|()| fresh)
            });
            match offer {
                Ok(fresh) => narrowed.candidates.push(Candidate { action, closes, fresh }),
                Err(obstacle) => narrowed.withhold(action, *obstacle, closes > 0),
            }
        }
        let is_fallback = |action: &Action| state.catalog.is_fallback(&action.name);
        narrowed
            .candidates
            .sort_by_key(|each| (Reverse(each.closes), is_fallback(each.action), !each.action.is_read()));
        *journal.offers() = offers;
        narrowed
    }

    fn withhold(&mut self, action: &Action, Obstacle { finding, behind, call, waits }: Obstacle, is_needed: bool) {
        let Finding { rule, message, at, .. } = finding;
        let withheld = Withheld { action: action.name.clone(), rule, why: message, at };
        if is_needed {
            self.obstacles.extend((!waits).then(|| withheld.clone()));
            self.behind.extend(behind);
            self.failed_call = self.failed_call.max(call);
        }
        self.withheld.push(withheld);
    }
}

/// What `offer` denies. A verdict is kept until something that its rules read has changed.
fn by_the_policies(
    journal: &Journal,
    input: &Doc,
    offers: &mut Offers,
    position: usize,
    action: &Action,
) -> Vec<Finding> {
    let rules = &journal.rules;
    let parts = || [("action", journal.catalog.action_doc(action))];
    let mut verdict = match offers.get(position) {
        Some(kept) => {
            if rules.observer.is_some() {
                rules.show(Stage::Offer, &with_parts(input, &parts()), kept);
            }
            kept.clone()
        }
        None => {
            let verdict = rules.decide(Stage::Offer, input, &parts());
            offers.keep(position, &action.name, input, &verdict);
            verdict
        }
    };
    gate::excuse(&mut verdict, rules, journal.catalog, action);
    verdict.deny
}

/// The first finding, with the messages of all.
fn as_one(findings: Vec<Finding>) -> Option<Finding> {
    let message = (findings.len() > 1).then(|| text::list(findings.iter().map(|finding| &finding.message), 4));
    let first = findings.into_iter().next()?;
    Some(Finding { message: message.unwrap_or(first.message), ..first })
}

fn by_the_agent(state: &State, position: usize, action: &Action, focus: &Focus) -> Offer<Vec<Map>> {
    if !focus.allows(state, action) {
        let why = if focus.is_held_back { "a checkpoint or a correction comes first" } else { "no ready step uses it" };
        return Err(Obstacle::new(Finding::new("step", why)));
    }
    if !state.catalog.is_unconditional(position) {
        let readiness = readiness(state, position);
        if let Some(finding) = &readiness.objection {
            return Err(Obstacle::of_definition(finding, &readiness.needs));
        }
    }
    if let Some(checked) = checks_before(View::of(state), &action.name).find(|checked| checked.needs.wants_work()) {
        let why = format!("its checkpoint needs {}", text::list(checked.needs.names(), 6));
        return Err(Box::new(Obstacle { waits: true, ..*Obstacle::new(Finding::new(&*checked.checkpoint.name, why)) }));
    }
    unless(repeats::after_success(state, action))?;
    if let Some(failure) = Attempts::of(state, &action.name).barred() {
        return Err(Obstacle::of_failure(failure));
    }
    let fresh = match action.is_closed() {
        true => ready_calls(state, action, focus)?,
        false => has_untried_choice(state, action).map(|()| Vec::new())?,
    };
    unless(filters::objection(View::of(state), action, false))?;
    unless(open_breaker(state, action))?;
    Ok(fresh)
}

/// Gives the arguments, as far as they are known.
fn examine(state: &State, action: &Action, given: &Map) -> Offer<Value> {
    let examined = Examined::for_offer(state, action, given);
    match examined.objection() {
        Some(finding) => Err(Obstacle::of_definition(finding, &examined.needs)),
        None => Ok(examined.args.into()),
    }
}

fn ready_calls(state: &State, action: &Action, focus: &Focus) -> Offer<Vec<Map>> {
    let attempts = Attempts::of(state, &action.name);
    let items = each_item(state, action, &Map::new());
    let skips_known = action.is_read() || items.is_some();
    let mut fresh = Vec::new();
    let mut is_any_ready = false;
    let mut first_obstacle = None;
    for given in items.unwrap_or_else(|| vec![Map::new()]) {
        if fresh.len() == MAX_FAN_OUT {
            break;
        }
        if skips_known && has_provided(state, action, &given, &focus.gap) {
            continue;
        }
        match examine(state, action, &given).and_then(|args| not_tried_before(state, action, &args).map(|()| args)) {
            Err(obstacle) => first_obstacle = first_obstacle.or(Some(obstacle)),
            Ok(args) => {
                is_any_ready = true;
                if !action.is_read() || !attempts.is_spent(&args) {
                    fresh.push(given);
                }
            }
        }
    }
    match is_any_ready {
        true => Ok(fresh),
        false => {
            Err(first_obstacle.unwrap_or_else(|| Obstacle::new(Finding::new("known", "what it provides is known"))))
        }
    }
}

fn not_tried_before(state: &State, action: &Action, args: &Value) -> Offer {
    if let Some(failure) = Attempts::of(state, &action.name).failed(args) {
        return Err(Obstacle::of_failure(failure));
    }
    unless(repeats::is_forbidden(state, action, args).then(|| Finding::new("repeated", "it was already done")))
}

/// An action whose arguments can be listed is out when all of them have failed.
fn has_untried_choice(state: &State, action: &Action) -> Offer {
    let attempts = Attempts::of(state, &action.name);
    let Some(last) = attempts.last_failure() else { return Ok(()) };
    let choices = Choices::of(state, action);
    if choices.has_free || choices.all().any(|given| attempts.failed(&filled(state, action, &given)).is_none()) {
        return Ok(());
    }
    Err(Box::new(Obstacle {
        finding: Finding::new("failed_before", format!("every choice has failed, the last because {}", last.reason)),
        behind: attempts.failures().flat_map(Failure::facts).cloned().collect(),
        call: last.call,
        waits: false,
    }))
}

fn open_breaker(state: &State, action: &Action) -> Option<Finding> {
    let until = Attempts::of(state, &action.name).rests_until()?;
    let mut earlier = state.calls.history.iter().rev().map(|id| &state.calls[*id]);
    let error = match earlier.find(|call| call.proposal.action == action.name).map(|call| &call.phase) {
        Some(Phase::Failed(error)) => format!(" ({error})"),
        _ => String::new(),
    };
    let second = Duration::seconds(1).0;
    let pause = Duration::seconds((until.since(state.now).0 + second - 1) / second);
    Some(Finding::new("breaker", format!("it failed{error}, so it rests for {pause}")))
}
