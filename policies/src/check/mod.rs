//! Types Rego against an agent.
//!
//! Each `deny`, `ask`, `warn` and `allow` is run on shapes in place of values, into every helper that
//! it uses. One piece of Rego may serve several actions and several agents, so a fault is only a
//! doubt until it is known that the same spot makes sense for none of them. What cannot be followed is
//! unknown, and nothing is said about it.

mod actions;
mod calls;
mod compare;
mod entries;
mod flow;
mod lapse;
mod members;
mod rules;
mod settings;
mod shape;
mod typed;
mod walk;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;
use std::sync::Arc;

use belay_ir::{Agent, Name, PolicySet, Type};

use crate::load::{self, Loaded};
use crate::{Fault, PolicyError, Stage};

/// A set of policies, read as far as it can be.
pub struct Rules<'a> {
    set: &'a PolicySet,
    loaded: Loaded,
    /// The definitions of each rule by its path under `data`, as the positions of a module and of a rule in it.
    definitions: BTreeMap<Vec<String>, Vec<(usize, usize)>>,
    /// Each module's path, to be shared by its spots.
    paths: Vec<Arc<str>>,
}

/// What was found for one agent.
#[derive(Default)]
pub struct Typing {
    /// Faults, unless some agent that shares the policy has the same spot among its `resolved`.
    pub doubts: BTreeMap<Spot, Remark>,
    pub resolved: HashSet<Spot>,
    /// Faults and warnings that hold whoever else uses the policy.
    pub remarks: Vec<Remark>,
    /// Where the rules name a part of the agent.
    pub mentions: Vec<(Arc<str>, Range<usize>, Declared)>,
    /// The actions that some rule could stop.
    pub gated: BTreeSet<Name>,
    /// The actions that a rule always stops, each with that rule's file and place.
    pub denied: BTreeMap<Name, (Arc<str>, Range<usize>)>,
}

/// One thing that a policy takes for granted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spot {
    pub path: Arc<str>,
    pub at: usize,
    /// Tells apart the spots of one place, such as the items of a list in the data.
    pub part: String,
}

#[derive(Clone, Debug)]
pub struct Remark {
    pub error: PolicyError,
    /// What the text at the error's place was probably meant to be.
    pub meant: Option<String>,
    pub declared: Option<Declared>,
}

/// The part of the agent that a remark is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Declared {
    Agent,
    Action(Name),
    Param(Name, Name),
    /// An input or a fact.
    Value(Name),
    Output,
}

/// A range of one module's text.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Place {
    module: usize,
    start: usize,
    end: usize,
}

/// The state of one check.
struct Checker<'a> {
    rules: &'a Rules<'a>,
    agent: &'a Agent,
    output: &'a Type,
    actions: actions::Index<'a>,
    stage: Stage,
    /// The rules being evaluated, the outermost first.
    open: Vec<(usize, usize)>,
    reached: HashSet<(usize, usize)>,
    mentioned: HashSet<(usize, usize, Declared)>,
    /// How many more steps helpers may take. Without a bound, nested ones could take exponential time.
    fuel: usize,
    /// The search for a near name is linear in the names, so it is made only so often.
    suggestions: std::cell::Cell<usize>,
    found: Typing,
}

impl<'a> Rules<'a> {
    pub fn read(set: &'a PolicySet) -> Self {
        let loaded = load::read(set);
        let mut definitions: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, module) in loaded.modules.iter().enumerate() {
            for (position, rule) in module.rules.iter().enumerate() {
                definitions.entry([&module.package[..], &rule.head].concat()).or_default().push((index, position));
            }
        }
        let paths = loaded.modules.iter().map(|module| module.path.as_str().into()).collect();
        Self { set, loaded, definitions, paths }
    }

    /// Why the set would not load.
    pub fn errors(&self) -> &[PolicyError] {
        &self.loaded.errors
    }

    /// The ready-made policies that the data has settings for.
    pub fn configured(&self) -> Vec<String> {
        let is_set = |root: &String| self.loaded.data["std"][root.trim_start_matches("std:")].as_object().is_ok();
        crate::ready_made().into_iter().map(|(root, _)| root).filter(is_set).collect()
    }

    /// `output` is the type of the agent's output.
    pub fn check(&self, agent: &Agent, output: &Type) -> Typing {
        let size: usize = self.loaded.modules.iter().map(|module| module.text.len()).sum();
        let mut checker = Checker {
            rules: self,
            agent,
            output,
            actions: actions::Index::of(agent),
            stage: Stage::Start,
            open: Vec::new(),
            reached: HashSet::new(),
            mentioned: HashSet::new(),
            fuel: 1_000_000 + 20 * size,
            suggestions: 2000.into(),
            found: Typing::default(),
        };
        checker.check_entries();
        checker.check_settings();
        let Checker { mut found, fuel, .. } = checker;
        // With helpers left unvisited, a spot may only seem to make no sense.
        found.doubts.retain(|spot, remark| !found.resolved.contains(spot) && (fuel > 0 || remark.meant.is_some()));
        found
    }

    /// Whether a file did not parse, so that a rule or some data may be out of sight.
    fn is_partial(&self) -> bool {
        self.errors().iter().any(|error| matches!(error.fault, Fault::Syntax | Fault::TooLarge))
    }
}

impl Checker<'_> {
    fn spot(&self, place: Place, part: &str) -> Spot {
        Spot { path: self.rules.paths[place.module].clone(), at: place.start, part: part.into() }
    }

    fn resolve(&mut self, place: Place, part: &str) {
        self.found.resolved.insert(self.spot(place, part));
    }

    /// Only where the text is just the name, and not a variable that holds it.
    fn mention(&mut self, place: Place, name: &str, declared: Declared) {
        if self.written(place) == name && self.mentioned.insert((place.module, place.start, declared.clone())) {
            self.found.mentions.push((self.rules.paths[place.module].clone(), place.start..place.end, declared));
        }
    }

    fn doubt(&mut self, place: Place, part: &str, remark: Remark) {
        let known = self.found.doubts.entry(self.spot(place, part)).or_insert_with(|| remark.clone());
        if known.meant.is_none() && remark.meant.is_some() {
            *known = remark;
        }
    }

    fn remark(&self, fault: Fault, place: Place, message: String, help: impl Into<String>) -> Remark {
        let error = PolicyError::new(fault, &self.rules.paths[place.module], place.start..place.end, message, help);
        Remark { error, meant: None, declared: None }
    }

    /// A remark on a name that is not among `known`. `otherwise` is the fix when there are none.
    fn unknown<'n>(
        &self,
        (fault, place): (Fault, Place),
        name: &str,
        known: impl IntoIterator<Item = &'n str>,
        (message, otherwise): (String, &str),
    ) -> Remark {
        let left = self.suggestions.replace(self.suggestions.get().saturating_sub(1));
        let known: Vec<&str> = known.into_iter().take(if left > 0 { usize::MAX } else { 64 }).collect();
        let meant = belay_ir::text::nearest(name, known.iter().copied()).map(str::to_owned);
        let help = belay_ir::text::suggest(name, known).unwrap_or_else(|| otherwise.into());
        Remark { meant, ..self.remark(fault, place, message, help) }
    }

    fn written(&self, place: Place) -> &str {
        self.rules.loaded.modules[place.module].text.get(place.start..place.end).unwrap_or_default()
    }

    /// Moves a remark to where a data file first has this string.
    fn in_data(&self, text: &str, mut remark: Remark) -> Remark {
        let is_edge = |side: Option<char>| side.is_none_or(|c| !c.is_alphanumeric() && c != '_');
        let find = |file: &str| {
            let whole = |(at, _): &(usize, &str)| {
                is_edge(file[..*at].chars().next_back()) && is_edge(file[at + text.len()..].chars().next())
            };
            file.match_indices(text).find(whole).map(|(at, _)| at..at + text.len())
        };
        let mut data = self.rules.set.files.iter().filter(|file| !file.path.ends_with(".rego"));
        match data.find_map(|file| Some((file, find(&file.text)?))) {
            Some((file, at)) => (remark.error.path, remark.error.at) = (file.path.clone(), at),
            None => remark.meant = None,
        }
        remark
    }
}
