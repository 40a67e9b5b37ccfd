//! Follows one source of policies: compiles aside when it changes, and hands on only what has stayed the same since.

use std::collections::BTreeSet;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use belay_engine::collect_policies;
use belay_ir::sources::{Sources, Unreadable};
use belay_runtime::Config;
use belay_runtime::internal::PolicySource;

use super::bundle::{self, BundleError};
use super::loaded::Loaded;
use super::remote::Fetched;
use super::settings::{self, Settings};
use super::signature::Trust;
use super::snapshot::{Seen, Snapshot};
use super::source::Source;
use super::watcher::Watcher;
use super::{Live, LoadError, Nudges, Role};

/// Some changes send no event, such as those on a network file system or to a link above the files.
const SCAN_EVERY: Duration = Duration::from_millis(500);
/// Events about other files, such as a log in the same folder, cause a scan no more often than this.
const SCAN_PAUSE: Duration = Duration::from_millis(50);
/// How long the files must stay as they were read, so that a push of several is taken whole.
const QUIET: Duration = Duration::from_millis(200);
/// A bundle server that is up is given this long, so that the first word is not of a failure.
const FIRST_FETCH: Duration = Duration::from_secs(1);
/// Where the files of a bundle seem to be.
const BUNDLE_ROOT: &str = "/<bundle>";

/// What one reading of the files came to.
pub(super) struct Load {
    /// A good `belay.toml` comes into force even beside a bad policy, so that nothing can keep a removed token working.
    pub(super) settings: Option<Arc<Settings>>,
    pub(super) agents: Result<Loaded, LoadError>,
}

impl Load {
    fn refused(error: LoadError) -> Self {
        Self { settings: None, agents: Err(error) }
    }
}

pub(super) struct Track {
    role: Role,
    source: Source,
    nudges: Nudges,
    watcher: Watcher,
    /// What the last load, good or bad, was made from.
    basis: Option<(Seen, Option<Fetched>)>,
    /// The folders and files that had rules in the last good one.
    ruled: BTreeSet<String>,
}

impl Track {
    pub(super) fn new(role: Role, source: Source, nudges: Nudges) -> Self {
        Self { role, source, watcher: Watcher::new(nudges.sender()), nudges, basis: None, ruled: BTreeSet::new() }
    }

    pub(super) fn first_load(&mut self, live: &Live) -> Load {
        let started = Instant::now();
        while self.source.remote().is_some() && self.fetched().is_none() && started.elapsed() < FIRST_FETCH {
            std::thread::sleep(SCAN_PAUSE);
        }
        loop {
            if let Some(load) = self.attempt(live, Duration::ZERO) {
                return load;
            }
        }
    }

    /// Waits for a nudge or the next scan, and loads if anything has changed.
    pub(super) fn next_load(&mut self, live: &Live) -> Option<Load> {
        if self.nudges.wait(SCAN_EVERY) {
            return self.attempt(live, Duration::ZERO);
        }
        let fetched = self.fetched();
        if self.basis.as_ref().is_some_and(|(seen, last)| *last == fetched && seen.is_current()) {
            std::thread::sleep(SCAN_PAUSE);
            return None;
        }
        self.attempt(live, QUIET)
    }

    fn fetched(&self) -> Option<Fetched> {
        self.source.remote()?.latest()
    }

    /// `None` if the files changed meanwhile.
    fn attempt(&mut self, live: &Live, quiet: Duration) -> Option<Load> {
        let started = Instant::now();
        let fetched = self.fetched();
        let mut snapshot = Snapshot::default();
        let load = AssertUnwindSafe(|| self.load(live, &mut snapshot, fetched.as_ref()));
        let load = std::panic::catch_unwind(load).unwrap_or(Err(LoadError::Bug)).unwrap_or_else(Load::refused);
        let seen = snapshot.into_seen();
        self.watcher.watch(&seen);
        std::thread::sleep(quiet.saturating_sub(started.elapsed()));

        self.basis = None;
        if let Some(file) = self.watcher.unfinished(&seen) {
            return Some(Load::refused(LoadError::StillWritten(file.into())));
        }
        if !seen.is_current() {
            self.nudges.sender().scan();
            return None;
        }
        if let Ok(loaded) = &load.agents {
            self.ruled = loaded.ruled_roots();
            if let (Some(remote), Some(Ok(download))) = (self.source.remote(), &fetched) {
                remote.activated(download.clone());
            }
        }
        self.basis = Some((seen, fetched));
        Some(load)
    }

    /// It fails as a whole if `belay.toml` is at fault.
    fn load(&self, live: &Live, snapshot: &mut Snapshot, fetched: Option<&Fetched>) -> Result<Load, LoadError> {
        let earlier = live.settings();
        let config = settings::read_own(snapshot, &live.options, Some(&earlier.config))?;
        let trust = self.trust(snapshot, &config)?;
        let agents = self.load_agents(live, snapshot, fetched, &trust);
        if self.role == Role::Shadow {
            return Ok(Load { settings: None, agents });
        }

        let others: BTreeSet<PathBuf> = match &agents {
            Ok(loaded) => loaded.agents.values().filter_map(|agent| agent.origin.config.clone()).collect(),
            Err(_) => earlier.other_files().map(Path::to_owned).collect(),
        };
        let settings = Settings::read(snapshot, &live.options, config, others, Some(&earlier))?;
        if !Arc::ptr_eq(&settings, &earlier) {
            live.check_change(&earlier, &settings, agents.as_ref().ok())?;
        }
        Ok(Load { settings: Some(settings), agents })
    }

    pub(super) fn trust(&self, sources: &dyn Sources, config: &Config) -> Result<Trust, LoadError> {
        let can_be_signed = self.role == Role::Shadow || self.source.bundle().is_some();
        let refuse = |cause| LoadError::Key { file: config.file_name(), cause };
        Trust::new(sources, config, can_be_signed).map_err(refuse)
    }

    fn load_agents(
        &self,
        live: &Live,
        snapshot: &mut Snapshot,
        fetched: Option<&Fetched>,
        trust: &Trust,
    ) -> Result<Loaded, LoadError> {
        let bundle_revision = self.mount(snapshot, fetched, trust)?;
        if let Some(root) = &snapshot.instead {
            collect_policies(snapshot, Path::new(""), root).map_err(|error| LoadError::Policy(error.to_string()))?;
        }
        let mut programs = (live.options.compile)(snapshot)?;
        for (_, origin) in &mut programs {
            origin.bundle = self.source.bundle();
            match &self.source {
                Source::Own => {}
                Source::Folder(path) => origin.policies = PolicySource::Instead(vec![path.clone()]),
                Source::File(_) | Source::Remote(_) => origin.policies = PolicySource::Bundle,
            }
        }
        let loaded = Loaded::new(programs, bundle_revision)?;

        // A source that has lost its rules, or never had any, is more likely a slip than a wish to allow everything.
        let (ruled, named) = (loaded.ruled_roots(), loaded.roots());
        let emptied = self.ruled.iter().find(|root| named.contains(*root) && !ruled.contains(*root));
        let empty = snapshot
            .instead
            .as_ref()
            .filter(|root| !ruled.contains(*root) && (self.ruled.contains(*root) || !loaded.has_rules()));
        match emptied.or(empty) {
            Some(root) => Err(LoadError::NoRules(root.clone())),
            None => Ok(loaded),
        }
    }

    /// Puts the source's policies in place of the agents' own. Gives the revision that a bundle's manifest names.
    fn mount(
        &self,
        snapshot: &mut Snapshot,
        fetched: Option<&Fetched>,
        trust: &Trust,
    ) -> Result<Option<String>, LoadError> {
        let bundle = match (&self.source, fetched) {
            (Source::Own, _) => return Ok(None),
            (Source::Folder(path), _) => {
                snapshot.instead = Some(belay_ir::sources::join("", &path.to_string_lossy()));
                return Ok(None);
            }
            (Source::File(path), _) => {
                let packed = snapshot.read(path).map_err(|error| Unreadable::io(path, &error))?;
                bundle::read(&packed, trust)
            }
            (Source::Remote(_), None) => Err(BundleError::NotFetched),
            (Source::Remote(_), Some(Err(error))) => Err(error.clone().into()),
            (Source::Remote(_), Some(Ok(download))) => bundle::read(&download.bytes, trust),
        };
        let bundle = bundle.map_err(|cause| LoadError::Bundle { name: self.source.name(), cause })?;
        let files = bundle.files.into_iter().map(|(path, text)| (Path::new(BUNDLE_ROOT).join(path), text));
        snapshot.instead = Some(BUNDLE_ROOT.into());
        snapshot.bundle = Some(files.collect());
        Ok(bundle.revision)
    }
}
