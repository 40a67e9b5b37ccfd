//! The workflow of a run. Open ones are replayed against this code, so a change to its commands needs `patched`.

use std::pin::{Pin, pin};
use std::task::Poll;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityOptions, CancellableFuture, ContinueAsNewOptions, SyncWorkflowContext, WorkflowContext, WorkflowResult,
};

use crate::activities::{Belay, Call, Decide, HEARTBEAT_TIMEOUT};

/// Far below Temporal's limit of 51,200 events, so that replaying one is quick.
const LONG_HISTORY: u32 = 1000;
/// Belay's own timeouts end a call, and a heartbeat finds a worker that is lost.
const NO_LIMIT: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Serialize, Deserialize)]
pub(crate) struct Begin {
    pub(crate) run: String,
    /// It follows an earlier execution, which left no call under way.
    pub(crate) continues: bool,
}

#[workflow]
#[derive(Default)]
pub(crate) struct BelayRun {
    has_news: bool,
}

/// An intent, and whether its activity succeeded.
type UnderWay = (usize, Pin<Box<dyn Future<Output = bool>>>);

#[workflow_methods]
impl BelayRun {
    #[run(name = "belay.run")]
    pub(crate) async fn run(context: &mut WorkflowContext<Self>, begin: Begin) -> WorkflowResult<()> {
        let (run, mut calls) = (begin.run, Vec::<UnderWay>::new());
        // An execution that was terminated may have begun any intent that is open.
        let mut lost = begin.continues.then(Vec::new);
        loop {
            context.state_mut(|state| state.has_news = false);
            let again = RetryPolicy::builder().maximum_interval(Duration::from_secs(10)).build();
            let decide = Decide { run: run.clone(), lost: lost.replace(Vec::new()) };
            let next = context.execute_activity(Belay::decide, decide, options(again, "decide".into())).await?;
            let is_long = context.history_length() > LONG_HISTORY || context.continue_as_new_suggested();
            if next.has_ended && !context.state(|state| state.has_news) {
                return Ok(());
            } else if is_long && calls.is_empty() {
                context
                    .continue_as_new(Begin { run: run.clone(), continues: true }, ContinueAsNewOptions::default())?;
            }
            for (intent, about) in next.intents.into_iter().filter(|_| !is_long) {
                if calls.iter().all(|(known, _)| *known != intent) {
                    // Only the engine knows what may be sent again, and it asks the gate each time.
                    let once = options(RetryPolicy::builder().maximum_attempts(1).build(), about);
                    let (context, call) = (context.clone(), Call { run: run.clone(), intent });
                    let call = Box::pin(async move { context.execute_activity(Belay::call, call, once).await.is_ok() });
                    calls.push((intent, call));
                }
            }
            let mut timer = next.wake_after.map(|pause| Box::pin(context.timer(pause.max(Duration::from_millis(1)))));
            let mut news = pin!(context.wait_condition(|state| state.has_news));
            let woken = std::future::poll_fn(|waker| {
                let before = calls.len();
                calls.retain_mut(|(intent, call)| match call.as_mut().poll(waker) {
                    Poll::Ready(is_done) => {
                        lost.iter_mut().for_each(|lost| lost.extend((!is_done).then_some(*intent)));
                        false
                    }
                    Poll::Pending => true,
                });
                if timer.take_if(|timer| timer.as_mut().poll(waker).is_ready()).is_some() || calls.len() < before {
                    return Poll::Ready(Ok(()));
                }
                news.as_mut().poll(waker)
            });
            woken.await?;
            timer.iter().for_each(|timer| timer.cancel());
        }
    }

    /// The answer, approval or change itself is in the store, where it was checked.
    #[signal]
    pub(crate) fn answered(&mut self, _context: &mut SyncWorkflowContext<Self>) {
        self.has_news = true;
    }
}

fn options(retry: RetryPolicy, summary: String) -> ActivityOptions {
    ActivityOptions::with_start_to_close_timeout(NO_LIMIT)
        .heartbeat_timeout(HEARTBEAT_TIMEOUT)
        .retry_policy(retry)
        .summary(summary)
        .build()
}
