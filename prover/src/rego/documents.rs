//! The value of a rule or a function, put together from what its bodies give.

use belay_policy::analysis::{Collection as Literal, Definition, NodeId, NodeKind};

use super::body::Row;
use super::{Evaluator, Unsure, is_needed, undefined};
use crate::smt::Term;
use crate::value::{Atom, Dialect, Lack, Need, Sym, same};

impl Evaluator<'_> {
    pub(super) fn document(&mut self, id: NodeId) -> Sym {
        let known = self.documents.get(&id).cloned();
        let (value, unsure @ Unsure { missed, errs }) =
            known.unwrap_or_else(|| self.watching(|this| this.evaluate(id)));
        self.documents.insert(id, (value.clone(), unsure));
        self.may_miss(missed);
        self.may_err(errs);
        value
    }

    fn evaluate(&mut self, id: NodeId) -> Sym {
        let node = self.rules.node(id);
        let definitions = self.rules.definitions(id, &self.action);
        let is_plain = node.children.is_empty() && definitions.iter().all(|each| each.branches.len() == 1);
        let kind = match node.kind {
            _ if node.arity > 0 => return undefined(),
            Some(NodeKind::Value) => return self.only_value(id, &[]),
            Some(NodeKind::Set) if is_plain => Some(Literal::Set),
            Some(NodeKind::Object) if is_plain && !definitions.iter().any(|each| each.adds_item) => {
                Some(Literal::Object)
            }
            _ => None,
        };
        let collected = kind.and_then(|kind| {
            let rows = Vec::from_iter(definitions.iter().flat_map(|each| self.rows(&each.branches[0], &[])));
            self.collected(kind, &rows)
        });
        collected.unwrap_or_else(|| {
            self.anything(self.place_of(&node.name(), &[]).blaming(format!("the rule `{}`", node.name())))
        })
    }

    /// OPA does not call a function on something absent. The gate does, in doubt, to see whether it might hold.
    pub(super) fn function(&mut self, id: NodeId, arguments: &[Sym]) -> Sym {
        let are_there = Term::all(arguments.iter().map(Sym::is_there));
        let value = self.only_value(id, arguments);
        let are_needed = Term::all(arguments.iter().map(|each| each.is_there() | is_needed(each, Need::Always)));
        let may_hold = value.is(true) | is_needed(&value, Need::Always);
        // `passes` is a lower bound, so where it says nothing the gate may still doubt.
        self.may_miss(!are_there);
        Sym::first([(are_there, value), (are_needed & may_hold, Lack::Undefined(Need::Always).into())], undefined())
    }

    fn only_value(&mut self, id: NodeId, arguments: &[Sym]) -> Sym {
        let node = self.rules.node(id);
        let (mut found, mut rows) = (Vec::new(), Vec::new());
        for definition in self.rules.definitions(id, &self.action) {
            self.add_definition(definition, arguments, &mut found, &mut rows);
        }
        for (position, (holds, value)) in found.iter().enumerate() {
            let differs = found[..position].iter().map(|(other_holds, other)| *other_holds & !same(value, other));
            self.may_err(*holds & Term::any(differs));
        }

        let is_doubted = Term::any(rows.iter().map(Row::is_doubted));
        let is_one_body = matches!(node.definitions.as_slice(), [only] if only.branches.len() == 1);
        let otherwise = match (&node.default, rows.as_slice()) {
            (Some(default), _) => {
                let row = self.rows(default, arguments).pop();
                row.and_then(|mut row| row.results.pop()).unwrap_or_else(undefined).or_else(|_| undefined())
            }
            // As in `order := input.facts.order`, which is lacking as the fact is.
            (None, [row]) if is_one_body && row.variables.is_empty() && row.results.len() == 1 => {
                let is_reached = row.passes & !row.has_gap & !row.results[0].is_there();
                let choices =
                    [(is_doubted, Lack::Undefined(Need::Always).into()), (is_reached, row.results[0].only_lacking())];
                Sym::first(choices, undefined())
            }
            (None, _) => Sym::pick(is_doubted, Lack::Undefined(Need::Always).into(), undefined()),
        };
        Sym::first(found, otherwise)
    }

    /// Adds each value that it may give, with when it does. Only the first of its branches that holds counts.
    fn add_definition(
        &mut self,
        definition: &Definition,
        arguments: &[Sym],
        found: &mut Vec<(Term, Sym)>,
        all: &mut Vec<Row>,
    ) {
        let mut is_reached = Term::TRUE;
        for branch in &definition.branches {
            let (rows, Unsure { missed, errs }) = self.watching(|this| this.rows(branch, arguments));
            self.may_miss(is_reached & missed);
            self.may_err(is_reached & errs);
            let mut holds = Term::FALSE;
            for row in &rows {
                let (entry, gives) = (row.entry(Atom::Null.into()), row.some(row.gives()));
                if gives == Term::FALSE {
                    continue;
                }
                let value = if entry.item.depends_on(&row.variables) {
                    let place = self.place_of(&format!("{branch:p} {}", found.len()), arguments);
                    self.may_err(is_reached & gives & place.flag("conflict"));
                    Atom::Any(place.blaming(format!("a value from a loop at {}", definition.at)), Dialect::Rego).into()
                } else {
                    entry.item
                };
                found.push((is_reached & gives, value));
                holds = holds | gives;
            }
            all.extend(rows);
            is_reached = is_reached & !holds;
            if is_reached == Term::FALSE {
                break;
            }
        }
    }
}
