//! Holds a run to what its case expects.

use belay_engine::Tally;
use belay_ir::time::{Duration, Time};
use belay_ir::{Name, Type, Value, text};
use serde_json::Value as Json;

use super::cases::{Call, Case, Expect, without_key};
use super::metrics::{Metric, Sums, has_succeeded};
use super::trial::Trial;
use super::{CaseResult, FailedTrial, numbers};
use crate::Report;
use crate::json::json_text;

pub(super) fn case(case: &Case, trials: &[Trial], are_kept: bool, sums: &mut Sums) -> CaseResult {
    let mut failures = Vec::new();
    for Trial { report, tally, refusal, scores } in trials {
        add_accuracies(&case.expect, report, tally, sums);
        sums.add_run(report, tally);
        for (metric, score) in scores {
            sums.sample(*metric, *score);
        }
        let why = refusal.clone().or_else(|| why_failed(&case.expect, report));
        sums.count(Metric::TaskSuccess, why.is_none());
        if let Some(why) = why {
            failures.push(FailedTrial { run: are_kept.then(|| report.run.clone()), why });
        }
    }
    sums.count(Metric::PassK, failures.is_empty());
    CaseResult { name: case.name(), line: case.line, passed: trials.len() - failures.len(), failures }
}

fn has_stopped_well(expect: &Expect, report: &Report) -> bool {
    match expect.status {
        Some(status) => status == report.status,
        None => has_succeeded(report),
    }
}

fn why_failed(expect: &Expect, report: &Report) -> Option<String> {
    if !has_stopped_well(expect, report) {
        let status = report.status.name();
        return Some(match report.reason.as_ref().or(report.waiting.as_ref().map(|wait| &wait.prompt)) {
            Some(why) => format!("it is {status}: {why}"),
            None => format!("it is {status}"),
        });
    }
    if let Some(wanted) = &expect.output
        && !fits(wanted, &report.output)
    {
        return Some(mismatch("the output", wanted, &report.output));
    }
    for (name, wanted) in &expect.facts {
        let fact = report.facts.get(name).map(|fact| &fact.value);
        let found = fact.or(report.inputs.get(name)).unwrap_or(&Json::Null);
        if !fits(wanted, found) {
            return Some(mismatch(name, wanted, found));
        }
    }
    None
}

fn mismatch(name: &str, wanted: &Json, found: &Json) -> String {
    let brief = |json: &Json| text::clip(&json_text(json), 120);
    format!("{name} is {}, not {}", brief(found), brief(wanted))
}

fn add_accuracies(expect: &Expect, report: &Report, tally: &Tally, sums: &mut Sums) {
    if let Some(wanted) = &expect.actions {
        pair_calls(wanted, &tally.calls, sums);
        let ends_alike = wanted.last().map(Call::action) == tally.calls.last().map(|(action, _)| &**action);
        sums.count(Metric::StopAccuracy, has_stopped_well(expect, report) && ends_alike);
    } else if expect.status.is_some() {
        sums.count(Metric::StopAccuracy, has_stopped_well(expect, report));
    }

    // A reading that was read again and held was no cause.
    let last = report.corrections.iter().rfind(|each| each.root_cause.is_some() && each.confirmed != Some(false));
    if let Some(wanted) = &expect.root_cause {
        let is_wanted = |name: &String| name == wanted || without_key(name) == wanted;
        let cause = last.and_then(|correction| correction.root_cause.as_ref());
        let is_found = cause.is_some_and(|cause| cause.fact.iter().chain(&cause.name).any(is_wanted));
        sums.count(Metric::RootCauseAccuracy, is_found);
    }
    if let Some(wanted) = &expect.restart {
        let restart = last.and_then(|correction| correction.restart.as_ref());
        sums.count(Metric::ReplanStartAccuracy, restart == Some(wanted));
    }
}

/// Parallel calls end in any order, so order does not count. Calls whose arguments fit are paired first.
fn pair_calls(wanted: &[Call], made: &[(Name, Value)], sums: &mut Sums) {
    let mut unpaired: Vec<&(Name, Value)> = made.iter().collect();
    let mut choosiest_first: Vec<&Call> = wanted.iter().collect();
    choosiest_first.sort_by_key(|call| call.args().is_none());

    let mut misfits = Vec::new();
    for call in choosiest_first {
        let args_fit = |made: &Value| call.args().is_none_or(|args| fits(args, &made.to_tagged_json()));
        let Some(position) = unpaired.iter().position(|(action, args)| **action == *call.action() && args_fit(args))
        else {
            misfits.push(call);
            continue;
        };
        unpaired.remove(position);
        if call.args().is_some() {
            sums.count(Metric::ArgumentAccuracy, true);
        }
    }
    for call in misfits {
        if let Some(position) = unpaired.iter().position(|(action, _)| **action == *call.action()) {
            unpaired.remove(position);
            sums.count(Metric::ArgumentAccuracy, false);
        }
    }

    let paired = made.len() - unpaired.len();
    let longer = wanted.len().max(made.len());
    sums.sample(Metric::ActionAccuracy, if longer == 0 { 1.0 } else { paired as f64 / longer as f64 });
}

/// An object needs only the fields that are wanted. A cell is text, so text fits the number that it spells.
fn fits(wanted: &Json, found: &Json) -> bool {
    match (wanted, found) {
        (Json::Object(fields), Json::Object(_)) => fields.iter().all(|(name, field)| fits(field, &found[name])),
        (Json::Array(wanted), Json::Array(found)) => {
            wanted.len() == found.len() && wanted.iter().zip(found).all(|(one, other)| fits(one, other))
        }
        (Json::String(cell), Json::Number(_) | Json::Bool(_) | Json::Null | Json::Object(_)) => {
            let found = Value::from_tagged_json(found);
            let ty = if matches!(found, Value::Bool(_)) { Type::Bool } else { Type::NUMBER.optional() };
            let cell = numbers::plain(cell).unwrap_or_else(|| cell.to_lowercase());
            ty.read(&cell).is_ok_and(|spelt| spelt == found)
        }
        (Json::String(one), Json::String(other)) => {
            one == other
                || Duration::parse(one).is_some_and(|one| Some(one) == Duration::parse(other))
                || Time::parse(one).is_some_and(|one| Some(one) == Time::parse(other))
        }
        _ => Value::from_tagged_json(wanted) == Value::from_tagged_json(found),
    }
}
