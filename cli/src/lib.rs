//! The `belay` command. It reads flags, asks the library, and prints; it decides nothing.

mod args;
mod audit;
mod authoring;
mod check;
mod doctor;
mod eval;
mod explain;
mod import;
mod load;
mod login;
mod lsp;
mod memory;
mod prompt;
mod prove;
mod run;
mod runs;
mod serve;
mod signals;
mod terminal;
mod test;

use std::ffi::OsString;

use args::{Cli, Command, Memory, Upkeep};
use clap::Parser;
pub use serve::compile::load_error;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    Success = 0,
    /// Findings, or a run that ended short of its goal.
    Short = 1,
    CouldNotStart = 2,
    Waiting = 3,
    Stopped = 130,
}

impl Exit {
    fn unless(has_findings: bool) -> Self {
        if has_findings { Self::Short } else { Self::Success }
    }
}

/// Why a command could not do its job, as it is printed: the place, the cause and the fix.
#[derive(Debug)]
struct Failure(String);

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

type Outcome<T = Exit> = Result<T, Failure>;

/// Carries out a command line, whose first word is the program's name, and gives the exit status.
pub fn main(args: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = Cli::parse_from(args);
    let worker = std::thread::Builder::new().stack_size(belay::STACK_SIZE).spawn(|| dispatch(cli));
    let outcome = match worker.map(std::thread::JoinHandle::join) {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_)) => Err(Failure("this is a bug in Belay; please report it. Any run can be resumed".into())),
        Err(error) => Err(belay::Error::Thread(error).into()),
    };
    let exit = outcome.unwrap_or_else(|Failure(problem)| {
        terminal::error(&problem);
        Exit::CouldNotStart
    });
    belay_runtime::internal::flush_traces();
    exit as u8
}

fn dispatch(Cli { command, shared }: Cli) -> Outcome {
    let owners = shared.format.owners();
    if !owners.is_empty() && command.with_own_formats().is_none_or(|own| !owners.contains(&own)) {
        let (named, verb) = (owners.join("` and `belay "), if owners.len() == 1 { "has" } else { "have" });
        return Err(Failure(format!("only `belay {named}` {verb} that format; use --format human or --format json")));
    }
    serve::log::to_stderr(&shared);
    if let Err(problem) = belay_runtime::internal::start_traces() {
        terminal::warn(&format!("no traces are sent: {problem}"));
    }
    match command {
        Command::Init { folder } => authoring::init(&folder, &shared),
        Command::Import(flags) => import::import(flags, &shared),
        Command::Login(flags) => login::login(&flags, &shared),
        Command::Check(flags) => check::check(&flags, &shared),
        Command::Test(flags) => test::test(&flags, &shared),
        Command::Prove(flags) => prove::prove(&flags, &shared),
        Command::Fmt(flags) => authoring::fmt(&flags, &shared),
        Command::Explain { code } => explain::explain(code.as_deref(), &shared),
        Command::Schema(flags) => authoring::schema(&flags, &shared),
        Command::Build(flags) => authoring::build(&flags, &shared),
        Command::Graph(flags) => authoring::graph(&flags, &shared),
        Command::Lsp { .. } => lsp::serve(&shared),
        Command::Completions { shell } => authoring::completions(shell),

        Command::Doctor(flags) => doctor::doctor(&flags, &shared),
        Command::Run(flags) => run::start(&flags, &shared),
        Command::Resume(flags) => run::resume(&flags, &shared),
        Command::Runs { limit, upkeep: None } => runs::list(limit, &shared),
        Command::Runs { upkeep: Some(Upkeep::Export { runs }), .. } => runs::export(&runs, &shared),
        Command::Runs { upkeep: Some(Upkeep::Prune(flags)), .. } => runs::prune(&flags, &shared),
        Command::Show { run, html: None } => runs::show(&run, &shared),
        Command::Show { run, html: Some(file) } => runs::show_page(&run, &file, &shared),
        Command::Replay { run } => runs::replay(&run, &shared),
        Command::Memory(Memory::List(which)) => memory::list(&which, &shared),
        Command::Memory(Memory::Forget { which, .. }) => memory::forget(&which, &shared),

        Command::Eval(flags) => eval::eval(&flags, &shared),
        Command::Stats(flags) => eval::stats(&flags, &shared),
        Command::Audit(flags) => audit::audit(&flags, &shared),

        Command::Serve(flags) => serve::serve(&flags, &shared),
        Command::Ui(flags) => serve::ui(&flags, &shared),
        Command::Mcp(flags) => serve::mcp(&flags, &shared),
        Command::Worker(flags) => serve::worker(&flags, &shared),
    }
}

/// Runs some work on this thread. `None` if a signal stopped it first.
fn until_stopped<T>(on_hangup_too: bool, work: impl Future<Output = T>) -> Outcome<Option<T>> {
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = executor.block_on(async {
        tokio::select! {
            biased;
            () = signals::stop(on_hangup_too) => None,
            outcome = work => Some(outcome),
        }
    });
    // A read from a pipe that nobody writes to would otherwise hold the process.
    executor.shutdown_background();
    Ok(outcome)
}
