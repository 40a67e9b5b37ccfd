//! Why something could not be done at all. What a check, a test or a run found is a value, not an error.

use std::io;
use std::path::PathBuf;

use belay_compiler::Diagnostic;
use belay_ir::sources::Unreadable;
use belay_ir::text;

use crate::RunError;
use crate::eval::{BaselineError, CasesError};
use crate::import::ImportError;
use crate::style::count;

/// Each displays as the place, the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Read(#[from] Unreadable),
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot find `{}`: {source}", path.display())]
    BadPath { path: PathBuf, source: io::Error },
    #[error("{} exists, so nothing was written; name a new folder", path.display())]
    AlreadyExists { path: PathBuf },
    #[error("{} changed while it was being checked; run the command again", path.display())]
    ChangedMeanwhile { path: PathBuf },

    #[error(transparent)]
    Attachment(#[from] belay_engine::model::BadAttachment),

    #[error("there is no .agent file in {}; check the path", path.display())]
    NoAgentFile { path: PathBuf },
    #[error("there are several .agent files; name one of {}", text::list(files.iter().map(|file| file.display()), 6))]
    SeveralAgentFiles { files: Vec<PathBuf> },
    #[error("{} is not an .agent file; Rego has `opa fmt`", path.display())]
    NotAnAgentFile { path: PathBuf },
    /// An agent or its policies do not compile. Each of `errors` has its place and its source.
    #[error("{} has {}", file.display(), count(errors.len(), "error"))]
    Compile { file: PathBuf, errors: Vec<Diagnostic> },
    #[error("{}: {source}", path.display())]
    BadBuild { path: PathBuf, source: belay_ir::LoadError },
    #[error("`{agent}` has no written plan; draw its facts with --view facts")]
    NoPlan { agent: String },

    #[error("there is no test here; add a `test \"…\" {{ … }}` to an .agent file, or a `test_` rule to a policy")]
    NoTests,
    #[error("no test has {} in its name", quoted(filters))]
    NoTestMatches { filters: Vec<String> },
    #[error(transparent)]
    Solver(#[from] belay_prover::SolverError),
    #[error("{}: {source}", path.display())]
    Cases { path: PathBuf, source: CasesError },
    #[error("{}: {source}", path.display())]
    Baseline { path: PathBuf, source: BaselineError },
    #[error(transparent)]
    Import(#[from] ImportError),
    /// An earlier call that was given to the gate, counted from 0. A rule on a fact that was lost would not fire.
    #[error("history[{position}] cannot be used: {why}")]
    UnusableHistory { position: usize, why: String },

    // The rest of the address may hold a password.
    #[error("there is no {scheme} store; give --store a SQLite file or a postgres:// URL")]
    UnknownStore { scheme: String },
    #[error(
        "there is no store at {}; go to the folder where the run was started, or name its store with --store",
        path.display()
    )]
    NoStore { path: PathBuf },
    #[error("the store {store} has no run of `{agent}`")]
    NoRuns { store: String, agent: String },
    /// The configuration, the definition, the input or the store would not do.
    #[error(transparent)]
    Run(#[from] RunError),

    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
    #[error("{0}, which is a bug in Belay; please report it")]
    Bug(&'static str),
}

impl Error {
    /// What the compiler said, if this is [`Error::Compile`].
    pub fn diagnostics(&self) -> &[Diagnostic] {
        match self {
            Self::Compile { errors, .. } => errors,
            _ => &[],
        }
    }
}

impl From<belay_engine::BadInput> for Error {
    fn from(error: belay_engine::BadInput) -> Self {
        Self::Run(error.into())
    }
}

fn quoted(filters: &[String]) -> String {
    let quoted: Vec<String> = filters.iter().map(|words| format!("{words:?}")).collect();
    quoted.join(" or ")
}
