//! Mends a difference from OPA that would open the gate.
//!
//! When a rule's head is undefined for one turn of its body, regorus forgets what the other turns
//! gave. So `deny contains item.name if { some item in items }` would deny nothing if the last item
//! had no name. Its comprehensions skip such a turn, as OPA does, so the head is moved into one:
//! `deny contains v if { some [v] in [[item.name] | some item in items] }`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::ops::Range;

use regorus::unstable::{Lexer, Source, TokenKind};

struct Token<'a> {
    kind: TokenKind,
    /// A string has its quotes.
    text: &'a str,
    at: Range<usize>,
    /// How many brackets are around it. A bracket is outside its own pair.
    depth: usize,
}

/// The rule as it is to be evaluated, on the same lines. `None` if it is safe as it is written.
pub(crate) fn mended(rule: &str) -> Option<String> {
    if !["some", "walk", "["].iter().any(|word| rule.contains(word)) {
        return None;
    }
    let tokens = tokens(rule)?;
    if !may_iterate(&tokens) {
        return None;
    }
    let mut writer = Writer { rule, text: String::new(), was_needed: false };
    let starts = (0..tokens.len()).filter(|&at| at == 0 || is_keyword(&tokens, at, "else")).collect::<Vec<_>>();
    for (&start, end) in starts.iter().zip(starts.iter().copied().skip(1).chain([tokens.len()])) {
        writer.clause(&tokens[start..end]);
    }
    writer.catch_up(rule.len());
    writer.was_needed.then_some(writer.text)
}

/// Where the entry of a `NAME contains ENTRY` rule is.
pub(crate) fn entry(rule: &str) -> Option<Range<usize>> {
    let tokens = tokens(rule)?;
    let end = (0..tokens.len()).find(|&at| is_keyword(&tokens, at, "if")).unwrap_or(tokens.len());
    let start = (1..end).find(|&at| is_keyword(&tokens, at, "contains") || matches!(tokens[at].text, ":=" | "="))?;
    (tokens[start].text == "contains").then_some(tokens.get(start + 1)?.at.start..tokens[end - 1].at.end)
}

struct Writer<'a> {
    rule: &'a str,
    text: String,
    was_needed: bool,
}

impl<'a> Writer<'a> {
    /// A rule's head with its body, or an `else` with its own.
    fn clause(&mut self, tokens: &[Token<'a>]) {
        let split = (0..tokens.len()).find(|&at| is_keyword(tokens, at, "if")).unwrap_or(tokens.len());
        let (head, body) = (&tokens[..split], tokens.get(split + 1..).unwrap_or_default());
        self.catch_up(tokens.first().map_or(0, |token| token.at.start));
        let (skeleton, parts) = self.dissect(head);
        let is_plain = |token: &Token| token.kind != TokenKind::Symbol || "{},:".contains(token.text);
        if parts.iter().all(|part| part.iter().all(is_plain)) {
            self.text += self.source(tokens);
            self.text.push(' ');
            return;
        }
        self.was_needed = true;
        let names: Vec<_> = (0..parts.len()).map(variable).collect();
        let values: Vec<_> = parts.iter().map(|part| format!("({})", self.source(part))).collect();
        self.text += &format!("{skeleton} if {{ some [{}] in [[{}] | ", names.join(", "), values.join(", "));
        let is_block = body.first().is_some_and(|token| token.text == "{") && closing(body, 0) == body.len() - 1;
        let body = if is_block { &body[1..body.len() - 1] } else { body };
        self.catch_up(body.first().map_or(0, |token| token.at.start));
        self.text += if body.is_empty() { "true" } else { self.source(body) };
        self.text += "] } ";
    }

    /// The head with a variable for each computed key and for its value, and what those stand for.
    fn dissect<'t>(&self, head: &'t [Token<'a>]) -> (String, Vec<&'t [Token<'a>]>) {
        let (mut skeleton, mut parts, mut at) = (String::new(), Vec::new(), 0);
        while let Some(token) = head.get(at) {
            let end = if matches!(token.text, "[" | "(") { closing(head, at) } else { at };
            let inside = head.get(at + 1..end).unwrap_or_default();
            if matches!(token.text, ":=" | "=") || (at > 0 && is_keyword(head, at, "contains")) {
                skeleton += &format!(" {} {}", token.text, variable(parts.len()));
                parts.push(&head[at + 1..]);
                break;
            } else if token.text == "[" && !matches!(inside, [Token { kind: TokenKind::String, .. }]) {
                skeleton += &format!("[{}]", variable(parts.len()));
                parts.push(inside);
            } else {
                skeleton += self.source(&head[at..=end]);
            }
            at = end + 1;
        }
        (skeleton, parts)
    }

    fn source(&self, tokens: &[Token]) -> &'a str {
        tokens.first().zip(tokens.last()).map_or("", |(first, last)| &self.rule[first.at.start..last.at.end])
    }

    /// Adds the line ends that lie before `offset` and are not yet written, so that errors name the right line.
    fn catch_up(&mut self, offset: usize) {
        let lacking = self.rule[..offset].matches('\n').count().saturating_sub(self.text.matches('\n').count());
        self.text += &"\n".repeat(lacking);
    }
}

fn variable(position: usize) -> String {
    format!("__belay_{position}")
}

fn is_keyword(tokens: &[Token], at: usize, word: &str) -> bool {
    tokens[at].text == word && tokens[at].depth == 0 && (at == 0 || tokens[at - 1].text != ".")
}

fn closing(tokens: &[Token], open: usize) -> usize {
    (open + 1..tokens.len()).find(|&at| tokens[at].depth == tokens[open].depth).unwrap_or(tokens.len() - 1)
}

/// It may say yes needlessly, which costs only time.
fn may_iterate(tokens: &[Token]) -> bool {
    let is_open_index = |next: &[Token]| match next {
        [open, first, second] if open.text == "[" => match first.kind {
            TokenKind::Ident => !matches!(second.text, "." | "("),
            _ => matches!(first.text, "[" | "{"),
        },
        _ => false,
    };
    tokens.iter().any(|token| matches!(token.text, "some" | "walk")) || tokens.windows(3).any(is_open_index)
}

fn tokens(rule: &str) -> Option<Vec<Token<'_>>> {
    let most = NonZeroUsize::MAX;
    let source = Source::from_contents_with_limits(String::new(), rule.into(), most, most).ok()?;
    let mut lexer = Lexer::new(&source);
    lexer.set_max_col(NonZeroU32::MAX);
    let (mut tokens, mut depth) = (Vec::new(), 0usize);
    loop {
        let token = lexer.next_token().ok()?;
        let (kind, start, end) = (token.0, token.1.start as usize, token.1.end as usize);
        let at = match kind {
            TokenKind::Eof => return Some(tokens),
            TokenKind::String | TokenKind::RawString => start - 1..end + 1,
            _ => start..end,
        };
        let text = rule.get(at.clone())?;
        depth = depth.saturating_sub(usize::from(matches!(text, ")" | "]" | "}")));
        tokens.push(Token { kind, text, at, depth });
        depth += usize::from(matches!(text, "(" | "[" | "{"));
    }
}
