//! Gates a conversation that is held elsewhere, with the admission and the fold of a live run.

use std::sync::Arc;

use belay_ir::time::Time;
use belay_ir::{Action, Value, Via, text};
use belay_policy::{Finding, Policies, Verdict};
use serde_json::Value as Json;

use crate::admission::{Admission, Case};
use crate::books::Books;
use crate::catalog::Catalog;
use crate::disclosure::{Audience, Disclosure};
use crate::effects::{self, Outcome};
use crate::error::BadInput;
use crate::input::{Lead, Start};
use crate::intake::given::{self, Given};
use crate::intake::recorded::{self, list_with_page, read_arguments};
use crate::intake::results::{self, Reading};
use crate::journal::Journal;
use crate::journal::context::{Context, DecisionObserver};
use crate::journal::rulebook::Rulebook;
use crate::log::{CallError, CallId, Chooser, ErrorKind, Event, Experience, Grounds, Proposal};
use crate::machine::start::begin;
use crate::query::examine::{Examined, Mode};
use crate::state::State;

/// One conversation.
pub struct Audit<'a> {
    state: State,
    rules: Rulebook<'a>,
    books: Option<&'a dyn Books>,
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
        let mut audit = Self { state: State::new(catalog, now), rules, books: None };
        audit.step(|journal| {
            begin(journal, start.run.as_str().into(), principal, given, Experience::default(), Lead::Own)
        });
        Ok(audit)
    }

    /// Totals then count what is stored, as well as the calls that this is told of. It adds nothing to them.
    pub fn with_books(self, books: &'a dyn Books) -> Self {
        Self { books: Some(books), ..self }
    }

    /// The events are applied to the state, and are not kept.
    fn step<T>(&mut self, work: impl FnOnce(&mut Journal) -> T) -> T {
        let (catalog, context) = (self.state.catalog.clone(), Context::without_models(self.state.now));
        let mut journal = Journal::under(self.rules.clone(), &mut self.state, &catalog, context);
        journal.shelf.books = self.books;
        work(&mut journal)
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
            let (args, misfit) = read_arguments(action, &recorded.arguments);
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
            let args = read_arguments(action, &recorded.arguments).0;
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
    let reading = match action.via {
        // The arguments are the result, whatever the other framework's tool said back.
        Via::Model if !failed => results::read_value(journal.state(), call, action, &args),
        _ => results::read(journal.state(), call, action, &recorded::reply(action, raw, failed)),
    };
    let (outcome, problem) = match reading {
        Reading::Result(observed) => recorded::if_whole(journal.state(), call, action, Outcome::Succeeded(observed)),
        Reading::Unfinished(event) => recorded::if_whole(journal.state(), call, action, Outcome::Unfinished(event)),
        Reading::Failure { error, proof, .. } => (Outcome::Failed { error, proof, retry_after: None }, None),
        Reading::Unreadable { error, words } => {
            let problem = if words.is_empty() { error.message.clone() } else { format!("{}: {words}", error.message) };
            (Outcome::Lost(error), Some(problem))
        }
    };
    effects::conclude(journal, call, action, outcome);
    problem
}
