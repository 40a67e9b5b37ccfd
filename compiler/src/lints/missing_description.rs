use super::{About, Code, Example};
use crate::Severity;
use crate::analysis::Subject;

pub(super) const ABOUT: About = About {
    name: "missing-description",
    severity: Severity::Warning,
    can_be_allowed: true,
    summary: "An action has no `///` description.",
    why: "\
The description is what a model reads to choose the action and to plan with it. A `//` comment is not one.",
    example: Example {
        agent: r"
agent shop {
  // Counts the stock.
  action count_stock() -> int { effect read; via host }
}",
        rego: "",
        fault: "  // Counts the stock.",
        mended: "  /// Counts the stock.",
    },
};

pub(super) fn check(subject: &Subject) {
    for (action, member) in subject.actions().filter(|(action, _)| action.description.trim().is_empty()) {
        let help = "write what it does on the line above it, after `///`";
        member.report(Code::MissingDescription, format!("the action `{}` has no description", action.name), help);
    }
}
