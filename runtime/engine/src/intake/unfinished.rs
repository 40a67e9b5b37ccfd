//! Whether a read's reply ends its call, or it must be sent again: for the next page, or until what it polls for.

use belay_ir::{Action, Name, Pages, Paging, Poll, Value, text};

use crate::input::Reply;
use crate::log::{CallId, Event};
use crate::query::needs::why_unknown;
use crate::state::view::View;

/// All the pages of one call, as JSON.
const MAX_BYTES: usize = 64 << 20;

pub(crate) enum Reached {
    /// The call's result.
    Whole(Value),
    Unfinished(Box<Event>),
}

/// Why a poll or a list was given up. Each is a failure, so what came before it is never taken for a result.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Abandoned {
    #[error("`{0}` was still not true after {1}")]
    NeverTrue(String, belay_ir::time::Duration),
    #[error("the list has more than {0} pages, so it is not whole; raise `up to`, or ask for less")]
    TooManyPages(u32),
    #[error("the list is larger than the limit of 64 MiB; ask for less")]
    TooLarge,
    #[error("page {0} repeats an earlier one or leads back to it, so the list would never end")]
    Repeats(usize),
    #[error("the page after page {0} cannot be told: {1}")]
    NoNextPage(usize, String),
}

/// The view has the call's arguments and this reply.
pub(crate) fn reached(
    view: View,
    id: CallId,
    action: &Action,
    result: Value,
    reply: &Reply,
) -> Result<Reached, Abandoned> {
    match (&action.poll, &action.pages) {
        (Some(poll), _) if view.truth(&poll.until.expr) != Ok(true) => poll_again(view, id, poll),
        (_, Some(pages)) => turn_page(view, id, action, pages, &result, reply),
        _ => Ok(Reached::Whole(result)),
    }
}

fn poll_again(view: View, id: CallId, poll: &Poll) -> Result<Reached, Abandoned> {
    let state = view.state();
    let deadline = state.calls[id].first_sent_at.after(poll.within);
    if state.now >= deadline {
        return Err(Abandoned::NeverTrue(poll.until.text.clone(), poll.within));
    }
    Ok(Reached::Unfinished(Event::Polled { call: id, again: state.now.after(poll.every).min(deadline) }.into()))
}

fn turn_page(
    view: View,
    id: CallId,
    action: &Action,
    pages: &Pages,
    page: &Value,
    reply: &Reply,
) -> Result<Reached, Abandoned> {
    let call = &view.state().calls[id];
    let path = Pages::path_to_items(&action.result).unwrap_or_default();
    let items = items_at(page, &path).unwrap_or_default();
    let as_sent = Value::parse_json(reply.data.as_ref().unwrap_or(&reply.raw)).unwrap_or_default();
    let digest = belay_ir::digest(Value::List(items_at(&as_sent, &path).unwrap_or(items).into()).to_string());
    let number = call.pages.len() + 1;
    let unknown = |why: String| Abandoned::NoNextPage(number, why);
    let next = match &pages.by {
        Paging::Cursor(_, cursor) => {
            let (outcome, trace) = view.eval(cursor);
            outcome.map_err(|why| unknown(why_unknown(&why, &trace.missed)))?
        }
        Paging::Number(_) if items.is_empty() => Value::Null,
        Paging::Number(param) => match call.request_args(action).get(param) {
            Some(Value::Number(current)) => Value::Number(current.saturating_add(1.into())),
            _ => return Err(unknown(format!("`{param}` is not a number"))),
        },
        Paging::Link => match reply.headers.get("link").and_then(|header| next_link(header)) {
            Some(address) => query_of(address).ok_or_else(|| unknown("its `Link` has no usable query".into()))?.into(),
            None => Value::Null,
        },
    };
    let is_last = next == Value::Null || next.as_str() == Some("");
    let first = pages.param().and_then(|param| call.args.get(param));
    let leads_back = !is_last && (first == Some(&next) || call.pages.iter().any(|earlier| earlier.next == next));
    if leads_back || (!items.is_empty() && call.pages.iter().any(|earlier| earlier.digest == digest)) {
        return Err(Abandoned::Repeats(number));
    }
    if is_last {
        let all = call.pages.iter().flat_map(|earlier| earlier.items.iter()).chain(items).cloned().collect();
        return Ok(Reached::Whole(with_items(page, &path, Value::List(all))));
    }
    // Only one more request, for a page with no items, can show that the last numbered page is the last.
    if number >= pages.most as usize + usize::from(matches!(pages.by, Paging::Number(_))) {
        return Err(Abandoned::TooManyPages(pages.most));
    }
    if call.pages.iter().map(|earlier| earlier.bytes).sum::<usize>() > MAX_BYTES {
        return Err(Abandoned::TooLarge);
    }
    Ok(Reached::Unfinished(Event::Paged { call: id, items: items.to_vec(), digest, next }.into()))
}

fn items_at<'p>(page: &'p Value, path: &[Name]) -> Option<&'p [Value]> {
    path.iter().try_fold(page, |whole, field| whole.get(field))?.as_list()
}

fn with_items(page: &Value, path: &[Name], items: Value) -> Value {
    let Some((field, rest)) = path.split_first() else { return items };
    let mut fields = page.as_map().cloned().unwrap_or_default();
    fields.insert(field.clone(), with_items(page.get(field).unwrap_or(&Value::Null), rest, items));
    fields.into()
}

/// The address with the relation `next` in a header of RFC 8288.
fn next_link(header: &str) -> Option<&str> {
    let is_next = |parameter: &str| {
        parameter.split_once('=').is_some_and(|(name, relations)| {
            let mut relations = relations.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
            name.trim().eq_ignore_ascii_case("rel") && relations.any(|each| each.eq_ignore_ascii_case("next"))
        })
    };
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.split(';').any(is_next)).map(|(address, _)| address)
}

/// Only the query is followed. The server and the path stay the author's, so no reply can lead a credential elsewhere.
fn query_of(address: &str) -> Option<&str> {
    let query = address.split('#').next()?.split_once('?')?.1;
    (!query.is_empty() && text::printable(query) == query && !query.contains(char::is_whitespace)).then_some(query)
}
