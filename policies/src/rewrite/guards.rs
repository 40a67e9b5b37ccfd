//! The tests by which a rule confines itself to some actions, so that it need not be evaluated for the others.

use regorus::Value;

use super::form::{Body, Root, Statement, Term};
use crate::value::{field, is_undefined, members};

pub(crate) enum Guard {
    Name(Vec<Value>),
    Effect(Vec<Value>),
    Tag(Value),
}

impl Guard {
    /// A guard counts only if nothing before it can raise an error. Otherwise leaving the rule out would turn a
    /// `policy_error` into a permission.
    pub(super) fn all_of(body: &Body) -> Vec<Self> {
        let mut guards = Vec::new();
        for statement in body.statements.iter().take_while(|statement| cannot_fail(statement.term())) {
            if let Statement::Test(term) = statement {
                guards.extend(Self::of(term));
            }
        }
        guards
    }

    fn of(test: &Term) -> Option<Self> {
        let (part, values) = match (test.builtin_name()?, test.arguments()) {
            ("equal", [Term::Const(value), part] | [part, Term::Const(value)]) => (part, vec![value.clone()]),
            ("internal.member_2", [part, Term::Const(values)]) => {
                (part, members(values)?.into_iter().map(|(_, value)| value.clone()).collect())
            }
            ("internal.member_2", [Term::Const(tag), part]) if part_of_action(part) == Some("tags") => {
                return Some(Self::Tag(tag.clone()));
            }
            _ => return None,
        };
        match part_of_action(part)? {
            "name" => Some(Self::Name(values)),
            "effect" => Some(Self::Effect(values)),
            _ => None,
        }
    }

    pub(crate) fn fits(&self, action: &Action) -> bool {
        // What is not as the engine writes it is left to the rule.
        match (self, &action.tags) {
            (Self::Name(names), _) => names.contains(&action.name),
            (Self::Effect(effects), _) => is_undefined(&action.effect) || effects.contains(&action.effect),
            (Self::Tag(tag), Value::Array(tags)) => tags.contains(tag),
            (Self::Tag(_), _) => true,
        }
    }
}

/// The parts of `input.action` that guards test.
pub(crate) struct Action {
    pub(crate) name: Value,
    effect: Value,
    tags: Value,
}

impl Action {
    /// One whose effect and tags may be any.
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.into(), effect: Value::Undefined, tags: Value::Undefined }
    }

    pub(crate) fn of(action: &Value) -> Self {
        let [name, effect, tags] = ["name", "effect", "tags"].map(|part| field(action, part).clone());
        Self { name, effect, tags }
    }
}

fn part_of_action(term: &Term) -> Option<&str> {
    match term.steps_from(Root::Input)? {
        [_, Term::Const(part)] if term.reads_input("action") => crate::value::text(part),
        _ => None,
    }
}

fn cannot_fail(term: &Term) -> bool {
    let compares =
        matches!(term.builtin_name(), Some("equal" | "neq" | "lt" | "lte" | "gt" | "gte" | "internal.member_2"));
    let is_safe = term.op().is_none() || compares || term.steps_from(Root::Input).is_some();
    is_safe && term.arguments().iter().all(cannot_fail)
}
