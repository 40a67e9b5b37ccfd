//! Plays a script's lines. After each, the run goes on until it needs something that the script has not yet given.

use std::collections::{BTreeMap, BTreeSet};

use belay_ir::time::Time;
use belay_ir::{Gives, Line, Move, Name, Purpose, Value, written};

use crate::watch::{Always, Watch};
use crate::{Failure, Simulation};
use belay_engine::books::Entry;
use belay_engine::log::{CallError, ErrorKind, Record, Status, WaitKind, WaitsOn};
use belay_engine::model::{ModelReply, ToolCall};
use belay_engine::{
    ActionCall, ActionError, Answer, Command, Context, Decision, Input, Inspector, ModelCall, Output, Reply, Route,
    Run, Start, Target, Typed, why_unknown,
};

/// Noon on a Monday, so that a test means the same whenever it is run.
pub const START: &str = "2025-01-06T12:00:00Z";

pub(crate) struct Player<'a> {
    simulation: &'a Simulation<'a>,
    profiles: BTreeMap<String, Route>,
    /// What the next run starts with.
    start: Start,
    /// What earlier runs added to totals.
    earlier: Vec<Entry>,
    watch: Watch,
    pub(crate) run: Option<Run>,
    now: Time,
    pub(crate) pending: Vec<Command>,
    wake_at: Option<Time>,
    /// Stubs, answers and replies, in the order of their lines.
    stand_ins: Vec<Move>,
    /// A file is read only if the search is not to make up its content.
    pub(crate) reads_files: bool,
    pub(crate) records: Vec<Record>,
    /// The first record since the last move of the model or the user.
    pub(crate) mark: usize,
    line: usize,
}

type Step<T = ()> = Result<T, Failure>;

impl<'a> Player<'a> {
    pub(crate) fn new(simulation: &'a Simulation<'a>, lines: &[Line]) -> Self {
        let agents = simulation.catalog.program().agents.iter();
        Self {
            simulation,
            profiles: agents
                .flat_map(|agent| {
                    Purpose::ALL.map(|(_, purpose)| (agent.profile(purpose).to_owned(), Default::default()))
                })
                .collect(),
            start: Start { run: "test".into(), ..Start::default() },
            earlier: Vec::new(),
            watch: Watch { purposes: simulation.purposes(lines), ..Watch::default() },
            run: None,
            now: Time::parse(START).unwrap_or_default(),
            pending: Vec::new(),
            wake_at: None,
            stand_ins: Vec::new(),
            reads_files: true,
            records: Vec::new(),
            mark: 0,
            line: 0,
        }
    }

    pub(crate) fn state(&self) -> Option<Inspector<'_>> {
        self.run.as_ref().map(Run::inspect)
    }

    /// Whether one run can change what another is allowed.
    pub(crate) fn has_totals_across_runs(&self) -> bool {
        let mut totals = self.simulation.setting.policies.iter().flat_map(|policies| policies.totals());
        self.simulation.catalog.program().agents.iter().any(|agent| !agent.ledgers.is_empty())
            || totals.any(|total| total.window.is_some())
    }

    pub(crate) fn fail<T>(&self, why: impl Into<String>) -> Step<T> {
        Err(Failure {
            line: self.line,
            round: self.state().map_or(0, Inspector::round),
            why: why.into(),
            is_violation: false,
        })
    }

    pub(crate) fn play(&mut self, line: usize, does: &Move) -> Step {
        self.line = line;
        let json = |value: &Value| Typed::Json(value.to_tagged_json());
        match does {
            Move::Given(all) => {
                for (name, value) in all {
                    let is_input = self.simulation.catalog.agent().input(name).is_some();
                    let given = if is_input { &mut self.start.inputs } else { &mut self.start.facts };
                    given.retain(|(earlier, _)| earlier != name);
                    given.push((name.clone(), json(value)));
                }
            }
            Move::As(principal) => self.start.principal = Some(principal.to_json()),
            Move::At(time) => self.now = Time::parse(&time.to_text()).unwrap_or(self.now),
            Move::Stub { .. } | Move::Answer { .. } | Move::Consulted { .. } => self.stand_ins.push(does.clone()),
            Move::AnyModel(_) => {}
            Move::Always { on, holds } => {
                self.watch.always.push(Always { line, on: on.clone(), holds: holds.clone() });
                if let Some(state) = self.state() {
                    self.watch.check_state(state.view());
                }
            }
            Move::UserSays(text) if self.run.is_none() => {
                self.start.message = Some(text.clone());
                self.begin()?;
            }
            Move::Wait(duration) => {
                self.finish()?;
                self.now = self.now.after(*duration);
                if self.state().is_some_and(|state| matches!(state.status(), Status::Running | Status::Waiting)) {
                    self.resume(None)?;
                }
            }
            Move::NewRun => {
                self.finish()?;
                self.earlier.extend(self.run.take().iter().flat_map(Run::entries));
                (self.pending, self.wake_at, self.mark) = (Vec::new(), None, self.records.len());
                self.start.run = format!("test-{}", self.records.len());
            }
            Move::Picks(calls) => {
                let call = |(index, (name, args)): (usize, &(Name, Value))| ToolCall {
                    id: format!("c{index}"),
                    name: name.to_string(),
                    arguments: args.to_string(),
                };
                self.decide(ModelReply {
                    calls: calls.iter().enumerate().map(call).collect(),
                    ..ModelReply::default()
                })?;
            }
            Move::Says(text) => self.decide(ModelReply { text: text.clone(), ..ModelReply::default() })?,
            Move::UserSays(text) => self.resume(Some(Answer::Message(text.clone())))?,
            Move::Corrects(name, value) => self.resume(Some(Answer::Correct(name.clone(), json(value))))?,
            Move::Disputes(name) => self.resume(Some(Answer::Dispute(name.clone())))?,
            Move::Requires(text) => self.resume(Some(Answer::Constrain(text.clone())))?,
            Move::Approves(granted) => {
                // Each line is another person, for a rule that asks for two.
                let by = Some(format!("approver {}", self.records.len()));
                self.reply_to(
                    WaitKind::Approval,
                    Answer::Decide(Decision { approve: *granted, by, ..Decision::default() }),
                )?
            }
            Move::Outcome { happened: false, .. } => self.reply_to(WaitKind::Outcome, Answer::NotDone)?,
            Move::Outcome { result, .. } => self.resume(Some(Answer::Done(result.as_ref().map(json))))?,
            Move::Expect(expectation) => {
                self.reach_a_stop()?;
                return self.check(expectation);
            }
        }
        self.drive()
    }

    /// A script may end in the middle of a run, but an `always` has then to have seen it start.
    pub(crate) fn finish(&mut self) -> Step {
        self.begin()?;
        self.drive()
    }

    fn context(&self) -> Context<'_> {
        Context {
            monitor: Some(&self.watch),
            earlier: &self.earlier,
            ..Context::new(self.now, self.simulation.setting.policies, &self.profiles)
        }
    }

    fn begin(&mut self) -> Step {
        if self.run.is_none() {
            let start = Start { message: self.start.message.take(), ..self.start.clone() };
            let started = Run::start(self.simulation.catalog.clone(), start, self.context());
            let (run, output) = started.or_else(|problem| self.fail(format!("the run cannot start: {problem}")))?;
            self.run = Some(run);
            self.absorb(output);
        }
        Ok(())
    }

    fn give(&mut self, inputs: Vec<Input>) -> Step {
        let Some(mut run) = self.run.take() else { return Ok(()) };
        let output = run.handle(inputs, self.context());
        self.run = Some(run);
        let output = output.or_else(|problem| self.fail(problem.to_string()))?;
        self.absorb(output);
        Ok(())
    }

    fn absorb(&mut self, mut output: Output) {
        let Ok(receipt) = output.commit(|records| {
            self.records.extend_from_slice(records);
            Ok::<_, std::convert::Infallible>(())
        });
        self.pending.extend(receipt.commands);
        self.wake_at = receipt.wake_at;
    }

    fn drive(&mut self) -> Step {
        while let Some(state) = self.state() {
            if let Some((line, why)) = self.watch.broken.get().cloned() {
                return Err(Failure { line, round: state.round(), why, is_violation: true });
            }
            let input = match (state.status(), self.wake_at) {
                (Status::Waiting, _) => self.answer(),
                (Status::Running, Some(at)) if self.pending.is_empty() => {
                    self.now = at;
                    Some(Input::Wake)
                }
                (Status::Running, _) => self.serve()?,
                _ => None,
            };
            let Some(input) = input else { break };
            self.give(vec![input])?;
        }
        Ok(())
    }

    /// The stand-in that fits: the first that is for once, which is then used up, or else the latest.
    fn stand_in(&mut self, fits: impl Fn(&Move) -> bool) -> Option<Move> {
        let is_once = |each: &Move| {
            matches!(
                each,
                Move::Stub { once: true, .. } | Move::Answer { once: true, .. } | Move::Consulted { once: true, .. }
            )
        };
        let narrowness = |each: &&Move| {
            if let Move::Stub { args, .. } = each { args.as_map().map_or(0, |args| args.len()) } else { 0 }
        };
        match self.stand_ins.iter().position(|each| is_once(each) && fits(each)) {
            Some(position) => Some(self.stand_ins.remove(position)),
            None => self.stand_ins.iter().filter(|each| fits(each)).max_by_key(narrowness).cloned(),
        }
    }

    /// The names by which an `answer` can mean the open question.
    pub(crate) fn question(&self) -> Option<Vec<Name>> {
        let mut state = self.state()?;
        let mut wait = state.wait().filter(|wait| wait.kind == WaitKind::Question)?;
        while let WaitsOn::Sub(call) = wait.on {
            state = state.sub_agent(&[call])?;
            wait = state.wait()?;
        }
        Some(match &wait.on {
            WaitsOn::Input(name) | WaitsOn::Argument(_, name) => vec![name.clone()],
            _ => wait.call.iter().map(|(action, _)| action.clone()).collect(),
        })
    }

    fn answer(&mut self) -> Option<Input> {
        let names = self.question()?;
        let fits =
            |each: &Move| matches!(each, Move::Answer { to, .. } if to.as_ref().is_none_or(|to| names.contains(to)));
        let Move::Answer { value, .. } = self.stand_in(fits)? else { return None };
        Some(Input::Person(Answer::Value(Typed::Json(value.to_tagged_json()))))
    }

    fn serve(&mut self) -> Step<Option<Input>> {
        let mut pending = std::mem::take(&mut self.pending);
        let served = pending.iter().enumerate().find_map(|(position, command)| {
            let input = match command {
                Command::Action(call) => {
                    self.result_of(call).map(|result| Ok(Input::Action(call.ticket().clone(), result?)))
                }
                Command::Model(call) => self.reply_of(call).map(Ok),
            };
            Some((position, input?))
        });
        let input = served.map(|(position, input)| {
            pending.remove(position);
            input
        });
        self.pending = pending;
        input.transpose()
    }

    fn reply_of(&mut self, call: &ModelCall) -> Option<Input> {
        let fits = |each: &Move| matches!(each, Move::Consulted { purpose, .. } if *purpose == call.purpose());
        let Move::Consulted { value, .. } = self.stand_in(fits)? else { return None };
        Some(Input::Model(call.ticket().clone(), Ok(ModelReply { text: value.to_text(), ..ModelReply::default() })))
    }

    fn result_of(&mut self, call: &ActionCall) -> Option<Step<Result<Reply, ActionError>>> {
        let sent = call.args();
        let has = |wanted: &Value| {
            wanted
                .as_map()
                .into_iter()
                .flatten()
                .all(|(name, value)| sent.get(name).map(Value::to_string) == Some(value.to_string()))
        };
        let fits =
            |each: &Move| matches!(each, Move::Stub { action, args, .. } if &**action == call.action() && has(args));
        Some(Ok(match (self.stand_in(fits), call.target()) {
            (Some(Move::Stub { gives: Gives::Result(expr), .. }), _) => {
                match self.state()?.view().with_args(sent.as_map()?).eval(&expr).0 {
                    Ok(value) => Ok(Reply { raw: value.to_text(), data: Some(value.to_string()), ..Reply::default() }),
                    Err(unknown) => {
                        return Some(self.fail(format!(
                            "the stub of `{}` has no value: {}",
                            call.action(),
                            why_unknown(&unknown, &BTreeSet::new())
                        )));
                    }
                }
            }
            (Some(Move::Stub { gives: Gives::Failure(kind, message), .. }), _) => {
                let kind = serde_json::from_value(kind.to_string().into()).unwrap_or(ErrorKind::Failed);
                Err(ActionError {
                    error: CallError::new(kind, message),
                    maybe_sent: matches!(kind, ErrorKind::Timeout | ErrorKind::BadResult),
                })
            }
            (_, Target::Address { transport: "file", address, folder }) if self.reads_files => {
                (self.simulation.setting.read_file)(&belay_ir::sources::join(folder, address))
            }
            _ => return None,
        }))
    }

    /// Fails unless the run has ended, waits for a person, or is asking the model to decide.
    fn reach_a_stop(&mut self) -> Step {
        self.finish()?;
        match self
            .pending
            .iter()
            .find(|command| !matches!(command, Command::Model(call) if call.purpose() == Purpose::Decide))
        {
            _ if self.state().is_some_and(|state| state.status() != Status::Running) => Ok(()),
            None => Ok(()),
            Some(Command::Model(call)) if call.purpose() == Purpose::Reply => {
                self.decide(ModelReply { text: "…".into(), ..ModelReply::default() })
            }
            Some(Command::Model(call)) if call.purpose() == Purpose::Judge => {
                self.fail("a criterion is to be judged; add a line like `model scores 0.9` above")
            }
            Some(Command::Model(call)) => {
                self.fail(format!("the model is asked to {0}; add `model for {0} => …` above", call.purpose().name()))
            }
            Some(Command::Action(call)) => {
                let (name, args) = (written::name(call.action()), written::fields(call.args()));
                self.fail(format!("the run calls {name}({args}), which has no stub; add `stub {name} => …` above"))
            }
        }
    }

    fn decide(&mut self, reply: ModelReply) -> Step {
        self.finish()?;
        let is_asked = |command: &Command| match command {
            Command::Model(call) if call.purpose() == Purpose::Reply => reply.calls.is_empty(),
            Command::Model(call) => call.purpose() == Purpose::Decide,
            Command::Action(_) => false,
        };
        let Some(Command::Model(call)) =
            self.pending.iter().position(is_asked).map(|position| self.pending.remove(position))
        else {
            self.reach_a_stop()?;
            return self.fail(format!("the model is not asked here, since {}", self.standing()));
        };
        self.mark = self.records.len();
        self.give(vec![Input::Model(call.ticket().clone(), Ok(reply))])
    }

    fn reply_to(&mut self, kind: WaitKind, answer: Answer) -> Step {
        self.reach_a_stop()?;
        match self.state().and_then(Inspector::wait).is_some_and(|wait| wait.kind == kind) {
            true => self.resume(Some(answer)),
            false => self.fail(format!("there is nothing of the kind to reply to, since {}", self.standing())),
        }
    }

    /// As `belay resume` would.
    fn resume(&mut self, answer: Option<Answer>) -> Step {
        self.reach_a_stop()?;
        self.pending.clear();
        self.mark = self.records.len();
        self.give([Input::Recover].into_iter().chain(answer.map(Input::Person)).collect())
    }
}
