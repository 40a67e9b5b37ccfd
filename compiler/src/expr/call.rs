//! Types the built-in functions.

use belay_dsl::Span;
use belay_dsl::ast::{self, ExprKind};
use belay_ir::{Expr, Function, Type, text};

use super::operator::is_ordered;
use super::{Checker, Typed};
use crate::relate::{self, is_numeric, is_text, item_of};

/// Each function with how it is called. Those without a `Function` have their own lowering.
pub const FUNCTIONS: [(&str, (Option<Function>, &str)); 25] = [
    ("all", (Some(Function::All), "all(x > 0 for x in list)")),
    ("any", (Some(Function::Any), "any(x > 0 for x in list)")),
    ("sum", (Some(Function::Sum), "sum(list of numbers or durations)")),
    ("count", (Some(Function::Count), "count(list, map or string)")),
    ("min", (Some(Function::Min), "min(a, b) or min(list)")),
    ("max", (Some(Function::Max), "max(a, b) or max(list)")),
    ("abs", (Some(Function::Abs), "abs(number or duration)")),
    ("mod", (Some(Function::Mod), "mod(number, number)")),
    ("ceil", (Some(Function::Ceil), "ceil(number)")),
    ("floor", (Some(Function::Floor), "floor(number)")),
    ("round", (Some(Function::Round), "round(number) or round(number, places)")),
    ("keys", (Some(Function::Keys), "keys(map)")),
    ("values", (Some(Function::Values), "values(map)")),
    ("unique", (Some(Function::Unique), "unique(list)")),
    ("contains", (Some(Function::Contains), "contains(string, part), contains(list, item) or contains(map, key)")),
    ("starts_with", (Some(Function::StartsWith), "starts_with(string, start)")),
    ("ends_with", (Some(Function::EndsWith), "ends_with(string, end)")),
    ("split", (Some(Function::Split), "split(string, separator)")),
    ("lower", (Some(Function::Lower), "lower(string)")),
    ("now", (Some(Function::Now), "now()")),
    ("matches", (None, "matches(string, /pattern/)")),
    ("known", (None, "known(expression)")),
    ("verified", (None, "verified(fact) or verified(fact[key])")),
    ("called", (None, "called(action)")),
    ("judge", (None, "judge(value, \"rubric\")")),
];

impl Checker<'_> {
    pub(super) fn call(&mut self, name: &ast::Name, args: &[ast::Expr], span: Span) -> Typed {
        let Some((function, usage)) = self.at.one_of("function", name, &FUNCTIONS) else { return Typed::unknown() };
        let help = format!("write {usage}");
        let Some(function) = function else {
            return self
                .special(name, args)
                .unwrap_or_else(|| self.refuse(span, &format!("`{}` cannot take these arguments", name.text), &help));
        };
        let typed: Vec<Typed> = args.iter().map(|arg| self.infer(arg)).collect();
        let types: Vec<&Type> = typed.iter().map(|arg| arg.ty.present()).collect();
        let result = match (function, typed.as_slice(), args) {
            (Function::Contains, [whole, part], [first, second]) => {
                self.member((second.span, part), (first.span, whole)).then_some(Type::Bool)
            }
            _ => result_of(function, &types),
        };
        match result {
            Some(ty) => Typed::new(Expr::Call(function, typed.into_iter().map(|arg| arg.expr).collect()), ty),
            None => self.refuse(span, &format!("`{}` cannot take ({})", name.text, text::list(&types, 6)), &help),
        }
    }

    fn special(&mut self, name: &ast::Name, args: &[ast::Expr]) -> Option<Typed> {
        let kinds: Vec<&ExprKind> = args.iter().map(|arg| &arg.kind).collect();
        Some(match (name.text.as_str(), args, kinds.as_slice()) {
            ("known", [inner], _) => Typed::new(Expr::Known(self.infer(inner).expr.into()), Type::Bool),
            ("matches", [text, _], [_, ExprKind::Regex(regex)]) => {
                let text = self.expect(text, &Type::STRING);
                self.at
                    .pattern(regex)
                    .map_or_else(Typed::unknown, |pattern| Typed::new(Expr::Matches(text.into(), pattern), Type::Bool))
            }
            ("called", _, [ExprKind::Name(action)]) => {
                self.action_name(action).map_or_else(Typed::unknown, |name| Typed::new(Expr::Called(name), Type::INT))
            }
            ("verified", [fact], _) => match self.infer(fact) {
                Typed { expr: Expr::Fact(name), .. } => Typed::new(Expr::Verified(name, None), Type::Bool),
                Typed { expr: Expr::Entry(name, key), .. } => Typed::new(Expr::Verified(name, Some(key)), Type::Bool),
                Typed { ty: Type::Json, expr: Expr::Const(_) | Expr::Index(..) }
                    if !matches!(fact.kind, ExprKind::Field(..)) =>
                {
                    Typed::unknown()
                }
                _ => return None,
            },
            ("judge", ..) if !self.may_judge => self.refuse(
                name.span,
                "`judge` cannot be used here",
                "a model scores only goal criteria and checkpoints; test facts here",
            ),
            ("judge", [value, rubric], _) => Typed::new(
                Expr::Judge(self.infer(value).expr.into(), self.expect(rubric, &Type::STRING).into()),
                Type::NUMBER,
            ),
            _ => return None,
        })
    }
}

fn result_of(function: Function, args: &[&Type]) -> Option<Type> {
    use Function as F;
    match (function, args) {
        (F::Now, []) => Some(Type::Time),
        (F::All | F::Any, [list]) => relate::assign(&item_of(list)?, &Type::Bool).ok().map(|()| Type::Bool),
        (F::Sum, [list]) => amount(&item_of(list)?),
        (F::Abs, [value]) => amount(value),
        (F::Count, [Type::List(_) | Type::Map(_) | Type::Record(_)]) => Some(Type::INT),
        (F::Count, [text]) => is_text(text).then_some(Type::INT),
        (F::Min | F::Max, [list]) => item_of(list).filter(is_ordered),
        (F::Min | F::Max, [first, rest @ ..]) => {
            rest.iter().try_fold((*first).clone(), |all, ty| relate::unify(&all, ty)).filter(is_ordered)
        }
        (F::Mod, [a, b]) if is_numeric(a) && is_numeric(b) => amount(&relate::unify(a, b)?),
        (F::Ceil | F::Floor | F::Round, [number]) => is_numeric(number).then_some(Type::INT),
        (F::Round, [number, Type::Int(_) | Type::Json]) => is_numeric(number).then_some(Type::NUMBER),
        (F::Keys, [Type::Map(_) | Type::Record(_) | Type::Json]) => Some(Type::list(Type::STRING)),
        (F::Values, [Type::Map(item)]) => Some(Type::List(item.clone())),
        (F::Values, [Type::Record(_) | Type::Json]) => Some(Type::list(Type::Json)),
        (F::Unique, [list]) => item_of(list).map(Type::list),
        (F::StartsWith | F::EndsWith, [text, part]) if is_text(text) && is_text(part) => Some(Type::Bool),
        (F::Split, [text, separator]) if is_text(text) && is_text(separator) => Some(Type::list(Type::STRING)),
        (F::Lower, [text]) => is_text(text).then_some(Type::STRING),
        _ => None,
    }
}

/// The type of a number or duration computed from one of this type, whose range no longer holds.
fn amount(ty: &Type) -> Option<Type> {
    match ty.present() {
        Type::Int(_) => Some(Type::INT),
        Type::Number(_) => Some(Type::NUMBER),
        Type::Duration(_) => Some(Type::DURATION),
        Type::Json => Some(Type::Json),
        _ => None,
    }
}
