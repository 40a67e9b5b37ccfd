//! Names for the items of a hidden list, so that a model can choose one without being shown it.

use belay_ir::{Action, Fill, Name, Param, Value};

use crate::query::examine::Examined;
use crate::state::State;
use crate::state::lists::listed;

/// The items of one `in` parameter. The first is `NAME_1`.
pub(crate) struct Handles {
    param: Name,
    items: Vec<Value>,
}

impl Handles {
    /// `None` unless the parameter takes its values from a hidden list that is known.
    pub(crate) fn of(state: &State, action: &Action, param: &Param) -> Option<Self> {
        let Fill::Among(list) = &param.fill else { return None };
        if state.catalog.reveals(list, Some(&action.name)).is_empty() {
            return None;
        }
        let examined = Examined::for_offer(state, action, &Default::default());
        let items = listed(examined.view(state), action, param).items.clone().ok()?;
        Some(Self { param: param.field.name.clone(), items })
    }

    /// Each handle with its item.
    pub(crate) fn all(&self) -> impl Iterator<Item = (String, &Value)> {
        self.items.iter().enumerate().map(|(position, item)| (format!("{}_{}", self.param, position + 1), item))
    }

    /// The item that a handle stands for, or a list of them. Anything else stays as it is.
    pub(crate) fn resolve(&self, given: &Value) -> Value {
        match given {
            Value::List(several) => Value::List(several.iter().map(|one| self.resolve(one)).collect()),
            one => self.all().find(|(handle, _)| one.as_str() == Some(handle)).map_or(one, |(_, item)| item).clone(),
        }
    }

    /// A call's arguments with each handle replaced.
    pub(crate) fn resolve_args(state: &State, action: &Action, args: &Value) -> Value {
        let has_hidden = !state.catalog.provenance(&action.name).hidden_args.is_empty();
        let Some(mut fields) = args.as_map().filter(|_| has_hidden).cloned() else { return args.clone() };
        for (name, value) in &mut fields {
            if let Some(handles) = action.param(name).and_then(|param| Self::of(state, action, param)) {
                *value = handles.resolve(value);
            }
        }
        fields.into()
    }
}
