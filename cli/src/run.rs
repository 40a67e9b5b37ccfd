//! `belay run` and `belay resume`: drive a run, tell it as it happens, and ask the person when it waits.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use belay::story::{self, Detail, Story};
use belay::{Answer, Report, RunError, Runtime, Status, WaitKind, Waiting};

use crate::args::{Format, Resume, Shared, Start};
use crate::terminal::{self, NOTED, WARY, paint, row, shell_word, show_errors};
use crate::{Exit, Outcome, load, prompt, until_stopped};

pub(crate) fn start(flags: &Start, shared: &Shared) -> Outcome {
    let mut project = load::project_at(&flags.subject.file, shared)?;
    if let Some(root) = &flags.root {
        project = project.with_root(root);
    }
    if flags.no_model {
        project = project.without_models();
    }
    let agent = project.agent(flags.subject.agent.as_deref()).map_err(show_errors)?;
    let runtime = project.runtime(load::store(shared)?)?;
    if let Some(problem) = runtime.unpriced(agent.parts().0.agent()) {
        terminal::warn(&problem);
    }
    let mut request = flags.subject.request();
    if let Some(message) = &flags.message {
        request = request.message(message);
    }
    if let Ok(parent) = std::env::var("TRACEPARENT") {
        request = request.traceparent(&parent);
    }
    for file in &flags.attach {
        request = request.attach(belay::read_attachment(file)?);
    }
    let session = Session::new(runtime, Story::new(Detail::Live), shared);
    session.attend(session.runtime.run(&agent, request))
}

pub(crate) fn resume(flags: &Resume, shared: &Shared) -> Outcome {
    let store = load::existing_store(shared)?;
    let stored = store.load(&flags.run)?;
    let answers = flags.answers(&stored.id)?;
    // The events to come name calls that earlier ones proposed.
    let mut story = Story::new(Detail::Live);
    for record in &stored.records {
        story.tell(&record.event);
    }
    let session = Session::new(belay::runs::runtime_for(store, &stored.id, shared.config.as_deref())?, story, shared);
    session.attend(session.runtime.resume(&stored.id, answers))
}

struct Session<'a> {
    runtime: Runtime,
    story: Arc<Mutex<Story>>,
    shared: &'a Shared,
}

impl<'a> Session<'a> {
    fn new(runtime: Runtime, story: Story, shared: &'a Shared) -> Self {
        let story = Arc::new(Mutex::new(story));
        let is_told = !shared.quiet && (shared.format == Format::Human || std::io::stderr().is_terminal());
        let teller = story.clone();
        let runtime = runtime.with_observer(move |record| {
            let lines = lock(&teller).tell(&record.event);
            if is_told {
                terminal::log(&lines);
            } else if let Some(warning) = story::warning(&record.event) {
                terminal::warn(&warning);
            }
        });
        Self { runtime, story, shared }
    }

    /// Stays with the run until it ends, waits with nobody to ask, or is stopped by a signal.
    fn attend(&self, first: impl Future<Output = Result<Report, RunError>>) -> Outcome {
        // Under `nohup` there is no terminal, and a hang-up is meant to be ignored.
        let stops_on_hangup = std::io::stderr().is_terminal();
        match until_stopped(stops_on_hangup, async { self.converse(first.await?).await })? {
            Some(report) => self.conclude(&report?),
            None => {
                let mut said = String::from("Stopped.");
                if let Some(run) = lock(&self.story).run() {
                    said += &format!(" Go on with: {}", resume_command(run, self.shared));
                }
                terminal::log(&format!("\n{}\n", paint(WARY, said)));
                Ok(Exit::Stopped)
            }
        }
    }

    async fn converse(&self, mut report: Report) -> Result<Report, RunError> {
        while let Some(waiting) = report.waiting.as_ref().filter(|_| prompt::is_possible()) {
            let Some(answer) = prompt::ask(waiting).await else { break };
            // Another process may answer first, and this reply must not go to the next question.
            let answer = Answer::To(waiting.id.clone(), Box::new(answer));
            match self.runtime.resume(&report.run, [answer]).await {
                Ok(next) => report = next,
                Err(error) => {
                    let latest = self.runtime.store().report(&report.run)?;
                    if latest.waiting != report.waiting {
                        terminal::warn(
                            "the run went on elsewhere while this was being asked, so the reply was not used",
                        );
                        report = latest;
                    } else if matches!(error, RunError::Input(_)) {
                        terminal::error(&error.to_string());
                    } else {
                        return Err(error);
                    }
                }
            }
        }
        Ok(report)
    }

    fn conclude(&self, report: &Report) -> Outcome {
        match self.shared.format {
            Format::Json => terminal::out_json(report)?,
            _ if self.shared.quiet => terminal::out(&summary(report, self.shared))?,
            _ => terminal::out(&format!("\n{}", summary(report, self.shared)))?,
        }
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

/// How a run stands, and what a person can type next.
pub(crate) fn summary(report: &Report, shared: &Shared) -> String {
    let flags = match (&report.waiting, report.status) {
        (Some(waiting), _) => reply_flags(&report.run, waiting),
        (None, Status::Interrupted) => "  (later, or now with --message or --correct)".into(),
        (None, Status::Running) => String::new(),
        (None, _) => return story::summary(report),
    };
    story::summary(report) + &row(NOTED, "go on with", resume_command(&report.run, shared) + &flags)
}

/// A reply names what it answers, so that it cannot land on whatever the run waits for next.
fn reply_flags(run: &str, waiting: &Waiting) -> String {
    let name = shell_word(waiting.id.strip_prefix(&format!("{run}.")).unwrap_or(&waiting.id));
    match (waiting.kind, &waiting.expects) {
        (WaitKind::Approval, _) => format!(" --approve --for {name}  (or --reject --for {name})"),
        (WaitKind::Outcome, _) => format!(" --outcome done --for {name}  (or --outcome not-done --for {name})"),
        (WaitKind::Message, _) => " --message TEXT".into(),
        (_, Some(ty)) => format!(" --answer VALUE --for {name}  ({ty})"),
        (_, None) => format!(" --answer VALUE --for {name}"),
    }
}

/// Safe to paste into a POSIX shell.
fn resume_command(run: &str, shared: &Shared) -> String {
    let store = shared.store.to_string_lossy();
    if store == ".belay/runs.db" {
        return format!("belay resume {run}");
    }
    // A URL may hold a password.
    if store.starts_with("postgres") && store.contains("://") {
        return format!("belay resume {run} --store \"$BELAY_STORE\"");
    }
    format!("belay resume {run} --store {}", shell_word(&store))
}
