//! What a result says about its own lists: how long they are, and whether they go on.

use belay_ir::{Decimal, Map, Name, Value};

use super::{NotEvidence, items_of};
use crate::disclosure::parts::{Step, select};
use crate::query::compute::number;

/// What services call the length of a list that stands beside it, in lower case and with letters only.
const COUNTS: [&str; 9] =
    ["count", "totalcount", "totalresults", "totalitems", "totalsize", "resultcount", "itemcount", "numfound", "总数"];
/// These may be an amount too.
const MAYBE_COUNTS: [&str; 4] = ["total", "size", "length", "数量"];
/// What they call the sign that a list goes on.
const SEQUELS: [&str; 14] = [
    "hasmore",
    "hasnext",
    "hasnextpage",
    "truncated",
    "istruncated",
    "incompleteresults",
    "next",
    "nextcursor",
    "nextpage",
    "nextpagetoken",
    "nexttoken",
    "nexturl",
    "nextlink",
    "odatanextlink",
];

/// Refuses a path to a list's own count, and to all of a list that is not all there. With `is_gathered`, one item is
/// offered as part of the whole.
pub(super) fn check(whole: &Value, path: &[Step], is_gathered: bool) -> Result<(), NotEvidence> {
    for (depth, step) in path.iter().enumerate() {
        let Step::Field(taken) = step else { continue };
        let is_in_item = path[..depth].iter().any(|step| !matches!(step, Step::Field(_)));
        let is_taken_whole = is_gathered || matches!(path.get(depth + 1), None | Some(Step::Every));
        for record in items_of(&select(whole, &path[..depth])?).iter().filter_map(Value::as_map) {
            let lists = record.iter().filter_map(|(name, item)| Some((name, item.as_list()?.len())));
            let Some((list, held)) = lists.max_by_key(|(name, held)| (*held, *name == taken)) else { continue };
            let sequel = record.iter().find(|(name, item)| is_among(&SEQUELS, name) && is_set(item));
            let is_its_count = record.get(taken).and_then(|item| number(item).ok()).is_some_and(|all| {
                let is_likely = all == held.into() || sequel.is_some();
                match is_among(&COUNTS, taken) {
                    true => is_likely || !is_in_item,
                    false => is_likely && is_among(&MAYBE_COUNTS, taken),
                }
            });
            if is_its_count {
                return Err(NotEvidence::CountOfList { count: taken.to_string(), list: list.to_string() });
            }
            let sign = larger_count(record, held).map(|all| format!("holds {held} of {all} entries"));
            let sign = sign.or(sequel.map(|(name, _)| format!("goes on, as `{name}` says")));
            if let Some(sign) = sign.filter(|_| taken == list && is_taken_whole) {
                return Err(NotEvidence::CutShort { list: list.to_string(), sign });
            }
        }
    }
    Ok(())
}

fn larger_count(record: &Map, held: usize) -> Option<Decimal> {
    let counts = record.iter().filter(|(name, _)| is_among(&COUNTS, name));
    counts.filter_map(|(_, item)| number(item).ok()).find(|all| *all > held.into())
}

fn is_among(words: &[&str], name: &Name) -> bool {
    words.contains(&&*name.to_lowercase().replace(|c: char| !c.is_alphabetic(), ""))
}

fn is_set(value: &Value) -> bool {
    !matches!(value, Value::Null | Value::Bool(false)) && !matches!(&*value.to_text(), "" | "0")
}
