//! `belay runs export` and `belay runs prune`.

use belay_ir::time::Duration;
use belay_runtime::Status;
use belay_runtime::internal::{Filter, Head, now};
use serde_json::json;

use crate::args::{Format, Shared};
use crate::terminal::{self, count};
use crate::{Exit, Outcome, load};

/// The version of an exported line.
const VERSION: u32 = 1;
/// Each is a transaction of its own, so that a server on the same store is never held up for long.
const REMOVED_AT_ONCE: usize = 100;

pub(crate) fn export(runs: &[String], shared: &Shared) -> Outcome {
    let store = load::existing_store(shared)?;
    let all = runs.is_empty().then(|| store.each(Filter::default()).map(|head| head.map(|head| head.id)));
    for id in runs.iter().cloned().map(Ok).chain(all.into_iter().flatten()) {
        let run = store.load(&id?)?;
        let line = json!({ "belay_run": VERSION, "run": run.id, "report": run.fold()?.report(), "program": run.catalog.program(), "events": run.records });
        terminal::out(&terminal::json(&line)?)?;
    }
    Ok(Exit::Success)
}

pub(crate) fn prune(older_than: Duration, interrupted_too: bool, is_dry: bool, shared: &Shared) -> Outcome {
    let (store, now, mut removed) = (load::existing_store(shared)?, now(), Vec::new());
    for status in [Status::Finished, Status::Failed].into_iter().chain(interrupted_too.then_some(Status::Interrupted)) {
        let mut old: Vec<Head> =
            store.each(Filter { status: Some(status), ..Filter::default() }).collect::<Result<_, _>>()?;
        old.retain(|run| now.since(run.updated) >= older_than);
        old.chunks(REMOVED_AT_ONCE).filter(|_| !is_dry).try_for_each(|some| store.remove(some))?;
        removed.extend(old.into_iter().map(|run| run.id));
    }
    terminal::out(&match shared.format {
        Format::Json => terminal::json(&json!({ "removed": removed, "dry_run": is_dry }))?,
        _ => format!("{} {}\n", if is_dry { "Would remove" } else { "Removed" }, count(removed.len(), "run")),
    })?;
    Ok(Exit::Success)
}
