//! Taking from the store. All that it holds either expires, or goes with the last run that needs it.

use super::database::Statement;
use super::{Head, Store};
use crate::Error;
use crate::drive::now;

/// Each transaction removes this many runs, so that a server on the same store is never held up for long.
const REMOVED_AT_ONCE: usize = 100;

const UNUSED: [&str; 4] = [
    "DELETE FROM belay_programs WHERE hash NOT IN (SELECT program FROM belay_runs)",
    "DELETE FROM belay_attachments \
     WHERE NOT EXISTS (SELECT 1 FROM belay_attached WHERE belay_attached.hash = belay_attachments.hash)",
    "DELETE FROM belay_experience WHERE NOT EXISTS \
     (SELECT 1 FROM belay_runs WHERE belay_runs.lineage = belay_experience.lineage AND started <= belay_experience.at)",
    // A run that began later has these rules, or newer ones, in its own IR.
    "DELETE FROM belay_rules WHERE at < coalesce((SELECT min(started) FROM belay_runs), at + 1)",
];

const EXPIRED: [&str; 6] = [
    "DELETE FROM belay_entries WHERE expires <= $1",
    "DELETE FROM belay_books WHERE expires <= $1 \
     AND NOT EXISTS (SELECT 1 FROM belay_entries WHERE belay_entries.book = belay_books.book)",
    "DELETE FROM belay_notices WHERE webhook NOT IN (SELECT webhook FROM belay_webhooks WHERE expires > $1)",
    "DELETE FROM belay_memories WHERE expires <= $1",
    "DELETE FROM belay_outcomes WHERE expires <= $1",
    "DELETE FROM belay_cache WHERE expires <= $1",
];

impl Store {
    /// Removes the runs that have no more events than when they were listed, and whatever only they needed.
    #[doc(hidden)]
    pub fn remove(&self, runs: &[Head]) -> Result<(), Error> {
        for batch in runs.chunks(REMOVED_AT_ONCE) {
            let sql = "DELETE FROM belay_runs WHERE id = $1 AND events = $2";
            let removal = |run: &Head| Statement(sql, vec![run.id.as_str().into(), run.events.into()]);
            self.commit(batch.iter().map(removal).collect())?;
        }
        for sql in UNUSED {
            self.commit(vec![Statement(sql, Vec::new())])?;
        }
        self.commit(EXPIRED.map(|sql| Statement(sql, vec![now().into()])).into())
    }
}
