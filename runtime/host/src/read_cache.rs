//! Reads that an earlier run of the same principal has made, and whose facts have not expired.

use std::collections::BTreeMap;

use belay_engine::log::{CallError, ErrorKind};
use belay_engine::{ActionCall, ActionError, Reply, Reuse};
use belay_ir::time::Duration;
use serde::{Deserialize, Serialize};

use crate::Runtime;
use crate::drive::Scope;
use crate::store::{Key, Kind};

#[derive(Serialize, Deserialize)]
struct KeptReply {
    raw: String,
    data: Option<String>,
    status: i64,
    headers: BTreeMap<String, String>,
}

impl Runtime {
    pub(crate) async fn call_action(&self, call: &ActionCall, scope: &Scope) -> Result<Reply, ActionError> {
        match (call.reuse(), &scope.sharer) {
            _ if !self.config.cache.reads => self.send(call, scope).await,
            (Reuse::Spoils, _) => self.write_and_spoil(call, scope).await,
            (Reuse::Read { lifetime, may_be_old }, Some(sharer)) => {
                let place = format!("{:?} {:?} {:?}", self.config.path, scope.folder, call.target());
                let key = Key::new(Kind::Read, &(sharer, &call.caller().principal, place, call.action(), call.args()));
                if may_be_old && let Some(reply) = self.earlier_read(&key, lifetime) {
                    return Ok(reply);
                }
                let reply = self.send(call, scope).await?;
                // An attachment belongs to the run that was given it.
                if !reply.failed && reply.attachments.is_empty() {
                    let Reply { raw, data, status, headers, .. } = reply.clone();
                    self.store.keep(&key, &KeptReply { raw, data, status, headers }, lifetime);
                }
                Ok(reply)
            }
            _ => self.send(call, scope).await,
        }
    }

    fn earlier_read(&self, key: &Key, lifetime: Duration) -> Option<Reply> {
        let (KeptReply { raw, data, status, headers }, age) = self.store.cached(key)?;
        (age < lifetime).then(|| Reply { raw, data, status, headers, age: Some(age), ..Reply::default() })
    }

    /// The cache is emptied before, in case this process dies, and after, for the reads that were made meanwhile.
    async fn write_and_spoil(&self, call: &ActionCall, scope: &Scope) -> Result<Reply, ActionError> {
        if let Err(error) = self.store.drop_cached(Kind::Read) {
            let error = CallError::new(ErrorKind::Unavailable, error.to_string());
            return Err(ActionError { error, maybe_sent: false });
        }
        let outcome = self.send(call, scope).await;
        self.store.drop_cached(Kind::Read).ok();
        outcome
    }

    async fn send(&self, call: &ActionCall, scope: &Scope) -> Result<Reply, ActionError> {
        self.actions.call(call, &scope.folder, crate::telemetry::traceparent(call, scope.trace)).await
    }
}
