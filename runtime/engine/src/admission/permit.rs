//! From a proposed call to its recorded intent. A command can be made only from a [`Permit`].

use belay_ir::{Action, Value};
use belay_policy::{Party, Quorum, Ruling, Stage};

use crate::admission::origins::Origins;
use crate::admission::{Admission, Case, CheckpointResult, has_fixed_arguments, pace};
use crate::effects;
use crate::journal::gate::{self, Matter, Pass};
use crate::journal::{Journal, Watched};
use crate::log::{CallId, Event, Grounds, Task};
use crate::query::checkpoints::{has_passed, was_refuted_since};
use crate::query::target::Target;
use crate::state::State;
use crate::state::calls::Phase;
use crate::state::paths::key_text;
use crate::state::totals::AsOf;
use crate::state::view::View;

/// Proof that a call was admitted and its intent recorded.
pub(crate) struct Permit {
    id: CallId,
    target: Option<Target>,
}

impl Permit {
    /// Asks admission, and records what it says. Without a permit the call was refused, or waits.
    pub(crate) fn request(journal: &mut Journal, id: CallId, action: &Action) -> Option<Self> {
        let mut fences = pace::clear(journal, id, action)?;
        let mut admission = Admission::decide(journal, action, Case::Proposed(id));
        if admission.lacks_a_total || may_fit_soon(journal, id, action, &admission) {
            journal.wake_soon(id);
            return None;
        }
        fences.append(&mut admission.fences);
        let behind = admission.behind();
        let Admission { args, verdict, refusal, mut grounds, checkpoints, unjudged, target, .. } = admission;
        for checkpoint in checkpoints.into_iter().filter(|checkpoint| checkpoint.passes || unjudged.is_none()) {
            record_checkpoint(journal, checkpoint);
        }
        if let Some(judgement) = unjudged {
            journal.want(Task::Judge(judgement));
            return None;
        }
        let pass = match refusal {
            Some(refusal) => Pass::Denied(refusal, verdict.deny),
            None => {
                // An approval of a list holds for all its pages.
                let call = &journal.state().calls[id];
                let subject = subject(id, action, if call.pages.is_empty() { &args } else { &call.args });
                gate::record(journal, &Matter::of_call(Stage::Call, action, &args, subject), verdict)
            }
        };
        match pass {
            Pass::Waiting => None,
            Pass::Denied(refusal, findings) => {
                effects::refuse(journal, id, args, (refusal, findings), behind);
                None
            }
            Pass::Cleared => {
                let watched = journal.context.monitor.map(|_| watched(journal.state(), id, action, &args, &grounds));
                let call = &journal.state().calls[id];
                grounds.values.extend(call.proposal.cited.iter().cloned());
                if has_fixed_arguments(journal.state(), id, action) {
                    grounds.values.extend(call.grounds.values.iter().cloned());
                }
                grounds.values.sort();
                grounds.values.dedup();
                journal.fences.append(&mut fences);
                journal.emit(Event::Sent { call: id, args, grounds });
                if let Some(watched) = watched {
                    journal.show_call(watched, Some(id));
                }
                Some(Self { id, target })
            }
        }
    }

    /// For a driver that decides in one process and acts in another. The state is that just after the intent.
    pub(crate) fn of_intent(state: &State, id: CallId) -> Option<Self> {
        let call = state.calls.get(id).filter(|call| call.phase == Phase::InFlight)?;
        let action = state.action_of(id)?;
        let target = Target::of(View::of(state), action, &call.request_args(action)).ok()?;
        Some(Self { id, target: target.map(|target| target.with_query(call.linked_query(action))) })
    }

    /// The call and where it goes. One that the engine carries out itself goes nowhere.
    pub(crate) fn into_parts(self) -> (CallId, Option<Target>) {
        (self.id, self.target)
    }
}

/// Of a call that is about to be sent.
fn watched(state: &State, id: CallId, action: &Action, args: &Value, grounds: &Grounds) -> Watched {
    let call = &state.calls[id];
    let subject = subject(id, action, if call.pages.is_empty() { args } else { &call.args });
    let granted = |party| state.person.approval(&subject, party).filter(|asked| asked.granted == Some(true));
    let quorums =
        granted(Party::Approver).into_iter().flat_map(|asked| asked.quorums.iter().cloned().chain([Quorum::default()]));
    let is_first = call.attempts == 0;
    let origins =
        if is_first { Origins::of(state, action, args, grounds) } else { Origins::as_sent(state, action, id) };
    // Another attempt sends nothing new, and is not asked about again.
    let is_exposed = is_first && state.passages.open().has_untrusted;
    let for_each_param = |says: &dyn Fn(bool) -> bool| -> Value {
        let names = action.params.iter().map(|param| &param.field.name);
        names.map(|name| (name.clone(), Value::Bool(says(origins.is_good(name))))).collect()
    };
    let details = [
        ("approved".into(), Value::Bool(granted(Party::Approver).is_some())),
        ("roles".into(), Value::List(quorums.map(|quorum| Value::String(quorum.role)).collect())),
        ("confirmed".into(), Value::Bool(granted(Party::User).is_some())),
        ("trusted".into(), for_each_param(&|is_good| is_good)),
        ("untrusted".into(), for_each_param(&|is_good| is_exposed && !is_good)),
    ];
    Watched { action: action.name.clone(), args: args.clone(), details: details.into_iter().collect() }
}

/// Whether a call is refused only for writes that other runs have in flight, any of which may yet be released.
fn may_fit_soon(journal: &mut Journal, id: CallId, action: &Action, admission: &Admission) -> bool {
    let state = journal.state();
    if admission.verdict.deny.is_empty() || admission.fences.is_empty() || state.calls[id].attempts > 0 {
        return false;
    }
    let hoped = unobserved(journal, id, action, AsOf::Hoped);
    hoped.lacks_a_total || hoped.verdict.deny.is_empty()
}

/// Asks for the approvals that a call would need now, ahead of its turn. It lets nothing out.
pub(crate) fn ask_ahead(journal: &mut Journal, id: CallId, action: &Action) -> Option<Pass> {
    let Admission { args, verdict, .. } = unobserved(journal, id, action, AsOf::Now);
    let (subject, call) = (subject(id, action, &args), (action.name.clone(), args));
    (verdict.ruling() == Ruling::Ask).then(|| gate::seek_approval(journal, &subject, &verdict.ask, Some(&call)))
}

/// It is no decision for the log.
fn unobserved(journal: &mut Journal, id: CallId, action: &Action, as_of: AsOf) -> Admission {
    let (observer, totals) = (journal.rules.observer.take(), journal.totals(Some(id), as_of));
    let admission = Admission::on_totals(journal, action, Case::Proposed(id), totals);
    journal.rules.observer = observer;
    admission
}

fn record_checkpoint(journal: &mut Journal, CheckpointResult { name, passes, read }: CheckpointResult) {
    let state = journal.state();
    if !passes {
        journal.emit(Event::CheckpointDue { name });
    // After a correction it passes anew, so that what was redone lies before it.
    } else if !has_passed(state, &name) || was_refuted_since(state, &name) {
        journal.emit(Event::CheckpointPassed { name, read });
    }
}

/// What an approval of this call is bound to.
pub(crate) fn subject(id: CallId, action: &Action, args: &Value) -> String {
    format!("call {id} {}", &belay_ir::digest(format!("{} {args}", action.name))[..32])
}

/// The same for every attempt at one effect, across retries and crashes.
pub(crate) fn idempotency_key(journal: &Journal, action: &Action, args: &Value) -> String {
    let state = journal.state();
    let call = belay_ir::digest(format!("{} {}", action.name, key_text(args)));
    let settled = state.calls.tried.get(&action.name).map_or(0, |tried| tried.times_settled(args));
    belay_ir::digest(format!("{} {:?} {call} {settled}", state.run, journal.path))[..32].to_owned()
}
