//! Looks for a value among what has come into a run. Only a whole value counts, in any case of letters.

use std::collections::BTreeSet;
use std::ops::Range;

use belay_ir::{Expr, Name, Type, Value};

use crate::disclosure::parts::{as_data, walk};
use crate::disclosure::{Audience, Disclosure};
use crate::intake::words::UserWords;
use crate::log::Origin;
use crate::state::State;
use crate::state::lineage::{Choice, Heard, Lineage, Passage, Strand, even};

/// Between two letters or digits, these join them into one id, number, address or path.
const LINKS: &str = ".-_@/:+=?&%#~";

/// A shorter value turns up inside others by chance.
const SHORTEST_PIECE: usize = 6;

pub(super) struct Search<'a> {
    state: &'a State,
    heard: &'a Heard,
}

impl<'a> Search<'a> {
    pub(super) fn new(state: &'a State, heard: &'a Heard) -> Self {
        Self { state, heard }
    }

    /// If any part of it has no good origin, these are the origins of such parts alone.
    pub(super) fn origins(&self, choice: &Choice) -> BTreeSet<Origin> {
        let inherited = choice.lineage.as_ref().map(|lineage| self.taint(lineage));
        let (mut good, mut bad) = (BTreeSet::new(), BTreeSet::new());
        for part in parts(&choice.value, &choice.ty) {
            let mut found = self.find(&part, choice.heard);
            found.extend(inherited.map(|taint| taint.unwrap_or(Origin::Code)));
            if found.len() > 1 {
                found.remove(&Origin::Model);
            }
            match found.iter().any(|origin| origin.is_good()) {
                true => good.extend(found),
                false if found.is_empty() => bad.extend([Origin::Model]),
                false => bad.extend(found),
            }
        }
        [bad, good].into_iter().find(|origins| !origins.is_empty()).unwrap_or_else(|| [Origin::Code].into())
    }

    /// The worst that a value is made from.
    pub(super) fn taint(&self, lineage: &Lineage) -> Option<Origin> {
        counted(lineage).map(|choice| self.taint_of(choice)).chain([lineage.taint]).max().flatten()
    }

    fn taint_of(&self, choice: &Choice) -> Option<Origin> {
        *choice.taint.get_or_init(|| {
            let origins = self.origins(choice);
            origins.last().copied().filter(|_| !origins.iter().any(|origin| origin.is_good()))
        })
    }

    /// Whether it holds text that is found nowhere, and that code did not make from such finds alone.
    pub(super) fn has_own_text(&self, choice: &Choice) -> bool {
        let is_own = |part: &Value| part.as_str().is_some() && self.find(part, choice.heard).is_empty();
        let is_made_of_own = |lineage: &Lineage| {
            lineage.taint == Some(Origin::Model) || counted(lineage).any(|earlier| self.has_own_text(earlier))
        };
        *choice.has_own_text.get_or_init(|| {
            parts(&choice.value, &choice.ty).iter().any(is_own) && choice.lineage.as_ref().is_none_or(is_made_of_own)
        })
    }

    /// Who gave the first untrusted text that has a part which nobody else gave, that text, and the place in it.
    /// Hidden values go first, since one that a quotation cuts in two could no longer be found.
    pub(super) fn untrusted_passage(&self, choice: &Choice) -> Option<(Name, String, Range<usize>)> {
        let shown = Disclosure::new(self.state, Audience::Model);
        let quotable = |Passage { from, value, .. }: &Passage| {
            let open = self.state.catalog.provenance(from).hide_parts(value, &mut |_, _| {});
            Vec::from_iter(texts(&open).into_iter().map(|text| (from.clone(), shown.text(&text))))
        };
        let is_bad = |part: &Value| !self.find(part, choice.heard).iter().any(|origin| origin.is_good());
        parts(&choice.value, &choice.ty).into_iter().filter(is_bad).find_map(|part| {
            let untrusted = self.heard.all.iter().filter(|passage| passage.origin == Origin::Untrusted);
            untrusted.flat_map(quotable).find_map(|(from, text)| {
                let at = place(&text, &part.to_text())?;
                Some((from, text, at))
            })
        })
    }

    /// Among the first `heard` passages. What the run has itself sent out is no witness when it comes back.
    fn find(&self, part: &Value, heard: usize) -> BTreeSet<Origin> {
        let mut found = BTreeSet::from_iter(self.is_the_authors(part).then_some(Origin::Code));
        let mut was_sent = false;
        let questioned = self.heard.questioned.get(&even(&part.to_text()));
        for (position, Passage { origin, value, lineage, .. }) in self.heard.all[..heard].iter().enumerate() {
            match origin {
                Origin::User if questioned.is_some_and(|since| position >= *since) => {}
                Origin::Model => was_sent = was_sent || mentions(value, part),
                _ if found.contains(origin) => {}
                Origin::Trusted if was_sent || !holds(value, part) || self.is_handed_back(part, lineage) => {}
                Origin::Trusted => found.extend([Origin::Trusted]),
                _ => found.extend(says(value, part).then_some(*origin)),
            }
        }
        found
    }

    /// Whether a result has it only by way of its call: as code worked it out from bad values, or pieced together.
    fn is_handed_back(&self, part: &Value, lineage: &Lineage) -> bool {
        let (echoed, certain): (Vec<Strand>, _) =
            lineage.strands.iter().cloned().partition(|each| each.echoed_in.is_some());
        let mut pieces = Vec::from_iter(echoed.iter().flat_map(|strand| texts(&strand.choice.value)));
        pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
        let rest = pieces.iter().fold(even(&part.to_text()), |rest, piece| rest.replacen(&even(piece), "", 1));
        (!pieces.is_empty() && !rest.contains(char::is_alphanumeric))
            || self.taint(&Lineage { taint: lineage.taint, strands: certain }).is_some()
    }

    fn is_the_authors(&self, part: &Value) -> bool {
        let agent = self.state.agent();
        let mut texts = agent.instructions.iter().chain(agent.goal.iter().map(|goal| &goal.text));
        let defaults = agent.facts.values().filter_map(|fact| fact.default.as_ref());
        defaults.chain([&self.state.principal]).any(|own| holds(own, part))
            || texts.any(|text| text.contains(|piece| matches!(piece, Expr::Const(words) if says(words, part))))
    }
}

/// The choices that a value is really made from.
fn counted(lineage: &Lineage) -> impl Iterator<Item = &Choice> {
    lineage.strands.iter().filter_map(|Strand { choice, echoed_in }| {
        let is_in = |whole: &Value| parts(&choice.value, &choice.ty).iter().any(|part| mentions(whole, part));
        echoed_in.as_ref().is_none_or(is_in).then_some(&**choice)
    })
}

/// The single values in an argument, but for those that only pick among the author's own: yes or no, and choices.
fn parts(value: &Value, ty: &Type) -> Vec<Value> {
    match (value, ty.present()) {
        (Value::Null | Value::Bool(_), _) | (_, Type::Enum(_)) => Vec::new(),
        (Value::String(text), _) if text.trim().is_empty() => Vec::new(),
        (Value::List(items), Type::List(item)) => items.iter().flat_map(|each| parts(each, item)).collect(),
        (Value::List(items), _) => items.iter().flat_map(|each| parts(each, &Type::Json)).collect(),
        (Value::Map(_), Type::Record(fields)) => {
            fields.iter().flat_map(|field| parts(value.get(&field.name).unwrap_or(&Value::Null), &field.ty)).collect()
        }
        // Whoever writes a map picks its keys too.
        (Value::Map(entries), ty) => {
            let item = if let Type::Map(item) = ty { &**item } else { &Type::Json };
            entries
                .iter()
                .flat_map(|(key, each)| [vec![Value::String(key.clone())], parts(each, item)].concat())
                .collect()
        }
        _ => vec![value.clone()],
    }
}

/// Every key and single value, as text.
fn texts(value: &Value) -> Vec<String> {
    let mut all = Vec::new();
    walk(&as_data(value.clone()), &mut Vec::new(), &mut |_, part| {
        match part {
            Value::Map(fields) => all.extend(fields.keys().map(|key| key.to_string())),
            Value::List(_) | Value::Null | Value::Bool(_) => {}
            single => all.push(single.to_text()),
        }
        true
    });
    all.retain(|text| !text.trim().is_empty());
    all
}

/// Data holds a value only as one of its own. A result that is just a text holds what it says.
fn holds(whole: &Value, part: &Value) -> bool {
    match as_data(whole.clone()) {
        text @ Value::String(_) => says(&text, part),
        data => {
            let wanted = even(&part.to_text());
            // Many services give money as text.
            let is_same_number = |text: &str| matches!(part, Value::Number(number) if text.parse() == Ok(*number));
            texts(&data).iter().any(|text| even(text) == wanted || is_same_number(text))
        }
    }
}

fn says(whole: &Value, part: &Value) -> bool {
    texts(whole).iter().any(|text| match part {
        Value::Number(_) => UserWords::new(text).state(part),
        _ => place(text, &part.to_text()).is_some(),
    })
}

/// Even as a piece of something longer, or with other spaces and signs in it.
fn mentions(whole: &Value, part: &Value) -> bool {
    let bare = |text: &str| even(text).replace(|c: char| !c.is_alphanumeric(), "");
    let wanted = bare(&part.to_text());
    let is_in = |text: &String| match wanted.len() {
        SHORTEST_PIECE.. => bare(text).contains(&wanted),
        _ => bare(text) == wanted,
    };
    says(whole, part) || texts(whole).iter().any(is_in)
}

/// Where the words stand whole in a text.
fn place(text: &str, words: &str) -> Option<Range<usize>> {
    let (text, words) = (text.to_ascii_lowercase(), even(words));

    let is_word = |c: char| c.is_alphanumeric() && !crate::recall::is_han(c);
    let is_link = |c: char| LINKS.contains(c);
    let spans = text.match_indices(&words).map(|(at, _)| at..at + words.len());
    spans.filter(|_| !words.is_empty()).find(|span| {
        let (before, after) = (&text[..span.start], &text[span.end..]);
        // A label such as "id:" or "order#" is no part of what follows it.
        let before = if before.ends_with([':', '=', '#']) { "" } else { before };
        !before.trim_end_matches(|c| is_link(c) || c == '\'').ends_with(is_word)
            && !after.trim_start_matches(is_link).starts_with(is_word)
            && !is_in_a_number(&text, span)
    })
}

/// As 500 is in 1,500, and 30 in 10:30.
fn is_in_a_number(text: &str, span: &Range<usize>) -> bool {
    let bytes = text.as_bytes();
    let is_grouped = |sign: usize| {
        let digits = bytes[sign + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        sign > 0 && bytes[sign - 1].is_ascii_digit() && matches!((bytes[sign], digits), (b',', 3) | (b':', 2))
    };
    (span.start > 0 && is_grouped(span.start - 1)) || (span.end < bytes.len() && is_grouped(span.end))
}

/// A place in a text, with some of what is around it.
pub(super) fn excerpt(text: &str, at: Range<usize>) -> Value {
    const REACH: usize = 100;
    let start = text.ceil_char_boundary(at.start.saturating_sub(REACH));
    let end = text.floor_char_boundary(at.end.min(at.start + 2 * REACH) + REACH);
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), &text[start..end], mark(end < text.len())).as_str().into()
}
