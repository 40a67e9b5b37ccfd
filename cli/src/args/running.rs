//! The flags of the commands that run an agent or judge its calls.

use std::path::PathBuf;

use belay_ir::time::{Duration, Time};
use belay_runtime::{Answer, Request, Typed};
use clap::{Args, Subcommand, ValueEnum};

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
        let request = self.input.iter().fold(Request::new(), |request, (name, value)| request.input(name, &**value));
        let request = self.fact.iter().fold(request, |request, (name, value)| request.fact(name, &**value));
        self.principal.iter().cloned().fold(request, Request::principal)
    }
}

#[derive(Args)]
pub(crate) struct Start {
    #[command(flatten)]
    pub(crate) subject: Subject,
    /// The user's first message
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) message: Option<String>,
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
    /// Say something: an answer, a constraint, a correction or a new task
    #[arg(long, value_name = "TEXT", group = "reply", allow_hyphen_values = true)]
    message: Option<String>,
    /// Say whether a write of unknown outcome happened
    #[arg(long, group = "reply")]
    outcome: Option<Happened>,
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
    /// The reply comes first, since a change withdraws the open question.
    pub(crate) fn answers(&self) -> Result<Vec<Answer>, crate::Failure> {
        let value = self.answer.as_deref().map(Typed::from);
        let reply = match (self.outcome, value) {
            (Some(Happened::Done), result) => Some(Answer::Done(result)),
            (Some(Happened::NotDone), None) => Some(Answer::NotDone),
            (Some(Happened::NotDone), Some(_)) => {
                return Err(crate::Failure("a write that did not happen has no result; leave out --answer".into()));
            }
            (None, Some(value)) => Some(Answer::Value(value)),
            _ if self.approve => Some(Answer::Approve),
            _ if self.reject => Some(Answer::Reject),
            _ => self.message.clone().map(Answer::Message),
        };
        let corrections = self.correct.iter().map(|(name, value)| Answer::Correct(name.clone(), value.as_str().into()));
        Ok((reply.into_iter().chain(corrections))
            .chain(self.dispute.iter().cloned().map(Answer::Dispute))
            .chain(self.drop_constraint.iter().cloned().map(Answer::Unconstrain))
            .chain(self.constrain.iter().cloned().map(Answer::Constrain))
            .collect())
    }
}

#[derive(Args)]
pub(crate) struct Audit {
    #[command(flatten)]
    pub(crate) subject: Subject,
    /// OpenAI or Anthropic messages, as JSON Lines or one JSON array; `-` is stdin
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
    Prune {
        /// Only those whose last event is at least this old, as in 30d
        #[arg(long, value_name = "AGE", value_parser = duration)]
        older_than: Duration,
        /// Interrupted runs too
        #[arg(long)]
        interrupted: bool,
        /// Only count them
        #[arg(long)]
        dry_run: bool,
    },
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

pub(super) fn json(written: &str) -> Result<serde_json::Value, String> {
    serde_json::from_str(written).map_err(|error| format!("it is not JSON: {error}"))
}

fn time(written: &str) -> Result<Time, &'static str> {
    Time::parse(written).ok_or("write it in RFC 3339 with its offset, as in 2024-05-15T15:00:00-05:00")
}
