//! Tells whether a rule is the same in two revisions, with all the rules and data that it uses.

use std::collections::BTreeMap;

use belay_ir::digest;
use belay_policy::Stage;
use belay_policy::analysis::{self, Body, Callee, Definition, NodeId, Op, Root, Rules, Statement, Term};

use super::Rule;
use crate::smt::arena;

/// Equal fingerprints mean equal answers. It ignores names of variables, files, lines and comments.
pub(crate) struct Fingerprints<'a> {
    rules: Rules<'a>,
    nodes: BTreeMap<NodeId, String>,
}

impl<'a> Fingerprints<'a> {
    pub(crate) fn of_rule(rule: &Rule<'a>) -> String {
        let mut all = Self { rules: rule.rules, nodes: BTreeMap::new() };
        let own = match rule.definition {
            Some(definition) => all.definition(definition),
            None => all.node(rule.node),
        };
        format!("{:?} {:?} {own}", rule.stage, rule.kind)
    }

    pub(crate) fn of_stage(rules: Rules<'a>, stage: Stage) -> Vec<String> {
        let mut all = Self { rules, nodes: BTreeMap::new() };
        rules.entries(stage).into_iter().map(|(kind, id)| format!("{kind:?} {}", all.node(id))).collect()
    }

    fn node(&mut self, id: NodeId) -> String {
        if let Some(known) = self.nodes.get(&id) {
            return known.clone();
        }
        // A rule that loops over its own package meets itself.
        self.nodes.insert(id, unlike_any());
        let node = self.rules.node(id);
        let mut parts = Vec::from_iter(node.definitions.iter().map(|definition| self.definition(definition)));
        parts.sort();
        parts.push(format!("{:?} {}", node.kind.map(|kind| kind as u8), node.arity));
        parts.extend(node.default.iter().map(|body| self.body(body)));
        for (name, child) in &node.children {
            parts.push(format!("{} {}", analysis::written(name), self.node(*child)));
        }
        let print = digest(parts.join("\n"));
        self.nodes.insert(id, print.clone());
        print
    }

    fn definition(&mut self, definition: &Definition) -> String {
        let branches = Vec::from_iter(definition.branches.iter().map(|body| self.body(body)));
        digest(format!("{} {branches:?}", definition.adds_item))
    }

    fn body(&mut self, body: &Body) -> String {
        let mut parts = vec![format!("{:?}", body.params)];
        for statement in &body.statements {
            parts.push(match statement {
                Statement::Bind { var, is_written, .. } => format!("bind {var} {is_written}"),
                Statement::Each { key, value, .. } => format!("each {key:?} {value}"),
                Statement::Test(_) => "test".into(),
                Statement::Not { operands, .. } => {
                    format!("not {:?}", Vec::from_iter(operands.iter().map(|each| (each.var, each.is_limit))))
                }
            });
        }
        parts.extend(body.terms().map(|term| self.term(term)));
        digest(format!("{parts:?}"))
    }

    fn term(&mut self, term: &Term) -> String {
        let (call, arguments) = match term {
            Term::Const(constant) => return analysis::written(constant),
            Term::Var(var) => return format!("${var}"),
            Term::Call(call, arguments) => (call, arguments),
        };
        let op = match &call.op {
            Op::Read(read) if read.root == Root::Data => self.data(arguments),
            Op::Read(read) => format!("read {}", read.root as u8),
            Op::Keys => self.data(arguments),
            Op::Apply { callee: Callee::Function(node), .. } => self.node(*node),
            Op::Apply { callee, .. } => callee.builtin_name().unwrap_or_default().into(),
            Op::Literal(kind) => format!("literal {}", *kind as u8),
            Op::Comprehension(kind, body) => format!("comprehension {} {}", *kind as u8, self.body(body)),
            Op::Every(body) => format!("every {}", self.body(body)),
            Op::With(..) => unlike_any(),
        };
        format!("{op}({})", Vec::from_iter(arguments.iter().map(|argument| self.term(argument))).join(", "))
    }

    /// The rules and the stored data under the part of a path that is written out.
    fn data(&mut self, path: &[Term]) -> String {
        let (mut node, mut stored) = (Some(Rules::ROOT), self.rules.data());
        for step in path.iter().map_while(|step| step.constant().filter(|step| step.as_string().is_ok())) {
            if node.is_some_and(|id| self.rules.node(id).kind.is_some()) {
                break;
            }
            node = node.and_then(|id| self.rules.node(id).children.get(step).copied());
            stored = &stored[step];
        }
        digest(format!("{:?} {}", node.map(|id| self.node(id)), analysis::written(stored)))
    }
}

fn unlike_any() -> String {
    format!("unique {}", arena::next_number())
}
