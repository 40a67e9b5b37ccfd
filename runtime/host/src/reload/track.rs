//! Follows one source of policies: compiles aside when it changes, and hands on only what has stayed the same since.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use belay_engine::collect_policies;
use belay_ir::sources::{Sources, Unreadable};

use super::loaded::Loaded;
use super::remote::{Fetched, Remote};
use super::signature::Trust;
use super::snapshot::{Seen, Snapshot};
use super::writers::Writers;
use super::{Compile, Refused, bundle};
use crate::agent::{PolicySource, absolute};
use crate::{Config, Error, net};

const SCAN_EVERY: Duration = Duration::from_millis(50);
/// How long the files must stay as they were read, so that a push of several is taken whole.
const QUIET: Duration = Duration::from_millis(200);
/// Where the files of a bundle seem to be.
const BUNDLE_ROOT: &str = "/<bundle>";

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
    pub(super) fn new(flag: Option<&str>, setting: Option<&str>, config: &Config) -> Result<Self, Error> {
        let Some(written) = flag.or(setting) else { return Ok(Self::Own) };
        let refuse = |problem: &str| Error::Config(format!("for the policy source, {problem}"));
        if written.contains("://") {
            let url = crate::config::Url::try_from(written.to_owned()).map_err(refuse)?.0;
            let token =
                config.policy.token_env.as_ref().map(|name| net::secret_header(&format!("Bearer {}", name.read()?)));
            let every = config.policy.poll.map_or(Duration::from_secs(5), |every| every.to_std().max(SCAN_EVERY));
            return Ok(Self::Remote(Remote::start(url, token.transpose().map_err(|problem| refuse(&problem))?, every)));
        }
        let path = absolute(&if flag.is_some() { written.into() } else { config.resolve(written) });
        Ok(if written.ends_with(".gz") || written.ends_with(".tgz") { Self::File(path) } else { Self::Folder(path) })
    }

    fn bundle(&self) -> Option<String> {
        if let Self::File(path) = self { Some(path.display().to_string()) } else { Some(self.remote()?.name()) }
    }

    pub(super) fn remote(&self) -> Option<&Arc<Remote>> {
        if let Self::Remote(remote) = self { Some(remote) } else { None }
    }
}

pub(super) struct Track {
    source: Source,
    compile: Compile,
    trust: Trust,
    writers: Writers,
    /// What the last load, good or bad, was made from.
    basis: Option<(Seen, Option<Fetched>)>,
    /// The folders and files that had rules in the last good one.
    ruled: BTreeSet<String>,
}

pub(super) type Outcome = Result<Loaded, Refused>;

impl Track {
    pub(super) fn new(source: Source, compile: Compile, trust: Trust) -> Self {
        Self { source, compile, trust, writers: Writers::new(), basis: None, ruled: BTreeSet::new() }
    }

    /// Until the sender of `nudges` is dropped. A nudge says that the files are ready now.
    pub(super) fn follow(mut self, nudges: &Receiver<()>, mut report: impl FnMut(Outcome)) {
        let mut is_urgent = true;
        // A bundle server that is up is given a moment, so that the first word is not of a failure.
        let is_unfetched = |_: &u8| self.source.remote().is_some_and(|remote| remote.latest().is_none());
        (0..20).take_while(is_unfetched).for_each(|_| std::thread::sleep(SCAN_EVERY));
        loop {
            let fetched = self.source.remote().and_then(|remote| remote.latest());
            let is_same = self.basis.as_ref().is_some_and(|(seen, last)| *last == fetched && seen.is_current());
            if is_urgent || !is_same {
                self.attempt(fetched, if is_urgent { Duration::ZERO } else { QUIET }).into_iter().for_each(&mut report);
            }
            self.writers.listen();
            is_urgent = match nudges.recv_timeout(SCAN_EVERY) {
                Err(RecvTimeoutError::Disconnected) => return,
                nudge => nudge.is_ok(),
            };
        }
    }

    /// `None` if the files changed meanwhile.
    fn attempt(&mut self, fetched: Option<Fetched>, quiet: Duration) -> Option<Outcome> {
        let (started, mut snapshot) = (Instant::now(), Snapshot::default());
        let load = std::panic::AssertUnwindSafe(|| self.load(&mut snapshot, fetched.as_ref()));
        let outcome = std::panic::catch_unwind(load)
            .unwrap_or_else(|_| Err("this is a bug in Belay; please report it".to_owned().into()));
        let seen = snapshot.into_seen();
        self.writers.watch(&seen);
        std::thread::sleep(quiet.saturating_sub(started.elapsed()));
        self.basis = None;
        if let Some(file) = self.writers.unfinished(&seen) {
            return Some(Err(format!("{} is still being written", file.display()).into()));
        } else if !seen.is_current() {
            return None;
        }
        if let Ok(loaded) = &outcome {
            self.ruled = loaded.ruled_roots();
            if let (Some(remote), Some(Ok(download))) = (self.source.remote(), &fetched) {
                remote.activated(download.clone());
            }
        }
        self.basis = Some((seen, fetched));
        Some(outcome)
    }

    fn load(&self, snapshot: &mut Snapshot, fetched: Option<&Fetched>) -> Outcome {
        let (source, bundle_revision) = match &self.source {
            Source::Own => (None, None),
            Source::Folder(path) => {
                snapshot.instead = Some(belay_ir::sources::join("", &path.to_string_lossy()));
                (Some(PolicySource::Instead(vec![path.clone()])), None)
            }
            Source::File(path) => {
                let packed = snapshot.read(path).map_err(|error| Unreadable::io(path, &error).to_string())?;
                (Some(PolicySource::Bundle), self.mount(&path.display().to_string(), Ok(&packed), snapshot)?)
            }
            Source::Remote(remote) => {
                let packed = fetched.map_or(Err("it has not been fetched yet"), |fetched| {
                    fetched.as_ref().map(|each| &*each.bytes).map_err(|why| &**why)
                });
                (Some(PolicySource::Bundle), self.mount(&remote.name(), packed, snapshot)?)
            }
        };
        if let Some(root) = &snapshot.instead {
            collect_policies(snapshot, Path::new(""), root).map_err(|error| error.to_string())?;
        }
        let mut programs = (self.compile)(snapshot)?;
        for (_, origin) in &mut programs {
            (origin.policies, origin.bundle) =
                (source.clone().unwrap_or(origin.policies.clone()), self.source.bundle());
        }
        let loaded = Loaded::new(programs, bundle_revision)?;
        let (ruled, named) = (loaded.ruled_roots(), loaded.roots());
        let must_rule = self.ruled.iter().filter(|root| named.contains(*root)).chain(&snapshot.instead);
        match must_rule
            .into_iter()
            .find(|root| !ruled.contains(*root) && (self.ruled.contains(*root) || !loaded.has_rules()))
        {
            Some(root) => {
                Err(format!("{root} holds no rule for any stage, and is not taken for \"allow everything\"").into())
            }
            None => Ok(loaded),
        }
    }

    /// Gives the revision that its manifest names.
    fn mount(
        &self,
        name: &str,
        packed: Result<&[u8], &str>,
        snapshot: &mut Snapshot,
    ) -> Result<Option<String>, String> {
        let read = packed.map_err(str::to_owned).and_then(|packed| bundle::read(packed, &self.trust));
        let bundle = read.map_err(|problem| format!("the bundle {name} cannot be used: {problem}"))?;
        if bundle.files.is_empty() {
            return Err(format!("the bundle {name} holds no policy"));
        }
        snapshot.instead = Some(BUNDLE_ROOT.into());
        snapshot.bundle =
            Some(bundle.files.into_iter().map(|(path, text)| (Path::new(BUNDLE_ROOT).join(path), text)).collect());
        Ok(bundle.revision)
    }
}
