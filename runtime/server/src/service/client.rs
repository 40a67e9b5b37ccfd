//! A run whose calls a client picks, as over MCP. It is stored like any other, from its first call.

use std::sync::Arc;

use belay_engine::model::Tool;
use belay_engine::{Answer, Answered, Audience, Input, Lead, Run, Sender, Start, Unserved};
use belay_ir::Value;
use belay_runtime::internal::{Driver, IdempotencyKey};
use belay_runtime::{Agent, Error, Runtime, Status, WaitKind};
use serde_json::Value as Json;

use super::Service;

pub struct Client {
    service: Arc<Service>,
    runtime: Arc<Runtime>,
    agent: Agent,
    start: Start,
    /// By which any process finds the same run.
    name: Option<String>,
    driver: Option<Driver>,
    /// The request that has stopped for a person.
    held: Option<Call>,
    /// The outcomes of those that went on, until each is asked for again.
    kept: Vec<(Call, Outcomes)>,
}

/// The principal of a request, and its `traceparent`.
type Speaker = (Option<Json>, Option<String>);

/// An action and its arguments.
type Call = (String, Value);

/// A result for each call of a request, or why there is none.
type Outcomes = Vec<Result<Value, Unserved>>;

impl Service {
    /// Fails if the run could not start, or would have to ask for an input.
    pub async fn client(self: &Arc<Self>, agent: &Agent, start: Start) -> Result<Client, Error> {
        let runtime = self.runtime(&agent.origin)?;
        runtime.preflight(agent, start.lead).await?;
        let client = Client {
            service: self.clone(),
            runtime,
            agent: agent.clone(),
            start,
            name: None,
            driver: None,
            held: None,
            kept: Vec::new(),
        };
        match client.unstored()?.report().waiting.filter(|wait| wait.kind == WaitKind::Question) {
            Some(wait) => {
                Err(Error::Input(format!("the agent lacks an input, so give it with --input: {}", wait.prompt)))
            }
            None => Ok(client),
        }
    }
}

impl Client {
    /// The session of this name. Given no agent, it must have begun.
    pub(super) async fn of_session(
        service: &Arc<Service>,
        name: String,
        start: Start,
        agent: Option<Agent>,
    ) -> Result<Self, Error> {
        if let Some(agent) = agent {
            return Ok(Self { name: Some(name), ..service.client(&agent, start).await? });
        }
        let started = service.store.started_by(&owner(&start)?, IdempotencyKey { key: &name, request: "" })?;
        let (id, _) = started.ok_or_else(|| Error::Input("the session has been removed".into()))?;
        let agent = service.claimed_agent(&service.store.load(&id)?)?;
        let (service, runtime) = (service.clone(), service.runtime(&agent.origin)?);
        Ok(Self { service, runtime, agent, start, name: Some(name), driver: None, held: None, kept: Vec::new() })
    }

    pub(super) fn has_begun(&self) -> bool {
        self.driver.as_ref().is_some_and(|driver| self.service.store.head(&driver.id).is_ok_and(|head| head.is_some()))
    }

    /// One request of a session, which goes on with the roles that its principal has now.
    pub(super) async fn tell(&mut self, caller: Speaker, input: Input) -> Result<(String, Option<Answered>), Error> {
        let _place = self.service.place()?;
        let answered = self.take_turn(caller, input).await;
        self.let_go(answered.is_ok());
        answered
    }

    async fn take_turn(
        &mut self,
        (principal, traceparent): Speaker,
        input: Input,
    ) -> Result<(String, Option<Answered>), Error> {
        self.take_up().await?;
        let driver = self.driver.as_mut().ok_or_else(overtaken)?;
        if driver.run.status() == Status::Running {
            advance(&self.runtime, driver, vec![Input::Recover]).await?;
        }
        if let Some(reason) =
            driver.run.report_for(Audience::Model).reason.filter(|_| driver.run.status() == Status::Failed)
        {
            return Err(Error::Conflict(format!("this session has ended ({reason}); begin one under a new key")));
        }
        let call = if let Input::Told(call, ..) = &input { Some(*call) } else { None };
        let mut inputs = vec![input];
        if belay_engine::principal(principal.as_ref())? != *driver.run.principal() {
            let sender = Sender { id: owner(&self.start)?, principal, ..Sender::default() };
            inputs.insert(0, Input::From(sender, Answer::Continue));
        }
        inputs.splice(0..0, traceparent.map(Input::Trace));
        advance(&self.runtime, driver, inputs).await?;
        Ok((driver.id.clone(), driver.run.answered(call)))
    }

    fn let_go(&mut self, has_gone_well: bool) {
        if let Some(driver) = &mut self.driver {
            driver.lease = None;
            // Its state may be ahead of the store's.
            driver.position = if has_gone_well { driver.position } else { 0 };
        }
    }

    /// What must be the same each time. A session follows its principal's roles, and an MCP conversation cannot.
    fn identity(&self) -> Result<String, Error> {
        let principal = belay_engine::principal(self.start.principal.as_ref())?;
        Ok(if self.start.lead == Lead::Session { String::new() } else { principal.to_string() })
    }

    /// With a name, it goes on with the run that its principal began under that name, if there is one.
    pub(crate) fn named(self, name: Option<String>) -> Self {
        let name = name.map(|name| format!("mcp {} {name}", self.agent().name));
        Self { name, ..self }
    }

    fn find_named_run(&mut self) -> Result<(), Error> {
        let (None, Some(key)) = (&self.driver, &self.name) else { return Ok(()) };
        let (owner, request) = (owner(&self.start)?, &self.identity()?);
        let Some((id, is_same_principal)) = self.service.store.started_by(&owner, IdempotencyKey { key, request })?
        else {
            return Ok(());
        };
        if !is_same_principal {
            return Err(Error::Conflict("this conversation began with other roles; begin one under a new name".into()));
        }
        let stored = self.service.store.load(&id)?;
        self.agent = self.service.claimed_agent(&stored)?;
        let driver = self.runtime.driver(&stored, self.agent.clone(), None)?;
        (self.held, self.driver) = (driver.run.held_write(), Some(driver));
        Ok(())
    }

    fn unstored(&self) -> Result<Run, Error> {
        Ok(self
            .runtime
            .in_context(&self.agent, |context| Run::start(self.agent.catalog.clone(), self.start.clone(), context))??
            .0)
    }

    pub fn agent(&self) -> &belay_ir::Agent {
        self.agent.catalog.agent()
    }

    pub fn tools(&mut self, is_all: bool) -> Result<Vec<Tool>, Error> {
        self.find_named_run()?;
        self.refresh()?;
        let mut unstored = self.driver.is_none().then(|| self.unstored()).transpose()?;
        let Some(run) = unstored.as_mut().or(self.driver.as_mut().map(|driver| &mut driver.run)) else {
            return Ok(Vec::new());
        };
        Ok(self.runtime.in_context(&self.agent, |context| run.tools(context, is_all))??)
    }

    /// Another process may have gone on with the run, as after an approval.
    fn refresh(&mut self) -> Result<(), Error> {
        let store = &self.service.store;
        if let Some(driver) = &mut self.driver
            && store.head(&driver.id)?.is_none_or(|head| head.events != driver.position)
        {
            *driver = self.runtime.driver(&store.load(&driver.id)?, self.agent.clone(), driver.lease.take())?;
        }
        Ok(())
    }

    /// It must be polled to its end, or a call would be lost in flight.
    pub async fn call(&mut self, action: &str, arguments: &str) -> Result<Outcomes, Error> {
        let _place = self.service.place()?;
        let outcomes = self.request(action, arguments).await;
        self.let_go(outcomes.is_ok());
        outcomes
    }

    async fn request(&mut self, action: &str, arguments: &str) -> Result<Outcomes, Error> {
        let parsed = Value::parse_json(arguments)
            .map_err(|error| Error::Input(format!("the arguments are not JSON: {error}")))?;
        let request = (action.to_owned(), parsed);
        self.take_up().await?;
        let runtime = &self.runtime;
        let driver = self.driver.as_mut().ok_or_else(overtaken)?;
        // What was waiting is decided again, since it may have expired or the policies may have changed.
        if obstacle(driver).is_some() && driver.run.status() != Status::Failed {
            advance(runtime, driver, vec![Input::Recover]).await?;
        }
        if let Some(why) = obstacle(driver) {
            return Ok(vec![Err(Unserved::Blocked(why))]);
        }
        self.kept.extend(self.held.take().map(|held| (held, driver.run.served())));
        if let Some(position) = self.kept.iter().position(|(earlier, _)| *earlier == request) {
            return Ok(self.kept.remove(position).1);
        }
        advance(runtime, driver, vec![Input::Call(action.into(), arguments.into())]).await?;
        let stopped = obstacle(driver);
        self.held = stopped.is_some().then_some(request);
        Ok(stopped.map_or_else(|| driver.run.served(), |why| vec![Err(Unserved::Blocked(why))]))
    }

    async fn take_up(&mut self) -> Result<(), Error> {
        self.runtime = self.service.runtime(&self.agent.origin)?;
        self.find_named_run()?;
        if self.driver.is_none() {
            let request = &self.identity()?;
            let key = self.name.as_deref().map(|key| IdempotencyKey { key, request });
            self.driver = self.runtime.begin(&self.agent, self.start.clone(), key).await?;
            if self.driver.is_some() {
                return Ok(());
            }
            // Another process has just begun it.
            self.find_named_run()?;
        }
        let driver = self.driver.as_mut().ok_or_else(overtaken)?;
        for _ in 0..100 {
            driver.lease = self.service.store.lease(&driver.id)?;
            if driver.lease.is_some() {
                // One that was loaded without the lease only reads. And if another process left a call in flight,
                // loading the run with the lease ends its command.
                let may_have_commands = self.start.lead != Lead::Session && !driver.run.awaits_client();
                if !driver.decides || may_have_commands {
                    driver.position = 0;
                }
                return self.refresh();
            }
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
        Err(Error::Busy("an earlier call is still under way; try again".into()))
    }
}

fn owner(start: &Start) -> Result<String, Error> {
    Ok(belay_engine::principal(start.principal.as_ref())?.get("id").map(Value::to_text).unwrap_or_default())
}

fn overtaken() -> Error {
    Error::Conflict("another process has gone on with this run, so the call was not made".into())
}

async fn advance(runtime: &Runtime, driver: &mut Driver, inputs: Vec<Input>) -> Result<(), Error> {
    match runtime.step(driver, inputs).await? {
        true => runtime.drive(driver).await,
        false => Err(overtaken()),
    }
}

/// Why it is not the client's turn.
fn obstacle(driver: &Driver) -> Option<String> {
    if driver.run.awaits_client() {
        return None;
    }
    let (report, id) = (driver.run.report_for(Audience::Model), &driver.id);
    let Some(wait) = report.waiting else {
        return Some(format!("The run {id} has stopped: {}", report.reason.unwrap_or("the server is stopping".into())));
    };
    let (what, flag) = match wait.kind {
        WaitKind::Approval => ("needs approval", "--approve"),
        WaitKind::Outcome => ("has an unknown outcome", "--outcome done"),
        _ => ("needs an answer", "--answer VALUE"),
    };
    let label = wait.id.strip_prefix(&format!("{id}.")).unwrap_or(&wait.id);
    let rules = if wait.rules.is_empty() { String::new() } else { format!(" ({})", wait.rules.join(", ")) };
    Some(format!(
        "`{}` {what}: {}{rules}. A person can reply with `belay resume {id} {flag} --for {label}`. Until then no call is made; afterwards, send the same call again to get its result.",
        wait.action.as_deref().unwrap_or("start"),
        wait.prompt
    ))
}
