//! The built-in functions, on values that are known. One that is not modelled may give any value of its type, or fail.

use std::collections::BTreeMap;

use belay_ir::{BinaryOp, Decimal, Evaluator, Expr, Function, NoRun, Type};

use super::operators::{arithmetic, below, boolean, contains, string_test};
use crate::smt::{Sort, Term};
use crate::value::{Atom, Collection, Entry, Kind, Lack, Place, Size, Sym};

pub(super) fn call(function: Function, args: &[Sym]) -> Sym {
    if let Some(constants) = args.iter().map(|arg| arg.constant().map(Expr::Const)).collect() {
        return evaluated(&Expr::Call(function, constants));
    }
    let unmodelled = || unmodelled(function, args);
    match (function, args) {
        (Function::Contains, [whole, part]) => contains(whole, part),
        (Function::Min | Function::Max, [_, _, ..]) => {
            extreme(function, &Collection::tuple(args.to_vec())).unwrap_or_else(unmodelled)
        }
        (_, [only]) => only.map(|atom| of_one(function, &atom).unwrap_or_else(unmodelled)),
        (_, [one, other]) => one.map_with(other, |one, other| of_two(function, one, &other).unwrap_or_else(unmodelled)),
        _ => unmodelled(),
    }
}

fn of_one(function: Function, atom: &Atom) -> Option<Sym> {
    use Function as F;
    let number = |number| Sym::from(Atom::Number(number));
    Some(match (function, atom) {
        (F::Count, Atom::Many(collection)) => number(collection.count()),
        (F::Count, Atom::Text(text)) => number(Term::call("str.len", &[*text], Sort::Int).real()),
        (F::Abs, Atom::Number(value)) => number(value.abs()),
        (F::Abs, Atom::Duration(span)) => Atom::Duration(span.abs()).into(),
        (F::Ceil, Atom::Number(value)) => number(value.ceil()),
        (F::Floor, Atom::Number(value)) => number(value.floor()),
        (F::Round, Atom::Number(value)) => number(value.round()),
        (F::Number, Atom::Number(value)) => number(*value),
        (F::Sum, Atom::Many(list)) if list.kind == Kind::List => number(list.sum()?),
        (F::Min | F::Max, Atom::Many(list)) if list.kind == Kind::List => extreme(function, list)?,
        (F::Keys | F::Values, Atom::Many(map)) if map.kind == Kind::Map => {
            let item = |entry: &Entry| if function == F::Keys { entry.key.clone() } else { entry.item.clone() };
            let entries = map.entries().into_iter().map(|entry| Entry { item: item(&entry), ..entry });
            Collection::list(entries.collect(), false).into()
        }
        (F::Lower | F::Trim, Atom::Text(_)) => {
            place(function, &[atom.clone().into()]).typed(&Type::STRING, Size::Unbounded)
        }
        (_, Atom::Null | Atom::Bool(_)) | (F::Count | F::Abs | F::Ceil | F::Floor | F::Round, _) => Lack::Error.into(),
        _ => return None,
    })
}

fn of_two(function: Function, one: &Atom, other: &Atom) -> Option<Sym> {
    Some(match (function, one, other) {
        (Function::StartsWith, Atom::Text(text), Atom::Text(start)) => boolean(string_test("starts", *text, *start)),
        (Function::EndsWith, Atom::Text(text), Atom::Text(end)) => boolean(string_test("ends", *text, *end)),
        (Function::StartsWith | Function::EndsWith, ..) => Lack::Error.into(),
        (Function::Mod, Atom::Number(value), Atom::Number(by)) => {
            let rest = value.minus(by.times(value.over(*by).floor()));
            Sym::pick(by.equals(Term::number(0)), Lack::Error.into(), Atom::Number(rest).into())
        }
        (Function::Round, Atom::Number(value), Atom::Number(places)) => {
            let places =
                places.as_number().filter(Decimal::is_integer).and_then(|places| u32::try_from(places).ok())?;
            let scale = Term::number(10_i64.checked_pow(places)?);
            Atom::Number(value.times(scale).round().over(scale)).into()
        }
        _ => return None,
    })
}

fn extreme(function: Function, list: &Collection) -> Option<Sym> {
    let entries = list.entries();
    let beats = |one: &Sym, other: &Sym| if function == Function::Min { below(one, other) } else { below(other, one) };
    let is_of =
        |test: fn(Atom) -> bool| entries.iter().all(|entry| entry.item.cases().into_iter().all(|(_, atom)| test(atom)));
    let is_numeric = is_of(|atom| matches!(atom, Atom::Number(_)));
    if !(is_numeric || is_of(|atom| matches!(atom, Atom::Duration(_))) || is_of(|atom| matches!(atom, Atom::Time(_)))) {
        return None;
    }
    if list.is_finite() {
        let better = |best: Sym, entry: &Entry| {
            let wins = entry.guard & (!best.is_there() | beats(&entry.item, &best.there()).is(true));
            Sym::pick(wins, entry.item.clone(), best)
        };
        return Some(entries.iter().fold(Lack::Error.into(), better));
    }
    let best = is_numeric.then(|| place(function, &[list.clone().into()]).leaf("", Sort::Real))?;
    let (value, has_any) = (Sym::from(Atom::Number(best)), list.any(|_| Term::TRUE));
    best.given(has_any.implies(list.has_item(&value) & !list.any(|entry| beats(&entry.item, &value).is(true))));
    Some(Sym::pick(has_any, value, Lack::Error.into()))
}

/// Literal text and interpolated values.
pub(super) fn joined(parts: &[Sym]) -> Sym {
    let texts = parts.iter().map(|part| part.map(|atom| Atom::Text(atom.as_text()).into()));
    let join = |left: Sym, right: Sym| match left.constant().zip(right.constant()) {
        Some((left, right)) => Sym::text(&(left.to_text() + &right.to_text())),
        None => left.map_with(&right, |left, right| arithmetic(BinaryOp::Add, left, &right)),
    };
    texts.reduce(join).unwrap_or_else(|| Sym::text(""))
}

fn place(function: Function, args: &[Sym]) -> Place {
    let name = serde_json::json!(function).as_str().unwrap_or_default().trim_end_matches("_by").to_owned();
    Place::of(&format!("{function:?}"), args).blaming(format!("`{name}`"))
}

fn unmodelled(function: Function, args: &[Sym]) -> Sym {
    use Function as F;
    let ty = match function {
        F::Lower | F::Trim | F::Join | F::Replace => Type::STRING,
        F::Number | F::Mod | F::Round => Type::NUMBER,
        F::Split | F::Keys => Type::list(Type::STRING),
        F::Unique | F::Sort | F::SortBy | F::Reverse | F::Take | F::Values => Type::list(Type::Json),
        F::GroupBy => Type::Map(Type::list(Type::Json).into()),
        F::Date => {
            let numbers = ["year", "month", "day", "hour", "minute", "weekday"].map(|part| (part, Type::INT));
            Type::record(numbers.into_iter().chain([("text", Type::STRING)]))
        }
        _ => Type::Json,
    };
    place(function, args).or_error(&ty)
}

/// The real evaluator's answer, for an expression of constants.
pub(super) fn evaluated(expr: &Expr) -> Sym {
    Evaluator::new(&BTreeMap::new(), &NoRun).value(expr).map_or(Lack::Error.into(), |value| Sym::from(&value))
}
