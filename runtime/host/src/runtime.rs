//! Starts and resumes runs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use belay_actions::{Actions, FunctionCall, FunctionEnding, HostCall};
use belay_engine::log::Record;
use belay_engine::model::ModelReply;
use belay_engine::{Answer, Breakers, Context, Input, ModelCall, Route, Run, Start, Typed};
use belay_models::Models;
use serde_json::Value as Json;

use crate::drive::{Driver, Supervisor, check_attachments};
use crate::store::{IdempotencyKey, NewRun, Step, StoreError, Stored};
use crate::{Agent, Attachment, Config, Error, Report, Store};

type StandIn = Box<dyn Fn(&ModelCall) -> ModelReply + Send + Sync>;
type ResumeCheck = Box<dyn Fn(&Stored) -> Result<(), Error> + Send + Sync>;
type Observer = Box<dyn Fn(&Record) + Send + Sync>;

/// Runs agents. Dropping the future of a run stops it where it is, and it can be resumed.
pub struct Runtime {
    pub(crate) config: Config,
    pub(crate) store: Store,
    pub(crate) profiles: BTreeMap<String, Route>,
    pub(crate) models: Models,
    pub(crate) observer: Option<Observer>,
    pub(crate) stand_in: Option<StandIn>,
    pub(crate) actions: Actions,
    /// The definitions whose tools have been held to their servers.
    pub(crate) checked: Mutex<BTreeSet<String>>,
    resume_check: Option<ResumeCheck>,
    pub(crate) supervisor: Option<Arc<dyn Supervisor>>,
    /// Used only under a supervisor.
    pub(crate) breakers: Breakers,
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

    /// An image or a PDF that goes with the message.
    pub fn attach(mut self, attachment: Attachment) -> Self {
        self.0.attachments.push(attachment);
        self
    }

    /// An object with any of `id`, `roles`, `attrs` and `grants`.
    pub fn principal(mut self, principal: Json) -> Self {
        self.0.principal = Some(principal);
        self
    }

    /// Puts the run's spans under the caller's. Anything but a W3C `traceparent` is ignored.
    pub fn traceparent(mut self, header: &str) -> Self {
        self.0.traceparent = crate::telemetry::trace_to_join(header);
        self
    }

    #[doc(hidden)]
    pub fn into_start(self) -> Start {
        self.0
    }
}

impl Runtime {
    pub fn new(config: Config, store: Store) -> Self {
        let models = Models::new(config.models.clone()).in_folder(config.resolve("."));
        Self {
            profiles: models.routes(),
            models,
            observer: None,
            stand_in: None,
            checked: Mutex::default(),
            resume_check: None,
            supervisor: None,
            breakers: Breakers::default(),
            actions: crate::actions::actions_of(&config),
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
        self.actions.register(name.into(), function);
        self
    }

    /// The same for a function that takes every digit, and can say that its effect is unknown.
    #[doc(hidden)]
    pub fn with_function<F>(mut self, name: &str, function: impl Fn(FunctionCall) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = FunctionEnding> + Send + 'static,
    {
        self.actions.register_function(name.into(), function);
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

    /// Is asked before a stored run goes on, and can refuse that.
    #[doc(hidden)]
    pub fn with_resume_check(self, check: impl Fn(&Stored) -> Result<(), Error> + Send + Sync + 'static) -> Self {
        Self { resume_check: Some(Box::new(check)), ..self }
    }

    /// One of a server's. An agent's commands do not inherit the secrets of the server's own configuration either.
    #[doc(hidden)]
    pub fn supervised(config: Config, store: Store, supervisor: Arc<dyn Supervisor>, server: &Config) -> Self {
        let actions = crate::actions::with_secrets(&config, [config.secret_names(), server.secret_names()].concat());
        Self { supervisor: Some(supervisor), actions, ..Self::new(config, store) }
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
        self.resume_under(None, run, answers.into_iter().collect()).await
    }

    /// The same, with its spans under the caller's.
    #[doc(hidden)]
    pub async fn resume_under(
        &self,
        traceparent: Option<&str>,
        run: &str,
        answers: Vec<Answer>,
    ) -> Result<Report, Error> {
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
        if let Some(check) = &self.resume_check {
            check(&stored)?;
        }
        let agent =
            Agent::load(stored.catalog.program().clone(), Some(&stored.catalog.agent().name), stored.origin.clone())?;
        let mut driver = self.driver(&stored, agent, Some(lease))?;
        self.preflight(&driver.agent, driver.run.lead()).await?;
        // A run that has given way to another must gain no event, or that one would be started again.
        let joined = traceparent.and_then(crate::telemetry::trace_to_join).filter(|_| driver.new_task().is_none());
        let inputs = joined.map(Input::Trace).into_iter().chain([Input::Recover]);
        if !self.step(&mut driver, inputs.chain(answers.into_iter().map(Input::Person)).collect()).await? {
            return Err(self.store.explain(StoreError::Conflict));
        }
        self.drive(&mut driver).await?;
        match driver.new_task().filter(|_| driver.position > stored.records.len()) {
            Some(request) => self.run(&driver.agent, request).await,
            None => Ok(driver.run.report()),
        }
    }

    /// Stores a run's first events. `None` if its idempotency key is taken.
    #[doc(hidden)]
    pub async fn begin(
        &self,
        agent: &Agent,
        mut start: Start,
        key: Option<IdempotencyKey<'_>>,
    ) -> Result<Option<Driver>, Error> {
        let on_workers = agent.origin.on_workers;
        // Its keys and servers are the workers' concern.
        if !on_workers {
            self.preflight(agent, start.lead).await?;
        }
        let attachments = check_attachments(&start.attachments)?.to_vec();
        let id = new_run_id();
        let principal = belay_engine::principal(start.principal.as_ref())?;
        let owner = principal.get("id").map(|id| id.to_text()).unwrap_or_default();
        let sharer = self.store.sharer(&agent.origin, &owner);
        start.run = id.clone();
        if let Some(sharer) = &sharer {
            start.experience = self.store.experience(agent, sharer)?;
            start.memories = self.store.recall(agent, sharer)?;
        }

        let lease = if on_workers { None } else { self.store.lease(&id)? };
        let begin: fn(_, _, Context) -> _ = if on_workers { Run::note_start } else { Run::start };
        let mut turn = None;
        loop {
            let start = |context: Context| begin(agent.catalog.clone(), start.clone(), context);
            let (run, mut output) = self.in_slice(agent, start).await??;
            let mut driver = Driver { id: id.clone(), sharer: sharer.clone(), ..Driver::new(agent.clone(), run, None) };
            let step = Step { new: Some(NewRun { owner: &owner, key }), ..driver.step(&output, &attachments) };
            let append = self.store.prepare(&step).map_err(|error| self.store.explain(error))?;
            match output.commit(|records| self.store.append(&append, records)) {
                Ok(receipt) => {
                    (driver.decides, driver.lease) = (lease.is_some(), lease);
                    self.note_stored(&mut driver, output.records(), receipt);
                    return Ok(Some(driver));
                }
                Err(StoreError::Overtaken) if turn.is_none() => turn = Some(self.store.take_a_turn().await),
                Err(StoreError::Overtaken) => {}
                Err(StoreError::Conflict) => return Ok(None),
                Err(error) => return Err(self.store.explain(error)),
            }
        }
    }
}

fn new_run_id() -> String {
    "run_".chars().chain(std::iter::repeat_with(|| fastrand::digit(36)).take(14)).collect()
}

impl Driver {
    /// The run that a message asked for in place of this one.
    pub fn new_task(&self) -> Option<Request> {
        Some(Request::new().message(self.run.new_task()?).principal(self.run.principal().to_json()))
    }
}
