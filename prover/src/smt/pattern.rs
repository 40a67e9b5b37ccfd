//! Regular expressions. A proof knows only that a pattern gives one answer for one string. A search for an example is
//! also told what the pattern is, so that it can find a string that matches.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::print::string;
use super::{Sort, Term, arena};

pub(crate) fn matches(text: Term, pattern: &str) -> Term {
    matches_in("an agent", text, pattern)
}

/// One pattern may mean different things in two languages, as `\s` does.
pub(crate) fn matches_in(language: &str, text: Term, pattern: &str) -> Term {
    let value = format!("pattern of {language}: {pattern}").into();
    arena::blame(&value, format!("the pattern /{pattern}/"));
    let matches = Term::symbol(&value, "", &[text], Sort::Bool);
    let Some(written) = regex_syntax::parse(pattern).ok().and_then(|parsed| anywhere(&parsed)) else { return matches };
    matches.hinted(matches.equals(Term::call("str.in_re", &[text, Term::verbatim(written, Sort::Pattern)], Sort::Bool)))
}

pub(crate) fn starts_visibly(text: Term) -> Term {
    let pattern = Term::verbatim(r#"(re.++ (re.range "A" "\u{2ffff}") re.all)"#.into(), Sort::Pattern);
    Term::call("str.in_re", &[text, pattern], Sort::Bool)
}

/// A pattern matches anywhere unless it is anchored.
fn anywhere(pattern: &Hir) -> Option<String> {
    let margin = |is_anchored| if is_anchored { "(str.to_re \"\")" } else { "re.all" };
    let before = margin(pattern.properties().look_set_prefix().contains(Look::Start));
    let after = margin(pattern.properties().look_set_suffix().contains(Look::End));
    Some(format!("(re.++ {before} {} {after})", whole(pattern)?))
}

fn whole(pattern: &Hir) -> Option<String> {
    let each = |parts: &[Hir]| parts.iter().map(whole).collect::<Option<Vec<_>>>().map(|parts| parts.join(" "));
    Some(match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => "(str.to_re \"\")".into(),
        HirKind::Literal(literal) => format!("(str.to_re {})", string(str::from_utf8(&literal.0).ok()?)),
        HirKind::Class(Class::Unicode(class)) => {
            let end = |c: char| string(&c.min('\u{ffff}').to_string());
            let ranges =
                class.iter().take(16).map(|range| format!("(re.range {} {})", end(range.start()), end(range.end())));
            format!("(re.union re.none {})", Vec::from_iter(ranges).join(" "))
        }
        HirKind::Class(Class::Bytes(_)) => return None,
        HirKind::Repetition(repeat) => match (whole(&repeat.sub)?, repeat.min, repeat.max) {
            (part, least, Some(most)) => format!("((_ re.loop {least} {most}) {part})"),
            (part, least, None) => format!("((_ re.loop {least}) {part})"),
        },
        HirKind::Capture(group) => whole(&group.sub)?,
        HirKind::Concat(parts) => format!("(re.++ {})", each(parts)?),
        HirKind::Alternation(parts) => format!("(re.union {})", each(parts)?),
    })
}
