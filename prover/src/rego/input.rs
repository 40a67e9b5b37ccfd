//! The input document of a decision, as the engine builds it. Each part is made when a rule first reads it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use belay_ir::{Action, Name, Type, Value};
use belay_policy::{Measure, Policies, Total};

use crate::expr::{Args, Scope};
use crate::smt::{Sort, Term};
use crate::state::State;
use crate::value::{Atom, Collection, Dialect, Entry, Kind, Lack, Size, Sym};

const PARTS: [&str; 15] = [
    "action",
    "agent",
    "args",
    "facts",
    "history",
    "inputs",
    "ledgers",
    "now",
    "now_ns",
    "origins",
    "principal",
    "result",
    "run",
    "totals",
    "trust",
];

pub(crate) struct Input<'a> {
    pub(crate) state: &'a State<'a>,
    pub(crate) action: &'a Action,
    args: &'a Args,
    totals: Vec<&'a Total>,
    parts: RefCell<BTreeMap<String, Sym>>,
}

impl<'a> Input<'a> {
    /// For the stage `call`. Another stage gives [`Lack::Absent`] for each part that it does not have.
    pub(crate) fn new(
        state: &'a State<'a>,
        (action, args): (&'a Action, &'a Args),
        policies: &[&'a Policies],
        given: impl IntoIterator<Item = (&'static str, Sym)>,
    ) -> Self {
        let totals = policies.iter().flat_map(|policies| policies.totals()).collect();
        let parts = given.into_iter().map(|(name, part)| (name.to_owned(), part)).collect();
        Self { state, action, args, totals, parts: RefCell::new(parts) }
    }

    pub(super) fn whole(&self) -> Sym {
        Collection::record(PARTS.map(|name| (name, self.part(name)))).into()
    }

    pub(super) fn part(&self, name: &str) -> Sym {
        let known = self.parts.borrow().get(name).cloned();
        let part = known.unwrap_or_else(|| self.make(name));
        self.parts.borrow_mut().insert(name.into(), part.clone());
        part
    }

    fn make(&self, name: &str) -> Sym {
        let (state, agent) = (self.state, self.state.agent);
        let any = || Atom::Any(state.moment.part(name), Dialect::Input).into();
        let inputs = agent.inputs.iter().map(|input| &input.field.name);
        match name {
            "action" => Sym::from(&action_doc(self.action)),
            "agent" => Collection::record([("name", Sym::text(&agent.name))]).into(),
            "args" => record_of(self.args).as_input(),
            "facts" => Collection::record(agent.facts.keys().map(|name| (&**name, fact(state, name)))).into(),
            "inputs" => Collection::record(inputs.map(|name| (&**name, fact(state, name)))).into(),
            "trust" => Collection::record(agent.facts.keys().map(|name| (&**name, self.trust(name)))).into(),
            "history" => self.history(),
            "ledgers" => Collection::record(agent.ledgers.iter().map(|(name, ledger)| {
                let key = Scope::of(state).with_args(self.args).value(&ledger.key);
                let total = Atom::Number(state.books.total(name, &key.there()));
                (&**name, Sym::pick(key.is_there(), total.into(), Lack::Absent.into()))
            }))
            .into(),
            "now" => Sym::from(Atom::Time(state.now)).as_input(),
            "now_ns" => Atom::Number(state.now).into(),
            "principal" => state.principal.as_input(),
            "run" => any(),
            "totals" => {
                let totals = BTreeMap::from_iter(self.totals.iter().map(|total| (&*total.name, self.total(total))));
                Collection::record(totals).into()
            }
            _ => Lack::Absent.into(),
        }
    }

    fn trust(&self, name: &Name) -> Sym {
        let (state, place) = (self.state, self.state.moment.part("trust").part(name));
        if state.agent.is_keyed(name) {
            return place.typed(&Type::Map(Type::STRING.into()), Size::Unbounded);
        }
        let flawed = Type::Enum(["suspicious", "dirty", "invalid"].map(Name::from).into());
        let choices = [
            (state.is_verified(name, None), Sym::text("verified")),
            (state.fact(name).is_there(), Sym::text("available")),
            (place.flag("flawed"), place.typed(&flawed, Size::Unbounded)),
        ];
        Sym::first(choices, Lack::Absent.into())
    }

    /// The calls that succeeded are as many as `called` says. Nothing is known of the rest, or of the order.
    fn history(&self) -> Sym {
        let state = self.state;
        if let Some(past) = &state.past {
            return Collection::list(past.clone(), true).into();
        }
        let mut entries = Vec::new();
        for action in &state.agent.actions {
            let place = state.moment.part("history").part(&action.name);
            for (is_counted, length) in [(true, state.called(&action.name)), (false, place.count("others"))] {
                let index = Term::variable(Sort::Int);
                let call = place.part(&is_counted.to_string()).at(index);
                let ok = Term::from(is_counted) | (call.flag("undone") & action.undo.is_some().into());
                let item = past_call(action, Atom::Any(call.part("args"), Dialect::Input).into(), ok, call.whole("at"));
                let key = Atom::Number(call.leaf("order", Sort::Real)).into();
                entries.push(Entry { variables: vec![index], guard: index.within(length), key, item });
            }
        }
        Collection::list(entries, false).into()
    }

    /// Other runs and sub-agents add to these, so only a least value is known.
    fn total(&self, total: &Total) -> Sym {
        let state = self.state;
        let more = match state.past {
            Some(_) => Term::number(0),
            None => state.moment.part("totals").part(&total.name).leaf("", Sort::Real).at_least(Term::number(0)),
        };
        let bears = |named: &Name| &**named == "*" || *named == self.action.name;
        let made = |named: &Name| {
            let actions = state.agent.actions.iter().filter(|action| &**named == "*" || action.name == *named);
            actions.fold(Term::number(0), |sum, action| sum.plus(state.called(&action.name)))
        };
        let value = match &total.of {
            Measure::Calls { action } if bears(action) && (total.window.is_none() || state.past.is_some()) => {
                made(action).plus(more.floor())
            }
            Measure::Calls { action } if bears(action) => more.floor(),
            Measure::Spend { action, argument } if bears(action) => more.plus(state.spent(action, argument)),
            Measure::Successes { action, same, .. } => {
                let has_one = Term::number(0).below(made(action));
                // Only a sub-agent's call, or one that was undone, has succeeded without being counted.
                let is_uncounted = |each: &Action| matches!(each.via, belay_ir::Via::Agent(_)) || each.undo.is_some();
                let may_be_uncounted = !state.is_top || state.agent.actions.iter().any(is_uncounted);
                let flag = state.moment.part("totals").part(&total.name).flag("");
                let has_succeeded = match same {
                    None => has_one | (flag & may_be_uncounted.into()),
                    Some(_) => flag & (has_one | may_be_uncounted.into()),
                };
                let is_there =
                    same.as_ref().map_or(Term::TRUE, |same| self.args.get(same).map_or(Term::FALSE, Sym::is_there));
                let value = Atom::Number(has_succeeded.pick(Term::number(1), Term::number(0)));
                return Sym::pick(is_there, value.into(), Lack::Absent.into());
            }
            _ => return Lack::Absent.into(),
        };
        Atom::Number(value).into()
    }
}

pub(crate) fn action_doc(action: &Action) -> Value {
    let tags = Value::List(action.tags.iter().cloned().map(Value::String).collect());
    let fields =
        [("name", Value::String(action.name.clone())), ("effect", action.effect.name().into()), ("tags", tags)];
    fields.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

pub(crate) fn record_of(args: &Args) -> Sym {
    Collection::record(args.iter().map(|(name, value)| (&**name, value.clone()))).into()
}

/// An item of `input.history`.
pub(crate) fn past_call(action: &Action, args: Sym, ok: Term, at: Term) -> Sym {
    let (ok, at) = (Atom::Bool(ok).into(), Atom::Number(at).into());
    Collection::record([("action", Sym::text(&action.name)), ("args", args), ("ok", ok), ("at_ns", at)]).into()
}

/// A value that is null is left out.
pub(super) fn fact(state: &State, name: &Name) -> Sym {
    let value = state.fact(name).as_input();
    if !state.agent.is_keyed(name) {
        return value.without_null();
    }
    value.map(|atom| {
        let Atom::Many(map) = atom else { return atom.into() };
        let without_null = |entry: Entry| {
            let item = entry.item.without_null();
            Entry { guard: entry.guard & item.is_there(), item: item.there(), ..entry }
        };
        Collection::keyed(Kind::Map, map.entries().into_iter().map(without_null).collect()).into()
    })
}
