//! Runs compiled agents on tokio: it carries out the engine's commands against models, actions
//! and a store. This is the API for embedding Belay.
//!
//! It sees only the IR, never source, and it decides nothing: the engine does. Serving and reloading are
//! `belay-server`'s, which plugs in as a supervisor.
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
mod preflight;
mod read_cache;
mod runtime;
mod settings;
mod store;
mod telemetry;

pub use agent::Agent;
pub(crate) use agent::Origin;
pub use belay_actions::HostCall;
pub use belay_engine::model::Attachment;
pub use belay_engine::report::{
    Correction, FactReport, Needed, Point, Report, Status, Trust, Usage, WaitKind, Waiting,
};
pub use belay_engine::{Answer, Decision, Typed};
pub use belay_ir::Program;
pub use config::Config;
pub use disk::Disk;
pub use error::Error;
pub use runtime::{Request, Runtime};
pub use store::Store;

/// For the other Belay crates. Not a stable interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::actions::{actions_of, tools_of};
    pub use crate::agent::{Origin, PolicySource, absolute, load_policies, validate};
    pub use crate::config::{
        Lint, LintLevel, config_path, lints, model_profiles, nearest_config, read_config, secrets_of,
    };
    pub use crate::drive::{ADMISSION_HOLDS_FOR, Driver, Supervisor, now, unanswered};
    pub use crate::store::{
        ANONYMOUS, Draft, Filter, Follower, Head, IdempotencyKey, KeptRevision, Lease, Notice, Remembered, Revisions,
        Stored,
    };
    pub use crate::telemetry::{
        Span, Work, flush as flush_traces, forward as forward_traces, start as start_traces, trace_id, trace_to_join,
    };
    pub use belay_actions::{FunctionCall, FunctionEnding, describe_python, read_file, use_python};

    pub mod settings {
        pub use crate::settings::{Auth, Jwt, Limits, LogSettings, Pointer, PolicySettings, Token, Webhook};
    }
}
