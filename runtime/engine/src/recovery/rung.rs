//! One correction on an event's ladder.

use crate::journal::{Flow, Journal};
use crate::log::{Alarm, Event, Remedy};

#[derive(Clone, Copy)]
pub(crate) struct Rung<'a> {
    pub(crate) alarm: &'a Alarm,
    pub(crate) position: usize,
}

impl Rung<'_> {
    pub(super) fn apply(self, journal: &mut Journal, remedy: Remedy) -> Flow {
        journal.emit(Event::Corrected { alarm: self.alarm.clone(), rung: self.position, remedy });
        Flow::Again
    }

    /// Tells the model once, and takes the event off the list.
    pub(super) fn tell(self, journal: &mut Journal) {
        let recovery = &journal.state().recovery;
        if recovery.times_used(self.alarm, self.position) == 0 || recovery.pending.contains(self.alarm) {
            self.apply(journal, Remedy::Tell);
        }
    }

    /// It has nothing left to try.
    pub(super) fn spend(self, journal: &mut Journal, why: String) {
        journal.emit(Event::RungSpent { signature: self.alarm.signature.clone(), rung: self.position, why });
    }
}
