//! One step of the machine: take in what arrived, then go on until something outside is needed.
//!
//! Each part looks only at the state, and returns to the loop after it records an event. So a run
//! that is folded from its log goes on exactly as one that never stopped.

mod answers;
mod calls;
mod cancel;
mod client;
mod consult;
mod decide;
mod finish;
mod funnel;
mod memory;
mod messages;
mod outcomes;
mod round;
mod route;
pub(crate) mod start;
mod sub;
mod user_changes;

use belay_ir::time::{Duration, Time};
use belay_ir::{Purpose, text};

pub(crate) use self::funnel::SHORTLIST;
pub(crate) use self::user_changes::read_with;
use crate::gate::input::Rulebook;
use crate::log::{CallId, Event, Record, Status, Wait, WaitKind, WaitsOn};
use crate::state::State;
use crate::state::usage::Spent;
use crate::{BadInput, Catalog, Command, Context, Input};

/// What a step came to. Its commands can be had only by storing its records.
#[derive(Debug, Default)]
pub struct Output {
    pub(crate) records: Vec<Record>,
    pub(crate) commands: Vec<Command>,
    pub(crate) wake_at: Option<Time>,
}

/// What a host is to do, now that the store has a step's records.
#[derive(Debug)]
#[non_exhaustive]
pub struct Receipt {
    pub commands: Vec<Command>,
    /// When to send [`Input::Wake`], if nothing else arrives first.
    pub wake_at: Option<Time>,
}

impl Output {
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// Has `append` store the records, and gives up the commands only if it did. After an error it can be tried again.
    pub fn commit<E>(&mut self, append: impl FnOnce(&[Record]) -> Result<(), E>) -> Result<Receipt, E> {
        append(&self.records)?;
        Ok(Receipt { commands: std::mem::take(&mut self.commands), wake_at: self.wake_at })
    }
}

pub(crate) struct Step<'a> {
    pub(crate) state: &'a mut State,
    pub(crate) catalog: &'a Catalog,
    pub(crate) context: Context<'a>,
    pub(crate) rules: Rulebook<'a>,
    /// The calls that lead to this sub-agent. Empty at the top.
    pub(crate) path: Vec<CallId>,
    /// Its limits, cut to what the agents above it have left.
    pub(crate) allowance: Spent,
    pub(crate) out: Output,
    /// Found in this pass: what people are being asked, and whether anything else is under way.
    pub(crate) waits: Vec<Wait>,
    pub(crate) busy: bool,
    /// An event did not fit the state, which is a bug in the engine.
    fault: Option<String>,
}

pub(crate) enum Flow {
    Again,
    Blocked,
}

impl<'a> Step<'a> {
    pub(crate) fn new(
        state: &'a mut State,
        catalog: &'a Catalog,
        context: Context<'a>,
        above: Rulebook<'a>,
    ) -> Result<Self, BadInput> {
        let own = context
            .policies
            .get(catalog.index())
            .ok_or_else(|| BadInput(format!("no policies were given for `{}`", catalog.agent().name)))?;
        let rules = Rulebook(above.0.into_iter().chain([own]).collect(), context.observer);
        state.live.revision = rules.revision();
        state.live.reads_facts = ["facts", "trust", "history", "inputs"].iter().any(|part| rules.reads(part));
        let context = Context { now: context.now.max(state.now), ..context };
        let allowance = Spent::of(&catalog.agent().limits);
        Ok(Self {
            state,
            catalog,
            context,
            rules,
            path: Vec::new(),
            allowance,
            out: Output::default(),
            waits: Vec::new(),
            busy: false,
            fault: None,
        })
    }

    pub(crate) fn emit(&mut self, event: Event) {
        match self.state.apply(self.context.now, &event) {
            Ok(()) => {
                self.state.keep_watch(Some(&event));
                self.out.records.push(Record { at: self.context.now, event });
            }
            Err(problem) => self.fault = Some(problem),
        }
    }

    pub(crate) fn take(&mut self, input: Input) -> Result<(), BadInput> {
        if !matches!(input, Input::Recover | Input::Person(_) | Input::From(..) | Input::Call(..) | Input::Cancel(_)) {
            self.state.pass_time(self.context.now);
        }
        match input {
            Input::Action(ref ticket, _) | Input::Model(ref ticket, _) if ticket.path.len() > self.path.len() => {
                return self.in_sub(ticket.path[self.path.len()], |sub| sub.take(input.clone()));
            }
            Input::Action(ticket, outcome) => self.action_returned(&ticket, outcome),
            Input::Model(ticket, outcome) => self.model_returned(&ticket, outcome),
            Input::Wake => {}
            Input::Recover => self.recover()?,
            Input::Person(answer) => self.hear(answer)?,
            Input::From(person, answer) => {
                let heard = self.hear(answer);
                self.emit(Event::Signed { by: person.id });
                heard?;
            }
            Input::Call(action, arguments) => self.take_request(action, arguments)?,
            Input::Cancel(person) => self.cancel(&person)?,
        }
        Ok(())
    }

    /// Goes on until the run ends, or waits for something outside.
    pub(crate) fn advance(&mut self) {
        if self.state.status == Status::Running {
            self.state.pass_time(self.context.now);
        }
        while self.state.status == Status::Running && self.fault.is_none() {
            (self.busy, self.out.wake_at) = (false, None);
            self.waits.clear();
            if matches!(self.turn(), Flow::Again) {
                continue;
            }
            match self.waits.first() {
                _ if self.busy || self.state.status != Status::Running => {}
                Some(wait) => self.emit(Event::Waiting { wait: wait.clone() }),
                None => self.fault = Some("the run is blocked on nothing".into()),
            }
            return;
        }
    }

    pub(crate) fn into_output(self) -> Result<Output, BadInput> {
        self.fault.map_or(Ok(self.out), |problem| {
            Err(BadInput(format!("the engine reached a state that it should not ({problem}); please report this")))
        })
    }

    fn expire_facts(&mut self) {
        let expired = self.state.facts.due_to_expire(self.state.now);
        if !expired.is_empty() {
            self.emit(Event::Expired { facts: expired });
        }
    }

    fn turn(&mut self) -> Flow {
        self.expire_facts();
        if self.state.admitted {
            self.memorize();
        }
        if self.state.consult.is_some() {
            return self.drive_consult();
        }
        let parts = [
            Self::admit,
            Self::sort_inbox,
            Self::ask_for_inputs,
            Self::drive_calls,
            Self::await_client,
            Self::conclude,
            Self::await_user,
            Self::reask,
            Self::undo_next,
        ];
        parts.into_iter().find_map(|part| part(self)).unwrap_or_else(|| self.next_round())
    }

    pub(crate) fn has_model(&self, purpose: Purpose) -> bool {
        self.context.profiles.contains_key(self.catalog.agent().profile(purpose))
            && self.state.watch.as_ref().is_none_or(|watch| watch.purposes.contains(&purpose))
    }

    pub(crate) fn wait(&self, kind: WaitKind, label: String, prompt: String, on: WaitsOn) -> Wait {
        let path: String = self.path.iter().map(|call| format!("c{call}.")).collect();
        Wait {
            id: format!("{}.{path}{label}", self.state.run),
            kind,
            prompt,
            on,
            call: None,
            expects: None,
            rules: Vec::new(),
            of: None,
            expires: None,
        }
    }

    pub(crate) fn wake_at(&mut self, at: Time) {
        self.busy = true;
        self.out.wake_at = Some(self.out.wake_at.map_or(at, |earlier| earlier.min(at)));
    }

    pub(crate) fn interrupt(&mut self, reason: String) -> Flow {
        self.emit(Event::Ended { status: Status::Interrupted, reason: Some(reason), reply: None });
        Flow::Again
    }

    /// The limit that is used up, if one is. Rounds are checked apart, since a round in hand may finish.
    pub(crate) fn limit_reached(&self) -> Option<String> {
        let (used, allowed, own) = (self.state.counted(), self.allowance, Spent::of(&self.catalog.agent().limits));
        let reached = [
            (used.time >= allowed.time, allowed.time == own.time, format!("time limit of {}", own.time), "time"),
            (
                used.tokens >= allowed.tokens,
                allowed.tokens == own.tokens,
                format!("limit of {} tokens", own.tokens),
                "tokens",
            ),
            (
                used.cost >= allowed.cost && !used.cost.is_zero(),
                allowed.cost == own.cost,
                format!("cost limit of {}", own.cost),
                "cost",
            ),
        ];
        reached.into_iter().find(|(reached, ..)| *reached).map(|(_, is_own, limit, kind)| {
            if is_own { limit } else { format!("limit on {kind} that its caller left it") }
        })
    }

    /// A conversation's limits count from each message, so a new message can take it up again.
    pub(crate) fn end_at_limit(&mut self, limit: &str) -> Flow {
        let missing = text::list(self.state.standing().needs.names(), 8);
        let reason = format!(
            "it reached the {limit}{}",
            if missing.is_empty() { missing } else { format!(", and still lacks {missing}") }
        );
        let status = if self.catalog.agent().goal.is_some() { Status::Failed } else { Status::Interrupted };
        self.emit(Event::Ended { status, reason: Some(reason), reply: None });
        Flow::Again
    }

    /// When to try again: after 1, 2, 4… seconds with jitter, or when the server said. `None` if that is past the time limit.
    pub(crate) fn retry_time(&self, what: &str, attempt: u32, asked: Option<Duration>) -> Option<Time> {
        let seed = belay_ir::digest(format!("{} {:?} {what} {attempt}", self.state.run, self.path));
        let jitter = i64::from_str_radix(&seed[..2], 16).unwrap_or(0);
        let backoff = Duration::seconds(1 << attempt.saturating_sub(1).min(6)).0;
        let pause = asked.unwrap_or(Duration(backoff + backoff / 1024 * jitter));
        (pause < self.time_left()).then(|| self.state.now.after(pause))
    }
}
