//! Hands a model call to `belay_models`, with the store as its cache and the source of its attachments.

use std::sync::Arc;

use belay_engine::model::{Attachment, ModelError, ModelReply};
use belay_engine::{ModelCall, Secrets};
use belay_ir::time::Duration;
use belay_models::{Cached, Host};
use serde_json::Value as Json;

use crate::drive::Scope;
use crate::store::{Drafting, Key, Kind};
use crate::{Runtime, Store};

impl Runtime {
    pub(crate) async fn call_model(&self, call: &ModelCall, scope: &Scope) -> Result<ModelReply, ModelError> {
        if let Some(model) = &self.stand_in {
            return Ok(model(call));
        }
        let draft = call.speech().map(|speech| self.store.begin_draft(&scope.run, speech));
        self.models
            .call(call, &ForCall { store: &self.store, secrets: self.actions.secrets(), call, scope, draft })
            .await
    }
}

struct ForCall<'a> {
    store: &'a Store,
    secrets: Arc<Secrets>,
    call: &'a ModelCall,
    scope: &'a Scope,
    draft: Option<Drafting<'a>>,
}

impl ForCall<'_> {
    /// `None` if the run may share nothing of this kind. Vectors are those of the agent's own descriptions.
    fn key(&self, kind: Cached, key: &str) -> Option<Key> {
        Some(match kind {
            Cached::Reply => Key::new(Kind::Reply, &(self.scope.sharer.as_ref()?, &self.call.caller().principal, key)),
            Cached::Vectors => Key::new(Kind::Vectors, &key),
        })
    }
}

impl Host for ForCall<'_> {
    fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    fn text(&self, piece: &str) {
        if let Some(draft) = &self.draft {
            draft.push(piece);
        }
    }

    fn content(&self, attachment: &Attachment) -> Option<Vec<u8>> {
        self.store.attachment(&self.scope.run, &attachment.id).ok()?
    }

    fn cached(&self, kind: Cached, key: &str) -> Option<Json> {
        let (value, _age) = self.store.cached(&self.key(kind, key)?)?;
        Some(value)
    }

    fn keep(&self, kind: Cached, key: &str, value: Json, lifetime: Duration) {
        if let Some(key) = self.key(kind, key) {
            self.store.keep(&key, &value, lifetime);
        }
    }
}
