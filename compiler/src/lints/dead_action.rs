use std::collections::BTreeSet;

use belay_ir::Name;

use super::{About, Code, Example};
use crate::Severity;
use crate::analysis::Subject;
use crate::analysis::supply::Supply;
use crate::diagnostic::Diagnostic;

pub(super) const ABOUT: About = About {
    name: "dead-action",
    severity: Severity::Warning,
    can_be_allowed: true,
    summary: "An action can never be called.",
    why: "\
It waits for a fact that nothing supplies, a rule or a filter always stops it, or every plan leaves it out and
nothing else calls for it. Of several that fail for one cause, only the first is reported.",
    example: Example {
        agent: r"
agent shop {
  fact product: string
  /// Counts the stock.
  action count_stock(of: string = product) -> int { effect read; via host }
}",
        rego: "",
        fault: "fact product: string",
        mended: "input product: string",
    },
};

pub(super) fn check(subject: &Subject, supply: &mut Supply) {
    let in_use = in_use(subject);
    // An `undo` is given its arguments, so it need not wait for them.
    for (position, (action, member)) in
        subject.actions().enumerate().filter(|(_, (action, _))| !subject.undos.contains(&action.name))
    {
        let Some(node) = supply.action(position) else { continue };
        if let Some(chain) = supply.explain(node) {
            let main = member.note(format!("`{}` can never be called: {}", action.name, chain.story));
            member.at.report.push(Diagnostic::new(Code::DeadAction, main, chain.help).noting(chain.cause));
        } else if supply.is_met(node) && in_use.as_ref().is_some_and(|in_use| !in_use.contains(&position)) {
            let message = format!("no step uses `{}`, and the goal needs nothing from it", action.name);
            member.report(Code::DeadAction, message, "add it to a step's `using`, or remove it");
        }
    }
}

/// The actions that have a part in a run. `None` if any may have.
fn in_use(subject: &Subject) -> Option<BTreeSet<usize>> {
    let agent = subject.agent;
    let steps = || agent.plans.iter().flat_map(|plan| &plan.steps);
    let is_always_planned =
        agent.plans.iter().any(|plan| plan.when.is_none()) && agent.generated.is_none() && agent.research.is_none();
    if !is_always_planned || steps().any(|step| step.using.is_empty()) {
        return None;
    }
    let stand_ins = agent.actions.iter().flat_map(|action| action.fallback.iter().chain(&action.probe));
    let named: BTreeSet<&Name> = steps().flat_map(|step| &step.using).chain(stand_ins).collect();
    Some(
        subject
            .upstream(agent.exprs())
            .into_iter()
            .chain(named.into_iter().filter_map(|name| subject.position(name)))
            .collect(),
    )
}
