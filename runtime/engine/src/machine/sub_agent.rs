//! Sub-agents. One runs inside its caller's state and log, under its caller's limits and policies.

use belay_ir::{Action, FactRef, text};

use crate::effects::{self, Outcome};
use crate::error::{BadInput, Inconsistency};
use crate::input::Lead;
use crate::intake::results::Intake;
use crate::journal::Journal;
use crate::log::{CallError, CallId, ErrorKind, Experience, Status, Wait, WaitsOn};
use crate::machine::command::Outbox;
use crate::machine::start::begin;
use crate::state::State;

/// The machine's own loop, which drives a sub-agent as it does the top one.
pub(super) type Advance = fn(&mut Journal, &mut Outbox);

pub(super) fn start(journal: &mut Journal, call: CallId, action: &Action) {
    let state = journal.state();
    let (run, principal, args) = (state.run.clone(), state.principal.clone(), state.calls[call].arg_map().clone());
    let started = journal.in_sub(call, |sub| {
        let mut given = Vec::new();
        for (name, value) in &args {
            let fix = format!("`{}` does not take it", sub.agent().name);
            let input = sub.agent().input(name).ok_or(BadInput::UnknownInput { name: name.to_string(), fix })?;
            let typed = input.field.ty.conform(value);
            given.push((
                FactRef::whole(name),
                typed.map_err(|mismatch| BadInput::BadValue { name: name.to_string(), mismatch })?,
            ));
        }
        begin(sub, run, principal, given, Experience::default(), Lead::Own);
        Ok(())
    });
    if let Err(problem) = started {
        effects::settle(journal, call, action, Outcome::turned_away(ErrorKind::InvalidArgs, problem.to_string()));
    }
}

pub(super) fn drive<'a>(
    journal: &mut Journal<'a>,
    outbox: &mut Outbox,
    id: CallId,
    action: &'a Action,
    advance: Advance,
) {
    let state = journal.state();
    if state.recovery.writes_to_review.contains(&id) && !state.subs.get(&id).is_some_and(State::has_written) {
        return effects::abandon(journal, id, effects::OUTDATED);
    }
    let advanced = journal.in_sub(id, |sub| {
        advance(sub, outbox);
        Ok(())
    });
    match advanced {
        Ok(()) => {}
        Err(BadInput::Bug(fault)) => return journal.fail(fault),
        Err(_) => return journal.fail(Inconsistency::Missing("set of policies for a sub-agent")),
    }
    let Some(sub) = journal.state().subs.get(&id) else { return };
    match (sub.status, sub.ending.output.clone(), sub.wait.clone()) {
        (Status::Running, ..) => journal.blockers.busy = true,
        (Status::Waiting, _, Some(wait)) => {
            let all = [wait].into_iter().chain(sub.other_waits.clone());
            journal.blockers.waits.extend(all.map(|wait| Wait { on: WaitsOn::Sub(id), ..wait }));
        }
        (Status::Finished, Some(output), _) => {
            let has_written = sub.has_written();
            let outcome = match (Intake { journal, id, action }).value(&output) {
                Outcome::Failed { error, .. } if has_written => Outcome::Lost(error),
                outcome => outcome,
            };
            effects::settle(journal, id, action, outcome);
        }
        (status, ..) => {
            let (why, has_written) = (why_it_stopped(sub), sub.has_written());
            if !has_written {
                effects::settle(journal, id, action, Outcome::turned_away(ErrorKind::Failed, why));
            } else if status == Status::Interrupted {
                // Starting it again would repeat its writes, so the call stays open and a resume goes on inside it.
                journal.interrupt(why);
            } else {
                effects::settle(journal, id, action, Outcome::Lost(CallError::new(ErrorKind::Failed, why)));
            }
        }
    }
}

fn why_it_stopped(sub: &State) -> String {
    let reason = sub.ending.reason.as_deref().unwrap_or_default();
    let mut why = format!("the sub-agent `{}` stopped: {reason}", sub.agent().name);
    let writes = text::list(sub.writes_made().map(|id| sub.title(id)), 8);
    if !writes.is_empty() {
        why += &format!("; it had already made {writes}");
    }
    why
}
