//! What loading and splitting read from the regorus syntax tree.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use regorus::unstable::{self as ast, Expr, Literal, Query, Rule, RuleHead};

use crate::aliases::Names;

pub(crate) struct Module {
    pub(crate) path: String,
    pub(crate) text: String,
    pub(crate) package: Vec<String>,
    pub(crate) package_at: Range<usize>,
    /// What each name that an import brings into scope stands for.
    pub(crate) imports: BTreeMap<String, ast::Ref<Expr>>,
    pub(crate) rules: Vec<RuleInfo>,
    /// What its imports read.
    pub(crate) reads: Reads,
    /// A rule that decisions can reach replaces something with `with`.
    pub(crate) uses_with: bool,
    pub(crate) calls: Vec<(Vec<String>, Range<usize>)>,
    /// Of the rule that is being read.
    statements: usize,
    /// Those of the rule that is being read.
    names: Names,
}

pub(crate) struct RuleInfo {
    pub(crate) syntax: ast::Ref<Rule>,
    /// The fixed names at the start of its head.
    pub(crate) head: Vec<String>,
    /// From its start to the next rule's. Spans that end in a string stop short, so starts are used.
    pub(crate) text: Range<usize>,
    pub(crate) line: usize,
    /// What is evaluated in place of that text, if regorus would get it wrong or be slow at it.
    pub(crate) mended: Option<String>,
    pub(crate) is_function: bool,
    pub(crate) statements: usize,
    /// The only actions for which its body can hold.
    pub(crate) guard: Option<BTreeSet<String>>,
    /// Nothing for a test, which no decision evaluates.
    pub(crate) reads: Reads,
}

#[derive(Default)]
pub(crate) struct Reads {
    /// Paths into `input`, as far as each is fixed. An empty one is all of it.
    pub(crate) input: BTreeSet<Vec<String>>,
    /// It may refer to the rules of some stage.
    pub(crate) stages: bool,
}

impl Module {
    pub(crate) fn read(path: &str, text: &str, module: &ast::Module) -> Self {
        let starts = module.policy.iter().map(|rule| rule.span().start as usize);
        let ends = starts.clone().skip(1).chain([text.len()]);
        let rules = module.policy.iter().zip(starts.zip(ends)).map(|(rule, (start, end))| RuleInfo {
            syntax: rule.clone(),
            head: fixed_path(head(rule)).0,
            text: start..end,
            line: rule.span().line as usize,
            mended: None,
            statements: 0,
            is_function: matches!(&**rule, Rule::Spec { head: RuleHead::Func { .. }, .. }),
            guard: crate::guards::names(rule),
            reads: Reads::default(),
        });
        let alias = |import: &ast::Import| {
            import.r#as.as_ref().map(|name| name.text().into()).or_else(|| fixed_path(&import.refr).0.pop())
        };
        let mut read = Self {
            path: path.into(),
            text: text.into(),
            package: fixed_path(&module.package.refr).0,
            package_at: module.package.span.start as usize..module.package.refr.span().end as usize,
            imports: module.imports.iter().filter_map(|import| Some((alias(import)?, import.refr.clone()))).collect(),
            rules: rules.collect(),
            reads: Reads::default(),
            uses_with: false,
            calls: Vec::new(),
            statements: 0,
            names: Names::default(),
        };
        module.imports.iter().for_each(|import| read.expr(&import.refr));
        let imported = std::mem::take(&mut read.reads);
        for (position, rule) in module.policy.iter().enumerate() {
            let uses_with = read.uses_with;
            read.names = Names::default();
            read.rule(rule);
            read.rules[position].statements = std::mem::take(&mut read.statements);
            let place = read.rules[position].text.clone();
            let direct = read.names.without_aliases(text, place.clone(), &read.imports);
            read.rules[position].mended = crate::heads::mended(direct.as_deref().unwrap_or(&text[place])).or(direct);
            let reads = std::mem::take(&mut read.reads);
            match read.rules[position].head.first().is_some_and(|name| name.starts_with("test_")) {
                true => read.uses_with = uses_with,
                false => read.rules[position].reads = reads,
            }
        }
        Self { reads: imported, ..read }
    }

    /// Of its imports, and of the rules that are wanted.
    pub(crate) fn reads_of(&self, is_wanted: impl Fn(&RuleInfo) -> bool) -> impl Iterator<Item = &Reads> {
        self.rules.iter().filter(move |rule| is_wanted(rule)).map(|rule| &rule.reads).chain([&self.reads])
    }

    pub(crate) fn evaluated<'a>(&'a self, rule: &'a RuleInfo) -> &'a str {
        rule.mended.as_deref().unwrap_or(&self.text[rule.text.clone()])
    }

    /// Its text with each rule rewritten or, given `None`, left out. Line numbers stay.
    pub(crate) fn text_with<'a>(&'a self, mut write: impl FnMut(&'a RuleInfo) -> Option<Cow<'a, str>>) -> String {
        let mut text = self.text[..self.rules.first().map_or(self.text.len(), |rule| rule.text.start)].to_owned();
        for rule in &self.rules {
            match write(rule) {
                Some(written) => text.push_str(&written),
                None => text.extend(self.evaluated(rule).matches('\n')),
            }
        }
        text
    }

    fn rule(&mut self, rule: &Rule) {
        self.expr(head(rule));
        match rule {
            Rule::Default { value, .. } => self.expr(value),
            Rule::Spec { head, bodies, .. } => {
                match head {
                    RuleHead::Compr { assign, .. } | RuleHead::Func { assign, .. } => {
                        assign.iter().for_each(|a| self.expr(&a.value))
                    }
                    RuleHead::Set { key, .. } => key.iter().for_each(|key| self.expr(key)),
                }
                if let RuleHead::Func { args, .. } = head {
                    args.iter().for_each(|arg| self.expr(arg));
                }
                for body in bodies {
                    body.assign.iter().for_each(|assign| self.expr(&assign.value));
                    self.query(&body.query);
                }
            }
        }
    }

    fn query(&mut self, query: &Query) {
        self.statements += query.stmts.len();
        for statement in &query.stmts {
            self.uses_with |= !statement.with_mods.is_empty();
            self.names.has_with |= !statement.with_mods.is_empty();
            statement.with_mods.iter().flat_map(|with| [&with.refr, &with.r#as]).for_each(|expr| self.expr(expr));
            match &statement.literal {
                Literal::SomeVars { vars, .. } => self.names.bare.extend(vars.iter().map(|name| name.text().into())),
                Literal::SomeIn { key, value, collection, .. } => {
                    key.iter().chain([value, collection]).for_each(|expr| self.expr(expr))
                }
                Literal::Expr { expr, .. } | Literal::NotExpr { expr, .. } => self.expr(expr),
                Literal::Every { key, value, domain, query, .. } => {
                    self.names.bare.extend(key.iter().chain([value]).map(|name| name.text().into()));
                    self.expr(domain);
                    self.query(query);
                }
            }
        }
    }

    fn expr(&mut self, expr: &Expr) {
        if let (path, true) = fixed_path(expr) {
            self.names.note(&path, extent(expr).start);
            match path.as_slice() {
                [root, rest @ ..] if root == "input" => drop(self.reads.input.insert(rest.into())),
                [root, rest @ ..] if root == "data" => {
                    self.reads.stages |= rest.first().is_none_or(|name| name == "belay")
                }
                _ => {}
            }
            return;
        }
        match expr {
            Expr::Array { items, .. } | Expr::Set { items, .. } => items.iter().for_each(|item| self.expr(item)),
            Expr::Object { fields, .. } => {
                fields.iter().flat_map(|(_, key, value)| [key, value]).for_each(|part| self.expr(part))
            }
            Expr::ArrayCompr { term, query, .. } | Expr::SetCompr { term, query, .. } => {
                self.expr(term);
                self.query(query);
            }
            Expr::ObjectCompr { key, value, query, .. } => {
                [key, value].iter().for_each(|part| self.expr(part));
                self.query(query);
            }
            Expr::Call { fcn, params, .. } => {
                let path = fixed_path(fcn).0;
                self.reads.stages |= path.starts_with(&["data".into(), "belay".into()]);
                self.reads.input.extend((path == ["time", "now_ns"]).then(|| vec!["now_ns".into()]));
                // A dotted name's span starts at its last dot.
                let end = fcn.span().end as usize;
                self.calls.push((path.clone(), end.saturating_sub(path.join(".").len())..end));
                params.iter().for_each(|param| self.expr(param));
            }
            Expr::UnaryExpr { expr: inner, .. } | Expr::RefDot { refr: inner, .. } => self.expr(inner),
            Expr::RefBrack { refr: lhs, index: rhs, .. }
            | Expr::BinExpr { lhs, rhs, .. }
            | Expr::BoolExpr { lhs, rhs, .. }
            | Expr::ArithExpr { lhs, rhs, .. }
            | Expr::AssignExpr { lhs, rhs, .. } => [lhs, rhs].iter().for_each(|side| self.expr(side)),
            Expr::Membership { key, value, collection, .. } => {
                key.iter().chain([value, collection]).for_each(|part| self.expr(part))
            }
            Expr::String { .. }
            | Expr::RawString { .. }
            | Expr::Number { .. }
            | Expr::Bool { .. }
            | Expr::Null { .. }
            | Expr::Var { .. } => {}
        }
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

pub(crate) fn string(expr: &Expr) -> Option<String> {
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
