//! A person's replies to what the run is waiting for.

use belay_ir::Purpose;

use crate::disclosure::{Audience, Disclosure};
use crate::effects::{self, Outcome};
use crate::error::BadInput;
use crate::input::{Answer, Decision, Sender, Typed};
use crate::intake::changes::Changes;
use crate::intake::given;
use crate::intake::results::Intake;
use crate::journal::Journal;
use crate::log::{CallError, CallId, ErrorKind, Event, Status, Task, Wait, WaitKind, WaitsOn};
use crate::machine::user_changes::{answer, change, read_answer};
use crate::machine::{messages, rulings, start};
use crate::query::provides::observe;

pub(super) fn hear_from(journal: &mut Journal, sender: Sender, said: Answer) -> Result<(), BadInput> {
    if let Some(principal) = &sender.principal {
        act_for(journal, &given::principal(Some(principal))?)?;
    }
    hear(journal, said, &sender, None)?;
    journal.emit(Event::Signed { by: sender.id });
    Ok(())
}

/// A run goes on with the roles that its user has now, and so do its sub-agents.
fn act_for(journal: &mut Journal, principal: &belay_ir::Value) -> Result<(), BadInput> {
    if journal.state().principal != *principal {
        journal.emit(Event::PrincipalChanged { principal: principal.clone() });
    }
    for call in Vec::from_iter(journal.state().subs.keys().copied()) {
        journal.in_sub(call, |sub| act_for(sub, principal))?;
    }
    Ok(())
}

/// `meant` is the id of the wait that it is for, if it names one.
pub(super) fn hear(journal: &mut Journal, said: Answer, sender: &Sender, meant: Option<&str>) -> Result<(), BadInput> {
    let said = match said {
        Answer::Continue => return Ok(()),
        Answer::To(id, said) if journal.waits().named(&id).is_some() => return hear(journal, *said, sender, Some(&id)),
        Answer::To(id, _) => return Err(BadInput::StaleWait(id)),
        // A user who could say this could have a refund made twice, or make up its receipt.
        Answer::Done(_) | Answer::NotDone if !sender.is_admin => {
            return Err(BadInput::AdminOnly("saying whether a write happened"));
        }
        Answer::Message(mut text) => {
            journal.context.secrets.blank(&mut text);
            Answer::Message(text)
        }
        Answer::Approve => Answer::Decide(Decision { approve: true, ..Decision::default() }),
        Answer::Reject => Answer::Decide(Decision::default()),
        other => other,
    };
    let is_approval = matches!(said, Answer::Decide(_));
    take(journal, said, sender, meant)?;
    // What the model is writing would be blind to this.
    let is_speaking = journal
        .state()
        .consult
        .as_ref()
        .is_some_and(|consult| matches!(consult.task, Task::Decide | Task::Reply | Task::Aside));
    if is_speaking && !is_approval {
        journal.emit(Event::ModelSkipped { why: "the user spoke meanwhile".into() });
    }
    Ok(())
}

fn take(journal: &mut Journal, said: Answer, sender: &Sender, meant: Option<&str>) -> Result<(), BadInput> {
    let state = journal.state();
    if state.status == Status::Failed {
        let shown = Disclosure::new(state, Audience::Owner);
        return Err(BadInput::Failed(shown.text(state.ending.reason.as_deref().unwrap_or_default())));
    }
    let wait = meant.map_or_else(|| journal.waits().awaited(), |id| journal.waits().named(id));
    if state.status != Status::Running {
        journal.emit(Event::Resumed);
    }
    if let Some(call) = sub_agent_meant(journal, &said, wait.as_ref()) {
        return journal.in_sub(call, |sub| hear(sub, said, sender, meant));
    }
    let changes = Changes { state: journal.state(), is_admin: sender.is_admin, quote: None };
    let event = match said {
        Answer::Correct(name, typed) => changes.correction(&name, &typed)?,
        Answer::Dispute(name) => changes.dispute(&name)?,
        Answer::Constrain(written) => changes.written_constraint(&written, journal.has_model(Purpose::Judge))?,
        Answer::Unconstrain(name) => Event::ConstraintDropped { name: changes.own_constraint(&name)?.name.clone() },
        Answer::Message(text) => return messages::receive(journal, text),
        Answer::Attach(attachments) => {
            start::attach(journal, attachments);
            return Ok(());
        }
        reply => return reply_to(journal, reply, wait, sender),
    };
    change(journal, event);
    Ok(())
}

/// The call whose sub-agent this is for: one that is asking, that has the fact, or that has stopped in an undo.
fn sub_agent_meant(journal: &Journal, said: &Answer, wait: Option<&Wait>) -> Option<CallId> {
    let at_work = journal.state().subs.keys().next().copied();
    match (said, wait) {
        (Answer::Correct(name, _) | Answer::Dispute(name), _) => {
            at_work.filter(|_| journal.catalog.fact_ref(name).is_err())
        }
        (Answer::Constrain(_) | Answer::Unconstrain(_), _) => None,
        (Answer::Done(None), None) => at_work,
        // The approval is not theirs to discuss with the sub-agent, and the conversation is.
        (Answer::Message(_), Some(Wait { kind: WaitKind::Approval, call: Some(_), .. }))
            if journal.state().is_conversation() =>
        {
            None
        }
        (_, Some(Wait { on: WaitsOn::Sub(call), .. })) => Some(*call),
        _ => None,
    }
}

fn reply_to(journal: &mut Journal, reply: Answer, wait: Option<Wait>, sender: &Sender) -> Result<(), BadInput> {
    let state = journal.state();
    let (at_work, to_undo) = (state.subs.keys().next().copied(), state.recovery.undo.front().copied());
    match (reply, wait) {
        (Answer::Value(typed), Some(question)) if matches!(question.kind, WaitKind::Question | WaitKind::Message) => {
            let value = read_answer(journal, &question, &typed)?;
            answer(journal, &question, value);
        }
        (
            Answer::Decide(decision),
            Some(ref wait @ Wait { on: WaitsOn::Approval(ref subject), of: Some(party), .. }),
        ) => {
            rulings::rule(journal, (wait, subject.clone(), party), decision, sender)?;
        }
        (Answer::Done(result), Some(Wait { on: WaitsOn::Outcome(call), .. })) => it_happened(journal, call, result)?,
        (Answer::NotDone, Some(Wait { on: WaitsOn::Outcome(call), .. })) => effects::did_not_happen(journal, call),
        // A person has finished the work of a sub-agent that stopped, or has undone a write by hand.
        (Answer::Done(result), None) if let Some(call) = at_work => it_happened(journal, call, result)?,
        (Answer::Done(None), None) if let Some(call) = to_undo => journal.emit(Event::UndoneByHand { call }),
        (_, wait) => return Err(BadInput::NotWaiting(wait.map(|wait| (wait.kind, wait.id.clone())))),
    }
    Ok(())
}

fn it_happened(journal: &mut Journal, id: CallId, result: Option<Typed>) -> Result<(), BadInput> {
    let Some(action) = journal.action_of(id) else { return Ok(()) };
    if let Some(typed) = result {
        let value = typed
            .read(&action.result)
            .map_err(|mismatch| BadInput::BadResult { action: action.name.clone(), mismatch })?;
        let outcome = match (Intake { journal, id, action }).value(&value) {
            // Whatever their result looks like, they have said that it happened.
            Outcome::Failed { error, .. } => Outcome::Lost(error),
            outcome => outcome,
        };
        effects::conclude(journal, id, action, outcome);
        return Ok(());
    }
    let outcome = match observe(journal.view().with_args(journal.state().calls[id].arg_map()), action) {
        Ok(by_its_arguments) => Outcome::Succeeded(by_its_arguments),
        Err(_) => {
            Outcome::Lost(CallError::new(ErrorKind::BadResult, "a person says that it happened, and gave no result"))
        }
    };
    effects::conclude(journal, id, action, outcome);
    Ok(())
}
