//! Where policies come from.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use belay_runtime::internal::absolute;
use belay_runtime::{Config, Error};

use super::Nudge;
use super::remote::Remote;

const DEFAULT_POLL: Duration = Duration::from_secs(5);
const SHORTEST_POLL: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub(super) enum Source {
    /// What each agent's `policy` lines name.
    Own,
    Folder(PathBuf),
    File(PathBuf),
    Remote(Arc<Remote>),
}

impl Source {
    /// A path in `belay.toml` starts at its folder, and one in a flag at the current folder.
    pub(super) fn new(
        flag: Option<&str>,
        setting: Option<&str>,
        config: &Config,
        nudge: &Nudge,
    ) -> Result<Self, Error> {
        let Some(written) = flag.or(setting) else { return Ok(Self::Own) };
        if written.contains("://") {
            return Self::poll(written, config, nudge);
        }
        let path = absolute(&if flag.is_some() { written.into() } else { config.resolve(written) });
        Ok(if written.ends_with(".gz") || written.ends_with(".tgz") { Self::File(path) } else { Self::Folder(path) })
    }

    fn poll(url: &str, config: &Config, nudge: &Nudge) -> Result<Self, Error> {
        let refuse = |cause: &dyn std::fmt::Display| Error::Config(format!("for the policy source, {cause}"));
        let mut token = None;
        if let Some(variable) = &config.policy.token_env {
            let value = variable.read().map_err(|error| refuse(&error))?;
            token = Some(belay_net::sensitive_header(&format!("Bearer {value}")).map_err(|error| refuse(&error))?);
        }
        let every = config.policy.poll.map_or(DEFAULT_POLL, |every| every.to_std().max(SHORTEST_POLL));
        Remote::start(url, token, every, nudge.clone()).map(Self::Remote).map_err(|error| refuse(&error))
    }

    /// The file or URL, if it is a bundle.
    pub(super) fn bundle(&self) -> Option<String> {
        match self {
            Self::File(path) => Some(path.display().to_string()),
            Self::Remote(remote) => Some(remote.name()),
            Self::Own | Self::Folder(_) => None,
        }
    }

    pub(super) fn name(&self) -> String {
        match self {
            Self::Folder(path) => path.display().to_string(),
            _ => self.bundle().unwrap_or_default(),
        }
    }

    pub(super) fn remote(&self) -> Option<&Arc<Remote>> {
        if let Self::Remote(remote) = self { Some(remote) } else { None }
    }
}
