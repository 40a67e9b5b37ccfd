//! What an editor asks about one root file: what each name stands for, and the type of each expression.

mod describe;
mod mentions;

use std::collections::BTreeMap;

use belay_dsl::{Span, ast};
use belay_ir::Type;

use crate::agent::{Lowered, World};
use crate::diagnostic::Note;
use crate::policy::Gate;
use crate::report::At;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Agent,
    Type,
    Input,
    Fact,
    Let,
    Action,
    Parameter,
    Tag,
    Criterion,
    Constraint,
    Step,
    Checkpoint,
    Test,
    /// A name that `for` binds.
    Local,
}

pub struct Symbol {
    pub kind: Kind,
    pub name: String,
    /// Its name where it is declared.
    pub place: Note,
    /// The agent in which the name means this, or for a parameter `agent/action`. Empty if it does everywhere.
    pub owner: String,
    /// Its declaration on one line, and what else there is to say in Markdown.
    pub signature: String,
    pub about: String,
}

impl Symbol {
    pub fn agent(&self) -> &str {
        self.owner.split('/').next().unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Index {
    pub symbols: Vec<Symbol>,
    /// Each use of a symbol, its declaration included. A shared action's are there once for each agent that takes it.
    pub mentions: Vec<(Note, usize)>,
    pub types: Vec<(Note, Type)>,
    /// Where each agent, action and test starts, with the agent whose names it sees.
    pub scopes: Vec<(Note, String)>,
    /// By kind, owner and name. Inputs, facts and `let` names are all filed as facts.
    by_name: BTreeMap<(Kind, String, String), usize>,
}

impl Index {
    pub(crate) fn build(world: &World, agents: &[Lowered], gates: &[Gate]) -> Self {
        let mut index = Self { types: world.report.take_types(), ..Self::default() };
        describe::declare(&mut index, world, agents);
        mentions::collect(&mut index, world, agents, gates);
        index
    }

    fn key(kind: Kind, owner: &str, name: &str) -> (Kind, String, String) {
        (if matches!(kind, Kind::Input | Kind::Let) { Kind::Fact } else { kind }, owner.into(), name.into())
    }

    fn declare(&mut self, (kind, owner): (Kind, &str), at: At, name: &ast::Name, signature: String, about: String) {
        let place = bare(at, name);
        self.by_name.entry(Self::key(kind, owner, &name.text)).or_insert(self.symbols.len());
        self.mentions.push((place.clone(), self.symbols.len()));
        self.symbols.push(Symbol { kind, name: name.text.clone(), place, owner: owner.into(), signature, about });
    }

    fn find(&self, kind: Kind, owner: &str, name: &str) -> Option<usize> {
        self.by_name.get(&Self::key(kind, owner, name)).copied()
    }

    fn mention(&mut self, (kind, owner): (Kind, &str), at: At, name: &ast::Name) {
        self.mentions.extend(self.find(kind, owner, &name.text).map(|symbol| (bare(at, name), symbol)));
    }
}

/// The place of a name, inside any backticks or quotes.
fn bare(at: At, name: &ast::Name) -> Note {
    let is_quoted = name.span.end - name.span.start > 2 && at.source.text[name.span.start..].starts_with(['`', '"']);
    at.note(if is_quoted { Span::new(name.span.start + 1, name.span.end - 1) } else { name.span }, "")
}
