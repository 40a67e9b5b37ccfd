//! A run's log as server-sent events. An event's id is its position, so any replica can resume the stream.

use std::convert::Infallible;
use std::time::Duration;

use axum::Extension;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::response::sse::{self, KeepAlive, Sse};
use belay_engine::log::Record;
use belay_runtime::Status;
use belay_runtime::internal::Follower;
use futures_util::{StreamExt, stream};
use serde_json::json;

use super::{Called, Served};
use crate::problem::{Id, Outcome, Problem};

/// The client then connects again, and its credential is checked again.
const LIFETIME: Duration = Duration::from_secs(900);
const PAGE: usize = 64;

/// Follow a run's events. The stream ends when the run has finished or failed
#[utoipa::path(get, path = "/v1/runs/{id}/events",
    params(("id" = String, Path), ("Last-Event-ID" = Option<u64>, Header, description = "Only the events after this one")),
    responses((status = 200, description = "Each is `{at, event}`", content_type = "text/event-stream", body = String)))]
pub(super) async fn events(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(id): Id,
    headers: HeaderMap,
) -> Outcome {
    caller.run(&service, &id)?;
    let from = headers
        .get("last-event-id")
        .map_or(Some(0), |last| last.to_str().ok()?.trim().parse::<usize>().ok()?.checked_add(1));
    let from = from.ok_or_else(|| {
        Problem::new(StatusCode::BAD_REQUEST, "Last-Event-ID must be the id of an event, which is a number")
    })?;
    let (ending, reader) = (service.clone(), Reader { follower: service.store().follow(&id), service, id, next: from });
    let pages = stream::unfold(reader, |mut reader| async { Some((reader.page().await?, reader)) });
    let events = pages
        .flat_map(stream::iter)
        .map(move |(position, record)| Ok::<_, Infallible>(shown(position, &record, caller.is_admin())));
    let events = events.take_until(async move { tokio::time::timeout(LIFETIME, ending.stopping()).await });
    Ok(Sse::new(events).keep_alive(KeepAlive::default()).into_response())
}

struct Reader {
    service: Served,
    id: String,
    follower: Follower,
    next: usize,
}

impl Reader {
    async fn page(&mut self) -> Option<Vec<(usize, Record)>> {
        let store = self.service.store();
        loop {
            let head = store.head(&self.id).ok()??;
            if head.events > self.next {
                let page: Vec<_> = (self.next..).zip(store.events(&self.id, self.next, PAGE).ok()?).collect();
                self.next = page.last()?.0 + 1;
                return Some(page);
            } else if !head.is_running()
                && matches!(store.report_of(&head).ok()?.status, Status::Finished | Status::Failed)
            {
                return None;
            }
            self.follower.beyond(head.events).await;
        }
    }
}

fn shown(position: usize, record: &Record, is_admin: bool) -> sse::Event {
    let mut json = json!(record);
    let mut event = &mut json["event"];
    while event["type"] == "sub" {
        event = &mut event["event"];
    }
    // A result that waits for approval has not been let through to the user.
    if event["type"] == "held" && !is_admin {
        event["observed"] = serde_json::Value::Null;
    }
    sse::Event::default().id(position.to_string()).data(json.to_string())
}
