//! The HTTP API, and gated actions as an MCP server. Both are fronts for the runtime's service:
//! they say who is calling and whether they may, and decide nothing about a run.
//!
//! It serves the `belay` command, and has no stable Rust interface.

mod api;
mod caller;
pub mod console;
mod guard;
mod jwt;
mod listen;
mod mcp;
mod problem;

use std::sync::Arc;

use belay_engine::Start;
use belay_runtime::internal::Service;
use guard::Guard;
use tokio::net::TcpListener;

pub use listen::bind;
pub use mcp::serve_stdio as serve_mcp_stdio;

/// Who may call, and how often.
pub struct Access(Arc<Guard>);

impl Access {
    /// `anonymous` is the principal of every caller if there is no `[auth]`.
    pub fn new(service: Arc<Service>, anonymous: Option<&serde_json::Value>) -> Result<Self, String> {
        Guard::new(service, anonymous).map(|guard| Self(guard.into()))
    }
}

/// Until the service stops and its requests have been answered.
pub async fn serve(listener: TcpListener, Access(guard): Access) {
    listen::accept(listener, api::router(&guard), &guard.service).await;
}

/// Serves one agent's actions at `/mcp`.
pub async fn serve_mcp(listener: TcpListener, Access(guard): Access, agent: String, start: Start) {
    listen::accept(listener, api::beside(mcp::http::router(&guard.service, agent, start), &guard), &guard.service)
        .await;
}
