//! The `belay` command. It reads flags and files, drives the other crates and prints; it decides nothing.

mod archive;
mod args;
mod audit;
mod check;
mod eval;
mod explain;
mod export;
mod fmt;
mod graph;
mod import;
mod init;
mod inspect;
mod load;
mod lsp;
mod memory;
mod prompt;
mod run;
mod save;
mod serve;
mod signals;
mod story;
mod terminal;
mod test;

use std::process::ExitCode;

use args::{Cli, Command, Memory, Upkeep};
use clap::{CommandFactory, Parser};

/// With the system's allocator, a quarter of a decision goes on allocating.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The parsers and evaluators recurse to their nesting limits, which a debug build cannot do in the usual 8 MiB.
const STACK: usize = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    Success = 0,
    /// Findings, or a run that ended short of its goal.
    Short = 1,
    CouldNotStart = 2,
    Waiting = 3,
    Stopped = 130,
}

/// Why a command could not do its job: the place, the cause and the fix.
#[derive(Debug)]
struct Failure(String);

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

type Outcome<T = Exit> = Result<T, Failure>;

fn main() -> ExitCode {
    let cli = Cli::parse();
    let worker = std::thread::Builder::new().stack_size(STACK).spawn(|| dispatch(cli));
    let outcome = match worker.map(std::thread::JoinHandle::join) {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_)) => Err(Failure("this is a bug in Belay; please report it. Any run can be resumed".into())),
        Err(error) => Err(Failure(format!("cannot start a thread: {error}"))),
    };
    let exit = outcome.unwrap_or_else(|Failure(problem)| {
        terminal::error(&problem);
        Exit::CouldNotStart
    });
    belay_runtime::internal::flush_traces();
    ExitCode::from(exit as u8)
}

fn dispatch(Cli { command, shared }: Cli) -> Outcome {
    if let Some(owner) = shared.format.owner().filter(|owner| Some(*owner) != command.with_own_formats()) {
        return Err(Failure(format!("only `belay {owner}` has that format; use --format human or --format json")));
    }
    if let Err(problem) = belay_runtime::internal::start_traces() {
        terminal::warn(&format!("no traces are sent: {problem}"));
    }
    match command {
        Command::Test(test) => test::test(&test, &shared),
        Command::Init { folder } => init::init(&folder, &shared),
        Command::Import(import) => import::import(&import, &shared),
        Command::Graph(graph) => graph::graph(&graph, &shared),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "belay", &mut script);
            terminal::out(&String::from_utf8_lossy(&script)).map(|()| Exit::Success)
        }
        Command::Lsp { .. } => lsp::serve(&shared),
        Command::Fmt(fmt) => fmt::fmt(&fmt, &shared),
        Command::Check(check) => check::check(&check, &shared),
        Command::Explain { code } => explain::explain(code.as_deref(), &shared),
        Command::Schema(schema) => export::schema(&schema),
        Command::Build(build) => export::build(&build, &shared),
        Command::Run(start) => run::start(&start, &shared),
        Command::Resume(resume) => run::resume(&resume, &shared),
        Command::Runs { limit, upkeep: None } => inspect::runs(limit, &shared),
        Command::Runs { upkeep: Some(Upkeep::Export { runs }), .. } => archive::export(&runs, &shared),
        Command::Runs { upkeep: Some(Upkeep::Prune { older_than, interrupted, dry_run }), .. } => {
            archive::prune(older_than, interrupted, dry_run, &shared)
        }
        Command::Show { run, html: None } => inspect::show(&run, &shared),
        Command::Show { run, html: Some(file) } => inspect::show_page(&run, &file, &shared),
        Command::Ui(ui) => serve::ui(&ui, &shared),
        Command::Replay { run } => inspect::replay(&run, &shared),
        Command::Memory(Memory::List(which)) => memory::list(&which, &shared),
        Command::Memory(Memory::Forget { which, .. }) => memory::forget(&which, &shared),
        Command::Eval(eval) => eval::eval(&eval, &shared),
        Command::Stats(stats) => eval::stats(&stats, &shared),
        Command::Serve(serve) => serve::serve(&serve, &shared),
        Command::Worker(worker) => serve::worker(&worker, &shared),
        Command::Mcp(mcp) => serve::mcp(&mcp, &shared),
        Command::Audit(audit) => audit::audit(&audit, &shared),
    }
}
