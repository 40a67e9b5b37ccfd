//! Checks `.agent` sources with their policies and lowers them to the IR.
//!
//! The compiler reads no files of its own: it is given [`Sources`]. It goes on past an error,
//! and always returns every diagnostic.

mod action;
mod agent;
mod allow;
mod analysis;
mod diagnostic;
mod expr;
mod files;
mod index;
mod inherited;
mod limits;
mod lints;
mod literal;
mod manual;
mod order;
mod plan;
mod policy;
mod relate;
mod render;
mod report;
mod sharers;
mod subagents;
mod test;
mod trigger;
mod types;
mod unit;
mod workspace;

use std::path::Path;

pub use belay_ir::Program;
pub use belay_ir::sources::Sources;
pub use diagnostic::{Diagnostic, Severity};

/// For the `belay` command. Not a stable interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::allow::{Level, Levels};
    pub use crate::diagnostic::{Fix, Note};
    pub use crate::expr::FUNCTIONS;
    pub use crate::files::format;
    pub use crate::index::{Index, Kind, Symbol};
    pub use crate::lints::{About, Example, all_codes};
    pub use crate::manual::{explain, lints_page, policies_page, topics};
    pub use crate::test::Placed;
    pub use crate::workspace::Workspace;
    pub use belay_policy::Stage;
}

/// The outcome of a compile.
#[non_exhaustive]
pub struct Compiled {
    /// Absent if any diagnostic is an error.
    pub program: Option<Program>,
    /// In order of file and place.
    pub diagnostics: Vec<Diagnostic>,
}

/// Compiles the file at `path`, with all that it imports and the policies that it names.
pub fn compile(path: &Path, sources: &dyn Sources) -> Compiled {
    workspace::Workspace::new(sources, []).compile(path, &allow::Levels::default())
}
