//! Starts and resumes runs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use belay_engine::log::Record;
use belay_engine::model::ModelReply;
use belay_engine::{Answer, Context, Input, ModelCall, Route, Run, Start, Typed};
use futures_util::FutureExt;
use serde_json::Value as Json;

use crate::actions::mcp::Connections;
use crate::actions::{HostCall, HostFunction};
use crate::drive::Driver;
use crate::models::Vectors;
use crate::net::Clients;
use crate::secrets::Secrets;
use crate::service::Serving;
use crate::store::{Lease, New, StoreError, Stored};
use crate::telemetry::Spans;
use crate::{Agent, Config, Error, Report, Store};

type StandIn = Box<dyn Fn(&ModelCall) -> ModelReply + Send + Sync>;
type Observer = Box<dyn Fn(&Record) + Send + Sync>;

/// Runs agents. Dropping the future of a run stops it where it is, and it can be resumed.
pub struct Runtime {
    pub(crate) config: Config,
    pub(crate) store: Store,
    pub(crate) profiles: BTreeMap<String, Route>,
    pub(crate) vectors: Vectors,
    pub(crate) functions: BTreeMap<String, HostFunction>,
    pub(crate) observer: Option<Observer>,
    pub(crate) stand_in: Option<StandIn>,
    pub(crate) clients: Clients,
    pub(crate) connections: Connections,
    pub(crate) secrets: Secrets,
    /// The definitions whose tools have been held to their servers.
    pub(crate) checked: Mutex<BTreeSet<String>>,
    pub(crate) serving: Option<Arc<Serving>>,
}

/// What a run starts with.
#[derive(Clone, Debug, Default)]
pub struct Request(Start);

impl Request {
    pub fn new() -> Self {
        Self::default()
    }

    /// A `&str` is read as a person would type it, and JSON is taken as it is.
    pub fn input(mut self, name: impl Into<String>, value: impl Into<Typed>) -> Self {
        self.0.inputs.push((name.into(), value.into()));
        self
    }

    /// Only a fact that is `correctable` or comes `via user` can be given.
    pub fn fact(mut self, name: impl Into<String>, value: impl Into<Typed>) -> Self {
        self.0.facts.push((name.into(), value.into()));
        self
    }

    pub fn message(mut self, text: impl Into<String>) -> Self {
        self.0.message = Some(text.into());
        self
    }

    /// An object with any of `id`, `roles`, `attrs` and `grants`.
    pub fn principal(mut self, principal: Json) -> Self {
        self.0.principal = Some(principal);
        self
    }

    #[doc(hidden)]
    pub fn into_start(self) -> Start {
        self.0
    }
}

impl Runtime {
    pub fn new(config: Config, store: Store) -> Self {
        Self {
            profiles: config.models.iter().map(|(name, profile)| (name.clone(), profile.route())).collect(),
            vectors: Vectors::default(),
            functions: BTreeMap::new(),
            observer: None,
            stand_in: None,
            checked: Mutex::default(),
            serving: None,
            clients: Clients::default(),
            connections: Connections::new(&config),
            secrets: Secrets::new(config.secret_names()),
            config,
            store,
        }
    }

    /// Registers the function behind an action that is `via host`. An error must mean that nothing was changed.
    pub fn with_action<F>(
        mut self,
        name: impl Into<String>,
        function: impl Fn(HostCall) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Json, String>> + Send + 'static,
    {
        self.functions.insert(name.into(), Box::new(move |call| function(call).boxed()));
        self
    }

    /// Sees each event once it is stored.
    #[doc(hidden)]
    pub fn with_observer(self, observer: impl Fn(&Record) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Box::new(observer)), ..self }
    }

    /// Answers for every profile, so that a benchmark can time a round with no network.
    #[doc(hidden)]
    pub fn with_stand_in(self, model: impl Fn(&ModelCall) -> ModelReply + Send + Sync + 'static) -> Self {
        Self { stand_in: Some(Box::new(model)), ..self }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Runs until the agent ends or waits for a person.
    pub async fn run(&self, agent: &Agent, request: Request) -> Result<Report, Error> {
        let mut driver =
            self.begin(agent, request.0, None).await?.ok_or_else(|| self.store.explain(StoreError::Conflict))?;
        self.drive(&mut driver).await?;
        Ok(driver.run.report())
    }

    /// Goes on after a wait, a handoff or a crash, with the agent as it was when the run started.
    /// If a message asks for something else altogether, the report is that of a new run.
    pub async fn resume(&self, run: &str, answers: impl IntoIterator<Item = Answer>) -> Result<Report, Error> {
        let inputs = [Input::Recover].into_iter().chain(answers.into_iter().map(Input::Person)).collect();
        let id = self.store.find(run)?;
        let lease = self.store.lease(&id)?.ok_or_else(|| {
            Error::Store(format!("{id} is being run by another process; wait for it, or stop it first"))
        })?;
        let stored = self.store.load(&id)?;
        if stored.origin.on_workers {
            return Err(Error::Conflict(format!(
                "{id} runs on Temporal, so resume it through `belay serve --temporal`"
            )));
        }
        let agent =
            Agent::load(stored.catalog.program().clone(), Some(&stored.catalog.agent().name), stored.origin.clone())?;
        let mut driver = Driver::of(&stored, agent, Some(lease))?;
        self.preflight(&driver.agent, driver.run.has_client()).await?;
        if !self.step(&mut driver, inputs).await? {
            return Err(self.store.explain(StoreError::Conflict));
        }
        self.drive(&mut driver).await?;
        match driver.new_task().filter(|_| driver.position > stored.records.len()) {
            Some(request) => self.run(&driver.agent, request).await,
            None => Ok(driver.run.report()),
        }
    }

    /// Stores a run's first events. `None` if its idempotency key is taken.
    pub(crate) async fn begin(
        &self,
        agent: &Agent,
        start: Start,
        key: Option<(&str, &str)>,
    ) -> Result<Option<Driver>, Error> {
        // Its keys and servers are the workers' concern.
        if !agent.origin.on_workers {
            self.preflight(agent, start.has_client).await?;
        }
        let id: String = "run_".chars().chain(std::iter::repeat_with(|| fastrand::digit(36)).take(14)).collect();
        let owner =
            belay_engine::principal(start.principal.as_ref())?.get("id").map(|id| id.to_text()).unwrap_or_default();
        let new = New { agent, owner: &owner, key };
        let mut start = Start {
            run: id.clone(),
            experience: self.store.experience(&new)?,
            memories: self.store.recall(&new)?,
            ..start
        };
        start.message.iter_mut().for_each(|text| _ = self.secrets.blank(text));
        let (begin, lease): (fn(_, _, Context) -> _, _) = match agent.origin.on_workers {
            true => (Run::note_start, None),
            false => (Run::start, self.store.lease(&id)?),
        };
        let (run, mut output) = self.in_context(agent, |context| begin(agent.catalog.clone(), start, context))??;
        let receipt = match output.commit(|records| self.store.append(&id, Some(&new), 0, records, &run)) {
            Err(StoreError::Conflict) => return Ok(None),
            stored => stored.map_err(|trouble| self.store.explain(trouble))?,
        };
        let mut driver = Driver {
            id,
            agent: agent.clone(),
            run,
            position: 0,
            commands: Vec::new(),
            wake_at: None,
            decides: lease.is_some(),
            lease,
            spans: Spans::default(),
        };
        self.note_stored(&mut driver, output.records(), receipt);
        Ok(Some(driver))
    }
}

impl Driver {
    /// Without the lease it can only record what it is told.
    pub(crate) fn of(stored: &Stored, agent: Agent, lease: Option<Lease>) -> Result<Self, Error> {
        let (id, position) = (stored.id.clone(), stored.records.len());
        Ok(Self {
            id,
            agent,
            run: stored.fold()?,
            position,
            commands: Vec::new(),
            wake_at: None,
            decides: lease.is_some(),
            lease,
            spans: Spans::after(&stored.records),
        })
    }

    /// The run that a message asked for in place of this one.
    pub(crate) fn new_task(&self) -> Option<Request> {
        Some(Request::new().message(self.run.new_task()?).principal(self.run.principal().to_json()))
    }
}
