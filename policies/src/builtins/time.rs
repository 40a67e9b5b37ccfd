//! Dates.

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, TimeDelta, Timelike};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use num_bigint::BigInt;
use regorus::Value;

use super::{Operands, Outcome, layout};
use crate::error::Failure;
use crate::value::{Exact, Kind, is_undefined, text};

/// The time on the clocks of the zone that comes with it.
fn instant(operands: &Operands, position: usize) -> Result<DateTime<FixedOffset>, Failure> {
    Ok(zoned(operands, position)?.0)
}

/// A time that is given as `ns`, `[ns, zone]` or `[ns, zone, layout]`.
fn zoned(operands: &Operands, position: usize) -> Result<(DateTime<FixedOffset>, TimeZone), Failure> {
    let time = operands.get(position);
    let (ns, zone) = if Kind::of(time) == Kind::Array { (&time[0], &time[1]) } else { (time, &Value::Undefined) };
    let zone = match text(zone) {
        Some("Local") => {
            return Err(operands.refuse("the zone `Local` differs between machines; name one, such as `UTC`"));
        }
        Some("" | "UTC") => TimeZone::UTC,
        // To OPA, the case of a name matters.
        Some(name) => belay_ir::time::zone(name)
            .filter(|zone| zone.iana_name() == Some(name))
            .ok_or_else(|| operands.refuse(format!("there is no time zone `{name}`")))?,
        None if is_undefined(zone) => TimeZone::UTC,
        None => return Err(operands.mismatch_within(position, zone, "a time whose zone is a string")),
    };
    let ns = Exact::of(ns).ok_or_else(|| operands.mismatch(position, "a number, or an array that starts with one"))?;
    let time = ns.to_i64().and_then(|ns| on_clocks_of(&zone, DateTime::from_timestamp_nanos(ns).naive_utc()));
    Ok((time.ok_or_else(|| out_of_range(operands))?, zone))
}

fn on_clocks_of(zone: &TimeZone, utc: NaiveDateTime) -> Option<DateTime<FixedOffset>> {
    let offset = zone.to_offset(Timestamp::from_second(utc.and_utc().timestamp()).ok()?);
    Some(utc.and_utc().with_timezone(&FixedOffset::east_opt(offset.seconds())?))
}

fn out_of_range(operands: &Operands) -> Failure {
    operands.refuse("the time is outside the years 1678 to 2262")
}

fn numbers<const N: usize>(numbers: [impl Into<i64>; N]) -> Outcome {
    Ok(numbers.map(|number| Value::from(number.into())).to_vec().into())
}

pub(super) fn clock(operands: &Operands) -> Outcome {
    let time = instant(operands, 0)?;
    numbers([time.hour(), time.minute(), time.second()])
}

pub(super) fn date(operands: &Operands) -> Outcome {
    let time = instant(operands, 0)?;
    numbers([time.year() as u32, time.month(), time.day()])
}

pub(super) fn weekday(operands: &Operands) -> Outcome {
    Ok(layout::format(&instant(operands, 0)?, "", "Monday").into())
}

pub(super) fn format(operands: &Operands) -> Outcome {
    let (time, zone) = zoned(operands, 0)?;
    let then = zone.to_offset_info(Timestamp::from_second(time.timestamp()).map_err(|_| out_of_range(operands))?);
    let layout = text(&operands.get(0)[2]).filter(|layout| !layout.is_empty()).unwrap_or("RFC3339Nano");
    operands.budget.spend(layout.len())?;
    Ok(layout::format(&time, then.abbreviation(), layout).into())
}

fn parse_as(operands: &Operands, layout: &str, text: &str) -> Outcome {
    operands.budget.spend(layout.len())?;
    let time = layout::parse(layout, text).ok_or_else(|| operands.refuse("the text is not a time in this layout"))?;
    Ok(time.and_utc().timestamp_nanos_opt().ok_or_else(|| out_of_range(operands))?.into())
}

pub(super) fn parse(operands: &Operands) -> Outcome {
    parse_as(operands, operands.text(0)?, operands.text(1)?)
}

pub(super) fn parse_rfc3339(operands: &Operands) -> Outcome {
    parse_as(operands, "RFC3339", operands.text(0)?)
}

/// Such as `1.5h30m`.
pub(super) fn parse_duration(operands: &Operands) -> Outcome {
    let text = operands.text(0)?;
    operands.budget.spend(text.len())?;
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let total = if unsigned == "0" { Some(0) } else { duration(unsigned) };
    let total = total.ok_or_else(|| operands.refuse("the text is not a duration such as 1h30m"))?;
    Ok(if text.starts_with('-') { -total } else { total }.into())
}

fn duration(mut rest: &str) -> Option<i64> {
    const HOUR: i64 = 3_600_000_000_000;
    let is_of_number = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0i64;
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !is_of_number(c))?);
        let (unit, after) = after.split_at(after.find(is_of_number).unwrap_or(after.len()));
        let unit = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => HOUR / 3600,
            "m" => HOUR / 60,
            "h" => HOUR,
            "d" => 24 * HOUR,
            "w" => 7 * 24 * HOUR,
            "y" => 365 * 24 * HOUR,
            _ => return None,
        };
        total =
            total.checked_add(Exact::parse(number)?.times(&BigInt::from(unit).into()).truncate().try_into().ok()?)?;
        rest = after;
        if rest.is_empty() {
            return Some(total);
        }
    }
}

/// The years, months, days, hours, minutes and seconds between two times, on the clocks of the first one's zone.
pub(super) fn diff(operands: &Operands) -> Outcome {
    let (one, zone) = zoned(operands, 0)?;
    let other = on_clocks_of(&zone, instant(operands, 1)?.naive_utc()).ok_or_else(|| out_of_range(operands))?;
    let (early, late) = (one.min(other), one.max(other));
    let fields = |time: DateTime<FixedOffset>| {
        [time.year() as u32, time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i64::from)
    };
    let sizes = [0, 12, early.num_days_in_month().into(), 24, 60, 60];
    let mut between = fields(late);
    for (position, taken) in fields(early).into_iter().enumerate().rev() {
        between[position] -= taken;
        if between[position] < 0 && position > 0 {
            between[position] += sizes[position];
            between[position - 1] -= 1;
        }
    }
    numbers(between)
}

pub(super) fn add_date(operands: &Operands) -> Outcome {
    let (time, zone) = zoned(operands, 0)?;
    let moved = moved(time.naive_local(), operands.integer(1)?, operands.integer(2)?, operands.integer(3)?);
    let moved = moved.and_then(|moved| nanoseconds(moved, &zone));
    Ok(moved.ok_or_else(|| out_of_range(operands))?.into())
}

/// As in Go, days that a month lacks run on into the next: a month after 31 January is 3 March.
fn moved(from: NaiveDateTime, years: i64, months: i64, days: i64) -> Option<NaiveDateTime> {
    let month = years.checked_add(from.year().into())?.checked_mul(12)?.checked_add(months)?;
    let month = month.checked_add(from.month0().into())?;
    let first = NaiveDate::from_ymd_opt(month.div_euclid(12).try_into().ok()?, month.rem_euclid(12) as u32 + 1, 1)?;
    first.and_time(from.time()).checked_add_signed(TimeDelta::try_days(days.checked_add(from.day0().into())?)?)
}

/// Where clocks change, Go takes the offset that holds at its first guess of the instant.
fn nanoseconds(local: NaiveDateTime, zone: &TimeZone) -> Option<i64> {
    let guess = local.checked_sub_offset(*on_clocks_of(zone, local)?.offset())?;
    local.checked_sub_offset(*on_clocks_of(zone, guess)?.offset())?.and_utc().timestamp_nanos_opt()
}
