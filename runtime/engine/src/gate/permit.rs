//! The commands that make a host act. Their fields are private and their constructors belong to
//! the gate, so a host cannot call a model or an action that the gate did not clear.

use belay_ir::time::Duration;
use belay_ir::{Name, Purpose, Value};

use crate::Target;
use crate::log::CallId;
use crate::model::ModelRequest;

#[derive(Debug)]
pub enum Command {
    Action(ActionCall),
    Model(ModelCall),
}

/// Says which command an input answers.
#[derive(Clone, Debug, PartialEq)]
pub struct Ticket {
    /// The calls that lead to the sub-agent, from the top.
    pub(crate) path: Vec<CallId>,
    pub(crate) id: usize,
    pub(crate) attempt: u32,
}

impl Ticket {
    /// The calls that lead to its sub-agent, its call, and which attempt at that it is.
    pub fn parts(&self) -> (&[CallId], CallId, u32) {
        (&self.path, self.id, self.attempt)
    }
}

/// Whom a call is made for.
#[derive(Debug)]
pub struct Caller {
    pub run: Name,
    pub principal: Value,
}

/// What a call means to a cache of reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reuse {
    Never,
    /// Its result holds for this long. `may_be_old`: an earlier one will do for this call.
    Read {
        lifetime: Duration,
        may_be_old: bool,
    },
    /// A write, after which no earlier result is to be trusted.
    Spoils,
}

#[derive(Debug)]
pub struct ActionCall {
    pub(super) ticket: Ticket,
    pub(super) action: Name,
    pub(super) args: Value,
    pub(super) target: Target,
    pub(super) timeout: Duration,
    pub(super) key: String,
    pub(super) reuse: Reuse,
    pub(super) caller: Caller,
}

impl ActionCall {
    pub fn ticket(&self) -> &Ticket {
        &self.ticket
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    pub fn reuse(&self) -> Reuse {
        self.reuse
    }

    pub fn is_write(&self) -> bool {
        self.reuse == Reuse::Spoils
    }

    pub fn action(&self) -> &str {
        &self.action
    }

    /// A record. Its `Display` is JSON text with every digit.
    pub fn args(&self) -> &Value {
        &self.args
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// The same for every attempt at one effect, across retries and crashes.
    pub fn idempotency_key(&self) -> &str {
        &self.key
    }
}

#[derive(Debug)]
pub struct ModelCall {
    pub(super) ticket: Ticket,
    pub(super) profile: Name,
    pub(super) purpose: Purpose,
    pub(super) request: ModelRequest,
    pub(super) time_left: Duration,
    pub(super) caller: Caller,
}

impl ModelCall {
    pub fn ticket(&self) -> &Ticket {
        &self.ticket
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    pub fn profile(&self) -> &str {
        &self.profile
    }

    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    pub fn request(&self) -> &ModelRequest {
        &self.request
    }

    /// What the run's time limit leaves.
    pub fn time_left(&self) -> Duration {
        self.time_left
    }
}
