//! The calls that a run has in flight, and the replies that are not yet stored.

use std::convert::Infallible;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use belay_engine::log::{CallError, ErrorKind};
use belay_engine::model::ModelError;
use belay_engine::{ActionError, Command, Input};
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use tokio::time::{Interval, MissedTickBehavior};

const TICK: Duration = Duration::from_secs(1);
/// Half the silence after which a lease is lost.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// The process was frozen, or starved of time, and another may have taken the run up meanwhile. No call goes on
/// until that is ruled out, since one that had not yet left could repeat a write.
pub(super) struct Paused;

pub(super) struct Calls<'a> {
    in_flight: FuturesUnordered<BoxFuture<'a, Input>>,
    replies: Vec<Input>,
    /// When this process was last seen to be running.
    awake: Instant,
    ticks: Interval,
}

impl<'a> Calls<'a> {
    pub(super) fn new(awake: Instant) -> Self {
        let mut ticks = tokio::time::interval_at((Instant::now() + TICK).into(), TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self { in_flight: FuturesUnordered::new(), replies: Vec::new(), awake, ticks }
    }

    pub(super) fn start(&mut self, call: BoxFuture<'a, Input>) {
        self.in_flight.push(call);
    }

    pub(super) fn add_reply(&mut self, reply: Input) {
        self.replies.push(reply);
    }

    pub(super) fn take_replies(&mut self) -> Vec<Input> {
        std::mem::take(&mut self.replies)
    }

    pub(super) fn is_idle(&self) -> bool {
        self.in_flight.is_empty()
    }

    /// The store has just shown that the run is still this process's.
    pub(super) fn confirm(&mut self) {
        self.awake = Instant::now();
    }

    /// Returns once there is a reply.
    pub(super) async fn wait(&mut self) -> Result<(), Paused> {
        std::future::poll_fn(|context| {
            self.advance(context)?;
            if self.replies.is_empty() { Poll::Pending } else { Poll::Ready(Ok(())) }
        })
        .await
    }

    /// Collects replies until it is dropped. After a pause it leaves the calls alone, for `wait` to report.
    pub(super) async fn gather(&mut self) -> Infallible {
        std::future::poll_fn(|context| {
            self.advance(context).ok();
            Poll::Pending
        })
        .await
    }

    fn advance(&mut self, context: &mut Context) -> Result<(), Paused> {
        if self.in_flight.is_empty() {
            return Ok(());
        }
        if self.awake.elapsed() > LONGEST_PAUSE {
            return Err(Paused);
        }
        self.confirm();
        while let Poll::Ready(Some(reply)) = self.in_flight.poll_next_unpin(context) {
            self.replies.push(reply);
        }
        while !self.in_flight.is_empty() && self.ticks.poll_tick(context).is_ready() {}
        Ok(())
    }
}

/// The input that says that a command has no reply, and whether it may have been carried out all the same.
pub fn unanswered(command: &Command, why: &str, maybe_sent: bool) -> Input {
    match command {
        Command::Action(call) => {
            let error = CallError::new(ErrorKind::Unavailable, why);
            Input::Action(call.ticket().clone(), Err(ActionError { error, maybe_sent }))
        }
        Command::Model(call) => Input::Model(call.ticket().clone(), Err(ModelError::new(why, true))),
    }
}
