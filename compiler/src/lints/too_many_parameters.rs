use super::{About, Code, Example};
use crate::Severity;
use crate::analysis::Subject;

pub(super) const ABOUT: About = About {
    name: "too-many-parameters",
    severity: Severity::Warning,
    can_be_allowed: true,
    summary: "A model must fill more than seven parameters of one action.",
    why: "\
Each is one more thing to get wrong. Bind those that code knows with `=`, or split the action. Bound parameters do
not count.",
    example: Example {
        agent: r"
agent shop {
  /// Finds flights.
  action search(
    from: string, to: string, day: string, back: string?, adults: int, children: int, cabin: string,
    currency: string,
  ) { effect read; via host }
}",
        rego: "",
        fault: "currency: string,",
        mended: r#"currency: string = "CNY","#,
    },
};

const MOST: usize = 7;

pub(super) fn check(subject: &Subject) {
    for (action, member) in subject.actions() {
        let count = action.open_params().count();
        if count > MOST {
            let message =
                format!("the model must fill {count} parameters of `{}`, which is more than {MOST}", action.name);
            member.report(Code::TooManyParameters, message, "bind those that code knows with `=`, or split the action");
        }
    }
}
