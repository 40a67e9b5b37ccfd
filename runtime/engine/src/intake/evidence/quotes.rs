//! Finding words in the texts of a result.

use belay_ir::Value;

use crate::disclosure::parts::{Step, walk};

pub(super) type Span = std::ops::Range<usize>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Case {
    Exact,
    Aside,
}

/// Each text within a value that has these words, with its path and their place in it.
pub(super) fn texts_with(value: &Value, words: &str, case: Case) -> Vec<(Vec<Step>, belay_ir::Name, Span)> {
    let mut all = Vec::new();
    walk(value, &mut Vec::new(), &mut |path, part| {
        if let Value::String(text) = part {
            all.extend(find(text, words, case).map(|span| (path.to_vec(), text.clone(), span)));
        }
        true
    });
    all
}

/// Where the words are, white space aside. A piece of a number is not that number.
pub(super) fn find(text: &str, words: &str, case: Case) -> Option<Span> {
    let fold = |c: char| if case == Case::Aside { c.to_lowercase().next().unwrap_or(c) } else { c };
    let wanted: String = words.chars().filter(|c| !c.is_whitespace()).map(fold).collect();
    let (mut packed, mut places) = (String::new(), Vec::new());
    for (at, c) in text.char_indices().filter(|(_, c)| !c.is_whitespace()) {
        packed.push(fold(c));
        places.resize(packed.len(), at);
    }
    let spans = packed
        .match_indices(&wanted)
        .filter(|_| !wanted.is_empty())
        .map(|(at, _)| places[at]..text.ceil_char_boundary(places[at + wanted.len() - 1] + 1));
    let whole: Vec<Span> =
        spans.filter(|span| !cuts_a_number(text, span.start) && !cuts_a_number(text, span.end)).take(64).collect();
    whole.iter().find(|span| stands_alone(text, span)).or(whole.first()).cloned()
}

/// Whether an edge lies inside a number, which has its sign and its scale.
fn cuts_a_number(text: &str, edge: usize) -> bool {
    const NUMERALS: &str = "零〇一二两三四五六七八九十百千万亿";
    const SCALES: [&str; 9] = ["hundred", "thousand", "million", "billion", "trillion", "百", "千", "万", "亿"];
    let (before, after) = text.split_at(edge);
    let (is_digit, is_numeral) = (|c: char| c.is_ascii_digit(), |c: char| NUMERALS.contains(c));
    let goes_on = after.strip_prefix(['.', ',']).unwrap_or(after).starts_with(is_digit)
        || SCALES.iter().any(|scale| after.trim_start_matches(' ').starts_with(scale));
    let has_begun = before.strip_suffix(['.', ',']).is_some_and(|rest| rest.ends_with(is_digit))
        || before.strip_suffix(['-', '−', '－', '负']).is_some_and(|rest| !rest.ends_with(is_word));
    (before.ends_with(is_digit) && goes_on)
        || (after.starts_with(is_digit) && has_begun)
        || (before.ends_with(is_numeral) && after.starts_with(is_numeral))
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric()
}

pub(super) fn stands_alone(text: &str, span: &Span) -> bool {
    !text[..span.start].ends_with(is_word) && !text[span.end..].starts_with(is_word)
}

/// The sentence that holds a span, or some of it.
pub(super) fn around<'t>(text: &'t str, span: &Span) -> &'t str {
    const REACH: usize = 200;
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let marks = ["\n", ". ", "。"];
    let start = marks.iter().filter_map(|mark| Some(before.rfind(mark)? + mark.len())).max().unwrap_or(0);
    let end = marks.iter().filter_map(|mark| Some(after.find(mark)? + mark.len())).min().unwrap_or(after.len());
    let start = text.ceil_char_boundary(start.max(span.start.saturating_sub(REACH)));
    text[start..text.floor_char_boundary(span.end + end.min(REACH))].trim()
}
