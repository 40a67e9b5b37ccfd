//! Gates a conversation that was recorded elsewhere, with the checks and the fold of a live run.

use std::sync::Arc;

use belay_ir::time::Time;
use belay_ir::{Action, FactRef, Fill, Map, Type, Value, Via, text};
use belay_policy::{Finding, Policies, Stage, Verdict};
use serde_json::Value as Json;

use crate::gate::input::{Rulebook, action_doc};
use crate::log::{CallError, Chooser, ErrorKind, Event, Grounds, Proposal};
use crate::look::examine::{BAD_ARGUMENTS, Mode};
use crate::look::observe::Unusable;
use crate::state::State;
use crate::step::read_with;
use crate::step::start::{add_defaults, given, principal};
use crate::{BadInput, Catalog, DecisionObserver, Reply, Start, Typed};

/// One conversation.
pub struct Audit<'a> {
    state: State,
    rules: Rulebook<'a>,
}

/// A call as its log has it.
pub struct Recorded<'a> {
    pub action: &'a str,
    /// Or why they cannot be read.
    pub arguments: Result<Json, String>,
    /// The text, and whether the log marks it as an error.
    pub result: Option<(&'a str, bool)>,
}

pub struct Judged {
    pub verdict: Verdict,
    /// Why the recorded result gave no facts, although it was no failure.
    pub unusable_result: Option<String>,
}

impl<'a> Audit<'a> {
    /// Only the run id, principal, inputs and facts of `start` are used.
    pub fn new(catalog: Arc<Catalog>, policies: &'a Policies, start: &Start, now: Time) -> Result<Self, BadInput> {
        Self::begin(given(&catalog, &start.inputs, &start.facts)?, catalog, Rulebook(vec![policies], None), start, now)
    }

    /// For a caller that keeps the state itself, and so may state any fact. A keyed fact is an object.
    pub fn supposing(
        catalog: Arc<Catalog>,
        (policies, witness): (&'a Policies, Option<&'a dyn DecisionObserver>),
        start: &Start,
        now: Time,
    ) -> Result<Self, BadInput> {
        let mut given = given(&catalog, &start.inputs, &[])?;
        for (name, typed) in &start.facts {
            let fact = catalog.fact_ref(name).map_err(BadInput)?;
            match typed {
                Typed::Json(Json::Null) => {}
                Typed::Json(Json::Object(entries)) if fact.key.is_none() && catalog.agent().is_keyed(name) => {
                    for (key, json) in entries {
                        let entry = FactRef { key: Some(key.as_str().into()), ..fact.clone() };
                        let value = read_with(&catalog, &entry, |ty| ty.conform(&Value::from_json(json)));
                        given.push((entry, value.map_err(BadInput)?));
                    }
                }
                _ => given.push((fact.clone(), read_with(&catalog, &fact, |ty| typed.read(ty)).map_err(BadInput)?)),
            }
        }
        Self::begin(given, catalog, Rulebook(vec![policies], witness), start, now)
    }

    fn begin(
        mut given: Vec<(FactRef, Value)>,
        catalog: Arc<Catalog>,
        rules: Rulebook<'a>,
        start: &Start,
        now: Time,
    ) -> Result<Self, BadInput> {
        add_defaults(&catalog, &mut given);
        let (agent, principal) = (catalog.agent().name.clone(), principal(start.principal.as_ref())?);
        let mut audit = Self { state: State::new(catalog, now), rules };
        audit.record(&Event::Started {
            run: start.run.as_str().into(),
            agent,
            principal,
            given,
            experience: Default::default(),
            has_client: false,
        });
        Ok(audit)
    }

    /// The user spoke, and so may have asked for the same write again.
    pub fn hear(&mut self, text: &str) {
        self.record(&Event::Message { text: text.into(), sort: false });
    }

    /// Judges the call on what came before it, then applies its result whatever the verdict.
    pub fn call(&mut self, recorded: &Recorded) -> Judged {
        let catalog = self.state.catalog.clone();
        let Some(action) = catalog.action(recorded.action) else {
            let fix = text::suggest(recorded.action, catalog.action_names()).unwrap_or_default();
            return Judged {
                verdict: denial(Finding::new("unknown_action", format!("the agent has no such action; {fix}"))),
                unusable_result: None,
            };
        };
        let (sent, misfit) = read_arguments(action, &recorded.arguments);
        let examined = self.state.examine(action, &sent, Mode::Recorded);
        let args = Value::from(examined.args.clone());
        let verdict = match misfit.map(|problem| Finding::new(BAD_ARGUMENTS, problem)).or(examined.stopped) {
            // In a live run the `offer` gate speaks before there are any arguments to find fault with.
            Some(finding) if finding.rule == BAD_ARGUMENTS => {
                let offer = self.rules.decide(
                    Stage::Offer,
                    &self.state.gate_input(&self.rules),
                    &[("action", action_doc(action))],
                );
                if offer.deny.is_empty() { denial(finding) } else { offer }
            }
            Some(finding) => denial(finding),
            None => {
                let failed = self
                    .state
                    .checks_before(&action.name)
                    .filter(|checked| !checked.failed.is_empty() || checked.needs.wants_work());
                let checkpoints = failed
                    .map(|checked| Finding::new(&*checked.checkpoint.name, "the checkpoint before it does not hold"));
                let own =
                    Verdict { deny: examined.broken.into_iter().chain(checkpoints).collect(), ..Verdict::default() };
                let mut verdict = self.rules.decide_call(&mut self.state, action, &args);
                verdict.merge(own);
                verdict
            }
        };
        let unusable_result = recorded
            .result
            .and_then(|(raw, is_error)| self.apply_result(action, args, examined.grounds, raw, is_error));
        Judged { verdict, unusable_result }
    }

    /// Takes in an earlier call without judging it. Gives why its result was of no use, if it was not.
    pub fn recall(&mut self, recorded: &Recorded) -> Option<String> {
        let catalog = self.state.catalog.clone();
        let Some(action) = catalog.action(recorded.action) else { return Some("the agent has no such action".into()) };
        let examined = self.state.examine(action, &read_arguments(action, &recorded.arguments).0, Mode::Recorded);
        let (raw, is_error) = recorded.result?;
        self.apply_result(action, examined.args.into(), examined.grounds, raw, is_error)
    }

    fn apply_result(
        &mut self,
        action: &Action,
        args: Value,
        grounds: Grounds,
        raw: &str,
        failed: bool,
    ) -> Option<String> {
        // A log has no status, so one stands in that agrees with it about success.
        let status = if matches!(action.via, Via::Http { .. }) { [200, 409] } else { [0, 1] }[usize::from(failed)];
        let reply = Reply { raw: raw.into(), status, failed, ..Reply::default() };
        let observed = match action.via {
            // The arguments are the result, whatever the other framework's tool said back.
            Via::Model if !failed => self.state.observe_value(action, args.as_map()?, &args),
            _ => self.state.observe(action, args.as_map()?, &reply),
        };
        let call = self.state.calls.len();
        let proposal = Proposal {
            action: action.name.clone(),
            args: args.clone(),
            by: Chooser::Recorded,
            step: None,
            reason: None,
            cited: Vec::new(),
        };
        let (ending, problem) = match observed {
            Ok(observed) => (Event::Succeeded { call, observed }, None),
            Err(Unusable::Failed(error, _)) => (Event::Failed { call, error, took_effect: false }, None),
            Err(Unusable::Malformed(CallError { message, .. })) => (
                Event::Failed {
                    call,
                    error: CallError::new(ErrorKind::BadResult, &message),
                    took_effect: !action.is_read(),
                },
                Some(message),
            ),
        };
        [Event::Proposed { call, proposal }, Event::Sent { call, args, grounds }, ending]
            .iter()
            .for_each(|event| self.record(event));
        problem
    }

    fn record(&mut self, event: &Event) {
        // These events are built from the state that they are applied to, so they always fit.
        self.state.apply(self.state.now, event).ok();
    }
}

fn denial(finding: Finding) -> Verdict {
    Verdict { deny: vec![finding], ..Verdict::default() }
}

/// The declared arguments, each as its type if it fits and else as it was sent, and the first misfit.
fn read_arguments(action: &Action, arguments: &Result<Json, String>) -> (Map, Option<String>) {
    let sent = match arguments.as_ref().map(|json| Type::Json.conform(&Value::from_json(json))) {
        Ok(Ok(Value::Map(sent))) => sent,
        Ok(Ok(_)) => return (Map::new(), Some("the arguments are not a JSON object".into())),
        Ok(Err(mismatch)) => return (Map::new(), Some(mismatch.to_string())),
        Err(problem) => return (Map::new(), Some(problem.clone())),
    };
    let (mut args, mut misfit) = (Map::new(), None);
    for param in &action.params {
        let (name, ty) = (&param.field.name, &param.field.ty);
        match sent
            .get(name)
            .filter(|value| **value != Value::Null || !ty.is_optional())
            .map(|value| (value, ty.conform(value)))
        {
            Some((_, Ok(value))) => drop(args.insert(name.clone(), value)),
            Some((value, Err(mismatch))) => {
                args.insert(name.clone(), value.clone());
                misfit = misfit.or(Some(format!("`{name}`: {mismatch}")));
            }
            None if ty.is_optional() || matches!(param.fill, Fill::Bound(_)) => {}
            None => misfit = misfit.or(Some(format!("`{name}` is missing"))),
        }
    }
    (args, misfit)
}
