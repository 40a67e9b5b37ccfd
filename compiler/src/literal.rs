//! Numbers, durations and strings where no expression may stand.

use belay_dsl::ast;
use belay_ir::time::Duration;
use belay_ir::{Decimal, Pattern};

use crate::diagnostic::Code;
use crate::report::At;

impl At<'_> {
    pub(crate) fn number(self, literal: &ast::Literal) -> Option<Decimal> {
        let (digits, scale) = literal
            .text
            .strip_suffix('%')
            .map_or((&*literal.text, Decimal::ONE), |digits| (digits, Decimal::new(1, 2)));
        let number = Decimal::from_str_exact(digits).ok().and_then(|number| number.checked_mul(scale));
        if number.is_none() {
            self.error(
                Code::LimitExceeded,
                literal.span,
                "this number has more digits than the limit of 28",
                "round it, or hold it as a string",
            );
        }
        number
    }

    pub(crate) fn duration(self, literal: &ast::Literal) -> Option<Duration> {
        let duration = Duration::parse(&literal.text);
        if duration.is_none() {
            self.error(
                Code::LimitExceeded,
                literal.span,
                "this duration is longer than the limit of 292 years",
                "shorten it",
            );
        }
        duration
    }

    pub(crate) fn positive_duration(self, literal: &ast::Literal) -> Option<Duration> {
        let duration = self.duration(literal)?;
        if duration.0 == 0 {
            self.mismatch(literal.span, "this duration must be above zero", "write one like `30s`");
            return None;
        }
        Some(duration)
    }

    /// A whole number of at least `least`.
    pub(crate) fn count<T: TryFrom<Decimal>>(self, literal: &ast::Literal, least: u32) -> Option<T> {
        let number = self.number(literal)?;
        let count = T::try_from(number).ok().filter(|_| number.is_integer() && number >= least.into());
        if count.is_none() {
            let help = format!("write a whole number from {least} up to a few billion");
            self.mismatch(literal.span, format!("`{}` cannot be a count here", literal.text), help);
        }
        count
    }

    /// A string that is fixed at compile time.
    pub(crate) fn plain(self, text: &ast::Text) -> String {
        let mut plain = String::new();
        for part in &text.parts {
            match part {
                ast::Part::Literal(literal) => plain.push_str(literal),
                ast::Part::Hole(hole) => self.error(
                    Code::Syntax,
                    hole.span,
                    "this string cannot hold a value of the run",
                    "write the text out, with `{{` for a brace",
                ),
            }
        }
        plain
    }

    pub(crate) fn pattern(self, regex: &ast::Regex) -> Option<Pattern> {
        let help = "patterns have no look-around or back-references; put `\\` before a special character that is meant as text";
        let refuse =
            |problem| self.error(Code::Syntax, regex.span, format!("this pattern is not valid: {problem}"), help);
        Pattern::try_from(regex.text.clone()).map_err(refuse).ok()
    }
}
