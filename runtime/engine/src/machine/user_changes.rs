//! Makes a user's change or answer, once intake has checked it.

use belay_ir::{FactRef, Purpose, Type, Value};

use crate::disclosure::handles::Handles;
use crate::disclosure::{Audience, Disclosure};
use crate::effects;
use crate::error::BadInput;
use crate::input::Typed;
use crate::intake::results::Intake;
use crate::journal::Journal;
use crate::log::{CallId, Event, Wait, WaitsOn};
use crate::state::calls::Phase;

/// Calls that were decided on the old state and not yet made are decided again.
pub(super) fn change(journal: &mut Journal, event: Event) {
    for id in journal.state().calls.open.clone() {
        let call = &journal.state().calls[id];
        let has_not_begun = matches!(call.phase, Phase::Proposed | Phase::Asking | Phase::Due(_));
        if has_not_begun && !call.effect.may_have_happened() {
            effects::abandon(journal, id, "the user changed something first");
        }
    }
    journal.emit(event);
}

/// In a conversation a message is just the next turn, so no model call is spent on sorting it.
pub(super) fn sorts_messages(journal: &Journal) -> bool {
    let is_next_turn = journal.state().is_conversation() && journal.waits().missing_input().is_none();
    !is_next_turn && journal.has_model(Purpose::Classify)
}

/// An answer as the type that its question expects.
pub(super) fn read_answer(journal: &Journal, question: &Wait, typed: &Typed) -> Result<Value, BadInput> {
    if let WaitsOn::Argument(call, name) = &question.on
        && let Some(action) = journal.action_of(*call)
        && let Some(handles) = action.param(name).and_then(|param| Handles::of(journal.state(), action, param))
        && let Ok(handle) = typed.read(&Type::STRING)
        && handles.resolve(&handle) != handle
    {
        return Ok(handles.resolve(&handle));
    }
    let ty = journal.waits().expected(question).ok_or(BadInput::NotWaiting(None))?;
    typed.read(&ty).map_err(|mismatch| {
        // The refusal goes back to whoever answered, who has been shown no more of the question than this.
        let shown = Disclosure::new(journal.state(), Audience::Owner);
        BadInput::BadAnswer { question: shown.wait(question).prompt, mismatch }
    })
}

pub(super) fn answer(journal: &mut Journal, question: &Wait, value: Value) {
    match &question.on {
        WaitsOn::Input(name) => journal.emit(Event::UserSet { fact: FactRef::whole(name), value, quote: None }),
        WaitsOn::Argument(call, name) => journal.emit(Event::ArgumentGiven { call: *call, name: name.clone(), value }),
        WaitsOn::Result(call) => give_result(journal, *call, &value),
        _ => journal.emit(Event::Message { text: value.to_text(), sort: sorts_messages(journal) }),
    }
}

fn give_result(journal: &mut Journal, id: CallId, value: &Value) {
    let Some(action) = journal.action_of(id) else { return };
    let outcome = Intake { journal, id, action }.value(value);
    effects::settle(journal, id, action, outcome);
}
