//! Gates a conversation that is held elsewhere, with the admission and the fold of a live run.

use std::sync::Arc;

use belay_ir::time::Time;
use belay_ir::{Action, Map, Value, Via, text};
use belay_policy::{Finding, Policies, Verdict};
use serde_json::Value as Json;

use crate::admission::{Admission, Case};
use crate::catalog::Catalog;
use crate::disclosure::{Audience, Disclosure};
use crate::effects::{self, Outcome};
use crate::error::BadInput;
use crate::input::{Reply, Start};
use crate::intake::arguments;
use crate::intake::given::{self, Given};
use crate::intake::results::{self, Reading};
use crate::journal::Journal;
use crate::journal::context::{Context, DecisionObserver};
use crate::journal::rulebook::Rulebook;
use crate::log::{CallError, CallId, Chooser, ErrorKind, Event, Experience, Grounds, Proposal};
use crate::machine::start::begin;
use crate::query::examine::{Examined, Mode, chosen, filled};
use crate::state::State;

/// One conversation.
pub struct Audit<'a> {
    state: State,
    rules: Rulebook<'a>,
}

/// A call as its log has it.
pub struct Recorded<'a> {
    pub action: &'a str,
    /// Or why they cannot be read.
    pub arguments: Result<Json, serde_json::Error>,
    /// The text, and whether the log marks it as an error. A write with no result may have happened.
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
        let given = given::by_user(&catalog, &start.inputs, &start.facts)?;
        Self::begin(catalog, Rulebook { policies: vec![policies], observer: None }, start, given, now)
    }

    /// For a caller that keeps the state itself, and so may state any fact. A keyed fact is an object.
    pub fn supposing(
        catalog: Arc<Catalog>,
        (policies, observer): (&'a Policies, Option<&'a dyn DecisionObserver>),
        start: &Start,
        now: Time,
    ) -> Result<Self, BadInput> {
        let given = [given::by_user(&catalog, &start.inputs, &[])?, given::supposed(&catalog, &start.facts)?].concat();
        Self::begin(catalog, Rulebook { policies: vec![policies], observer }, start, given, now)
    }

    fn begin(
        catalog: Arc<Catalog>,
        rules: Rulebook<'a>,
        start: &Start,
        given: Given,
        now: Time,
    ) -> Result<Self, BadInput> {
        let principal = given::principal(start.principal.as_ref())?;
        let mut audit = Self { state: State::new(catalog, now), rules };
        audit.step(|journal| begin(journal, start.run.as_str().into(), principal, given, Experience::default(), false));
        Ok(audit)
    }

    /// The events are applied to the state, and are not kept.
    fn step<T>(&mut self, work: impl FnOnce(&mut Journal) -> T) -> T {
        let (catalog, context) = (self.state.catalog.clone(), Context::without_models(self.state.now));
        work(&mut Journal::under(self.rules.clone(), &mut self.state, &catalog, context))
    }

    /// The user spoke, and so may have asked for the same write again.
    pub fn hear(&mut self, text: &str) {
        self.step(|journal| journal.emit(Event::Message { text: text.into(), sort: false }));
    }

    /// Judges the call on what came before it, then applies its result whatever the verdict.
    pub fn call(&mut self, recorded: &Recorded) -> Judged {
        self.step(|journal| {
            let Some(action) = journal.catalog.action(recorded.action) else {
                let fix = text::suggest(recorded.action, journal.catalog.action_names()).unwrap_or_default();
                let unknown = Finding::new("unknown_action", format!("the agent has no such action; {fix}"));
                return Judged {
                    verdict: Verdict { deny: vec![unknown], ..Verdict::default() },
                    unusable_result: None,
                };
            };
            let (args, misfit) = read_arguments(action, recorded);
                        let list = list_with_page(journal.state(), action, &args).filter(|_| misfit.is_none());
            let case = list.map_or(Case::Recorded { args: &args, misfit: misfit.as_deref() }, Case::Proposed);
            let admission = Admission::decide(journal, action, case);
            let unusable_result = apply(journal, action, list, admission.args, admission.grounds, recorded.result);
            Judged { verdict: admission.verdict, unusable_result }
        })
    }

    /// Takes in an earlier call without judging it. Gives why its result was of no use, if it was not.
    pub fn recall(&mut self, recorded: &Recorded) -> Option<String> {
        self.step(|journal| {
            let Some(action) = journal.catalog.action(recorded.action) else {
                return Some("the agent has no such action".into());
            };
                        let args = read_arguments(action, recorded).0;
            let examined = Examined::of(journal.view(), action, &args, Mode::Recorded);
            let list = list_with_page(journal.state(), action, &args);
            apply(journal, action, list, examined.args.into(), examined.grounds, recorded.result)
        })
    }

    /// A verdict's message as an audience may read it, such as the model that is told of a denial.
    pub fn disclose(&self, message: &str, audience: Audience) -> String {
        Disclosure::new(&self.state, audience).text(message)
    }
}

fn read_arguments(action: &Action, recorded: &Recorded) -> (Map, Option<String>) {
    match &recorded.arguments {
        Ok(json) => arguments::recorded(action, &Value::from_tagged_json(json)),
        Err(problem) => (Map::new(), Some(format!("the arguments are not valid JSON: {problem}"))),
    }
}

/// The unfinished call whose next page these arguments ask for.
fn list_with_page(state: &State, action: &Action, args: &Map) -> Option<CallId> {
    let param = action.pages.as_ref()?.param()?;
    state.calls.open.iter().rev().copied().find(|id| {
        let (call, sent) = (&state.calls[*id], Value::from(args.clone()));
        let wanted = call.request_args(action);
        call.proposal.action == action.name
            && args.contains_key(param)
            && args.iter().all(|(name, value)| wanted.get(name) == Some(value))
            && chosen(action, &sent) == chosen(action, &call.args)
    })
}

/// Why a page that follows no other cannot begin a whole list.
fn why_not_a_first_page(state: &State, action: &Action, args: &Value) -> Option<&'static str> {
    match action.pages.as_ref()?.param() {
        None => Some("a log has no `Link` header, so the list may not be whole"),
        Some(param) => (args.get(param) != filled(state, action, &chosen(action, args)).get(param))
            .then_some("the log lacks the page before it, so the list is not whole"),
    }
}

/// Gives why the result was of no use, if it was not. `list` is the call that this is a later page of.
fn apply(
    journal: &mut Journal,
    action: &Action,
    list: Option<CallId>,
    args: Value,
    grounds: Grounds,
    result: Option<(&str, bool)>,
) -> Option<String> {
    if result.is_none() && action.is_read() {
        return None;
    }
        let stray = why_not_a_first_page(journal.state(), action, &args).filter(|_| list.is_none());
    let call =
        list.unwrap_or_else(|| journal.propose(Proposal::new(&action.name, args.clone(), Chooser::Recorded, None)));
    journal.emit(Event::Sent { call, args: args.clone(), grounds });
    let Some((raw, failed)) = result else {
        journal.emit(Event::OutcomeUnknown {
            call,
            error: CallError::new(ErrorKind::Unavailable, "the log has no result"),
        });
        return None;
    };
    // A log has no status, so one stands in that agrees with it about success.
    let status = match action.via {
        Via::Http { .. } => {
            if failed {
                409
            } else {
                200
            }
        }
        _ => failed.into(),
    };
    let reading = match action.via {
        // The arguments are the result, whatever the other framework's tool said back.
        Via::Model if !failed => results::read_value(journal.state(), call, action, &args),
        _ => {
            results::read(journal.state(), call, action, &Reply { raw: raw.into(), status, failed, ..Reply::default() })
        }
    };
        let lost = |why: &str| Outcome::Lost(CallError::new(ErrorKind::Failed, why));
    let (outcome, problem) = match reading {
        Reading::Result(_) | Reading::Unfinished(_) if let Some(why) = stray => (lost(why), Some(why.into())),
        Reading::Result(observed) => (Outcome::Succeeded(observed), None),
        Reading::Unfinished(page) if action.pages.is_some() => (Outcome::Unfinished(page), None),
        Reading::Unfinished(_) => (lost("it is not what the poll waits for"), None),
        Reading::Failure { error, proof, .. } => (Outcome::Failed { error, proof, retry_after: None }, None),
        Reading::Unreadable { error, words } => {
            let problem = if words.is_empty() { error.message.clone() } else { format!("{}: {words}", error.message) };
            (Outcome::Lost(error), Some(problem))
        }
    };
    effects::conclude(journal, call, action, outcome);
    problem
}
