//! `poll` and `pages`.

use belay_dsl::Span;
use belay_dsl::ast::{self, Clause};
use belay_ir::{Action, Fill, Name, Pages, Paging, Poll, Type, Via};

use crate::diagnostic::Code;
use crate::expr::Checker;
use crate::report::At;

/// Adds them once the rest of the action is known. `checker` sees the result.
pub(super) fn lower(checker: &mut Checker, syntax: &ast::Action, action: &mut Action) {
    for (keyword, clause) in &syntax.clauses {
        match clause {
            Clause::Poll { every, within, until } => action.poll = poll(checker, every, within, until),
            Clause::Pages(by, most) => action.pages = pages(checker, action, keyword.span, by, most),
            _ => continue,
        }
        if !syntax.has_errors {
            check_place(checker.at, action, keyword);
        }
    }
}

fn check_place(at: At, action: &Action, keyword: &ast::Name) {
    let word = &keyword.text;
    let (problem, help) = if !action.is_read() {
        (format!("only a read can have `{word}`"), "a write is made once; add a read that follows it up")
    } else if matches!(action.via, Via::Eval(_) | Via::User(_) | Via::Model | Via::Agent(_)) {
        (format!("`{word}` needs something outside to ask again"), "use it with a server, a command or a file")
    } else if action.poll.is_some() && action.pages.is_some() {
        ("a read cannot both poll and page".into(), "poll in one action, and page in another that `requires` it")
    } else {
        return;
    };
    at.error(Code::Syntax, keyword.span, problem, help);
}

fn poll(checker: &mut Checker, every: &ast::Literal, within: &ast::Literal, until: &ast::Expr) -> Option<Poll> {
    let (at, until) = (checker.at, checker.condition("until", None, until));
    let poll = Poll { every: at.positive_duration(every)?, within: at.positive_duration(within)?, until };
    if poll.every > poll.within {
        at.mismatch(within.span, "the poll would end before its second request", "make `for` longer than `every`");
    } else if poll.within.0 / poll.every.0 > Poll::MOST_REQUESTS {
        let message = format!("this makes more requests than the limit of {}", Poll::MOST_REQUESTS);
        at.error(Code::LimitExceeded, every.span, message, "poll less often");
    }
    Some(poll)
}

fn pages(checker: &mut Checker, action: &Action, span: Span, by: &ast::Paging, most: &ast::Literal) -> Option<Pages> {
    let at = checker.at;
    if Pages::path_to_items(&action.result).is_none() {
        let help = "declare the list that is paged and no other, as in `-> { items: [Item], next: string? }`";
        at.mismatch(span, "a page must hold exactly one list", help);
    }
    let by = match by {
        ast::Paging::Link if matches!(action.via, Via::Http { .. }) => Paging::Link,
        ast::Paging::Link => {
            at.error(Code::Syntax, span, "only a `via http` action has a `Link` header", "page by a parameter");
            return None;
        }
        ast::Paging::Param(name, Some(cursor)) => {
            let (name, ty) = turned(at, action, name)?;
            Paging::Cursor(name, checker.expect(cursor, &ty.clone().optional()))
        }
        ast::Paging::Param(written, None) => match turned(at, action, written)? {
            (name, Type::Int(_)) => Paging::Number(name),
            (name, _) => {
                let help = format!("make it an `int`, or say where it comes from: `pages by {name} = result.next`");
                at.mismatch(written.span, format!("`{name}` is no page number"), help);
                return None;
            }
        },
    };
    let count = at.count(most, 1)?;
    if count > Pages::MOST {
        let message = format!("this is more pages than the limit of {}", Pages::MOST);
        at.error(Code::LimitExceeded, most.span, message, "ask for larger pages, or for fewer items");
    }
    Some(Pages { by, most: count })
}

/// The parameter that says which page is wanted. Code must choose the first, or the list could begin anywhere.
fn turned<'a>(at: At, action: &'a Action, name: &ast::Name) -> Option<(Name, &'a Type)> {
    let example = format!("write `{0}: string? = null` or `{0}: int = 1`", name.text);
    match action.param(&name.text) {
        Some(param) if matches!(param.fill, Fill::Bound(_)) => {
            return Some((param.field.name.clone(), &param.field.ty));
        }
        Some(_) => at.mismatch(name.span, format!("`{}` has no value for the first page", name.text), example),
        None => at.unknown("parameter", name, action.params.iter().map(|param| &*param.field.name), &example),
    }
    None
}
