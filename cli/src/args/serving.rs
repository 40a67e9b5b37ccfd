//! The flags of the servers.

use std::path::PathBuf;

use clap::Args;

use super::running::{Subject, json};

#[derive(Args)]
pub(crate) struct Serve {
    /// An .agent file, a folder to search for them, or what `belay build` wrote
    #[arg(default_value = ".")]
    pub(crate) path: PathBuf,
    /// Any but a loopback address needs [auth] in belay.toml
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8700")]
    pub(crate) listen: String,
    /// With no [auth], whom every request is from [default: anonymous]
    #[arg(long, value_name = "JSON", value_parser = json)]
    pub(crate) principal: Option<serde_json::Value>,
    /// Have workers drive new runs, through the Temporal server at this address
    #[arg(long, value_name = "ADDR")]
    pub(crate) temporal: Option<String>,
    /// The workers' task queue
    #[arg(long, value_name = "NAME", default_value = "belay", requires = "temporal")]
    pub(crate) task_queue: String,
    #[command(flatten)]
    pub(crate) serving: Serving,
}

#[derive(Args)]
pub(crate) struct Ui {
    /// Agents that can be started from it [default: none]
    pub(crate) path: Option<PathBuf>,
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8701")]
    pub(crate) listen: String,
}

#[derive(Args)]
pub(crate) struct Worker {
    /// The same agents as `belay serve` has
    #[arg(default_value = ".")]
    pub(crate) path: PathBuf,
    /// The Temporal server
    #[arg(long, value_name = "ADDR", env = "TEMPORAL_ADDRESS", default_value = "127.0.0.1:7233")]
    pub(crate) temporal: String,
    #[arg(long, value_name = "NAME", default_value = "belay")]
    pub(crate) task_queue: String,
    #[command(flatten)]
    pub(crate) serving: Serving,
}

#[derive(Args)]
pub(crate) struct Mcp {
    #[command(flatten)]
    pub(crate) subject: Subject,
    /// Serve over HTTP at /mcp [default: stdio]
    #[arg(long, value_name = "ADDR")]
    pub(crate) listen: Option<String>,
    /// Go on with the conversation of this name, for a client that starts the server anew for each call
    #[arg(long, value_name = "KEY", env = "BELAY_SESSION", conflicts_with = "listen")]
    pub(crate) session: Option<String>,
    /// List every tool, for a client that reads the list only once. Each call is still gated
    #[arg(long)]
    pub(crate) all_tools: bool,
    #[command(flatten)]
    pub(crate) serving: Serving,
}

#[derive(Args, Default)]
pub(crate) struct Serving {
    /// Policies in place of the agents' own: a folder, or an OPA bundle's file or URL
    #[arg(long, value_name = "SOURCE", alias = "bundle")]
    pub(crate) policy: Option<String>,
    /// Policies to evaluate and log, but not enforce; likewise
    #[arg(long, value_name = "SOURCE")]
    pub(crate) shadow: Option<String>,
    /// Add each decision to this file, in OPA's format; `-` is stdout
    #[arg(long, value_name = "FILE")]
    pub(crate) decision_log: Option<PathBuf>,
    /// Let the built-in solver decide, whatever models are configured
    #[arg(long)]
    pub(crate) no_model: bool,
}
