//! `belay memory list` and `belay memory forget`.

use belay_ir::text;
use belay_runtime::Store;
use belay_runtime::internal::Remembered;
use serde_json::{Value as Json, json};

use crate::args::{Format, Memories, Shared};
use crate::terminal::{self, BOLD, PLAIN, count, table};
use crate::{Exit, Outcome, load};

fn chosen(store: &Store, which: &Memories) -> Outcome<Vec<Remembered>> {
    // Other commands take a principal as JSON, so this one does too.
    let id = |written: &String| {
        serde_json::from_str::<Json>(written)
            .ok()
            .and_then(|json| Some(json["id"].as_str()?.to_owned()))
            .unwrap_or(written.clone())
    };
    let (mut all, principal) = (store.memories()?, which.principal.as_ref().map(id));
    all.retain(|each| {
        let fact = &each.memory.fact;
        principal.as_ref().is_none_or(|id| *id == each.principal)
            && which.agent.as_ref().is_none_or(|name| *name == each.agent)
            && which.fact.as_ref().is_none_or(|name| **name == *fact.name || *name == fact.to_string())
    });
    Ok(all)
}

pub(crate) fn list(which: &Memories, shared: &Shared) -> Outcome {
    let all = load::store_if_any(shared)?.map_or(Ok(Vec::new()), |store| chosen(&store, which))?;
    let entry = |Remembered { principal, agent, run, memory }: &Remembered| {
        json!({ "principal": principal, "agent": agent, "fact": memory.fact.to_string(), "value": memory.value.to_json(),
                "run": run, "at": memory.at, "expires": memory.expires })
    };
    let line = |Remembered { principal, agent, memory, .. }: &Remembered| {
        let (value, until) = (text::clip(&memory.value.to_string(), 48), memory.expires.to_string());
        (PLAIN, [principal.clone(), agent.clone(), memory.fact.to_string(), value, format!("{until:.16}Z")])
    };
    let header = (BOLD, ["PRINCIPAL", "AGENT", "FACT", "VALUE", "EXPIRES"].map(String::from));
    terminal::out(&match shared.format {
        Format::Json => terminal::json(&json!({ "memories": all.iter().map(entry).collect::<Json>() }))?,
        _ if all.is_empty() => "No memories\n".into(),
        _ => table([header].into_iter().chain(all.iter().map(line))),
    })?;
    Ok(Exit::Success)
}

pub(crate) fn forget(which: &Memories, shared: &Shared) -> Outcome {
    let store = load::existing_store(shared)?;
    let all = chosen(&store, which)?;
    store.forget(&all)?;
    terminal::out(&match shared.format {
        Format::Json => terminal::json(&json!({ "forgotten": all.len() }))?,
        _ => format!("Forgot {}\n", count(all.len(), "fact")),
    })?;
    Ok(Exit::Success)
}
