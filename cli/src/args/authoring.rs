//! The flags of the commands that work on sources.

use std::path::PathBuf;

use belay::Stage;
use clap::{Args, ValueEnum};

#[derive(Args)]
pub(crate) struct Import {
    /// A JSON, YAML or Python file, a server in belay.toml, or the URL of an MCP server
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

/// As `call`, or as its package `belay.call`.
fn stage(written: &str) -> Result<Stage, UnknownStage> {
    let name = written.trim_start_matches("belay.");
    Stage::ALL.into_iter().find(|stage| stage.name() == name).ok_or_else(|| UnknownStage(name.into()))
}

#[derive(Debug, thiserror::Error)]
#[error("{}", belay_ir::text::suggest(.0, Stage::ALL.map(Stage::name)).unwrap_or_default())]
struct UnknownStage(String);
