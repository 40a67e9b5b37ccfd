//! What is known of a rule's body so far: for which actions it can hold, and what it needs to be there.

use belay_ir::Name;

use super::actions::Actions;
use super::shape::Shape;
use super::{Place, Remark};

#[derive(Clone, Default)]
pub(super) struct Flow {
    pub(super) actions: Actions,
    /// It cannot hold for this agent.
    pub(super) never: bool,
    /// It may fail even for those actions.
    pub(super) conditional: bool,
    /// A guard listed the actions by name.
    pub(super) named: bool,
    /// A guard that rules out every action that an earlier one named.
    pub(super) excluded_at: Option<Place>,
    /// It reads something that is never there.
    pub(super) dead: Option<Remark>,
    pub(super) needs: Vec<Need>,
    /// What it asks to be present on purpose.
    pub(super) tested: Vec<Absent>,
    /// What it holds for the absence of.
    pub(super) handled: Vec<Absent>,
    pub(super) reads_result: bool,
}

/// A read that makes the body fail if it finds nothing.
#[derive(Clone)]
pub(super) struct Need {
    pub(super) what: Absent,
    pub(super) place: Place,
    /// The actions for which the read is made, once its own rule is through.
    pub(super) actions: Option<Actions>,
    /// It is an operand under `not`, which fails the rule if it is absent and does not make it hold.
    pub(super) is_negated: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Absent {
    Fact(Name),
    Input(Name),
    Argument(Name),
    /// An argument, and an action that the rule names and that has none such.
    Lacking(Name, usize),
    /// An optional field inside an argument.
    Field(String),
}

/// The variables of one body.
pub(super) struct Scope {
    pub(super) module: usize,
    /// `None` is declared and not yet bound.
    pub(super) variables: Vec<(String, Option<Shape>)>,
}

impl Flow {
    /// For a part that may fail without this one failing.
    pub(super) fn aside(&self) -> Self {
        Self { actions: self.actions.clone(), named: self.named, ..Self::default() }
    }

    pub(super) fn narrow(&mut self, actions: Actions) {
        self.never |= actions.is_empty();
        self.actions = actions;
    }

    pub(super) fn need(&mut self, what: Absent, place: Place) {
        self.conditional = true;
        if !self.needs.iter().any(|need| need.what == what) {
            self.needs.push(Need { what, place, actions: None, is_negated: false });
        }
    }

    pub(super) fn die(&mut self, remark: Remark) {
        self.conditional = true;
        self.dead.get_or_insert(remark);
    }

    /// The needs that it does not itself test for, tied to the actions that it ended with.
    pub(super) fn lapses(&self) -> impl Iterator<Item = Need> {
        let untested = self.needs.iter().filter(|need| !self.tested.contains(&need.what));
        untested.map(|need| Need { actions: need.actions.clone().or(Some(self.actions.clone())), ..need.clone() })
    }

    /// Goes on as a part that began [`aside`](Self::aside).
    pub(super) fn follow(&mut self, mut part: Flow) {
        self.never |= part.never;
        self.excluded_at = self.excluded_at.or(part.excluded_at);
        self.dead = self.dead.take().or(part.dead.take());
        self.follow_any(&[part]);
    }

    /// Goes on as one of these, which began [`aside`](Self::aside) and can each hold.
    pub(super) fn follow_any(&mut self, ways: &[Flow]) {
        let Some(first) = ways.first() else { return self.never = true };
        self.actions = Actions::union(ways.iter().map(|way| &way.actions));
        self.conditional |= ways.iter().any(|way| way.conditional);
        self.named = ways.iter().all(|way| way.named);
        let in_all = |need: &&Need| ways.iter().all(|way| way.needs.iter().any(|other| other.what == need.what));
        let new: Vec<Need> = first
            .needs
            .iter()
            .filter(in_all)
            .filter(|need| self.needs.iter().all(|own| own.what != need.what))
            .cloned()
            .collect();
        self.needs.extend(new);
        self.tested
            .extend(first.tested.iter().filter(|what| ways.iter().all(|way| way.tested.contains(what))).cloned());
        ways.iter().for_each(|way| self.take_notes(way));
        for list in [&mut self.tested, &mut self.handled] {
            list.sort();
            list.dedup();
        }
    }

    /// Keeps what a part learnt that holds whether or not the part does.
    pub(super) fn take_notes(&mut self, part: &Flow) {
        self.reads_result |= part.reads_result;
        let new: Vec<Absent> = part.handled.iter().filter(|what| !self.handled.contains(what)).cloned().collect();
        self.handled.extend(new);
    }
}

impl Scope {
    pub(super) fn new(module: usize) -> Self {
        Self { module, variables: Vec::new() }
    }

    pub(super) fn get(&self, name: &str) -> Option<&Option<Shape>> {
        self.variables.iter().rev().find(|(known, _)| known == name).map(|(_, shape)| shape)
    }

    pub(super) fn bind(&mut self, name: &str, shape: Shape) {
        if name != "_" {
            self.variables.push((name.into(), Some(shape)));
        }
    }

    pub(super) fn place(&self, span: &regorus::unstable::Span) -> Place {
        Place { module: self.module, start: span.start as usize, end: span.end as usize }
    }
}
