//! Many runs in one process, under policies that reload. The HTTP API and the MCP server are fronts for it.
//!
//! A run that waits is only rows in the store. Any process on that store can take any request about it.

mod claim;
mod client;
mod decision_log;
mod followed;
mod journal;
mod recent;
mod runs;
mod sessions;
mod supervision;
mod upkeep;
mod webhooks;
mod work;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use belay_engine::{Audit, DecisionObserver, Ruled, Start, Verdict};
use belay_runtime::internal::settings::Limits;
use belay_runtime::internal::{Origin, Supervisor, nearest_config, now};
use belay_runtime::{Agent, Error, Runtime, Store};
pub(crate) use client::Client;
use decision_log::DecisionLog;
use futures_util::future::BoxFuture;
pub(crate) use journal::Counts;
use journal::Journal;
pub(crate) use recent::Recent;
pub(crate) use runs::Told;
pub(crate) use sessions::Visit;
use supervision::Supervision;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
pub use work::Next;

use crate::metrics::Metrics;
use crate::reload::{Compile, Live, LoadError, Revision, Settings};

/// How long the store has to show that it works.
const PROBE_TIMEOUT: Duration = Duration::from_secs(2);

/// What a server is started with. A flag comes before what `belay.toml` says.
#[derive(Clone)]
pub struct Options {
    pub compile: Compile,
    /// Names what is served. Servers with the same name and source of policies share their revisions.
    pub identity: String,
    /// Where the search for `belay.toml` starts, unless `config` names it.
    pub folder: PathBuf,
    pub config: Option<PathBuf>,
    /// It takes requests over HTTP, and so needs what `[auth]` names.
    pub listens: bool,
    /// With no `[auth]`, the principal of every caller.
    pub principal: Option<serde_json::Value>,
    pub policy: Option<String>,
    pub shadow: Option<String>,
    pub decision_log: Option<PathBuf>,
    /// It sends the store's notices to the webhooks, and so needs their secrets.
    pub tells_webhooks: bool,
    /// Log each time that a run stops.
    pub logs_runs: bool,
    /// With this, new runs are driven by workers.
    pub dispatch: Option<Dispatch>,
}

impl Options {
    pub(crate) fn config_for(&self, folder: &Path) -> Option<PathBuf> {
        self.config.clone().or_else(|| nearest_config(folder))
    }
}

/// Tells the workers that a run has something new.
pub type Dispatch = Arc<dyn Fn(String) -> BoxFuture<'static, Result<(), Error>> + Send + Sync>;

/// The runtimes that were made from one reading of `belay.toml`.
struct Runtimes {
    settings: Arc<Settings>,
    /// By the configuration's path, and whether its models are left out.
    all: HashMap<(Option<PathBuf>, bool), Arc<Runtime>>,
}

pub struct Service {
    store: Store,
    supervision: Arc<Supervision>,
    runtimes: Mutex<Runtimes>,
    /// One for each run that is being driven.
    places: Arc<Semaphore>,
    /// Held while the store is being tried, so that probes do not pile up on one that hangs.
    probe: Arc<tokio::sync::Mutex<()>>,
    dispatch: Option<Dispatch>,
    sessions: Recent<tokio::sync::Mutex<Option<Client>>>,
    /// On a worker, the runs that it has lately worked on.
    followed: Recent<tokio::sync::Mutex<Option<followed::Followed>>>,
}

impl Service {
    pub async fn start(options: Options, store: Store) -> Result<Arc<Self>, LoadError> {
        let metrics = Arc::new(Metrics::new());
        let live = Live::start(options.clone(), store.clone(), metrics.clone()).await?;
        let config = &live.config_at_start;
        let in_config = config.decision_log.path.as_deref().map(|path| match path {
            "-" => path.into(),
            _ => config.resolve(path),
        });
        let file = options.decision_log.or(in_config).map(DecisionLog::open).transpose()?;
        let journal = Journal::new(file, live.clone(), metrics.clone())?;
        Ok(Arc::new(Self {
            store,
            runtimes: Mutex::new(Runtimes { settings: live.settings(), all: HashMap::new() }),
            places: Semaphore::new(config.serve.max_runs() as usize).into(),
            probe: Arc::default(),
            sessions: Recent::default(),
            followed: Recent::default(),
            dispatch: options.dispatch,
            supervision: Supervision::new(live, journal, metrics, options.logs_runs).into(),
        }))
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn live(&self) -> &Live {
        &self.supervision.live
    }

    pub(crate) fn settings(&self) -> Arc<Settings> {
        self.live().settings()
    }

    pub fn limits(&self) -> Limits {
        self.settings().config.serve.clone()
    }

    pub(crate) fn counts(&self) -> Counts {
        self.supervision.journal.counts()
    }

    /// For a call that is in no run.
    pub(crate) fn count_call(&self, action: &str, verdict: &Verdict) {
        let rules = verdict.deny.iter().map(|finding| finding.rule.clone()).collect();
        self.supervision.journal.ruled(&Ruled { action: action.into(), ruling: verdict.ruling(), rules });
    }

    pub(crate) fn metrics(&self) -> &Metrics {
        &self.supervision.metrics
    }

    fn max_runs(&self) -> u32 {
        self.live().config_at_start.serve.max_runs()
    }

    pub fn active_runs(&self) -> usize {
        self.max_runs() as usize - self.places.available_permits()
    }

    /// Whether the store can be written to now.
    pub(crate) async fn store_works(&self) -> bool {
        let probe = async {
            let turn = self.probe.clone().lock_owned().await;
            let store = self.store.clone();
            let work = move || {
                let _turn = turn;
                store.probe().is_ok()
            };
            tokio::task::spawn_blocking(work).await.unwrap_or(false)
        };
        !self.store.is_awaited() && tokio::time::timeout(PROBE_TIMEOUT, probe).await.unwrap_or(false)
    }

    /// Loads the policies and `belay.toml` now, and opens the decision log again.
    pub fn reload(&self) {
        self.live().reload();
        if let Some(file) = &self.supervision.journal.file {
            file.reopen();
        }
    }

    /// Does work that may be long, while other requests are answered.
    pub(crate) async fn compute<T>(&self, work: impl FnOnce() -> T) -> T {
        (&*self.supervision as &dyn Supervisor).compute(work).await
    }

    /// The gate alone, on a state that the caller gives.
    pub(crate) fn suppose<T>(
        &self,
        revision: &Revision,
        agent: &Agent,
        start: &Start,
        work: impl FnOnce(Audit) -> T,
    ) -> Result<T, Error> {
        let policies = revision.policies_for(agent)?;
        let position = agent.catalog.program().select(Some(&agent.catalog.agent().name)).ok();
        let own = position.and_then(|position| policies.get(position));
        let own = own.ok_or_else(|| Error::Definition("the agent's policies were not loaded".into()))?;
        let audit = Audit::supposing(agent.catalog.clone(), (own, Some(&self.supervision.journal)), start, now())?;
        Ok(work(audit.with_books(&self.store)))
    }

    /// Returns once the service has been told to stop.
    pub async fn stopping(&self) {
        self.supervision.stop.subscribe().wait_for(|stop| *stop).await.ok();
    }

    pub fn is_stopping(&self) -> bool {
        *self.supervision.stop.borrow()
    }

    /// Starts nothing more, and gives the calls in flight the grace period to end and be recorded.
    pub async fn stop(&self) {
        self.supervision.stop.send_replace(true);
        let all = self.places.acquire_many(self.max_runs());
        drop(tokio::time::timeout(self.limits().grace(), all).await);
    }

    pub fn logs_to_stdout(&self) -> bool {
        self.supervision.journal.file.as_ref().is_some_and(|file| file.is_stdout)
    }

    /// The last thing that is done with it.
    pub fn close(&self) {
        self.live().close();
        if let cut @ 1.. = self.active_runs() {
            let runs = if cut == 1 { "1 run".into() } else { format!("{cut} runs") };
            tracing::warn!("{runs} still had calls in flight, and will be taken up as after a crash");
        }
        if let Some(file) = &self.supervision.journal.file {
            file.flush();
        }
    }

    fn place(&self) -> Result<OwnedSemaphorePermit, Error> {
        if self.is_stopping() {
            return Err(Error::Busy("the server is stopping; try again".into()));
        }
        let full = |_| Error::Busy(format!("{} runs are under way, which is the limit; try again", self.max_runs()));
        self.places.clone().try_acquire_owned().map_err(full)
    }

    /// A run keeps the one that it is given until it next stops, so no call in flight is cut off by a reload.
    fn runtime(&self, origin: &Origin) -> Result<Arc<Runtime>, Error> {
        let mut runtimes = self.runtimes.lock().unwrap_or_else(PoisonError::into_inner);
        let settings = self.settings();
        if !Arc::ptr_eq(&runtimes.settings, &settings) {
            *runtimes = Runtimes { settings: settings.clone(), all: HashMap::new() };
        }
        let key = (origin.config.clone(), origin.no_model);
        if let Some(runtime) = runtimes.all.get(&key) {
            return Ok(runtime.clone());
        }
        let config = settings.config_for(origin)?;
        let runtime = Runtime::supervised(config, self.store.clone(), self.supervision.clone(), &settings.config);
        Ok(runtimes.all.entry(key).or_insert(runtime.into()).clone())
    }
}
