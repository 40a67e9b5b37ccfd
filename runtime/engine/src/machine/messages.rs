//! A message in the middle of a run. A model says what it holds. Code accepts a value that is in the user's own
//! words, and asks the user about any other.

use belay_ir::{Purpose, Type, Value, text};

use crate::error::BadInput;
use crate::input::Typed;
use crate::intake::changes::Changes;
use crate::intake::words::UserWords;
use crate::journal::gate::{self, Pass};
use crate::journal::{Flow, Journal};
use crate::log::{Claim, Event, Requirement, Status, Task, Wait, WaitKind, WaitsOn};
use crate::machine::user_changes::{answer, change, read_answer, sorts_messages};
use crate::replies::{Quoted, Reading, UserChange};

const MOST_CHANGES: usize = 32;

/// Why a change that a model read from a message is not made.
#[derive(Debug, thiserror::Error)]
enum Rejected {
    #[error("the user never wrote {0:?}")]
    NotQuoted(String),
    #[error("no question is open")]
    NoQuestion,
    #[error("this run has only begun")]
    TooEarly,
    #[error("that is not a kind of change")]
    UnknownKind,
    #[error(transparent)]
    Invalid(#[from] BadInput),
}

pub(super) fn receive(journal: &mut Journal, text: String) -> Result<(), BadInput> {
    if journal.state().is_session {
        journal.emit(Event::Message { text, sort: false });
        return Ok(());
    }
    if !journal.state().person.claims.is_empty() {
        if let Ok(Value::Bool(confirmed)) = Type::Bool.read(text.trim_end_matches(['.', '!', '。', '！'])) {
            settle_claim(journal, confirmed);
            return Ok(());
        }
        // They have moved on, and what they did not confirm is not done.
        while !journal.state().person.claims.is_empty() {
            settle_claim(journal, false);
        }
    }
    let sort = sorts_messages(journal);
    match journal.waits().question() {
        Some(question) if !sort => {
            let value = read_answer(journal, &question, &Typed::Text(text))?;
            answer(journal, &question, value);
        }
        None if !sort && journal.state().ending.output.is_some() => return Err(BadInput::FollowUpNeedsModel),
        _ => journal.emit(Event::Message { text, sort }),
    }
    Ok(())
}

pub(super) fn sort_inbox(journal: &mut Journal) -> Option<Flow> {
    journal.state().person.inbox.front()?;
    let extracts = journal.waits().missing_input().is_some() && journal.has_model(Purpose::Extract);
    Some(journal.want(if extracts { Task::Extract } else { Task::Classify }))
}

pub(super) fn sorted(journal: &mut Journal, Reading { mut changes }: Reading) {
    changes.truncate(MOST_CHANGES);
    // The answer goes first, since any other change withdraws the question.
    changes.sort_by_key(|each| !matches!(each.change, UserChange::Answer { .. }));
    let message = journal.state().person.inbox.front().cloned().unwrap_or_default();
    let mut refused = Vec::new();
    for each in &changes {
        if let Err(problem) = apply(journal, each, &message) {
            refused.push(format!("{}: {problem}", each.change.title()));
        }
    }
    journal.emit(Event::MessageSorted { refused });
    let ending = &journal.state().ending;
    if ending.new_task.is_some() && ending.output.is_some() {
        journal.emit(Event::Ended { status: Status::Finished, reason: None, reply: ending.reply.clone() });
    }
}

fn apply(journal: &mut Journal, Quoted { quote, change: read }: &Quoted, message: &str) -> Result<(), Rejected> {
    let (words, quote) = (UserWords::new(message), &*quote.0);
    if !words.contains(quote) {
        return Err(Rejected::NotQuoted(text::clip(quote, 80)));
    }
    let changes = Changes { state: journal.state(), is_admin: false, quote: Some(quote) };
    let event = match read {
        UserChange::Answer { value } => match journal.waits().question().ok_or(Rejected::NoQuestion)? {
            Wait { on: WaitsOn::Input(name), .. } => changes.correction(&name, &Typed::Text(value.0.clone()))?,
            question => return answer_from_words(journal, question, &value.0, quote, &words),
        },
        UserChange::Fact { name, value } if value.0.is_empty() => changes.dispute(&name.0)?,
        UserChange::Fact { name, value } => changes.correction(&name.0, &Typed::Text(value.0.clone()))?,
        UserChange::Constraint { name, op, value } => {
            let compared = changes.comparison(&name.0, &op.0, &value.0);
            changes.constraint(quote, compared.unwrap_or_else(|_| Requirement::Judged(quote.into())))
        }
        UserChange::Lift { name } => {
            let constraint = changes.own_constraint(&name.0)?;
            let is_named = match &constraint.requirement {
                _ if words.contains(&constraint.name) => true,
                Requirement::Compare { value, .. } => words.state(value),
                Requirement::Judged(requirement) => words.contains(requirement),
            };
            let name = constraint.name.clone();
            if is_named {
                Event::ConstraintDropped { name }
            } else {
                Event::Claimed { claim: Claim::Lift { constraint: name } }
            }
        }
        UserChange::NewTask if journal.state().round.number == 0 || !journal.path.is_empty() => {
            return Err(Rejected::TooEarly);
        }
        UserChange::NewTask => Event::NewTask { message: message.into() },
        UserChange::Other => return Err(Rejected::UnknownKind),
    };
    match event {
        Event::UserSet { fact, value, .. } if !words.state(&value) => {
            // To say again what is already so needs no confirming.
            if journal.state().facts.value(&fact).as_ref() != Some(&value) {
                journal.emit(Event::Claimed { claim: Claim::Set { fact, value } });
            }
        }
        Event::Claimed { .. } | Event::NewTask { .. } => journal.emit(event),
        _ => change(journal, event),
    }
    Ok(())
}

fn answer_from_words(
    journal: &mut Journal,
    question: Wait,
    read: &str,
    quote: &str,
    words: &UserWords,
) -> Result<(), Rejected> {
    // Free text is the user's own words, not the model's account of them.
    let is_free_text = journal.waits().expected(&question) == Some(Type::STRING);
    let text = if is_free_text && !words.contains(read) { quote } else { read };
    let value = read_answer(journal, &question, &Typed::Text(text.into()))?;
    match words.state(&value) {
        true => answer(journal, &question, value),
        false => journal.emit(Event::Claimed { claim: Claim::Answer { question: question.into(), value } }),
    }
    Ok(())
}

/// Without a usable reading, a message that fits the open question as it stands is its answer.
pub(super) fn leave_unsorted(journal: &mut Journal, why: String) {
    if let Some(question) = journal.waits().question()
        && let Some(message) = journal.state().person.inbox.front()
        && let Ok(value) = read_answer(journal, &question, &Typed::Text(message.clone()))
    {
        answer(journal, &question, value);
    }
    journal.emit(Event::MessageSorted { refused: vec![why] });
}

/// Asks the user about the earliest claim that is open.
pub(super) fn confirm_claim(journal: &mut Journal) -> Option<Flow> {
    let person = &journal.state().person;
    let open = person.claims.front()?;
    let question = match &open.claim {
        Claim::Set { fact, value } => format!("Do you mean that `{fact}` is {value}?"),
        Claim::Answer { question, value } => format!("Is {value} your answer to \"{}\"?", question.prompt),
        Claim::Lift { constraint } => {
            let own = person.constraints.iter().find(|each| each.name == *constraint);
            format!("Do you withdraw what you asked for: \"{}\"?", own.map_or(&**constraint, |own| &own.quote))
        }
    };
    let subject = format!("claim {}", open.id);
    match gate::ask_user(journal, &subject, "confirm", question) {
        Pass::Waiting => return Some(Flow::Blocked),
        pass => settle_claim(journal, matches!(pass, Pass::Cleared)),
    }
    Some(Flow::Again)
}

fn settle_claim(journal: &mut Journal, confirmed: bool) {
    let claim = journal.state().person.claims.front().map(|open| open.claim.clone());
    journal.emit(Event::ClaimSettled { confirmed });
    match claim.filter(|_| confirmed) {
        Some(Claim::Set { fact, value }) => change(journal, Event::UserSet { fact, value, quote: None }),
        Some(Claim::Lift { constraint }) => change(journal, Event::ConstraintDropped { name: constraint }),
        Some(Claim::Answer { question, value })
            if question.kind == WaitKind::Question && journal.waits().is_open(&question) =>
        {
            answer(journal, &question, value);
        }
        _ => {}
    }
}
