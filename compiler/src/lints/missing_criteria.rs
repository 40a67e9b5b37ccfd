use super::{About, Example};
use crate::Severity;

pub(super) const ABOUT: About = About {
    name: "missing-criteria",
    severity: Severity::Error,
    can_be_allowed: false,
    summary: "A goal, a step or a checkpoint does not say when it is met.",
    why: "\
Code decides when work is done, so it needs something to evaluate. An agent with no end to reach is a conversation:
leave its `goal` out.",
    example: Example {
        agent: r#"
agent shop {
  fact stock: int
  goal "Count the stock" {}
  /// Counts the stock.
  action count_stock() -> int { effect read; via host; provides stock = result }
}"#,
        rego: "",
        fault: r#"goal "Count the stock" {}"#,
        mended: r#"goal "Count the stock" { counted: known(stock) }"#,
    },
};
