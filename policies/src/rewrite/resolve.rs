//! Says what each name in a rule stands for: a variable, a document or a function.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use belay_ir::{Name, text};
use regorus::Value;
use regorus::unstable::{self as ast, ArithOp, AssignOp, BinOp, BoolOp, Literal, LiteralStmt, Span};

use super::Documents;
use super::form::{Callee, Collection, Root, Var};
use super::resolved::{Expr, Line, LineKind, Query, Variable};
use crate::tree::{Module, extent, fixed_path, parts};
use crate::value::json;
use crate::{Fault, PolicyError, builtins, source};

/// Resolves one body of one rule.
pub(super) struct Resolver<'a> {
    pub(super) module: &'a Module,
    pub(super) documents: &'a Documents,
    /// The names that the rules of the module's package start with.
    rules: &'a BTreeSet<String>,
    scopes: Vec<Scope>,
    pub(super) variables: Vec<Variable>,
    /// Each use of a variable so far.
    uses: Vec<Var>,
    pub(super) lines: usize,
    pub(super) errors: Vec<PolicyError>,
}

#[derive(Default)]
struct Scope {
    names: BTreeMap<String, Var>,
    declared: BTreeSet<String>,
}

/// What a body takes.
pub(super) enum Params<'a> {
    Patterns(&'a [ast::Ref<ast::Expr>]),
    KeyAndValue(Option<&'a Span>, &'a Span),
}

impl<'a> Resolver<'a> {
    pub(super) fn new(module: &'a Module, documents: &'a Documents, rules: &'a BTreeSet<String>) -> Self {
        let (scopes, variables, uses, errors) = Default::default();
        Self { module, documents, rules, scopes, variables, uses, lines: 0, errors }
    }

    /// From the author's text, since a keyword that is used as a name has been edited.
    fn name(&self, span: &Span) -> &'a str {
        self.module.text.get(range(span)).unwrap_or_default()
    }

    pub(super) fn refuse(&mut self, fault: Fault, at: Range<usize>, message: String, help: impl Into<String>) -> Expr {
        self.errors.push(PolicyError::new(fault, &self.module.path, at, message, help));
        Expr::Const(Value::Null)
    }

    pub(super) fn query(&mut self, params: Params, statements: &[LiteralStmt], results: &[&ast::Expr]) -> Query {
        let (outer_variables, earlier_uses) = (self.variables.len(), self.uses.len());
        self.scopes.push(Scope::default());
        let params = match params {
            Params::Patterns(patterns) => {
                for name in patterns.iter().flat_map(|pattern| pattern_names(pattern)) {
                    // `same(x, x)` asks for equal arguments.
                    if !self.is_declared_here(name) {
                        self.declare(name);
                    }
                }
                self.add_undeclared(statements, results);
                patterns.iter().map(|pattern| self.expr(pattern)).collect()
            }
            Params::KeyAndValue(key, value) => {
                let key = match key {
                    Some(key) => self.declare(key),
                    None => self.new_variable(value),
                };
                let value = self.declare(value);
                self.add_undeclared(statements, results);
                vec![Expr::Var(key), Expr::Var(value)]
            }
        };
        self.lines += statements.len();
        let lines = statements.iter().filter_map(|statement| self.line(statement)).collect();
        let results = results.iter().map(|result| self.expr(result)).collect();
        self.scopes.pop();
        let mut captured = self.used_since(earlier_uses);
        captured.retain(|var| *var < outer_variables);
        Query { params, lines, results, captured }
    }

    fn used_since(&self, earlier_uses: usize) -> Vec<Var> {
        BTreeSet::from_iter(self.uses[earlier_uses..].iter().copied()).into_iter().collect()
    }

    /// A variable that is not declared belongs to the outermost body that names it, even on a later line.
    fn add_undeclared(&mut self, statements: &[LiteralStmt], results: &[&ast::Expr]) {
        let mut declared = BTreeSet::new();
        let mut pending: Vec<&ast::Expr> = Vec::new();
        for statement in statements {
            declared.extend(declarations(&statement.literal).into_iter().map(|name| self.name(name)));
            match &statement.literal {
                Literal::SomeVars { .. } => {}
                Literal::SomeIn { collection: expr, .. }
                | Literal::Every { domain: expr, .. }
                | Literal::Expr { expr, .. }
                | Literal::NotExpr { expr, .. } => pending.push(expr),
            }
        }
        pending.extend(results);
        pending.reverse();
        while let Some(expr) = pending.pop() {
            pending.extend(parts(expr).into_iter().rev());
            if let ast::Expr::Var { span, .. } = expr
                && !declared.contains(self.name(span))
                && self.local(self.name(span)).is_none()
                && self.global(self.name(span)).is_none()
            {
                self.add(span);
            }
        }
    }

    fn new_variable(&mut self, span: &Span) -> Var {
        self.variables.push(Variable { name: self.name(span).into(), at: range(span) });
        self.variables.len() - 1
    }

    /// Each `_` is a variable of its own.
    fn add(&mut self, span: &Span) -> Var {
        let (name, var) = (self.name(span), self.new_variable(span));
        if let Some(scope) = self.scopes.last_mut().filter(|_| name != "_") {
            scope.names.insert(name.into(), var);
        }
        var
    }

    fn is_declared_here(&self, span: &Span) -> bool {
        self.scopes.last().is_some_and(|scope| scope.declared.contains(self.name(span)))
    }

    fn declare(&mut self, span: &Span) -> Var {
        let name = self.name(span);
        if name != "_" && self.is_declared_here(span) {
            let help = "a variable has one value; use another name, or compare with `==`";
            self.refuse(Fault::Syntax, range(span), format!("`{name}` is already declared in this body"), help);
        }
        if let Some(scope) = self.scopes.last_mut() {
            scope.declared.insert(name.into());
        }
        self.add(span)
    }

    pub(super) fn local(&self, name: &str) -> Option<Var> {
        self.scopes.iter().rev().find_map(|scope| scope.names.get(name).copied())
    }

    /// The document that a name stands for, if it is no variable.
    pub(super) fn global(&self, name: &str) -> Option<(Root, Vec<String>)> {
        let mut path = match self.module.imports.get(name) {
            Some(import) => fixed_path(import).0,
            None if matches!(name, "input" | "data") => vec![name.into()],
            None if self.rules.contains(name) => [&["data".into()], &self.module.package[..], &[name.into()]].concat(),
            None => return None,
        };
        let root = if path.remove(0) == "input" { Root::Input } else { Root::Data };
        Some((root, path))
    }

    fn line(&mut self, statement: &LiteralStmt) -> Option<Line> {
        let mut replacements = Vec::new();
        for with in &statement.with_mods {
            replacements.extend(self.replacement(with));
        }
        let earlier_uses = self.uses.len();
        let mut kind = self.literal(&statement.literal)?;
        if !replacements.is_empty() {
            kind = LineKind::With { replacements, line: kind.into(), variables: self.used_since(earlier_uses) };
        }
        Some(Line { kind, at: format!("{}:{}", self.module.path, statement.span.line).into() })
    }

    fn literal(&mut self, literal: &Literal) -> Option<LineKind> {
        let declare_all = |resolver: &mut Self| {
            let mut seen = BTreeSet::new();
            for name in declarations(literal) {
                // `[x, x] := pair` declares `x` once.
                if seen.insert(name.text()) {
                    resolver.declare(name);
                }
            }
        };
        match literal {
            Literal::SomeVars { .. } => {
                declare_all(self);
                None
            }
            Literal::SomeIn { key, value, collection, .. } => {
                let of = self.expr(collection);
                declare_all(self);
                Some(LineKind::Each { key: key.as_ref().map(|key| self.expr(key)), value: self.expr(value), of })
            }
            Literal::Expr { expr, .. } => match &**expr {
                ast::Expr::AssignExpr { op: AssignOp::ColEq, lhs, rhs, .. } => {
                    let value = self.expr(rhs);
                    declare_all(self);
                    Some(LineKind::Unify(self.expr(lhs), value))
                }
                _ => Some(self.condition(expr)),
            },
            Literal::NotExpr { expr, .. } => Some(LineKind::Not(self.condition(expr).into())),
            Literal::Every { key, value, domain, query, .. } => {
                let of = self.expr(domain);
                Some(LineKind::Every {
                    of,
                    query: self.query(Params::KeyAndValue(key.as_ref(), value), &query.stmts, &[]),
                })
            }
        }
    }

    fn condition(&mut self, expr: &ast::Expr) -> LineKind {
        match expr {
            ast::Expr::AssignExpr { lhs, rhs, .. } => LineKind::Unify(self.expr(lhs), self.expr(rhs)),
            ast::Expr::Call { fcn, params, .. } => match (self.callee(fcn), params.split_last()) {
                // One argument more is the old way to name the result.
                (Some(callee), Some((result, arguments))) if self.arity(callee) == arguments.len() => {
                    LineKind::Gives { call: self.call(fcn, arguments), result: self.expr(result) }
                }
                _ => LineKind::Test(self.expr(expr)),
            },
            _ => LineKind::Test(self.expr(expr)),
        }
    }

    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Expr {
        use ast::Expr::{Call, Number, RefBrack, RefDot, Var};
        let resolved = self.unsigned(expr);
        let is_term = matches!(expr, Var { .. } | RefDot { .. } | RefBrack { .. } | Call { .. } | Number { .. });
        if is_term && self.module.edits.negated.contains(&extent(expr).start) {
            return operator("minus", vec![Expr::Const(0.into()), resolved]);
        }
        resolved
    }

    pub(super) fn all(&mut self, exprs: Vec<&ast::Expr>) -> Vec<Expr> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn unsigned(&mut self, expr: &ast::Expr) -> Expr {
        if let Some(texts) = self.module.template(expr) {
            return self.template(expr, texts);
        }
        let name = match expr {
            ast::Expr::String { value, .. }
            | ast::Expr::RawString { value, .. }
            | ast::Expr::Bool { value, .. }
            | ast::Expr::Null { value, .. } => return Expr::Const(value.clone()),
            ast::Expr::Number { span, .. } => return self.number(span),
            ast::Expr::Var { .. } | ast::Expr::RefDot { .. } | ast::Expr::RefBrack { .. } => {
                return self.reference(expr);
            }
            ast::Expr::Array { .. } => return Expr::Literal(Collection::Array, self.all(parts(expr))),
            ast::Expr::Set { .. } => return Expr::Literal(Collection::Set, self.all(parts(expr))),
            ast::Expr::Object { .. } => return Expr::Literal(Collection::Object, self.all(parts(expr))),
            ast::Expr::ArrayCompr { term, query, .. } => return self.comprehension(Collection::Array, query, &[term]),
            ast::Expr::SetCompr { term, query, .. } => return self.comprehension(Collection::Set, query, &[term]),
            ast::Expr::ObjectCompr { key, value, query, .. } => {
                return self.comprehension(Collection::Object, query, &[key, value]);
            }
            ast::Expr::Call { fcn, params, .. } => return self.call(fcn, params),
            ast::Expr::UnaryExpr { .. } | ast::Expr::AssignExpr { .. } => {
                let message = "a minus sign goes only before a number, a variable or a call".into();
                return self.refuse(Fault::Syntax, extent(expr), message, "write `0 - (…)`");
            }
            ast::Expr::Membership { key: None, .. } => "internal.member_2",
            ast::Expr::Membership { .. } => "internal.member_3",
            ast::Expr::BinExpr { op: BinOp::Union, .. } => "or",
            ast::Expr::BinExpr { op: BinOp::Intersection, .. } => "and",
            ast::Expr::BoolExpr { op, .. } => match op {
                BoolOp::Eq => "equal",
                BoolOp::Ne => "neq",
                BoolOp::Lt => "lt",
                BoolOp::Le => "lte",
                BoolOp::Gt => "gt",
                BoolOp::Ge => "gte",
            },
            ast::Expr::ArithExpr { op, .. } => match op {
                ArithOp::Add => "plus",
                ArithOp::Sub => "minus",
                ArithOp::Mul => "mul",
                ArithOp::Div => "div",
                ArithOp::Mod => "rem",
            },
        };
        operator(name, self.all(parts(expr)))
    }

    /// From its text, since regorus has rounded it.
    fn number(&mut self, span: &Span) -> Expr {
        match json::number(span.text()) {
            Ok(number) => Expr::Const(number),
            Err(error) => self.refuse(Fault::TooLarge, range(span), error.to_string(), "use fewer digits"),
        }
    }

    fn comprehension(&mut self, collection: Collection, query: &ast::Query, results: &[&ast::Expr]) -> Expr {
        Expr::Comprehension(collection, self.query(Params::Patterns(&[]), &query.stmts, results).into())
    }

    pub(super) fn reference(&mut self, expr: &ast::Expr) -> Expr {
        let mut written_steps = Vec::new();
        let mut start = expr;
        while let ast::Expr::RefDot { refr, .. } | ast::Expr::RefBrack { refr, .. } = start {
            written_steps.push(start);
            start = refr;
        }
        let (root, mut steps) = match start {
            ast::Expr::Var { span, .. } => match (self.local(self.name(span)), self.global(self.name(span))) {
                (None, Some((root, path))) => (root, path.into_iter().map(|name| Expr::Const(name.into())).collect()),
                (var, _) => {
                    let var = var.unwrap_or_else(|| self.add(span));
                    self.uses.push(var);
                    (Root::Value, vec![Expr::Var(var)])
                }
            },
            _ => (Root::Value, vec![self.unsigned(start)]),
        };
        if root == Root::Value && written_steps.is_empty() {
            return steps.remove(0);
        }
        for step in written_steps.into_iter().rev() {
            match step {
                ast::Expr::RefDot { field, .. } => steps.push(Expr::Const(field.1.clone())),
                ast::Expr::RefBrack { index, .. } => steps.push(self.expr(index)),
                _ => {}
            }
        }
        Expr::Ref { root, steps, written: Name::from(text::clip(self.module.written(expr), 100)) }
    }

    /// `texts` are what lies around the expressions of the template string.
    fn template(&mut self, template: &ast::Expr, texts: &[String]) -> Expr {
        let mut parts = Vec::new();
        let holes = source::holes(template);
        for (position, text) in texts.iter().enumerate() {
            parts.push(Expr::Const(text.as_str().into()));
            parts.extend(holes.get(position).and_then(|hole| self.hole(hole)));
        }
        if parts.len() + 1 != 2 * texts.len() {
            let message = "each pair of braces in a template string holds one simple expression".into();
            return self.refuse(
                Fault::Syntax,
                extent(template),
                message,
                "name it with `:=`, or write `\\{` for a brace",
            );
        }
        operator("internal.template_string", vec![Expr::Literal(Collection::Array, parts)])
    }

    /// The set of the values of an expression in a template string.
    fn hole(&mut self, hole: &LiteralStmt) -> Option<Expr> {
        let mut query = self.query(Params::Patterns(&[]), std::slice::from_ref(hole), &[]);
        let value = self.new_variable(&hole.span);
        let mut line = &mut query.lines.first_mut()?.kind;
        if let LineKind::With { line: inner, variables, .. } = line {
            variables.push(value);
            line = inner;
        }
        let LineKind::Test(expr) = line else { return None };
        *line = LineKind::Unify(Expr::Var(value), std::mem::replace(expr, Expr::Var(value)));
        query.results.push(Expr::Var(value));
        Some(Expr::Comprehension(Collection::Set, query.into()))
    }
}

fn operator(name: &str, operands: Vec<Expr>) -> Expr {
    builtins::find(name).map_or(Expr::Const(Value::Null), |builtin| Expr::Call(Callee::Builtin(builtin), operands))
}

fn range(span: &Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

/// The variables that a line declares, by `some` or by `:=`.
fn declarations(literal: &Literal) -> Vec<&Span> {
    match literal {
        Literal::SomeVars { vars, .. } => vars.iter().collect(),
        Literal::SomeIn { key, value, .. } => key.iter().chain([value]).flat_map(|part| pattern_names(part)).collect(),
        Literal::Expr { expr, .. } => match &**expr {
            ast::Expr::AssignExpr { op: AssignOp::ColEq, lhs, .. } => pattern_names(lhs),
            _ => Vec::new(),
        },
        Literal::NotExpr { .. } | Literal::Every { .. } => Vec::new(),
    }
}

fn pattern_names(pattern: &ast::Expr) -> Vec<&Span> {
    match pattern {
        ast::Expr::Var { span, .. } => vec![span],
        ast::Expr::Array { items, .. } => items.iter().flat_map(|item| pattern_names(item)).collect(),
        ast::Expr::Object { fields, .. } => fields.iter().flat_map(|(_, _, value)| pattern_names(value)).collect(),
        _ => Vec::new(),
    }
}
