//! Resolves written types, expanding named ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use belay_dsl::Span;
use belay_dsl::ast::{self, ExprKind, TypeKind};
use belay_ir::{Field, Range, Type, Value};

use crate::diagnostic::Code;
use crate::files::Files;
use crate::order::{self, Group};
use crate::report::{At, Report};

/// A few short declarations can expand to billions of fields, so the expansion is bounded.
const MAX_TYPE_SIZE: usize = 20_000;
const MAX_TYPE_DEPTH: usize = 64;

const BUILT_IN: [(&str, Type); 7] = [
    ("string", Type::STRING),
    ("bool", Type::Bool),
    ("int", Type::INT),
    ("number", Type::NUMBER),
    ("duration", Type::DURATION),
    ("time", Type::Time),
    ("json", Type::Json),
];

/// The named types. After an error a type is `json`, which fits everywhere and so stays quiet.
pub(crate) struct Types {
    named: BTreeMap<String, Type>,
    complete: bool,
}

impl Types {
    pub(crate) fn resolve(files: &Files, report: &Report) -> Self {
        let mut types =
            Self { named: BUILT_IN.map(|(name, ty)| (name.to_owned(), ty)).into(), complete: files.complete };
        let mut definitions = Vec::new();
        for file in &files.all {
            for definition in file.syntax.types.iter().chain(file.syntax.agents.iter().flat_map(|agent| &agent.types)) {
                if types.named.contains_key(&definition.name.text) {
                    report.at(&file.source).duplicate("type", &definition.name);
                } else {
                    types.named.insert(definition.name.text.clone(), Type::Json);
                    definitions.push((report.at(&file.source), definition));
                }
            }
        }
        let position: BTreeMap<&str, usize> =
            definitions.iter().enumerate().map(|(index, (_, d))| (&*d.name.text, index)).collect();
        let needs = |index: usize| {
            names_in(&definitions[index].1.ty).into_iter().filter_map(|name| position.get(name).copied()).collect()
        };
        for group in order::dependencies_first(definitions.len(), needs) {
            match group {
                Group::One(index) => {
                    let (at, definition) = definitions[index];
                    types.named.insert(definition.name.text.clone(), types.lower(at, &definition.ty));
                }
                Group::Cycle(members) => {
                    let (at, first) = definitions[members[0]];
                    let message =
                        order::describe("type", members.iter().map(|&member| &*definitions[member].1.name.text));
                    at.error(
                        Code::Cycle,
                        first.name.span,
                        message,
                        "a type cannot hold itself; use `json` for the inner part",
                    );
                }
            }
        }
        types
    }

    pub(crate) fn lower(&self, at: At, ty: &ast::Type) -> Type {
        bounded(at, ty.span, self.expand(at, ty))
    }

    pub(crate) fn field(&self, at: At, field: &ast::Field) -> Field {
        let description = field.description.as_ref().map(|text| at.plain(text));
        Field { name: field.name.text.as_str().into(), ty: self.lower(at, &field.ty), description }
    }

    fn expand(&self, at: At, ty: &ast::Type) -> Type {
        match &ty.kind {
            TypeKind::Named(name) => self.named(at, name),
            TypeKind::Ranged(name, range) => {
                match (name.text.as_str(), self::range(at, range, name.text == "duration")) {
                    ("int", range) => Type::Int(range),
                    ("number", range) => Type::Number(range),
                    ("duration", range) => Type::Duration(range),
                    _ => refuse(
                        at,
                        ty.span,
                        &format!("`{}` takes no range", name.text),
                        "only `int`, `number` and `duration` do",
                    ),
                }
            }
            TypeKind::Matching(name, regex) if name.text == "string" => Type::String(at.pattern(regex)),
            TypeKind::Matching(name, _) => {
                refuse(at, ty.span, &format!("`{}` takes no pattern", name.text), "write `string(/…/)`")
            }
            TypeKind::Choices(choices) => {
                let names: Vec<_> =
                    choices.iter().map(|choice| ast::Name { text: at.plain(choice), span: choice.span }).collect();
                at.distinct("choice", &names);
                Type::Enum(names.iter().map(|name| name.text.as_str().into()).collect())
            }
            TypeKind::List(item) => Type::list(self.expand(at, item)),
            TypeKind::Map(item) => Type::Map(Arc::new(self.expand(at, item))),
            TypeKind::Optional(inner) => self.expand(at, inner).optional(),
            TypeKind::Record(fields) => {
                at.distinct("field", fields.iter().map(|field| &field.name));
                Type::Record(fields.iter().map(|field| self.field(at, field)).collect())
            }
        }
    }

    fn named(&self, at: At, name: &ast::Name) -> Type {
        let found = self.named.get(&name.text).cloned();
        if found.is_none() && self.complete {
            let help = match name.text.as_str() {
                "str" | "text" => "write `string`".into(),
                "integer" | "i32" | "i64" => "write `int`".into(),
                "float" | "double" | "decimal" | "f64" => "write `number`".into(),
                "boolean" => "write `bool`".into(),
                "any" | "object" | "dict" => "write `json`, or a record like `{ id: string }`".into(),
                other => format!("declare it with `type {other} = …`"),
            };
            at.unknown("type", name, self.named.keys().map(String::as_str), &help);
        }
        found.unwrap_or(Type::Json)
    }
}

fn refuse(at: At, span: Span, message: &str, help: &str) -> Type {
    at.mismatch(span, message, help);
    Type::Json
}

/// The type, unless it is too large to work with.
pub(crate) fn bounded(at: At, span: Span, ty: Type) -> Type {
    fn fits(ty: &Type, depth: usize, room: &mut usize) -> bool {
        *room = room.saturating_sub(1);
        let inner_fits = |room: &mut usize| match ty {
            Type::List(inner) | Type::Map(inner) => fits(inner, depth + 1, room),
            Type::Optional(inner) => fits(inner, depth, room),
            Type::Record(fields) => fields.iter().all(|field| fits(&field.ty, depth + 1, room)),
            _ => true,
        };
        *room > 0 && depth <= MAX_TYPE_DEPTH && inner_fits(room)
    }
    if fits(&ty, 0, &mut { MAX_TYPE_SIZE }) {
        return ty;
    }
    let message = format!("this type expands beyond the limit of {MAX_TYPE_SIZE} parts or {MAX_TYPE_DEPTH} levels");
    at.error(
        Code::LimitExceeded,
        span,
        message,
        "declare only the fields that the agent reads, or use `json` for inner parts",
    );
    Type::Json
}

fn names_in(ty: &ast::Type) -> Vec<&str> {
    match &ty.kind {
        TypeKind::Named(name) => vec![&name.text],
        TypeKind::List(inner) | TypeKind::Map(inner) | TypeKind::Optional(inner) => names_in(inner),
        TypeKind::Record(fields) => fields.iter().flat_map(|field| names_in(&field.ty)).collect(),
        TypeKind::Ranged(..) | TypeKind::Matching(..) | TypeKind::Choices(_) => Vec::new(),
    }
}

fn range(at: At, written: &ast::Range, of_durations: bool) -> Range {
    let bound =
        |expr: &Option<Box<ast::Expr>>| expr.as_deref().and_then(|expr| bound(at, expr, of_durations)).map(Arc::new);
    let (min, max) = (bound(&written.low), bound(&written.high));
    let range = Range { exclusive: max.is_some() && !written.inclusive, min, max };
    if range.min.as_ref().is_some_and(|min| !range.contains(min)) {
        at.mismatch(
            written.span,
            "no value lies in this range",
            "put the lower end first; `a..=b` includes b, and `a..b` does not",
        );
    }
    range
}

fn bound(at: At, expr: &ast::Expr, of_durations: bool) -> Option<Value> {
    match (&expr.kind, of_durations) {
        (ExprKind::Number(number), false) => at.number(number).map(Value::Number),
        (ExprKind::Duration(duration), true) => at.duration(duration).map(Value::Duration),
        (ExprKind::Negate(inner), _) => match bound(at, inner, of_durations)? {
            Value::Number(number) => Some(Value::Number(-number)),
            Value::Duration(duration) => Some(Value::Duration(belay_ir::time::Duration(-duration.0))),
            _ => None,
        },
        _ => {
            at.mismatch(
                expr.span,
                "this end of the range is of the wrong kind",
                "use numbers for `int` and `number`, and `30s` for `duration`",
            );
            None
        }
    }
}
