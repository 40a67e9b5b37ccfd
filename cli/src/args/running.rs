//! The flags of the commands that run an agent or judge its calls.

use std::path::PathBuf;

use belay::{Answer, Duration, Request, Time, Typed};
use clap::{Args, Subcommand, ValueEnum};

use crate::{Failure, Outcome};

/// Which agent, and what it starts with.
#[derive(Args)]
pub(crate) struct Subject {
    /// An .agent file, a folder with one, or what `belay build` wrote
    pub(crate) file: PathBuf,
    /// Which agent, if the file has several
    #[arg(long, value_name = "NAME")]
    pub(crate) agent: Option<String>,
    /// The value of an input; may repeat
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    input: Vec<(String, String)>,
    /// The value of a fact that is `correctable` or comes `via user`; may repeat
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    fact: Vec<(String, String)>,
    /// Who it acts for, as in '{"id": "ana", "roles": ["manager"]}'
    #[arg(long, value_name = "JSON", value_parser = json)]
    principal: Option<serde_json::Value>,
}

impl Subject {
    pub(crate) fn request(&self) -> Request {
        let mut request = Request::new();
        for (name, value) in &self.input {
            request = request.input(name, value.as_str());
        }
        for (name, value) in &self.fact {
            request = request.fact(name, value.as_str());
        }
        if let Some(principal) = &self.principal {
            request = request.principal(principal.clone());
        }
        request
    }
}

#[derive(Args)]
pub(crate) struct Start {
    #[command(flatten)]
    pub(crate) subject: Subject,
    /// The user's first message
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) message: Option<String>,
    /// An image or a PDF for the model to see; may repeat
    #[arg(long, value_name = "FILE")]
    pub(crate) attach: Vec<PathBuf>,
    /// Let the built-in solver decide, whatever models are configured
    #[arg(long)]
    pub(crate) no_model: bool,
    /// Where `via file` and `via command` start [default: the folder of FILE]
    #[arg(long, value_name = "DIR")]
    pub(crate) root: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Resume {
    /// A run's id, the start of one, or `last`
    pub(crate) run: String,
    /// Answer the open question; with `--outcome done`, the write's result
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, conflicts_with_all = ["approve", "reject", "message"])]
    answer: Option<String>,
    /// Allow what is waiting for approval
    #[arg(long, group = "reply")]
    approve: bool,
    /// Refuse what is waiting for approval
    #[arg(long, group = "reply")]
    reject: bool,
    /// With --approve: change this argument first, and gate the call again; may repeat
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair, requires = "approve")]
    arg: Vec<(String, String)>,
    /// Why it is approved or rejected. The model is told why of a rejection
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    /// Who approves or rejects, where a rule asks for two people
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// Say something: an answer, a constraint, a correction or a new task
    #[arg(long, value_name = "TEXT", group = "reply", allow_hyphen_values = true)]
    message: Option<String>,
    /// An image or a PDF that goes with the message; may repeat
    #[arg(long, value_name = "FILE", requires = "message")]
    attach: Vec<PathBuf>,
    /// Say whether a write of unknown outcome happened
    #[arg(long, group = "reply")]
    outcome: Option<Happened>,
    /// What the reply is to, as the run printed it. It is refused if the run waits for anything else
    #[arg(long = "for", value_name = "WAIT")]
    wait: Option<String>,
    /// Change an input or a fact, and redo only what rests on it; may repeat
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    correct: Vec<(String, String)>,
    /// Have a fact read again; may repeat
    #[arg(long, value_name = "FACT")]
    dispute: Vec<String>,
    /// Add a hard constraint, as in 'choice != memcached'; may repeat
    #[arg(long, value_name = "CONSTRAINT")]
    constrain: Vec<String>,
    /// Lift a constraint that the user added; may repeat
    #[arg(long, value_name = "NAME")]
    drop_constraint: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Happened {
    Done,
    NotDone,
}

impl Resume {
    /// `run` is the whole id. The reply comes first, since a change withdraws the open question.
    pub(crate) fn answers(&self, run: &str) -> Outcome<Vec<Answer>> {
        let mut answers = Vec::new();
        if !self.attach.is_empty() {
            answers.push(Answer::Attach(self.attach.iter().map(belay::read_attachment).collect::<Result<_, _>>()?));
        }
        match (self.reply()?, &self.wait) {
            (Some(reply), Some(name)) => answers.push(Answer::To(wait_id(run, name), Box::new(reply))),
            (None, Some(_)) => {
                return Err(Failure(
                    "--for names what a reply is to; add --approve, --reject, --outcome or --answer".into(),
                ));
            }
            (reply, None) => answers.extend(reply),
        }
        for (name, value) in &self.correct {
            answers.push(Answer::Correct(name.clone(), value.as_str().into()));
        }
        answers.extend(self.dispute.iter().cloned().map(Answer::Dispute));
        answers.extend(self.drop_constraint.iter().cloned().map(Answer::Unconstrain));
        answers.extend(self.constrain.iter().cloned().map(Answer::Constrain));
        Ok(answers)
    }

    fn reply(&self) -> Outcome<Option<Answer>> {
        if !(self.approve || self.reject) && (self.reason.is_some() || self.by.is_some()) {
            return Err(Failure("--reason and --by go with --approve or --reject".into()));
        }
        Ok(match (self.outcome, self.answer.as_deref().map(Typed::from)) {
            (Some(Happened::Done), result) => Some(Answer::Done(result)),
            (Some(Happened::NotDone), None) => Some(Answer::NotDone),
            (Some(Happened::NotDone), Some(_)) => {
                return Err(Failure("a write that did not happen has no result; leave out --answer".into()));
            }
            (None, Some(value)) => Some(Answer::Value(value)),
            (None, None) if self.approve || self.reject => Some(Answer::Decide(belay::Decision {
                approve: self.approve,
                reason: self.reason.clone(),
                args: self.arg.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect(),
                by: self.by.clone(),
            })),
            (None, None) => self.message.clone().map(Answer::Message),
        })
    }
}

/// The id of a wait begins with that of its run, which may be left off.
fn wait_id(run: &str, name: &str) -> String {
    if name.starts_with("run_") { name.into() } else { format!("{run}.{name}") }
}

#[derive(Args)]
pub(crate) struct Audit {
    #[command(flatten)]
    pub(crate) subject: Subject,
    /// Messages or spans in any common shape, as JSON Lines or one JSON array; `-` is stdin
    #[arg(required_unless_present = "runs")]
    pub(crate) log: Option<PathBuf>,
    /// Audit the agent's runs in the store, each with its own inputs, principal and times
    #[arg(long, conflicts_with_all = ["log", "now", "input", "fact", "principal"])]
    pub(crate) runs: bool,
    /// The time that rules see, as in 2024-05-15T15:00:00-05:00 [default: the present]
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub(crate) now: Option<Time>,
    /// Use these policies in place of the agent's own; may repeat
    #[arg(long, value_name = "DIR")]
    pub(crate) policy: Vec<PathBuf>,
    /// List only the calls that these other policies judge differently; may repeat
    #[arg(long, value_name = "DIR")]
    pub(crate) against: Vec<PathBuf>,
    /// In JSON, add each rule's message
    #[arg(long)]
    pub(crate) explain: bool,
    /// Write one self-contained web page, to this file or else to stdout
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    pub(crate) html: Option<PathBuf>,
}

#[derive(Subcommand)]
pub(crate) enum Upkeep {
    /// Write runs whole, with their IR and events, as JSON Lines
    Export {
        /// [default: all]
        #[arg(value_name = "RUN")]
        runs: Vec<String>,
    },
    /// Remove finished and failed runs for good
    Prune(Prune),
}

#[derive(Args)]
pub(crate) struct Prune {
    /// Only those whose last event is at least this old, as in 30d
    #[arg(long, value_name = "AGE", value_parser = duration)]
    pub(crate) older_than: Duration,
    /// Interrupted runs too
    #[arg(long)]
    pub(crate) interrupted: bool,
    /// Only count them
    #[arg(long)]
    pub(crate) dry_run: bool,
}

#[derive(Subcommand)]
pub(crate) enum Memory {
    /// List memories, the latest first
    List(Memories),
    /// Remove memories for good. The logs of the runs that learnt them stay
    Forget {
        #[command(flatten)]
        which: Memories,
        /// Every memory in the store
        #[arg(long, required_unless_present_any = ["fact", "principal", "agent"], conflicts_with_all = ["fact", "principal", "agent"])]
        all: bool,
    },
}

#[derive(Args)]
pub(crate) struct Memories {
    /// Only this fact, as NAME or NAME[KEY]
    pub(crate) fact: Option<String>,
    /// Only those of the principal with this id
    #[arg(long, value_name = "ID")]
    pub(crate) principal: Option<String>,
    /// Only this agent's
    #[arg(long, value_name = "NAME")]
    pub(crate) agent: Option<String>,
}

pub(super) fn duration(written: &str) -> Result<Duration, &'static str> {
    Duration::parse(written).filter(|age| age.0 >= 0).ok_or("write it like 12h or 30d")
}

fn pair(written: &str) -> Result<(String, String), &'static str> {
    match written.split_once('=') {
        Some((name, value)) if !name.trim().is_empty() => Ok((name.trim().into(), value.into())),
        _ if written.contains('＝') => Err("`＝` is full-width; write it with `=`"),
        _ => Err("write it as NAME=VALUE"),
    }
}

#[derive(Debug, thiserror::Error)]
#[error("it is not JSON: {0}")]
pub(super) struct NotJson(serde_json::Error);

pub(super) fn json(written: &str) -> Result<serde_json::Value, NotJson> {
    serde_json::from_str(written).map_err(NotJson)
}

fn time(written: &str) -> Result<Time, &'static str> {
    Time::parse(written).ok_or("write it in RFC 3339 with its offset, as in 2024-05-15T15:00:00-05:00")
}
