//! The loop between the engine and the world.

use belay_engine::log::Status;
use belay_engine::{Command, Context, Input, Output, Run};
use belay_ir::time::Time;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};

use crate::{Agent, Error, Runtime};

pub fn now() -> Time {
    Time(jiff::Timestamp::now().as_nanosecond())
}

impl Runtime {
    pub(crate) fn context<'a>(&'a self, agent: &'a Agent) -> Context<'a> {
        Context { now: now(), policies: &agent.policies, profiles: &self.profiles }
    }

    /// `position` is the number of events before `output`.
    pub(crate) async fn drive(
        &self,
        id: &str,
        agent: &Agent,
        mut run: Run,
        mut position: usize,
        mut output: Output,
    ) -> Result<Run, Error> {
        let mut in_flight = FuturesUnordered::new();
        loop {
            let stopped = (run.status() != Status::Running).then(|| run.report());
            // The intent is durable before anything is sent.
            self.store.append(id, position, &output.records, stopped.as_ref())?;
            position += output.records.len();
            self.observer.iter().for_each(|observer| output.records.iter().for_each(observer));
            if stopped.is_some() {
                return Ok(run);
            }
            in_flight.extend(output.commands.into_iter().map(|command| self.carry_out(command, agent)));
            let wake = async {
                match output.wake_at {
                    Some(at) => tokio::time::sleep(at.since(now()).to_std()).await,
                    None => std::future::pending().await,
                }
            };
            let mut inputs = vec![tokio::select! {
                Some(input) = in_flight.next() => input,
                () = wake => Input::Wake,
            }];
            // Replies that came together share one commit.
            inputs.extend(std::iter::from_fn(|| in_flight.next().now_or_never().flatten()));
            output = run.handle(inputs, self.context(agent))?;
        }
    }

    async fn carry_out(&self, command: Command, agent: &Agent) -> Input {
        match command {
            Command::Action(call) => {
                Input::Action(call.ticket().clone(), self.call_action(&call, &agent.origin.folder).await)
            }
            Command::Model(call) => Input::Model(call.ticket().clone(), self.call_model(&call).await),
        }
    }
}
