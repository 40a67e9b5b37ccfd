//! Holds a run to a test's `always` lines, after every event and at every call.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use belay_engine::log::Event;
use belay_engine::report::call_title;
use belay_engine::{Monitor, View, why_unknown};
use belay_ir::{Expr, Name, Purpose, Scope, Value, text};

pub(crate) struct Always {
    pub(crate) line: usize,
    /// The action at whose calls it must hold. Without one, it must hold in every state.
    pub(crate) on: Option<Name>,
    pub(crate) holds: Expr,
}

#[derive(Default)]
pub(crate) struct Watch {
    /// What the scripted model answers.
    pub(crate) purposes: BTreeSet<Purpose>,
    pub(crate) always: Vec<Always>,
    /// The first line that was broken, and how.
    pub(crate) broken: OnceLock<(usize, String)>,
}

impl Watch {
    pub(crate) fn check_state(&self, state: View) {
        for always in self.always.iter().filter(|always| always.on.is_none()) {
            if let Some(why) = why_not(state, &always.holds) {
                self.broken.get_or_init(|| (always.line, why));
            }
        }
    }
}

impl Monitor for Watch {
    fn answers(&self, purpose: Purpose) -> bool {
        self.purposes.contains(&purpose)
    }

    fn after_event(&self, state: View, event: &Event) {
        use Event::{ModelAsked, ModelReplied, ModelWanted, Proposed, Refused, Round, Verdict};
        let changes_nothing = matches!(
            event,
            Verdict { .. }
                | Round { .. }
                | Proposed { .. }
                | Refused { .. }
                | ModelWanted { .. }
                | ModelAsked { .. }
                | ModelReplied { .. }
        );
        if !changes_nothing {
            self.check_state(state);
        }
    }

    fn after_call(&self, state: View, action: &Name, args: &Value) {
        let Some(fields) = args.as_map() else { return };
        for always in self.always.iter().filter(|always| always.on.as_ref() == Some(action)) {
            if let Some(why) = why_not(state.with_args(fields), &always.holds) {
                self.broken.get_or_init(|| (always.line, format!("at the call {}, {why}", call_title(action, args))));
            }
        }
    }
}

/// `None` if it is true. Otherwise what it is, with the values that made it so.
pub(crate) fn why_not(state: View, holds: &Expr) -> Option<String> {
    let (outcome, trace) = state.eval(holds);
    let verdict = match &outcome {
        Ok(Value::Bool(true)) => return None,
        Ok(Value::Bool(false)) => "it is false".into(),
        Ok(other) => format!("it is {}, not true or false", other.brief()),
        Err(unknown) => format!("it is unknown, since {}", why_unknown(unknown, &trace.missed)),
    };
    let mut shown =
        Vec::from_iter(trace.counted.iter().map(|action| format!("called({action}) = {}", state.called(action))));
    shown.extend(trace.read.iter().filter_map(|fact| Some(format!("{fact} = {}", state.fact(fact)?.brief()))));
    holds.walk(&mut |part| {
        if let Expr::Total(ledger, _) = part {
            shown.extend(state.eval(part).0.ok().map(|total| format!("{ledger} = {total}")));
        }
    });
    if outcome.is_ok() {
        shown.extend(trace.missed.iter().map(|fact| format!("{fact} is not known")));
    }
    Some(if shown.is_empty() { verdict } else { format!("{verdict}: {}", text::list(shown, 8)) })
}
