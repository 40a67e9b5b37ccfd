use super::{About, Example};
use crate::Severity;

pub(super) const ABOUT: About = About {
    name: "cycle",
    severity: Severity::Error,
    can_be_allowed: false,
    summary: "Declarations depend on each other.",
    why: "\
It covers types, `let` names, steps, fallbacks, imports, sub-agents and Rego rules. None of them could ever be
worked out.",
    example: Example {
        agent: r"
agent shop {
  input price: number
  let net = gross - 5
  let gross = net + 5
}",
        rego: "",
        fault: "let gross = net + 5",
        mended: "let gross = price",
    },
};
