//! What each `deny`, `ask`, `warn` and `allow` of a stage says about a call.

use std::collections::BTreeMap;

use belay_ir::Name;
use belay_policy::analysis::{self, Definition, EntryKind, NodeId, NodeKind, Rules};
use belay_policy::{Doc, Policies, Stage};

use super::body::Row;
use super::builtins::is_kind;
use super::input::{Input, action_doc};
use super::reads::member;
use super::{Evaluator, Unsure};
use crate::smt::Term;
use crate::value::{Atom, Entry, Place, Sym, same};

pub(crate) struct Rule<'a> {
    /// Its own name, if it gives one, and where it is.
    pub(crate) title: String,
    pub(crate) kind: EntryKind,
    pub(crate) stage: Stage,
    pub(crate) rules: Rules<'a>,
    pub(crate) node: NodeId,
    /// `None` for a whole document, such as `allow`.
    pub(crate) definition: Option<&'a Definition>,
    /// As OPA has it. An `allow` fires when it is not true.
    pub(crate) fires: Term,
    /// The gate is sure to deny the call for it.
    pub(crate) denies: Term,
    /// The gate may stop the call for something absent, though the rule does not fire.
    pub(crate) may_doubt: Term,
    pub(crate) may_fail: Term,
    pub(crate) demands: Vec<Demand>,
}

/// What an `ask` wants, for each value of the entry's variables.
#[derive(Clone)]
pub(crate) struct Demand {
    pub(crate) entry: Entry,
    pub(crate) is_of_user: Term,
    pub(crate) role: Sym,
    pub(crate) people: Term,
}

pub(crate) fn rules_at<'a>(policies: &'a Policies, stage: Stage, input: &Input) -> Vec<Rule<'a>> {
    let mut all = Vec::new();
    for rules in policies.rule_sets() {
        let action = analysis::constant(Doc::from(&action_doc(input.action)));
        let mut evaluator = Evaluator {
            rules,
            input,
            action: action.clone(),
            place: Place::fresh(),
            documents: BTreeMap::new(),
            unsure: Unsure::NOWHERE,
            depth: 0,
        };
        for (kind, id) in rules.entries(stage) {
            let node = rules.node(id);
            let is_plain_set =
                node.kind == Some(NodeKind::Set) && node.definitions.iter().all(|each| each.branches.len() == 1);
            let definitions = match is_plain_set && kind != EntryKind::Allow {
                true => rules.definitions(id, &action).into_iter().map(Some).collect(),
                false => vec![None],
            };
            for definition in definitions {
                let (said, unsure) = evaluator.watching(|evaluator| evaluator.ask(kind, id, definition));
                let fires = Term::any(said.findings.iter().map(|finding| finding.some(Term::TRUE)));
                // A read is excused from waiting for the facts that it leads to.
                let is_doubted = said.is_doubted & !fires & (!input.action.is_read()).into();
                all.push(Rule {
                    title: title(&said.findings, definition.or(node.definitions.first()).map(|each| &each.at), kind),
                    denies: match kind {
                        EntryKind::Deny | EntryKind::Allow => fires | is_doubted,
                        EntryKind::Ask => is_doubted,
                        EntryKind::Warn => Term::FALSE,
                    },
                    may_doubt: unsure.missed & !fires & matches!(kind, EntryKind::Deny | EntryKind::Ask).into(),
                    may_fail: unsure.errs
                        | Term::any(said.findings.iter().map(|each| each.some(!is_well_formed(each)))),
                    demands: said.findings.iter().filter(|_| kind == EntryKind::Ask).map(demand).collect(),
                    kind,
                    stage,
                    rules,
                    node: id,
                    definition,
                    fires,
                });
            }
        }
    }
    all
}

struct Said {
    findings: Vec<Entry>,
    is_doubted: Term,
}

impl Evaluator<'_> {
    fn ask(&mut self, kind: EntryKind, id: NodeId, definition: Option<&Definition>) -> Said {
        if let Some(definition) = definition {
            let rows = self.rows(&definition.branches[0], &[]);
            let findings = rows.iter().map(|row| row.entry(Atom::Null.into())).filter(|each| each.guard != Term::FALSE);
            return Said { findings: findings.collect(), is_doubted: Term::any(rows.iter().map(Row::is_doubted)) };
        }
        let (document, mut findings) = (self.document(id), Vec::new());
        if kind == EntryKind::Allow {
            findings.push(Entry::one(!document.is(true), Atom::Null.into(), Sym::text("not_allowed")));
        } else {
            self.may_err(document.is_there() & !is_kind(&document, "set") & !is_kind(&document, "array"));
            self.may_miss(!document.is_there());
            for (is_so, atom) in document.cases() {
                let Atom::Many(many) = atom else { continue };
                findings.extend(many.entries().into_iter().map(|entry| Entry { guard: is_so & entry.guard, ..entry }));
            }
        }
        Said { findings, is_doubted: Term::FALSE }
    }
}

fn field(finding: &Entry, name: &str) -> Sym {
    member(&finding.item, &Sym::text(name), false)
}

fn demand(finding: &Entry) -> Demand {
    let people = field(finding, "people")
        .map(|atom| if let Atom::Number(_) = atom { atom.into() } else { Atom::Number(Term::number(1)).into() });
    Demand {
        entry: finding.clone(),
        is_of_user: same(&field(finding, "of"), &Sym::text("user")),
        role: field(finding, "role").or_else(|_| Sym::text("approver")),
        people: people.as_number().unwrap_or_else(|| Term::number(1)),
    }
}

/// That the gate is sure to be able to read it.
fn is_well_formed(finding: &Entry) -> Term {
    let [rule, message, of, role, people] =
        ["rule", "message", "of", "role", "people"].map(|name| field(finding, name));
    let is_text_or_absent = |value: &Sym| is_kind(value, "string") | !value.is_there();
    let is_of_approver = !of.is_there() | same(&of, &Sym::text("approver"));
    let is_few = Term::any((1..=9).map(|count| same(&people, &Atom::Number(Term::number(count)).into())));
    let has_quorum = is_text_or_absent(&role) & !same(&role, &Sym::text("")) & (is_few | !people.is_there());
    let has_party =
        (is_of_approver & has_quorum) | (same(&of, &Sym::text("user")) & !role.is_there() & !people.is_there());
    let has_words = is_text_or_absent(&rule) & is_text_or_absent(&message) & (rule.is_there() | message.is_there());
    is_kind(&finding.item, "string") | (is_kind(&finding.item, "object") & has_words & has_party)
}

fn title(findings: &[Entry], at: Option<&Name>, kind: EntryKind) -> String {
    let name =
        findings.iter().find_map(|finding| field(finding, "rule").as_text().or(finding.item.as_text())?.as_text());
    let name = name.map_or_else(|| format!("{kind:?}").to_lowercase(), |name| belay_ir::text::clip(&name, 60));
    format!("the policy `{name}` ({})", at.map_or("a default", |at| at))
}
