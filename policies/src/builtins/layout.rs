//! Go's layouts, which show by example how a time is written: `2006-01-02 15:04:05`.

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, TimeDelta, Timelike};

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const DAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// What stands for a part of the time, each before those that start it.
const FIELDS: [&str; 32] = [
    "January",
    "Jan",
    "Monday",
    "Mon",
    "MST",
    "PM",
    "pm",
    "2006",
    "002",
    "__2",
    "_2",
    "01",
    "02",
    "03",
    "04",
    "05",
    "06",
    "15",
    "1",
    "2",
    "3",
    "4",
    "5",
    "-07:00:00",
    "-070000",
    "-07:00",
    "-0700",
    "-07",
    "Z07:00:00",
    "Z070000",
    "Z07:00",
    "Z0700",
];

#[derive(Clone, Copy)]
enum Piece<'a> {
    Field(&'a str),
    /// `.000` or `.999`, with a point or a comma.
    Fraction(&'a str),
    Literal(char),
}

fn pieces(layout: &str) -> Vec<Piece<'_>> {
    let mut rest = match layout {
        "ANSIC" => "Mon Jan _2 15:04:05 2006",
        "UnixDate" => "Mon Jan _2 15:04:05 MST 2006",
        "RubyDate" => "Mon Jan 02 15:04:05 -0700 2006",
        "RFC822" => "02 Jan 06 15:04 MST",
        "RFC822Z" => "02 Jan 06 15:04 -0700",
        "RFC850" => "Monday, 02-Jan-06 15:04:05 MST",
        "RFC1123" => "Mon, 02 Jan 2006 15:04:05 MST",
        "RFC1123Z" => "Mon, 02 Jan 2006 15:04:05 -0700",
        "RFC3339" => "2006-01-02T15:04:05Z07:00",
        "RFC3339Nano" => "2006-01-02T15:04:05.999999999Z07:00",
        own => own,
    };
    let mut pieces = Vec::new();
    while let Some(first) = rest.chars().next() {
        let is_here = |field: &&str| match rest.strip_prefix(*field) {
            Some(after) if matches!(*field, "Jan" | "Mon") => !after.starts_with(|c: char| c.is_ascii_lowercase()),
            Some(after) => *field != "_2" || !after.starts_with("006"),
            None => false,
        };
        let digits = rest.strip_prefix(['.', ',']).map_or("", leading_digits);
        let is_fraction = !digits.is_empty() && ['0', '9'].iter().any(|digit| digits.chars().all(|c| c == *digit));
        let (piece, length) = match FIELDS.into_iter().chain(["Z07"]).find(is_here) {
            _ if is_fraction => (Piece::Fraction(&rest[..=digits.len()]), 1 + digits.len()),
            Some(field) => (Piece::Field(field), field.len()),
            None => (Piece::Literal(first), first.len_utf8()),
        };
        pieces.push(piece);
        rest = &rest[length..];
    }
    pieces
}

fn leading_digits(text: &str) -> &str {
    &text[..text.bytes().take_while(u8::is_ascii_digit).count()]
}

/// `zone` is the short name of the time's zone, such as `CET`.
pub(super) fn format(time: &DateTime<FixedOffset>, zone: &str, layout: &str) -> String {
    let mut written = String::new();
    for piece in pieces(layout) {
        match piece {
            Piece::Literal(character) => written.push(character),
            Piece::Field(field) => written += &format_field(time, zone, field),
            Piece::Fraction(example) => {
                let all = format!("{}{:09}", &example[..1], time.nanosecond());
                let shown = &all[..example.len().min(all.len())];
                written += if example.ends_with('9') {
                    shown.trim_end_matches('0').trim_end_matches(['.', ','])
                } else {
                    shown
                };
            }
        }
    }
    written
}

fn format_field(time: &DateTime<FixedOffset>, zone: &str, field: &str) -> String {
    let (month, day) = (MONTHS[time.month0() as usize], DAYS[time.weekday().num_days_from_monday() as usize]);
    let (is_afternoon, hour) = time.hour12();
    let number = match field {
        "January" => return month.into(),
        "Jan" => return month[..3].into(),
        "Monday" => return day.into(),
        "Mon" => return day[..3].into(),
        "MST" => return zone.into(),
        "PM" | "pm" if is_afternoon => return field.into(),
        "PM" => return "AM".into(),
        "pm" => return "am".into(),
        "2006" => time.year() as u32,
        "06" => time.year() as u32 % 100,
        "01" | "1" => time.month(),
        "02" | "_2" | "2" => time.day(),
        "002" | "__2" => time.ordinal(),
        "15" => time.hour(),
        "03" | "3" => hour,
        "04" | "4" => time.minute(),
        "05" | "5" => time.second(),
        _ => return format_offset(time.offset().local_minus_utc(), field),
    };
    let width = field.len();
    if field.starts_with('_') { format!("{number:width$}") } else { format!("{number:0width$}") }
}

fn format_offset(seconds: i32, example: &str) -> String {
    if seconds == 0 && example.starts_with('Z') {
        return "Z".into();
    }
    let separator = if example.contains(':') { ":" } else { "" };
    let parts = [seconds.abs() / 3600, seconds.abs() / 60 % 60, seconds.abs() % 60].map(|part| format!("{part:02}"));
    format!("{}{}", if seconds < 0 { '-' } else { '+' }, parts.join(separator))[..example.len()].into()
}

/// The time in UTC. As in Go on a machine in UTC, the name of a zone says nothing of its offset.
pub(super) fn parse(layout: &str, text: &str) -> Option<NaiveDateTime> {
    let mut reader = Reader { rest: text, month: 1, day: 1, ..Reader::default() };
    let pieces = pieces(layout);
    for (position, piece) in pieces.iter().enumerate() {
        let next = pieces.get(position + 1);
        match *piece {
            Piece::Literal(' ') if matches!(next, Some(Piece::Literal(' '))) => {}
            Piece::Literal(' ') if reader.rest.is_empty() || reader.rest.starts_with(' ') => {
                reader.rest = reader.rest.trim_start_matches(' ');
            }
            Piece::Literal(character) => reader.rest = reader.rest.strip_prefix(character)?,
            Piece::Fraction(example) if example.ends_with('9') => reader.fraction(None)?,
            Piece::Fraction(example) => reader.fraction(Some(example.len() - 1))?,
            Piece::Field(field) => {
                reader.field(field)?;
                // Seconds may have a fraction though the layout shows none.
                if matches!(field, "05" | "5") && !matches!(next, Some(Piece::Fraction(_))) {
                    reader.fraction(None)?;
                }
            }
        }
    }
    reader.time()
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    year: u32,
    month: u32,
    day: u32,
    day_of_year: Option<u32>,
    hour: u32,
    is_afternoon: Option<bool>,
    minute: u32,
    second: u32,
    nanosecond: u32,
    offset_seconds: i64,
}

impl Reader<'_> {
    fn number(&mut self, least_digits: usize, most_digits: usize) -> Option<u32> {
        let length = leading_digits(self.rest).len().min(most_digits);
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        digits.parse().ok().filter(|_| length >= least_digits)
    }

    /// The position of the name that comes next, in any case. `is_short`: by its first three letters.
    fn name(&mut self, names: &[&str], is_short: bool) -> Option<u32> {
        for (position, name) in names.iter().enumerate() {
            let name = if is_short { &name[..3] } else { name };
            if self.rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name)) {
                self.rest = &self.rest[name.len()..];
                return Some(position as u32);
            }
        }
        None
    }

    fn field(&mut self, field: &str) -> Option<()> {
        if field.starts_with('_') {
            self.rest = self.rest.trim_start_matches(' ');
        }
        let least = if field.starts_with('0') { field.len() } else { 1 };
        match field {
            "January" | "Jan" => self.month = self.name(&MONTHS, field == "Jan")? + 1,
            "Monday" | "Mon" => drop(self.name(&DAYS, field == "Mon")?),
            "PM" | "pm" => {
                let (half, rest) = self.rest.split_at_checked(2)?;
                let morning = if field == "PM" { "AM" } else { "am" };
                self.is_afternoon = Some(half == field).filter(|_| half == field || half == morning);
                self.is_afternoon?;
                self.rest = rest;
            }
            "MST" => {
                let (name, rest) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_uppercase).count());
                (name.len() == 3 || (matches!(name.len(), 4 | 5) && name.ends_with('T'))).then_some(())?;
                self.rest = rest;
            }
            "2006" => self.year = self.number(4, 4)?,
            "06" => self.year = self.number(2, 2).map(|year| year + if year >= 69 { 1900 } else { 2000 })?,
            "01" | "1" => self.month = self.number(least, 2)?,
            "02" | "_2" | "2" => self.day = self.number(least, 2)?,
            "002" | "__2" => self.day_of_year = Some(self.number(least, 3)?),
            "15" => self.hour = self.number(1, 2)?,
            "03" | "3" => self.hour = self.number(least, 2).filter(|hour| *hour <= 12)?,
            "04" | "4" => self.minute = self.number(least, 2)?,
            "05" | "5" => self.second = self.number(least, 2)?,
            _ => self.offset(field)?,
        }
        Some(())
    }

    fn offset(&mut self, example: &str) -> Option<()> {
        if let Some(rest) = self.rest.strip_prefix('Z').filter(|_| example.starts_with('Z')) {
            self.rest = rest;
            return Some(());
        }
        let sign = if self.rest.starts_with('-') { -1 } else { 1 };
        self.rest = self.rest.strip_prefix(['-', '+'])?;
        let parts = example.bytes().filter(u8::is_ascii_digit).count() / 2;
        for (seconds, most) in [(3600, 24), (60, 60), (1, 60)].into_iter().take(parts) {
            if seconds < 3600 && example.contains(':') {
                self.rest = self.rest.strip_prefix(':')?;
            }
            self.offset_seconds += sign * seconds * i64::from(self.number(2, 2).filter(|part| *part <= most)?);
        }
        Some(())
    }

    /// Given no length, it has any, or is left out.
    fn fraction(&mut self, length: Option<usize>) -> Option<()> {
        let digits = self.rest.strip_prefix(['.', ',']).map_or("", leading_digits);
        let digits = digits.get(..length.unwrap_or(digits.len()))?;
        if !digits.is_empty() {
            self.nanosecond = format!("{digits:0<9.9}").parse().ok()?;
            self.rest = &self.rest[1 + digits.len()..];
        }
        Some(())
    }

    fn time(self) -> Option<NaiveDateTime> {
        let date = match self.day_of_year {
            Some(day) => NaiveDate::from_yo_opt(self.year as i32, day)?,
            None => NaiveDate::from_ymd_opt(self.year as i32, self.month, self.day)?,
        };
        let hour = match self.is_afternoon {
            Some(true) if self.hour < 12 => self.hour + 12,
            Some(false) if self.hour == 12 => 0,
            _ => self.hour,
        };
        let local = date.and_hms_nano_opt(hour, self.minute, self.second, self.nanosecond)?;
        local.checked_sub_signed(TimeDelta::seconds(self.offset_seconds)).filter(|_| self.rest.is_empty())
    }
}
