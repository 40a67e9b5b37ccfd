//! What models are shown of an open question: the one that plans it, the one that calls, and the verifier.

use belay_ir::{Action, Value, text};
use serde_json::json;

use crate::disclosure::parts::{Pointer, handle, result_of, shape};
use crate::disclosure::{Disclosure, excerpts, notation};
use crate::log::{CallId, How};
use crate::model::ModelRequest;
use crate::prompt::blocks::{self, block, data, own_part};
use crate::prompt::form::{after_examples, ask, at_most, flag, object, one_of, string};
use crate::query::findings::{Findings, Hop, MOST_ITEMS, in_words, unread};
use crate::query::relevance;
use crate::state::inquiry::{Inquiry, all_evidence};
use crate::state::transcript::Turn;

const OUTLINE: &str = r#"Split the question into short needs, in order, each asking for one thing. Do not answer it. Write <1> for the answer to need 1, and so on. The last need's answer is the answer to the whole question.
"using" is find, unless a need is asked of each item of an earlier list (find_each) or code works it out from earlier needs (count, sum, average, min, max, difference, less, greater, equal)."#;
const OUTLINES: [(&str, &str); 3] = [
    (
        "<question>\nHow many players are in the league?\n</question>",
        r#"{"goal":"a number of players","needs":[{"question":"Which teams are in the league?","using":"find"},{"question":"Which players does team <1> have?","using":"find_each"},{"question":"How many are <2>?","using":"count"}]}"#,
    ),
    (
        "<question>\nWhich river runs through the city where the maker of the Zeta car was born?\n</question>",
        r#"{"goal":"a river","needs":[{"question":"Who made the Zeta car?","using":"find"},{"question":"In which city was <1> born?","using":"find"},{"question":"Which river runs through <2>?","using":"find"}]}"#,
    ),
    (
        "<question>\nWhen was the owner of Acme founded?\n</question>",
        r#"{"goal":"a date","needs":[{"question":"Who owns Acme?","using":"find"},{"question":"When was <1> founded?","using":"find"}]}"#,
    ),
];
const REVIEW: &str = r#"You verify evidence. For each missing need that the results answer, add an entry to "evidence". From a text, copy the sentence into "quote", and the few words of it that are the answer into "value". From data, give only a "path" such as r3.owner, r3.lines or r3.items[*].id. Add nothing that the results do not show.
Then say whether the needs that are met answer the whole question, and what is still missing. If they do, give the answer's "wording" in the question's language."#;
const REVIEWS: [(&str, &str); 3] = [
    (
        "<question>\nWhen was the owner of Acme founded?\n</question>\n\n<results>\nr0 = look(name: \"Acme\")\n\"Acme makes anvils. Since 1990 it has belonged to Bolt Group.\"\n</results>\n\n<needs>\n1. Who owns Acme? MISSING\n</needs>",
        r#"{"evidence":[{"need":"1","quote":"Since 1990 it has belonged to Bolt Group.","value":"Bolt Group"}],"reason":"The owner is known.","verdict":{"can_answer":false,"missing_evidence":["When Bolt Group was founded"]},"wording":""}"#,
    ),
    (
        "<question>\nWhich teams are in the league?\n</question>\n\n<results>\nr2 = league()\n{teams:[{id:\"A\"},{id:\"B\"}]}\n</results>\n\n<needs>\n1. Which teams are in the league? MISSING\n</needs>",
        r#"{"evidence":[{"need":"1","path":"r2.teams[*].id"}],"reason":"All are listed.","verdict":{"can_answer":true,"missing_evidence":[]},"wording":"A and B."}"#,
    ),
    (
        "<question>\nWhen was the owner of Acme founded?\n</question>\n\n<needs>\n1. Who owns Acme? Found: Bolt Group\n2. When was Bolt Group founded? Found: 1948\n</needs>",
        r#"{"evidence":[],"reason":"Both needs are met.","verdict":{"can_answer":true,"missing_evidence":[]},"wording":"In 1948."}"#,
    ),
];
/// Bytes of results in one prompt for the verifier, and the least that each is given.
const RESULTS: usize = 16_000;
const LEAST_SHARE: usize = 1000;

pub(super) fn outline(shown: Disclosure, inquiry: &Inquiry) -> ModelRequest {
    let state = shown.state;
    let tool = |action: &Action| {
        let params = text::list(action.open_params().map(|param| &param.field.name), 12);
        let (result, about) = (text::clip(&action.result.to_string(), 400), action.description.replace('\n', " "));
        format!("- {}({params}) -> {result}  // {}", action.name, text::clip(&about, 300))
    };
    let all = all_evidence();
    let evidence = state.facts.within(&all).filter(|(_, entry)| entry.is_usable()).filter_map(|(fact, entry)| {
        Some(data(format!(
            "- {} = {}",
            shown.name(fact.key.as_ref()?),
            in_words(&shown.value(entry.value.get("value")?))
        )))
    });
    let mut evidence: Vec<String> = evidence.take(32).collect();
    if !evidence.is_empty() {
        evidence.insert(0, "A need in exactly these words is met at once.".into());
    }
    let most = state.agent().research.as_ref().map_or(1, |research| research.needs);
    let may_chat = state.agent().research.as_ref().is_some_and(|research| research.chat);
    let blocks = [
        blocks::instructions(shown),
        block("tools", relevance::actions_to_plan_with(state).into_iter().map(tool)),
        block("conversation", conversation(shown)),
        block("evidence_at_hand", evidence),
        block(
            "last_plan",
            inquiry.needs.iter().zip(1..).map(|(need, number)| data(format!("{number}. {}", need.question))),
        ),
        block("issues_to_mend", inquiry.issues.iter().map(|issue| format!("- {}", data(shown.text(issue))))),
        format!("It is now {}. Use at most {most} needs.", today(shown)),
        if may_chat { "If the message asks for no facts, give no needs.".into() } else { String::new() },
        block("question", [data(&inquiry.question)]),
    ];
    let need = object([("question", string()), ("using", one_of(How::ALL.map(|(name, _)| name)))]);
    after_examples(
        &OUTLINES,
        ask(OUTLINE, blocks, object([("goal", string()), ("needs", at_most(most as usize, need))])),
    )
}

/// To the minute.
fn today(shown: Disclosure) -> String {
    format!("{} UTC", shown.state.now.to_string().get(..16).unwrap_or_default().replace('T', " "))
}

/// What a question may follow on from.
fn conversation(shown: Disclosure) -> Vec<String> {
    let line = |turn: &Turn| match turn {
        Turn::User(text) => Some(format!("user: {text}")),
        Turn::Model(reply, _) if reply.calls.is_empty() => Some(format!("agent: {}", reply.text)),
        _ => None,
    };
    let mut lines: Vec<String> = shown.state.transcript.turns().rev().filter_map(line).skip(1).take(6).collect();
    lines.reverse();
    lines.iter().map(|line| data(text::clip(line, 400))).collect()
}

pub(super) fn review(shown: Disclosure, inquiry: &Inquiry) -> ModelRequest {
    let findings = Findings::of(shown.state);
    let calls = if findings.value().is_some() { Vec::new() } else { unread(shown.state, inquiry).0 };
    let sought = Vec::from_iter(findings.open().take(8).map(|hop| &*hop.question)).join(" ");
    let share = (RESULTS / calls.len().max(1)).max(LEAST_SHARE);
    let results = calls.iter().map(|call| result(shown, *call, &sought, share)).chain(inquiry.excerpts.iter().cloned());
    let refused = inquiry.verification.iter().filter(|_| inquiry.is_rereading).flat_map(|said| &said.refused);
    let blocks = [
        block("question", [data(&inquiry.question)]),
        block("results", results.map(data)),
        block("needs", needs(shown, &findings, true)),
        block("refused", refused.map(|why| format!("- {}", data(why)))),
    ];

    let labels = findings.needs.iter().zip(1..).filter(|(each, _)| each.value.is_none() && each.need.how == How::Find);
    let each = findings.open().filter(|hop| hop.item.is_some()).take(64).map(|hop| hop.label.clone());
    let need = one_of(labels.map(|(_, number)| format!("{number}")).chain(each));
    let quoted = object([("need", need.clone()), ("quote", string()), ("value", string())]);
    let evidence = json!({ "anyOf": [quoted, object([("need", need), ("path", string())])] });
    // A list may be quoted item by item.
    let has_lists = findings.needs.iter().any(|each| each.need.how != How::Find);
    let most = if has_lists { MOST_ITEMS } else { findings.needs.iter().filter(|each| each.value.is_none()).count() };
    let verdict = object([("can_answer", flag()), ("missing_evidence", at_most(4, string()))]);
    let fields =
        [("evidence", at_most(most, evidence)), ("reason", string()), ("verdict", verdict), ("wording", string())];
    after_examples(&REVIEWS, ask(REVIEW, blocks, object(fields)))
}

fn result(shown: Disclosure, call: CallId, sought: &str, room: usize) -> String {
    let whole = result_of(shown, call).unwrap_or_default();
    let mut written = notation::write(&whole);
    if written.len() > room {
        let shape = shape(&whole);
        let pointer = Pointer { call: Some(call), handle: handle(call), whole, path: Vec::new() };
        written =
            format!("{shape}\n{}", excerpts::search(&pointer, sought, room.min(excerpts::EXCERPT)).unwrap_or_default());
    }
    format!("{} = {}\n{written}", handle(call), own_part(shown, call))
}

/// For the model that makes the calls.
pub(super) fn standing(shown: Disclosure, inquiry: &Inquiry) -> String {
    let findings = Findings::of(shown.state);
    let mut lines = vec![format!("{} (asked at {})", data(&inquiry.question), today(shown))];
    lines.extend(needs(shown, &findings, false));
    if let Some(said) = inquiry.verification.as_ref().filter(|_| inquiry.gained_in < shown.state.round.number - 1) {
        lines.extend((!said.reason.is_empty()).then(|| format!("The verifier says: {}", data(&said.reason))));
        lines.extend(said.refused.iter().map(|why| format!("Not taken as evidence, for {}", data(why))));
    }
    if shown.state.round.offered.len() > 2 {
        lines.push(format!("Likeliest tools: {}", shown.state.round.offered[..2].join(", ")));
    }
    lines.extend(findings.open().next().map(|hop| format!("Call a tool to find out: {}", data(&hop.question))));
    block("question", lines)
}

fn needs(shown: Disclosure, findings: &Findings, with_sources: bool) -> Vec<String> {
    let line = |hop: &Hop| {
        let Some(evidence) = hop.evidence.as_ref().map(|evidence| shown.value(evidence)) else {
            return format!("{}. {} MISSING", hop.label, hop.question);
        };
        let field = |name| evidence.get(name).cloned().unwrap_or_default();
        let source = match field("quote") {
            _ if !with_sources => String::new(),
            Value::Null => format!(", from {}", field("source").to_text()),
            quote => format!(", from {quote}"),
        };
        format!("{}. {} Found: {}{source}", hop.label, hop.question, in_words(&field("value")))
    };
    let mut lines = Vec::new();
    for (standing, number) in findings.needs.iter().zip(1..) {
        match (&standing.value, standing.need.how) {
            _ if !standing.hops.is_empty() => {
                let (open, found): (Vec<&Hop>, Vec<&Hop>) =
                    standing.hops.iter().partition(|hop| hop.evidence.is_none());
                lines.extend(found.iter().take(16).chain(open.iter().take(64)).map(|hop| line(hop)));
                let more = found.len().saturating_sub(16) + open.len().saturating_sub(64);
                lines.extend((more > 0).then(|| format!("{number}. and {more} more")));
            }
            (Some(value), how) => {
                lines.push(format!(
                    "{number}. {} By code ({}): {}",
                    standing.need.question,
                    how.name(),
                    in_words(value)
                ));
            }
            (None, How::Find) => lines.push(format!("{number}. {} MISSING, later", standing.question)),
            (None, how) => lines.push(format!("{number}. {} Later ({})", standing.question, how.name())),
        }
    }
    lines.into_iter().map(data).collect()
}
