//! Totals that span runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::{self, Duration, Time};
use crate::{Expr, Name, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ledger {
    /// It counts calls. Otherwise it adds up an amount.
    #[serde(default, skip_serializing_if = "is_default")]
    pub counts: bool,
    /// There is one total for each value of this.
    pub key: Expr,
    pub window: Window,
}

/// What a call to an action adds to a ledger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Posting {
    pub ledger: Name,
    pub key: Expr,
    pub amount: Expr,
}

/// The calls that a total covers. A day and a month are the calendar's, in a zone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Window {
    Last(Duration),
    Day(Name),
    Month(Name),
}

impl Ledger {
    pub const LONGEST: Duration = Duration::seconds(366 * 86_400);
}

impl Window {
    /// The earliest time that it covers. `None` if its zone is unknown, or it is longer than `longest`.
    pub fn start(&self, now: Time, longest: Duration) -> Option<Time> {
        let (zone, is_month) = match self {
            Self::Last(length) => return (length.0 > 0 && *length <= longest).then(|| now.after(Duration(-length.0))),
            Self::Day(zone) => (zone, false),
            Self::Month(zone) => (zone, true),
        };
        let local = jiff::Timestamp::from_nanosecond(now.0).ok()?.to_zoned_datetime(time::zone(zone)?);
        let day = if is_month { local.first_of_month().ok()? } else { local };
        Some(Time(day.start_of_day().ok()?.timestamp().as_nanosecond()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_calendar_window_starts_at_its_zones_midnight() {
        for (window, now, start) in [
            (Window::Day("Asia/Shanghai".into()), "2025-03-31T16:00:00Z", "2025-03-31T16:00:00Z"),
            (Window::Day("Asia/Shanghai".into()), "2025-03-31T15:59:59Z", "2025-03-30T16:00:00Z"),
            (Window::Month("Asia/Shanghai".into()), "2025-03-31T16:00:00Z", "2025-03-31T16:00:00Z"),
            (Window::Month("Europe/Berlin".into()), "2025-03-31T12:00:00Z", "2025-02-28T23:00:00Z"),
            // The clocks skipped midnight on that day.
            (Window::Day("America/Sao_Paulo".into()), "2018-11-04T12:00:00Z", "2018-11-04T03:00:00Z"),
        ] {
            assert_eq!(window.start(Time::parse(now).unwrap(), Ledger::LONGEST), Time::parse(start), "{window:?}");
        }
    }
}
