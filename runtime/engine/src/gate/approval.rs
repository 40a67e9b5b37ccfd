//! Approvals. Each is bound to one subject and to the rules that asked for it, and it expires.

use belay_ir::{Name, Value, text};
use belay_policy::{Finding, Party};

use super::Pass;
use crate::log::{Event, Refusal, Wait, WaitKind, WaitsOn};
use crate::step::Step;

impl Step<'_> {
    pub(super) fn is_pending(&self, subject: &str) -> bool {
        let asked = |party| self.state.approvals.get(&(subject.to_owned(), party));
        [Party::User, Party::Approver]
            .into_iter()
            .filter_map(asked)
            .any(|approval| approval.granted.is_none() && approval.expires > self.state.now)
    }

    /// The user confirms first, so that an approver is not troubled with what the user does not want.
    pub(crate) fn seek_approval(&mut self, subject: &str, asks: &[Finding], call: Option<(&Name, &Value)>) -> Pass {
        for party in [Party::User, Party::Approver] {
            let asks: Vec<&Finding> = asks.iter().filter(|finding| finding.of == Some(party)).collect();
            let rules: Vec<String> = asks.iter().map(|finding| finding.rule.clone()).collect();
            let key = (subject.to_owned(), party);
            let earlier = self.state.approvals.get(&key);
            let is_current = earlier.is_some_and(|approval| {
                approval.expires > self.state.now && rules.iter().all(|rule| approval.rules.contains(rule))
            });
            match earlier.and_then(|approval| approval.granted) {
                _ if asks.is_empty() => continue,
                Some(false) => {
                    return Pass::Denied(
                        Refusal::Rejected,
                        vec![Finding::new(
                            "rejected",
                            format!("a person did not approve it under {}", rules.join(", ")),
                        )],
                    );
                }
                Some(true) if is_current => continue,
                None if is_current => {}
                _ => {
                    let expires = self.state.now.after(self.catalog.agent().limits.approval);
                    self.emit(Event::ApprovalAsked { subject: subject.into(), party, rules: rules.clone(), expires });
                }
            }
            let (id, expires) =
                self.state.approvals.get(&key).map_or((0, None), |approval| (approval.id, Some(approval.expires)));
            let prompt = text::list(asks.iter().map(|finding| &finding.message), 8);
            let wait = self.wait(WaitKind::Approval, format!("a{id}"), prompt, WaitsOn::Approval(subject.into()));
            self.waits.push(Wait {
                call: call.map(|(name, args)| (name.clone(), args.clone())),
                rules,
                of: Some(party),
                expires,
                ..wait
            });
            return Pass::Waiting;
        }
        Pass::Cleared
    }
}
