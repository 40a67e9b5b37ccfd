//! The one style of `.agent` files.
//!
//! Spacing, indentation, separators and blank lines are fixed. A bracket is broken, one element to a
//! line, if it does not fit or its author broke it. Breaks inside an expression are the author's.

mod groups;
mod print;
mod tokens;

use pest::Parser;

use crate::grammar::{Grammar, Rule};
use crate::{Span, SyntaxError, scan};

/// The error is why the source does not parse.
pub fn format(source: &str) -> Result<String, Vec<SyntaxError>> {
    let errors = crate::parse(source).1;
    if !errors.is_empty() {
        return Err(errors);
    }
    let formatted = with_tokens(source, Rule::file, |tokens| print::file(&groups::of_file(tokens)));
    // Nothing is written unless it reads back as the same words and comments.
    let words = |text: &str| with_tokens(text, Rule::file, |tokens| tokens::essence(&tokens));
    formatted.filter(|text| crate::parse(text).1.is_empty() && words(text) == words(source)).ok_or_else(|| {
        vec![SyntaxError::new(
            Span::default(),
            "formatting would change the meaning of this file",
            "this is a bug in Belay; please report it",
        )]
    })
}

/// An expression, a filter or a line of a test, on one line and spaced the same however it was written.
pub fn one_line(written: &str) -> String {
    let rules = [Rule::lone_expr, Rule::lone_filter_rule, Rule::lone_test_line];
    let flat =
        rules.into_iter().find_map(|rule| with_tokens(written, rule, |tokens| print::flat(&groups::of_file(tokens))));
    flat.as_deref().unwrap_or(written).lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

fn with_tokens<T>(source: &str, rule: Rule, work: impl FnOnce(Vec<tokens::Token>) -> T) -> Option<T> {
    let scanned = scan::scan(source).ok()?;
    let root = Grammar::parse(rule, &scanned.text).ok()?.next()?;
    Some(work(tokens::of(root, source, &scanned.comments)))
}
