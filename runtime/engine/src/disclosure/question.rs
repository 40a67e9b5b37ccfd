//! An open question's plan and evidence, for a run's report.

use belay_ir::Value;

use crate::disclosure::Disclosure;
use crate::query::findings::{Findings, Hop, NeedStanding};
use crate::report::{EvidenceReport, NeedReport, QuestionReport};

pub(super) fn report(shown: Disclosure) -> Option<QuestionReport> {
    let inquiry = shown.state.inquiry.as_ref().filter(|inquiry| !inquiry.is_chat)?;
    let findings = Findings::of(shown.state);
    let said = inquiry.verification.clone().unwrap_or_default();
    Some(QuestionReport {
        question: shown.text(&inquiry.question),
        goal: shown.text(&inquiry.goal),
        needs: findings.needs.iter().map(|standing| need(shown, standing)).collect(),
        can_answer: said.can_answer && said.missing_evidence.is_empty() && findings.value().is_some(),
        missing_evidence: said.missing_evidence.iter().map(|missing| shown.text(missing)).collect(),
        reason: shown.text(&said.reason),
    })
}

fn need(shown: Disclosure, standing: &NeedStanding) -> NeedReport {
    let collected = |hop: &Hop| {
        let evidence = shown.value(hop.evidence.as_ref()?);
        Some(EvidenceReport {
            label: hop.label.clone(),
            question: shown.text(&hop.question),
            value: evidence.get("value")?.to_tagged_json(),
            quote: evidence.get("quote").and_then(Value::as_str).map(Into::into),
            source: evidence.get("source")?.to_text(),
        })
    };
    let open = standing.hops.iter().filter(|hop| hop.evidence.is_none());
    NeedReport {
        question: shown.text(&standing.question),
        using: standing.need.how.name().into(),
        value: shown.value(&standing.value.clone().unwrap_or_default()).to_tagged_json(),
        collected: standing.hops.iter().filter_map(collected).collect(),
        missing: open.map(|hop| shown.text(&hop.question)).collect(),
    }
}
