//! Turning diagnostics down or up: by level, and by a comment at a place.

use std::collections::BTreeMap;

use belay_dsl::Span;
use belay_ir::text;

use crate::Severity;
use crate::diagnostic::{Code, Diagnostic, Source};
use crate::report::At;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Allow,
    Warn,
    Deny,
}

/// The `[lints]` of a configuration.
#[derive(Clone, Default)]
pub struct Levels(BTreeMap<Code, Level>);

impl Levels {
    pub fn set(&mut self, name: &str, level: Level) -> Result<(), NotAdjustable> {
        self.0.insert(adjustable(name)?, level);
        Ok(())
    }

    /// Whether the diagnostic is kept.
    pub(crate) fn apply(&self, diagnostic: &mut Diagnostic) -> bool {
        match self.0.get(&diagnostic.code) {
            Some(Level::Allow) => return false,
            Some(Level::Warn) => diagnostic.severity = Severity::Warning,
            Some(Level::Deny) => diagnostic.severity = Severity::Error,
            None => {}
        }
        true
    }
}

/// A name that is not that of a lint whose level can be set.
#[derive(Debug, thiserror::Error)]
#[error("{problem}; {fix}")]
pub struct NotAdjustable {
    problem: String,
    fix: String,
}

fn adjustable(name: &str) -> Result<Code, NotAdjustable> {
    match Code::ALL.iter().find(|code| code.about().name == name) {
        Some(code) if code.about().can_be_allowed => Ok(*code),
        Some(_) => Err(NotAdjustable {
            problem: format!("`{name}` is always an error, since nothing can run with it"),
            fix: "remove this, and mend what it reports".into(),
        }),
        None => {
            let near = text::nearest(&name.replace('_', "-"), Code::ALL.iter().map(|code| code.about().name));
            Err(NotAdjustable {
                problem: format!("there is no lint `{name}`"),
                fix: near.map_or("`belay explain` lists them".into(), |near| format!("did you mean `{near}`?")),
            })
        }
    }
}

/// What `belay: allow(…)` comments cover, by file and code.
#[derive(Default)]
pub(crate) struct Allowed(BTreeMap<(String, Code), Vec<Span>>);

impl Allowed {
    /// Each span is a comment, from its `//` or `#` to the end of its line.
    pub(crate) fn read(&mut self, at: At, comments: impl IntoIterator<Item = Span>) {
        for comment in comments {
            let text = &at.source.text[comment.start..comment.end];
            // A description may be a tool's own words, which must not turn a check off.
            let text = if text.starts_with("///") { "" } else { text };
            let Some(rest) = text
                .trim_start_matches(['/', '#', ' ', '\t'])
                .strip_prefix("belay")
                .and_then(|rest| rest.strip_prefix([':', '：']))
            else {
                continue;
            };
            let Some(rest) = rest.trim_start().strip_prefix("allow") else { continue };
            let Some((names, _)) = rest.trim_start().strip_prefix('(').and_then(|rest| rest.split_once(')')) else {
                at.error(
                    Code::Syntax,
                    comment,
                    "this comment does not say what to allow",
                    "write it like `belay: allow(unused-fact)`, with ASCII brackets",
                );
                continue;
            };
            let covered = covered(at.source, comment);
            for name in names.split([',', '，']).map(str::trim) {
                let start = comment.start + text.find(name).unwrap_or(0);
                match adjustable(name) {
                    Ok(code) => self.0.entry((at.source.name.clone(), code)).or_default().push(covered),
                    Err(NotAdjustable { problem, fix }) => {
                        at.error(Code::UnknownName, Span::new(start, start + name.len()), problem, fix)
                    }
                }
            }
        }
    }

    pub(crate) fn covers(&self, diagnostic: &Diagnostic) -> bool {
        let spans = self.0.get(&(diagnostic.file().into(), diagnostic.code));
        spans.is_some_and(|spans| spans.iter().any(|span| (span.start..span.end).contains(&diagnostic.main.span.start)))
    }
}

/// The comment's own line or, if it stands alone, the next line of code, with the block that is indented under it.
/// On the line that heads a file, that is the whole file.
fn covered(source: &Source, comment: Span) -> Span {
    let own = source.line_at(comment.start);
    let is_comment = |line: &str| {
        line.is_empty() || line.starts_with("//") || (line.starts_with('#') && source.name.ends_with(".rego"))
    };
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut lines = source.text[own.start..].split_inclusive('\n').scan(own.start, |end, line| {
        *end += line.len();
        Some((line, *end))
    });
    let Some((first, mut end)) = lines.find(|(line, _)| !is_comment(line.trim())) else { return own };
    if first.starts_with("belay ") || first.starts_with("package ") {
        return Span::new(0, source.text.len() + 1);
    }
    for (line, line_end) in lines.filter(|(line, _)| !is_comment(line.trim())) {
        let closes = indent(line) == indent(first) && line.trim_start().starts_with([')', ']', '}']);
        if indent(line) <= indent(first) && !closes {
            break;
        }
        end = line_end;
    }
    Span::new(own.start, end)
}

/// The comments of a Rego file that could be an `allow`.
pub(crate) fn rego_comments(text: &str) -> Vec<Span> {
    let (mut comments, mut quote, mut chars) = (Vec::new(), None, text.char_indices());
    while let Some((at, c)) = chars.next() {
        match (quote, c) {
            (Some('"'), '\\') => drop(chars.next()),
            (Some('"'), '"' | '\n') | (Some('`'), '`') => quote = None,
            (None, '"' | '`') => quote = Some(c),
            (None, '#') => {
                comments.push(Span::new(at, chars.find(|(_, c)| *c == '\n').map_or(text.len(), |(end, _)| end)))
            }
            _ => {}
        }
    }
    comments
}
