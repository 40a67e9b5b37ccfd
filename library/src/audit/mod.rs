//! Gating conversations that any framework recorded, or stored runs, under today's policies or other ones.
//!
//! ```no_run
//! # fn example() -> Result<(), Box<dyn std::error::Error>> {
//! use belay::audit::{AuditOptions, Audited};
//!
//! let auditor = belay::Project::open("airline.agent")?.auditor(AuditOptions::default())?;
//! let mut audit = auditor.log(std::fs::File::open("conversations.jsonl")?);
//! for audited in &mut audit {
//!     match audited? {
//!         Audited::Conversation(calls) => println!("{} calls", calls.len()),
//!         Audited::Unread(unread) => eprintln!("{unread}"),
//!     }
//! }
//! assert!(audit.finish()?.passed());
//! # Ok(()) }
//! ```

pub mod log;
mod policies;
mod summary;

use std::io::Read;
use std::path::PathBuf;

use belay_engine::{Judged, Start, rejudge};
use belay_runtime::internal::{Filter, Stored, now};
use log::{Conversation, Conversations, Unread};
pub use summary::{AuditSummary, Hits, UnusableResults};

use crate::gate::{Arguments, policies_of};
use crate::{Agent, Error, Project, Request, RunError, Store, Time, Verdict};

/// Whose rules to audit under, and what they see.
#[derive(Clone, Debug, Default)]
pub struct AuditOptions {
    /// It may be left out if the file has one main agent.
    pub agent: Option<String>,
    /// Policy files or folders to use in place of the agent's own. Ready-made policies stay.
    pub policies: Vec<PathBuf>,
    /// Other policies, to judge each call under as well.
    pub against: Vec<PathBuf>,
    /// The principal, inputs and facts of every conversation in a log. A stored run has its own.
    pub request: Request,
    /// The time that rules see in a log. The default is the present.
    pub now: Option<Time>,
}

/// An agent with the policies to audit under.
pub struct Auditor {
    agent: Agent,
    against: Option<Agent>,
    start: Start,
    now: Time,
}

/// An audit under way. It yields each conversation as it is read, and holds no more than one.
pub struct Audit<'a> {
    entries: Box<dyn Iterator<Item = Result<Audited, Error>> + 'a>,
    summary: AuditSummary,
}

/// One entry of a log, or one stored run.
#[derive(Debug)]
pub enum Audited {
    Conversation(Vec<AuditedCall>),
    /// None of its calls was judged, so the audit cannot pass.
    Unread(Unread),
}

/// A recorded call, and what the gate says of it.
#[derive(Debug)]
#[non_exhaustive]
pub struct AuditedCall {
    /// The id of the conversation or the run.
    pub conversation: String,
    /// The position of its message in the conversation or of its event in the run, from 0.
    pub message: usize,
    /// Its position among the calls of that message.
    pub call: usize,
    pub action: String,
    /// `None` if it is no call, but a stored run's decision at another stage. Those are given only if a rule spoke.
    pub arguments: Option<Arguments>,
    pub verdict: Verdict,
    /// The verdict of the [other policies](AuditOptions::against).
    pub against: Option<Verdict>,
    /// Why the recorded result gave no facts, although it was no failure.
    pub unusable_result: Option<String>,
}

impl AuditedCall {
    /// Whether the other policies rule otherwise, or by other rules.
    pub fn differs(&self) -> bool {
        let own = &self.verdict;
        self.against.as_ref().is_some_and(|other| other.ruling() != own.ruling() || other.rules() != own.rules())
    }
}

impl Project {
    /// Compiles the agent and the policies for an audit.
    pub fn auditor(&self, options: AuditOptions) -> Result<Auditor, Error> {
        let name = options.agent.as_deref();
        let agent = self.agent_under(name, &options.policies)?;
        let against = match options.against.as_slice() {
            [] => None,
            paths => Some(self.agent_under(name, paths)?),
        };
        Ok(Auditor { agent, against, start: options.request.into_start(), now: options.now.unwrap_or_else(now) })
    }
}

impl Auditor {
    /// The name of its agent.
    pub fn agent(&self) -> &str {
        &self.agent.parts().0.agent().name
    }

    /// Audits a log in any of the shapes that [`log`] reads.
    pub fn log<'a>(&'a self, log: impl Read + 'a) -> Audit<'a> {
        let entries = Conversations::new(log).map(|entry| match entry {
            Ok(conversation) => self.conversation(conversation),
            Err(unread) => Ok(Audited::Unread(unread)),
        });
        self.audit(Box::new(entries))
    }

    /// Audits the agent's runs in a store, each with its own inputs, principal and times.
    pub fn runs<'a>(&'a self, store: &'a Store) -> Result<Audit<'a>, Error> {
        let mut heads = store.each(Filter { agent: Some(self.agent().into()), ..Filter::default() }).peekable();
        if heads.peek().is_none() {
            return Err(Error::NoRuns { store: store.name().into(), agent: self.agent().into() });
        }
        Ok(self.audit(Box::new(heads.map(|head| self.run(&store.load(&head?.id)?)))))
    }

    fn audit<'a>(&self, entries: Box<dyn Iterator<Item = Result<Audited, Error>> + 'a>) -> Audit<'a> {
        Audit { entries, summary: AuditSummary::new(self.against.is_some()) }
    }

    fn conversation(&self, conversation: Conversation) -> Result<Audited, Error> {
        let start = Start { run: conversation.id.clone(), ..self.start.clone() };
        let mut own = self.begin(&self.agent, &start)?;
        let mut other = match &self.against {
            Some(agent) => Some(self.begin(agent, &start)?),
            None => None,
        };
        let mut calls = Vec::new();
        for logged in conversation.calls {
            for text in &logged.user_said {
                own.hear(text);
                if let Some(other) = &mut other {
                    other.hear(text);
                }
            }
            let recorded = logged.call.recorded();
            let Judged { verdict, unusable_result, .. } = own.call(&recorded);
            let against = other.as_mut().map(|other| other.call(&recorded).verdict);
            calls.push(AuditedCall {
                conversation: conversation.id.clone(),
                message: logged.message,
                call: logged.position,
                action: logged.call.action,
                arguments: Some(logged.call.arguments),
                verdict,
                against,
                unusable_result,
            });
        }
        Ok(Audited::Conversation(calls))
    }

    fn begin<'a>(&self, agent: &'a Agent, start: &Start) -> Result<belay_engine::Audit<'a>, Error> {
        Ok(belay_engine::Audit::new(agent.parts().0.clone(), policies_of(agent)?, start, self.now)?)
    }

    fn run(&self, run: &Stored) -> Result<Audited, Error> {
        let under = |agent| -> Result<_, Error> {
            let decisions = rejudge(run.catalog.clone(), &run.records, policies_of(agent)?);
            Ok(decisions.map_err(|problem| RunError::Store(format!("the log of {} is damaged: {problem}", run.id)))?)
        };
        let mut others = match &self.against {
            Some(agent) => under(agent)?.into_iter(),
            None => Vec::new().into_iter(),
        };
        let mut calls = Vec::new();
        for decision in under(&self.agent)? {
            let against = others.next().map(|other| other.verdict);
            let is_silent = [&decision.verdict].into_iter().chain(&against).all(|each| *each == Verdict::default());
            if decision.args.is_none() && is_silent {
                continue;
            }
            calls.push(AuditedCall {
                conversation: run.id.clone(),
                message: decision.event,
                call: 0,
                action: decision.about,
                arguments: decision.args.map(|args| Arguments::Text(args.to_string())),
                verdict: decision.verdict,
                against,
                unusable_result: None,
            });
        }
        Ok(Audited::Conversation(calls))
    }
}

impl Iterator for Audit<'_> {
    type Item = Result<Audited, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let entry = self.entries.next()?;
        match &entry {
            Ok(Audited::Conversation(calls)) => self.summary.add(calls),
            Ok(Audited::Unread(_)) | Err(_) => self.summary.unread += 1,
        }
        Some(entry)
    }
}

impl Audit<'_> {
    /// Audits whatever is left, and sums all of it up.
    pub fn finish(mut self) -> Result<AuditSummary, Error> {
        for entry in &mut self {
            entry?;
        }
        Ok(self.summary)
    }
}
