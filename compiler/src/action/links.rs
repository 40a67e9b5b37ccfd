//! Clauses that name another action: `fallback`, `probe` and `undo`.

use belay_dsl::ast::{self, Clause, Fill};
use belay_ir::{Field, Name, Undo};

use crate::agent::{Member, Roster};
use crate::diagnostic::Code;
use crate::expr::Checker;
use crate::order::{self, Group};
use crate::relate;

/// An action that is called in another's place, with the arguments of the same names.
pub(super) fn stand_in(
    checker: &Checker,
    roster: &Roster,
    member: &Member,
    keyword: &ast::Name,
    name: &ast::Name,
) -> Option<Name> {
    let other = roster.find(checker, name)?;
    let open = other
        .params
        .iter()
        .zip(&other.syntax.params)
        .filter(|(_, param)| matches!(param.fill, Fill::Model | Fill::Among(_)));
    for (wanted, _) in open {
        let problem = match member.params.iter().find(|given| given.name == wanted.name) {
            Some(given) => relate::assign(&given.ty, &wanted.ty).err().map(|misfit| misfit.to_string()),
            None => (!wanted.ty.is_optional()).then(|| "this action has no such parameter".into()),
        };
        if let Some(problem) = problem {
            let message = format!("the {} `{}` needs `{}`: {problem}", keyword.text, name.text, wanted.name);
            checker.at.mismatch(
                name.span,
                message,
                "arguments pass by name; give both actions the parameter, or bind it with `=`",
            );
        }
    }
    Some(name.text.as_str().into())
}

pub(super) fn probe(
    checker: &Checker,
    roster: &Roster,
    member: &Member,
    keyword: &ast::Name,
    name: &ast::Name,
) -> Option<Name> {
    if roster.position(&name.text).is_some_and(|index| is_write(roster.members[index].syntax)) {
        checker.at.mismatch(
            name.span,
            format!("the probe `{}` is not a read", name.text),
            "a probe must have no effect; name an `effect read` action",
        );
    }
    stand_in(checker, roster, member, keyword, name)
}

pub(super) fn undo(
    checker: &mut Checker,
    roster: &Roster,
    member: &Member,
    name: &ast::Name,
    args: &[(ast::Name, ast::Expr)],
) -> Option<Undo> {
    if !is_write(member.syntax) && !member.syntax.has_errors {
        checker.at.mismatch(name.span, "a read has nothing to undo", "remove `undo`, or declare `effect write`");
    }
    let other = roster.find(checker, name)?;
    // What the other action binds itself need not be given, but may be.
    let optional_if_bound = |(field, param): (&Field, &ast::Param)| match param.fill {
        Fill::Bound(_) => Field { ty: field.ty.clone().optional(), ..field.clone() },
        _ => field.clone(),
    };
    let fields: Vec<Field> = other.params.iter().zip(&other.syntax.params).map(optional_if_bound).collect();
    Some(Undo { action: name.text.as_str().into(), args: checker.expect_fields(name.span, args, &fields) })
}

fn is_write(action: &ast::Action) -> bool {
    !action.clauses.iter().any(|(_, clause)| matches!(clause, Clause::Effect(effect, _) if effect.text == "read"))
}

pub(crate) fn check_fallbacks(roster: &Roster) {
    let fallback = |index: usize| {
        let mut clauses = roster.members[index].syntax.clauses.iter();
        clauses.find_map(|(_, clause)| if let Clause::Fallback(name) = clause { Some(name) } else { None })
    };
    let needs = |index| fallback(index).and_then(|name| roster.position(&name.text)).into_iter().collect();
    for group in order::dependencies_first(roster.members.len(), needs) {
        if let Group::Cycle(members) = group
            && let Some(name) = fallback(members[0])
        {
            let message =
                order::describe("fallback", members.iter().map(|&member| &*roster.members[member].syntax.name.text));
            roster.members[members[0]].at.error(
                Code::Cycle,
                name.span,
                message,
                "end the chain with an action that has no `fallback`",
            );
        }
    }
}
