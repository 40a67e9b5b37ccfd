//! Types an expression and lowers it, in one pass.

mod call;
mod constant;
mod names;
mod operator;

use belay_dsl::Span;
use belay_dsl::ast::{self, ExprKind};
use belay_ir::{Clause, Condition, Expr, Field, Name, Type, Value, text};
pub(crate) use names::{Binding, Names, names_in};

pub use self::call::FUNCTIONS;
use crate::diagnostic::Code;
use crate::relate;
use crate::report::At;

/// The evaluator's own bound is higher, so what compiles can be evaluated.
const MAX_DEPTH_WITH_LETS: usize = 300;

pub(crate) struct Typed {
    pub(crate) expr: Expr,
    pub(crate) ty: Type,
}

impl Typed {
    fn new(expr: Expr, ty: Type) -> Self {
        Self { expr, ty }
    }

    /// Stands in for an expression whose error is reported.
    fn unknown() -> Self {
        Self::new(Expr::Const(Value::Null), Type::Json)
    }
}

/// What an expression can see, beyond the agent's own names.
#[derive(Clone)]
pub(crate) struct Checker<'a> {
    pub(crate) at: At<'a>,
    pub(crate) names: &'a Names,
    pub(crate) args: Option<&'a [Field]>,
    /// The type of `result`, where the call has been made.
    pub(crate) result: Option<&'a Type>,
    pub(crate) in_trigger: bool,
    pub(crate) may_judge: bool,
    /// It says whether a call may be made, and so may read a ledger.
    admits: bool,
    /// It is an `always on`, and so may ask about the call's approvals and origins.
    watches_a_call: bool,
    pub(crate) locals: Vec<(Name, Type)>,
    depth: usize,
    /// The deepest that evaluation will go, through the `let` names that were used.
    pub(crate) deepest: usize,
}

impl<'a> Checker<'a> {
    pub(crate) fn new(at: At<'a>, names: &'a Names) -> Self {
        Self {
            at,
            names,
            args: None,
            result: None,
            in_trigger: false,
            may_judge: false,
            admits: false,
            watches_a_call: false,
            locals: Vec::new(),
            depth: 0,
            deepest: 0,
        }
    }

    pub(crate) fn with_args(&self, args: &'a [Field]) -> Self {
        Self { args: Some(args), ..self.clone() }
    }

    pub(crate) fn with_result(&self, result: &'a Type) -> Self {
        Self { result: Some(result), ..self.clone() }
    }

    pub(crate) fn admitting(&self) -> Self {
        Self { admits: true, ..self.clone() }
    }

    pub(crate) fn watching_a_call(&self) -> Self {
        Self { watches_a_call: true, ..self.clone() }
    }

    pub(crate) fn with_judge(&self) -> Self {
        Self { may_judge: true, ..self.clone() }
    }

    pub(crate) fn in_trigger(&self) -> Self {
        Self { in_trigger: true, ..self.clone() }
    }

    pub(crate) fn infer(&mut self, expr: &ast::Expr) -> Typed {
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        let typed = self.infer_kind(expr);
        self.at.typed(expr.span, &typed.ty);
        self.depth -= 1;
        typed
    }

    /// Lowers an expression whose value is stored as `wanted`.
    pub(crate) fn expect(&mut self, expr: &ast::Expr, wanted: &Type) -> Expr {
        match (&expr.kind, wanted.present()) {
            (ExprKind::Record(entries), Type::Record(fields)) => {
                Expr::Record(self.expect_fields(expr.span, entries, fields))
            }
            (ExprKind::List(items), Type::List(item)) => {
                Expr::List(items.iter().map(|each| self.expect(each, item)).collect())
            }
            (ExprKind::If(condition, then, otherwise), _) => Expr::If(
                self.boolean(condition).into(),
                self.expect(then, wanted).into(),
                self.expect(otherwise, wanted).into(),
            ),
            _ => {
                let typed = self.infer(expr);
                self.check_fit(expr.span, &typed, wanted);
                typed.expr
            }
        }
    }

    fn check_fit(&self, span: Span, typed: &Typed, wanted: &Type) {
        let problem = match &typed.expr {
            Expr::Const(value) if typed.ty != Type::Json => {
                wanted.conform(value).map(drop).map_err(|mismatch| mismatch.to_string())
            }
            _ => relate::assign(&typed.ty, wanted).map_err(|misfit| misfit.to_string()),
        };
        let Err(problem) = problem else { return };
        let help = match (&typed.expr, typed.ty.present(), wanted.present()) {
            (Expr::Const(Value::String(given)), _, Type::Enum(choices)) => {
                text::suggest(given, choices.iter().map(|c| &**c)).unwrap_or_default()
            }
            (_, Type::Number(_), Type::Int(_)) => "make it whole with `ceil`, `floor` or `round`".into(),
            (_, _, Type::Bool) => "compare it with something, or ask `known(…)`".into(),
            (_, Type::Int(_) | Type::Number(_), Type::String(_)) => "put it in a string: \"{…}\"".into(),
            _ => format!("give a value of type {wanted}, or change the declared type"),
        };
        self.at.mismatch(span, problem, help);
    }

    pub(crate) fn expect_fields(
        &mut self,
        span: Span,
        entries: &[(ast::Name, ast::Expr)],
        fields: &[Field],
    ) -> Vec<(Name, Expr)> {
        self.at.distinct("field", entries.iter().map(|(name, _)| name));
        let mut lowered = Vec::new();
        for (name, value) in entries {
            match fields.iter().find(|field| *field.name == name.text) {
                Some(field) => lowered.push((field.name.clone(), self.expect(value, &field.ty))),
                None => self.at.unknown("field", name, fields.iter().map(|field| &*field.name), ""),
            }
        }
        let missing: Vec<_> =
            fields.iter().filter(|f| !f.ty.is_optional() && !lowered.iter().any(|(name, _)| *name == f.name)).collect();
        // A misspelt name is one mistake, not also a missing field.
        if !missing.is_empty() && lowered.len() == entries.len() {
            let names = text::list(missing.iter().map(|field| format!("`{}`", field.name)), 8);
            self.at.mismatch(span, format!("this leaves out {names}"), format!("add `{}: …`", missing[0].name));
        }
        lowered
    }

    pub(crate) fn boolean(&mut self, expr: &ast::Expr) -> Expr {
        self.expect(expr, &Type::Bool)
    }

    pub(crate) fn condition(&mut self, name: &str, description: Option<&ast::Text>, expr: &ast::Expr) -> Condition {
        let description = description.map(|text| Self { may_judge: false, ..self.clone() }.text(text));
        Condition { name: name.into(), description, text: self.at.canonical(expr.span), expr: self.boolean(expr) }
    }

    pub(crate) fn criterion(&mut self, criterion: &ast::Criterion) -> Condition {
        self.condition(&criterion.name.text, criterion.description.as_ref(), &criterion.expr)
    }

    pub(crate) fn text(&mut self, text: &ast::Text) -> Expr {
        match text.parts.as_slice() {
            [ast::Part::Literal(literal)] => Expr::Const(literal.as_str().into()),
            _ => Expr::Text(self.parts(text)),
        }
    }

    /// Only the author's own text is a string constant here. Every hole is data.
    pub(crate) fn parts(&mut self, text: &ast::Text) -> Vec<Expr> {
        let part = |part: &ast::Part| match part {
            ast::Part::Literal(literal) => Expr::Const(literal.as_str().into()),
            ast::Part::Hole(hole) => match self.infer(hole).expr {
                constant @ Expr::Const(_) => Expr::Text(vec![constant]),
                computed => computed,
            },
        };
        text.parts.iter().map(part).collect()
    }

    /// Lowers `for` and `if` clauses, and runs `body` with their names in scope.
    pub(crate) fn within<T>(
        &mut self,
        clauses: &[ast::Iteration],
        body: impl FnOnce(&mut Self) -> T,
    ) -> (Vec<Clause>, T) {
        let outer = self.locals.len();
        let mut lower = |clause: &ast::Iteration| match clause {
            ast::Iteration::If(condition) => Clause::If(self.boolean(condition)),
            ast::Iteration::For(name, list) => {
                let (list, item) = self.list(list);
                self.locals.push((name.text.as_str().into(), item));
                Clause::For(name.text.as_str().into(), list)
            }
        };
        let clauses = clauses.iter().map(&mut lower).collect();
        let inside = body(self);
        self.locals.truncate(outer);
        (clauses, inside)
    }

    /// An expression that must be a list, with the type of its items.
    pub(crate) fn list(&mut self, expr: &ast::Expr) -> (Expr, Type) {
        let list = self.infer(expr);
        let item = relate::item_of(&list.ty).unwrap_or_else(|| {
            let help = if matches!(list.ty.present(), Type::Map(_)) {
                "use `keys(…)` or `values(…)`"
            } else {
                "put it in brackets, or read a field that is a list"
            };
            self.at.mismatch(expr.span, format!("expected a list, found {}", list.ty), help);
            Type::Json
        });
        (list.expr, item)
    }

    fn infer_kind(&mut self, expr: &ast::Expr) -> Typed {
        let constant =
            |value: Option<Value>, ty| value.map_or_else(Typed::unknown, |value| Typed::new(Expr::Const(value), ty));
        match &expr.kind {
            ExprKind::Null => constant(Some(Value::Null), Type::Json.optional()),
            ExprKind::Bool(flag) => constant(Some(Value::Bool(*flag)), Type::Bool),
            ExprKind::Number(number) => constant(
                self.at.number(number).map(Value::Number),
                if number.text.contains(['.', '%']) { Type::NUMBER } else { Type::INT },
            ),
            ExprKind::Duration(duration) => constant(self.at.duration(duration).map(Value::Duration), Type::DURATION),
            ExprKind::Text(text) => Typed::new(self.text(text), Type::STRING),
            ExprKind::Regex(regex) => {
                self.refuse(regex.span, "a pattern is not a value", "use it as `matches(text, /…/)`")
            }
            ExprKind::Name(name) => self.name(name),
            ExprKind::Field(whole, name) => self.field(whole, name),
            ExprKind::Index(whole, index) => self.index(whole, index),
            ExprKind::Negate(inner) => self.negate(inner),
            ExprKind::Not(inner) => Typed::new(Expr::Not(self.boolean(inner).into()), Type::Bool),
            ExprKind::Binary(op, left, right) => self.binary(op, left, right),
            ExprKind::If(condition, then, otherwise) => {
                let (condition, first, second) = (self.boolean(condition), self.infer(then), self.infer(otherwise));
                let ty = self.unify(otherwise.span, &first.ty, &second.ty);
                Typed::new(Expr::If(condition.into(), first.expr.into(), second.expr.into()), ty)
            }
            ExprKind::List(items) => self.list_literal(items),
            ExprKind::Record(entries) => self.record(entries),
            ExprKind::Comprehension(item, clauses) => {
                let (clauses, item) = self.within(clauses, |this| this.infer(item));
                Typed::new(Expr::Comprehension(item.expr.into(), clauses), Type::list(item.ty))
            }
            ExprKind::Call(function, args) => self.call(function, args, expr.span),
            ExprKind::Error => Typed::unknown(),
        }
    }

    fn list_literal(&mut self, items: &[ast::Expr]) -> Typed {
        let items: Vec<Typed> = items.iter().map(|item| self.infer(item)).collect();
        // Mixed items make a list of `json`, which only fits where `json` is declared or read.
        let item =
            items.iter().map(|item| item.ty.clone()).reduce(|all, ty| relate::unify(&all, &ty).unwrap_or(Type::Json));
        Typed::new(
            Expr::List(items.into_iter().map(|item| item.expr).collect()),
            Type::list(item.unwrap_or(Type::Json)),
        )
    }

    fn record(&mut self, entries: &[(ast::Name, ast::Expr)]) -> Typed {
        self.at.distinct("field", entries.iter().map(|(name, _)| name));
        let fields: Vec<(&str, Typed)> =
            entries.iter().map(|(name, value)| (name.text.as_str(), self.infer(value))).collect();
        let ty = Type::record(fields.iter().map(|(name, typed)| (*name, typed.ty.clone())));
        Typed::new(Expr::Record(fields.into_iter().map(|(name, typed)| (name.into(), typed.expr)).collect()), ty)
    }

    fn unify(&self, span: Span, first: &Type, second: &Type) -> Type {
        relate::unify(first, second).unwrap_or_else(|| {
            self.refuse(
                span,
                &format!("this is {second}, but the other side is {first}"),
                "give both sides the same type",
            )
            .ty
        })
    }

    fn refuse(&self, span: Span, message: &str, help: &str) -> Typed {
        self.at.mismatch(span, message, help);
        Typed::unknown()
    }

    /// Accounts for a `let` that is `depth` deep being evaluated from here.
    fn descend(&mut self, name: &ast::Name, depth: usize) {
        if self.depth + depth > MAX_DEPTH_WITH_LETS {
            let message =
                format!("with the `let` names that it uses, this nests deeper than the limit of {MAX_DEPTH_WITH_LETS}");
            return self.at.error(
                Code::LimitExceeded,
                name.span,
                message,
                "shorten the chain, or store a middle value as a fact",
            );
        }
        self.deepest = self.deepest.max(self.depth + depth);
    }
}
