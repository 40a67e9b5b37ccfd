//! Numbers as spreadsheets write them. `15.000` is fifteen in London and fifteen thousand in Berlin.

/// French and Nordic spreadsheets part thousands with one of these.
const SPACES: [char; 3] = [' ', '\u{a0}', '\u{202f}'];

/// What a cell shows of its file's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mark {
    Point,
    Comma,
    /// It has only spaces between its thousands.
    Spaces,
    /// This one mark stands before three digits, so it may part thousands or begin a fraction.
    Either(char),
}

/// `None` if the cell is no number, or has no mark.
pub(super) fn mark_of(cell: &str) -> Option<Mark> {
    let digits = cell.trim_start_matches('-').trim_end_matches('%').trim_end();
    // Where spaces part the thousands, any other mark begins the fraction.
    if let Some(space) = digits.chars().find(|c| SPACES.contains(c)) {
        return match (is_number(digits, '.', space), is_number(digits, ',', space)) {
            (true, false) => Some(Mark::Point),
            (false, true) => Some(Mark::Comma),
            (true, true) => Some(Mark::Spaces),
            (false, false) => None,
        };
    }
    match (is_number(digits, '.', ','), is_number(digits, ',', '.')) {
        (true, true) => digits.chars().find(|c| !c.is_ascii_digit()).map(Mark::Either),
        (true, false) => Some(Mark::Point),
        (false, true) => Some(Mark::Comma),
        (false, false) => None,
    }
}

fn is_number(digits: &str, decimal_mark: char, thousands_mark: char) -> bool {
    let are_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (whole, fraction) = digits.split_once(decimal_mark).unwrap_or((digits, "0"));
    let Some((first, rest)) = whole.split_once(thousands_mark) else {
        return are_digits(whole) && are_digits(fraction);
    };
    let starts_well = are_digits(first) && first.len() <= 3 && !first.starts_with('0');
    starts_well && are_digits(fraction) && rest.split(thousands_mark).all(|group| are_digits(group) && group.len() == 3)
}

/// As it would be typed at a prompt: `1000.5` for `1.000,5` or `1 000,5`. `None` unless it is a number with one reading.
pub(super) fn plain(cell: &str) -> Option<String> {
    let unspaced = cell.replace(SPACES, "");
    match mark_of(cell)? {
        Mark::Comma => Some(unspaced.replace('.', "").replace(',', ".")),
        Mark::Point | Mark::Spaces => Some(unspaced),
        Mark::Either(_) => None,
    }
}

/// For a cell with [either](Mark::Either) mark, a way to write each of its meanings that has no other.
pub(super) fn readings(cell: &str, mark: char) -> (String, String) {
    let (number, unit) = cell.split_at(cell.trim_end_matches(['%', ' ']).len());
    let thousands = number.replace(mark, "");
    let fraction = match number.strip_suffix('0') {
        Some(_) => number.trim_end_matches('0').trim_end_matches(mark).to_owned(),
        None => format!("{number}0"),
    };
    (thousands + unit, fraction + unit)
}
