//! The transports. Each is one file here, with one line in [`send`].

mod command;
pub(crate) mod file;
pub(crate) mod host;
mod http;
mod mcp;
mod python;

use std::path::Path;
use std::sync::Arc;

use belay_engine::log::ErrorKind;
use belay_engine::{ActionCall, ActionError, Target};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};

use crate::Actions;
use crate::outcome::{Delivery, Outcome, not_sent};
use crate::server::Server;

/// What a transport is given. The timeout and the blanking of secrets are done for it.
pub(crate) struct Attempt<'a> {
    pub(crate) actions: &'a Actions,
    pub(crate) call: &'a ActionCall,
    /// The agent's folder.
    pub(crate) folder: &'a Path,
    pub(crate) traceparent: Option<String>,
    pub(crate) delivery: Delivery,
}

pub(crate) fn send<'a>(attempt: &'a Attempt) -> BoxFuture<'a, Outcome> {
    match attempt.call.target() {
        Target::Command { words, folder } => command::send(attempt, words, folder).boxed(),
        Target::Host => host::send(attempt).boxed(),
        Target::Http { server, method, path, headers, body } => {
            http::send(attempt, server, *method, path, headers, body.as_ref()).boxed()
        }
        Target::Mcp { server, tool } => mcp::send(attempt, server, tool).boxed(),
        Target::Address { transport: "file", address, folder } => file::send(attempt, folder, address).boxed(),
        Target::Address { transport: "python", address, folder } => python::send(attempt, folder, address).boxed(),
        Target::Address { transport, .. } => {
            ready(Err(not_sent(ErrorKind::Failed, format!("there is no transport `{transport}`")))).boxed()
        }
    }
}

impl Attempt<'_> {
    fn server(&self, name: &str) -> Result<&(Arc<Server>, crate::mcp::Client), ActionError> {
        let found = self.actions.servers.get(name);
        found.ok_or_else(|| not_sent(ErrorKind::Failed, format!("there is no server `{name}`")))
    }
}
