//! Which facts some order of actions can supply, and why not the others.
//!
//! Facts, actions and conditions are the nodes of one graph, each met when all or any of its parts are.
//! One pass from the leaves settles it.

use std::collections::{BTreeMap, BTreeSet};

use belay_ir::{Expr, Name, Prerequisite, Value, Via, Wanted};

use super::Subject;
use crate::diagnostic::Note;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Fact(Name),
    Verified(Name),
    Action(usize),
    Let(Name, Wanted),
    /// A fact as the user may give it at the start.
    Given(Name),
}

#[derive(Default)]
struct Node {
    key: Option<Key>,
    needs_all: bool,
    parts: Vec<usize>,
    is_met: bool,
}

pub(crate) struct Supply<'a> {
    subject: &'a Subject<'a>,
    nodes: Vec<Node>,
    by_key: BTreeMap<Key, usize>,
    /// The nodes whose parts are not yet filled in.
    pending: Vec<usize>,
    /// The actions that are never offered, each with the rule or the filter.
    barred: BTreeMap<usize, Note>,
    /// The nodes of the chains that were given out, so that one cause is reported once.
    explained: BTreeSet<usize>,
}

/// Why something cannot be had.
pub(crate) struct Chain {
    /// As in "`a` ← `get_a` ← `b`, and no action provides `b`".
    pub(crate) story: String,
    pub(crate) help: String,
    pub(crate) cause: Option<Note>,
}

impl<'a> Supply<'a> {
    pub(crate) fn of(subject: &'a Subject<'a>) -> Self {
        let mut supply = Self {
            subject,
            nodes: Vec::new(),
            by_key: BTreeMap::new(),
            pending: Vec::new(),
            barred: barred(subject),
            explained: BTreeSet::new(),
        };
        for (position, needs) in subject.agent.prerequisites_of_actions().iter().enumerate() {
            let (action, needs) = (supply.keyed(Key::Action(position)), supply.add(needs));
            supply.nodes[action].parts.extend((!supply.barred.contains_key(&position)).then_some(needs));
        }
        supply
    }

    /// A node to ask about once the graph is [settled](Self::settle).
    pub(crate) fn watch(&mut self, expr: &Expr, wanted: Wanted) -> usize {
        self.add(&self.subject.agent.prerequisite(expr, wanted))
    }

    fn push(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn keyed(&mut self, key: Key) -> usize {
        if let Some(node) = self.by_key.get(&key) {
            return *node;
        }
        let node = self.push(Node { key: Some(key.clone()), ..Node::default() });
        self.by_key.insert(key, node);
        self.pending.push(node);
        node
    }

    fn add(&mut self, needs: &Prerequisite) -> usize {
        let (needs_all, parts) = match needs {
            Prerequisite::Fact(name) => return self.keyed(Key::Fact(name.clone())),
            Prerequisite::Verified(name) if self.subject.agent.facts.contains_key(name) => {
                return self.keyed(Key::Verified(name.clone()));
            }
            Prerequisite::Let(name, wanted) => return self.keyed(Key::Let(name.clone(), *wanted)),
            Prerequisite::Called(name) => {
                (true, self.subject.position(name).map(|action| self.keyed(Key::Action(action))).into_iter().collect())
            }
            Prerequisite::Verified(_) => (true, Vec::new()),
            Prerequisite::All(parts) => (true, parts.iter().map(|part| self.add(part)).collect()),
            Prerequisite::Any(parts) => (false, parts.iter().map(|part| self.add(part)).collect()),
        };
        self.push(Node { needs_all, parts, ..Node::default() })
    }

    fn parts_of(&mut self, key: &Key) -> Vec<usize> {
        let (subject, agent) = (self.subject, self.subject.agent);
        let fact = match key {
            Key::Fact(fact) | Key::Verified(fact) => fact,
            Key::Let(name, wanted) => {
                return agent.lets.get(name).map(|expr| self.watch(expr, *wanted)).into_iter().collect();
            }
            Key::Action(_) | Key::Given(_) => return Vec::new(),
        };
        let providers: BTreeSet<usize> = subject.providers(fact).iter().copied().collect();
        let can_agree = providers.iter().filter(|action| agent.actions[**action].via != Via::Model).count() > 1;
        let mut parts = Vec::new();
        if matches!(key, Key::Fact(_)) && agent.is_researched(fact) {
            parts.push(self.add(&Prerequisite::NOTHING));
        }
        for position in providers {
            let action = &agent.actions[position];
            let is_enough = |verified: bool| {
                matches!(key, Key::Fact(_)) || verified || can_agree || matches!(action.via, Via::User(_))
            };
            for provide in action.provides.iter().filter(|provide| provide.fact == *fact && is_enough(provide.verified))
            {
                let needs = [self.keyed(Key::Action(position))]
                    .into_iter()
                    .chain(provide.exprs().map(|expr| self.watch(expr, Wanted::Known)))
                    .collect();
                parts.push(self.push(Node { needs_all: true, parts: needs, ..Node::default() }));
            }
        }
        parts.extend(
            agent.facts.get(fact).filter(|declared| declared.correctable).map(|_| self.keyed(Key::Given(fact.clone()))),
        );
        parts
    }

    /// `given`: whether the user is taken to give every `correctable` fact.
    pub(crate) fn settle(&mut self, given: bool) {
        while let Some(node) = self.pending.pop() {
            let parts = self.nodes[node].key.clone().map(|key| self.parts_of(&key)).unwrap_or_default();
            self.nodes[node].parts.extend(parts);
        }
        let mut users = vec![Vec::new(); self.nodes.len()];
        let mut lacking = Vec::new();
        for (index, node) in self.nodes.iter_mut().enumerate() {
            node.parts.iter().for_each(|part| users[*part].push(index));
            node.is_met = false;
            lacking.push(if node.needs_all {
                node.parts.len()
            } else {
                usize::from(!(given && matches!(node.key, Some(Key::Given(_)))))
            });
        }
        let mut met: Vec<usize> = (0..lacking.len()).filter(|node| lacking[*node] == 0).collect();
        while let Some(node) = met.pop() {
            self.nodes[node].is_met = true;
            for &user in &users[node] {
                met.extend((lacking[user] == 1).then_some(user));
                lacking[user] = lacking[user].saturating_sub(1);
            }
        }
    }

    pub(crate) fn is_met(&self, node: usize) -> bool {
        self.nodes[node].is_met
    }

    pub(crate) fn action(&self, position: usize) -> Option<usize> {
        self.by_key.get(&Key::Action(position)).copied()
    }

    /// Whether a chain that was given out already passes through the fact.
    pub(crate) fn has_explained(&self, fact: &Name) -> bool {
        self.by_key.get(&Key::Fact(fact.clone())).is_some_and(|node| self.explained.contains(node))
    }

    /// `None` if the node is met, or fails for a cause that was given before.
    pub(crate) fn explain(&mut self, start: usize) -> Option<Chain> {
        let (mut path, mut seen, mut next) =
            (Vec::new(), BTreeSet::new(), Some(start).filter(|node| !self.is_met(*node)));
        while let Some(node) = next.filter(|node| !self.explained.contains(node) && seen.insert(*node)) {
            path.push(node);
            next = self.nodes[node].parts.iter().copied().find(|part| !self.is_met(*part));
        }
        let is_new = next.is_none_or(|node| seen.contains(&node));
        self.explained.extend(&path);
        let keys = |nodes: &[usize]| {
            nodes
                .iter()
                .filter_map(|node| self.nodes[*node].key.clone())
                .filter(|key| !matches!(key, Key::Let(..)))
                .collect::<Vec<_>>()
        };
        let links = keys(&path);
        let circle =
            next.and_then(|node| keys(&path[path.iter().position(|each| *each == node)?..]).into_iter().next());
        links.last().filter(|_| is_new).map(|last| self.tell(&links, circle.as_ref().unwrap_or(last), circle.is_some()))
    }

    fn tell(&self, links: &[Key], end: &Key, is_circle: bool) -> Chain {
        let subject = self.subject;
        let name = |key: &Key| match key {
            Key::Action(position) => format!("`{}`", subject.agent.actions[*position].name),
            Key::Verified(fact) => format!("a verified `{fact}`"),
            Key::Fact(fact) | Key::Given(fact) | Key::Let(fact, _) => format!("`{fact}`"),
        };
        let shown: Vec<String> = links
            .iter()
            .filter(|key| !matches!(key, Key::Given(_)))
            .chain(is_circle.then_some(end))
            .map(name)
            .collect();
        let shown =
            if shown.len() > 10 { [&shown[..5], &["…".into()], &shown[shown.len() - 4..]].concat() } else { shown };
        let (why, help, cause) = match end {
            _ if is_circle => (
                "each waits for the next, in a circle".into(),
                "add another way to get one of them, or drop one of the conditions".into(),
                self.declared(end, "the circle starts here"),
            ),
            Key::Action(position) => (
                format!("{} is never allowed", name(end)),
                "narrow the rule that stops it, or add another provider".into(),
                self.barred.get(position).cloned(),
            ),
            Key::Verified(fact) => (
                format!("no source verifies `{fact}`"),
                "mark a provider `provides verified`, or add a second one that can agree with the first".into(),
                self.declared(end, "it is declared here"),
            ),
            Key::Given(fact) => (
                format!("only the user can give `{fact}`, and nothing asks them"),
                "make it an `input`, or add an action that provides it".into(),
                self.declared(end, "it is declared here"),
            ),
            Key::Fact(fact) | Key::Let(fact, _) => (
                format!("no action provides `{fact}`"),
                format!("add `provides {fact} = …` to an action, or make it an `input`"),
                self.declared(end, "it is declared here"),
            ),
        };
        let story = if shown.len() > 1 { format!("{}, and {why}", shown.join(" ← ")) } else { why };
        Chain { story, help, cause }
    }

    fn declared(&self, key: &Key, message: &str) -> Option<Note> {
        match key {
            Key::Action(position) => Some(self.subject.action(*position).1.note(message)),
            Key::Fact(fact) | Key::Verified(fact) | Key::Given(fact) | Key::Let(fact, _) => {
                self.subject.fact_note(fact, message)
            }
        }
    }
}

fn barred(subject: &Subject) -> BTreeMap<usize, Note> {
    let denied =
        subject.gate.denied.iter().filter_map(|(action, rule)| Some((subject.position(action)?, rule.clone())));
    let mut barred: BTreeMap<usize, Note> = denied.collect();
    let filters = subject.agent.filters.iter().zip(&subject.syntax.filters);
    for (filter, written) in filters.filter(|(filter, _)| filter.when == Expr::Const(Value::Bool(true))) {
        let listed: BTreeSet<&Name> = filter.actions.iter().collect();
        // Code makes these calls itself, and no filter stops it.
        let stand_ins: BTreeSet<&Name> =
            subject.agent.actions.iter().flat_map(|action| action.fallback.iter().chain(&action.probe)).collect();
        let is_dropped = |name: &Name| {
            listed.contains(name) != filter.only && !stand_ins.contains(name) && !subject.undos.contains(name)
        };
        let dropped = subject.agent.actions.iter().enumerate().filter(|(_, action)| is_dropped(&action.name));
        barred.extend(
            dropped.map(|(position, _)| (position, subject.at.note(written.span, "this filter always drops it"))),
        );
    }
    barred
}
