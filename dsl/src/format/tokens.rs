//! A parse tree as a row of tokens, each knowing how it is spaced.

use pest::iterators::Pair;

use crate::Span;
use crate::grammar::Rule;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bracket {
    /// Items, one to a line or with `;` between them.
    Block { always_broken: bool },
    /// Elements with commas. `is_signature`: an action's parameters, which break before its result does.
    List { is_signature: bool },
    /// One thing, or a comprehension.
    Wrap,
    /// A key, a refinement or the like, which is not broken for its length.
    Tight,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Word,
    Comment,
    Comma,
    Open(Bracket),
    Close,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) kind: Kind,
    pub(super) spaced: bool,
    /// The line breaks that its author put before it.
    pub(super) breaks: usize,
    /// It begins an item of a block, or a clause of a comprehension.
    pub(super) starts_part: bool,
}

struct Reader<'a, 's> {
    source: &'a str,
    comments: &'s [Span],
    tokens: Vec<Token<'a>>,
    /// Where the last token ended, and whether the next one follows it with no space.
    end: usize,
    binds: bool,
    starts_part: bool,
}

pub(super) fn of<'a>(root: Pair<Rule>, source: &'a str, comments: &[Span]) -> Vec<Token<'a>> {
    let mut reader = Reader { source, comments, tokens: Vec::new(), end: 0, binds: false, starts_part: false };
    reader.pair(root, Rule::file, false);
    reader.comments_before(source.len());
    reader.tokens
}

/// What formatting must leave as it is.
pub(super) fn essence(tokens: &[Token]) -> Vec<String> {
    let of_kind = |is_comment: bool| {
        tokens.iter().filter(move |token| token.kind != Kind::Comma && (token.kind == Kind::Comment) == is_comment)
    };
    of_kind(false).chain(of_kind(true)).map(|token| super::print::long_string(token.text, "")).collect()
}

impl<'a> Reader<'a, '_> {
    fn pair(&mut self, pair: Pair<Rule>, parent: Rule, is_comprehension: bool) {
        let (rule, span, text) = (pair.as_rule(), pair.as_span(), pair.as_str());
        let is_whole = matches!(rule, Rule::string | Rule::tag);
        if is_whole || pair.clone().into_inner().next().is_none() {
            if rule == Rule::tag
                && parent == Rule::tags
                && self.tokens.last().is_some_and(|last| last.text.starts_with('#'))
            {
                self.tokens.push(Token { text: ",", kind: Kind::Comma, spaced: false, breaks: 0, starts_part: false });
            }
            return self.token(span.start(), span.start() + text.trim_end().len(), rule, parent, is_comprehension);
        }
        let has_clauses = matches!(rule, Rule::list | Rule::arguments | Rule::record)
            && pair.clone().into_inner().any(|child| child.as_rule() == Rule::for_clause);
        let (mut at, mut in_block) = (span.start(), rule == Rule::file);
        for child in pair.into_inner() {
            self.punctuation(&text[at - span.start()..child.as_span().start() - span.start()], at, rule, has_clauses);
            at = child.as_span().end();
            let is_clause =
                has_clauses && matches!(child.as_rule(), Rule::for_clause | Rule::if_clause | Rule::by_clause);
            self.starts_part |= in_block || is_clause;
            in_block |= child.as_rule() == Rule::open_brace;
            self.pair(child, rule, has_clauses);
        }
        self.punctuation(&text[at - span.start()..], at, rule, has_clauses);
    }

    /// What the grammar matches with no rule of its own.
    fn punctuation(&mut self, text: &str, start: usize, parent: Rule, is_comprehension: bool) {
        for (offset, c) in text.char_indices() {
            let (from, length) = match c {
                '<' => (offset - "map".len(), "map<".len()),
                ',' if parent == Rule::criterion => continue,
                '(' | '[' | '{' | '}' | '.' | '|' | ',' => (offset, 1),
                _ => continue,
            };
            self.token(start + from, start + from + length, parent, parent, is_comprehension);
        }
    }

    fn token(&mut self, start: usize, end: usize, rule: Rule, parent: Rule, is_comprehension: bool) {
        use Rule as R;
        let text = &self.source[start..end];
        if text.is_empty() {
            return;
        }
        self.comments_before(start);
        let kind = match text {
            "," => Kind::Comma,
            ")" | "]" | "}" => Kind::Close,
            ">" if rule == R::close_angle => Kind::Close,
            "{" if rule == R::open_brace => {
                Kind::Open(Bracket::Block { always_broken: matches!(parent, R::agent | R::action | R::plan | R::test) })
            }
            "(" | "[" | "{" | "map<" => Kind::Open(match parent {
                R::group | R::group_type | R::list_type => Bracket::Wrap,
                R::index | R::fact_key | R::target | R::trigger | R::named_type | R::map_type => Bracket::Tight,
                _ if is_comprehension => Bracket::Wrap,
                _ => Bracket::List { is_signature: parent == R::action },
            }),
            _ => Kind::Word,
        };
        let follows_a_name = matches!(
            parent,
            R::arguments
                | R::action
                | R::undo
                | R::call
                | R::index
                | R::fact_key
                | R::target
                | R::trigger
                | R::named_type
        );
        let is_attached = match text {
            "(" | "[" => follows_a_name,
            ".." | "..=" => self.tokens.last().is_some_and(|last| last.text.starts_with(|c: char| c.is_ascii_digit())),
            _ => matches!(text, "," | ":" | "?" | "."),
        };
        // `not in` may be written with any space between its words.
        let text = if rule == R::compare && text.starts_with("not") { "not in" } else { text };
        let (spaced, starts_part) =
            (!is_attached && !self.binds, std::mem::take(&mut self.starts_part) && kind != Kind::Close);
        self.tokens.push(Token { text, kind, spaced, breaks: self.breaks_before(start), starts_part });
        (self.end, self.binds) = (end, rule == R::negate || matches!(text, "." | ".." | "..="));
    }

    fn comments_before(&mut self, offset: usize) {
        while let Some((comment, rest)) = self.comments.split_first().filter(|(comment, _)| comment.start < offset) {
            let (text, breaks) =
                (self.source[comment.start..comment.end].trim_end(), self.breaks_before(comment.start));
            self.tokens.push(Token { text, kind: Kind::Comment, spaced: true, breaks, starts_part: false });
            (self.comments, self.end) = (rest, comment.end.max(self.end));
        }
    }

    fn breaks_before(&self, offset: usize) -> usize {
        self.source.get(self.end..offset).map_or(0, |between| between.matches('\n').count())
            + usize::from(self.tokens.is_empty())
    }
}
