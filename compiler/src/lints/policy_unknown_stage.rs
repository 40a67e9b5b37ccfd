use super::{About, Example};
use crate::Severity;

pub(super) const ABOUT: About = About {
    name: "policy-unknown-stage",
    severity: Severity::Error,
    can_be_allowed: false,
    summary: "A package is not a stage, so its rules would never be asked.",
    why: "\
The stages are `start`, `offer`, `model`, `call`, `result`, `replan` and `finish`, each under `belay`. Libraries go
outside `belay`.",
    example: Example {
        agent: super::SHOP,
        rego: r#"
package belay.calls

deny contains "too much" if {
	input.action.name == "refund"
	input.args.amount > 100
}"#,
        fault: "package belay.calls",
        mended: "package belay.call",
    },
};
