use belay_dsl::ast::Clause;
use belay_ir::{Action, Correction, Signal};

use super::{About, Code, Example};
use crate::Severity;
use crate::analysis::Subject;
use crate::diagnostic::{Diagnostic, Fix};

pub(super) const ABOUT: About = About {
    name: "unsafe-retry",
    severity: Severity::Warning,
    can_be_allowed: true,
    summary: "A write that is not idempotent asks to be retried.",
    why: "\
A second try could do it twice, so Belay never retries such a write once it may have been sent, and waits for a
person instead. The `retry` promises what will not happen. If the server honours `Idempotency-Key`, or the write is
the same twice, say so.",
    example: Example {
        agent: r"
agent shop {
  /// Refunds an order.
  action refund(amount: number) { effect write; requires args.amount <= 100; via host; retry 3 }
}",
        rego: "",
        fault: "effect write;",
        mended: "effect write idempotent;",
    },
};

const HELP: &str = "remove `retry`, or declare the effect `idempotent` if making the call twice does no more than once";

pub(super) fn check(subject: &Subject) {
    let message = |action: &Action| format!("`{}` is not idempotent, so a retry could repeat its effect", action.name);
    for (action, member) in subject.actions().filter(|(action, _)| !action.is_repeatable() && action.retries > 0) {
        let mut clauses = member.syntax.clauses.iter();
        let Some(span) =
            clauses.find_map(
                |(keyword, clause)| {
                    if let Clause::Retry(count) = clause { Some(keyword.span.to(count.span)) } else { None }
                },
            )
        else {
            continue;
        };
        // The count also bounds the tries of a call that was certainly never sent.
        let fix = Fix {
            span: member.at.removal(span),
            text: String::new(),
            is_safe: action.retries == Action::DEFAULT_RETRIES,
        };
        member.at.report.push(Diagnostic {
            fix: Some(fix),
            ..Diagnostic::new(Code::UnsafeRetry, member.at.note(span, message(action)), HELP)
        });
    }
    for (trigger, written) in subject.agent.triggers.iter().zip(&subject.syntax.triggers) {
        let retried = trigger
            .subject
            .as_ref()
            .filter(|_| trigger.signal == Signal::ActionFailed && trigger.ladder.contains(&Correction::Retry));
        if let Some((action, _)) = retried
            .and_then(|name| subject.position(name))
            .map(|action| subject.action(action))
            .filter(|(action, _)| !action.is_repeatable())
        {
            subject.at.error(Code::UnsafeRetry, written.event.span, message(action), HELP);
        }
    }
}
