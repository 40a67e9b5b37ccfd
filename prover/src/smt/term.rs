//! Terms. Each constructor folds what is constant, so that most of a policy is gone before the solver sees it.

use std::collections::HashMap;
use std::ops::{BitAnd, BitOr, Not};

use belay_ir::{Decimal, Name};

use super::arena::{self, Op, intern, node};

/// Z3's strings end a little above this character, and Rust's do not.
const LAST_CHARACTER: char = '\u{2f000}';

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term(pub(super) u32);

/// Every number of the language is a `Real`. An `Int` is only an index, or the symbol behind a whole number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sort {
    Bool,
    Int,
    Real,
    Text,
    Pattern,
}

impl Term {
    pub(crate) const FALSE: Self = Self(0);
    pub(crate) const TRUE: Self = Self(1);

    pub(crate) fn number(number: impl Into<Decimal>) -> Self {
        intern(Op::Number(number.into().normalize()), Vec::new(), Sort::Real)
    }

    /// Of any size. Both are digits, and the first may have a sign.
    pub(crate) fn fraction(numerator: &str, denominator: &str) -> Self {
        let exact = |digits| Decimal::from_str_exact(digits).ok();
        let quotient = exact(numerator).zip(exact(denominator)).and_then(|(above, below)| {
            let quotient = above.checked_div(below)?.normalize();
            (quotient.scale() < 20 && quotient.mantissa().abs() < 10_i128.pow(24)).then_some(quotient)
        });
        match (quotient, numerator.strip_prefix('-')) {
            (Some(quotient), _) => Self::number(quotient),
            (None, Some(digits)) => Self::verbatim(format!("(- (/ {digits}.0 {denominator}.0))"), Sort::Real),
            (None, None) => Self::verbatim(format!("(/ {numerator}.0 {denominator}.0)"), Sort::Real),
        }
    }

    pub(crate) fn text(text: &str) -> Self {
        match text.chars().all(|c| c <= LAST_CHARACTER) {
            true => intern(Op::Text(text.into()), Vec::new(), Sort::Text),
            false => Self::symbol(&"text".into(), text, &[], Sort::Text),
        }
    }

    pub(super) fn verbatim(written: String, sort: Sort) -> Self {
        intern(Op::Verbatim(written), Vec::new(), sort)
    }

    pub(crate) fn variable(sort: Sort) -> Self {
        intern(Op::Variable(arena::next_number()), Vec::new(), sort)
    }

    /// Stands in for a variable where only the shape of a term matters.
    pub(crate) fn placeholder(position: usize, sort: Sort) -> Self {
        intern(Op::Bound(u32::MAX, position), Vec::new(), sort)
    }

    pub(crate) fn symbol(value: &Name, path: &str, args: &[Self], sort: Sort) -> Self {
        intern(Op::Symbol(value.clone(), path.into()), args.to_vec(), sort)
    }

    pub(crate) fn sort(self) -> Sort {
        node(self).sort
    }

    pub(crate) fn free_variables(self) -> Vec<Self> {
        node(self).free.clone()
    }

    pub(crate) fn as_bool(self) -> Option<bool> {
        (self <= Self::TRUE).then_some(self == Self::TRUE)
    }

    pub(crate) fn as_number(self) -> Option<Decimal> {
        if let Op::Number(number) = node(self).op { Some(number) } else { None }
    }

    pub(crate) fn as_text(self) -> Option<Name> {
        if let Op::Text(text) = &node(self).op { Some(text.clone()) } else { None }
    }

    /// Its arguments, if it is a call of this function.
    pub(crate) fn arguments_of(self, function: &'static str) -> Option<Vec<Self>> {
        let node = node(self);
        (node.op == Op::Builtin(function)).then(|| node.args.clone())
    }

    pub(crate) fn all(terms: impl IntoIterator<Item = Self>) -> Self {
        connect("and", Self::FALSE, terms)
    }

    pub(crate) fn any(terms: impl IntoIterator<Item = Self>) -> Self {
        connect("or", Self::TRUE, terms)
    }

    pub(crate) fn implies(self, then: Self) -> Self {
        !self | then
    }

    /// `if self then one else other`.
    pub(crate) fn pick(self, one: Self, other: Self) -> Self {
        match self.as_bool() {
            Some(holds) => [other, one][usize::from(holds)],
            None if one == other => one,
            None if one.as_bool().is_some() || other.as_bool().is_some() => (self & one) | (!self & other),
            None => intern(Op::Builtin("ite"), vec![self, one, other], one.sort()),
        }
    }

    pub(crate) fn equals(self, other: Self) -> Self {
        let is_constant = |term| matches!(node(term).op, Op::Number(_) | Op::Text(_));
        match (self.as_bool(), other.as_bool()) {
            _ if self == other => Self::TRUE,
            (Some(holds), _) => [!other, other][usize::from(holds)],
            (_, Some(_)) => other.equals(self),
            _ if is_constant(self) && is_constant(other) => Self::FALSE,
            _ => intern(Op::Builtin("="), vec![self.min(other), self.max(other)], Sort::Bool),
        }
    }

    /// Of two numbers or two strings.
    pub(crate) fn below(self, other: Self) -> Self {
        match (&node(self).op, &node(other).op) {
            _ if self == other => Self::FALSE,
            (Op::Number(one), Op::Number(other)) => (one < other).into(),
            (Op::Text(one), Op::Text(other)) => (one < other).into(),
            _ if self.sort() == Sort::Text => intern(Op::Builtin("str.<"), vec![self, other], Sort::Bool),
            _ => intern(Op::Builtin("<"), vec![self, other], Sort::Bool),
        }
    }

    pub(crate) fn at_most(self, other: Self) -> Self {
        !other.below(self)
    }

    /// That this `Int` is an index into so many items.
    pub(crate) fn within(self, length: Self) -> Self {
        Self::call("within", &[self, length], Sort::Bool)
    }

    /// A function of SMT-LIB that needs no folding.
    pub(crate) fn call(function: &'static str, args: &[Self], sort: Sort) -> Self {
        intern(Op::Builtin(function), args.to_vec(), sort)
    }

    /// The variables are named by the quantifier's height, so that equal formulas are one term, and none is captured.
    pub(crate) fn exists(variables: &[Self], body: Self) -> Self {
        let inside = node(body);
        let used = Vec::from_iter(variables.iter().copied().filter(|variable| inside.free.contains(variable)));
        if used.is_empty() {
            return body;
        }
        let name = |(position, old): (usize, &Self)| intern(Op::Bound(inside.height, position), Vec::new(), old.sort());
        let mut args = Vec::from_iter(used.iter().enumerate().map(name));
        args.push(body.replaced(&mut used.into_iter().zip(args.clone()).collect()));
        intern(Op::Exists, args, Sort::Bool)
    }

    /// `by` starts as the value of each variable to replace, and remembers the terms that have been through.
    pub(crate) fn replaced(self, by: &mut HashMap<Self, Self>) -> Self {
        let node = node(self);
        if let Some(done) = by.get(&self) {
            return *done;
        } else if !node.free.iter().any(|variable| by.contains_key(variable)) {
            return self;
        }
        let args = Vec::from_iter(node.args.iter().map(|arg| arg.replaced(by)));
        let done = match (&node.op, args.as_slice()) {
            (Op::Builtin("and"), _) => Self::all(args),
            (Op::Builtin("or"), _) => Self::any(args),
            (Op::Builtin("not"), [inner]) => !*inner,
            (Op::Builtin("="), [one, other]) => one.equals(*other),
            (Op::Builtin("ite"), [condition, one, other]) => condition.pick(*one, *other),
            (op, _) => intern(op.clone(), args, node.sort),
        };
        by.insert(self, done);
        done
    }

    /// Adds something that is true of it, wherever it is used.
    pub(crate) fn given(self, lemma: Self) -> Self {
        arena::remark(self, lemma, true);
        self
    }

    /// Adds something that only a search for an example takes to be so.
    pub(crate) fn hinted(self, hint: Self) -> Self {
        arena::remark(self, hint, false);
        self
    }
}

fn connect(name: &'static str, decider: Term, terms: impl IntoIterator<Item = Term>) -> Term {
    let mut parts = Vec::new();
    for term in terms {
        match term.as_bool() {
            Some(_) if term == decider => return decider,
            Some(_) => {}
            // Copying a long one into each that extends it would take quadratic room.
            None => parts.extend(term.arguments_of(name).filter(|inner| inner.len() < 12).unwrap_or(vec![term])),
        }
    }
    parts.sort();
    parts.dedup();
    let is_opposed = |part: &Term| part.arguments_of("not").is_some_and(|inner| parts.binary_search(&inner[0]).is_ok());
    match parts.as_slice() {
        [] => !decider,
        [only] => *only,
        _ if parts.iter().any(is_opposed) => decider,
        _ => intern(Op::Builtin(name), parts, Sort::Bool),
    }
}

impl From<bool> for Term {
    fn from(holds: bool) -> Self {
        if holds { Self::TRUE } else { Self::FALSE }
    }
}

impl Not for Term {
    type Output = Self;

    fn not(self) -> Self {
        match (self.as_bool(), self.arguments_of("not")) {
            (Some(holds), _) => (!holds).into(),
            (_, Some(inner)) => inner[0],
            _ => Self::call("not", &[self], Sort::Bool),
        }
    }
}

impl BitAnd for Term {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self::all([self, other])
    }
}

impl BitOr for Term {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self::any([self, other])
    }
}
