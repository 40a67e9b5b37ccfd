//! An agent's inputs, facts and `let` names.

use std::collections::BTreeMap;

use belay_dsl::ast;
use belay_ir::{Agent, Expr, Fact, Input, Type, Value};

use super::{Roster, World, ledgers, research};
use crate::diagnostic::Code;
use crate::expr::{Binding, Checker, Names, names_in};
use crate::order::{self, Group};
use crate::report::At;
use crate::types;

/// Adds them to `agent`, and gives the names that its expressions can use.
pub(super) fn declare(world: &World, at: At, syntax: &ast::Agent, roster: &Roster, agent: &mut Agent) -> Names {
    let inputs = syntax.inputs.iter().map(|input| &input.field.name);
    let mut declared: Vec<_> = inputs
        .chain(syntax.facts.iter().map(|fact| &fact.field.name))
        .chain(syntax.lets.iter().map(|(name, _)| name))
        .chain(syntax.ledgers.iter().map(|ledger| &ledger.name))
        .collect();
    declared.sort_by_key(|name| name.span);
    at.distinct("name", declared);

    let actions = roster.members.iter().map(|member| member.syntax.name.text.clone()).collect();
    let mut names = Names { actions, partial: !world.files.complete, ..Names::default() };
    for written in &syntax.facts {
        let mut fact = fact(world, at, written);
        fact.default = written.default.as_ref().and_then(|default| {
            if fact.key.is_some() {
                at.mismatch(
                    default.span,
                    "a keyed fact has no default",
                    "read it as `fact[key] if known(fact[key]) else …`",
                );
            }
            Checker::new(at, &names).constant(default, &fact.ty)
        });
        names
            .values
            .entry(written.field.name.text.clone())
            .or_insert(Binding::Fact { ty: fact.ty.clone(), key: fact.key.clone() });
        agent.facts.insert(written.field.name.text.as_str().into(), fact);
    }
    for written in &syntax.inputs {
        let field = world.types.field(at, &written.field);
        names.values.entry(field.name.to_string()).or_insert(Binding::Input(field.ty.clone()));
        let default =
            written.default.as_ref().and_then(|default| Checker::new(at, &names).constant(default, &field.ty));
        agent.inputs.push(Input { field, default });
    }
    research::declare_facts(at, syntax, &mut names, agent);
    // So that a `let` that names one is told why it cannot.
    let unlowered = Binding::Ledger { ty: Type::NUMBER, key: Expr::Const(Value::Null) };
    for ledger in &syntax.ledgers {
        names.values.entry(ledger.name.text.clone()).or_insert(unlowered.clone());
    }
    lets(at, &syntax.lets, &mut names, agent);
    ledgers::declare(at, syntax, roster, &mut names, agent);
    names
}

fn fact(world: &World, at: At, written: &ast::Fact) -> Fact {
    let field = world.types.field(at, &written.field);
    let key = written.key.as_ref().map(|key| {
        let ty = world.types.lower(at, key);
        if !matches!(ty, Type::String(_) | Type::Enum(_) | Type::Int(_) | Type::Json) {
            at.mismatch(key.span, format!("{ty} cannot be a key"), "use `string`, `int` or a choice of strings");
        }
        ty
    });
    let expires = written.expires.as_ref().and_then(|expires| at.positive_duration(expires));
    Fact {
        ty: field.ty,
        key,
        description: field.description,
        expires,
        correctable: written.correctable,
        hidden: written.hidden,
        default: None,
    }
}

fn lets(at: At, lets: &[(ast::Name, ast::Expr)], names: &mut Names, agent: &mut Agent) {
    let lets: Vec<_> = lets.iter().filter(|(name, _)| !names.values.contains_key(&name.text)).collect();
    let position: BTreeMap<&str, usize> =
        lets.iter().enumerate().map(|(index, (name, _))| (&*name.text, index)).collect();
    names.values.extend(position.keys().map(|name| ((*name).to_owned(), Binding::Let { ty: Type::Json, depth: 0 })));
    let needs =
        |index: usize| names_in(&lets[index].1).into_iter().filter_map(|name| position.get(name).copied()).collect();
    for group in order::dependencies_first(lets.len(), needs) {
        match group {
            Group::One(index) => {
                let (name, expr) = lets[index];
                let mut checker = Checker::new(at, names);
                let typed = checker.infer(expr);
                let binding = Binding::Let { ty: types::bounded(at, name.span, typed.ty), depth: checker.deepest };
                names.values.insert(name.text.clone(), binding);
                agent.lets.insert(name.text.as_str().into(), typed.expr);
            }
            Group::Cycle(members) => {
                let message = order::describe("name", members.iter().map(|&member| &*lets[member].0.text));
                at.error(
                    Code::Cycle,
                    lets[members[0]].0.span,
                    message,
                    "compute one of them from inputs and facts alone",
                );
            }
        }
    }
}
