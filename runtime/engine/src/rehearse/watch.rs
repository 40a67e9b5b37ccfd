//! What a test adds to a run's state. None of it is logged.

use std::collections::BTreeSet;

use belay_ir::{Expr, Name, Purpose, text};

use crate::log::Event;
use crate::look::view::{View, why_unknown};
use crate::state::State;

#[derive(Default)]
pub(crate) struct Watch {
    /// What the scripted model answers.
    pub(crate) purposes: BTreeSet<Purpose>,
    /// Each `always`: its line, the action that it is on, and its condition.
    pub(super) always: Vec<(usize, Option<Name>, Expr)>,
    /// The first that was broken, and how.
    pub(super) broken: Option<(usize, String)>,
}

impl Watch {
    pub(crate) fn for_sub_agent(&self) -> Box<Self> {
        Self { purposes: self.purposes.clone(), ..Self::default() }.into()
    }
}

impl State {
    /// Asked after each event, since one step of the engine may pass through a state and leave it again.
    pub(crate) fn keep_watch(&mut self, event: Option<&Event>) {
        let Some(watch) = self.watch.as_ref().filter(|watch| watch.broken.is_none()) else { return };
        let changes = |event: &Event| {
            !matches!(
                event,
                Event::Verdict { .. }
                    | Event::Round { .. }
                    | Event::Proposed { .. }
                    | Event::Refused { .. }
                    | Event::ModelWanted { .. }
                    | Event::ModelAsked { .. }
                    | Event::ModelReplied { .. }
            )
        };
        let broken = watch.always.iter().find_map(|(line, on, holds)| {
            let why = match (on, event) {
                (None, _) if event.is_none_or(changes) => self.why_not(self.view(), holds),
                (Some(action), Some(Event::Sent { call, args, .. }))
                    if self.calls[*call].proposal.action == *action =>
                {
                    let why = self.why_not(self.view().with_args(args.as_map()?, &[]), holds)?;
                    Some(format!("at the call {}, {why}", self.calls[*call].title()))
                }
                _ => None,
            };
            Some((*line, why?))
        });
        self.watch.iter_mut().for_each(|watch| watch.broken.clone_from(&broken));
    }

    /// `None` if it is true. Otherwise what it is, with the values that made it so.
    pub(super) fn why_not(&self, view: View, holds: &Expr) -> Option<String> {
        let mut evaluator = view.evaluator();
        let (truth, trace) = (evaluator.truth(holds), evaluator.take_trace());
        let verdict = match truth {
            Ok(true) => return None,
            Ok(false) => "it is false".into(),
            Err(unknown) => format!("it is unknown, since {}", why_unknown(&unknown, &trace.missed)),
        };
        let values = trace.read.iter().filter_map(|fact| Some(format!("{fact} = {}", self.facts.value(fact)?.brief())));
        let missed =
            trace.missed.iter().filter(|_| verdict == "it is false").map(|fact| format!("{fact} is not known"));
        let counts = trace
            .counted
            .iter()
            .map(|action| format!("called({action}) = {}", self.tried.get(action).map_or(0, |tried| tried.successes)));
        let shown = text::list(counts.chain(values).chain(missed), 8);
        Some(if shown.is_empty() { verdict } else { format!("{verdict}: {shown}") })
    }
}
