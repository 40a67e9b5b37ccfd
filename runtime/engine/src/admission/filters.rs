//! An agent's `filter` rules.

use belay_ir::Action;
use belay_policy::Finding;

use crate::state::view::View;

/// An unknown `drop` drops. An unknown `only` does not apply, or what it needs could never be learnt.
///
/// `only` says what to work on, so it does not keep a write from being undone.
pub(crate) fn objection(view: View, action: &Action, is_undo: bool) -> Option<Finding> {
    let filter = view.state().agent().filters.iter().find(|filter| {
        let is_named = filter.actions.contains(&action.name);
        match filter.only {
            true => !is_named && !is_undo && view.truth(&filter.when) == Ok(true),
            false => is_named && view.truth(&filter.when) != Ok(false),
        }
    })?;
    Some(Finding::new("filter", &filter.text))
}
