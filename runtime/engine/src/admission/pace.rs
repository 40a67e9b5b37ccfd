//! When a call may go out: an action's `rate`, and the breaker that a server's runs share.

use belay_ir::Action;
use belay_ir::time::{Duration, Time};
use belay_policy::Finding;

use crate::books::{Book, Fence};
use crate::effects;
use crate::journal::Journal;
use crate::log::{CallId, Event, Refusal};
use crate::state::totals::AsOf;

/// A longer wait is recorded, so that it is not taken for a hang.
const SILENT_WAIT: Duration = Duration::seconds(2);

/// If the call may go now, the books that say so. Otherwise it waits, or has been closed.
pub(super) fn clear(journal: &mut Journal, id: CallId, action: &Action) -> Option<Vec<Fence>> {
    let (now, call) = (journal.state().now, &journal.state().calls[id]);
    let breakers = journal.context.breakers.filter(|_| call.attempts == 0 && !journal.state().is_session);
    let rests_until = breakers.and_then(|all| all.with(journal.catalog.service(action), |breaker| breaker.rests_until));
    if let Some(until) = rests_until.filter(|until| *until > now) {
        match action.fallback.is_some() && !call.proposal.by.is_correction() {
            true => effects::pass_over(journal, id, action, "it has kept failing for other runs, so it is resting"),
            false => wait(journal, id, until),
        }
        return None;
    }

    let Some(rate) = action.rate else { return Some(Vec::new()) };
    let totals = journal.totals(None, AsOf::Now);
    let oldest = totals.latest(&Book::of_requests(journal.catalog.service(action), rate.per), rate.calls as usize);
    match oldest.map(|oldest| oldest.map(|at| at.after(rate.per)).filter(|until| *until > now)) {
        Some(None) => return Some(totals.fences.take()),
        Some(Some(until)) if journal.state().is_session => {
            let (args, why) = (call.args.clone(), format!("its rate allows no call before {until}"));
            effects::refuse(journal, id, args, (Refusal::Unoffered, vec![Finding::new("rate", why)]), Vec::new());
        }
        Some(Some(until)) => wait(journal, id, until),
        None => journal.wake_soon(id),
    }
    None
}

fn wait(journal: &mut Journal, id: CallId, until: Time) {
    let now = journal.state().now;
    let until = until.min(now.after(journal.time_left()));
    match until.since(now) > SILENT_WAIT {
        true => journal.emit(Event::Throttled { call: id, until }),
        false => journal.wake_at(until),
    }
}
