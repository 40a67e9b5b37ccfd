//! `belay run` and `belay resume`: drive a run, tell it as it happens, and ask the person when it waits.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use belay_engine::log::Event;
use belay_runtime::{Config, Error, Report, Runtime, Status, Store};

use crate::args::{Format, Resume, Shared, Start};
use crate::story::{Detail, Story, summary};
use crate::terminal::{self, WARY, paint};
use crate::{Exit, Failure, Outcome, load, prompt};

pub(crate) fn start(start: &Start, shared: &Shared) -> Outcome {
    let (agent, config) = load::agent(&start.subject, start.root.as_deref(), start.no_model, shared)?;
    let session = Session::new(config, load::store(shared)?, Story::new(Detail::Live), shared);
    session.runtime.unpriced(agent.parts().0.agent()).iter().for_each(|problem| terminal::warn(problem));
    let request = start.message.iter().fold(start.subject.request(), |request, message| request.message(message));
    session.attend(session.runtime.run(&agent, request))
}

pub(crate) fn resume(resume: &Resume, shared: &Shared) -> Outcome {
    let store = load::existing_store(shared)?;
    let stored = store.load(&resume.run)?;
    // The events to come name calls that earlier ones proposed.
    let mut story = Story::new(Detail::Live);
    stored.records.iter().for_each(|record| drop(story.tell(&record.event)));
    let session = Session::new(load::config(shared, &stored.origin)?, store, story, shared);
    session.attend(session.runtime.resume(&stored.id, resume.answers()?))
}

struct Session<'a> {
    runtime: Runtime,
    story: Arc<Mutex<Story>>,
    shared: &'a Shared,
}

impl<'a> Session<'a> {
    fn new(config: Config, store: Store, story: Story, shared: &'a Shared) -> Self {
        let story = Arc::new(Mutex::new(story));
        let is_told = !shared.quiet && (shared.format == Format::Human || std::io::stderr().is_terminal());
        let teller = story.clone();
        let runtime = Runtime::new(config, store).with_observer(move |record| {
            let lines = lock(&teller).tell(&record.event);
            match &record.event {
                _ if is_told => terminal::log(&lines),
                Event::Ranked { trouble: Some(trouble), .. } => terminal::warn(&crate::story::by_text_alone(trouble)),
                _ => {}
            }
        });
        Self { runtime, story, shared }
    }

    /// Stays with the run until it ends, waits with nobody to ask, or is stopped by a signal.
    fn attend(&self, first: impl Future<Output = Result<Report, Error>>) -> Outcome {
        let executor = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let report = executor.block_on(async {
            // Under `nohup` there is no terminal, and a hang-up is meant to be ignored.
            tokio::select! {
                biased;
                () = crate::signals::stop(std::io::stderr().is_terminal()) => Ok(None),
                report = self.converse(first) => report.map(Some),
            }
        });
        // A read from a pipe that nobody writes to would otherwise hold the process.
        executor.shutdown_background();
        match report? {
            Some(report) => self.conclude(&report),
            None => {
                let run = lock(&self.story)
                    .run()
                    .map(|run| format!(" Go on with: {}", summary::resume_command(run, self.shared)));
                terminal::log(&format!("\n{}\n", paint(WARY, format!("Stopped.{}", run.unwrap_or_default()))));
                Ok(Exit::Stopped)
            }
        }
    }

    async fn converse(&self, first: impl Future<Output = Result<Report, Error>>) -> Outcome<Report> {
        let mut report = first.await?;
        while let Some(waiting) = report.waiting.as_ref().filter(|_| prompt::is_possible()) {
            let Some(answer) = prompt::ask(waiting).await else { break };
            // Another process may have answered in the meantime, and this reply must not go to the next question.
            let latest = self.runtime.store().report(&report.run)?;
            if latest.waiting != report.waiting {
                terminal::warn("the run went on elsewhere while this was being asked, so the reply was not used");
                report = latest;
                continue;
            }
            match self.runtime.resume(&report.run, [answer]).await {
                Ok(next) => report = next,
                Err(Error::Input(problem)) => terminal::error(&problem),
                Err(other) => return Err(Failure::from(other)),
            }
        }
        Ok(report)
    }

    fn conclude(&self, report: &Report) -> Outcome {
        terminal::out(&match self.shared.format {
            Format::Json => terminal::json(report)?,
            _ => format!("{}{}", if self.shared.quiet { "" } else { "\n" }, summary::summary(report, self.shared)),
        })?;
        Ok(match report.status {
            Status::Finished => Exit::Success,
            Status::Waiting => Exit::Waiting,
            _ => Exit::Short,
        })
    }
}

fn lock(story: &Mutex<Story>) -> MutexGuard<'_, Story> {
    story.lock().unwrap_or_else(PoisonError::into_inner)
}
