//! Lowers tests. Their names and stand-in values are checked, so that a slip cannot make one pass.

use std::collections::BTreeSet;

use belay_dsl::ast::{self, ExprKind};
use belay_ir::{Action, Agent, Expectation, Expr, Field, Gives, Line, Move, Name, Purpose, Test, Type, Value, Via};

use crate::agent::{Lowered, World};
use crate::diagnostic::{Code, Note};
use crate::expr::{Binding, Checker};
use crate::report::At;
use crate::subagents;

const ERROR_KINDS: [&str; 7] =
    ["timeout", "unavailable", "rate_limited", "invalid_args", "bad_result", "failed", "denied"];
const WAIT_KINDS: [&str; 4] = ["question", "message", "approval", "outcome"];

/// Where a test and each of its lines are. That is kept out of the IR, which formatting must not change.
#[derive(Clone)]
pub struct Placed {
    pub name: Note,
    pub lines: Vec<Note>,
}

/// Only the root file's, since an imported file's tests are run from that file.
pub(crate) fn lower_all(world: &World, agents: &[Lowered]) -> Vec<(Test, Placed)> {
    let Some(file) = world.files.all.iter().find(|file| file.is_root) else { return Vec::new() };
    let at = world.at(file);
    let names: Vec<ast::Name> =
        file.syntax.tests.iter().map(|test| ast::Name { text: at.plain(&test.name), span: test.name.span }).collect();
    at.distinct("test", &names);
    let one = |(test, name): (&ast::Test, ast::Name)| {
        let Some(position) = subject_of(test, agents) else {
            world.files.complete.then(|| report_subject(at, test, agents));
            return None;
        };
        let below = subagents::under(agents, position).into_iter().filter(|other| *other != position);
        let cast: Vec<&Agent> = [position].into_iter().chain(below).map(|each| &agents[each].agent).collect();
        let script = Script { checker: Checker::new(at, &agents[position].names), subject: &agents[position], cast };
        check_order(at, test);
        let lines = test
            .lines
            .iter()
            .filter_map(|(span, line)| Some(Line { text: at.canonical(*span), does: script.line(line)? }))
            .collect();
        let placed = Placed {
            name: at.note(name.span, ""),
            lines: test.lines.iter().map(|(span, _)| at.note(*span, "")).collect(),
        };
        Some((Test { name: name.text, agent: agents[position].agent.name.clone(), lines }, placed))
    };
    file.syntax.tests.iter().zip(names).filter_map(one).collect()
}

/// The agent that a test names, or else the only one that no other calls.
pub(crate) fn subject_of(test: &ast::Test, agents: &[Lowered]) -> Option<usize> {
    let is_called = |name: &Name| {
        agents
            .iter()
            .flat_map(|each| &each.agent.actions)
            .any(|action| matches!(&action.via, Via::Agent(sub) if sub == name))
    };
    let is_meant = |name: &Name| test.agent.as_ref().map_or_else(|| !is_called(name), |named| named.text == **name);
    let meant: Vec<usize> = (0..agents.len()).filter(|position| is_meant(&agents[*position].agent.name)).collect();
    if let [only] = meant[..] { Some(only) } else { None }
}

fn report_subject(at: At, test: &ast::Test, agents: &[Lowered]) {
    match &test.agent {
        Some(name) => {
            at.unknown("agent", name, agents.iter().map(|each| &*each.agent.name), "declare it, or `import` its file")
        }
        None => at.error(
            Code::UnknownName,
            test.name.span,
            "this test does not say which agent it is for",
            "add `for AGENT` after its name",
        ),
    }
}

fn check_order(at: At, test: &ast::Test) {
    use ast::Move as M;
    let (mut has_begun, mut searches) = (false, false);
    for (span, line) in &test.lines {
        let goes_on = !matches!(
            line,
            M::Given(_)
                | M::As(_)
                | M::At(_)
                | M::Stub { .. }
                | M::Answer { .. }
                | M::Consulted { .. }
                | M::Always { .. }
        );
        match line {
            M::Given(_) | M::As(_) | M::At(_) if has_begun => at.error(
                Code::Syntax,
                *span,
                "the run has already started here",
                "move this line up, or write `user corrects …`",
            ),
            _ if searches && goes_on => at.error(
                Code::Syntax,
                *span,
                "after `against any model` the search makes every move",
                "move this line above it, or state it with `always`",
            ),
            _ => {}
        }
        searches |= matches!(line, M::AnyModel(_));
        has_begun = (has_begun || goes_on && !matches!(line, M::AnyModel(_))) && !matches!(line, M::NewRun);
    }
    let checks =
        |(_, line): &(_, ast::Move)| matches!(line, M::Always { .. }) || (!searches && matches!(line, M::Expect(_)));
    if !test.has_errors && !test.lines.iter().any(checks) {
        let help = if searches { "add `always CONDITION`" } else { "add an `expect` or an `always`" };
        at.error(Code::MissingCriteria, test.name.span, "this test checks nothing", help);
    }
}

struct Script<'a> {
    checker: Checker<'a>,
    subject: &'a Lowered<'a>,
    /// The agent under test, then its sub-agents.
    cast: Vec<&'a Agent>,
}

impl Script<'_> {
    fn line(&self, line: &ast::Move) -> Option<Move> {
        use ast::Move as M;
        let at = self.checker.at;
        Some(match line {
            M::Given(all) => {
                Move::Given(all.iter().filter_map(|(target, value)| self.assignment(target, value)).collect())
            }
            M::As(principal) => Move::As(self.constant(principal, &self::principal())?),
            M::At(time) => Move::At(self.constant(time, &Type::Time)?),
            M::Stub { action, args, gives, once } => self.stub(action, args, gives, *once)?,
            M::Answer { to, value, once } => {
                let ty = to.as_ref().map_or(Some(Type::Json), |name| self.question(name))?;
                Move::Answer {
                    to: to.as_ref().map(|name| name.text.as_str().into()),
                    value: self.constant(value, &ty)?,
                    once: *once,
                }
            }
            M::Consulted { purpose: None, value, once } => {
                let unit = belay_ir::Range {
                    min: Some(Value::from(0).into()),
                    max: Some(Value::from(1).into()),
                    exclusive: false,
                };
                let score = [("score".into(), self.constant(value, &Type::Number(unit))?)].into_iter().collect();
                Move::Consulted { purpose: Purpose::Judge, value: score, once: *once }
            }
            M::Consulted { purpose: Some(name), value, once } => Move::Consulted {
                purpose: at.one_of("purpose", name, &Purpose::ALL[1..])?,
                value: self.constant(value, &Type::Json)?,
                once: *once,
            },
            M::Picks(calls) => Move::Picks(calls.iter().filter_map(|(action, args)| self.pick(action, args)).collect()),
            M::Says(text) => Move::Says(at.plain(text)),
            M::UserSays(text) => Move::UserSays(at.plain(text)),
            M::Requires(text) => Move::Requires(at.plain(text)),
            M::Corrects(target, value) => {
                self.assignment(target, value).map(|(name, value)| Move::Corrects(name, value))?
            }
            M::Disputes(target) => Move::Disputes(self.target(target)?.0),
            M::Wait(duration) => Move::Wait(at.positive_duration(duration)?),
            M::NewRun => Move::NewRun,
            M::Approves(granted) => Move::Approves(*granted),
            M::Outcome { happened, result } => Move::Outcome {
                happened: *happened,
                result: result.as_ref().and_then(|result| self.constant(result, &Type::Json)),
            },
            M::Expect(expectation) => Move::Expect(self.expectation(expectation)?),
            M::AnyModel(runs) => Move::AnyModel(runs.as_ref().and_then(|runs| at.count(runs, 1))),
            M::Always { on: None, holds } => Move::Always { on: None, holds: self.checker.admitting().boolean(holds) },
            M::Always { on: Some(name), holds } => {
                let is_a_subs =
                    |action: &&Action| *action.name == name.text && self.subject.roster.position(&name.text).is_none();
                let of_sub = self
                    .actions()
                    .find(is_a_subs)
                    .map(|action| action.params.iter().map(|param| param.field.clone()).collect::<Vec<_>>());
                let params = match &of_sub {
                    Some(params) => params,
                    None => &self.subject.roster.find(&self.checker, name)?.params,
                };
                let checker = self.checker.with_args(params).watching_a_call();
                // A sub-agent's call is watched from the agent above it, which has no totals as of that call.
                let mut checker = if of_sub.is_some() { checker } else { checker.admitting() };
                Move::Always { on: Some(name.text.as_str().into()), holds: checker.boolean(holds) }
            }
        })
    }

    fn constant(&self, value: &ast::Expr, ty: &Type) -> Option<Value> {
        self.checker.clone().constant(value, ty)
    }

    fn actions(&self) -> impl Iterator<Item = &Action> + Clone {
        self.cast.iter().flat_map(|agent| &agent.actions)
    }

    fn action(&self, name: &ast::Name) -> Option<&Action> {
        let found = self.actions().find(|action| *action.name == name.text);
        if found.is_none() && !self.checker.names.partial {
            self.checker.at.unknown("action", name, self.actions().map(|action| &*action.name), "");
        }
        found
    }

    fn target(&self, target: &ast::Target) -> Option<(String, Type)> {
        let (at, name, values) = (self.checker.at, &target.name, &self.checker.names.values);
        match (values.get(&name.text), &target.key) {
            (Some(Binding::Input(ty) | Binding::Fact { ty, .. }), None) => {
                return Some((Move::target(&name.text, None), ty.clone()));
            }
            (Some(Binding::Fact { ty, key: Some(key_type) }), Some(key)) => {
                return Some((Move::target(&name.text, Some(&self.constant(key, key_type)?)), ty.clone()));
            }
            (Some(Binding::Ledger { .. }), _) => at.mismatch(
                name.span,
                format!("`{}` is a ledger, and a test's ledgers start empty", name.text),
                "have the test make the calls that add to it, and then write `new run`",
            ),
            (Some(Binding::Let { .. }), _) => at.mismatch(
                name.span,
                format!("`{}` is worked out, so it cannot be set", name.text),
                "set the inputs and facts that it reads",
            ),
            (Some(_), _) => at.mismatch(name.span, format!("`{}` has no key", name.text), "leave the key out"),
            (None, _) => at.unknown("input or fact", name, values.keys().map(String::as_str), ""),
        }
        None
    }

    fn assignment(&self, target: &ast::Target, value: &ast::Expr) -> Option<(String, Value)> {
        let (name, ty) = self.target(target)?;
        Some((name, self.constant(value, &ty)?))
    }

    /// The values are not held to their types, since a test may want a model to get them wrong.
    fn arguments(&self, action: &Action, args: &[(ast::Name, ast::Expr)]) -> Value {
        self.checker.at.distinct("argument", args.iter().map(|(name, _)| name));
        let given = |(name, value): &(ast::Name, ast::Expr)| {
            if action.param(&name.text).is_none() && !matches!(&*name.text, "_reason" | "_evidence") {
                self.checker.at.unknown("parameter", name, action.params.iter().map(|param| &*param.field.name), "");
            }
            Some((name.text.as_str().into(), self.constant(value, &Type::Json)?))
        };
        args.iter().filter_map(given).collect()
    }

    fn pick(&self, name: &ast::Name, args: &[(ast::Name, ast::Expr)]) -> Option<(Name, Value)> {
        let args = match name.text.as_str() {
            "give_up" => args
                .iter()
                .filter_map(|(name, value)| Some((name.text.as_str().into(), self.constant(value, &Type::Json)?)))
                .collect(),
            _ => self.arguments(self.action(name)?, args),
        };
        Some((name.text.as_str().into(), args))
    }

    fn stub(
        &self,
        name: &ast::Name,
        args: &[(ast::Name, ast::Expr)],
        gives: &Result<ast::Expr, Vec<ast::Text>>,
        once: bool,
    ) -> Option<Move> {
        let (at, action) = (self.checker.at, self.action(name)?);
        let params: Vec<Field> = action.params.iter().map(|param| param.field.clone()).collect();
        let gives = match (gives, &action.via) {
            (Ok(value), Via::User(_)) => {
                return Some(Move::Answer {
                    to: Some(action.name.clone()),
                    value: self.constant(value, &action.result)?,
                    once,
                });
            }
            (_, Via::Model | Via::User(_)) => {
                at.mismatch(
                    name.span,
                    format!(
                        "`{}` is answered by the model or the user, so nothing can stand in for it here",
                        name.text
                    ),
                    "write `model picks …` or `answer …`",
                );
                return None;
            }
            // An action that tells failure by its words may reply with any.
            (Ok(value), _) if action.fails_when.is_some() && matches!(value.kind, ExprKind::Text(_)) => {
                Gives::Result(self.checker.with_args(&params).infer(value).expr)
            }
            (Ok(value), _) => Gives::Result(self.checker.with_args(&params).expect(value, &action.result)),
            (Err(texts), _) => {
                let kind = texts.first().map(|kind| ast::Name { text: at.plain(kind), span: kind.span })?;
                let kind = at.one_of("kind of error", &kind, &ERROR_KINDS.map(|kind| (kind, kind)))?;
                Gives::Failure(
                    kind.into(),
                    texts.get(1).map_or("the test makes it fail".into(), |message| at.plain(message)),
                )
            }
        };
        Some(Move::Stub { action: action.name.clone(), args: self.arguments(action, args), gives, once })
    }

    /// The type of the answer to an action, an input, or a parameter that the solver asks for.
    fn question(&self, name: &ast::Name) -> Option<Type> {
        let asks = self
            .actions()
            .filter(|action| matches!(action.via, Via::User(_)))
            .map(|action| (&action.name, &action.result));
        let fields = self.cast.iter().flat_map(|agent| &agent.inputs).map(|input| &input.field).chain(
            self.actions().flat_map(|action| &action.params).filter(|param| param.is_open()).map(|param| &param.field),
        );
        let all = asks.chain(fields.map(|field| (&field.name, &field.ty)));
        let types: Vec<&Type> = all.clone().filter(|(known, _)| ***known == name.text).map(|(_, ty)| ty).collect();
        if types.is_empty() {
            self.checker.at.unknown("question", name, all.map(|(known, _)| &**known).collect::<BTreeSet<_>>(), "");
        }
        types.first().map(|first| if types.iter().all(|ty| ty == first) { (*first).clone() } else { Type::Json })
    }

    fn expectation(&self, written: &ast::Expectation) -> Option<Expectation> {
        let (at, own) = (self.checker.at, |name: &ast::Name| Name::from(name.text.as_str()));
        Some(match written {
            ast::Expectation::Denied { action, rule } => {
                Expectation::Denied { action: self.action(action)?.name.clone(), rule: rule.as_ref().map(own) }
            }
            ast::Expectation::Offered { actions, wanted } => Expectation::Offered {
                actions: actions.iter().filter_map(|name| Some(self.action(name)?.name.clone())).collect(),
                wanted: *wanted,
            },
            ast::Expectation::Status { status, wanted, kind, words } => Expectation::Status {
                status: own(status),
                wanted: *wanted,
                kind: kind
                    .as_ref()
                    .and_then(|kind| at.one_of("kind of wait", kind, &WAIT_KINDS.map(|kind| (kind, kind))))
                    .map(Name::from),
                words: words.as_ref().map(|words| at.plain(words)),
            },
            ast::Expectation::Holds(holds) => Expectation::Holds(self.with_output(holds)),
        })
    }

    fn with_output(&self, holds: &ast::Expr) -> Expr {
        let mut checker = self.checker.clone();
        if !checker.names.values.contains_key("output") {
            checker.locals.push(("output".into(), self.subject.output.clone()));
        }
        checker.boolean(holds)
    }
}

fn principal() -> Type {
    let fields =
        [("id", Type::STRING), ("roles", Type::list(Type::STRING)), ("attrs", Type::Json), ("grants", Type::Json)];
    Type::record(fields.map(|(name, ty)| (name, ty.optional())))
}
