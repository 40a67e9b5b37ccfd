//! Turns pest's pairs into the syntax tree.

mod action;
mod agent;
mod expr;
mod plan;
mod test;
mod text;
mod types;

use pest::Parser;

use crate::ast::{Broken, File, Name};
use crate::explain::{explain, first_word};
use crate::grammar::{Grammar, Rule};
use crate::scan::Scanned;
use crate::{Span, SyntaxError};

type Pair<'a> = pest::iterators::Pair<'a, Rule>;

/// Builders return `None` only for a shape that the grammar cannot produce.
struct Builder {
    docs: std::collections::BTreeMap<usize, String>,
    errors: Vec<SyntaxError>,
    /// Where punctuation was mended. A further error on those bytes would only repeat it.
    mended: Vec<Span>,
    /// Operators above the expression being built, through all enclosing expressions.
    depth: usize,
    reported_unclosed: bool,
}

pub(crate) fn file(scanned: Scanned) -> (File, Vec<SyntaxError>) {
    let mended = scanned.errors.iter().map(|error| error.span).collect();
    let mut builder =
        Builder { docs: scanned.docs, errors: scanned.errors, mended, depth: 0, reported_unclosed: false };
    let start = scanned.text.len() - scanned.text.trim_start().len();
    let first = first_word(&scanned.text[start..]);
    if first != "belay" {
        let help = "if this is a Belay file, add `belay 1` as its first line";
        let error =
            SyntaxError::new(Span::new(start, start + first.len()), "the file does not start with `belay 1`", help);
        return (File::default(), vec![error]);
    }
    let root = Grammar::parse(Rule::file, &scanned.text).ok().and_then(|mut pairs| pairs.next());
    let file = root.and_then(|root| builder.items(root, start)).unwrap_or_else(|| {
        let help = "name inner parts with `let` or `type`";
        builder.errors.push(SyntaxError::limit(Span::default(), "the file nests too deeply to read", help));
        File::default()
    });
    (File { comments: scanned.comments, ..file }, builder.errors)
}

impl Builder {
    fn items(&mut self, root: Pair, start: usize) -> Option<File> {
        let mut file = File::default();
        for item in root.into_inner() {
            match item.as_rule() {
                Rule::header => self.header(&item, start)?,
                Rule::import => file.imports.push(self.text_in(&item)?),
                Rule::type_def => file.types.push(self.type_def(&item)?),
                Rule::action => file.actions.push(self.action(item)?),
                Rule::agent => file.agents.push(self.agent(item)?),
                Rule::test => file.tests.push(self.test(&item)?),
                Rule::bad_item => file.broken.push(self.broken(&item)),
                _ => {}
            }
        }
        Some(file)
    }

    fn header(&mut self, pair: &Pair, start: usize) -> Option<()> {
        let version = literal(&child(pair, Rule::number)?);
        if span(pair).start != start {
            self.errors.push(SyntaxError::new(span(pair), "`belay 1` appears twice", "keep only the first"));
        } else if version.text != "1" {
            let message = format!("this release reads version 1 of the language, not {}", version.text);
            self.errors.push(SyntaxError::new(version.span, message, "write `belay 1`, or upgrade Belay"));
        }
        Some(())
    }

    fn broken(&mut self, pair: &Pair) -> Broken {
        let text = pair.as_str().trim_end();
        let error = explain(pair.as_rule(), text, span(pair).start);
        let next = self.mended.partition_point(|mended| mended.end <= error.span.start);
        if self.mended.get(next).is_none_or(|mended| mended.start > error.span.start) {
            self.errors.push(error);
        }
        let keyword = first_word(text);
        let rest = text[keyword.len()..].trim_start();
        let name =
            rest.strip_prefix('`').and_then(|quoted| quoted.split('`').next()).unwrap_or_else(|| first_word(rest));
        Broken { keyword: keyword.into(), name: name.into() }
    }

    /// Reports what the grammar swallowed in a block, and a block that the file ends inside.
    /// Call it after building the block's own items, so that the innermost open block is blamed.
    fn broken_in(&mut self, block: &Pair, swallowed: Rule) -> Vec<Broken> {
        let mut broken: Vec<Broken> = children(block, swallowed).map(|pair| self.broken(&pair)).collect();
        let cut_short = child(block, Rule::cut_short).is_some();
        if let Some(brace) =
            child(block, Rule::open_brace).filter(|_| cut_short || child(block, Rule::unclosed).is_some())
        {
            if cut_short || !std::mem::replace(&mut self.reported_unclosed, true) {
                self.errors.push(SyntaxError::new(span(&brace), "this `{` is never closed", "add the missing `}`"));
            }
            broken.push(Broken { keyword: String::new(), name: String::new() });
        }
        broken
    }

    fn doc(&mut self, pair: &Pair) -> Option<String> {
        self.docs.remove(&span(pair).start)
    }
}

/// Without the blanks that pest counts as part of a rule that ends in an absent option.
fn span(pair: &Pair) -> Span {
    let start = pair.as_span().start();
    Span::new(start, start + pair.as_str().trim_end().len())
}

fn children<'a>(pair: &Pair<'a>, rule: Rule) -> impl Iterator<Item = Pair<'a>> + use<'a> {
    pair.clone().into_inner().filter(move |child| child.as_rule() == rule)
}

fn child<'a>(pair: &Pair<'a>, rule: Rule) -> Option<Pair<'a>> {
    children(pair, rule).next()
}

fn name(pair: &Pair) -> Name {
    Name { text: pair.as_str().trim_matches('`').into(), span: span(pair) }
}

fn name_in(pair: &Pair) -> Option<Name> {
    child(pair, Rule::name).as_ref().map(name)
}

fn names_in(pair: &Pair) -> Vec<Name> {
    children(pair, Rule::name).map(|pair| name(&pair)).collect()
}

fn literal(pair: &Pair) -> Name {
    Name { text: pair.as_str().replace('_', ""), span: span(pair) }
}

fn literal_in(pair: &Pair, rule: Rule) -> Option<Name> {
    child(pair, rule).as_ref().map(literal)
}
