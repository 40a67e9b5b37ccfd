//! The rules that read nothing of the input, which are evaluated once for all decisions.

use std::collections::BTreeMap;
use std::sync::Arc;

use regorus::Value;

use super::Session;
use super::references::Origins;
use crate::doc::Doc;
use crate::load::RuleSet;
use crate::rewrite::NodeId;

#[derive(Default)]
pub(crate) struct Constants {
    pub(super) documents: BTreeMap<NodeId, Value>,
    /// Where the collections in them lie in `data`.
    pub(super) origins: Origins,
}

impl Constants {
    /// They share the budget of one decision. A rule that fails, or that lacks something, is left to each decision.
    pub(crate) fn of(rules: &Arc<RuleSet>) -> Self {
        Session::enter(rules, &Doc::nothing(), |session| {
            let settled = |node| {
                let (as_opa, in_doubt) = (session.document(node).ok()?, session.doubting(|| session.document(node)));
                Some((node, in_doubt.ok().filter(|in_doubt| *in_doubt == as_opa)?))
            };
            let documents = rules.constant_rules().into_iter().filter_map(settled).collect();
            Self { documents, origins: session.origins.take() }
        })
    }
}
