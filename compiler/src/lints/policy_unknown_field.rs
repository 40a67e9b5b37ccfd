use super::{About, Example};
use crate::Severity;

pub(super) const ABOUT: About = About {
    name: "policy-unknown-field",
    severity: Severity::Error,
    can_be_allowed: true,
    summary: "A rule reads something that does not exist.",
    why: "\
In Rego that is undefined, so the `deny` never fires and the call goes through. It covers the parts of each stage's
input, the arguments of the actions that the rule is for, facts, inputs, results, other rules and data. A rule that
is nearly named `deny`, and that nothing uses, is reported too.",
    example: Example {
        agent: super::SHOP,
        rego: r#"
package belay.call

deny contains "too much" if {
	input.action.name == "refund"
	input.args.amont > 100
}"#,
        fault: "input.args.amont",
        mended: "input.args.amount",
    },
};
