//! Whole rounds through the runtime, with a model and a tool that do nothing.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use belay_engine::model::{ModelReply, ToolCall};
use belay_runtime::{Agent, Program, Request, Runtime, Status, Store};
use serde_json::{Value as Json, json};

use crate::micros;

/// `store` is a path, or `-` for memory. The first run only warms up.
pub(crate) fn of_a_run(program: Program, store: &str) -> Result<Json> {
    let store = if store == "-" { Store::in_memory()? } else { Store::open(store)? };
    let config = "[models.default]\nname = \"none\"\nbase_url = \"http://127.0.0.1\"".parse()?;
    let (agent, marks, started) = (Agent::new(program, None)?, Arc::new(Mutex::new(Vec::new())), Instant::now());
    let noted = marks.clone();
    let runtime = Runtime::new(config, store)
        .with_stand_in(|_| {
            let call = ToolCall { id: "c".into(), name: "step".into(), arguments: "{}".into() };
            ModelReply { calls: vec![call], ..ModelReply::default() }
        })
        .with_action("step", move |call| {
            noted.lock().into_iter().for_each(|mut marks| marks.push(micros(started)));
            async move { Ok(call.args["n"].clone()) }
        });
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    for rounds in [50, 1010] {
        let report = executor.block_on(runtime.run(&agent, Request::new().input("rounds", json!(rounds))))?;
        ensure!((report.status, report.usage.model_calls) == (Status::Finished, rounds), "{report:?}");
    }
    let marks = marks.lock().map_err(|_| anyhow!("a round panicked"))?;
    Ok(json!({ "times": Vec::from_iter(marks[50..].windows(2).map(|pair| pair[1] - pair[0])) }))
}

/// The floor for a durable round: two commits of one small row each.
pub(crate) fn of_bare_commits(path: &str) -> Result<Json> {
    let database = rusqlite::Connection::open(path)?;
    database.pragma_update(None, "journal_mode", "WAL")?;
    database.execute_batch("PRAGMA synchronous = FULL; CREATE TABLE rows (text TEXT)")?;
    let (mut insert, mut times) = (database.prepare("INSERT INTO rows VALUES ('x')")?, Vec::new());
    for _ in 0..1010 {
        let started = Instant::now();
        (0..2).try_for_each(|_| insert.execute(()).map(drop))?;
        times.push(micros(started));
    }
    Ok(json!({ "times": times }))
}
