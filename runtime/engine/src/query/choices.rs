//! The calls that an action allows, where its arguments can be listed.

use belay_ir::{Action, Clause, FactRef, Fill, Map, Name, Provide, Value};

use crate::query::attempts::Attempts;
use crate::query::examine::{Examined, MAX_EACH, filled};
use crate::state::State;
use crate::state::lists::{listed, takes_several};
use crate::state::needs::Needs;

/// The most combinations of arguments that are tried for one action.
const MAX_COMBINATIONS: usize = 10_000;

pub(crate) struct Choices {
    /// The open parameters whose values can be listed.
    pub(crate) listed: Vec<(Name, Vec<Value>)>,
    /// Some other open parameter cannot be listed, and some such one is not optional.
    pub(crate) has_free: bool,
    pub(crate) needs_free: bool,
}

impl Choices {
    pub(crate) fn of(state: &State, action: &Action) -> Self {
        let examined = Examined::for_offer(state, action, &Map::new());
        let mut choices = Self { listed: Vec::new(), has_free: false, needs_free: false };
        for param in action.open_params() {
            let values = match param.fill {
                Fill::Among(_) if !takes_several(param) => {
                    listed(examined.view(state), action, param).items.clone().ok()
                }
                _ => param.field.ty.choices(),
            };
            if let Some(values) = values.filter(|values| !values.is_empty()) {
                choices.listed.push((param.field.name.clone(), values));
            } else {
                choices.has_free = true;
                choices.needs_free |= !param.field.ty.is_optional();
            }
        }
        choices
    }

    pub(crate) fn of_param(&self, name: &str) -> Option<&[Value]> {
        self.listed.iter().find(|(listed, _)| &**listed == name).map(|(_, values)| &values[..])
    }

    /// Every combination, with the last parameter varying fastest.
    pub(crate) fn all(&self) -> impl Iterator<Item = Map> {
        let count = self.listed.iter().fold(1_usize, |count, (_, values)| count.saturating_mul(values.len()));
        (0..count.min(MAX_COMBINATIONS)).map(|mut index| {
            let mut given = Map::new();
            for (name, values) in self.listed.iter().rev() {
                given.insert(name.clone(), values[index % values.len()].clone());
                index /= values.len();
            }
            given
        })
    }
}

/// For an action with an `each` parameter, the arguments with every item of its list.
pub(crate) fn each_item(state: &State, action: &Action, given: &Map) -> Option<Vec<Map>> {
    let param = action.params.iter().find(|param| matches!(param.fill, Fill::Each(_)))?;
    let examined = Examined::for_offer(state, action, given);
    let list = listed(examined.view(state), action, param);
    let items = list.items.as_deref().unwrap_or_default();
    if items.len() > MAX_EACH {
        // Examining this gives the reason.
        return Some(vec![given.clone()]);
    }
    let with = |item: &Value| {
        let mut args = given.clone();
        args.insert(param.field.name.clone(), item.clone());
        args
    };
    Some(items.iter().map(with).collect())
}

/// Whether the call has neither failed nor taught all that it can.
pub(crate) fn is_untried(state: &State, action: &Action, given: &Map) -> bool {
    let attempts = Attempts::of(state, &action.name);
    let is_new = |given: &Map| {
        let args = filled(state, action, given);
        attempts.failed(&args).is_none() && !attempts.is_spent(&args)
    };
    each_item(state, action, given).map_or_else(|| is_new(given), |items| items.iter().any(is_new))
}

/// The entries of keyed facts that a call would provide, as far as its arguments tell.
pub(crate) fn keys_of(state: &State, action: &Action, given: &Map) -> Vec<FactRef> {
    let examined = Examined::for_offer(state, action, given);
    action.provides.iter().filter_map(|provide| entry_of(state, &examined, provide)).collect()
}

fn entry_of(state: &State, examined: &Examined, provide: &Provide) -> Option<FactRef> {
    let key = examined.view(state).evaluator().key(provide.key.as_ref()?).ok()?;
    Some(FactRef { name: provide.fact.clone(), key: Some(key) })
}

/// Every entry that some listed choice, or some item of an `each`, would provide.
pub(crate) fn keys_on_offer(state: &State, action: &Action) -> Vec<FactRef> {
    let calls = each_item(state, action, &Map::new()).unwrap_or_else(|| Choices::of(state, action).all().collect());
    calls.iter().flat_map(|given| keys_of(state, action, given)).collect()
}

/// Whether every fact that this call would provide is usable, and not wanted in a better state.
pub(crate) fn has_provided(state: &State, action: &Action, given: &Map, gap: &Needs) -> bool {
    let examined = std::cell::LazyCell::new(|| Examined::for_offer(state, action, given));
    let is_provided = |provide: &Provide| {
        let fact = match &provide.key {
            None => Some(FactRef::whole(&provide.fact)),
            Some(_) if provide.clauses.iter().any(|clause| matches!(clause, Clause::For(..))) => None,
            Some(_) => entry_of(state, &examined, provide),
        };
        match fact {
            Some(fact) => state.facts.is_provided(&fact) && !gap.facts.contains(&fact),
            // Where only the result tells the keys, a call that was already made stands for them.
            None => {
                examined.unfilled.is_empty()
                    && Attempts::of(state, &action.name).is_spent(&examined.args.clone().into())
            }
        }
    };
    !action.provides.is_empty() && action.provides.iter().all(is_provided)
}
