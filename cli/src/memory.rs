//! `belay memory list` and `belay memory forget`.

use belay::Store;
use belay_ir::text;
use belay_runtime::internal::Remembered;
use serde_json::{Value as Json, json};

use crate::args::{Format, Memories, Shared};
use crate::terminal::{self, BOLD, PLAIN, Table, count};
use crate::{Exit, Outcome, load};

pub(crate) fn list(which: &Memories, shared: &Shared) -> Outcome {
    let memories = match load::store_if_any(shared)? {
        Some(store) => chosen(&store, which)?,
        None => Vec::new(),
    };
    match shared.format {
        Format::Json => terminal::out_json(&json!({ "memories": memories.iter().map(to_json).collect::<Json>() }))?,
        _ if memories.is_empty() => terminal::out("No memories\n")?,
        _ => terminal::out(&table(&memories))?,
    }
    Ok(Exit::Success)
}

pub(crate) fn forget(which: &Memories, shared: &Shared) -> Outcome {
    let store = load::existing_store(shared)?;
    let memories = chosen(&store, which)?;
    store.forget(&memories)?;
    match shared.format {
        Format::Json => terminal::out_json(&json!({ "forgotten": memories.len() }))?,
        _ => terminal::out(&format!("Forgot {}\n", count(memories.len(), "fact")))?,
    }
    Ok(Exit::Success)
}

fn chosen(store: &Store, which: &Memories) -> Outcome<Vec<Remembered>> {
    let mut memories = store.memories()?;
    if let Some(written) = &which.principal {
        // Other commands take a principal as JSON, so this one does too.
        let json: Json = serde_json::from_str(written).unwrap_or_default();
        let id = json["id"].as_str().unwrap_or(written);
        memories.retain(|each| each.principal == id);
    }
    if let Some(agent) = &which.agent {
        memories.retain(|each| each.agent == *agent);
    }
    if let Some(name) = &which.fact {
        memories.retain(|each| *each.memory.fact.name == **name || each.memory.fact.to_string() == *name);
    }
    Ok(memories)
}

fn to_json(Remembered { principal, agent, run, memory, .. }: &Remembered) -> Json {
    json!({
        "principal": principal,
        "agent": agent,
        "fact": memory.fact.to_string(),
        "value": memory.value.to_json(),
        "run": run,
        "at": memory.at,
        "expires": memory.expires,
    })
}

fn table(memories: &[Remembered]) -> String {
    let mut table = Table::with_header(BOLD, &["PRINCIPAL", "AGENT", "FACT", "VALUE", "EXPIRES"]);
    for Remembered { principal, agent, memory, .. } in memories {
        let value = text::clip(&memory.value.to_string(), 48);
        let to_the_minute = format!("{:.16}Z", memory.expires.to_string());
        table.push(PLAIN, &[principal, agent, &memory.fact.to_string(), &value, &to_the_minute]);
    }
    table.render()
}
