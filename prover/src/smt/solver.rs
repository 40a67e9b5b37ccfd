//! Z3, as a child process that speaks SMT-LIB. It is stopped if it overruns, and started again when it is next needed.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use belay_ir::text;

use super::print::{Script, name};
use super::{Model, Precision, Term, arena};

/// The first in which a string's escapes are SMT-LIB's.
const OLDEST: [u32; 3] = [4, 8, 12];
const END: &str = "end-of-reply";
/// Z3 is told to give up this long before it is stopped.
const GRACE: Duration = Duration::from_millis(200);
const MOST_REPLY_BYTES: usize = 16 << 20;
const SETTINGS: &str = "(set-option :produce-unsat-cores true)\n(set-option :smt.core.minimize true)\n";
const HOW_TO_GET_IT: &str = "install it with `pip install z3-solver` or `apt install z3`";

/// Why there is no solver to ask.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SolverError {
    #[error("proofs need the Z3 solver, and there is no `z3` on the PATH or beside `belay`; {HOW_TO_GET_IT}")]
    NotFound,
    #[error("{} does not work as Z3 does: {cause}; {HOW_TO_GET_IT}", program.display())]
    Unusable { program: PathBuf, cause: String },
    #[error("{} is Z3 {version}, and proofs need 4.8.12 or later; {HOW_TO_GET_IT}", program.display())]
    TooOld { program: PathBuf, version: String },
}

pub struct Solver {
    program: PathBuf,
    process: Option<Process>,
    /// Why the last question that got no answer did not.
    trouble: Option<String>,
}

struct Process {
    child: Child,
    requests: Sender<String>,
    replies: Receiver<String>,
}

/// Whether all of `facts` and `named` can hold together.
#[derive(Clone)]
pub(crate) struct Query {
    pub(crate) facts: Vec<Term>,
    /// If they cannot, the answer says which of these are to blame.
    pub(crate) named: Vec<Term>,
    /// If they can, the answer has the values of these.
    pub(crate) wanted: Vec<Term>,
    pub(crate) precision: Precision,
    pub(crate) effort: Effort,
}

/// How hard the solver tries. It is never given more than the time that is left.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effort {
    /// For a question whose answer is expected to be "possible", and then does not matter.
    Glance,
    /// For one of many, any of which can be done without.
    Brief,
    /// For one that decides the result. Some time is kept for what comes after it.
    Full,
}

impl Effort {
    /// Z3's own count of work, which unlike time is the same on a busy machine, and a time in case it fails to count.
    fn limits(self, left: Duration) -> (u32, Duration) {
        match self {
            Self::Glance => (60_000, Duration::from_secs(1)),
            Self::Brief => (5_000_000, Duration::from_secs(3)),
            Self::Full => (0, left / 3),
        }
    }
}

pub(crate) enum Answer {
    /// With positions in `named`.
    Impossible(Vec<usize>),
    Possible(Model),
    Unknown,
}

impl Query {
    pub(crate) fn of(facts: impl IntoIterator<Item = Term>) -> Self {
        let (facts, precision) = (facts.into_iter().collect(), Precision::Exact);
        Self { facts, named: Vec::new(), wanted: Vec::new(), precision, effort: Effort::Full }
    }
}

impl Solver {
    /// The first `z3` on the PATH, or else beside this program, where a Python package puts it.
    pub fn find(deadline: Instant) -> Result<Self, SolverError> {
        let on_the_path = std::env::var_os("PATH").map(|path| Vec::from_iter(std::env::split_paths(&path)));
        let own = std::env::args_os().next().map(PathBuf::from).into_iter().chain(std::env::current_exe());
        let beside = own.filter_map(|program| program.parent().map(Path::to_owned));
        // An empty entry would mean the current folder, whose files may be a stranger's.
        let folders = on_the_path.into_iter().flatten().chain(beside).filter(|folder| !folder.as_os_str().is_empty());
        let mut programs = folders.map(|folder| folder.join(format!("z3{}", std::env::consts::EXE_SUFFIX)));
        Self::at(programs.find(|program| program.is_file()).ok_or(SolverError::NotFound)?, deadline)
    }

    pub fn at(program: PathBuf, deadline: Instant) -> Result<Self, SolverError> {
        let mut solver = Self { program: program.clone(), process: None, trouble: None };
        let unusable = |cause| SolverError::Unusable { program: program.clone(), cause };
        let reply = solver.exchange("(get-info :version)\n", deadline).map_err(unusable)?;
        let version = reply.split('"').nth(1).filter(|_| reply.starts_with("(:version"));
        let version = version.ok_or_else(|| unusable(format!("it said {:?}", text::clip(reply.trim(), 80))))?;
        let numbers = Vec::from_iter(version.split(['.', ' ', '-']).map_while(|part| part.parse::<u32>().ok()));
        if numbers.as_slice() < OLDEST.as_slice() {
            return Err(SolverError::TooOld { program, version: text::clip(version, 40) });
        }
        Ok(solver)
    }

    /// Why some question since the last call went unanswered.
    pub(crate) fn take_trouble(&mut self) -> Option<String> {
        self.trouble.take()
    }

    /// `Some` with the named facts that are to blame, if the query is impossible. It tries the quick way first.
    pub(crate) fn rule_out(&mut self, query: &Query) -> Option<Vec<usize>> {
        let (earlier, mut precision) = (self.trouble.clone(), Precision::Coarse);
        loop {
            let (answer, finer) = self.attempt(&Query { precision, ..query.clone() });
            if let Answer::Impossible(blamed) = answer {
                self.trouble = earlier;
                return Some(blamed);
            }
            precision = finer?;
        }
    }

    pub(crate) fn ask(&mut self, query: &Query) -> Answer {
        self.attempt(query).0
    }

    fn attempt(&mut self, query: &Query) -> (Answer, Option<Precision>) {
        let left = arena::deadline().saturating_duration_since(Instant::now());
        if left.is_zero() || arena::is_exhausted() {
            let why = if left.is_zero() { "time ran out" } else { "the agent is too large to encode" };
            self.trouble.get_or_insert(why.into());
            return (Answer::Unknown, None);
        }
        if query.facts.contains(&Term::FALSE) {
            return (Answer::Impossible(Vec::new()), None);
        }
        let roots = query.facts.iter().chain(&query.named).chain(&query.wanted);
        let script = Script::defining(roots.copied(), query.precision);
        let answer = self.solve(query, &script.text, left);
        let answer = answer.unwrap_or_else(|cause| {
            self.process = None;
            self.trouble = Some(format!("the solver failed: {cause}"));
            Answer::Unknown
        });
        (answer, script.finer)
    }

    fn solve(&mut self, query: &Query, definitions: &str, left: Duration) -> Result<Answer, String> {
        let (work, time) = query.effort.limits(left);
        let time = time.min(left.saturating_sub(GRACE).max(left / 2));
        let milliseconds = time.as_millis().clamp(1, u32::MAX.into());
        let mut request = format!("(pop 1)\n(push 1)\n{definitions}");
        for fact in &query.facts {
            request += &format!("(assert {})\n", name(*fact));
        }
        let mut labels = String::new();
        for (position, fact) in query.named.iter().enumerate() {
            request += &format!("(declare-const n{position} Bool)\n(assert (=> n{position} {}))\n", name(*fact));
            labels += &format!(" n{position}");
        }
        request += &format!("(set-option :timeout {milliseconds})\n(set-option :rlimit {work})\n(check-sat{labels})\n");
        // The limits would cut short the other commands too.
        request += "(set-option :timeout 0)\n(set-option :rlimit 0)\n";

        let deadline = arena::deadline();
        match self.exchange(&request, deadline.min(Instant::now() + time + 10 * GRACE))?.trim() {
            "unsat" if query.named.is_empty() => Ok(Answer::Impossible(Vec::new())),
            "unsat" => {
                let core = self.exchange("(get-unsat-core)\n", deadline)?;
                let positions = core.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
                Ok(Answer::Impossible(positions.filter(|position| *position < query.named.len()).collect()))
            }
            "sat" if query.wanted.is_empty() => Ok(Answer::Possible(Model::default())),
            "sat" => {
                let names = Vec::from_iter(query.wanted.iter().copied().map(name)).join(" ");
                let values = self.exchange(&format!("(get-value ({names}))\n"), deadline)?;
                Ok(Answer::Possible(Model::read(&query.wanted, &values)))
            }
            "unknown" => {
                if query.effort == Effort::Full || Instant::now() + 2 * GRACE > deadline {
                    self.trouble = Some("the solver gave up, or time ran out".into());
                }
                Ok(Answer::Unknown)
            }
            // After an error Z3 goes on, and would answer about what was left.
            other => Err(format!("it said {:?}", text::clip(other, 160))),
        }
    }

    fn exchange(&mut self, request: &str, deadline: Instant) -> Result<String, String> {
        let process = match self.process.take() {
            Some(process) => process,
            None => Process::start(&self.program).map_err(|error| format!("it cannot be started ({error})"))?,
        };
        // If it has gone, so has the sender of its replies.
        process.requests.send(format!("{request}(echo \"{END}\")\n")).ok();
        let mut reply = String::new();
        while reply.len() < MOST_REPLY_BYTES && Instant::now() < deadline {
            match process.replies.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(line) if line.trim().trim_matches('"') == END => {
                    self.process = Some(process);
                    return Ok(reply);
                }
                Ok(line) => reply += &line,
                Err(RecvTimeoutError::Timeout) => break,
                Err(RecvTimeoutError::Disconnected) => return Err("it stopped without an answer".into()),
            }
        }
        Err("it gave no answer in time".into())
    }
}

impl Process {
    /// Threads do the reading and the writing, so that a solver which does neither cannot block this one.
    fn start(program: &Path) -> std::io::Result<Self> {
        let mut command = Command::new(program);
        command.args(["-in", "-smt2", "-memory:2048"]);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let ((requests, to_write), (were_read, replies)) = (mpsc::channel::<String>(), mpsc::sync_channel(1024));
        let mut process = Self { child, requests, replies };
        let pipes = process.child.stdin.take().zip(process.child.stdout.take());
        let (mut stdin, stdout) = pipes.ok_or(std::io::ErrorKind::BrokenPipe)?;
        std::thread::Builder::new()
            .spawn(move || to_write.iter().try_for_each(|text| stdin.write_all(text.as_bytes())))?;
        std::thread::Builder::new().spawn(move || {
            let mut stdout = BufReader::new(stdout);
            loop {
                let mut line = String::new();
                let length = stdout.by_ref().take(1 << 16).read_line(&mut line).unwrap_or(0);
                if length == 0 || were_read.send(line).is_err() {
                    break;
                }
            }
        })?;
        process.requests.send(format!("{SETTINGS}(push 1)\n")).ok();
        Ok(process)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
