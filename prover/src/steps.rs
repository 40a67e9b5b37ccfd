//! Every way in which a run can go from one state to the next. Each may allow more than the engine does, never less.

use belay_ir::{Action, Name};

use crate::admission::{Call, Guard};
use crate::effects::Reply;
use crate::expr::Scope;
use crate::smt::Term;
use crate::state::State;
use crate::subject::Subject;
use crate::value::{Lack, Place, Size, Sym};

pub(crate) struct Step<'a> {
    /// States on the way to the one that it starts from, of which the invariants held too.
    pub(crate) earlier: Vec<State<'a>>,
    pub(crate) after: State<'a>,
    /// What is so by the way in which the engine works.
    pub(crate) given: Term,
    pub(crate) guards: Vec<Guard>,
}

/// A call as it is sent.
pub(crate) struct Sending<'a> {
    pub(crate) call: Call<'a>,
    /// As admission sees it, without the call itself.
    pub(crate) seen: State<'a>,
    /// The state at its first attempt.
    pub(crate) first: State<'a>,
}

impl<'a> Sending<'a> {
    pub(crate) fn from(subject: &Subject, state: &State<'a>, action: &'a Action) -> Self {
        let state = state.clone().settled(Some(&action.name));
        let (first, seen) = (earlier(subject, &state, action), state.as_seen());
        let call = Call::any(subject, (&first.as_seen(), &seen), action).gated(subject, &seen);
        Self { call, seen, first }
    }
}

/// That no call to another action is in doubt. One that is holds up all the rest.
pub(crate) fn is_alone(subject: &Subject, state: &State, action: &Name) -> Term {
    let others = state.counts.iter().filter(|(name, _)| *name != action && !subject.is_tangled());
    !Term::any(others.map(|(_, count)| count.is_in_doubt))
}

/// A state in which a call may have been sent that is still open in this one.
fn earlier<'a>(subject: &Subject, state: &State<'a>, action: &Action) -> State<'a> {
    let mut then = state.clone();
    if subject.is_immediate(action) {
        return then;
    }
    let (place, is_tangled, overlaps) = (Place::fresh(), subject.is_tangled(), subject.may_overlap(action));
    let beside = Vec::from_iter(
        subject.agent.actions.iter().filter(|other| is_tangled || (overlaps && subject.may_overlap(other))),
    );
    for (name, traits) in &subject.traits {
        if traits.is_free || traits.resets || beside.iter().any(|other| other.provides_fact(name)) {
            let value =
                Sym::pick(state.stored[name].is_there(), state.any_value(name, Size::Unbounded), Lack::Missing.into());
            then.stored.insert(name.clone(), value);
        }
    }
    for (name, count) in &mut then.counts {
        let (any, other) = (place.part(name).count(""), subject.action(name));
        let is_undone = other.is_some_and(|other| other.undo.is_some());
        if is_tangled && is_undone {
            count.done = any;
        } else if beside.iter().any(|other| other.name == *name) {
            count.done = any.below(count.done).pick(any, count.done);
        }
        if is_tangled && *name != action.name {
            count.is_in_doubt = place.part(name).flag("") & other.is_some_and(|other| !other.is_read()).into();
        }
    }
    then.now = state.now.minus(place.count("ago"));
    then.books = crate::books::Books::any(&state.agent.ledgers);
    then.has_read_untrusted = state.has_read_untrusted & place.flag("untrusted");
    then.moment = Place::fresh();
    then
}

/// Time passes, the user corrects something, a default returns, a write is undone or a doubt is cleared.
pub(crate) fn drift<'a>(subject: &Subject, state: &State<'a>) -> Step<'a> {
    let (mut after, place) = (state.clone(), Place::fresh());
    for (name, traits) in &subject.traits {
        let old = state.stored[name].clone();
        let default = subject.agent.facts.get(name).and_then(|fact| fact.default.as_ref()).filter(|_| traits.resets);
        let new = match default {
            _ if traits.is_free => state.any_value(name, Size::Unbounded).or_else(|_| old.clone()),
            Some(default) => Sym::pick(place.part(name).flag(""), default.into(), old),
            None => old,
        };
        after.stored.insert(name.clone(), new);
    }
    for (name, count) in &mut after.counts {
        let fewer = place.part(name).count("");
        if subject.action(name).is_some_and(|action| action.undo.is_some()) {
            count.done = fewer.below(count.done).pick(fewer, count.done);
        }
        count.is_in_doubt = count.is_in_doubt & place.part(name).flag("doubt");
    }
    after.now = state.now.plus(place.count("later"));
    after.books.shrink();
    after.moment = Place::fresh();
    Step { earlier: Vec::new(), after, given: Term::TRUE, guards: Vec::new() }
}

/// A call that was admitted succeeds, or turns out to be in doubt.
pub(crate) fn outcome<'a>(subject: &Subject, state: &State<'a>, action: &'a Action) -> Step<'a> {
    let settled = state.clone().settled(Some(&action.name));
    let sent_in = earlier(subject, &settled, action);
    let Sending { call, seen, first } = Sending::from(subject, &sent_in, action);
    // A result that waits for approval was read earlier than it is stored.
    let read_in = if subject.gates_results() { earlier(subject, state, action) } else { state.clone() };
    let read_in_as_seen = if subject.is_immediate(action) { seen } else { read_in.as_seen() };
    let reply = Reply::to(subject, &read_in_as_seen, &call, Size::Unbounded);

    let is_sure = reply.is_certain | action.is_read().into();
    let succeeds = is_sure | Place::fresh().flag("");
    let mut after = settled;
    if let Some(count) = after.counts.get_mut(&action.name) {
        count.done = count.done.plus(succeeds.pick(Term::number(1), Term::number(0)));
        count.is_in_doubt = !succeeds;
    }
    // A write may have happened with its result lost.
    reply.store(&mut after, action, || succeeds & (is_sure | Place::fresh().flag("")), || Place::fresh().flag(""));
    let given = is_alone(subject, state, &action.name);
    Step { earlier: vec![sent_in, first, read_in], after, given, guards: [call.guards, reply.guards].concat() }
}

/// Some run of `other`, for any principal, adds to the ledgers that it shares with this one.
pub(crate) fn posting<'a>(state: &State<'a>, other: &Subject, action: &Action) -> Step<'a> {
    let mut theirs = State::any(other, Size::Unbounded);
    theirs.books = state.books.clone();
    let Sending { call, seen, .. } = Sending::from(other, &theirs, action);
    let (mut after, mut scope) = (state.clone(), Scope::of(&seen).with_args(&call.args));
    for posting in &action.postings {
        let amount = scope.value(&posting.amount).map(|atom| match atom {
            crate::value::Atom::Number(_) => atom.into(),
            _ => Lack::Error.into(),
        });
        after.books.add(
            &posting.ledger,
            &scope.value(&posting.key).there(),
            amount.as_number().unwrap_or_else(|| Term::number(0)),
        );
    }
    Step { earlier: Vec::new(), after, given: Term::TRUE, guards: call.guards }
}
