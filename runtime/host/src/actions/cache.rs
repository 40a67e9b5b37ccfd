//! Reads that an earlier run of the same principal has made, and whose facts have not expired.

use std::path::Path;

use belay_engine::log::ErrorKind;
use belay_engine::{ActionCall, ActionError, Reply, Reuse};

use crate::Runtime;
use crate::store::{Key, Kind};

/// Its text, its data and its status.
type Kept = (String, Option<String>, i64);

impl Runtime {
    pub(crate) async fn call_action(&self, call: &ActionCall, folder: &Path) -> Result<Reply, ActionError> {
        match if self.config.cache.reads { call.reuse() } else { Reuse::Never } {
            Reuse::Never => self.send(call, folder).await,
            // Before, in case this process dies; after, for the reads that were made meanwhile.
            Reuse::Spoils => {
                self.store
                    .drop_cached(Kind::Read)
                    .map_err(|error| super::unsent(ErrorKind::Unavailable, error.to_string()))?;
                let outcome = self.send(call, folder).await;
                self.store.drop_cached(Kind::Read).ok();
                outcome
            }
            Reuse::Read { lifetime, may_be_old } => {
                let place = format!("{:?} {folder:?} {:?}", self.config.path, call.target());
                let key = Key::new(Kind::Read, &(&call.caller().principal, place, call.action(), call.args()));
                let earlier = may_be_old.then(|| self.store.cached::<Kept>(&key)).flatten();
                if let Some(((raw, data, status), age)) = earlier.filter(|(_, age)| *age < lifetime) {
                    return Ok(Reply { raw, data, status, age: Some(age), ..Reply::default() });
                }
                let reply = self.send(call, folder).await?;
                if !reply.failed {
                    self.store.keep(&key, &(&reply.raw, &reply.data, reply.status), lifetime);
                }
                Ok(reply)
            }
        }
    }
}
