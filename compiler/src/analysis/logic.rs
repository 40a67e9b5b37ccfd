//! Whether conditions can be true together, by ranges and choices.
//!
//! A condition is cut into comparisons of a term with a constant. Each term is tried at the constants, between
//! them and at the ends of its type, which covers every case that the comparisons can tell apart. Anything else
//! is a term that may be true or false, so an answer of "never" is certain.

use std::collections::{BTreeMap, BTreeSet};

use belay_dsl::ast::ExprKind;
use belay_ir::{Action, Agent, BinaryOp, Decimal, Expr, Function, Name, Range, Type, Value};

use super::Placed;

/// The steps that one question may take. After that the answer is "it may be".
const BUDGET: usize = 20_000;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Point {
    Number(Decimal),
    Text(Name),
    Flag(bool),
    /// Null, or a value that nothing is compared with.
    Other,
}

pub(crate) enum Formula {
    Const(bool),
    Test(usize, BinaryOp, Constant),
    Not(Box<Formula>),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

pub(crate) struct Constant(Point);

pub(crate) struct Logic<'a> {
    agent: &'a Agent,
    action: Option<&'a Action>,
    ids: BTreeMap<String, usize>,
    types: Vec<Type>,
    /// How many more parts of expressions are read. `let` names could otherwise multiply them.
    room: usize,
}

impl Formula {
    pub(crate) fn terms(&self) -> BTreeSet<usize> {
        let mut terms = BTreeSet::new();
        self.tests(&mut |term, _| terms.extend([term]));
        terms
    }

    fn tests(&self, visit: &mut impl FnMut(usize, &Point)) {
        match self {
            Self::Const(_) => {}
            Self::Test(term, _, Constant(point)) => visit(*term, point),
            Self::Not(inner) => inner.tests(visit),
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|part| part.tests(visit)),
        }
    }

    /// `None` while it hangs on a term that has no value yet.
    fn truth(&self, values: &BTreeMap<usize, Point>, steps: &mut usize) -> Option<bool> {
        *steps += 1;
        match self {
            Self::Const(truth) => Some(*truth),
            Self::Test(term, op, Constant(point)) => Some(match (op, values.get(term)?, point) {
                (BinaryOp::Equal, value, _) => value == point,
                (BinaryOp::Less, Point::Number(value), Point::Number(limit)) => value < limit,
                (BinaryOp::Greater, Point::Number(value), Point::Number(limit)) => value > limit,
                _ => false,
            }),
            Self::Not(inner) => inner.truth(values, steps).map(|truth| !truth),
            Self::All(parts) | Self::Any(parts) => {
                let (decisive, mut is_open) = (matches!(self, Self::Any(_)), false);
                for part in parts {
                    match part.truth(values, steps) {
                        Some(truth) if truth == decisive => return Some(decisive),
                        truth => is_open |= truth.is_none(),
                    }
                }
                (!is_open).then_some(!decisive)
            }
        }
    }
}

impl<'a> Logic<'a> {
    /// `action` is the one whose `args` the conditions read.
    pub(crate) fn new(agent: &'a Agent, action: Option<&'a Action>) -> Self {
        Self { agent, action, ids: BTreeMap::new(), types: Vec::new(), room: 0 }
    }

    pub(crate) fn read(&mut self, expr: &Expr) -> Formula {
        self.room = 500;
        self.formula(expr)
    }

    fn formula(&mut self, expr: &Expr) -> Formula {
        self.room = self.room.saturating_sub(1);
        let not = |formula| Formula::Not(Box::new(formula));
        let (agent, expr) = (self.agent, self.expanded(expr));
        if let Some(Point::Flag(truth)) = constant(agent, expr).as_ref().and_then(point) {
            return Formula::Const(truth);
        }
        match expr {
            _ if self.room == 0 => self.flag(expr),
            Expr::And(left, right) => Formula::All(vec![self.formula(left), self.formula(right)]),
            Expr::Or(left, right) => Formula::Any(vec![self.formula(left), self.formula(right)]),
            Expr::Not(inner) => not(self.formula(inner)),
            Expr::Binary(op @ (BinaryOp::In | BinaryOp::NotIn), item, list) => {
                let listed = constant(agent, list)
                    .and_then(|list| list.as_list()?.iter().map(point).collect::<Option<Vec<_>>>());
                let is_in = match listed {
                    Some(points) => {
                        Formula::Any(points.into_iter().map(|point| self.test(item, BinaryOp::Equal, point)).collect())
                    }
                    None => self.flag(&Expr::Binary(BinaryOp::In, item.clone(), list.clone())),
                };
                if *op == BinaryOp::In { is_in } else { not(is_in) }
            }
            Expr::Binary(BinaryOp::NotEqual, left, right) => not(self.comparison(BinaryOp::Equal, left, right)),
            Expr::Binary(BinaryOp::AtMost, left, right) => not(self.comparison(BinaryOp::Greater, left, right)),
            Expr::Binary(BinaryOp::AtLeast, left, right) => not(self.comparison(BinaryOp::Less, left, right)),
            Expr::Binary(op, left, right) => self.comparison(*op, left, right),
            _ => self.flag(expr),
        }
    }

    /// `op` is `==`, `<` or `>`.
    fn comparison(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Formula {
        let flipped = match op {
            BinaryOp::Less => BinaryOp::Greater,
            BinaryOp::Greater => BinaryOp::Less,
            same => same,
        };
        let fixed = |side: &Expr| {
            constant(self.agent, side)
                .as_ref()
                .and_then(point)
                .filter(|point| op == BinaryOp::Equal || matches!(point, Point::Number(_)))
        };
        match (fixed(left), fixed(right)) {
            (_, Some(point)) => self.test(left, op, point),
            (Some(point), _) => self.test(right, flipped, point),
            // Of two terms, only the sign of their difference matters.
            (None, None) => {
                let (left, right) = (format!("{:?}", self.expanded(left)), format!("{:?}", self.expanded(right)));
                let (key, op) = if left <= right {
                    (format!("{left} - {right}"), op)
                } else {
                    (format!("{right} - {left}"), flipped)
                };
                match left == right {
                    true => Formula::Const(op == BinaryOp::Equal),
                    false => Formula::Test(self.term(key, Type::NUMBER), op, Constant(Point::Number(Decimal::ZERO))),
                }
            }
        }
    }

    fn test(&mut self, expr: &Expr, op: BinaryOp, point: Point) -> Formula {
        let expr = self.expanded(expr);
        Formula::Test(self.term(format!("{expr:?}"), self.type_of(expr).unwrap_or(Type::Json)), op, Constant(point))
    }

    fn flag(&mut self, expr: &Expr) -> Formula {
        Formula::Test(
            self.term(format!("{expr:?}"), self.type_of(expr).unwrap_or(Type::Bool)),
            BinaryOp::Equal,
            Constant(Point::Flag(true)),
        )
    }

    fn term(&mut self, key: String, ty: Type) -> usize {
        *self.ids.entry(key).or_insert_with(|| {
            self.types.push(ty);
            self.types.len() - 1
        })
    }

    fn expanded<'e>(&self, mut expr: &'e Expr) -> &'e Expr
    where
        'a: 'e,
    {
        while let Expr::Let(name) = expr
            && let Some(inner) = self.agent.lets.get(name)
        {
            expr = inner;
        }
        expr
    }

    /// For a message on a comparison: the type that settles it.
    pub(crate) fn because(&self, condition: &Placed) -> String {
        let (Expr::Binary(_, left, right), ExprKind::Binary(_, first, second)) =
            (condition.expr, &condition.written.kind)
        else {
            return String::new();
        };
        let typed = [(left, first), (right, second)]
            .into_iter()
            .find_map(|(side, written)| Some((self.type_of(side)?, written)));
        typed.map(|(ty, written)| format!(", since `{}` is {ty}", condition.at.quote(written.span))).unwrap_or_default()
    }

    fn type_of(&self, expr: &Expr) -> Option<Type> {
        let from = |min: i64, max: Option<i64>| Range {
            min: Some(Value::from(min).into()),
            max: max.map(|max| Value::from(max).into()),
            exclusive: false,
        };
        match self.expanded(expr) {
            Expr::Fact(name) if !self.agent.is_keyed(name) => self.agent.type_of(name).cloned(),
            Expr::Entry(name, _) => self.agent.type_of(name).cloned(),
            Expr::Arg(name) => Some(self.action?.param(name)?.field.ty.clone()),
            Expr::Called(_) | Expr::Call(Function::Count, _) => Some(Type::Int(from(0, None))),
            Expr::Judge(..) => Some(Type::Number(from(0, Some(1)))),
            Expr::Index(of, key) => match (self.type_of(of)?, &**key) {
                (Type::Record(fields), Expr::Const(key)) => {
                    Some(fields.iter().find(|field| Some(&*field.name) == key.as_str())?.ty.clone())
                }
                (Type::List(item) | Type::Map(item), _) => Some((*item).clone()),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether they can all have this truth at once.
    pub(crate) fn can_be(&self, formulas: &[&Formula], wanted: bool) -> bool {
        let mut compared: BTreeMap<usize, BTreeSet<Point>> = BTreeMap::new();
        formulas.iter().for_each(|formula| {
            formula.tests(&mut |term, point| compared.entry(term).or_default().extend([point.clone()]))
        });
        let terms: Vec<(usize, Vec<Point>)> =
            compared.into_iter().map(|(term, points)| (term, candidates(&self.types[term], points))).collect();
        search(formulas, wanted, &terms, &mut BTreeMap::new(), &mut 0)
    }
}

fn search(
    formulas: &[&Formula],
    wanted: bool,
    terms: &[(usize, Vec<Point>)],
    values: &mut BTreeMap<usize, Point>,
    steps: &mut usize,
) -> bool {
    let truths: Vec<Option<bool>> = formulas.iter().map(|formula| formula.truth(values, steps)).collect();
    let Some(((term, points), rest)) =
        terms.split_first().filter(|_| !truths.contains(&Some(!wanted)) && truths.contains(&None))
    else {
        return !truths.contains(&Some(!wanted));
    };
    let found = points.iter().any(|point| {
        values.insert(*term, point.clone());
        *steps > BUDGET || search(formulas, wanted, rest, values, steps)
    });
    values.remove(term);
    found
}

fn candidates(ty: &Type, compared: BTreeSet<Point>) -> Vec<Point> {
    let (range, is_whole) = match ty {
        Type::Optional(inner) => return candidates(inner, compared).into_iter().chain([Point::Other]).collect(),
        Type::Enum(_) | Type::Bool => return ty.choices().unwrap_or_default().iter().filter_map(point).collect(),
        Type::Int(range) => (range, true),
        Type::Number(range) | Type::Duration(range) => (range, false),
        _ => (&Range::ANY, false),
    };
    let number = |point: &Point| if let Point::Number(number) = point { Some(*number) } else { None };
    let bound = |bound: &Option<std::sync::Arc<Value>>| number(&point(bound.as_deref()?)?);
    let (min, max) = (bound(&range.min), bound(&range.max));
    let marks: Vec<Decimal> =
        compared.iter().filter_map(number).chain(min).chain(max).collect::<BTreeSet<_>>().into_iter().collect();
    let around = marks.iter().flat_map(|mark| {
        [*mark, mark.floor(), mark.ceil(), mark.saturating_sub(Decimal::ONE), mark.saturating_add(Decimal::ONE)]
    });
    let between = marks.windows(2).map(|pair| pair[0] / Decimal::TWO + pair[1] / Decimal::TWO);
    let fits = |value: &Decimal| {
        (!is_whole || value.is_integer())
            && min.is_none_or(|min| *value >= min)
            && max.is_none_or(|max| *value < max || (*value == max && !range.exclusive))
    };
    let mut points: BTreeSet<Point> = around.chain(between).filter(fits).map(Point::Number).collect();
    if !matches!(ty, Type::Int(_) | Type::Number(_) | Type::Duration(_)) || points.is_empty() {
        let is_possible = |point: &Point| !matches!((ty, point), (Type::String(Some(pattern)), Point::Text(text)) if !pattern.is_match(text));
        points.extend(compared.into_iter().filter(is_possible).chain([Point::Other]));
    }
    points.into_iter().collect()
}

fn point(value: &Value) -> Option<Point> {
    match value {
        Value::Number(number) => Some(Point::Number(*number)),
        Value::Duration(duration) => Decimal::try_from_i128_with_scale(duration.0.into(), 0).ok().map(Point::Number),
        // A string may stand for a time or a duration, which can be written in several ways.
        Value::String(text) if belay_ir::time::Time::parse(text).is_none() => Some(Point::Text(text.clone())),
        Value::Bool(flag) => Some(Point::Flag(*flag)),
        _ => None,
    }
}

/// The value of an expression that reads nothing of a run.
fn constant(agent: &Agent, expr: &Expr) -> Option<Value> {
    let (mut pending, mut lets) = (vec![expr], BTreeSet::new());
    while let Some(next) = pending.pop() {
        let mut varies = false;
        next.walk(&mut |part| match part {
            Expr::Let(name) => pending.extend(agent.lets.get(name).filter(|_| lets.insert(name))),
            Expr::Fact(_)
            | Expr::Entry(..)
            | Expr::Arg(_)
            | Expr::Var(_)
            | Expr::Verified(..)
            | Expr::Total(..)
            | Expr::Called(_)
            | Expr::Judge(..)
            | Expr::Call(Function::Now, _) => varies = true,
            _ => {}
        });
        if varies {
            return None;
        }
    }
    belay_ir::Evaluator::new(&agent.lets, &belay_ir::NoRun).value(expr).ok()
}
