//! Breakers, which give a service that keeps failing a rest.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use belay_ir::Name;
use belay_ir::time::{Duration, Time};

/// Transient failures in a row that open one: one call with the default retries.
const FAILURES: u32 = 4;
const PAUSE: Duration = Duration::seconds(30);

#[derive(Clone, Copy, Default)]
pub(crate) struct Breaker {
    failures: u32,
    pub(crate) rests_until: Option<Time>,
}

impl Breaker {
    /// `is_last`: the call has no retry left.
    pub(crate) fn note_failure(&mut self, is_last: bool, at: Time, not_before: Option<Time>) {
        self.failures += 1;
        if is_last && self.failures >= FAILURES {
            self.rests_until = Some(at.after(PAUSE));
        }
        self.rests_until = self.rests_until.max(not_before);
    }

    pub(crate) fn close(&mut self) {
        *self = Self::default();
    }
}

/// Those that the runs of one server share, by service.
#[derive(Default)]
pub struct Breakers(Mutex<HashMap<Name, Breaker>>);

impl Breakers {
    pub(crate) fn with<T>(&self, service: &Name, work: impl FnOnce(&mut Breaker) -> T) -> T {
        work(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(service.clone()).or_default())
    }
}
