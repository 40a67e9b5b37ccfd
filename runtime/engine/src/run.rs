//! The engine's front: start a run, give it input, or fold it from its log.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use belay_ir::{FactRef, Purpose, Value};

use crate::books::{Book, Entry};
use crate::briefing::Briefing;
use crate::catalog::Catalog;
use crate::disclosure::fate::Fate;
use crate::disclosure::picture::{Picture, source_of};
use crate::disclosure::report::{report, waiting};
use crate::disclosure::{Audience, Disclosure};
use crate::error::{BadInput, Corrupt, Inconsistency};
use crate::input::{Input, Lead, Start};
use crate::inspect::Inspector;
use crate::intake::changes::Changes;
use crate::journal::Journal;
use crate::journal::context::Context;
use crate::log::{Asked, CallId, Event, Record, Status};
use crate::machine::client::{self, Unserved};
use crate::machine::command::{Command, Outbox, Output};
use crate::machine::session::{self, Answered};
use crate::machine::start::start as begin;
use crate::model::Tool;
use crate::query::standing::Standing;
use crate::query::waits::Waits;
use crate::report::{Report, Waiting};
use crate::state::State;
use crate::state::calls::Phase;
use crate::tally::{self, Tally};
use crate::{fold, ledgers, machine};

pub struct Run {
    state: State,
}

impl Run {
    pub fn start(catalog: Arc<Catalog>, start: Start, context: Context) -> Result<(Self, Output), BadInput> {
        let mut run = Self { state: State::new(catalog, context.now) };
        let output = run.step(context, |journal, outbox| {
            begin(journal, start)?;
            machine::advance(journal, outbox);
            Ok(())
        })?;
        Ok((run, output))
    }

    /// After an error the run must be folded from its log again, since some of the inputs may have been applied.
    pub fn handle(&mut self, inputs: Vec<Input>, context: Context) -> Result<Output, BadInput> {
        self.step(context, |journal, outbox| {
            inputs.into_iter().try_for_each(|input| machine::take(journal, input))?;
            machine::advance(journal, outbox);
            Ok(())
        })
    }

    /// Records the start, and goes no further.
    pub fn note_start(catalog: Arc<Catalog>, start: Start, context: Context) -> Result<(Self, Output), BadInput> {
        let mut run = Self { state: State::new(catalog, context.now) };
        let output = run.step(context, |journal, _| begin(journal, start))?;
        Ok((run, output))
    }

    /// Records the inputs and starts nothing, for when another driver has the run or this one is stopping.
    pub fn note(&mut self, inputs: Vec<Input>, context: Context) -> Result<Output, BadInput> {
        self.step(context, |journal, _| inputs.into_iter().try_for_each(|input| machine::take(journal, input)))
    }

    fn step(
        &mut self,
        context: Context,
        work: impl FnOnce(&mut Journal, &mut Outbox) -> Result<(), BadInput>,
    ) -> Result<Output, BadInput> {
        let catalog = self.state.catalog.clone();
        let mut journal = Journal::open(&mut self.state, &catalog, context, &[])?;
        let mut outbox = Outbox::default();
        work(&mut journal, &mut outbox)?;
        outbox.seal(journal)
    }

    /// Resume and replay are both this. It checks each claim of success against the facts before it.
    pub fn fold(catalog: Arc<Catalog>, records: &[Record]) -> Result<Self, Corrupt> {
        let Some(Record { at, event: Event::Started { .. } }) = records.first() else {
            return Err(Corrupt { index: 0, problem: Inconsistency::NoStart });
        };
        let mut run = Self { state: State::new(catalog, *at) };
        records.iter().try_for_each(|record| run.apply(record))?;
        Ok(run)
    }

    fn apply(&mut self, Record { at, event }: &Record) -> Result<(), Corrupt> {
        let index = self.state.events;
        let applied = fold::apply(&mut self.state, *at, event).and_then(|()| check_success(&self.state, event));
        applied.map_err(|problem| Corrupt { index, problem })
    }

    /// Goes on through events that another process has stored, for a driver that decides in one and acts in another.
    /// It gives the commands of the intents among them that may still await a reply.
    pub fn follow(&mut self, records: &[Record], context: Context) -> Result<Vec<Command>, BadInput> {
        let mut unanswered = BTreeMap::new();
        for (position, Record { event, .. }) in records.iter().enumerate() {
            unanswered.extend(event.asks().map(|asked| (asked, position)));
            if let Some(asked) = event.answers() {
                unanswered.remove(&asked);
            }
        }
        let (intents, mut commands) = (BTreeSet::from_iter(unanswered.into_values()), Vec::new());
        let catalog = self.state.catalog.clone();
        for (position, record) in records.iter().enumerate() {
            self.apply(record)?;
            if intents.contains(&position) {
                let mut journal = Journal::open(&mut self.state, &catalog, context, &[])?;
                commands.extend(Outbox::reissue(&mut journal, &record.event)?);
            }
        }
        Ok(commands)
    }

    /// Whether it has been sent, and has had no reply.
    pub fn awaits(&self, Asked { path, call }: &Asked) -> bool {
        self.state.descend(path).is_some_and(|state| match call {
            Some(call) => state.calls.get(*call).is_some_and(|call| call.phase == Phase::InFlight),
            None => state.consult.as_ref().is_some_and(|consult| consult.is_in_flight()),
        })
    }

    /// What the run's client may call now, or with `is_all` at any time.
    pub fn tools(&mut self, context: Context, is_all: bool) -> Result<Vec<Tool>, BadInput> {
        let catalog = self.state.catalog.clone();
        Ok(client::tools(&mut Journal::open(&mut self.state, &catalog, context, &[])?, is_all))
    }

    /// The write that a client last asked for, if that had to wait for a person.
    pub fn held_write(&self) -> Option<(String, Value)> {
        client::held_write(&self.state)
    }

    /// In a session, the gate's word on this call's result, or else on the call that was last asked for.
    pub fn answered(&self, call: Option<CallId>) -> Option<Answered> {
        session::answered(&self.state, call)
    }

    /// All that it is asking of people.
    pub fn requests(&self, audience: Audience) -> Vec<Waiting> {
        let shown = Disclosure::new(&self.state, audience);
        Waits { state: &self.state, path: &[] }.requests().iter().map(|wait| waiting(shown.wait(wait))).collect()
    }

    /// It is asking something of a person, or has been handed to one.
    pub fn needs_a_person(&self) -> bool {
        self.state.status == Status::Interrupted || !Waits { state: &self.state, path: &[] }.requests().is_empty()
    }

    /// Whether a message would be understood, other than as the answer to a question.
    pub fn reads_messages(&self, context: Context) -> bool {
        self.state.is_conversation() || context.profiles.contains_key(self.state.agent().profile(Purpose::Classify))
    }

    /// About the open request with this id.
    pub fn briefing(&mut self, id: &str, context: Context, audience: Audience) -> Result<Briefing, BadInput> {
        let (catalog, context) = (self.state.catalog.clone(), Context { observer: None, ..context });
        Briefing::of(&mut Journal::open(&mut self.state, &catalog, context, &[])?, id, audience)
    }

    /// `records` are this run's.
    pub fn fate_of(&self, records: &[Record], id: &str, audience: Audience) -> Option<Fate> {
        Fate::of(Disclosure::new(&self.state, audience), records, id)
    }

    /// The write that is next to be undone.
    pub fn write_to_undo(&self) -> Option<String> {
        self.state.recovery.undo.front().filter(|_| self.state.subs.is_empty()).map(|id| self.state.title(*id))
    }

    /// The books that it may have added to, each with its key in words.
    pub fn keys_of_books(&self) -> Vec<(Book, String)> {
        ledgers::keys(&self.state)
    }

    /// All that it has added to the books.
    pub fn entries(&self) -> Vec<Entry> {
        self.state.books.open().entries.clone()
    }

    /// What came of the client's last request: a result for each call, or why there is none.
    pub fn served(&self) -> Vec<Result<Value, Unserved>> {
        client::served(&self.state)
    }

    pub fn status(&self) -> Status {
        self.state.status
    }

    /// If it has nothing to do but poll, when it next does.
    pub fn sleeps_until(&self) -> Option<belay_ir::time::Time> {
        self.state.sleeps_until()
    }

    pub fn awaits_client(&self) -> bool {
        client::is_awaited(&self.state)
    }

    pub fn lead(&self) -> Lead {
        match (self.state.has_client, self.state.is_session) {
            (_, true) => Lead::Session,
            (true, _) => Lead::Client,
            _ => Lead::Own,
        }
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

    /// A message of the user's that asks for something else, which a new run should take.
    pub fn new_task(&self) -> Option<&str> {
        self.state.ending.new_task.as_deref()
    }

    /// With every value, as an admin sees it.
    pub fn report(&self) -> Report {
        self.report_for(Audience::Admin)
    }

    pub fn report_for(&self, audience: Audience) -> Report {
        report(Disclosure::new(&self.state, audience))
    }

    pub fn picture_for(&self, audience: Audience) -> Picture {
        let changes = Changes { state: &self.state, is_admin: false, quote: None };
        Picture::of(Disclosure::new(&self.state, audience), |fact| changes.dispute(&fact.to_string()).is_ok())
    }

    /// With every value, as an admin sees it.
    pub fn picture(&self) -> Picture {
        self.picture_for(Audience::Admin)
    }

    pub fn inspect(&self) -> Inspector<'_> {
        Inspector::of(&self.state)
    }

    /// `records` are this run's.
    pub fn tally(&self, records: &[Record]) -> Tally {
        Tally::of(&self.state, records)
    }

    /// What was said and returned in the window, and the facts. It holds only what the run's own model may see.
    pub fn for_a_judge(&self) -> (Vec<String>, serde_json::Value) {
        tally::for_a_judge(Disclosure::new(&self.state, Audience::Model))
    }

    /// The action of a call that has ended and whether it worked, if the agent keeps count of that.
    pub fn outcome_of(&self, call: CallId) -> Option<(&str, bool)> {
        let call = self.state.calls.get(call).filter(|_| self.state.agent().funnel.min_success.is_some())?;
        Some((&call.proposal.action, call.worked()?))
    }

    /// Each input and fact, with the call that gave it and the facts that it rests on.
    pub fn evidence(&self) -> Vec<(FactRef, Option<String>, Vec<FactRef>)> {
        let shown = Disclosure::new(&self.state, Audience::Admin);
        let mut evidence = Vec::new();
        for (fact, entry) in self.state.facts.iter() {
            let rests_on: BTreeSet<&FactRef> = entry.basis.facts().collect();
            evidence.push((fact.clone(), source_of(shown, entry), rests_on.into_iter().cloned().collect()));
        }
        evidence
    }

    pub(crate) fn state(&self) -> &State {
        &self.state
    }
}

fn check_success(state: &State, event: &Event) -> Result<(), Inconsistency> {
    let Event::Achieved { output } = event else { return Ok(()) };
    let standing = Standing::of(state);
    match &standing.output {
        _ if !standing.is_met() => Err(Inconsistency::GoalNotMet),
        Ok(derived) if derived != output => {
            Err(Inconsistency::WrongOutput { logged: output.brief(), derived: derived.brief() })
        }
        _ => Ok(()),
    }
}
