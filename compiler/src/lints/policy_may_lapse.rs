use super::{About, Example};
use crate::Severity;

pub(super) const ABOUT: About = About {
    name: "policy-may-lapse",
    severity: Severity::Warning,
    can_be_allowed: true,
    summary: "A `deny` or an `ask` does not fire when an optional value that it tests is left out.",
    why: "\
The gate withholds a call when a rule lacks a fact, and denies it when a rule lacks a limit. An optional argument or
input that is left out is neither, so leaving it out is a way round the rule. The same goes for a fact that is not yet
known at `belay.start`, `belay.model` or `belay.replan`, which wait for none.

It is not reported if the rule first says `!= null` of the value, or if another rule fires when it is absent. It also
covers a rule on a write that is asked only after the write is made, and rules beside an agent that takes no policy.",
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
