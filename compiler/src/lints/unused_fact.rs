use std::collections::BTreeSet;

use belay_ir::{Correction, Name};

use super::{About, Code, Example};
use crate::Severity;
use crate::analysis::Subject;
use crate::analysis::supply::Supply;
use crate::diagnostic::{Diagnostic, Fix};

pub(super) const ABOUT: About = About {
    name: "unused-fact",
    severity: Severity::Warning,
    can_be_allowed: true,
    summary: "A fact is never read, or never has a value.",
    why: "\
A fact that no expression and no policy reads is often a criterion or a guard that was forgotten. One that is read
and that nothing provides is always unknown. In a conversation the model reads every fact that is provided and not
`hidden`. `--fix` removes a fact that nothing mentions.",
    example: Example {
        agent: r#"
agent shop {
  fact stock: int
  fact price: number
  goal "Count the stock" { counted: known(stock) }
  /// Counts the stock.
  action count_stock() -> int { effect read; via host; provides stock = result }
}"#,
        rego: "",
        fault: r"  fact price: number
",
        mended: "",
    },
};

pub(super) fn check(subject: &Subject, supply: &Supply) {
    let agent = subject.agent;
    let ladders = agent
        .triggers
        .iter()
        .flat_map(|trigger| &trigger.ladder)
        .chain(agent.checkpoints.iter().flat_map(|checkpoint| &checkpoint.otherwise));
    let said = ladders.filter_map(|correction| match correction {
        Correction::Clarify(text) | Correction::Interrupt(Some(text)) => Some(text),
        _ => None,
    });
    let read = agent.mentioned(agent.exprs().chain(said).chain(agent.plans.iter().flat_map(|plan| &plan.why)));
    let invalidated = agent.actions.iter().flat_map(|action| &action.invalidates).map(|(fact, _)| fact);
    let named: BTreeSet<&Name> = invalidated
        .chain(agent.memory.remember.keys())
        .chain(agent.triggers.iter().flat_map(|trigger| &trigger.subject))
        .collect();
    for written in &subject.syntax.facts {
        let name = &written.field.name;
        let Some((fact, declared)) = agent.facts.get_key_value(&*name.text) else { continue };
        let (is_read, is_provided) =
            (read.contains(fact) || subject.gate.words.contains(&name.text), !subject.providers(fact).is_empty());
        let is_shown = !declared.hidden && (agent.goal.is_none() || agent.reply.is_some());
        let (message, help) = match (is_read, is_provided || declared.correctable || declared.default.is_some()) {
            (true, false) if !supply.has_explained(fact) => (
                "is read, but no action provides it",
                format!("add `provides {fact} = …` to an action, or make it an `input`"),
            ),
            (false, true) if !is_shown => {
                ("is never read", "use it in a criterion, a constraint or an action, or remove it".into())
            }
            (false, false) => ("is never provided or read", "remove it".into()),
            _ => continue,
        };
        let is_spare = !is_read && !is_provided && !declared.correctable && !named.contains(fact);
        let fix = is_spare.then(|| Fix { span: subject.at.removal(written.span), text: String::new(), is_safe: true });
        let main = subject.at.note(name.span, format!("the fact `{fact}` {message}"));
        subject.at.report.push(Diagnostic { fix, ..Diagnostic::new(Code::UnusedFact, main, help) });
    }
}
