//! An open question. Models write its plan, make its calls and point at evidence. Code chooses whether to answer, to
//! call again, to replan or to stop.

use belay_ir::{FactRef, Reach, Signal, Value, text};
use belay_policy::Stage;

use crate::disclosure::{Audience, Disclosure};
use crate::intake::evidence::{self, NotEvidence};
use crate::journal::gate::{self, Matter, Pass};
use crate::journal::{Flow, Journal};
use crate::log::{Alarm, Event, ResearchStep, Task, Verification};
use crate::query::findings::{Findings, Hop, in_full, in_words, open_inquiry, unread};
use crate::recovery::outline;
use crate::recovery::replan::replan_doc;
use crate::replies::{Offered, Outline, Review};
use crate::state::State;
use crate::state::inquiry::evidence_for;

/// The rounds in a row that may bring no evidence before the plan is doubted.
const FRUITLESS_ROUNDS: u32 = 4;

fn record(journal: &mut Journal, step: ResearchStep) -> Flow {
    journal.emit(Event::Research { step });
    Flow::Again
}

/// `None` if there is no open question, or if it needs a call.
pub(super) fn next(journal: &mut Journal) -> Option<Flow> {
    let research = journal.agent().research.as_ref()?;
    if let Some(expr) = &research.question {
        let question =
            journal.view().eval(expr).0.ok().map(|_| Disclosure::new(journal.state(), Audience::Model).say(expr))?;
        let is_new = journal.state().inquiry.as_ref().is_none_or(|inquiry| inquiry.question != question);
        if is_new {
            return Some(record(journal, ResearchStep::Asked { question }));
        }
    }
    let state = journal.state();
    let inquiry = open_inquiry(state)?;
    if inquiry.wants_plan && inquiry.rejections > research.revisions {
        let issue = inquiry.issues.last().cloned().unwrap_or_default();
        return Some(give_up(journal, &format!("no plan passed: {issue}")));
    } else if inquiry.wants_plan {
        return Some(journal.want(Task::Outline));
    }
    let findings = Findings::of(state);
    let has_spoken = inquiry.verified_at == Some(state.facts.changed_at(belay_ir::Research::EVIDENCE));
    let verification = inquiry.verification.as_ref().filter(|_| has_spoken);
    let blame = verification.filter(|said| said.blames_plan).map(|said| said.refused.join("; "));
    if let Some(why) = findings.flaw().or(blame) {
        return Some(replan(journal, why));
    }
    if findings.value().is_some() {
        return Some(match verification.cloned() {
            None => journal.want(Task::Review),
            Some(said) if said.can_answer && said.missing_evidence.is_empty() => answer(journal, &said),
            Some(said) => {
                let why = [said.missing_evidence.join("; "), said.reason].join(". ");
                replan(journal, format!("the verifier finds the evidence wanting: {}", why.trim_matches(['.', ' '])))
            }
        });
    }
    if !unread(state, inquiry).0.is_empty() || !inquiry.excerpts.is_empty() {
        return Some(journal.want(Task::Review));
    }
    if state.round.number - inquiry.gained_in < FRUITLESS_ROUNDS {
        return None;
    }
    let sought = text::list(findings.open().map(|hop| &hop.question), 4);
    Some(replan(journal, format!("{FRUITLESS_ROUNDS} rounds found no evidence for: {sought}")))
}

pub(super) fn outlined(journal: &mut Journal, outline: &Outline) {
    if let Some(research) = &journal.agent().research {
        record(journal, outline::check(research, outline));
    }
}

pub(super) fn reject_plan(journal: &mut Journal, complaint: String) {
    record(journal, ResearchStep::PlanRejected { issues: vec![complaint] });
}

/// Takes the evidence that is really there, in the plan's order, and records the verifier's word.
pub(super) fn reviewed(journal: &mut Journal, review: &Review) {
    let Some(inquiry) = &journal.state().inquiry else { return };
    let ((_, read), already_read, is_rereading) =
        (unread(journal.state(), inquiry), inquiry.read, inquiry.is_rereading);
    let was_whole = Findings::of(journal.state()).value().is_some();
    let mut finding = Verification {
        can_answer: review.verdict.can_answer,
        missing_evidence: review
            .verdict
            .missing_evidence
            .clipped(300)
            .filter(|each| !each.trim().is_empty())
            .take(16)
            .collect(),
        reason: review.reason.clip(400),
        answer: review.wording.clip(2000),
        ..Verification::default()
    };
    let mut tried: Vec<String> = Vec::new();
    loop {
        let state = journal.state();
        let findings = Findings::of(state);
        let offered =
            |hop: &Hop| Vec::from_iter(review.evidence.iter().filter(|offer: &&Offered| offer.is_for(&hop.label)));
        let next = findings.open().find(|hop| !tried.contains(&hop.label) && !offered(hop).is_empty()).cloned();
        let Some((hop, inquiry)) = next.zip(state.inquiry.as_ref()) else { break };
        tried.push(hop.label.clone());
        match evidence::check(Disclosure::new(state, Audience::Model), inquiry, &hop, &offered(&hop)) {
            Ok(evidence::Found { call, evidence }) => {
                record(journal, ResearchStep::Found { question: hop.question, evidence, call, rests_on: hop.rests_on });
            }
            Err(problem) => {
                finding.blames_plan |= matches!(problem, NotEvidence::CountOfList { .. });
                finding.refused.push(format!("need {}: {problem}", hop.label));
            }
        }
    }
    let findings = Findings::of(journal.state());
    let is_computed = findings.needs.iter().any(|each| each.need.how.is_computed());
    let is_content = finding.can_answer && finding.missing_evidence.is_empty();
    finding.is_early = !was_whole && findings.value().is_some() && (is_computed || !is_content);
    let reads_again = !finding.refused.is_empty() && !finding.blames_plan && !is_rereading;
    record(journal, ResearchStep::Verified { read: if reads_again { already_read } else { read }, finding });
}

fn replan(journal: &mut Journal, why: String) -> Flow {
    let state = journal.state();
    let is_in_vain = state.inquiry.as_ref().is_some_and(|inquiry| inquiry.is_replanned_in_vain);
    if is_in_vain || state.counted().replans >= journal.allowance.replans {
        return give_up(journal, &why);
    }
    let alarm = Alarm::new(Signal::GoalMissed, None, why);
    let matter = Matter::new(Stage::Replan, Some(alarm.signal.name()), format!("replan {}", state.spent().replans));
    match gate::pass(journal, &matter, &[("replan", replan_doc(&alarm, Reach::Global))]) {
        Pass::Cleared => record(journal, ResearchStep::Replanning { why: alarm.message }),
        Pass::Waiting => Flow::Blocked,
        Pass::Denied(_, findings) => give_up(journal, &format!("the replan gate refused: {}", text::list(findings, 8))),
    }
}

/// Says what could not be found. A conversation goes on, and any other run is handed to a person.
pub(super) fn give_up(journal: &mut Journal, cause: &str) -> Flow {
    let state = journal.state();
    let Some(inquiry) = &state.inquiry else { return journal.interrupt(cause.into()) };
    let mut missing: Vec<String> = Findings::of(state).open().map(|hop| hop.question.to_string()).collect();
    if missing.is_empty() {
        missing.extend(inquiry.verification.iter().flat_map(|said| said.missing_evidence.clone()));
    }
    let missing = if missing.is_empty() { text::clip(&inquiry.question, 300) } else { text::list(missing, 8) };
    if !state.is_conversation() {
        let why = format!("it could not find evidence for: {missing} ({cause})");
        record(journal, ResearchStep::Unanswered { why: why.clone() });
        return journal.interrupt(why);
    }
    let text = format!(
        "{}{missing}",
        if is_chinese(state) { "没有找到这方面的证据：" } else { "I could not find evidence for: " }
    );
    record(journal, ResearchStep::Unanswered { why: format!("{text} ({cause})") });
    journal.emit(Event::Said { text });
    Flow::Again
}

fn is_chinese(state: &State) -> bool {
    state.inquiry.as_ref().is_some_and(|inquiry| inquiry.question.contains(crate::recall::is_han))
}

fn answer(journal: &mut Journal, said: &Verification) -> Flow {
    let state = journal.state();
    let findings = Findings::of(state);
    let value = findings.value().cloned().unwrap_or_default();
    let citation = |hop: &Hop| {
        let mut fields = hop.evidence.as_ref().and_then(Value::as_map).cloned().unwrap_or_default();
        fields.insert("question".into(), Value::String(hop.question.clone()));
        Value::from(fields)
    };
    let citations: Vec<Value> = findings.hops().map(citation).collect();
    let rests_on: Vec<FactRef> = findings.hops().map(|hop| evidence_for(&hop.question)).collect();
    let text = if is_faithful(state, &findings, &said.answer) { said.answer.clone() } else { in_full(&value) };
    let reply = state.is_conversation().then(|| with_sources(&text, &citations));
    let fields = [("text", text.as_str().into()), ("value", value), ("citations", Value::List(citations.into()))];
    let answer = fields.into_iter().map(|(name, value)| (name.into(), value)).collect();
    record(journal, ResearchStep::Answered { answer, rests_on });
    if let Some(text) = reply {
        journal.emit(Event::Said { text });
    }
    Flow::Again
}

/// Whether a wording gives the value, and no number that is not in the question or the evidence.
fn is_faithful(state: &State, findings: &Findings, wording: &str) -> bool {
    let mut known = state.inquiry.iter().flat_map(|inquiry| numbers(&inquiry.question)).collect::<Vec<_>>();
    for standing in &findings.needs {
        known.extend(numbers(&standing.question));
        known.extend(standing.value.iter().flat_map(|value| numbers(&value.to_string().replace(',', " "))));
    }
    known.extend(
        findings
            .hops()
            .filter_map(|hop| hop.evidence.as_ref()?.get("quote"))
            .flat_map(|quote| numbers(&quote.to_text())),
    );
    let gives_value = match findings.value() {
        Some(number @ Value::Number(_)) => numbers(wording).contains(&number.to_text()),
        Some(Value::String(text)) => wording.to_lowercase().contains(&text.to_lowercase()),
        // Code cannot tell a yes from a no in words, nor that a list is all there.
        _ => false,
    };
    gives_value && numbers(wording).iter().all(|number| known.contains(number))
}

/// Each with its sign, and without the commas that group its digits.
fn numbers(text: &str) -> Vec<String> {
    let mut numbers = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let length = rest[start..].find(|c: char| !c.is_ascii_digit() && !matches!(c, '.' | ','));
        let (digits, after) = rest[start..].split_at(length.unwrap_or(rest.len() - start));
        let before = text[..text.len() - rest.len() + start].strip_suffix(['-', '−']);
        let is_negative = before.is_some_and(|before| !before.ends_with(|c: char| c.is_ascii_alphanumeric()));
        let plain = digits.trim_end_matches(['.', ',']).replace(',', "");
        numbers.push(if is_negative { format!("-{plain}") } else { plain });
        rest = after;
    }
    numbers
}

fn with_sources(text: &str, citations: &[Value]) -> String {
    let line = |(citation, number): (&Value, usize)| {
        let field = |name| citation.get(name).cloned().unwrap_or_default();
        let said = if field("quote") == Value::Null { in_words(&field("value")) } else { field("quote").to_string() };
        format!("\n[{number}] {said} — {}", field("source").to_text())
    };
    format!("{text}\n{}", citations.iter().zip(1..).map(line).collect::<String>())
}
