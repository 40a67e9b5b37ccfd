//! What a server does unasked: it takes up runs that nobody is driving, and decides pending approvals again.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use belay_engine::Input;
use belay_runtime::internal::{Filter, Head, now};
use belay_runtime::{Error, Report, Status};

use super::Service;

const SWEEP_EVERY: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
enum Sweep {
    Running,
    Approvals,
}

/// What a sweep found.
#[derive(Default)]
struct Findings {
    stalled: i64,
    problems: HashSet<String>,
}

impl Findings {
    /// A problem that the last sweep had too is not logged again.
    fn note(&mut self, earlier: &Self, run: Option<&str>, problem: String) {
        if !earlier.problems.contains(&problem) && !self.problems.contains(&problem) {
            tracing::warn!(run = run.map(tracing::field::display), "{problem}");
        }
        self.problems.insert(problem);
    }
}

impl Service {
    /// Until the service stops.
    pub fn keep_up(self: &Arc<Self>) {
        self.keep_telling();
        let service = self.clone();
        tokio::spawn(async move {
            let mut findings = Findings::default();
            while !service.is_stopping() {
                findings = service.sweep(Sweep::Running, &findings).await;
                service.metrics().stalled_runs.set(findings.stalled);
                tokio::time::timeout(SWEEP_EVERY, service.live().changes().changed()).await.ok();
            }
        });
        let service = self.clone();
        tokio::spawn(async move {
            let mut changes = service.live().changes();
            while !service.is_stopping() {
                service.sweep(Sweep::Approvals, &Findings::default()).await;
                changes.changed().await.ok();
            }
        });
    }

    async fn sweep(self: &Arc<Self>, sweep: Sweep, earlier: &Findings) -> Findings {
        let filter = match sweep {
            Sweep::Running => Filter { status: Some(Status::Running), only_served: true, ..Filter::default() },
            Sweep::Approvals => Filter { only_approvals: true, only_served: true, ..Filter::default() },
        };
        let mut findings = Findings::default();
        for head in self.store.each(filter) {
            tokio::task::yield_now().await;
            let head = match head {
                Ok(head) => head,
                Err(error) => {
                    findings.note(earlier, None, error.to_string());
                    break;
                }
            };
            // It is taken up in the last sweep before its time, and waits out the rest itself.
            if head.sleeps_until.since(now()).to_std() > SWEEP_EVERY {
                continue;
            }
            let outcome = self.take_up(&head, sweep).await;
            let is_stalled = !matches!(outcome, Ok(true)) && self.store.is_stalled(&head).unwrap_or(false);
            findings.stalled += i64::from(is_stalled);
            let id = &head.id;
            match outcome {
                Ok(_) if is_stalled && head.on_workers => {
                    findings.note(earlier, Some(id), format!("{id} is stalled: no worker is taking it"));
                }
                Ok(_) | Err(Error::Busy(_)) => {}
                // It is another server's, which matters only if that one has gone.
                Err(Error::Conflict(_)) if !is_stalled => {}
                Err(error) => findings.note(earlier, Some(id), format!("cannot take up {id}: {error}")),
            }
        }
        findings
    }

    /// Gives whether this process has gone on with it.
    async fn take_up(self: &Arc<Self>, head: &Head, sweep: Sweep) -> Result<bool, Error> {
        self.live().revision()?;
        if head.on_workers {
            return self.remind_workers(head, sweep).await.map(|()| false);
        }
        if sweep == Sweep::Running && self.store.is_recovering() {
            return Ok(false);
        }
        let Some(lease) = self.store.lease(&head.id)? else { return Ok(false) };
        let place = self.place()?;
        let stored = self.store.load(&head.id)?;
        let agent = self.claimed_agent(&stored)?;
        let runtime = self.runtime(&agent.origin)?;
        let mut driver = self.compute(|| runtime.driver(&stored, agent, Some(lease))).await?;
        let Report { waiting: before, approvals, .. } = driver.run.report();
        let is_as_listed = match sweep {
            Sweep::Running => driver.run.status() == Status::Running,
            Sweep::Approvals => before.as_ref().is_some_and(|wait| wait.of.is_some()),
        };
        if !is_as_listed {
            return Ok(false);
        }
        runtime.preflight(&driver.agent, driver.run.lead()).await?;
        let output =
            runtime.in_slice(&driver.agent, |context| driver.run.handle(vec![Input::Recover], context)).await??;
        // An approval that stands as it was leaves no trace, however often the policies change.
        let after = driver.run.report();
        let stands = sweep == Sweep::Approvals && after.waiting == before && after.approvals == approvals;
        if stands || !runtime.commit(&mut driver, output).await? {
            return Ok(false);
        }
        self.launch(runtime, driver, place);
        Ok(true)
    }

    /// A server may have died between storing something and telling them. It is done ever more rarely, since each
    /// reminder is kept in a history.
    async fn remind_workers(&self, run: &Head, sweep: Sweep) -> Result<(), Error> {
        let sweeps = now().since(run.updated).to_std().as_secs() / SWEEP_EVERY.as_secs();
        let is_due = sweeps >= 4 && (sweeps.is_power_of_two() || fastrand::u8(..30) == 0);
        match &self.dispatch {
            Some(dispatch) if is_due || sweep == Sweep::Approvals => dispatch(run.id.clone()).await,
            _ => Ok(()),
        }
    }
}
