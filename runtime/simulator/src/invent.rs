//! Made-up values of a type, drawn towards the places where rules change their answer.

use std::collections::BTreeSet;

use belay_ir::time::{Duration, Time};
use belay_ir::{Decimal, Expr, Function, Name, Program, Range, Type, Value};
use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

/// The numbers and strings that an agent and its policies name, and those that a run has met.
#[derive(Clone, Default)]
pub(crate) struct Pool {
    numbers: Vec<Decimal>,
    strings: Vec<Name>,
    /// The numbers that are written beside a `count`.
    lengths: Vec<usize>,
}

/// A longer list or string is never made up.
const LONGEST: usize = 5000;

pub(crate) struct Inventor<'a> {
    pub(crate) rng: Rng,
    written: &'a Pool,
    met: Pool,
}

impl Pool {
    pub(crate) fn of<'e>(program: &'e Program, more: impl Iterator<Item = &'e Expr>) -> Self {
        let mut pool = Self::default();
        for expr in program.agents.iter().flat_map(|agent| agent.exprs()).chain(more) {
            let earlier = pool.numbers.len();
            expr.walk(&mut |part| {
                if let Expr::Const(value) = part {
                    pool.add(value);
                }
            });
            if expr.contains(|part| matches!(part, Expr::Call(Function::Count, _))) {
                pool.lengths.extend(pool.numbers[earlier..].iter().filter_map(|number| usize::try_from(*number).ok()));
            }
        }
        let policies = program
            .agents
            .iter()
            .flat_map(|agent| &agent.policy.files)
            .filter(|file| !belay_engine::is_ready_made(&file.path));
        for text in policies.map(|file| &file.text) {
            pool.numbers.extend(
                text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.')
                    .filter_map(|word| word.parse::<Decimal>().ok()),
            );
            let counting = text.lines().filter(|line| line.contains("count("));
            pool.lengths.extend(
                counting
                    .flat_map(|line| line.split(|c: char| !c.is_ascii_digit()))
                    .filter_map(|word| word.parse::<usize>().ok()),
            );
            pool.strings.extend(text.split('"').skip(1).step_by(2).map(Name::from));
        }
        let is_short = |text: &Name| text.len() <= 32 && !text.contains('\n');
        Self {
            numbers: BTreeSet::from_iter(pool.numbers).into_iter().collect(),
            lengths: BTreeSet::from_iter(pool.lengths)
                .into_iter()
                .filter(|length| (2..LONGEST).contains(length))
                .collect(),
            strings: pool.strings.into_iter().filter(is_short).collect::<BTreeSet<_>>().into_iter().collect(),
        }
    }

    fn add(&mut self, value: &Value) {
        match value {
            Value::Number(number) => self.numbers.push(*number),
            Value::String(text) => self.strings.push(text.clone()),
            Value::List(items) => items.iter().for_each(|item| self.add(item)),
            Value::Map(fields) => fields.values().for_each(|item| self.add(item)),
            _ => {}
        }
    }
}

impl<'a> Inventor<'a> {
    pub(crate) fn new(seed: u64, written: &'a Pool) -> Self {
        Self { rng: Rng::with_seed(seed), written, met: Pool::default() }
    }

    /// Later values may equal this one, as ids and amounts do.
    pub(crate) fn remember(&mut self, value: &Value) {
        self.met.add(value);
    }

    pub(crate) fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(0..100) < percent
    }

    /// `None` if no try fits the type, which only a narrow pattern causes.
    pub(crate) fn valid(&mut self, ty: &Type) -> Option<Value> {
        let value = (0..8).find_map(|_| ty.conform(&self.any(ty, 0)).ok())?;
        self.remember(&value);
        Some(value)
    }

    /// Just outside the type, or of another altogether.
    pub(crate) fn invalid(&mut self, ty: &Type) -> Value {
        match ty.present() {
            Type::Int(range) | Type::Number(range) if self.rng.bool() => Value::Number(self.near(&ends(range), false)),
            _ => self.any(&Type::Json, 2),
        }
    }

    fn any(&mut self, ty: &Type, depth: usize) -> Value {
        let long = (!self.written.lengths.is_empty() && depth < 2 && self.chance(if depth == 0 { 30 } else { 5 }))
            .then(|| self.rng.choice(&self.written.lengths).map_or(0, |length| length + 1) - self.rng.usize(0..3));
        let count = long.unwrap_or(if depth > 3 { 0 } else { [0, 1, 1, 1, 2, 2, 3][self.rng.usize(0..7)] });
        match ty {
            Type::Optional(_) if self.chance(30) => Value::Null,
            Type::Optional(inner) => self.any(inner, depth),
            Type::Bool | Type::Enum(_) => self.rng.choice(ty.choices().unwrap_or_default()).unwrap_or_default(),
            Type::Int(range) | Type::Number(range) => self.number(range, matches!(ty, Type::Int(_))),
            Type::Duration(range) => {
                let usual = [1_000_000, 1_000_000_000, 3_600_000_000_000].map(|nanos| Value::Duration(Duration(nanos)));
                let ends = range.min.iter().chain(&range.max).map(|end| (**end).clone());
                self.rng.choice(usual.into_iter().chain(ends).collect::<Vec<_>>()).unwrap_or_default()
            }
            Type::Time => {
                Value::Time(Time::default().after(Duration::seconds(self.rng.i64(1_700_000_000..1_780_000_000))))
            }
            Type::String(Some(pattern)) => match regex_syntax::parse(pattern.portable()) {
                Ok(hir) => self.matching(&hir).as_str().into(),
                Err(_) => Value::String(self.string()),
            },
            Type::String(None) => {
                long.map_or_else(|| Value::String(self.string()), |length| "a".repeat(length).as_str().into())
            }
            Type::List(item) => {
                Value::List((0..count).map(|_| self.any(item, depth + 1 + usize::from(count > 3))).collect())
            }
            Type::Map(item) if count > 3 => {
                (0..count).map(|key| (key.to_string().into(), self.any(item, depth + 2))).collect()
            }
            Type::Map(item) => (0..count).map(|_| (self.string(), self.any(item, depth + 1))).collect(),
            Type::Record(fields) => {
                fields.iter().map(|field| (field.name.clone(), self.any(&field.ty, depth + 1))).collect()
            }
            Type::Json => {
                let kinds = [
                    Type::STRING,
                    Type::NUMBER,
                    Type::Bool.optional(),
                    Type::list(Type::STRING),
                    Type::Map(Type::STRING.into()),
                ];
                let kind = self.rng.choice(kinds).unwrap_or(Type::Bool);
                self.any(&kind, depth + 1)
            }
        }
    }

    fn string(&mut self) -> Name {
        let from = match self.rng.u8(0..10) {
            0..5 => &self.met.strings,
            5..7 => &self.written.strings,
            _ => &Vec::new(),
        };
        let fresh = ["a", "b", "c", "a", "b", "", "../a", "峰值"];
        self.rng.choice(from).cloned().unwrap_or_else(|| fresh[self.rng.usize(0..fresh.len())].into())
    }

    fn number(&mut self, range: &Range, is_whole: bool) -> Value {
        let marks = match self.rng.u8(0..10) {
            0..4 if !self.met.numbers.is_empty() => self.met.numbers.clone(),
            4..7 if !self.written.numbers.is_empty() => self.written.numbers.clone(),
            7 => ends(range),
            _ => [1, 10, 100, 1_000, 1_000_000].map(Decimal::from).into(),
        };
        let value = Value::Number(self.near(&marks, is_whole));
        if range.contains(&value) { value } else { Value::Number(self.near(&ends(range), is_whole)) }
    }

    fn near(&mut self, marks: &[Decimal], is_whole: bool) -> Decimal {
        let steps = [
            Decimal::ZERO,
            Decimal::ZERO,
            Decimal::ONE,
            Decimal::NEGATIVE_ONE,
            Decimal::new(1, 2),
            Decimal::new(-1, 2),
        ];
        let step = steps[self.rng.usize(0..if is_whole { 4 } else { 6 })];
        let number = self.rng.choice(marks).copied().unwrap_or_default().saturating_add(step).normalize();
        if is_whole { number.floor() } else { number }
    }

    fn matching(&mut self, hir: &Hir) -> String {
        match hir.kind() {
            HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into(),
            HirKind::Class(Class::Unicode(class)) => {
                let plain: Vec<char> = ('!'..='~')
                    .filter(|c| class.iter().any(|range| (range.start()..=range.end()).contains(c)))
                    .collect();
                self.rng.choice(plain).or(class.iter().next().map(|range| range.start())).into_iter().collect()
            }
            HirKind::Repetition(repeat) => {
                let times = self.rng.u32(repeat.min..=repeat.max.unwrap_or(u32::MAX).min(repeat.min.saturating_add(2)));
                (0..times).map(|_| self.matching(&repeat.sub)).collect()
            }
            HirKind::Capture(group) => self.matching(&group.sub),
            HirKind::Concat(parts) => parts.iter().map(|part| self.matching(part)).collect(),
            HirKind::Alternation(options) => {
                self.rng.choice(options).map(|option| self.matching(option)).unwrap_or_default()
            }
            HirKind::Empty | HirKind::Look(_) | HirKind::Class(_) => String::new(),
        }
    }
}

fn ends(range: &Range) -> Vec<Decimal> {
    range
        .min
        .iter()
        .chain(&range.max)
        .filter_map(|end| if let Value::Number(number) = **end { Some(number) } else { None })
        .collect()
}
