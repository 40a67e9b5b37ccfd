//! The gate: every verdict is asked for and recorded here, and only here is a command made.

mod approval;
pub(crate) mod input;
pub(crate) mod permit;
pub(crate) mod reissue;

use belay_ir::time::Duration;
use belay_ir::{Action, Name, Value, text};
use belay_policy::{Doc, Finding, Ruling, Stage, Verdict};
use input::action_doc;
use permit::{ActionCall, Caller, Command, ModelCall, Reuse, Ticket};

use crate::Target;
use crate::log::Task;
use crate::log::{CallId, Event, Grounds, Refusal};
use crate::model::{ModelRequest, Wants};
use crate::step::Step;

pub(crate) enum Pass {
    Cleared,
    Denied(Refusal, Vec<Finding>),
    /// A person has been asked.
    Waiting,
}

/// What a verdict is about.
pub(crate) struct Matter<'a> {
    pub(crate) stage: Stage,
    /// An approval holds for this and for nothing else.
    pub(crate) subject: String,
    pub(crate) call: Option<(&'a Name, &'a Value)>,
}

impl Step<'_> {
    /// Asks one stage, with the parts that it adds to the input.
    pub(crate) fn pass(&mut self, matter: &Matter, about: Option<&Name>, parts: &[(&str, Doc)]) -> Pass {
        let verdict = match self.rules.covers(matter.stage) {
            true => self.rules.decide(matter.stage, &self.state.gate_input(&self.rules), parts),
            false => Verdict::default(),
        };
        self.rule_on(matter, about, verdict)
    }

    fn rule_on(&mut self, matter: &Matter, about: Option<&Name>, verdict: Verdict) -> Pass {
        // A request that is still pending was recorded when it was made.
        if verdict.ruling() != Ruling::Ask || !self.is_pending(&matter.subject) {
            self.emit(Event::Verdict {
                stage: matter.stage,
                about: about.cloned(),
                verdict: verdict.clone(),
                revision: self.rules.revision(),
            });
        }
        match verdict.ruling() {
            Ruling::Allow => Pass::Cleared,
            Ruling::Deny => Pass::Denied(Refusal::Policy, verdict.deny),
            Ruling::Ask => self.seek_approval(&matter.subject, &verdict.ask, matter.call),
        }
    }

    /// Gates a call. If it is cleared, records the intent and, given a target, commands the host.
    pub(crate) fn send_call(
        &mut self,
        id: CallId,
        action: &Action,
        args: &Value,
        grounds: Grounds,
        target: Option<Target>,
    ) -> Pass {
        let hash = call_hash(action, args);
        let matter = Matter {
            stage: Stage::Call,
            subject: format!("call {id} {}", &hash[..32]),
            call: Some((&action.name, args)),
        };
        let verdict = self.rules.decide_call(self.state, action, args);
        let pass = self.rule_on(&matter, Some(&action.name), verdict);
        if !matches!(pass, Pass::Cleared) {
            return pass;
        }
        self.emit(Event::Sent { call: id, args: args.clone(), grounds });
        target.into_iter().for_each(|target| self.command_call(id, action, args, target));
        pass
    }

    fn command_call(&mut self, id: CallId, action: &Action, args: &Value, target: Target) {
        let (hash, settled) =
            (call_hash(action, args), self.state.path(&action.name, args).map_or(0, |path| path.settled));
        let key = belay_ir::digest(format!("{} {:?} {hash} {settled}", self.state.run, self.path))[..32].to_owned();
        // Cutting a write short would only leave its outcome unknown.
        let timeout = if action.is_read() { action.timeout.min(self.time_left()) } else { action.timeout };
        let ticket = Ticket { path: self.path.clone(), id, attempt: self.state.calls[id].attempts };
        let (reuse, caller) = (self.reuse(id, action), self.caller());
        let (action, args) = (action.name.clone(), args.clone());
        self.out.commands.push(Command::Action(ActionCall {
            ticket,
            action,
            args,
            target,
            timeout,
            key,
            reuse,
            caller,
        }));
    }

    fn caller(&self) -> Caller {
        Caller { run: self.state.run.clone(), principal: self.state.principal.clone() }
    }

    fn reuse(&self, id: CallId, action: &Action) -> Reuse {
        let state = &*self.state;
        let lifetimes = action.provides.iter().map(|provide| state.agent().facts.get(&provide.fact)?.expires);
        // `None` is the least, so one fact that never expires rules it out.
        let Some(lifetime) = lifetimes.min().flatten().filter(|_| action.is_read()) else {
            return if action.is_read() { Reuse::Never } else { Reuse::Spoils };
        };
        // Whatever is read a second time, or to be sure, must be read for real.
        let is_first = state.calls[id].attempts == 1
            && state.course.refutations == 0
            && state.course.corrections.is_empty()
            && !action.provides.iter().any(|provide| provide.verified)
            && !state.history.iter().any(|other| {
                let (call, other) = (&state.calls[id], &state.calls[*other]);
                other.proposal.action == call.proposal.action && other.args == call.args
            });
        Reuse::Read { lifetime, may_be_old: is_first }
    }

    /// Gates the pending question to a model. If it is cleared, records that and commands the host.
    pub(crate) fn send_consult(&mut self, id: usize, task: &Task, complaint: Option<&str>, profile: Name) -> Pass {
        let purpose = task.purpose();
        let is_own = *profile == *self.catalog.agent().profile(purpose);
        let subject = if is_own { format!("model {id}") } else { format!("model {id} {profile}") };
        let model = Doc::object([("profile", (&*profile).into()), ("purpose", purpose.name().into())]);
        let pass = self.pass(
            &Matter { stage: Stage::Model, subject, call: None },
            Some(&purpose.name().into()),
            &[("model", model)],
        );
        if matches!(pass, Pass::Cleared) {
            self.emit(Event::ModelAsked { purpose, profile: profile.clone() });
            self.command_model(id, task, complaint, profile);
        }
        pass
    }

    fn command_model(&mut self, id: usize, task: &Task, complaint: Option<&str>, profile: Name) {
        // A script reads no prompt.
        let request = match self.state.watch {
            Some(_) => ModelRequest { system: String::new(), messages: Vec::new(), wants: Wants::Text },
            None => crate::prompt::request(
                self.state,
                task,
                complaint,
                self.context.profiles.get(&*profile).unwrap_or(&Default::default()),
            ),
        };
        let attempt = self.state.consult.as_ref().map_or(0, |consult| consult.attempts);
        let (ticket, time_left) = (Ticket { path: self.path.clone(), id, attempt }, self.time_left());
        self.out.commands.push(Command::Model(ModelCall {
            ticket,
            profile,
            purpose: task.purpose(),
            request,
            time_left,
            caller: self.caller(),
        }));
    }

    pub(crate) fn pass_result(&mut self, id: CallId, action: &Action, result: &Value) -> Pass {
        let args = self.state.calls[id].args.clone();
        let matter =
            Matter { stage: Stage::Result, subject: format!("result {id}"), call: Some((&action.name, &args)) };
        let parts = self.rules.covers(Stage::Result).then(|| result_parts(action, &args, result));
        self.pass(&matter, Some(&action.name), parts.as_ref().map_or(&[], |parts| parts))
    }

    /// An error's text reaches a model just as a result does, so it passes the same stage.
    pub(crate) fn screen_error(&mut self, id: CallId, action: &Action, words: &str) -> String {
        if words.is_empty() || !self.rules.covers(Stage::Result) {
            return words.into();
        }
        let parts = result_parts(action, &self.state.calls[id].args, &words.into());
        let verdict = self.rules.decide(Stage::Result, &self.state.gate_input(&self.rules), &parts);
        match verdict.grounds() {
            [] => words.into(),
            rules => format!("its text is withheld by {}", text::list(rules.iter().map(|finding| &finding.rule), 4)),
        }
    }

    pub(crate) fn time_left(&self) -> Duration {
        Duration(self.allowance.time.0.saturating_sub(self.state.counted().time.0).max(0))
    }
}

fn call_hash(action: &Action, args: &Value) -> String {
    belay_ir::digest(format!("{} {args}", action.name))
}

fn result_parts(action: &Action, args: &Value, result: &Value) -> [(&'static str, Doc); 3] {
    [("action", action_doc(action)), ("args", args.into()), ("result", result.into())]
}
