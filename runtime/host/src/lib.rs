//! Runs compiled agents on tokio: it carries out the engine's commands against models, actions
//! and a store. This is the API for embedding Belay.
//!
//! It sees only the IR, never source, and it decides nothing: the engine does.
//!
//! ```no_run
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! use belay_runtime::{Agent, Config, Program, Request, Runtime, Store};
//!
//! let program = Program::from_json(&std::fs::read_to_string("heats.json")?)?;
//! let agent = Agent::new(program, None)?.in_folder("examples/heats");
//! let runtime = Runtime::new(Config::default(), Store::open(".belay/runs.db")?);
//! let report = runtime.run(&agent, Request::new().input("day", "2025-03-18")).await?;
//! println!("{}", report.output);
//! # Ok(()) }
//! ```

mod actions;
mod agent;
mod config;
mod disk;
mod drive;
mod error;
mod models;
mod net;
mod preflight;
mod reload;
mod runtime;
mod secrets;
mod service;
mod store;
mod telemetry;

pub use actions::HostCall;
pub use agent::Agent;
pub use belay_engine::report::{Correction, FactReport, Point, Report, Status, Trust, Usage, WaitKind, Waiting};
pub use belay_engine::{Answer, Typed};
pub use belay_ir::Program;
pub use config::Config;
pub use disk::Disk;
pub use error::Error;
pub use runtime::{Request, Runtime};
pub use store::Store;

/// For the `belay` command. Not a stable interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::actions::file::read_now as read_file;
    pub use crate::actions::mcp::tools_of;
    pub use crate::agent::{Origin, PolicySource, validate};
    pub use crate::config::{Lint, LintLevel, config_path, lints};
    pub use crate::drive::now;
    pub use crate::reload::{Compile, Live, Refused, Report as ReloadReport, Revision};
    pub use crate::service::{Client, Counts, Dispatch, Flags, Log, Next, Service, Told, settings};
    pub use crate::store::{Filter, Follower, Head, Remembered, Stored};
    pub use crate::telemetry::{Metrics, flush as flush_traces, start as start_traces, trace_id};
}
