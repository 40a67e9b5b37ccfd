//! String literals: escapes, interpolation and indentation.

use super::{Builder, Pair, child, children, span};
use crate::SyntaxError;
use crate::ast::{Part, Text};
use crate::grammar::Rule;

impl Builder {
    pub(super) fn text_in(&mut self, pair: &Pair) -> Option<Text> {
        self.text(&child(pair, Rule::string)?)
    }

    pub(super) fn texts_in(&mut self, pair: &Pair) -> Option<Vec<Text>> {
        children(pair, Rule::string).map(|string| self.text(&string)).collect()
    }

    /// The string in an item, or else its `///` comment.
    pub(super) fn description(&mut self, pair: &Pair) -> Option<Text> {
        self.text_in(pair).or_else(|| Some(Text { parts: vec![Part::Literal(self.doc(pair)?)], span: span(pair) }))
    }

    pub(super) fn text(&mut self, pair: &Pair) -> Option<Text> {
        let layout = Layout::of(pair);
        let mut parts = Vec::new();
        let mut literal = String::new();
        for piece in pair.clone().into_inner() {
            match piece.as_rule() {
                Rule::text => literal.push_str(piece.as_str()),
                Rule::long_text => layout.append(&piece, &mut literal),
                Rule::escape => literal.extend(self.escape(&piece)),
                Rule::hole => {
                    parts.extend((!literal.is_empty()).then(|| Part::Literal(std::mem::take(&mut literal))));
                    parts.push(Part::Hole(self.expr_in(&piece)?));
                }
                _ => {}
            }
        }
        if !literal.is_empty() || parts.is_empty() {
            parts.push(Part::Literal(literal));
        }
        Some(Text { parts, span: span(pair) })
    }

    fn escape(&mut self, pair: &Pair) -> Option<char> {
        let written = pair.as_str();
        let meant = match written {
            "{{" => Some('{'),
            "}}" => Some('}'),
            "\\n" => Some('\n'),
            "\\r" => Some('\r'),
            "\\t" => Some('\t'),
            "\\\"" => Some('"'),
            "\\\\" => Some('\\'),
            _ => written
                .strip_prefix("\\u{")
                .and_then(|hex| u32::from_str_radix(hex.trim_end_matches('}'), 16).ok())
                .and_then(char::from_u32),
        };
        if meant.is_none() {
            let help = r#"write `\\` for a backslash and `{{` for a brace; the escapes are \n \r \t \" and \u{…}"#;
            self.errors.push(SyntaxError::new(span(pair), format!("`{}` is not an escape", written.trim_end()), help));
        }
        meant
    }
}

/// What a `"""` string keeps: not the lines of its quotes when they hold nothing else, and not
/// the indentation that its lines share.
struct Layout {
    kept: std::ops::Range<usize>,
    indent: usize,
    starts_on_new_line: bool,
}

impl Layout {
    fn of(string: &Pair) -> Self {
        let body =
            string.as_str().strip_prefix("\"\"\"").and_then(|rest| rest.strip_suffix("\"\"\"")).unwrap_or_default();
        let start = string.as_span().start() + 3;
        let first = body.split_once('\n').filter(|(line, _)| line.trim().is_empty()).map(|(line, _)| line.len() + 1);
        let last = body
            .rsplit_once('\n')
            .filter(|(_, line)| line.trim().is_empty())
            .map_or(body.len(), |(above, _)| above.len());
        let indents = body
            .split('\n')
            .skip(1)
            .filter(|line| !line.trim().is_empty())
            .map(|line| line.len() - line.trim_start_matches([' ', '\t']).len());
        Self {
            kept: start + first.unwrap_or(0)..start + last,
            indent: indents.min().unwrap_or(0),
            starts_on_new_line: first.is_some(),
        }
    }

    fn append(&self, piece: &Pair, out: &mut String) {
        let mut to_skip = 0;
        for (offset, c) in piece.as_str().char_indices() {
            let at = piece.as_span().start() + offset;
            if at == self.kept.start && self.starts_on_new_line {
                to_skip = self.indent;
            }
            if to_skip > 0 && matches!(c, ' ' | '\t') {
                to_skip -= 1;
            } else if self.kept.contains(&at) {
                out.push(c);
                to_skip = if c == '\n' { self.indent } else { 0 };
            }
        }
    }
}
