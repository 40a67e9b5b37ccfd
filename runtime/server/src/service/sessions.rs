//! Sessions: runs whose calls another framework makes. Each is a named client, as over MCP.

use std::sync::Arc;

use belay_engine::{Answered, Input, Lead, Start};
use belay_runtime::internal::IdempotencyKey;
use belay_runtime::{Agent, Error};

use super::{Client, Service};

/// What a request to a session is about.
pub(crate) struct Visit {
    pub(crate) key: String,
    /// It has the principal, and what a new session starts with.
    pub(crate) start: Start,
    /// With none, the session must have begun.
    pub(crate) agent: Option<Agent>,
    pub(crate) input: Input,
}

impl Service {
    /// The name of the agent whose session this is, if it has begun.
    pub(crate) fn agent_of_session(&self, owner: &str, key: &str) -> Result<Option<String>, Error> {
        let started = self.store.started_by(owner, IdempotencyKey { key: &name(key), request: "" })?;
        started.map(|(id, _)| Ok(self.store.catalog_of(&id)?.agent().name.to_string())).transpose()
    }

    /// Gives the session's run, and the gate's word. It goes on to its end even if the caller hangs up.
    pub(crate) async fn visit(
        self: &Arc<Self>,
        owner: String,
        visit: Visit,
    ) -> Result<(String, Option<Answered>), Error> {
        let service = self.clone();
        let work = async move {
            let Visit { key, start, agent, input } = visit;
            let slot = service.sessions.get((owner, key.clone()), service.max_runs() as usize, Arc::default);
            let mut slot = slot.lock().await;
            let caller = (start.principal.clone(), start.traceparent.clone());
            let start = Start { lead: Lead::Session, ..start };
            let client = match slot.take().filter(Client::has_begun) {
                Some(client) => client,
                None => Client::of_session(&service, name(&key), start, agent).await?,
            };
            slot.insert(client).tell(caller, input).await
        };
        tokio::spawn(work).await.map_err(|_| Error::Busy("the server is stopping; try again".into()))?
    }
}

/// No `Idempotency-Key` can hold a line break.
fn name(key: &str) -> String {
    format!("session\n{key}")
}
