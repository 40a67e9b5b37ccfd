//! Belay as a library. Open a [`Project`], then check, test, run, audit or evaluate its agents, or put its gate
//! in front of an agent that runs elsewhere.
//!
//! The `belay` command and the language server are thin over this crate. It never prints, prompts or exits:
//! whatever it finds comes back as a value, and whatever stops it as an [`Error`]. It serves nothing over a network.
//!
//! ```no_run
//! # async fn example() -> Result<(), belay::Error> {
//! use belay::{Project, Request, Store};
//!
//! let project = Project::open("examples/heats")?;
//! for diagnostic in project.check()?.diagnostics {
//!     eprintln!("{diagnostic}");
//! }
//!
//! let agent = project.agent(None)?;
//! let runtime = project.runtime(Store::open(".belay/runs.db")?)?;
//! let report = runtime.run(&agent, Request::new().input("day", "2025-03-18")).await?;
//! println!("{}", report.output);
//! # Ok(()) }
//! ```

pub mod audit;
pub mod check;
pub mod doctor;
mod error;
pub mod eval;
mod files;
pub mod format;
pub mod gate;
pub mod graph;
pub mod import;
mod init;
mod interface;
mod json;
mod project;
pub mod prove;
pub mod runs;
mod serving;
pub mod story;
#[doc(hidden)]
pub mod style;
pub mod test;
mod toolset;

pub use belay_compiler::{Diagnostic, Severity};
pub use belay_engine::{Finding, Ruling, Stage, Verdict};
pub use belay_ir::time::{Duration, Time};
pub use belay_runtime::{
    Agent, Answer, Attachment, Config, Correction, Decision, Error as RunError, FactReport, HostCall, Needed, Point,
    Program, Report, Request, Runtime, Status, Store, Trust, Typed, Usage, WaitKind, Waiting,
};
pub use error::Error;
pub use files::read_attachment;
pub use init::init;
pub use project::Project;

/// For the `belay` command and its servers. Not a stable interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::check::sarif::uri;
    pub use crate::files::{absolute, folder_of, replace};
    pub use crate::interface::Interface;
    pub use crate::project::{config_for, lint_levels};
    pub use crate::serving::{ServeError, Served};
    pub use crate::toolset::Toolset;
}

/// The samples of the manual's page are compiled as tests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct Manual;

/// The stack that a thread needs to compile or run anything within the stated limits.
///
/// The parsers and evaluators recurse to their nesting limits, which a debug build cannot do in the usual 8 MiB.
pub const STACK_SIZE: usize = 64 << 20;
