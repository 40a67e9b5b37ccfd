use super::{About, Example};
use crate::Severity;

pub(super) const ABOUT: About = About {
    name: "syntax",
    severity: Severity::Error,
    can_be_allowed: false,
    summary: "The text is not in the language.",
    why: "\
The rest of the file is still checked. Full-width or curly punctuation outside a string is named, and `--fix`
replaces it.",
    example: Example {
        agent: r"
agent shop {
  input product：string
}",
        rego: "",
        fault: "product：string",
        mended: "product: string",
    },
};
