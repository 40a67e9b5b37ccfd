use std::collections::BTreeSet;

use belay_ir::{Name, Prerequisite, Wanted};

use super::{About, Code, Example};
use crate::Severity;
use crate::analysis::supply::Supply;
use crate::analysis::{Placed, Subject};
use crate::diagnostic::Diagnostic;

pub(super) const ABOUT: About = About {
    name: "unreachable-goal",
    severity: Severity::Error,
    can_be_allowed: true,
    summary: "No order of actions can supply what the goal reads.",
    why: "\
Every run would end stuck. The message gives the chain from a criterion, a hard constraint or the output to the
break: a fact with no provider, actions that wait for each other, or a provider that a rule or a filter always
stops. One break is reported once.

It is only a warning if the run could still be saved: by a user who gives a `correctable` fact at the start, or by a
replan, when a step's `using` leaves out what its `until` needs.",
    example: Example {
        agent: r#"
agent shop {
  fact product: string
  fact stock: int
  goal "Count the stock" { counted: known(stock) }
  /// Counts the stock.
  action count_stock(of: string = product) -> int { effect read; via host; provides stock = result }
}"#,
        rego: "",
        fault: "fact product: string",
        mended: "input product: string",
    },
};

/// Leaves the graph settled with the user's facts given.
pub(super) fn check(subject: &Subject, supply: &mut Supply, goals: &[(usize, Placed)]) {
    supply.settle(true);
    let is_lost: Vec<bool> = goals.iter().map(|(node, _)| !supply.is_met(*node)).collect();
    report(supply, goals.iter(), Severity::Error);
    if subject.agent.facts.values().any(|fact| fact.correctable) {
        supply.settle(false);
        report(
            supply,
            goals.iter().zip(&is_lost).filter(|(_, is_lost)| !**is_lost).map(|(goal, _)| goal),
            Severity::Warning,
        );
        supply.settle(true);
    }
    if !is_lost.contains(&true) {
        check_steps(subject);
    }
}

fn report<'a>(supply: &mut Supply, goals: impl Iterator<Item = &'a (usize, Placed<'a>)>, severity: Severity) {
    for (node, goal) in goals {
        let Some(chain) = supply.explain(*node) else { continue };
        let main = goal.note(format!("{} can never be met: {}", goal.title, chain.story));
        goal.at.report.push(Diagnostic {
            severity,
            ..Diagnostic::new(Code::UnreachableGoal, main, chain.help).noting(chain.cause)
        });
    }
}

fn check_steps(subject: &Subject) {
    for (plan, written) in subject.plans().filter(|(plan, _)| plan.steps.iter().all(|step| !step.using.is_empty())) {
        let usable: BTreeSet<&Name> = plan.steps.iter().flat_map(|step| &step.using).collect();
        let is_left_out = |fact: &Name| {
            let providers = subject.providers(fact);
            !providers.is_empty()
                && providers.iter().all(|action| !usable.contains(&subject.agent.actions[*action].name))
        };
        for (step, written) in plan.steps.iter().zip(&written.steps) {
            let Some(fact) = certain(&subject.agent.prerequisite(&step.until.expr, Wanted::True), &is_left_out) else {
                continue;
            };
            let provider = &subject.agent.actions[subject.providers(&fact)[0]].name;
            let main = subject.at.note(
                written.name.span,
                format!("the step `{}` needs `{fact}`, and no step uses an action that provides it", step.name),
            );
            let diagnostic = Diagnostic::new(Code::UnreachableGoal, main, format!("add `{provider}` to its `using`"));
            subject.at.report.push(Diagnostic { severity: Severity::Warning, ..diagnostic });
        }
    }
}

/// A fact that is needed whichever way the condition is met.
fn certain(needs: &Prerequisite, wanted: &impl Fn(&Name) -> bool) -> Option<Name> {
    match needs {
        Prerequisite::Fact(fact) => wanted(fact).then(|| fact.clone()),
        Prerequisite::All(parts) => parts.iter().find_map(|part| certain(part, wanted)),
        _ => None,
    }
}
