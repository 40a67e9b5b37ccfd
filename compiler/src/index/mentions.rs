//! Finds every use of a name, in `.agent` files and in Rego.

use belay_dsl::ast::{self, Clause, Correction, Expectation, ExprKind, Iteration, Move, Selector, TypeKind, Via};
use belay_policy::Declared;

use super::{Index, Kind};
use crate::agent::{Lowered, World};
use crate::policy::Gate;
use crate::report::At;

struct Walker<'a> {
    index: &'a mut Index,
    at: At<'a>,
    /// The agent whose names are seen, then any sub-agents whose actions a test may name.
    agents: Vec<&'a str>,
    /// The actions whose `args` are seen, each as the owner of its parameters.
    args_of: Vec<String>,
    /// Each with the owner that it is filed under.
    locals: Vec<(String, String)>,
}

pub(super) fn collect(index: &mut Index, world: &World, agents: &[Lowered], gates: &[Gate]) {
    for (lowered, gate) in agents.iter().zip(gates) {
        let owner = &*lowered.agent.name;
        index.scopes.push((lowered.at.note(lowered.syntax.name.span, ""), owner.into()));
        Walker::new(index, lowered.at, vec![owner]).agent(lowered);
        for member in &lowered.roster.members {
            index.scopes.push((member.note(""), owner.into()));
            Walker::new(index, member.at, vec![owner]).action(member.syntax);
        }
        for (place, declared) in &gate.mentions {
            let symbol = match declared {
                Declared::Action(action) => index.find(Kind::Action, owner, action),
                Declared::Param(action, name) => index.find(Kind::Parameter, &format!("{owner}/{action}"), name),
                Declared::Value(name) => index.find(Kind::Fact, owner, name),
                Declared::Agent => index.find(Kind::Agent, "", owner),
                Declared::Output => None,
            };
            index.mentions.extend(symbol.map(|symbol| (place.clone(), symbol)));
        }
    }
    for file in &world.files.all {
        let mut walker = Walker::new(index, world.at(file), vec![""]);
        file.syntax.types.iter().for_each(|written| walker.ty(&written.ty));
        file.syntax.actions.iter().for_each(|written| walker.action(written));
        for test in &file.syntax.tests {
            let Some(position) = crate::test::subject_of(test, agents) else { continue };
            let cast: Vec<&str> = [position]
                .into_iter()
                .chain(crate::subagents::under(agents, position))
                .map(|each| &*agents[each].agent.name)
                .collect();
            index.scopes.push((world.at(file).note(test.name.span, ""), cast[0].into()));
            Walker::new(index, world.at(file), cast).test(test);
        }
    }
}

impl<'a> Walker<'a> {
    fn new(index: &'a mut Index, at: At<'a>, agents: Vec<&'a str>) -> Self {
        Self { index, at, agents, args_of: Vec::new(), locals: Vec::new() }
    }

    fn name(&mut self, kind: Kind, name: &ast::Name) {
        let owner = self.agents.iter().find(|agent| self.index.find(kind, agent, &name.text).is_some());
        self.index.mention((kind, owner.unwrap_or(&"")), self.at, name);
    }

    /// Names an action, and gives the owner of its parameters.
    fn call(&mut self, action: &ast::Name, args: &[(ast::Name, ast::Expr)]) -> String {
        self.name(Kind::Action, action);
        let agent = self.agents.iter().find(|agent| self.index.find(Kind::Action, agent, &action.text).is_some());
        let owner = format!("{}/{}", agent.unwrap_or(&""), action.text);
        self.arguments(&owner, args);
        owner
    }

    fn arguments(&mut self, owner: &str, args: &[(ast::Name, ast::Expr)]) {
        for (name, value) in args {
            self.index.mention((Kind::Parameter, owner), self.at, name);
            self.expr(value);
        }
    }

    fn selection(&mut self, selectors: &[Selector]) {
        for selector in selectors {
            match selector {
                Selector::Action(name) => self.name(Kind::Action, name),
                Selector::Tag(tag) => self.name(Kind::Tag, tag),
            }
        }
    }

    fn agent(&mut self, Lowered { syntax, agent, .. }: &Lowered) {
        let fields = syntax.inputs.iter().map(|input| &input.field).chain(syntax.facts.iter().map(|fact| &fact.field));
        let types = fields.map(|field| &field.ty).chain(syntax.facts.iter().flat_map(|fact| &fact.key));
        types.chain(syntax.types.iter().map(|written| &written.ty)).for_each(|ty| self.ty(ty));
        let steps = || syntax.plans.iter().flat_map(|plan| &plan.steps);
        let texts = syntax.instructions.iter().chain(&syntax.replies).chain(syntax.goals.iter().map(|goal| &goal.text));
        texts
            .chain(syntax.plans.iter().flat_map(|plan| &plan.why))
            .chain(steps().flat_map(|step| &step.description))
            .for_each(|text| self.text(text));
        let conditions = syntax
            .plans
            .iter()
            .flat_map(|plan| &plan.when)
            .chain(syntax.filters.iter().flat_map(|filter| &filter.when));
        let exprs =
            syntax.lets.iter().map(|(_, expr)| expr).chain(&syntax.outputs).chain(steps().flat_map(|step| &step.until));
        let questions = syntax.research.iter().flat_map(|research| &research.question);
        exprs.chain(conditions).chain(questions).for_each(|expr| self.expr(expr));
        let selections = syntax.filters.iter().map(|filter| &filter.selection).chain(steps().map(|step| &step.using));
        selections.chain([&syntax.uses]).for_each(|selection| self.selection(selection));
        steps().flat_map(|step| &step.after).for_each(|step| self.name(Kind::Step, step));
        syntax.remember.iter().for_each(|(fact, _)| self.name(Kind::Fact, fact));
        let checks = syntax.checkpoints.iter().flat_map(|checkpoint| &checkpoint.checks);
        syntax
            .goals
            .iter()
            .flat_map(|goal| &goal.criteria)
            .chain(checks)
            .for_each(|criterion| self.criterion(criterion));
        for ledger in &syntax.ledgers {
            self.selection(&ledger.on);
            let is_on =
                |action: &&belay_ir::Action| action.postings.iter().any(|each| *each.ledger == ledger.name.text);
            self.args_of =
                agent.actions.iter().filter(is_on).map(|action| format!("{}/{}", agent.name, action.name)).collect();
            ledger.amount.iter().chain(&ledger.key).for_each(|expr| self.expr(expr));
        }
        for constraint in &syntax.constraints {
            self.selection(&constraint.on);
            let is_on = |action: &&belay_ir::Action| {
                action.constraints.iter().any(|each| *each.name == constraint.rule.name.text)
            };
            self.args_of =
                agent.actions.iter().filter(is_on).map(|action| format!("{}/{}", agent.name, action.name)).collect();
            self.criterion(&constraint.rule);
        }
        for checkpoint in &syntax.checkpoints {
            match &checkpoint.due {
                ast::Due::After(step) => self.name(Kind::Step, step),
                ast::Due::Before(action) => self.name(Kind::Action, action),
                ast::Due::Every(_) => {}
            }
            checkpoint.otherwise.iter().for_each(|(_, ladder)| self.ladder(ladder));
        }
        for trigger in &syntax.triggers {
            let kind = match trigger.event.text.as_str() {
                "action_failed" | "denied" => Kind::Action,
                "checkpoint_failed" => Kind::Checkpoint,
                "constraint_violated" | "assumption_broken" => Kind::Constraint,
                "goal_missed" => Kind::Criterion,
                _ => Kind::Fact,
            };
            trigger.subject.iter().for_each(|subject| self.name(kind, subject));
            trigger.when.iter().for_each(|when| self.expr(when));
            self.ladder(&trigger.ladder);
        }
    }

    fn ladder(&mut self, ladder: &[Correction]) {
        for correction in ladder {
            match correction {
                Correction::Clarify(text) | Correction::Interrupt(Some(text)) => self.text(text),
                Correction::Rollback(Some(checkpoint)) => self.name(Kind::Checkpoint, checkpoint),
                _ => {}
            }
        }
    }

    fn criterion(&mut self, criterion: &ast::Criterion) {
        criterion.description.iter().for_each(|text| self.text(text));
        self.expr(&criterion.expr);
    }

    fn action(&mut self, action: &ast::Action) {
        let own = format!("{}/{}", self.agents[0], action.name.text);
        self.args_of = vec![own.clone()];
        action.params.iter().map(|param| &param.field.ty).chain(&action.result).for_each(|ty| self.ty(ty));
        for param in &action.params {
            if let ast::Fill::Among(expr) | ast::Fill::Bound(expr) | ast::Fill::Each(expr) = &param.fill {
                self.expr(expr);
            }
        }
        for (_, clause) in &action.clauses {
            match clause {
                Clause::Requires(expr)
                | Clause::FailsWhen(expr)
                | Clause::Header(_, expr)
                | Clause::Poll { until: expr, .. }
                | Clause::Via(Via::Eval(expr)) => self.expr(expr),
                Clause::Via(Via::Http { path: text, .. } | Via::Address(_, text) | Via::User(text)) => self.text(text),
                Clause::Via(Via::Command(words)) => words.iter().for_each(|word| self.text(word)),
                Clause::Via(Via::Agent(name)) => self.name(Kind::Agent, name),
                Clause::Example(_, Some(ast::Expr { kind: ExprKind::Record(args), .. }))
                | Clause::Counterexample(_, Some(ast::Expr { kind: ExprKind::Record(args), .. })) => {
                    self.arguments(&own, args)
                }
                Clause::Provides(provide) => self.within(&provide.clauses, |walker| {
                    walker.target(&provide.target);
                    walker.expr(&provide.value);
                }),
                Clause::Pages(ast::Paging::Param(param, cursor), _) => {
                    self.index.mention((Kind::Parameter, &own), self.at, param);
                    cursor.iter().for_each(|cursor| self.expr(cursor));
                }
                Clause::Invalidates(targets) => targets.iter().for_each(|target| self.target(target)),
                Clause::Fallback(name) | Clause::Probe(name) => self.name(Kind::Action, name),
                Clause::Undo(name, args) => drop(self.call(name, args)),
                _ => {}
            }
        }
    }

    fn target(&mut self, target: &ast::Target) {
        self.name(Kind::Fact, &target.name);
        target.key.iter().for_each(|key| self.expr(key));
    }

    fn test(&mut self, test: &ast::Test) {
        test.agent.iter().for_each(|agent| self.name(Kind::Agent, agent));
        for (_, line) in &test.lines {
            match line {
                Move::Given(all) => all.iter().for_each(|(target, _)| self.target(target)),
                Move::Corrects(target, _) | Move::Disputes(target) => self.target(target),
                Move::Stub { action, args, gives, .. } => {
                    self.args_of = vec![self.call(action, args)];
                    gives.iter().for_each(|value| self.expr(value));
                }
                Move::Answer { to: Some(name), .. } => {
                    [Kind::Action, Kind::Fact].into_iter().for_each(|kind| self.name(kind, name))
                }
                Move::Picks(calls) => calls.iter().for_each(|(action, args)| drop(self.call(action, args))),
                Move::Expect(Expectation::Denied { action, rule }) => {
                    self.name(Kind::Action, action);
                    rule.iter().for_each(|rule| {
                        [Kind::Constraint, Kind::Checkpoint].into_iter().for_each(|kind| self.name(kind, rule))
                    });
                }
                Move::Expect(Expectation::Offered { actions, .. }) => {
                    actions.iter().for_each(|action| self.name(Kind::Action, action))
                }
                Move::Expect(Expectation::Holds(holds)) => self.expr(holds),
                Move::Always { on, holds } => {
                    self.args_of = on.iter().map(|action| self.call(action, &[])).collect();
                    self.expr(holds);
                }
                _ => {}
            }
        }
    }

    fn ty(&mut self, ty: &ast::Type) {
        match &ty.kind {
            TypeKind::Named(name) | TypeKind::Ranged(name, _) | TypeKind::Matching(name, _) => {
                self.name(Kind::Type, name)
            }
            TypeKind::List(inner) | TypeKind::Map(inner) | TypeKind::Optional(inner) => self.ty(inner),
            TypeKind::Record(fields) => fields.iter().for_each(|field| self.ty(&field.ty)),
            TypeKind::Choices(_) => {}
        }
    }

    fn text(&mut self, text: &ast::Text) {
        for part in &text.parts {
            if let ast::Part::Hole(expr) = part {
                self.expr(expr);
            }
        }
    }

    fn within(&mut self, clauses: &[Iteration], body: impl FnOnce(&mut Self)) {
        let outer = self.locals.len();
        for clause in clauses {
            let (Iteration::For(_, expr) | Iteration::If(expr)) = clause;
            self.expr(expr);
            if let Iteration::For(name, list) = clause {
                let owner = format!("{}/{} {}", self.agents[0], self.at.source.name, name.span.start);
                self.index.declare(
                    (Kind::Local, &owner),
                    self.at,
                    name,
                    format!("for {} in {}", name.text, self.at.quote(list.span)),
                    String::new(),
                );
                self.locals.push((name.text.clone(), owner));
            }
        }
        body(self);
        self.locals.truncate(outer);
    }

    fn expr(&mut self, expr: &ast::Expr) {
        let is_args = |whole: &ast::Expr| matches!(&whole.kind, ExprKind::Name(name) if name.text == "args");
        match &expr.kind {
            ExprKind::Name(name) => match self.locals.iter().rfind(|(local, _)| *local == name.text) {
                Some((_, owner)) => self.index.mention((Kind::Local, owner), self.at, name),
                None => self.index.mention((Kind::Fact, self.agents[0]), self.at, name),
            },
            ExprKind::Field(whole, name) if is_args(whole) => {
                self.args_of.iter().for_each(|owner| self.index.mention((Kind::Parameter, owner), self.at, name))
            }
            ExprKind::Call(function, args) => match (function.text.as_str(), args.as_slice()) {
                ("called", [ast::Expr { kind: ExprKind::Name(action), .. }]) => self.name(Kind::Action, action),
                _ => args.iter().for_each(|arg| self.expr(arg)),
            },
            ExprKind::Text(text) => self.text(text),
            ExprKind::Field(only, _) | ExprKind::Negate(only) | ExprKind::Not(only) => self.expr(only),
            ExprKind::Index(left, right) | ExprKind::Binary(_, left, right) => {
                [left, right].into_iter().for_each(|side| self.expr(side))
            }
            ExprKind::If(test, yes, no) => [test, yes, no].into_iter().for_each(|part| self.expr(part)),
            ExprKind::List(items) => items.iter().for_each(|item| self.expr(item)),
            ExprKind::Record(fields) => fields.iter().for_each(|(_, value)| self.expr(value)),
            ExprKind::Comprehension(item, clauses) => self.within(clauses, |walker| walker.expr(item)),
            _ => {}
        }
    }
}
