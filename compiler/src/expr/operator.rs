//! Types the operators.

use belay_dsl::Span;
use belay_dsl::ast;
use belay_ir::{BinaryOp, Expr, Type, Value};

use super::{Checker, Typed};
use crate::relate::{self, is_numeric, is_text};

impl Checker<'_> {
    pub(super) fn negate(&mut self, operand: &ast::Expr) -> Typed {
        let Typed { expr, ty } = self.infer(operand);
        match (expr, arithmetic(BinaryOp::Multiply, &ty, &Type::INT)) {
            (Expr::Const(Value::Number(number)), Some(ty)) => Typed::new(Expr::Const(Value::Number(-number)), ty),
            (expr, Some(ty)) => Typed::new(Expr::Negate(expr.into()), ty),
            (_, None) => self.refuse(
                operand.span,
                &format!("cannot negate {ty}"),
                "`-` takes a number or a duration; `not` takes a bool",
            ),
        }
    }

    pub(super) fn binary(&mut self, op: &ast::Name, left: &ast::Expr, right: &ast::Expr) -> Typed {
        use BinaryOp as B;
        let operator = match op.text.as_str() {
            "and" => return Typed::new(Expr::And(self.boolean(left).into(), self.boolean(right).into()), Type::Bool),
            "or" => return Typed::new(Expr::Or(self.boolean(left).into(), self.boolean(right).into()), Type::Bool),
            "??" => return self.coalesce(left, right),
            "+" => B::Add,
            "-" => B::Subtract,
            "*" => B::Multiply,
            "/" => B::Divide,
            "==" => B::Equal,
            "!=" => B::NotEqual,
            "<" => B::Less,
            "<=" => B::AtMost,
            ">" => B::Greater,
            ">=" => B::AtLeast,
            "in" => B::In,
            _ => B::NotIn,
        };
        let (a, b) = (self.infer(left), self.infer(right));
        let ty = match operator {
            B::Add | B::Subtract | B::Multiply | B::Divide => arithmetic(operator, &a.ty, &b.ty),
            B::In | B::NotIn => self.member((left.span, &a), (right.span, &b)).then_some(Type::Bool),
            B::Equal | B::NotEqual => self.comparable((left.span, &a), (right.span, &b)).then_some(Type::Bool),
            _ => (is_ordered(&a.ty) && is_ordered(&b.ty) && self.same_scale((left.span, &a), (right.span, &b)))
                .then_some(Type::Bool),
        };
        match ty {
            Some(ty) => Typed::new(Expr::Binary(operator, a.expr.into(), b.expr.into()), ty),
            None => self.refuse(
                left.span.to(right.span),
                &format!("`{}` cannot take {} and {}", op.text, a.ty, b.ty),
                advice(&a.ty, &b.ty),
            ),
        }
    }

    fn coalesce(&mut self, left: &ast::Expr, right: &ast::Expr) -> Typed {
        let (first, second) = (self.infer(left), self.infer(right));
        let ty = self.unify(right.span, first.ty.present(), &second.ty);
        Typed::new(Expr::Coalesce(first.expr.into(), second.expr.into()), ty)
    }

    /// Whether `==` can take the two. A literal that the other side can never equal is reported here.
    fn comparable(&self, a: (Span, &Typed), b: (Span, &Typed)) -> bool {
        for ((span, literal), (_, other)) in [(a, b), (b, a)] {
            if let (Expr::Const(Value::String(_)), Type::Enum(_)) = (&literal.expr, other.ty.present()) {
                self.check_fit(span, literal, &other.ty);
            }
        }
        self.same_scale(a, b)
            && (relate::assign(&a.1.ty, &b.1.ty).is_ok()
                || !matches!((a.1.ty.present(), b.1.ty.present()), (Type::Enum(_), Type::Enum(_))))
    }

    /// A string literal may stand for a time or a duration.
    fn same_scale(&self, a: (Span, &Typed), b: (Span, &Typed)) -> bool {
        for ((span, literal), (_, other)) in [(a, b), (b, a)] {
            if let (Expr::Const(Value::String(_)), Type::Time | Type::Duration(_)) = (&literal.expr, other.ty.present())
            {
                self.check_fit(
                    span,
                    literal,
                    if *other.ty.present() == Type::Time { &Type::Time } else { &Type::DURATION },
                );
                return true;
            }
        }
        relate::unify(&a.1.ty, &b.1.ty).is_some()
    }

    pub(super) fn member(&self, part: (Span, &Typed), whole: (Span, &Typed)) -> bool {
        match (whole.1.ty.present(), &whole.1.expr) {
            (Type::List(item), Expr::List(items)) if !items.is_empty() => {
                items.iter().all(|expr| self.comparable(part, (whole.0, &Typed::new(expr.clone(), (**item).clone()))))
            }
            (Type::List(item), _) => {
                self.comparable(part, (whole.0, &Typed::new(Expr::List(Vec::new()), (**item).clone())))
            }
            (Type::Map(_) | Type::Record(_), _) => is_text(&part.1.ty) || is_numeric(&part.1.ty),
            (Type::String(_) | Type::Enum(_), _) => is_text(&part.1.ty),
            (other, _) => *other == Type::Json,
        }
    }
}

pub(super) fn is_ordered(ty: &Type) -> bool {
    is_numeric(ty) || is_text(ty) || matches!(ty.present(), Type::Duration(_) | Type::Time)
}

fn arithmetic(op: BinaryOp, a: &Type, b: &Type) -> Option<Type> {
    use BinaryOp::{Add, Divide, Multiply, Subtract};
    use Type::{Duration, Int, Json, List, Number, Time};
    Some(match (op, a.present(), b.present()) {
        (_, Json, _) | (_, _, Json) => Json,
        (Add | Subtract | Multiply, Int(_), Int(_)) => Type::INT,
        (_, Int(_) | Number(_), Int(_) | Number(_)) | (Divide, Duration(_), Duration(_)) => Type::NUMBER,
        (Add | Subtract, Duration(_), Duration(_)) | (Subtract, Time, Time) => Type::DURATION,
        (Multiply | Divide, Duration(_), Int(_) | Number(_)) | (Multiply, Int(_) | Number(_), Duration(_)) => {
            Type::DURATION
        }
        (Add | Subtract, Time, Duration(_)) | (Add, Duration(_), Time) => Time,
        (Add, List(_), List(_)) => relate::unify(a.present(), b.present())?,
        (Add, a, b) if is_text(a) && is_text(b) => Type::STRING,
        _ => return None,
    })
}

fn advice(a: &Type, b: &Type) -> &'static str {
    let either = |test: fn(&Type) -> bool| test(a.present()) || test(b.present());
    if either(|ty| matches!(ty, Type::Duration(_))) && either(is_numeric) {
        "give the number a unit, as in `10ms` or `30s`"
    } else if either(|ty| *ty == Type::Bool) {
        "comparisons do not chain: write `a < b and b < c`"
    } else if either(is_text) && either(is_numeric) {
        "a string is never a number: drop the quotes, or put the number in a string with \"{…}\""
    } else {
        "give both sides the same type"
    }
}
