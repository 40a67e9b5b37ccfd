//! One decision of one set of rules.

use std::collections::BTreeSet;
use std::sync::Arc;

use belay_ir::{Name, text};
use regorus::Value;

use crate::entry::Kind;
use crate::error::{EvalError, Failure};
use crate::eval::{Constants, Doubted, Session};
use crate::load::RuleSet;
use crate::rewrite::{Action, Node, NodeId, NodeKind};
use crate::value::{self, members};
use crate::{Doc, Finding, LackedFact, Stage, Verdict};

impl RuleSet {
    pub(crate) fn entries(&self, stage: Stage) -> impl Iterator<Item = (Kind, NodeId)> {
        self.entries.iter().filter(move |(entry, _)| entry.stage == stage).map(|(entry, node)| (entry.kind, *node))
    }

    /// Whether every rule of the stage is guarded by another action.
    pub(crate) fn is_silent(&self, stage: Stage, input: &Doc) -> bool {
        let action = Action::of(value::field(&input.value, "action"));
        self.entries(stage).all(|(kind, node)| {
            let node = &self.documents.nodes[node];
            kind != Kind::Allow && node.kind == Some(NodeKind::Set) && node.applicable(Some(&action)).is_empty()
        })
    }

    pub(crate) fn decide(self: &Arc<Self>, stage: Stage, input: &Doc, takes_shortcuts: bool) -> Verdict {
        if self.entries(stage).next().is_none() {
            return Verdict::default();
        }
        self.constants.get_or_init(|| Constants::of(self));
        Session::enter(self, input, |session| {
            session.takes_shortcuts.set(takes_shortcuts);
            let mut verdict = Verdict::default();
            for (kind, id) in self.entries(stage) {
                let node = &self.documents.nodes[id];
                let mut asking = Asking { session, stage, kind, verdict: &mut verdict };
                let outcome = match (kind, node.kind) {
                    (Kind::Allow, _) => asking.allow(id, node),
                    (_, Some(NodeKind::Set)) => asking.each_definition(node),
                    _ => asking.whole_document(id),
                };
                if let Err(error) = outcome {
                    return Verdict::error(format!("{} failed: {error}", node.name()));
                }
            }
            verdict
        })
    }
}

/// Asks one `deny`, `ask`, `warn` or `allow`.
struct Asking<'a> {
    session: &'a Session,
    stage: Stage,
    kind: Kind,
    verdict: &'a mut Verdict,
}

impl Asking<'_> {
    fn allow(&mut self, id: NodeId, node: &Node) -> Result<(), EvalError> {
        match self.session.document(id)? {
            Value::Bool(true) => {}
            Value::Bool(false) | Value::Undefined => {
                self.verdict.deny.push(Finding::new("not_allowed", format!("{} is not true", node.name())));
            }
            _ => return Err(Failure::NotABoolean.into()),
        }
        Ok(())
    }

    fn each_definition(&mut self, node: &Node) -> Result<(), EvalError> {
        for definition in self.session.applicable(node) {
            let (rows, missed) = self.session.watching(|| self.session.rows_of(definition));
            let entries: BTreeSet<Value> = rows?.into_iter().flat_map(|row| row.values).collect();
            let at = Some(&definition.at);
            for entry in &entries {
                self.add(entry, at).map_err(|error| error.or_at(&definition.at))?;
            }
            if entries.is_empty() && missed && self.kind != Kind::Warn {
                for doubted in self.session.doubt_definition(definition)? {
                    self.add_doubted(doubted, at)?;
                }
            }
        }
        Ok(())
    }

    /// As in `deny := violations`.
    fn whole_document(&mut self, id: NodeId) -> Result<(), EvalError> {
        let (document, missed) = self.session.watching(|| self.session.document(id));
        let document = document?;
        if !value::is_undefined(&document)
            && !matches!(value::Kind::of(&document), value::Kind::Set | value::Kind::Array)
        {
            return Err(Failure::NotASet.into());
        }
        let entries = members(&document).unwrap_or_default();
        for (_, entry) in &entries {
            self.add(entry, None)?;
        }
        if entries.is_empty() && missed && self.kind != Kind::Warn {
            for doubted in self.session.doubt_document(id)? {
                self.add_doubted(doubted, None)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, entry: &Value, at: Option<&Name>) -> Result<(), EvalError> {
        let finding = Finding { at: at.cloned(), ..Finding::read(entry, self.kind == Kind::Ask)? };
        match self.kind {
            Kind::Ask => self.verdict.ask.push(finding),
            Kind::Warn => self.verdict.warn.push(finding),
            Kind::Deny | Kind::Allow => self.verdict.deny.push(finding),
        }
        Ok(())
    }

    /// A rule that cannot be decided denies, even if it would only have asked.
    fn add_doubted(&mut self, Doubted { entry, gaps }: Doubted, at: Option<&Name>) -> Result<(), EvalError> {
        if gaps.is_empty() {
            return self.add(&entry, at);
        }
        let lacks: BTreeSet<LackedFact> = gaps.iter().filter_map(|gap| gap.fact.clone()).collect();
        if !lacks.is_empty() && !self.stage.waits_for_facts() {
            return Ok(());
        }
        // A key may be a hidden value, so a message has only the fact's name.
        let (names, state): (BTreeSet<&Name>, _) = match lacks.is_empty() {
            true => (gaps.iter().map(|gap| &gap.name).collect(), "absent"),
            false => (lacks.iter().map(|fact| &fact.name).collect(), "not known, or no longer usable"),
        };
        let subject = match (lacks.is_empty(), names.len()) {
            (true, 1) => "the limit",
            (true, _) => "the limits",
            (false, 1) => "the fact",
            (false, _) => "the facts",
        };
        let verb = if names.len() == 1 { "is" } else { "are" };
        let message = format!("this rule needs {subject} {}, which {verb} {state}", text::list(names, 5));
        let rule = Finding::read(&entry, false)?.rule;
        self.verdict.deny.push(Finding {
            at: at.cloned(),
            lacks: Vec::from_iter(lacks),
            ..Finding::new(rule, message)
        });
        Ok(())
    }
}
