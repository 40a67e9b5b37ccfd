//! The door of admission: whether a call may be made.
//!
//! [`Admission::decide`] is the one place that says so. A live run, a client's request, `/v1/decide`, an audit, a test
//! and the review after a correction all ask it.

pub(crate) mod filters;
pub(crate) mod offer;
pub(crate) mod origins;
mod pace;
pub(crate) mod permit;
pub(crate) mod repeats;
mod search;

use std::cell::RefCell;
use std::collections::BTreeSet;

use belay_ir::{Action, FactRef, Judgement, Map, Name, Unknown, Value, text};
use belay_policy::{Doc, Finding, Stage, Verdict};

use crate::admission::origins::Origins;
use crate::books::Fence;
use crate::journal::{Journal, gate, policy_input, totals};
use crate::log::{CallId, Chooser, Grounds, Refusal};
use crate::query::checkpoints::{Checked, checks_before};
use crate::query::examine::{BAD_ARGUMENTS, Examined, Foreseen, Mode, chosen};
use crate::query::needs::why_unknown;
use crate::query::target::{Target, encode};
use crate::secrets::BLANK;
use crate::state::State;
use crate::state::needs::Needs;
use crate::state::totals::{AsOf, Totals};
use crate::state::view::{Counting, Supposed, View};

/// The call that admission is asked about.
#[derive(Clone, Copy)]
pub(crate) enum Case<'a> {
    /// One that the run has proposed, or is about to send again.
    Proposed(CallId),
    /// One that is made elsewhere, with all its arguments as they were sent and what is wrong with their form.
    Recorded { args: &'a Map, misfit: Option<&'a str> },
    /// One that was made, as it would go on these facts.
    Made(CallId, &'a Supposed),
    /// One that was refused, as it would go now.
    Refused(CallId),
}

pub(crate) struct Admission {
    /// With those that code binds.
    pub(crate) args: Value,
    /// The agent's own objections are denials in it, beside the policies'.
    pub(crate) verdict: Verdict,
    /// The kind of those objections, if there are any.
    pub(crate) refusal: Option<Refusal>,
    /// All that was read.
    pub(crate) grounds: Grounds,
    /// What would have to be known for the call to pass, and the facts behind a refusal.
    pub(crate) needs: Needs,
    /// The checkpoints before the action, up to the first that does not pass.
    pub(crate) checkpoints: Vec<CheckpointResult>,
    /// Nothing else is against the call, and a checkpoint waits for this score.
    pub(crate) unjudged: Option<Judgement>,
    target: Option<Target>,
    /// The shared books that it read.
    fences: Vec<Fence>,
    /// One could not be read, so the refusal says nothing of the call.
    lacks_a_total: bool,
}

pub(crate) struct CheckpointResult {
    pub(crate) name: Name,
    pub(crate) passes: bool,
    pub(crate) read: Vec<FactRef>,
}

impl Admission {
    pub(crate) fn decide(journal: &mut Journal, action: &Action, case: Case) -> Self {
        Self::on_totals(journal, action, case, case.totals(journal))
    }

    fn on_totals(journal: &mut Journal, action: &Action, case: Case, totals: Totals) -> Self {
        let consulted = RefCell::new(BTreeSet::new());
        let view = case.view(journal.state()).with_totals(&totals);
        let (mut admission, is_stopped) = Self::by_the_agent(view.recorded_in(&consulted), action, case);
        let mut guards = consulted.into_inner();

        if !is_stopped && admission.unjudged.is_none() {
            let verdict = ask_policies(journal, action, (&admission.args, &admission.grounds), case, &totals);
            admission.needs.facts.extend(gate::lacked(&verdict.deny));
            admission.verdict.merge(verdict);
        } else if matches!(case, Case::Recorded { .. }) && admission.refusal == Some(Refusal::Malformed) {
            // In a live run the `offer` gate speaks before there are any arguments to find fault with.
            let mut offer = gate::ask(journal, Stage::Offer, &[("action", journal.catalog.action_doc(action))]);
            gate::excuse(&mut offer, &journal.rules, journal.catalog, action);
            if !offer.deny.is_empty() {
                admission.verdict = offer;
            }
        }
        if !is_stopped {
            let stages = [Stage::Offer, Stage::Call, Stage::Result];
            guards
                .extend(gate::names_read(&journal.rules, journal.catalog, &stages, action).iter().map(FactRef::whole));
        }
        guards.retain(|fact| admission.grounds.values.binary_search(fact).is_err());
        admission.grounds.guards = guards.into_iter().collect();
        (admission.fences, admission.lacks_a_total) = (totals.fences.take(), totals.has_failed.get());
        admission.grounds.totals = totals.read.take();
        if admission.lacks_a_total {
            admission.object(Refusal::Condition, [Finding::new("totals", "a total cannot be read from the store")]);
        }
        admission
    }

    /// What the `.agent` file says. If the call is stopped, its arguments are not fit to show to a policy.
    fn by_the_agent(view: View, action: &Action, case: Case) -> (Self, bool) {
        let state = view.state();
        let (given, mode) = case.arguments(state, action);
        let Examined { args, stopped, broken, grounds, needs, .. } = Examined::of(view, action, &given, mode);
        let mut admission = Self {
            args: args.clone().into(),
            verdict: Verdict::default(),
            refusal: None,
            grounds,
            needs,
            checkpoints: Vec::new(),
            unjudged: None,
            target: None,
            fences: Vec::new(),
            lacks_a_total: false,
        };
        let misfit = if let Case::Recorded { misfit, .. } = case { misfit } else { None };
        if let Some(finding) = misfit.map(|problem| Finding::new(BAD_ARGUMENTS, problem)).or(stopped) {
            let refusal = if finding.rule == BAD_ARGUMENTS { Refusal::Malformed } else { Refusal::Condition };
            admission.object(refusal, [finding]);
            return (admission, true);
        }

        admission.object(Refusal::Condition, broken);
        // For a call that was made, a hard constraint of the whole run raises its own alarm.
        if !matches!(case, Case::Made(..)) {
            let foreseen = Foreseen::of(view.unrecorded(), action, &args);
            admission.needs.read.extend(foreseen.read);
            admission.object(Refusal::Condition, foreseen.broken);
        }
        if case.could_repeat(state) {
            admission.object(Refusal::Unoffered, repeats::objection(state, action, &admission.args));
            if admission.refusal.is_none() {
                admission.verdict.ask.extend(repeats::question(state, action, &admission.args));
            }
        }
        if let Case::Proposed(id) = case
            && admission.refusal.is_none()
        {
            admission.object(Refusal::Unoffered, repeats::failed_before(state, id, &admission.args));
        }
        admission.object(Refusal::Unoffered, filters::objection(view, action, case.is_undo(state)));
        if let Case::Proposed(id) = case
            && state.calls[id].proposal.by != Chooser::Recorded
        {
            admission.find_target(view, action, &args, state.calls[id].linked_query(action));
        }
        if admission.refusal.is_none() && case.could_repeat(state) && origins::is_watched(state, action) {
            let origins = Origins::of(state, action, &admission.args, &admission.grounds);
            admission.verdict.ask.extend(origins.questions(state));
        }
        admission.check_checkpoints(view, action);
        (admission, false)
    }

    fn object(&mut self, refusal: Refusal, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            self.refusal.get_or_insert(refusal);
            self.verdict.deny.push(finding);
        }
    }

    fn find_target(&mut self, view: View, action: &Action, args: &Map, query: Option<&str>) {
        match Target::of(view, action, args) {
            Ok(target) => self.target = target.map(|target| target.with_query(query)),
            Err(problem) => self.object(Refusal::Malformed, [Finding::new(BAD_ARGUMENTS, problem.to_string())]),
        }
        let Some(target) = &self.target else { return };
        let is_blanked = |text: &str| text.contains(BLANK) || text.contains(&encode(BLANK));
        if holds_blank(&self.args) || target.texts().into_iter().any(is_blanked) {
            let why = format!("a value holds {BLANK} where a secret was taken out, and is not sent on altered");
            self.object(Refusal::Condition, [Finding::new("secret", why)]);
        }
    }

    fn check_checkpoints(&mut self, view: View, action: &Action) {
        for Checked { checkpoint, failed, needs, passes } in checks_before(view, &action.name) {
            let is_first_objection = self.refusal.is_none();
            let name = checkpoint.name.clone();
            if is_first_objection {
                let read = needs.read.iter().chain(&needs.facts).cloned().collect();
                self.checkpoints.push(CheckpointResult { name: name.clone(), passes, read });
            }
            if passes {
                continue;
            }
            let why = match needs.next_judgement() {
                _ if !failed.is_empty() => text::list(failed, 8),
                Some(judgement) => {
                    self.unjudged = is_first_objection.then(|| judgement.clone());
                    "it needs a judge's score".into()
                }
                None => why_unknown(&Unknown::Missing, &needs.facts),
            };
            self.needs.add(&needs);
            self.object(Refusal::Condition, [Finding::new(&*name, why)]);
        }
    }

    /// The facts that a refusal stands on, so that a change to any of them opens the way again.
    pub(crate) fn behind(&self) -> Vec<FactRef> {
        let mut behind: BTreeSet<&FactRef> = self.needs.read.iter().chain(&self.needs.facts).collect();
        if self.refusal.is_none() || self.refusal == Some(Refusal::Unoffered) {
            behind.extend(&self.grounds.guards);
        }
        behind.into_iter().cloned().collect()
    }
}

impl<'a> Case<'a> {
    fn view(self, state: &'a State) -> View<'a> {
        let view = View::of(state);
        match self {
            Self::Proposed(id) => view.counting(Counting::Possible { except: Some(id) }),
            Self::Made(id, facts) => view.counting(Counting::Before(id)).supposing(facts),
            Self::Recorded { .. } | Self::Refused(_) => view,
        }
    }

    pub(crate) fn totals<'j>(self, journal: &Journal<'j>) -> Totals<'j> {
        match self {
            Self::Proposed(id) => journal.totals(Some(id), AsOf::Now),
            Self::Made(id, _) => journal.totals(None, AsOf::Then(journal.state().calls[id].grounds.totals.clone())),
            Self::Recorded { .. } | Self::Refused(_) => journal.totals(None, AsOf::Now),
        }
    }

    fn arguments(self, state: &State, action: &Action) -> (Map, Mode) {
        match self {
            Self::Recorded { args, .. } => (args.clone(), Mode::Recorded),
            Self::Proposed(id) if has_fixed_arguments(state, id, action) => {
                (state.calls[id].request_args(action), Mode::Fixed)
            }
            Self::Proposed(id) if state.is_session => (state.calls[id].arg_map().clone(), Mode::Recorded),
            Self::Proposed(id) | Self::Made(id, _) | Self::Refused(id) => {
                (chosen(action, &state.calls[id].args), Mode::Call)
            }
        }
    }

    fn is_undo(self, state: &State) -> bool {
        matches!(self, Self::Proposed(id) if state.calls[id].proposal.by.is_undo())
    }

    /// Another attempt at a call is not a repeat of it.
    fn could_repeat(self, state: &State) -> bool {
        match self {
            Self::Proposed(id) => state.calls[id].attempts == 0 && !self.is_undo(state),
            Self::Recorded { .. } => true,
            Self::Made(..) | Self::Refused(_) => false,
        }
    }
}

/// An `undo` takes what its write gave, a write is sent again exactly as it was, and pages or polls are of one thing.
pub(crate) fn has_fixed_arguments(state: &State, id: CallId, action: &Action) -> bool {
    let call = &state.calls[id];
    call.proposal.by.is_undo() || (call.attempts > 0 && !action.is_read()) || call.goes_on(&state.facts)
}

fn holds_blank(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(BLANK),
        Value::List(items) => items.iter().any(holds_blank),
        Value::Map(fields) => fields.iter().any(|(name, item)| name.contains(BLANK) || holds_blank(item)),
        _ => false,
    }
}

/// `offer`, then `call`.
pub(crate) fn ask_policies(
    journal: &mut Journal,
    action: &Action,
    (args, grounds): (&Value, &Grounds),
    case: Case,
    totals: &Totals,
) -> Verdict {
    let mut parts = vec![("action", journal.catalog.action_doc(action)), ("args", Doc::from(args))];
    let mut rules = journal.rules.clone();
    let action_alone = Doc::object([parts[0].clone()]);
    let is_ignored = rules.ignores_calls(&action_alone);
    let mut input = match case {
        _ if is_ignored => action_alone,
        Case::Made(id, _) => policy_input::as_of(case.view(journal.state()), &rules, id),
        Case::Proposed(id) => journal.policy_input(Stage::Call, Some(id)),
        Case::Recorded { .. } | Case::Refused(_) => journal.policy_input(Stage::Call, None),
    };
    let state = journal.state();
    if !is_ignored && rules.totals().next().is_some() {
        let all = totals::for_policies((state, &rules), totals, Stage::Call, Some((action, args)));
        input.set(None, "totals", Some(all));
    }
    let is_read = |part| !is_ignored && rules.is_read_by_any(part);
    if let Some(fields) = args.as_map().filter(|_| is_read("ledgers")) {
        parts.push(("ledgers", totals::ledgers(case.view(state), totals, fields)));
    }
    if is_read("origins") {
        let origins = match case {
            Case::Proposed(id) | Case::Made(id, _) if state.calls[id].attempts > 0 => {
                Origins::as_sent(state, action, id)
            }
            _ => Origins::of(state, action, args, grounds),
        };
        parts.push(("origins", origins.doc()));
    }
    // A review lets nothing out, so it is no decision for the log.
    if matches!(case, Case::Made(..) | Case::Refused(_)) {
        rules.observer = None;
    }
    let mut verdict = rules.decide(Stage::Offer, &input, &parts[..1]);
    verdict.merge(rules.decide(Stage::Call, &input, &parts));
    gate::excuse(&mut verdict, &rules, journal.catalog, action);
    verdict
}
