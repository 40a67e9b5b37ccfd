//! What a user's change would do to a run, found by making it on a copy that is then thrown away.

use std::collections::BTreeSet;
use std::sync::Arc;

use belay_ir::{Condition, FactRef, Name, exact_json};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use crate::catalog::Catalog;
use crate::disclosure::{Audience, Disclosure};
use crate::error::BadInput;
use crate::input::Input;
use crate::journal::context::Context;
use crate::log::{CallId, Event, Record, Status};
use crate::query::standing::Standing;
use crate::run::Run;
use crate::state::State;
use crate::state::calls::Phase;
use crate::state::view::View;

#[derive(Default, Serialize, JsonSchema)]
pub struct Preview {
    /// The checks that read what changes.
    checks: Vec<Check>,
    /// The facts that would be worked out or read again.
    redone: Vec<String>,
    /// The choices that would be taken back or, if the run goes on, that may be.
    choices: Vec<String>,
    /// The writes that would be undone.
    undone: Vec<String>,
    /// The writes that have been made and that nothing will undo, although what they rested on changes.
    standing: Vec<String>,
    /// The other writes that have been made, if the run goes on and may yet undo them.
    in_question: Vec<String>,
    /// The calls that it would make at once, in order.
    calls: Vec<Call>,
    /// If it goes on, the actions by which it may write.
    may_write: Vec<Name>,
    /// It has a result now, and would no longer have that one.
    discards_result: bool,
    /// `running` if what comes next depends on a tool or a model.
    status: Option<Status>,
    /// Why it would stop, or what it would ask.
    reason: Option<String>,
    #[serde(with = "exact_json")]
    #[schemars(with = "Json")]
    output: Json,
}

#[derive(Serialize, JsonSchema)]
struct Check {
    name: Name,
    text: String,
    /// Whether it holds now, and just after the change. Null is unknown.
    before: Option<bool>,
    after: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Call {
    title: String,
    writes: bool,
}

/// Nothing is stored, called or counted.
///
/// Trying one value after another would give a hidden one away. So an audience from whom anything is hidden is told
/// only what rests on the change, which is the same for every value, and `status` is null.
pub fn preview(
    (catalog, records): (Arc<Catalog>, &[Record]),
    inputs: Vec<Input>,
    context: Context,
    audience: Audience,
) -> Result<Preview, BadInput> {
    let context = Context { observer: None, breakers: None, ..context };
    let is_blind = audience != Audience::Admin && catalog.has_hidden_facts();
    let (original, mut copy) = (Run::fold(catalog.clone(), records)?, Run::fold(catalog, records)?);
    let (before, shown) = (original.state(), Disclosure::new(original.state(), audience));
    let changed = changed_by(copy.note(inputs, context)?.records(), before);
    let mut preview = Preview { checks: checks(shown, copy.state(), &changed), ..Preview::default() };
    if is_blind {
        for check in &mut preview.checks {
            (check.before, check.after) = (None, None);
        }
        let rests_on_it = before.facts.downstream(changed.iter().cloned(), false);
        preview.redone = names(shown, rests_on_it.iter().filter(|fact| !changed.contains(fact)));
        preview.discards_result = before.ending.output.is_some();
        preview.leave_open(shown);
        return Ok(preview);
    }

    let output = copy.handle(Vec::new(), context)?;
    preview.follow(shown, copy.state(), output.records(), &changed);
    let report = copy.report_for(audience);
    preview.discards_result = before.ending.output.is_some() && before.ending.output != copy.state().ending.output;
    preview.standing = report.standing.into_iter().filter(|write| !preview.undone.contains(write)).collect();
    if matches!(report.status, Status::Running | Status::Waiting) {
        preview.leave_open(shown);
    }
    preview.status = Some(report.status);
    preview.reason = report.waiting.map(|wait| wait.prompt).or(report.reason);
    preview.output = report.output;
    Ok(preview)
}

impl Preview {
    /// Reads off what the copy has done.
    fn follow(&mut self, shown: Disclosure, after: &State, records: &[Record], changed: &BTreeSet<FactRef>) {
        let before = shown.state;
        let mut redone = Vec::new();
        for (fact, entry) in before.facts.iter().filter(|(fact, entry)| entry.is_usable() && !changed.contains(fact)) {
            let now = after.facts.get(fact).filter(|now| now.is_usable());
            if now.is_none_or(|now| now.source.call() != entry.source.call()) {
                redone.push(fact);
            }
        }
        self.choices = choices(before, redone.iter().copied()).map(|id| before.title(id)).collect();
        self.redone = names(shown, redone);
        // If the copy has stopped with a write still to undo, that undo has failed.
        let goes_on = matches!(after.status, Status::Running | Status::Waiting);
        let is_undone =
            |id: &CallId| after.calls[*id].phase == Phase::Undone || (goes_on && after.recovery.undo.contains(id));
        self.undone = before.writes_made().filter(is_undone).map(|id| before.title(id)).collect();
        for record in records {
            let (path, Event::Sent { call, .. }) = record.event.innermost() else { continue };
            let Some(agent) = after.descend(&path) else { continue };
            let writes = agent.action_of(*call).is_some_and(|action| !action.is_read());
            self.calls.push(Call { title: agent.title(*call), writes });
        }
    }

    /// What follows cannot be told, so everything that it could reach is named.
    fn leave_open(&mut self, shown: Disclosure) {
        let state = shown.state;
        let title = |id| shown.text(&state.title(id));
        let usable = state.facts.iter().filter(|(_, entry)| entry.is_usable()).map(|(fact, _)| fact);
        self.choices = choices(state, usable).map(title).collect();
        let is_named = |write: &String| self.undone.contains(write) || self.standing.contains(write);
        self.in_question = state.writes_made().map(title).filter(|write| !is_named(write)).collect();
        let writes = state.agent().actions.iter().filter(|action| !action.is_read());
        self.may_write = writes.map(|action| action.name.clone()).collect();
    }
}

fn changed_by(records: &[Record], before: &State) -> BTreeSet<FactRef> {
    let mut changed = BTreeSet::new();
    for record in records {
        if let Event::UserSet { fact, .. } | Event::Disputed { fact, .. } = &record.event {
            changed.insert(fact.clone());
            changed.extend(before.facts.within(fact).map(|(entry, _)| entry.clone()));
        }
    }
    changed
}

fn names<'f>(shown: Disclosure, facts: impl IntoIterator<Item = &'f FactRef>) -> Vec<String> {
    facts.into_iter().map(|fact| shown.fact_ref(fact).to_string()).collect()
}

/// The reads with open arguments that gave these facts.
fn choices<'f>(state: &State, facts: impl Iterator<Item = &'f FactRef>) -> impl Iterator<Item = CallId> {
    let calls: BTreeSet<CallId> = facts.filter_map(|fact| state.facts.get(fact)?.source.call()).collect();
    let is_choice = |id: &CallId| state.action_of(*id).is_some_and(|action| action.is_read() && !action.is_closed());
    calls.into_iter().filter(is_choice)
}

fn checks(shown: Disclosure, after: &State, changed: &BTreeSet<FactRef>) -> Vec<Check> {
    let (before, agent) = (shown.state, shown.state.agent());
    let reached = before.facts.downstream(changed.iter().cloned(), false);
    let (old, new) = (Standing::of(before).hard, Standing::of(after).hard);
    let at_checkpoints = agent.checkpoints.iter().flat_map(|checkpoint| &checkpoint.checks);
    let own = agent.criteria().iter().chain(&agent.soft).chain(&agent.assumptions).chain(at_checkpoints);
    let mut checks: Vec<Check> = Vec::new();
    for condition in own.chain(new.iter().map(|(condition, _)| &**condition)) {
        let Condition { name, text, expr, .. } = condition;
        let is_added =
            new.iter().any(|(each, _)| each.name == *name) && !old.iter().any(|(each, _)| each.name == *name);
        let named = agent.mentioned([expr]);
        let reads_it = changed.iter().chain(&reached).any(|fact| named.contains(&fact.name));
        let text = shown.text(text);
        if (is_added || reads_it) && !checks.iter().any(|check| check.name == *name && check.text == text) {
            let holds = |state| View::of(state).truth(expr).ok();
            checks.push(Check { name: name.clone(), text, before: holds(before), after: holds(after) });
        }
    }
    checks
}
