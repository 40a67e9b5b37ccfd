//! Where each argument of a call came from, and the user's confirmation once a run has read untrusted text.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use belay_ir::{Action, Name, Value, Via, text};
use belay_policy::{Doc, Finding, Party};

use crate::admission::search::{Search, excerpt};
use crate::journal::gate::UNTRUSTED_ORIGIN;
use crate::log::{CallId, Grounds, Origin};
use crate::state::State;
use crate::state::choices::choices;
use crate::state::lineage::{Choice, Lineage};

pub(super) struct Origins<'a> {
    action: &'a Action,
    chosen: BTreeMap<Name, Arc<Choice>>,
    found: BTreeMap<Name, BTreeSet<Origin>>,
}

impl<'a> Origins<'a> {
    pub(super) fn of(state: &State, action: &'a Action, args: &Value, grounds: &Grounds) -> Self {
        Self::among(state, action, args, choices(state, action, args, grounds))
    }

    /// Of a call that has been sent, as they were then.
    pub(super) fn as_sent(state: &State, action: &'a Action, id: CallId) -> Self {
        Self::among(state, action, &state.calls[id].args, state.calls[id].choices.clone())
    }

    fn among(state: &State, action: &'a Action, args: &Value, chosen: BTreeMap<Name, Arc<Choice>>) -> Self {
        let heard = state.passages.open();
        let search = Search::new(state, &heard);
        let origins = |name: &Name| chosen.get(name).map_or_else(|| [Origin::Code].into(), |one| search.origins(one));
        let found = args.as_map().into_iter().flatten().map(|(name, _)| (name.clone(), origins(name))).collect();
        Self { action, chosen, found }
    }

    pub(super) fn doc(&self) -> Doc {
        let list = |origins: &BTreeSet<Origin>| Doc::list(origins.iter().map(|origin| origin.name().into()));
        Doc::object(self.found.iter().map(|(name, origins)| (&**name, list(origins))))
    }

    /// An argument that is left out has no bad origin.
    pub(super) fn is_good(&self, name: &Name) -> bool {
        self.found.get(name).is_none_or(|origins| origins.iter().any(|origin| origin.is_good()))
    }

    /// For each argument that its user must confirm.
    pub(super) fn questions(&self, state: &State) -> Vec<Finding> {
        let params = self.action.params.iter().filter(|param| !param.prose);
        params.filter_map(|param| self.question(state, &param.field.name)).collect()
    }

    fn question(&self, state: &State, name: &Name) -> Option<Finding> {
        let (origins, choice) = (self.found.get(name)?, self.chosen.get(name)?);
        let heard = state.passages.open();
        let search = Search::new(state, &heard);
        // A read cannot carry anything away in words that the outsider wrote.
        if origins.iter().any(|origin| origin.is_good()) || (self.action.is_read() && !search.has_own_text(choice)) {
            return None;
        }
        let is_hidden = state.catalog.provenance(&self.action.name).hidden_args.contains_key(name);
        let subject =
            if is_hidden { format!("`{name}`") } else { format!("`{name}` is {}, which", choice.value.brief()) };
        let source = match search.untrusted_passage(choice).filter(|_| !is_hidden) {
            Some((from, passage, at)) => {
                format!("comes from untrusted text that `{from}` gave: {}", excerpt(&passage, at))
            }
            None if choice.lineage.is_some() => "is made from untrusted text, or from the model's own words".into(),
            None => "the model wrote itself after reading untrusted text".into(),
        };
        let message = format!("{subject} {source}");
        Some(Finding { of: Some(Party::User), ..Finding::new(UNTRUSTED_ORIGIN, text::printable(&message)) })
    }
}

/// Of each argument of a call, whether it has been sent or not.
pub(crate) fn origins_of(
    state: &State,
    action: &Action,
    id: CallId,
    args: &Value,
    grounds: &Grounds,
) -> BTreeMap<Name, BTreeSet<Origin>> {
    let was_sent = state.calls[id].attempts > 0;
    if was_sent { Origins::as_sent(state, action, id) } else { Origins::of(state, action, args, grounds) }.found
}

/// Whether its arguments must be accounted for. A sub-agent's own calls are, so the call that starts it is not.
pub(super) fn is_watched(state: &State, action: &Action) -> bool {
    let goes_out = match action.via {
        _ if state.is_session => true,
        Via::File(_) => !action.is_read(),
        ref via => via.leaves_the_run(),
    };
    goes_out && state.passages.open().has_untrusted
}

/// What a later run must know of a value that is remembered.
pub(crate) fn taint_to_remember(state: &State, lineage: &Lineage) -> Option<Origin> {
    let heard = state.passages.open();
    let taint = Search::new(state, &heard).taint(lineage)?;
    Some(if heard.has_untrusted { Origin::Untrusted } else { taint })
}
