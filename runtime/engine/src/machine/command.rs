//! The commands that make a host act. Only this module builds them: an action's from a [`Permit`], and a model's
//! after the `model` gate. A host has them only in exchange for storing the step that led to them.

use belay_ir::time::{Duration, Time};
use belay_ir::{Action, Name, Purpose, Value};
use belay_policy::{Doc, Stage};

use crate::admission::permit::{Permit, idempotency_key};
use crate::books::{Entry, Fence};
use crate::error::BadInput;
use crate::input::Ticket;
use crate::journal::Journal;
use crate::journal::context::Ruled;
use crate::journal::gate::{self, Matter, Pass};
use crate::log::{Asked, CallId, Event, Record, Task};
use crate::model::{ModelRequest, Wants};
use crate::prompt;
use crate::query::findings::open_inquiry;
use crate::query::target::Target;
use crate::state::State;

/// What a step came to. Its commands can be had only by storing its records.
#[derive(Debug, Default)]
pub struct Output {
    records: Vec<Record>,
    commands: Vec<Command>,
    wake_at: Option<Time>,
    entries: Vec<Entry>,
    fences: Vec<Fence>,
    ruled: Vec<Ruled>,
}

/// What a host is to do, now that the store has a step's records.
#[derive(Debug)]
#[non_exhaustive]
pub struct Receipt {
    pub commands: Vec<Command>,
    /// When to send `Input::Wake`, if nothing else arrives first.
    pub wake_at: Option<Time>,
    pub ruled: Vec<Ruled>,
}

impl Output {
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// What it adds to the books, and how those must stand. Both belong in the transaction with its records.
    pub fn postings(&self) -> (&[Entry], &[Fence]) {
        (&self.entries, &self.fences)
    }

    /// Has `append` store the records, and gives up the commands only if it did. After an error it can be tried again.
    pub fn commit<E>(&mut self, append: impl FnOnce(&[Record]) -> Result<(), E>) -> Result<Receipt, E> {
        append(&self.records)?;
        let (commands, ruled) = (std::mem::take(&mut self.commands), std::mem::take(&mut self.ruled));
        Ok(Receipt { commands, wake_at: self.wake_at, ruled })
    }
}

/// The commands of the step in hand.
#[derive(Default)]
pub(crate) struct Outbox(Vec<Command>);

impl Outbox {
    pub(crate) fn seal(self, mut journal: Journal) -> Result<Output, BadInput> {
        let (own, fences) = (journal.state().books.clone(), std::mem::take(&mut journal.fences));
        let entries =
            journal.shelf.books.map(|_| own.open().entries[journal.shelf.stored..].to_vec()).unwrap_or_default();
        let ruled = std::mem::take(&mut journal.ruled);
        let (records, wake_at) = journal.close()?;
        Ok(Output { records, commands: self.0, wake_at, entries, fences, ruled })
    }

    /// Gives whether the call goes to the host. The engine carries out any other itself.
    pub(super) fn send_call(&mut self, journal: &Journal, permit: Permit) -> bool {
        let (id, Some(target)) = permit.into_parts() else { return false };
        let Some(action) = journal.action_of(id) else { return false };
        let (state, call) = (journal.state(), &journal.state().calls[id]);
        self.0.push(Command::Action(ActionCall {
            ticket: Ticket { path: journal.path.clone(), id, attempt: call.attempts },
            action: action.name.clone(),
            args: call.request_args(action).into(),
            target,
            // Cutting a write short would only leave its outcome unknown.
            timeout: if action.is_read() { action.timeout.min(journal.time_left()) } else { action.timeout },
            key: idempotency_key(journal, action, &call.args),
            reuse: reuse(state, id, action),
            caller: caller(state),
        }));
        true
    }

    /// Asks the gate about the pending question to a model and, if it agrees, records that and sends it.
    pub(super) fn ask_model(&mut self, journal: &mut Journal, id: usize, purpose: Purpose, profile: Name) -> Pass {
        let is_own = *profile == *journal.agent().profile(purpose);
        let subject = if is_own { format!("model {id}") } else { format!("model {id} {profile}") };
        let matter = Matter::new(Stage::Model, Some(purpose.name()), subject);
        let pass = gate::pass(journal, &matter, &[("model", model_doc(&profile, purpose))]);
        if let Pass::Cleared = pass {
            let speech = is_speaking(journal).then_some(journal.state().events);
            journal.emit(Event::ModelAsked { purpose, profile, speech });
            self.send_question(journal, speech);
        }
        pass
    }

    fn send_question(&mut self, journal: &Journal, speech: Option<usize>) {
        let state = journal.state();
        let Some(consult) = state.consult.as_ref().filter(|consult| consult.is_in_flight()) else { return };
        let route = journal.context.profiles.get(&*consult.profile).cloned().unwrap_or_default();
        let request = match journal.context.monitor {
            Some(_) => ModelRequest { system: String::new(), messages: Vec::new(), wants: Wants::Text },
            None => prompt::request(state, consult, &route),
        };
        self.0.push(Command::Model(ModelCall {
            ticket: Ticket { path: journal.path.clone(), id: consult.id, attempt: consult.attempts },
            profile: consult.profile.clone(),
            purpose: consult.task.purpose(),
            request,
            time_left: journal.time_left(),
            speech,
            caller: caller(state),
        }));
    }

    /// The command of an intent that is stored, for a driver that decides in one process and acts in another.
    /// The state is that just after the intent.
    pub(crate) fn reissue(journal: &mut Journal, intent: &Event) -> Result<Option<Command>, BadInput> {
        let mut outbox = Self::default();
        match intent {
            Event::Sub { call, event } => journal.in_sub(*call, |sub| {
                outbox.0.extend(Self::reissue(sub, event)?);
                Ok(())
            })?,
            Event::Sent { call, .. } => {
                if let Some(permit) = Permit::of_intent(journal.state(), *call) {
                    outbox.send_call(journal, permit);
                }
            }
            Event::ModelAsked { speech, .. } => outbox.send_question(journal, *speech),
            _ => {}
        }
        Ok(outbox.0.pop())
    }
}

/// Under a goal a model's words can only become a call, and the answer to an open question is checked first.
fn is_speaking(journal: &Journal) -> bool {
    let state = journal.state();
    journal.path.is_empty()
        && state.consult.as_ref().is_some_and(|consult| match consult.task {
            Task::Reply | Task::Aside => true,
            Task::Decide => state.is_conversation() && open_inquiry(state).is_none(),
            _ => false,
        })
}

pub(crate) fn model_doc(profile: &str, purpose: Purpose) -> Doc {
    Doc::object([("profile", profile.into()), ("purpose", purpose.name().into())])
}

fn caller(state: &State) -> Caller {
    Caller { run: state.run.clone(), principal: state.principal.clone() }
}

fn reuse(state: &State, id: CallId, action: &Action) -> Reuse {
    if !action.is_read() {
        return Reuse::Spoils;
    }
    if action.poll.is_some() || action.pages.is_some() {
        return Reuse::Never;
    }
    let lifetimes = action.provides.iter().map(|provide| state.agent().facts.get(&provide.fact)?.expires);
    // `None` is the least, so one fact that never expires rules it out.
    let Some(lifetime) = lifetimes.min().flatten() else { return Reuse::Never };
    let call = &state.calls[id];
    let is_same =
        |other: &CallId| state.calls[*other].proposal.action == action.name && state.calls[*other].args == call.args;
    // Whatever is read a second time, or to be sure, must be read for real.
    let may_be_old = call.attempts == 1
        && state.recovery.refutations == 0
        && state.recovery.corrections.is_empty()
        && !action.provides.iter().any(|provide| provide.verified)
        && !state.calls.history.iter().any(is_same);
    Reuse::Read { lifetime, may_be_old }
}

#[derive(Debug)]
pub enum Command {
    Action(ActionCall),
    Model(ModelCall),
}

impl Command {
    pub fn asks(&self) -> Asked {
        match self {
            Self::Action(call) => Asked { path: call.ticket.path.clone(), call: Some(call.ticket.id) },
            Self::Model(call) => Asked { path: call.ticket.path.clone(), call: None },
        }
    }
}

/// Whom a call is made for.
#[derive(Debug)]
pub struct Caller {
    pub run: Name,
    pub principal: Value,
}

/// What a call means to a cache of reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reuse {
    Never,
    /// Its result holds for this long. `may_be_old`: an earlier one will do for this call.
    Read {
        lifetime: Duration,
        may_be_old: bool,
    },
    /// A write, after which no earlier result is to be trusted.
    Spoils,
}

#[derive(Debug)]
pub struct ActionCall {
    ticket: Ticket,
    action: Name,
    args: Value,
    target: Target,
    timeout: Duration,
    key: String,
    reuse: Reuse,
    caller: Caller,
}

impl ActionCall {
    pub fn ticket(&self) -> &Ticket {
        &self.ticket
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    pub fn reuse(&self) -> Reuse {
        self.reuse
    }

    pub fn is_write(&self) -> bool {
        self.reuse == Reuse::Spoils
    }

    pub fn action(&self) -> &str {
        &self.action
    }

    /// A record. Its `Display` is JSON text with every digit.
    pub fn args(&self) -> &Value {
        &self.args
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// The same for every attempt at one effect, across retries and crashes.
    pub fn idempotency_key(&self) -> &str {
        &self.key
    }
}

#[derive(Debug)]
pub struct ModelCall {
    ticket: Ticket,
    profile: Name,
    purpose: Purpose,
    request: ModelRequest,
    time_left: Duration,
    speech: Option<usize>,
    caller: Caller,
}

impl ModelCall {
    pub fn ticket(&self) -> &Ticket {
        &self.ticket
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    pub fn profile(&self) -> &str {
        &self.profile
    }

    pub fn purpose(&self) -> Purpose {
        self.purpose
    }

    pub fn request(&self) -> &ModelRequest {
        &self.request
    }

    /// Present if the user may see its words as they come. It is that of its `ModelAsked`.
    pub fn speech(&self) -> Option<usize> {
        self.speech
    }

    /// What the run's time limit leaves.
    pub fn time_left(&self) -> Duration {
        self.time_left
    }
}
