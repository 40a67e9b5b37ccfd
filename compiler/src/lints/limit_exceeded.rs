use super::{About, Example};
use crate::Severity;

pub(super) const ABOUT: About = About {
    name: "limit-exceeded",
    severity: Severity::Error,
    can_be_allowed: false,
    summary: "A definition is larger or deeper than a fixed limit.",
    why: "\
The limits keep the time and memory of a compile and of a run bounded. The message names the one that was passed.",
    example: Example {
        agent: r"
agent shop {
  /// Counts the stock.
  action count_stock() -> int { effect read; via host; retry 100 }
}",
        rego: "",
        fault: "retry 100",
        mended: "retry 5",
    },
};
