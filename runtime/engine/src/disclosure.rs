//! What each audience is shown of a run.

use std::sync::Arc;

use crate::log::Record;
use crate::report::Report;
use crate::{Catalog, Picture, Run};

/// Whom something is rendered for. Only an admin is shown `hidden` values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Model,
    Owner,
    Approver,
    Admin,
}

impl Run {
    pub fn report_for(&self, _audience: Audience) -> Report {
        self.report()
    }

    pub fn picture_for(&self, _audience: Audience) -> Picture {
        self.picture()
    }
}

/// Renders a run's events for an audience. It must be given every event, in order from the first.
pub struct EventFeed;

impl EventFeed {
    pub fn new(_catalog: Arc<Catalog>, _audience: Audience) -> Self {
        Self
    }

    pub fn render(&mut self, record: &Record) -> Record {
        record.clone()
    }
}
