//! Terms for exact arithmetic.

use belay_ir::Decimal;

use super::arena::{self, Op, intern, node};
use super::{Sort, Term};

impl Term {
    pub(crate) fn plus(self, other: Self) -> Self {
        let is_short = |number: &Decimal| number.scale() < 9 && number.mantissa().abs() < 10_i128.pow(19);
        match (self.as_number().filter(is_short), other.as_number().filter(is_short)) {
            (Some(one), Some(other)) => Self::number(one + other),
            (Some(one), _) if one.is_zero() => other,
            (_, Some(other)) if other.is_zero() => self,
            _ => intern(Op::Builtin("+"), vec![self.min(other), self.max(other)], Sort::Real),
        }
    }

    pub(crate) fn negated(self) -> Self {
        self.as_number().map_or_else(|| self.times(Self::number(-1)), |number| Self::number(-number))
    }

    pub(crate) fn minus(self, other: Self) -> Self {
        self.plus(other.negated())
    }

    pub(crate) fn times(self, other: Self) -> Self {
        // A choice among constants, such as an entry of a table, keeps the product linear.
        for (factor, rest) in [(self, other), (other, self)] {
            if let Some([condition, one, another]) = factor.arguments_of("ite").as_deref()
                && rest.as_number().is_none()
                && factor.is_table()
            {
                return condition.pick(one.times(rest), another.times(rest));
            }
        }
        intern(Op::Builtin("*"), vec![self.min(other), self.max(other)], Sort::Real)
    }

    fn is_table(self) -> bool {
        match self.arguments_of("ite") {
            Some(parts) => !arena::is_exhausted() && parts[1].is_table() && parts[2].is_table(),
            None => self.as_number().is_some(),
        }
    }

    pub(crate) fn over(self, other: Self) -> Self {
        intern(Op::Builtin("/"), vec![self, other], Sort::Real)
    }

    pub(super) fn is_non_linear(self) -> bool {
        let node = node(self);
        match node.op {
            Op::Builtin("*") => node.args.iter().all(|factor| factor.as_number().is_none()),
            Op::Builtin("/") => node.args[1].as_number().is_none(),
            _ => false,
        }
    }

    /// That each product of two unknowns in these terms has 1 for a factor, which leaves only linear arithmetic.
    pub(crate) fn products_are_plain(terms: &[Self]) -> Self {
        let plain = |product: Self| {
            let factors = product.arguments_of("*").filter(|_| product.is_non_linear())?;
            let by_one = |one: Self, other| one.equals(Self::number(1)) & product.equals(other);
            Some(by_one(factors[0], factors[1]) | by_one(factors[1], factors[0]))
        };
        Self::all(arena::parts(terms).into_iter().filter(|part| node(*part).free.is_empty()).filter_map(plain))
    }

    /// Of an `Int`.
    pub(crate) fn real(self) -> Self {
        intern(Op::Builtin("to_real"), vec![self], Sort::Real)
    }

    /// Rounded down, as an `Int`.
    pub(crate) fn int(self) -> Self {
        self.arguments_of("to_real").map_or_else(|| intern(Op::Builtin("to_int"), vec![self], Sort::Int), |of| of[0])
    }

    pub(crate) fn floor(self) -> Self {
        self.as_number().map_or_else(|| self.int().real(), |number| Self::number(number.floor()))
    }

    pub(crate) fn ceil(self) -> Self {
        self.negated().floor().negated()
    }

    /// A half goes away from zero.
    pub(crate) fn round(self) -> Self {
        let half = Self::number(Decimal::new(5, 1));
        self.below(Self::number(0)).pick(self.minus(half).ceil(), self.plus(half).floor())
    }

    pub(crate) fn abs(self) -> Self {
        self.below(Self::number(0)).pick(self.negated(), self)
    }

    pub(crate) fn is_whole(self) -> Self {
        self.floor().equals(self)
    }

    pub(crate) fn at_least(self, least: Self) -> Self {
        self.below(least).pick(least, self)
    }
}
