//! What a verifier offers as evidence counts only if code finds it in a result.

use belay_ir::{Value, text};

use crate::disclosure::Disclosure;
use crate::disclosure::parts::{BadPath, Pointer, Step, result_of, select, walk, written};
use crate::log::{CallId, How};
use crate::query::compute::{Incomputable, number, order};
use crate::query::findings::{Findings, Hop, MOST_ITEMS, is_source};
use crate::replies::Offered;
use crate::state::inquiry::Inquiry;

const MOST_QUOTED: usize = 1000;
/// What services call the length of a list that stands beside it, in lower case and without `_`.
const COUNTS: [&str; 10] = [
    "count",
    "totalcount",
    "totalresults",
    "totalitems",
    "totalsize",
    "resultcount",
    "itemcount",
    "numfound",
    "总数",
    "数量",
];
/// These may be an amount too, so they count only when they equal the length.
const MAYBE_COUNTS: [&str; 3] = ["total", "size", "length"];

#[derive(Debug, thiserror::Error)]
pub(crate) enum NotEvidence {
    #[error("{0} is in no result; copy a quotation exactly, or give a path")]
    Invented(String),
    #[error("the quotation is longer than {MOST_QUOTED} characters; quote one sentence")]
    TooLong,
    #[error("the value {0} is not in the quotation; copy it from there")]
    NotInQuote(String),
    #[error(transparent)]
    Path(#[from] BadPath),
    #[error("`{0}` is no result that is still good; make the call again")]
    NoSource(String),
    #[error("`{0}` is null or empty")]
    Nothing(String),
    #[error(
        "`{count}` is the number of entries in `{list}`, and not of what is inside them; plan to find the list of \
         what is asked about, for each entry if need be, and `count` that"
    )]
    CountOfList { count: String, list: String },
    #[error("`{list}` holds {held} of {all} entries, so it is not the whole list")]
    CutShort { list: String, held: usize, all: String },
    #[error("a later need goes through it, so it must be a list; give a path such as `r0.items[*].id`")]
    NotAList,
    #[error(
        "a later need asks about each of it, so it must be at most {MOST_ITEMS} ids or names, as in `r0.items[*].id`"
    )]
    NotItems,
    #[error("a later need computes with it, and {0}")]
    Incomputable(#[from] Incomputable),
    #[error("that result is not about {0}")]
    AboutAnother(String),
    #[error("the user has said that this is wrong; look elsewhere")]
    Refuted,
}

/// Evidence, with the call whose result holds it.
pub(crate) struct Found {
    pub(crate) call: CallId,
    pub(crate) evidence: Value,
}

struct Located {
    call: CallId,
    path: Vec<Step>,
    value: Value,
    quote: Option<String>,
}

/// Checks all that is offered for one hop. Several offers make a list, if a list is wanted.
pub(crate) fn check(
    shown: Disclosure,
    inquiry: &Inquiry,
    hop: &Hop,
    offers: &[&Offered],
) -> Result<Found, NotEvidence> {
    let findings = Findings::of(shown.state);
    let uses: Vec<How> = findings.uses(hop.need).collect();
    let wants_list = uses.iter().any(|how| matches!(how, How::Count | How::FindEach));
    let takes_several =
        wants_list || uses.iter().any(|how| matches!(how, How::Sum | How::Average | How::Min | How::Max));
    let mut all: Vec<Located> = Vec::new();
    for offer in offers.iter().take(if takes_several { MOST_ITEMS } else { 1 }) {
        let located = locate(shown, hop, offer)?;
        let is_same = |other: &Located| {
            (other.call, &other.path, &other.value, &other.quote)
                == (located.call, &located.path, &located.value, &located.quote)
        };
        if !all.iter().any(is_same) {
            all.push(located);
        }
    }
    let first = all.first().ok_or_else(|| NotEvidence::Invented("nothing".into()))?;
    // A number that is quoted is no list of one: "3 plans" must not be counted as 1.
    let is_item =
        |each: &Located| each.quote.is_some() && (number(&each.value).is_err() || !uses.contains(&How::Count));
    let value = match &all[..] {
        [only] if !(wants_list && is_item(only)) => only.value.clone(),
        _ => Value::List(all.iter().flat_map(|each| items_of(&each.value)).cloned().collect()),
    };
    uses.iter().try_for_each(|how| check_use(*how, &value))?;
    let quotes: Vec<&str> = all.iter().filter_map(|each| each.quote.as_deref()).collect();
    let quote = if quotes.is_empty() { Value::Null } else { quotes.join(" … ").as_str().into() };
    let mut sources: Vec<String> = all.iter().map(|each| source(shown, each)).collect();
    sources.dedup();
    let source = Value::from(sources.join(", ").as_str());
    let is_same = |refuted: &Value| {
        refuted.get("value") == Some(&value)
            && (refuted.get("source") == Some(&source)
                || (quote != Value::Null && refuted.get("quote") == Some(&quote)))
    };
    if inquiry.refuted.iter().any(is_same) {
        return Err(NotEvidence::Refuted);
    }
    let evidence = Value::from_iter([("value".into(), value), ("quote".into(), quote), ("source".into(), source)]);
    Ok(Found { call: first.call, evidence })
}

fn source(shown: Disclosure, located: &Located) -> String {
    shown.text(&shown.state.title(located.call)) + &written(&located.path)
}

fn items_of(value: &Value) -> &[Value] {
    value.as_list().unwrap_or(std::slice::from_ref(value))
}

fn check_use(how: How, value: &Value) -> Result<(), NotEvidence> {
    let is_name = |item: &Value| matches!(item, Value::String(_) | Value::Number(_) | Value::Wide(_));
    match (how, value.as_list()) {
        (How::Count | How::FindEach, None) => Err(NotEvidence::NotAList),
        (How::FindEach, Some(items)) if items.len() > MOST_ITEMS || !items.iter().all(is_name) => {
            Err(NotEvidence::NotItems)
        }
        (How::Sum | How::Average, _) => Ok(items_of(value).iter().try_for_each(|item| number(item).map(drop))?),
        (How::Min | How::Max, _) => Ok(items_of(value).iter().try_for_each(|item| order(item, item).map(drop))?),
        (How::Difference, _) => Ok(number(value).map(drop)?),
        (How::Less | How::Greater, _) => Ok(order(value, value).map(drop)?),
        _ => Ok(()),
    }
}

fn locate(shown: Disclosure, hop: &Hop, offer: &Offered) -> Result<Located, NotEvidence> {
    // A quotation says more than the path of the text that holds it.
    if offer.quote.is_empty() && !offer.path.is_empty() {
        return by_path(shown, hop, Pointer::read(shown, &offer.path.0)?, offer);
    }
    match by_quote(shown, hop, offer) {
        // What is quoted may be a number or a field, which no text holds.
        Err(NotEvidence::Invented(quote)) => match Pointer::read(shown, &offer.path.0) {
            Ok(pointer) if pointer.value().is_ok_and(|value| value.as_str().is_none() && !pointer.path.is_empty()) => {
                by_path(shown, hop, pointer, offer)
            }
            _ => Err(NotEvidence::Invented(quote)),
        },
        located => located,
    }
}

fn by_path(shown: Disclosure, hop: &Hop, pointer: Pointer, offer: &Offered) -> Result<Located, NotEvidence> {
    let call = pointer.call.filter(|call| is_source(shown.state, *call));
    let call = call.ok_or_else(|| NotEvidence::NoSource(pointer.handle.clone()))?;
    let mut value = pointer.value()?;
    if value == Value::Null || value.as_str().is_some_and(|text| text.trim().is_empty()) {
        return Err(NotEvidence::Nothing(pointer.title()));
    }
    check_counts(&pointer)?;
    let mut quote = None;
    if let Some(whole) = value.as_str().filter(|_| !offer.value.is_empty()) {
        let found =
            find(whole, &offer.value.0, Case::Aside).ok_or_else(|| NotEvidence::NotInQuote(brief(&offer.value.0)))?;
        if is_echo(shown, call, &offer.value.0) {
            return Err(NotEvidence::Invented(brief(&offer.value.0)));
        }
        quote = Some(around(whole, &found).to_owned()).filter(|_| found.len() < whole.len());
        value = whole[found].into();
    }
    let located = Located { call, path: pointer.path, value, quote };
    check_subject(shown, hop, &pointer.whole, &located).map(|()| located)
}

/// Looks along the path for a list that stands beside its own count.
fn check_counts(pointer: &Pointer) -> Result<(), NotEvidence> {
    for (depth, step) in pointer.path.iter().enumerate() {
        let Step::Field(taken) = step else { continue };
        let holders = select(&pointer.whole, &pointer.path[..depth])?;
        for record in items_of(&holders).iter().filter_map(Value::as_map) {
            let lists = record.iter().filter_map(|(name, item)| Some((name, item.as_list()?.len())));
            let numbers = record
                .iter()
                .filter_map(|(name, item)| if let Value::Number(n) = item { Some((name, *n)) } else { None });
            let is_only_list = lists.clone().count() == 1;
            for ((list, held), (count, all)) in lists.flat_map(|list| numbers.clone().map(move |number| (list, number)))
            {
                let word = count.to_lowercase().replace('_', "");
                let is_count = COUNTS.contains(&&*word);
                if taken == count && all == held.into() && (is_count || MAYBE_COUNTS.contains(&&*word)) {
                    return Err(NotEvidence::CountOfList { count: count.to_string(), list: list.to_string() });
                }
                let is_taken_whole = matches!(pointer.path.get(depth + 1), None | Some(Step::Every));
                if taken == list && is_taken_whole && is_count && is_only_list && all > held.into() {
                    return Err(NotEvidence::CutShort { list: list.to_string(), held, all: all.to_string() });
                }
            }
        }
    }
    Ok(())
}

fn by_quote(shown: Disclosure, hop: &Hop, offer: &Offered) -> Result<Located, NotEvidence> {
    let (state, quoted) = (shown.state, !offer.quote.is_empty());
    let words = if quoted { &offer.quote.0 } else { &offer.value.0 };
    if words.chars().count() > MOST_QUOTED {
        return Err(NotEvidence::TooLong);
    }
    let mut problem = NotEvidence::Invented(brief(words));
    let calls = state.calls.history.iter().rev().copied();
    for call in calls.filter(|call| is_source(state, *call)) {
        // A tool that repeats what it was asked, as in "No results for …", would make a source of the model.
        let Some(whole) = result_of(shown, call).filter(|_| !is_echo(shown, call, words)) else { continue };
        for (path, text, span) in texts_with(&whole, words, if quoted { Case::Exact } else { Case::Aside }) {
            let quote = if quoted { &text[span] } else { around(&text, &span) };
            let wanted = if offer.value.is_empty() { quote } else { &offer.value.0 };
            let value = find(quote, wanted, Case::Aside).ok_or_else(|| NotEvidence::NotInQuote(brief(wanted)))?;
            let located = Located { call, path, value: quote[value].into(), quote: Some(quote.into()) };
            match check_subject(shown, hop, &whole, &located) {
                Ok(()) => return Ok(located),
                Err(other) => problem = other,
            }
        }
    }
    Err(problem)
}

/// Whether words that the call was given are nowhere in its result but inside a copy of the argument that held them.
fn is_echo(shown: Disclosure, call: CallId, words: &str) -> bool {
    let copies = |words: &str| texts_with(&result_of(shown, call).unwrap_or_default(), words, Case::Aside).len();
    let arguments = texts_with(&shown.state.calls[call].proposal.args, words, Case::Aside);
    arguments.iter().any(|(_, argument, _)| copies(argument) >= copies(words))
}

/// Evidence about one item comes from a call that was given the item, or stands beside it.
fn check_subject(shown: Disclosure, hop: &Hop, whole: &Value, located: &Located) -> Result<(), NotEvidence> {
    let Some(item) = &hop.item else { return Ok(()) };
    let name = item.to_text();
    let names_it = |value: &Value| match value.as_str() {
        Some(text) => find(text, &name, Case::Aside).is_some_and(|span| stands_alone(text, &span)),
        None => value == item,
    };
    let has_it =
        |record: &Value| record.as_map().is_some_and(|fields| fields.values().flat_map(items_of).any(names_it));
    let is_inside = (0..located.path.len()).any(|depth| {
        let is_own = |record: Value| record.as_map().is_some_and(|fields| fields.values().any(|field| field == item));
        located.path[depth] == Step::Field(name.as_str().into())
            || select(whole, &located.path[..depth]).is_ok_and(is_own)
    });
    let is_quoted = located.quote.as_deref().is_some_and(|quote| names_it(&quote.into()));
    match has_it(&shown.state.calls[located.call].args) || is_inside || is_quoted {
        true => Ok(()),
        false => Err(NotEvidence::AboutAnother(item.brief())),
    }
}

type Span = std::ops::Range<usize>;

#[derive(Clone, Copy, PartialEq)]
enum Case {
    Exact,
    Aside,
}

/// Each text within a value that has these words, with its path and their place in it.
fn texts_with(value: &Value, words: &str, case: Case) -> Vec<(Vec<Step>, belay_ir::Name, Span)> {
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
fn find(text: &str, words: &str, case: Case) -> Option<Span> {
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

fn cuts_a_number(text: &str, edge: usize) -> bool {
    let is_digit = |at: Option<usize>| at.and_then(|at| text.as_bytes().get(at)).is_some_and(u8::is_ascii_digit);
    let is_mark =
        |at: Option<usize>| at.and_then(|at| text.as_bytes().get(at)).is_some_and(|byte| b".,".contains(byte));
    let (before, after) = (edge.checked_sub(1), Some(edge));
    (is_digit(before) && (is_digit(after) || (is_mark(after) && is_digit(Some(edge + 1)))))
        || (is_digit(after) && is_mark(before) && is_digit(edge.checked_sub(2)))
}

fn stands_alone(text: &str, span: &Span) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric();
    !text[..span.start].ends_with(is_word) && !text[span.end..].starts_with(is_word)
}

/// The sentence that holds a span, or some of it.
fn around<'t>(text: &'t str, span: &Span) -> &'t str {
    const REACH: usize = 200;
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let marks = ["\n", ". ", "。"];
    let start = marks.iter().filter_map(|mark| Some(before.rfind(mark)? + mark.len())).max().unwrap_or(0);
    let end = marks.iter().filter_map(|mark| Some(after.find(mark)? + mark.len())).min().unwrap_or(after.len());
    let start = text.ceil_char_boundary(start.max(span.start.saturating_sub(REACH)));
    text[start..text.floor_char_boundary(span.end + end.min(REACH))].trim()
}

fn brief(words: &str) -> String {
    Value::from(&*text::clip(words, 60)).to_string()
}
