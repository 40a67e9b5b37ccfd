//! Lowers `research`, with the facts that it brings and the goal that it implies.

use belay_dsl::ast::{self, Setting};
use belay_ir::time::Duration;
use belay_ir::{Agent, Condition, Expr, Goal, Research, Type};

use crate::diagnostic::Code;
use crate::expr::{Binding, Checker, Names};
use crate::report::At;

const SETTINGS: [(&str, &str); 4] =
    [("needs", "needs 8"), ("revisions", "revisions 2"), ("expires", "expires 1h"), ("chat", "chat")];

pub(super) fn declare_facts(at: At, syntax: &ast::Agent, names: &mut Names, agent: &mut Agent) {
    let Some(written) = syntax.research.first() else { return };
    let lifetime = written.settings.iter().find_map(|(name, setting)| match setting {
        Setting::Duration(lifetime) if name.text == "expires" => at.positive_duration(lifetime),
        _ => None,
    });
    for (name, fact) in Research::facts(lifetime.unwrap_or(Duration::seconds(3600))) {
        let is_let = syntax.lets.iter().any(|(own, _)| own.text == *name);
        let binding = Binding::Fact { ty: fact.ty.clone(), key: fact.key.clone() };
        if names.values.insert(name.to_string(), binding).is_some() || is_let {
            let message = format!("`research` declares the fact `{name}`, and so does this agent");
            at.error(Code::DuplicateName, written.keyword, message, "give your own another name");
        }
        agent.facts.insert(name, fact);
    }
}

pub(super) fn lower(checker: &mut Checker, syntax: &ast::Agent, agent: &mut Agent) {
    let at = checker.at;
    let Some(written) = at.single("research", &syntax.research, |research| research.keyword) else { return };
    let question = written.question.as_ref().map(|question| checker.expect(question, &Type::STRING));
    if question.is_none() && !syntax.goals.is_empty() {
        let help = "name it, as in `research question`";
        at.error(Code::Syntax, written.keyword, "an agent with a goal must say what its question is", help);
    }
    if let Some(provider) = agent
        .actions
        .iter()
        .find(|action| action.provides_fact(Research::ANSWER) || action.provides_fact(Research::EVIDENCE))
    {
        let message = format!("`{}` provides a fact that only `research` may fill", provider.name);
        at.mismatch(written.keyword, message, "remove that `provides`: every result can be evidence");
    }
    let mut research = Research { question, needs: 8, revisions: 2, chat: false };
    at.distinct("setting", written.settings.iter().map(|(name, _)| name));
    for (name, setting) in &written.settings {
        apply(at, &mut research, name, setting);
    }
    agent.research = Some(research);
}

fn apply(at: At, research: &mut Research, name: &ast::Name, setting: &Setting) {
    let Some(example) = at.one_of("setting", name, &SETTINGS) else { return };
    match (name.text.as_str(), setting) {
        ("needs", Setting::Number(count)) => {
            research.needs = at.count(count, 1).unwrap_or(1);
            if research.needs > Research::MOST_NEEDS {
                let message = format!("this is more needs than the limit of {}", Research::MOST_NEEDS);
                at.error(Code::LimitExceeded, count.span, message, "lower it");
            }
        }
        ("revisions", Setting::Number(count)) => research.revisions = at.count(count, 0).unwrap_or(0),
        ("chat", Setting::Flag) if research.question.is_none() => research.chat = true,
        ("chat", Setting::Flag) => at.mismatch(name.span, "only a conversation can `chat`", "remove it"),
        ("expires", Setting::Duration(_)) => {}
        _ => {
            let message = format!("this is not a value for `{}`", name.text);
            at.mismatch(name.span, message, format!("write it like `{example}`"));
        }
    }
}

/// The goal of an agent that states only its question.
pub(super) fn goal(question: &Expr) -> Goal {
    let expr = Expr::Known(Expr::Fact(Research::ANSWER.into()).into());
    Goal {
        text: Expr::Text(vec![Expr::Const("Answer from evidence: ".into()), question.clone()]),
        criteria: vec![Condition { name: "answered".into(), description: None, text: "known(answer)".into(), expr }],
    }
}
