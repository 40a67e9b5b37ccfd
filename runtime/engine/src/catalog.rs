//! One agent of a program, with the tables that rounds look things up in.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use belay_ir::{Action, Agent, Expr, FactRef, Fill, Name, Program, Records, Type, Value, Via, text};
use jsonschema::Validator;
use serde_json::Value as Json;

use crate::recall::{Index, passages};

pub struct Catalog {
    program: Arc<Program>,
    index: usize,
    actions: BTreeMap<Name, Facts>,
    providers: BTreeMap<Name, Vec<usize>>,
    fallbacks: BTreeSet<Name>,
    /// By position, whether nothing in its own definition can keep an action from being offered.
    pub(crate) unconditional: Vec<bool>,
    index_of_words: OnceLock<Index>,
    passages: OnceLock<Arc<[Vec<String>]>>,
}

/// What is worked out once about an action.
struct Facts {
    position: usize,
    mentions: BTreeSet<Name>,
    arguments: OnceLock<Option<Validator>>,
    result: OnceLock<Option<Validator>>,
}

impl Catalog {
    /// The agent with this name or, given none, the program's main one.
    pub fn new(program: Arc<Program>, name: Option<&str>) -> Result<Arc<Self>, String> {
        let index = program.select(name)?;
        let agent = &program.agents[index];
        let (mut actions, mut providers) = (BTreeMap::new(), BTreeMap::<Name, Vec<usize>>::new());
        for (position, action) in agent.actions.iter().enumerate() {
            let mentions = agent.mentioned(action.exprs());
            actions.insert(
                action.name.clone(),
                Facts { position, mentions, arguments: OnceLock::new(), result: OnceLock::new() },
            );
            for fact in action.provides.iter().map(|provide| &provide.fact).collect::<BTreeSet<_>>() {
                providers.entry(fact.clone()).or_default().push(position);
            }
        }
        let fallbacks = agent.actions.iter().filter_map(|action| action.fallback.clone()).collect();
        let unconditional = agent.actions.iter().map(is_unconditional).collect();
        Ok(Arc::new(Self {
            program,
            index,
            actions,
            providers,
            fallbacks,
            unconditional,
            index_of_words: OnceLock::new(),
            passages: OnceLock::new(),
        }))
    }

    pub fn agent(&self) -> &Agent {
        &self.program.agents[self.index]
    }

    /// Whether any agent of the program has a `hidden` fact. If none has, every audience is shown the same.
    pub fn has_hidden_facts(&self) -> bool {
        self.program.agents.iter().any(|agent| agent.facts.values().any(|fact| fact.hidden))
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub(crate) fn index(&self) -> usize {
        self.index
    }

    pub fn action(&self, name: &str) -> Option<&Action> {
        self.agent().actions.get(self.actions.get(name)?.position)
    }

    pub(crate) fn position(&self, action: &str) -> Option<usize> {
        Some(self.actions.get(action)?.position)
    }

    pub(crate) fn recall_index(&self) -> &Index {
        self.index_of_words.get_or_init(|| Index::of_actions(&self.agent().actions))
    }

    pub(crate) fn passages(&self) -> Arc<[Vec<String>]> {
        self.passages.get_or_init(|| self.agent().actions.iter().map(passages).collect()).clone()
    }

    pub(crate) fn action_names(&self) -> impl Iterator<Item = &str> {
        self.actions.keys().map(|name| &**name)
    }

    pub(crate) fn providers(&self, fact: &str) -> impl Iterator<Item = &Action> {
        self.providers.get(fact).into_iter().flatten().map(|&position| &self.agent().actions[position])
    }

    pub(crate) fn is_fallback(&self, action: &str) -> bool {
        self.fallbacks.contains(action)
    }

    /// Whether any expression of the action names the fact, even only in `known`.
    pub(crate) fn mentions(&self, action: &str, fact: &str) -> bool {
        self.actions.get(action).is_some_and(|facts| facts.mentions.contains(fact))
    }

    /// Whether a constraint or a precondition counts calls, so that they must be made one by one.
    pub(crate) fn counts_calls(&self, action: &Action) -> bool {
        let conditions = action.requires.iter().chain(&action.constraints).chain(&self.agent().hard);
        conditions
            .map(|condition| &condition.expr)
            .chain(self.agent().lets.values())
            .any(|expr| expr.contains(|part| matches!(part, Expr::Called(_))))
    }

    pub(crate) fn user_may_set(&self, name: &str) -> bool {
        let agent = self.agent();
        let asked = || self.providers(name).any(|action| matches!(action.via, Via::User(_)));
        agent.input(name).is_some() || agent.facts.get(name).is_some_and(|fact| fact.correctable || asked())
    }

    /// Reads `name` or `name[key]`.
    pub(crate) fn fact_ref(&self, written: &str) -> Result<FactRef, String> {
        let agent = self.agent();
        let (name, key) = match written.trim().strip_suffix(']').and_then(|open| open.split_once('[')) {
            Some((name, key)) => (name.trim(), Some(key.trim().trim_matches(['"', '\'']).into())),
            None => (written.trim(), None),
        };
        if agent.type_of(name).is_none() {
            let fix = text::suggest(name, agent.value_names()).unwrap_or_else(|| "the agent declares none".into());
            return Err(format!("there is no input or fact `{name}`; {fix}"));
        }
        if key.is_some() && !agent.is_keyed(name) {
            return Err(format!("`{name}` has no keys; name it alone"));
        }
        Ok(FactRef { name: name.into(), key })
    }

    /// The record of the arguments that a model fills.
    pub(crate) fn open_type(action: &Action) -> Type {
        Type::Record(action.open_params().map(|param| param.field.clone()).collect())
    }

    /// Validates a model's arguments against the schema that it was offered.
    pub(crate) fn check_arguments(&self, action: &Action, arguments: &Json) -> Result<Value, String> {
        let validator = self.actions.get(&action.name).map(|facts| &facts.arguments);
        validate(validator, &Self::open_type(action), Records::Closed, arguments)
    }

    pub(crate) fn check_result(&self, action: &Action, result: &Json) -> Result<Value, String> {
        validate(self.actions.get(&action.name).map(|facts| &facts.result), &action.result, Records::Open, result)
    }
}

/// The type goes first: it also knows durations and times, and words its errors in the language's terms.
fn validate(
    cached: Option<&OnceLock<Option<Validator>>>,
    ty: &Type,
    records: Records,
    json: &Json,
) -> Result<Value, String> {
    let value = ty.conform(&Value::from_json(json)).map_err(|mismatch| mismatch.to_string())?;
    // A schema fails to build only on pattern syntax that JSON Schema lacks, and the type has matched that.
    let build = || {
        jsonschema::options().with_pattern_options(jsonschema::PatternOptions::regex()).build(&ty.schema(records)).ok()
    };
    let Some(Err(error)) =
        cached.and_then(|cached| cached.get_or_init(build).as_ref()).map(|validator| validator.validate(json))
    else {
        return Ok(value);
    };
    let problem = text::clip(&error.masked().to_string(), 300);
    Err(if error.instance_path().as_str().is_empty() {
        problem
    } else {
        format!("at {}: {problem}", error.instance_path())
    })
}

fn is_unconditional(action: &Action) -> bool {
    let may_be_unknown = |expr: &Expr| {
        matches!(expr, Expr::Fact(_) | Expr::Entry(..) | Expr::Let(_) | Expr::Verified(..) | Expr::Judge(..))
    };
    action.requires.is_empty()
        && action.constraints.is_empty()
        && action.params.iter().all(|param| matches!(param.fill, Fill::Model))
        && !action.exprs().any(|expr| expr.contains(may_be_unknown))
}
