//! Why a run could not start or go on. How a run itself ended is in its report, not here.

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// `belay.toml` is wrong, or lacks something that the agent needs.
    #[error("{0}")]
    Config(String),
    /// The agent or its policies cannot be loaded.
    #[error("{0}")]
    Definition(String),
    /// An input, an answer or a run's id is wrong. Nothing was recorded.
    #[error("{0}")]
    Input(String),
    /// The store cannot be read or written. No action ran whose intent was not stored.
    #[error("{0}")]
    Store(String),
    /// The run is not in a state to take that.
    #[error("{0}")]
    Conflict(String),
    /// A server has too much to do, is stopping, or has no policies yet.
    #[error("{0}")]
    Busy(String),
}

impl From<belay_engine::BadInput> for Error {
    fn from(error: belay_engine::BadInput) -> Self {
        Self::Input(error.to_string())
    }
}
