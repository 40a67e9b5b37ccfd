use std::collections::BTreeSet;

use belay_ir::{Due, Effect, Name};

use super::{About, Code, Example};
use crate::Severity;
use crate::analysis::Subject;

pub(super) const ABOUT: About = About {
    name: "missing-checkpoint",
    severity: Severity::Warning,
    can_be_allowed: true,
    summary: "A long plan, or an irreversible step, has no checkpoint before it.",
    why: "\
A wrong fact is then carried to the end, or into something that cannot be taken back. A plan is long from five
steps. A checkpoint counts if it comes before the action, after an earlier step, or every few rounds.",
    example: Example {
        agent: r#"
agent shop {
  fact stock: int
  fact sent: bool
  goal "Ship it" { sent: sent }
  /// Counts the stock.
  action count_stock() -> int { effect read; via host; provides stock = result }
  /// Ships the order.
  action ship() -> bool { effect irreversible; requires known(stock); via host; provides sent = result }
  plan {
    step count "Count" { using count_stock; until known(stock) }
    step send "Ship" { after count; using ship; until known(sent) }
  }
}"#,
        rego: "",
        fault: "  plan {",
        mended: r"  checkpoint counted after count { enough: stock > 0 }
  plan {",
    },
};

const LONG_PLAN: usize = 5;

pub(super) fn check(subject: &Subject) {
    let agent = subject.agent;
    let (mut after, mut before) = (BTreeSet::<&Name>::new(), BTreeSet::<&Name>::new());
    for checkpoint in &agent.checkpoints {
        match &checkpoint.due {
            Due::AfterStep(step) => after.insert(step),
            Due::BeforeAction(action) => before.insert(action),
            Due::EveryRounds(_) => return,
        };
    }
    let is_exposed =
        |action: &&belay_ir::Action| action.effect == Effect::Irreversible && !before.contains(&action.name);
    let any_exposed = agent.actions.iter().any(|action| is_exposed(&action));
    for (plan, written) in subject.plans() {
        let mut is_reported = false;
        for (step, written) in plan.steps.iter().zip(&written.steps).filter(|_| any_exposed) {
            let actions = subject.actions_of(plan, step);
            if let Some(action) = actions.iter().map(|action| &agent.actions[*action]).find(is_exposed)
                && plan.before(step).is_disjoint(&after)
            {
                let message = format!(
                    "the step `{}` calls the irreversible `{}` with no checkpoint before it",
                    step.name, action.name
                );
                subject.at.error(
                    Code::MissingCheckpoint,
                    written.name.span,
                    message,
                    format!("add `checkpoint NAME before {} {{ … }}`", action.name),
                );
                is_reported = true;
            }
        }
        let is_checked = |step: &belay_ir::Step| {
            after.contains(&step.name)
                || (!before.is_empty()
                    && (step.using.is_empty() || step.using.iter().any(|action| before.contains(action))))
        };
        if plan.steps.len() >= LONG_PLAN && !is_reported && !plan.steps.iter().any(is_checked) {
            let message = format!("this plan has {} steps and no checkpoint", plan.steps.len());
            subject.at.error(
                Code::MissingCheckpoint,
                written.keyword,
                message,
                "add `checkpoint NAME after STEP { … }` where a wrong fact would first show",
            );
        }
    }
}
