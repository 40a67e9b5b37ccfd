//! A parsed module, and ways to read regorus's syntax tree.

use std::collections::BTreeMap;
use std::ops::Range;

use belay_ir::PolicyFile;
use regorus::unstable::{Expr, Ref, Rule, RuleHead};

use crate::PolicyError;
use crate::source::{self, Edits};

pub(crate) struct Module {
    pub(crate) path: String,
    /// As its author wrote it.
    pub(crate) text: String,
    pub(crate) edits: Edits,
    pub(crate) package: Vec<String>,
    pub(crate) package_at: Range<usize>,
    /// What each name that an import brings into scope stands for.
    pub(crate) imports: BTreeMap<String, Ref<Expr>>,
    pub(crate) rules: Vec<RuleInfo>,
}

pub(crate) struct RuleInfo {
    pub(crate) syntax: Ref<Rule>,
    /// The fixed names at the start of its head.
    pub(crate) head: Vec<String>,
    pub(crate) line: usize,
    pub(crate) is_function: bool,
}

impl Module {
    pub(crate) fn parse(file: &PolicyFile) -> Result<Self, PolicyError> {
        let (syntax, edits) = source::parse(file)?;
        let mut imports = BTreeMap::new();
        for import in &syntax.imports {
            let alias = import.r#as.as_ref().map(|name| name.text().to_owned());
            if let Some(alias) = alias.or_else(|| fixed_path(&import.refr).0.pop()) {
                imports.insert(alias, import.refr.clone());
            }
        }
        let mut rules = Vec::new();
        for rule in &syntax.policy {
            rules.push(RuleInfo {
                syntax: rule.clone(),
                head: fixed_path(head(rule)).0,
                line: rule.span().line as usize,
                is_function: matches!(&**rule, Rule::Spec { head: RuleHead::Func { .. }, .. }),
            });
        }
        Ok(Self {
            path: file.path.clone(),
            text: file.text.clone(),
            edits,
            package: fixed_path(&syntax.package.refr).0,
            package_at: syntax.package.span.start as usize..syntax.package.refr.span().end as usize,
            imports,
            rules,
        })
    }

    /// If this stands for a template string, the text around its expressions.
    pub(crate) fn template(&self, expr: &Expr) -> Option<&[String]> {
        let (Expr::Array { span, .. } | Expr::ArrayCompr { span, .. }) = expr else { return None };
        Some(self.edits.templates.get(&(span.start as usize))?)
    }

    pub(crate) fn written(&self, expr: &Expr) -> &str {
        self.text.get(extent(expr)).unwrap_or_default()
    }
}

pub(crate) fn head(rule: &Rule) -> &Expr {
    match rule {
        Rule::Default { refr, .. } => refr,
        Rule::Spec {
            head: RuleHead::Compr { refr, .. } | RuleHead::Set { refr, .. } | RuleHead::Func { refr, .. },
            ..
        } => refr,
    }
}

/// The expressions directly inside one, but for a call's function and for what a comprehension holds.
pub(crate) fn parts(expr: &Expr) -> Vec<&Expr> {
    match expr {
        Expr::Array { items, .. } | Expr::Set { items, .. } | Expr::Call { params: items, .. } => {
            items.iter().map(|item| &**item).collect()
        }
        Expr::Object { fields, .. } => fields.iter().flat_map(|(_, key, value)| [&**key, &**value]).collect(),
        Expr::UnaryExpr { expr: inner, .. } | Expr::RefDot { refr: inner, .. } => vec![inner],
        Expr::RefBrack { refr: lhs, index: rhs, .. }
        | Expr::BinExpr { lhs, rhs, .. }
        | Expr::BoolExpr { lhs, rhs, .. }
        | Expr::ArithExpr { lhs, rhs, .. }
        | Expr::AssignExpr { lhs, rhs, .. } => vec![lhs, rhs],
        Expr::Membership { key, value, collection, .. } => {
            key.iter().chain([value, collection]).map(|part| &**part).collect()
        }
        _ => Vec::new(),
    }
}

/// The whole text of an expression. regorus's own spans may start late, and leave out a string's quotes.
pub(crate) fn extent(expr: &Expr) -> Range<usize> {
    let (start, end) = (expr.span().start as usize, expr.span().end as usize);
    match expr {
        Expr::String { .. } | Expr::RawString { .. } => start.saturating_sub(1)..end + 1,
        Expr::RefDot { refr: first, .. } | Expr::RefBrack { refr: first, .. } | Expr::Call { fcn: first, .. } => {
            extent(first).start..end
        }
        Expr::BinExpr { lhs, rhs, .. }
        | Expr::BoolExpr { lhs, rhs, .. }
        | Expr::ArithExpr { lhs, rhs, .. }
        | Expr::AssignExpr { lhs, rhs, .. }
        | Expr::Membership { value: lhs, collection: rhs, .. } => extent(lhs).start..extent(rhs).end,
        _ => start..end,
    }
}

fn string(expr: &Expr) -> Option<String> {
    let (Expr::String { value, .. } | Expr::RawString { value, .. }) = expr else { return None };
    value.as_string().ok().map(|text| text.to_string())
}

/// The fixed names that a reference starts with, and whether they are all of it.
pub(crate) fn fixed_path(expr: &Expr) -> (Vec<String>, bool) {
    let (parent, step) = match expr {
        Expr::Var { span, .. } => return (vec![span.text().into()], true),
        Expr::RefDot { refr, field, .. } => (refr, Some(field.0.text().to_owned())),
        Expr::RefBrack { refr, index, .. } => (refr, string(index)),
        _ => return (Vec::new(), false),
    };
    match (fixed_path(parent), step) {
        ((mut path, true), Some(step)) => {
            path.push(step);
            (path, true)
        }
        ((path, _), _) => (path, false),
    }
}
