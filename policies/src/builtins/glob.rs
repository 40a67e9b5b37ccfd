//! Translates a glob, as OPA reads it, into a regular expression.

use std::str::Chars;

use super::patterns::PatternError;
use super::re2::push_literal;

/// `*` and `?` stop at a separator, and `**` does not, wherever it stands.
pub(super) fn translate(glob: &str, separators: &[char]) -> Result<String, PatternError> {
    let mut one = String::from(".");
    if !separators.is_empty() {
        one = "[^".into();
        for separator in separators {
            push_literal(*separator, &mut one);
        }
        one.push(']');
    }
    let mut out = String::from(r"(?s)\A(?:");
    let mut open_braces = 0;
    let mut rest = glob.chars();
    while let Some(character) = rest.next() {
        match character {
            '*' if rest.as_str().starts_with('*') => {
                rest.next();
                out.push_str(".*");
            }
            '*' => out.push_str(&format!("{one}*")),
            '?' => out.push_str(&one),
            '[' => class(&mut rest, &mut out).ok_or(PatternError::GlobClass)?,
            '{' => {
                open_braces += 1;
                out.push_str("(?:");
            }
            ',' if open_braces > 0 => out.push('|'),
            '}' if open_braces > 0 => {
                open_braces -= 1;
                out.push(')');
            }
            '\\' => rest.next().into_iter().for_each(|escaped| push_literal(escaped, &mut out)),
            _ => push_literal(character, &mut out),
        }
    }
    // In OPA a glob that is only `?` or `[!a]` also matches the empty text.
    let may_be_empty = glob == "?" || (glob.starts_with("[!") && glob.find(']') == Some(glob.len() - 1));
    Ok(out + &")".repeat(open_braces) + if may_be_empty { r")?\z" } else { r")\z" })
}

/// After a `[`. It holds one range, or else a list of characters.
fn class(rest: &mut Chars, out: &mut String) -> Option<()> {
    out.push('[');
    if rest.as_str().starts_with('!') {
        rest.next();
        out.push('^');
    }
    let mut character = rest.next().filter(|first| *first != ']')?;
    if rest.as_str().starts_with('-') {
        push_literal(character, out);
        out.extend(rest.next());
        push_literal(rest.next()?, out);
        character = rest.next().filter(|end| *end == ']')?;
    }
    while character != ']' {
        push_literal(if character == '\\' { rest.next()? } else { character }, out);
        character = rest.next()?;
    }
    out.push(']');
    Some(())
}

pub(super) fn quote(text: &str) -> String {
    let mut quoted = String::new();
    for character in text.chars() {
        if r"*?\[]{}".contains(character) {
            quoted.push('\\');
        }
        quoted.push(character);
    }
    quoted
}
