use super::{About, Example};
use crate::Severity;

pub(super) const ABOUT: About = About {
    name: "policy-unknown-function",
    severity: Severity::Error,
    can_be_allowed: false,
    summary: "A function does not exist, may not be used, or takes other arguments.",
    why: "\
The evaluator would notice only when a decision reached it, and then deny that call. Functions that use the network,
the clock or chance are refused, since a decision must be repeatable.",
    example: Example {
        agent: super::SHOP,
        rego: r#"
package belay.call

deny contains "too much" if {
	input.action.name == "refund"
	starts_with(input.args.order, "test-")
}"#,
        fault: "starts_with(",
        mended: "startswith(",
    },
};
