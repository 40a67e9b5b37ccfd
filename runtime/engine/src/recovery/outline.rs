//! The code check of a plan for an open question.

use belay_ir::{Research, text};

use crate::log::{How, Need, ResearchStep};
use crate::replies::{NeedDraft, Outline};

const LONGEST_QUESTION: usize = 300;

/// The plan, or all that is wrong with it.
pub(crate) fn check(research: &Research, outline: &Outline) -> ResearchStep {
    let count = outline.needs.len();
    let mut issues = Vec::new();
    let mut needs: Vec<Need> = Vec::new();
    if count == 0 && research.chat {
        return ResearchStep::Chatted;
    } else if count == 0 || count > research.needs as usize {
        issues.push(format!("the plan has {count} needs, and must have 1 to {}", research.needs));
    } else {
        for (draft, number) in outline.needs.iter().zip(1..) {
            match need(draft, number, &needs) {
                Ok(need) => needs.push(need),
                Err(problem) => issues.push(format!("need {number} {problem}")),
            }
        }
    }
    match issues.is_empty() {
        true => ResearchStep::Planned { goal: outline.goal.clip(LONGEST_QUESTION), needs },
        false => ResearchStep::PlanRejected { issues },
    }
}

#[derive(Debug, thiserror::Error)]
enum BadNeed {
    #[error("has no question")]
    Empty,
    #[error("is longer than {LONGEST_QUESTION} characters")]
    TooLong,
    #[error("has an unknown \"using\"; use one of {}", text::list(How::ALL.map(|(name, _)| name), 16))]
    UnknownHow,
    #[error("uses <{0}>, which does not come before it, so the plan is circular or out of order")]
    Circular(usize),
    #[error("repeats an earlier one")]
    Repeated,
    #[error("is `{0}`, so its question must name {1}, as in \"… <1> …\"")]
    Operands(&'static str, &'static str),
}

fn need(draft: &NeedDraft, number: usize, earlier: &[Need]) -> Result<Need, BadNeed> {
    let named = How::ALL.iter().find(|(name, _)| *name == draft.using.0.trim()).map(|(_, how)| *how);
    let how = if draft.using.is_empty() { How::Find } else { named.ok_or(BadNeed::UnknownHow)? };
    let need = Need { question: Vec::from_iter(draft.question.0.split_whitespace()).join(" "), how };
    let refs = need.refs();
    if let Some(later) = refs.iter().find(|other| !(1..number).contains(other)) {
        return Err(BadNeed::Circular(*later));
    }
    match how {
        _ if need.question.is_empty() => Err(BadNeed::Empty),
        _ if need.question.chars().count() > LONGEST_QUESTION => Err(BadNeed::TooLong),
        _ if earlier.contains(&need) => Err(BadNeed::Repeated),
        How::Find => Ok(need),
        // With no list to go through, it asks for one thing.
        How::FindEach if refs.is_empty() => Ok(Need { how: How::Find, ..need }),
        How::Difference | How::Less | How::Greater | How::Equal if refs.len() != 2 => {
            Err(BadNeed::Operands(how.name(), "two earlier needs"))
        }
        _ if refs.is_empty() => Err(BadNeed::Operands(how.name(), "an earlier need")),
        _ => Ok(need),
    }
}
