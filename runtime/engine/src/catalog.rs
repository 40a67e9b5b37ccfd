//! One agent of a program, with the tables that rounds look things up in.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use belay_ir::{Action, Agent, Expr, FactRef, Fill, Function, Name, NoSuchAgent, Program, Type, Var, Via, text};
use belay_policy::{Doc, FactTypes};

use crate::error::BadInput;
use crate::provenance::{Provenance, Tracer};
use crate::recall::{Index, passages};

pub struct Catalog {
    program: Arc<Program>,
    index: usize,
    /// In the order of the agent's actions.
    actions: Vec<Entry>,
    positions: HashMap<Name, usize>,
    providers: HashMap<Name, Vec<usize>>,
    fallbacks: BTreeSet<Name>,
    /// The `hidden` facts and, in a sub-agent, the inputs that its caller fills from its own.
    hidden: BTreeSet<Name>,
    has_hidden_facts: bool,
    fact_types: FactTypes,
    recall_index: OnceLock<Index>,
    passages: OnceLock<Arc<[Vec<String>]>>,
}

/// What is worked out once about an action.
struct Entry {
    mentions: BTreeSet<Name>,
    /// Nothing but a change to one of those can change what its definition says.
    is_steady: bool,
    /// Nothing in its own definition can keep it from being offered.
    is_unconditional: bool,
    provenance: Provenance,
    service: OnceLock<Name>,
    doc: OnceLock<Doc>,
}

impl Catalog {
    /// The agent with this name or, given none, the program's main one.
    pub fn new(program: Arc<Program>, name: Option<&str>) -> Result<Arc<Self>, NoSuchAgent> {
        let index = program.select(name)?;
        Ok(Self::build(program, index, BTreeSet::new()))
    }

    /// The agent that a `via agent` action runs.
    pub(crate) fn sub_agent(&self, action: &Action) -> Option<Arc<Self>> {
        let Via::Agent(name) = &action.via else { return None };
        let index = self.program.select(Some(name)).ok()?;
        let hidden_inputs = self.provenance(&action.name).hidden_args.keys().cloned().collect();
        Some(Self::build(self.program.clone(), index, hidden_inputs))
    }

    fn build(program: Arc<Program>, index: usize, mut hidden: BTreeSet<Name>) -> Arc<Self> {
        let agent = &program.agents[index];
        hidden.extend(agent.facts.keys().filter(|name| agent.is_hidden(name)).cloned());
        let mut actions = Vec::new();
        let mut providers = HashMap::<Name, Vec<usize>>::new();
        for (position, provenance) in Tracer::new(agent, &hidden).actions().into_iter().enumerate() {
            let action = &agent.actions[position];
            actions.push(Entry {
                mentions: agent.mentioned(action.exprs()),
                is_steady: !agent.uses(action.exprs(), changes_between_facts),
                is_unconditional: is_unconditional(action),
                provenance,
                service: OnceLock::new(),
                doc: OnceLock::new(),
            });
            for fact in action.provided_facts() {
                providers.entry(fact.clone()).or_default().push(position);
            }
        }
        Arc::new(Self {
            fallbacks: agent.actions.iter().filter_map(|action| action.fallback.clone()).collect(),
            positions: agent.actions.iter().map(|action| action.name.clone()).zip(0..).collect(),
            has_hidden_facts: program.agents.iter().any(|agent| agent.facts.values().any(|fact| fact.hidden)),
            fact_types: FactTypes::of(agent),
            recall_index: OnceLock::new(),
            passages: OnceLock::new(),
            program,
            index,
            actions,
            providers,
            hidden,
        })
    }

    pub fn agent(&self) -> &Agent {
        &self.program.agents[self.index]
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn action(&self, name: &str) -> Option<&Action> {
        self.agent().actions.get(self.position(name)?)
    }

    /// Whether any agent of the program has a `hidden` fact. If none has, every audience is shown the same values.
    pub fn has_hidden_facts(&self) -> bool {
        self.has_hidden_facts
    }

    pub fn user_may_set(&self, name: &str) -> bool {
        let agent = self.agent();
        let is_asked_for = || self.providers(name).any(|action| matches!(action.via, Via::User(_)));
        agent.input(name).is_some() || agent.facts.get(name).is_some_and(|fact| fact.correctable || is_asked_for())
    }

    /// The agent's position in its program.
    pub(crate) fn index(&self) -> usize {
        self.index
    }

    pub(crate) fn position(&self, action: &str) -> Option<usize> {
        self.positions.get(action).copied()
    }

    fn entry(&self, action: &str) -> Option<&Entry> {
        self.actions.get(self.position(action)?)
    }

    /// The inputs and facts that an action's definition names, if it depends on nothing else.
    pub(crate) fn rests_on(&self, position: usize) -> Option<&BTreeSet<Name>> {
        self.actions.get(position).filter(|entry| entry.is_steady).map(|entry| &entry.mentions)
    }

    pub(crate) fn is_unconditional(&self, position: usize) -> bool {
        self.actions[position].is_unconditional
    }

    pub(crate) fn is_hidden(&self, name: &str) -> bool {
        self.hidden.contains(name)
    }

    pub(crate) fn provenance(&self, action: &str) -> &Provenance {
        static NONE: Provenance = Provenance { hidden_args: BTreeMap::new(), hidden_parts: Vec::new() };
        self.entry(action).map_or(&NONE, |entry| &entry.provenance)
    }

    /// The hidden facts whose values an expression gives away. `action` is the one that it is written in.
    pub(crate) fn reveals(&self, expr: &Expr, action: Option<&str>) -> BTreeSet<Name> {
        if self.hidden.is_empty() {
            return BTreeSet::new();
        }
        Tracer::new(self.agent(), &self.hidden).reveals(expr, action.map(|action| self.provenance(action)))
    }

    /// The same for the actions of any agents that have one name and go to one place.
    pub(crate) fn service<'a>(&'a self, action: &'a Action) -> &'a Name {
        let name = || format!("{} {}", action.name, serde_json::json!(action.via)).into();
        self.entry(&action.name).map_or(&action.name, |entry| entry.service.get_or_init(name))
    }

    /// `input.action`, as a policy gets it.
    pub(crate) fn action_doc(&self, action: &Action) -> Doc {
        let doc = || {
            let tags = Doc::list(action.tags.iter().map(|tag| (&**tag).into()));
            Doc::object([("name", (&*action.name).into()), ("effect", action.effect.name().into()), ("tags", tags)])
        };
        self.entry(&action.name).map_or_else(doc, |entry| entry.doc.get_or_init(doc).clone())
    }

    pub(crate) fn fact_types(&self) -> &FactTypes {
        &self.fact_types
    }

    pub(crate) fn recall_index(&self) -> &Index {
        self.recall_index.get_or_init(|| Index::of_actions(&self.agent().actions))
    }

    pub(crate) fn passages(&self) -> Arc<[Vec<String>]> {
        self.passages.get_or_init(|| self.agent().actions.iter().map(passages).collect()).clone()
    }

    pub(crate) fn action_names(&self) -> impl Iterator<Item = &str> {
        BTreeSet::from_iter(self.positions.keys().map(|name| &**name)).into_iter()
    }

    pub(crate) fn providers(&self, fact: &str) -> impl Iterator<Item = &Action> + use<'_> {
        self.positions_of_providers(fact).iter().map(|position| &self.agent().actions[*position])
    }

    pub(crate) fn positions_of_providers(&self, fact: &str) -> &[usize] {
        self.providers.get(fact).map_or(&[], Vec::as_slice)
    }

    /// Whether a source outside the run can give the fact again without changing anything.
    pub(crate) fn can_read_again(&self, fact: &str) -> bool {
        self.providers(fact).any(|action| action.is_read() && !matches!(action.via, Via::Eval(_) | Via::Model))
    }

    pub(crate) fn is_fallback(&self, action: &str) -> bool {
        self.fallbacks.contains(action)
    }

    /// The inputs and facts that any expression of the action names, even only in `known`.
    pub(crate) fn mentions(&self, action: &str) -> &BTreeSet<Name> {
        static NONE: BTreeSet<Name> = BTreeSet::new();
        self.entry(action).map_or(&NONE, |entry| &entry.mentions)
    }

    /// Whether a constraint or a precondition counts calls, so that they must be made one by one.
    pub(crate) fn counts_calls(&self, action: &Action) -> bool {
        let conditions = action.requires.iter().chain(&action.constraints).chain(&self.agent().hard);
        let mut exprs = conditions.map(|condition| &condition.expr).chain(self.agent().lets.values());
        exprs.any(|expr| expr.contains(|part| matches!(part, Expr::Called(_) | Expr::Total(..))))
    }

    /// Whether this names all the entries of a keyed fact.
    pub(crate) fn is_whole_map(&self, fact: &FactRef) -> bool {
        fact.key.is_none() && self.agent().is_keyed(&fact.name)
    }

    /// Reads `name` or `name[key]`.
    pub(crate) fn fact_ref(&self, written: &str) -> Result<FactRef, BadInput> {
        let agent = self.agent();
        let (name, key) = match written.trim().strip_suffix(']').and_then(|open| open.split_once('[')) {
            Some((name, key)) => (name.trim(), Some(key.trim().trim_matches(['"', '\'']).into())),
            None => (written.trim(), None),
        };
        if agent.type_of(name).is_none() {
            let fix = text::suggest(name, agent.value_names()).unwrap_or_else(|| "the agent declares none".into());
            return Err(BadInput::UnknownFact { name: name.into(), fix });
        }
        if key.is_some() && !agent.is_keyed(name) {
            return Err(BadInput::NotKeyed(name.into()));
        }
        Ok(FactRef { name: name.into(), key })
    }
}

/// The record of the arguments that a model fills.
pub(crate) fn open_type(action: &Action) -> Type {
    Type::Record(action.open_params().map(|param| param.field.clone()).collect())
}

/// Whether this part of an expression can come to another value while no fact changes.
pub(crate) fn changes_between_facts(part: &Expr) -> bool {
    use Expr as E;
    matches!(part, E::Var(Var::Principal) | E::Called(_) | E::Total(..) | E::Judge(..) | E::Call(Function::Now, _))
}

fn is_unconditional(action: &Action) -> bool {
    let may_be_unknown = |expr: &Expr| {
        matches!(expr, Expr::Fact(_) | Expr::Entry(..) | Expr::Let(_) | Expr::Verified(..) | Expr::Judge(..))
    };
    action.requires.is_empty()
        && action.constraints.is_empty()
        && action.postings.is_empty()
        && action.params.iter().all(|param| matches!(param.fill, Fill::Model))
        && !action.exprs().any(|expr| expr.contains(may_be_unknown))
}
