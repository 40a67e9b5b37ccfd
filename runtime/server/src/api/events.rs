//! A run's log as server-sent events. An event's id is its position, so any replica can resume the stream.

use axum::Extension;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse;
use futures_util::stream;
use serde::Deserialize;
use serde_json::json;
use utoipa::IntoParams;

use super::tail::{News, Tail, Until, respond};
use super::{Called, Served};
use crate::problem::{Id, Outcome, Problem, Query};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Wanted {
    /// Also send events named `draft`, each with the `text` that the model has written for the user so far.
    #[serde(default)]
    drafts: bool,
}

/// Follow a run's events. The stream ends when the run has finished or failed
#[utoipa::path(get, path = "/v1/runs/{id}/events",
    params(("id" = String, Path), Wanted,  ("Last-Event-ID" = Option<u64>, Header, description = "Only the events after this one")),
    responses((status = 200, description = "Each is `{at, event}`", content_type = "text/event-stream", body = String)))]
pub(super) async fn events(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(id): Id,
    Query(Wanted { drafts }): Query<Wanted>,
    headers: HeaderMap,
) -> Outcome {
    let settings = service.live().settings_changes();
    let run = caller.run(service.store(), &id)?;
    let tail = Tail::new(&service, &id, caller.audience(&run), Until::Ended)?;
    let reader = Reader { tail, first_wanted: first_wanted(&headers)?, drafts, has_draft: false };
    let pages = stream::unfold(reader, |mut reader| async { Some((reader.page().await?, reader)) });
    Ok(respond(service, settings, pages))
}

fn first_wanted(headers: &HeaderMap) -> Outcome<usize> {
    let Some(last) = headers.get("last-event-id") else { return Ok(0) };
    let last = last.to_str().ok().and_then(|last| last.trim().parse::<usize>().ok());
    last.and_then(|last| last.checked_add(1)).ok_or_else(|| {
        Problem::new(StatusCode::BAD_REQUEST, "Last-Event-ID must be the id of an event, which is a number")
    })
}

struct Reader {
    /// It reads the events before `first_wanted` too, since what it hides depends on them.
    tail: Tail,
    first_wanted: usize,
    drafts: bool,
    has_draft: bool,
}

impl Reader {
    /// `None` once the run has ended, or cannot be read.
    async fn page(&mut self) -> Option<Vec<Result<sse::Event, axum::Error>>> {
        let draft = |text: &str| sse::Event::default().event("draft").json_data(json!({ "text": text }));
        let mut page = Vec::new();
        match self.tail.next().await.ok()? {
            News::Records(first, records) => {
                let wanted = (first..).zip(&records).filter(|(position, _)| *position >= self.first_wanted);
                page.extend(
                    wanted.map(|(position, record)| sse::Event::default().id(position.to_string()).json_data(record)),
                );
                if !self.tail.is_speaking() && std::mem::take(&mut self.has_draft) {
                    page.push(draft(""));
                }
            }
            News::Draft(text) if self.drafts => {
                self.has_draft = true;
                page.push(draft(&text));
            }
            News::Draft(_) => {}
            News::Stopped(_) => return None,
        }
        Some(page)
    }
}
