use super::{About, Example};
use crate::Severity;

pub(super) const ABOUT: About = About {
    name: "unknown-name",
    severity: Severity::Error,
    can_be_allowed: false,
    summary: "A name is not declared.",
    why: "\
It covers types, facts, fields, actions, tags, steps, functions and files. The nearest name is offered, and `--fix`
takes it if only the case differs.",
    example: Example {
        agent: r#"
agent shop {
  fact stock: int
  goal "Count the stock" { counted: known(stcok) }
  /// Counts the stock.
  action count_stock() -> int { effect read; via host; provides stock = result }
}"#,
        rego: "",
        fault: "known(stcok)",
        mended: "known(stock)",
    },
};
