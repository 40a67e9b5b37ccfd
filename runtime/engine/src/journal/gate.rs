//! Asks the policies at a stage, records their verdict, and seeks the approvals that it calls for.

use std::collections::BTreeSet;

use belay_ir::{Action, FactRef, Name, Value, text};
use belay_policy::{Doc, Finding, Names, Party, Quorum, Ruling, Stage, Verdict};

use crate::catalog::Catalog;
use crate::journal::Journal;
use crate::journal::rulebook::Rulebook;
use crate::log::{Event, Refusal, Wait, WaitKind, WaitsOn};

/// The user confirms first, so that an approver is not troubled with what the user does not want.
const PARTIES: [Party; 2] = [Party::User, Party::Approver];

/// The rule under which the user confirms an argument that an outsider may have chosen.
pub(crate) const UNTRUSTED_ORIGIN: &str = "untrusted_origin";

pub(crate) enum Pass {
    Cleared,
    Denied(Refusal, Vec<Finding>),
    /// A person has been asked.
    Waiting,
}

/// What a verdict is about.
pub(crate) struct Matter {
    pub(crate) stage: Stage,
    /// The action, the purpose or the event.
    pub(crate) about: Option<Name>,
    /// An approval holds for this and for nothing else.
    pub(crate) subject: String,
    /// What an approver is shown.
    pub(crate) call: Option<(Name, Value)>,
}

impl Matter {
    pub(crate) fn new(stage: Stage, about: Option<&str>, subject: String) -> Self {
        Self { stage, about: about.map(Name::from), subject, call: None }
    }

    pub(crate) fn of_call(stage: Stage, action: &Action, args: &Value, subject: String) -> Self {
        Self { stage, about: Some(action.name.clone()), subject, call: Some((action.name.clone(), args.clone())) }
    }
}

/// Asks one stage, with the parts that it adds to the input.
pub(crate) fn ask(journal: &mut Journal, stage: Stage, parts: &[(&str, Doc)]) -> Verdict {
    if !journal.rules.covers(stage) {
        return Verdict::default();
    }
    let input = journal.policy_input(stage, None);
    journal.rules.decide(stage, &input, parts)
}

pub(crate) fn pass(journal: &mut Journal, matter: &Matter, parts: &[(&str, Doc)]) -> Pass {
    let verdict = ask(journal, matter.stage, parts);
    record(journal, matter, verdict)
}

pub(crate) fn record(journal: &mut Journal, matter: &Matter, verdict: Verdict) -> Pass {
    // A request that is still pending was recorded when it was made.
    if verdict.ruling() != Ruling::Ask || !is_pending(journal, &matter.subject) {
        let (about, revision) = (matter.about.clone(), journal.rules.revision());
        journal.emit(Event::Verdict { stage: matter.stage, about, verdict: verdict.clone(), revision });
    }
    match verdict.ruling() {
        Ruling::Allow => Pass::Cleared,
        Ruling::Deny => Pass::Denied(Refusal::Policy, verdict.deny),
        Ruling::Ask => seek_approval(journal, &matter.subject, &verdict.ask, matter.call.as_ref()),
    }
}

fn is_pending(journal: &Journal, subject: &str) -> bool {
    let state = journal.state();
    let mut asked = PARTIES.iter().filter_map(|party| state.person.approval(subject, *party));
    asked.any(|approval| approval.granted.is_none() && approval.expires > state.now)
}

/// Asks the run's own user, for a reason of Belay's rather than a policy's.
pub(crate) fn ask_user(journal: &mut Journal, subject: &str, rule: &str, question: String) -> Pass {
    seek_approval(journal, subject, &[Finding { of: Some(Party::User), ..Finding::new(rule, question) }], None)
}

/// An approval is bound to one subject and to the rules that asked for it, and it expires.
pub(crate) fn seek_approval(
    journal: &mut Journal,
    subject: &str,
    asks: &[Finding],
    call: Option<&(Name, Value)>,
) -> Pass {
    for party in PARTIES {
        let asks: Vec<&Finding> = asks.iter().filter(|finding| finding.of == Some(party)).collect();
        if asks.is_empty() {
            continue;
        }
        let mut rules: Vec<String> = asks.iter().map(|finding| finding.rule.clone()).collect();
        rules.dedup();
        let quorums = quorums(&asks);
        let now = journal.state().now;
        let earlier = journal.state().person.approval(subject, party);
        let is_current = earlier.is_some_and(|approval| {
            approval.expires > now
                && rules.iter().all(|rule| approval.rules.contains(rule))
                && quorums.iter().all(|quorum| approval.quorums.contains(quorum))
        });
        let prompt = text::list(asks.iter().map(|finding| &finding.message), 8);
        match earlier.and_then(|approval| approval.granted) {
            Some(false) => {
                let mut why = format!("a person did not approve it under {}", rules.join(", "));
                if let Some(reason) = earlier.map(|approval| &*approval.reason).filter(|reason| !reason.is_empty()) {
                    why += &format!(", and said {}", Value::from(reason));
                }
                if rules.iter().any(|rule| rule == UNTRUSTED_ORIGIN) {
                    why += "; only a value that the user gave or that a trusted result holds needs no confirmation";
                }
                return Pass::Denied(Refusal::Rejected, vec![Finding::new("rejected", why)]);
            }
            Some(true) if is_current => continue,
            None if is_current => {}
            _ => {
                let expires = now.after(journal.agent().limits.approval);
                let (subject, rules) = (subject.into(), rules.clone());
                journal.emit(Event::ApprovalAsked { subject, party, rules, expires, quorums });
            }
        }
        let approval = journal.state().person.approval(subject, party);
        let label = format!("a{}", approval.map_or(0, |approval| approval.id));
        let expires = approval.map(|approval| approval.expires);
        let quorums = approval.map(|approval| approval.quorums.clone()).unwrap_or_default();
        let agreed = approval.into_iter().flat_map(|approval| &approval.agreed).map(|(by, _)| by.clone()).collect();
        let wait = journal.waits().new_wait(WaitKind::Approval, &label, prompt, WaitsOn::Approval(subject.into()));
        journal.wait_for(Wait { call: call.cloned(), rules, of: Some(party), expires, quorums, agreed, ..wait });
        return Pass::Waiting;
    }
    Pass::Cleared
}

/// Empty if any one person will do.
fn quorums(asks: &[&Finding]) -> Vec<Quorum> {
    let each = asks.iter().map(|finding| finding.quorum.as_deref().cloned().unwrap_or_default());
    let distinct = Vec::from_iter(BTreeSet::from_iter(each));
    if distinct == [Quorum::default()] { Vec::new() } else { distinct }
}

/// The inputs and facts that the rules of these stages can read, when they are asked about an action.
pub(crate) fn names_read(rules: &Rulebook, catalog: &Catalog, stages: &[Stage], action: &Action) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    if !["facts", "trust", "inputs"].iter().any(|part| rules.reads(part)) {
        return names;
    }
    let (agent, about) = (catalog.agent(), catalog.action_doc(action));
    for policies in &rules.policies {
        for stage in stages.iter().filter(|stage| policies.covers(**stage)) {
            let reads = policies.reads_at(*stage, Some(&about));
            let inputs = agent.inputs.iter().map(|input| &input.field.name).filter(|name| reads.inputs.contains(name));
            names.extend(inputs.cloned());
            match reads.facts {
                Names::All => names.extend(agent.facts.keys().cloned()),
                Names::Only(facts) => names.extend(facts.into_iter().filter(|name| agent.facts.contains_key(name))),
            }
        }
    }
    names
}

/// The facts for want of which these findings withhold something.
pub(crate) fn lacked(findings: &[Finding]) -> impl Iterator<Item = FactRef> {
    let lacks = findings.iter().flat_map(|finding| &finding.lacks);
    lacks.map(|fact| FactRef { name: fact.name.clone(), key: fact.key.clone() })
}

/// A rule that waits for a fact does not hold up the reads that are the way to that fact. A write is never excused.
pub(crate) fn excuse(verdict: &mut Verdict, rules: &Rulebook, catalog: &Catalog, action: &Action) {
    if action.is_read() {
        verdict.excuse(|fact| leads_to(rules, catalog, action, &fact.name));
    }
}

fn leads_to(rules: &Rulebook, catalog: &Catalog, action: &Action, fact: &Name) -> bool {
    let mut pending = vec![fact.clone()];
    let mut seen = BTreeSet::from([fact.clone()]);
    while let Some(wanted) = pending.pop() {
        for provider in catalog.providers(&wanted) {
            if provider.name == action.name {
                return true;
            }
            let gated_by = names_read(rules, catalog, &[Stage::Offer, Stage::Call, Stage::Result], provider);
            let needed = catalog.mentions(&provider.name).iter().cloned().chain(gated_by);
            pending.extend(needed.filter(|name| seen.insert(name.clone())));
        }
    }
    false
}
