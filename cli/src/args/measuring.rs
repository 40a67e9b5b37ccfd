//! The flags of `eval` and `stats`.

use std::path::PathBuf;

use belay_ir::time::Duration;
use clap::{Args, value_parser};

use super::Subject;

#[derive(Args)]
pub(crate) struct Eval {
    #[command(flatten)]
    pub(crate) subject: Subject,
    /// JSON Lines, or CSV with a header
    pub(crate) cases: PathBuf,
    /// How many times each case is run
    #[arg(short, long = "trials", value_name = "K", default_value_t = 1, value_parser = value_parser!(u16).range(1..))]
    pub(crate) k: u16,
    /// How many run at once
    #[arg(short, long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u16).range(1..))]
    pub(crate) jobs: u16,
    /// Let the built-in solver decide, whatever models are configured
    #[arg(long)]
    pub(crate) no_model: bool,
    /// Have this model profile score each run's facts and evidence
    #[arg(long, value_name = "PROFILE")]
    pub(crate) judge: Option<String>,
    /// Write the result to this file too, as a baseline
    #[arg(long, value_name = "FILE")]
    pub(crate) save: Option<PathBuf>,
    /// Fail only if the result is worse than this saved one
    #[arg(long, value_name = "FILE")]
    pub(crate) baseline: Option<PathBuf>,
    /// How far a rate may worsen, and by what share a cost may grow
    #[arg(long, value_name = "SHARE", default_value_t = 0.05, value_parser = share, requires = "baseline")]
    pub(crate) tolerance: f64,
    /// Keep the runs in the store, for `belay show`. They then share memory and experience
    #[arg(long)]
    pub(crate) keep: bool,
}

#[derive(Args)]
pub(crate) struct Stats {
    /// Only this agent's runs
    #[arg(long, value_name = "NAME")]
    pub(crate) agent: Option<String>,
    /// Only runs that began within this time, as in 7d
    #[arg(long, value_name = "AGE", value_parser = super::running::duration)]
    pub(crate) since: Option<Duration>,
}

fn share(written: &str) -> Result<f64, &'static str> {
    let (number, whole) = written.strip_suffix('%').map_or((written, 1.0), |number| (number, 100.0));
    number
        .parse()
        .ok()
        .map(|number: f64| number / whole)
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("write it like 0.05 or 5%")
}
