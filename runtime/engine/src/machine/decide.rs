//! A model's decision: from its reply to proposals, or to refusals that it is told about.

use belay_ir::{Action, FactRef, Fill, Map, Name, Type, Value, Via, text};
use belay_policy::Finding;

use crate::admission::offer::MAX_FAN_OUT;
use crate::admission::repeats::is_repeat;
use crate::disclosure::excerpts::{self, EXCERPT};
use crate::disclosure::handles::Handles;
use crate::disclosure::parts::{BadPath, Pointer};
use crate::disclosure::{Audience, Disclosure};
use crate::effects;
use crate::intake::arguments::{BadArguments, Written};
use crate::journal::{Flow, Journal};
use crate::log::{Chooser, Event, Proposal, Refusal, StepSpec, Task, Withheld};
use crate::machine::research;
use crate::model::{ModelReply, ToolCall};
use crate::prompt::tools::{GIVE_UP, MORE_TOOLS, READ, SEARCH};
use crate::query::attempts::Attempts;
use crate::query::choices::{each_item, has_provided};
use crate::query::examine::{BAD_ARGUMENTS, filled};
use crate::query::findings::open_inquiry;
use crate::query::progress::facts_of_step;
use crate::replies::{Plea, parse};
use crate::state::State;
use crate::state::calls::Phase;
use crate::state::needs::Needs;

/// Calls beyond this many in one reply are not made.
const MAX_CALLS_IN_A_REPLY: usize = 32;
const MAX_EXCERPTS_IN_A_REPLY: usize = 4;

pub(super) fn take_reply(journal: &mut Journal, reply: &ModelReply) {
    let Some(first) = reply.calls.first() else { return take_words(journal, reply.text.trim()) };
    if first.name == GIVE_UP {
        let reason = parse::<Plea>(&first.arguments).unwrap_or_default().reason;
        let reason = if reason.is_empty() { "it gave no reason".into() } else { reason.clip(500) };
        let why = format!("the model gave up: {reason}");
        match open_inquiry(journal.state()) {
            Some(_) => research::give_up(journal, &why),
            None => journal.interrupt(why),
        };
        return;
    }
    let lookups = reply.calls.iter().enumerate().filter(|(_, call)| [SEARCH, READ].contains(&&*call.name));
    for (slot, call) in lookups.take(MAX_EXCERPTS_IN_A_REPLY) {
        let text = excerpt(journal.state(), call).unwrap_or_else(|problem| format!("refused: {problem}"));
        journal.emit(Event::Excerpted { slot, text });
    }
    let has_more = journal.state().round.has_more;
    for (slot, call) in reply.calls.iter().enumerate().take(MAX_CALLS_IN_A_REPLY) {
        let is_own = [GIVE_UP, SEARCH, READ].contains(&&*call.name) || (has_more && call.name == MORE_TOOLS);
        if !is_own {
            propose(journal, Chooser::Model(Some(slot)), call);
        }
    }
    if has_more && let Some(need) = reply.calls.iter().find_map(|call| asked_for(journal.state(), call)) {
        journal.emit(Event::Widened { need });
    }
}

fn excerpt(state: &State, call: &ToolCall) -> Result<String, BadPath> {
    let plea = parse::<Plea>(&call.arguments).unwrap_or_default();
    let pointer = Pointer::read(Disclosure::new(state, Audience::Model), &plea.handle.0)?;
    match &*call.name {
        SEARCH => excerpts::search(&pointer, &plea.query.clip(300), EXCERPT),
        _ => excerpts::read(&pointer, plea.from.0.parse().unwrap_or(0), EXCERPT),
    }
}

/// To call an action that was only not shown is to ask for it.
fn asked_for(state: &State, call: &ToolCall) -> Option<String> {
    match &*call.name {
        MORE_TOOLS => Some(parse::<Plea>(&call.arguments).unwrap_or_default().need.clip(300)),
        name => is_unshown(state, name).then(|| name.to_owned()),
    }
}

fn is_unshown(state: &State, name: &str) -> bool {
    let round = &state.round;
    state.catalog.action(name).is_some_and(|action| !round.offered.contains(&action.name))
        && round.withheld.get(name).is_none_or(|each| each.rule == Withheld::SHORTLIST)
}

/// Words are never a result. Under a goal they can only be a question to the user.
fn take_words(journal: &mut Journal, words: &str) {
    let state = journal.state();
    if words.is_empty() {
        return journal.emit(Event::Told { text: "Your last reply was empty. Call one of the tools.".into() });
    }
    if state.is_conversation() && open_inquiry(state).is_none() {
        return journal.emit(Event::Said { text: words.into() });
    }
    let mut offered = state.round.offered.iter().filter_map(|name| state.catalog.action(name));
    if let Some(ask) = offered.find(|action| asks_in_free_text(action)) {
        let args = ask.open_params().map(|param| (param.field.name.clone(), words.into())).collect();
        journal.propose(Proposal::new(&ask.name, args, Chooser::Model(None), step_of(state, ask)));
        return;
    }
    let missing = if state.round.gap.is_empty() {
        String::new()
    } else {
        format!(" Still missing: {}.", state.round.gap.join(", "))
    };
    journal.emit(Event::Told {
        text: format!("The goal is not met, and saying so does not meet it.{missing} Call one of the tools."),
    });
}

fn asks_in_free_text(action: &Action) -> bool {
    match (&action.via, &Vec::from_iter(action.open_params())[..]) {
        (Via::User(_), [param]) => param.fill == Fill::Model && *param.field.ty.present() == Type::STRING,
        _ => false,
    }
}

/// Proposes the calls that one tool call stands for, or refuses it.
pub(super) fn propose(journal: &mut Journal, by: Chooser, call: &ToolCall) {
    let state = journal.state();
    let written = Written::parse(&call.arguments);
    let mut proposal = Proposal::new(&text::clip(&call.name, 80).into(), Map::new().into(), by, None);
    proposal.reason = written.as_ref().ok().and_then(|written| written.reason.clone());
    let sent = written.as_ref().ok().and_then(|written| Type::Json.conform(&written.args).ok());

    let objection = match offered(state, &call.name) {
        Err(finding) => (Refusal::Unoffered, vec![finding]),
        Ok(action) => match written.map_err(BadArguments::from).and_then(|written| arguments(state, action, written)) {
            Ok((args, cited)) => {
                let proposal =
                    Proposal { action: action.name.clone(), step: step_of(state, action), cited, ..proposal };
                for args in fan_out(state, action, args) {
                    journal.propose(Proposal { args: args.into(), ..proposal.clone() });
                }
                return;
            }
            Err(problem) => {
                let rule = if let BadArguments::FalseEvidence(_) = problem { "bad_evidence" } else { BAD_ARGUMENTS };
                (Refusal::Malformed, vec![Finding::new(rule, problem.to_string())])
            }
        },
    };
    let args = sent.filter(|args| args.as_map().is_some()).unwrap_or_else(|| Map::new().into());
    let id = journal.propose(proposal);
    effects::refuse(journal, id, args, objection, Vec::new());
}

fn offered<'a>(state: &'a State, name: &str) -> Result<&'a Action, Finding> {
    let round = &state.round;
    if let Some(action) = state.catalog.action(name).filter(|action| round.offered.contains(&action.name)) {
        Ok(action)
    } else if round.has_more && is_unshown(state, name) {
        Err(Finding::new("recall", format!("`{name}` was not among the tools shown; call it again once it is")))
    } else if let Some(withheld) = round.withheld.get(name) {
        Err(Finding::new(&withheld.rule, format!("`{name}` is not offered this round: {}", withheld.why)))
    } else {
        let fix = text::suggest(name, round.offered.iter().map(|name| &**name));
        Err(Finding::new(
            "unknown_action",
            format!("there is no such action; {}", fix.as_deref().unwrap_or("none is offered")),
        ))
    }
}

fn arguments(state: &State, action: &Action, mut written: Written) -> Result<(Map, Vec<FactRef>), BadArguments> {
    written.args = Handles::resolve_args(state, action, &written.args);
    Ok((written.typed(action)?, written.cited(state)?))
}

/// One call, or with `each`, one for every item that still needs it.
pub(super) fn fan_out(state: &State, action: &Action, given: Map) -> Vec<Map> {
    let Some(items) = each_item(state, action, &given) else { return vec![given] };
    let is_wanted = |item: &&Map| {
        let args: Value = filled(state, action, item);
        !has_provided(state, action, item, &Needs::default())
            && Attempts::of(state, &action.name).failed(&args).is_none()
            && !is_repeat(state, action, &args)
    };
    let wanted: Vec<Map> = items.iter().filter(is_wanted).take(MAX_FAN_OUT).cloned().collect();
    // With nothing left to do, one call is still put to admission, so that the model hears why.
    if wanted.is_empty() { vec![items.into_iter().next().unwrap_or(given)] } else { wanted }
}

/// The ready step that a call belongs to: one whose facts it provides, if there is one.
fn step_of(state: &State, action: &Action) -> Option<Name> {
    let ready =
        state.plan.steps().iter().filter(|step| state.round.steps.contains(&step.name) && step.may_use(&action.name));
    // Of steps that collect the same fact side by side, each gets its own call.
    let taken = |step: &StepSpec| {
        state.calls.all[state.round.first_call..]
            .iter()
            .filter(|call| call.proposal.step.as_ref() == Some(&step.name))
            .count()
    };
    let best = ready.min_by_key(|step| {
        let shared = facts_of_step(state, step).into_iter().find(|fact| action.provides_fact(fact));
        (shared.is_none(), shared.filter(|fact| state.agent().is_keyed(fact)).map(|_| taken(step)))
    });
    best.map(|step| step.name.clone())
}

/// When every call of a reply was malformed, the model is asked once more in the same round.
pub(super) fn ask_again(journal: &mut Journal) -> Option<Flow> {
    let (round, calls) = (&journal.state().round, &journal.state().calls.all);
    let made = &calls[round.first_call..];
    let Phase::Refused(_, complaint) = &made.first()?.phase else { return None };
    let is_all_malformed = made.iter().all(|call| matches!(call.phase, Phase::Refused(Refusal::Malformed, _)));
    if !is_all_malformed || !round.by_model || round.reasked {
        return None;
    }
    journal.emit(Event::ModelWanted { task: Task::Decide, complaint: Some(complaint.clone()) });
    Some(Flow::Again)
}
