//! Durations and instants, both counted in nanoseconds.

use std::fmt;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::{Deserialize, Serialize};

const SECOND: i64 = 1_000_000_000;
const UNITS: [(&str, i64); 7] = [
    ("d", 86_400 * SECOND),
    ("h", 3_600 * SECOND),
    ("m", 60 * SECOND),
    ("s", SECOND),
    ("ms", 1_000_000),
    ("us", 1_000),
    ("ns", 1),
];

/// A length of time, written `250ms`, `30s`, `10m`, `24h` or `7d`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
pub struct Duration(#[schemars(with = "String")] pub i64);

impl Duration {
    pub const fn seconds(seconds: i64) -> Self {
        Self(seconds.saturating_mul(SECOND))
    }

    /// Reads `90s`, `1h30m`, `1.5s` or ISO 8601 without months or years, whose length varies.
    pub fn parse(text: &str) -> Option<Self> {
        let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let nanos = match text.strip_prefix('P') {
            Some(iso) => {
                let (days, clock) = iso.split_once('T').unwrap_or((iso, ""));
                let days = sum_units(days, &[("W", 7 * UNITS[0].1), ("D", UNITS[0].1)])?;
                days.checked_add(sum_units(clock, &[("H", UNITS[1].1), ("M", UNITS[2].1), ("S", SECOND)])?)?
            }
            None => sum_units(text, &UNITS)?,
        };
        text.contains(|c: char| c.is_ascii_digit()).then_some(Self(sign * nanos))
    }

    pub fn to_std(self) -> std::time::Duration {
        std::time::Duration::from_nanos(u64::try_from(self.0).unwrap_or(0))
    }
}

fn sum_units(mut text: &str, units: &[(&str, i64)]) -> Option<i64> {
    let mut total = 0_i64;
    while !text.is_empty() {
        let (amount, rest) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
        let (unit, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(rest.len()));
        let (_, size) = units.iter().find(|(name, _)| *name == unit)?;
        let amount: Decimal = amount.trim().parse().ok().filter(Decimal::is_sign_positive)?;
        total = total.checked_add(amount.checked_mul(Decimal::from(*size))?.round().to_i64()?)?;
        text = rest;
    }
    Some(total)
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = UNITS.iter().find(|(_, size)| self.0 != 0 && self.0 % size == 0);
        let (unit, size) = whole.unwrap_or(&("s", SECOND));
        write!(f, "{}{unit}", self.0 / size)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BadTime {
    #[error("{0:?} is not a duration; write one like \"30s\"")]
    Duration(String),
    #[error("{0:?} is not an RFC 3339 time; write one with its offset, like 2024-05-15T15:00:00-05:00")]
    Instant(String),
}

impl TryFrom<String> for Duration {
    type Error = BadTime;

    fn try_from(text: String) -> Result<Self, BadTime> {
        Self::parse(&text).ok_or(BadTime::Duration(text))
    }
}

impl From<Duration> for String {
    fn from(duration: Duration) -> Self {
        duration.to_string()
    }
}

/// An instant, as nanoseconds since 1970 in UTC. Wide enough for the year 9999, which services
/// use to mean "never".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Time(pub i128);

impl Time {
    /// Reads RFC 3339. The offset is required, since a local time names no single instant.
    pub fn parse(text: &str) -> Option<Self> {
        let pieces = jiff::fmt::temporal::Pieces::parse(text).ok()?;
        let local = pieces.date().to_datetime(pieces.time()?);
        let offset = i128::from(pieces.to_numeric_offset()?.seconds()) * i128::from(SECOND);
        Self(local.duration_since(EPOCH).as_nanos() - offset).checked_add(Duration(0))
    }

    /// `None` outside the years that RFC 3339 can write.
    pub fn checked_add(self, duration: Duration) -> Option<Self> {
        let sum = self.after(duration);
        sum.civil().map(|_| sum)
    }

    pub fn after(self, duration: Duration) -> Self {
        Self(self.0 + i128::from(duration.0))
    }

    /// Saturates at about 292 years.
    pub fn since(self, earlier: Self) -> Duration {
        Duration((self.0 - earlier.0).clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }

    fn civil(self) -> Option<jiff::civil::DateTime> {
        let seconds = i64::try_from(self.0.div_euclid(SECOND.into())).ok()?;
        let nanos = i32::try_from(self.0.rem_euclid(SECOND.into())).ok()?;
        EPOCH.checked_add(jiff::SignedDuration::new(seconds, nanos)).ok()
    }
}

/// A zone of the IANA database, such as `Asia/Shanghai`.
pub fn zone(name: &str) -> Option<jiff::tz::TimeZone> {
    jiff::tz::TimeZoneDatabase::bundled().get(name).ok().filter(|zone| !zone.is_unknown())
}

const EPOCH: jiff::civil::DateTime = jiff::civil::datetime(1970, 1, 1, 0, 0, 0, 0);

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}Z", self.civil().unwrap_or(jiff::civil::DateTime::MAX))
    }
}

impl TryFrom<String> for Time {
    type Error = BadTime;

    fn try_from(text: String) -> Result<Self, BadTime> {
        Self::parse(&text).ok_or(BadTime::Instant(text))
    }
}

impl From<Time> for String {
    fn from(time: Time) -> Self {
        time.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_in_both_notations() {
        for (written, shown) in
            [("250ms", "250ms"), ("1h30m", "90m"), ("1.5s", "1500ms"), ("P1DT12H", "36h"), ("PT0S", "0s")]
        {
            assert_eq!(Duration::parse(written).unwrap().to_string(), shown);
        }
        for bad in ["", "P", "10", "P1M", "1y", "ms", "1s-2s", "99999999999d"] {
            assert_eq!(Duration::parse(bad), None, "{bad}");
        }
    }

    #[test]
    fn times_need_an_offset_and_show_in_utc() {
        assert_eq!(Time::parse("2024-05-15T15:00:00-05:00").unwrap().to_string(), "2024-05-15T20:00:00Z");
        assert_eq!(Time::parse("9999-12-31T23:59:59Z").unwrap().to_string(), "9999-12-31T23:59:59Z");
        assert_eq!(Time::parse("2024-05-15T15:00:00"), None);
    }
}
