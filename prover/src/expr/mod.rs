//! The agent's expressions on symbolic values. It follows `belay_ir::Evaluator`, case by case.

mod functions;
mod operators;

use std::collections::BTreeMap;

use belay_ir::{BinaryOp, Clause, Expr, Function, Name, Type, Value, Var};
pub(crate) use operators::string_test;
use operators::{as_key, element};

use crate::smt::{self, Sort, Term, arena};
use crate::state::State;
use crate::value::{Atom, Collection, Dialect, Entry, Kind, Lack, Place, Size, Sym};

/// An argument that is left out is [`Lack::Absent`].
pub(crate) type Args = BTreeMap<Name, Sym>;

/// Evaluates expressions against one state.
pub(crate) struct Scope<'a> {
    state: &'a State<'a>,
    args: Args,
    vars: Vec<(Var, Sym)>,
    locals: Vec<(Name, Sym)>,
    lets: BTreeMap<Name, Sym>,
}

/// The ways in which a comprehension's clauses hold, and in which they are unknown.
pub(crate) struct Turns {
    /// Each item is what was asked for, and each key holds the keys of the loops.
    pub(crate) entries: Vec<Entry>,
    /// Each item is why a clause is unknown.
    unknown: Vec<Entry>,
    is_in_order: bool,
}

impl<'a> Scope<'a> {
    pub(crate) fn of(state: &'a State<'a>) -> Self {
        Self { state, args: Args::new(), vars: Vec::new(), locals: Vec::new(), lets: BTreeMap::new() }
    }

    pub(crate) fn with_args(self, args: &Args) -> Self {
        Self { args: args.clone(), ..self }
    }

    pub(crate) fn with_var(mut self, var: Var, value: Sym) -> Self {
        self.vars.push((var, value));
        self
    }

    /// That it is true, and not unknown.
    pub(crate) fn holds(&mut self, expr: &Expr) -> Term {
        self.value(expr).is(true)
    }

    pub(crate) fn value(&mut self, expr: &Expr) -> Sym {
        match expr {
            _ if arena::is_exhausted() => Lack::Error.into(),
            Expr::Const(value) => value.into(),
            Expr::Text(parts) => strictly(&self.values(parts), functions::joined),
            Expr::Fact(name) => self.state.fact(name),
            Expr::Entry(name, key) => strictly(&[as_key(&self.value(key))], |key| self.state.entry(name, &key[0])),
            Expr::Let(name) => self.remembered(name),
            Expr::Local(name) => {
                let bound = self.locals.iter().rev().find(|(local, _)| local == name);
                bound.map_or(Lack::Error.into(), |(_, value)| value.clone())
            }
            Expr::Arg(name) => self.args.get(name).map_or(Lack::Error.into(), absent_as_null),
            Expr::Var(Var::Principal) => self.state.principal.clone(),
            Expr::Var(var) => {
                let known = self.vars.iter().find(|(known, _)| known == var);
                known.map_or(Lack::Error.into(), |(_, value)| value.clone())
            }
            Expr::Index(whole, index) => strictly(&self.values([&**whole, index]), |both| element(&both[0], &both[1])),
            Expr::Negate(inner) => self.value(inner).map(operators::negate),
            Expr::Not(inner) => truth(&self.value(inner)).map(|atom| match atom {
                Atom::Bool(holds) => Atom::Bool(!holds).into(),
                unknown => unknown.into(),
            }),
            Expr::And(left, right) => connect(false, &each_once(self.values([&**left, right]))),
            Expr::Or(left, right) => connect(true, &each_once(self.values([&**left, right]))),
            Expr::Coalesce(first, second) => {
                let (first, second) = (self.value(first), self.value(second));
                first.without_null().or_else(|lack| if lack == Lack::Absent { second.clone() } else { lack.into() })
            }
            Expr::Binary(op, left, right) => self.binary(*op, left, right),
            Expr::If(condition, then, otherwise) => truth(&self.value(condition)).map(|atom| match atom {
                Atom::Bool(holds) => Sym::pick(holds, self.value(then), self.value(otherwise)),
                unknown => unknown.into(),
            }),
            Expr::List(items) => strictly(&self.values(items), |items| Collection::tuple(items.to_vec()).into()),
            Expr::Record(fields) => strictly(&self.values(fields.iter().map(|(_, expr)| expr)), |values| {
                let fields = BTreeMap::from_iter(fields.iter().map(|(name, _)| &**name).zip(values.to_vec()));
                Collection::record(fields).into()
            }),
            Expr::Comprehension(item, clauses) => self.comprehension(item, clauses),
            Expr::Call(Function::Now, _) => Atom::Time(self.state.now).into(),
            Expr::Call(Function::All, args) if args.len() == 1 => self.quantify(false, &args[0]),
            Expr::Call(Function::Any, args) if args.len() == 1 => self.quantify(true, &args[0]),
            Expr::Call(function, args) => strictly(&self.values(args), |args| functions::call(*function, args)),
            Expr::Matches(text, pattern) => self.value(text).map(|atom| match atom {
                Atom::Text(text) if let Some(text) = text.as_text() => {
                    Atom::Bool(pattern.is_match(&text).into()).into()
                }
                Atom::Text(text) => Atom::Bool(smt::matches(text, pattern.portable())).into(),
                other => lacking_or_error(other),
            }),
            Expr::Known(inner) => Atom::Bool(self.value(inner).is_there()).into(),
            Expr::Verified(name, None) => Atom::Bool(self.state.is_verified(name, None)).into(),
            Expr::Verified(name, Some(key)) => {
                let key = as_key(&self.value(key));
                Atom::Bool(key.is_there() & self.state.is_verified(name, Some(&key.there()))).into()
            }
            Expr::Called(action) => Atom::Number(self.state.called(action)).into(),
            Expr::Total(ledger, key) => {
                strictly(&[self.value(key)], |key| Atom::Number(self.state.books.total(ledger, &key[0])).into())
            }
            Expr::Judge(value, rubric) => strictly(&self.values([&**value, rubric]), |args| {
                let moment = Atom::Number(self.state.moment.leaf("", Sort::Real)).into();
                let place = Place::of("judge", &[args, &[moment]].concat()).blaming("`judge`");
                Sym::pick(place.flag("given"), place.typed(&Type::NUMBER, Size::Unbounded), Lack::Missing.into())
            }),
        }
    }

    fn values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Sym> {
        exprs.into_iter().map(|expr| self.value(expr)).collect()
    }

    fn remembered(&mut self, name: &Name) -> Sym {
        if let Some(known) = self.lets.get(name) {
            return known.clone();
        }
        let value = self.state.agent.lets.get(name).map_or(Lack::Error.into(), |expr| self.value(expr));
        self.lets.insert(name.clone(), value.clone());
        value
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Sym {
        let null = Expr::Const(Value::Null);
        let mut sides = self.values([left, right]);
        if matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) && (*left == null || *right == null) {
            sides = sides.iter().map(absent_as_null).collect();
        }
        strictly(&sides, |sides| operators::apply(op, &sides[0], &sides[1]))
    }

    pub(crate) fn turns(&mut self, clauses: &[Clause], item: &mut dyn FnMut(&mut Self) -> Sym) -> Turns {
        let mut turns = Turns { entries: Vec::new(), unknown: Vec::new(), is_in_order: true };
        self.turn(clauses, (&[], Term::TRUE, &[]), item, &mut turns);
        turns
    }

    fn turn(
        &mut self,
        clauses: &[Clause],
        (variables, guard, keys): (&[Term], Term, &[Sym]),
        item: &mut dyn FnMut(&mut Self) -> Sym,
        turns: &mut Turns,
    ) {
        if guard == Term::FALSE || arena::is_exhausted() {
            return;
        }
        let entry = |guard, item| Entry {
            variables: variables.to_vec(),
            guard,
            key: Collection::tuple(keys.to_vec()).into(),
            item,
        };
        let Some((clause, rest)) = clauses.split_first() else { return turns.entries.push(entry(guard, item(self))) };
        for (is_so, atom) in self.value(clause.expr()).cases() {
            match (clause, atom) {
                (Clause::If(_), Atom::Bool(holds)) => {
                    self.turn(rest, (variables, guard & is_so & holds, keys), item, turns)
                }
                (Clause::For(name, _), Atom::Many(list)) if list.kind == Kind::List => {
                    turns.is_in_order &= list.is_in_order();
                    for each in list.entries() {
                        let (variables, keys) = ([variables, &each.variables].concat(), [keys, &[each.key]].concat());
                        self.locals.push((name.clone(), each.item));
                        self.turn(rest, (&variables, guard & is_so & each.guard, &keys), item, turns);
                        self.locals.pop();
                    }
                }
                (_, other) => turns.unknown.push(entry(guard & is_so, lacking_or_error(other))),
            }
        }
    }

    fn comprehension(&mut self, item: &Expr, clauses: &[Clause]) -> Sym {
        // The list is evaluated apart, so that the items do not each repeat the condition that it is known.
        if let Some((Clause::For(name, list), rest)) = clauses.split_first()
            && !matches!(list, Expr::Local(_))
        {
            let clauses = [&[Clause::For(name.clone(), Expr::Local(Name::default()))], rest].concat();
            return strictly(&[self.value(list)], |list| {
                self.locals.push((Name::default(), list[0].clone()));
                let made = self.comprehension(item, &clauses);
                self.locals.pop();
                made
            });
        }
        let Turns { entries, unknown, is_in_order } = self.turns(clauses, &mut |scope| scope.value(item));
        let made = entries.iter().map(|entry| Entry { item: entry.item.there(), ..entry.clone() });
        let made = Collection::list(made.collect(), is_in_order);
        Sym::first(gravest(&[entries, unknown].concat()), made.into())
    }

    /// `all` and `any`: an unknown item matters only if no other item decides.
    fn quantify(&mut self, decider: bool, items: &Expr) -> Sym {
        match items {
            Expr::List(items) => connect(decider, &each_once(self.values(items))),
            Expr::Comprehension(item, clauses) => {
                let turns = self.turns(clauses, &mut |scope| scope.value(item));
                connect(decider, &[turns.entries, turns.unknown].concat())
            }
            other => self.value(other).map(|atom| match atom {
                Atom::Many(list) if list.kind == Kind::List => connect(decider, &list.entries()),
                other => lacking_or_error(other),
            }),
        }
    }
}

fn each_once(values: Vec<Sym>) -> Vec<Entry> {
    values.into_iter().map(|value| Entry::one(Term::TRUE, Atom::Null.into(), value)).collect()
}

/// When some item is lacking for each reason, from the gravest.
fn gravest(entries: &[Entry]) -> [(Term, Sym); 3] {
    let occurs = |lack| Term::any(entries.iter().map(|entry| entry.some(entry.item.lacks(|other| other == lack))));
    [Lack::Error, Lack::Missing, Lack::Absent].map(|lack| (occurs(lack), lack.into()))
}

/// The result of an operation that is unknown if any of its operands is.
fn strictly(operands: &[Sym], operation: impl FnOnce(&[Sym]) -> Sym) -> Sym {
    let unknown = gravest(&each_once(operands.to_vec()));
    if operands.iter().any(|operand| operand.is_there() == Term::FALSE) {
        return Sym::first(unknown, Lack::Error.into());
    }
    Sym::first(unknown, operation(&Vec::from_iter(operands.iter().map(Sym::there))))
}

fn connect(decider: bool, operands: &[Entry]) -> Sym {
    let operands = Vec::from_iter(operands.iter().map(|entry| Entry { item: truth(&entry.item), ..entry.clone() }));
    let is_decided = Term::any(operands.iter().map(|entry| entry.some(entry.item.is(decider))));
    let unknown = gravest(&operands).map(|(occurs, lack)| (occurs & !is_decided, lack));
    Sym::first(unknown, Atom::Bool(is_decided.equals(decider.into())).into())
}

fn truth(value: &Sym) -> Sym {
    value.map(|atom| if let Atom::Bool(_) = atom { atom.into() } else { lacking_or_error(atom) })
}

fn lacking_or_error(atom: Atom) -> Sym {
    if let Atom::Lacking(lack) = atom { lack.into() } else { Lack::Error.into() }
}

fn absent_as_null(value: &Sym) -> Sym {
    value.or_else(|lack| if lack == Lack::Absent { Atom::Null.into() } else { lack.into() })
}

/// A field of a record, or else [`Lack::Absent`].
pub(crate) fn field(record: &Sym, name: &str) -> Sym {
    record.map(|atom| match atom {
        Atom::Many(map) if map.kind == Kind::Map => map.get(&Sym::text(name), Dialect::Agent),
        Atom::Lacking(_) => atom.into(),
        _ => Lack::Absent.into(),
    })
}
