//! One client's run, and the tools that it is offered now.

use std::sync::{Arc, Weak};

use belay_engine::Start;
use belay_engine::Unserved;
use belay_ir::{Effect, Value};
use belay_runtime::Error;
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::Value as Json;
use tokio::sync::{Mutex, OwnedMappedMutexGuard, OwnedMutexGuard, watch};

use crate::service::{Client, Service};

/// What every conversation of one server is with.
pub struct Subject {
    pub service: Arc<Service>,
    pub agent: String,
    pub start: Start,
    /// For a client that reads the list once. What is withheld is still refused.
    pub lists_all_tools: bool,
}

pub(super) struct Conversation {
    pub(super) subject: Arc<Subject>,
    /// By which its run is found again in the store.
    name: Option<String>,
    /// Held for a whole request, so each is checked against the state that the last one left.
    state: Arc<Mutex<Option<State>>>,
    tools_changed: watch::Sender<()>,
}

struct State {
    client: Client,
    listed: Vec<Tool>,
}

impl Conversation {
    pub(super) fn new(subject: Arc<Subject>, name: Option<String>) -> Arc<Self> {
        let conversation = Self { subject, name, state: Arc::default(), tools_changed: watch::Sender::new(()) };
        let conversation = Arc::new(conversation);
        let revisions = conversation.subject.service.live().changes();
        tokio::spawn(follow_revisions(Arc::downgrade(&conversation), conversation.changes(), revisions));
        conversation
    }

    pub(super) fn changes(&self) -> watch::Receiver<()> {
        self.tools_changed.subscribe()
    }

    /// `caller` is the principal of the request's credential, if it has one.
    pub(super) async fn list_tools(&self, caller: Option<Json>) -> Result<Vec<Tool>, Error> {
        let mut state = self.state(caller).await?;
        state.listed = state.tools(self.subject.lists_all_tools)?;
        Ok(state.listed.clone())
    }

    /// Gives a result for each call that the request made, or the words of its refusal. It must be polled to its end.
    pub(super) async fn call(
        &self,
        caller: Option<Json>,
        action: &str,
        arguments: &Value,
    ) -> Result<Vec<Result<Value, Unserved>>, Error> {
        let mut state = self.state(caller).await?;
        let outcomes = state.client.call(action, &arguments.to_string()).await;
        self.announce_changes(&mut state);
        outcomes
    }

    /// It is made at the first request.
    async fn state(&self, caller: Option<Json>) -> Result<OwnedMappedMutexGuard<Option<State>, State>, Error> {
        let mut slot = self.state.clone().lock_owned().await;
        let state = match slot.take() {
            Some(state) => state,
            None => State { client: self.open(caller).await?, listed: Vec::new() },
        };
        Ok(OwnedMutexGuard::map(slot, |slot| slot.insert(state)))
    }

    async fn open(&self, caller: Option<Json>) -> Result<Client, Error> {
        let Subject { service, agent, start, .. } = &*self.subject;
        let revision = service.live().revision()?;
        let agent = revision.select(Some(agent)).map_err(|error| Error::Definition(error.to_string()))?;
        let principal = caller.or_else(|| start.principal.clone());
        let client = service.client(agent, Start { principal, ..start.clone() }).await?;
        Ok(client.named(self.name.clone()))
    }

    fn announce_changes(&self, state: &mut State) {
        if let Ok(tools) = state.tools(self.subject.lists_all_tools)
            && tools != state.listed
        {
            state.listed = tools;
            self.tools_changed.send_replace(());
        }
    }
}

/// A new revision of the policies may offer other tools.
async fn follow_revisions(
    conversation: Weak<Conversation>,
    mut own: watch::Receiver<()>,
    mut revisions: watch::Receiver<()>,
) {
    loop {
        tokio::select! {
            // It closes when the conversation ends.
            changed = own.changed() => if changed.is_err() { return },
            changed = revisions.changed() => {
                let (Ok(()), Some(conversation)) = (changed, conversation.upgrade()) else { return };
                if let Some(state) = &mut *conversation.state.lock().await {
                    conversation.announce_changes(state);
                }
            }
        }
    }
}

impl State {
    fn tools(&mut self, is_all: bool) -> Result<Vec<Tool>, Error> {
        let mut tools = Vec::new();
        for offered in self.client.tools(is_all)? {
            let action = self.client.agent().actions.iter().find(|action| *action.name == offered.name);
            let (Some(action), Json::Object(schema)) = (action, offered.parameters) else { continue };
            let hints = ToolAnnotations::new()
                .read_only(action.is_read())
                .destructive(action.effect == Effect::Irreversible)
                .idempotent(action.is_repeatable());
            tools.push(Tool::new(offered.name, offered.description, schema).annotate(hints));
        }
        tools.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(tools)
    }
}
