//! Hot reload. A revision is built aside and swapped in whole, and on any failure the last good one stays.

mod bundle;
mod loaded;
mod remote;
mod revision;
mod signature;
mod snapshot;
mod track;
mod writers;

use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arc_swap::ArcSwapOption;
use belay_engine::Policies;
use belay_ir::Program;
use belay_ir::sources::Sources;
use belay_ir::time::Time;
use loaded::Loaded;
pub use revision::Revision;
use serde::Serialize;
use signature::Trust;
use tokio::sync::watch;
use track::{Outcome, Source, Track};

use crate::agent::Origin;
use crate::service::{Flags, Log};
use crate::{Agent, Config, Error};

/// The compiler recurses to its nesting limits.
const STACK: usize = 64 << 20;

/// Compiles every served file, reading only through these sources. The runtime itself never sees source.
pub type Compile = Arc<dyn Fn(&dyn Sources) -> Result<Vec<(Program, Origin)>, Refused> + Send + Sync>;

#[derive(Clone)]
pub struct Refused {
    pub why: String,
    /// The fault is in an agent, not in a policy.
    pub in_definition: bool,
}

impl Refused {
    pub fn definition(why: String) -> Self {
        Self { why, in_definition: true }
    }
}

impl From<String> for Refused {
    fn from(why: String) -> Self {
        Self { why, in_definition: false }
    }
}

/// How one source stands.
#[derive(Clone, Default, Serialize, schemars::JsonSchema)]
#[schemars(rename = "Reload")]
pub struct Report {
    /// Null until the first has loaded.
    pub revision: Option<String>,
    /// Why what is there now is not in force. Null when it is.
    pub last_error: Option<String>,
    /// What the bundle's manifest calls it.
    pub bundle_revision: Option<String>,
    #[schemars(with = "Option<String>")]
    pub activated_at: Option<Time>,
    /// Since the process started.
    pub activations: u64,
    pub failures: u64,
}

#[derive(Default)]
struct Standing {
    loaded: Option<Arc<Loaded>>,
    report: Report,
}

pub struct Live {
    current: ArcSwapOption<Revision>,
    /// Of the policies in force and, if there is one, of the shadow.
    standings: Mutex<Vec<Standing>>,
    sources: Vec<(Source, SyncSender<()>)>,
    /// Changes with the revision.
    pub(crate) activated: watch::Sender<()>,
    log: Log,
}

impl Live {
    /// Waits for the first load. A fault in a policy leaves it without a revision, and one in an agent is an error.
    pub(crate) async fn start(compile: Compile, config: &Config, flags: &Flags, log: Log) -> Result<Arc<Self>, Error> {
        let (settings, trust) = (&config.policy, Trust::new(config)?);
        let main = Source::new(flags.policy.as_deref(), settings.source.as_deref(), config)?;
        let shadow = Some(Source::new(flags.shadow.as_deref(), settings.shadow.as_deref(), config)?);
        if trust.is_required() && matches!(main, Source::Own | Source::Folder(_)) {
            return Err(Error::Config(
                "[policy] has a key, and only a bundle can be signed; name one as its `source`".into(),
            ));
        }
        let all = [main].into_iter().chain(shadow.filter(|shadow| !matches!(shadow, Source::Own)));
        let (sources, nudges): (Vec<_>, Vec<_>) = all
            .map(|source| (source, sync_channel(1)))
            .map(|(source, (sender, nudges))| ((source, sender), nudges))
            .unzip();
        let standings = Mutex::new(sources.iter().map(|_| Standing::default()).collect());
        let live = Arc::new(Self { current: None.into(), standings, sources, activated: watch::Sender::new(()), log });
        for (position, nudges) in nudges.into_iter().enumerate() {
            let (track, weak) =
                (Track::new(live.sources[position].0.clone(), compile.clone(), trust.clone()), Arc::downgrade(&live));
            let (first, heard) = tokio::sync::oneshot::channel();
            let mut first = Some(first);
            let report = move |outcome: Outcome| {
                let fatal = outcome.as_ref().err().filter(|refused| refused.in_definition && first.is_some()).cloned();
                if let (Some(live), None) = (weak.upgrade(), &fatal) {
                    live.take(position, outcome);
                }
                first.take().map(|first| first.send(fatal));
            };
            let thread = std::thread::Builder::new().name("reload".into()).stack_size(STACK);
            thread
                .spawn(move || track.follow(&nudges, report))
                .map_err(|error| Error::Config(format!("cannot start a thread: {error}")))?;
            heard.await.unwrap_or_default().map_or(Ok(()), |refused| Err(Error::Definition(refused.why)))?;
        }
        Ok(live)
    }

    fn standings(&self) -> MutexGuard<'_, Vec<Standing>> {
        self.standings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self, position: usize, outcome: Outcome) {
        let (mut standings, kind) = (self.standings(), if position == 0 { "revision" } else { "shadow revision" });
        let Standing { loaded, report } = &mut standings[position];
        let new = match outcome {
            Err(Refused { why, .. }) if report.last_error.as_ref() == Some(&why) => return,
            Err(Refused { why, .. }) => {
                let stays = report
                    .revision
                    .as_ref()
                    .map_or(format!("there is no {kind} yet"), |id| format!("{kind} {id} stays"));
                (self.log)(true, &format!("{stays}: {why}"));
                (report.last_error, report.failures) = (Some(why), report.failures + 1);
                return;
            }
            Ok(new) => new,
        };
        (report.last_error, report.bundle_revision) = (None, new.bundle_revision.clone());
        if report.revision.as_deref() != Some(&new.id) {
            (report.revision, report.activated_at) = (Some(new.id.to_string()), Some(crate::drive::now()));
            report.activations += 1;
            (self.log)(false, &format!("{kind} {} is active", new.id));
        }
        // The same rules may have moved to other files, which findings name.
        let is_new = loaded.replace(new.into()).is_none_or(|old| Some(&*old.id) != report.revision.as_deref());
        if let Some(main) = standings[0].loaded.clone() {
            let shadow = standings.get(1).and_then(|shadow| shadow.loaded.clone());
            self.current.store(Some(Revision::new(main, shadow, self.current.load().as_deref()).into()));
            self.activated.send_if_modified(|()| is_new && position == 0);
        }
    }

    pub fn revision(&self) -> Result<Arc<Revision>, Error> {
        self.current
            .load_full()
            .ok_or_else(|| Error::Busy("no policies have loaded yet, so nothing may run; /v1/policy says why".into()))
    }

    pub(crate) fn policies_for(&self, agent: &Agent) -> Result<Arc<[Policies]>, Error> {
        self.revision()?.policies_for(agent)
    }

    /// Of the policies in force, and of the shadow if there is one.
    pub fn reports(&self) -> (Report, Option<Report>) {
        let standings = self.standings();
        (standings[0].report.clone(), standings.get(1).map(|shadow| shadow.report.clone()))
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.activated.subscribe()
    }

    /// Loads now, without waiting for the files to be quiet.
    pub(crate) fn reload(&self) {
        for (source, nudge) in &self.sources {
            source.remote().iter().for_each(|remote| remote.hurry.notify_one());
            nudge.try_send(()).ok();
        }
    }
}
