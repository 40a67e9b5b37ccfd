//! Statements and expressions.

use std::collections::BTreeMap;
use std::rc::Rc;

use regorus::Value;
use regorus::unstable::{ArithOp, AssignOp, BoolOp, Expr, Literal, LiteralStmt, Query, Ref};

use super::compare::Strictness;
use super::flow::{Absent, Flow, Need, Scope};
use super::shape::{Collection, Kind, Part, Shape};
use super::{Checker, Place};
use crate::tree::fixed_path;

impl Checker<'_> {
    /// Guards go first, since a body means the same in any order and the rest is read for their actions.
    pub(super) fn query(&mut self, query: &Query, scope: &mut Scope, flow: &mut Flow) {
        let (guards, others): (Vec<_>, Vec<_>) = query.stmts.iter().partition(|statement| is_guard(statement));
        for statement in guards.into_iter().chain(others) {
            if flow.never {
                return;
            }
            self.statement(statement, scope, flow);
        }
    }

    fn statement(&mut self, statement: &LiteralStmt, scope: &mut Scope, flow: &mut Flow) {
        match &statement.literal {
            // The input or the data is another there.
            _ if !statement.with_mods.is_empty() => (flow.conditional, flow.reads_result) = (true, true),
            Literal::SomeVars { vars, .. } => {
                scope.variables.extend(vars.iter().map(|name| (name.text().into(), None)))
            }
            Literal::SomeIn { key, value, collection, .. } => {
                let (keys, values) = self.iterate(collection, scope, flow);
                flow.conditional = true;
                key.iter().for_each(|key| self.bind(key, &keys, true, scope, flow));
                self.bind(value, &values, true, scope, flow);
            }
            Literal::Expr { expr, .. } => drop(self.holds(expr, scope, flow)),
            Literal::NotExpr { expr, .. } => self.fails(expr, scope, flow),
            Literal::Every { key, value, domain, query, .. } => {
                let ((keys, values), outer) = (self.iterate(domain, scope, flow), scope.variables.len());
                key.iter().for_each(|key| scope.bind(key.text(), keys.clone()));
                scope.bind(value.text(), values);
                let mut body = flow.aside();
                self.query(query, scope, &mut body);
                scope.variables.truncate(outer);
                flow.take_notes(&body);
                flow.conditional = true;
            }
        }
    }

    fn iterate(&mut self, collection: &Expr, scope: &mut Scope, flow: &mut Flow) -> (Shape, Shape) {
        let shape = self.value(collection, scope, flow);
        self.items(&shape, self.extent(collection, scope), flow)
            .map_or((Shape::Unknown, Shape::Unknown), |items| (items.key, items.value))
    }

    /// An expression as a condition.
    fn holds(&mut self, expr: &Expr, scope: &mut Scope, flow: &mut Flow) -> Shape {
        let (place, exactly) = (self.extent(expr, scope), (false, Strictness::Strict));
        match expr {
            Expr::AssignExpr { lhs, rhs, .. } if lhs.span().text() == "_" => {
                self.test_presence(rhs, scope, flow, |_, _| true);
            }
            Expr::AssignExpr { op: AssignOp::ColEq, lhs, rhs, .. } => {
                let shape = self.value(rhs, scope, flow);
                self.bind(lhs, &shape, true, scope, flow);
            }
            Expr::AssignExpr { lhs, rhs, .. } => {
                let (pattern, other) = if self.is_unbound(rhs, scope) { (rhs, lhs) } else { (lhs, rhs) };
                let shape = self.value(other, scope, flow);
                self.bind(pattern, &shape, false, scope, flow);
            }
            Expr::BoolExpr { op: BoolOp::Eq, lhs, rhs, .. } => {
                let (left, right) = (self.value(lhs, scope, flow), self.value(rhs, scope, flow));
                self.test_membership(&left, &right, exactly, place, flow);
            }
            Expr::BoolExpr { op: BoolOp::Ne, lhs, rhs, .. } if matches!(**rhs, Expr::Null { .. }) => {
                let shape = self.test_presence(lhs, scope, flow, |_, _| true);
                flow.never |= matches!(shape, Shape::Const(Value::Null, _));
                flow.conditional = true;
            }
            Expr::BoolExpr { op: BoolOp::Ne, lhs, rhs, .. } => {
                let (left, right) = (self.value(lhs, scope, flow), self.value(rhs, scope, flow));
                let mut equal = flow.aside();
                self.test_membership(&left, &right, exactly, place, &mut equal);
                // One tag being another says nothing of the rest.
                equal.conditional |= [left, right]
                    .iter()
                    .any(|side| side.as_typed().is_some_and(|typed| typed.role == super::shape::Role::Tag));
                negate(&equal, flow);
            }
            Expr::Membership { key: None, value, collection, .. } => {
                let (value, shape) = (self.value(value, scope, flow), self.value(collection, scope, flow));
                if let (Some(name), Expr::Call { fcn, .. }) = (value.as_text(), &**collection)
                    && fixed_path(fcn).0 == ["object", "keys"]
                {
                    flow.tested.extend([Absent::Argument, Absent::Fact, Absent::Input].map(|kind| kind(name.into())));
                    flow.needs.extend([Absent::Argument, Absent::Fact, Absent::Input].map(|kind| Need {
                        what: kind(name.into()),
                        place,
                        actions: None,
                        is_negated: false,
                    }));
                }
                match self.items(&shape, self.extent(collection, scope), flow) {
                    Some(items) => {
                        self.test_membership(&value, &items.value, (items.complete, Strictness::Strict), place, flow)
                    }
                    None => flow.conditional = true,
                }
            }
            // A flag is asked for its value. Anything else on a line of its own is asked whether it is there.
            _ => {
                return self.test_presence(expr, scope, flow, |shape, what| match what {
                    Absent::Fact(_) => shape.alternatives().iter().all(|each| each.kind() != Some(Kind::Bool)),
                    _ => shape.as_typed().is_some() || !shape.may_be(&[Kind::Bool]),
                });
            }
        }
        Shape::Computed(Kind::Bool)
    }

    fn test_presence(
        &mut self,
        expr: &Expr,
        scope: &mut Scope,
        flow: &mut Flow,
        is_test: impl Fn(&Shape, &Absent) -> bool,
    ) -> Shape {
        let mut own = flow.aside();
        let shape = self.evaluate(expr, scope, &mut own, true);
        let is_true = |each: &Shape| {
            matches!(each, Shape::Const(value, _) if *value != Value::Bool(false))
                || matches!(each, Shape::Collection(_))
        };
        own.conditional |= !shape.alternatives().iter().all(is_true);
        let tested: Vec<Absent> =
            own.needs.iter().map(|need| need.what.clone()).filter(|what| is_test(&shape, what)).collect();
        own.tested.extend(tested);
        flow.follow(own);
        shape
    }

    /// `not expr`.
    fn fails(&mut self, expr: &Expr, scope: &mut Scope, flow: &mut Flow) {
        let (mut inner, outer) = (flow.aside(), scope.variables.len());
        let shape = self.holds(expr, scope, &mut inner);
        let is_set = matches!(&shape, Shape::Collection(set) if set.is_always_there);
        let is_list = shape.as_typed().is_some_and(|typed| {
            matches!(typed.ty, belay_ir::Type::List(_)) && typed.role == super::shape::Role::Argument
        });
        if is_set || (is_list && inner.needs.is_empty() && flow.actions.len() == 1 && flow.named) {
            let (place, help) = (self.extent(expr, scope), "to ask whether it is empty, write `count(…) == 0`");
            let message = format!("`{}` is there even when it is empty, so `not` never holds", self.written(place));
            self.doubt(place, "empty", self.remark(crate::Fault::Mismatch, place, message, help));
        } else {
            self.resolve(self.extent(expr, scope), "empty");
        }
        // An agent with no action has nothing to narrow.
        inner.conditional |= flow.actions.is_empty();
        scope.variables.truncate(outer);
        inner.handled = inner.needs.iter().map(|need| need.what.clone()).collect();
        flow.take_notes(&inner);
        let is_hoisted =
            matches!(expr, Expr::Membership { .. }) || matches!(expr, Expr::BoolExpr { op, .. } if *op != BoolOp::Eq);
        let extent = self.extent(expr, scope);
        let is_operand =
            |need: &&Need| need.place.module == extent.module && (extent.start..extent.end).contains(&need.place.start);
        flow.needs.extend(
            inner
                .needs
                .iter()
                .filter(|need| is_hoisted && is_operand(need))
                .map(|need| Need { is_negated: true, ..need.clone() }),
        );
        negate(&inner, flow);
    }

    /// Matches a pattern. `declares`: its variables are new even if they have a rule's name.
    pub(super) fn bind(&mut self, pattern: &Expr, shape: &Shape, declares: bool, scope: &mut Scope, flow: &mut Flow) {
        let place = self.extent(pattern, scope);
        match pattern {
            Expr::Var { span, .. } if declares || self.is_unbound(pattern, scope) => {
                scope.bind(span.text(), shape.clone())
            }
            Expr::Array { items, .. } => {
                flow.conditional = true;
                items.iter().for_each(|item| self.bind(item, &Shape::Unknown, declares, scope, flow));
            }
            Expr::Object { fields, .. } => {
                flow.conditional = true;
                fields.iter().for_each(|(_, _, value)| self.bind(value, &Shape::Unknown, declares, scope, flow));
            }
            _ => {
                let own = self.value(pattern, scope, flow);
                // A function may have a case that this agent never meets.
                let strictness = if declares { Strictness::Lenient } else { Strictness::Strict };
                self.test_membership(shape, &own, (false, strictness), place, flow);
            }
        }
    }

    fn is_unbound(&self, expr: &Expr, scope: &Scope) -> bool {
        match expr {
            Expr::Var { span, .. } => {
                scope.get(span.text()).map_or_else(|| !self.is_global(span.text(), scope), Option::is_none)
            }
            Expr::Array { items, .. } => items.iter().any(|item| self.is_unbound(item, scope)),
            Expr::Object { fields, .. } => fields.iter().any(|(_, _, value)| self.is_unbound(value, scope)),
            _ => false,
        }
    }

    pub(super) fn value(&mut self, expr: &Expr, scope: &mut Scope, flow: &mut Flow) -> Shape {
        self.evaluate(expr, scope, flow, false)
    }

    /// `truthy`: the value is used as a condition, so that a rule's `false` is as good as none.
    fn evaluate(&mut self, expr: &Expr, scope: &mut Scope, flow: &mut Flow, truthy: bool) -> Shape {
        self.fuel = self.fuel.saturating_sub(1);
        if self.rules.loaded.modules[scope.module].template(expr).is_some() {
            for hole in crate::source::holes(expr).iter().filter(|hole| hole.with_mods.is_empty()) {
                if let Literal::Expr { expr, .. } = &hole.literal {
                    let mut own = flow.aside();
                    self.value(expr, scope, &mut own);
                    flow.take_notes(&own);
                }
            }
            return Shape::Computed(Kind::String);
        }
        match expr {
            Expr::String { span, value, .. }
            | Expr::RawString { span, value, .. }
            | Expr::Number { span, value, .. }
            | Expr::Bool { span, value, .. }
            | Expr::Null { span, value, .. } => Shape::Const(value.clone(), Some(scope.place(span))),
            Expr::Var { span, .. } => match (scope.get(span.text()), span.text()) {
                (Some(bound), _) => bound.clone().unwrap_or(Shape::Unknown),
                (None, "input") => Shape::Part(Part::Input),
                (None, "data") => Shape::Package([].into()),
                (None, name) => self.global(name, scope.place(span), flow, truthy),
            },
            Expr::RefDot { refr, field: (name, _), .. } => {
                let of = self.value(refr, scope, flow);
                self.member(&of, name.text(), scope.place(name), flow, truthy)
            }
            Expr::RefBrack { refr, index, .. } => self.index(refr, index, scope, flow, truthy),
            Expr::Array { items, .. } => self.listed(Kind::Array, items, scope, flow),
            Expr::Set { items, .. } => self.listed(Kind::Set, items, scope, flow),
            Expr::Object { fields, .. } => {
                let shapes: Vec<_> = fields
                    .iter()
                    .map(|(_, key, value)| (self.value(key, scope, flow), self.value(value, scope, flow)))
                    .collect();
                let named = |(key, value): (Shape, Shape)| match key {
                    Shape::Const(Value::String(name), Some(place)) => Some((name.to_string(), (place, value))),
                    _ => None,
                };
                let fields: Option<BTreeMap<_, _>> = shapes.into_iter().map(named).collect();
                fields.map_or(Shape::Computed(Kind::Object), |fields| Shape::Record(fields.into()))
            }
            Expr::ArrayCompr { term, query, .. } => self.comprehension(Kind::Array, None, term, query, scope, flow),
            Expr::SetCompr { term, query, .. } => self.comprehension(Kind::Set, None, term, query, scope, flow),
            Expr::ObjectCompr { key, value, query, .. } => {
                self.comprehension(Kind::Object, Some(key), value, query, scope, flow)
            }
            Expr::Call { fcn, params, .. } => self.call(fcn, params, scope, flow, truthy),
            Expr::UnaryExpr { expr, .. } => self.operands([expr], &[Kind::Number], scope, flow),
            Expr::ArithExpr { op: ArithOp::Sub, lhs, rhs, .. } => {
                self.operands([lhs, rhs], &[Kind::Number, Kind::Set], scope, flow)
            }
            Expr::ArithExpr { lhs, rhs, .. } => self.operands([lhs, rhs], &[Kind::Number], scope, flow),
            Expr::BinExpr { lhs, rhs, .. } => self.operands([lhs, rhs], &[Kind::Set], scope, flow),
            Expr::BoolExpr { op, lhs, rhs, .. } => {
                let (left, right, place) =
                    (self.value(lhs, scope, flow), self.value(rhs, scope, flow), self.extent(expr, scope));
                if matches!(op, BoolOp::Eq | BoolOp::Ne) {
                    self.compare(&left, &right, Strictness::Strict, place);
                    return Shape::Computed(Kind::Bool);
                }
                self.compare_order(&left, &right, place);
                // An input that an argument is held against is a limit, without which the call is denied.
                let is_argument =
                    |side: &Shape| side.as_typed().is_some_and(|typed| typed.path.starts_with("input.args"));
                if is_argument(&left) || is_argument(&right) {
                    let here = place.start..place.end;
                    flow.needs
                        .retain(|need| !matches!(need.what, Absent::Input(_)) || !here.contains(&need.place.start));
                }
                Shape::Computed(Kind::Bool)
            }
            Expr::Membership { key, value, collection, .. } => {
                key.iter().for_each(|key| drop(self.value(key, scope, flow)));
                let (value, (_, items)) = (self.value(value, scope, flow), self.iterate(collection, scope, flow));
                self.compare(&value, &items, Strictness::Strict, self.extent(expr, scope));
                Shape::Computed(Kind::Bool)
            }
            Expr::AssignExpr { .. } => self.holds(expr, scope, flow),
        }
    }

    fn index(&mut self, of: &Expr, index: &Expr, scope: &mut Scope, flow: &mut Flow, truthy: bool) -> Shape {
        if self.is_unbound(index, scope) {
            let (keys, values) = self.iterate(of, scope, flow);
            flow.conditional |= values.as_typed().is_none_or(|typed| typed.role != super::shape::Role::Tag);
            self.bind(index, &keys, false, scope, flow);
            return values;
        }
        let (of, key, place) = (self.value(of, scope, flow), self.value(index, scope, flow), self.extent(index, scope));
        match &key {
            Shape::Const(Value::String(name), Some(at)) => self.member(&of, name, *at, flow, truthy),
            _ => self.lookup(&of, &key, place, flow),
        }
    }

    fn listed(&mut self, kind: Kind, items: &[Ref<Expr>], scope: &mut Scope, flow: &mut Flow) -> Shape {
        let items: Vec<Shape> = items.iter().map(|item| self.value(item, scope, flow)).collect();
        let complete = items.iter().all(Shape::is_const);
        Shape::Collection(Rc::new(Collection {
            kind,
            item: Shape::either(items),
            complete,
            is_always_there: false,
            needs: Vec::new(),
        }))
    }

    fn comprehension(
        &mut self,
        kind: Kind,
        key: Option<&Ref<Expr>>,
        item: &Expr,
        query: &Query,
        scope: &mut Scope,
        flow: &mut Flow,
    ) -> Shape {
        let (mut body, outer) = (flow.aside(), scope.variables.len());
        self.query(query, scope, &mut body);
        key.filter(|_| !body.never).inspect(|key| drop(self.value(key, scope, &mut body)));
        let item = if body.never { Shape::Unknown } else { self.value(item, scope, &mut body) };
        scope.variables.truncate(outer);
        flow.take_notes(&body);
        Shape::collection(kind, item)
    }

    fn operands<const N: usize>(
        &mut self,
        operands: [&Ref<Expr>; N],
        kinds: &[Kind],
        scope: &mut Scope,
        flow: &mut Flow,
    ) -> Shape {
        let shapes = operands.map(|operand| self.value(operand, scope, flow));
        let fits = |(shape, operand): (&Shape, &Ref<Expr>)| {
            self.expect(shape, kinds, self.extent(operand, scope), "cannot be used with this operator", flow)
        };
        if !shapes.iter().zip(operands).all(fits) {
            return Shape::Unknown;
        }
        let only = if let [only] = kinds { Some(*only) } else { None };
        only.or(shapes.iter().find_map(Shape::kind)).map_or(Shape::Unknown, Shape::Computed)
    }

    pub(super) fn extent(&self, expr: &Expr, scope: &Scope) -> Place {
        let range = crate::tree::extent(expr);
        Place { module: scope.module, start: range.start, end: range.end }
    }
}

/// Goes on where `inner`, which began aside, does not hold.
fn negate(inner: &Flow, flow: &mut Flow) {
    match (inner.never, inner.conditional) {
        (true, _) => flow.conditional |= inner.conditional,
        (false, true) => flow.conditional = true,
        (false, false) => flow.narrow(flow.actions.without(&inner.actions)),
    }
}

/// A test of the action or the agent against something that needs no variable.
fn is_guard(statement: &LiteralStmt) -> bool {
    let (Literal::Expr { expr, .. } | Literal::NotExpr { expr, .. }) = &statement.literal else { return false };
    let (Expr::BoolExpr { lhs, rhs, .. }
    | Expr::AssignExpr { lhs, rhs, .. }
    | Expr::Membership { value: lhs, collection: rhs, .. }) = &**expr
    else {
        return false;
    };
    let starts = |side: &Expr, with: &[&str]| fixed_path(side).0.get(..with.len()).is_some_and(|start| start == with);
    let is_fixed = |side: &Expr| match side {
        Expr::Set { items, .. } | Expr::Array { items, .. } => {
            items.iter().all(|item| matches!(**item, Expr::String { .. }))
        }
        _ => matches!(side, Expr::String { .. }) || (starts(side, &["data"]) && fixed_path(side).1),
    };
    [(lhs, rhs), (rhs, lhs)].into_iter().any(|(side, other)| {
        (starts(side, &["input", "action"]) || starts(side, &["input", "agent"])) && is_fixed(other)
    })
}
