//! Hot reload. A revision is built aside and swapped in whole, and on any failure the last good one stays.

mod bundle;
mod endpoint;
mod error;
mod keeper;
mod loaded;
mod nudge;
mod remote;
mod revision;
mod settings;
mod signature;
mod snapshot;
mod source;
mod start;
mod track;
mod watcher;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arc_swap::ArcSwapOption;
use belay_ir::sources::Sources;
use belay_ir::time::Time;
use belay_ir::{Name, Program};
use belay_runtime::internal::{Origin, Revisions, now};
use belay_runtime::{Config, Error, Store};
pub(crate) use endpoint::Endpoint;
pub use error::LoadError;
use loaded::Loaded;
use nudge::{Nudge, Nudges};
pub(crate) use revision::{NoSuchAgent, Revision};
use serde::Serialize;
pub(crate) use settings::Settings;
use source::Source;
use tokio::sync::watch;
use track::Load;

use crate::metrics::Metrics;
use crate::service::Options;

/// Compiles every served file, reading only through these sources. The server itself never sees source.
pub type Compile = Arc<dyn Fn(&dyn Sources) -> Result<Vec<(Program, Origin)>, LoadError> + Send + Sync>;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Enforced,
    Shadow,
}

/// How one source stands.
#[derive(Clone, Default, Serialize, schemars::JsonSchema)]
#[schemars(rename = "Reload")]
pub(crate) struct Report {
    /// Null until the first has loaded.
    revision: Option<String>,
    /// Why what is there now was refused. Null when it was not.
    last_error: Option<String>,
    /// What the bundle's manifest calls it.
    bundle_revision: Option<String>,
    #[schemars(with = "Option<String>")]
    activated_at: Option<Time>,
    /// Since the process started.
    activations: u64,
    failures: u64,
}

#[derive(Serialize, schemars::JsonSchema)]
pub(crate) struct Status {
    #[serde(flatten)]
    enforced: Report,
    /// The revision stays in force, whatever is pushed.
    pinned: bool,
    /// The keys of `belay.toml` that have changed, and are read only at the start.
    needs_restart: Vec<&'static str>,
    shadow: Option<Report>,
}

impl Status {
    /// An error names the server's files, and may quote them.
    pub(crate) fn without_causes(mut self) -> Self {
        for report in [&mut self.enforced].into_iter().chain(&mut self.shadow) {
            if let Some(error) = &mut report.last_error {
                *error = "the last change was refused; an admin can see why".into();
            }
        }
        self
    }

    pub(crate) fn shadow_revision(&self) -> Option<&str> {
        self.shadow.as_ref()?.revision.as_deref()
    }
}

#[derive(Default)]
struct Standing {
    /// The last good load from its source.
    loaded: Option<Arc<Loaded>>,
    report: Report,
}

struct Pin {
    id: String,
    loaded: Result<Arc<Loaded>, LoadError>,
}

#[derive(Default)]
struct State {
    enforced: Standing,
    shadow: Option<Standing>,
    pin: Option<Pin>,
}

impl State {
    /// A pin that does not load lets nothing else in.
    fn in_force(&self) -> Option<&Arc<Loaded>> {
        match &self.pin {
            Some(pin) => pin.loaded.as_ref().ok(),
            None => self.enforced.loaded.as_ref(),
        }
    }
}

pub struct Live {
    options: Options,
    store: Store,
    pub(crate) revisions: Revisions,
    metrics: Arc<Metrics>,
    current: ArcSwapOption<Revision>,
    /// Changes with the revision.
    activated: watch::Sender<()>,
    settings: watch::Sender<Arc<Settings>>,
    pub(crate) config_at_start: Config,
    state: Mutex<State>,
    sources: Vec<(Source, Nudge)>,
    keeper: Nudge,
    /// The revision that was last written to the store, and whether it was pinned then.
    kept: Mutex<Option<(Name, bool)>>,
    /// Its threads are to end.
    is_closed: AtomicBool,
}

impl Live {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn revision(&self) -> Result<Arc<Revision>, Error> {
        let absent = || Error::Busy("no policies have loaded yet, so nothing may run; /v1/policy says why".into());
        self.current.load_full().ok_or_else(absent)
    }

    /// Why no revision is in force, or why the last push was refused.
    pub fn last_error(&self) -> Option<String> {
        self.status().enforced.last_error
    }

    pub(crate) fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
    }

    fn is_open(&self) -> bool {
        !self.is_closed.load(Ordering::Relaxed)
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.activated.subscribe()
    }

    pub(crate) fn settings(&self) -> Arc<Settings> {
        self.settings.borrow().clone()
    }

    pub(crate) fn settings_changes(&self) -> watch::Receiver<Arc<Settings>> {
        self.settings.subscribe()
    }

    pub(crate) fn status(&self) -> Status {
        let state = self.state();
        let mut enforced = state.enforced.report.clone();
        if let Some(Pin { id, loaded: Err(error) }) = &state.pin {
            enforced.last_error = Some(format!("the pinned revision {id} does not load: {error}"));
        }
        Status {
            enforced,
            pinned: state.pin.is_some(),
            needs_restart: self.settings().needs_restart(&self.config_at_start),
            shadow: state.shadow.as_ref().map(|shadow| shadow.report.clone()),
        }
    }

    /// Loads now, without waiting for the files to be quiet.
    pub(crate) fn reload(&self) {
        for (source, nudge) in &self.sources {
            if let Some(remote) = source.remote() {
                remote.hurry.notify_one();
            }
            nudge.urge();
        }
    }

    /// Has the pin read from the store now.
    pub(crate) fn check_pin(&self) {
        self.keeper.scan();
    }

    pub(crate) fn pinned_id(&self) -> Option<String> {
        self.state().pin.as_ref().map(|pin| pin.id.clone())
    }

    /// With whether it is pinned.
    fn in_force(&self) -> Option<(Arc<Loaded>, bool)> {
        let state = self.state();
        Some((state.in_force()?.clone(), state.pin.is_some()))
    }

    /// Refuses new settings that would stop an agent which runs today. `pushed` are the agents that came with them.
    fn check_change(&self, earlier: &Settings, new: &Settings, pushed: Option<&Loaded>) -> Result<(), Error> {
        let Some((today, is_pinned)) = self.in_force() else { return Ok(()) };
        let next = pushed.filter(|_| !is_pinned).unwrap_or(&today);
        for (name, agent) in &next.agents {
            if today.agents.get(name).is_some_and(|today| earlier.suffices_for(today, &self.store).is_ok()) {
                new.suffices_for(agent, &self.store)?;
            }
        }
        Ok(())
    }

    fn take(&self, role: Role, load: Load) {
        if let Some(settings) = load.settings {
            self.take_settings(settings);
        }
        let mut state = self.state();
        let standing = match role {
            Role::Enforced => &mut state.enforced,
            Role::Shadow => state.shadow.get_or_insert_default(),
        };
        let is_stale = load.agents.is_err();
        match load.agents {
            Ok(loaded) => {
                standing.report.last_error = None;
                standing.loaded = Some(loaded.into());
                self.publish(&mut state);
            }
            Err(error) => {
                if standing.report.note_failure(role, &error) && role == Role::Enforced {
                    self.metrics.policy_failures.inc();
                }
            }
        }
        if role == Role::Enforced {
            self.metrics.policy_stale.set(is_stale.into());
        }
    }

    fn take_settings(&self, settings: Arc<Settings>) {
        let earlier = self.settings();
        if Arc::ptr_eq(&earlier, &settings) {
            return;
        }
        self.settings.send_replace(settings.clone());
        if self.current.load().is_none() {
            return;
        }
        let file = settings.config.file_name();
        tracing::info!("{file} is reloaded");
        let keys = settings.needs_restart(&self.config_at_start);
        if !keys.is_empty() {
            tracing::warn!("{file}: restart the server for the change to {} to take effect", keys.join(", "));
        }
        if self.options.listens && settings.access.is_shut() {
            tracing::warn!("{file} names no way to sign in any more, so every request is refused");
        }
    }

    fn set_pin(&self, pin: Option<Pin>) {
        match &pin {
            Some(Pin { id, loaded: Ok(_) }) => tracing::info!("revision {id} is pinned"),
            Some(Pin { id, loaded: Err(error) }) => tracing::warn!("the pinned revision {id} does not load: {error}"),
            None => tracing::info!("no revision is pinned any more"),
        }
        self.metrics.policy_pinned.set(pin.is_some().into());
        let mut state = self.state();
        state.pin = pin;
        self.publish(&mut state);
    }

    /// Even with the same id, since the same rules may have moved to other files, which findings name.
    fn publish(&self, state: &mut State) {
        let mut shadow = None;
        if let Some(Standing { loaded: Some(loaded), report }) = &mut state.shadow {
            report.note_active(Role::Shadow, loaded);
            shadow = Some(loaded.clone());
        }
        let Some(main) = state.in_force().cloned() else { return };
        let revision = Revision::new(main.clone(), shadow, self.current.load().as_deref());
        self.current.store(Some(revision.into()));
        if state.enforced.report.note_active(Role::Enforced, &main) {
            self.metrics.policy_activations.inc();
            self.activated.send_replace(());
            self.keeper.scan();
        }
    }
}

impl Role {
    fn noun(self) -> &'static str {
        match self {
            Self::Enforced => "revision",
            Self::Shadow => "shadow revision",
        }
    }
}

impl Report {
    /// Gives whether that is news.
    fn note_active(&mut self, role: Role, loaded: &Loaded) -> bool {
        self.bundle_revision = loaded.bundle_revision.clone();
        if self.revision.as_deref() == Some(&loaded.id) {
            return false;
        }
        self.revision = Some(loaded.id.to_string());
        self.activated_at = Some(now());
        self.activations += 1;
        tracing::info!("{} {} is active", role.noun(), loaded.id);
        true
    }

    /// Likewise.
    fn note_failure(&mut self, role: Role, error: &LoadError) -> bool {
        let why = error.to_string();
        if self.last_error.as_ref() == Some(&why) {
            return false;
        }
        match &self.revision {
            Some(id) => tracing::warn!("{} {id} stays: {why}", role.noun()),
            None => tracing::warn!("there is no {} yet: {why}", role.noun()),
        }
        self.last_error = Some(why);
        self.failures += 1;
        true
    }
}
