//! Who is calling, and what they may see and do.

use belay_engine::log::Event;
use belay_engine::{Audience, BadInput, Sender};
use belay_runtime::internal::{ANONYMOUS, Head};
use belay_runtime::{Error, Store, Waiting};
use serde_json::Value as Json;

use crate::problem::{Outcome, Problem};

pub(crate) struct Caller {
    pub(crate) id: String,
    pub(crate) principal: Json,
    /// There is no `[auth]`, so whoever is at this machine is every party at once.
    is_everyone: bool,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum NotTheirApproval {
    #[error("the rule asks the run's own user to confirm this")]
    NotTheUser,
    #[error("approving takes the `approver` role")]
    NoRole,
    #[error("nobody approves their own run; ask another approver")]
    OwnRun,
}

impl Caller {
    pub(crate) fn new(principal: Option<&Json>, is_everyone: bool) -> Result<Self, BadInput> {
        let principal = belay_engine::principal(principal)?.to_json();
        Ok(Self { id: principal["id"].as_str().unwrap_or_default().into(), principal, is_everyone })
    }

    fn has(&self, role: &str) -> bool {
        let roles = self.principal["roles"].as_array();
        self.is_everyone || roles.is_some_and(|roles| roles.iter().any(|each| each == role))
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

    /// Whom a run is rendered for, when it is shown to this caller.
    pub(crate) fn audience(&self, run: &Head) -> Audience {
        if self.is_admin() {
            Audience::Admin
        } else if run.is_owned_by(&self.id) {
            Audience::Owner
        } else {
            Audience::Approver
        }
    }

    /// For a filter: only an admin lists the runs of others.
    pub(crate) fn only_own(&self) -> Option<String> {
        (!self.is_admin()).then(|| self.id.clone())
    }

    pub(crate) fn run(&self, store: &Store, id: &str) -> Outcome<Head> {
        store.head(id)?.filter(|run| self.sees(run)).ok_or_else(|| Problem::none("run", id))
    }

    pub(crate) fn may_approve(&self, run: &Head, wait: &Waiting) -> Result<(), NotTheirApproval> {
        match (wait.of.as_deref(), run.is_owned_by(&self.id)) {
            _ if self.is_everyone => Ok(()),
            (Some("user"), true) => Ok(()),
            (Some("user"), false) => Err(NotTheirApproval::NotTheUser),
            _ if !self.is_approver() => Err(NotTheirApproval::NoRole),
            (_, true) => Err(NotTheirApproval::OwnRun),
            (_, false) => Ok(()),
        }
    }

    /// For a ruling on a call that the run has already chosen: an approval, or word of a write's outcome.
    /// The run takes the caller's present roles only if it is their own.
    pub(crate) fn as_judge(&self, run: &Head) -> Sender {
        let has_credential = !(self.is_everyone && self.id == ANONYMOUS);
        let principal = (has_credential && run.is_owned_by(&self.id)).then(|| self.principal.clone());
        Sender { id: self.id.clone(), is_admin: self.is_admin(), principal }
    }

    /// For anything that steers the run, such as a message. It goes on with the caller's present roles, so that an
    /// admin cannot borrow those of its owner, and it stays its owner's.
    pub(crate) fn as_author(&self, store: &Store, run: &Head) -> Result<Sender, Error> {
        let mut sender = self.as_judge(run);
        if !self.is_everyone && !run.is_owned_by(&self.id) {
            let mut principal = self.principal.clone();
            principal["id"] = owner_of(store, run)?.into();
            sender.principal = Some(principal);
        }
        Ok(sender)
    }
}

/// The id of the principal whose run it is.
pub(crate) fn owner_of(store: &Store, run: &Head) -> Result<String, Error> {
    Ok(match store.events(&run.id, 0, 1)?.first().map(|record| &record.event) {
        Some(Event::Started { principal, .. }) => principal.get("id").map(|id| id.to_text()).unwrap_or_default(),
        _ => String::new(),
    })
}
