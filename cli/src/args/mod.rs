//! The command line. Its names are fixed once released.

mod authoring;
mod measuring;
mod running;
mod serving;

use std::path::PathBuf;

pub(crate) use authoring::*;
use clap::{Args, Parser, Subcommand, ValueEnum};
pub(crate) use measuring::*;
pub(crate) use running::*;
pub(crate) use serving::*;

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

#[derive(Args, Clone)]
#[command(next_help_heading = "Common options")]
pub(crate) struct Shared {
    /// How results are written
    #[arg(long, global = true, default_value = "human")]
    pub(crate) format: Format,
    /// The configuration [default: the nearest belay.toml above the agent]
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// Where runs are kept: a SQLite file, or a postgres:// URL
    #[arg(
        long,
        global = true,
        value_name = "URL",
        env = "BELAY_STORE",
        hide_env_values = true,
        default_value = ".belay/runs.db"
    )]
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
    /// SARIF 2.1.0, for `check` and `prove`
    Sarif,
    /// JUnit XML, for `test` and `prove`
    Junit,
    /// For `graph`, which writes it by default
    Mermaid,
    /// Graphviz, for `graph`
    Dot,
    /// A picture, for `graph`
    Svg,
}

impl Format {
    /// The commands that have it. There are none if all do.
    pub(crate) fn owners(self) -> &'static [&'static str] {
        match self {
            Self::Human | Self::Json => &[],
            Self::Github => &["check"],
            Self::Sarif => &["check", "prove"],
            Self::Junit => &["test", "prove"],
            Self::Mermaid | Self::Dot | Self::Svg => &["graph"],
        }
    }
}

impl Command {
    pub(crate) fn with_own_formats(&self) -> Option<&'static str> {
        match self {
            Self::Check(_) => Some("check"),
            Self::Test(_) => Some("test"),
            Self::Prove(_) => Some("prove"),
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
    /// Log in to a server that uses OAuth, in a browser
    Login(crate::login::Login),
    /// Compile agents with their policies, and report every problem
    Check(Check),
    /// Run the tests in .agent files, and the `test_` rules of their policies
    Test(Test),
    /// Prove that no model can break the `always` lines of tests, or compare two sets of policies
    Prove(crate::prove::Prove),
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
    /// Try each model and server of belay.toml, and say what to mend
    Doctor(crate::doctor::Doctor),
    /// Run an agent to its goal
    Run(Start),
    /// Go on after a wait, a handoff or a crash, or correct a finished run
    Resume(Resume),
    /// List runs, the newest first
    Runs {
        /// The most runs to list
        #[arg(long, default_value_t = 100)]
        limit: usize,
        #[command(subcommand)]
        upkeep: Option<Upkeep>,
    },
    /// Explain a run: its rounds, why not each other action, its corrections and its evidence
    Show {
        /// A run's id, the start of one, or `last`
        run: String,
        /// Write one self-contained web page, to this file or else to stdout
        #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
        html: Option<PathBuf>,
    },
    /// Derive a run's state again from its log, with no model or tool
    Replay {
        /// A run's id, the start of one, or `last`
        run: String,
    },
    /// List or forget what agents remember from one run to the next
    #[command(subcommand)]
    Memory(Memory),
    /// Run a set of cases, measure how it went, and compare that with a baseline
    Eval(Eval),
    /// Measure the stored runs
    Stats(Stats),
    /// Gate conversations that any framework recorded
    Audit(Audit),
    /// Serve agents over HTTP, reloading them and their policies when they change
    Serve(Serve),
    /// Open the console on a local store
    Ui(Ui),
    /// Serve an agent's actions as an MCP server, with every call gated
    Mcp(Mcp),
    /// Drive the runs that `belay serve --temporal` starts
    Worker(Worker),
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
