//! Who is calling, and what they may see and do.

use belay_runtime::Waiting;
use belay_runtime::internal::{Head, Service};
use serde_json::Value as Json;

use crate::problem::{Outcome, Problem};

pub(crate) struct Caller {
    pub(crate) id: String,
    pub(crate) principal: Json,
    /// There is no `[auth]`, so whoever is at this machine is every party at once.
    pub(crate) is_everyone: bool,
}

impl Caller {
    pub(crate) fn sender(&self) -> belay_engine::Sender {
        belay_engine::Sender { id: self.id.clone(), is_admin: self.is_admin(), principal: None }
    }

    pub(crate) fn new(principal: Option<&Json>, is_everyone: bool) -> Result<Self, String> {
        let principal = belay_engine::principal(principal).map_err(|error| error.to_string())?.to_json();
        Ok(Self { id: principal["id"].as_str().unwrap_or_default().into(), principal, is_everyone })
    }

    fn has(&self, role: &str) -> bool {
        self.is_everyone
            || self.principal["roles"].as_array().is_some_and(|roles| roles.iter().any(|each| each == role))
    }

    pub(crate) fn is_admin(&self) -> bool {
        self.has("admin")
    }

    pub(crate) fn is_approver(&self) -> bool {
        self.has("approver")
    }

    pub(crate) fn sees(&self, run: &Head) -> bool {
        self.is_admin() || run.is_owned_by(&self.id)
    }

    pub(crate) fn run(&self, service: &Service, id: &str) -> Outcome<Head> {
        service.store().head(id)?.filter(|run| self.sees(run)).ok_or_else(|| Problem::none("run", id))
    }

    pub(crate) fn may_approve(&self, run: &Head, wait: &Waiting) -> Result<(), &'static str> {
        match (wait.of.as_deref(), run.is_owned_by(&self.id)) {
            _ if self.is_everyone => Ok(()),
            (Some("user"), true) => Ok(()),
            (Some("user"), false) => Err("the rule asks the run's own user to confirm this"),
            _ if !self.is_approver() => Err("approving takes the `approver` role"),
            (_, true) => Err("nobody approves their own run; ask another approver"),
            (_, false) => Ok(()),
        }
    }
}
