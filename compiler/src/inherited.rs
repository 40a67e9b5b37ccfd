//! A sub-agent is held to its callers' ledgers, so that handing work down is no way round a total.

use belay_dsl::ast;
use belay_ir::{Action, Agent, Condition, Expr, Posting};

use crate::agent::Lowered;
use crate::{relate, subagents};

pub(crate) fn hand_down_ledgers(agents: &mut [Lowered]) {
    for caller in 0..agents.len() {
        if agents[caller].syntax.ledgers.is_empty() {
            continue;
        }
        for sub in subagents::under(agents, caller) {
            if let Ok([caller, sub]) = agents.get_disjoint_mut([caller, sub]) {
                caller.syntax.ledgers.iter().for_each(|written| hand_down(caller, written, &mut sub.agent));
            }
        }
    }
}

fn hand_down(caller: &Lowered, written: &ast::Ledger, sub: &mut Agent) {
    let name = written.name.text.as_str();
    let Some(ledger) = caller.agent.ledgers.get(name) else { return };
    if !ledger.key.contains(is_of_its_own_agent) {
        sub.ledgers.entry(name.into()).or_insert_with(|| ledger.clone());
    }
    for action in &mut sub.actions {
        let Some((model, posting)) = counterpart(&caller.agent, written, action) else { continue };
        let refuse = |what: String, help: String| {
            let message = format!("the sub-agent `{}` can call `{}` too, and {what}", sub.name, action.name);
            caller.at.mismatch(written.name.span, message, help);
        };
        if action.postings.iter().all(|own| own.ledger != posting.ledger) {
            if !carries_over([&posting.key, &posting.amount], model, action) {
                let help = format!("declare `ledger {name}` in `{}` as well", sub.name);
                refuse("cannot work out this ledger's key or amount".into(), help);
                continue;
            }
            action.postings.push(posting.clone());
        }
        let reads_it =
            |rule: &&Condition| rule.expr.contains(|part| matches!(part, Expr::Total(of, _) if &**of == name));
        for rule in model.constraints.iter().chain(&model.requires).filter(reads_it) {
            if action.constraints.iter().chain(&action.requires).any(|own| own.name == rule.name && reads_it(&own)) {
                continue;
            }
            if carries_over(rule.exprs(), model, action) {
                action.constraints.push(rule.clone());
            } else {
                refuse(format!("cannot check `{}`", rule.text), format!("repeat `{}` in `{}`", rule.name, sub.name));
            }
        }
    }
}

/// The caller's action of the same name or, if the ledger is on a tag that this one has, any with that tag.
fn counterpart<'a>(caller: &'a Agent, written: &ast::Ledger, action: &Action) -> Option<(&'a Action, &'a Posting)> {
    let shares_a_tag = |own: &&Action| {
        let has = |action: &Action, tag: &ast::Name| action.tags.iter().any(|each| **each == tag.text);
        written.on.iter().any(|on| matches!(on, ast::Selector::Tag(tag) if has(own, tag) && has(action, tag)))
    };
    let namesakes = caller.actions.iter().filter(|own| own.name == action.name);
    namesakes
        .chain(caller.actions.iter().filter(shares_a_tag))
        .find_map(|own| Some((own, own.postings.iter().find(|posting| *posting.ledger == written.name.text)?)))
}

fn is_of_its_own_agent(part: &Expr) -> bool {
    matches!(part, Expr::Fact(_) | Expr::Entry(..) | Expr::Let(_) | Expr::Verified(..) | Expr::Called(_))
}

/// Whether they mean the same for another agent's action.
fn carries_over<'a>(exprs: impl IntoIterator<Item = &'a Expr>, from: &Action, to: &Action) -> bool {
    let is_lost = |part: &Expr| match part {
        Expr::Arg(name) => (from.param(name).zip(to.param(name)))
            .is_none_or(|(wanted, given)| relate::assign(&given.field.ty, &wanted.field.ty).is_err()),
        other => is_of_its_own_agent(other),
    };
    exprs.into_iter().all(|expr| !expr.contains(is_lost))
}
