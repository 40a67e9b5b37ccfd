//! Resolves names, fields and indexes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use belay_dsl::ast::{self, ExprKind};
use belay_ir::{Expr, Name, Type, Value, Var};

use super::{Checker, Typed};
use crate::diagnostic::Code;
use crate::relate;

/// The names that an agent declares.
#[derive(Default)]
pub(crate) struct Names {
    pub(crate) values: BTreeMap<String, Binding>,
    pub(crate) actions: BTreeSet<String>,
    /// Some declarations are out of sight, so a name that is not here may still exist.
    pub(crate) partial: bool,
}

#[derive(Clone)]
pub(crate) enum Binding {
    Input(Type),
    Fact { ty: Type, key: Option<Type> },
    Let { ty: Type, depth: usize },
    Ledger { ty: Type, key: Expr },
}

impl Checker<'_> {
    pub(super) fn name(&mut self, name: &ast::Name) -> Typed {
        let text = name.text.as_str();
        if let Some(near) = self.nearby(text) {
            return near;
        }
        match self.names.values.get(text) {
            Some(Binding::Input(ty) | Binding::Fact { ty, key: None }) => {
                Typed::new(Expr::Fact(text.into()), ty.clone())
            }
            Some(Binding::Fact { ty, .. }) => Typed::new(Expr::Fact(text.into()), Type::Map(Arc::new(ty.clone()))),
            Some(Binding::Let { ty, depth }) => {
                self.descend(name, *depth);
                Typed::new(Expr::Let(text.into()), ty.clone())
            }
            Some(Binding::Ledger { ty, key }) => self.total(name, ty, key),
            None if text == "principal" => Typed::new(Expr::Var(Var::Principal), principal()),
            None => {
                self.unknown_value(name);
                Typed::unknown()
            }
        }
    }

    fn total(&self, name: &ast::Name, ty: &Type, key: &Expr) -> Typed {
        let params = self.args.unwrap_or_default();
        let is_lacking = |part: &Expr| matches!(part, Expr::Arg(arg) if params.iter().all(|param| param.name != *arg));
        if !self.admits {
            let message = format!("the ledger `{}` is read only when a call is admitted", name.text);
            self.at.mismatch(name.span, message, "use it in a `hard` constraint `on` an action, or in `requires`");
        } else if self.args.is_none() && key.contains(is_lacking) {
            let message = format!("the key of `{}` is made from an argument, and there is no call here", name.text);
            let total = &name.text;
            let help = format!(
                "write `always on ACTION: {total} + AMOUNT <= LIMIT`, since `{total}` leaves the call itself out"
            );
            self.at.mismatch(name.span, message, help);
        } else if key.contains(is_lacking) {
            let message = format!("this action lacks an argument that the key of `{}` is made from", name.text);
            self.at.mismatch(name.span, message, "give it that parameter, or put the rule `on` the ledger's actions");
        }
        Typed::new(Expr::Total(name.text.as_str().into(), key.clone().into()), ty.clone())
    }

    /// A name that `for`, the call or the trigger binds. These hide the agent's own.
    fn nearby(&self, name: &str) -> Option<Typed> {
        if let Some((local, ty)) = self.locals.iter().rev().find(|(local, _)| &**local == name) {
            return Some(Typed::new(Expr::Local(local.clone()), ty.clone()));
        }
        let (var, ty) = match (name, self.args, self.result) {
            ("args", Some(fields), _) => {
                let each = fields.iter().map(|field| (field.name.clone(), Expr::Arg(field.name.clone())));
                return Some(Typed::new(Expr::Record(each.collect()), Type::Record(fields.into())));
            }
            ("result", _, Some(result)) => (Var::Result, result.clone()),
            ("raw", _, Some(_)) => (Var::Raw, Type::STRING),
            ("stderr", _, Some(_)) => (Var::Stderr, Type::STRING),
            // A fact of this name keeps it.
            ("headers", _, Some(_)) if !self.names.values.contains_key(name) => {
                (Var::Headers, Type::Map(Type::STRING.into()))
            }
            ("status", _, Some(_)) => (Var::Status, Type::INT),
            ("error", ..) if self.in_trigger => (Var::Error, error()),
            _ => return None,
        };
        Some(Typed::new(Expr::Var(var), ty))
    }

    fn unknown_value(&self, name: &ast::Name) {
        let text = name.text.as_str();
        let help = match text {
            "args" => "`args` exists inside an action, and in a `hard` constraint `on` one".into(),
            "result" | "raw" | "status" | "stderr" | "headers" => {
                format!("`{text}` exists after the call: in `provides`, `fails when`, `invalidates` and `undo`")
            }
            "error" => "`error` exists in a trigger".into(),
            _ if self.args.is_some_and(|args| args.iter().any(|arg| &*arg.name == text)) => {
                format!("write `args.{text}`")
            }
            _ if self.names.partial => return,
            _ if self.names.actions.contains(text) => {
                format!("`{text}` is an action; read a fact that it provides, or count it with `called({text})`")
            }
            _ => {
                let known =
                    self.names.values.keys().map(String::as_str).chain(self.locals.iter().map(|(local, _)| &**local));
                let scoped = ["principal", "args", "result"]
                    .into_iter()
                    .filter(|name| *name == "principal" || self.nearby(name).is_some());
                return self.at.unknown(
                    "input, fact or `let`",
                    name,
                    known.chain(scoped),
                    &format!("declare it, as in `fact {text}: string`"),
                );
            }
        };
        self.at.error(Code::UnknownName, name.span, format!("`{text}` is not a value here"), help);
    }

    pub(super) fn field(&mut self, whole: &ast::Expr, name: &ast::Name) -> Typed {
        let whole = self.infer(whole);
        let key = Expr::Const(name.text.as_str().into());
        match whole.ty.present() {
            Type::Record(fields) => {
                let Some(field) = fields.iter().find(|field| *field.name == name.text) else {
                    self.at.unknown("field", name, fields.iter().map(|field| &*field.name), "");
                    return Typed::unknown();
                };
                // `args.x` must not wait for the other arguments.
                if let Expr::Record(entries) = &whole.expr
                    && entries.contains(&(field.name.clone(), Expr::Arg(field.name.clone())))
                {
                    return Typed::new(Expr::Arg(field.name.clone()), field.ty.clone());
                }
                let read = Expr::Index(whole.expr.into(), key.into());
                match field.ty.is_optional() || whole.ty.is_optional() {
                    true => Typed::new(
                        Expr::Coalesce(read.into(), Expr::Const(Value::Null).into()),
                        field.ty.clone().optional(),
                    ),
                    false => Typed::new(read, field.ty.clone()),
                }
            }
            Type::Map(item) => Typed::new(self.lookup(whole.expr, key), (**item).clone()),
            Type::Json => Typed::new(Expr::Index(whole.expr.into(), key.into()), Type::Json),
            Type::List(_) => self.refuse(
                name.span,
                &format!("a list has no field `{}`", name.text),
                "use `count(list)`, an index, or `[x.field for x in list]`",
            ),
            other => self.refuse(
                name.span,
                &format!("{other} has no field `{}`", name.text),
                "only records, maps and `json` have fields",
            ),
        }
    }

    pub(super) fn index(&mut self, whole: &ast::Expr, index: &ast::Expr) -> Typed {
        if let ExprKind::Text(text) = &index.kind
            && let [ast::Part::Literal(name)] = text.parts.as_slice()
        {
            return self.field(whole, &ast::Name { text: name.clone(), span: index.span });
        }
        let container = self.infer(whole);
        let (key, item) = match container.ty.present() {
            Type::List(item) => (self.expect(index, &Type::INT), (**item).clone()),
            Type::Map(item) => (self.key(index, self.key_type(&container.expr).as_ref()), (**item).clone()),
            Type::Json => (self.infer(index).expr, Type::Json),
            Type::Record(fields) => {
                let item = fields
                    .iter()
                    .map(|field| field.ty.clone())
                    .reduce(|all, ty| relate::unify(&all, &ty).unwrap_or(Type::Json));
                (self.key(index, None), item.unwrap_or(Type::Json))
            }
            other => {
                return self.refuse(
                    whole.span,
                    &format!("{other} cannot be indexed"),
                    "only lists, maps and keyed facts take `[…]`",
                );
            }
        };
        Typed::new(self.lookup(container.expr, key), item)
    }

    /// One key of a keyed fact has its own trust and evidence, so it is not a plain index.
    fn lookup(&self, container: Expr, key: Expr) -> Expr {
        match (self.key_type(&container), container) {
            (Some(_), Expr::Fact(name)) => Expr::Entry(name, key.into()),
            (_, container) => Expr::Index(container.into(), key.into()),
        }
    }

    fn key_type(&self, container: &Expr) -> Option<Type> {
        let Expr::Fact(name) = container else { return None };
        let Binding::Fact { key, .. } = self.names.values.get(&**name)? else { return None };
        key.clone()
    }

    pub(crate) fn key(&mut self, key: &ast::Expr, declared: Option<&Type>) -> Expr {
        if let Some(declared) = declared {
            return self.expect(key, declared);
        }
        let typed = self.infer(key);
        if !relate::is_text(&typed.ty) && !relate::is_numeric(&typed.ty) {
            self.at.mismatch(key.span, format!("{} cannot be a key", typed.ty), "use a string or an int");
        }
        typed.expr
    }

    pub(crate) fn action_name(&self, name: &ast::Name) -> Option<Name> {
        let known = self.names.actions.contains(&name.text);
        if !known && !self.names.partial {
            let help = format!("declare it in this agent, or take a shared one with `use {}`", name.text);
            self.at.unknown("action", name, self.names.actions.iter().map(String::as_str), &help);
        }
        known.then(|| name.text.as_str().into())
    }
}

fn principal() -> Type {
    Type::record([
        ("id", Type::STRING),
        ("roles", Type::list(Type::STRING)),
        ("attrs", Type::Json),
        ("grants", Type::Json),
    ])
}

fn error() -> Type {
    let kinds = ["timeout", "unavailable", "rate_limited", "invalid_args", "bad_result", "failed", "denied"];
    Type::record([
        ("kind", Type::Enum(kinds.into_iter().map(Name::from).collect())),
        ("message", Type::STRING),
        ("action", Type::STRING),
    ])
}

/// The names that an expression uses and does not itself bind.
pub(crate) fn names_in(expr: &ast::Expr) -> Vec<&str> {
    let inner: Vec<&ast::Expr> = match &expr.kind {
        ExprKind::Name(name) => return vec![&name.text],
        ExprKind::Comprehension(item, clauses) => {
            let mut names = names_in(item);
            for clause in clauses.iter().rev() {
                let (ast::Iteration::For(_, source) | ast::Iteration::If(source)) = clause;
                names.retain(|name| !matches!(clause, ast::Iteration::For(bound, _) if bound.text == *name));
                names.extend(names_in(source));
            }
            return names;
        }
        ExprKind::Call(function, _) if function.text == "called" => Vec::new(),
        ExprKind::Text(text) => text
            .parts
            .iter()
            .filter_map(|part| if let ast::Part::Hole(hole) = part { Some(hole) } else { None })
            .collect(),
        ExprKind::Field(a, _) | ExprKind::Negate(a) | ExprKind::Not(a) => vec![a],
        ExprKind::Index(a, b) | ExprKind::Binary(_, a, b) => vec![a, b],
        ExprKind::If(a, b, c) => vec![a, b, c],
        ExprKind::List(items) | ExprKind::Call(_, items) => items.iter().collect(),
        ExprKind::Record(entries) => entries.iter().map(|(_, value)| value).collect(),
        ExprKind::Null
        | ExprKind::Bool(_)
        | ExprKind::Number(_)
        | ExprKind::Duration(_)
        | ExprKind::Regex(_)
        | ExprKind::Error => Vec::new(),
    };
    inner.into_iter().flat_map(names_in).collect()
}
