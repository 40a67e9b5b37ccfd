//! Checks `.agent` sources with their policies and lowers them to the IR.
//!
//! The compiler reads no files of its own: it is given [`Sources`]. It goes on past an error,
//! and always returns every diagnostic.

mod action;
mod agent;
mod diagnostic;
mod expr;
mod files;
mod limits;
mod literal;
mod order;
mod plan;
mod policy;
mod relate;
mod render;
mod report;
mod subagents;
mod trigger;
mod types;

use std::path::Path;

pub use belay_ir::Program;
pub use belay_ir::sources::Sources;
pub use diagnostic::{Diagnostic, Severity};

use files::Files;
use report::Report;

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
    let report = Report::default();
    let files = Files::load(path, sources, &report);
    let types = types::Types::resolve(&files, &report);
    let world = agent::World::new(&files, &types, sources, &report);
    let lowered: Vec<agent::Lowered> =
        world.agents().map(|(file, syntax)| agent::lower(&world, file, syntax)).collect();
    agent::check_unused_actions(&world, &lowered);
    subagents::check(&lowered, files.complete);
    let diagnostics = report.finish();
    let failed = diagnostics.iter().any(|diagnostic| diagnostic.severity() == Severity::Error);
    let program = (!failed).then(|| Program::new(lowered.into_iter().map(|lowered| lowered.agent).collect()));
    Compiled { program, diagnostics }
}
