//! Lays groups out in lines.

use unicode_width::UnicodeWidthStr;

use super::groups::{Group, Node, Part};
use super::tokens::Bracket;

const WIDTH: usize = 120;
const INDENT: &str = "  ";

#[derive(Default)]
struct Printer {
    out: String,
    /// That of the line being written.
    depth: usize,
}

pub(super) fn file(file: &Group) -> String {
    let mut printer = Printer::default();
    printer.lines(file, 0);
    printer.out.trim_start().to_owned() + "\n"
}

/// With no comments and no breaks.
pub(super) fn flat(group: &Group) -> String {
    let part = |part: &Part| {
        let nodes = part.nodes.iter().filter(|node| !node.is_comment()).enumerate();
        nodes
            .map(|(index, node)| {
                format!("{}{}", if index > 0 && node.first().spaced { " " } else { "" }, flat_node(node))
            })
            .collect::<String>()
    };
    let parts: Vec<String> = group.parts.iter().filter(|part| !part.is_comment()).map(part).collect();
    let between = match group.bracket {
        Bracket::Block { .. } => "; ",
        Bracket::List { .. } => ", ",
        Bracket::Wrap | Bracket::Tight => " ",
    };
    let pad = if group.open.text == "{" && !parts.is_empty() { " " } else { "" };
    format!("{}{pad}{}{pad}{}", group.open.text, parts.join(between), group.close)
}

fn flat_node(node: &Node) -> String {
    match node {
        Node::Token(token) => token.text.into(),
        Node::Group(group) => flat(group),
    }
}

/// Whether it takes several lines whatever its length.
fn is_broken(group: &Group) -> bool {
    let is_long = |(index, node): (usize, &Node)| {
        starts_line(index, node)
            || node.is_comment()
            || match node {
                Node::Token(token) => token.text.contains('\n'),
                Node::Group(inner) => is_broken(inner),
            }
    };
    is_opened(group) || group.parts.iter().any(|part| part.nodes.iter().enumerate().any(is_long))
}

/// Whether it has a line break straight after its opening bracket.
fn is_opened(group: &Group) -> bool {
    let is_meant = |part: &Part| match group.bracket {
        Bracket::Block { always_broken } => always_broken || part.breaks() > 0,
        Bracket::Tight => false,
        _ => part.breaks() > 0,
    };
    let asked = if matches!(group.bracket, Bracket::Block { .. }) {
        &group.parts[..]
    } else {
        &group.parts[..group.parts.len().min(1)]
    };
    group.remark.is_some()
        || asked.iter().any(is_meant)
        || group.parts.iter().any(|part| part.nodes.iter().any(Node::is_comment))
}

/// Whether the author's break before a node of a part is kept.
fn starts_line(index: usize, node: &Node) -> bool {
    let is_block = matches!(node, Node::Group(Group { bracket: Bracket::Block { .. }, .. }));
    index > 0 && node.first().breaks > 0 && !is_block && !matches!(node.first().text, "->" | ":")
}

/// An item that stands between blank lines.
fn stands_apart(part: &Part) -> bool {
    let is_large =
        |node: &Node| matches!(node, Node::Group(Group { bracket: Bracket::Block { always_broken: true }, .. }));
    part.nodes.iter().any(is_large)
}

impl Printer {
    fn line(&mut self, depth: usize) {
        self.out.push('\n');
        self.out.push_str(&INDENT.repeat(depth));
        self.depth = depth;
    }

    fn lines(&mut self, group: &Group, depth: usize) {
        let parts = &group.parts;
        let mut is_apart = vec![false; parts.len() + 1];
        for (index, part) in parts.iter().enumerate().rev() {
            // The comments straight above an item go with it.
            let leads =
                part.is_comment() && is_apart[index + 1] && parts.get(index + 1).is_some_and(|next| next.breaks() < 2);
            is_apart[index] = stands_apart(part) || leads;
        }
        for (index, part) in parts.iter().enumerate() {
            let is_blank = index.checked_sub(1).is_some_and(|last| {
                let is_header =
                    depth == 0 && parts[last].nodes.first().is_some_and(|node| node.first().text == "belay");
                part.breaks() > 1
                    || is_header
                    || stands_apart(&parts[last])
                    || (is_apart[index] && !parts[last].is_comment())
            });
            self.out.extend(is_blank.then_some('\n'));
            self.line(depth);
            self.part(part, if matches!(group.bracket, Bracket::List { .. }) { "," } else { "" });
        }
    }

    fn part(&mut self, part: &Part, ending: &str) {
        let (depth, last) = (self.depth, part.nodes.iter().rposition(|node| !node.is_comment()));
        for (index, node) in part.nodes.iter().enumerate() {
            if starts_line(index, node) || (index > 0 && part.nodes[index - 1].is_comment()) {
                self.line(depth + 1);
            } else if index > 0 && node.first().spaced {
                self.out.push(' ');
            }
            match node {
                Node::Token(token) => self.out += &long_string(token.text, &INDENT.repeat(self.depth + 1)),
                Node::Group(group) => {
                    let own = if matches!(group.bracket, Bracket::Block { .. }) { depth } else { self.depth };
                    self.group(group, own, trailing(group, &part.nodes[index + 1..]) + ending.len());
                }
            }
            if Some(index) == last {
                self.out += ending;
            }
        }
    }

    /// `after` is the width of what must follow on its line.
    fn group(&mut self, group: &Group, depth: usize, after: usize) {
        let column = self.out.rsplit('\n').next().unwrap_or_default().width();
        if !is_broken(group) {
            let text = flat(group);
            if column + text.width() + after <= WIDTH || group.parts.is_empty() || group.bracket == Bracket::Tight {
                return self.out += &text;
            }
        }
        self.out += group.open.text;
        let hugs = |only: &Part| {
            group.bracket == Bracket::Tight || (group.open.text != "{" && matches!(only.nodes[..], [Node::Group(_)]))
        };
        match group.parts.as_slice() {
            [only] if !is_opened(group) && hugs(only) => self.part(only, ""),
            _ => {
                self.out.extend(group.remark.map(|remark| format!(" {remark}")));
                self.lines(group, depth + 1);
                self.line(depth);
            }
        }
        self.out += group.close;
    }
}

/// The width from a group to the next place where its line may break.
fn trailing(group: &Group, rest: &[Node]) -> usize {
    let mut width = 0;
    for node in rest.iter().take_while(|node| !starts_line(1, node) && !node.is_comment()).take(WIDTH) {
        width += usize::from(node.first().spaced);
        match node {
            Node::Group(next) if matches!(next.bracket, Bracket::Block { .. }) || is_broken(next) => return width + 1,
            Node::Group(next)
                if group.bracket != (Bracket::List { is_signature: true }) && next.bracket != Bracket::Tight =>
            {
                return width + 1;
            }
            _ => width += flat_node(node).lines().next().unwrap_or_default().width(),
        }
    }
    width
}

/// A `"""` string with `indent` in place of the indentation that its lines share, which is no part of its text.
pub(super) fn long_string(text: &str, indent: &str) -> String {
    let Some((first, rest)) =
        text.strip_prefix("\"\"\"").and_then(|body| body.strip_suffix("\"\"\"")?.split_once('\n'))
    else {
        return text.into();
    };
    let depth = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let Some(shared) = rest.split('\n').filter(|line| !line.trim().is_empty()).map(depth).min() else {
        return text.into();
    };
    let count = rest.split('\n').count();
    let shift = |(index, line): (usize, &str)| match &line[depth(line).min(shared)..] {
        _ if index + 1 == count && line.trim().is_empty() => format!("\n{indent}"),
        "" => "\n".into(),
        own => format!("\n{indent}{own}"),
    };
    format!(
        "\"\"\"{}{}\"\"\"",
        if first.trim().is_empty() { "" } else { first },
        rest.split('\n').enumerate().map(shift).collect::<String>()
    )
}
