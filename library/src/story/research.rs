//! An open question: its plan, its evidence and the verifier's word.

use belay_engine::log::ResearchStep;
use belay_engine::report::QuestionReport;
use belay_ir::{Value, text};

use crate::style::{BAD, DIM, GOOD, NOTED, PLAIN, WARY, row};

pub(super) fn step(step: &ResearchStep) -> String {
    match step {
        ResearchStep::Planned { goal, needs } => {
            let needs = needs.iter().zip(1..);
            let lines = needs
                .map(|(need, number)| row(PLAIN, "", format!("{number}. {} ({})", need.question, need.how.name())));
            row(NOTED, "plan", goal) + &lines.collect::<String>()
        }
        ResearchStep::PlanRejected { issues } => row(BAD, "plan refused", issues.join("; ")),
        ResearchStep::Found { question, evidence, .. } => {
            row(GOOD, "evidence", format!("{question} {}", evidence.get("value").map(Value::brief).unwrap_or_default()))
        }
        ResearchStep::Verified { finding, .. } => {
            let refused: String = finding.refused.iter().map(|why| row(BAD, "refused", why)).collect();
            let word = match (finding.can_answer, &finding.missing_evidence[..]) {
                (true, []) => "nothing is missing".into(),
                (false, []) => "not enough".into(),
                (_, missing) => format!("missing {}", text::list(missing, 4)),
            };
            refused + &row(DIM, "verifier", format!("{word}. {}", finding.reason).trim_end())
        }
        ResearchStep::Replanning { why } => row(WARY, "replan", why),
        ResearchStep::Unanswered { why } => row(WARY, "unanswered", why),
        ResearchStep::Asked { .. } | ResearchStep::Chatted | ResearchStep::Answered { .. } => String::new(),
    }
}

/// Each need, with what is collected and what is missing.
pub(super) fn standing(report: &QuestionReport) -> String {
    let mut lines = row(NOTED, "question", &report.question);
    for (need, number) in report.needs.iter().zip(1..) {
        for found in need.collected.iter().take(12) {
            let value = Value::from_tagged_json(&found.value).brief();
            lines += &row(GOOD, &format!("need {}", found.label), format!("{} {value}", found.question));
            let quote = found.quote.as_ref().map(|quote| format!("{quote:?} in ")).unwrap_or_default();
            lines += &row(DIM, "", format!("{quote}{}", found.source));
        }
        let label = format!("need {number}");
        if !need.missing.is_empty() {
            lines += &row(WARY, &label, format!("missing: {}", text::list(&need.missing, 8)));
        } else if need.value.is_null() {
            lines += &row(DIM, &label, format!("later: {}", need.question));
        } else if need.collected.is_empty() {
            let value = Value::from_tagged_json(&need.value).brief();
            lines += &row(GOOD, &label, format!("{value}, by code ({})", need.using));
        }
    }
    lines
}
