//! Holds a run to what its case expects.

use belay_engine::Tally;
use belay_ir::time::{Duration, Time};
use belay_ir::{Value, text};
use belay_runtime::Report;
use serde_json::Value as Json;

use super::cases::{Call, Expect};
use super::metrics::{Sums, has_succeeded};

/// Adds to the accuracies. Gives why the task failed, if it did.
pub(super) fn grade(expect: &Expect, report: &Report, tally: &Tally, sums: &mut Sums) -> Option<String> {
    let has_stopped_well = expect.status.map_or(has_succeeded(report), |status| status == report.status);
    let matched = expect.actions.as_ref().map(|wanted| grade_calls(wanted, tally, sums));
    if expect.status.is_some() || matched.is_some() {
        sums.count("stop_accuracy", has_stopped_well && matched.unwrap_or(true));
    }
    // A reading that was read again and held was no cause.
    let last = report.corrections.iter().rfind(|each| each.root_cause.is_some() && each.confirmed != Some(false));
    if let Some(wanted) = &expect.root_cause {
        let names =
            last.iter().flat_map(|each| &each.root_cause).flat_map(|cause| cause.fact.iter().chain(&cause.name));
        sums.count(
            "root_cause_accuracy",
            names.into_iter().any(|name| name == wanted || name.split('[').next() == Some(wanted)),
        );
    }
    if let Some(wanted) = &expect.restart {
        sums.count("replan_start_accuracy", last.is_some_and(|each| each.restart.as_ref() == Some(wanted)));
    }
    if !has_stopped_well {
        let why = report.reason.as_ref().or(report.waiting.as_ref().map(|wait| &wait.prompt));
        return Some(format!(
            "it is {}{}",
            report.status.name(),
            why.map(|why| format!(": {why}")).unwrap_or_default()
        ));
    }
    let found = |name: &str| report.facts.get(name).map(|fact| &fact.value).or(report.inputs.get(name));
    let facts = expect.facts.iter().map(|(name, wanted)| (&**name, wanted, found(name).unwrap_or(&Json::Null)));
    let mut wanted = expect.output.iter().map(|wanted| ("the output", wanted, &report.output)).chain(facts);
    let brief = |json: &Json| text::clip(&json.to_string(), 120);
    wanted
        .find(|(_, wanted, found)| !fits(wanted, found))
        .map(|(name, wanted, found)| format!("{name} is {}, not {}", brief(found), brief(wanted)))
}

/// Gives whether the run's last call was the last that is expected.
fn grade_calls(wanted: &[Call], tally: &Tally, sums: &mut Sums) -> bool {
    let (mut unmatched, mut matched): (Vec<_>, usize) = (tally.calls.iter().collect(), 0);
    let args_fit = |call: &Call, made: &Value| call.parts().1.is_none_or(|args| fits(args, &made.to_json()));
    // Parallel calls end in any order, so order does not count. Those whose arguments fit are paired first.
    let mut left: Vec<&Call> = wanted.iter().collect();
    left.sort_by_key(|call| call.parts().1.is_none());
    for is_strict in [true, false] {
        left.retain(|call| {
            let pair = unmatched
                .iter()
                .position(|(action, args)| **action == *call.parts().0 && (!is_strict || args_fit(call, args)));
            let Some(position) = pair else { return true };
            unmatched.remove(position);
            matched += 1;
            call.parts().1.into_iter().for_each(|_| sums.count("argument_accuracy", is_strict));
            false
        });
    }
    let most = wanted.len().max(tally.calls.len());
    sums.add("action_accuracy", if most == 0 { 1.0 } else { matched as f64 / most as f64 }, 1.0);
    wanted.last().map(|call| call.parts().0) == tally.calls.last().map(|(action, _)| &**action)
}

/// An object needs only the fields that are wanted. A cell is text, so text fits the number that it spells.
fn fits(wanted: &Json, found: &Json) -> bool {
    match (wanted, found) {
        (Json::Object(fields), Json::Object(_)) => fields.iter().all(|(name, field)| fits(field, &found[name])),
        (Json::Array(wanted), Json::Array(found)) => {
            wanted.len() == found.len() && wanted.iter().zip(found).all(|(one, other)| fits(one, other))
        }
        (Json::String(cell), Json::Number(_) | Json::Bool(_) | Json::Null) => {
            serde_json::from_str(&cell.to_lowercase())
                .is_ok_and(|spelt: Json| !spelt.is_string() && fits(&spelt, found))
        }
        (Json::String(one), Json::String(other)) => {
            one == other
                || Duration::parse(one).is_some_and(|one| Some(one) == Duration::parse(other))
                || Time::parse(one).is_some_and(|one| Some(one) == Time::parse(other))
        }
        _ => Value::from_json(wanted) == Value::from_json(found),
    }
}
