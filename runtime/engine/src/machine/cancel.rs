//! Cancelling a run. Every open call is closed in the record, as far as its fate is known.

use belay_ir::text;

use crate::effects::{self, Outcome};
use crate::error::BadInput;
use crate::journal::Journal;
use crate::log::{CallError, ErrorKind, Event, Status};
use crate::state::calls::Phase;

pub(super) fn cancel(journal: &mut Journal, person: &str) -> Result<(), BadInput> {
    if matches!(journal.state().status, Status::Finished | Status::Failed) {
        return Err(BadInput::Ended);
    }
    let mut why = format!("cancelled by {person}");
    let lost = || Outcome::Lost(CallError::new(ErrorKind::Failed, &why));
    let mut in_doubt = Vec::new();
    for id in journal.state().calls.open.clone() {
        let Some(action) = journal.action_of(id) else { continue };
        match journal.state().calls[id].phase {
            Phase::Delegated => {
                journal.in_sub(id, |sub| cancel(sub, person).or(Ok(())))?;
                let sub = journal.state().subs.get(&id);
                if sub.is_some_and(|sub| !sub.calls.open.is_empty()) {
                    in_doubt.push(journal.state().title(id));
                }
                let has_written = sub.is_some_and(|sub| sub.has_written());
                let outcome = if has_written { lost() } else { Outcome::turned_away(ErrorKind::Failed, &why) };
                effects::conclude(journal, id, action, outcome);
            }
            Phase::Held(_) => effects::conclude(journal, id, action, lost()),
            Phase::Unknown(_) => {}
            _ => effects::abandon(journal, id, &why),
        }
        if journal.state().calls.open.contains(&id) {
            in_doubt.push(journal.state().title(id));
        }
    }
    if journal.state().consult.is_some() {
        journal.emit(Event::ModelSkipped { why: why.clone() });
    }
    if !in_doubt.is_empty() {
        why += &format!("; {} may have taken effect", text::list(in_doubt, 8));
    }
    journal.end(Status::Failed, why);
    Ok(())
}
