//! Lowers one agent.

mod attention;
mod ledgers;
mod research;
mod roster;
mod values;
mod world;

use std::collections::BTreeSet;

use belay_dsl::ast;
use belay_ir::{Agent, Expr, Filter, Goal, Purpose, Research, Type, Value};
pub(crate) use roster::{Member, Roster};
pub(crate) use world::World;

use crate::diagnostic::Code;
use crate::expr::{Checker, Names, Typed};
use crate::files::File;
use crate::report::At;
use crate::subagents::SubCall;
use crate::{action, limits, plan, policy, trigger};

pub(crate) struct Lowered<'a> {
    pub(crate) at: At<'a>,
    pub(crate) syntax: &'a ast::Agent,
    pub(crate) roster: Roster<'a>,
    pub(crate) names: Names,
    pub(crate) agent: Agent,
    pub(crate) output: Type,
    pub(crate) sub_calls: Vec<SubCall<'a>>,
}

pub(crate) fn lower<'a>(world: &World<'a>, file: &'a File, syntax: &'a ast::Agent) -> Lowered<'a> {
    let at = world.at(file);
    let mut agent = Agent {
        name: syntax.name.text.as_str().into(),
        imported: !file.is_root,
        description: syntax.doc.clone(),
        ..Agent::default()
    };
    let roster = Roster::gather(world, file, syntax);
    let names = values::declare(world, at, syntax, &roster, &mut agent);
    let mut checker = Checker::new(at, &names);

    agent.instructions = syntax.instructions.iter().map(|text| checker.text(text)).collect();
    models(at, syntax, &mut agent);
    agent.policy = policy::gather(world, file, &syntax.policies);

    agent.actions = roster.members.iter().map(|member| action::lower(world, &names, &roster, member)).collect();
    action::check_fallbacks(&roster);
    ledgers::post(&checker, syntax, &roster, &mut agent);
    research::lower(&mut checker, syntax, &mut agent);
    let output = goal(&mut checker, syntax, &mut agent);
    constraints(&mut checker, syntax, &roster, &mut agent);
    agent.filters = syntax.filters.iter().map(|filter| self::filter(&mut checker, &roster, filter)).collect();
    attention::lower(at, syntax, &mut agent);
    plan::lower(&mut checker, syntax, &roster, &mut agent);
    agent.triggers = syntax.triggers.iter().filter_map(|written| trigger::lower(&checker, syntax, written)).collect();
    agent.limits = limits::lower(at, &syntax.limits);
    Lowered { sub_calls: SubCall::all_of(&roster), at, syntax, roster, names, agent, output }
}

/// A shared action that no agent takes is still checked, as far as it can be without facts.
pub(crate) fn check_unused_actions(world: &World, agents: &[Lowered]) {
    let used: BTreeSet<&str> =
        agents.iter().flat_map(|lowered| &lowered.agent.actions).map(|action| &*action.name).collect();
    let names = Names { partial: true, ..Names::default() };
    let roster =
        Roster::of(world, world.shared.iter().copied().filter(|(_, action)| !used.contains(&*action.name.text)));
    for member in &roster.members {
        action::lower(world, &names, &roster, member);
    }
}

fn models(at: At, syntax: &ast::Agent, agent: &mut Agent) {
    for (profile, purposes) in &syntax.models {
        if purposes.is_empty() && agent.model.replace(profile.text.as_str().into()).is_some() {
            at.error(
                Code::DuplicateName,
                profile.span,
                "the main model is named twice",
                "keep one, or add `for` and its purposes",
            );
        }
        agent.models.extend(
            purposes.iter().filter_map(|purpose| {
                Some((at.one_of("purpose", purpose, &Purpose::ALL)?, profile.text.as_str().into()))
            }),
        );
    }
    at.distinct("purpose", syntax.models.iter().flat_map(|(_, purposes)| purposes));
}

/// Lowers the goal, the output and the reply, and gives the output's type.
fn goal(checker: &mut Checker, syntax: &ast::Agent, agent: &mut Agent) -> Type {
    let at = checker.at;
    if let Some(goal) = at.single("goal", &syntax.goals, |goal| goal.text.span) {
        if goal.criteria.is_empty() && !goal.has_errors {
            let help = "say how code can tell that it is met, as in `{ done: known(answer) }`";
            at.error(Code::MissingCriteria, goal.text.span, "this goal has no criteria", help);
        }
        at.distinct("criterion", goal.criteria.iter().map(|criterion| &criterion.name));
        let criteria = goal.criteria.iter().map(|criterion| checker.with_judge().criterion(criterion)).collect();
        agent.goal = Some(Goal { text: checker.text(&goal.text), criteria });
    } else if let Some(question) = agent.research.as_ref().and_then(|research| research.question.as_ref()) {
        agent.goal = Some(research::goal(question));
    } else if !syntax
        .broken
        .iter()
        .any(|item| item.keyword == "goal" || item.keyword == "research" || item.name == "\"")
    {
        let spans =
            syntax.outputs.iter().map(|output| output.span).chain(syntax.replies.iter().map(|reply| reply.span));
        let plans =
            syntax.plans.iter().map(|plan| plan.keyword).chain(syntax.generated.iter().map(|plan| plan.keyword));
        for span in spans.chain(plans).take(1) {
            at.error(
                Code::MissingCriteria,
                span,
                "an agent without a `goal` is a conversation, which has no end to reach",
                "add a `goal`, or remove this",
            );
        }
    }
    agent.reply = at.single("reply", &syntax.replies, |reply| reply.span).map(|reply| checker.text(reply));
    let output = at.single("output", &syntax.outputs, |output| output.span).map(|output| checker.infer(output));
    let answer =
        agent.facts.get_key_value(Research::ANSWER).filter(|_| agent.research.is_some() && agent.goal.is_some());
    let output =
        output.or_else(|| answer.map(|(name, fact)| Typed { expr: Expr::Fact(name.clone()), ty: fact.ty.clone() }));
    let ty = output.as_ref().map_or_else(|| Type::record([]), |output| output.ty.clone());
    agent.output = output.map(|output| output.expr);
    ty
}

fn constraints(checker: &mut Checker, syntax: &ast::Agent, roster: &Roster, agent: &mut Agent) {
    let at = checker.at;
    at.distinct("constraint", syntax.constraints.iter().map(|constraint| &constraint.rule.name));
    for constraint in &syntax.constraints {
        match (constraint.strength.text.as_str(), constraint.on.is_empty()) {
            ("hard", true) => agent.hard.push(checker.criterion(&constraint.rule)),
            ("soft", true) => agent.soft.push(checker.criterion(&constraint.rule)),
            (_, true) => agent.assumptions.push(checker.criterion(&constraint.rule)),
            ("hard", false) => {
                for index in roster.select(checker, &constraint.on) {
                    let condition =
                        checker.with_args(&roster.members[index].params).admitting().criterion(&constraint.rule);
                    agent.actions[index].constraints.push(condition);
                }
            }
            (strength, false) => {
                let help = "make it `hard`, or write a `warn` rule in Rego to record such calls";
                at.error(
                    Code::Syntax,
                    constraint.strength.span,
                    format!("`{strength}` cannot be `on` an action"),
                    help,
                );
            }
        }
    }
}

fn filter(checker: &mut Checker, roster: &Roster, filter: &ast::Filter) -> Filter {
    Filter {
        only: filter.only,
        actions: roster.select_names(checker, &filter.selection),
        when: filter.when.as_ref().map_or(Expr::Const(Value::Bool(true)), |when| checker.boolean(when)),
        text: checker.at.canonical(filter.span),
    }
}
