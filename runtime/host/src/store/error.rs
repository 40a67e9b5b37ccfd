//! Why the store could not be used.

use std::io;

use super::database::VERSION;
use super::tls::UrlError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum StoreError {
    /// A unique key is taken.
    #[error("another process has gone on with this run, so this one stopped without acting")]
    Conflict,
    /// A total that the step read has changed since, so the step is to be taken again.
    #[error("other runs keep changing a total that this one needs; try again")]
    Overtaken,
    /// A commit may have happened all the same.
    #[error("{0}; check that the server is up and the URL is right")]
    Unreachable(String),
    #[error("another program has kept it locked; try again when that has finished")]
    Locked,
    #[error("the disk is full; free some space")]
    DiskFull,
    #[error("it has reached the size on disk that `ulimit -f` allows; raise that, and resume")]
    FileSizeLimit,
    #[error("it cannot be opened for writing; check the path and its permissions")]
    ReadOnly,
    #[error("it is not a SQLite database, or is damaged; restore it, or choose another path")]
    NotADatabase,
    #[error("it is another program's database; choose another path")]
    Foreign,
    #[error("it is of version {0}, and this release reads up to {VERSION}; upgrade Belay")]
    Newer(i64),
    #[error("it is of version {0}, which no release wrote; choose another store")]
    Unreleased(i64),
    #[error("{0}")]
    Damaged(String),
    /// The database will never take these values.
    #[error("{0}")]
    Rejected(String),
    #[error(transparent)]
    Url(#[from] UrlError),
    #[error("cannot {doing}: {cause}")]
    Io { doing: &'static str, cause: io::Error },
    #[error("{0}")]
    Database(String),
}

impl StoreError {
    /// Whether waiting is of no use, since nothing that an operator does meanwhile can mend it.
    pub(crate) fn is_permanent(&self) -> bool {
        matches!(self, Self::Conflict | Self::Overtaken | Self::FileSizeLimit | Self::Damaged(_) | Self::Rejected(_))
    }

    pub(super) fn io(doing: &'static str) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { doing, cause }
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(format!("it holds a record that cannot be read ({error})"))
    }
}
