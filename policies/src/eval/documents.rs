//! The value of a rule, a function or a package, put together from what its bodies give.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use belay_ir::Name;
use regorus::Value;

use super::{Evaluated, Gap, Mode, Row, Session};
use crate::error::{EvalError, Failure};
use crate::rewrite::form::Collection;
use crate::rewrite::{Action, Definition, Documents, Node, NodeId, NodeKind};
use crate::value::{field, is_undefined, length, member, members, upsert};

thread_local! {
    static FIRED: RefCell<BTreeSet<Name>> = const { RefCell::new(BTreeSet::new()) };
}

/// The rules that have fired on this thread since it last asked, each as `path:line`.
pub fn take_fired() -> BTreeSet<String> {
    FIRED.take().iter().map(Name::to_string).collect()
}

pub(super) fn note_fired(definition: &Definition) {
    if definition.gives_findings {
        FIRED.with_borrow_mut(|fired| fired.insert(definition.at.clone()));
    }
}

fn conflict(node: &Node, definition: &Definition) -> EvalError {
    EvalError { at: Some(definition.at.clone()), failure: Failure::Conflict(node.name()) }
}

impl Session {
    fn node(&self, node: NodeId) -> &Node {
        &self.rules.documents.nodes[node]
    }

    /// Those of a node's definitions that can hold for the action in the input.
    pub(crate) fn applicable<'a>(&self, node: &'a Node) -> Vec<&'a Definition> {
        if !node.has_guards || !self.takes_shortcuts.get() {
            return node.applicable(None);
        }
        node.applicable(Some(&Action::of(field(&self.world().input, "action"))))
    }

    /// What a definition gives, from the first of its branches that holds.
    pub(crate) fn rows_of(&self, definition: &Definition) -> Evaluated<Vec<Row>> {
        for branch in &definition.branches {
            let rows = self.run(branch, &[]).map_err(|error| error.or_at(&definition.at))?;
            if !rows.is_empty() {
                if !self.is_in_doubt() {
                    note_fired(definition);
                }
                return Ok(rows);
            }
        }
        Ok(Vec::new())
    }

    pub(crate) fn document(&self, id: NodeId) -> Evaluated {
        if let Some(value) = self.constants().and_then(|constants| constants.documents.get(&id)) {
            return Ok(value.clone());
        }
        let world = self.world();
        let cached = |mode| world.cache.borrow().get(&(id, mode)).cloned();
        // What missed nothing is the same in doubt. But a collection is evaluated again, to learn where it came from.
        let is_settled = |(value, missed): &(Value, bool)| !missed && length(value).is_none();
        if let Some((value, missed)) = cached(self.mode.get()).or_else(|| cached(Mode::AsOpa).filter(is_settled)) {
            self.missed.set(self.missed.get() || missed);
            return Ok(value);
        }
        let node = self.node(id);
        let (value, missed) = self.watching(|| match node.kind {
            _ if node.arity > 0 => Ok(Value::Undefined),
            Some(NodeKind::Value) => self.only_value(id, &[]),
            Some(NodeKind::Set) => self.set(node),
            Some(NodeKind::Object) => self.object(node),
            None => self.package(node),
        });
        let value = value?;
        world.cache.borrow_mut().insert((id, self.mode.get()), (value.clone(), missed));
        Ok(value)
    }

    /// The value of a rule or, given arguments, of a function. Its definitions must agree.
    pub(super) fn only_value(&self, id: NodeId, arguments: &[Value]) -> Evaluated {
        let node = self.node(id);
        let mut found = Found::default();
        for definition in self.applicable(node) {
            let adds_nothing = |found: &Value| {
                definition
                    .branches
                    .iter()
                    .all(|branch| branch.constant_results().as_deref() == Some(std::slice::from_ref(found)))
            };
            if !found.certain.as_ref().is_some_and(adds_nothing) {
                self.add_definition(node, definition, arguments, &mut found)?;
            }
        }
        if let Some(value) = found.certain {
            return Ok(value);
        }
        if !found.gaps.is_empty() {
            return Ok(self.undecided(found.gaps));
        }
        match (&node.default, found.unknown) {
            (_, Some(unknown)) if self.outweighs_a_default(&unknown) => Ok(unknown),
            (Some(default), _) => {
                Ok(self.run(default, arguments)?.pop().and_then(|mut row| row.values.pop()).unwrap_or(Value::Undefined))
            }
            (None, unknown) => Ok(unknown.unwrap_or(Value::Undefined)),
        }
    }

    fn add_definition(
        &self,
        node: &Node,
        definition: &Definition,
        arguments: &[Value],
        found: &mut Found,
    ) -> Evaluated<()> {
        // An `else` is certain only if the branches above it fail for certain.
        let mut is_in_question = false;
        for branch in &definition.branches {
            let (mut holds, was_in_question) = (false, is_in_question);
            for mut row in self.run(branch, arguments).map_err(|error| error.or_at(&definition.at))? {
                let value = row.values.pop().unwrap_or(Value::Undefined);
                if !row.gaps.is_empty() {
                    found.gaps.append(&mut row.gaps);
                    is_in_question = true;
                } else if self.unknown(&value).is_some() {
                    is_in_question |= self.outweighs_a_default(&value);
                    found.unknown.get_or_insert(value);
                } else if was_in_question || *found.certain.get_or_insert_with(|| value.clone()) == value {
                    holds = true;
                } else {
                    return Err(conflict(node, definition));
                }
            }
            if holds {
                break;
            }
        }
        Ok(())
    }

    fn set(&self, node: &Node) -> Evaluated {
        let mut rows = Vec::new();
        for definition in self.applicable(node) {
            rows.extend(self.rows_of(definition)?);
        }
        self.collect(Collection::Set, rows)
    }

    /// Rules whose heads have computed keys, with the rules below them.
    fn object(&self, top: &Node) -> Evaluated {
        let mut object = Part::Fields(BTreeMap::new());
        let mut doubtful = Vec::new();
        let mut pending = vec![top];
        while let Some(node) = pending.pop() {
            for child in node.children.values() {
                let below = self.node(*child);
                if matches!(below.kind, None | Some(NodeKind::Object)) {
                    pending.push(below);
                    continue;
                }
                let (path, value) = (&below.path[top.path.len()..], self.document(*child)?);
                let is_set = below.kind == Some(NodeKind::Set);
                if let Some(unknown) = self.unknown(&value) {
                    doubtful.extend(unknown.needed().map(|gaps| Row { values: [path, &[value]].concat(), gaps }));
                } else if !is_undefined(&value) && !object.add(path, Part::of(value, is_set)) {
                    return Err(Failure::Conflict(below.name()).into());
                }
            }
            for definition in self.applicable(node) {
                let mut rows = self.rows_of(definition)?;
                for row in &mut rows {
                    row.values = [&node.path[top.path.len()..], &row.values].concat();
                }
                let (sure, more) = self.sort_rows(rows);
                for mut row in more {
                    // The value under its key is a set, which holds more than this item.
                    row.values.extend(definition.adds_item.then_some(Value::Null));
                    doubtful.push(row);
                }
                for values in sure {
                    let Some((value, path)) = values.split_last() else { continue };
                    let part = match definition.adds_item {
                        true => Part::Items(BTreeSet::from([value.clone()])),
                        false => Part::Whole(value.clone()),
                    };
                    if !object.add(path, part) {
                        return Err(conflict(node, definition));
                    }
                }
            }
        }
        let object = object.into_value();
        self.budget.measure(&object)?;
        Ok(self.with_doubtful_rows(object, doubtful))
    }

    fn package(&self, node: &Node) -> Evaluated {
        let mut fields = BTreeMap::new();
        let mut gaps: Vec<Gap> = Vec::new();
        for (name, child) in &node.children {
            let (value, _) = self.locate(&self.node(*child).path)?;
            match self.unknown(&value) {
                Some(unknown) => gaps.extend(unknown.needed().unwrap_or_default()),
                None if is_undefined(&value) => {}
                None => drop(fields.insert(name.clone(), value)),
            }
        }
        if !gaps.is_empty() {
            return Ok(self.undecided(gaps));
        }
        let mut package = fields.into();
        let stored = node.path.iter().fold(&self.rules.data, member);
        if !is_undefined(stored) {
            self.merge_stored(&mut package, stored, node);
        }
        Ok(package)
    }

    /// Where a rule and stored data have one path, the whole package shows the data.
    fn merge_stored(&self, package: &mut Value, stored: &Value, node: &Node) {
        let Value::Object(fields) = stored else { return *package = stored.clone() };
        for (name, value) in fields.iter() {
            let is_merged = node.children.get(name).is_some_and(|child| self.node(*child).kind.is_none());
            if !is_merged {
                upsert(package, std::slice::from_ref(name), value.clone());
            }
        }
    }

    /// The document under `data` at which a path leaves the tree of rules, and how many of its steps lead there.
    /// For stored data that is the root, after none.
    pub(super) fn locate(&self, path: &[Value]) -> Evaluated<(Value, usize)> {
        let world = self.world();
        let covering = world.data.iter().rposition(|(replaced, _)| path.starts_with(replaced));
        let later = &world.data[covering.map_or(0, |position| position + 1)..];
        let (document, taken) = match covering {
            Some(position) => (world.data[position].1.clone(), world.data[position].0.len()),
            None => self.locate_unreplaced(path)?,
        };
        let mut within = later.iter().filter(|(replaced, _)| replaced.starts_with(path)).peekable();
        if within.peek().is_none() || self.unknown(&document).is_some() {
            return Ok((document, taken));
        }
        let mut value = path[taken..].iter().fold(&document, member).clone();
        for (replaced, replacement) in within {
            upsert(&mut value, &replaced[path.len()..], replacement.clone());
        }
        Ok((value, path.len()))
    }

    fn locate_unreplaced(&self, path: &[Value]) -> Evaluated<(Value, usize)> {
        let mut node = Documents::ROOT;
        for (taken, step) in path.iter().enumerate() {
            match self.node(node).children.get(step) {
                _ if self.node(node).kind.is_some() => return Ok((self.document(node)?, taken)),
                Some(child) => node = *child,
                None => return Ok((self.rules.data.clone(), 0)),
            }
        }
        Ok((self.document(node)?, path.len()))
    }

    pub(super) fn keys(&self, path: &[Value]) -> Evaluated {
        let world = self.world();
        if world.data.iter().any(|(replaced, _)| path.starts_with(replaced)) {
            let (document, taken) = self.locate(path)?;
            return Ok(keys_of(path[taken..].iter().fold(&document, member)).into());
        }
        let mut keys = keys_of(path.iter().fold(&self.rules.data, member));
        if let Some(node) = self.rules.documents.find(path) {
            keys.extend(self.node(node).children.keys().cloned());
        }
        for (replaced, _) in &world.data {
            keys.extend(replaced.strip_prefix(path).and_then(<[Value]>::first).cloned());
        }
        Ok(keys.into())
    }
}

fn keys_of(value: &Value) -> BTreeSet<Value> {
    members(value).unwrap_or_default().into_iter().map(|(key, _)| key).collect()
}

/// What the definitions of one value have given so far.
#[derive(Default)]
struct Found {
    certain: Option<Value>,
    /// What the definitions that may hold have lacked.
    gaps: Vec<Gap>,
    /// From a definition that holds, and whose value is absent.
    unknown: Option<Value>,
}

/// An object that several rules build.
enum Part {
    /// One rule gave it, and no other may add to it.
    Whole(Value),
    Items(BTreeSet<Value>),
    Fields(BTreeMap<Value, Part>),
}

impl Part {
    fn of(value: Value, is_set: bool) -> Self {
        if is_set { Self::Items(keys_of(&value)) } else { Self::Whole(value) }
    }

    /// Says whether it fits with what is there.
    fn add(&mut self, path: &[Value], part: Self) -> bool {
        match (self, path, part) {
            (Self::Fields(fields), [key], part) if !fields.contains_key(key) => {
                fields.insert(key.clone(), part).is_none()
            }
            (Self::Fields(fields), [key, rest @ ..], part) => {
                fields.entry(key.clone()).or_insert_with(|| Self::Fields(BTreeMap::new())).add(rest, part)
            }
            (Self::Items(items), [], Self::Items(more)) => {
                items.extend(more);
                true
            }
            (Self::Whole(value), [], Self::Whole(other)) => *value == other,
            _ => false,
        }
    }

    fn into_value(self) -> Value {
        match self {
            Self::Whole(value) => value,
            Self::Items(items) => items.into(),
            Self::Fields(fields) => {
                BTreeMap::from_iter(fields.into_iter().map(|(key, part)| (key, part.into_value()))).into()
            }
        }
    }
}
