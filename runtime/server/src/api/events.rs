//! A run's log as server-sent events. An event's id is its position, so any replica can resume the stream.

use std::time::Duration;

use axum::Extension;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::response::sse::{self, KeepAlive, Sse};
use belay_engine::EventFeed;
use belay_engine::log::Record;
use belay_runtime::Status;
use belay_runtime::internal::Follower;
use futures_util::{StreamExt, stream};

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
    let mut settings = service.live().settings_changes();
    let run = caller.run(service.store(), &id)?;
    let audience = caller.audience(&run);
    let reader = Reader {
        feed: EventFeed::new(service.store().catalog_of(&id)?, audience),
        follower: service.store().follow(&id),
        service: service.clone(),
        id,
        next: 0,
        first_wanted: first_wanted(&headers)?,
    };
    // A change to `belay.toml` may have taken the caller's token or role away.
    let end = async move {
        tokio::select! {
            () = tokio::time::sleep(LIFETIME) => {}
            () = service.stopping() => {}
            _ = settings.changed() => {}
        }
    };
    let pages = stream::unfold(reader, |mut reader| async { Some((reader.page().await?, reader)) });
    Ok(Sse::new(pages.flat_map(stream::iter).take_until(end)).keep_alive(KeepAlive::default()).into_response())
}

fn first_wanted(headers: &HeaderMap) -> Outcome<usize> {
    let Some(last) = headers.get("last-event-id") else { return Ok(0) };
    let last = last.to_str().ok().and_then(|last| last.trim().parse::<usize>().ok());
    last.and_then(|last| last.checked_add(1)).ok_or_else(|| {
        Problem::new(StatusCode::BAD_REQUEST, "Last-Event-ID must be the id of an event, which is a number")
    })
}

struct Reader {
    service: Served,
    id: String,
    follower: Follower,
    /// It is given the events before `first_wanted` too, since what it hides depends on them.
    feed: EventFeed,
    next: usize,
    first_wanted: usize,
}

impl Reader {
    /// `None` once the run has ended, or cannot be read.
    async fn page(&mut self) -> Option<Vec<Result<sse::Event, axum::Error>>> {
        let records = self.next_records().await.filter(|records| !records.is_empty())?;
        let mut page = Vec::new();
        for record in &records {
            let shown = self.feed.render(record);
            if self.next >= self.first_wanted {
                page.push(sse::Event::default().id(self.next.to_string()).json_data(&shown));
            }
            self.next += 1;
        }
        Some(page)
    }

    async fn next_records(&mut self) -> Option<Vec<Record>> {
        let store = self.service.store();
        loop {
            let head = store.head(&self.id).ok()??;
            if head.events > self.next {
                return store.events(&self.id, self.next, PAGE).ok();
            }
            if !head.is_running() && matches!(store.report_of(&head).ok()?.status, Status::Finished | Status::Failed) {
                return None;
            }
            self.follower.beyond(head.events).await;
        }
    }
}
