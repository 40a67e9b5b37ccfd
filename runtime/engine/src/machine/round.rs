//! Between rounds: assess in code, correct if something fired, then narrow and decide.

use std::collections::BTreeSet;

use belay_ir::{Due, FactRef, Purpose, Signal, text};

use crate::admission::offer::Narrowed;
use crate::journal::{Flow, Journal};
use crate::log::{Alarm, Chooser, Event, Proposal, Task, WaitKind, WaitsOn};
use crate::machine::finish::{self, Finish};
use crate::machine::funnel::{self, Offer};
use crate::machine::solver::{self, Move};
use crate::machine::{decide, research};
use crate::query::focus::Focus;
use crate::query::needs::why_unknown;
use crate::query::progress::Progress;
use crate::query::shortfall::missed_by_every_choice;
use crate::query::standing::Standing;
use crate::recovery::review::{self, Review};
use crate::recovery::{alarms, ladder, planning, probe};
use crate::state::State;
use crate::state::needs::Needs;

/// A gap of more names than this is recorded as the first few and a count.
const GAP_NAMES: usize = 24;

/// The error means that the step is over for now: something was recorded, or a person is asked.
type Next<T = ()> = Result<T, Flow>;

fn unless(flow: Option<Flow>) -> Next {
    flow.map_or(Ok(()), Err)
}

pub(super) fn expire_facts(journal: &mut Journal) {
    let facts = journal.state().facts.due_to_expire(journal.state().now);
    if !facts.is_empty() {
        journal.emit(Event::Expired { facts });
    }
}

/// A conversation between messages, and a run that asked the user to clarify.
pub(super) fn await_user(journal: &mut Journal) -> Option<Flow> {
    let state = journal.state();
    let (kind, prompt) = match &state.person.question {
        Some(question) => (WaitKind::Question, question.clone()),
        None if state.is_conversation() && !state.person.owed_reply => {
            (WaitKind::Message, state.ending.reply.clone().unwrap_or_default())
        }
        None => return None,
    };
    let wait = journal.waits().new_wait(kind, &format!("m{}", state.person.turn), prompt, WaitsOn::Message);
    Some(journal.wait_for(wait))
}

pub(super) fn next(journal: &mut Journal) -> Flow {
    let (Ok(flow) | Err(flow)) = assess(journal).and_then(|(alarms, first)| begin(journal, &alarms, first));
    flow
}

/// Finishes or corrects the run if that is due. Otherwise gives the events that stand, and what a review awaits.
fn assess(journal: &mut Journal) -> Next<(Vec<Alarm>, Needs)> {
    if let Some(event) = checkpoint_event(journal.state()) {
        journal.emit(event);
        return Err(Flow::Again);
    }
    let awaited = Review::of(journal).awaited()?;
    if !awaited.wants_work() {
        unless(research::next(journal))?;
    }
    let refused_finish = match if awaited.wants_work() { Finish::NotYet } else { finish::attempt(journal) } {
        Finish::UnderWay(flow) => return Err(flow),
        Finish::Refused(alarm) => Some(*alarm),
        Finish::NotYet => None,
    };
    let alarms = alarms::fired(journal.state(), refused_finish);
    if !journal.state().recovery.has_corrected {
        let due: Vec<&Alarm> = alarms.iter().filter(|alarm| !review::is_premature(journal.state(), alarm)).collect();
        unless(due.into_iter().find_map(|alarm| ladder::correct(journal, alarm)))?;
    }
    let rounds = journal.allowance.rounds;
    let out_of_rounds = (journal.state().counted().rounds >= rounds).then(|| format!("limit of {rounds} rounds"));
    match journal.limit_reached().or(out_of_rounds) {
        Some(limit) => Err(journal.end_at_limit(&limit)),
        None => Ok((alarms, awaited)),
    }
}

/// `first` is what must be had before the plan goes on.
fn begin(journal: &mut Journal, alarms: &[Alarm], mut first: Needs) -> Next<Flow> {
    let undecided = planning::settle(journal)?;
    unless(probe::start(journal))?;
    unless(supervise(journal))?;
    let state = journal.state();
    let wanted = state.recovery.wanted.iter().map(|cause| cause.fact.clone());
    first.facts.extend(wanted.filter(|fact| state.facts.value(fact).is_none()));
    if let Some(undecided) = &undecided {
        first.add(&undecided.needs);
    }

    let mut focus = Focus::of(state, first);
    let narrowed = narrow(journal, &mut focus);
    if let Some(undecided) = undecided.filter(|_| narrowed.candidates.iter().all(|candidate| candidate.closes == 0)) {
        journal.emit(Event::PlanSkipped { template: undecided.template });
        return Ok(Flow::Again);
    }
    let state = journal.state();
    let forced = solver::forced(state, &narrowed, &focus);
    if !forced.is_empty() {
        make_moves(journal, &focus, narrowed, Chooser::Forced, forced);
    } else if state.is_conversation() || (journal.has_model(Purpose::Decide) && !narrowed.candidates.is_empty()) {
        let offer = Offer::for_a_model(journal, &focus, &narrowed)?;
        open_round(journal, &focus, narrowed, offer);
        journal.want(Task::Decide);
    } else if let Some(found) = solver::solve(state, &narrowed, &focus.gap) {
        make_moves(journal, &focus, narrowed, Chooser::Solver, vec![found]);
    } else {
        return Ok(stuck(journal, alarms, &focus, &narrowed));
    }
    Ok(Flow::Again)
}

/// A fact for want of which a policy withholds an action joins the gap, and so may what its providers lack.
fn narrow<'a>(journal: &mut Journal<'a>, focus: &mut Focus) -> Narrowed<'a> {
    loop {
        let narrowed = funnel::candidates(journal, focus);
        let new: Vec<FactRef> = narrowed.lacked.difference(&focus.gap.facts).cloned().collect();
        if new.is_empty() {
            return narrowed;
        }
        focus.also_need(journal.state(), Needs::of_facts(new));
    }
}

/// A checkpoint that has come due, has passed, or needs a judge.
fn checkpoint_event(state: &State) -> Option<Event> {
    let (checkpoints, number) = (&state.agent().checkpoints, state.round.number);
    if checkpoints.is_empty() {
        return None;
    }
    for checkpoint in checkpoints {
        let is_its_round = matches!(checkpoint.due, Due::EveryRounds(every) if number > 0 && number % every == 0);
        if is_its_round && state.plan.due_at.get(&checkpoint.name) != Some(&number) {
            return Some(Event::CheckpointDue { name: checkpoint.name.clone() });
        }
    }
    Progress::of(state).checkpoints.into_iter().find_map(|checked| {
        if checked.passes {
            let read = checked.needs.read.into_iter().collect();
            return Some(Event::CheckpointPassed { name: checked.checkpoint.name.clone(), read });
        }
        Some(Event::ModelWanted { task: Task::Judge(checked.needs.next_judgement()?.clone()), complaint: None })
    })
}

fn supervise(journal: &mut Journal) -> Option<Flow> {
    let every = journal.agent().supervise.as_ref()?.every;
    let is_due = journal.state().round.number >= journal.state().plan.supervised.saturating_add(every);
    (is_due && journal.has_model(Purpose::Supervise)).then(|| journal.want(Task::Supervise))
}

fn open_round(journal: &mut Journal, focus: &Focus, narrowed: Narrowed, offer: Offer) {
    let mut gap: Vec<String> = focus.gap.names().take(GAP_NAMES).collect();
    if let more @ 1.. = focus.gap.count_of_names() - gap.len() {
        gap.push(format!("{more} more"));
    }
    let mut withheld = narrowed.withheld;
    withheld.extend(offer.withheld);
    let (withheld, as_before) = journal.state().round.changes_to(&offer.offered, withheld);
    journal.emit(Event::Round {
        number: journal.state().round.number + 1,
        steps: focus.step_names().cloned().collect(),
        gap,
        offered: offer.offered,
        withheld,
        as_before,
        unrecalled: offer.unrecalled,
    });
}

fn make_moves(journal: &mut Journal, focus: &Focus, narrowed: Narrowed, by: Chooser, moves: Vec<Move>) {
    let offer = Offer::of_all(&narrowed);
    open_round(journal, focus, narrowed, offer);
    for (action, mut calls) in moves {
        let state = journal.state();
        let step = focus.step_for(state, action).cloned().or_else(|| state.recovery.wanted.as_ref()?.step.clone());
        if !action.is_closed() {
            calls = calls.into_iter().flat_map(|given| decide::fan_out(state, action, given)).collect();
        }
        for args in calls {
            journal.propose(Proposal::new(&action.name, args.into(), by, step.clone()));
        }
    }
}

/// No candidate is left. A failure that still stands explains that better than being stuck does.
fn stuck(journal: &mut Journal, alarms: &[Alarm], focus: &Focus, narrowed: &Narrowed) -> Flow {
    if let Some(flow) = alarms.iter().find_map(|alarm| ladder::correct(journal, alarm)) {
        return flow;
    }
    let state = journal.state();
    let read = focus.gap.read.iter().chain(&narrowed.behind).chain(alarms.iter().flat_map(|alarm| &alarm.facts));
    let failed_in = narrowed.failed_call.and_then(|id| state.calls[id].proposal.step.as_ref());
    let alarm = Alarm {
        facts: BTreeSet::from_iter(read).into_iter().cloned().collect(),
        call: narrowed.failed_call,
        barred: narrowed.obstacles.iter().map(|each| (each.action.clone(), each.rule.clone())).collect(),
        step: failed_in.or(focus.step_names().next()).cloned(),
        ..Alarm::new(Signal::Stuck, None, why_stuck(state, alarms, focus, narrowed))
    };
    let alarm = alarm.signed(format!("{} {}", state.facts.clock, state.calls.writes));
    ladder::correct(journal, &alarm).unwrap_or_else(|| journal.interrupt(format!("stuck: {}", alarm.message)))
}

fn why_stuck(state: &State, alarms: &[Alarm], focus: &Focus, narrowed: &Narrowed) -> String {
    let standing = alarms.iter().filter(|alarm| !alarm.fires_once() || alarm.subject.is_none());
    let mut reasons: Vec<String> = standing.map(|alarm| alarm.message.clone()).collect();
    if let Some(missed) = missed_by_every_choice(state).filter(|_| narrowed.failed_call.is_some()) {
        reasons.insert(0, missed);
    } else if focus.gap.wants_work() {
        reasons.push(format!("nothing can supply {}", text::list(focus.gap.names(), 8)));
        if Standing::of(state).lacks_only_its_output() {
            reasons.push("the goal holds, but its `output` cannot be worked out without that".into());
        }
    }
    reasons.extend(narrowed.obstacles.iter().take(6).map(|each| format!("{}: {}", each.action, each.why)));
    for spent in narrowed.candidates.iter().filter(|candidate| candidate.closes > 0) {
        reasons.push(format!("{}: the solver has nothing new to try with it", spent.action.name));
    }
    if !reasons.is_empty() {
        return reasons.join("; ");
    }
    match (focus.step_names().next(), Standing::of(state).output) {
        (Some(step), _) => format!("the step `{step}` cannot reach its `until`"),
        (None, Err(unknown)) => format!("the output is unknown: {}", why_unknown(&unknown, &BTreeSet::new())),
        (None, Ok(_)) => "no action is left to try".into(),
    }
}
