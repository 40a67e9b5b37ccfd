//! A run's report, for an audience.

use std::collections::{BTreeMap, BTreeSet};

use belay_ir::{FactRef, Name, Value};
use belay_policy::Party;
use serde_json::Value as Json;

use crate::disclosure::{Disclosure, question};
use crate::log::{CallId, Change, Remedy, Rollback, Status, Wait};
use crate::query::standing::Standing;
use crate::query::waits::Waits;
use crate::report::{Correction, FactReport, Needed, Point, Report, Waiting};
use crate::state::State;
use crate::state::calls::Phase;
use crate::state::plan::Made;
use crate::state::view::View;

pub(crate) fn report(shown: Disclosure) -> Report {
    let state = shown.state;
    let (agent, standing) = (state.agent(), Standing::of(state));
    let output = state.ending.output.as_ref().filter(|_| state.status == Status::Finished);
    let soft_misses = agent.soft.iter().filter(|soft| View::of(state).truth(&soft.expr) != Ok(true));
    let constraints =
        state.person.constraints.iter().map(|each| (each.name.to_string(), shown.text(&each.requirement.to_string())));
    let (wait, approvals) =
        (state.wait.as_ref().filter(|_| state.status == Status::Waiting), Waits { state, path: &[] }.approvals());
    let is_only_one = approvals.iter().eq(wait);
    Report {
        run: state.run.to_string(),
        agent: agent.name.to_string(),
        status: state.status,
        reason: state.ending.reason.as_deref().map(|reason| shown.text(reason)),
        output: output.map_or(Json::Null, |output| shown.output(output).to_tagged_json()),
        reply: state.ending.reply.clone(),
        is_reply_outdated: state.ending.is_reply_outdated,
        criteria: standing
            .criteria
            .iter()
            .map(|(each, weighed)| (each.name.to_string(), weighed.truth.clone().ok()))
            .collect(),
        soft_misses: soft_misses.map(|soft| soft.name.to_string()).collect(),
        inputs: inputs(shown),
        facts: agent.facts.keys().filter_map(|name| Some((name.to_string(), fact(shown, name)?))).collect(),
        missing: standing.needs.names().map(|name| shown.text(&name)).collect(),
        waiting: wait.map(|wait| waiting(shown.wait(wait))),
        approvals: approvals.iter().filter(|_| !is_only_one).map(|wait| waiting(shown.wait(wait))).collect(),
        usage: state.spent().usage(),
        constraints: constraints.collect(),
        corrections: state.recovery.corrections.iter().map(|made| correction(shown, made)).collect(),
        standing: writes_in_question(state).map(|id| shown.text(&state.title(id))).collect(),
        unknown: unknown_writes(state).iter().map(|title| shown.text(title)).collect(),
        question: question::report(shown),
    }
}

fn inputs(shown: Disclosure) -> BTreeMap<String, Json> {
    let mut inputs = BTreeMap::new();
    for input in &shown.state.agent().inputs {
        let fact = FactRef::whole(&input.field.name);
        if let Some(value) = shown.state.facts.value(&fact) {
            inputs.insert(fact.name.to_string(), shown.fact(&fact, &value).to_tagged_json());
        }
    }
    inputs
}

fn fact(shown: Disclosure, name: &Name) -> Option<FactReport> {
    let (facts, whole) = (&shown.state.facts, FactRef::whole(name));
    let keyed = || facts.within(&whole).filter_map(|(fact, entry)| Some((fact.key.as_ref()?, entry)));
    let value = match facts.get(&whole) {
        Some(entry) => entry.value.clone(),
        None => keyed().map(|(key, entry)| (key.clone(), entry.value.clone())).collect::<Value>(),
    };
    Some(FactReport {
        trust: facts.within(&whole).map(|(_, entry)| entry.trust()).min()?,
        value: shown.fact(&whole, &value).to_tagged_json(),
        keys: keyed().map(|(key, entry)| (shown.name(key).to_string(), entry.trust())).collect(),
    })
}

/// The writes that stand on a corrected fact, or wait to be undone or reviewed.
fn writes_in_question(state: &State) -> impl Iterator<Item = CallId> {
    let recovery = &state.recovery;
    let all: BTreeSet<&CallId> =
        recovery.standing.iter().chain(&recovery.undo).chain(&recovery.writes_to_review).collect();
    all.into_iter().copied().filter(|id| state.calls[*id].phase == Phase::Done)
}

fn unknown_writes(state: &State) -> Vec<String> {
    let own = state.calls.unknown.iter().filter(|id| !state.subs.contains_key(id)).map(|id| state.title(*id));
    own.chain(state.subs.values().flat_map(unknown_writes)).collect()
}

fn correction(shown: Disclosure, made: &Made) -> Correction {
    let (state, alarm) = (shown.state, &made.alarm);
    let (correction, rollback, steps): (String, Option<&Rollback>, &[Change]) = match &made.remedy {
        Remedy::Rollback(rollback) => ("rollback".into(), Some(rollback), &[]),
        Remedy::Replan { scope, changes, retracted, .. } => (format!("replan {scope}"), retracted.as_deref(), changes),
        Remedy::Retry { .. } => ("retry".into(), None, &[]),
        Remedy::Clarify { .. } => ("clarify".into(), None, &[]),
        Remedy::Interrupt | Remedy::Tell => ("interrupt".into(), None, &[]),
    };
    let text = |name: Option<&Name>| name.map(Name::to_string);
    let failed = alarm.call.map(|id| &state.calls[id].proposal.action).or(alarm.subject.as_ref());
    let mut correction = Correction {
        round: made.round,
        event: alarm.title(),
        message: shown.text_about(alarm.call, &alarm.message),
        correction,
        failed_at: Point { step: text(alarm.step.as_ref()), name: text(failed), fact: None },
        root_cause: None,
        confirmed: made.confirmed,
        restored: None,
        restart: None,
        kept: Vec::new(),
        redone: Vec::new(),
        undone: Vec::new(),
        steps: steps.to_vec(),
    };
    if let Some(Rollback { cause, restored, kept, redone, undo, .. }) = rollback {
        let fact = Some(shown.fact_ref(&cause.fact).to_string());
        let point = Point { step: text(cause.step.as_ref()), name: text(Some(&cause.action)), fact };
        // A reading that came out the same was no cause.
        correction.root_cause = (made.confirmed != Some(false)).then_some(point);
        correction.restored = text(restored.as_ref()).or_else(|| Some("start".into()));
        correction.restart = text(cause.step.as_ref().or(Some(&cause.action)));
        correction.kept = kept.iter().map(Name::to_string).collect();
        correction.redone = redone.iter().map(Name::to_string).collect();
        correction.undone = undo.iter().map(|id| shown.text(&state.title(*id))).collect();
    }
    correction
}

pub(crate) fn waiting(wait: Wait) -> Waiting {
    let party = |party| if party == Party::User { "user".into() } else { "approver".into() };
    Waiting {
        id: wait.id,
        kind: wait.kind,
        prompt: wait.prompt,
        expects: wait.expects,
        action: wait.call.as_ref().map(|(action, _)| action.to_string()),
        args: wait.call.as_ref().map_or(Json::Null, |(_, args)| args.to_tagged_json()),
        rules: wait.rules,
        of: wait.of.map(party),
        expires: wait.expires.map(|time| time.to_string()),
        needs: wait
            .quorums
            .iter()
            .map(|quorum| Needed { role: quorum.role.to_string(), people: quorum.people })
            .collect(),
        approved_by: wait.agreed,
    }
}
