//! Cuts a body into *sites*, and writes the Rego that joins them.
//!
//! A site is some tests and then one thing to give: a variable's value, a loop's items, or the body's results. regorus
//! binds the variables and runs the loops, and calls each site as an extension.
//!
//! ```text
//! r if { [v00000] := input; some v00001 in f0(v00000); v00002 := f1(v00001); f2(v00001, v00002) }
//! ```

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

use super::Mode;
use crate::rewrite::form::{Body, Operand, Statement, Term, Var};

pub(super) const RULE: &str = "data.body.r";
/// An extension takes at most 255 arguments. More than this many go in one array.
const MAX_ARGUMENTS: usize = 200;

/// In its terms, a variable is a position among the values that it is passed.
pub(super) struct Site {
    /// Each with its slot in the frame, where in doubt it keeps what it lacked.
    pub(super) tests: Vec<(usize, Test)>,
    pub(super) gives: Gives,
    variables: usize,
}

pub(super) enum Test {
    Holds(Term),
    Fails(Term, Vec<Operand>),
    /// In doubt, for a variable that nothing uses, as in `_ = input.facts.customer`.
    IsPresent(Var),
}

pub(super) enum Gives {
    Value(Term),
    /// In doubt, the value of an assignment that the author wrote.
    Assigned {
        term: Term,
        has_conditions: bool,
    },
    Items {
        of: Term,
        has_key: bool,
    },
    /// `is_enough`: one way in which the body holds is enough.
    Row {
        results: Vec<Term>,
        is_enough: bool,
    },
}

impl Site {
    pub(super) fn is_packed(&self) -> bool {
        self.variables > MAX_ARGUMENTS
    }

    pub(super) fn arity(&self) -> u8 {
        if self.is_packed() { 1 } else { self.variables as u8 }
    }
}

pub(super) struct Sites {
    /// The first is passed the body's parameters.
    pub(super) all: Vec<Arc<Site>>,
    pub(super) rego: String,
}

impl Sites {
    pub(super) fn of(body: &Body, mode: Mode) -> Self {
        let mut cutter = Cutter::default();
        if !body.params.is_empty() {
            let params = Vec::from_iter(body.params.iter().map(|var| cutter.declare(*var)));
            cutter.lines.push(format!("[{}] := input", params.join(", ")));
        }
        cutter.passed = body.params.clone();
        cutter.statements(body, mode == Mode::InDoubt);
        let results = body.results.iter().map(|result| cutter.term(result)).collect();
        let last = cutter.close(Gives::Row { results, is_enough: body.constant_results().is_some() });
        cutter.lines.push(last);
        Self { all: cutter.sites, rego: format!("package body\nr if {{ {} }}", cutter.lines.join(";\n")) }
    }
}

#[derive(Default)]
struct Cutter {
    sites: Vec<Arc<Site>>,
    lines: Vec<String>,
    names: BTreeMap<Var, String>,
    /// Those of the site that is being made.
    tests: Vec<(usize, Test)>,
    passed: Vec<Var>,
}

impl Cutter {
    fn statements(&mut self, body: &Body, is_in_doubt: bool) {
        let used = body.variables_used();
        let has_conditions = is_in_doubt && body.has_conditions();
        for (slot, statement) in body.statements.iter().enumerate() {
            let term = self.term(statement.term());
            match statement {
                Statement::Test(_) => self.tests.push((slot, Test::Holds(term))),
                Statement::Not { operands, .. } => {
                    let operands = operands.iter().map(|each| Operand { var: self.position(each.var), ..*each });
                    let test = Test::Fails(term, operands.collect());
                    self.tests.push((slot, test));
                }
                Statement::Bind { var, is_written, .. } => {
                    let value = match is_in_doubt && *is_written {
                        true => self.close(Gives::Assigned { term, has_conditions }),
                        false => self.close(Gives::Value(term)),
                    };
                    let name = self.declare(*var);
                    self.lines.push(format!("{name} := {value}"));
                    if is_in_doubt && !used.contains(var) {
                        let test = Test::IsPresent(self.position(*var));
                        self.tests.push((slot, test));
                    }
                }
                // Each item comes with its key, and with `true` or what it takes to know that the item is there.
                Statement::Each { key, value, .. } if is_in_doubt => {
                    let (unused_key, is_there) = (Var::MAX - 2 * slot, Var::MAX - 2 * slot - 1);
                    self.each(&[key.unwrap_or(unused_key), *value, is_there], term);
                    let test = Test::Holds(self.term(&Term::Var(is_there)));
                    self.tests.push((slot, test));
                }
                Statement::Each { key: Some(key), value, .. } if used.contains(key) => self.each(&[*key, *value], term),
                Statement::Each { value, .. } => self.each(&[*value], term),
            }
        }
    }

    fn each(&mut self, variables: &[Var], of: Term) {
        let has_key = variables.len() > 1;
        let items = self.close(Gives::Items { of, has_key });
        let names = Vec::from_iter(variables.iter().map(|var| self.declare(*var))).join(", ");
        self.lines.push(if has_key {
            format!("some [{names}] in {items}")
        } else {
            format!("some {names} in {items}")
        });
    }

    /// regorus runs a statement as soon as its variables are bound. Passing the next site this one keeps it in its place.
    fn declare(&mut self, var: Var) -> String {
        let name = format!("v{:05}", self.names.len());
        self.names.insert(var, name.clone());
        self.passed = vec![var];
        name
    }

    fn position(&mut self, var: Var) -> Var {
        self.passed.iter().position(|passed| *passed == var).unwrap_or_else(|| {
            self.passed.push(var);
            self.passed.len() - 1
        })
    }

    fn term(&mut self, term: &Term) -> Term {
        match term {
            Term::Const(_) => term.clone(),
            Term::Var(var) => Term::Var(self.position(*var)),
            Term::Call(call, arguments) => {
                Term::Call(call.clone(), arguments.iter().map(|argument| self.term(argument)).collect())
            }
        }
    }

    /// Ends the site, and gives the call to it.
    fn close(&mut self, gives: Gives) -> String {
        let site = Site { tests: take(&mut self.tests), gives, variables: self.passed.len() };
        let names = Vec::from_iter(self.passed.iter().map(|var| self.names.get(var).map_or("", String::as_str)));
        let passed = if site.is_packed() { format!("[{}]", names.join(", ")) } else { names.join(", ") };
        self.sites.push(site.into());
        format!("f{}({passed})", self.sites.len() - 1)
    }
}
