use super::{About, Example};
use crate::Severity;

pub(super) const ABOUT: About = About {
    name: "policy-syntax",
    severity: Severity::Error,
    can_be_allowed: false,
    summary: "A Rego or data file does not parse.",
    why: "\
Policies are Rego v1, in which a rule needs `if`, and a set needs `contains`. The other files are still checked.",
    example: Example {
        agent: super::SHOP,
        rego: r#"
package belay.call

deny["too much"] {
	input.action.name == "refund"
	input.args.amount > 100
}"#,
        fault: r#"deny["too much"] {"#,
        mended: r#"deny contains "too much" if {"#,
    },
};
