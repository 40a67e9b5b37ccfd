//! Writes a body as Rego for regorus. Each operation becomes a call to an extension of its own, a *site*.
//!
//! ```text
//! r if { [v00000] := input; some v00001 in f1(f0(v00000)); f3(f2(v00001)); f4(v00001) }
//! ```

use std::collections::BTreeMap;
use std::sync::Arc;

use regorus::Value;

use super::Mode;
use crate::rewrite::form::{Body, Call, Statement, Term, Var};

pub(super) const RULE: &str = "data.body.r";
/// An extension takes at most 255 arguments. More than this many go in one array.
const MAX_ARGUMENTS: usize = 200;

pub(super) struct Site {
    pub(super) role: Role,
    /// Each argument, if it is a constant. regorus passes the others.
    pub(super) constants: Vec<Option<Value>>,
    /// How many arguments regorus passes, which may include one at the end that is only there to order the statement.
    pub(super) arity: u8,
    pub(super) is_packed: bool,
}

pub(super) enum Role {
    Constant,
    Call {
        call: Arc<Call>,
        is_tested: bool,
    },
    /// Gives what a loop is to go through.
    Items {
        has_key: bool,
    },
    /// Takes the results, and says whether one way in which the body holds is enough.
    Yield {
        is_enough: bool,
    },
    /// The rest are for evaluation in doubt. A test keeps what it lacked in its slot of the frame.
    Holds {
        slot: usize,
    },
    /// Takes the negated value, then the operands.
    Fails {
        slot: usize,
        limits: Vec<bool>,
    },
    /// For a variable that nothing uses, as in `_ = input.facts.customer`.
    IsPresent {
        slot: usize,
    },
    Assigned {
        has_conditions: bool,
    },
}

pub(super) fn print(body: &Body, mode: Mode) -> (String, Vec<Site>) {
    let mut printer = Printer { sites: Vec::new(), lines: Vec::new(), names: BTreeMap::new(), last: None };
    if !body.params.is_empty() {
        let params: Vec<String> = body.params.iter().map(|var| printer.declare(Some(*var))).collect();
        printer.lines.push(format!("[{}] := input", params.join(", ")));
    }
    match mode {
        Mode::AsOpa => printer.as_opa(body),
        Mode::InDoubt => printer.in_doubt(body),
    }
    let is_enough = body.constant_results().is_some();
    printer.test(Role::Yield { is_enough }, &body.results, "", "");
    (format!("package body\nr if {{ {} }}", printer.lines.join(";\n")), printer.sites)
}

struct Printer {
    sites: Vec<Site>,
    lines: Vec<String>,
    names: BTreeMap<Var, String>,
    /// The variable that was bound last.
    last: Option<Var>,
}

impl Printer {
    /// regorus runs the statements that bind variables in the order of those variables' names.
    fn declare(&mut self, var: Option<Var>) -> String {
        let position = self.names.len();
        let var = var.unwrap_or(Var::MAX - position);
        let name = format!("v{position:05}");
        self.names.insert(var, name.clone());
        self.last = Some(var);
        name
    }

    fn as_opa(&mut self, body: &Body) {
        let used = body.variables_used();
        for statement in &body.statements {
            match statement {
                Statement::Bind { var, term, .. } => {
                    let term = self.term(term, false);
                    self.bind(*var, &term);
                }
                Statement::Each { key, value, of } => {
                    let key = key.filter(|key| used.contains(key));
                    let items = self.site(Role::Items { has_key: key.is_some() }, std::slice::from_ref(of), None);
                    let names: Vec<String> = key.iter().chain([value]).map(|var| self.declare(Some(*var))).collect();
                    let pattern = if key.is_some() { format!("[{}]", names.join(", ")) } else { names.concat() };
                    self.lines.push(format!("some {pattern} in {items}"));
                }
                Statement::Test(term) => self.condition(term, ""),
                Statement::Not { term, .. } => self.condition(term, "not "),
            }
        }
    }

    fn condition(&mut self, term: &Term, negation: &str) {
        // The commonest test needs no extension.
        let (term, comparison) = match (term.builtin_name(), term.arguments()) {
            (
                Some("equal"),
                [other, Term::Const(text @ Value::String(_))] | [Term::Const(text @ Value::String(_)), other],
            ) => (other, format!(" == {}", crate::value::json::as_json(text))),
            _ => (term, String::new()),
        };
        match term {
            Term::Call(call, arguments) => {
                self.test(Role::Call { call: call.clone(), is_tested: true }, arguments, negation, &comparison);
            }
            _ => {
                let term = self.term(term, true);
                self.lines.push(format!("{negation}{term}{comparison}"));
            }
        }
    }

    fn in_doubt(&mut self, body: &Body) {
        let used = body.variables_used();
        let has_conditions = body.has_conditions();
        for (slot, statement) in body.statements.iter().enumerate() {
            match statement {
                Statement::Bind { var, term, is_written } => {
                    let term = match is_written {
                        true => self.site(Role::Assigned { has_conditions }, std::slice::from_ref(term), None),
                        false => self.term(term, false),
                    };
                    self.bind(*var, &term);
                    if !used.contains(var) {
                        self.test(Role::IsPresent { slot }, &[Term::Var(*var)], "", "");
                    }
                }
                // Each item comes with `true`, or with what it takes to know that the item is there.
                Statement::Each { key, value, of } => {
                    let items = self.site(Role::Items { has_key: true }, std::slice::from_ref(of), None);
                    let names = [*key, Some(*value), None].map(|var| self.declare(var));
                    self.lines.push(format!("some [{}] in {items}", names.join(", ")));
                    let is_there = Vec::from_iter(self.last.map(Term::Var));
                    self.test(Role::Holds { slot }, &is_there, "", "");
                }
                Statement::Test(term) => self.test(Role::Holds { slot }, std::slice::from_ref(term), "", ""),
                Statement::Not { term, operands } => {
                    let mut arguments = vec![term.clone()];
                    arguments.extend(operands.iter().map(|operand| Term::Var(operand.var)));
                    let limits = operands.iter().map(|operand| operand.is_limit).collect();
                    self.test(Role::Fails { slot, limits }, &arguments, "", "");
                }
            }
        }
    }

    fn bind(&mut self, var: Var, term: &str) {
        let name = self.declare(Some(var));
        self.lines.push(format!("{name} := {term}"));
    }

    /// regorus runs a test as soon as its variables are bound. Passing it the last one keeps it in its place.
    fn test(&mut self, role: Role, arguments: &[Term], before: &str, after: &str) {
        let anchor = self.last.filter(|last| arguments.iter().flat_map(Term::variables).all(|var| var != *last));
        let call = self.site(role, arguments, anchor);
        self.lines.push(format!("{before}{call}{after}"));
    }

    fn term(&mut self, term: &Term, is_tested: bool) -> String {
        match term {
            Term::Var(var) => self.names.get(var).cloned().unwrap_or_default(),
            Term::Const(_) => self.site(Role::Constant, std::slice::from_ref(term), None),
            Term::Call(call, arguments) => self.site(Role::Call { call: call.clone(), is_tested }, arguments, None),
        }
    }

    fn site(&mut self, role: Role, arguments: &[Term], anchor: Option<Var>) -> String {
        let tests_its_arguments = match &role {
            Role::Items { .. } => true,
            Role::Call { call, is_tested } => *is_tested && call.builtin_name() == Some("equal"),
            _ => false,
        };
        let mut passed = Vec::new();
        for argument in arguments.iter().filter(|argument| argument.constant().is_none()) {
            passed.push(self.term(argument, tests_its_arguments));
        }
        let is_packed = passed.len() > MAX_ARGUMENTS;
        if is_packed {
            passed = vec![format!("[{}]", passed.join(", "))];
        }
        passed.extend(anchor.map(|var| self.term(&Term::Var(var), false)));
        let constants = arguments.iter().map(|argument| argument.constant().cloned()).collect();
        self.sites.push(Site { role, constants, arity: passed.len() as u8, is_packed });
        format!("f{}({})", self.sites.len() - 1, passed.join(", "))
    }
}
