//! Cancelling a run. Every open call is closed in the record, as far as its fate is known.

use belay_ir::text;

use super::Step;
use crate::BadInput;
use crate::log::{CallError, ErrorKind, Event, Status};
use crate::state::calls::Phase;

impl Step<'_> {
    pub(super) fn cancel(&mut self, person: &str) -> Result<(), BadInput> {
        if matches!(self.state.status, Status::Finished | Status::Failed) {
            return Err(BadInput("the run has already ended".into()));
        }
        let (why, mut in_doubt) = (format!("cancelled by {person}"), Vec::new());
        for call in self.state.open.clone() {
            let (is_write, made) =
                (self.action_of(call).is_some_and(|action| !action.is_read()), &self.state.calls[call]);
            let (phase, title, was_sent) = (made.phase.clone(), made.title(), made.attempts > 0);
            match phase {
                Phase::Delegated => {
                    self.in_sub(call, |sub| sub.cancel(person).or(Ok(())))?;
                    let sub = self.state.subs.get(&call);
                    in_doubt.extend(sub.is_some_and(|sub| !sub.open.is_empty()).then_some(title));
                    let took_effect = sub.is_some_and(|sub| sub.has_written());
                    self.emit(Event::Failed { call, error: CallError::new(ErrorKind::Failed, &why), took_effect });
                }
                Phase::Held(_) => {
                    self.emit(Event::Failed {
                        call,
                        error: CallError::new(ErrorKind::Failed, &why),
                        took_effect: is_write,
                    });
                }
                Phase::Unknown(_) => in_doubt.push(title),
                _ if is_write && was_sent => {
                    self.emit(Event::OutcomeUnknown { call, error: CallError::new(ErrorKind::Failed, &why) });
                    in_doubt.push(title);
                }
                _ => self.emit(Event::Dropped { call, why: why.clone() }),
            }
        }
        if self.state.consult.is_some() {
            self.emit(Event::ModelSkipped { why: why.clone() });
        }
        let doubt = (!in_doubt.is_empty()).then(|| format!("; {} may have taken effect", text::list(in_doubt, 8)));
        self.emit(Event::Ended { status: Status::Failed, reason: Some(why + &doubt.unwrap_or_default()), reply: None });
        Ok(())
    }
}
