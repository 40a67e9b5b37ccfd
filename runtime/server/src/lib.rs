//! Serves agents: many runs in one process, under policies and settings that reload.
//!
//! - `service`: starts, resumes and takes up runs, and keeps the decision log.
//! - `reload`: builds a revision aside, and swaps it in.
//! - `api`, `mcp`, `console`: the fronts. They say who is calling and whether they may, with `auth`.
//!
//! It decides nothing about a run, and never sees source. It serves the `belay` command, and has no stable Rust interface.

mod api;
mod auth;
pub mod console;
mod fetch;
mod listen;
pub mod log;
mod mcp;
mod metrics;
mod problem;
mod reload;
mod service;

use std::sync::Arc;

pub use api::Direct;
pub use belay_engine::Lead;
pub use listen::bind;
pub use mcp::{Subject as McpSubject, serve_stdio as serve_mcp_stdio};
pub use reload::{Compile, LoadError};
pub use service::{Dispatch, Next, Options, Service};
use tokio::net::TcpListener;

/// Until the service stops and its requests have been answered.
pub async fn serve(listener: TcpListener, service: Arc<Service>) {
    listen::accept(listener, api::router(&service), &service).await;
}

/// Serves one agent's actions at `/mcp`.
pub async fn serve_mcp(listener: TcpListener, subject: McpSubject) {
    let service = subject.service.clone();
    let router = mcp::router(subject.into());
    listen::accept(listener, router, &service).await;
}
