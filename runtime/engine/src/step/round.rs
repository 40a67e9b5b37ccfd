//! Between rounds: assess in code, correct if something fired, then narrow and decide.

use belay_ir::{Action, Due, Name, Purpose, Signal, Value, text};
use belay_policy::Stage;

use super::funnel::Offer;
use super::{Flow, Step};
use crate::log::Task;
use crate::log::{Alarm, Chooser, Event, Proposal, WaitKind, WaitsOn};
use crate::look::gap::Focus;
use crate::look::narrow::Narrowed;
use crate::look::view::Needs;

/// A gap of more names than this is recorded as the first few and a count.
const GAP_NAMES: usize = 24;

impl<'a> Step<'a> {
    /// A conversation between messages, and a run that asked the user to clarify.
    pub(super) fn await_user(&mut self) -> Option<Flow> {
        let (kind, prompt) = match &self.state.course.question {
            Some(question) => (WaitKind::Question, question.clone()),
            None if self.catalog.agent().goal.is_none() && !self.state.owes_reply => {
                (WaitKind::Message, self.state.ending.reply.clone().unwrap_or_default())
            }
            None => return None,
        };
        self.waits.push(self.wait(kind, format!("m{}", self.state.turn), prompt, WaitsOn::Message));
        Some(Flow::Blocked)
    }

    pub(super) fn next_round(&mut self) -> Flow {
        if let Some(event) = self.checkpoint_event() {
            self.emit(event);
            return Flow::Again;
        }
        let mut first = match self.review_writes() {
            Ok(needs) => needs,
            Err(flow) => return flow,
        };
        let refused_finish = match self.try_to_finish(&first) {
            Ok(flow) => return flow,
            Err(alarm) => alarm.map(|alarm| *alarm),
        };
        let alarms: Vec<Alarm> = self.alarms(refused_finish);
        let settled: Vec<&Alarm> = alarms.iter().filter(|alarm| !self.state.rests_on_doubted_write(alarm)).collect();
        if !self.state.course.corrected
            && let Some(flow) = settled.into_iter().find_map(|alarm| self.correct(alarm))
        {
            return flow;
        }
        let limit = (self.state.counted().rounds >= self.allowance.rounds)
            .then(|| format!("limit of {} rounds", self.allowance.rounds));
        if let Some(limit) = self.limit_reached().or(limit) {
            return self.end_at_limit(&limit);
        }
        let undecided = match self.settle_plan() {
            Ok(undecided) => undecided,
            Err(flow) => return flow,
        };
        if let Some(flow) = self.probe().or_else(|| self.supervise()) {
            return flow;
        }
        first.facts.extend(
            self.state
                .course
                .wanted
                .iter()
                .map(|cause| cause.fact.clone())
                .filter(|fact| self.state.facts.value(fact).is_none()),
        );
        undecided.iter().for_each(|(_, needs)| first.add(needs));
        let standing = self.state.standing().needs;
        let focus = self.state.focus(&standing, &self.state.plan_progress(&standing), first);
        let narrowed = self.narrow(&focus);
        match undecided {
            Some((template, _)) if narrowed.candidates.iter().all(|candidate| candidate.closes == 0) => {
                self.emit(Event::PlanSkipped { template })
            }
            _ if self.open_round(&focus, &narrowed) => {}
            _ => return self.stuck(&alarms, &focus, &narrowed),
        }
        Flow::Again
    }

    /// A checkpoint that has come due, has passed, or needs a judge.
    fn checkpoint_event(&self) -> Option<Event> {
        let (state, number) = (&*self.state, self.state.round.number);
        if state.agent().checkpoints.is_empty() {
            return None;
        }
        let is_due = |checkpoint: &&belay_ir::Checkpoint| {
            matches!(checkpoint.due, Due::EveryRounds(every) if number > 0 && number % every == 0)
                && state.course.due_at.get(&checkpoint.name) != Some(&number)
        };
        if let Some(checkpoint) = state.agent().checkpoints.iter().find(is_due) {
            return Some(Event::CheckpointDue { name: checkpoint.name.clone() });
        }
        state.plan_progress(&state.standing().needs).checkpoints.into_iter().find_map(|checked| {
            match checked.needs.unjudged.first() {
                _ if checked.passes => Some(Event::CheckpointPassed {
                    name: checked.checkpoint.name.clone(),
                    read: checked.needs.read.into_iter().collect(),
                }),
                Some(judgement) if !checked.needs.wants_work() => {
                    Some(Event::ModelWanted { task: Task::Judge(judgement.clone()), complaint: None })
                }
                _ => None,
            }
        })
    }

    fn supervise(&mut self) -> Option<Flow> {
        let every = self.catalog.agent().supervise.as_ref()?.every;
        (self.state.round.number >= self.state.course.supervised.saturating_add(every)
            && self.has_model(Purpose::Supervise))
        .then(|| {
            self.want(Task::Supervise);
            Flow::Again
        })
    }

    pub(super) fn narrow(&mut self, focus: &Focus) -> Narrowed<'a> {
        let input = self.rules.covers(Stage::Offer).then(|| self.state.gate_input(&self.rules));
        let (actions, mut offers) = (&self.catalog.agent().actions, std::mem::take(&mut self.state.offers));
        input.iter().for_each(|input| offers.review(&self.rules.0, input, actions.len()));
        let offer = |position, action: &Action| {
            input.as_ref().map_or_else(Vec::new, |input| self.rules.objections(input, &mut offers, position, action))
        };
        let mut narrowed = self.state.narrow(actions, focus, offer);
        self.state.offers = offers;
        self.drop_unreliable(focus, &mut narrowed);
        narrowed
    }

    /// Starts a round with a forced move, a model's decision or the solver's. False if there is nothing to decide.
    fn open_round(&mut self, focus: &Focus, narrowed: &Narrowed<'a>) -> bool {
        let forced: Vec<(&Action, Vec<Value>)> = self
            .state
            .forced_moves(narrowed, focus)
            .into_iter()
            .map(|each| (each.action, each.fresh.clone()))
            .collect();
        let can_talk = self.catalog.agent().goal.is_none();
        let (by, moves) = match self.has_model(Purpose::Decide) || can_talk {
            _ if !forced.is_empty() => (Some(Chooser::Forced), forced),
            true if can_talk || !narrowed.candidates.is_empty() => (None, Vec::new()),
            true => return false,
            false => match self.state.solve(narrowed, &focus.gap) {
                Some(found) => (Some(Chooser::Solver), vec![found]),
                None => return false,
            },
        };
        let steps: Vec<Name> =
            focus.steps.iter().map(|(name, ..)| name.clone()).filter(|name| !name.is_empty()).collect();
        let offer = if by.is_some() { Some(Offer::of_all(narrowed)) } else { self.funnel(focus, narrowed) };
        let Some(Offer { offered, withheld, unrecalled }) = offer else { return true };
        self.emit(Event::Round {
            number: self.state.round.number + 1,
            steps,
            gap: gap_names(&focus.gap),
            offered,
            withheld: narrowed.withheld.iter().cloned().chain(withheld).collect(),
            unrecalled,
        });
        let Some(by) = by else {
            self.want(Task::Decide);
            return true;
        };
        for (action, calls) in moves {
            let step =
                focus.step_for(action, self.state).cloned().or_else(|| self.state.course.wanted.as_ref()?.step.clone());
            let fan_out = |args: Value| {
                if action.is_closed() {
                    vec![args]
                } else {
                    self.fan_out(action, args.as_map().cloned().unwrap_or_default())
                        .into_iter()
                        .map(Value::from)
                        .collect()
                }
            };
            for args in calls.into_iter().flat_map(fan_out).collect::<Vec<_>>() {
                self.propose(Proposal {
                    action: action.name.clone(),
                    args,
                    by,
                    step: step.clone(),
                    reason: None,
                    cited: Vec::new(),
                });
            }
        }
        true
    }

    /// No candidate is left. A failure that still stands explains that better than being stuck does.
    fn stuck(&mut self, alarms: &[Alarm], focus: &Focus, narrowed: &Narrowed) -> Flow {
        if let Some(flow) = alarms.iter().find_map(|alarm| self.correct(alarm)) {
            return flow;
        }
        let mut reasons: Vec<String> = alarms
            .iter()
            .filter(|alarm| !crate::correct::fires_once(alarm.signal) || alarm.subject.is_none())
            .map(|alarm| alarm.message.clone())
            .collect();
        if focus.gap.wants_work() {
            reasons.push(format!("nothing can supply {}", text::list(focus.gap.names(), 8)));
        }
        reasons.extend(narrowed.obstacles.iter().take(6).cloned());
        let spent = narrowed.candidates.iter().filter(|candidate| candidate.closes > 0);
        reasons.extend(
            spent.map(|candidate| format!("{}: the solver has nothing new to try with it", candidate.action.name)),
        );
        reasons.extend(self.unmet_otherwise(focus).filter(|_| reasons.is_empty()));
        let read = focus.gap.read.iter().chain(&narrowed.behind).chain(alarms.iter().flat_map(|alarm| &alarm.facts));
        let failed = narrowed.failed_call.map(|id| &self.state.calls[id]);
        let alarm = Alarm {
            facts: read.cloned().collect::<std::collections::BTreeSet<_>>().into_iter().collect(),
            call: narrowed.failed_call,
            step: failed
                .and_then(|call| call.proposal.step.clone())
                .or_else(|| focus.steps.first().map(|(name, ..)| name.clone()).filter(|name| !name.is_empty())),
            ..Alarm::new(Signal::Stuck, None, reasons.join("; "))
        };
        let alarm = alarm.signed(format!("{} {}", self.state.facts.clock, self.state.writes));
        self.correct(&alarm).unwrap_or_else(|| self.interrupt(format!("stuck: {}", alarm.message)))
    }

    /// Why the run cannot finish, when no fact is missing and no event has fired.
    fn unmet_otherwise(&self, focus: &Focus) -> Option<String> {
        match (self.state.standing().output, focus.steps.first()) {
            (_, Some((step, ..))) => Some(format!("the step `{step}` cannot reach its `until`")),
            (Err(unknown), _) => Some(format!(
                "the output is unknown: {}",
                crate::look::view::why_unknown(&unknown, &Default::default())
            )),
            _ => Some("no action is left to try".into()),
        }
    }
}

fn gap_names(gap: &Needs) -> Vec<String> {
    let mut names = gap.names();
    let mut shown: Vec<String> = names.by_ref().take(GAP_NAMES).collect();
    shown.extend(Some(names.count()).filter(|more| *more > 0).map(|more| format!("{more} more")));
    shown
}
