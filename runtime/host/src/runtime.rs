//! Starts and resumes runs.

use std::collections::{BTreeMap, BTreeSet};

use belay_engine::log::{Experience, Record};
use belay_engine::{Answer, Input, Run, Start, Typed};
use futures_util::FutureExt;
use serde_json::Value as Json;

use crate::actions::mcp::Connections;
use crate::actions::{HostCall, HostFunction};
use crate::net::{Clients, Secrets};
use crate::{Agent, Config, Error, Report, Store};

type Observer = Box<dyn Fn(&Record) + Send + Sync>;

/// Runs agents. Dropping the future of a run stops it where it is, and it can be resumed.
pub struct Runtime {
    pub(crate) config: Config,
    pub(crate) store: Store,
    pub(crate) profiles: BTreeSet<String>,
    pub(crate) functions: BTreeMap<String, HostFunction>,
    pub(crate) observer: Option<Observer>,
    pub(crate) clients: Clients,
    pub(crate) connections: Connections,
    pub(crate) secrets: Secrets,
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
            profiles: config.models.keys().cloned().collect(),
            functions: BTreeMap::new(),
            observer: None,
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

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Runs until the agent ends or waits for a person.
    pub async fn run(&self, agent: &Agent, request: Request) -> Result<Report, Error> {
        self.preflight(agent.catalog.program(), agent.catalog.agent()).await?;
        let id: String = "run_".chars().chain(std::iter::repeat_with(|| fastrand::digit(36)).take(14)).collect();
        let program = agent.catalog.program().to_json();
        let owner = request.0.principal.as_ref().and_then(|principal| principal["id"].as_str()).unwrap_or_default();
        // What one principal's runs have learnt is never shown to another's.
        let lineage = belay_ir::digest(format!("{program} {} {owner}", agent.catalog.agent().name));
        let experience: Experience = self.store.experience(&lineage)?;
        let (run, output) =
            Run::start(agent.catalog.clone(), Start { run: id.clone(), experience, ..request.0 }, self.context(agent))?;
        let _lease = self.store.lease(&id)?;
        self.store.create(&id, agent, &program, &lineage)?;
        Ok(self.drive(&id, agent, run, 0, output).await?.report())
    }

    /// Goes on after a wait, a handoff or a crash, with the agent as it was when the run started.
    /// If a message asks for something else altogether, the report is that of a new run.
    pub async fn resume(&self, run: &str, answers: impl IntoIterator<Item = Answer>) -> Result<Report, Error> {
        let inputs = [Input::Recover].into_iter().chain(answers.into_iter().map(Input::Person)).collect();
        let id = self.store.find(run)?;
        let _lease = self.store.lease(&id)?;
        let stored = self.store.load(&id)?;
        let agent =
            Agent::load(stored.catalog.program().clone(), Some(&stored.catalog.agent().name), stored.origin.clone())?;
        self.preflight(agent.catalog.program(), agent.catalog.agent()).await?;
        let mut run = stored.fold()?;
        let output = run.handle(inputs, self.context(&agent))?;
        let had_work = !output.records.is_empty();
        let run = self.drive(&id, &agent, run, stored.records.len(), output).await?;
        match run.new_task().filter(|_| had_work) {
            Some(message) => self.run(&agent, Request::new().message(message).principal(stored.principal())).await,
            None => Ok(run.report()),
        }
    }
}
