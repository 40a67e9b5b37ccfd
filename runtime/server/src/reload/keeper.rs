//! Writes each revision to the store, and follows the pin there, which any replica may have set.

use std::sync::{Arc, PoisonError};

use belay_runtime::Error;

use super::loaded::Loaded;
use super::{Live, Pin};

impl Live {
    pub(super) fn follow_pin(&self) -> Result<(), Error> {
        let wanted = self.revisions.list()?.into_iter().find(|revision| revision.is_pinned);
        if wanted.as_ref().map(|revision| &*revision.id) == self.pinned_id().as_deref() {
            return Ok(());
        }
        let Some(wanted) = wanted else {
            self.set_pin(None);
            return Ok(());
        };
        let content = self.revisions.content(&wanted.id)?.unwrap_or_default();
        let loaded = Loaded::from_content(&content, &wanted, &self.options).map(Arc::new);
        self.set_pin(Some(Pin { id: wanted.id, loaded }));
        Ok(())
    }

    /// Writes the revision in force, unless that has been done.
    pub(crate) fn keep_revision(&self) -> Result<(), Error> {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let Some((loaded, is_pinned)) = self.in_force() else { return Ok(()) };
        let now = Some((loaded.id.clone(), is_pinned));
        if *kept == now || loaded.agents.is_empty() {
            return Ok(());
        }
        self.store.keep_rules(loaded.agents.values())?;
        // A pinned one keeps its place in the list, so that rolling back again goes further back.
        if !is_pinned {
            self.revisions.keep(&loaded.id, loaded.bundle_revision.as_deref(), loaded.content()?)?;
        }
        *kept = now;
        Ok(())
    }
}
