//! Follows a run for a stream: its stored events, and what its model is writing.

use std::sync::Arc;
use std::time::Duration;

use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use belay_engine::log::{Event, Record};
use belay_engine::{Audience, EventFeed};
use belay_runtime::internal::{Draft, Follower, Head};
use belay_runtime::{Error, Status, Store};
use futures_util::{Stream, StreamExt, stream};
use tokio::sync::watch;

use super::Served;
use crate::reload::Settings;

/// The client then connects again, and its credential is checked again.
const LIFETIME: Duration = Duration::from_secs(900);
const PAGE: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Until {
    /// It has finished or failed.
    Ended,
    /// It waits for someone, too.
    Stopped,
}

pub(super) enum News {
    /// With the position of the first.
    Records(usize, Vec<Record>),
    /// All that the model has written so far, in the speech that is open.
    Draft(String),
    Stopped(Head),
}

pub(super) struct Tail {
    store: Store,
    pub(super) run: String,
    until: Until,
    follower: Follower,
    feed: EventFeed,
    next: usize,
    /// The store has had nothing new since it was last read.
    is_current: bool,
    /// The speech that is open, and how much of it has been given.
    speech: Option<(usize, usize)>,
}

impl Tail {
    pub(super) fn new(service: &Served, run: &str, audience: Audience, until: Until) -> Result<Self, Error> {
        let store = service.store().clone();
        let (follower, feed) = (store.follow(run), EventFeed::new(store.catalog_of(run)?, audience));
        Ok(Self { store, run: run.into(), until, follower, feed, next: 0, is_current: false, speech: None })
    }

    pub(super) fn is_speaking(&self) -> bool {
        self.speech.is_some()
    }

    /// The next records that are stored now, if any.
    pub(super) fn read(&mut self) -> Result<Vec<Record>, Error> {
        let records = self.store.events(&self.run, self.next, PAGE)?;
        self.next += records.len();
        for record in &records {
            match record.event {
                Event::ModelAsked { speech, .. } => self.speech = speech.map(|speech| (speech, 0)),
                Event::ModelReplied { .. } | Event::ModelFailed { .. } | Event::ModelSkipped { .. } => {
                    self.speech = None
                }
                _ => {}
            }
        }
        Ok(records.iter().map(|record| self.feed.render(record)).collect())
    }

    pub(super) async fn next(&mut self) -> Result<News, Error> {
        loop {
            if !self.is_current {
                let head =
                    self.store.head(&self.run)?.ok_or_else(|| Error::Input("the run has been removed".into()))?;
                if head.events > self.next {
                    return Ok(News::Records(self.next, self.read()?));
                }
                if !head.is_running() && (self.until == Until::Stopped || self.has_ended(&head)?) {
                    return Ok(News::Stopped(head));
                }
            }
            let open = self.speech;
            let is_new =
                |draft: &Draft| open.is_some_and(|(speech, given)| draft.speech == speech && draft.text.len() > given);
            let draft = self.follower.beyond_or_draft(self.next, is_new).await;
            self.is_current = draft.is_some();
            if let Some(Draft { speech, text }) = draft {
                self.speech = Some((speech, text.len()));
                return Ok(News::Draft(text));
            }
        }
    }

    fn has_ended(&self, head: &Head) -> Result<bool, Error> {
        Ok(matches!(self.store.report_of(head)?.status, Status::Finished | Status::Failed))
    }
}

/// `settings` were subscribed to before the caller was let in, since a change may take their token or role away.
pub(super) fn respond(
    service: Served,
    mut settings: watch::Receiver<Arc<Settings>>,
    pages: impl Stream<Item = Vec<Result<sse::Event, axum::Error>>> + Send + 'static,
) -> Response {
    let end = async move {
        tokio::select! {
            () = tokio::time::sleep(LIFETIME) => {}
            () = service.stopping() => {}
            _ = settings.changed() => {}
        }
    };
    let events = Sse::new(pages.flat_map(stream::iter).take_until(end)).keep_alive(KeepAlive::default());
    // nginx would otherwise hold the words back until it has a buffer full.
    ([("x-accel-buffering", "no")], events).into_response()
}
