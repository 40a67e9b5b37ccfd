//! Sets of an agent's actions, and the sets that each name, tag, effect and parameter picks.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use belay_ir::{Action, Agent, Type};

use crate::input::choice;

/// Positions among the agent's actions, in order.
#[derive(Clone, Default)]
pub(super) struct Actions(Rc<[usize]>);

impl Actions {
    pub(super) fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        self.0.iter().copied()
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn has(&self, action: usize) -> bool {
        self.0.binary_search(&action).is_ok()
    }

    /// The same for sets that share their storage, for as long as one of them is kept.
    pub(super) fn identity(&self) -> *const usize {
        self.0.as_ptr()
    }

    pub(super) fn without(&self, other: &Self) -> Self {
        if other.is_empty() { self.clone() } else { Self(self.iter().filter(|action| !other.has(*action)).collect()) }
    }

    pub(super) fn union<'s>(sets: impl IntoIterator<Item = &'s Self>) -> Self {
        let mut sets: Vec<&Self> = sets.into_iter().collect();
        sets.dedup_by_key(|set| set.identity());
        match sets.as_slice() {
            [only] => (*only).clone(),
            several => Self(several.iter().flat_map(|set| set.iter()).collect::<BTreeSet<_>>().into_iter().collect()),
        }
    }
}

pub(super) struct Index<'a> {
    pub(super) list: &'a [Action],
    pub(super) all: Actions,
    /// By name, by `#tag` and by `effect:…`, as the ready-made policies select them too.
    pub(super) selected: BTreeMap<String, Actions>,
    pub(super) with_param: BTreeMap<String, Actions>,
    pub(super) with_optional: BTreeMap<String, Actions>,
    pub(super) names: Type,
    pub(super) tags: Type,
}

impl<'a> Index<'a> {
    pub(super) fn of(agent: &'a Agent) -> Self {
        let list = &agent.actions[..];
        let by = |keys: &dyn Fn(&Action) -> BTreeSet<String>| {
            let mut sets: BTreeMap<String, Vec<usize>> = BTreeMap::new();
            for (position, action) in list.iter().enumerate() {
                keys(action).into_iter().for_each(|key| sets.entry(key).or_default().push(position));
            }
            sets.into_iter().map(|(key, set)| (key, Actions(set.into()))).collect()
        };
        let params = |action: &Action, only_optional: bool| {
            let fields = action.params.iter().map(|param| &param.field);
            fields
                .filter(|field| !only_optional || field.ty.is_optional())
                .map(|field| field.name.to_string())
                .collect()
        };
        Self {
            list,
            all: Actions((0..list.len()).collect()),
            selected: by(&|action| {
                let own = [action.name.to_string(), format!("effect:{}", action.effect.name()), "*".into()];
                own.into_iter().chain(action.tags.iter().map(|tag| format!("#{tag}"))).collect()
            }),
            with_param: by(&|action| params(action, false)),
            with_optional: by(&|action| params(action, true)),
            names: choice(list.iter().map(|action| &*action.name)),
            tags: choice(list.iter().flat_map(|action| &action.tags).map(|tag| &**tag)),
        }
    }

    pub(super) fn common(&self, one: &Actions, other: &Actions) -> Actions {
        let (few, many) = if one.len() <= other.len() { (one, other) } else { (other, one) };
        if many.len() == self.all.len() || few.identity() == many.identity() {
            return few.clone();
        }
        Actions(few.iter().filter(|action| many.has(*action)).collect())
    }
}
