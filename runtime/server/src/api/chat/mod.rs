//! AG-UI, the protocol of chat windows. A thread is a run, and each request is one turn of it.

mod client;
mod request;
mod view;

use std::time::Duration;

use axum::Extension;
use axum::extract::State;
use axum::response::sse;
use belay_engine::{Audience, Input, Start};
use belay_runtime::internal::{Head, IdempotencyKey};
use belay_runtime::{Answer, Error, Report};
use client::{Client, is_confirmation};
use futures_util::{StreamExt, stream};
use request::{Said, Turn};
use serde_json::{Value as Json, json};
use view::View;

use super::tail::{News, Tail, Until, respond};
use super::values::{Exact, Reading};
use super::{Called, Served};
use crate::auth::Caller;
use crate::problem::{BodyWithUploads, Id, Outcome, Problem, Traceparent};
use crate::service::Told;

/// The run that takes over is begun just after the one before it has stopped.
const HANDOVER_PAUSE: Duration = Duration::from_millis(20);
const HANDOVER_TRIES: usize = 500;

/// Take one turn of a chat, over AG-UI
#[utoipa::path(post, path = "/v1/agents/{name}/ag-ui", params(("name" = String, Path)), request_body = Turn,
    responses((status = 200, description = "AG-UI's events", content_type = "text/event-stream", body = String)))]
pub(super) async fn ag_ui(
    State(service): State<Served>,
    Extension(caller): Called,
    Id(name): Id,
    Traceparent(traceparent): Traceparent,
    BodyWithUploads(mut turn): BodyWithUploads<Turn>,
) -> Outcome {
    let settings = service.live().settings_changes();
    turn.check()?;
    let forwarded = turn.forwarded_props.take().unwrap_or_default();
    let user = caller.acting_for(forwarded.on_behalf_of)?;
    let revision = service.live().revision()?;
    let agent = revision.select(Some(&name))?;
    // No `Idempotency-Key` can hold a line break.
    let key = IdempotencyKey { key: &format!("thread\n{name}\n{}", turn.thread_id), request: "" };

    let known = service.store().started_by(&user.id, key)?;
    let mut thread = Thread { service: service.clone(), owner: user.id.clone(), view: View::default(), tail: None };
    if let Some((run, _)) = &known {
        thread.catch_up(run)?;
    }
    let said = turn.newly_said(&thread.view, service.limits().max_body())?;
    let has_news = said.is_some() || turn.resume.as_ref().is_some_and(|all| !all.is_empty());
    if let Some(tail) = &thread.tail {
        hear(&service, &user, &tail.run, &turn, said).await?;
    } else if let Some(Said { id, text, attachments }) = said {
        let (principal, inputs) = (Some(user.principal), Reading::default().fields(forwarded.inputs));
        let start = Start { principal, inputs, attachments, traceparent, ..Start::default() };
        let start = Start { message: Some(text), message_id: Some(id), ..start };
        let (report, is_new) = service.begin(agent, start, Some(key), Audience::Owner).await?;
        if !is_new {
            return Err(Error::Busy("another request has just begun this thread; try again".into()).into());
        }
        thread.follow(&report.run)?;
    }

    let ids = json!({ "threadId": turn.thread_id, "runId": turn.run_id });
    let started = json!({ "type": "RUN_STARTED", "threadId": turn.thread_id, "runId": turn.run_id });
    let streaming = Streaming { client: Client::new(turn.messages, &thread.view, has_news), thread, ids: Some(ids) };
    let later = stream::unfold(streaming, |mut streaming| async { Some((streaming.page().await?, streaming)) });
    let as_events =
        |page: Vec<Json>| page.into_iter().map(|each| sse::Event::default().json_data(Exact(each))).collect();
    Ok(respond(service, settings, stream::iter([vec![started]]).chain(later).map(as_events)))
}

/// An answer to a confirmation that is no longer open is one that was sent before, and is passed over.
async fn hear(service: &Served, user: &Caller, run: &str, turn: &Turn, said: Option<Said>) -> Outcome<()> {
    let head = service.store().head(run)?.ok_or_else(|| Problem::none("thread", &turn.thread_id))?;
    let (sender, mut inputs) = (user.as_judge(&head), Vec::new());
    for resumption in turn.resume.iter().flatten() {
        let report = service.report(&head, Audience::Owner).await?;
        if report.open_approvals().any(|wait| wait.id == resumption.interrupt_id && is_confirmation(wait)) {
            inputs.push(Input::From(sender.clone(), resumption.answer()?));
        }
    }
    if let Some(Said { id, text, attachments }) = said {
        inputs.push(Input::Name(id));
        inputs.extend((!attachments.is_empty()).then(|| Input::From(sender.clone(), Answer::Attach(attachments))));
        inputs.push(Input::From(sender, Answer::Message(text)));
    }
    if !inputs.is_empty() {
        let expects = |report: &Report| match report.status {
            belay_runtime::Status::Failed => Err(Error::Conflict("this thread has ended; begin a new one".into())),
            _ => Ok(()),
        };
        service.tell(run, Told { inputs, audience: Audience::Owner, expects: &expects }).await?;
    }
    Ok(())
}

/// A run, and those that a message asked for in its place.
struct Thread {
    service: Served,
    owner: String,
    view: View,
    /// `None` until the user has said something.
    tail: Option<Tail>,
}

impl Thread {
    /// Even an admin is shown here only what the user may see.
    fn follow(&mut self, run: &str) -> Result<&mut Tail, Error> {
        Ok(self.tail.insert(Tail::new(&self.service, run, Audience::Owner, Until::Stopped)?))
    }

    fn catch_up(&mut self, first: &str) -> Result<(), Error> {
        let mut next = Some(first.to_owned());
        while let Some(run) = next {
            let tail = self.follow(&run)?;
            let pages = std::iter::from_fn(|| tail.read().map(|page| (!page.is_empty()).then_some(page)).transpose());
            for record in pages.collect::<Result<Vec<_>, _>>()?.concat() {
                self.view.take(&record.event);
            }
            next = self.service.store().head(&run)?.map(|head| self.successor(&head)).transpose()?.flatten();
        }
        Ok(())
    }

    fn successor(&self, run: &Head) -> Result<Option<String>, Error> {
        if !self.view.has_new_task {
            return Ok(None);
        }
        self.service.successor_of(&self.owner, run)
    }
}

struct Streaming {
    thread: Thread,
    client: Client,
    /// `None` once the last event has gone.
    ids: Option<Json>,
}

impl Streaming {
    async fn page(&mut self) -> Option<Vec<Json>> {
        self.ids.as_ref()?;
        let mut events = Vec::new();
        if let Err(error) = self.advance(&mut events).await {
            tracing::warn!("a chat's stream has ended early: {error}");
            self.ids = None;
            events.push(client::error("unavailable"));
        }
        Some(events)
    }

    async fn advance(&mut self, events: &mut Vec<Json>) -> Result<(), Error> {
        let Thread { view, tail, .. } = &mut self.thread;
        let Some(tail) = tail else {
            let mut finished = self.ids.take().unwrap_or_default();
            finished["type"] = "RUN_FINISHED".into();
            events.push(finished);
            return Ok(());
        };
        match tail.next().await? {
            News::Records(_, records) => {
                for record in &records {
                    view.take(&record.event);
                    self.client.update(view, events);
                }
            }
            News::Draft(text) => {
                view.draft.iter_mut().for_each(|draft| draft.text.clone_from(&text));
                self.client.update(view, events);
            }
            News::Stopped(head) => {
                self.client.update(view, events);
                return self.go_on_or_finish(&head, events).await;
            }
        }
        Ok(())
    }

    async fn go_on_or_finish(&mut self, head: &Head, events: &mut Vec<Json>) -> Result<(), Error> {
        for _ in (0..HANDOVER_TRIES).filter(|_| self.thread.view.has_new_task) {
            if let Some(run) = self.thread.successor(head)? {
                return self.thread.follow(&run).map(drop);
            }
            tokio::time::sleep(HANDOVER_PAUSE).await;
        }
        let report = self.thread.service.report(head, Audience::Owner).await?;
        self.client.finish(&report, self.ids.take().unwrap_or_default(), events);
        Ok(())
    }
}
