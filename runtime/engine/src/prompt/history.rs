//! The past as messages: what was said, what was called, and what came of each call.

use std::collections::HashSet;
use std::sync::Arc;

use belay_ir::{Action, FactRef, Name, Value, Via, text};

use crate::disclosure::parts::handle;
use crate::disclosure::{Disclosure, notation};
use crate::log::{Alarm, CallId, CauseKind, Remedy};
use crate::model::{Message, ModelReply, Stop};
use crate::prompt::blocks::{block, data, own_part};
use crate::prompt::facts::{Known, Showing, WORTH_A_REFERENCE, facts};
use crate::prompt::tools::MORE_TOOLS;
use crate::query::findings::open_inquiry;
use crate::state::State;
use crate::state::transcript::{Batch, CallOutcome, Observation, Turn};

/// A longer result that an open question has got its evidence from is left out afterwards.
const WORTH_LEAVING_OUT: usize = 800;
const MOST_COUNTED: usize = 32;

/// Each message, with whether it is work, which may be cut, as opposed to the user's words.
pub(super) fn messages(shown: Disclosure, showing: &mut Showing) -> Vec<(Arc<Message>, bool)> {
    let transcript = &shown.state.transcript;
    let mut messages = Vec::new();
    let opening = facts(shown, showing, Known::Early);
    if !opening.is_empty() {
        messages.push((Message::User(opening).into(), false));
    }
    if transcript.earlier.rounds > 0 {
        messages.push((Message::User(earlier(shown)).into(), false));
    } else if messages.is_empty() && !transcript.turns().next().is_some_and(Turn::is_users) {
        // Providers want a user to speak first, and this must not change when later turns come.
        messages.push((Message::User("Begin.".into()).into(), false));
    }
    if !transcript.earlier.attachments.is_empty() {
        messages.push((Message::Attachments(transcript.earlier.attachments.clone()).into(), false));
    }
    let mut narrator = Narrator { shown, showing, seen: HashSet::new() };
    for (position, line) in transcript.lines.iter().enumerate() {
        let turn = &line.turn;
        if matches!(turn, Turn::Auto(batch) if batch.shown.iter().all(|each| is_all_in_facts(shown.state, each))) {
            continue;
        }
        // The model must see the answer to its last call, even if it has seen the like before.
        if position + 1 == transcript.lines.len() {
            narrator.seen.clear();
        }
        let kept = line.message.get_or_init(|| (!has_long_result(turn)).then(|| narrator.message(turn).into()));
        if kept.is_some() {
            narrator.showing.results.extend(turn.observations().map(|each| each.call));
        }
        messages.push((kept.clone().unwrap_or_else(|| narrator.message(turn).into()), !turn.is_users()));
    }
    messages
}

/// Turns as plain lines, for a model that only reads about them.
pub(crate) fn as_lines<'a>(shown: Disclosure<'a>, turns: impl IntoIterator<Item = &'a Turn>) -> Vec<String> {
    let mut narrator = Narrator { shown, showing: &mut Showing::within(None), seen: HashSet::new() };
    let mut lines = Vec::new();
    for turn in turns {
        match narrator.message(turn) {
            Message::User(text) if turn.is_users() => lines.push(format!("user: {text}")),
            Message::User(text) => lines.push(text),
            Message::Attachments(files) => {
                lines.push(format!("attached: {}", text::list(files.iter().map(|file| &file.name), 8)))
            }
            Message::Assistant { text, calls, .. } => {
                lines.extend((!text.is_empty()).then(|| format!("agent: {text}")));
                lines.extend(
                    calls.iter().map(|(call, result)| format!("{}({}) -> {result}", call.name, call.arguments)),
                );
            }
        }
    }
    lines.iter().map(|line| data(text::clip(line, 1500))).collect()
}

/// What code fetched by itself and put whole into the facts needs no second telling, least of all if it proved wrong.
fn is_all_in_facts(state: &State, observation: &Observation) -> bool {
    let CallOutcome::Done { result, contradicted, .. } = &observation.outcome else { return false };
    let is_kept = |part: &Value| {
        let mut entries = state.calls[observation.call].provided.iter().filter_map(|fact| state.facts.get(fact));
        entries.any(|entry| (entry.is_usable() || entry.is_wrong()) && entry.value == *part)
    };
    let is_kept_by_field = || result.as_map().is_some_and(|fields| !fields.is_empty() && fields.values().all(is_kept));
    state.action_of(observation.call).is_some_and(Action::is_read)
        && contradicted.is_empty()
        && (is_kept(result) || is_kept_by_field())
}

/// How such a result is shown depends on the room and on the turns before it.
fn has_long_result(turn: &Turn) -> bool {
    turn.observations().any(|each| match &each.outcome {
        CallOutcome::Done { result, .. } => result.to_string().len() >= WORTH_A_REFERENCE,
        _ => false,
    })
}

/// The rounds before the window, in a size that does not grow with their number.
fn earlier(shown: Disclosure) -> String {
    let earlier = &shown.state.transcript.earlier;
    let quote = |text: &str| data(Value::from(text));
    let mut lines = vec![format!(
        "The first {} rounds, in short. What the user asked for still holds, and the facts below are complete.",
        earlier.rounds
    )];
    lines.extend(earlier.first_words.iter().map(|text| format!("The user said: {}", quote(text))));
    if earlier.left_out > 0 {
        lines.push(format!("({} messages are left out.)", earlier.left_out));
    }
    lines.extend(earlier.late_words.iter().map(|text| format!("The user said: {}", quote(text))));
    if !earlier.calls.is_empty() {
        let counts = earlier.calls.iter().map(|(action, counts)| match counts {
            (done, 0) => format!("{action} {done} ok"),
            (done, other) => format!("{action} {done} ok and {other} not"),
        });
        lines.push(format!("Calls: {}", text::list(counts, MOST_COUNTED)));
    }
    if !earlier.summary.is_empty() {
        lines.push(format!("Summary, which is data: {}", quote(&earlier.summary)));
    }
    block("earlier", lines)
}

/// Tells turns in order.
struct Narrator<'a, 's> {
    shown: Disclosure<'a>,
    showing: &'s mut Showing,
    /// The action, arguments and result of each long result that has been shown.
    seen: HashSet<(&'a Name, &'a Value, &'a Value)>,
}

impl<'a> Narrator<'a, '_> {
    fn message(&mut self, turn: &'a Turn) -> Message {
        let note = |text: String| Message::User(block("note", [data(text)]));
        match turn {
            Turn::User(text) => Message::User(text.clone()),
            Turn::Attached { attachments, .. } => Message::Attachments(attachments.clone()),
            Turn::Note(text) => note(self.shown.text(text)),
            Turn::Correction(correction) => note(self.correction(&correction.0, &correction.1)),
            Turn::Reopened(call) => note(format!(
                "{} was taken back, since it would go otherwise after the correction.",
                own_part(self.shown, *call)
            )),
            Turn::Auto(batch) => Message::User(block("results", [data(self.batch(batch, true))])),
            Turn::Model(reply, batches) => self.reply(reply, batches),
        }
    }

    fn reply(&mut self, reply: &ModelReply, batches: &'a [Batch]) -> Message {
        let mut calls = Vec::new();
        for (call, batch) in reply.calls.iter().zip(batches) {
            let asks_for_tools = call.name == MORE_TOOLS && batch.shown.is_empty();
            let result = if asks_for_tools {
                "ok".into()
            } else {
                batch.excerpt.clone().unwrap_or_else(|| self.batch(batch, false))
            };
            calls.push((call.clone(), result));
        }
        let text = if reply.stop == Stop::Complete { reply.text.clone() } else { text::clip(&reply.text, 400) };
        Message::Assistant { text, reasoning: reply.reasoning.clone(), opaque: reply.opaque.clone(), calls }
    }

    fn batch(&mut self, batch: &'a Batch, name_calls: bool) -> String {
        let mut lines = Vec::new();
        for each in &batch.shown {
            let call = if name_calls || batch.shown.len() > 1 {
                format!("{} -> ", own_part(self.shown, each.call))
            } else {
                String::new()
            };
            lines.push(call + &self.observation(each));
        }
        lines.extend((batch.more > 0).then(|| format!("and {} more calls", batch.more)));
        if lines.is_empty() { "not run".into() } else { lines.join("\n") }
    }

    /// Whatever a tool wrote is quoted, so that it cannot pass for Belay's own words.
    fn observation(&mut self, Observation { call, outcome }: &'a Observation) -> String {
        let shown = self.shown;
        let words = |text: &str| Value::from(shown.text_about(Some(*call), text).as_str());
        let names =
            |facts: &[FactRef]| text::list(facts.iter().map(|fact| shown.fact_ref(fact)), 20).replace('\n', " ");
        match outcome {
            CallOutcome::Refused(why) => format!("refused: {}", words(why)),
            CallOutcome::Failed(kind, message) => format!("failed ({}): {}", kind.name(), words(message)),
            CallOutcome::NotRun(why) => format!("not run: {}", words(why)),
            CallOutcome::Done { result, new, contradicted, progress } => {
                let mut lines = vec![self.result(*call, result)];
                lines.extend(
                    (!new.is_empty() && !shown.state.is_conversation()).then(|| format!("new facts: {}", names(new))),
                );
                lines.extend((!contradicted.is_empty()).then(|| format!("contradicted: {}", names(contradicted))));
                lines.extend((!progress).then(|| "nothing new".into()));
                lines.join("\n")
            }
        }
    }

    fn result(&mut self, id: CallId, result: &'a Value) -> String {
        let (state, call) = (self.shown.state, &self.shown.state.calls[id]);
        let disclosed = self.shown.result(id, result);
        let written = notation::write(&disclosed);
        let is_spent = open_inquiry(state).is_some_and(|inquiry| id < inquiry.gained_before);
        // The result of `via model` is only the model's own arguments.
        let is_own = state.action_of(id).is_none_or(|action| action.via == Via::Model);
        if !is_own && written.len() > if is_spent { WORTH_LEAVING_OUT } else { self.showing.large } {
            return self.showing.handle(&handle(id), &disclosed);
        }
        self.showing.results.insert(id);
        if is_own {
            "ok".into()
        } else if written.len() >= WORTH_A_REFERENCE && !self.seen.insert((&call.proposal.action, &call.args, result)) {
            "(the same as before)".into()
        } else {
            written
        }
    }

    /// What the model is told when something fires.
    fn correction(&self, alarm: &Alarm, remedy: &Remedy) -> String {
        let advice = match remedy {
            Remedy::Rollback(rollback) => {
                let fact = &rollback.cause.fact;
                match (rollback.cause.kind, rollback.cause.call) {
                    (CauseKind::Choice | CauseKind::Source, Some(call)) => {
                        format!("{} was taken back. Get {fact} another way.", own_part(self.shown, call))
                    }
                    (CauseKind::Reading, _) => format!("{fact} is read again, in case it was wrong."),
                    _ => format!("{fact} was never collected. Collect it first."),
                }
            }
            Remedy::Replan { why, changes, .. } if changes.is_empty() => format!("Do not go on as before ({why})."),
            Remedy::Replan { why, .. } => format!("The plan was revised: {why}."),
            Remedy::Clarify { question } => format!("The user was asked: {question}"),
            Remedy::Retry { .. } => "The call is made again.".into(),
            Remedy::Tell | Remedy::Interrupt => String::new(),
        };
        self.shown.text_about(alarm.call, format!("{}: {}. {advice}", alarm.title(), alarm.message).trim_end())
    }
}
