use super::{About, Example};
use crate::Severity;

pub(super) const ABOUT: About = About {
    name: "duplicate-name",
    severity: Severity::Error,
    can_be_allowed: false,
    summary: "A name or a clause is given twice.",
    why: "\
Inputs, facts and `let` names share one namespace. Neither of the two would clearly win, so both are refused.",
    example: Example {
        agent: r"
agent shop {
  input product: string
  input product: int
}",
        rego: "",
        fault: "input product: int",
        mended: "input quantity: int",
    },
};
