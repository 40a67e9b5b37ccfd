//! Sub-agents. One runs inside its caller's state and log, under its caller's limits and policies.

use belay_ir::{Action, FactRef, Map, text};

use super::Step;
use crate::BadInput;
use crate::log::{CallError, CallId, ErrorKind, Event, Record, Status, Wait, WaitsOn};

impl Step<'_> {
    /// Runs `work` on the sub-agent of a call, and takes over its events and commands.
    pub(crate) fn in_sub(
        &mut self,
        call: CallId,
        work: impl FnOnce(&mut Step) -> Result<(), BadInput>,
    ) -> Result<(), BadInput> {
        let Some(action) = self.action_of(call).filter(|_| self.state.open.contains(&call)) else { return Ok(()) };
        let left = self.allowance.minus(self.state.counted());
        let state = self.state.sub(call, self.context.now).map_err(BadInput)?;
        let (catalog, left) = (state.catalog.clone(), left.plus(state.counted()));
        let mut sub = Step::new(state, &catalog, self.context, self.rules.clone())?;
        sub.path = self.path.iter().copied().chain([call]).collect();
        sub.allowance = sub.allowance.least(left);
        // The default timeout suits one request, not a whole agent.
        if action.timeout != Action::DEFAULT_TIMEOUT {
            sub.allowance.time = sub.allowance.time.min(action.timeout);
        }
        work(&mut sub)?;
        let (busy, watched) = (sub.busy, sub.state.watch.as_mut().and_then(|watch| watch.sent.replace(Vec::new())));
        let out = sub.into_output()?;
        watched.into_iter().flatten().for_each(|(action, args)| self.state.watch_call(action, args));
        for Record { at, event } in out.records {
            let event = Event::Sub { call, event: event.into() };
            self.state.tick(at, &event);
            self.out.records.push(Record { at, event });
        }
        self.out.commands.extend(out.commands);
        self.busy |= busy;
        out.wake_at.into_iter().for_each(|at| self.wake_at(at));
        Ok(())
    }

    pub(super) fn start_sub(&mut self, call: CallId, action: &Action, args: &Map) {
        let (run, principal) = (self.state.run.clone(), self.state.principal.clone());
        let started = self.in_sub(call, |sub| {
            let agent = sub.catalog.agent();
            let read = |(name, value): (&belay_ir::Name, &belay_ir::Value)| {
                let ty = agent
                    .input(name)
                    .map(|input| &input.field.ty)
                    .ok_or_else(|| format!("`{}` has no input `{name}`", agent.name))?;
                Ok((
                    FactRef::whole(name),
                    ty.conform(value)
                        .map_err(|mismatch| format!("the input `{name}` of `{}`: {mismatch}", agent.name))?,
                ))
            };
            sub.begin(
                run,
                principal,
                args.iter().map(read).collect::<Result<_, String>>().map_err(BadInput)?,
                Default::default(),
            );
            Ok(())
        });
        if let Err(BadInput(problem)) = started {
            self.fail(call, action, CallError::new(ErrorKind::InvalidArgs, problem), false);
        }
    }

    pub(super) fn drive_sub(&mut self, call: CallId, action: &Action) {
        let advanced = self.in_sub(call, |sub| {
            sub.advance();
            Ok(())
        });
        if let Err(BadInput(problem)) = advanced {
            return self.fault = Some(problem);
        }
        let Some(sub) = self.state.subs.get(&call) else { return };
        match (sub.status, &sub.ending.output, &sub.wait) {
            (Status::Running, ..) => self.busy = true,
            (Status::Waiting, _, Some(wait)) => self.waits.push(Wait { on: WaitsOn::Sub(call), ..wait.clone() }),
            (Status::Finished, Some(output), _) => {
                let observed = self.state.observe_value(
                    action,
                    self.state.calls[call].args.as_map().unwrap_or(&Map::new()),
                    output,
                );
                self.settle_call(call, action, observed, None);
            }
            _ => {
                let writes: Vec<String> = sub.writes_made().map(|id| sub.calls[id].title()).collect();
                let stands = if writes.is_empty() {
                    String::new()
                } else {
                    format!("; it had already made {}", text::list(&writes, 8))
                };
                let message = format!(
                    "the sub-agent `{}` stopped: {}{stands}",
                    sub.agent().name,
                    sub.ending.reason.as_deref().unwrap_or_default()
                );
                // Starting it again would repeat its writes, so the call stays open and a resume goes on inside it.
                if sub.status == Status::Interrupted && sub.has_written() {
                    self.interrupt(message);
                } else {
                    self.fail(call, action, CallError::new(ErrorKind::Failed, message), sub.has_written());
                }
            }
        }
    }
}
