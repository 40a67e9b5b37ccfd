use belay_ir::{Expr, Via};

use super::{About, Code, Example};
use crate::Severity;
use crate::analysis::Subject;

pub(super) const ABOUT: About = About {
    name: "assumed-fact",
    severity: Severity::Warning,
    can_be_allowed: true,
    summary: "A criterion or a hard constraint is content with a fact's default, though a read could give its value.",
    why: "\
A fact with a default is known from the start, so nothing has to read it. The rule then holds on an assumption. Take
the default away, and the run goes and gets the fact.",
    example: Example {
        agent: r#"
agent shop {
  fact blocked: bool = false
  hard open "The account is not blocked" on pay: not blocked
  /// Says whether the account is blocked.
  action check() -> bool { effect read; via host; provides blocked = result }
  /// Pays the bill.
  action pay() { effect write; via host }
}"#,
        rego: "",
        fault: "bool = false",
        mended: "bool",
    },
};

pub(super) fn check(subject: &Subject) {
    let agent = subject.agent;
    let on_actions = agent.actions.iter().flat_map(|action| &action.constraints);
    let rules = agent.criteria().iter().chain(&agent.hard).chain(on_actions).map(|rule| &rule.expr);
    // `verified` is never true of a default.
    let read = agent.mentioned(rules.filter(|rule| !rule.contains(|part| matches!(part, Expr::Verified(..)))));
    for written in &subject.syntax.facts {
        let (name, Some(default)) = (written.field.name.text.as_str().into(), &written.default) else { continue };
        let mut providers = subject.providers(&name).iter().map(|position| &agent.actions[*position]);
        let source = providers.find(|action| action.is_read() && !matches!(action.via, Via::Eval(_) | Via::Model));
        if let Some(source) = source.filter(|_| read.contains(&name)) {
            let message = format!("rules hold on this default, so `{}` need never be called", source.name);
            let help = format!("take the default away, or ask for `verified({name})` in the rule");
            subject.at.error(Code::AssumedFact, default.span, message, help);
        }
    }
}
