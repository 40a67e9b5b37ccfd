//! A person's ruling on a request for approval.

use belay_ir::{Map, Name, Type, Value};
use belay_policy::Party;

use crate::admission::permit::subject;
use crate::disclosure::{Audience, Disclosure};
use crate::error::BadInput;
use crate::input::{Decision, Sender, Typed};
use crate::journal::Journal;
use crate::log::{Event, Wait};
use crate::query::examine::{chosen, filled};
use crate::state::calls::Phase;

const LONGEST_REASON: usize = 2000;

pub(super) fn rule(
    journal: &mut Journal,
    (wait, mut subject, party): (&Wait, String, Party),
    decision: Decision,
    sender: &Sender,
) -> Result<(), BadInput> {
    let Decision { approve, reason, args, by } = decision;
    // Whoever can write to the store has every role, and says who they are.
    let by = by.filter(|_| sender.id.is_empty()).unwrap_or_else(|| sender.id.clone());
    let has = |role: &&Name| sender.roles.as_ref().is_none_or(|own| own.iter().any(|each| **each == ***role));
    let roles: Vec<Name> = wait.quorums.iter().map(|quorum| &quorum.role).filter(has).cloned().collect();
    if approve && !wait.quorums.is_empty() && roles.is_empty() {
        return Err(BadInput::LacksRole(belay_ir::text::list(wait.quorums.iter().map(|quorum| &quorum.role), 8)));
    }
    if !args.is_empty() {
        if !approve {
            return Err(BadInput::BadAmendment("only an approval can change arguments".into()));
        }
        subject = amend(journal, wait, party, &args)?.unwrap_or(subject);
    }
    let approval = journal.state().person.approval(&subject, party);
    if approve && approval.is_some_and(|approval| approval.agreed.iter().any(|(earlier, _)| *earlier == by)) {
        return Err(BadInput::AlreadyAgreed);
    }
    let mut reason = reason.map(|reason| belay_ir::text::clip(reason.trim(), LONGEST_REASON)).unwrap_or_default();
    journal.context.secrets.blank(&mut reason);
    journal.emit(Event::ApprovalAnswered { subject, party, granted: approve, by, roles, reason });
    Ok(())
}

/// Changes the call, and asks for the same approval of what it has become. Gives its new subject, if anything changed.
/// Whatever anyone had agreed to was another call.
fn amend(
    journal: &mut Journal,
    wait: &Wait,
    party: Party,
    given: &[(String, Typed)],
) -> Result<Option<String>, BadInput> {
    let (state, bad) = (journal.state(), BadInput::BadAmendment);
    let id = wait.call_id().filter(|id| state.calls[*id].phase == Phase::Proposed);
    let Some((id, action)) = id.zip(id.and_then(|id| journal.action_of(id))) else {
        return Err(bad("only a call that has not been sent has arguments to change".into()));
    };
    let current = wait.call.as_ref().map(|(_, args)| args.clone()).unwrap_or_default();
    let shown = Disclosure::new(state, Audience::Approver).args(&action.name, &current);

    let mut changed = Map::new();
    // A form sends back what it was shown, which has a placeholder for a hidden value.
    for (name, typed) in given.iter().filter(|(name, typed)| typed.read(&Type::Json).ok().as_ref() != shown.get(name)) {
        let param = action.param(name).ok_or_else(|| bad(format!("`{}` has no parameter `{name}`", action.name)))?;
        let value = typed.read(&param.field.ty).map_err(|mismatch| bad(format!("`{name}`: {mismatch}")))?;
        match current.get(name).unwrap_or(&Value::Null) == &value {
            true => {}
            false if param.is_open() => drop(changed.insert(param.field.name.clone(), value)),
            false => return Err(bad(format!("code fills `{name}`, so it cannot be changed"))),
        }
    }
    if changed.is_empty() {
        return Ok(None);
    }
    journal.emit(Event::Amended { call: id, changed: changed.into() });
    let (state, args) = (journal.state(), &journal.state().calls[id].args);
    let whole = if state.is_session { args.clone() } else { filled(state, action, &chosen(action, args)) };
    let (subject, expires) = (subject(id, action, &whole), state.now.after(journal.agent().limits.approval));
    let (rules, quorums) = (wait.rules.clone(), wait.quorums.clone());
    journal.emit(Event::ApprovalAsked { subject: subject.clone(), party, rules, expires, quorums });
    Ok(Some(subject))
}
