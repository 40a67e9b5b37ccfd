use super::{About, Example};
use crate::Severity;

pub(super) const ABOUT: About = About {
    name: "type-mismatch",
    severity: Severity::Error,
    can_be_allowed: false,
    summary: "A value is not of the type that its place needs.",
    why: "\
Nothing is converted silently. A duration needs its unit, and a string compared with a choice must be one of its
values.",
    example: Example {
        agent: r#"
agent shop {
  input wait: duration
  hard patient "Wait a little": wait < 10
}"#,
        rego: "",
        fault: "wait < 10",
        mended: "wait < 10s",
    },
};
