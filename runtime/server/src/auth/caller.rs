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
    #[error("approving takes the {0} role")]
    NoRole(String),
    #[error("you have approved this already, and it needs another person")]
    AlreadyAgreed,
    #[error("nobody approves their own run; ask another approver")]
    OwnRun,
}

impl Caller {
    pub(crate) fn new(principal: Option<&Json>, is_everyone: bool) -> Result<Self, BadInput> {
        let principal = belay_engine::principal(principal)?.to_json();
        Ok(Self { id: principal["id"].as_str().unwrap_or_default().into(), principal, is_everyone })
    }

    /// The end user whom a back end speaks for, or else the caller. It has their id and principal, and no other use.
    pub(crate) fn acting_for(&self, user: Option<Json>) -> Outcome<Self> {
        let principal = match user {
            None => self.principal.clone(),
            Some(_) if !self.is_backend() => return Err(Problem::forbidden("`on_behalf_of` takes the `backend` role")),
            Some(Json::String(id)) => serde_json::json!({ "id": id }),
            Some(principal) if principal["id"].is_string() => principal,
            Some(_) => return Err(Problem::invalid("`on_behalf_of` is a user's id, or a principal that has an `id`")),
        };
        Self::new(Some(&principal), false).map_err(|problem| Problem::invalid(problem.to_string()))
    }

    fn roles(&self) -> impl Iterator<Item = &str> {
        self.principal["roles"].as_array().into_iter().flatten().filter_map(Json::as_str)
    }

    fn has(&self, role: &str) -> bool {
        self.is_everyone || self.roles().any(|each| each == role)
    }

    /// Any role may be one that a rule asks an approver to have.
    pub(crate) fn has_roles(&self) -> bool {
        self.is_everyone || self.roles().next().is_some()
    }

    pub(crate) fn is_needed_for(&self, wait: &Waiting) -> bool {
        if wait.needs.is_empty() { self.is_approver() } else { wait.needs.iter().any(|needed| self.has(&needed.role)) }
    }

    /// It can act for any user, so it may do to a run what its owner may.
    fn is_backend(&self) -> bool {
        self.has("backend")
    }

    pub(crate) fn speaks_for(&self, run: &Head) -> bool {
        run.is_owned_by(&self.id) || self.is_backend()
    }

    pub(crate) fn is_admin(&self) -> bool {
        self.has("admin")
    }

    pub(crate) fn is_approver(&self) -> bool {
        self.has("approver")
    }

    pub(crate) fn sees(&self, run: &Head) -> bool {
        self.is_admin() || self.speaks_for(run)
    }

    /// Whom a run is rendered for, when it is shown to this caller.
    pub(crate) fn audience(&self, run: &Head) -> Audience {
        if self.is_admin() {
            Audience::Admin
        } else if self.speaks_for(run) {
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
        let roles = || belay_ir::text::list(wait.needs.iter().map(|needed| format!("`{}`", needed.role)), 8);
        match (wait.of.as_deref(), self.speaks_for(run)) {
            _ if wait.approved_by.contains(&self.id) => Err(NotTheirApproval::AlreadyAgreed),
            _ if self.is_everyone => Ok(()),
            (Some("user"), true) => Ok(()),
            (Some("user"), false) => Err(NotTheirApproval::NotTheUser),
            _ if self.is_needed_for(wait) && !self.speaks_for(run) => Ok(()),
            _ if self.is_needed_for(wait) => Err(NotTheirApproval::OwnRun),
            _ if wait.needs.is_empty() => Err(NotTheirApproval::NoRole("`approver`".into())),
            _ => Err(NotTheirApproval::NoRole(roles())),
        }
    }

    /// For a ruling on a call that the run has already chosen: an approval, or word of a write's outcome.
    /// The run takes the caller's present roles only if it is their own.
    pub(crate) fn as_judge(&self, run: &Head) -> Sender {
        let has_credential = !(self.is_everyone && self.id == ANONYMOUS);
        let principal = (has_credential && run.is_owned_by(&self.id)).then(|| self.principal.clone());
        let roles = (!self.is_everyone).then(|| self.roles().map(str::to_owned).collect());
        Sender { id: self.id.clone(), roles, is_admin: self.is_admin(), principal }
    }

    /// For anything that steers the run, such as a message. It goes on with the caller's present roles, so that an
    /// admin cannot borrow those of its owner, and it stays its owner's.
    pub(crate) fn as_author(&self, store: &Store, run: &Head) -> Result<Sender, Error> {
        let mut sender = self.as_judge(run);
        if !self.speaks_for(run) {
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
