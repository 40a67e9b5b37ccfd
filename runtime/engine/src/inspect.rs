//! A read-only look into a run, for a test that drives it.

use belay_ir::{Action, Name, Value};

use crate::catalog::Catalog;
use crate::log::{CallId, Status, Wait, Withheld};
use crate::query::choices::Choices;
use crate::state::State;
use crate::state::view::View;

/// One agent of a run. It hides nothing.
#[derive(Clone, Copy)]
pub struct Inspector<'a>(&'a State);

impl<'a> Inspector<'a> {
    pub(crate) fn of(state: &'a State) -> Self {
        Self(state)
    }

    pub fn catalog(self) -> &'a Catalog {
        &self.0.catalog
    }

    pub fn status(self) -> Status {
        self.0.status
    }

    /// What it is waiting for, if it is waiting.
    pub fn wait(self) -> Option<&'a Wait> {
        self.0.wait.as_ref().filter(|_| self.0.status == Status::Waiting)
    }

    pub fn output(self) -> Option<&'a Value> {
        self.0.ending.output.as_ref()
    }

    /// Why it ended.
    pub fn reason(self) -> Option<&'a str> {
        self.0.ending.reason.as_deref()
    }

    pub fn view(self) -> View<'a> {
        View::of(self.0)
    }

    pub fn round(self) -> u32 {
        self.0.round.number
    }

    pub fn gap(self) -> &'a [String] {
        &self.0.round.gap
    }

    pub fn offered(self) -> &'a [Name] {
        &self.0.round.offered
    }

    pub fn withheld(self, action: &str) -> Option<&'a Withheld> {
        self.0.round.withheld.get(action)
    }

    /// The values that an open parameter can take now, for each one that has a list of them.
    pub fn choices(self, action: &Action) -> Vec<(Name, Vec<Value>)> {
        Choices::of(self.0, action).listed
    }

    /// The sub-agent that these calls lead to.
    pub fn sub_agent(self, path: &[CallId]) -> Option<Self> {
        self.0.descend(path).map(Self)
    }

    /// The agent, or the sub-agent, whose round it is.
    pub fn deciding(self) -> Self {
        let at_work = self.0.subs.values().find(|sub| matches!(sub.status, Status::Running | Status::Waiting));
        at_work.map_or(self, |sub| Self(sub).deciding())
    }
}
