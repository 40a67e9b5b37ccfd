//! `provides` and `invalidates`.

use belay_dsl::ast;
use belay_ir::{Expr, Name, Provide, Type};

use crate::expr::{Binding, Checker};

/// `concluded` is whether the result is only the model's own word.
pub(super) fn lower(checker: &mut Checker, provide: &ast::Provide, concluded: bool) -> Option<Provide> {
    if let (Some(span), true) = (provide.verified, concluded) {
        checker.at.mismatch(
            span,
            "what a model concludes cannot be `verified`",
            "remove `verified`, and confirm the fact with another action",
        );
    }
    let target = &provide.target;
    let (ty, key_type) = declared(checker, target).unwrap_or((Type::Json, target.key.as_ref().map(|_| Type::Json)));
    let name = &target.name;
    if key_type.is_some() && target.key.is_none() {
        checker.at.mismatch(
            name.span,
            format!("`{}` is keyed, so it is provided one key at a time", name.text),
            format!("write `provides {}[key] = …`", name.text),
        );
        return None;
    }
    if key_type.is_none() && provide.clauses.iter().any(|clause| matches!(clause, ast::Iteration::For(..))) {
        checker.at.mismatch(
            name.span,
            format!("`{}` has no key, so `for` would overwrite it", name.text),
            "provide a list, as in `= [x for x in …]`, or give the fact a key",
        );
        return None;
    }
    let (clauses, (key, value)) = checker.within(&provide.clauses, |inner| {
        (target.key.as_ref().map(|key| inner.key(key, key_type.as_ref())), inner.expect(&provide.value, &ty))
    });
    Some(Provide { fact: name.text.as_str().into(), key, value, clauses, verified: provide.verified.is_some() })
}

pub(super) fn invalidated(checker: &mut Checker, target: &ast::Target) -> Option<(Name, Option<Expr>)> {
    let (_, key_type) = declared(checker, target)?;
    Some((target.name.text.as_str().into(), target.key.as_ref().map(|key| checker.key(key, key_type.as_ref()))))
}

/// The types of the fact's value and of its key.
fn declared(checker: &Checker, target: &ast::Target) -> Option<(Type, Option<Type>)> {
    let (at, name) = (checker.at, &target.name);
    match checker.names.values.get(&name.text) {
        Some(Binding::Fact { key: None, .. }) if target.key.is_some() => {
            at.mismatch(
                name.span,
                format!("the fact `{}` has no key", name.text),
                format!("declare it as `fact {}[id: string]: …`", name.text),
            );
        }
        Some(Binding::Fact { ty, key }) => return Some((ty.clone(), key.clone())),
        Some(_) => at.mismatch(
            name.span,
            format!("`{}` is not a fact, so no action can change it", name.text),
            "declare a `fact` for this result",
        ),
        None if checker.names.partial => {}
        None => {
            let facts = checker.names.values.iter().filter(|(_, binding)| matches!(binding, Binding::Fact { .. }));
            at.unknown(
                "fact",
                name,
                facts.map(|(name, _)| name.as_str()),
                &format!("declare it, as in `fact {}: string`", name.text),
            );
        }
    }
    None
}
