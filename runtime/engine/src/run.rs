//! The engine's front: start a run, give it input, or fold it from its log.

use std::sync::Arc;

use belay_ir::{FactRef, Value};

use crate::gate::input::Rulebook;
use crate::gate::reissue;
use crate::log::{CallId, Event, Record, Status};
use crate::model::Tool;
use crate::rehearse::watch::Watch;
use crate::report::Report;
use crate::state::State;
use crate::step::Step;
use crate::{BadInput, Catalog, Command, Context, Input, Output, Start};

pub struct Run {
    pub(crate) state: State,
}

/// A log that no run could have written.
#[derive(Debug, thiserror::Error)]
#[error("event {index} does not follow from those before it: {problem}")]
pub struct Corrupt {
    index: usize,
    problem: String,
}

impl Run {
    pub fn start(catalog: Arc<Catalog>, start: Start, context: Context) -> Result<(Self, Output), BadInput> {
        Self::start_watched(catalog, start, context, None)
    }

    pub(crate) fn start_watched(
        catalog: Arc<Catalog>,
        start: Start,
        context: Context,
        watch: Option<Box<Watch>>,
    ) -> Result<(Self, Output), BadInput> {
        let mut run = Self { state: State::new(catalog, context.now) };
        run.state.watch = watch;
        let output = run.step(context, |step| step.start(start))?;
        Ok((run, output))
    }

    /// After an error the run must be folded from its log again, since some of the inputs may have been applied.
    pub fn handle(&mut self, inputs: Vec<Input>, context: Context) -> Result<Output, BadInput> {
        self.step(context, |step| inputs.into_iter().try_for_each(|input| step.take(input)))
    }

    /// Records the inputs and starts nothing, for when another driver has the run or this one is stopping.
    pub fn note(&mut self, inputs: Vec<Input>, context: Context) -> Result<Output, BadInput> {
        let catalog = self.state.catalog.clone();
        let mut step = Step::new(&mut self.state, &catalog, context, Rulebook(Vec::new(), None))?;
        inputs.into_iter().try_for_each(|input| step.take(input))?;
        step.into_output()
    }

    /// Records the start, and goes no further.
    pub fn note_start(catalog: Arc<Catalog>, start: Start, context: Context) -> Result<(Self, Output), BadInput> {
        let mut run = Self { state: State::new(catalog.clone(), context.now) };
        let mut step = Step::new(&mut run.state, &catalog, context, Rulebook(Vec::new(), None))?;
        step.start(start)?;
        let output = step.into_output()?;
        Ok((run, output))
    }

    /// The positions of the intents that have had no reply. `records` are this run's.
    pub fn in_flight(&self, records: &[Record]) -> Vec<usize> {
        reissue::in_flight(&self.state, records)
    }

    /// The command of the intent that the records end with.
    pub fn reissue(catalog: Arc<Catalog>, records: &[Record], context: Context) -> Result<Option<Command>, BadInput> {
        let mut run = Self::fold(catalog.clone(), records).map_err(|error| BadInput(error.to_string()))?;
        let mut step = Step::new(&mut run.state, &catalog, context, Rulebook(Vec::new(), None))?;
        records.last().map_or(Ok(()), |intent| step.reissue(&intent.event))?;
        Ok(step.into_output()?.commands.pop())
    }

    /// What the run's client may call now.
    pub fn tools(&mut self, context: Context) -> Result<Vec<Tool>, BadInput> {
        let catalog = self.state.catalog.clone();
        Ok(Step::new(&mut self.state, &catalog, context, Rulebook(Vec::new(), None))?.tools())
    }

    /// What came of the client's last request: a result for each call, or why there is none.
    pub fn served(&self) -> Vec<Result<Value, String>> {
        self.state.served()
    }

    fn step(
        &mut self,
        context: Context,
        first: impl FnOnce(&mut Step) -> Result<(), BadInput>,
    ) -> Result<Output, BadInput> {
        let catalog = self.state.catalog.clone();
        let mut step = Step::new(&mut self.state, &catalog, context, Rulebook(Vec::new(), None))?;
        first(&mut step)?;
        step.advance();
        step.into_output()
    }

    /// Resume and replay are both this. It checks each claim of success against the facts before it.
    pub fn fold(catalog: Arc<Catalog>, records: &[Record]) -> Result<Self, Corrupt> {
        let Some(Record { at, event: Event::Started { .. } }) = records.first() else {
            return Err(Corrupt { index: 0, problem: "a log must begin with the start of its run".into() });
        };
        let mut state = State::new(catalog, *at);
        for (index, Record { at, event }) in records.iter().enumerate() {
            state
                .apply(*at, event)
                .and_then(|()| check_claim(&state, event))
                .map_err(|problem| Corrupt { index, problem })?;
        }
        Ok(Self { state })
    }

    pub fn status(&self) -> Status {
        self.state.status
    }

    pub fn awaits_client(&self) -> bool {
        self.state.awaits_client()
    }

    pub fn has_client(&self) -> bool {
        self.state.has_client
    }

    pub fn remembers(&self, fact: &str) -> bool {
        self.state.agent().memory.remember.contains_key(fact)
    }

    pub fn agent_name(&self) -> &str {
        &self.state.agent().name
    }

    pub fn principal(&self) -> &Value {
        &self.state.principal
    }

    pub fn report(&self) -> Report {
        self.state.report()
    }

    /// A message of the user's that asks for something else, which a new run should take.
    pub fn new_task(&self) -> Option<&str> {
        self.state.ending.new_task.as_deref()
    }

    /// The action of a call that has ended and whether it worked, if the agent keeps count of that.
    pub fn outcome_of(&self, call: CallId) -> Option<(&str, bool)> {
        let call = self.state.calls.get(call).filter(|_| self.state.agent().funnel.min_success.is_some())?;
        Some((&call.proposal.action, call.worked()?))
    }

    /// Each input and fact, with the call that gave it and the facts that it rests on.
    pub fn evidence(&self) -> Vec<(FactRef, Option<String>, Vec<FactRef>)> {
        let state = &self.state;
        let rests_on = |entry: &crate::state::facts::Entry| {
            entry.basis.facts().cloned().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
        };
        state.facts.iter().map(|(fact, entry)| (fact.clone(), self.source_of(entry), rests_on(entry))).collect()
    }
}

fn check_claim(state: &State, event: &Event) -> Result<(), String> {
    let Event::Achieved { output } = event else { return Ok(()) };
    let standing = state.standing();
    match &standing.output {
        _ if !standing.is_met() => Err("the log says that the goal was met, but its facts do not meet it".into()),
        Ok(derived) if derived != output => {
            Err(format!("the log has the output {}, but its facts give {}", output.brief(), derived.brief()))
        }
        _ => Ok(()),
    }
}
