//! A host that does no I/O. Whenever a run stops, it is folded again from its stored log and must
//! report the same, so every test is also a test of replay and resume.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use belay_engine::log::{CallError, ErrorKind, Event, Experience, Memory, Record, Status};
use belay_engine::model::{ModelError, ModelReply, ToolCall};
use belay_engine::report::Report;
use belay_engine::{
    ActionCall, ActionError, Answer, Catalog, Command, Context, Input, ModelCall, Output, Policies, Reply, Route, Run,
    Start,
};
use belay_ir::time::{Duration, Time};
use belay_ir::{PolicyFile, PolicySet, Program};
use serde_json::{Value as Json, json};

pub(crate) type Returned = Result<Reply, ActionError>;
type Tool = Box<dyn FnMut(&Json) -> Returned>;

type Responder = Box<dyn FnMut(&ModelCall) -> ModelReply>;

pub(crate) struct World {
    pub(crate) catalog: Arc<Catalog>,
    policies: Vec<Policies>,
    pub(crate) profiles: BTreeMap<String, Route>,
    tools: BTreeMap<String, Tool>,
    script: VecDeque<Result<ModelReply, ModelError>>,
    /// A model that answers whatever the script does not.
    pub(crate) responder: Option<Responder>,
    run: Option<Run>,
    pub(crate) now: Time,
    pub(crate) principal: Option<Json>,
    pub(crate) experience: Experience,
    pub(crate) memories: Vec<Memory>,
    /// The host dies once it has sent this action, before the reply.
    pub(crate) crash_at: Option<&'static str>,
    /// It arrives while the next model call is in flight.
    pub(crate) interjection: Option<Answer>,
    pub(crate) log: Vec<Record>,
    pub(crate) sent: Vec<(Time, ActionCall)>,
    pub(crate) asked: Vec<ModelCall>,
    /// The most calls that were in flight at once.
    pub(crate) widest: usize,
}

pub(crate) fn compile(source: &str) -> Arc<Program> {
    let source = if source.starts_with("belay 1") { source.into() } else { format!("belay 1\n{source}") };
    let sources =
        BTreeMap::from([(PathBuf::from("a.agent"), source), ("policies/none.rego".into(), "package none".into())]);
    let compiled = belay_compiler::compile(Path::new("a.agent"), &sources);
    let problems: Vec<String> = compiled.diagnostics.iter().map(ToString::to_string).collect();
    let program = compiled.program.unwrap_or_else(|| panic!("{}", problems.join("\n")));
    Arc::new(Program::from_json(&program.to_json()).unwrap())
}

impl World {
    pub(crate) fn new(source: &str) -> Self {
        Self::of(compile(source))
    }

    pub(crate) fn of(program: Arc<Program>) -> Self {
        Self {
            policies: program.agents.iter().map(|_| Policies::load(&PolicySet::default()).unwrap()).collect(),
            catalog: Catalog::new(program, None).unwrap(),
            profiles: BTreeMap::new(),
            tools: BTreeMap::new(),
            script: VecDeque::new(),
            responder: None,
            run: None,
            now: Time::parse("2025-01-01T00:00:00Z").unwrap(),
            principal: None,
            experience: Experience::default(),
            memories: Vec::new(),
            crash_at: None,
            interjection: None,
            log: Vec::new(),
            sent: Vec::new(),
            asked: Vec::new(),
            widest: 0,
        }
    }

    /// Replaces the first agent's policies, one module to a string.
    pub(crate) fn rego(&mut self, modules: &[&str]) -> &mut Self {
        let file = |(index, text): (usize, &&str)| PolicyFile {
            path: format!("{index}.rego"),
            mount: Vec::new(),
            text: (*text).into(),
        };
        self.policies[0] =
            Policies::load(&PolicySet { roots: Vec::new(), files: modules.iter().enumerate().map(file).collect() })
                .unwrap();
        self
    }

    /// Gives the first agent a ready-made policy with these settings.
    pub(crate) fn ready_made(&mut self, name: &str, settings: Json) -> &mut Self {
        let nothing = BTreeMap::<PathBuf, String>::new();
        let mut files = belay_engine::collect_policies(&nothing, Path::new(""), &format!("std:{name}")).unwrap();
        let text = json!({ "std": { name: settings } }).to_string();
        files.push(PolicyFile { path: "data.json".into(), mount: Vec::new(), text });
        self.policies[0] = Policies::load(&PolicySet { roots: Vec::new(), files }).unwrap();
        self
    }

    pub(crate) fn tool(&mut self, name: &str, tool: impl FnMut(&Json) -> Returned + 'static) -> &mut Self {
        self.tools.insert(name.into(), Box::new(tool));
        self
    }

    pub(crate) fn gives(&mut self, name: &str, result: Json) -> &mut Self {
        self.tool(name, move |_| ok(result.clone()))
    }

    /// The last is repeated.
    pub(crate) fn gives_in_turn(&mut self, name: &str, results: impl IntoIterator<Item = Returned>) -> &mut Self {
        let mut results: VecDeque<Returned> = results.into_iter().collect();
        self.tool(name, move |_| if results.len() > 1 { results.pop_front().unwrap() } else { results[0].clone() })
    }

    pub(crate) fn model(&mut self, replies: impl IntoIterator<Item = ModelReply>) -> &mut Self {
        for name in ["default", "small"] {
            self.profiles.entry(name.into()).or_default();
        }
        self.script.extend(replies.into_iter().map(Ok));
        self
    }

    pub(crate) fn model_fails(&mut self, transient: bool) -> &mut Self {
        self.model_errs(ModelError::new("overloaded", transient))
    }

    pub(crate) fn model_errs(&mut self, error: ModelError) -> &mut Self {
        self.script.push_back(Err(error));
        self.model([])
    }

    pub(crate) fn start(&mut self, inputs: &[(&str, &str)]) -> Report {
        self.start_with(inputs, None)
    }

    pub(crate) fn start_with(&mut self, given: &[(&str, &str)], message: Option<&str>) -> Report {
        let given = given.iter().map(|(name, value)| (name.to_string(), (*value).into()));
        let (inputs, facts) = given.partition(|(name, _)| self.catalog.agent().input(name).is_some());
        let (principal, experience) = (self.principal.clone(), self.experience.clone());
        let start = Start {
            run: "r".into(),
            principal,
            inputs,
            facts,
            message: message.map(Into::into),
            experience,
            memories: self.memories.clone(),
            ..Start::default()
        };
        let (run, output) = Run::start(self.catalog.clone(), start, self.context()).unwrap();
        self.drive(run, output)
    }

    pub(crate) fn try_resume(&mut self, answers: impl IntoIterator<Item = Answer>) -> Result<Report, String> {
        let mut run = self.run.take().unwrap_or_else(|| self.fold());
        let inputs = [Input::Recover].into_iter().chain(answers.into_iter().map(Input::Person)).collect();
        let output = run.handle(inputs, self.context()).map_err(|error| error.to_string())?;
        Ok(self.drive(run, output))
    }

    pub(crate) fn resume(&mut self, answers: impl IntoIterator<Item = Answer>) -> Report {
        self.try_resume(answers).unwrap()
    }

    pub(crate) fn answer(&mut self, text: &str) -> Report {
        self.resume([Answer::Value(text.into())])
    }

    pub(crate) fn say(&mut self, text: &str) -> Report {
        self.resume([Answer::Message(text.into())])
    }

    pub(crate) fn correct(&mut self, name: &str, value: &str) -> Report {
        self.resume([Answer::Correct(name.into(), value.into())])
    }

    pub(crate) fn wait(&mut self, duration: &str) {
        self.now = self.now.after(Duration::parse(duration).unwrap());
    }

    fn context(&self) -> Context<'_> {
        Context::new(self.now, &self.policies, &self.profiles)
    }

    fn fold(&self) -> Run {
        Run::fold(self.catalog.clone(), &self.log).unwrap()
    }

    fn drive(&mut self, mut run: Run, mut output: Output) -> Report {
        let mut in_flight = VecDeque::new();
        let known = if self.log.is_empty() { &output.records()[..1] } else { &self.log };
        let (mut follower, mut followed) = (Run::fold(self.catalog.clone(), known).unwrap(), known.len());
        loop {
            let append = |records: &[Record]| {
                self.log.extend(serde_json::from_str::<Vec<Record>>(&serde_json::to_string(records)?)?);
                serde_json::Result::Ok(())
            };
            let receipt = output.commit(append).unwrap();
            assert!(self.log.len() < 100_000, "the run does not end");
            let reissued = follower.follow(&self.log[followed..], self.context()).unwrap();
            assert_eq!(
                format!("{reissued:?}"),
                format!("{:?}", receipt.commands),
                "the log does not give the commands"
            );
            followed = self.log.len();
            in_flight.extend(receipt.commands);
            self.widest = self.widest.max(in_flight.len());
            let input = match in_flight.pop_front() {
                _ if run.status() != Status::Running => break,
                Some(command @ Command::Model(_)) if self.interjection.is_some() => {
                    in_flight.push_front(command);
                    self.interjection.take().map(Input::Person)
                }
                Some(command) => self.carry_out(command),
                None => {
                    self.now = receipt.wake_at.expect("a running run waits for something");
                    Some(Input::Wake)
                }
            };
            let Some(input) = input else { break };
            output = run.handle(vec![input], self.context()).unwrap();
        }
        let folded = self.fold();
        assert_eq!(folded.report(), run.report(), "the log does not give the state");
        self.run = Some(folded);
        run.report()
    }

    fn carry_out(&mut self, command: Command) -> Option<Input> {
        match command {
            Command::Action(call) => {
                let tool =
                    self.tools.get_mut(call.action()).unwrap_or_else(|| panic!("`{}` was called", call.action()));
                let input = Input::Action(call.ticket().clone(), tool(&call.args().to_json()));
                let crashed = self.crash_at.take_if(|action| *action == call.action()).is_some();
                self.sent.push((self.now, call));
                (!crashed).then_some(input)
            }
            Command::Model(call) => {
                let spent = ModelError::new("the script has ended", false);
                let unscripted = || self.responder.as_mut().map(|respond| respond(&call)).ok_or(spent);
                let input = Input::Model(call.ticket().clone(), self.script.pop_front().unwrap_or_else(unscripted));
                self.asked.push(call);
                Some(input)
            }
        }
    }

    /// The actions that reached the host, in order.
    pub(crate) fn actions(&self) -> Vec<&str> {
        self.sent.iter().map(|(_, call)| call.action()).collect()
    }

    pub(crate) fn args_of(&self, action: &str) -> Vec<Json> {
        self.sent.iter().filter(|(_, call)| call.action() == action).map(|(_, call)| call.args().to_json()).collect()
    }

    pub(crate) fn purposes(&self) -> Vec<String> {
        self.asked.iter().map(|call| format!("{:?}", call.purpose()).to_lowercase()).collect()
    }

    /// Everything that a model was shown in one call.
    pub(crate) fn prompt(&self, index: usize) -> String {
        format!("{:?}", self.asked[index].request()).replace('\\', "")
    }

    pub(crate) fn events(&self) -> impl Iterator<Item = &Event> {
        self.log.iter().map(|record| &record.event)
    }

    /// The rules that refused calls, in order.
    pub(crate) fn refusals(&self) -> Vec<&str> {
        let findings = self
            .events()
            .filter_map(|event| if let Event::Refused { findings, .. } = event { Some(findings) } else { None });
        findings.flatten().map(|finding| finding.rule.as_str()).collect()
    }

    /// For each round, the actions that were offered.
    pub(crate) fn offers(&self) -> Vec<String> {
        let offered = self
            .events()
            .filter_map(|event| if let Event::Round { offered, .. } = event { Some(offered) } else { None });
        offered.map(|names| names.join(" ")).collect()
    }

    pub(crate) fn learnt(&self) -> Experience {
        let learnt = self
            .events()
            .filter_map(|event| if let Event::Learned { experience } = event { Some(experience) } else { None });
        learnt.last().cloned().unwrap_or_default()
    }
}

/// A test that fails shows what its run did.
#[expect(clippy::disallowed_macros, reason = "the test prints, not the engine")]
impl Drop for World {
    fn drop(&mut self) {
        let mut actions = Vec::new();
        for event in self.events().filter(|_| std::thread::panicking()) {
            match event {
                Event::Proposed { proposal, .. } => actions.push(&proposal.action),
                Event::Sent { call, args, .. } => println!("{} {args}", actions[*call]),
                Event::Refused { .. } | Event::Failed { .. } | Event::Corrected { .. } => println!("{}", json!(event)),
                _ => {}
            }
        }
    }
}

pub(crate) fn ok(data: Json) -> Returned {
    Ok(Reply { raw: data.to_string(), data: Some(data.to_string()), ..Reply::default() })
}

pub(crate) fn http(status: i64, body: &str) -> Returned {
    Ok(Reply { raw: body.into(), status, failed: status >= 300, ..Reply::default() })
}

pub(crate) fn error(message: &str) -> Returned {
    Ok(Reply { raw: message.into(), status: 1, failed: true, ..Reply::default() })
}

pub(crate) fn timeout() -> Returned {
    Err(ActionError { error: CallError::new(ErrorKind::Timeout, "no reply"), maybe_sent: true })
}

pub(crate) fn calls<'a>(all: impl IntoIterator<Item = (&'a str, String)>) -> ModelReply {
    let call = |(index, (name, arguments)): (usize, (&str, String))| ToolCall {
        id: format!("c{index}"),
        name: name.into(),
        arguments,
    };
    ModelReply { calls: all.into_iter().enumerate().map(call).collect(), tokens: 10, ..ModelReply::default() }
}

pub(crate) fn picks(action: &str, args: Json) -> ModelReply {
    calls([(action, args.to_string())])
}

pub(crate) fn says(text: impl ToString) -> ModelReply {
    ModelReply { text: text.to_string(), tokens: 10, ..ModelReply::default() }
}

/// A model's reading of a message that holds one change.
pub(crate) fn reads(kind: &str, [name, op, value]: [&str; 3], quote: &str) -> ModelReply {
    says(json!({ "changes": [{ "kind": kind, "name": name, "op": op, "value": value, "quote": quote }] }))
}

#[track_caller]
pub(crate) fn assert_finished(report: &Report) {
    assert_eq!(report.status, Status::Finished, "{:?} {:?}", report.reason, report.waiting);
}

#[track_caller]
pub(crate) fn assert_ended(report: &Report, status: Status, words: &str) {
    let reason = report.reason.as_deref().unwrap_or_default();
    assert!(report.status == status && reason.contains(words), "{:?}: {reason} {:?}", report.status, report.waiting);
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

pub(crate) fn support() -> World {
    let mut world = World::new(include_str!("../../../../examples/support/support.agent"));
    world.gives("find_customer", json!({ "id": "C-1", "orders": ["A-1", "A-2"], "password": "hunter2" }));
    world.tool("get_order", |args| {
        ok(json!({ "id": args["id"], "status": if args["id"] == "A-1" { "delivered" } else { "open" }, "paid": 300 }))
    });
    world.gives("refund", json!({ "id": "R-1" }));
    world
}

/// The model's first two moves for [`support`].
pub(crate) fn looks_up() -> [ModelReply; 2] {
    [picks("find_customer", json!({ "email": "ana@example.com" })), picks("get_order", json!({ "id": "A-1" }))]
}

pub(crate) fn refunds(amount: i64) -> ModelReply {
    picks("refund", json!({ "amount": amount }))
}

pub(crate) const SERVICE: [(&str, &str); 2] = [("service", "orders"), ("budget", "900")];

pub(crate) fn cache_advisor(operable: &[&str]) -> World {
    let mut world = World::new(include_str!("../../../../examples/cache-advisor/cache.agent"));
    world.gives("query_metrics", json!({ "peak_qps": 50_000 })).gives("query_team", json!({ "caches": operable }));
    world.gives(
        "read_catalogue",
        serde_json::from_str(include_str!("../../../../examples/cache-advisor/data/catalogue.json")).unwrap(),
    );
    world
}
