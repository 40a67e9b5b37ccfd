//! A run whose calls a client picks, as over MCP. It is stored like any other, from its first call.

use std::sync::Arc;

use belay_engine::model::Tool;
use belay_engine::{Audience, Input, Run, Start, Unserved};
use belay_ir::Value;
use belay_runtime::internal::{Driver, IdempotencyKey};
use belay_runtime::{Agent, Error, Runtime, Status, WaitKind};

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

/// An action and its arguments.
type Call = (String, Value);

/// A result for each call of a request, or why there is none.
type Outcomes = Vec<Result<Value, Unserved>>;

impl Service {
    /// Fails if the run could not start, or would have to ask for an input.
    pub async fn client(self: &Arc<Self>, agent: &Agent, start: Start) -> Result<Client, Error> {
        let (runtime, start) = (self.runtime(&agent.origin)?, Start { has_client: true, ..start });
        runtime.preflight(agent, true).await?;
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
    /// With a name, it goes on with the run that its principal began under that name, if there is one.
    pub(crate) fn named(self, name: Option<String>) -> Self {
        let name = name.map(|name| format!("mcp {} {name}", self.agent().name));
        Self { name, ..self }
    }

    fn find_named_run(&mut self) -> Result<(), Error> {
        let (None, Some(key)) = (&self.driver, &self.name) else { return Ok(()) };
        let principal = belay_engine::principal(self.start.principal.as_ref())?;
        let owner = principal.get("id").map(Value::to_text).unwrap_or_default();
        let request = &principal.to_string();
        let Some((id, is_same_principal)) = self.service.store.started_by(&owner, IdempotencyKey { key, request })?
        else {
            return Ok(());
        };
        if !is_same_principal {
            return Err(Error::Conflict("this conversation began with other roles; begin one under a new name".into()));
        }
        let stored = self.service.store.load(&id)?;
        self.agent = self.service.claimed_agent(&stored)?;
        self.driver = Some(self.runtime.driver(&stored, self.agent.clone(), None)?);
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

    pub fn tools(&mut self) -> Result<Vec<Tool>, Error> {
        self.find_named_run()?;
        self.refresh()?;
        let mut unstored = self.driver.is_none().then(|| self.unstored()).transpose()?;
        let Some(run) = unstored.as_mut().or(self.driver.as_mut().map(|driver| &mut driver.run)) else {
            return Ok(Vec::new());
        };
        Ok(self.runtime.in_context(&self.agent, |context| run.tools(context))??)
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
        if let Some(driver) = &mut self.driver {
            driver.lease = None;
            // Its state may be ahead of the store's.
            driver.position = if outcomes.is_ok() { driver.position } else { 0 };
        }
        outcomes
    }

    async fn request(&mut self, action: &str, arguments: &str) -> Result<Outcomes, Error> {
        let parsed = Value::parse_json(arguments)
            .map_err(|error| Error::Input(format!("the arguments are not JSON: {error}")))?;
        let request = (action.to_owned(), parsed);
        self.runtime = self.service.runtime(&self.agent.origin)?;
        self.take_up().await?;
        let runtime = &self.runtime;
        let driver = self.driver.as_mut().ok_or_else(overtaken)?;
        // What was waiting is decided again, since it may have expired or the policies may have changed.
        if obstacle(driver).is_some() && driver.run.status() != Status::Failed {
            advance(runtime, driver, Input::Recover).await?;
        }
        if let Some(why) = obstacle(driver) {
            return Ok(vec![Err(Unserved::Blocked(why))]);
        }
        self.kept.extend(self.held.take().map(|held| (held, driver.run.served())));
        if let Some(position) = self.kept.iter().position(|(earlier, _)| *earlier == request) {
            return Ok(self.kept.remove(position).1);
        }
        advance(runtime, driver, Input::Call(action.into(), arguments.into())).await?;
        let stopped = obstacle(driver);
        self.held = stopped.is_some().then_some(request);
        Ok(stopped.map_or_else(|| driver.run.served(), |why| vec![Err(Unserved::Blocked(why))]))
    }

    async fn take_up(&mut self) -> Result<(), Error> {
        self.find_named_run()?;
        if self.driver.is_none() {
            let request = &belay_engine::principal(self.start.principal.as_ref())?.to_string();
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
                if !driver.decides || !driver.run.awaits_client() {
                    driver.position = 0;
                }
                return self.refresh();
            }
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
        Err(Error::Busy("an earlier call is still under way; try again".into()))
    }
}

fn overtaken() -> Error {
    Error::Conflict("another process has gone on with this run, so the call was not made".into())
}

async fn advance(runtime: &Runtime, driver: &mut Driver, input: Input) -> Result<(), Error> {
    match runtime.step(driver, vec![input]).await? {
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
