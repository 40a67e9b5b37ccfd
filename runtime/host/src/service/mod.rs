//! Many runs in one process, under policies that reload. The HTTP API and the MCP server are fronts for it.
//!
//! A run that waits is only rows in the store. Any process on that store can take any request about it.

mod client;
mod decision_log;
mod journal;
mod runs;
pub mod settings;
mod upkeep;
mod work;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use belay_engine::{Audit, Start};
pub use client::Client;
use decision_log::DecisionLog;
use futures_util::future::BoxFuture;
pub use journal::Counts;
use journal::Journal;
pub use runs::Told;
use settings::{Auth, Limits};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
pub use work::Next;

use crate::agent::Origin;
use crate::net::{self, Clients};
use crate::reload::{Compile, Live, Revision};
use crate::secrets::Secrets;
use crate::store::Stored;
use crate::telemetry::Metrics;
use crate::{Agent, Config, Error, Runtime, Store};

/// Takes whether it is a problem, and a message for the operator.
pub type Log = Arc<dyn Fn(bool, &str) + Send + Sync>;

/// Each comes before what `belay.toml` says.
#[derive(Default)]
pub struct Flags {
    pub policy: Option<String>,
    pub shadow: Option<String>,
    pub decision_log: Option<PathBuf>,
    /// Log each time that a run stops.
    pub logs_runs: bool,
    /// With this, new runs are driven by workers.
    pub dispatch: Option<Dispatch>,
}

/// Tells the workers that a run has something new.
pub type Dispatch = Arc<dyn Fn(String) -> BoxFuture<'static, Result<(), String>> + Send + Sync>;

/// What the runtimes of a service share.
pub(crate) struct Serving {
    pub(crate) live: Arc<Live>,
    pub(crate) journal: Journal,
    pub(crate) metrics: Metrics,
    pub(crate) run_log: Option<Log>,
    pub(crate) stop: watch::Sender<bool>,
}

/// The configuration's path, and whether its models are left out.
type RuntimeKey = (Option<PathBuf>, bool);

pub struct Service {
    config: Config,
    store: Store,
    serving: Arc<Serving>,
    runtimes: Mutex<HashMap<RuntimeKey, Arc<Runtime>>>,
    /// One for each run that is being driven.
    places: Arc<Semaphore>,
    clients: Clients,
    log: Log,
    dispatch: Option<Dispatch>,
}

impl Service {
    pub async fn start(
        compile: Compile,
        config: Config,
        store: Store,
        flags: &Flags,
        log: Log,
    ) -> Result<Arc<Self>, Error> {
        let in_config =
            config.decision_log.path.as_ref().map(|path| if path == "-" { path.into() } else { config.resolve(path) });
        let open = |path| {
            DecisionLog::open(path, config.decision_log.clone(), Secrets::new(config.secret_names()), log.clone())
        };
        let journal = Journal::new(flags.decision_log.clone().or(in_config).map(open).transpose()?, log.clone())?;
        let live = Live::start(compile, &config, flags, log.clone()).await?;
        let serving = Arc::new(Serving {
            live,
            journal,
            metrics: Metrics::default(),
            run_log: flags.logs_runs.then(|| log.clone()),
            stop: watch::Sender::new(false),
        });
        let places = Semaphore::new(config.serve.max_runs() as usize).into();
        Ok(Arc::new(Self {
            config,
            store,
            serving,
            runtimes: Mutex::default(),
            places,
            clients: Clients::default(),
            dispatch: flags.dispatch.clone(),
            log,
        }))
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn live(&self) -> &Live {
        &self.serving.live
    }

    pub fn limits(&self) -> &Limits {
        &self.config.serve
    }

    pub fn auth(&self) -> Option<&Auth> {
        self.config.auth.as_ref()
    }

    pub fn counts(&self) -> Counts {
        self.serving.journal.counts()
    }

    pub fn metrics(&self) -> &Metrics {
        &self.serving.metrics
    }

    pub fn active_runs(&self) -> usize {
        self.config.serve.max_runs() as usize - self.places.available_permits()
    }

    pub fn log(&self, is_problem: bool, message: &str) {
        (self.log)(is_problem, message);
    }

    /// A small document that the configuration names, by URL or by path.
    pub async fn fetch(&self, place: &str) -> Result<Vec<u8>, String> {
        if !place.contains("://") {
            return belay_ir::sources::read_text(&crate::Disk, &self.config.resolve(place))
                .map(Vec::from)
                .map_err(|error| error.to_string());
        }
        let url = crate::config::Url::try_from(place.to_owned())?.0;
        let sent = self.clients.for_url(&url)?.get(url).timeout(std::time::Duration::from_secs(5)).send().await;
        match sent.map_err(|error| net::describe(&error))? {
            response if response.status().is_success() => {
                net::read_body(response).await.map_err(|_| "its reply is cut off or too large".into())
            }
            response => Err(format!("its server answered {}", response.status())),
        }
    }

    /// Loads the policies now, and opens the decision log again.
    pub fn reload(&self) {
        self.live().reload();
        self.serving.journal.file.iter().for_each(DecisionLog::reopen);
    }

    /// The gate alone, on a state that the caller gives.
    pub fn suppose<T>(
        &self,
        revision: &Revision,
        agent: &Agent,
        start: &Start,
        work: impl FnOnce(Audit) -> T,
    ) -> Result<T, Error> {
        let (policies, catalog) = (revision.policies_for(agent)?, &agent.catalog);
        let own =
            catalog.program().select(Some(&catalog.agent().name)).ok().and_then(|position| policies.get(position));
        let own = own.ok_or_else(|| Error::Definition("the agent's policies were not loaded".into()))?;
        Ok(work(Audit::supposing(catalog.clone(), (own, Some(&self.serving.journal)), start, crate::drive::now())?))
    }

    /// Returns once the service has been told to stop.
    pub async fn stopping(&self) {
        self.serving.stop.subscribe().wait_for(|stop| *stop).await.ok();
    }

    pub fn is_stopping(&self) -> bool {
        *self.serving.stop.borrow()
    }

    /// Starts nothing more, and gives the calls in flight the grace period to end and be recorded.
    /// Gives how many runs still had some.
    pub async fn stop(&self) -> usize {
        self.serving.stop.send_replace(true);
        let all = self.places.acquire_many(self.limits().max_runs());
        drop(tokio::time::timeout(self.limits().grace(), all).await);
        self.active_runs()
    }

    pub fn logs_to_stdout(&self) -> bool {
        self.serving.journal.file.as_ref().is_some_and(|file| file.is_stdout)
    }

    pub fn flush(&self) {
        self.serving.journal.file.iter().for_each(DecisionLog::flush);
    }

    fn place(&self) -> Result<OwnedSemaphorePermit, Error> {
        match self.places.clone().try_acquire_owned() {
            _ if self.is_stopping() => Err(Error::Busy("the server is stopping; try again".into())),
            place => place.map_err(|_| {
                Error::Busy(format!("{} runs are under way, which is the limit; try again", self.limits().max_runs()))
            }),
        }
    }

    fn runtime(&self, origin: &Origin) -> Result<Arc<Runtime>, Error> {
        let (key, mut all) =
            ((origin.config.clone(), origin.no_model), self.runtimes.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(runtime) = all.get(&key) {
            return Ok(runtime.clone());
        }
        let config = match &origin.config {
            path if *path == self.config.path => self.config.clone(),
            path => path.as_ref().map_or_else(|| Ok(Config::default()), Config::load)?,
        };
        // An agent's commands must not inherit the server's own secrets either.
        let secrets = Secrets::new([config.secret_names(), self.config.secret_names()].concat());
        let runtime = Runtime::new(if origin.no_model { config.without_models() } else { config }, self.store.clone());
        Ok(all
            .entry(key)
            .or_insert(Arc::new(Runtime { serving: Some(self.serving.clone()), secrets, ..runtime }))
            .clone())
    }

    /// Other servers may share the store, and their runs are bound by policies that this one has not seen.
    fn claim(&self, stored: &Stored) -> Result<(), Error> {
        let (revision, origin) = (self.live().revision()?, &stored.origin);
        let here = revision.agent(&stored.catalog.agent().name).map(|agent| &agent.origin);
        let is_own = match origin.served {
            true => revision.covers(origin) || (self.limits().adopt && here.is_some()),
            // It brings its own policies, which must not be a way round stricter ones for the same agent.
            false => here.is_none_or(|here| here.folder != origin.folder || here.is_ruled_like(origin)),
        };
        let fix = match origin.served {
            true => "go through a server that was started that way, or set `adopt = true` in [serve]",
            false => "go on with `belay resume`",
        };
        let refusal =
            || format!("{} began in {}, which is not what is served here; {fix}", stored.id, origin.describe());
        is_own.then_some(()).ok_or_else(|| Error::Conflict(refusal()))
    }

    /// A run keeps its IR. Its files are where this process has them, which another replica may not.
    fn agent_of(&self, stored: &Stored) -> Result<Agent, Error> {
        let name = &stored.catalog.agent().name;
        if !stored.origin.served {
            return Agent::load(stored.catalog.program().clone(), Some(name), stored.origin.clone());
        }
        let revision = self.live().revision()?;
        let here = revision.agent(name).map_or(&stored.origin, |agent| &agent.origin).clone();
        Ok(Agent::served(
            stored.catalog.clone(),
            Origin { on_workers: stored.origin.on_workers, no_model: stored.origin.no_model, ..here },
        ))
    }
}
