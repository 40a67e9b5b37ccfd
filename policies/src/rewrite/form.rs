//! The form that every rule is rewritten to.
//!
//! A body is a flat list of statements in the order in which they run. Every loop is written out, every variable is
//! bound once, and every operation is a call. That leaves regorus the part of Rego on which it agrees with OPA.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use belay_ir::Name;
use regorus::Value;

use super::NodeId;
use crate::builtins::Builtin;
use crate::eval::Evaluators;

pub type Var = usize;

pub struct Body {
    pub params: Vec<Var>,
    pub statements: Vec<Statement>,
    /// What it gives for each way in which it holds.
    pub results: Vec<Term>,
    pub(crate) evaluators: Evaluators,
}

#[derive(Clone)]
pub enum Statement {
    Bind {
        var: Var,
        term: Term,
        /// The author assigned it, as opposed to the rewriting.
        is_written: bool,
    },
    Each {
        key: Option<Var>,
        value: Var,
        of: Term,
    },
    Test(Term),
    Not {
        term: Term,
        /// OPA evaluates these before the `not`, so the statement fails if one is absent.
        operands: Vec<Operand>,
    },
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub var: Var,
    /// It says what is allowed, as the list in `not host in allowed` does.
    pub is_limit: bool,
}

#[derive(Clone)]
pub enum Term {
    Const(Value),
    Var(Var),
    Call(Arc<Call>, Vec<Term>),
}

pub struct Call {
    pub op: Op,
    /// As `path:line`.
    pub at: Name,
}

pub enum Op {
    /// The arguments are the steps of the reference, after the value that it starts from if that is its root.
    Read(Read),
    /// The keys of the package whose path is the arguments, without evaluating its rules.
    Keys,
    Apply {
        callee: Callee,
        /// For each argument, whether it comes from the arguments of the action.
        from_action: Vec<bool>,
    },
    /// An object takes keys and values in turn.
    Literal(Collection),
    /// The arguments are the body's parameters.
    Comprehension(Collection, Body),
    /// The arguments are the domain and the rest of the body's parameters, which start with a key and a value.
    Every(Body),
    /// The arguments are a value for each replacement, then the body's parameters. It gives an array of results.
    With(Vec<Replacement>, Body),
}

pub struct Read {
    pub root: Root,
    /// For each step, whether it is computed.
    pub(crate) computed: Vec<bool>,
    /// Every computed step comes from the arguments of the action, so a message may quote it.
    pub(crate) may_quote_steps: bool,
    pub(crate) written: Name,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    Input,
    Data,
    Value,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Collection {
    Array,
    Set,
    Object,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Builtin(&'static Builtin),
    Function(NodeId),
}

#[derive(Clone)]
pub enum Replacement {
    Input(Vec<Value>),
    Data(Vec<Value>),
    /// By another function or, given none, by the value.
    Function(Callee, Option<Callee>),
}

impl PartialEq for Callee {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Builtin(one), Self::Builtin(other)) => one.name == other.name,
            (Self::Function(one), Self::Function(other)) => one == other,
            _ => false,
        }
    }
}

impl Callee {
    pub fn builtin_name(self) -> Option<&'static str> {
        if let Self::Builtin(builtin) = self { Some(builtin.name) } else { None }
    }
}

impl Call {
    pub(crate) fn builtin_name(&self) -> Option<&'static str> {
        if let Op::Apply { callee, .. } = self.op { callee.builtin_name() } else { None }
    }
}

impl Body {
    pub(crate) fn new(params: Vec<Var>, statements: Vec<Statement>, results: Vec<Term>) -> Self {
        Self { params, statements, results, evaluators: Evaluators::default() }
    }

    /// Its results, if they are the same however it holds. One way is then enough.
    pub(crate) fn constant_results(&self) -> Option<Vec<Value>> {
        self.results.iter().map(|result| result.constant().cloned()).collect()
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.statements.iter().map(Statement::term).chain(&self.results)
    }

    pub fn variables_used(&self) -> BTreeSet<Var> {
        self.terms().flat_map(Term::variables).collect()
    }

    /// Whether it tests anything but which action or agent it is asked about.
    pub(crate) fn has_conditions(&self) -> bool {
        let mut of_the_action = Vec::new();
        for statement in &self.statements {
            let is_of_the_action = |term: &Term| match term {
                Term::Var(var) => of_the_action.contains(var),
                _ => term.reads_input("action") || term.reads_input("agent"),
            };
            match statement {
                Statement::Bind { var, term, .. } if is_of_the_action(term) => of_the_action.push(*var),
                Statement::Bind { .. } | Statement::Each { .. } => {}
                Statement::Test(term) | Statement::Not { term, .. } => {
                    if !term.arguments().iter().any(is_of_the_action) {
                        return true;
                    }
                }
            }
        }
        false
    }
}

impl Statement {
    pub(crate) fn term(&self) -> &Term {
        match self {
            Self::Bind { term, .. } | Self::Each { of: term, .. } | Self::Test(term) | Self::Not { term, .. } => term,
        }
    }

    /// Those that it gives a value.
    pub(crate) fn variables(&self) -> Vec<Var> {
        match self {
            Self::Bind { var, .. } => vec![*var],
            Self::Each { key, value, .. } => key.iter().chain([value]).copied().collect(),
            Self::Test(_) | Self::Not { .. } => Vec::new(),
        }
    }
}

impl Collection {
    /// An object takes keys and values in turn.
    pub fn of(self, items: Vec<Value>) -> Value {
        match self {
            Self::Array => items.into(),
            Self::Set => BTreeSet::from_iter(items).into(),
            Self::Object => {
                BTreeMap::from_iter(items.chunks_exact(2).map(|field| (field[0].clone(), field[1].clone()))).into()
            }
        }
    }
}

impl Term {
    pub fn constant(&self) -> Option<&Value> {
        if let Self::Const(value) = self { Some(value) } else { None }
    }

    pub(crate) fn op(&self) -> Option<&Op> {
        if let Self::Call(call, _) = self { Some(&call.op) } else { None }
    }

    pub(crate) fn arguments(&self) -> &[Term] {
        if let Self::Call(_, arguments) = self { arguments } else { &[] }
    }

    /// The built-in function that it calls.
    pub(crate) fn builtin_name(&self) -> Option<&'static str> {
        if let Self::Call(call, _) = self { call.builtin_name() } else { None }
    }

    /// The steps of a reference from this root.
    pub(crate) fn steps_from(&self, root: Root) -> Option<&[Term]> {
        matches!(self.op(), Some(Op::Read(read)) if read.root == root).then(|| self.arguments())
    }

    /// Whether it is a reference into this part of the input.
    pub(crate) fn reads_input(&self, part: &str) -> bool {
        let first = self.steps_from(Root::Input).and_then(|steps| steps.first()?.constant());
        first.and_then(crate::value::text) == Some(part)
    }

    /// Itself and all its arguments, however deep. It does not enter nested bodies.
    pub(crate) fn all(&self) -> Vec<&Term> {
        let mut all = vec![self];
        let mut next = 0;
        while let Some(term) = all.get(next) {
            all.extend(term.arguments());
            next += 1;
        }
        all
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = Var> {
        self.all().into_iter().filter_map(|term| if let Self::Var(var) = term { Some(*var) } else { None })
    }

    pub(crate) fn depth(&self) -> usize {
        1 + self.arguments().iter().map(Self::depth).max().unwrap_or(0)
    }
}
