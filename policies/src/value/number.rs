//! Exact numbers.
//!
//! regorus holds a number as an integer of any length or as a binary float. Here a float stands for the shortest
//! decimal that gives it, so `0.1` is one tenth. A fraction that no float stands for is carried as a marked string.
//! Every number thus has one form, and regorus's own test of equality is right.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};
use regorus::Value;

use super::{mark, marked};

/// No number has more digits than this, written out.
const MAX_DIGITS: usize = 4000;
/// How many digits are shown of a fraction that does not end, such as a third.
const SHOWN_DIGITS: u32 = 20;

/// A fraction in its lowest terms, with a positive denominator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Exact {
    numerator: BigInt,
    denominator: BigInt,
}

fn ten_to(power: u32) -> BigInt {
    BigInt::from(10).pow(power)
}

impl Exact {
    fn new(numerator: BigInt, denominator: BigInt) -> Self {
        if denominator.is_one() {
            return Self { numerator, denominator };
        }
        let common = numerator.gcd(&denominator) * denominator.signum();
        Self { numerator: numerator / &common, denominator: denominator / common }
    }

    /// Reads a decimal, which may have a sign and an exponent.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = match text.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?),
            None => (text, 0),
        };
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = format!("{whole}{fraction}");
        let is_too_long = digits.len() + exponent.unsigned_abs() as usize > MAX_DIGITS;
        if is_too_long || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let mut numerator: BigInt = digits.parse().ok()?;
        if mantissa.starts_with('-') {
            numerator = -numerator;
        }
        let power = exponent - fraction.len() as i32;
        let scale = ten_to(power.unsigned_abs());
        Some(if power < 0 { Self::new(numerator, scale) } else { (numerator * scale).into() })
    }

    pub(crate) fn of(value: &Value) -> Option<Self> {
        if let Value::Number(number) = value {
            if let Some(small) = number.as_i64() {
                return Some(BigInt::from(small).into());
            }
            return match number.as_big() {
                Some(large) => Some(BigInt::clone(&large).into()),
                None => Self::parse(&format!("{:e}", number.as_f64()?)),
            };
        }
        let (numerator, denominator) = super::text(mark(value)?)?.split_once('/')?;
        Some(Self { numerator: numerator.parse().ok()?, denominator: denominator.parse().ok()? })
    }

    pub(crate) fn fraction(&self) -> (String, String) {
        (self.numerator.to_string(), self.denominator.to_string())
    }

    pub(crate) fn into_value(self) -> Value {
        if self.denominator.is_one() {
            return Value::Number(self.numerator.into());
        }
        if self.decimal_places().is_some() {
            let written = self.to_string();
            let float = written.parse::<f64>().unwrap_or_default();
            if float.to_string() == written {
                return float.into();
            }
        }
        marked(format!("{}/{}", self.numerator, self.denominator).into())
    }

    /// The nearest float, for a function that OPA computes with floats too.
    pub(crate) fn approximate(&self) -> f64 {
        self.to_string().parse().unwrap_or_default()
    }

    /// Roughly how many digits it takes to hold it.
    pub(crate) fn digits(&self) -> usize {
        (self.numerator.bits().max(self.denominator.bits()) * 3 / 10) as usize
    }

    pub(crate) fn is_too_long(&self) -> bool {
        self.digits() > MAX_DIGITS
    }

    pub(crate) fn integer(&self) -> Option<&BigInt> {
        self.denominator.is_one().then_some(&self.numerator)
    }

    pub(crate) fn to_i64(&self) -> Option<i64> {
        self.integer()?.to_i64()
    }

    pub(crate) fn plus(&self, other: &Self) -> Self {
        let numerator = &self.numerator * &other.denominator + &other.numerator * &self.denominator;
        Self::new(numerator, &self.denominator * &other.denominator)
    }

    pub(crate) fn negated(&self) -> Self {
        Self { numerator: -&self.numerator, denominator: self.denominator.clone() }
    }

    pub(crate) fn times(&self, other: &Self) -> Self {
        Self::new(&self.numerator * &other.numerator, &self.denominator * &other.denominator)
    }

    pub(crate) fn over(&self, other: &Self) -> Option<Self> {
        if other.numerator.is_zero() {
            return None;
        }
        Some(Self::new(&self.numerator * &other.denominator, &self.denominator * &other.numerator))
    }

    pub(crate) fn abs(&self) -> Self {
        Self { numerator: self.numerator.abs(), denominator: self.denominator.clone() }
    }

    pub(crate) fn floor(&self) -> BigInt {
        self.numerator.div_floor(&self.denominator)
    }

    pub(crate) fn truncate(&self) -> BigInt {
        &self.numerator / &self.denominator
    }

    /// A half goes away from zero.
    pub(crate) fn round(&self) -> BigInt {
        (&self.numerator * 2 + &self.denominator * self.numerator.signum()) / (&self.denominator * 2)
    }

    /// How many digits it has after the point, if they end.
    fn decimal_places(&self) -> Option<u32> {
        let twos = self.denominator.trailing_zeros().unwrap_or(0) as u32;
        let mut rest = &self.denominator >> twos;
        let mut fives = 0;
        let five = BigInt::from(5);
        while rest.is_multiple_of(&five) {
            rest /= &five;
            fives += 1;
        }
        rest.is_one().then_some(twos.max(fives))
    }
}

impl From<BigInt> for Exact {
    fn from(numerator: BigInt) -> Self {
        Self { numerator, denominator: BigInt::one() }
    }
}

impl Ord for Exact {
    fn cmp(&self, other: &Self) -> Ordering {
        (&self.numerator * &other.denominator).cmp(&(&other.numerator * &self.denominator))
    }
}

impl PartialOrd for Exact {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let leading_zeros = self.denominator.bits().saturating_sub(self.numerator.bits()) as u32 * 3 / 10;
        let places = self.decimal_places().unwrap_or(SHOWN_DIGITS + leading_zeros);
        let scaled = Self { numerator: self.numerator.abs() * ten_to(places), denominator: self.denominator.clone() };
        let digits = format!("{:0width$}", scaled.round(), width = places as usize + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places as usize);
        let sign = if self.numerator.is_negative() { "-" } else { "" };
        let point = if places == 0 { "" } else { "." };
        write!(f, "{sign}{whole}{point}{fraction}")
    }
}
