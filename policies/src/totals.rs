//! The totals that the ready-made policies ask for. Each lists its own in a rule `totals`, and finds them by the same
//! names in `input.totals`, so that no rule has to go through the history.

use std::sync::Arc;

use belay_ir::time::Duration;
use belay_ir::{Decimal, Name, Window};
use serde::Deserialize;

use crate::load::RuleSet;

#[derive(Clone, Debug, PartialEq)]
pub struct Total {
    pub name: String,
    pub of: Measure,
    /// With one, it covers all the runs of a principal. Without, it covers one run.
    pub window: Option<Window>,
    /// The lowest cap on it.
    pub most: Option<Decimal>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "of", rename_all = "snake_case")]
pub enum Measure {
    /// The action may be `*`.
    Calls {
        action: Name,
    },
    Spend {
        action: Name,
        argument: Name,
    },
    Tokens,
    Cost,
    /// With `same`, only the calls whose `parameter` had the value that this call's argument of that name has.
    Successes {
        action: Name,
        same: Option<Name>,
        #[serde(rename = "as")]
        parameter: Option<Name>,
    },
}

#[derive(Deserialize)]
struct Written {
    #[serde(flatten)]
    of: Measure,
    over: Option<String>,
    zone: Option<Name>,
}

/// One that cannot be read is left out, and its policy then denies.
pub(crate) fn asked_for(rules: &Arc<RuleSet>) -> Vec<Total> {
    let listed = |rule: &'static str| {
        let ready_made = rules.modules.iter().filter(|module| crate::is_ready_made(&module.path));
        ready_made.flat_map(move |module| crate::eval::strings(rules, &module.package, rule).unwrap_or_default())
    };
    let ceilings = Vec::from_iter(listed("ceilings").filter_map(|pair| serde_json::from_str(&pair).ok()));
    listed("totals").filter_map(|name| read(name, &ceilings)).collect()
}

fn read(name: String, ceilings: &[(String, String)]) -> Option<Total> {
    let Written { of, over, zone } = serde_json::from_str(&name).ok()?;
    let window = match over.as_deref() {
        None => None,
        Some("day") => Some(Window::Day(zone?)),
        Some("month") => Some(Window::Month(zone?)),
        Some(length) => Some(Window::Last(Duration::parse(length)?)),
    };
    let most = ceilings.iter().filter(|(total, _)| *total == name).filter_map(|(_, most)| most.parse().ok()).min();
    Some(Total { name, of, window, most })
}
