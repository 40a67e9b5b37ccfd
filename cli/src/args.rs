//! The command line. Its names are fixed once released.

use std::path::PathBuf;

use belay_compiler::internal::Stage;
use belay_ir::time::Time;
use belay_runtime::{Answer, Request, Typed};
use clap::{Args, Parser, Subcommand, ValueEnum};

/// Compile LLM agents and run them behind a Rego gate: the model proposes, code decides.
#[derive(Parser)]
#[command(name = "belay", version, after_help = EXITS)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) shared: Shared,
}

const EXITS: &str = "Exit status: 0 success, 1 findings or a run short of its goal, 2 could not start, \
                     3 the run is waiting for a person.";

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub(crate) struct Shared {
    /// How results are written
    #[arg(long, global = true, default_value = "human")]
    pub(crate) format: Format,
    /// The configuration [default: the nearest belay.toml above the agent]
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// The SQLite file that holds runs
    #[arg(long, global = true, value_name = "URL", default_value = ".belay/runs.db")]
    pub(crate) store: PathBuf,
    /// Write no progress to stderr
    #[arg(long, short, global = true)]
    pub(crate) quiet: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Format {
    Human,
    Json,
    /// Workflow annotations, for `check`
    Github,
    /// SARIF 2.1.0, for `check`
    Sarif,
    /// JUnit XML, for `test`
    Junit,
    /// For `graph`, which writes it by default
    Mermaid,
    /// Graphviz, for `graph`
    Dot,
    /// A picture, for `graph`
    Svg,
}

impl Format {
    /// The only command that has it, unless all do.
    pub(crate) fn owner(self) -> Option<&'static str> {
        match self {
            Self::Human | Self::Json => None,
            Self::Github | Self::Sarif => Some("check"),
            Self::Junit => Some("test"),
            Self::Mermaid | Self::Dot | Self::Svg => Some("graph"),
        }
    }
}

impl Command {
    pub(crate) fn with_own_formats(&self) -> Option<&'static str> {
        match self {
            Self::Check(_) => Some("check"),
            Self::Test(_) => Some("test"),
            Self::Graph(_) => Some("graph"),
            _ => None,
        }
    }
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Start a project with a small agent, its policy and its tests
    Init {
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    /// Write action declarations for the tools of an MCP server, a tools file or an OpenAPI document
    Import(Import),
    /// Compile agents with their policies, and report every problem
    Check(Check),
    /// Run the tests in .agent files, and the `test_` rules of their policies
    Test(Test),
    /// Put .agent files in the one style
    Fmt(Fmt),
    /// Say what a diagnostic code or a ready-made policy means, or list them
    Explain {
        /// A code such as `ungated-write`, or a policy such as `std:approvals`
        code: Option<String>,
    },
    /// Write the JSON Schema of the gate's input, for `opa check --schema` and editors
    Schema(Schema),
    /// Write an agent's IR, with its policies, as one JSON file
    Build(Build),
    /// Run an agent to its goal
    Run(Start),
    /// Go on after a wait, a handoff or a crash, or correct a finished run
    Resume(Resume),
    /// List runs, the newest first
    Runs {
        /// The most runs to list
        #[arg(long, default_value_t = 100)]
        limit: usize,
    },
    /// Explain a run: its rounds, why not each other action, its corrections and its evidence
    Show {
        /// A run's id, the start of one, or `last`
        run: String,
    },
    /// Derive a run's state again from its log, with no model or tool
    Replay {
        /// A run's id, the start of one, or `last`
        run: String,
    },
    /// Gate conversations that any framework recorded
    Audit(Audit),
    /// Draw an agent's plans, and its facts with the actions between them
    Graph(Graph),
    /// Serve an editor over stdio, with the Language Server Protocol
    Lsp {
        /// Some editors pass this; stdio is the only way
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Write the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub(crate) struct Import {
    /// A JSON or YAML file, a server in belay.toml, or the URL of an MCP server
    pub(crate) source: String,
    /// The command that starts an MCP server, for which SOURCE is then the name
    #[arg(last = true)]
    pub(crate) command: Vec<String>,
    /// The server's name in `via`, and the actions' tag [default: that of SOURCE]
    #[arg(long, value_name = "NAME")]
    pub(crate) server: Option<String>,
    /// How listed tools are called [default: mcp for MCP's, host for OpenAI's]
    #[arg(long)]
    pub(crate) via: Option<Carrier>,
    /// Only these tools
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub(crate) only: Vec<String>,
    /// Where to write them [default: stdout]
    #[arg(short, long, value_name = "OUT")]
    pub(crate) output: Option<PathBuf>,
    /// Replace OUT if it exists
    #[arg(long)]
    pub(crate) force: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Carrier {
    Mcp,
    /// A POST to the tool's name
    Http,
    Host,
}

#[derive(Args)]
pub(crate) struct Graph {
    /// An .agent file, a folder with one, or what `belay build` wrote
    #[arg(default_value = ".")]
    pub(crate) file: PathBuf,
    /// Which agent, if the file has several
    #[arg(long, value_name = "NAME")]
    pub(crate) agent: Option<String>,
    /// Only one of the two
    #[arg(long)]
    pub(crate) view: Option<View>,
    /// Where to write it; a name that ends in .svg or .dot sets the format [default: stdout]
    #[arg(short, long, value_name = "OUT")]
    pub(crate) output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum View {
    Plan,
    Facts,
}

#[derive(Args)]
pub(crate) struct Check {
    /// Files, or folders to search for .agent files
    #[arg(default_value = ".", value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// Exit 1 on warnings too
    #[arg(long)]
    pub(crate) deny_warnings: bool,
    /// Make the fixes that cannot change what was meant
    #[arg(long)]
    pub(crate) fix: bool,
    /// Make those too that are a guess, such as the nearest name
    #[arg(long)]
    pub(crate) unsafe_fixes: bool,
}

#[derive(Args)]
pub(crate) struct Test {
    /// Files, or folders to search for .agent files
    #[arg(default_value = ".", value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// Only the tests with these words in their name; may repeat
    #[arg(long, short = 'k', value_name = "WORDS")]
    pub(crate) filter: Vec<String>,
    /// List the actions, constraints, triggers and Rego rules that no test reached
    #[arg(long)]
    pub(crate) coverage: bool,
    /// Write JUnit XML to this file too
    #[arg(long, value_name = "FILE")]
    pub(crate) junit: Option<PathBuf>,
    /// How many runs each `against any model` tries [default: what the test says, or 10000]
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    pub(crate) runs: Option<u64>,
    /// Another seed tries other runs
    #[arg(long, default_value_t = 0)]
    pub(crate) seed: u64,
}

#[derive(Args)]
pub(crate) struct Fmt {
    /// Files, or folders to search for .agent files; `-` is stdin to stdout
    #[arg(default_value = ".", value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// Change nothing, and exit 1 if a file would change
    #[arg(long)]
    pub(crate) check: bool,
}

#[derive(Args)]
pub(crate) struct Schema {
    /// The agents that share the policies: files, or folders to search
    #[arg(default_value = ".", value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// Only this stage [default: what any stage has]
    #[arg(long, value_parser = stage)]
    pub(crate) stage: Option<Stage>,
    /// Write STAGE.json for each stage, and input.json for all together [default: stdout]
    #[arg(short, long, value_name = "DIR")]
    pub(crate) output: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Build {
    /// An .agent file
    pub(crate) file: PathBuf,
    /// Where to write it [default: stdout]
    #[arg(short, long, value_name = "OUT")]
    pub(crate) output: Option<PathBuf>,
}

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
    pub(crate) log: PathBuf,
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
}

fn pair(written: &str) -> Result<(String, String), &'static str> {
    match written.split_once('=') {
        Some((name, value)) if !name.trim().is_empty() => Ok((name.trim().into(), value.into())),
        _ if written.contains('＝') => Err("`＝` is full-width; write it with `=`"),
        _ => Err("write it as NAME=VALUE"),
    }
}

fn stage(written: &str) -> Result<Stage, String> {
    let name = written.trim_start_matches("belay.");
    let found = Stage::ALL.into_iter().find(|stage| stage.name() == name);
    found.ok_or_else(|| belay_ir::text::suggest(name, Stage::ALL.map(Stage::name)).unwrap_or_default())
}

fn json(written: &str) -> Result<serde_json::Value, String> {
    serde_json::from_str(written).map_err(|error| format!("it is not JSON: {error}"))
}

fn time(written: &str) -> Result<Time, &'static str> {
    Time::parse(written).ok_or("write it in RFC 3339 with its offset, as in 2024-05-15T15:00:00-05:00")
}
