//! What the rules of a stage can read of the input, through every helper that they use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::PoisonError;

use belay_ir::Name;
use regorus::Value;

use crate::Stage;
use crate::load::RuleSet;
use crate::rewrite::form::{Body, Callee, Op, Replacement, Root, Term};
use crate::rewrite::{Action, Documents, Node, NodeId};
use crate::value::text;

/// The facts and inputs on which a verdict can depend.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reads {
    pub facts: Names,
    pub inputs: Names,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Names {
    /// Some rule goes through them all, or computes the name.
    All,
    Only(BTreeSet<Name>),
}

impl Default for Names {
    fn default() -> Self {
        Self::Only(BTreeSet::new())
    }
}

impl Names {
    pub fn contains(&self, name: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(names) => names.contains(name),
        }
    }

    fn add(&mut self, name: Option<&Value>) {
        match (&mut *self, name) {
            (Self::Only(names), Some(Value::String(name))) => drop(names.insert(name.clone())),
            (_, None) => *self = Self::All,
            _ => {}
        }
    }
}

impl Reads {
    pub(crate) fn and(self, other: Self) -> Self {
        let both = |one, other| match (one, other) {
            (Names::Only(one), Names::Only(other)) => Names::Only(&one | &other),
            _ => Names::All,
        };
        Self { facts: both(self.facts, other.facts), inputs: both(self.inputs, other.inputs) }
    }

    fn add(&mut self, path: &[Value]) {
        let part = path.first().map(text);
        if matches!(part, None | Some(Some("facts" | "trust"))) {
            self.facts.add(path.get(1));
        }
        if matches!(part, None | Some(Some("inputs"))) {
            self.inputs.add(path.get(1));
        }
    }
}

impl RuleSet {
    pub(crate) fn reads_at(&self, stage: Stage, action: Option<&Value>) -> Reads {
        let key = (stage, action.cloned().unwrap_or(Value::Undefined));
        if let Some(reads) = self.reads.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return reads.clone();
        }
        let mut reads = Reads::default();
        for path in self.paths_read(stage, action.map(Action::of).as_ref()) {
            reads.add(&path);
        }
        self.reads.write().unwrap_or_else(PoisonError::into_inner).insert(key, reads.clone());
        reads
    }

    /// The rules that some stage uses and that read nothing of the input, through any helper. One that gives findings is
    /// not among them, since a test must see it fire.
    pub(crate) fn constant_rules(&self) -> Vec<NodeId> {
        let mut users: BTreeMap<NodeId, Vec<NodeId>> = self.entries.values().map(|id| (*id, Vec::new())).collect();
        let (mut pending, mut varying) = (Vec::from_iter(users.keys().copied()), Vec::new());
        while let Some(id) = pending.pop() {
            let mut search = Search { documents: &self.documents, pending: Vec::new(), paths: BTreeSet::new() };
            search.node(id, None);
            if !search.paths.is_empty() || self.documents.nodes[id].definitions.iter().any(|each| each.gives_findings) {
                varying.push(id);
            }
            for (used, _) in search.pending {
                pending.extend((!users.contains_key(&used)).then_some(used));
                users.entry(used).or_default().push(id);
            }
        }
        while let Some(id) = varying.pop() {
            varying.extend(users.remove(&id).unwrap_or_default());
        }
        let is_a_rule = |node: &Node| node.kind.is_some() && node.arity == 0;
        users.into_keys().filter(|id| is_a_rule(&self.documents.nodes[*id])).collect()
    }

    /// Paths into the input, each as far as it is fixed. An empty one is all of it. Given an action, the rules that are
    /// guarded by another are left out.
    pub(crate) fn paths_read(&self, stage: Stage, action: Option<&Action>) -> BTreeSet<Vec<Value>> {
        let pending = self.entries(stage).map(|(_, node)| (node, action.is_some())).collect();
        let mut search = Search { documents: &self.documents, pending, paths: BTreeSet::new() };
        let mut seen = BTreeSet::new();
        while let Some((id, is_guarded)) = search.pending.pop() {
            if seen.insert((id, is_guarded)) {
                search.node(id, action.filter(|_| is_guarded));
            }
        }
        search.paths
    }
}

struct Search<'a> {
    documents: &'a Documents,
    /// Each with whether the action is still the one in question, which under `with` it may not be.
    pending: Vec<(NodeId, bool)>,
    paths: BTreeSet<Vec<Value>>,
}

impl Search<'_> {
    fn node(&mut self, id: NodeId, action: Option<&Action>) {
        let node = &self.documents.nodes[id];
        self.pending.extend(node.children.values().map(|child| (*child, action.is_some())));
        for body in node.applicable(action).into_iter().flat_map(|each| &each.branches).chain(&node.default) {
            self.body(body, action.is_some());
        }
    }

    fn body(&mut self, body: &Body, is_guarded: bool) {
        for term in body.terms().flat_map(Term::all) {
            let fixed = || term.arguments().iter().map_while(|step| step.constant().cloned()).collect::<Vec<_>>();
            match term.op() {
                Some(Op::Read(read)) if read.root == Root::Input => self.input(fixed()),
                Some(Op::Read(read)) if read.root == Root::Data => self.data(&fixed(), is_guarded),
                Some(Op::Apply { callee, .. }) => self.callee(*callee, is_guarded),
                Some(Op::Comprehension(_, nested) | Op::Every(nested)) => self.body(nested, is_guarded),
                Some(Op::With(replacements, nested)) => {
                    self.body(nested, false);
                    for replacement in replacements {
                        if let Replacement::Function(_, Some(callee)) = replacement {
                            self.callee(*callee, false);
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn input(&mut self, path: Vec<Value>) {
        // Only its trust says whether a fact that is absent is unknown or null.
        if path.first().and_then(text) == Some("facts") {
            self.paths.insert(["trust".into()].into_iter().chain(path.get(1).cloned()).collect());
            // Nor does a field tell a fact that lacks it from one that is not there.
            self.paths.insert(path.into_iter().take(2).collect());
        } else {
            self.paths.insert(path);
        }
    }

    fn data(&mut self, path: &[Value], is_guarded: bool) {
        let mut node = Documents::ROOT;
        for step in path {
            match self.documents.nodes[node].children.get(step) {
                _ if self.documents.nodes[node].kind.is_some() => break,
                Some(child) => node = *child,
                None => return,
            }
        }
        self.pending.push((node, is_guarded));
    }

    fn callee(&mut self, callee: Callee, is_guarded: bool) {
        match callee {
            Callee::Function(node) => self.pending.push((node, is_guarded)),
            Callee::Builtin(builtin) if builtin.name == "time.now_ns" => self.input(vec!["now_ns".into()]),
            Callee::Builtin(_) => {}
        }
    }
}
