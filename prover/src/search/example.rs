//! What every search for an example starts from and ends with.

use std::collections::BTreeSet;

use belay_ir::Value;
use belay_simulator::START;

use crate::books::Books;
use crate::smt::{Answer, Effort, Model, Precision, Query, Solver, Sort, Term, starts_visibly};
use crate::state::State;
use crate::subject::Subject;
use crate::value::Size;

/// A state in which nothing has been called, at the time at which a test starts.
pub(crate) fn fresh_state<'a>(subject: &'a Subject<'a>, size: Size) -> State<'a> {
    let mut state = State::any(subject, size).settled(None);
    let at = subject
        .moves()
        .filter_map(|does| if let belay_ir::Move::At(time) = does { Some(time.to_text()) } else { None });
    let now = belay_ir::time::Time::parse(&at.last().unwrap_or(START.into())).unwrap_or_default();
    state.now = Term::fraction(&now.0.to_string(), "1");
    state.books = Books::empty(&subject.agent.ledgers);
    state.has_read_untrusted = Term::FALSE;
    state.past = Some(Vec::new());
    for count in state.counts.values_mut() {
        count.done = Term::number(0);
    }
    state
}

/// For the values of one sort: which are untidy, and what to wish of each term if any is.
type Wish = (Sort, fn(&Value) -> bool, fn(Term) -> Term);

/// Values for which the facts hold. It prefers plain ones, which the engine is likelier to take and a reader to follow.
pub(crate) fn example(solver: &mut Solver, facts: &[Term], wanted: &[Term]) -> Option<Model> {
    let wanted = Vec::from_iter(BTreeSet::from_iter(wanted.iter().copied()));
    let mut ask = |wishes: &[Term], effort| {
        let query = Query {
            wanted: wanted.clone(),
            precision: Precision::Hinted,
            effort,
            ..Query::of([facts, wishes].concat())
        };
        if let Answer::Possible(model) = solver.ask(&query) { Some(model) } else { None }
    };
    // A solver may spend all its time on a quantity times a price, where a quantity of 1 would do.
    let mut granted = vec![Term::products_are_plain(facts)];
    let mut best = match ask(&granted, Effort::Full) {
        Some(model) => model,
        None if granted.pop() == Some(Term::TRUE) => return None,
        None => ask(&[], Effort::Brief)?,
    };
    let open = |sort| {
        wanted
            .iter()
            .copied()
            .filter(move |term| term.sort() == sort && term.as_text().is_none() && term.as_number().is_none())
    };
    let wishes: [Wish; 3] = [
        (Sort::Text, |value| *value == "".into(), |text| !text.equals(Term::text(""))),
        (Sort::Text, |value| value.to_text().starts_with(char::is_control), starts_visibly),
        (
            Sort::Real,
            |value| matches!(value, Value::Number(number) if number.scale() > 2),
            |number| number.times(Term::number(100)).is_whole(),
        ),
    ];
    for (sort, is_untidy, tidy) in wishes {
        let wish = Term::all(open(sort).map(tidy));
        if open(sort).filter_map(|term| best.get(term)).any(|value| is_untidy(&value))
            && let Some(plainer) = ask(&[&granted[..], &[wish]].concat(), Effort::Brief)
        {
            best = plainer;
            granted.push(wish);
        }
    }
    Some(best)
}
