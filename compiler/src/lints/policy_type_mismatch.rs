use super::{About, Example};
use crate::Severity;

pub(super) const ABOUT: About = About {
    name: "policy-type-mismatch",
    severity: Severity::Error,
    can_be_allowed: true,
    summary: "A rule compares values that cannot match.",
    why: "\
Rego compares any two values without an error, and every string is above every number, so the rule would fire always
or never. It also covers a string that is not among a type's choices, a wrong kind of argument to a built-in
function, a malformed entry, and bad settings for a ready-made policy.",
    example: Example {
        agent: super::SHOP,
        rego: r#"
package belay.call

deny contains "too much" if {
	input.action.name == "refund"
	input.args.amount > "100"
}"#,
        fault: r#"> "100""#,
        mended: "> 100",
    },
};
