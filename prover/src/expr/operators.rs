//! Arithmetic, comparison, membership and indexing, on values that are known.

use belay_ir::time::{Duration, Time};
use belay_ir::{BinaryOp, Decimal, Expr, Type, Value};

use super::functions::evaluated;
use super::lacking_or_error;
use crate::smt::{Sort, Term};
use crate::value::{Atom, Collection, Dialect, Entry, Kind, Lack, Place, Sym, number_as_text, same};

pub(super) fn apply(op: BinaryOp, left: &Sym, right: &Sym) -> Sym {
    if let Some((left, right)) = left.constant().zip(right.constant()) {
        return evaluated(&Expr::Binary(op, Expr::Const(left).into(), Expr::Const(right).into()));
    }
    let negated =
        |result: Sym| result.map(|atom| if let Atom::Bool(holds) = atom { boolean(!holds) } else { atom.into() });
    match op {
        BinaryOp::Equal => equal(left, right),
        BinaryOp::NotEqual => negated(equal(left, right)),
        BinaryOp::Less => below(left, right),
        BinaryOp::Greater => below(right, left),
        BinaryOp::AtMost => negated(below(right, left)),
        BinaryOp::AtLeast => negated(below(left, right)),
        BinaryOp::In => contains(right, left),
        BinaryOp::NotIn => negated(contains(right, left)),
        _ => left.map_with(right, |left, right| arithmetic(op, left, &right)),
    }
}

pub(super) fn boolean(holds: Term) -> Sym {
    Atom::Bool(holds).into()
}

pub(super) fn below(left: &Sym, right: &Sym) -> Sym {
    left.map_with(right, |left, right| ordered(left, &right, Term::below))
}

/// A string stands for a time or a duration when it is compared with one.
fn ordered(left: &Atom, right: &Atom, test: fn(Term, Term) -> Term) -> Sym {
    let (fits, left, right) = match (left, right) {
        (Atom::Number(left), Atom::Number(right))
        | (Atom::Text(left), Atom::Text(right))
        | (Atom::Duration(left), Atom::Duration(right))
        | (Atom::Time(left), Atom::Time(right)) => (Term::TRUE, *left, *right),
        (like @ (Atom::Duration(left) | Atom::Time(left)), Atom::Text(text)) => {
            let (fits, right) = parsed(*text, like);
            (fits, *left, right)
        }
        (Atom::Text(text), like @ (Atom::Duration(right) | Atom::Time(right))) => {
            let (fits, left) = parsed(*text, like);
            (fits, left, *right)
        }
        _ => return Lack::Error.into(),
    };
    Sym::pick(fits, boolean(test(left, right)), Lack::Error.into())
}

/// Whether a string can be read as a value of the same kind as `like`, and its nanoseconds.
fn parsed(text: Term, like: &Atom) -> (Term, Term) {
    let is_time = matches!(like, Atom::Time(_));
    let Some(text) = text.as_text() else {
        let place = Place::of(if is_time { "parse time" } else { "parse duration" }, &[Atom::Text(text).into()]);
        let place = place.blaming("reading a string as a time or a duration");
        return (place.flag("fits"), place.whole(""));
    };
    let nanoseconds =
        if is_time { Time::parse(&text).map(|time| time.0) } else { Duration::parse(&text).map(|span| span.0.into()) };
    (nanoseconds.is_some().into(), Term::fraction(&nanoseconds.unwrap_or(0).to_string(), "1"))
}

/// Values of different kinds cannot be compared, except with null.
fn equal(left: &Sym, right: &Sym) -> Sym {
    let is_same = same(left, right);
    left.map_with(right, |left, right| match (left, &right) {
        (Atom::Null, _) | (_, Atom::Null) | (Atom::Bool(_), Atom::Bool(_)) => boolean(is_same),
        (Atom::Many(left), Atom::Many(right)) if left.kind == right.kind => boolean(is_same),
        _ => ordered(left, &right, Term::equals),
    })
}

pub(super) fn contains(whole: &Sym, part: &Sym) -> Sym {
    whole.map(|whole| match whole {
        Atom::Many(list) if list.kind == Kind::List => {
            let is_found = list.any(|entry| equal(&entry.item, part).is(true));
            let mut is_ever_in_error = false;
            let is_comparable = list.any(|entry| {
                let is_comparable = equal(&entry.item, part).is_there();
                is_ever_in_error |= is_comparable != Term::TRUE;
                is_comparable
            });
            let is_error = Term::from(is_ever_in_error) & list.any(|_| Term::TRUE) & !is_comparable;
            Sym::pick(is_error, Lack::Error.into(), boolean(is_found))
        }
        Atom::Many(map) => as_key(part).map(|key| match key {
            Atom::Lacking(_) => key.into(),
            key => boolean(map.get(&key.into(), Dialect::Agent).is_there()),
        }),
        Atom::Text(text) => part.map(|part| match part {
            Atom::Text(piece) => boolean(string_test("contains", text, piece)),
            _ => Lack::Error.into(),
        }),
        _ => Lack::Error.into(),
    })
}

/// `starts`, `ends` or `contains`.
pub(crate) fn string_test(test: &str, text: Term, piece: Term) -> Term {
    match test {
        "starts" => Term::call("str.prefixof", &[piece, text], Sort::Bool),
        "ends" => Term::call("str.suffixof", &[piece, text], Sort::Bool),
        _ => Term::call("str.contains", &[text, piece], Sort::Bool),
    }
}

pub(super) fn arithmetic(op: BinaryOp, left: &Atom, right: &Atom) -> Sym {
    use Atom::{Duration as Span, Many, Number, Text, Time as At};
    use BinaryOp::{Add, Divide, Multiply, Subtract};
    match (op, left, right) {
        (Add, Number(a), Number(b)) => Number(a.plus(*b)).into(),
        (Subtract, Number(a), Number(b)) => Number(a.minus(*b)).into(),
        (Multiply, Number(a), Number(b)) => Number(a.times(*b)).into(),
        (Divide, Number(a), Number(b)) | (Divide, Span(a), Span(b)) => {
            Sym::pick(b.equals(Term::number(0)), Lack::Error.into(), Number(quotient(*a, *b)).into())
        }
        (Add, Span(a), Span(b)) => Span(a.plus(*b)).into(),
        (Subtract, Span(a), Span(b)) | (Subtract, At(a), At(b)) => Span(a.minus(*b)).into(),
        (Add, At(a), Span(b)) | (Add, Span(b), At(a)) => At(a.plus(*b)).into(),
        (Subtract, At(a), Span(b)) => At(a.minus(*b)).into(),
        (Multiply, Span(a), Number(b)) | (Multiply, Number(b), Span(a)) if b.is_whole() == Term::TRUE => {
            Span(a.times(*b)).into()
        }
        (Multiply | Divide, Span(_), Number(_)) | (Multiply, Number(_), Span(_)) => {
            let place = Place::of(&format!("{op:?}"), &[left.clone().into(), right.clone().into()]);
            place.blaming("a share of a duration").or_error(&Type::DURATION)
        }
        (Add, Text(a), Text(b)) => Text(Term::call("str.++", &[*a, *b], Sort::Text)).into(),
        (Add, Many(a), Many(b)) if a.kind == Kind::List && b.kind == Kind::List => {
            let of_side = |side: i64, list: &Collection| {
                let key = |entry: &Entry| Collection::tuple([Sym::from(&Value::from(side)), entry.key.clone()]).into();
                Vec::from_iter(list.entries().into_iter().map(|entry| Entry { key: key(&entry), ..entry }))
            };
            Collection::list([of_side(0, a), of_side(1, b)].concat(), a.is_in_order() && b.is_in_order()).into()
        }
        _ => Lack::Error.into(),
    }
}

/// A quotient that does not end is rounded to 28 digits, so it is known only to lie very near the exact one.
fn quotient(above: Term, below: Term) -> Term {
    let exact = above.over(below);
    let ends = |divisor: Decimal| 10_i128.pow(9).checked_rem(divisor.mantissa()) == Some(0);
    if below.as_number().is_some_and(ends) {
        return exact;
    }
    let place = Place::of("rounding", &[Atom::Number(above).into(), Atom::Number(below).into()]);
    let error = place.blaming("a division that is rounded").leaf("", Sort::Real);
    let (zero, most) = (Term::number(0), exact.abs().plus(Term::number(1)).times(Term::number(Decimal::new(1, 24))));
    exact.plus(error.abs().at_most(most).pick(error.hinted(error.equals(zero)), zero))
}

pub(super) fn negate(atom: Atom) -> Sym {
    match atom {
        Atom::Number(number) => Atom::Number(number.negated()).into(),
        Atom::Duration(span) => Atom::Duration(span.negated()).into(),
        other => lacking_or_error(other),
    }
}

pub(super) fn as_key(value: &Sym) -> Sym {
    value.map(|atom| match atom {
        Atom::Text(_) => atom.into(),
        Atom::Number(number) => Atom::Text(number_as_text(number)).into(),
        other => lacking_or_error(other),
    })
}

pub(super) fn element(whole: &Sym, index: &Sym) -> Sym {
    whole.map(|whole| match whole {
        Atom::Many(list) if list.kind == Kind::List => index.map(|index| match index {
            Atom::Number(_) => list.get(&index.into(), Dialect::Agent).or_else(|_| Lack::Error.into()),
            _ => Lack::Error.into(),
        }),
        Atom::Many(_) | Atom::Null => as_key(index).map(|key| match (&whole, key) {
            (_, error @ Atom::Lacking(_)) => error.into(),
            (Atom::Many(map), key) => map.get(&key.into(), Dialect::Agent),
            _ => Lack::Absent.into(),
        }),
        _ => Lack::Error.into(),
    })
}
