//! What a model is shown of a value that is too large for a prompt: the passages nearest to some words, or one stretch.

use belay_ir::{Value, text};

use crate::disclosure::notation;
use crate::disclosure::parts::{BadPath, Pointer, Step, shape, walk, written};
use crate::recall::Index;

/// In bytes, which are nearer to tokens than characters are.
pub(crate) const EXCERPT: usize = 4000;
const PASSAGE: usize = 600;
/// A stretch of a value costs as much to rank as to read, so the rest of a huge one is only matched exactly.
const MOST_RANKED: usize = 20_000;

struct Passage {
    place: String,
    text: String,
}

/// The passages that best match the query, in their own order, each under its place.
pub(crate) fn search(pointer: &Pointer, query: &str, room: usize) -> Result<String, BadPath> {
    let passages = passages(pointer, &pointer.value()?);
    let index = Index::new(passages.iter().take(MOST_RANKED).map(|passage| vec![(passage.text.clone(), 1.0)]));
    let (ranks, exact) = (index.scores(&[(query.into(), 100)]), query.trim().to_lowercase());
    let score = |position: usize| {
        let is_exact = !exact.is_empty() && passages[position].text.to_lowercase().contains(&exact);
        ranks.get(position).unwrap_or(&0.0) + f64::from(u8::from(is_exact))
    };
    let mut found: Vec<(usize, f64)> = (0..passages.len()).map(|position| (position, score(position))).collect();
    found.retain(|(_, score)| *score > 0.0);
    found.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    let (matches, mut used) = (found.len(), 0);
    let fits = |(position, _): &(usize, f64)| {
        let has_room = used < room;
        used += passages[*position].text.len();
        has_room
    };
    let mut best: Vec<usize> = found.into_iter().take_while(fits).map(|(position, _)| position).collect();
    best.sort_unstable();
    let mut lines = vec![format!("The best {} of {matches} passages that match:", best.len())];
    lines.extend(best.into_iter().map(|position| format!("{}: {}", passages[position].place, passages[position].text)));
    Ok(lines.join("\n"))
}

/// A stretch from a character of a text, or from an item of a list or a record, and where the next one starts.
pub(crate) fn read(pointer: &Pointer, from: usize, room: usize) -> Result<String, BadPath> {
    let value = pointer.value()?;
    let (part, taken, length) = match &value {
        Value::String(whole) => {
            let rest = &whole[whole.char_indices().nth(from).map_or(whole.len(), |(at, _)| at)..];
            let part = &rest[..rest.floor_char_boundary(room)];
            (Value::from(part), part.chars().count(), whole.chars().count())
        }
        Value::List(items) => {
            let part = fitting(items.iter().skip(from), room);
            (Value::List(part.as_slice().into()), part.len(), items.len())
        }
        Value::Map(fields) => {
            let part = fitting(fields.values().skip(from), room);
            let taken = part.len();
            (fields.keys().skip(from).cloned().zip(part).collect(), taken, fields.len())
        }
        small => return Ok(small.to_string()),
    };
    let next = from.saturating_add(taken);
    let more = if next < length { format!("It goes on from {next}, of {length}.") } else { "That is the end.".into() };
    Ok(format!("{}\n{more}", notation::write(&part)))
}

/// As many as there is room for. One that is too large alone is given as its shape.
fn fitting<'a>(items: impl Iterator<Item = &'a Value>, room: usize) -> Vec<Value> {
    let (mut part, mut used) = (Vec::new(), 0);
    for item in items {
        let item =
            if item.to_string().len() > room { format!("({})", shape(item)).as_str().into() } else { item.clone() };
        used += item.to_string().len();
        if used > room && !part.is_empty() {
            break;
        }
        part.push(item);
    }
    part
}

fn passages(pointer: &Pointer, value: &Value) -> Vec<Passage> {
    let mut all = Vec::new();
    walk(value, &mut Vec::new(), &mut |path: &[Step], part| {
        let place = || format!("{}{}", pointer.title(), written(path));
        match part {
            Value::String(whole) if whole.len() > PASSAGE => {
                let mut from = 0;
                for piece in pieces(whole) {
                    all.push(Passage {
                        place: format!("{} from {from}", place()),
                        text: Value::from(piece).to_string(),
                    });
                    from += piece.chars().count();
                }
            }
            Value::List(_) | Value::Map(_) if part.to_string().len() > PASSAGE => return true,
            _ => all.push(Passage { place: place(), text: text::clip(&notation::write(part), 2 * PASSAGE) }),
        }
        false
    });
    all
}

/// A text in pieces that end with a line or a sentence where they can.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let most = &text[..text.floor_char_boundary(PASSAGE)];
        let end_of = |mark: &str| most.rfind(mark).map(|at| at + mark.len()).filter(|end| *end > PASSAGE / 4);
        let end = ["\n", ". ", "。", " "].into_iter().find_map(end_of).filter(|_| most.len() < text.len());
        let (piece, rest) = text.split_at(end.unwrap_or(most.len()));
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}
