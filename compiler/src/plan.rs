//! Plans, checkpoints and supervision.

use belay_dsl::ast::{self, ExprKind, Setting};
use belay_ir::{Agent, Checkpoint, Condition, Decimal, Due, Expr, Generated, Plan, Step, Supervise, Value};

use crate::agent::Roster;
use crate::diagnostic::Code;
use crate::expr::Checker;
use crate::order::{self, Group};
use crate::report::At;
use crate::trigger;

pub(crate) fn lower(checker: &mut Checker, syntax: &ast::Agent, roster: &Roster, agent: &mut Agent) {
    let at = checker.at;
    at.distinct("plan", syntax.plans.iter().filter_map(|plan| plan.name.as_ref()));
    at.distinct("checkpoint", syntax.checkpoints.iter().map(|checkpoint| &checkpoint.name));
    agent.plans = syntax.plans.iter().map(|written| plan(checker, roster, written)).collect();
    agent.generated =
        at.single("plan generated", &syntax.generated, |plan| plan.keyword).map(|written| generated(at, written));
    agent.checkpoints = syntax.checkpoints.iter().filter_map(|written| checkpoint(checker, syntax, written)).collect();
    agent.supervise =
        at.single("supervise", &syntax.supervise, |(every, _)| every.span).and_then(|(every, profile)| {
            Some(Supervise {
                every: at.count(every, 1)?,
                profile: profile.as_ref().map(|name| name.text.as_str().into()),
            })
        });
}

fn plan(checker: &mut Checker, roster: &Roster, written: &ast::Plan) -> Plan {
    let at = checker.at;
    let steps = &written.steps;
    if steps.is_empty() && written.broken.is_empty() {
        at.error(
            Code::Syntax,
            written.keyword,
            "this plan has no steps",
            "add a `step`, or remove the plan to run one loop on the goal",
        );
    }
    at.distinct("step", steps.iter().map(|step| &step.name));
    let positions: std::collections::BTreeMap<&str, usize> =
        steps.iter().enumerate().map(|(index, step)| (&*step.name.text, index)).collect();
    for name in steps.iter().flat_map(|step| &step.after).filter(|name| !positions.contains_key(&*name.text)) {
        at.unknown("step", name, positions.keys().copied(), "");
    }
    let needs =
        |index: usize| steps[index].after.iter().filter_map(|name| positions.get(&*name.text).copied()).collect();
    for group in order::dependencies_first(steps.len(), needs) {
        if let Group::Cycle(members) = group {
            let message = order::describe("step", members.iter().map(|&member| &*steps[member].name.text));
            at.error(
                Code::Cycle,
                steps[members[0]].name.span,
                message,
                "remove one `after`; a step is redone by itself when its facts change",
            );
        }
    }
    Plan {
        name: written.name.as_ref().map(|name| name.text.as_str().into()),
        when: written.when.as_ref().map(|when| checker.boolean(when)),
        why: at.single("why", &written.why, |why| why.span).map(|why| checker.text(why)),
        steps: steps.iter().map(|written| step(checker, roster, written)).collect(),
    }
}

fn step(checker: &mut Checker, roster: &Roster, written: &ast::Step) -> Step {
    let (at, name) = (checker.at, &written.name);
    let until = at
        .single("until", &written.until, |until| until.span)
        .map(|until| checker.condition(&name.text, written.description.as_ref(), until));
    if until.is_none() && !written.has_errors {
        at.error(
            Code::MissingCriteria,
            name.span,
            format!("the step `{}` has no `until`", name.text),
            "say when it is done, as in `until known(total)`",
        );
    }
    Step {
        name: name.text.as_str().into(),
        using: roster.select_names(checker, &written.using),
        after: written.after.iter().map(|name| name.text.as_str().into()).collect(),
        until: until.unwrap_or_else(|| Condition {
            name: "".into(),
            description: None,
            text: String::new(),
            expr: Expr::Const(Value::Null),
        }),
    }
}

fn generated(at: At, written: &ast::Generated) -> Generated {
    const SETTINGS: [(&str, &str); 4] =
        [("steps", "steps 3..=8"), ("verify", "verify 0.8"), ("revisions", "revisions 2"), ("review", "review")];
    at.distinct("setting", written.settings.iter().map(|(name, _)| name));
    let mut plan = Generated {
        min_steps: 1,
        max_steps: 12,
        verify: Some(Value::Number(Decimal::new(8, 1))),
        revisions: 2,
        review: false,
    };
    for (name, setting) in &written.settings {
        let Some(example) = at.one_of("setting", name, &SETTINGS) else { continue };
        let set = match (name.text.as_str(), setting) {
            ("steps", Setting::Range(range)) => {
                step_range(at, range).map(|range| (plan.min_steps, plan.max_steps) = range)
            }
            ("steps", Setting::Number(count)) => {
                at.count(count, 1).map(|count| (plan.min_steps, plan.max_steps) = (count, count)).or(Some(()))
            }
            ("verify", Setting::Number(score)) => at
                .number(score)
                .filter(|score| *score <= Decimal::ONE)
                .map(|score| plan.verify = (!score.is_zero()).then_some(Value::Number(score))),
            ("revisions", Setting::Number(count)) => {
                at.count(count, 0).map(|count| plan.revisions = count).or(Some(()))
            }
            ("review", Setting::Flag) => Some(true).map(|review| plan.review = review),
            _ => None,
        };
        if set.is_none() {
            at.mismatch(
                name.span,
                format!("this is not a value for `{}`", name.text),
                format!("write it like `{example}`"),
            );
        }
    }
    plan
}

fn step_range(at: At, range: &ast::Range) -> Option<(u32, u32)> {
    let end = |end: &Option<Box<ast::Expr>>, open: u32| match end.as_ref().map(|end| &end.kind) {
        Some(ExprKind::Number(count)) => at.count(count, 1),
        Some(_) => None,
        None => Some(open),
    };
    let (min, max) = (end(&range.low, 1)?, end(&range.high, 64)? - u32::from(!range.inclusive && range.high.is_some()));
    (min <= max).then_some((min, max))
}

fn checkpoint(checker: &Checker, syntax: &ast::Agent, written: &ast::Checkpoint) -> Option<Checkpoint> {
    let (at, name) = (checker.at, &written.name);
    if written.checks.is_empty() && !written.has_errors {
        at.error(
            Code::MissingCriteria,
            name.span,
            format!("the checkpoint `{}` checks nothing", name.text),
            "add a line like `fits: total <= 3`",
        );
    }
    at.distinct("check", written.checks.iter().map(|check| &check.name));
    let checks = written.checks.iter().map(|check| checker.with_judge().criterion(check)).collect();
    let otherwise = at
        .single("else", &written.otherwise, |(span, _)| *span)
        .map(|(_, ladder)| trigger::ladder(checker, syntax, ladder));
    let due = match &written.due {
        ast::Due::Before(action) => Due::BeforeAction(checker.action_name(action)?),
        ast::Due::Every(rounds) => Due::EveryRounds(at.count(rounds, 1)?),
        ast::Due::After(step) => {
            let mut steps = syntax.plans.iter().flat_map(|plan| &plan.steps).map(|step| &*step.name.text);
            let known = steps.clone();
            if !steps.any(|name| name == step.text) && !syntax.broken.iter().any(|item| item.keyword == "plan") {
                at.unknown("step", step, known, "name a step of a `plan`, or use `before ACTION` or `every 5 rounds`");
            }
            Due::AfterStep(step.text.as_str().into())
        }
    };
    Some(Checkpoint { name: name.text.as_str().into(), due, checks, otherwise: otherwise.unwrap_or_default() })
}
