//! `belay.toml` as a server holds it: read whole, and swapped in whole or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use belay_engine::Secrets;
use belay_ir::sources::Sources;
use belay_runtime::internal::{Origin, config_path, read_config, secrets_of};
use belay_runtime::{Agent, Config, Error, Runtime, Store};

use super::{Endpoint, LoadError};
use crate::auth::Access;
use crate::service::Options;

pub(crate) struct Settings {
    /// The server's own file.
    pub(crate) config: Config,
    /// The files of agents that have a nearer one.
    others: BTreeMap<PathBuf, Config>,
    pub(crate) access: Access,
    pub(crate) secrets: Secrets,
    pub(crate) webhooks: Vec<Endpoint>,
    /// Each file's content, by which a change is told.
    contents: BTreeMap<PathBuf, Vec<u8>>,
}

/// Reads the server's own file. `earlier` is the one in force.
pub(super) fn read_own(
    sources: &dyn Sources,
    options: &Options,
    earlier: Option<&Config>,
) -> Result<Config, LoadError> {
    // It is read so that it is watched, whether it exists or not.
    sources.read(&options.folder.join("belay.toml")).ok();
    match (options.config_for(&options.folder), earlier.and_then(config_path)) {
        (Some(path), _) => Ok(read_config(sources, &path)?),
        (None, None) => Ok(Config::default()),
        (None, Some(gone)) => {
            sources.read(&gone).ok();
            Err(LoadError::ConfigGone(gone))
        }
    }
}

impl Settings {
    /// `others` are the files that agents name. If no file has changed, it gives `earlier` again.
    pub(super) fn read(
        sources: &dyn Sources,
        options: &Options,
        config: Config,
        others: BTreeSet<PathBuf>,
        earlier: Option<&Arc<Self>>,
    ) -> Result<Arc<Self>, LoadError> {
        let own = config_path(&config);
        let mut contents = BTreeMap::new();
        for path in others.iter().chain(&own) {
            contents.insert(path.clone(), sources.read(path).unwrap_or_default());
        }
        if let Some(earlier) = earlier.filter(|earlier| earlier.contents == contents) {
            return Ok(earlier.clone());
        }

        let mut read = BTreeMap::new();
        for path in others.into_iter().filter(|path| Some(path) != own.as_ref()) {
            let other = read_config(sources, &path)?;
            read.insert(path, other);
        }
        let access = match options.listens {
            true => Access::new(&config, options.principal.as_ref(), earlier.map(|earlier| &earlier.access)),
            false => Ok(Access::default()),
        };
        let access = access.map_err(|cause| LoadError::Access { file: config.file_name(), cause })?;
        let secrets = secrets_of(read.values().chain([&config]));
        let webhooks = config.webhooks.iter().filter(|_| options.tells_webhooks);
        let webhooks = webhooks.map(|webhook| Endpoint::new(webhook, &config.file_name())).collect::<Result<_, _>>()?;
        Ok(Arc::new(Self { config, others: read, access, secrets, webhooks, contents }))
    }

    pub(super) fn other_files(&self) -> impl Iterator<Item = &Path> {
        self.others.keys().map(PathBuf::as_path)
    }

    /// The configuration of the runs from there. That of a run which was not started here is read now.
    pub(crate) fn config_for(&self, origin: &Origin) -> Result<Config, Error> {
        let config = match &origin.config {
            path if *path == config_path(&self.config) => self.config.clone(),
            // The server's file has appeared since the agent was loaded.
            None if origin.served => self.config.clone(),
            None => Config::default(),
            Some(path) => self.others.get(path).cloned().map_or_else(|| Config::load(path), Ok)?,
        };
        Ok(if origin.no_model { config.without_models() } else { config })
    }

    /// Whether it has the servers, models and keys that the agent needs.
    pub(super) fn suffices_for(&self, agent: &Agent, store: &Store) -> Result<(), Error> {
        Runtime::new(self.config_for(&agent.origin)?, store.clone()).check_config(agent, false)
    }

    /// The keys that are read only at the start, and are no longer as they were then.
    pub(super) fn needs_restart(&self, at_start: &Config) -> Vec<&'static str> {
        let (now, then) = (&self.config, at_start);
        let token = |config: &Config| config.policy.token_env.as_ref().map(|name| name.name().to_owned());
        let changes = [
            ("serve.max_runs", now.serve.max_runs() != then.serve.max_runs()),
            ("serve.max_connections", now.serve.max_connections() != then.serve.max_connections()),
            ("policy.source", now.policy.source != then.policy.source),
            ("policy.shadow", now.policy.shadow != then.policy.shadow),
            ("policy.poll", now.policy.poll != then.policy.poll),
            ("policy.token_env", token(now) != token(then)),
            ("decision_log.path", now.decision_log.path != then.decision_log.path),
        ];
        changes.into_iter().filter(|(_, has_changed)| *has_changed).map(|(key, _)| key).collect()
    }
}
