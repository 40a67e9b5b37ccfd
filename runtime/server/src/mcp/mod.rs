//! An agent's actions as an MCP server. Each conversation is a run, whose facts narrow its list of tools.
//!
//! A conversation is a process on stdio, a session over HTTP or, since revision 2026-07-28 has no sessions, a name in
//! the address. It is never an argument of a tool, or a model could start afresh and leave its limits behind.

mod conversation;
mod handler;
mod http;
mod named;
mod numbers;
mod oauth;
mod stdio;

pub use conversation::Subject;
pub(crate) use http::router;
pub use stdio::serve_stdio;
