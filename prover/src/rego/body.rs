//! The statements of a body, and the ways in which they hold.

use std::collections::{BTreeMap, BTreeSet};

use belay_policy::analysis::{self, Body, Call, Callee, Collection as Literal, Op, Statement, Var};

use super::constants::{in_order, symbolic};
use super::{Evaluator, Unsure, is_needed, is_truthy, strictly, undefined};
use crate::smt::{Term, arena};
use crate::value::{Atom, Collection, Entry, Kind, Lack, Need, Place, Sym};

const MOST_DEPTH: usize = 1500;

/// One way through a body, for each value of its variables.
#[derive(Clone)]
pub(super) struct Row {
    pub(super) variables: Vec<Term>,
    /// The statements hold, as OPA has it.
    holds: Term,
    /// Each statement holds, or is sure to be let pass for lack of something needed.
    pub(super) passes: Term,
    /// Some statement is only let pass.
    pub(super) has_gap: Term,
    pub(super) results: Vec<Sym>,
    bound: BTreeMap<Var, Sym>,
    /// The key of each loop.
    keys: Vec<Sym>,
    is_in_order: bool,
    /// It goes through a set, one of whose members it may meet more than once.
    may_repeat: bool,
}

impl Row {
    /// That it gives its results.
    pub(super) fn gives(&self) -> Term {
        self.holds & Term::all(self.results.iter().map(Sym::is_there))
    }

    pub(super) fn some(&self, holds: Term) -> Term {
        Term::exists(&self.variables, holds)
    }

    /// That it would give its results but for something that the gate needs.
    pub(super) fn is_doubted(&self) -> Term {
        let results = self.results.iter().map(|result| result.is_there() | is_needed(result, Need::Always));
        self.some(self.passes & self.has_gap & Term::all(results))
    }

    pub(super) fn entry(&self, key: Sym) -> Entry {
        let item = self.results.last().map_or_else(undefined, Sym::there);
        Entry { variables: self.variables.clone(), guard: self.gives(), key, item }
    }
}

impl Evaluator<'_> {
    pub(super) fn rows(&mut self, body: &Body, params: &[Sym]) -> Vec<Row> {
        let start = Row {
            variables: Vec::new(),
            holds: Term::TRUE,
            passes: Term::TRUE,
            has_gap: Term::FALSE,
            results: Vec::new(),
            bound: body.params.iter().copied().zip(params.iter().cloned()).collect(),
            keys: Vec::new(),
            is_in_order: true,
            may_repeat: false,
        };
        let (used, mut rows) = (body.variables_used(), vec![start]);
        for statement in &body.statements {
            rows = rows.into_iter().flat_map(|row| self.statement(statement, row, &used)).collect();
            rows.retain(|row| (row.holds | row.passes) != Term::FALSE && !arena::is_exhausted());
        }
        for row in &mut rows {
            for result in &body.results {
                let (value, _) = self.on_the_way(result, row, |value| !value.is_there());
                row.results.push(value);
            }
        }
        rows
    }

    /// Evaluates a term where a row gets to it. Also gives whether anything was missed inside it.
    fn on_the_way(&mut self, term: &analysis::Term, row: &Row, is_missed: impl Fn(&Sym) -> Term) -> (Sym, Term) {
        let (value, Unsure { missed, errs }) = self.watching(|this| this.term(term, &row.bound));
        self.may_miss(row.some(row.holds & (missed | is_missed(&value))));
        self.may_err(row.some(row.holds & errs));
        (value, missed)
    }

    fn statement(&mut self, statement: &Statement, mut row: Row, used: &BTreeSet<Var>) -> Vec<Row> {
        // What missed nothing inside is the same when the gate looks again in doubt.
        let (holds, passes, has_gap) = match statement {
            Statement::Each { key, value, of } => return self.each(*key, *value, of, &row),
            Statement::Bind { var, term, .. } => {
                let (value, missed) = self.on_the_way(term, &row, |value| !value.is_there());
                let holds = value.is_there();
                let passes = holds.pick(!missed, used.contains(var).into());
                row.bound.insert(*var, value);
                (holds, passes, Term::FALSE)
            }
            Statement::Test(term) => {
                // Naming a fact that cannot be false only asks whether it is known.
                let asks_for_presence = Lack::Undefined(Need::Fact { may_be_false: false });
                let is_gap =
                    |value: &Sym| is_needed(value, Need::Always) & !value.lacks(|lack| lack == asks_for_presence);
                let (value, missed) = self.on_the_way(term, &row, is_gap);
                (is_truthy(&value), (is_truthy(&value) & !missed) | is_gap(&value), is_gap(&value))
            }
            Statement::Not { term, operands } => {
                let is_gap = |value: &Sym| value.lacks(|lack| lack == Lack::Undefined(Need::Always));
                let (value, missed) = self.on_the_way(term, &row, is_gap);
                let (mut passes, mut has_gap) = (!is_truthy(&value), is_gap(&value));
                for (operand, is_limit) in
                    operands.iter().filter_map(|each| Some((row.bound.get(&each.var)?, each.is_limit)))
                {
                    let is_let_pass = is_needed(operand, if is_limit { Need::AsLimit } else { Need::Always });
                    passes = passes & (operand.is_there() | is_let_pass);
                    has_gap = has_gap | is_let_pass;
                }
                (!is_truthy(&value), passes & (has_gap | !missed), has_gap)
            }
        };
        vec![Row { holds: row.holds & holds, passes: row.passes & passes, has_gap: row.has_gap | has_gap, ..row }]
    }

    fn each(&mut self, key: Option<Var>, item: Var, of: &analysis::Term, row: &Row) -> Vec<Row> {
        let (of, missed) = self.on_the_way(of, row, |of| is_needed(of, Need::Always));
        let mut doubted = Row {
            holds: Term::FALSE,
            passes: row.passes & is_needed(&of, Need::Always),
            has_gap: Term::TRUE,
            ..row.clone()
        };
        doubted.bound.extend(key.into_iter().chain([item]).map(|var| (var, Lack::Undefined(Need::Always).into())));

        let mut rows = vec![doubted];
        for (is_so, atom) in of.cases() {
            let Atom::Many(collection) = atom else { continue };
            let (entries, is_in_order) = in_order(&collection);
            for entry in entries {
                let mut next = row.clone();
                next.variables.extend(&entry.variables);
                next.holds = row.holds & is_so & entry.guard;
                next.passes = row.passes & is_so & entry.guard & !missed;
                next.is_in_order &= is_in_order;
                next.may_repeat |= collection.kind == Kind::Set && !collection.is_finite();
                next.bound.extend(key.map(|var| (var, key_of(&collection, &entry))));
                next.bound.insert(item, entry.item);
                next.keys.push(entry.key);
                rows.push(next);
            }
        }
        rows
    }

    fn term(&mut self, term: &analysis::Term, bound: &BTreeMap<Var, Sym>) -> Sym {
        match term {
            _ if arena::is_exhausted() => undefined(),
            analysis::Term::Const(constant) => symbolic(constant),
            analysis::Term::Var(var) => bound.get(var).cloned().unwrap_or_else(undefined),
            analysis::Term::Call(call, arguments) => {
                self.depth += 1;
                if self.depth > MOST_DEPTH {
                    arena::exhaust();
                }
                let arguments = Vec::from_iter(arguments.iter().map(|argument| self.term(argument, bound)));
                let value = self.call(call, &arguments);
                self.depth -= 1;
                value
            }
        }
    }

    fn call(&mut self, call: &Call, arguments: &[Sym]) -> Sym {
        // What a nested body makes of something absent is not followed.
        let without_doubt = |values: &[Sym]| Vec::from_iter(values.iter().map(|value| value.or_else(|_| undefined())));
        match &call.op {
            Op::Read(read) => strictly(arguments, |steps| self.read(read.root, steps, &call.at)),
            Op::Apply { callee: Callee::Function(node), .. } => self.function(*node, arguments),
            Op::Apply { callee, from_action } => self.builtin(*callee, arguments, from_action, &call.at),
            Op::Literal(kind) => strictly(arguments, |items| literal(*kind, items).into()),
            Op::Comprehension(kind, body) => strictly(&without_doubt(arguments), |captured| {
                let rows = self.rows(body, captured);
                self.collected(*kind, &rows).unwrap_or_else(|| self.not_modelled(call, captured, "a comprehension"))
            }),
            Op::Every(body) => {
                let arguments = [&arguments[..1], &without_doubt(&arguments[1..])].concat();
                strictly(&arguments, |arguments| self.every(body, &arguments[0], &arguments[1..]))
            }
            Op::Keys => {
                strictly(&without_doubt(arguments), |path| self.not_modelled(call, path, "a loop over a package"))
            }
            Op::With(..) => strictly(&without_doubt(arguments), |values| self.not_modelled(call, values, "`with`")),
        }
    }

    fn not_modelled(&mut self, call: &Call, arguments: &[Sym], what: &str) -> Sym {
        let place = self.place_of(&format!("{call:p}"), arguments).blaming(format!("{what} at {}", call.at));
        self.anything(place)
    }

    /// `None` if it cannot be told which rows give the same member.
    pub(super) fn collected(&mut self, kind: Literal, rows: &[Row]) -> Option<Sym> {
        let rows = Vec::from_iter(rows.iter().filter(|row| row.gives() != Term::FALSE));
        let collection = match kind {
            Literal::Set => Collection::set(rows.iter().map(|row| row.entry(Atom::Null.into())).collect()),
            Literal::Array if rows.iter().any(|row| row.may_repeat) => return None,
            Literal::Array => {
                let entries = rows.iter().map(|row| row.entry(Collection::tuple(row.keys.clone()).into()));
                Collection::list(entries.collect(), rows.iter().all(|row| row.is_in_order))
            }
            Literal::Object if rows.iter().any(|row| !row.variables.is_empty() || row.results.len() != 2) => {
                return None;
            }
            Literal::Object => {
                let entries = Vec::from_iter(rows.iter().map(|row| row.entry(row.results[0].there())));
                let object = Collection::distinct(Kind::Map, entries.clone());
                let is_kept = |entry: &Entry| {
                    crate::value::same(&object.get(&entry.key, crate::value::Dialect::Rego), &entry.item)
                };
                self.may_err(Term::any(entries.iter().map(|entry| entry.guard & !is_kept(entry))));
                object
            }
        };
        Some(collection.into())
    }

    fn every(&mut self, body: &Body, domain: &Sym, captured: &[Sym]) -> Sym {
        let mut parts = Vec::new();
        for (is_so, atom) in domain.cases() {
            let Atom::Many(collection) = atom else {
                parts.push((is_so, undefined()));
                continue;
            };
            let (mut fails, mut may_fail_in_doubt) = (Term::FALSE, Term::FALSE);
            for entry in collection.entries() {
                let params = [&[key_of(&collection, &entry), entry.item.clone()], captured].concat();
                let (rows, Unsure { missed, errs }) = self.watching(|this| this.rows(body, &params));
                self.may_miss(is_so & entry.some(missed));
                self.may_err(is_so & entry.some(errs));
                let holds = Term::any(rows.iter().map(|row| row.some(row.gives())));
                fails = fails | entry.some(!holds);
                may_fail_in_doubt =
                    may_fail_in_doubt | entry.some(!(holds & !missed) & !Term::any(rows.iter().map(Row::is_doubted)));
            }
            let is_undecided = fails & !may_fail_in_doubt;
            parts.push((
                is_so,
                Sym::pick(is_undecided, Lack::Undefined(Need::Always).into(), Atom::Bool(!fails).into()),
            ));
        }
        Sym::union(parts)
    }
}

fn key_of(collection: &Collection, entry: &Entry) -> Sym {
    if collection.has_keys {
        return entry.key.clone();
    }
    let place = Place::of("position", &[collection.clone().into(), entry.key.clone()]);
    Atom::Number(place.blaming("a position in a computed array").count("")).into()
}

fn literal(kind: Literal, items: &[Sym]) -> Collection {
    let entry = |key: &Sym, item: &Sym| Entry::one(Term::TRUE, key.clone(), item.clone());
    match kind {
        Literal::Array => Collection::tuple(items.to_vec()),
        Literal::Set => Collection::set(items.iter().map(|item| entry(item, item)).collect()),
        // Of two fields with one key, the last counts.
        Literal::Object => Collection::distinct(
            Kind::Map,
            items.chunks_exact(2).rev().map(|field| entry(&field[0], &field[1])).collect(),
        ),
    }
}
