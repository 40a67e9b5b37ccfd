//! Tokens nested by their brackets, with each comment given to the line that it belongs to.

use super::tokens::{Bracket, Kind, Token};

pub(super) enum Node<'a> {
    Token(Token<'a>),
    Group(Group<'a>),
}

pub(super) struct Group<'a> {
    pub(super) open: Token<'a>,
    pub(super) bracket: Bracket,
    /// A comment on the line of the opening bracket.
    pub(super) remark: Option<&'a str>,
    pub(super) parts: Vec<Part<'a>>,
    pub(super) close: &'a str,
}

/// An item or an element, or a comment on a line of its own.
pub(super) struct Part<'a> {
    pub(super) nodes: Vec<Node<'a>>,
}

impl<'a> Node<'a> {
    pub(super) fn first(&self) -> &Token<'a> {
        match self {
            Self::Token(token) | Self::Group(Group { open: token, .. }) => token,
        }
    }

    pub(super) fn is_comment(&self) -> bool {
        self.first().kind == Kind::Comment
    }
}

impl Part<'_> {
    pub(super) fn is_comment(&self) -> bool {
        self.nodes.iter().all(Node::is_comment)
    }

    pub(super) fn breaks(&self) -> usize {
        self.nodes.first().map_or(0, |node| node.first().breaks)
    }
}

pub(super) fn of_file(tokens: Vec<Token>) -> Group {
    let open = Token { text: "", kind: Kind::Word, spaced: false, breaks: 0, starts_part: false };
    group(open, Bracket::Block { always_broken: true }, &mut tokens.into_iter())
}

fn group<'a>(open: Token<'a>, bracket: Bracket, rest: &mut impl Iterator<Item = Token<'a>>) -> Group<'a> {
    let mut whole = Group { open, bracket, remark: None, parts: Vec::new(), close: "" };
    // Comments on lines of their own wait for the next token, which tells whether they lie inside a part.
    let (mut waiting, mut has_ended) = (Vec::new(), true);
    let alone = |comment: Node<'a>| Part { nodes: vec![comment] };
    while let Some(token) = rest.next() {
        let node = match token.kind {
            Kind::Close => {
                whole.close = token.text;
                break;
            }
            Kind::Comment => {
                match whole.parts.last_mut() {
                    _ if token.breaks > 0 || !waiting.is_empty() => {
                        waiting.push(Node::Token(Token { breaks: token.breaks.max(1), ..token }))
                    }
                    Some(part) => part.nodes.push(Node::Token(token)),
                    None => whole.remark = Some(token.text),
                }
                continue;
            }
            Kind::Comma if matches!(bracket, Bracket::List { .. }) => {
                has_ended = true;
                continue;
            }
            Kind::Open(inner) => Node::Group(group(token, inner, rest)),
            Kind::Word | Kind::Comma => Node::Token(token),
        };
        match whole.parts.last_mut().filter(|_| !has_ended && !token.starts_part) {
            Some(part) => part.nodes.extend(waiting.drain(..).chain([node])),
            None => whole.parts.extend(waiting.drain(..).chain([node]).map(alone)),
        }
        has_ended = false;
    }
    whole.parts.extend(waiting.into_iter().map(alone));
    whole
}
