use super::{About, Example};
use crate::Severity;

pub(super) const ABOUT: About = About {
    name: "policy-unknown-action",
    severity: Severity::Error,
    can_be_allowed: true,
    summary: "A rule is for an action or a tag that does not exist.",
    why: "\
The rule would never fire. A policy that several agents share needs the name to exist in only one of them. A name in
a data file is reported only if it looks like a slip for one that exists.",
    example: Example {
        agent: super::SHOP,
        rego: r#"
package belay.call

deny contains "too much" if {
	input.action.name == "refnud"
	input.args.amount > 100
}"#,
        fault: r#""refnud""#,
        mended: r#""refund""#,
    },
};
