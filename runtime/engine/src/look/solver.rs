//! Decides without a model: the best-ranked candidate, with the first untried value of each
//! parameter that can be listed. Backtracking over failed paths makes that a complete search.

use belay_ir::{Action, FactRef, Fill, Map, Name, Provide, Value, Via};

use super::examine::Mode;
use super::lists::takes_several;
use super::narrow::Narrowed;
use super::view::Needs;
use crate::state::State;

/// The most combinations of arguments that are tried for one action.
const MAX_COMBINATIONS: usize = 10_000;

pub(crate) struct Choices {
    /// The open parameters whose values can be listed.
    pub(crate) listed: Vec<(Name, Vec<Value>)>,
    /// Some other open parameter cannot be listed.
    pub(crate) has_free: bool,
    needs_free: bool,
}

impl Choices {
    /// Every combination, with the last parameter varying fastest.
    pub(crate) fn all(&self) -> impl Iterator<Item = Map> {
        let count = self.listed.iter().fold(1_usize, |count, (_, values)| count.saturating_mul(values.len()));
        (0..count.min(MAX_COMBINATIONS)).map(|mut index| {
            let pick = |(name, values): &(Name, Vec<Value>)| {
                let value = values[index % values.len()].clone();
                index /= values.len();
                (name.clone(), value)
            };
            self.listed.iter().rev().map(pick).collect()
        })
    }
}

impl State {
    pub(crate) fn choices(&self, action: &Action) -> Choices {
        let examined = self.examine(action, &Map::new(), Mode::Offer);
        let mut choices = Choices { listed: Vec::new(), has_free: false, needs_free: false };
        for param in action.open_params() {
            let values = match param.fill {
                Fill::Among(_) if !takes_several(param) => self
                    .listed(action, param, self.view().with_args(&examined.args, &examined.unfilled))
                    .items
                    .clone()
                    .ok(),
                _ => param.field.ty.choices(),
            };
            match values.filter(|values| !values.is_empty()) {
                Some(values) => choices.listed.push((param.field.name.clone(), values)),
                None => {
                    (choices.has_free, choices.needs_free) = (true, choices.needs_free || !param.field.ty.is_optional())
                }
            }
        }
        choices
    }

    /// The calls to make next. Arguments that are left out are asked of the user.
    pub(crate) fn solve<'a>(&self, narrowed: &Narrowed<'a>, gap: &Needs) -> Option<(&'a Action, Vec<Value>)> {
        narrowed.candidates.iter().filter(|candidate| candidate.closes > 0).find_map(|candidate| {
            let action = candidate.action;
            let calls = match action.via {
                _ if action.is_closed() => candidate.fresh.clone(),
                // Its arguments word a question, and the user cannot be asked what to ask them.
                Via::User(_) if self.choices(action).needs_free => Vec::new(),
                Via::User(_) => self.for_missing_key(action, gap).map(Value::from).into_iter().collect(),
                _ if !action.is_read() => vec![Map::new().into()],
                _ => {
                    let choice = self.for_missing_key(action, gap).or_else(|| self.first_untried(action));
                    choice.map(Value::from).into_iter().collect()
                }
            };
            (!calls.is_empty()).then_some((action, calls))
        })
    }

    /// The entries of keyed facts that a call would provide, as far as its arguments tell.
    fn keys_of(&self, action: &Action, given: &Map) -> Vec<FactRef> {
        let examined = self.examine(action, given, Mode::Offer);
        let view = self.view().with_args(&examined.args, &examined.unfilled);
        let entry = |provide: &Provide| {
            Some(FactRef { name: provide.fact.clone(), key: Some(view.evaluator().key(provide.key.as_ref()?).ok()?) })
        };
        action.provides.iter().filter_map(entry).collect()
    }

    /// Every entry that some listed choice, or some item of an `each`, would provide.
    pub(crate) fn keys_on_offer(&self, action: &Action) -> Vec<FactRef> {
        let calls = self.each_item(action).unwrap_or_else(|| self.choices(action).all().collect());
        calls.iter().flat_map(|given| self.keys_of(action, given)).collect()
    }

    /// A choice for an entry that the gap names or, if it only wants more, for one that is not there yet.
    fn for_missing_key(&self, action: &Action, gap: &Needs) -> Option<Map> {
        if action.provides.iter().all(|provide| provide.key.is_none()) {
            return None;
        }
        let choices = self.choices(action);
        let first = |is_wanted: &dyn Fn(&FactRef) -> bool| {
            choices
                .all()
                .find(|given| self.keys_of(action, given).iter().any(is_wanted) && self.is_untried(action, given))
        };
        first(&|entry| gap.facts.contains(entry))
            .or_else(|| first(&|entry| gap.more.contains(&entry.name) && self.facts.value(entry).is_none()))
    }

    fn first_untried(&self, action: &Action) -> Option<Map> {
        let choices = self.choices(action);
        if !choices.needs_free {
            return choices.all().find(|given| self.is_untried(action, given));
        }
        let earlier: Vec<&Value> =
            self.calls.iter().filter(|call| call.proposal.action == action.name).map(|call| &call.args).collect();
        let was_used =
            |given: &Map| earlier.iter().any(|args| given.iter().all(|(name, value)| args.get(name) == Some(value)));
        choices.all().find(|given| !was_used(given)).or_else(|| choices.all().next())
    }

    pub(crate) fn is_untried(&self, action: &Action, given: &Map) -> bool {
        let is_new = |given: &Map| {
            let args = self.examine(action, given, Mode::Call).args.into();
            self.failed(&action.name, &args).is_none() && !self.is_spent(&action.name, &args)
        };
        self.each_item_with(action, given, Mode::Offer).map_or_else(|| is_new(given), |items| items.iter().any(is_new))
    }
}
