//! Why what is at a source did not come into force.

use std::path::PathBuf;

use belay_ir::sources::Unreadable;
use belay_runtime::Error;

use super::bundle::BundleError;
use super::signature::KeyError;
use crate::auth::AccessError;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// A fault in an agent, as the compiler words it.
    #[error("{0}")]
    Agent(String),
    /// A fault in a policy, likewise.
    #[error("{0}")]
    Policy(String),
    #[error("two agents are named `{name}`, in {} and {}; rename one", one.display(), other.display())]
    SameName { name: String, one: PathBuf, other: PathBuf },
    #[error("the files declare no agent; add one with `agent NAME {{ … }}`")]
    NoAgent,
    #[error("{}: the policy test `{name}` fails: {cause}", place.display())]
    PolicyTest { place: PathBuf, name: String, cause: String },
    #[error("{0} holds no rule for any stage, and is not taken for \"allow everything\"")]
    NoRules(String),
    #[error("the bundle {name} cannot be used: {cause}")]
    Bundle { name: String, cause: BundleError },
    #[error("{} is still being written", .0.display())]
    StillWritten(PathBuf),
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    #[error("{}: it has gone; put it back, or restart the server to do without it", .0.display())]
    ConfigGone(PathBuf),
    #[error("{file}: {cause}")]
    Access { file: String, cause: AccessError },
    #[error("{file}: in [policy], {cause}")]
    Key { file: String, cause: KeyError },
    #[error(transparent)]
    Runtime(#[from] Error),
    #[error("this is a bug in Belay; please report it")]
    Bug,
}

impl LoadError {
    /// Whether it stops a server from starting. With a fault in a policy, one starts and waits for a better push.
    pub(super) fn is_fatal_at_start(&self) -> bool {
        matches!(self, Self::Agent(_) | Self::SameName { .. } | Self::NoAgent)
    }
}
