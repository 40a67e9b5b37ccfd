//! Proves one `always` line, or says what is in the way.

use std::collections::BTreeSet;

use belay_ir::{Action, BinaryOp, Expr, Move, Name, Var, Window, text};

use crate::admission::Guard;
use crate::candidates::{Cone, counted};
use crate::expr::Scope;
use crate::induction::Invariants;
use crate::smt::{Effort, Precision, Query, Solver, Term, arena};
use crate::state::State;
use crate::steps::{Sending, is_alone};
use crate::subject::Subject;
use crate::value::Size;
use crate::{Obstacle, Proof};

pub(crate) struct Property<'a> {
    pub(crate) on: Option<&'a Name>,
    pub(crate) holds: &'a Expr,
}

/// One way in which the property could be broken: at a call by some agent, or in some state.
struct Case<'a> {
    /// The states that the invariants hold of.
    states: Vec<State<'a>>,
    given: Term,
    guards: Vec<Guard>,
    is_broken: Term,
}

pub(crate) enum Attempt {
    Proved(Proof),
    /// It is not broken, but only because this action is never called.
    Vacuous(Obstacle),
    Failed(Obstacle),
}

pub(crate) fn attempt(solver: &mut Solver, subject: &Subject, property: &Property) -> Attempt {
    let (state, subs) = (State::any(subject, Size::Unbounded), subject.sub_agents());
    let cases = cases(subject, &subs, &state, property);
    let lines = Vec::from_iter(subject.moves().filter_map(|does| match does {
        Move::Always { on, holds } => Some((on.as_ref().and_then(|name| subject.action(name)), holds)),
        _ => None,
    }));
    let cone = Cone::of(subject, &[property.holds], &Vec::from_iter(property.on));

    let mut invariants = Invariants::none();
    let mut rests_on = rule_out(solver, &cases, &invariants);
    if rests_on.is_none() {
        // Invariants may make a question easy that was too hard without them.
        solver.take_trouble();
        let candidates = cone.candidates(subject, &lines);
        invariants = Invariants::infer(solver, (subject, &state), (&cone, candidates), Precision::Quantified);
        rests_on = rule_out(solver, &cases, &invariants);
    } else {
        invariants = Invariants::infer(solver, (subject, &state), (&cone, cone.nevers(subject)), Precision::Coarse);
    }
    let Some(rests_on) = rests_on else { return Attempt::Failed(obstacle(solver, subject, property, &cases)) };

    if let Some(vacuity) = vacuity(solver, (subject, &state), property, &cases, &invariants) {
        return Attempt::Vacuous(vacuity);
    }
    // Without the time to look for that, it cannot be told from a real proof.
    match solver.take_trouble().or(arena::is_exhausted().then(|| "the agent is too large to encode".into())) {
        Some(trouble) => Attempt::Failed(Obstacle::of_trouble(trouble)),
        None => Attempt::Proved(Proof { rests_on, assumes: assumptions(subject, property, &cone) }),
    }
}

fn cases<'a>(subject: &'a Subject, subs: &'a [Subject], state: &State<'a>, property: &Property) -> Vec<Case<'a>> {
    let Some(name) = property.on else {
        let is_broken = !Scope::of(&state.as_seen()).holds(property.holds);
        return vec![Case { states: vec![state.clone()], given: Term::TRUE, guards: Vec::new(), is_broken }];
    };
    let mut cases = Vec::new();
    if let Some(action) = subject.action(name) {
        let Sending { call, seen, first } = Sending::from(subject, state, action);
        // Admission does not count a write against itself. The line does, if an earlier attempt may have happened.
        let mut watched = seen.clone();
        watched.counts = state.counts.clone();
        let may_be_in_doubt = call.is_again & action.idempotent.into();
        let given = is_alone(subject, state, name) & state.counts[name].is_in_doubt.implies(may_be_in_doubt);
        let is_broken = !call.scope(&seen, &watched).holds(property.holds);
        cases.push(Case { states: vec![state.clone(), first], given, guards: call.guards, is_broken });
    }
    for (sub, action) in subs.iter().filter_map(|sub| Some((sub, sub.action(name)?))) {
        let mut theirs = State::any(sub, Size::Unbounded);
        theirs.principal = state.principal.clone();
        let Sending { call, seen, .. } = Sending::from(sub, &theirs, action);
        let mut watched = state.as_seen();
        watched.books = crate::books::Books::any(&subject.agent.ledgers);
        let is_broken = !call.scope(&seen, &watched).holds(property.holds);
        cases.push(Case { states: vec![state.clone()], given: Term::TRUE, guards: call.guards, is_broken });
    }
    cases
}

/// The guards that show each case to be impossible, if they do.
fn rule_out(solver: &mut Solver, cases: &[Case], invariants: &Invariants) -> Option<Vec<String>> {
    let mut titles = Vec::new();
    for case in cases {
        titles.extend(blame(solver, case, case.is_broken, invariants, Effort::Full)?);
    }
    Some(distinct(titles))
}

/// The guards for which something cannot be so in a case, if it cannot.
fn blame(
    solver: &mut Solver,
    case: &Case,
    is_so: Term,
    invariants: &Invariants,
    effort: Effort,
) -> Option<Vec<String>> {
    let mut named = Vec::from_iter(case.guards.iter().map(|guard| guard.holds));
    named.extend(invariants.at(&Vec::from_iter(&case.states)));
    let core = solver.rule_out(&Query { named, effort, ..Query::of([case.given, is_so]) })?;
    let mut titles = Vec::from_iter(core.iter().filter_map(|at| Some(case.guards.get(*at)?.title.clone())));
    titles.extend(invariants.guards_behind(solver, core.iter().filter_map(|at| at.checked_sub(case.guards.len()))));
    Some(titles)
}

pub(crate) fn distinct(titles: Vec<String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    titles.into_iter().filter(|title| seen.insert(title.clone())).collect()
}

/// Why an action can never be called, if it cannot.
pub(crate) fn why_never<'a>(
    solver: &mut Solver,
    (subject, state): (&Subject, &State<'a>),
    action: &'a Action,
    invariants: &Invariants,
) -> Option<String> {
    let Sending { call, first, .. } = Sending::from(subject, state, action);
    let case =
        Case { states: vec![state.clone(), first], given: Term::TRUE, guards: call.guards, is_broken: Term::TRUE };
    blame(solver, &case, Term::TRUE, invariants, Effort::Glance).map(because)
}

pub(crate) fn because(titles: Vec<String>) -> String {
    if titles.is_empty() { String::new() } else { format!(", because of {}", text::list(distinct(titles), 4)) }
}

fn vacuity(
    solver: &mut Solver,
    (subject, state): (&Subject, &State),
    property: &Property,
    cases: &[Case],
    invariants: &Invariants,
) -> Option<Obstacle> {
    let (name, why) = match property.on {
        Some(name) => {
            let each = cases.iter().map(|case| blame(solver, case, Term::TRUE, invariants, Effort::Glance));
            (name.clone(), because(each.collect::<Option<Vec<_>>>()?.concat()))
        }
        None => counted(subject, [property.holds]).into_iter().find_map(|name| {
            let why = why_never(solver, (subject, state), subject.action(&name)?, invariants)?;
            // A line that says that the action is never called is proved by just that.
            let is_called = Term::number(0).below(state.called(&name));
            let allows_a_call = Query { effort: Effort::Glance, ..Query::of([!cases[0].is_broken, is_called]) };
            solver.rule_out(&allows_a_call).is_none().then_some((name, why))
        })?,
    };
    Some(Obstacle {
        why: format!("it holds only because `{name}` can never be called{why}"),
        help: format!("let the test reach `{name}`, with `as` or a stub, or state `always called({name}) == 0`"),
        is_vacuous: true,
    })
}

fn obstacle(solver: &mut Solver, subject: &Subject, property: &Property, cases: &[Case]) -> Obstacle {
    let in_the_line = arena::blamed(&Vec::from_iter(cases.iter().map(|case| case.is_broken)));
    let in_guards = cases.iter().flat_map(|case| &case.guards).filter_map(|guard| {
        let blamed = arena::blamed(&[guard.holds]);
        (!blamed.is_empty()).then(|| format!("{} uses {}", guard.title, text::list(blamed, 3)))
    });
    let not_modelled = distinct(Vec::from_iter(
        (!in_the_line.is_empty())
            .then(|| format!("the line uses {}", text::list(&in_the_line, 3)))
            .into_iter()
            .chain(in_guards),
    ));
    let mut tested = BTreeSet::new();
    property.holds.walk(&mut |part| {
        if let Expr::Known(inner) = part {
            tested.extend(subject.agent.mentioned([&**inner]));
        }
    });
    let names = subject.agent.mentioned([property.holds]).into_iter().filter(|name| !tested.contains(name));
    let unsteady =
        Vec::from_iter(names.filter(|name| !subject.traits[name].is_steady && !subject.agent.is_keyed(name)));
    let guard = match property.on {
        Some(action) => format!("state it as a `hard` constraint `on {action}`"),
        None if property.holds.contains(|part| matches!(part, Expr::Total(..))) => {
            "state it as `always on ACTION: LEDGER + AMOUNT <= LIMIT`, and guard that action likewise".into()
        }
        None => "guard each action that can change it, or add an `always` line for what it depends on".into(),
    };

    let (why, help) = match (solver.take_trouble(), unsteady.first()) {
        (Some(trouble), _) => {
            let mut obstacle = Obstacle::of_trouble(trouble);
            obstacle.why.extend(not_modelled.first().map(|first| format!("; {first}")));
            return obstacle;
        }
        _ if !not_modelled.is_empty() => (
            format!(
                "no guard was found that implies it, and not all of it is modelled: {}",
                not_modelled[..not_modelled.len().min(3)].join("; ")
            ),
            format!("{guard}; if a guard says this already, use that guard's very expression in the line"),
        ),
        (None, Some(fact)) => (
            format!("no guard implies it, and `{fact}` may be unknown, since it can go stale or be taken back"),
            format!("write `not known({fact}) or …`, or {guard}"),
        ),
        (None, None) => ("no guard implies it, and no invariant that was found does".into(), guard),
    };
    Obstacle { why, help, is_vacuous: false }
}

/// As it is written, if it is a name with some fields.
fn as_path(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Fact(name) | Expr::Let(name) => Some(name.to_string()),
        Expr::Arg(name) => Some(format!("args.{name}")),
        Expr::Var(Var::Principal) => Some("principal".into()),
        Expr::Index(whole, field) if let Expr::Const(field) = &**field => {
            Some(format!("{}.{}", as_path(whole)?, field.to_text()))
        }
        _ => None,
    }
}

fn assumptions(subject: &Subject, property: &Property, cone: &Cone) -> Vec<String> {
    let mut all = vec!["effects are declared truthfully, and the policies stay as they are".to_owned()];
    let (mut computes, mut ledgers) = (false, BTreeSet::new());
    subject.agent.walk(cone.actions.iter().flat_map(|action| action.exprs()).chain([property.holds]), |part| {
        computes |= matches!(
            part,
            Expr::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide, ..)
                | Expr::Call(belay_ir::Function::Sum, _)
        );
        if let Expr::Total(ledger, _) = part {
            ledgers.insert(ledger.clone());
        }
    });
    let named = subject.agent.mentioned([property.holds]);
    let steady = named.iter().filter(|name| subject.traits[*name].is_steady).map(|name| format!("`{name}`"));
    let steady = Vec::from_iter(steady);
    if !steady.is_empty() {
        all.push(format!(
            "the user disputes no fact, and gives every input at the start, so {} stays known once it is",
            text::list(steady, 4)
        ));
    }
    if computes {
        all.push("no result of arithmetic needs more than 28 digits".into());
    }
    for (name, ledger) in subject.agent.ledgers.iter().filter(|(name, _)| ledgers.contains(*name)) {
        let window = match &ledger.window {
            Window::Last(length) => format!("the last {length}"),
            Window::Day(zone) => format!("a day in {zone}"),
            Window::Month(zone) => format!("a month in {zone}"),
        };
        let each = as_path(&ledger.key).map(|key| format!(" for each `{key}`")).unwrap_or_default();
        all.push(format!(
            "the ledger `{name}` covers {window}{each}, and any other agent that shares it guards it as well"
        ));
    }
    subject.agent.walk(property.on.map(|_| property.holds), |part| {
        if let Expr::Total(name, _) = part
            && ledgers.remove(name)
        {
            all.push(format!("`{name}` is the total before the call, and leaves the call itself out"));
        }
    });
    if let Some(principal) = subject
        .principal()
        .filter(|_| subject.moves().any(|does| matches!(does, Move::As(_))) || subject.uses_principal())
    {
        all.push(format!("the principal is {}", belay_ir::written::value(&principal)));
    }
    all
}
