use std::collections::BTreeSet;

use belay_ir::{Due, Expr, Name, Via};

use super::{About, Code, Example};
use crate::Severity;
use crate::analysis::Subject;

pub(super) const ABOUT: About = About {
    name: "ungated-write",
    severity: Severity::Warning,
    can_be_allowed: true,
    summary: "Nothing but the model decides whether a write is made.",
    why: "\
No `requires`, hard constraint, checkpoint, filter or policy rule touches the action, so one bad reply is enough for
the effect. A `warn` rule does not count, and a rule that applies to every action does.",
    example: Example {
        agent: r"
agent shop {
  /// Refunds an order.
  action refund(amount: number) { effect write; via host }
}",
        rego: "",
        fault: "effect write; via host",
        mended: "effect write; requires args.amount <= 100; via host",
    },
};

pub(super) fn check(subject: &Subject) {
    let agent = subject.agent;
    let constrained = agent.mentioned(agent.hard.iter().map(|constraint| &constraint.expr));
    let mut guarded: BTreeSet<&Name> = subject.gate.gated.iter().collect();
    guarded.extend(agent.filters.iter().flat_map(|filter| &filter.actions));
    guarded.extend(
        agent
            .checkpoints
            .iter()
            .filter_map(|checkpoint| if let Due::BeforeAction(action) = &checkpoint.due { Some(action) } else { None }),
    );
    for constraint in &agent.hard {
        constraint
            .expr
            .walk(&mut |part| guarded.extend(if let Expr::Called(action) = part { Some(action) } else { None }));
    }
    // A sub-agent's own writes are checked in it.
    for (action, member) in
        subject.actions().filter(|(action, _)| !action.is_read() && !matches!(action.via, Via::Agent(_)))
    {
        let is_constrained =
            !action.constraints.is_empty() || action.provides.iter().any(|provide| constrained.contains(&provide.fact));
        if action.requires.is_empty() && !is_constrained && !guarded.contains(&action.name) {
            let message =
                format!("nothing in the agent `{}` can stop a call to the write `{}`", agent.name, action.name);
            let help = format!(
                "add a `requires`, a `hard … on {}` or a policy rule, such as `policy \"std:approvals\"`",
                action.name
            );
            member.report(Code::UngatedWrite, message, help);
        }
    }
}
