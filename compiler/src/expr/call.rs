//! Types the built-in functions.

use belay_dsl::Span;
use belay_dsl::ast::{self, ExprKind};
use belay_ir::{BinaryOp, Expr, Function, Type, Value, Var, text};

use super::operator::is_ordered;
use super::{Checker, Typed};
use crate::relate::{self, is_numeric, is_text, item_of};

/// Each function with how it is called. Those without a `Function` have their own lowering.
pub const FUNCTIONS: [(&str, (Option<Function>, &str)); 38] = [
    ("all", (Some(Function::All), "all(x > 0 for x in list)")),
    ("any", (Some(Function::Any), "any(x > 0 for x in list)")),
    ("sum", (Some(Function::Sum), "sum(list of numbers or durations)")),
    ("count", (Some(Function::Count), "count(list, map or string)")),
    ("min", (Some(Function::Min), "min(a, b), min(list) or min(x for x in list by x.size)")),
    ("max", (Some(Function::Max), "max(a, b), max(list) or max(x for x in list by x.size)")),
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
    ("trim", (Some(Function::Trim), "trim(string)")),
    ("replace", (Some(Function::Replace), "replace(string, old, new)")),
    ("join", (Some(Function::Join), "join(list, separator)")),
    ("number", (Some(Function::Number), "number(string)")),
    ("sort", (Some(Function::Sort), "sort(list) or sort(x for x in list by x.size)")),
    ("group", (Some(Function::GroupBy), "group(x for x in list by x.kind)")),
    ("reverse", (Some(Function::Reverse), "reverse(list)")),
    ("take", (Some(Function::Take), "take(list, count)")),
    ("date", (Some(Function::Date), "date(time, \"Asia/Shanghai\")")),
    ("now", (Some(Function::Now), "now()")),
    ("matches", (None, "matches(string, /pattern/)")),
    ("known", (None, "known(expression)")),
    ("verified", (None, "verified(fact) or verified(fact[key])")),
    ("called", (None, "called(action)")),
    ("judge", (None, "judge(value, \"rubric\")")),
    ("approved", (None, "approved() or approved(\"ROLE\")")),
    ("confirmed", (None, "confirmed()")),
    ("trusted", (None, "trusted(args.name)")),
    ("untrusted", (None, "untrusted(args.name)")),
];

impl Checker<'_> {
    pub(super) fn call(&mut self, name: &ast::Name, args: &[ast::Expr], span: Span) -> Typed {
        if let (Some(function), [items]) = (name.text.strip_suffix(" by"), args) {
            return self.call_by(function, items, span);
        }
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
            (Function::Date, [_, Typed { expr: Expr::Const(Value::String(zone)), .. }], [_, written])
                if belay_ir::time::zone(zone).is_none() =>
            {
                return self.refuse(
                    written.span,
                    "there is no such time zone",
                    "write one like \"Asia/Shanghai\" or \"UTC\"",
                );
            }
            _ => result_of(function, &types),
        };
        match result {
            Some(ty) => Typed::new(Expr::Call(function, typed.into_iter().map(|arg| arg.expr).collect()), ty),
            None => self.refuse(span, &format!("`{}` cannot take ({})", name.text, text::list(&types, 6)), &help),
        }
    }

    /// `items` gives records of a key and a value.
    fn call_by(&mut self, name: &str, items: &ast::Expr, span: Span) -> Typed {
        let items = self.infer(items);
        let Some(Type::Record(fields)) = item_of(&items.ty) else { return Typed::unknown() };
        let [key, value] = &fields[..] else { return Typed::unknown() };
        let (key, value) = (&key.ty, value.ty.clone());
        let (function, ty) = match name {
            "sort" => (Function::SortBy, Type::list(value)),
            "min" => (Function::MinBy, value),
            "max" => (Function::MaxBy, value),
            "group" => (Function::GroupBy, Type::Map(Type::list(value).into())),
            "map" => (Function::MapBy, Type::Map(value.into())),
            _ => {
                return self.refuse(
                    span,
                    &format!("`{name}` takes no `by`"),
                    "only `sort`, `min`, `max` and `group` do",
                );
            }
        };
        match function {
            Function::GroupBy | Function::MapBy if !is_text(key) && !is_numeric(key) => {
                self.refuse(span, &format!("{key} cannot be a key"), "use a string or an int, as in \"{x.done}\"")
            }
            _ if !is_ordered(key) => {
                self.refuse(span, &format!("{key} has no order"), "go by a number, a string, a time or a duration")
            }
            _ => Typed::new(Expr::Call(function, vec![items.expr]), ty),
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
            ("approved" | "confirmed" | "trusted" | "untrusted", ..) if !self.watches_a_call => self.refuse(
                name.span,
                &format!("`{}` cannot be used here", name.text),
                "it is for a test's `always on ACTION: …`; to demand it of a call, write a policy",
            ),
            (part @ ("approved" | "confirmed"), [], _) => Typed::new(field(Expr::Var(Var::Call), part), Type::Bool),
            ("approved", [role], _) => {
                let role @ Expr::Const(Value::String(_)) = self.infer(role).expr else { return None };
                let roles = field(Expr::Var(Var::Call), "roles");
                Typed::new(Expr::Binary(BinaryOp::In, role.into(), roles.into()), Type::Bool)
            }
            (part @ ("trusted" | "untrusted"), [argument], _) => {
                let Expr::Arg(param) = self.infer(argument).expr else { return None };
                Typed::new(field(field(Expr::Var(Var::Call), part), &param), Type::Bool)
            }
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

fn field(record: Expr, name: &str) -> Expr {
    Expr::Index(record.into(), Expr::Const(name.into()).into())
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
        (F::Lower | F::Trim, [_]) | (F::Replace, [_, _, _]) => {
            args.iter().all(|arg| is_text(arg)).then_some(Type::STRING)
        }
        (F::Join, [list, separator]) => item_of(list).filter(|_| is_text(separator)).map(|_| Type::STRING),
        (F::Number, [text]) => (is_text(text) || is_numeric(text)).then_some(Type::NUMBER),
        (F::Sort, [list]) => item_of(list).filter(is_ordered).map(Type::list),
        (F::Reverse, [list]) | (F::Take, [list, Type::Int(_) | Type::Json]) => item_of(list).map(Type::list),
        (F::Date, [Type::Time | Type::Json, zone]) if is_text(zone) => {
            let numbers = ["year", "month", "day", "hour", "minute", "weekday"].map(|part| (part, Type::INT));
            Some(Type::record(numbers.into_iter().chain([("text", Type::STRING)])))
        }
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
