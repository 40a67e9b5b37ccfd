//! What a test adds to a run's state. None of it is logged.

use std::collections::BTreeSet;

use belay_ir::{Expr, Name, Purpose, Value, text};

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
    /// In a sub-agent: the calls that its caller has yet to be shown.
    pub(crate) sent: Option<Vec<(Name, Value)>>,
}

impl Watch {
    pub(crate) fn for_sub_agent(&self) -> Box<Self> {
        Self { purposes: self.purposes.clone(), sent: Some(Vec::new()), ..Self::default() }.into()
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
        let standing = watch.always.iter().filter(|(_, on, _)| on.is_none() && event.is_none_or(changes));
        let broken = standing.into_iter().find_map(|(line, _, holds)| Some((*line, self.why_not(self.view(), holds)?)));
        self.watch.iter_mut().for_each(|watch| watch.broken.clone_from(&broken));
        if let Some(Event::Sent { call, args, .. }) = event {
            self.watch_call(self.calls[*call].proposal.action.clone(), args.clone());
        }
    }

    /// Its own call, or a sub-agent's.
    pub(crate) fn watch_call(&mut self, action: Name, args: Value) {
        let Some(watch) = self.watch.as_ref().filter(|watch| watch.broken.is_none()) else { return };
        let broken =
            watch.always.iter().filter(|(_, on, _)| on.as_ref() == Some(&action)).find_map(|(line, _, holds)| {
                let why = self.why_not(self.view().with_args(args.as_map()?, &[]), holds)?;
                Some((*line, format!("at the call {}, {why}", crate::report::call_title(&action, &args))))
            });
        if let Some(watch) = &mut self.watch {
            watch.broken = broken;
            watch.sent.iter_mut().for_each(|sent| sent.push((action.clone(), args.clone())));
        }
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
