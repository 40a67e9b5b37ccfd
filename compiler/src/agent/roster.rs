//! The actions of one agent: its own, and the shared ones that it takes.

use std::collections::{BTreeMap, BTreeSet};

use belay_dsl::ast::{self, Selector};
use belay_ir::{Field, Name};

use super::World;
use crate::diagnostic::{Code, Note};
use crate::expr::Checker;
use crate::files::File;
use crate::report::At;

pub(crate) struct Member<'a> {
    pub(crate) file: &'a File,
    pub(crate) at: At<'a>,
    pub(crate) syntax: &'a ast::Action,
    pub(crate) params: Vec<Field>,
}

impl Member<'_> {
    /// At its name.
    pub(crate) fn note(&self, message: impl Into<String>) -> Note {
        self.at.note(self.syntax.name.span, message)
    }

    pub(crate) fn report(&self, code: Code, message: String, help: impl Into<String>) {
        self.at.error(code, self.syntax.name.span, message, help);
    }
}

pub(crate) struct Roster<'a> {
    pub(crate) members: Vec<Member<'a>>,
    position: BTreeMap<&'a str, usize>,
    /// An action or a clause did not parse, so a tag may be out of sight.
    partial: bool,
}

fn tags(action: &ast::Action) -> impl Iterator<Item = &str> {
    let lists = action
        .clauses
        .iter()
        .filter_map(|(_, clause)| if let ast::Clause::Tags(tags) = clause { Some(tags) } else { None });
    lists.flatten().map(|tag| tag.text.as_str())
}

impl<'a> Roster<'a> {
    pub(super) fn gather(world: &World<'a>, file: &'a File, agent: &'a ast::Agent) -> Self {
        let at = world.at(file);
        let mut taken = BTreeSet::new();
        for selector in &agent.uses {
            let matching = world.shared.iter().enumerate().filter(|(_, (_, action))| match selector {
                Selector::Action(name) => action.name.text == name.text,
                Selector::Tag(tag) => tags(action).any(|own| own == tag.text),
            });
            let found: Vec<usize> = matching.map(|(index, _)| index).collect();
            match selector {
                _ if !found.is_empty() || !world.files.complete => taken.extend(found),
                Selector::Action(name) => {
                    let known = world.shared.iter().map(|(_, action)| &*action.name.text);
                    at.unknown("shared action", name, known, "declare it outside any agent, or `import` its file");
                }
                Selector::Tag(tag) => at.unknown(
                    "shared action with the tag",
                    tag,
                    world.shared.iter().flat_map(|(_, a)| tags(a)),
                    "add `tags #…` to one",
                ),
            }
        }
        let mut roster = Self::of(
            world,
            taken.into_iter().map(|index| world.shared[index]).chain(agent.actions.iter().map(|action| (file, action))),
        );
        roster.partial |= agent.broken.iter().any(|item| matches!(&*item.keyword, "action" | "use"));
        roster
    }

    pub(super) fn of(world: &World<'a>, actions: impl Iterator<Item = (&'a File, &'a ast::Action)>) -> Self {
        let mut roster = Self { members: Vec::new(), position: BTreeMap::new(), partial: !world.files.complete };
        for (file, syntax) in actions {
            let at = world.at(file);
            if roster.position.contains_key(&*syntax.name.text) {
                at.duplicate("action", &syntax.name);
                continue;
            }
            roster.partial |= syntax.has_errors;
            roster.position.insert(&syntax.name.text, roster.members.len());
            roster.members.push(Member {
                file,
                at,
                syntax,
                params: syntax.params.iter().map(|param| world.types.field(at, &param.field)).collect(),
            });
        }
        roster
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.position.get(name).copied()
    }

    pub(crate) fn find(&self, checker: &Checker, name: &ast::Name) -> Option<&Member<'a>> {
        self.members.get(self.position(&checker.action_name(name)?)?)
    }

    /// The positions of the actions that names and tags select.
    pub(crate) fn select(&self, checker: &Checker, selectors: &[Selector]) -> BTreeSet<usize> {
        let mut selected = BTreeSet::new();
        for selector in selectors {
            match selector {
                Selector::Action(name) => {
                    selected.extend(checker.action_name(name).and_then(|name| self.position(&name)))
                }
                Selector::Tag(tag) => {
                    let tagged: Vec<usize> = (0..self.members.len())
                        .filter(|&index| tags(self.members[index].syntax).any(|own| own == tag.text))
                        .collect();
                    if tagged.is_empty() && !self.partial {
                        let known = self.members.iter().flat_map(|member| tags(member.syntax));
                        checker.at.unknown(
                            "action with the tag",
                            tag,
                            known,
                            &format!("add `tags #{}` to an action", tag.text),
                        );
                    }
                    selected.extend(tagged);
                }
            }
        }
        selected
    }

    pub(crate) fn select_names(&self, checker: &Checker, selectors: &[Selector]) -> Vec<Name> {
        self.select(checker, selectors)
            .into_iter()
            .map(|index| self.members[index].syntax.name.text.as_str().into())
            .collect()
    }
}
