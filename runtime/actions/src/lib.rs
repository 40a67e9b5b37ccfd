//! Carries out the calls that the gate has cleared: over HTTP or MCP, as a command, from a file, in Python or in the host.
//!
//! The engine decides what a write's outcome means, and takes this crate's word on one thing: whether the action
//! may have received the call. So a call ends in a [`Reply`](belay_engine::Reply) only if the action itself
//! answered, and in an error that says "not sent" only if that is certain. Everything else may have been sent.
//!
//! It may not repeat a call that may have been received, alter data on its way, or know of a store or a policy.
//! [`Actions`] is the entry point, and each transport is one file under `via/`.

mod actions;
mod check;
mod config;
mod content;
mod drift;
mod mcp;
mod oauth;
mod outcome;
mod process;
mod python;
mod secrets;
mod server;
mod via;

pub use actions::Actions;
pub use check::{Probe, ProbeError, Protocol, Unready};
pub use config::{BadServer, ServerConfig};
pub use drift::Drift;
pub use oauth::{Login, OAuthError};
pub use process::end_orphans;
pub use python::{describe as describe_python, use_python};
pub use secrets::secret_values;
pub use via::file::read as read_file;
pub use via::host::{FunctionCall, FunctionEnding, HostCall};
