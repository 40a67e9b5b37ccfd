//! Rewrites parsed modules, once, into a form that regorus evaluates as OPA would.
//!
//! [`resolve`] says what each name stands for, and [`lower`] orders each body and writes out its loops and patterns,
//! which gives the [`form`] that is evaluated. This module files the rules in one tree of documents.

mod calls;
pub(crate) mod form;
mod guards;
mod lower;
mod resolve;
mod resolved;

use std::collections::{BTreeMap, BTreeSet};

use belay_ir::{Name, text};
use form::Body;
pub(crate) use guards::Action;
use guards::Guard;
use lower::Lowering;
use regorus::Value;
use regorus::unstable::{Expr, LiteralStmt, Ref, Rule, RuleHead};
use resolve::{Params, Resolver};

use crate::entry::Entry;
use crate::tree::{self, Module};
use crate::value::{json, path_text};
use crate::{Fault, PolicyError};

/// The time that regorus takes to order a body's statements grows with their square.
const MAX_STATEMENTS: usize = 1000;

pub type NodeId = usize;

/// The tree under `data` that packages and rules make. The root comes first.
pub(crate) struct Documents {
    pub(crate) nodes: Vec<Node>,
}

#[derive(Default)]
pub struct Node {
    pub path: Vec<Value>,
    pub children: BTreeMap<Value, NodeId>,
    /// `None` for a package, or for the start of a longer head.
    pub kind: Option<NodeKind>,
    /// Above zero for a function.
    pub arity: usize,
    pub definitions: Vec<Definition>,
    pub default: Option<Body>,
    pub(crate) has_guards: bool,
    /// The positions of the definitions that are for some actions only, by the name of each such action.
    named: BTreeMap<Value, Vec<usize>>,
    unnamed: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum NodeKind {
    /// A function, or a rule with one value.
    Value,
    /// `name contains item`.
    Set,
    /// Heads with computed keys, as in `name[key] := value`.
    Object,
}

/// One rule as it is written.
pub struct Definition {
    pub path: Name,
    pub line: usize,
    /// As `path:line`.
    pub at: Name,
    /// Its body, then that of each `else`. Each gives the computed keys of its head, then the value.
    pub branches: Vec<Body>,
    /// Its value is an item of a set.
    pub adds_item: bool,
    /// It is a `deny`, `ask` or `warn` of some stage.
    pub(crate) gives_findings: bool,
    guards: Vec<Guard>,
}

impl Documents {
    pub(crate) const ROOT: NodeId = 0;

    pub(crate) fn of(modules: &[Module]) -> Result<Self, Vec<PolicyError>> {
        let mut documents = Self { nodes: vec![Node::default()] };
        let mut errors = Vec::new();
        let mut names: BTreeMap<&[String], BTreeSet<String>> = BTreeMap::new();
        let mut heads = Vec::new();
        for module in modules {
            let package: Vec<Value> = module.package.iter().map(|name| name.as_str().into()).collect();
            documents.add(&package);
            for rule in &module.rules {
                let head = Head::of(module, &rule.syntax);
                names.entry(&module.package).or_default().insert(head.name.into());
                let node = documents.add(&[&package[..], &head.fixed].concat());
                errors.extend(documents.nodes[node].declare(module, &head).err());
                heads.push((module, rule, head, node));
            }
        }
        for (module, rule, head, node) in heads {
            let at: Name = format!("{}:{}", module.path, rule.line).into();
            let rewriter = Rewriter { documents: &documents, module, names: &names[&module.package[..]], at };
            let gives_findings = Entry::of(module, rule).is_some_and(|entry| entry.gives_findings());
            match rewriter.rule(&rule.syntax, &head, gives_findings) {
                Ok(Rewritten::Default(_)) if documents.nodes[node].default.is_some() => {
                    errors.push(head.error(module, "has a second `default`", "keep one of them"));
                }
                Ok(Rewritten::Default(body)) => documents.nodes[node].default = Some(*body),
                Ok(Rewritten::Definitions(definitions)) => documents.nodes[node].extend(definitions),
                Err(more) => errors.extend(more),
            }
            if documents.nodes[node].kind != Some(NodeKind::Object) && !documents.nodes[node].children.is_empty() {
                errors.push(head.error(module, "is a rule, and also has rules or a package below it", "rename one"));
            }
        }
        if errors.is_empty() { Ok(documents) } else { Err(errors) }
    }

    fn add(&mut self, path: &[Value]) -> NodeId {
        let mut node = Self::ROOT;
        for (depth, step) in path.iter().enumerate() {
            let next = self.nodes.len();
            node = *self.nodes[node].children.entry(step.clone()).or_insert(next);
            if node == next {
                self.nodes.push(Node { path: path[..=depth].to_vec(), ..Node::default() });
            }
        }
        node
    }

    pub(crate) fn find(&self, path: &[Value]) -> Option<NodeId> {
        path.iter().try_fold(Self::ROOT, |node, step| self.nodes[node].children.get(step).copied())
    }
}

impl Node {
    pub fn name(&self) -> String {
        path_text("data", &self.path)
    }

    /// The definitions that can hold for an action or, given none, all.
    pub(crate) fn applicable(&self, action: Option<&Action>) -> Vec<&Definition> {
        let Some(action) = action else { return self.definitions.iter().collect() };
        let mut positions = self.unnamed.clone();
        positions.extend(self.named.get(&action.name).into_iter().flatten());
        positions.sort_unstable();
        positions.dedup();
        let definitions = positions.into_iter().map(|position| &self.definitions[position]);
        definitions.filter(|definition| definition.guards.iter().all(|guard| guard.fits(action))).collect()
    }

    fn declare(&mut self, module: &Module, head: &Head) -> Result<(), PolicyError> {
        let kind = match (head.keys.is_empty(), head.adds_item) {
            (false, _) => NodeKind::Object,
            (true, true) => NodeKind::Set,
            (true, false) => NodeKind::Value,
        };
        if self.kind.is_some() && (self.kind, self.arity) != (Some(kind), head.params.len()) {
            let help = "the rules of one name are all sets, all values, or all functions with as many arguments";
            return Err(head.error(module, "is defined elsewhere as another kind of rule", help));
        }
        self.kind = Some(kind);
        self.arity = head.params.len();
        Ok(())
    }

    fn extend(&mut self, definitions: Vec<Definition>) {
        for definition in definitions {
            let position = self.definitions.len();
            self.has_guards |= !definition.guards.is_empty();
            match definition.guards.iter().find(|guard| matches!(guard, Guard::Name(_))) {
                Some(Guard::Name(names)) => {
                    for name in names {
                        self.named.entry(name.clone()).or_default().push(position);
                    }
                }
                _ => self.unnamed.push(position),
            }
            self.definitions.push(definition);
        }
    }
}

/// The head of a rule, taken apart.
struct Head<'a> {
    syntax: &'a Expr,
    name: &'a str,
    /// Its path as far as that is written out, from its name on.
    fixed: Vec<Value>,
    /// The steps after those. Each is a `RefDot` or a `RefBrack`.
    keys: Vec<&'a Expr>,
    params: &'a [Ref<Expr>],
    value: Option<&'a Expr>,
    adds_item: bool,
}

impl<'a> Head<'a> {
    fn of(module: &'a Module, rule: &'a Rule) -> Self {
        let (params, value): (&[Ref<Expr>], _) = match rule {
            Rule::Default { args, value, .. } => (args, Some(value)),
            Rule::Spec { head: RuleHead::Compr { assign, .. }, .. } => (&[], assign.as_ref().map(|to| &to.value)),
            Rule::Spec { head: RuleHead::Func { args, assign, .. }, .. } => (args, assign.as_ref().map(|to| &to.value)),
            Rule::Spec { head: RuleHead::Set { key, .. }, .. } => (&[], key.as_ref()),
        };
        let syntax = tree::head(rule);
        let (mut start, mut keys) = (syntax, Vec::new());
        while let Expr::RefDot { refr, .. } | Expr::RefBrack { refr, .. } = start {
            keys.insert(0, start);
            start = refr;
        }
        let name = module.written(start);
        let mut fixed = vec![Value::from(name)];
        fixed.extend(keys.iter().map_while(|step| fixed_key(step)));
        keys.drain(..fixed.len() - 1);
        let adds_item = matches!(rule, Rule::Spec { head: RuleHead::Set { .. }, .. });
        Self { syntax, name, fixed, keys, params, value: value.map(|value| &**value), adds_item }
    }

    fn error(&self, module: &Module, problem: &str, help: &str) -> PolicyError {
        let message = format!("`{}` {problem}", module.written(self.syntax));
        PolicyError::new(Fault::Mismatch, &module.path, tree::extent(self.syntax), message, help)
    }
}

fn fixed_key(step: &Expr) -> Option<Value> {
    match step {
        Expr::RefDot { field, .. } => Some(field.1.clone()),
        Expr::RefBrack { index, .. } => match &**index {
            Expr::String { value, .. } | Expr::RawString { value, .. } | Expr::Bool { value, .. } => {
                Some(value.clone())
            }
            Expr::Number { span, .. } => json::number(span.text()).ok(),
            _ => None,
        },
        _ => None,
    }
}

enum Rewritten {
    Default(Box<Body>),
    Definitions(Vec<Definition>),
}

/// Rewrites one rule.
struct Rewriter<'a> {
    documents: &'a Documents,
    module: &'a Module,
    /// Those that the rules of its package start with.
    names: &'a BTreeSet<String>,
    at: Name,
}

impl Rewriter<'_> {
    fn rule(&self, rule: &Rule, head: &Head, gives_findings: bool) -> Result<Rewritten, Vec<PolicyError>> {
        let Rule::Spec { bodies, .. } = rule else {
            return self.body(head, &[], head.value).map(|body| Rewritten::Default(body.into()));
        };
        // `head if { … } { … }` is two rules with one head.
        let mut chains: Vec<Vec<Body>> = Vec::new();
        for body in bodies {
            let statements = &body.query.stmts;
            match chains.last_mut().filter(|_| body.is_else) {
                Some(chain) => chain.push(self.body(head, statements, body.assign.as_ref().map(|to| &*to.value))?),
                None => chains.push(vec![self.body(head, statements, head.value)?]),
            }
        }
        if chains.is_empty() {
            chains.push(vec![self.body(head, &[], head.value)?]);
        }
        let definition = |branches: Vec<Body>| Definition {
            path: self.module.path.as_str().into(),
            line: rule.span().line as usize,
            at: self.at.clone(),
            guards: if let [only] = branches.as_slice() { Guard::all_of(only) } else { Vec::new() },
            branches,
            adds_item: head.adds_item,
            gives_findings,
        };
        Ok(Rewritten::Definitions(chains.into_iter().map(definition).collect()))
    }

    fn body(&self, head: &Head, statements: &[LiteralStmt], value: Option<&Expr>) -> Result<Body, Vec<PolicyError>> {
        let mut results: Vec<&Expr> = Vec::new();
        for step in &head.keys {
            if let Expr::RefBrack { index, .. } = step {
                results.push(index);
            }
        }
        results.extend(value);
        let mut resolver = Resolver::new(self.module, self.documents, self.names);
        let mut query = resolver.query(Params::Patterns(head.params), statements, &results);
        for (position, step) in head.keys.iter().enumerate() {
            if let Expr::RefDot { field, .. } = step {
                query.results.insert(position, resolved::Expr::Const(field.1.clone()));
            }
        }
        if value.is_none() {
            query.results.push(resolved::Expr::Const(true.into()));
        }
        if resolver.lines > MAX_STATEMENTS {
            return Err(vec![self.too_long(head)]);
        }
        if !resolver.errors.is_empty() {
            return Err(resolver.errors);
        }
        let mut lowering = Lowering::new(self.documents, resolver.variables.len(), self.at.clone());
        let body =
            lowering.body(&query).map_err(|unbound| vec![self.unbound(resolver.variables.get(unbound.var), head)])?;
        // One line becomes several statements if it has loops or patterns in it.
        if lowering.longest > 4 * MAX_STATEMENTS {
            return Err(vec![self.too_long(head)]);
        }
        Ok(body)
    }

    fn too_long(&self, head: &Head) -> PolicyError {
        let start = tree::extent(head.syntax).start;
        let message = format!("this rule has more statements than the limit of {MAX_STATEMENTS}");
        let help = "split it, or move its values to `data.json`";
        PolicyError::new(Fault::TooLarge, &self.module.path, start..start, message, help)
    }

    /// A misspelt rule looks like a variable that nothing gives a value.
    fn unbound(&self, variable: Option<&resolved::Variable>, head: &Head) -> PolicyError {
        let Some(resolved::Variable { name, at }) = variable.filter(|variable| variable.name != "_") else {
            let at = variable.map_or(tree::extent(head.syntax), |variable| variable.at.clone());
            let message = "nothing gives this a value, since a loop cannot start here".into();
            let help = "to say that no item fits, write `every item in items { not … }`";
            return PolicyError::new(Fault::Syntax, &self.module.path, at, message, help);
        };
        let known = self.names.iter().chain(self.module.imports.keys()).map(String::as_str);
        let help = match text::nearest(name, known.chain(["input", "data"])) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "define it, or bind it with `:=` or `some`".into(),
        };
        let message = format!("there is no rule or variable `{name}`");
        PolicyError::new(Fault::UnknownField, &self.module.path, at.clone(), message, help)
    }
}
