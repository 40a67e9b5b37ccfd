//! Declares each symbol, with what a hover says of it.

use belay_dsl::ast;
use belay_ir::{Action, Agent, Type, text};

use super::{Index, Kind};
use crate::agent::{Lowered, World};
use crate::expr::Binding;
use crate::report::At;

pub(super) fn declare(index: &mut Index, world: &World, agents: &[Lowered]) {
    for file in &world.files.all {
        let (at, syntax) = (world.at(file), &file.syntax);
        for written in syntax.types.iter().chain(syntax.agents.iter().flat_map(|agent| &agent.types)) {
            index.declare(
                (Kind::Type, ""),
                at,
                &written.name,
                format!("type {} = {}", written.name.text, at.quote(written.ty.span)),
                String::new(),
            );
        }
        for test in &syntax.tests {
            let name = ast::Name { text: test.name.literal(), span: test.name.span };
            index.declare((Kind::Test, ""), at, &name, format!("test {:?}", name.text), String::new());
        }
    }
    for lowered in agents {
        let (at, syntax, owner) = (lowered.at, lowered.syntax, &*lowered.agent.name);
        index.declare((Kind::Agent, ""), at, &syntax.name, format!("agent {owner}"), syntax.doc.clone());
        values(index, lowered);
        for (member, action) in lowered.roster.members.iter().zip(&lowered.agent.actions) {
            self::action(index, owner, member.at, member.syntax, Some(action));
        }
        let condition = |rule: &ast::Criterion| {
            (
                format!("{}: {}", rule.name.text, at.quote(rule.expr.span)),
                rule.description.as_ref().map(ast::Text::literal).unwrap_or_default(),
            )
        };
        let criteria = syntax.goals.iter().flat_map(|goal| &goal.criteria).map(|rule| (Kind::Criterion, rule));
        for (kind, rule) in
            criteria.chain(syntax.constraints.iter().map(|constraint| (Kind::Constraint, &constraint.rule)))
        {
            let (signature, about) = condition(rule);
            index.declare((kind, owner), at, &rule.name, signature, about);
        }
        for step in syntax.plans.iter().flat_map(|plan| &plan.steps) {
            // Plans may share a step's name, which a checkpoint then means in each.
            match index.find(Kind::Step, owner, &step.name.text) {
                Some(_) => index.mention((Kind::Step, owner), at, &step.name),
                None => index.declare(
                    (Kind::Step, owner),
                    at,
                    &step.name,
                    format!("step {}", step.name.text),
                    step.description.as_ref().map(ast::Text::literal).unwrap_or_default(),
                ),
            }
        }
        for checkpoint in &syntax.checkpoints {
            let checks = checkpoint.checks.iter().map(|check| format!("- `{}`\n", condition(check).0)).collect();
            index.declare(
                (Kind::Checkpoint, owner),
                at,
                &checkpoint.name,
                format!("checkpoint {}", checkpoint.name.text),
                checks,
            );
        }
    }
    for file in &world.files.all {
        file.syntax.actions.iter().for_each(|written| action(index, "", world.at(file), written, None));
    }
}

fn values(index: &mut Index, Lowered { at, syntax, agent, names, .. }: &Lowered) {
    let ty = |name: &ast::Name| match names.values.get(&name.text) {
        Some(Binding::Input(ty) | Binding::Let { ty, .. } | Binding::Fact { ty, key: None }) => {
            format!("{}: {ty}", name.text)
        }
        Some(Binding::Ledger { ty, .. }) => format!("{}: {ty}", name.text),
        Some(Binding::Fact { ty, key: Some(key) }) => format!("{}[{key}]: {ty}", name.text),
        None => format!("{}: {}", name.text, Type::Json),
    };
    let words = |field: &ast::Field| field.description.as_ref().map(ast::Text::literal).unwrap_or_default();
    for ast::Ledger { name, .. } in &syntax.ledgers {
        index.declare((Kind::Let, &agent.name), *at, name, format!("ledger {}", ty(name)), String::new());
    }
    for ast::Input { field, .. } in &syntax.inputs {
        index.declare((Kind::Input, &agent.name), *at, &field.name, format!("input {}", ty(&field.name)), words(field));
    }
    for ast::Fact { field, .. } in &syntax.facts {
        let about = format!("{}\n\n{}", words(field), sources(agent, &field.name.text));
        index.declare(
            (Kind::Fact, &agent.name),
            *at,
            &field.name,
            format!("fact {}", ty(&field.name)),
            about.trim().into(),
        );
    }
    for (name, expr) in &syntax.lets {
        index.declare(
            (Kind::Let, &agent.name),
            *at,
            name,
            format!("let {} = {}", ty(name), at.quote(expr.span)),
            String::new(),
        );
    }
}

fn sources(agent: &Agent, fact: &str) -> String {
    let provider = |action: &Action| {
        let is_verified = action.provides.iter().any(|provide| &*provide.fact == fact && provide.verified);
        format!("`{}`{}", action.name, if is_verified { " (verified)" } else { "" })
    };
    let providers = text::list(agent.actions.iter().filter(|action| action.provides_fact(fact)).map(provider), 12);
    let mut about =
        if providers.is_empty() { "No action provides it.".into() } else { format!("Provided by {providers}.") };
    let declared = agent.facts.get(fact);
    about.extend(declared.filter(|fact| fact.correctable).map(|_| " The user may set it."));
    about.extend(declared.and_then(|fact| fact.expires).map(|lifetime| format!(" It expires after {lifetime}.")));
    about
}

fn action(index: &mut Index, owner: &str, at: At, written: &ast::Action, lowered: Option<&Action>) {
    let param = |param: &ast::Param| format!("{}: {}", param.field.name.text, at.quote(param.field.ty.span));
    let result = written.result.as_ref().map(|ty| format!(" -> {}", at.quote(ty.span))).unwrap_or_default();
    let mut about = written.doc.clone();
    if let Some(action) = lowered {
        let facts: std::collections::BTreeSet<String> =
            action.provides.iter().map(|provide| format!("`{}`", provide.fact)).collect();
        about += &format!("\n\nIts effect is `{}`.", action.effect.name());
        about.extend((!facts.is_empty()).then(|| format!(" It provides {}.", text::list(facts, 12))));
    }
    let signature =
        format!("action {}({}){result}", written.name.text, text::list(written.params.iter().map(param), 12));
    index.declare((Kind::Action, owner), at, &written.name, signature, about.trim().into());
    for each in &written.params {
        let filler = if matches!(each.fill, ast::Fill::Bound(_) | ast::Fill::Each(_)) {
            "Code fills it."
        } else {
            "The model fills it."
        };
        let about =
            format!("{}\n\n{filler}", each.field.description.as_ref().map(ast::Text::literal).unwrap_or_default());
        index.declare(
            (Kind::Parameter, &format!("{owner}/{}", written.name.text)),
            at,
            &each.field.name,
            param(each),
            about.trim().into(),
        );
    }
    for tag in written
        .clauses
        .iter()
        .filter_map(|(_, clause)| if let ast::Clause::Tags(tags) = clause { Some(tags) } else { None })
        .flatten()
    {
        match index.find(Kind::Tag, owner, &tag.text) {
            Some(_) => index.mention((Kind::Tag, owner), at, tag),
            None => index.declare((Kind::Tag, owner), at, tag, format!("#{}", tag.text), String::new()),
        }
    }
}
