//! Follows a reference, and says how much the gate needs what is not there.

use belay_ir::Type;
use belay_policy::analysis::{Constant, Root, Rules};

use super::Evaluator;
use super::constants::{constant, symbolic};
use crate::value::{Atom, Dialect, Kind, Lack, Need, Sym, number_as_text};

impl Evaluator<'_> {
    pub(super) fn read(&mut self, root: Root, steps: &[Sym], at: &str) -> Sym {
        match (root, steps) {
            (Root::Value, [start, steps @ ..]) => self.follow(start.clone(), steps, None),
            (Root::Data, _) => self.read_data(steps, at),
            _ => self.read_input(steps),
        }
    }

    /// Given no `need`, it depends on where the value came from, which is not tracked.
    fn follow(&mut self, start: Sym, steps: &[Sym], need: Option<Need>) -> Sym {
        steps.iter().fold(start, |value, step| {
            let next = member(&value, step, false);
            if need.is_none() {
                self.may_miss(next.lacks(|lack| lack == Lack::Absent));
            }
            absent_as(&next, need.unwrap_or(Need::Never))
        })
    }

    fn read_data(&mut self, steps: &[Sym], at: &str) -> Sym {
        let mut id = Rules::ROOT;
        for (taken, step) in steps.iter().enumerate() {
            let node = self.rules.node(id);
            if node.kind.is_some() {
                let document = self.document(id);
                return self.follow(document, &steps[taken..], None);
            }
            match constant(step).map(|name| node.children.get(&name)) {
                Some(Some(child)) => id = *child,
                Some(None) => return self.read_stored(steps),
                None => {
                    let place = self.place_of("data", steps).blaming(format!("a computed name of a rule at {at}"));
                    return self.anything(place);
                }
            }
        }
        self.document(id)
    }

    fn read_stored(&self, steps: &[Sym]) -> Sym {
        // Only the part that may be read is converted, since the rest may be large.
        let (mut stored, mut taken) = (self.rules.data(), 0);
        while let Some(name @ Constant::String(_)) = steps.get(taken).and_then(constant) {
            (stored, taken) = (&stored[&name], taken + 1);
        }
        let start = if *stored == Constant::Undefined { Lack::Absent.into() } else { symbolic(stored) };
        absent_as(&steps[taken..].iter().fold(start, |value, step| member(&value, step, true)), Need::AsLimit)
    }

    fn read_input(&mut self, steps: &[Sym]) -> Sym {
        let name = |position: usize| steps.get(position)?.as_text()?.as_text();
        let Some(part) = name(0) else {
            self.may_miss(self.place.flag("stale"));
            return self.follow(self.input.whole(), steps, None);
        };
        let (start, rest) = (|| absent_as(&self.input.part(&part), Need::Never), &steps[1..]);
        match (&*part, name(1)) {
            ("facts", Some(fact)) if self.input.state.agent.facts.contains_key(&fact) => {
                self.read_fact(&fact, &steps[2..])
            }
            ("facts" | "trust", _) => {
                let start = start();
                self.may_miss(self.place.flag("stale"));
                self.follow(start, rest, None)
            }
            ("inputs", _) => self.follow(start(), rest, Some(Need::AgainstArguments)),
            ("principal", Some(field)) if &*field == "attrs" && rest.len() >= 2 => {
                let attribute = self.follow(start(), &rest[..2], Some(Need::AsLimit));
                self.follow(attribute, &rest[2..], None)
            }
            ("principal", _) => self.follow(start(), rest, None),
            _ => self.follow(start(), rest, Some(Need::Never)),
        }
    }

    fn read_fact(&mut self, name: &belay_ir::Name, steps: &[Sym]) -> Sym {
        let state = self.input.state;
        let (value, rest) = match (state.agent.is_keyed(name), steps) {
            (false, _) => (state.fact(name), steps),
            (true, [key, rest @ ..]) if key.as_text().is_some() => (state.entry(name, key), rest),
            (true, _) => {
                // A loop over it is doubted if some entry is to be read again.
                self.may_miss(self.place.flag("stale"));
                return self.follow(super::input::fact(state, name), steps, None);
            }
        };
        let may_be_false = matches!(state.agent.type_of(name), Some(Type::Bool | Type::Json | Type::Optional(_)));
        let need = if rest.is_empty() { Need::Fact { may_be_false } } else { Need::Always };
        // A fact that is known to be null is left out of the input, and is known all the same.
        let value = value.as_input().without_null().or_else(|lack| match lack {
            Lack::Absent => Lack::Undefined(Need::AgainstArguments).into(),
            _ => Lack::Undefined(need).into(),
        });
        self.follow(value, rest, Some(Need::AgainstArguments))
    }
}

/// [`Lack::Absent`] where there is none. Stored data has only strings for keys, and a number finds one.
pub(super) fn member(whole: &Sym, key: &Sym, is_stored: bool) -> Sym {
    whole.map(|atom| match atom {
        Atom::Many(map) if is_stored && map.kind == Kind::Map => key.map(|key| match key {
            Atom::Number(number) => map.get(&Atom::Text(number_as_text(number)).into(), Dialect::Rego),
            key => map.get(&key.into(), Dialect::Rego),
        }),
        Atom::Many(collection) => collection.get(key, Dialect::Rego),
        Atom::Lacking(Lack::Undefined(need)) => Lack::Undefined(need.min(Need::Always)).into(),
        _ => Lack::Absent.into(),
    })
}

fn absent_as(value: &Sym, need: Need) -> Sym {
    value.or_else(|lack| if lack == Lack::Absent { Lack::Undefined(need).into() } else { lack.into() })
}
