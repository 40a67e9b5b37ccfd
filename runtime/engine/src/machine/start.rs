//! The beginning of a run: its principal, its inputs and the `start` gate.

use belay_ir::{FactRef, Name, Purpose, Value, text};
use belay_policy::Stage;

use crate::error::BadInput;
use crate::input::{Lead, Start};
use crate::intake::given::{self, Given};
use crate::journal::gate::{self, Matter, Pass};
use crate::journal::{Flow, Journal};
use crate::log::{Event, Experience, Status, Wait, WaitKind, WaitsOn};
use crate::model::Attachment;
use crate::recovery::memory;

pub(crate) fn start(journal: &mut Journal, mut start: Start) -> Result<(), BadInput> {
    let given = given::by_user(journal.catalog, &start.inputs, &start.facts)?;
    let principal = given::principal(start.principal.as_ref())?;
    begin(journal, start.run.into(), principal, given, start.experience, start.lead);
    if let Some(parent) = start.traceparent {
        journal.emit(Event::Traced { parent });
    }
    if let Some(text) = &mut start.message {
        journal.context.secrets.blank(text);
    }
    let values = journal.state().facts.iter().map(|(_, entry)| entry.value.to_text());
    let about = Vec::from_iter(values.chain(start.message.clone())).join("\n");
    memory::recall(journal, &start.memories, &about);
    if let Some(id) = start.message_id {
        journal.emit(Event::MessageNamed { id });
    }
    attach(journal, start.attachments);
    if let Some(text) = start.message {
        let sort = journal.waits().missing_input().is_some() && journal.has_model(Purpose::Extract);
        journal.emit(Event::Message { text, sort });
    }
    Ok(())
}

pub(crate) fn begin(
    journal: &mut Journal,
    run: Name,
    principal: Value,
    mut given: Given,
    experience: Experience,
    lead: Lead,
) {
    let (has_client, is_session) = (lead != Lead::Own, lead == Lead::Session);
    given::add_defaults(journal.catalog, &mut given);
    journal.emit(Event::Started {
        run,
        agent: journal.agent().name.clone(),
        principal,
        given,
        experience,
        has_client,
        is_session,
    });
}

/// The log holds only a reference to each.
pub(super) fn attach(journal: &mut Journal, mut attachments: Vec<Attachment>) {
    for attachment in &mut attachments {
        attachment.content = None;
    }
    if !attachments.is_empty() {
        journal.emit(Event::Attached { attachments });
    }
}

/// The gate is asked again whenever an input arrives or changes, so that a rule on inputs cannot be dodged by giving
/// them late.
pub(super) fn pass_gate(journal: &mut Journal) -> Option<Flow> {
    let state = journal.state();
    if state.admitted {
        return None;
    }
    let names = state.agent().inputs.iter().map(|input| &input.field.name);
    let inputs: Value =
        names.filter_map(|name| Some((name.clone(), state.facts.value(&FactRef::whole(name))?))).collect();
    // Work that is already done is not thrown away over one bad correction.
    let if_refused = if state.round.number == 0 { Status::Failed } else { Status::Interrupted };
    let subject = format!("start {}", &belay_ir::digest(inputs.to_string())[..32]);
    Some(match gate::pass(journal, &Matter::new(Stage::Start, None, subject), &[]) {
        Pass::Cleared => {
            journal.emit(Event::Admitted);
            Flow::Again
        }
        Pass::Waiting => Flow::Blocked,
        Pass::Denied(_, findings) => {
            journal.end(if_refused, format!("the start gate refused: {}", text::list(findings, 8)))
        }
    })
}

pub(super) fn ask_for_input(journal: &mut Journal) -> Option<Flow> {
    // Nobody can be asked through a session, so only the calls that need the input are refused.
    let field = journal.waits().missing_input().filter(|_| !journal.state().is_session)?;
    let name = &field.name;
    let about = field.description.as_ref().map(|description| format!(" ({description})")).unwrap_or_default();
    let prompt = format!("What is `{name}`{about}?");
    let wait = journal.waits().new_wait(WaitKind::Question, &format!("i.{name}"), prompt, WaitsOn::Input(name.clone()));
    let wait = Wait { expects: Some(field.ty.to_string()), ..wait };
    Some(journal.wait_for(wait))
}
