//! What a driver gives the engine for one step.

use std::collections::BTreeMap;

use belay_ir::time::Time;
use belay_ir::{Name, Purpose, Value};
use belay_policy::{Doc, Policies, Ruling, Stage, Verdict};

use crate::books::{Books, Entry};
use crate::breaker::Breakers;
use crate::input::Route;
use crate::log::Event;
use crate::secrets::Secrets;
use crate::state::view::View;

/// What is live rather than pinned to the run.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub now: Time,
    /// One for each agent of the program, in its order.
    pub policies: &'a [Policies],
    /// The model profiles that are configured. Without one, the solver decides.
    pub profiles: &'a BTreeMap<String, Route>,
    pub observer: Option<&'a dyn DecisionObserver>,
    /// Blanked wherever a tool or a person repeats them.
    pub secrets: &'a Secrets,
    /// Asked between the parts of a long step. If it says so, the step ends and asks to be woken at once.
    pub interrupt: Option<&'a (dyn Fn() -> bool + Sync)>,
    pub monitor: Option<&'a dyn Monitor>,
    /// What other runs have added to the totals. Without them, a run counts only itself.
    pub books: Option<&'a dyn Books>,
    /// In a test, which has no such books, the entries of its earlier runs.
    pub earlier: &'a [Entry],
    pub breakers: Option<&'a Breakers>,
}

impl<'a> Context<'a> {
    pub fn new(now: Time, policies: &'a [Policies], profiles: &'a BTreeMap<String, Route>) -> Self {
        Self {
            now,
            policies,
            profiles,
            observer: None,
            secrets: Secrets::none(),
            interrupt: None,
            monitor: None,
            books: None,
            earlier: &[],
            breakers: None,
        }
    }

    /// For asking policies about a run that is not being driven.
    pub(crate) fn without_models(now: Time) -> Self {
        static NONE: BTreeMap<String, Route> = BTreeMap::new();
        Self::new(now, &[], &NONE)
    }
}

/// Is shown each decision of the policies, and can change none.
pub trait DecisionObserver: Sync {
    /// Whether it wants the facts and the principal too, where no rule reads them.
    fn wants_whole_input(&self) -> bool;

    /// `policies` are those that decided, the top agent's first.
    fn saw(&self, stage: Stage, input: &Doc, verdict: &Verdict, policies: &[&Policies]);

    /// A host tells it this once the step is stored, so a step that is taken twice is told of once.
    fn ruled(&self, _call: &Ruled) {}
}

/// What came of one call, however often the gate was asked about it. One that is `Ask` is later allowed or denied too.
#[derive(Debug)]
pub struct Ruled {
    pub action: Name,
    pub ruling: Ruling,
    /// The rules and constraints that refused it.
    pub rules: Vec<String>,
}

/// A test that watches a run from inside a step, which may pass through a state and leave it again.
///
/// Its script stands in for the models, so no prompt is built.
pub trait Monitor: Sync {
    /// Whether the script answers for a model that is asked for this purpose.
    fn answers(&self, purpose: Purpose) -> bool;

    /// After each event of the top agent.
    fn after_event(&self, state: View, event: &Event);

    /// After each call is sent, a sub-agent's too. The state is the top agent's.
    fn after_call(&self, state: View, action: &Name, args: &Value);
}
