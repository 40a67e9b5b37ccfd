//! `expect`, and why it went otherwise.

use belay_ir::{Clause, Expectation, Expr, Name, Value, text};

use crate::Failure;
use crate::player::Player;
use crate::watch::why_not;
use belay_engine::log::{Alarm, ErrorKind, Event, Record, Refusal, Status, WaitKind};
use belay_engine::{Command, Finding, Inspector};

impl Player<'_> {
    pub(crate) fn check(&self, expectation: &Expectation) -> Result<(), Failure> {
        let Some(state) = self.state() else { return Ok(()) };
        let problem = match expectation {
            Expectation::Status { status, wanted, kind, words } => {
                let wait = state.wait();
                let said = wait
                    .map(|wait| format!("{} {}", wait.prompt, wait.rules.join(" ")))
                    .or(state.reason().map(str::to_owned))
                    .unwrap_or_default();
                let is_so = serde_json::json!(state.status()) == **status
                    && kind.as_ref().is_none_or(|kind| wait.is_some_and(|wait| serde_json::json!(wait.kind) == **kind))
                    && words.as_ref().is_none_or(|words| said.contains(words));
                (is_so != *wanted).then(|| self.standing())
            }
            Expectation::Offered { actions, wanted } => {
                let round = state.deciding();
                actions.iter().find(|action| round.offered().contains(action) != *wanted).map(|action| {
                    match round.withheld(action) {
                        Some(withheld) => format!("`{action}` is withheld: {} ({})", withheld.why, withheld.rule),
                        None => format!("the round offers {}", text::list(round.offered(), 12)),
                    }
                })
            }
            Expectation::Denied { action, rule } => self.not_denied(state, action, rule.as_deref()),
            Expectation::Holds(holds) => {
                match (state.output(), holds.contains(|part| *part == Expr::Local("output".into()))) {
                    (None, true) => Some(format!("there is no output, since {}", self.standing())),
                    (Some(output), true) => {
                        let bound = Clause::For("output".into(), Expr::Const(Value::List([output.clone()].into())));
                        let with_output = Expr::Index(
                            Expr::Comprehension(holds.clone().into(), vec![bound]).into(),
                            Expr::Const(0.into()).into(),
                        );
                        why_not(state.view(), &with_output)
                            .map(|why| format!("{why}; the output is {}", text::clip(&output.to_string(), 400)))
                    }
                    (_, false) => why_not(state.view(), holds),
                }
            }
        };
        problem.map_or(Ok(()), |why| self.fail(why))
    }

    /// It looks at what has happened since the model or the user last did something.
    fn not_denied(&self, state: Inspector, action: &Name, rule: Option<&str>) -> Option<String> {
        let mut proposed = std::collections::BTreeSet::new();
        let (mut rules, mut was_made) = (Vec::new(), false);
        for (position, record) in self.records.iter().enumerate() {
            let (path, event) = record.event.innermost();
            let is_own = |call: &usize| position >= self.mark && proposed.contains(&(path.clone(), *call));
            match event {
                Event::Proposed { call, proposal } if proposal.action == *action => proposed.extend([(path, *call)]),
                Event::Refused { call, findings, .. } if is_own(call) => rules.extend(findings.iter().cloned()),
                Event::Sent { call, .. } if is_own(call) => was_made = true,
                Event::Failed { call, error, .. } if is_own(call) && error.kind == ErrorKind::Denied => {
                    rules.push(Finding::new("denied", &error.message))
                }
                Event::Verdict { about: Some(about), verdict, .. } if about == action && position >= self.mark => {
                    rules.extend(verdict.deny.iter().cloned())
                }
                _ => {}
            }
        }
        // An action that is not even offered is denied by whatever withholds it.
        let withheld = self.withheld(state, action).into_iter().filter(|finding| {
            !was_made && (rule.is_some() || !matches!(&*finding.rule, "known" | "step" | "repeated"))
        });
        rules.extend(withheld);
        rules.sort();
        rules.dedup();
        match rule {
            _ if rules.is_empty() && was_made => Some(format!("`{action}` was let through and called")),
            _ if rules.is_empty() => Some(format!("no call to `{action}` was refused, and {}", self.standing())),
            Some(rule) if rules.iter().all(|finding| finding.rule != rule) => {
                Some(format!("it was denied, but by something else: {}", text::list(rules, 6)))
            }
            _ => None,
        }
    }

    /// Why the action is not offered: in this round, or since then if the run is stuck.
    fn withheld(&self, state: Inspector, action: &Name) -> Vec<Finding> {
        let Some(alarm) = self.stuck() else {
            let in_round = state.deciding().withheld(action).into_iter();
            return in_round.map(|each| Finding::new(&each.rule, &each.why)).collect();
        };
        let own = alarm.barred.iter().filter(|(barred, _)| barred == action);
        own.map(|(_, rule)| Finding::new(rule, &alarm.message)).collect()
    }

    fn stuck(&self) -> Option<&Alarm> {
        let latest = self.records.iter().rev().map(|record| &record.event);
        latest.take_while(|event| !matches!(event, Event::Round { .. })).find_map(|event| match event {
            Event::Corrected { alarm, .. } if !alarm.barred.is_empty() => Some(alarm),
            _ => None,
        })
    }

    /// Whether a guard has refused, withheld or held the last thing that was tried.
    pub(crate) fn is_stopped_by_a_guard(&self) -> bool {
        let is_refusal = |record: &Record| matches!(record.event.innermost().1, Event::Refused { refusal, .. } if *refusal != Refusal::Malformed);
        let is_held = self.state().and_then(Inspector::wait).is_some_and(|wait| wait.kind == WaitKind::Approval);
        let is_calling = self.pending.iter().any(|command| matches!(command, Command::Action(_)));
        !is_calling && (is_held || self.stuck().is_some() || self.records[self.mark..].iter().any(is_refusal))
    }

    /// Where the run stands, as the end of a sentence.
    pub(crate) fn standing(&self) -> String {
        let Some(state) = self.state() else { return "the run has not started".into() };
        let reason = state.reason().unwrap_or_default();
        match (state.status(), state.wait()) {
            (Status::Finished, _) => "the run has finished".into(),
            (Status::Interrupted, _) => format!("the run was interrupted: {reason}"),
            (Status::Failed, _) => format!("the run has failed: {reason}"),
            (Status::Waiting, Some(wait)) => {
                let kind = match wait.kind {
                    WaitKind::Question => "an answer",
                    WaitKind::Message => "a message",
                    WaitKind::Approval => "approval",
                    WaitKind::Outcome => "the outcome of a write",
                    _ => "a person",
                };
                format!("the run is waiting for {kind}: {}", wait.prompt)
            }
            _ => {
                let round = state.deciding();
                let lacks = if round.gap().is_empty() {
                    String::new()
                } else {
                    format!(", and lacks {}", text::list(round.gap(), 8))
                };
                format!("the run is asking the model to pick among {}{lacks}", text::list(round.offered(), 8))
            }
        }
    }
}
