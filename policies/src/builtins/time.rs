//! Dates.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, Offset, TimeDelta, TimeZone};
use chrono_tz::Tz;
use regorus::Value;

use super::{Operands, Outcome};
use crate::error::Failure;
use crate::value::{Exact, Kind, text};

/// The zone of a time that is given as `[ns, zone]`. The machine's own would make a decision depend on where it is made.
fn zone<'a>(operands: &Operands, time: &'a Value) -> Result<Option<&'a str>, Failure> {
    match text(&time[1]).filter(|_| Kind::of(time) == Kind::Array) {
        Some("Local") => Err(operands.refuse("the zone `Local` differs between machines; name one, such as `UTC`")),
        zone => Ok(zone.filter(|name| !name.is_empty())),
    }
}

pub(super) fn in_zone(operands: &Operands) -> Outcome {
    for time in operands.values {
        zone(operands, time)?;
    }
    operands.ask_regorus(0)
}

pub(super) fn add_date(operands: &Operands) -> Outcome {
    let time = operands.get(0);
    let zone: Tz = zone(operands, time)?.unwrap_or("UTC").parse().map_err(|error| operands.refuse(error))?;
    let instant = if Kind::of(time) == Kind::Array { &time[0] } else { time };
    let instant =
        Exact::of(instant).ok_or_else(|| operands.mismatch(0, "a number, or an array that starts with one"))?;
    let out_of_range = || operands.refuse("the time is outside the years 1678 to 2262");
    let local = DateTime::from_timestamp_nanos(instant.to_i64().ok_or_else(out_of_range)?).with_timezone(&zone);
    let moved = moved(local.naive_local(), operands.integer(1)?, operands.integer(2)?, operands.integer(3)?);
    Ok(moved.and_then(|moved| nanoseconds(moved, zone)).ok_or_else(out_of_range)?.into())
}

/// As in Go, days that a month lacks run on into the next: a month after 31 January is 3 March.
fn moved(from: NaiveDateTime, years: i64, months: i64, days: i64) -> Option<NaiveDateTime> {
    let month = years.checked_add(from.year().into())?.checked_mul(12)?.checked_add(months)?;
    let month = month.checked_add(from.month0().into())?;
    let first = NaiveDate::from_ymd_opt(month.div_euclid(12).try_into().ok()?, month.rem_euclid(12) as u32 + 1, 1)?;
    first.and_time(from.time()).checked_add_signed(TimeDelta::try_days(days.checked_add(from.day0().into())?)?)
}

/// Where clocks change, Go takes the offset that holds at its first guess of the instant.
fn nanoseconds(local: NaiveDateTime, zone: Tz) -> Option<i64> {
    let guess = local.checked_sub_offset(zone.offset_from_utc_datetime(&local).fix())?;
    local.checked_sub_offset(zone.offset_from_utc_datetime(&guess).fix())?.and_utc().timestamp_nanos_opt()
}
