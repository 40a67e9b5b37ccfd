//! What people said and were asked, and what is remembered of them.

use belay_engine::Party;
use belay_engine::log::{Claim, Event, Memory};
use belay_ir::text;

use super::Story;
use crate::WaitKind;
use crate::style::{DIM, GOOD, NOTED, WARY, row};

impl Story {
    pub(super) fn tell_person(&self, event: &Event) -> Option<String> {
        Some(match event {
            Event::Message { text, .. } => row(NOTED, "user", self.words(text)),
            Event::Said { text } | Event::SaidAside { text } if self.is_full() => row(NOTED, "agent", text),
            Event::Waiting { wait, .. } if self.is_full() && wait.kind != WaitKind::Message => {
                row(WARY, "waited", &wait.prompt)
            }
            Event::Ended { reason: Some(reason), .. } if self.is_full() => row(WARY, "stopped", reason),
            Event::Achieved { output } if self.is_full() => row(GOOD, "goal met", output),
            Event::MessageSorted { refused, .. } => {
                refused.iter().map(|why| row(WARY, "not applied", self.words(why))).collect()
            }
            Event::Attached { attachments } => {
                row(NOTED, "attached", text::list(attachments.iter().map(|file| &file.name), self.most(8)))
            }
            Event::Claimed { claim } => {
                row(WARY, "to confirm", format!("{}, which is not in the user's words", claimed(claim)))
            }
            Event::ClaimSettled { confirmed: true } => row(NOTED, "confirmed", "by the user"),
            Event::ClaimSettled { confirmed: false } => row(NOTED, "not applied", "the user did not confirm it"),
            Event::PrincipalChanged { principal } => row(NOTED, "acts for", self.words(&principal.to_string())),
            Event::NewTask { .. } => {
                row(NOTED, "new task", "the message asks for something else, so a new run takes it")
            }
            Event::UserSet { fact, value, quote, .. } => {
                row(NOTED, "user set", format!("{fact} = {}{}", value.brief(), self.quoting(quote.as_deref())))
            }
            Event::Disputed { fact, quote, .. } => {
                row(NOTED, "disputed", format!("{fact}, which is read again{}", self.quoting(quote.as_deref())))
            }
            Event::ConstraintAdded { constraint } => {
                let quote = self.quoting(Some(&constraint.quote));
                row(NOTED, "constraint", format!("{}: {}{quote}", constraint.name, constraint.requirement))
            }
            Event::ConstraintDropped { name, .. } => row(NOTED, "lifted", name),
            Event::ApprovalAsked { rules, party, quorums, .. } => {
                let of = match party {
                    Party::User => "the user".into(),
                    Party::Approver if quorums.is_empty() => "any approver".into(),
                    Party::Approver => {
                        text::list(quorums.iter().map(|each| format!("{} of `{}`", each.people, each.role)), 4)
                    }
                };
                row(WARY, "approval", format!("is needed from {of} ({})", rules.join(", ")))
            }
            Event::ApprovalAnswered { granted, reason, .. } => {
                let reason = if reason.is_empty() { String::new() } else { format!(": “{}”", self.words(reason)) };
                row(NOTED, "approval", format!("was {}{reason}", if *granted { "given" } else { "refused" }))
            }
            Event::Amended { call, changed } => {
                row(NOTED, "changed", format!("{} to have {changed}", self.title(*call)))
            }
            Event::Signed { by, .. } => row(DIM, "by", by),
            Event::Recalled { facts } => row(NOTED, "recalled", self.memories(facts)),
            Event::Remembered { facts, .. } if !facts.is_empty() => row(DIM, "remembered", self.memories(facts)),
            Event::Doubted { facts } => {
                row(WARY, "doubted", format!("{}, from memory, to be read afresh", text::list(facts, self.most(8))))
            }
            Event::Restored { call } => {
                row(DIM, "restored", format!("what was remembered before {}", self.title(*call)))
            }
            Event::Expired { facts } => row(WARY, "expired", text::list(facts, self.most(8))),
            _ => return None,
        })
    }

    fn quoting(&self, quote: Option<&str>) -> String {
        quote.map(|quote| format!(", from “{}”", self.words(quote))).unwrap_or_default()
    }

    fn memories(&self, memories: &[Memory]) -> String {
        text::list(memories.iter().map(|memory| &memory.fact), self.most(8))
    }
}

fn claimed(claim: &Claim) -> String {
    match claim {
        Claim::Set { fact, value } => format!("{fact} = {}", value.brief()),
        Claim::Answer { value, .. } => format!("the answer {}", value.brief()),
        Claim::Lift { constraint } => format!("lifting {constraint}"),
    }
}
