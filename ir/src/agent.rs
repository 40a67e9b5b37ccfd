//! An agent: its facts, goal, constraints and limits.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Duration;
use crate::{
    Action, Checkpoint, Decimal, Expr, Field, Funnel, Generated, Ledger, Memory, Name, Plan, PolicySet, Research,
    Supervise, Trigger, Type, Value, is_default,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Agent {
    pub name: Name,
    /// Declared in an imported file, so never the one that runs by default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub imported: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub instructions: Vec<Expr>,
    /// The model profile for every purpose that `models` does not list.
    #[serde(default, skip_serializing_if = "is_default")]
    pub model: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub models: BTreeMap<Purpose, Name>,
    pub policy: PolicySet,
    pub inputs: Vec<Input>,
    pub facts: BTreeMap<Name, Fact>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lets: BTreeMap<Name, Expr>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ledgers: BTreeMap<Name, Ledger>,
    /// Absent in a conversation.
    pub goal: Option<Goal>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: Option<Expr>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reply: Option<Expr>,
    /// Hard constraints without `on`. The others are with their actions.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hard: Vec<Condition>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub soft: Vec<Condition>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub assumptions: Vec<Condition>,
    pub actions: Vec<Action>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub filters: Vec<Filter>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub funnel: Funnel,
    #[serde(default, skip_serializing_if = "is_default")]
    pub memory: Memory,
    #[serde(default, skip_serializing_if = "is_default")]
    pub plans: Vec<Plan>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub generated: Option<Generated>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub research: Option<Research>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub checkpoints: Vec<Checkpoint>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub triggers: Vec<Trigger>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub supervise: Option<Supervise>,
    pub limits: Limits,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Input {
    pub field: Field,
    #[serde(default, skip_serializing_if = "is_default")]
    pub default: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fact {
    #[serde(rename = "type")]
    pub ty: Type,
    /// The type of the key, for a keyed fact.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Option<Type>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub expires: Option<Duration>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub correctable: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: bool,
    /// Its value until a source gives another.
    #[serde(default, skip_serializing_if = "is_default")]
    pub default: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Goal {
    pub text: Expr,
    pub criteria: Vec<Condition>,
}

/// A named expression that is meant to be true.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    pub name: Name,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: Option<Expr>,
    /// The expression as its author wrote it, for prompts and messages.
    pub text: String,
    pub expr: Expr,
}

impl Condition {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        [&self.expr].into_iter().chain(&self.description)
    }
}

/// A `drop` or an `only` rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// Keep just these actions, rather than drop them.
    pub only: bool,
    pub actions: Vec<Name>,
    pub when: Expr,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    pub rounds: u32,
    pub replans: u32,
    pub tokens: u64,
    pub time: Duration,
    /// Absent when the agent leaves it at the default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cost: Option<Value>,
    /// How long a request for approval stays good.
    pub approval: Duration,
}

impl Limits {
    pub fn cost(&self) -> Decimal {
        if let Some(Value::Number(cost)) = self.cost { cost } else { Decimal::from(5) }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            rounds: 50,
            replans: 3,
            tokens: 1_000_000,
            time: Duration::seconds(30 * 60),
            cost: None,
            approval: Duration::seconds(7 * 86_400),
        }
    }
}

/// Why a model is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Decide,
    Judge,
    Reply,
    Extract,
    Classify,
    Plan,
    Verify,
    Triage,
    Replan,
    Diagnose,
    Supervise,
    Summarize,
    Shortlist,
    Embed,
}

impl Purpose {
    pub const ALL: [(&str, Self); 14] = [
        ("decide", Self::Decide),
        ("judge", Self::Judge),
        ("reply", Self::Reply),
        ("extract", Self::Extract),
        ("classify", Self::Classify),
        ("plan", Self::Plan),
        ("verify", Self::Verify),
        ("triage", Self::Triage),
        ("replan", Self::Replan),
        ("diagnose", Self::Diagnose),
        ("supervise", Self::Supervise),
        ("summarize", Self::Summarize),
        ("shortlist", Self::Shortlist),
        ("embed", Self::Embed),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL.iter().find(|(_, purpose)| *purpose == self).map_or("", |(name, _)| name)
    }
}

impl Agent {
    pub const DEFAULT_PROFILE: &str = "default";
    pub(crate) const EMBEDDING_PROFILE: &str = "embeddings";

    pub fn input(&self, name: &str) -> Option<&Input> {
        self.inputs.iter().find(|input| &*input.field.name == name)
    }

    /// The type of an input or a fact; for a keyed fact, of one entry.
    pub fn type_of(&self, name: &str) -> Option<&Type> {
        self.facts.get(name).map(|fact| &fact.ty).or_else(|| Some(&self.input(name)?.field.ty))
    }

    pub fn is_keyed(&self, name: &str) -> bool {
        self.facts.get(name).is_some_and(|fact| fact.key.is_some())
    }

    pub fn is_hidden(&self, name: &str) -> bool {
        self.facts.get(name).is_some_and(|fact| fact.hidden)
    }

    /// Whether it is one of the facts that `research` fills.
    pub fn is_researched(&self, name: &str) -> bool {
        self.research.is_some() && [Research::EVIDENCE, Research::ANSWER].contains(&name)
    }

    /// The names of the inputs, then of the facts.
    pub fn value_names(&self) -> impl Iterator<Item = &str> {
        self.inputs.iter().map(|input| &*input.field.name).chain(self.facts.keys().map(|name| &**name))
    }

    pub fn criteria(&self) -> &[Condition] {
        self.goal.as_ref().map_or(&[], |goal| &goal.criteria)
    }

    /// The name of the model profile that serves a purpose.
    pub fn profile(&self, purpose: Purpose) -> &str {
        let supervisor =
            self.supervise.as_ref().and_then(|s| s.profile.as_ref()).filter(|_| purpose == Purpose::Supervise);
        let main = if purpose == Purpose::Embed { Some(Self::EMBEDDING_PROFILE) } else { self.model.as_deref() };
        supervisor.or(self.models.get(&purpose)).map(|name| &**name).or(main).unwrap_or(Self::DEFAULT_PROFILE)
    }

    /// Every expression of the agent, its actions and its plans.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let conditions = (self.criteria().iter().chain(&self.hard).chain(&self.soft).chain(&self.assumptions))
            .chain(self.checkpoints.iter().flat_map(|checkpoint| &checkpoint.checks))
            .chain(self.plans.iter().flat_map(|plan| plan.steps.iter().map(|step| &step.until)));
        (self.instructions.iter().chain(self.lets.values()).chain(&self.output).chain(&self.reply))
            .chain(self.goal.iter().map(|goal| &goal.text))
            .chain(self.research.iter().flat_map(|research| &research.question))
            .chain(conditions.flat_map(Condition::exprs))
            .chain(self.filters.iter().map(|filter| &filter.when))
            .chain(self.plans.iter().filter_map(|plan| plan.when.as_ref()))
            .chain(self.triggers.iter().filter_map(|trigger| trigger.when.as_ref()))
            .chain(self.actions.iter().flat_map(Action::exprs))
    }

    /// The inputs and facts that these expressions name, also through `let`.
    pub fn mentioned<'a>(&'a self, exprs: impl IntoIterator<Item = &'a Expr>) -> std::collections::BTreeSet<Name> {
        let mut facts = std::collections::BTreeSet::new();
        self.walk(exprs, |part| {
            if let Expr::Fact(name) | Expr::Entry(name, _) | Expr::Verified(name, _) = part {
                facts.insert(name.clone());
            }
        });
        facts
    }

    /// Whether these expressions have such a part, or a `let` that they use does.
    pub fn uses<'a>(&'a self, exprs: impl IntoIterator<Item = &'a Expr>, is_wanted: impl Fn(&Expr) -> bool) -> bool {
        let mut is_found = false;
        self.walk(exprs, |part| is_found |= is_wanted(part));
        is_found
    }

    /// Visits each part of these expressions, and of the `let`s that they use.
    pub fn walk<'a>(&'a self, exprs: impl IntoIterator<Item = &'a Expr>, mut visit: impl FnMut(&Expr)) {
        let mut pending: Vec<&Expr> = exprs.into_iter().collect();
        let mut lets = std::collections::BTreeSet::new();
        while let Some(expr) = pending.pop() {
            expr.walk(&mut |part| match part {
                Expr::Let(name) if lets.insert(name) => pending.extend(self.lets.get(name)),
                _ => visit(part),
            });
        }
    }
}
