use super::{About, Example};
use crate::Severity;

pub(super) const ABOUT: About = About {
    name: "policy-may-lapse",
    severity: Severity::Warning,
    can_be_allowed: true,
    summary: "A `deny` or an `ask` does not fire when something that it reads is absent.",
    why: "\
That is an optional argument or input, or a fact that may not be known yet, even if only the message reads it.
Leaving it out is then a way round the rule.

It is not reported if the action cannot be called without the fact, if the rule asks for the value on a line of its
own first, or if another rule fires when it is absent. It also covers a negation that OPA would evaluate otherwise, a rule on
a write that is asked only after the write is made, and rules beside an agent that takes no policy.",
    example: Example {
        agent: super::SHOP,
        rego: r#"
package belay.call

deny contains "too much" if {
	input.action.name == "refund"
	input.args.tip > 100
}"#,
        fault: "input.args.tip > 100",
        mended: r#"object.get(input.args, "tip", 0) > 100"#,
    },
};
