//! What a verifier offers as evidence counts only if code finds it in a result.

mod lists;
mod quotes;

use belay_ir::{Value, text};

use self::quotes::{Case, around, find, stands_alone, texts_with};

use crate::disclosure::Disclosure;
use crate::disclosure::parts::{BadPath, Pointer, Step, result_of, select, written};
use crate::log::{CallId, How};
use crate::provenance::is_placeholder;
use crate::query::compute::{Incomputable, number, order};
use crate::query::findings::{Findings, Hop, MOST_ITEMS, is_source};
use crate::replies::Offered;
use crate::state::State;
use crate::state::inquiry::Inquiry;

const MOST_QUOTED: usize = 1000;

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
    #[error("`{0}` is null, empty or hidden")]
    Nothing(String),
    #[error("the result only repeats {0}, which the call was given; find it with a call that does not name it")]
    Echo(String),
    #[error(
        "`{count}` is the number of entries in `{list}`, and not of what is inside them; plan to find the list of \
         what is asked about, for each entry if need be, and `count` that"
    )]
    CountOfList { count: String, list: String },
    #[error("`{list}` {sign}, so it is not the whole list")]
    CutShort { list: String, sign: String },
    #[error("code cannot tell how many things {0} names; quote each of them by itself, or plan to find the number")]
    Uncountable(String),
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

impl Located {
    /// Whether both give the same part of a result, which must not count twice.
    fn overlaps(&self, other: &Self) -> bool {
        let meet = |(mine, theirs): (&Step, &Step)| mine == theirs || [mine, theirs].contains(&&Step::Every);
        let are_other_words = self.quote.is_some() && other.quote.is_some() && self.value != other.value;
        self.call == other.call && self.path.iter().zip(&other.path).all(meet) && !are_other_words
    }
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
        let whole = result_of(shown, located.call).unwrap_or_default();
        lists::check(&whole, &located.path, takes_several && offers.len() > 1)?;
        check_echo(shown, &located)?;
        if !all.iter().any(|other| other.overlaps(&located)) {
            all.push(located);
        }
    }
    let first = all.first().ok_or_else(|| NotEvidence::Invented("nothing".into()))?;
    // "Three plans" is one quotation, and "A and B" is one too.
    let is_several = |each: &&Located| {
        let marks = [",", ";", "，", "、", "；", "和", " and "];
        each.quote.is_some() && (all.len() == 1 || marks.iter().any(|mark| each.value.to_text().contains(mark)))
    };
    if let Some(unclear) = all.iter().find(is_several).filter(|_| uses.contains(&How::Count)) {
        return Err(NotEvidence::Uncountable(unclear.value.brief()));
    }
    let value = match &all[..] {
        [only] if !(wants_list && only.quote.is_some()) => only.value.clone(),
        _ => Value::List(all.iter().flat_map(|each| items_of(&each.value)).cloned().collect()),
    };
    uses.iter().try_for_each(|how| check_use(*how, &value))?;
    let quotes: Vec<&str> = all.iter().filter_map(|each| each.quote.as_deref()).collect();
    let quote = if quotes.is_empty() { Value::Null } else { quotes.join(" … ").as_str().into() };
    let mut sources: Vec<String> = all.iter().map(|each| source(shown, each)).collect();
    sources.dedup();
    let source = Value::from(sources.join(", ").as_str());
    let plain = |source: &Value| source.to_text().to_lowercase().replace(char::is_whitespace, "");
    let is_same = |refuted: &Value| {
        refuted.get("value") == Some(&value)
            && (refuted.get("source").map(plain) == Some(plain(&source))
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
    if value == Value::Null || value.as_str().is_some_and(|text| text.trim().is_empty() || is_placeholder(text)) {
        return Err(NotEvidence::Nothing(pointer.title()));
    }
    let mut quote = None;
    if let Some(whole) = value.as_str().filter(|_| !offer.value.is_empty()) {
        let found =
            find(whole, &offer.value.0, Case::Aside).ok_or_else(|| NotEvidence::NotInQuote(brief(&offer.value.0)))?;
        quote = Some(around(whole, &found).to_owned()).filter(|_| found.len() < whole.len());
        value = whole[found].into();
    }
    let located = Located { call, path: pointer.path, value, quote };
    check_subject(shown, hop, &pointer.whole, &located).map(|()| located)
}

fn by_quote(shown: Disclosure, hop: &Hop, offer: &Offered) -> Result<Located, NotEvidence> {
    let (state, quoted) = (shown.state, !offer.quote.is_empty());
    let words = if quoted { &offer.quote.0 } else { &offer.value.0 };
    if words.chars().count() > MOST_QUOTED {
        return Err(NotEvidence::TooLong);
    }
    let mut problem = NotEvidence::Invented(brief(words));
    for call in sources(state) {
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

/// The latest first.
fn sources(state: &State) -> impl Iterator<Item = CallId> {
    state.calls.history.iter().rev().copied().filter(|call| is_source(state, *call))
}

/// A tool that repeats what it was asked, as in "No results for …", would make a source of the model.
fn check_echo(shown: Disclosure, located: &Located) -> Result<(), NotEvidence> {
    let is_echoed = match (located.value.as_str(), located.path.last()) {
        (Some(words), _) => {
            let has_it_of_itself = |call| {
                result_of(shown, call).is_some_and(|whole| !texts_with(&whole, words, Case::Aside).is_empty())
                    && !is_echo(shown, call, words)
            };
            is_echo(shown, located.call, words) && !sources(shown.state).any(has_it_of_itself)
        }
        (None, Some(Step::Field(name))) => {
            shown.state.calls[located.call].proposal.args.get(name) == Some(&located.value)
        }
        _ => false,
    };
    if is_echoed { Err(NotEvidence::Echo(located.value.brief())) } else { Ok(()) }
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
    let names = |text: &str, name: &str| find(text, name, Case::Aside).is_some_and(|span| stands_alone(text, &span));
    // `P-1-B` is not `P-1`.
    let findings = Findings::of(shown.state);
    let items = findings.hops().filter(|other| other.need == hop.need).filter_map(|other| other.item.as_ref());
    let longer = Vec::from_iter(items.map(Value::to_text).filter(|other| *other != name && names(other, &name)));
    let names_it = |value: &Value| match value.as_str() {
        Some(text) => names(&longer.iter().fold(text.to_owned(), |rest, other| rest.replace(other, "…")), &name),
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

fn brief(words: &str) -> String {
    Value::from(&*text::clip(words, 60)).to_string()
}
