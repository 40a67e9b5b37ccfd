use std::collections::BTreeSet;

use belay_ir::{Action, Expr, Name, Via, text};

use super::{About, Code, Example};
use crate::Severity;
use crate::analysis::Subject;

pub(super) const ABOUT: About = About {
    name: "self-certified-goal",
    severity: Severity::Warning,
    can_be_allowed: true,
    summary: "The criteria read only what the model itself asserted.",
    why: "\
The model then decides when it is done, by saying so. Let a criterion read something from a tool or a person, or
have a judge or a hard constraint check the model's word against another fact.",
    example: Example {
        agent: r#"
agent shop {
  fact fixed: bool
  goal "Mend the build" { done: fixed }
  /// Says whether the build works.
  action report(works: bool) { effect read; via model; provides fixed = args.works }
}"#,
        rego: "",
        fault: "via model; provides fixed = args.works",
        mended: r#"via command ["make", "check"]; provides fixed = status == 0"#,
    },
};

pub(super) fn check(subject: &Subject) {
    let (agent, Some(goal)) = (subject.agent, subject.syntax.goals.first()) else { return };
    let criteria = || agent.criteria().iter().map(|criterion| &criterion.expr);
    let read = agent.mentioned(criteria());
    let checks = agent
        .hard
        .iter()
        .chain(agent.checkpoints.iter().flat_map(|checkpoint| &checkpoint.checks))
        .map(|check| &check.expr);
    let mut deciding = criteria().chain(checks.filter(|check| !agent.mentioned([*check]).is_disjoint(&read)));
    let mut seen = BTreeSet::new();
    if !read.is_empty() && deciding.all(|expr| is_only_asserted(subject, expr, &mut seen)) {
        let names = text::list(read.iter().map(|fact| format!("`{fact}`")), 4);
        let message = format!(
            "the model decides when this goal is met, since its criteria read only the model's own word on {names}"
        );
        let help = "add a criterion on a fact that a tool or a person provides, or a `judge`";
        subject.at.error(Code::SelfCertifiedGoal, goal.text.span, message, help);
    }
}

/// `seen` holds the facts that were taken to be so, on the way here.
fn is_only_asserted(subject: &Subject, expr: &Expr, seen: &mut BTreeSet<Name>) -> bool {
    let (agent, mut pending) = (subject.agent, vec![expr]);
    while let Some(expr) = pending.pop() {
        let is_real =
            |name: &Name| subject.position(name).is_some_and(|action| agent.actions[action].via != Via::Model);
        if expr.contains(|part| {
            matches!(part, Expr::Judge(..) | Expr::Verified(..)) || matches!(part, Expr::Called(name) if is_real(name))
        }) {
            return false;
        }
        for fact in agent.mentioned([expr]).into_iter().filter(|fact| seen.insert(fact.clone())) {
            // The model needs only one way to say it.
            let mut providers = subject.providers(&fact).iter().map(|action| &agent.actions[*action]);
            let Some(action) = providers.find(|action| passes_on(action)) else { return false };
            let given = action.params.iter().filter_map(|param| param.expr()).chain(action.via.exprs());
            let checks = action.constraints.iter().chain(&action.requires).map(|check| &check.expr);
            pending.extend(given.chain(checks.filter(|check| check.contains(|part| matches!(part, Expr::Arg(_))))));
        }
    }
    true
}

/// Whether the action's result adds nothing from outside.
fn passes_on(action: &Action) -> bool {
    match action.via {
        Via::Model => true,
        Via::Eval(_) => {
            !action.is_closed()
                || action.exprs().any(|expr| expr.contains(|part| matches!(part, Expr::Fact(_) | Expr::Entry(..))))
        }
        _ => false,
    }
}
