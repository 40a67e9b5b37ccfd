//! Rego's operators and built-in functions. On constants each is the gate's own. One that is not modelled may give
//! anything, but gives the same for the same operands.

use belay_ir::Type;
use belay_policy::analysis::{self, Callee};

use super::constants::{constant, symbolic};
use super::reads::member;
use super::{Evaluator, strictly, undefined};
use crate::expr::string_test;
use crate::smt::{self, Sort, Term};
use crate::value::{Atom, Collection, Dialect, Entry, Kind, Lack, Need, Place, Size, Sym, same};

/// Those that give a string, and cannot fail on one.
const OF_ONE_STRING: [&str; 3] = ["lower", "upper", "trim_space"];

impl Evaluator<'_> {
    pub(super) fn builtin(&mut self, callee: Callee, operands: &[Sym], from_action: &[bool], at: &str) -> Sym {
        let name = callee.builtin_name().unwrap_or_default();
        let value = strictly(&as_needed(name, operands, from_action), |operands| {
            if name == "time.now_ns" {
                return Atom::Number(self.input.state.now).into();
            }
            if let Some(constants) = operands.iter().map(constant).collect::<Option<Vec<_>>>() {
                return analysis::apply(callee, &constants).map_or(Lack::Error.into(), |value| symbolic(&value));
            }
            // A pattern that does not compile fails on any text.
            if let ("regex.match", Some(pattern)) = (name, operands.first().and_then(constant))
                && analysis::apply(callee, &[pattern, "".into()]).is_none()
            {
                return Lack::Error.into();
            }
            let place = || Place::of(name, operands).blaming(format!("`{name}` at {at}"));
            modelled(name, operands, &place).unwrap_or_else(|| {
                let place = place();
                let failures = [(place.flag("errs"), Lack::Error.into()), (place.flag("undefined"), undefined())];
                Sym::first(failures, Atom::Any(place, Dialect::Rego).into())
            })
        });
        // An error is a denial, so it does not matter what comes of the value.
        self.may_err(value.lacks(|lack| lack == Lack::Error));
        value.or_else(|lack| if lack == Lack::Error { undefined() } else { lack.into() })
    }
}

/// What is compared with a limit becomes needed, and what is only tested for presence does not.
fn as_needed(name: &str, operands: &[Sym], from_action: &[bool]) -> Vec<Sym> {
    let is_order = matches!(name, "lt" | "lte" | "gt" | "gte");
    let adjust = |(position, operand): (usize, &Sym)| {
        let other = operands.len() - 1 - position;
        let least =
            if is_order && from_action.get(other) == Some(&true) { Need::AgainstArguments } else { Need::AsLimit };
        operand.or_else(|lack| {
            let Lack::Undefined(need) = lack else { return lack.into() };
            let tested = if matches!(need, Need::Fact { .. }) { undefined() } else { lack.into() };
            let compared = if need >= least { Lack::Undefined(Need::Always).into() } else { lack.into() };
            match name {
                "neq" => Sym::pick(operands[other].is_null(), tested, compared),
                _ if is_order => compared,
                _ if name.starts_with("is_") && operands.len() == 1 => tested,
                _ => lack.into(),
            }
        })
    };
    operands.iter().enumerate().map(adjust).collect()
}

fn boolean(holds: Term) -> Sym {
    Atom::Bool(holds).into()
}

fn number(number: Term) -> Sym {
    Atom::Number(number).into()
}

fn modelled(name: &str, operands: &[Sym], place: &dyn Fn() -> Place) -> Option<Sym> {
    let is_below = |one: &Sym, other: &Sym| one.satisfies(|mine| other.satisfies(|theirs| below(&mine, &theirs)));
    let text = || place().typed(&Type::STRING, Size::Unbounded);
    Some(match (name, operands) {
        ("equal", [one, other]) => boolean(same(one, other)),
        ("neq", [one, other]) => boolean(!same(one, other)),
        ("lt", [one, other]) | ("gt", [other, one]) => boolean(is_below(one, other)),
        ("gte", [one, other]) | ("lte", [other, one]) => boolean(!is_below(one, other)),
        ("internal.member_2", [item, whole]) => {
            boolean(whole.satisfies(|atom| if let Atom::Many(many) = atom { many.has_item(item) } else { Term::FALSE }))
        }
        ("internal.member_3", [key, item, whole]) => {
            boolean(!is_kind(whole, "set") & same(&member(whole, key, false), item))
        }
        ("is_array_of" | "is_object_of", [whole, length]) => {
            let is_as_long = whole.satisfies(|atom| match atom {
                Atom::Many(many) => same(&number(many.count()), length),
                _ => Term::FALSE,
            });
            boolean(is_kind(whole, &name["is_".len()..name.len() - "_of".len()]) & is_as_long)
        }
        (_, [value]) if let Some(kind) = name.strip_prefix("is_") => boolean(is_kind(value, kind)),
        ("object.get", [object, key, default]) => {
            let path = key.as_collection().filter(|path| path.is_in_order() && constant(key).is_some());
            let steps = match path {
                Some(path) => path.entries().into_iter().map(|entry| entry.item).collect(),
                None if is_kind(key, "array") == Term::FALSE => vec![key.clone()],
                None => return None,
            };
            let found = steps.iter().fold(object.clone(), |value, step| member(&value, step, false));
            Sym::pick(is_kind(object, "object"), found.or_else(|_| default.clone()), Lack::Error.into())
        }
        ("concat", [between, items]) => {
            let (between, items) = (between.as_text()?, items.as_collection().filter(|items| items.is_in_order())?);
            let text =
                |entry: Entry| entry.item.as_text().filter(|_| entry.guard == Term::TRUE && entry.variables.is_empty());
            let texts = items.entries().into_iter().map(text).collect::<Option<Vec<_>>>()?;
            let joined =
                texts.into_iter().reduce(|left, right| Term::call("str.++", &[left, between, right], Sort::Text));
            Atom::Text(joined.unwrap_or_else(|| Term::text(""))).into()
        }
        ("sprintf", [format, values]) if is_kind(values, "array") == Term::TRUE => {
            let format = format.as_text()?.as_text()?;
            let is_plain = format.split('%').skip(1).all(|verb| verb.starts_with(['v', 's', 'd']));
            if is_plain { text() } else { Sym::pick(place().flag("errs"), Lack::Error.into(), text()) }
        }
        ("internal.template_string", _) => text(),
        ("regex.match", [pattern, text]) => {
            boolean(smt::matches_in("Rego", text.as_text()?, &pattern.as_text()?.as_text()?))
        }
        (_, [text_of]) if OF_ONE_STRING.contains(&name) => {
            Sym::pick(is_kind(text_of, "string"), text(), Lack::Error.into())
        }
        ("count" | "sum" | "abs" | "ceil" | "floor" | "round" | "object.keys", [only]) => {
            only.map(|atom| of_one(name, atom).unwrap_or_else(|| place().or_error(&Type::NUMBER)))
        }
        (
            "plus" | "minus" | "mul" | "div" | "rem" | "and" | "or" | "startswith" | "endswith" | "contains",
            [one, other],
        ) => one.map_with(other, |one, other| of_two(name, one, &other)),
        _ => return None,
    })
}

fn of_one(name: &str, atom: Atom) -> Option<Sym> {
    Some(match (name, atom) {
        ("count", Atom::Many(many)) => number(many.count()),
        ("count", Atom::Text(text)) => number(Term::call("str.len", &[text], Sort::Int).real()),
        ("sum", Atom::Many(many)) if many.kind != Kind::Map => number(many.sum()?),
        ("abs", Atom::Number(value)) => number(value.abs()),
        ("ceil", Atom::Number(value)) => number(value.ceil()),
        ("floor", Atom::Number(value)) => number(value.floor()),
        ("round", Atom::Number(value)) => number(value.round()),
        ("object.keys", Atom::Many(map)) if map.kind == Kind::Map => {
            let keys = map.entries().into_iter().map(|entry| Entry { item: entry.key.clone(), ..entry });
            Collection::set(keys.collect()).into()
        }
        _ => Lack::Error.into(),
    })
}

fn of_two(name: &str, one: &Atom, other: &Atom) -> Sym {
    let zero = Term::number(0);
    match (name, one, other) {
        ("plus", Atom::Number(a), Atom::Number(b)) => number(a.plus(*b)),
        ("minus", Atom::Number(a), Atom::Number(b)) => number(a.minus(*b)),
        ("mul", Atom::Number(a), Atom::Number(b)) => number(a.times(*b)),
        ("div", Atom::Number(a), Atom::Number(b)) => Sym::pick(b.equals(zero), Lack::Error.into(), number(a.over(*b))),
        // The remainder takes the sign of the dividend.
        ("rem", Atom::Number(a), Atom::Number(b)) => {
            let rest = a.abs().minus(b.abs().times(a.abs().over(b.abs()).floor()));
            let is_sound = a.is_whole() & b.is_whole() & !b.equals(zero);
            Sym::pick(is_sound, number(a.below(zero).pick(rest.negated(), rest)), Lack::Error.into())
        }
        ("startswith" | "endswith" | "contains", Atom::Text(text), Atom::Text(piece)) => {
            boolean(string_test(name.trim_end_matches("with"), *text, *piece))
        }
        ("and" | "or" | "minus", Atom::Many(a), Atom::Many(b)) if a.kind == Kind::Set && b.kind == Kind::Set => {
            let those_of = |set: &Collection, is_kept: &dyn Fn(&Sym) -> Term| {
                Vec::from_iter(
                    set.entries().into_iter().map(|entry| Entry { guard: entry.guard & is_kept(&entry.item), ..entry }),
                )
            };
            Collection::set(match name {
                "or" => [a.entries(), b.entries()].concat(),
                "minus" => those_of(a, &|item| !b.has_item(item)),
                _ if a.is_finite() => those_of(a, &|item| b.has_item(item)),
                _ => those_of(b, &|item| a.has_item(item)),
            })
            .into()
        }
        _ => Lack::Error.into(),
    }
}

/// In the order in which OPA sorts them.
const KINDS: [&str; 7] = ["null", "boolean", "number", "string", "array", "object", "set"];

fn rank(atom: &Atom) -> usize {
    match atom {
        Atom::Bool(_) => 1,
        Atom::Number(_) => 2,
        Atom::Text(_) => 3,
        Atom::Many(many) => match many.kind {
            Kind::List => 4,
            Kind::Map => 5,
            Kind::Set => 6,
        },
        _ => 0,
    }
}

pub(super) fn is_kind(value: &Sym, kind: &str) -> Term {
    value.satisfies(|atom| (KINDS[rank(&atom)] == kind && !matches!(atom, Atom::Lacking(_))).into())
}

fn below(one: &Atom, other: &Atom) -> Term {
    match (one, other) {
        (Atom::Bool(one), Atom::Bool(other)) => !*one & *other,
        (Atom::Number(one), Atom::Number(other)) | (Atom::Text(one), Atom::Text(other)) => one.below(*other),
        (Atom::Many(_), Atom::Many(_)) if rank(one) == rank(other) => {
            Place::of("below", &[one.clone().into(), other.clone().into()])
                .blaming("the order of two collections")
                .flag("")
        }
        _ => (rank(one) < rank(other)).into(),
    }
}
