//! How an open question stands: what each need has, and which evidence is still missing.
//!
//! Evidence is kept under its sub-question, with the earlier answers filled in. So a later plan that asks the same
//! finds it at hand, and a hop whose earlier answer changes is a new question.

use belay_ir::{FactRef, Name, Value, text};

use crate::log::{CallId, How, Need};
use crate::query::compute::compute;
use crate::state::State;
use crate::state::calls::Phase;
use crate::state::inquiry::{Inquiry, all_evidence, evidence_for};

/// The most items that one `find_each` goes through.
pub(crate) const MOST_ITEMS: usize = 200;

#[derive(Default)]
pub(crate) struct Findings<'a> {
    pub(crate) needs: Vec<NeedStanding<'a>>,
}

pub(crate) struct NeedStanding<'a> {
    pub(crate) need: &'a Need,
    /// With the answers that are known.
    pub(crate) question: String,
    /// Empty if code works it out, or if it waits for an earlier need.
    pub(crate) hops: Vec<Hop>,
    pub(crate) value: Option<Value>,
    /// Why it can have no value, whatever is found.
    pub(crate) flaw: Option<String>,
    /// The evidence that its value is made of.
    facts: Vec<FactRef>,
}

/// One piece of evidence that is needed.
#[derive(Clone)]
pub(crate) struct Hop {
    /// `2`, or `2.1` for the first item of a `find_each`.
    pub(crate) label: String,
    pub(crate) need: usize,
    pub(crate) question: Name,
    pub(crate) item: Option<Value>,
    pub(crate) rests_on: Vec<FactRef>,
    pub(crate) evidence: Option<Value>,
}

impl<'a> Findings<'a> {
    pub(crate) fn of(state: &'a State) -> Self {
        let mut findings = Self::default();
        for need in state.inquiry.iter().flat_map(|inquiry| &inquiry.needs) {
            let standing = findings.weigh(state, need);
            findings.needs.push(standing);
        }
        findings
    }

    fn earlier(&self, number: usize) -> Option<&NeedStanding<'a>> {
        self.needs.get(number.checked_sub(1)?)
    }

    fn weigh(&self, state: &State, need: &'a Need) -> NeedStanding<'a> {
        let answer = |number| self.earlier(number)?.value.as_ref();
        let question = need.filled(|number| answer(number).map(as_subject));
        let mut standing =
            NeedStanding { need, question, hops: Vec::new(), value: None, flaw: None, facts: Vec::new() };
        let refs = need.refs();
        let Some(operands) = refs.iter().map(|number| answer(*number).cloned()).collect::<Option<Vec<_>>>() else {
            return standing;
        };
        let rests_on: Vec<FactRef> =
            refs.iter().filter_map(|number| self.earlier(*number)).flat_map(|each| each.facts.clone()).collect();
        let number = self.needs.len() + 1;
        let hop = |label: String, question: String, item: Option<Value>| {
            let question = Name::from(question);
            let evidence = state.facts.value(&evidence_for(&question));
            Hop { label, need: number, question, item, rests_on: rests_on.clone(), evidence }
        };
        // For each item, its hop. An item that the list has twice is found once, and counts twice.
        let mut positions = Vec::new();
        match (need.how, operands.first().and_then(Value::as_list)) {
            (How::Find, _) => standing.hops.push(hop(number.to_string(), standing.question.clone(), None)),
            (How::FindEach, Some(items)) if items.len() <= MOST_ITEMS => {
                for item in items {
                    let question =
                        need.filled(|other| if other == refs[0] { Some(item) } else { answer(other) }.map(as_subject));
                    let known = standing.hops.iter().position(|earlier| *earlier.question == question);
                    positions.push(known.unwrap_or(standing.hops.len()));
                    if known.is_none() {
                        let label = format!("{number}.{}", standing.hops.len() + 1);
                        standing.hops.push(hop(label, question, Some(item.clone())));
                    }
                }
            }
            (How::FindEach, _) => standing.flaw = Some(format!("it needs a list of at most {MOST_ITEMS} items")),
            (how, _) => match compute(how, &operands) {
                Ok(value) => standing.value = Some(value),
                Err(problem) => standing.flaw = Some(problem.to_string()),
            },
        }
        if !need.how.is_computed() && standing.flaw.is_none() {
            standing.value = gathered(need.how, &standing.hops, &positions);
        }
        standing.facts =
            rests_on.iter().cloned().chain(standing.hops.iter().map(|hop| evidence_for(&hop.question))).collect();
        standing.facts.sort();
        standing.facts.dedup();
        standing
    }

    pub(crate) fn hops(&self) -> impl Iterator<Item = &Hop> {
        self.needs.iter().flat_map(|standing| &standing.hops)
    }

    /// The evidence that is missing and can be looked for now.
    pub(crate) fn open(&self) -> impl Iterator<Item = &Hop> {
        self.hops().filter(|hop| hop.evidence.is_none())
    }

    /// That of the last need, once every need has one.
    pub(crate) fn value(&self) -> Option<&Value> {
        self.needs.last().filter(|_| self.needs.iter().all(|standing| standing.value.is_some()))?.value.as_ref()
    }

    pub(crate) fn flaw(&self) -> Option<String> {
        let mut flaws =
            self.needs.iter().zip(1..).filter_map(|(standing, number)| Some((number, standing.flaw.as_ref()?)));
        flaws.next().map(|(number, flaw)| format!("need {number} cannot be worked out: {flaw}"))
    }

    /// How later needs use the one with this number.
    pub(crate) fn uses(&self, number: usize) -> impl Iterator<Item = How> {
        let uses = move |need: &&Need| match need.how {
            How::FindEach => need.refs().first() == Some(&number),
            _ => need.refs().contains(&number),
        };
        self.needs.iter().map(|standing| standing.need).filter(uses).map(|need| need.how)
    }
}

/// The value of a `find`, or the values of a `find_each` in one list.
fn gathered(how: How, hops: &[Hop], positions: &[usize]) -> Option<Value> {
    let values = hops.iter().map(|hop| hop.evidence.as_ref()?.get("value")).collect::<Option<Vec<_>>>()?;
    if how == How::Find {
        return values.first().copied().cloned();
    }
    let items =
        positions.iter().map(|at| values[*at]).flat_map(|value| value.as_list().unwrap_or(std::slice::from_ref(value)));
    Some(Value::List(items.cloned().collect()))
}

/// A value as it stands in a sentence.
pub(crate) fn in_words(value: &Value) -> String {
    match value.as_list() {
        Some(items) if items.iter().any(|item| item.as_map().is_some()) => format!("({} records)", items.len()),
        Some([]) => "(none)".into(),
        Some(items) => text::list(items.iter().map(in_words), 12),
        None => text::clip(&value.to_text(), 300),
    }
}

/// The same, with nothing left out.
pub(crate) fn in_full(value: &Value) -> String {
    match value.as_list() {
        Some([]) => "(none)".into(),
        Some(items) => text::list(items.iter().map(Value::to_text), usize::MAX),
        None => value.to_text(),
    }
}

/// An answer within a later question. Evidence is kept by the question, so two answers never read the same.
fn as_subject(value: &Value) -> String {
    let (words, full) = (in_words(value), in_full(value));
    if words == full { words } else { format!("{words} #{}", &belay_ir::digest(full)[..12]) }
}

/// The question that is being worked on, if there is one.
pub(crate) fn open_inquiry(state: &State) -> Option<&Inquiry> {
    let is_open = match state.is_conversation() {
        true => state.person.owed_reply,
        false => !state.facts.is_known(&belay_ir::Research::ANSWER.into()),
    };
    state.inquiry.as_ref().filter(|inquiry| is_open && !inquiry.is_chat)
}

/// Whether a call's result is still good as evidence: it is not a model's own word, and no correction, write or lapse
/// of time has outdated it.
pub(crate) fn is_source(state: &State, id: CallId) -> bool {
    let call = &state.calls[id];
    let lifetime = state.agent().facts.get(&all_evidence().name).and_then(|fact| fact.expires);
    call.phase == Phase::Done
        && call.result.is_some()
        && state.inquiry.as_ref().is_none_or(|inquiry| id >= inquiry.first_source)
        && call.writes == state.calls.writes
        && lifetime.is_none_or(|lifetime| state.now < call.sent_at.after(lifetime))
        && !call.basis.values.iter().any(|(fact, seen)| state.facts.has_changed(fact, seen.as_ref()))
        && state.action_of(id).is_some_and(|action| action.via != belay_ir::Via::Model)
}

/// Two items may have the same result, and each needs its own.
fn is_about_items(inquiry: &Inquiry) -> bool {
    inquiry.needs.iter().any(|need| need.how == How::FindEach)
}

/// The results that the verifier reads next, and the position in the history after them.
pub(crate) fn unread(state: &State, inquiry: &Inquiry) -> (Vec<CallId>, usize) {
    const AT_ONCE: usize = 16;
    let history = &state.calls.history;
    // A result that it has read for these very needs would tell it nothing new.
    let is_old = |id: CallId| {
        let mut read = history[..inquiry.read].iter().rev().take_while(|earlier| **earlier >= inquiry.gained_before);
        read.any(|earlier| state.calls[*earlier].result == state.calls[id].result && !is_about_items(inquiry))
    };
    let positions: Vec<usize> =
        (inquiry.read..history.len()).filter(|at| is_source(state, history[*at]) && !is_old(history[*at])).collect();
    let ids = positions.iter().take(AT_ONCE).map(|at| history[*at]).collect();
    (ids, positions.get(AT_ONCE).copied().unwrap_or(history.len()))
}
